package memory_test

import (
	"encoding/binary"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// machine runs the IR that random programs, and the passes, contain. Values are their bytes.
type machine struct {
	memory  []byte
	symbols map[*ir.Symbol]uint64
	// trace is what volatile stores wrote.
	trace []byte
}

func number(value []byte) uint64 {
	var padded [8]byte
	copy(padded[:], value)
	return binary.LittleEndian.Uint64(padded[:])
}

func word(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }

// allocate returns memory whose contents depend on where it is.
func (m *machine) allocate(size int64) uint64 {
	start := len(m.memory)
	for i := range int(size) {
		m.memory = append(m.memory, byte((start+i)*37+11))
	}
	return uint64(start)
}

type frame struct {
	*machine
	values map[*ir.Value][]byte
}

func (m *machine) call(f *ir.Func, args [][]byte) {
	fr := frame{m, map[*ir.Value][]byte{}}
	for i, param := range f.Params {
		fr.values[param] = args[i]
	}
	for edge := (ir.Edge{Block: f.Entry()}); ; {
		b, incoming := edge.Block, map[*ir.Value][]byte{}
		for phi := range b.Phis() {
			incoming[phi] = fr.get(phi.Arg(edge.Index))
		}
		for v := b.First(); v != b.Last(); v = v.Next() {
			if fr.values[v] = incoming[v]; v.Op != ir.OpPhi {
				fr.values[v] = fr.execute(v)
			}
		}
		if b.Last().Op == ir.OpReturn {
			return
		}
		if edge = b.Succs[0]; b.Last().Op == ir.OpBranch && fr.get(b.Last().Arg(0))[0] == 0 {
			edge = b.Succs[1]
		}
	}
}

func (f frame) get(v *ir.Value) []byte {
	switch v.Op {
	case ir.OpConst, ir.OpConstData:
		return []byte(v.Bytes())
	case ir.OpUndef:
		return slices.Repeat([]byte{0xa5}, int(v.Type.Size()))
	case ir.OpAddr:
		return word(f.symbols[v.Symbol()] + uint64(v.Aux))
	}
	return f.values[v]
}

func (f frame) execute(v *ir.Value) []byte {
	var args [][]byte
	var n [3]uint64
	for i, arg := range v.Args() {
		if args = append(args, f.get(arg)); i < len(n) {
			n[i] = number(args[i])
		}
	}
	switch v.Op {
	case ir.OpAlloca:
		return word(f.allocate(v.Aux))
	case ir.OpLoad:
		return slices.Clone(f.memory[n[0]:][:v.Type.Size()])
	case ir.OpStore:
		if copy(f.memory[n[0]:], args[1]); v.Has(ir.Volatile) {
			f.trace = append(f.trace, args[1]...)
		}
	case ir.OpMemcpy:
		for i := range n[2] {
			f.memory[n[0]+i] = f.memory[n[1]+i]
		}
	case ir.OpMemmove:
		copy(f.memory[n[0]:], f.memory[n[1]:][:n[2]])
	case ir.OpMemset:
		copy(f.memory[n[0]:], slices.Repeat(args[1], int(n[2])))
	case ir.OpCall:
		f.call(v.Callee(), args[1:])
	default:
		return append(compute(v, args, n), make([]byte, v.Type.Size())...)[:v.Type.Size()]
	}
	return nil
}

// compute returns fresh bytes, which the caller cuts or extends to the result's size.
func compute(v *ir.Value, args [][]byte, n [3]uint64) []byte {
	lane := int(v.Type.Elem().Size())
	result := slices.Clone(args[0])
	switch v.Op {
	case ir.OpZExt, ir.OpTrunc, ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr:
	case ir.OpAdd, ir.OpPtrAdd:
		return word(n[0] + n[1])
	case ir.OpMul:
		return word(n[0] * n[1])
	case ir.OpShl:
		return append(make([]byte, n[1]/8), result...)
	case ir.OpLShr:
		return result[n[1]/8:]
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		for i, y := range args[1] {
			result[i] = map[ir.Op]byte{ir.OpAnd: result[i] & y, ir.OpOr: result[i] | y, ir.OpXor: result[i] ^ y}[v.Op]
		}
	case ir.OpICmp:
		return map[bool][]byte{true: {1}}[n[0] < n[1]]
	case ir.OpSelect:
		return slices.Clone(args[2-n[0]])
	case ir.OpVector:
		return slices.Concat(args...)
	case ir.OpExtract:
		return result[int(n[1])*lane:]
	case ir.OpInsert:
		copy(result[int(n[2])*lane:], args[1])
	case ir.OpShuffle:
		both := slices.Concat(args...)
		result = nil
		for _, i := range v.ShuffleMask() {
			result = append(result, both[max(0, int(i))*lane:][:lane]...)
		}
	default:
		panic("the test's machine lacks " + v.Op.String())
	}
	return result
}
