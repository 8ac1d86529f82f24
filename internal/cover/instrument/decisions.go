package instrument

// A decision is a switch, or a condition: the test of an if, a loop or ?:, or
// each operand of && and ||. A condition's first way is true.

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

// choice is a select in a node that has no stop ahead of it.
type choice struct {
	value *ir.Value
	node  int32
}

// isChoice reports whether v is what clang makes of ?: between constants.
func isChoice(v *ir.Value) bool {
	return v.Op == ir.OpSelect && v.Arg(0).Type == ir.I1 && v.Arg(1).IsConstant() && v.Arg(2).IsConstant()
}

type decisions struct {
	*function
	ranks map[site]int32
}

func (f *function) describeDecisions() {
	d, choices := decisions{f, map[site]int32{}}, f.choices
	isGeneral := f.reachedByVariables()
	for _, b := range f.Blocks {
		if f.isCleanup[b.ID] || !isGeneral[b.ID] {
			for len(choices) > 0 && choices[0].value.Block == b {
				choices = choices[1:]
			}
			continue
		}
		for ; len(choices) > 0 && choices[0].value.Block == b; choices = choices[1:] {
			c := choices[0]
			d.add(c.value.Arg(0), c.value, func() []counts.Value { return f.measure(c.value.Arg(0), c.value, f.runs(c.node)) })
		}
		switch end := b.Last(); {
		case f.unit.isBril:
			// Run-time checks are the branches that have a likelihood.
			if at, found := f.siteOf(end); found && end.Op == ir.OpBranch && end.Aux == 0 {
				d.addAt(at, func() []counts.Value { return f.ways(b) })
			}
		case end.Op == ir.OpJump:
			d.addLastOperand(b)
		case end.Op == ir.OpBranch && !isHousekeeping(b.Succ(0).Name) && !isHousekeeping(b.Succ(1).Name):
			d.add(end.Arg(0), end, func() []counts.Value { return f.ways(b) })
		case end.Op == ir.OpSwitch && end.Pos != 0 && !isHousekeeping(f.ValueName(end.Arg(0))):
			d.add(end.Arg(0), end, func() []counts.Value { return f.ways(b) })
		}
	}
}

// reachedByVariables finds the blocks that do not need __builtin_constant_p to hold. The others exist
// only for the optimizer, and mostly come from the C library's macros, such as tolower.
func (f *function) reachedByVariables() []bool {
	reached := make([]bool, f.NumBlocks())
	reached[f.Entry().ID] = true
	for pending := []*ir.Block{f.Entry()}; len(pending) > 0; {
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		successors := b.Succs
		if end := b.Last(); end.Op == ir.OpBranch && asksIfConstant(end.Arg(0)) {
			successors = successors[1:]
		}
		for _, edge := range successors {
			if !reached[edge.Block.ID] {
				reached[edge.Block.ID], pending = true, append(pending, edge.Block)
			}
		}
	}
	return reached
}

// asksIfConstant reports whether v is __builtin_constant_p, which the reader makes a conjunction over its argument's parts.
func asksIfConstant(v *ir.Value) bool { return v.Op == ir.OpAnd && v.Arg(0).Op == ir.OpIsConstant }

// add records the decision that an instruction makes on a value, unless it is not the user's or has been recorded in parts.
func (d decisions) add(tested, user *ir.Value, ways func() []counts.Value) {
	if tested.IsConstant() || asksIfConstant(tested) || d.sharesIterations(tested) || lastOperandIndex(stripTests(tested)) >= 0 {
		return
	}
	at, found := d.siteOf(d.asWritten(tested))
	for _, v := range []*ir.Value{tested, user} {
		if !found {
			at, found = d.siteOf(v)
		}
	}
	if found {
		d.addAt(at, ways)
	}
}

// asWritten returns the value that has a condition's own position, which must be the same in all
// instances of a template. Its conversion to a truth value has that of the operator or statement around it.
func (f *function) asWritten(v *ir.Value) *ir.Value {
	isNamed := func(kind string) bool { return strings.HasPrefix(f.ValueName(v), kind) }
	for isTest(v) && !isNamed("cmp") || v.Op == ir.OpFCmp && isNamed("tobool") {
		v = v.Arg(0)
	}
	return v
}

func (d decisions) addAt(at site, ways func() []counts.Value) {
	if d.lineAt[at.key()] == nil || at.excludesBranches(at.number) {
		return
	}
	if ways := ways(); len(ways) > 1 {
		description := &d.unit.description
		description.Decisions = append(description.Decisions,
			counts.Decision{Place: d.place(at.source, at.number), Column: at.column, Rank: d.ranks[at], Ways: ways})
		d.ranks[at]++
	}
}

// sharesIterations reports whether a comparison is of the bounds by which OpenMP deals a loop out to threads.
func (f *function) sharesIterations(tested *ir.Value) bool {
	return tested.Op == ir.OpICmp && tested.Arg(0).Op == ir.OpLoad && strings.HasPrefix(f.ValueName(tested.Arg(0).Arg(0)), ".omp.")
}

// housekeeping starts the names that clang gives to the blocks and values of tests that the source does not show.
const housekeeping = "cleanup. init. delete. new. arrayctor. arraydestroy. arrayinit. arraycpy. cast. memptr. dynamic_cast. typeid. " +
	"vaarg. complex_ atomic_ cmpxchg. cont trap omp .omp kcall. nrvo. vla-init."

func isHousekeeping(name string) bool {
	for prefix := range strings.FieldsSeq(housekeeping) {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// ways returns the counts of a block's distinct successors, with a switch's default last.
func (f *function) ways(b *ir.Block) (ways []counts.Value) {
	var last []counts.Value
	for _, i := range f.nodes[f.pieces[b.ID].last].out {
		switch e := &f.edges[i]; {
		case e.successors == nil:
		case b.Last().Op == ir.OpSwitch && e.successors[0] == 0:
			last = append(last, e.count)
		default:
			ways = append(ways, e.count)
		}
	}
	return append(ways, last...)
}

// measure counts how often a condition that has no branch holds, and how often it does not.
func (f *function) measure(condition, before *ir.Value, total counts.Value) []counts.Value {
	holds := f.addProbe(probe{before: before, condition: condition})
	return []counts.Value{holds, f.sum([]counts.Value{total}, holds)}
}

// addLastOperand records the operand with which a block ends && or ||, if it does.
func (d decisions) addLastOperand(b *ir.Block) {
	join := b.Succ(0)
	phi, index := join.First(), b.Succs[0].Index
	if lastOperandIndex(phi) != index {
		return
	}
	d.add(phi.Arg(index), b.Last(), func() []counts.Value {
		if end := join.Last(); end.Op != ir.OpBranch || end.Arg(0) != phi || phi.Next() != end {
			return d.measure(phi.Arg(index), b.Last(), d.flow(b, join))
		}
		// The branch on the result has counted it, together with the operands that cut it short.
		var shortcuts [2][]counts.Value
		for i, result := range phi.Args() {
			if i != index {
				shortcuts[result.Uint()] = append(shortcuts[result.Uint()], d.flow(join.Pred(i), join))
			}
		}
		return []counts.Value{
			d.sum([]counts.Value{d.flow(join, join.Succ(0))}, shortcuts[1]...),
			d.sum([]counts.Value{d.flow(join, join.Succ(1))}, shortcuts[0]...),
		}
	})
}

// lastOperandIndex returns, if v is the value of && or ||, which of its arguments the last operand is, and otherwise -1.
func lastOperandIndex(v *ir.Value) int {
	if v.Op != ir.OpPhi || v.Type != ir.I1 {
		return -1
	}
	index := -1
	for i, arg := range v.Args() {
		switch end := v.Block.Pred(i).Last(); {
		case end.Op == ir.OpJump && index < 0:
			index = i
		case end.Op != ir.OpBranch || arg.Op != ir.OpConst:
			return -1
		}
	}
	return index
}

// stripTests looks through the conversions and negations that lie between a truth value and its test.
func stripTests(v *ir.Value) *ir.Value {
	for isTest(v) {
		v = v.Arg(0)
	}
	return v
}

func isTest(v *ir.Value) bool {
	return slices.Contains([]ir.Op{ir.OpZExt, ir.OpSExt, ir.OpTrunc}, v.Op) || (v.Op == ir.OpXor || v.Op == ir.OpICmp) && v.Arg(1).Op == ir.OpConst
}
