package simplify

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/ir"
)

func TestMachineArithmeticAgreesWithBigNumbers(t *testing.T) {
	random, f := rand.New(rand.NewPCG(5, 6)), newFunc(ir.Void)
	for op := ir.OpAdd; op <= ir.OpICmp; op++ {
		if op >= ir.OpFAdd && op != ir.OpICmp {
			continue
		}
		for range 3000 {
			operand := ir.Int(pick(random, 1, 2, 3, 7, 8, 16, 31, 32, 33, 48, 63, 64))
			o, result := folder{f: f, op: op}, operand
			switch {
			case op == ir.OpByteSwap && operand.Bits()%16 != 0:
				continue
			case op == ir.OpICmp:
				o.aux = int64(pick(random, ir.EQ, ir.NE, ir.SLT, ir.SGE, ir.ULE, ir.UGT))
				fallthrough
			case op.Shape() == ir.ShapeIntTest:
				result = ir.I1
			}
			x, y, z := edgeValue(random, f, operand), edgeValue(random, f, operand), edgeValue(random, f, operand)
			if o.foldNarrow(result, x, y, z) != o.foldWide(result, x, y, z) {
				t.Fatalf("%v %v of %d, %d, %d", op, operand, x.Aux, y.Aux, z.Aux)
			}
		}
	}
}

func TestSinglePrecisionRoundsOnce(t *testing.T) {
	random, f := rand.New(rand.NewPCG(7, 8)), newFunc(ir.Void)
	operations := map[ir.Op]func(z, x, y *big.Float) *big.Float{
		ir.OpFAdd: (*big.Float).Add, ir.OpFSub: (*big.Float).Sub, ir.OpFMul: (*big.Float).Mul, ir.OpFDiv: (*big.Float).Quo,
		ir.OpSqrt: func(z, x, _ *big.Float) *big.Float { return z.Sqrt(x) },
	}
	for range 3000 {
		x := f.Float(ir.F32, math.Ldexp(1+random.Float64(), random.IntN(160)-140))
		y := f.Float(ir.F32, math.Ldexp(1+random.Float64(), random.IntN(60)-30))
		for op, exact := range operations {
			want, _ := exact(new(big.Float).SetPrec(500), big.NewFloat(floatOf(x)), big.NewFloat(floatOf(y))).Float32()
			if got := (folder{f: f, op: op}).fold(ir.F32, []*ir.Value{x, y}); !isFloat(got, float64(want)) {
				t.Fatalf("%v of %g and %g is %g, not %g", op, floatOf(x), floatOf(y), floatOf(got), want)
			}
		}
	}
}

func TestFloatCornerCases(t *testing.T) {
	f := newFunc(ir.Void)
	single := func(x float64) *ir.Value { return f.Float(ir.F32, x) }
	for _, c := range []struct {
		why  string
		op   ir.Op
		t    ir.Type
		args []*ir.Value
		want *ir.Value
	}{
		{"a tie in double is not one in truth", ir.OpSIToFP, ir.F32, []*ir.Value{f.Const(ir.I64, 1<<60+1<<36+1)}, single(1<<60 + 1<<37)},
		{"the addend breaks a tie", ir.OpFMA, ir.F32, []*ir.Value{single(4097), single(4097), single(0x1p-60)}, single(4097*4097 + 1)},
		{"unsigned", ir.OpUIToFP, ir.F64, []*ir.Value{f.Const(ir.I64, -1)}, f.Float(ir.F64, 1<<64)},
		{"towards zero", ir.OpFPToUI, ir.I8, []*ir.Value{single(-0.9)}, f.Zero(ir.I8)},
		{"out of range", ir.OpFPToSI, ir.I8, []*ir.Value{single(128)}, nil},
		{"the machine chooses a NaN's sign", ir.OpFDiv, ir.F32, []*ir.Value{single(0), single(0)}, nil},
		{"the machine chooses a zero", ir.OpMinNum, ir.F32, []*ir.Value{single(0), single(negativeZero())}, nil},
		{"lanes are packed", ir.OpBitcast, ir.Int(4), []*ir.Value{f.ConstLanes(ir.I1.Vector(4), []int64{1, 0, 1, 0})}, f.Const(ir.Int(4), 5)},
	} {
		if (folder{f: f, op: c.op}).fold(c.t, c.args) != c.want {
			t.Errorf("%v: %s", c.op, c.why)
		}
	}
}
