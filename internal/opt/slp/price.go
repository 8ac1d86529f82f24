package slp

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

const (
	maxRounds = 6
	// A part must save this share of what it replaces, and outside loops this many cycles.
	minShare, minGain = 0.1, 1.5
	// maskLanePrice is for moving one truth value into or out of a vector.
	maskLanePrice = 3
	// registerFilePrice is added for each integer that moves into or out of a vector, for the wait.
	registerFilePrice = 0.4
)

// pricing is what the search knows of a pack. Prices are in cycles for each call of the function.
type pricing struct {
	// dropped says that its lanes stay scalars, and live that a seed needs it.
	dropped, live bool
	// users counts the packs that take it, and rate is how often the busiest would gather it.
	users int
	rate  float32
	// scalars and operation are the prices of one run of the lanes and of the vector instruction.
	scalars, operation float32
	// own is what building it adds to the price of the function, and total includes its share of its operands.
	own, total float32

	knowsHazards bool
	hazards      []hazard
	baseRisk     float32
	// leader is another pack of its part, or nil. Only a pack without one has a part.
	leader *pack
	part   *part
}

// part is the packs that must be built together.
type part struct {
	packs []*pack
	// size counts the vector operations.
	size           int
	gain, replaced float32
	// home is its busiest block, or the header if that is in an inner loop.
	home *ir.Block
}

// isBuilt reports whether a pack is to become a vector instruction.
func (p *pack) isBuilt() bool { return p.live && !p.dropped && p.kind != gathered }

// builder returns the pack that is to replace an instruction, or nil.
func (g *graph) builder(v *ir.Value) *pack {
	if p := g.owners.Get(v.ID); p != nil && p.isBuilt() {
		return p
	}
	return nil
}

// price makes one number of the time that an instruction takes from the front end and from its ports.
func price(t target.Timing) float32 { return (2*t.Work.Dispatch() + t.Work.Cycles()) / 2 }

// prune drops the packs that cost more, with what they need, than gathering their lanes.
func (g *graph) prune() {
	for _, p := range g.packs {
		g.priceOperation(p)
	}
	for round, changed := 0, true; changed; round++ {
		g.markLive()
		changed = false
		for _, p := range g.packs {
			if !p.live {
				continue
			}
			p.own = g.priceOwn(p)
			p.total = p.own
			for _, operand := range p.operands {
				if !p.dropped && operand.order < p.order {
					p.total += operand.total / float32(operand.users)
				}
			}
			if !p.isBuilt() || round == maxRounds {
				continue
			}
			// The lanes of a phi that stays are gathered around the loop too, but that is counted where they are used.
			if instead := p.rate * g.priceAssembly(p.lanes) * float32(min(1, p.users)); p.total > instead {
				p.dropped, p.total, changed = true, instead, true
			}
		}
		g.steps -= len(g.packs) * g.width
	}
}

// markLive finds what the remaining seeds need, as vectors and as scalars.
func (g *graph) markLive() {
	var work []*pack
	for _, p := range g.packs {
		p.users, p.rate, p.live = 0, 0, p.isSeed && !p.dropped && p.kind != gathered
		if p.live {
			work = append(work, p)
		}
	}
	for i := 0; i < len(work); i++ {
		p := work[i]
		for index, operand := range p.operands {
			if p.dropped || p.kind == gathered && operand.dropped {
				continue
			}
			if operand.order < p.order {
				operand.users++
			}
			if p.kind == gathered {
				operand.rate = max(operand.rate, p.rate)
			} else {
				operand.rate = max(operand.rate, g.frequency(g.gatherBlock(operand, p.useBlock(index))))
			}
			if !operand.live {
				operand.live, work = true, append(work, operand)
			}
		}
	}
	g.demands.Clear()
	for _, p := range work {
		var scalars []*ir.Value
		switch {
		case p.kind == reducing:
			scalars = p.rest
		case !p.isBuilt() && g.sourcesOf(p).count == 0:
			scalars = p.lanes
		}
		for _, v := range scalars {
			g.demands.Set(v.ID, max(g.demands.Get(v.ID), p.rate, minRate))
		}
	}
}

// minRate stands for a demand of unknown frequency.
const minRate = 1e-20

// useBlock returns where a pack needs an operand.
func (p *pack) useBlock(index int) *ir.Block {
	if p.kind == merging {
		return p.lanes[0].Block.Pred(index)
	}
	return p.lanes[0].Block
}

// gatherBlock returns where to put lanes together for a use: before the loops in which they do not change.
func (g *graph) gatherBlock(p *pack, use *ir.Block) *ir.Block {
	for around := g.Nest.Of(use); around != nil && around.Preheader() != nil; around = around.Parent {
		if slices.ContainsFunc(p.lanes, func(v *ir.Value) bool { return !around.IsInvariant(v) }) {
			break
		}
		use = around.Preheader()
	}
	return use
}

// demandFor returns how often a lane would be needed as a scalar.
func (g *graph) demandFor(v *ir.Value) float32 {
	const manyUses = 64
	here := g.frequency(v.Block)
	if v.NumUses() > manyUses {
		return here
	}
	demand := g.demands.Get(v.ID)
	for use := range v.Uses() {
		if g.builder(use.User()) == nil {
			demand = max(demand, g.frequency(use.Block()))
		}
	}
	return min(demand, here)
}

func (g *graph) priceOwn(p *pack) float32 {
	if !p.isBuilt() {
		if from := g.sourcesOf(p); from.count > 0 {
			return p.rate * g.priceTrial(func(b ir.Builder) { from.shuffle(b, b.Undef(from.vectorType), b.Undef(from.vectorType)) })
		}
		return p.rate * g.priceAssembly(p.lanes)
	}
	first := p.lanes[0]
	frequency := g.frequency(first.Block)
	own := frequency * (p.operation - p.scalars)
	if p.kind == loading {
		own += frequency * g.stallRisk(p) * float32(g.model.Core().Blocked)
	}
	for i, v := range p.lanes {
		switch demand := g.demandFor(v); {
		case demand == 0 || p.kind >= storing:
		case p.kind == loading:
			own += frequency * p.scalars / float32(len(p.lanes))
		case v.Type == ir.I1:
			own += demand * maskLanePrice
		default:
			own += demand * (crossingPrice(v.Type) + g.priceTrial(func(b ir.Builder) { b.Extract(b.Undef(v.Type.Vector(g.width)), i) }))
		}
	}
	return own
}

func crossingPrice(t ir.Type) float32 {
	if t.IsInt() {
		return registerFilePrice
	}
	return 0
}

// priceAssembly is for making a vector of scalars.
func (g *graph) priceAssembly(lanes []*ir.Value) float32 {
	first, variables := lanes[0], 0
	t := first.Type.Vector(len(lanes))
	for _, v := range lanes {
		if !v.IsNumber() {
			variables++
		}
	}
	switch {
	case variables == 0 || first.Type == ir.Void || first.Type.IsVector():
		return 0
	case first.Type == ir.I1:
		return maskLanePrice * float32(variables)
	case isUniform(lanes) && first.Op == ir.OpLoad:
		return 0
	case isUniform(lanes):
		return price(g.model.Timing(ir.OpSplat, t, t.Elem())) + crossingPrice(t)
	}
	whole := price(g.model.Timing(ir.OpVector, t, t))
	return whole*float32(min(variables, len(lanes)-1))/float32(len(lanes)-1) + crossingPrice(t)*float32(variables)
}

func isUniform(lanes []*ir.Value) bool {
	return !slices.ContainsFunc(lanes, func(v *ir.Value) bool { return v != lanes[0] })
}

func (g *graph) priceOperation(p *pack) {
	if p.kind == gathered || p.kind == merging {
		return
	}
	for _, v := range p.lanes {
		if p.kind == loading {
			p.scalars += price(g.model.Timing(ir.OpLoad, v.Type, v.Type))
		} else {
			p.scalars += price(g.model.TimingOf(v))
		}
	}
	p.operation = g.priceTrial(func(b ir.Builder) {
		args := make([]*ir.Value, len(p.operands))
		for i, operand := range p.operands {
			// A shift by one amount, and a division by a constant, cost less.
			if args[i] = b.Undef(operand.lanes[0].Type.Vector(g.width)); isUniform(operand.lanes) && operand.lanes[0].Op == ir.OpConst {
				args[i] = b.Splat(operand.lanes[0], g.width)
			}
		}
		g.build(b, p, args)
	})
}

// priceTrial builds some instructions, prices them and removes them.
func (g *graph) priceTrial(build func(ir.Builder)) (total float32) {
	end := g.f.Entry().Last()
	start := end.Prev()
	build(ir.Before(end))
	for v := end.Prev(); v != start; v = v.Prev() {
		total += price(g.model.TimingOf(v))
	}
	for end.Prev() != start {
		end.Prev().Remove()
	}
	return total
}

func (p *pack) representative() *pack {
	for p.leader != nil {
		if p.leader.leader != nil {
			p.leader = p.leader.leader
		}
		p = p.leader
	}
	return p
}

func (p *pack) join(other *pack) {
	if other != nil && other.live && p.representative() != other.representative() {
		p.representative().leader = other.representative()
	}
}

// findParts joins the packs that touch, and returns the parts that gain enough.
func (g *graph) findParts() (parts []*part) {
	for _, p := range g.packs {
		if !p.live {
			continue
		}
		for _, operand := range p.operands {
			if !p.dropped {
				p.join(operand)
			}
		}
		for _, v := range slices.Concat(p.lanes, p.rest) {
			p.join(g.builder(v))
		}
	}
	for _, p := range g.packs {
		if leader := p.representative(); p.live {
			if leader.part == nil {
				leader.part = &part{}
				parts = append(parts, leader.part)
			}
			g.addToPart(leader.part, p)
		}
	}
	parts = slices.DeleteFunc(parts, func(p *part) bool {
		return p.home == nil || p.gain <= minShare*p.replaced || g.only == nil && g.profile.IsRare(p.home) ||
			g.Nest.Of(p.home) == nil && p.gain < minGain*g.frequency(p.home)
	})
	for _, each := range parts {
		if inner := g.innermostAt(each.home); inner != nil {
			each.home = inner.Header
		}
		for v := range each.replacedValues {
			g.gains.Set(v.ID, each.gain/float32(each.size*g.width))
		}
	}
	slices.SortStableFunc(parts, func(x, y *part) int { return cmp.Or(cmp.Compare(x.home.ID, y.home.ID), cmp.Compare(y.gain, x.gain)) })
	return parts
}

func (g *graph) addToPart(whole *part, p *pack) {
	whole.packs, whole.gain = append(whole.packs, p), whole.gain-p.own
	if !p.isBuilt() {
		return
	}
	b := p.lanes[0].Block
	whole.size, whole.replaced = whole.size+1, whole.replaced+p.scalars*g.frequency(b)
	if whole.home == nil || g.frequency(b) > g.frequency(whole.home) {
		whole.home = b
	}
}

// replacedValues yields the lanes of the packs that are built.
func (p *part) replacedValues(yield func(*ir.Value) bool) {
	for _, each := range p.packs {
		for _, v := range each.lanes {
			if each.isBuilt() && !yield(v) {
				return
			}
		}
	}
}

// gainOn returns what the graph's own plan saves on the instructions of another's part.
func (g *graph) gainOn(p *part) (gain float32) {
	for v := range p.replacedValues {
		gain += g.gains.Get(v.ID)
	}
	return gain
}
