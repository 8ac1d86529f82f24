package analysis_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// byteLoop is a loop with an i8 counter, small enough to be run for any input.
type byteLoop struct {
	start, bound, step int8
	// boundStep is 0 unless the bound is a counter too, with the same flags.
	boundStep int8
	stay      ir.Cond
	flags     ir.Flags
	// known says which of start and bound are constants rather than parameters.
	knownStart, knownBound bool
	guarded, testsNext     bool
	finite                 bool
}

func randomByteLoop(random *rand.Rand) byteLoop {
	edgy := func() int8 {
		return int8([]int{0, 127, random.IntN(256)}[random.IntN(3)] + random.IntN(7) - 3)
	}
	coin := func() bool { return random.IntN(2) == 0 }
	return byteLoop{
		edgy(), edgy(), []int8{1, 1, -1, -1, 2, -2, 3, -5, 8, 100, -128}[random.IntN(11)],
		[]int8{0, 0, 0, 0, 1, -1, -3}[random.IntN(7)],
		[]ir.Cond{ir.NE, ir.EQ, ir.SLT, ir.SLE, ir.SGT, ir.SGE, ir.ULT, ir.ULE, ir.UGT, ir.UGE}[random.IntN(10)],
		[]ir.Flags{0, ir.NSW, ir.NUW}[random.IntN(3)], coin(), coin(), coin(), coin(), coin(),
	}
}

func (l byteLoop) stays(x int8) bool {
	a, b := int(x), int(l.bound)
	if l.stay&ir.Unsigned != 0 {
		a, b = int(uint8(x)), int(uint8(l.bound))
	}
	return a < b && l.stay&ir.Less != 0 || a == b && l.stay&ir.Equal != 0 || a > b && l.stay&ir.Greater != 0
}

func (l byteLoop) wraps(x, step int8) bool {
	return l.flags == ir.NSW && int(x)+int(step) != int(x+step) || l.flags == ir.NUW && uint8(x+step) < uint8(x)
}

// run returns the counter's values, or nil if the loop is skipped, never ends or tests poison.
func (l byteLoop) run() (values []int8) {
	if l.guarded && !l.stays(l.start) {
		return nil
	}
	for i := l.start; len(values) <= 256; i += l.step {
		values = append(values, i)
		if !l.testsNext && !l.stays(i) {
			return values
		}
		if l.wraps(i, l.step) || l.wraps(l.bound, l.boundStep) {
			return nil
		}
		if l.bound += l.boundStep; l.testsNext && !l.stays(i+l.step) {
			return values
		}
	}
	return nil
}

func (l byteLoop) build() (f *ir.Func, phi *ir.Value) {
	m := ir.NewModule("test")
	f = m.NewFunc(m.NewSymbol("f"), ir.NewSignature(ir.Void, ir.I8, ir.I8))
	entry, preheader, header, exit := f.StartBody(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	start, bound := f.Params[0], f.Params[1]
	if l.knownStart {
		start = f.Const(ir.I8, int64(l.start))
	}
	if l.knownBound {
		bound = f.Const(ir.I8, int64(l.bound))
	}
	if b := ir.AtEnd(entry); l.guarded {
		b.Branch(b.Compare(l.stay, start, bound), preheader, exit)
	} else {
		b.Jump(preheader)
	}
	ir.AtEnd(preheader).Jump(header)
	if l.finite {
		header.Hints = ir.HintFinite
	}
	b := ir.AtEnd(header)
	counter := func(first *ir.Value, step int8) (phi, tested *ir.Value) {
		phi = header.NewPhi(ir.I8)
		phi.AddArg(first)
		phi.AddArg(b.BinaryConst(ir.OpAdd, phi, int64(step)).WithFlags(l.flags))
		if l.testsNext {
			return phi, phi.Arg(1)
		}
		return phi, phi
	}
	phi, tested := counter(start, l.step)
	if l.boundStep != 0 {
		_, bound = counter(bound, l.boundStep)
	}
	b.Branch(b.Compare(l.stay, tested, bound), header, exit)
	ir.AtEnd(exit).Return()
	return f, phi
}

func (l byteLoop) evaluate(f *ir.Func, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpConst:
		return v
	case ir.OpParam:
		return f.Const(ir.I8, int64([]int8{l.start, l.bound}[v.Aux]))
	}
	var args []*ir.Value
	for _, arg := range v.Args() {
		args = append(args, l.evaluate(f, arg))
	}
	return simplify.Fold(v, args...)
}

func focusOnFirstLoop(f *ir.Func) (*analysis.Inductions, *analysis.Loop) {
	var in analysis.Inductions
	loop := analysis.Loops(f).Loops[0]
	in.Focus(analysis.Dominators(f), loop)
	return &in, loop
}

func TestCountsAndExtensionsAgreeWithRunningTheLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	counted, extended := 0, 0
	for range 100000 {
		l := randomByteLoop(random)
		values := l.run()
		if values == nil {
			continue
		}
		f, phi := l.build()
		in, loop := focusOnFirstLoop(f)
		e, backedges := in.Expander(), uint64(len(values)-1)
		if most := in.Trips(loop).MaxBackedges; most < backedges {
			t.Fatalf("%+v: at most %d back edges, but it takes %d", l, most, backedges)
		}
		if count := in.Trips(loop).Exact(); count != nil {
			counted++
			if got := l.evaluate(f, e.Count(count, 0)).Uint(); got != backedges {
				t.Fatalf("%+v: counted %d back edges, but it takes %d", l, got, backedges)
			}
		}
		for signed, want := range map[bool]int64{true: int64(values[backedges]), false: int64(uint8(values[backedges]))} {
			if r, ok := in.Split(in.Extended(phi, signed), loop); ok {
				extended++
				if got := l.evaluate(f, e.At(r, f.Const(ir.I64, int64(backedges)), ir.I64)).Aux; got != want {
					t.Fatalf("%+v: the last value extends to %d, not %d (signed: %v)", l, want, got, signed)
				}
			}
		}
	}
	if counted < 10000 || extended < 10000 {
		t.Errorf("only %d loops were counted and %d counters extended", counted, extended)
	}
}

const matrixNest = `
func @f(%a: ptr, %n: i32) {
entry:
  jump outer
outer:
  %i: i32 = phi entry: 0, tail: %i1
  %row: i32 = mul nsw %i, %n
  %i1: i32 = add nsw %i, 1
  jump inner
inner:
  %j: i32 = phi outer: %i1, inner: %j1
  %k: i32 = add FLAG %row, %j
  %wide: i64 = sext %k
  %offset: i64 = shl %wide, 3
  %address: ptr = ptradd %a, %offset
  store %address, f64 0 align 8
  %j1: i32 = add nsw %j, 1
  %again: i1 = icmp slt %j1, %n
  branch %again, inner, tail
tail:
  %more: i1 = icmp slt %i1, %n
  branch %more, outer, done
done:
  return
}`

// The address is a + 8*(i*n + j), where j starts at i+1.
func TestAddressInATriangularNest(t *testing.T) {
	for flag, affine := range map[string]bool{"nsw": true, "": false} {
		m, err := irtext.Parse("nest.wir", strings.Replace(matrixNest, "FLAG", flag, 1))
		if err != nil {
			t.Fatal(err)
		}
		f := m.Funcs()[0]
		in, outer := focusOnFirstLoop(f)
		inner := outer.Children[0]
		var address *ir.Value
		for v := range inner.Header.Values() {
			if v.Op == ir.OpPtrAdd {
				address = v
			}
		}
		alongRow, ok := in.Recurrence(address, inner)
		if ok != affine {
			t.Fatalf("with flag %q, affine is %v", flag, ok)
		}
		if !ok {
			continue
		}
		downDiagonal, ok := in.Split(alongRow.Start, outer)
		if !ok || !alongRow.Step.Equal(analysis.Affine{Const: 8}) ||
			!downDiagonal.Step.Equal(in.Scale(in.Extended(f.Params[1], true).Plus(1), 8)) ||
			!downDiagonal.Start.Equal(in.Of(f.Params[0]).Plus(8)) {
			t.Errorf("wrong recurrences: %v, then %v", alongRow, downDiagonal)
		}
	}
}
