package simplify

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify/rulegen"
	"github.com/whet-compiler/whet/internal/target"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newContext() *pass.Context { return &pass.Context{Target: must(x86.LookupCPU("x86-64-v3"))} }

func TestGeneratedFileIsCurrent(t *testing.T) {
	if !bytes.Equal(must(rulegen.GenerateIn(".")), must(os.ReadFile("rules_generated.go"))) {
		t.Fatal("run go generate")
	}
}

// instance fills a pattern in with random types, constants, flags and operands.
type instance struct {
	ir.Builder
	random *rand.Rand
	// ints are the few integer types in use, so that types often agree.
	ints  [3]ir.Type
	lanes int
	named map[string]*ir.Value
	conds map[string]ir.Cond
	// growth is how many more operations may stand in for variables.
	growth int
	rules  []rulegen.Rule
	broken bool
}

// instantiate returns a function that returns an instance of a pattern, or nil if the types do not work out.
func instantiate(pattern *rulegen.Node, seed uint64, rules []rulegen.Rule) *ir.Func {
	random := rand.New(rand.NewPCG(seed, 0))
	in := instance{random: random, lanes: pick(random, 0, 0, 0, 2), named: map[string]*ir.Value{}, conds: map[string]ir.Cond{}, rules: rules}
	for i := range in.ints {
		in.ints[i] = ir.Int(pick(random, 1, 1, 2, 3, 4, 5, 8, 16, 32, 32, 33, 64, 64, 65, 128))
	}
	if rules != nil {
		in.growth = 3
	}
	t := in.resultType(pattern.Op)
	f := newFunc(t)
	in.Builder = ir.AtEnd(f.Entry())
	in.Return(in.build(pattern, t))
	if in.broken || verify.Func(f) != nil {
		return nil
	}
	return f
}

func (in *instance) integer() ir.Type { return pick(in.random, in.ints[:]...).Vector(in.lanes) }

func (in *instance) float() ir.Type { return pick(in.random, ir.F32, ir.F64).Vector(in.lanes) }

func (in *instance) resultType(op ir.Op) ir.Type {
	switch {
	case op == ir.OpICmp || op == ir.OpFCmp:
		return ir.I1.Vector(in.lanes)
	case op == ir.OpPtrAdd || op == ir.OpIntToPtr:
		return ir.Ptr.Vector(in.lanes)
	case op == ir.OpPtrToInt:
		return ir.I64.Vector(in.lanes)
	case op >= ir.OpFAdd && op <= ir.OpRoundEven, op == ir.OpFPExt, op == ir.OpFPTrunc, op == ir.OpSIToFP, op == ir.OpUIToFP:
		return in.float()
	case op == ir.OpSelect || op == ir.OpBitcast:
		return pick(in.random, in.integer(), in.integer(), in.float(), ir.Ptr.Vector(in.lanes))
	}
	return in.integer()
}

// operandType chooses the type of the arguments that are not a condition or an offset.
func (in *instance) operandType(n *rulegen.Node, t ir.Type) ir.Type {
	first := n.Args[0]
	switch {
	case !n.IsCompare() && n.Op.Shape() != ir.ShapeConversion:
		return t
	case in.named[first.Name] != nil:
		return in.named[first.Name].Type
	case n.Op == ir.OpBitcast:
		return pick(in.random, t.AsInt(), t.WithElem(ir.F32), t.WithElem(ir.F64))
	case first.Kind == rulegen.Operation && first.Args[0].Op == ir.OpPtrToInt:
		return in.resultType(ir.OpPtrToInt)
	case first.Kind == rulegen.Operation:
		return in.resultType(first.Op)
	case n.Op == ir.OpPtrToInt:
		return t.WithElem(ir.Ptr)
	case n.Op == ir.OpIntToPtr:
		return t.AsInt()
	case n.Op == ir.OpFCmp, n.Op >= ir.OpFPTrunc && n.Op <= ir.OpFPToUI:
		return in.float()
	}
	return in.integer()
}

func (in *instance) build(n *rulegen.Node, t ir.Type) *ir.Value {
	v := in.named[n.Name]
	if v == nil {
		v = in.fresh(n, t)
	}
	if n.Name != "" {
		in.named[n.Name] = v
	}
	in.broken = in.broken || v.Type != t
	return v
}

func (in *instance) fresh(n *rulegen.Node, t ir.Type) *ir.Value {
	switch n.Kind {
	case rulegen.Operation:
		return in.operation(n, t)
	case rulegen.Variable:
		return in.operand(t)
	case rulegen.ShiftAmount:
		w := int64(t.ElemBits())
		return in.Const(t, pick(in.random, w-1, w/2, in.random.Int64N(w), in.random.Int64N(w)))
	case rulegen.IntValue:
		return in.Const(t, must(strconv.ParseInt(n.Text, 10, 64)))
	case rulegen.FloatValue:
		return in.Float(t, must(strconv.ParseFloat(n.Text, 64)))
	}
	return edgeValue(in.random, in.Func, t)
}

func (in *instance) operation(n *rulegen.Node, t ir.Type) *ir.Value {
	operands := in.operandType(n, t)
	var args []*ir.Value
	for i, arg := range n.Args {
		switch {
		case n.Op == ir.OpSelect && i == 0:
			args = append(args, in.build(arg, ir.I1.Vector(pick(in.random, 0, in.lanes))))
		case n.Op == ir.OpPtrAdd && i == 1:
			args = append(args, in.build(arg, t.AsInt()))
		default:
			args = append(args, in.build(arg, operands))
		}
	}
	v := in.Emit(n.Op, t, args...).WithFlags(possibleFlags(n.Op) & ir.Flags(in.random.Uint32()))
	for _, flag := range n.Flags {
		v.Flags |= rulegen.Flags()[flag]
	}
	if n.IsCompare() {
		cond, isLiteral := ir.CondByName(n.Op, n.Text)
		if !isLiteral {
			for cond = in.conds[n.Text]; cond.Name(n.Op) == ""; {
				cond = ir.Cond(in.random.IntN(32))
			}
			in.conds[n.Text] = cond
		}
		v.Aux = int64(cond)
	}
	return v
}

func possibleFlags(op ir.Op) ir.Flags {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpTrunc:
		return ir.NSW | ir.NUW
	case ir.OpSDiv, ir.OpUDiv, ir.OpLShr, ir.OpAShr:
		return ir.Exact
	case ir.OpOr:
		return ir.Disjoint
	case ir.OpZExt, ir.OpUIToFP:
		return ir.NonNeg
	case ir.OpPtrAdd:
		return ir.InBounds
	}
	return 0
}

// operand returns what a variable may stand for: mostly a parameter, and
// sometimes a value of which some bits are known, or another pattern.
func (in *instance) operand(t ir.Type) *ir.Value {
	if in.growth > 0 && in.random.IntN(2) == 0 {
		if pattern := pick(in.random, in.rules...).Pattern; in.resultType(pattern.Op) == t {
			in.growth--
			outer := in.named
			in.named = map[string]*ir.Value{"x": outer["x"]}
			defer func() { in.named = outer }()
			return in.build(pattern, t)
		}
	}
	param := in.NewParam(len(in.Params), t)
	in.Params, in.Sig.Params = append(in.Params, param), append(in.Sig.Params, ir.Param{Type: t})
	switch choice := in.random.IntN(16); {
	case choice == 0:
		return pick(in.random, in.Undef(t), in.Unary(ir.OpFreeze, param))
	case choice < 5 && t == ir.Ptr:
		return in.Addr(in.Module.Lookup("global"), in.random.Int64N(8))
	case choice < 5 && t.IsInt():
		return in.Binary(pick(in.random, ir.OpAnd, ir.OpOr, ir.OpLShr, ir.OpAShr, ir.OpShl), param, edgeValue(in.random, in.Func, t))
	}
	return param
}

func TestEveryRuleAppliesAndAgreesWithTheFolder(t *testing.T) {
	const wantedHits, mostTries = 24, 30000
	ctx := newContext()
	random := rand.New(rand.NewPCG(1, 2))
	for number, rule := range must(rulegen.Load(os.DirFS("rules"))) {
		t.Run(rule.Source, func(t *testing.T) {
			hits := 0
			for try := 0; try < mostTries && hits < wantedHits; try++ {
				seed := random.Uint64()
				f := instantiate(rule.Pattern, seed, nil)
				if f == nil {
					continue
				}
				s, root := start(ctx, f), f.Entry().Last().Arg(0)
				if result := s.applyRules(root); result != nil && s.lastRule == number {
					hits++
					root.ReplaceUses(result)
					checkRefines(t, random, instantiate(rule.Pattern, seed, nil), f)
				}
			}
			if hits == 0 {
				t.Error("the rule never applies")
			}
		})
	}
}

// Nested patterns reach the rewrites that are written in Go, and rules that undo each other.
func TestPassAgreesWithTheFolderAndEnds(t *testing.T) {
	ctx := newContext()
	random := rand.New(rand.NewPCG(3, 4))
	rules := must(rulegen.Load(os.DirFS("rules")))
	for range *rounds {
		pattern, seed := pick(random, rules...).Pattern, random.Uint64()
		f := instantiate(pattern, seed, rules)
		if f == nil || !Func(ctx, f) {
			continue
		}
		checkRefines(t, random, instantiate(pattern, seed, rules), f)
		for runs := 0; Func(ctx, f); runs++ {
			if runs == 3 {
				t.Fatalf("no end to the changes:\n%s", irtext.Func(f))
			}
		}
	}
}

var rounds = flag.Int("rounds", 30000, "how many random expressions to simplify")

// plainMachine has arithmetic but no shifts or selects.
type plainMachine struct{ target.Target }

func (plainMachine) Action(op ir.Op, _, _ ir.Type) target.Action {
	if op == ir.OpShl || op == ir.OpSelect {
		return target.Expand
	}
	return target.Legal
}

func TestRulesBringInOnlyWhatTheTargetHas(t *testing.T) {
	const source = `func @f(%x: i64) -> i1 {
entry:
  %product: i64 = mul %x, 8
  %above: i1 = icmp sgt %product, i64 3
  %below: i1 = icmp slt %product, i64 90
  %both: i1 = and %above, %below
  return %both
}
`
	f := must(irtext.Parse("plain.wir", source)).Funcs()[0]
	if Func(&pass.Context{Target: plainMachine{}}, f) {
		t.Errorf("a machine without shifts and unsigned numbers got:\n%s", irtext.Func(f))
	}
	f = must(irtext.Parse("plain.wir", source)).Funcs()[0]
	if !Func(newContext(), f) {
		t.Error("x86 got nothing better")
	}
}
