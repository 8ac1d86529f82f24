package vectorize

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// body builds one vector iteration of the plan's loop. It is the Widener's Region.
type body struct {
	Widener
	plan *plan
	// index numbers the first of the iterations, and first is its value when the stage starts.
	index, first *ir.Value
	// expand computes an invariant before the stage, and entering gives a header phi's value there.
	expand   func(analysis.Affine, ir.Type) *ir.Value
	entering func(phi *ir.Value) *ir.Value
	newPhi   func(ir.Type) *ir.Value

	carried []carriedVector
	// groups holds the wide load of each interleaved group, by position.
	groups    []*ir.Value
	style     style
	weavings  ir.Table[ir.ValueID, []weaving]
	wovenInto ir.Table[ir.ValueID, *ir.Value]
	// straying says whether some lane may take a detour.
	straying *ir.Value
	// sums holds the accumulators of each reduction whose terms are folded, and stamps those of each choice.
	sums   [][]*ir.Value
	stamps []*ir.Value
	// For each carried value that is unravelled, histories has its value in each lane, and finals that after all.
	unravelled phiSet
	histories  [maxCarried][]*ir.Value
	finals     [maxCarried]*ir.Value
	unraveller unraveller
	// negative says which lanes have had a negative argument to sqrt.
	negative *ir.Value
}

// carriedVector is a phi of the vector loop. The next value is given, or is that of a scalar.
type carriedVector struct {
	phi, first, next, scalar *ir.Value
}

// Varies implements Region.
func (b *body) Varies(v *ir.Value) bool { return !b.plan.loop.IsInvariant(v) }

// Always implements Region.
func (b *body) Always(block *ir.Block) bool { return b.plan.always(block) }

// Width implements Region.
func (b *body) Width(v *ir.Value) Width { return b.plan.narrowing.widths.Get(v.ID) }

// Supply implements Region.
func (b *body) Supply(v *ir.Value) *ir.Value {
	p := b.plan
	switch f := p.facts.Get(v.ID); {
	case f.role == loaded:
		return b.load(&p.accesses[f.index])
	case f.role == usual:
		return b.Vector(p.usualArg(v))
	case f.role == reducing:
		return b.accumulator(&p.reductions[f.index])
	case f.role == choosing:
		return b.carry(b.Setup.Splat(b.entering(v), b.Lanes), nil, analysis.CounterOf(p.loop, v).Next)
	case f.role == geometric:
		return b.progression(v, f)
	case f.role == serial:
		b.unravel(p.knots[f.index:][:1])
		return b.Body.Emit(ir.OpVector, v.Type.Vector(b.Lanes), b.histories[bits.TrailingZeros64(uint64(p.sources.Get(v.ID)))]...)
	case f.role == recurring:
		current := b.Vector(analysis.CounterOf(p.loop, v).Next)
		previous := b.carry(b.Setup.Splat(b.entering(v), b.Lanes), current, nil)
		return b.Shuffle(previous, current, b.Lanes, func(i int) int { return b.Lanes - 1 + i })
	case v.Op == ir.OpCall:
		return b.Body.At(v.Pos).Unary(ir.OpSqrt, b.Vector(v.Arg(1)))
	case f.role == induction || !f.done && p.isAffine(v):
		return b.induction(v)
	}
	return nil
}

func (b *body) carry(first, next, scalar *ir.Value) *ir.Value {
	phi := b.newPhi(first.Type)
	b.carried = append(b.carried, carriedVector{phi, first, next, scalar})
	return phi
}

// carryOn returns a phi whose next value is computed from it at once.
func (b *body) carryOn(first *ir.Value, step func(phi *ir.Value) *ir.Value) *ir.Value {
	phi, index := b.carry(first, nil, nil), len(b.carried)-1
	next := step(phi)
	b.carried[index].next = next
	return phi
}

// perLane returns a number for each iteration, in the order of the lanes.
func (b *body) perLane(number func(iteration int) int64) []int64 {
	numbers := make([]int64, b.Lanes)
	for i := range numbers {
		numbers[b.laneOf(i)] = number(i)
	}
	return numbers
}

// laneOf returns the lane that holds one of the iterations.
func (b *body) laneOf(iteration int) int {
	if b.plan.mirrored {
		return b.Lanes - 1 - iteration
	}
	return iteration
}

// valueAt returns a recurrence's value in an iteration.
func (b *body) valueAt(at ir.Builder, r analysis.Recurrence, iteration *ir.Value, t ir.Type) *ir.Value {
	travelled := at.Binary(ir.OpMul, at.Resize(ir.OpZExt, t.AsInt(), iteration), b.expand(r.Step, t.AsInt()))
	return at.Binary(loop.Addition(t), b.expand(r.Start, t), travelled)
}

func (b *body) induction(v *ir.Value) *ir.Value {
	r, _ := b.plan.Inductions.Recurrence(v, b.plan.loop)
	s, number, add := b.Setup, v.Type.AsInt(), loop.Addition(v.Type)
	step := b.expand(r.Step, number)
	iterations := s.ConstLanes(number.Vector(b.Lanes), b.perLane(func(i int) int64 { return int64(i) }))
	first := s.Binary(add, s.Splat(b.valueAt(s, r, b.first, v.Type), b.Lanes), s.Binary(ir.OpMul, iterations, s.Splat(step, b.Lanes)))
	return b.carryOn(first, func(phi *ir.Value) *ir.Value {
		return b.Body.Binary(add, phi, s.Splat(s.BinaryConst(ir.OpMul, step, int64(b.Lanes)), b.Lanes))
	})
}

// build emits the iteration. Loads wait until they are needed, or a store follows them.
func (b *body) build(p *plan, lanes int, s style, setup, inside ir.Builder) {
	b.plan, b.style, b.carried, b.negative, b.unravelled = p, s, b.carried[:0], nil, 0
	b.weavings.Clear()
	b.wovenInto.Clear()
	b.groups = append(b.groups[:0], make([]*ir.Value, len(p.accesses))...)
	b.Start(b, lanes, setup, inside)
	pending := 0
	for i := range p.accesses {
		a := &p.accesses[i]
		if a.Op == ir.OpLoad {
			continue
		}
		if !a.isFinalStore() {
			b.Vector(a.Arg(1))
		}
		for ; pending < i; pending++ {
			if earlier := &p.accesses[pending]; earlier.Op == ir.OpLoad {
				b.Vector(earlier.Value)
			}
		}
		if a.position == i {
			b.store(a)
		}
	}
	b.buildResults()
	b.watchRoots()
	b.straying = b.strays()
	for i := 0; i < len(b.carried); i++ {
		if scalar := b.carried[i].scalar; scalar != nil {
			b.carried[i].next = b.Vector(scalar)
		}
	}
}

// buildResults emits what the next iteration and the code after the loop take.
func (b *body) buildResults() {
	p := b.plan
	b.sums, b.stamps = b.sums[:0], b.stamps[:0]
	var done []*ir.Value
	for i := range p.reductions {
		if b.sums = append(b.sums, b.foldedSums(&p.reductions[i])); b.sums[i] != nil {
			done = append(done, p.reductions[i].Next)
		}
	}
	for i := range p.choices {
		b.stamps = append(b.stamps, b.stamp(&p.choices[i]))
	}
	b.unravel(p.knots)
	for _, v := range p.results {
		if !slices.Contains(done, v) {
			b.Vector(v)
		}
	}
	for _, a := range p.accesses {
		if a.isFinalStore() && !slices.Contains(done, a.Arg(1)) {
			b.Vector(a.Arg(1))
		}
	}
}

// watchRoots notes the lanes in which sqrt would have set errno.
func (b *body) watchRoots() {
	if len(b.plan.roots) == 0 {
		return
	}
	b.negative = b.carry(b.Body.Const(ir.I1.Vector(b.Lanes), 0), nil, nil)
	index := len(b.carried) - 1
	for _, call := range b.plan.roots {
		x := b.Vector(call.Arg(1))
		fails := b.Body.Compare(ir.FOLT, x, b.Body.Zero(x.Type))
		if mask := b.Mask(call.Block); mask != nil {
			fails = b.Body.Binary(ir.OpAnd, mask, fails)
		}
		b.negative = b.Body.Binary(ir.OpOr, b.negative, fails)
	}
	b.carried[index].next = b.negative
}
