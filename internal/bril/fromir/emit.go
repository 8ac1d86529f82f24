package fromir

import (
	"cmp"
	"math"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/ir"
)

// emitter appends to one block.
type emitter struct {
	*function
	*block
	pos bril.Pos
}

// emitBlocks returns the blocks with the entry first, and last an empty one for the end of the function.
func (f *function) emitBlocks() []*block {
	byID, end := make([]*block, f.NumBlocks()), &block{}
	order := f.Blocks
	if f.Optimize {
		order = analysis.Loops(f.Func).Order
	}
	var blocks []*block
	for _, b := range order {
		byID[b.ID] = &block{label: b.Name, frequency: f.profile.Frequency(b)}
		blocks = append(blocks, byID[b.ID])
	}
	for i, b := range order {
		if !f.Optimize && i+1 < len(order) && len(b.Succs) == 1 && b.Succ(0) == order[i+1] {
			// The user let it fall through, and may know better than an estimate.
			for _, rival := range b.Succ(0).Preds {
				if rival.Block != b && rival.Block.ID < f.firstEdgeBlock {
					byID[rival.Block.ID].frequency = 0
				}
			}
		}
		e := emitter{function: f, block: byID[b.ID]}
		if b == f.Entry() && !f.SSA {
			e.defineUndefined()
		}
		for v := range b.Values() {
			position := f.Where(v.Pos)
			e.pos = bril.Pos{Row: position.Line, Col: position.Column}
			e.emit(v)
		}
		for _, edge := range b.Succs {
			e.next = append(e.next, byID[edge.Block.ID])
		}
		if len(b.Succs) == 0 && (b.Last().Op != ir.OpReturn || b.Last().NumArgs() == 0) {
			e.next = []*block{end}
		}
	}
	return append(blocks, end)
}

func (e *emitter) add(op bril.Op, dest string, t bril.Type, args ...string) *bril.Instr {
	e.instrs = append(e.instrs, bril.Instr{Op: op, Dest: dest, Type: t, Args: args, Pos: e.pos})
	return &e.instrs[len(e.instrs)-1]
}

func (e *emitter) emit(v *ir.Value) {
	dest, t := "", e.typeOf(v)
	if t != bril.Void {
		dest = e.nameOf(v)
	}
	var args []string
	for _, arg := range v.Args() {
		if !arg.IsConstant() {
			args = append(args, e.nameOf(arg))
		}
	}
	switch v.Op {
	case ir.OpUnreachable:
	case ir.OpPhi:
		if e.SSA {
			e.add(bril.OpGet, dest, t)
		}
	case ir.OpJump:
		e.passPhiInputs(v.Block.Succs[0])
	case ir.OpBranch:
		e.add(bril.OpBr, "", t, args...)
	case ir.OpReturn:
		if len(args) > 0 {
			e.add(bril.OpRet, "", t, args...)
		}
	case ir.OpFreeze:
		if isMadeConstant(v) {
			e.define(dest, t, v.Arg(0))
		} else if dest != args[0] {
			e.add(bril.OpID, dest, t, args...)
		}
	case ir.OpXor:
		e.add(bril.OpNot, dest, t, args...)
	case ir.OpLoad:
		e.add(bril.OpLoad, dest, t, args...)
	case ir.OpStore:
		e.add(bril.OpStore, "", t, args...)
	case ir.OpIntrinsic:
		e.add(bril.Op(v.Call().Name), dest, t, args...)
	case ir.OpCall:
		switch callee := v.Callee(); callee.Name() {
		case toir.Allocate:
			e.add(bril.OpAlloc, dest, t, args...)
		case toir.Free:
			e.add(bril.OpFree, "", t, args...)
		default:
			e.add(bril.OpCall, dest, t, args...).Funcs = []string{e.names[callee]}
		}
	default:
		op := operationOf(v.Op, v.Arg(0).Type, v.Cond())
		if op == "" {
			panic(e.Unsupported(v.Pos, v.Op.String()+" "+v.Cond().Name(v.Op)+" on "+v.Arg(0).Type.String()))
		}
		e.add(op, dest, t, args...)
	}
}

// define assigns a constant. What is undefined gets some value that any operation but an access may take.
func (e *emitter) define(dest string, t bril.Type, c *ir.Value) {
	switch {
	case t.IsPointer():
		e.add(bril.OpAlloc, dest, t, e.temporary(bril.IntLiteral(1)))
		e.add(bril.OpFree, "", bril.Void, dest)
	case c.Op == ir.OpUndef && t == bril.Char:
		e.literal(dest, bril.CharLiteral('0'))
	default:
		e.literal(dest, literalOf(c))
	}
}

// literal writes a constant, or computes one that cannot be written.
func (e *emitter) literal(dest string, value bril.Literal) {
	const half = 32
	integer := func(n int64) string { return e.temporary(bril.IntLiteral(n)) }
	float := func(x float64) string { return e.temporary(bril.FloatLiteral(x)) }
	switch n, x := value.Int(), value.Float(); {
	case e.canWrite(value):
		e.add(bril.OpConst, dest, value.Type).Value = value
	case value.Type == bril.Char:
		e.add(bril.OpInt2Char, dest, bril.Char, integer(n))
	case value.Type == bril.Int && int32(n) == 0:
		e.add(bril.OpMul, dest, bril.Int, integer(n>>half), integer(1<<half))
	case value.Type == bril.Int:
		e.add(bril.OpAdd, dest, bril.Int, integer(n>>half<<half), integer(int64(uint32(n))))
	case math.IsNaN(x):
		e.add(bril.OpBits2Float, dest, bril.Float, integer(n))
	case x == 0:
		e.add(bril.OpFMul, dest, bril.Float, float(-1), float(0))
	default:
		e.add(bril.OpFDiv, dest, bril.Float, float(math.Copysign(1, x)), float(0))
	}
}

func (e *emitter) temporary(value bril.Literal) string {
	name := e.taken.claim("part")
	e.literal(name, value)
	return name
}

// defineUndefined gives a first value to each variable that some edge leaves
// undefined, if a copy or an operation that has moved may read it there.
func (e *emitter) defineUndefined() {
	var undefined []*ir.Value
	copied := map[*variable]bool{}
	for _, b := range e.Blocks {
		for v := range b.Values() {
			if v.Op == ir.OpFreeze {
				copied[e.variables[v.Arg(0).ID]] = true
			}
		}
		for phi := range b.Phis() {
			for _, input := range phi.Args() {
				if input.Op == ir.OpUndef {
					undefined = append(undefined, phi)
				} else if from := e.variables[input.ID]; from != e.variables[phi.ID] {
					copied[from] = true
				}
			}
		}
	}
	done := map[*variable]bool{}
	for _, param := range e.Params {
		done[e.variables[param.ID]] = true
	}
	for _, phi := range undefined {
		if x := e.variables[phi.ID]; !done[x] && (e.Moved || copied[x]) {
			done[x] = true
			e.define(x.name, e.typeOf(phi), e.Undef(phi.Type))
		}
	}
}

func (e *emitter) passPhiInputs(edge ir.Edge) {
	var copies []bril.Instr
	for phi := range edge.Block.Phis() {
		switch input, dest := phi.Arg(edge.Index), e.nameOf(phi); {
		case e.SSA:
			e.set(phi, input)
		case !input.IsConstant() && e.nameOf(input) != dest:
			copies = append(copies, bril.Instr{Dest: dest, Type: e.typeOf(phi), Args: []string{e.nameOf(input)}})
		}
	}
	e.copyAtOnce(copies)
	for phi := range edge.Block.Phis() {
		if input := phi.Arg(edge.Index); input.Op == ir.OpConst && !e.SSA {
			e.define(e.nameOf(phi), e.typeOf(phi), input)
		}
	}
}

func (e *emitter) set(phi, input *ir.Value) {
	if !input.IsConstant() {
		e.add(bril.OpSet, "", bril.Void, e.nameOf(phi), e.nameOf(input))
		return
	}
	name := e.taken.claim(e.nameOf(phi))
	if input.Op == ir.OpUndef && !e.Moved {
		e.add(bril.OpUndef, name, e.typeOf(phi))
	} else {
		e.define(name, e.typeOf(phi), input)
	}
	e.add(bril.OpSet, "", bril.Void, e.nameOf(phi), name)
}

// copyAtOnce orders copies so that none overwrites what another has yet to read. A cycle costs one more.
func (e *emitter) copyAtOnce(copies []bril.Instr) {
	readers, pending, saved := map[string]int{}, map[string]bril.Instr{}, map[string]string{}
	for _, c := range copies {
		readers[c.Args[0]]++
		pending[c.Dest] = c
	}
	// drain makes a copy if it is free to go, and then those that waited for it.
	drain := func(dest string) {
		for c, ok := pending[dest]; ok && readers[c.Dest] == 0; c, ok = pending[c.Args[0]] {
			delete(pending, c.Dest)
			readers[c.Args[0]]--
			e.add(bril.OpID, c.Dest, c.Type, cmp.Or(saved[c.Args[0]], c.Args[0]))
		}
	}
	for _, c := range copies {
		drain(c.Dest)
	}
	for _, c := range copies {
		if _, inCycle := pending[c.Dest]; inCycle {
			saved[c.Dest], readers[c.Dest] = e.taken.claim(c.Dest), 0
			e.add(bril.OpID, saved[c.Dest], c.Type, c.Dest)
			drain(c.Dest)
		}
	}
}
