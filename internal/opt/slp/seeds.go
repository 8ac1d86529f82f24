package slp

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// maxOpenChains bounds the arrays whose stores are followed at once.
	maxOpenChains = 16
	minReduction  = 4
	maxReduction  = 512
)

// chain is a row of values in which any run of neighbours may become a pack.
type chain struct {
	values []*ir.Value
	// root is the instruction that assembles the values or reduces them, if any, and inner
	// holds the steps of the reduction.
	root  *ir.Value
	inner []*ir.Value
}

func isLaneType(t ir.Type) bool {
	return t == ir.F32 || t == ir.F64 || t == ir.I32 || t == ir.I64 || t == ir.I16 || t == ir.I8
}

// isSeedStore reports whether v stores something computed. Constants are left to the pass that merges fills.
func isSeedStore(v *ir.Value) bool {
	return v.Op == ir.OpStore && v.IsSimple() && isLaneType(v.Arg(1).Type) && v.Arg(1).Block != nil && v.Arg(1).Op != ir.OpLoad
}

// isReductionStep reports whether v is an operation whose repeats may be regrouped.
func isReductionStep(v *ir.Value) bool {
	return isLaneType(v.Type) && (v.Op.IsAssociative() || (v.Op == ir.OpFAdd || v.Op == ir.OpFMul) && v.Has(ir.Reassoc))
}

// continues reports whether x is an earlier step of the same reduction as v.
func continues(v, x *ir.Value) bool {
	return x.Op == v.Op && x.Block == v.Block && x.NumUses() == 1 && isReductionStep(x) && isReductionStep(v)
}

// mayHaveSeeds is a quick test that most functions without numerical work fail.
func mayHaveSeeds(f *ir.Func) bool {
	for _, b := range f.Blocks {
		stores, floats, steps := 0, 0, 0
		for v := b.First(); v != nil; v = v.Next() {
			switch {
			case isSeedStore(v):
				stores++
			case v.Type.IsFloat() && v.Op.IsPure():
				floats++
			case v.Op.IsAssociative() && (continues(v, v.Arg(0)) || continues(v, v.Arg(1))):
				steps++
			}
		}
		if stores >= 2 || floats >= 3 || steps >= minReduction-2 {
			return true
		}
	}
	return false
}

func (s *vectorizer) findOrderedChains(b *ir.Block) {
	s.findStores(b)
	if around := s.Nest.Of(b); around != nil && around.Header == b && around.Latch() != nil {
		s.findPhis(b, around.LatchIndex())
	}
	for v := b.First(); v != nil; v = v.Next() {
		switch {
		case v.Op == ir.OpVector && isLaneType(v.Type.Elem()):
			s.chains = append(s.chains, chain{values: v.CopyArgs(), root: v})
		case isReductionStep(v) && (continues(v, v.Arg(0)) || continues(v, v.Arg(1))) && (v.OnlyUser() == nil || !continues(v.OnlyUser(), v)):
			s.findReduction(v)
		}
	}
}

// located is a store, and how far it lies from the first that was found near it.
type located struct {
	store  *ir.Value
	offset int64
}

func (s *vectorizer) findStores(b *ir.Block) {
	var open [][]located
	for v := b.First(); v != nil; v = v.Next() {
		if !isSeedStore(v) {
			continue
		}
		here := located{store: v}
		i := slices.IndexFunc(open, func(near []located) (known bool) {
			here.offset, known = s.Aliases.Distance(near[0].store.Arg(0), v.Arg(0))
			return known && near[0].store.Arg(1).Type == v.Arg(1).Type
		})
		switch {
		case i >= 0 && len(open[i]) < maxReduction && !slices.ContainsFunc(open[i], func(l located) bool { return l.offset == here.offset }):
			open[i] = append(open[i], here)
			continue
		case i < 0 && len(open) == maxOpenChains:
			i = 0
		}
		if i >= 0 {
			s.addStoreChains(open[i])
			open = slices.Delete(open, i, i+1)
		}
		open = append(open, []located{{store: v}})
	}
	for _, near := range open {
		s.addStoreChains(near)
	}
}

func (s *vectorizer) addStoreChains(near []located) {
	slices.SortFunc(near, func(x, y located) int { return cmp.Compare(x.offset, y.offset) })
	for size := near[0].store.Arg(1).Type.Size(); len(near) > 1; {
		count := 1
		for count < len(near) && near[count].offset == near[count-1].offset+size {
			count++
		}
		if count > 1 {
			stores := make([]*ir.Value, count)
			for i := range stores {
				stores[i] = near[i].store
			}
			s.chains = append(s.chains, chain{values: stores})
		}
		near = near[count:]
	}
}

// findPhis chains the values that a loop carries, in the order in which it computes them.
func (s *vectorizer) findPhis(header *ir.Block, latch int) {
	var phis []*ir.Value
	for phi := range header.Phis() {
		next := phi.Arg(latch)
		isCounter := next.Op == ir.OpAdd && next.Arg(0) == phi && s.Nest.Of(header).IsInvariant(next.Arg(1))
		if isLaneType(phi.Type) && next.Block != nil && !isCounter {
			phis = append(phis, phi)
		}
	}
	s.addSortedChain(chain{values: phis}, func(phi *ir.Value) *ir.Value { return phi.Arg(latch) })
}

// addSortedChain brings together the values whose keys are computed alike.
func (s *vectorizer) addSortedChain(c chain, key func(*ir.Value) *ir.Value) {
	if len(c.values) < 2 {
		return
	}
	slices.SortStableFunc(c.values, func(x, y *ir.Value) int {
		x, y = key(x), key(y)
		if order := cmp.Or(cmp.Compare(x.Type, y.Type), cmp.Compare(signature(x), signature(y))); order != 0 || x.Block == nil || y.Block == nil {
			return order
		}
		return cmp.Or(cmp.Compare(x.Block.ID, y.Block.ID), cmp.Compare(s.placeOf(x).position, s.placeOf(y).position))
	})
	s.chains = append(s.chains, c)
}

// signature is the same for instructions that do the same to the results of the same operations.
func signature(v *ir.Value) int {
	sum := int(family(v.Op)) << 24
	if v.Op != ir.OpLoad {
		for _, arg := range v.Args() {
			sum += int(family(arg.Op)) * int(family(arg.Op))
			if arg.Op == ir.OpFCmp || arg.Op == ir.OpICmp {
				sum += int(arg.Aux) << 16
			}
		}
	}
	return sum
}

func (s *vectorizer) findReduction(root *ir.Value) {
	c := chain{root: root, inner: []*ir.Value{root}}
	for i := 0; i < len(c.inner); i++ {
		for _, arg := range c.inner[i].Args() {
			if continues(root, arg) && len(c.inner) < maxReduction {
				c.inner = append(c.inner, arg)
			} else {
				c.values = append(c.values, arg)
			}
		}
	}
	if len(c.values) >= minReduction {
		s.addSortedChain(c, func(v *ir.Value) *ir.Value { return v })
	}
}

// findLooseChains finds floating-point work that no store or phi puts in order: divisions
// and roots, which gain most, and the two sides of an operation.
func (s *vectorizer) findLooseChains(b *ir.Block) {
	var slow []*ir.Value
	for v := range b.Backward() {
		if (v.Op == ir.OpFDiv || v.Op == ir.OpSqrt) && isLaneType(v.Type) {
			slow = append(slow, v)
		}
	}
	slices.Reverse(slow)
	slices.SortStableFunc(slow, func(x, y *ir.Value) int { return cmp.Or(cmp.Compare(x.Type, y.Type), cmp.Compare(x.Op, y.Op)) })
	if len(slow) > 1 {
		s.chains = append(s.chains, chain{values: slow})
	}
	for v := range b.Backward() {
		if v.Op.Shape() == ir.ShapeFloatBinary && isLaneType(v.Type) && v.Arg(0).Op.IsPure() && v.Arg(0) != v.Arg(1) && signature(v.Arg(0)) == signature(v.Arg(1)) {
			s.chains = append(s.chains, chain{values: v.CopyArgs()})
		}
	}
}

// fits reports whether a vector of some lanes fits a register, and may be worth having.
// Integer units are so many that a few small lanes never are.
func (g *graph) fits(t ir.Type) bool {
	return g.width*t.Bits() <= g.Target.VectorBits() && (t.IsFloat() || g.width >= 4 || g.width*t.Bits() > 64)
}

// sow makes seeds of a chain's runs.
func (g *graph) sow(c *chain) {
	isGone := func(v *ir.Value) bool { return v.Op == ir.OpInvalid }
	switch {
	case len(c.values) < g.width:
	case c.root == nil:
		g.sowRuns(c.values, func(p *pack) { p.isSeed = true })
	case isGone(c.root) || slices.ContainsFunc(c.values, isGone) || slices.ContainsFunc(c.inner, isGone) || g.owners.Get(c.root.ID) != nil:
	case c.root.Op == ir.OpVector:
		if len(c.values) == g.width && g.isPromising(c.values) {
			p := g.newPack(assembling, []*ir.Value{c.root})
			p.isSeed, p.operands = true, []*pack{g.grow(c.values, 0)}
			g.finish(p)
		}
	case g.width >= minReduction && !slices.ContainsFunc(c.inner, func(v *ir.Value) bool { return g.owners.Get(v.ID) != nil }):
		var operands []*pack
		rest := g.sowRuns(c.values, func(p *pack) { operands = append(operands, p) })
		if len(operands) > 0 && !slices.ContainsFunc(c.inner, func(v *ir.Value) bool { return g.owners.Get(v.ID) != nil }) {
			p := g.newPack(reducing, c.inner)
			p.isSeed, p.operands, p.rest = true, operands, rest
			g.finish(p)
		}
	}
}

// sowRuns grows a pack from each run that promises something, and returns the other values.
func (g *graph) sowRuns(values []*ir.Value, sown func(*pack)) (rest []*ir.Value) {
	for len(values) > 0 {
		if len(values) >= g.width && !g.straddles(values) && g.isPromising(values[:g.width]) {
			sown(g.grow(values[:g.width], 0))
			values = values[g.width:]
		} else {
			rest, values = append(rest, values[0]), values[1:]
		}
	}
	return rest
}

// straddles reports whether a run of stores starts with the odd end of one row, and a whole row follows.
func (g *graph) straddles(values []*ir.Value) bool {
	if len(values) == g.width || slices.ContainsFunc(values[:g.width+1], func(v *ir.Value) bool { return v.Op != ir.OpStore }) {
		return false
	}
	height := g.placeOf(values[1]).height
	return g.placeOf(values[0]).height != height && !slices.ContainsFunc(values[1:g.width+1], func(v *ir.Value) bool { return g.placeOf(v).height != height })
}

// isPromising reports whether a run can be packed, and what it stores or carries too.
func (g *graph) isPromising(run []*ir.Value) bool {
	if g.steps--; g.steps < 0 || slices.ContainsFunc(run, func(v *ir.Value) bool { return v.Block == nil }) {
		return false
	}
	first, index := run[0], -1
	switch around := g.Nest.Of(first.Block); {
	case first.Op == ir.OpStore:
		index = 1
	case first.Op == ir.OpPhi && around != nil && around.Header == first.Block:
		index = around.LatchIndex()
	}
	if !g.fits(first.DataType()) || !areAlike(run) {
		return false
	}
	if index >= 0 {
		if inputs := column(run, index); !areAlike(inputs) || inputs[0].Op != ir.OpPhi && !g.areIndependent(inputs) {
			return false
		}
	}
	return g.existing(run) != nil || g.kindOf(run) != gathered
}

// column returns one argument of each lane.
func column(lanes []*ir.Value, index int) []*ir.Value {
	args := make([]*ir.Value, len(lanes))
	for i, v := range lanes {
		args[i] = v.Arg(index)
	}
	return args
}
