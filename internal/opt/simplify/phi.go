package simplify

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

func (s *simplifier) phi(v *ir.Value) *ir.Value {
	if only := ssa.TrivialPhiValue(v); only != nil {
		return only
	}
	if only := OnlyDefinedInput(v); only != nil && only.Block == nil {
		return only
	}
	if common := s.commonInput(v); common != nil {
		return common
	}
	return s.narrowPhi(v)
}

// commonInput computes after the join what each input computes alike, if that
// is only an offset from a pointer, or spares the inputs.
func (s *simplifier) commonInput(phi *ir.Value) *ir.Value {
	if phi.NumArgs() == 0 {
		return nil
	}
	model, flags := phi.Arg(0), ^ir.Flags(0)
	if !model.CanSpeculate() || model.Type.IsFloat() || model.NumArgs() == 0 || model.Arg(0).Type.IsFloat() {
		return nil
	}
	isOffset := model.Op == ir.OpPtrAdd && model.Arg(1).Op == ir.OpConst
	for _, input := range phi.Args() {
		if !input.SameOperation(model) || !isOffset && input.NumUses() != 1 {
			return nil
		}
		for i, arg := range input.Args() {
			if arg != model.Arg(i) {
				return nil
			}
		}
		flags &= input.Flags
	}
	result := s.f.CloneValue(model)
	for _, arg := range model.Args() {
		result.AddArg(arg)
	}
	result.Flags = flags
	s.created = append(s.created, result)
	return ir.Before(phi.Block.Body()).Place(result)
}

// OnlyDefinedInput returns the one value that a phi merges with itself and
// undefined values, or nil. It may stand for the phi if it dominates it.
func OnlyDefinedInput(phi *ir.Value) *ir.Value {
	var only *ir.Value
	for _, input := range phi.Args() {
		if input != phi && input != only && input.Op != ir.OpUndef {
			if only != nil {
				return nil
			}
			only = input
		}
	}
	return only
}

// narrowPhi merges booleans before they are extended, and floats and pointers
// before they are disguised as integers, when the other inputs are constants.
func (s *simplifier) narrowPhi(v *ir.Value) *ir.Value {
	var model *ir.Value
	for _, input := range v.Args() {
		switch {
		case input.IsConstant() || input == v:
		case input.Op.Shape() != ir.ShapeConversion || input.NumUses() != 1:
			return nil
		case model == nil:
			model = input
		case input.Op != model.Op || input.Arg(0).Type != model.Arg(0).Type:
			return nil
		}
	}
	if model == nil {
		return nil
	}
	t, inverse := model.Arg(0).Type, folder{f: s.f}
	switch {
	case model.Op == ir.OpZExt && t == ir.I1:
		inverse.op = ir.OpTrunc
	case model.Op == ir.OpBitcast:
		inverse.op = ir.OpBitcast
	case model.Op == ir.OpPtrToInt:
		inverse.op = ir.OpIntToPtr
	case model.Op == ir.OpIntToPtr:
		inverse.op = ir.OpPtrToInt
	default:
		return nil
	}
	for _, input := range v.Args() {
		if input.Op == ir.OpAddr || inverse.op == ir.OpTrunc && input.IsConstant() && input.Op != ir.OpUndef && !input.IsIntConst(0) && !input.IsIntConst(1) {
			return nil
		}
	}
	narrow := s.newPhi(v, t)
	for _, input := range v.Args() {
		switch {
		case input == v:
			narrow.AddArg(narrow)
		case input.IsConstant():
			narrow.AddArg(inverse.fold(t, []*ir.Value{input}))
		default:
			narrow.AddArg(input.Arg(0))
		}
	}
	result := ir.Before(v.Block.Body()).At(model.Pos).Emit(model.Op, v.Type, narrow)
	s.created = append(s.created, result)
	return result
}

func (s *simplifier) newPhi(beside *ir.Value, t ir.Type) *ir.Value {
	phi := beside.Block.NewPhi(t)
	phi.Pos = beside.Pos
	s.created = append(s.created, phi)
	return phi
}

// distribute applies v to the constants that a phi or a select chooses between.
func (s *simplifier) distribute(v *ir.Value) *ir.Value {
	choice := v.Arg(0)
	if choice.Op != ir.OpPhi && choice.Op != ir.OpSelect || v.NumArgs() > 2 || v.NumArgs() == 2 && !v.Arg(1).IsConstant() {
		return nil
	}
	// A boolean is worth a second phi or select, since a branch on it can then be threaded.
	const mostSharedInputs = 8
	if choice.NumUses() != 1 && (v.Type != ir.I1 || choice.NumArgs() > mostSharedInputs) {
		return nil
	}
	apply := func(input *ir.Value) *ir.Value {
		if v.NumArgs() == 1 {
			return Fold(v, input)
		}
		return Fold(v, input, v.Arg(1))
	}
	if choice.Op == ir.OpSelect {
		return s.distributeOverSelect(v, apply(choice.Arg(1)), apply(choice.Arg(2)))
	}
	for _, input := range choice.Args() {
		if apply(input) == nil {
			return nil
		}
	}
	phi := s.newPhi(choice, v.Type)
	for _, input := range choice.Args() {
		phi.AddArg(apply(input))
	}
	return phi
}

// distributeOverSelect is given what v makes of each side, where that is a constant.
func (s *simplifier) distributeOverSelect(v, then, otherwise *ir.Value) *ir.Value {
	choice := v.Arg(0)
	// A shuffle would have to move the condition's lanes too.
	if v.Type.Lanes() != choice.Type.Lanes() || v.Op == ir.OpShuffle && choice.Arg(0).Type.IsVector() {
		return nil
	}
	if v.Op == ir.OpICmp && choice.NumUses() == 1 && (then == nil) != (otherwise == nil) {
		if compare := (form{op: ir.OpICmp, cond: v.Cond()}); then == nil {
			then = s.build(v, v.Type, compare, choice.Arg(1), v.Arg(1))
		} else {
			otherwise = s.build(v, v.Type, compare, choice.Arg(2), v.Arg(1))
		}
	}
	if then == nil || otherwise == nil {
		return nil
	}
	return s.become(v, form{op: ir.OpSelect}, choice.Arg(0), then, otherwise)
}
