package x86

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// constantPool gives each distinct constant one virtual register, which the
// allocator fills where it sees fit.
type constantPool struct {
	// recipes holds the instruction that makes each such register.
	recipes  map[isa.Reg]isa.Inst
	byRecipe map[recipeKey]isa.Reg
	// entries holds the bytes behind the labels of constants in memory.
	entries map[int32]string
	byBytes map[string]int32
}

type recipeKey struct {
	source      isa.Operand
	op          isa.Op
	size, width uint8
}

func (p *constantPool) reset() {
	if p.recipes == nil || len(p.recipes) > 64 {
		*p = constantPool{map[isa.Reg]isa.Inst{}, map[recipeKey]isa.Reg{}, map[int32]string{}, map[string]int32{}}
	}
	clear(p.recipes)
	clear(p.byRecipe)
	clear(p.entries)
	clear(p.byBytes)
}

// references numbers a function's symbols and labels. A block's label is its
// place in the order of blocks.
type references struct {
	symbols   []*ir.Symbol
	numbers   map[*ir.Symbol]int32
	numLabels int32
}

func (r *references) reset(blocks int) {
	if r.numbers == nil || len(r.numbers) > 64 {
		r.numbers = map[*ir.Symbol]int32{}
	}
	clear(r.numbers)
	r.symbols, r.numLabels = r.symbols[:0], int32(blocks)
}

func (r *references) newLabel() int32 {
	r.numLabels++
	return r.numLabels - 1
}

// symbolic returns an operand of a kind that refers to a symbol.
func (r *references) symbolic(kind isa.Kind, reloc isa.Reloc, symbol *ir.Symbol) isa.Operand {
	number, ok := r.numbers[symbol]
	if !ok {
		number = int32(len(r.symbols))
		r.symbols, r.numbers[symbol] = append(r.symbols, symbol), number
	}
	return isa.Operand{Kind: kind, Reloc: reloc, Sym: number}
}

// isNear reports whether a symbol can be addressed relative to the code.
func (s *selector) isNear(symbol *ir.Symbol) bool {
	switch {
	case symbol.Alias != nil && symbol.Alias.Resolver, symbol.Linkage == ir.Weak && !symbol.IsDefined():
		return false
	case symbol.IsInternal() || symbol.Visibility == ir.Hidden:
		return true
	}
	return !s.Shared && symbol.DSOLocal && symbol.IsDefined() && symbol.Linkage != ir.AvailableExternally
}

// remat returns the register that an instruction without register inputs fills.
// Such an instruction with no source at all is an idiom that names its
// destination in every place.
func (s *selector) remat(t ir.Type, op isa.Op, size int, source isa.Operand) isa.Operand {
	_, width := registerType(t)
	key := recipeKey{source, op, uint8(size), uint8(width)}
	r, ok := s.byRecipe[key]
	if !ok {
		r = s.newVirt(t)
		s.virts[virtOf(r)].Remat = true
		s.byRecipe[key] = r
		s.recipes[r] = isa.New(op, sized(operandFor(r, t), size), source)
	}
	return operandFor(r, t)
}

// pooled returns read-only memory that holds the bytes.
func (s *selector) pooled(bytes string) isa.Operand {
	number, ok := s.byBytes[bytes]
	if !ok {
		number = s.newLabel()
		s.byBytes[bytes], s.entries[number] = number, bytes
	}
	return isa.Operand{Kind: isa.Mem, Size: uint8(len(bytes)), Reloc: isa.LocalLabel, Sym: number}
}

// intConstant returns a register that holds n.
func (s *selector) intConstant(t ir.Type, n int64) isa.Operand {
	size := 8
	if t.Size() <= 4 || 0 <= n && n <= math.MaxUint32 {
		n, size = int64(int32(n)), 4
	}
	return operandFor(s.remat(ir.I64, isa.MOV, size, imm(n)).Reg, t)
}

// vectorConstant returns a vector register whose low bytes are the given ones.
func (s *selector) vectorConstant(t ir.Type, bytes string) isa.Operand {
	_, size := registerType(t)
	switch {
	case strings.Trim(bytes, "\x00") == "":
		return s.remat(t, isa.VXORPS, 16, isa.Operand{})
	case strings.Count(bytes, "\xff") == len(bytes) && size <= 32 && !s.CPU.AVX512:
		return s.remat(t, isa.VPCMPEQD, max(size, 16), isa.Operand{})
	}
	return s.remat(t, moveOp(isa.Vec, size), max(size, 16), s.pooled(bytes+strings.Repeat("\x00", size-len(bytes))))
}

// maskConstant returns a mask register with the given bits.
func (s *selector) maskConstant(t ir.Type, bits uint64) isa.Operand {
	switch ir.SignExtend(int64(bits), t.Lanes()) {
	case 0:
		return s.remat(t, isa.KXORQ, 8, isa.Operand{})
	case -1:
		return s.remat(t, isa.KXNORQ, 8, isa.Operand{})
	}
	return s.remat(t, isa.KMOVQ, 8, s.pooled(string(binary.LittleEndian.AppendUint64(nil, bits))))
}

// constant returns the register of a constant, or of an address in the frame.
func (s *selector) constant(v *ir.Value) isa.Reg {
	kind, _ := registerType(v.Type)
	switch {
	case v.Op == ir.OpUndef:
		return s.constant(s.f.Zero(v.Type))
	case v.Op == ir.OpAddr:
		return s.symbolAddress(v.Symbol(), v.Aux)
	case !v.IsConstant():
		return s.remat(ir.Ptr, isa.LEA, 8, s.place(v, 0)).Reg
	case kind == isa.GPR:
		return s.intConstant(v.Type, immediateOf(v)).Reg
	case kind == isa.Vec:
		return s.vectorConstant(v.Type, v.Bytes()).Reg
	}
	var bits uint64
	for lane, set := range []byte(v.Bytes()) {
		bits |= uint64(set) << lane
	}
	return s.maskConstant(v.Type, bits).Reg
}

// immediateOf returns an integer constant as its register would hold it.
func immediateOf(v *ir.Value) int64 {
	if v.Type == ir.I1 {
		return v.Aux & 1
	}
	return v.Aux
}

// maxSymbolOffset keeps a symbol plus an offset within reach of the code.
const maxSymbolOffset = 1 << 28

func (s *selector) symbolAddress(symbol *ir.Symbol, offset int64) isa.Reg {
	if !s.isNear(symbol) {
		return s.remat(ir.Ptr, isa.MOV, 8, sized(s.symbolic(isa.Mem, isa.GOTPCRel, symbol), 8)).Reg
	}
	return s.remat(ir.Ptr, isa.LEA, 8, displaced(s.symbolic(isa.Mem, isa.PCRel, symbol), offset, 0)).Reg
}

// expandFarAddresses turns each symbol plus an offset that one instruction
// cannot make into a ptradd before its user.
func (s *selector) expandFarAddresses(f *ir.Func) {
	for _, c := range f.Constants() {
		if c.Op != ir.OpAddr || c.Aux == 0 || s.isNear(c.Symbol()) && max(c.Aux, -c.Aux) < maxSymbolOffset && c.Aux != math.MinInt64 {
			continue
		}
		for use := range c.Uses() {
			before := use.User()
			if before.Op == ir.OpPhi {
				before = use.Block().Last()
			}
			at := ir.Before(before)
			use.Set(at.Binary(ir.OpPtrAdd, f.Addr(c.Symbol(), 0), f.Const(ir.I64, c.Aux)))
		}
	}
}
