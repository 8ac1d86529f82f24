package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	maxDepth = 400
	// maxSpan is how many instructions may lie between a pack's first lane and its last.
	maxSpan = 2000
	// lookAhead is how many levels of arguments decide the order of a commutative operation's.
	lookAhead = 2
)

// kind says how a pack's vector is made.
type kind uint8

const (
	// gathered lanes stay as they are, and are put together or picked from other vectors.
	gathered kind = iota
	computing
	merging
	loading
	storing
	// reducing has the steps of a reduction for lanes, and assembling has one OpVector.
	reducing
	assembling
)

// pack is some scalars that would be the lanes of a vector.
type pack struct {
	lanes    []*ir.Value
	kind     kind
	operands []*pack
	// rest holds what a reduction takes besides its operands.
	rest   []*ir.Value
	isSeed bool
	// order counts the packs that were finished earlier, and is -1 until then. An
	// operand comes before its user, unless it leads back to it.
	order int
	// sibling is another pack with the same first lane.
	sibling *pack

	pricing
	// vector is its value once it is built, and builtIn is where, for one that is gathered.
	vector  *ir.Value
	builtIn *ir.Block
	// inHand says that the edit under way builds it, and isBuilding that it is at its operands.
	inHand, isBuilding bool
}

// graph holds the packs of one width.
type graph struct {
	*vectorizer
	width int
	packs []*pack
	// cyclic is a pack that the edit under way has found to need its own vector.
	cyclic *pack
	// owners gives the pack that would replace an instruction. A load has none: it stays if something needs it.
	owners, byFirstLane ir.Table[ir.ValueID, *pack]
	// demands gives how often each lane is wanted as a scalar, and gains its share of what its part saves.
	demands, gains ir.Table[ir.ValueID, float32]
}

// plan returns the parts that are worth building, with those of one home together.
func (g *graph) plan(width int) []*part {
	g.width, g.packs = width, g.packs[:0]
	g.owners.Clear()
	g.byFirstLane.Clear()
	g.gains.Clear()
	for i := range g.chains {
		g.sow(&g.chains[i])
	}
	if len(g.packs) == 0 {
		return nil
	}
	if g.model = g.Target.Model(); g.profile == nil && g.only == nil {
		g.profile = analysis.EstimateProfile(g.f)
	}
	g.prune()
	return g.findParts()
}

func (g *graph) newPack(k kind, lanes []*ir.Value) *pack {
	p := &pack{lanes: lanes, kind: k, order: -1, sibling: g.byFirstLane.Get(lanes[0].ID)}
	if !lanes[0].IsConstant() && k < reducing {
		g.byFirstLane.Set(lanes[0].ID, p)
	}
	if k != gathered && k != loading {
		for _, v := range lanes {
			g.owners.Set(v.ID, p)
		}
	}
	return p
}

func (g *graph) finish(p *pack) *pack {
	p.order, g.packs = len(g.packs), append(g.packs, p)
	return p
}

func (g *graph) existing(lanes []*ir.Value) *pack {
	p := g.byFirstLane.Get(lanes[0].ID)
	for ; p != nil && !slices.Equal(p.lanes, lanes); p = p.sibling {
		g.steps--
	}
	return p
}

// grow returns the pack of some lanes, with those of their arguments.
func (g *graph) grow(lanes []*ir.Value, depth int) *pack {
	if p := g.existing(lanes); p != nil {
		return p
	}
	k := gathered
	if g.steps -= len(lanes); depth < maxDepth && g.steps > 0 {
		k = g.kindOf(lanes)
	}
	p, first := g.newPack(k, lanes), lanes[0]
	switch k {
	case gathered:
		if sorted := g.byAddress(lanes); sorted != nil && !slices.Equal(sorted, lanes) && g.kindOf(sorted) == loading {
			p.operands = []*pack{g.grow(sorted, depth+1)}
		}
	case storing:
		p.operands = []*pack{g.grow(column(lanes, 1), depth+1)}
	case computing, merging:
		columns := make([][]*ir.Value, first.NumArgs())
		for i := range columns {
			columns[i] = column(lanes, i)
		}
		if k == computing && len(columns) > 1 {
			g.alignOperands(lanes, columns[0], columns[1])
		}
		for _, args := range columns {
			p.operands = append(p.operands, g.grow(args, depth+1))
		}
	}
	return g.finish(p)
}

// family returns one operation for all that may share a pack.
func family(op ir.Op) ir.Op {
	switch op {
	case ir.OpFSub:
		return ir.OpFAdd
	case ir.OpSub:
		return ir.OpAdd
	}
	return op
}

func isLike(x, y *ir.Value) bool {
	return x.Block != nil && x.Block == y.Block && family(x.Op) == family(y.Op) && x.Type == y.Type && x.Aux == y.Aux &&
		x.NumArgs() == y.NumArgs() && (x.NumArgs() == 0 || x.Arg(0).Type == y.Arg(0).Type)
}

// areAlike reports whether some values are different instructions of one kind and block.
func areAlike(lanes []*ir.Value) bool {
	for i, v := range lanes {
		if !isLike(lanes[0], v) || slices.Contains(lanes[:i], v) {
			return false
		}
	}
	return true
}

// kindOf says whether and how some lanes can become one instruction.
func (g *graph) kindOf(lanes []*ir.Value) kind {
	first := lanes[0]
	if !areAlike(lanes) || g.banned.Get(first.ID) || !isLaneType(first.DataType()) && first.Type != ir.I1 ||
		slices.ContainsFunc(lanes, func(v *ir.Value) bool { return g.owners.Get(v.ID) != nil || !v.IsSimple() }) {
		return gathered
	}
	if first.Op == ir.OpPhi {
		return merging
	}
	if earliest, latest := g.ends(lanes); g.placeOf(latest).position-g.placeOf(earliest).position > maxSpan {
		return gathered
	}
	switch shape := first.Op.Shape(); {
	case first.Op == ir.OpLoad && first.Type != ir.I1 && g.areConsecutive(lanes) && g.canLoadTogether(lanes):
		return loading
	case first.Op == ir.OpStore && g.areConsecutive(lanes) && g.canStoreTogether(lanes):
		return storing
	case shape == ir.ShapeIntTest || shape == ir.ShapeSpecial && first.Op != ir.OpSelect && first.Op != ir.OpICmp && first.Op != ir.OpFCmp:
	case !isLaneType(first.Arg(0).Type) && first.Arg(0).Type != ir.I1 || first.Op == ir.OpBitcast && first.Type == ir.I1:
	case !slices.ContainsFunc(lanes, func(v *ir.Value) bool { return !v.CanSpeculate() }) && g.areIndependent(lanes):
		return computing
	}
	return gathered
}

// areIndependent reports whether no lane needs another's result.
func (g *graph) areIndependent(lanes []*ir.Value) bool {
	least := g.placeOf(lanes[0]).depth
	for _, v := range lanes {
		least = min(least, g.placeOf(v).depth)
	}
	g.visited.Clear()
	var buffer [32]*ir.Value
	for work := append(buffer[:0], lanes...); len(work) > 0; g.steps-- {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if g.placeOf(v).depth <= least {
			continue
		}
		for _, arg := range v.Args() {
			if slices.Contains(lanes, arg) {
				return false
			}
			if arg.Block == v.Block && !g.visited.Get(arg.ID) {
				g.visited.Set(arg.ID, true)
				work = append(work, arg)
			}
		}
	}
	return true
}

// alignOperands exchanges the arguments of commutative lanes where that makes them more like their neighbours'
// (Porpodas, Rocha and Góes, "Look-Ahead SLP", 2018).
func (g *graph) alignOperands(lanes, left, right []*ir.Value) {
	commutes := func(v *ir.Value) bool { return v.Op.IsCommutative() || v.Op == ir.OpFMA }
	// A lane that cannot change sets the order.
	start := max(0, slices.IndexFunc(lanes, func(v *ir.Value) bool { return !commutes(v) }))
	align := func(i, before, after int) {
		straight := g.affinity(left[before], left[after], lookAhead) + g.affinity(right[before], right[after], lookAhead)
		crossed := g.affinity(left[before], right[after], lookAhead) + g.affinity(right[before], left[after], lookAhead)
		if crossed > straight && commutes(lanes[i]) {
			left[i], right[i] = right[i], left[i]
		}
	}
	for i := start + 1; i < len(lanes); i++ {
		align(i, i-1, i)
	}
	for i := start - 1; i >= 0; i-- {
		align(i, i, i+1)
	}
}

// affinity says how well y would follow x in a vector.
func (g *graph) affinity(x, y *ir.Value, depth int) int {
	const unrelated, alike, cheap, neighbours = 0, 2, 5, 6
	g.steps--
	switch owner := g.owners.Get(x.ID); {
	case x == y || x.IsNumber() && y.IsNumber():
		return cheap
	case owner != nil && owner == g.owners.Get(y.ID) || x.Op == ir.OpExtract && y.Op == ir.OpExtract && x.Arg(0) == y.Arg(0):
		return neighbours
	case x.Op == ir.OpParam && y.Op == ir.OpParam:
		return alike
	case !isLike(x, y):
		return unrelated
	case x.Op == ir.OpLoad:
		switch distance, known := g.Aliases.Distance(x.Arg(0), y.Arg(0)); {
		case known && distance == x.Type.Size():
			return neighbours
		case known && max(distance, -distance) < int64(g.width)*x.Type.Size():
			return cheap - 1
		}
		return alike - 1
	case depth == 0 || !x.Op.IsPure() || x.NumArgs() == 0:
		return alike
	case x.NumArgs() == 1:
		return max(alike, g.affinity(x.Arg(0), y.Arg(0), depth))
	}
	best := g.affinity(x.Arg(0), y.Arg(0), depth-1) + g.affinity(x.Arg(1), y.Arg(1), depth-1)
	if x.Op.IsCommutative() || y.Op.IsCommutative() {
		best = max(best, g.affinity(x.Arg(0), y.Arg(1), depth-1)+g.affinity(x.Arg(1), y.Arg(0), depth-1))
	}
	return alike + best
}
