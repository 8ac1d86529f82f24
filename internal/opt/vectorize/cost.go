package vectorize

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/slp"
)

const (
	// The estimates are rough, so a vector loop must take at most vectorShare of the scalar
	// time, and more lanes or copies at most largerShare of the time of fewer.
	vectorShare, largerShare = 0.87, 0.94
	// knottedShare is for a loop that stays partly scalar, which is harder to predict unless its chain sets the pace.
	knottedShare = 0.75
	// hopeless is the multiple of the scalar time from which more lanes are not tried.
	hopeless = 1.5
	// These cycles are spent each time that a vector loop is entered.
	checkCycles, reductionCycles, choiceCycles = 1, 3, 20
	maxInterleave                              = 4
	// maxInterleavedLanes keeps the main loop within reach of ordinary trip counts.
	maxInterleavedLanes = 64
	// maxEpilogue keeps the scalar remainder short.
	maxEpilogue = 8
)

// shape says how many iterations run at once: lanes times interleave in the
// main loop, and epilogue, unless it is 0, in a second one.
type shape struct {
	lanes, interleave, epilogue int
	style                       style
	// leastTrips is the count from which the vector loop repays the work around it.
	leastTrips int
	// delay is how much longer the first results take to appear.
	delay float32
}

func (p *plan) chooseShape() (shape, refusal) {
	most := p.maxLanes
	if p.count.Max < widestVector {
		most = min(most, 1<<bits.Len64(p.vectorTrips())>>1)
	}
	if most < 2 || slices.ContainsFunc(p.needed, p.shiftsOutSoon) {
		return shape{}, "it runs too few times"
	}
	p.model, p.timings = p.Target.Model(), ""
	scalar, carried := p.scalarTime()
	forced := p.loop.Header.Hints&ir.HintVectorize != 0 && len(p.knots) == 0
	if len(p.knots) > 0 && len(p.choices) == 0 && carried > vectorShare*scalar {
		return shape{}, p.knotAdvice()
	}
	p.noteTiming("scalar", scalar)
	if slices.ContainsFunc(p.accesses, func(a access) bool { return a.pattern == interleaved }) && !forced {
		if share := slp.Forecast(p.Tools, p.loop); share < 1 {
			scalar *= share
			p.noteTiming("straight-line vectors", scalar)
		}
	}
	s, vector := p.fastestShape(most, scalar)
	if len(p.knots) > 0 && vector > min(max(knottedShare*scalar, carried/largerShare), vectorShare*scalar) {
		return shape{}, p.knotAdvice() + " (" + refusal(p.describeTimings()) + ")"
	}
	if vector > vectorShare*scalar && !forced {
		return shape{}, "it would not gain (" + refusal(p.describeTimings()) + ")" + p.costAdvice()
	}
	if entry := checkCycles*len(p.checks) + reductionCycles*len(p.reductions) + choiceCycles*len(p.choices); !forced {
		s.leastTrips = int((float32(entry) + s.delay) / (scalar - vector))
	}
	if p.count.Max < widestVector && p.vectorTrips() < uint64(s.leastTrips) {
		return shape{}, "it runs too few times to repay the work around a vector loop"
	}
	return s, ""
}

// shiftsOutSoon reports whether v shifts by a counter that takes long steps, and so cannot take many, as when bytes are cut from a word.
func (p *plan) shiftsOutSoon(v *ir.Value) bool {
	const fewTrips = 8
	if v.Op != ir.OpShl && v.Op != ir.OpLShr && v.Op != ir.OpAShr || p.count.IsConst() {
		return false
	}
	amount := v.Arg(1)
	if amount.Op == ir.OpZExt || amount.Op == ir.OpSExt {
		amount = amount.Arg(0)
	}
	r, ok := p.Inductions.Recurrence(amount, p.loop)
	return ok && r.Step.IsConst() && max(r.Step.Const, -r.Step.Const) >= int64(v.Type.Bits()/fewTrips)
}

// vectorTrips returns the most iterations that vector code could do.
func (p *plan) vectorTrips() uint64 {
	if p.overreads {
		return p.count.Max
	}
	return p.count.Max + 1
}

// fastestShape tries each width and style, and then interleaves the best. It returns the time for each original iteration.
func (p *plan) fastestShape(most int, scalar float32) (s shape, least float32) {
	limit := min(most, p.smoothLanes, p.Target.VectorBits()/p.narrowest)
	styles, fields := p.styles()
	var best estimate
	for lanes := min(limit, max(2, p.Target.VectorBits()/p.widest/fields)); lanes <= limit; lanes *= 2 {
		var own estimate
		var ownTime float32
		for _, style := range styles {
			if style != woven && lanes < min(limit, p.Target.VectorBits()/p.widest) {
				continue
			}
			trial := p.try(lanes, style)
			if _, time := p.interleaving(&trial, most, scalar); own.lanes == 0 || time < ownTime {
				own, ownTime = trial, time
			}
		}
		if p.WantRemarks {
			p.noteTiming(strconv.Itoa(lanes)+" lanes", p.timeOf(&own, 1))
		}
		if best.lanes == 0 || ownTime < largerShare*least {
			best, least = own, ownTime
		} else if least > scalar {
			// Wider trials take longest to build, and lanes that do not help now will not then.
			break
		}
		if ownTime > hopeless*scalar {
			break
		}
	}
	s = shape{lanes: best.lanes, style: best.style}
	if len(p.knots) > 0 || len(styles) > 1 {
		s.delay = max(0, best.Path-p.scalarPath) / 2
	}
	if s.interleave, _ = p.interleaving(&best, most, scalar); s.interleave > 1 {
		p.noteTiming("interleaved", p.timeOf(&best, s.interleave))
	}
	s.epilogue = p.epilogueFor(s)
	return s, least
}

// styles returns those that are worth trying, and a power of two that no woven group's fields exceed.
func (p *plan) styles() (styles []style, fields int) {
	styles, fields = []style{inOrder}, 1
	for _, a := range p.accesses {
		if a.pattern == interleaved && len(styles) == 1 {
			styles = append(styles, byBlocks)
		}
		if a.pattern == interleaved && a.Op == ir.OpStore {
			styles, fields = append(styles[:2], woven), max(fields, a.fields&-a.fields)
		}
	}
	return styles, fields
}

// interleaving returns the number of copies to make of a vector iteration, and the time for each original one.
func (p *plan) interleaving(e *estimate, most int, scalar float32) (copies int, time float32) {
	copies, time = 1, p.timeOf(e, 1)
	limit := min(maxInterleave, min(most, maxInterleavedLanes)/e.lanes)
	// A second loop would repeat the search for the winner.
	if p.loop.Header.Hints&ir.HintNoUnroll != 0 || len(p.choices) > 0 {
		limit = 1
	}
	for 2*copies <= limit && e.fixed+2*copies*e.temporary <= p.Target.Registers(ir.F32.Vector(e.lanes)) && p.timeOf(e, 2*copies) < largerShare*time {
		copies *= 2
		time = p.timeOf(e, copies)
	}
	if trips := p.count.Max + 1; p.count.IsConst() && p.count.Max < widestVector {
		left := float32(trips-p.vectorTrips()+p.vectorTrips()%uint64(min(e.lanes, maxEpilogue))) / float32(trips)
		time += left * (scalar - time)
	}
	return copies, time
}

func (p *plan) epilogueFor(s shape) (lanes int) {
	// The two loops that do the remainder are quickest if each runs about as often as the other.
	if whole := s.lanes * s.interleave; whole > maxEpilogue || s.interleave > 1 {
		lanes = min(s.lanes, maxEpilogue, 1<<(bits.Len(uint(whole))/2))
	}
	if left := int((p.count.Max + 1) % uint64(s.lanes*s.interleave)); p.count.IsConst() && !p.overreads && left < lanes && p.storeToAlign(s) == nil {
		return 0
	}
	return lanes
}

func (p *plan) noteTiming(what string, time float32) {
	if p.WantRemarks {
		p.timings += ", " + what + " " + cycles.Format(time)
	}
}

func (p *plan) describeTimings() string {
	if !p.WantRemarks {
		return ""
	}
	return "cycles an iteration on " + p.model.Core().Name + ":" + p.timings[1:]
}

func (p *plan) costAdvice() refusal {
	for i := range p.accesses {
		if a := &p.accesses[i]; a.pattern == scattered || a.pattern == strided || a.pattern == interleaved && !a.isDense() {
			return "; the " + p.name(a) + " does not go through consecutive elements, which swapping loops or changing the layout may cure"
		}
	}
	return "; #pragma omp simd overrides the estimate"
}

// alignedTrips returns the trip count from which it pays to run a few scalar iterations to align the stores.
func alignedTrips(lanes int) int64 {
	const vectors = 48
	return vectors * int64(lanes)
}

// storeToAlign returns the store of a long, simple loop over words that should
// not straddle cache lines, or nil. Arrays from one allocator, and the rows of
// one grid, tend to be misaligned alike, so its loads gain too.
func (p *plan) storeToAlign(s shape) (store *access) {
	if len(p.loop.Blocks) > 1 || len(p.knots) > 0 || p.count.Max < uint64(alignedTrips(s.lanes)) {
		return nil
	}
	for i := range p.accesses {
		a := &p.accesses[i]
		if a.pattern != uniform && (a.pattern != contiguous || a.size() < 4 || int(a.size())*8*s.lanes != p.Target.VectorBits()) {
			return nil
		}
		if store == nil && a.Op == ir.OpStore && a.pattern == contiguous {
			store = a
		}
	}
	// A loop that computes much for each access does not wait for memory.
	if len(p.needed) > 3*len(p.accesses) {
		return nil
	}
	return store
}

// laneBits returns the sizes of the narrowest and the widest elements that the loop moves or carries.
func (p *plan) laneBits() (narrowest, widest int) {
	narrowest = 64
	note := func(t ir.Type) {
		if t != ir.I1 {
			narrowest, widest = min(narrowest, t.Bits()), max(widest, t.Bits())
		}
	}
	for _, a := range p.accesses {
		note(a.DataType())
	}
	for _, v := range p.results {
		note(v.Type)
	}
	for _, k := range p.carried {
		note(k.Phi.Type)
	}
	return narrowest, max(narrowest, widest)
}
