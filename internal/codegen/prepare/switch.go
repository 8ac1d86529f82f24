package prepare

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// A span is consecutive case values with one target.
type span struct {
	low, high int64
	target    *ir.Block
}

// A cluster is spans that one test finds, and one table, mask or comparison decides.
type cluster []span

func (c cluster) low() int64  { return c[0].low }
func (c cluster) high() int64 { return c[len(c)-1].high }

// width is one less than the number of values from low to high.
func (c cluster) width() uint64 { return uint64(c.high() - c.low()) }

const (
	minTableSpans = 4
	minMaskSpans  = 3
	// A table may have this many entries for each span.
	tableSparsity   = 10
	maxMaskTargets  = 2
	maxChainedTests = 3
)

type switchLowering struct {
	value     *ir.Value
	pos       ir.Pos
	otherwise *ir.Block
	// exhaustive says that the value is always one of the cases.
	exhaustive bool
}

// lowerSwitch turns a switch into a binary search over jump tables, bit masks and ranges.
func lowerSwitch(b *ir.Block) {
	last := b.Last()
	l := switchLowering{value: last.Arg(0), pos: last.Pos, exhaustive: b.Succ(0).Body().Op == ir.OpUnreachable}
	targets := detachPhis(b)
	l.otherwise = targets[0]
	var spans []span
	for i, value := range last.Cases() {
		if targets[i+1] != l.otherwise {
			spans = append(spans, span{value, value, targets[i+1]})
		}
	}
	b.ClearTerminator()
	bits := l.value.Type.Bits()
	low, high := int64(-1)<<(bits-1), ^(int64(-1) << (bits - 1))
	if l.value.Op == ir.OpAnd && l.value.Arg(1).Op == ir.OpConst && l.value.Arg(1).Aux >= 0 {
		low, high = 0, l.value.Arg(1).Aux
	}
	l.search(b, findClusters(mergeSpans(spans)), low, high)
}

// detachPhis returns, for each of b's edges, a block without phis that stands for it.
func detachPhis(b *ir.Block) []*ir.Block {
	targets := make([]*ir.Block, len(b.Succs))
	latest := map[*ir.Block]*ir.Block{}
	for i, e := range b.Succs {
		switch shared := latest[e.Block]; {
		case !e.Block.HasPhis():
			targets[i] = e.Block
		case shared != nil && e.SameDestination(shared.Succs[0]):
			targets[i] = shared
		default:
			targets[i] = b.SplitEdge(i)
			latest[e.Block] = targets[i]
		}
	}
	return targets
}

func mergeSpans(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	merged := spans[:0]
	for _, s := range spans {
		if n := len(merged) - 1; n >= 0 && merged[n].target == s.target && merged[n].high+1 == s.low {
			merged[n].high = s.high
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// findClusters splits at the widest gap, or near the middle if that is no
// narrower, until each part is dense enough.
func findClusters(spans cluster) []cluster {
	if len(spans) == 0 {
		return nil
	}
	if len(spans) == 1 || spans.fitsMask() || len(spans) >= minTableSpans && spans.width()/tableSparsity < uint64(len(spans)) {
		return []cluster{spans}
	}
	gap := func(i int) uint64 { return uint64(spans[i].low - spans[i-1].high) }
	split := len(spans) / 2
	for i := 1; i < len(spans); i++ {
		if gap(i)/2 > gap(split) {
			split = i
		}
	}
	return append(findClusters(spans[:split]), findClusters(spans[split:])...)
}

func (c cluster) fitsMask() bool {
	return len(c) >= minMaskSpans && c.width() < 64 && len(c.targets()) <= maxMaskTargets
}

func (c cluster) targets() []*ir.Block {
	var targets []*ir.Block
	for _, s := range c {
		if !slices.Contains(targets, s.target) {
			targets = append(targets, s.target)
		}
	}
	return targets
}

// search ends block b, in which the value is known to be from low to high.
func (l *switchLowering) search(b *ir.Block, clusters []cluster, low, high int64) {
	at := ir.AtEnd(b).At(l.pos)
	switch {
	case len(clusters) == 0:
		at.Jump(l.otherwise)
	case len(clusters) > maxChainedTests:
		middle := len(clusters) / 2
		pivot := clusters[middle].low()
		below, above := at.NewBlock(), at.NewBlock()
		at.Branch(at.Compare(ir.SLT, l.value, at.Const(l.value.Type, pivot)), below, above)
		l.search(below, clusters[:middle], low, pivot-1)
		l.search(above, clusters[middle:], pivot, high)
	default:
		first, rest := clusters[0], clusters[1:]
		if len(rest) == 0 && (l.exhaustive || first.low() <= low && high <= first.high()) {
			l.decide(at, first, l.offset(at, first))
			return
		}
		miss := l.otherwise
		if len(rest) > 0 {
			miss = at.NewBlock()
			l.search(miss, rest, low, high)
		}
		l.test(at, first, miss)
	}
}

// base is what is subtracted from the value before a cluster decides. Small
// positive cases are cheaper with a few more entries than with a subtraction.
func (c cluster) base() int64 {
	if len(c) > 1 && 0 <= c.low() && (c.low() <= 4 && !c.fitsMask() || c.high() < 64 && c.fitsMask()) {
		return 0
	}
	return c.low()
}

func (l *switchLowering) offset(at ir.Builder, c cluster) *ir.Value {
	if c.base() == 0 || c.width() == 0 {
		return l.value
	}
	return at.BinaryConst(ir.OpAdd, l.value, -c.base())
}

func (l *switchLowering) test(at ir.Builder, c cluster, miss *ir.Block) {
	offset := l.offset(at, c)
	cond, bound := ir.ULE, c.high()-c.base()
	if c.width() == 0 {
		cond, bound = ir.EQ, c.low()
	}
	inside := at.Compare(cond, offset, at.Const(offset.Type, bound))
	if len(c) == 1 {
		at.Branch(inside, c[0].target, miss)
		return
	}
	if c.base() != c.low() && miss != l.otherwise {
		// The values below the cluster may belong to one that is yet to be tested.
		inside = at.Compare(ir.ULE, at.BinaryConst(ir.OpAdd, l.value, -c.low()), at.Const(offset.Type, int64(c.width())))
	}
	hit := at.NewBlock()
	branch := at.Branch(inside, hit, miss)
	if miss == l.otherwise && !c.fitsMask() {
		branch.Aux = ir.Likely
	}
	l.decide(ir.AtEnd(hit).At(l.pos), c, offset)
}

// decide ends a block in which the offset is known to be within the cluster.
func (l *switchLowering) decide(at ir.Builder, c cluster, offset *ir.Value) {
	switch {
	case len(c) == 1:
		at.Jump(c[0].target)
	case c.fitsMask():
		l.testMasks(at, c, at.Resize(ir.OpZExt, ir.I64, offset))
	default:
		l.jumpThroughTable(at, c, at.Resize(ir.OpZExt, ir.I64, offset))
	}
}

func (l *switchLowering) testMasks(at ir.Builder, c cluster, index *ir.Value) {
	for _, target := range c.targets() {
		var mask int64
		for _, s := range c {
			if s.target == target {
				mask |= (2<<(s.high-s.low) - 1) << (s.low - c.base())
			}
		}
		bit := at.BinaryConst(ir.OpAnd, at.Binary(ir.OpLShr, at.Const(ir.I64, mask), index), 1)
		miss := at.NewBlock()
		at.Branch(at.Compare(ir.NE, bit, at.Zero(ir.I64)), target, miss)
		at = ir.AtEnd(miss).At(l.pos)
	}
	at.Jump(l.otherwise)
}

func (l *switchLowering) jumpThroughTable(at ir.Builder, c cluster, index *ir.Value) {
	entries := map[*ir.Block]*ir.Block{}
	entryFor := func(target *ir.Block) *ir.Block {
		if entries[target] == nil {
			entries[target] = at.NewBlock()
			ir.AtEnd(entries[target]).Jump(target)
		}
		return entries[target]
	}
	at.Switch(index, entryFor(c[0].target))
	next := int64(0)
	for _, s := range c {
		for ; next <= s.high-c.base(); next++ {
			target := s.target
			if next < s.low-c.base() && !l.exhaustive {
				target = l.otherwise
			}
			at.Block().AddCase(next, entryFor(target))
		}
	}
}
