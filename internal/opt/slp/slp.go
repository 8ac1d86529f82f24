// Package slp owns the straight-line vectorizer, which packs like operations
// that stand near one another into one vector operation (Larsen and
// Amarasinghe, "Exploiting Superword Level Parallelism", 2000).
//
// A graph of packs grows from all seeds of one width at once, through phis and
// across blocks, so that work which several seeds share is judged as a whole.
// It is then cut back to the part that pays (Porpodas and Jones, "Throttling
// Automatic Vectorization", 2015). In an inner loop that part is built, timed
// by the machine model with its chains, and taken out again if it is no faster.
//
// It guarantees the same bits: each lane does what its scalar did, and floats
// are regrouped only under Reassoc.
package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

const (
	// The pass may take this many steps for each value of a function, and some more.
	stepsPerValue, baseSteps = 40, 200_000
	// maxAttempts is how often a width is planned anew, after packs were found to wait for each other.
	maxAttempts = 4
)

// widths are in the order to try them.
var widths = [...]int{16, 8, 4, 3, 2}

type vectorizer struct {
	*loop.Tools
	f       *ir.Func
	model   target.Model
	profile *analysis.Profile
	steps   int
	// only is the loop of a forecast, or nil.
	only *analysis.Loop
	// inductions are not those of the tools, which a forecast must leave alone.
	inductions analysis.Inductions

	chains []chain
	// graph is for the width in hand, and rival for the next narrower.
	graph, rival graph
	// banned holds the first lane of each pack that could not be scheduled.
	banned    ir.Table[ir.ValueID, bool]
	places    ir.Table[ir.ValueID, place]
	numbered  ir.Table[ir.BlockID, bool]
	visited   ir.Table[ir.ValueID, bool]
	estimator cycles.Estimator
	edit      edit
	scheduler scheduler
}

// Vectorize is the pass that turns straight-line code into vector code.
func Vectorize(ctx *pass.Context, f *ir.Func) (changed bool) {
	if ctx.Target.VectorBits() == 0 || f.Attrs.Has(ir.StrictFP) || !mayHaveSeeds(f) {
		return false
	}
	s := pass.Scratch[vectorizer](ctx)
	if s.Tools, changed = loop.Prepare(ctx, f); s.Tools == nil {
		s.Tools = pass.Scratch[loop.Tools](ctx)
		s.Context, s.Nest = ctx, analysis.Loops(f)
		s.Aliases.Reset(f)
	}
	s.start(f, nil, baseSteps+stepsPerValue*f.NumValues())
	// Seeds that know their order go first.
	for _, find := range [...]func(*vectorizer, *ir.Block){(*vectorizer).findOrderedChains, (*vectorizer).findLooseChains} {
		s.chains = s.chains[:0]
		for _, b := range f.Blocks {
			if around := s.Nest.Of(b); around == nil || around.Header.Hints&ir.HintLeftover == 0 {
				find(s, b)
			}
		}
		for _, width := range widths {
			changed = s.vectorizeWidth(width) || changed
		}
	}
	return changed
}

// Forecast returns the share of an inner loop's time that would be left after this pass. It leaves the loop as it is.
func Forecast(tools *loop.Tools, inner *analysis.Loop) (share float32) {
	s := pass.Scratch[vectorizer](tools.Context)
	s.Tools, s.chains, share = tools, s.chains[:0], 1
	s.start(inner.Header.Func, inner, baseSteps)
	for _, b := range inner.Blocks {
		s.findOrderedChains(b)
	}
	for _, width := range widths {
		if parts := s.graph.plan(width); len(parts) > 0 {
			before := s.predict(inner)
			if s.graph.emit(parts) == nil {
				after := s.predict(inner)
				share = min(share, after.Cycles()/before.Cycles())
			}
			s.edit.undo()
		}
	}
	return share
}

func (s *vectorizer) start(f *ir.Func, only *analysis.Loop, steps int) {
	s.f, s.only, s.profile, s.steps = f, only, nil, steps
	s.graph.vectorizer, s.rival.vectorizer = s, s
	s.numbered.Clear()
	s.banned.Clear()
}

// frequency returns how often a block runs. A forecast needs to know only whether that is in its loop.
func (s *vectorizer) frequency(b *ir.Block) float32 {
	const outside = 1.0 / 32
	switch {
	case s.only == nil:
		return s.profile.Frequency(b)
	case s.only.Contains(b):
		return 1
	}
	return outside
}

func (s *vectorizer) vectorizeWidth(width int) (changed bool) {
	s.banned.Clear()
	for range maxAttempts {
		parts := s.graph.plan(width)
		if width > 2 && len(parts) > 0 {
			s.rival.plan((width + 1) / 2)
			parts = slices.DeleteFunc(parts, func(p *part) bool { return p.gain < s.rival.gainOn(p)*advantage(width) })
		}
		stuck := false
		for len(parts) > 0 && s.steps > 0 {
			// The parts of one loop stand or fall together, since any one of them may hide what the others gain.
			count := 1
			for count < len(parts) && parts[count].home == parts[0].home {
				count++
			}
			result := s.attempt(parts[:count])
			if result == slower && count > 1 {
				result = s.attempt(parts[:1])
			}
			changed, stuck, parts = changed || result == applied, stuck || result == circular, parts[count:]
		}
		if !stuck {
			break
		}
	}
	return changed
}

// advantage is how many times the gain of narrower vectors a width must promise. Three lanes are slow to load and store.
func advantage(width int) float32 {
	if width == 3 {
		return 1.25
	}
	return 1
}

type outcome uint8

const (
	applied outcome = iota
	slower
	circular
)

// attempt builds some parts that have one home, and keeps them if it can and should.
func (s *vectorizer) attempt(parts []*part) outcome {
	first := parts[0].packs[len(parts[0].packs)-1]
	pos, inner := first.lanes[0].Pos, s.innermostAt(parts[0].home)
	var before, after cycles.Prediction
	if inner != nil {
		before = s.predict(inner)
	}
	if stuck := s.graph.emit(parts); stuck != nil {
		s.edit.undo()
		s.banned.Set(stuck.lanes[0].ID, true)
		return circular
	}
	packs, gain := 0, float32(0)
	for _, p := range parts {
		packs, gain = packs+p.size, gain+p.gain
	}
	if inner == nil {
		s.Remark("slp", s.f, pos, true, "straight-line code vectorized: %d operations of %d lanes", packs, s.graph.width)
		return applied
	}
	after = s.predict(inner)
	result, verdict := applied, "vectorized"
	if merit(&after) >= merit(&before) {
		s.edit.undo()
		result, verdict = slower, "not vectorized"
	}
	if s.WantRemarks {
		s.Remark("slp", s.f, pos, result == applied, "straight-line code %s: with %d operations of %d lanes an iteration takes %s cycles, against %s on %s",
			verdict, packs, s.graph.width, cycles.Format(after.Cycles()), cycles.Format(before.Cycles()), s.model.Core().Name)
	}
	return result
}

// merit is a loop's time, with something for what shows when it runs only a few times or beside other work.
func merit(p *cycles.Prediction) float32 { return p.Cycles() + p.Work.Cycles()/8 + p.Path/16 }

func (s *vectorizer) predict(inner *analysis.Loop) cycles.Prediction {
	s.estimator.Start(s.model)
	s.estimator.AddLoop(inner, s.Dom)
	return s.estimator.Predict()
}

// innermostAt returns the loop that holds a block, if it holds no other loop.
func (s *vectorizer) innermostAt(b *ir.Block) *analysis.Loop {
	if around := s.Nest.Of(b); around != nil && len(around.Children) == 0 && around.Latch() != nil {
		return around
	}
	return nil
}

// place is where an instruction stands in its block.
type place struct {
	// depth is the length of the longest chain in the block that leads to it.
	position, depth int32
	// height is the same without the computing of addresses.
	height int32
}

func (s *vectorizer) placeOf(v *ir.Value) place {
	if b := v.Block; !s.numbered.Get(b.ID) {
		s.numbered.Set(b.ID, true)
		position := int32(0)
		for each := range b.Values() {
			here := place{position: position}
			for i, arg := range each.Args() {
				if arg.Block == b && each.Op != ir.OpPhi {
					here.depth = max(here.depth, s.places.Get(arg.ID).depth+1)
					if i > 0 || !isPlainAccess(each) {
						here.height = max(here.height, s.places.Get(arg.ID).height+1)
					}
				}
			}
			s.places.Set(each.ID, here)
			position++
		}
		s.steps -= int(position)
	}
	return s.places.Get(v.ID)
}

// ends returns the first and the last of some instructions of one block.
func (s *vectorizer) ends(lanes []*ir.Value) (first, last *ir.Value) {
	byPosition := func(x, y *ir.Value) int { return int(s.placeOf(x).position - s.placeOf(y).position) }
	return slices.MinFunc(lanes, byPosition), slices.MaxFunc(lanes, byPosition)
}
