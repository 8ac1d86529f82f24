package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// scheduler puts a block back in order once vector instructions stand in it.
// Each instruction keeps its turn, but first takes ahead whatever it needs.
type scheduler struct {
	*graph
	block *ir.Block
	// effects lists the ordered instructions as they stood, and those before pending are placed.
	effects []effect
	pending int
	entries ir.Table[ir.ValueID, entry]
	// path holds the instructions that wait for the one in hand.
	path  []*ir.Value
	stuck *pack
}

// effect is an old instruction, and the one that now does its work.
type effect struct {
	original, carrier *ir.Value
	// previous is one more than the index of the carrier's effect before this, or 0.
	previous int
}

type entry struct {
	waiting, placed bool
	// lastEffect is one more than an index into effects, or 0.
	lastEffect int
	pack       *pack
}

// run returns a pack that waits for itself, or nil if the block is in order.
func (s *scheduler) run(g *graph, b *ir.Block, built []*pack) *pack {
	s.graph, s.block, s.effects, s.pending, s.path, s.stuck = g, b, s.effects[:0], 0, s.path[:0], nil
	s.entries.Clear()
	loads := s.noteVectors(built)
	var body []*ir.Value
	for v := b.Body(); v != b.Last(); v = v.Next() {
		body = append(body, v)
		if !isOrdered(v) || s.entries.Get(v.ID).pack != nil {
			continue
		}
		carrier := v
		if g.isReplaced(v) {
			carrier = g.builder(v).vector
		}
		s.addEffect(v, carrier)
		for _, vector := range loads[v] {
			s.addEffect(v, vector)
		}
	}
	for _, v := range body {
		if !g.isReplaced(v) && !s.place(v) {
			return s.stuck
		}
	}
	return nil
}

// noteVectors marks the new instructions of packs, and returns those that read what each scalar load does.
func (s *scheduler) noteVectors(built []*pack) map[*ir.Value][]*ir.Value {
	loads := map[*ir.Value][]*ir.Value{}
	for _, p := range built {
		if p.lanes[0].Block != s.block {
			continue
		}
		if s.stuck = p; p.kind != assembling {
			s.entries.Set(p.vector.ID, entry{pack: p})
		}
		for _, v := range p.lanes {
			if p.kind == loading {
				loads[v] = append(loads[v], p.vector)
			}
		}
	}
	s.steps -= len(built)
	return loads
}

func (s *scheduler) addEffect(original, carrier *ir.Value) {
	e := s.entries.Get(carrier.ID)
	s.effects = append(s.effects, effect{original, carrier, e.lastEffect})
	e.lastEffect = len(s.effects)
	s.entries.Set(carrier.ID, e)
}

// place moves an instruction to the end, after all that it needs. It fails if that includes itself.
func (s *scheduler) place(v *ir.Value) bool {
	e := s.entries.Get(v.ID)
	switch {
	case v.Block != s.block || v.Op == ir.OpPhi || e.placed:
		return true
	case v.Op.IsProjection():
		return v.NumArgs() == 0 || s.place(v.Arg(0))
	case e.waiting:
		s.blame(s.path[slices.Index(s.path, v):])
		return false
	}
	e.waiting, s.path = true, append(s.path, v)
	s.entries.Set(v.ID, e)
	for _, arg := range v.Args() {
		if !s.place(arg) {
			return false
		}
	}
	for index := e.lastEffect; index > 0; index = s.effects[index-1].previous {
		if !s.placeEarlierEffects(index - 1) {
			return false
		}
	}
	e.placed, s.path = true, s.path[:len(s.path)-1]
	s.entries.Set(v.ID, e)
	// A call's results go with it.
	for end, more := s.block.Last(), true; more; {
		next := v.Next()
		v.MoveBefore(end)
		v, more = next, next.Op.IsProjection()
	}
	return true
}

func (s *scheduler) placeEarlierEffects(index int) bool {
	for s.pending < index && s.entries.Get(s.effects[s.pending].carrier.ID).placed {
		s.pending++
	}
	later := s.effects[index]
	s.steps -= max(0, index-s.pending) / 4
	for i := s.pending; i < index; i++ {
		earlier := s.effects[i]
		if earlier.carrier != later.carrier && !s.entries.Get(earlier.carrier.ID).placed &&
			s.mustPrecede(earlier.original, later.original) && !s.place(earlier.carrier) {
			return false
		}
	}
	return true
}

// blame picks a pack on a cycle, and a load if there is one, since loading its lanes apart loses least.
func (s *scheduler) blame(cycle []*ir.Value) {
	for _, v := range cycle {
		if p := s.entries.Get(v.ID).pack; p != nil {
			if s.stuck = p; p.kind == loading {
				return
			}
		}
	}
}
