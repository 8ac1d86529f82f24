package fromir

// Selection leaves only operations that are one Bril instruction each.

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/ir"
)

// operationOf returns the Bril operation that does op on a type, or "".
func operationOf(op ir.Op, operand ir.Type, cond ir.Cond) bril.Op {
	for _, o := range toir.Operations() {
		if o.IR == op && o.Operand == operand && o.Cond == cond {
			return o.Bril
		}
	}
	return ""
}

func (w *writer) selectOperations(f *ir.Func) {
	for v := range f.Values() {
		switch {
		case v.Op == ir.OpXor && v.Arg(0).IsIntConst(-1):
			v.SwapArgs(0, 1)
		case v.Op == ir.OpXor && !v.IsNot():
			b, x, y := ir.Before(v), v.Arg(0), v.Arg(1)
			v.Reset(ir.OpAnd, b.Binary(ir.OpOr, x, y), b.Not(b.Binary(ir.OpAnd, x, y)))
		case v.Op == ir.OpICmp || v.Op == ir.OpFCmp:
			selectComparison(v)
		}
	}
	w.shareConstants(f)
}

func selectComparison(v *ir.Value) {
	if v.Cond()&ir.Unordered != 0 || v.Op == ir.OpICmp && v.Cond() == ir.NE {
		v.Aux = int64(v.Cond().Negated(v.Op))
		var opposite *ir.Value
		for _, use := range slices.Collect(v.Uses()) {
			if use.User().Op == ir.OpBranch {
				use.Block().SwapSuccs()
				continue
			}
			if opposite == nil {
				opposite = ir.Before(v.Next()).At(v.Pos).Not(v)
			}
			use.Set(opposite)
		}
	}
	if cond := v.Cond(); v.Op == ir.OpFCmp && cond&ir.NE == ir.NE {
		b, x, y := ir.Before(v), v.Arg(0), v.Arg(1)
		v.Reset(ir.OpOr, b.Compare(ir.FOLT, x, y), b.Compare(cond&^ir.Less, x, y))
	}
}

// spelling is one way to write an operation whose second argument is a constant.
type spelling struct {
	op       ir.Op
	cond     ir.Cond
	constant *ir.Value
}

// otherSpelling turns x + c into x - -c, and x < c into x <= c-1.
func otherSpelling(v *ir.Value) (spelling, bool) {
	if v.NumArgs() != 2 || v.Arg(1).Op != ir.OpConst {
		return spelling{}, false
	}
	f, c := v.Block.Func, v.Arg(1)
	switch v.Op {
	case ir.OpAdd:
		return spelling{ir.OpSub, 0, f.Const(c.Type, -c.Aux)}, true
	case ir.OpFAdd:
		x, _ := c.FloatConst()
		return spelling{ir.OpFSub, 0, f.Float(c.Type, -x)}, !math.IsNaN(x)
	case ir.OpFMul:
		// The reciprocal of a power of two is exact, unless it overflows.
		x, _ := c.FloatConst()
		fraction, _ := math.Frexp(x)
		return spelling{ir.OpFDiv, 0, f.Float(c.Type, 1/x)}, math.Abs(fraction) == 0.5 && !math.IsInf(1/x, 0)
	case ir.OpICmp:
		step := int64(1)
		if v.Cond() == ir.SLT || v.Cond() == ir.SGE {
			step = -1
		}
		neighbour := f.Const(c.Type, c.Aux+step)
		return spelling{ir.OpICmp, v.Cond() ^ ir.Equal, neighbour}, v.Cond() != ir.EQ && (neighbour.Aux > c.Aux) == (step > 0)
	}
	return spelling{}, false
}

// shareConstants spells operations so that they need few constants, and if possible the user's own.
func (w *writer) shareConstants(f *ir.Func) {
	// A use that has no choice outweighs all that have.
	const forced = 1 << 20
	demand := map[*ir.Value]int{}
	for v := range f.Values() {
		if other, ok := otherSpelling(v); ok {
			demand[v.Arg(1)]++
			demand[other.constant]++
		} else if v.Op != ir.OpPhi {
			for _, arg := range v.Args() {
				if arg.Op == ir.OpConst {
					demand[arg] += forced
				}
			}
		}
	}
	merit := func(c *ir.Value) int {
		switch value := literalOf(c); {
		case w.written[value]:
			return 2*demand[c] + 1
		case !w.canWrite(value):
			return -1
		}
		return 2 * demand[c]
	}
	for v := range f.Values() {
		if other, ok := otherSpelling(v); ok && merit(other.constant) > merit(v.Arg(1)) {
			v.Op, v.Aux = other.op, int64(other.cond)
			v.SetArg(1, other.constant)
		}
		if v.Op == ir.OpICmp && v.Arg(1).Type == ir.I32 && v.Arg(1).Op == ir.OpConst && !bril.IsCharacter(v.Arg(1).Aux) {
			call := &ir.Call{Name: string(bril.OpChar2Int), Sig: ir.NewSignature(ir.I64, ir.I32), Attrs: ir.Stateless}
			v.SetArg(0, ir.Before(v).Call(ir.OpIntrinsic, call, v.Arg(0)))
			v.SetArg(1, f.Const(ir.I64, v.Arg(1).Aux))
		}
	}
}
