package x86

import (
	"github.com/whet-compiler/whet/internal/ir"
)

// selectValue emits the instructions for one IR instruction.
func (s *selector) selectValue(v *ir.Value) {
	switch {
	case v.Op.IsTerminator():
		s.selectTerminator(v)
	case v.Op == ir.OpCall:
		s.selectCall(v)
	case v.Op == ir.OpIntrinsic && s.selectLegalizerIntrinsic(v):
	case v.Op == ir.OpAsm:
		s.selectInlineAsm(v)
	case v.Op == ir.OpIntrinsic:
		s.selectIntrinsic(v)
	case v.Op == ir.OpAlloca || v.Op.IsProjection():
		// The frame, or the call, defines it.
	case v.Type == ir.F80 || v.Op != ir.OpFCmp && v.NumArgs() > 0 && v.Arg(v.NumArgs()-1).Type == ir.F80:
		s.selectX87(v)
	case v.Op == ir.OpPhi:
	case v.Op == ir.OpSelect && !v.Arg(0).Type.IsVector():
		s.selectChoice(v)
	case involvesVectors(v):
		s.selectVector(v)
	default:
		s.selectScalar(v)
	}
}

func involvesVectors(v *ir.Value) bool {
	return v.Type.IsVector() || v.NumArgs() > 0 && v.Arg(0).Type.IsVector() || v.NumArgs() > 1 && v.Arg(1).Type.IsVector()
}

func (s *selector) selectScalar(v *ir.Value) {
	switch v.Op.Shape() {
	case ir.ShapeIntUnary, ir.ShapeIntBinary, ir.ShapeIntTernary:
		s.selectInteger(v)
	case ir.ShapeFloatUnary, ir.ShapeFloatBinary, ir.ShapeFloatTernary:
		s.selectFloat(v)
	case ir.ShapeConversion:
		s.selectConversion(v)
	case ir.ShapeIntTest:
		s.setFromFlags(s.define(v), s.compare(v))
	default:
		s.selectSpecial(v)
	}
}

func (s *selector) selectSpecial(v *ir.Value) {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		s.setFromFlags(s.define(v), s.compare(v))
	case ir.OpPtrAdd:
		s.selectAdd(v)
	case ir.OpLoad:
		s.load(s.define(v), v.Type, s.address(v.Arg(0), 0))
	case ir.OpStore:
		s.selectStore(v)
	case ir.OpMemcpy, ir.OpMemmove:
		s.selectCopy(v)
	case ir.OpMemset:
		s.selectFill(v)
	case ir.OpAtomicRMW, ir.OpCmpXchg, ir.OpFence:
		s.selectAtomic(v)
	case ir.OpPrefetch:
		s.emit(prefetchOps[v.Aux&3], s.address(v.Arg(0), 0))
	case ir.OpThreadAddr:
		s.selectThreadAddr(v)
	case ir.OpVaStart:
		s.selectVaStart(v)
	default:
		s.selectStackOp(v)
	}
}

// illegal reports an operation that the legalizer should have removed.
func (s *selector) illegal(v *ir.Value) {
	s.unsupported("the operation " + v.Op.String() + " on " + v.Type.String())
}
