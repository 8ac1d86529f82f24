package simplify

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// form is an operation that a rewrite wants, apart from its type and arguments.
type form struct {
	op    ir.Op
	cond  ir.Cond
	flags ir.Flags
}

// fitted lets an integer conversion from one type to another be a truncation,
// whatever it says. It reports false if no conversion is needed.
func (o form) fitted(from, to ir.Type) (form, bool) {
	if o.op.Shape() != ir.ShapeConversion {
		return o, true
	}
	if (o.op == ir.OpZExt || o.op == ir.OpSExt) && to.ElemBits() < from.ElemBits() {
		return form{op: ir.OpTrunc}, true
	}
	return o, from != to
}

// build returns the simplified result of an operation, placed before another instruction.
func (s *simplifier) build(before *ir.Value, t ir.Type, o form, args ...*ir.Value) *ir.Value {
	o, needed := o.fitted(args[0].Type, t)
	if !needed {
		return args[0]
	}
	if folded := (folder{f: s.f, op: o.op, aux: int64(o.cond)}).fold(t, args); folded != nil {
		return folded
	}
	return s.adopt(ir.Before(before).EmitAux(o.op, t, int64(o.cond), args...).WithFlags(o.flags))
}

// adopt simplifies a new instruction.
func (s *simplifier) adopt(v *ir.Value) *ir.Value {
	s.created = append(s.created, v)
	if s.nesting == mostNesting {
		return v
	}
	s.nesting++
	result := s.settle(v)
	s.nesting--
	if result == nil || result == v {
		return v
	}
	v.Remove()
	return result
}

// binary builds an operation without flags whose type is its arguments'.
func (s *simplifier) binary(before *ir.Value, op ir.Op, x, y *ir.Value) *ir.Value {
	return s.build(before, x.Type, form{op: op}, x, y)
}

// become turns v into another operation with the same result.
func (s *simplifier) become(v *ir.Value, o form, args ...*ir.Value) *ir.Value {
	o, needed := o.fitted(args[0].Type, v.Type)
	if !needed {
		return args[0]
	}
	if v.Type.IsFloat() {
		o.flags |= v.Flags & (ir.Reassoc | ir.Contract)
	}
	v.Reset(o.op, args...)
	v.Aux, v.Flags = int64(o.cond), o.flags
	return v
}

func (s *simplifier) applied(rule int, result *ir.Value) *ir.Value {
	s.lastRule = rule
	return result
}

func (s *simplifier) allows(op ir.Op, t ir.Type) bool { return Allows(s.target, op, t) }

// Allows reports whether a machine has the kind of operation that op is, so
// that a pass may bring it into a function.
func Allows(machine target.Target, op ir.Op, t ir.Type) bool {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpPtrAdd, ir.OpFAdd, ir.OpFSub, ir.OpFMul:
		return true
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		if t == ir.I1 {
			return true
		}
	case ir.OpSelect, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpAbs:
		return machine.Action(ir.OpSelect, ir.I64, ir.I64) == target.Legal
	}
	// A machine that can shift can do the rest: masks, narrow and unsigned numbers, tables.
	return machine.Action(ir.OpShl, ir.I64, ir.I64) == target.Legal
}
