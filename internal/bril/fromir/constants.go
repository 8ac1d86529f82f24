package fromir

// A constant costs an instruction wherever it is made. Here each gets its
// instructions, as an OpFreeze of it, where they are estimated to run least.

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
)

func isMadeConstant(v *ir.Value) bool { return v.Op == ir.OpFreeze && v.Arg(0).IsConstant() }

func (f *function) makeConstant(c *ir.Value, b *ir.Block) *ir.Value {
	return ir.Before(b.Last()).Unary(ir.OpFreeze, c)
}

// operandUses returns the uses of a constant for which a variable must hold it.
func operandUses(c *ir.Value) (uses []*ir.Use) {
	for use := range c.Uses() {
		if user := use.User(); c.Op != ir.OpAddr && user.Op != ir.OpPhi && (!user.IsNot() || use.Index() == 0) {
			uses = append(uses, use)
		}
	}
	return uses
}

func (f *function) placeConstants() {
	var p placer
	for _, c := range f.Constants() {
		uses := operandUses(c)
		if c.Op == ir.OpUndef && c.Type == ir.Ptr {
			// Each may have another type.
			for _, use := range uses {
				use.Set(f.makeConstant(c, use.Block()))
			}
		} else if len(uses) > 0 {
			p.place(f, c, uses)
		}
	}
	for _, b := range f.Blocks {
		f.placePhiConstants(b)
	}
	// They stand last in their blocks, and move up to their first uses.
	arrived := make([]bool, f.NumValues())
	for _, b := range f.Blocks {
		for _, v := range slices.Collect(b.Values()) {
			for _, arg := range v.Args() {
				if isMadeConstant(arg) && arg.Block == b && v.Op != ir.OpPhi && !arrived[arg.ID] {
					arrived[arg.ID] = true
					arg.MoveBefore(v)
				}
			}
		}
	}
}

// placer finds the cheapest set of blocks that dominates a constant's uses.
type placer struct {
	nodes ir.Table[ir.BlockID, placement]
	above []*ir.Block
}

type placement struct {
	// below is the cost of serving the block's subtree from further down.
	below float32
	made  *ir.Value
}

func (p *placer) place(f *function, c *ir.Value, uses []*ir.Use) {
	dom := analysis.Dominators(f.Func)
	p.nodes.Clear()
	// Going higher than the first common dominator outside all loops would gain nothing.
	top := uses[0].Block()
	for _, use := range uses {
		top = dom.Common(top, use.Block())
	}
	for analysis.Loops(f.Func).Depth(top) > 0 {
		top = dom.Parent(top)
	}
	p.above = append(p.above[:0], top)
	p.nodes.Set(top.ID, placement{})
	for _, use := range uses {
		for b := use.Block(); !p.nodes.Has(b.ID); b = dom.Parent(b) {
			p.nodes.Set(b.ID, placement{})
			p.above = append(p.above, b)
		}
		p.nodes.Set(use.Block().ID, placement{below: math.MaxFloat32})
	}
	slices.SortFunc(p.above, func(a, b *ir.Block) int { return dom.Index(a) - dom.Index(b) })
	for _, b := range slices.Backward(p.above[1:]) {
		parent := dom.Parent(b)
		p.nodes.Set(parent.ID, placement{below: p.nodes.Get(parent.ID).below + min(f.costIn(b), p.nodes.Get(b.ID).below)})
	}
	for i, b := range p.above {
		var made *ir.Value
		if i > 0 {
			made = p.nodes.Get(dom.Parent(b).ID).made
		}
		// Frequencies are guesses, so a near tie goes to the single instruction.
		const nearly = 0.95
		if made == nil && nearly*f.costIn(b) <= p.nodes.Get(b.ID).below {
			made = f.makeConstant(c, b)
		}
		p.nodes.Set(b.ID, placement{made: made})
	}
	for _, use := range uses {
		use.Set(p.nodes.Get(use.Block().ID).made)
	}
}

// costIn estimates what one more instruction in a block costs. On an edge it may bring a jump with it.
func (f *function) costIn(b *ir.Block) float32 {
	const withJump = 1.5
	if b.ID >= f.firstEdgeBlock {
		return withJump * f.profile.Frequency(b)
	}
	return f.profile.Frequency(b)
}

// placePhiConstants offers phis the constants that b's branch passes them as
// variables set before the branch: where b has made one anyway, or passes one
// both ways. If coalescing declines the offer, the edge makes its own.
func (f *function) placePhiConstants(b *ir.Block) {
	if len(b.Succs) != 2 || f.SSA {
		return
	}
	made := map[*ir.Value]*ir.Value{}
	for v := b.Last().Prev(); v != nil && isMadeConstant(v); v = v.Prev() {
		made[v.Arg(0)] = v
	}
	var passed [2]map[*ir.Value][]*ir.Value
	for i, e := range b.Succs {
		if passed[i] = map[*ir.Value][]*ir.Value{}; e.Block.ID >= f.firstEdgeBlock {
			for phi := range e.Block.Succ(0).Phis() {
				if c := phi.Arg(e.Block.Succs[0].Index); c.Op == ir.OpConst {
					passed[i][c] = append(passed[i][c], phi)
				}
			}
		}
	}
	for i, e := range b.Succs {
		if len(passed[i]) == 0 {
			continue
		}
		index, other := e.Block.Succs[0].Index, b.Succ(1-i)
		for phi := range e.Block.Succ(0).Phis() {
			c := phi.Arg(index)
			if c.Op != ir.OpConst {
				continue
			}
			twin := slices.IndexFunc(passed[1-i][c], func(twin *ir.Value) bool { return shareInput(phi, twin) })
			source := made[c]
			if source != nil && isUsedOnlyIn(source, b) {
				delete(made, c)
			} else if twin >= 0 {
				source = f.makeConstant(c, b)
			} else {
				continue
			}
			if phi.SetArg(index, source); twin >= 0 {
				passed[1-i][c][twin].SetArg(other.Succs[0].Index, source)
			}
		}
	}
}

func isUsedOnlyIn(v *ir.Value, b *ir.Block) bool {
	for use := range v.Uses() {
		if use.Block() != b {
			return false
		}
	}
	return true
}

// shareInput reports whether two phis are likely to be one variable, as those in and after a loop are.
func shareInput(x, y *ir.Value) bool {
	const mostPairs = 64
	if x.NumArgs()*y.NumArgs() > mostPairs {
		return false
	}
	for _, first := range x.Args() {
		for _, second := range y.Args() {
			if first == y || second == x || first == second && first.Block != nil {
				return true
			}
		}
	}
	return false
}

// passConstants makes the constants of each recursive function its parameters,
// which cost nothing, so that only the outermost call makes them.
func passConstants(m *ir.Module) {
	const mostConstants = 8
	calls := map[*ir.Func][]*ir.Value{}
	for _, f := range m.Funcs() {
		for v := range f.Values() {
			if v.Op == ir.OpCall {
				calls[v.Callee()] = append(calls[v.Callee()], v)
			}
		}
	}
	for _, f := range m.Funcs() {
		if !f.Symbol.IsInternal() || !slices.ContainsFunc(calls[f], func(call *ir.Value) bool { return call.Block.Func == f }) {
			continue
		}
		sig := &ir.Signature{Params: slices.Clone(f.Sig.Params), Results: f.Sig.Results}
		for _, c := range f.Constants() {
			uses := operandUses(c)
			if c.Op != ir.OpConst || len(uses) == 0 || len(sig.Params) == len(f.Sig.Params)+mostConstants {
				continue
			}
			param := f.NewParam(len(f.Params), c.Type)
			f.SetValueName(param, constantName(f, c))
			f.Params, sig.Params = append(f.Params, param), append(sig.Params, ir.Param{Type: c.Type})
			for _, use := range uses {
				use.Set(param)
			}
			for _, call := range calls[f] {
				if call.SetCall(&ir.Call{Sig: sig}); call.Block.Func == f {
					call.AddArg(param)
				} else {
					call.AddArg(call.Block.Func.Import(c))
				}
			}
		}
		f.Sig = sig
	}
}

func literalOf(c *ir.Value) bril.Literal {
	if c.Type == ir.I1 {
		return bril.BoolLiteral(c.Aux != 0)
	}
	return bril.Literal{Type: scalarTypes[c.Type], Bits: uint64(c.Aux)}
}

// canWrite reports whether every Bril tool reads a constant as it is meant, or the user wrote it.
func (w *writer) canWrite(value bril.Literal) bool {
	const largestExact = 1 << 53
	switch x := value.Float(); {
	case w.written[value]:
	case value.Type == bril.Int:
		return -largestExact <= value.Int() && value.Int() <= largestExact
	case value.Type == bril.Float:
		return !math.IsNaN(x) && !math.IsInf(x, 0) && (x != 0 || !math.Signbit(x))
	case value.Type == bril.Char:
		return bril.IsCharacter(value.Int()) && unicode.IsGraphic(rune(value.Bits))
	}
	return true
}

func constantName(f *ir.Func, c *ir.Value) string {
	switch name := f.ValueName(c); {
	case name != "":
		return name
	case c.Type == ir.I64:
		return "int" + strings.Replace(strconv.FormatInt(c.Aux, 10), "-", "_", 1)
	}
	return "constant"
}
