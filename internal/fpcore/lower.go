package fpcore

import (
	"math"
	"math/big"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// irBackend translates to the IR. Every number is held as an f64, whatever its format.
type irBackend struct {
	f *ir.Func
	ir.Builder
}

func (b *irBackend) refusal(expr.Format, bool) string { return "" }

func (b *irBackend) number(r *big.Rat, format expr.Format) *ir.Value {
	return b.f.Float(ir.F64, format.Nearest(r))
}

func (b *irBackend) constant(name string, format expr.Format) *ir.Value {
	constant, _ := expr.ConstantNamed(name)
	if constant.IsTruth() {
		return b.f.Bool(constant.Value != 0)
	}
	return b.f.Float(ir.F64, format.Round(constant.Value))
}

func (b *irBackend) round(x *ir.Value, format expr.Format) *ir.Value {
	if format == expr.Binary64 {
		return x
	}
	return b.Emit(ir.OpFPExt, ir.F64, b.Emit(ir.OpFPTrunc, ir.F32, x))
}

var instructions = [expr.NumOps]ir.Op{
	expr.Add: ir.OpFAdd, expr.Sub: ir.OpFSub, expr.Mul: ir.OpFMul, expr.Div: ir.OpFDiv, expr.Neg: ir.OpFNeg,
	expr.Fabs: ir.OpFAbs, expr.Sqrt: ir.OpSqrt, expr.Fma: ir.OpFMA, expr.Fmax: ir.OpMaxNum, expr.Fmin: ir.OpMinNum,
	expr.Copysign: ir.OpCopySign, expr.Floor: ir.OpFloor, expr.Ceil: ir.OpCeil, expr.Trunc: ir.OpRoundToZero,
	expr.Round: ir.OpRound, expr.Nearbyint: ir.OpRoundEven,
}

func (b *irBackend) apply(op expr.Op, format expr.Format, args ...*ir.Value) *ir.Value {
	if op.IsTest() {
		return b.test(op, format, args[0], args[len(args)-1])
	}
	t, suffix := ir.F64, ""
	// The other operations round as well from binary64, and may have operands in it.
	if format == expr.Binary32 && (op.IsLibrary() || op == expr.Fma) {
		t, suffix = ir.F32, "f"
		wide := args
		args = nil
		for _, arg := range wide {
			args = append(args, b.Emit(ir.OpFPTrunc, t, arg))
		}
	}
	var result *ir.Value
	if op.IsLibrary() {
		result = b.CallLibrary(op.String()+suffix, ir.Stateless, t, args...)
	} else {
		result = b.Emit(instructions[op], t, args...)
	}
	if t == ir.F32 {
		return b.Emit(ir.OpFPExt, ir.F64, result)
	}
	return b.round(result, format)
}

func (b *irBackend) test(op expr.Op, format expr.Format, x, y *ir.Value) *ir.Value {
	magnitudeIs := func(cond ir.Cond, bound float64) *ir.Value {
		return b.Compare(cond, b.Unary(ir.OpFAbs, x), b.f.Float(ir.F64, bound))
	}
	switch op {
	case expr.Less:
		return b.Compare(ir.FOLT, x, y)
	case expr.LessEqual:
		return b.Compare(ir.FOLE, x, y)
	case expr.Equal:
		return b.Compare(ir.FOEQ, x, y)
	case expr.IsNaN:
		return b.Compare(ir.FUNO, x, x)
	case expr.IsInf:
		return magnitudeIs(ir.FOEQ, math.Inf(1))
	case expr.IsFinite:
		return magnitudeIs(ir.FOLT, math.Inf(1))
	case expr.IsNormal:
		return b.Binary(ir.OpAnd, magnitudeIs(ir.FOLT, math.Inf(1)), magnitudeIs(ir.FOGE, format.MinNormal()))
	case expr.Signbit:
		return b.Compare(ir.SLT, b.Emit(ir.OpBitcast, ir.I64, x), b.f.Zero(ir.I64))
	case expr.And:
		return b.Binary(ir.OpAnd, x, y)
	case expr.Or:
		return b.Binary(ir.OpOr, x, y)
	}
	return b.Not(x)
}

// branch ends the block, and returns the two that follow it.
func (b *irBackend) branch(condition *ir.Value) (yes, no ir.Builder) {
	first, second := b.f.NewBlock(), b.f.NewBlock()
	b.Branch(condition, first, second)
	return ir.AtEnd(first), ir.AtEnd(second)
}

// enter jumps to a block with values for its phis, which the first jump makes.
func (b *irBackend) enter(block *ir.Block, phis, values []*ir.Value) []*ir.Value {
	b.Jump(block)
	for i, v := range values {
		if i == len(phis) {
			phis = append(phis, block.NewPhi(v.Type))
		}
		phis[i].AddArg(v)
	}
	return phis
}

func (b *irBackend) choose(condition *ir.Value, yes, no func() []*ir.Value) []*ir.Value {
	first, second := b.branch(condition)
	join := b.f.NewBlock()
	b.Builder = first
	phis := b.enter(join, nil, yes())
	b.Builder = second
	b.enter(join, phis, no())
	b.Builder = ir.AtEnd(join)
	return phis
}

func (b *irBackend) repeat(state []*ir.Value, test func([]*ir.Value) *ir.Value, step func([]*ir.Value) []*ir.Value) []*ir.Value {
	header := b.f.NewBlock()
	phis := b.enter(header, nil, state)
	b.Builder = ir.AtEnd(header)
	body, exit := b.branch(test(phis))
	b.Builder = body
	b.enter(header, phis, step(phis))
	b.Builder = exit
	return phis
}
