package scalar_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/opt/memory"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/scalar"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

var rounds = flag.Uint64("rounds", 3000, "how many random functions to optimize")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// generator makes functions of tangled control flow over a few variables and
// small numbers, so that values repeat and tests decide each other.
type generator struct {
	ir.Builder
	random    *rand.Rand
	variables []*ir.Value
}

func randomFunc(ctx *pass.Context, random *rand.Rand) *ir.Func {
	m := ir.NewModule("test")
	f := m.NewFunc(m.NewSymbol("f"), ir.NewSignature(ir.I32, ir.I32, ir.I32, ir.I32))
	g := generator{Builder: ir.AtEnd(f.StartBody()), random: random}
	for _, param := range f.Params {
		g.variables = append(g.variables, g.Alloca(4, 4))
		g.Store(g.variables[len(g.variables)-1], param, 4)
	}
	for range 3 + random.IntN(14) {
		f.NewBlock()
	}
	for i, b := range f.Blocks {
		g.Builder = ir.AtEnd(b)
		for range pick(random, 0, 0, 1, 1, 2, 3) {
			g.statement()
		}
		g.terminator(i)
	}
	f.RemoveUnreachable()
	memory.ReplaceScalars(ctx, f)
	return f
}

func (g *generator) constant() *ir.Value { return g.Const(ir.I32, g.random.Int64N(6)-1) }

func (g *generator) variable() *ir.Value { return g.Load(ir.I32, pick(g.random, g.variables...), 4) }

func (g *generator) operand() *ir.Value { return pick(g.random, g.constant, g.variable)() }

func (g *generator) condition() *ir.Value {
	if g.random.IntN(8) == 0 {
		return g.Binary(pick(g.random, ir.OpAnd, ir.OpOr, ir.OpXor), g.condition(), g.condition())
	}
	return g.Compare(pick(g.random, ir.EQ, ir.EQ, ir.NE, ir.SLT, ir.SGE, ir.ULE, ir.UGT), g.variable(), g.operand())
}

func (g *generator) statement() {
	var result *ir.Value
	switch g.random.IntN(10) {
	case 0, 1:
		g.CallLibrary("observe", 0, ir.Void, g.operand())
		return
	case 2, 3, 4:
		result = g.operand()
	case 5:
		result = g.Emit(ir.OpZExt, ir.I32, g.condition())
	case 6:
		result = g.BinaryConst(pick(g.random, ir.OpSDiv, ir.OpSRem), g.variable(), pick[int64](g.random, 2, 3))
	default:
		result = g.Binary(pick(g.random, ir.OpAdd, ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpSMin), g.variable(), g.operand())
	}
	g.Store(pick(g.random, g.variables...), result, 4)
}

func (g *generator) terminator(index int) {
	last := len(g.Blocks) - 1
	target := func() *ir.Block {
		if g.random.IntN(10) == 0 {
			return pick(g.random, g.Blocks[1:]...)
		}
		return g.Blocks[min(last, index+1+g.random.IntN(3))]
	}
	switch choice := g.random.IntN(8); {
	case index == last:
		g.Return(g.Binary(ir.OpXor, g.variable(), g.variable()))
	case choice < 2:
		g.Jump(target())
	case choice < 7:
		g.Branch(g.condition(), target(), target())
	default:
		g.Switch(g.variable(), target())
		for _, value := range g.random.Perm(6)[:g.random.IntN(5)] {
			g.Block().AddCase(int64(value-1), target())
		}
	}
}

// interpret returns what a function passes to calls and then its result, and whether it ended.
func interpret(f *ir.Func, inputs [3]int64, mostBlocks int) (trace []int64, ended bool) {
	values := make([]*ir.Value, f.NumValues())
	for i, param := range f.Params {
		values[param.ID] = f.Const(ir.I32, inputs[i])
	}
	read := func(v *ir.Value) *ir.Value {
		if v.IsConstant() {
			return v
		}
		return values[v.ID]
	}
	var args []*ir.Value
	for edge := (ir.Edge{Block: f.Entry()}); mostBlocks > 0; mostBlocks-- {
		b := edge.Block
		args = args[:0]
		for phi := range b.Phis() {
			args = append(args, read(phi.Arg(edge.Index)))
		}
		for phi := range b.Phis() {
			values[phi.ID], args = args[0], args[1:]
		}
		for v := b.Body(); v != nil; v = v.Next() {
			args = args[:0]
			for _, arg := range v.Args() {
				args = append(args, read(arg))
			}
			switch v.Op {
			case ir.OpCall:
				trace = append(trace, args[1].Aux)
			case ir.OpLoad:
				values[v.ID] = simplify.LoadConstant(f, v.Type, args[0])
			case ir.OpJump:
				edge = b.Succs[0]
			case ir.OpBranch:
				edge = b.Succs[1+args[0].Aux]
			case ir.OpSwitch:
				edge = b.Succs[1+slices.Index(v.Cases(), args[0].Aux)]
			case ir.OpReturn:
				return append(trace, args[0].Aux), true
			default:
				values[v.ID] = simplify.Fold(v, args...)
			}
		}
	}
	return trace, false
}

func TestPassesKeepWhatRandomFunctionsDo(t *testing.T) {
	cpu, err := x86.LookupCPU("x86-64-v3")
	if err != nil {
		t.Fatal(err)
	}
	ctx := &pass.Context{Target: cpu}
	passes := []pass.Func{
		simplify.Func, scalar.CFG, scalar.CFG, scalar.SCCP, scalar.GVN, scalar.PRE, scalar.DCE,
		scalar.Thread, scalar.IfConvert, scalar.SwitchTable, scalar.DivRem, scalar.Sink,
	}
	for seed := range *rounds {
		random := rand.New(rand.NewPCG(seed, 0))
		before, after := randomFunc(ctx, rand.New(rand.NewPCG(seed, 0))), randomFunc(ctx, random)
		for range 1 + random.IntN(12) {
			chosen := random.IntN(len(passes))
			passes[chosen](ctx, after)
			if err := verify.Func(after); err != nil {
				t.Fatalf("seed %d, pass %d: %v\n%s%s", seed, chosen, err, irtext.Func(before), irtext.Func(after))
			}
		}
		for range 12 {
			inputs := [3]int64{random.Int64N(9) - 3, random.Int64N(9) - 3, random.Int64N(9) - 3}
			want, ended := interpret(before, inputs, 40)
			got, _ := interpret(after, inputs, 120)
			if !ended {
				got = got[:min(len(got), len(want))]
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %v gives %v, not %v\n%s%s", seed, inputs, got, want, irtext.Func(before), irtext.Func(after))
			}
		}
	}
}
