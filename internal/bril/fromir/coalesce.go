package fromir

// Leaving SSA form. A phi and its inputs share a variable unless their live
// ranges overlap, the most frequent edges first; what is left becomes parallel
// copies on the edges (Boissinot et al., "Revisiting Out-of-SSA Translation for
// Correctness, Code Quality, and Efficiency", 2009).

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// variable is a set of values that are never live at once.
type variable struct {
	name    string
	members []*ir.Value
	// live is sorted.
	live []span
}

// span runs from the point at which a value is defined, or its block begins, to the one that last reads it.
type span struct{ begin, end int }

type coalescer struct {
	*function
	// points numbers the instructions by value ID, and starts the blocks by theirs.
	points, starts []int
	liveUntil      ir.Table[ir.BlockID, int]
	blocks         []*ir.Block
}

// affinity is the wish of a phi to share a variable with one of its inputs.
type affinity struct {
	phi, input *ir.Value
	index      int
	weight     float32
}

func (f *function) assignVariables() {
	values := slices.Clone(f.Params)
	for _, b := range analysis.ReversePostorder(f.Func) {
		values = slices.AppendSeq(values, b.Values())
	}
	if f.separate(values); !f.SSA {
		c := &coalescer{function: f, points: make([]int, f.NumValues()), starts: make([]int, f.NumBlocks())}
		c.coalesce(values)
	}
	f.nameVariables(values)
}

// separate gives each value a variable of its own.
func (f *function) separate(values []*ir.Value) {
	f.variables = make([]*variable, f.NumValues())
	for _, v := range values {
		if v.Type != ir.Void {
			f.variables[v.ID] = &variable{members: []*ir.Value{v}}
		}
	}
}

// coalesce tries two orders. Frequency alone can tie two of the user's variables
// into a knot, so the second first puts each of those together again.
func (c *coalescer) coalesce(values []*ir.Value) {
	affinities := c.findAffinities(values)
	c.number()
	greedyCost, greedy := c.mergeAll(affinities), c.variables
	if greedyCost > 0 {
		c.separate(values)
		c.mergeAll(slices.DeleteFunc(slices.Clone(affinities), func(a affinity) bool { return c.ValueName(a.phi) != c.ValueName(a.input) }))
		if c.mergeAll(affinities) > greedyCost {
			c.variables = greedy
		}
	}
	for _, a := range affinities {
		if isMadeConstant(a.input) && c.variables[a.input.ID] != c.variables[a.phi.ID] {
			if a.phi.SetArg(a.index, a.input.Arg(0)); a.input.NumUses() == 0 {
				a.input.Remove()
			}
		}
	}
}

// findAffinities returns the heaviest first.
func (c *coalescer) findAffinities(values []*ir.Value) (affinities []affinity) {
	c.number()
	for _, phi := range values {
		for i, input := range phi.Args() {
			if phi.Op == ir.OpPhi && !input.IsConstant() {
				affinities = append(affinities, affinity{phi, input, i, c.costIn(phi.Block.Pred(i))})
				c.delay(input, phi)
			}
		}
	}
	slices.SortStableFunc(affinities, func(a, b affinity) int { return cmp.Compare(b.weight, a.weight) })
	return affinities
}

// mergeAll grants what it can, and returns the cost of the copies for the rest. An exchange takes three.
func (c *coalescer) mergeAll(affinities []affinity) (cost float32) {
	for _, a := range affinities {
		c.merge(c.rangeOf(a.phi), c.rangeOf(a.input))
	}
	type move struct {
		block    *ir.Block
		to, from *variable
	}
	moves := map[move]bool{}
	for _, a := range affinities {
		if m := (move{a.phi.Block.Pred(a.index), c.variables[a.phi.ID], c.variables[a.input.ID]}); m.to != m.from {
			if moves[m], cost = true, cost+a.weight; moves[move{m.block, m.from, m.to}] {
				cost += a.weight
			}
		}
	}
	return cost
}

// number leaves gaps, so that an instruction can move without all being numbered again.
func (c *coalescer) number() {
	point := 0
	for _, b := range c.Blocks {
		c.starts[b.ID] = point
		for v := range b.Values() {
			if v.Op == ir.OpPhi {
				c.points[v.ID] = c.starts[b.ID]
			} else {
				point += 2
				c.points[v.ID] = point
			}
		}
		point += 2
	}
}

// delay moves the instruction that gives a phi its next value past the last use of the old one.
func (c *coalescer) delay(next, phi *ir.Value) {
	if !next.Op.IsPure() {
		return
	}
	last := next
	for use := range phi.Uses() {
		if user := use.User(); user.Block == next.Block && c.points[user.ID] > c.points[last.ID] {
			last = user
		}
	}
	if last == next || last.Op.IsTerminator() {
		return
	}
	for use := range next.Uses() {
		if user := use.User(); user.Block == next.Block && user.Op != ir.OpPhi && c.points[user.ID] <= c.points[last.ID]+1 {
			return
		}
	}
	if c.points[last.ID]%2 == 0 {
		next.MoveBefore(last.Next())
		c.points[next.ID] = c.points[last.ID] + 1
	}
}

// rangeOf returns a value's variable, with its live range.
func (c *coalescer) rangeOf(v *ir.Value) *variable {
	found := c.variables[v.ID]
	if found.live != nil {
		return found
	}
	home := cmp.Or(v.Block, c.Entry())
	c.liveUntil.Clear()
	c.liveUntil.Set(home.ID, c.points[v.ID]+1)
	c.blocks = append(c.blocks[:0], home)
	extend := func(b *ir.Block, point int) {
		if !c.liveUntil.Has(b.ID) {
			c.blocks = append(c.blocks, b)
		}
		c.liveUntil.Set(b.ID, max(point, c.liveUntil.Get(b.ID)))
	}
	end := func(b *ir.Block) int { return c.points[b.Last().ID] + 1 }
	for use := range v.Uses() {
		if use.User().Op == ir.OpPhi {
			extend(use.Block(), end(use.Block()))
		} else {
			extend(use.Block(), c.points[use.User().ID])
		}
	}
	found.live = []span{{}}
	for i := 1; i < len(c.blocks); i++ {
		for _, e := range c.blocks[i].Preds {
			extend(e.Block, end(e.Block))
		}
	}
	found.live[0] = span{c.points[v.ID], c.liveUntil.Get(home.ID)}
	for _, b := range c.blocks[1:] {
		found.live = append(found.live, span{c.starts[b.ID], c.liveUntil.Get(b.ID)})
	}
	slices.SortFunc(found.live, compareSpans)
	return found
}

func compareSpans(a, b span) int { return a.begin - b.begin }

func (c *coalescer) merge(x, y *variable) {
	if len(x.live) < len(y.live) {
		x, y = y, x
	}
	if x == y || slices.ContainsFunc(y.live, x.overlaps) {
		return
	}
	for _, s := range y.live {
		i, _ := slices.BinarySearchFunc(x.live, s, compareSpans)
		x.live = slices.Insert(x.live, i, s)
	}
	x.members = append(x.members, y.members...)
	for _, v := range y.members {
		c.variables[v.ID] = x
	}
}

func (x *variable) overlaps(s span) bool {
	i, _ := slices.BinarySearchFunc(x.live, s, compareSpans)
	return i > 0 && x.live[i-1].end > s.begin || i < len(x.live) && x.live[i].begin < s.end
}

// nameVariables gives the user's names first to parameters, then to the other values that had them.
func (f *function) nameVariables(values []*ir.Value) {
	stems := []func(v *ir.Value) string{
		func(v *ir.Value) string {
			if _, taken := f.taken[f.ValueName(v)]; taken {
				return ""
			}
			return f.ValueName(v)
		},
		f.ValueName,
		func(v *ir.Value) string {
			if isMadeConstant(v) {
				return constantName(f.Func, v.Arg(0))
			}
			return "t"
		},
	}
	for _, stem := range stems {
		for _, v := range values {
			if x := f.variables[v.ID]; x != nil && x.name == "" && v.Op != ir.OpInvalid && stem(v) != "" {
				x.name = f.taken.claim(stem(v))
			}
		}
	}
}

func (f *function) nameOf(v *ir.Value) string { return f.variables[v.ID].name }
