package lift

import (
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// clampOf reads the phi that `if (x < 0) x = 0` or `x > 0 ? x : 0` leaves as fmax or fmin of a value and a constant.
// They differ on a NaN, for which a repair keeps the user's own code.
func (s *scan) clampOf(phi *ir.Value) (op expr.Op, operands []*ir.Value) {
	if phi.Op != ir.OpPhi || phi.NumArgs() != 2 {
		return 0, nil
	}
	fork := s.dominators.Parent(phi.Block)
	if fork.Last().Op != ir.OpBranch || fork.Last().Arg(0).Op != ir.OpFCmp {
		return 0, nil
	}
	test := fork.Last().Arg(0)
	value, bound := test.Arg(0), test.Arg(1)
	for i, arg := range phi.Args() {
		if arg.Op == ir.OpFreeze {
			arg = arg.Arg(0)
		}
		arm := phi.Block.Pred(i)
		isArm := len(arm.Preds) == 1 && arm.Pred(0) == fork
		if arg != bound || bound.Op != ir.OpConst || s.same(phi.Arg(1-i)) != s.same(value) || !isArm {
			continue
		}
		cond := test.Cond()
		if fork.Succ(1) == arm {
			cond = cond.Negated(ir.OpFCmp)
		}
		switch cond & ir.FONE {
		case ir.Less:
			return expr.Fmax, []*ir.Value{value, bound}
		case ir.Greater:
			return expr.Fmin, []*ir.Value{value, bound}
		}
	}
	return 0, nil
}
