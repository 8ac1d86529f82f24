package sample

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// span is a closed range of ordinals.
type span struct{ low, high int64 }

func (s span) length() float64 {
	if s.low > s.high {
		return 0
	}
	return float64(uint64(s.high-s.low)) + 1
}

func (s span) within(t span) span { return span{max(s.low, t.low), min(s.high, t.high)} }

func middle(a, b int64) int64 { return a>>1 + b>>1 + a&b&1 }

// box is a span for each variable. The boxes of a sampler hold every valid input.
type box struct {
	spans []span
	// isAllowed says that the precondition holds all over it, and isSettled that splitting it is of no use.
	isAllowed, isSettled bool
	// share is the part of all bit patterns that it holds, as a logarithm.
	share float64
}

// rangeOn evaluates a machine on a box.
func (s *Sampler) rangeOn(machine *truth.Machine, spans []span) (least, most float64, outcome truth.Outcome) {
	low, high := make([]float64, len(spans)), make([]float64, len(spans))
	for i, each := range spans {
		low[i], high[i] = s.format.FromOrdinal(each.low), s.format.FromOrdinal(each.high)
	}
	return machine.Range(low, high)
}

func (s *Sampler) mayAllow(spans []span) bool {
	_, most, outcome := s.rangeOn(s.pre, spans)
	return outcome != truth.Undefined && most > 0
}

func (s *Sampler) mayBeFinite(spans []span) bool {
	least, most, outcome := s.rangeOn(s.spec, spans)
	return outcome != truth.Undefined && !math.IsInf(least, 1) && !math.IsInf(most, -1)
}

// shave cuts from both ends of some variables what cannot pass a test.
func (s *Sampler) shave(spans []span, variables []*expr.Node, mayPass func([]span) bool) {
	for _, node := range variables {
		if s.Steps() > regionSteps {
			return
		}
		variable := node.Index
		whole := spans[variable]
		for low, high := whole.low, whole.high; low < high; whole.low = low {
			cut := middle(low, high)
			if spans[variable] = (span{low, cut}); mayPass(spans) {
				high = cut
			} else {
				low = cut + 1
			}
		}
		for low, high := whole.low, whole.high; low < high; whole.high = high {
			cut := middle(low, high)
			if spans[variable] = (span{cut + 1, high}); mayPass(spans) {
				low = cut + 1
			} else {
				high = cut
			}
		}
		spans[variable] = whole
	}
}

// regionSteps is the budget for finding the region.
const regionSteps = 100e6

// maxShaves limits shaving, which takes a hundred evaluations for each variable.
const maxShaves = 24

// admit keeps a box unless it provably holds no valid input.
func (s *Sampler) admit(spans []span) {
	least, _, outcome := s.rangeOn(s.pre, spans)
	b := box{spans: spans, isAllowed: least > 0 && outcome == truth.Known}
	if !b.isAllowed && s.shaves < maxShaves && s.mayAllow(spans) {
		s.shaves += 1 + len(s.constrained)/4
		s.shave(spans, s.constrained, s.mayAllow)
		least, _, outcome = s.rangeOn(s.pre, spans)
		b.isAllowed = least > 0 && outcome == truth.Known
	}
	if !s.mayAllow(spans) {
		return
	}
	if !s.mayBeFinite(spans) {
		s.sawUndefined = true
		return
	}
	least, most, outcome := s.rangeOn(s.spec, spans)
	for _, each := range spans {
		b.share += math.Log2(each.length())
	}
	b.isSettled = b.share == 0 || b.isAllowed && outcome == truth.Known && !math.IsInf(most-least, 0)
	s.boxes = append(s.boxes, b)
}

// tighten shaves from each box the parts where the formula itself has no value.
func (s *Sampler) tighten(variables []*expr.Node) {
	boxes := s.boxes
	s.boxes = nil
	for _, b := range boxes {
		if !b.isSettled {
			s.shave(b.spans, variables, s.mayBeFinite)
		}
		s.admit(b.spans)
	}
}

// splitLargest halves the largest box that may hold invalid inputs, and reports whether there was one.
func (s *Sampler) splitLargest() bool {
	largest := -1
	for i, b := range s.boxes {
		if !b.isSettled && (largest < 0 || b.share > s.boxes[largest].share) {
			largest = i
		}
	}
	if largest < 0 {
		return false
	}
	b := s.boxes[largest]
	s.boxes = slices.Delete(s.boxes, largest, largest+1)
	widest, width := 0, 0.0
	for i, each := range b.spans {
		length := each.length() - 1
		if !b.isAllowed && !slices.ContainsFunc(s.constrained, func(n *expr.Node) bool { return n.Index == i }) {
			length *= 0x1p-70
		}
		if length > width {
			widest, width = i, length
		}
	}
	lower, upper := slices.Clone(b.spans), b.spans
	lower[widest].high = middle(lower[widest].low, lower[widest].high)
	upper[widest].low = lower[widest].high + 1
	s.admit(lower)
	s.admit(upper)
	return true
}

// distribution draws evenly over the bit patterns that lie in a sampler's boxes and in some spans.
type distribution struct {
	limits []span
	boxes  []box
	// cumulative is the running total of the boxes' weights.
	cumulative []float64
}

func newDistribution(boxes []box, limits ...span) distribution {
	d, largest := distribution{limits: limits}, math.Inf(-1)
	for _, b := range boxes {
		share := 0.0
		for _, each := range b.spans {
			share += math.Log2(d.length(each))
		}
		if !math.IsInf(share, -1) {
			d.boxes, d.cumulative, largest = append(d.boxes, b), append(d.cumulative, share), max(largest, share)
		}
	}
	total := 0.0
	for i, share := range d.cumulative {
		total += math.Exp2(share - largest)
		d.cumulative[i] = total
	}
	return d
}

func (d distribution) length(s span) (length float64) {
	for _, limit := range d.limits {
		length += s.within(limit).length()
	}
	return length
}

// draw returns nil if the distribution is empty.
func (s *Sampler) draw(d distribution) []float64 {
	if len(d.boxes) == 0 {
		return nil
	}
	index, _ := slices.BinarySearch(d.cumulative, s.random.Float64()*d.cumulative[len(d.boxes)-1])
	inputs := make([]float64, len(d.boxes[index].spans))
	for i, each := range d.boxes[index].spans {
		var chosen span
		left := s.random.Float64() * d.length(each)
		for _, limit := range d.limits {
			if part := each.within(limit); part.length() > 0 && left >= 0 {
				chosen, left = part, left-part.length()
			}
		}
		inputs[i] = s.format.FromOrdinal(chosen.low + int64(s.random.Uint64N(uint64(chosen.high-chosen.low)+1)))
	}
	return inputs
}
