package x86

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// sum is base + index*scale + offset, where base and index may be nil.
type sum struct {
	base, index *ir.Value
	scale       int64
	offset      int64
}

// maxFoldDepth bounds the search, and keeps long chains of additions linear.
const maxFoldDepth = 6

// maxOffset leaves room for a frame's or a symbol's own offset.
const maxOffset = 1 << 28

// address returns the operand for size bytes at a pointer.
func (s *selector) address(pointer *ir.Value, size int) isa.Operand {
	m := sum{base: pointer}
	for range maxFoldDepth {
		if !s.openBase(&m) {
			break
		}
	}
	return sized(s.sumOperand(m), size)
}

// isAddition also accepts what adds by another name.
func isAddition(v *ir.Value) bool {
	return v.Op == ir.OpPtrAdd || v.Op == ir.OpAdd || v.Op == ir.OpOr && v.Has(ir.Disjoint)
}

// addOffset takes a constant times a scale into the offset, if it fits.
func (m *sum) addOffset(c *ir.Value, scale int64) bool {
	n, ok := c.IntConst()
	if !ok || !fitsInt32(n) || max(m.offset+n*scale, -m.offset-n*scale) >= maxOffset {
		return false
	}
	m.offset += n * scale
	return true
}

// openBase folds the addition that makes the base, where that saves work.
// Folding a counter's increment would keep its old value alive beside the new.
func (s *selector) openBase(m *sum) bool {
	v := m.base
	if !isAddition(v) || v != s.current && analysis.IsIncrement(v) {
		return false
	}
	if !m.addOffset(v.Arg(1), 1) {
		if m.index != nil || v != s.current && !s.worthFolding(v) {
			return false
		}
		m.index, m.scale = v.Arg(1), 1
		if v.Op != ir.OpPtrAdd && scaleOf(v.Arg(0)) > 1 && scaleOf(v.Arg(1)) == 1 {
			m.base, m.index = v.Arg(1), v.Arg(0)
			s.openIndex(m)
			return true
		}
		s.openIndex(m)
	}
	m.base = v.Arg(0)
	return true
}

// scaleOf returns the factor by which v scales its argument, if an address can.
func scaleOf(v *ir.Value) int64 {
	if v.Op == ir.OpShl && v.Arg(1).Op == ir.OpConst && v.Arg(1).Uint() <= 3 {
		return 1 << v.Arg(1).Aux
	}
	return 1
}

func (s *selector) openIndex(m *sum) {
	for range maxFoldDepth {
		switch v := m.index; {
		case scaleOf(v) > 1 && m.scale*scaleOf(v) <= 8:
			m.scale *= scaleOf(v)
		case isAddition(v) && !analysis.IsIncrement(v) && m.addOffset(v.Arg(1), m.scale):
		default:
			return
		}
		m.index = m.index.Arg(0)
	}
}

// worthFolding reports whether to keep both sides of an addition alive in
// place of its result: only within its own loop, and if that makes it go away.
func (s *selector) worthFolding(v *ir.Value) bool {
	if s.loops.Of(v.Block) != s.loops.Of(s.current.Block) {
		return false
	}
	return v.NumUses() == 1 && v.Block == s.current.Block || onlyAddresses(v, 2)
}

func onlyAddresses(v *ir.Value, depth int) bool {
	const manyUses = 32
	if v.NumUses() > manyUses {
		return false
	}
	for use := range v.Uses() {
		switch user := use.User(); {
		case use.Index() != 0:
			return false
		case user.Op == ir.OpLoad || user.Op == ir.OpStore || user.Op == ir.OpMaskedLoad || user.Op == ir.OpMaskedStore:
		case depth > 0 && user.Op == ir.OpPtrAdd && user.Arg(1).Op == ir.OpConst && onlyAddresses(user, depth-1):
		default:
			return false
		}
	}
	return true
}

func (s *selector) sumOperand(m sum) isa.Operand {
	o := mem(isa.NoReg, m.offset, 0)
	if m.index != nil {
		o.Index, o.Scale = s.reg(m.index), uint8(m.scale)
	}
	switch base := m.base; {
	case base.Op == ir.OpAddr && m.index == nil && s.isNear(base.Symbol()):
		return displaced(s.symbolic(isa.Mem, isa.PCRel, base.Symbol()), base.Aux+m.offset, 0)
	case base.Op == ir.OpAddr:
		o.Reg = s.symbolAddress(base.Symbol(), 0)
		o.Value += base.Aux
	case int(base.ID) < len(s.values) && s.values[base.ID].base != isa.NoReg:
		o.Reg = s.values[base.ID].base
		o.Value += s.values[base.ID].offset
	default:
		o.Reg = s.reg(base)
	}
	return o
}

// place returns size bytes at the place that a value has in the frame.
func (s *selector) place(v *ir.Value, size int) isa.Operand {
	return mem(s.values[v.ID].base, s.values[v.ID].offset, size)
}

// selectAdd uses lea where it does the work of two instructions.
func (s *selector) selectAdd(v *ir.Value) {
	m := sum{base: v}
	s.openBase(&m)
	folded := m.index != nil && m.index != v.Arg(1) || m.base != v.Arg(0) || s.values[m.base.ID].base != isa.NoReg
	// Three parts are slower than two additions only on old processors.
	if isAddition(m.base) && s.absorbs(m.base, m.base.Op) && !s.canFold(m.base.Arg(0)) && !s.canFold(m.base.Arg(1)) && s.openBase(&m) {
		folded = true
	}
	if folded {
		s.emit(isa.LEA, s.define(v), s.sumOperand(m))
		return
	}
	s.twoAddress(isa.ADD, s.define(v), v.Arg(0), v.Arg(1), true)
}

func (s *selector) threadPointer() isa.Reg {
	pointer := s.temp(ir.Ptr)
	s.emit(isa.MOV, pointer, mem(isa.NoReg, 0, 8)).Prefix = isa.FS
	return pointer.Reg
}

// selectThreadAddr uses the cheapest of the ABI's models that the output allows.
func (s *selector) selectThreadAddr(v *ir.Value) {
	switch symbol := v.Symbol(); {
	case s.Shared:
		call := s.emit(isa.TLSCall, s.symbolic(isa.Mem, isa.TLSGD, symbol))
		call.kind, call.clobbers = kindCall, callerSaved
		s.pinDef(s.define(v).Reg, isa.RAX)
	case s.isNear(symbol):
		address := s.symbolic(isa.Mem, isa.TPOff, symbol)
		address.Reg = s.threadPointer()
		s.emit(isa.LEA, s.define(v), address)
	default:
		pointer := gpr(s.threadPointer(), 8)
		s.emit(isa.ADD, updating(s.define(v), pointer), sized(s.symbolic(isa.Mem, isa.GOTTPOff, symbol), 8))
	}
}
