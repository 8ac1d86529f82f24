package loop

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// Prelude builds stages before a counted loop: loops that each do its
// iterations several at a time, for as long as enough are left. The original
// loop does the rest. It is the skeleton of both unrolling and vectorization.
//
// The loop must be canonical and closed, and leave only from its latch. Its old
// preheader comes before every stage, so an expander can go on using it.
type Prelude struct {
	// Phis are the header's, and Carried their values after Done iterations.
	Phis, Carried []*ir.Value
	Done          *ir.Value

	loop  *analysis.Loop
	pos   ir.Pos
	trips *ir.Value
	// origin is the number of iterations that the lead-in does, or nil.
	origin *ir.Value
	// keepLast says that trips leaves out the last iteration.
	keepLast bool
	// open has no terminator yet, and is nil once every iteration is done.
	open, rest, exit *ir.Block
	resumed          []*ir.Value
	// The old preheader's instructions after lastEarly belong in late, if that is not nil.
	preheader, late *ir.Block
	lastEarly       *ir.Value
}

// Stage is one loop of a prelude.
type Stage struct {
	// Preheader ends in a jump to Header, which has no terminator yet.
	Preheader, Header *ir.Block
	// Index is the number of the first iteration that the body does. End is
	// that number after the stage, and is defined in the preheader.
	Index, End *ir.Value

	width int64
	// latch is the header, unless the body has several blocks.
	latch *ir.Block
	// skipping goes past the stage, or is nil if it always runs.
	skipping *ir.Block
	// mayFinish says that it may do the last iteration.
	mayFinish bool
}

// NewPrelude starts the prelude of a loop with a count. With keepLast, the
// original loop always runs at least once.
func NewPrelude(loop *analysis.Loop, e analysis.Expander, count *analysis.ExitCount, keepLast bool) *Prelude {
	p := &Prelude{loop: loop, pos: count.Block.Last().Pos, keepLast: keepLast, exit: count.Block.Succ(count.Exit)}
	// The most iterations there can be wrap around to none, and are left to the original.
	p.trips = e.Count(count, 1)
	if keepLast {
		p.trips = e.Count(count, 0)
	}
	p.Done = loop.Header.Func.Const(ir.I64, 0)
	p.preheader = loop.Preheader()
	p.open = p.preheader.SplitEdge(0)
	p.rest = p.open.SplitEdge(0)
	p.open.ClearTerminator()
	for phi := range loop.Header.Phis() {
		p.Phis = append(p.Phis, phi)
		p.Carried = append(p.Carried, phi.Arg(loop.EntryIndex()))
		p.resumed = append(p.resumed, p.rest.NewPhi(phi.Type))
	}
	return p
}

func (p *Prelude) builder(b *ir.Block) ir.Builder { return ir.AtEnd(b).At(p.pos) }

// BypassIf leaves all remaining iterations to the original loop when a condition holds.
func (p *Prelude) BypassIf(condition *ir.Value) {
	next := p.open.Func.NewBlock()
	p.builder(p.open).Branch(condition, p.rest, next).Aux = ir.Unlikely
	p.passToRest()
	p.open = next
}

// BypassIfFewer leaves a loop that runs fewer times than a stage needs to the original.
// What is expanded from now on will be moved behind that test.
func (p *Prelude) BypassIfFewer(width int64) {
	if b := p.builder(p.open); p.trips.Op != ir.OpConst {
		p.BypassIf(b.Compare(ir.ULT, p.trips, b.Const(ir.I64, width)))
		p.lastEarly, p.late = p.preheader.Last().Prev(), p.open
	}
}

func (p *Prelude) passToRest() {
	for i, phi := range p.resumed {
		phi.AddArg(p.Carried[i])
	}
}

// Begin starts a stage that does a power of two iterations at a time. It
// returns false if that many are never left.
func (p *Prelude) Begin(width int64) (*Stage, bool) {
	known := p.trips.Op == ir.OpConst && p.Done.Op == ir.OpConst
	if p.open == nil || known && uint64(p.trips.Aux-p.Done.Aux) < uint64(width) {
		return nil, false
	}
	// Earlier stages were wider, so they have done a multiple of the width.
	var end *ir.Value
	switch b := p.builder(p.open); {
	case known:
		end = b.Const(ir.I64, p.trips.Aux&-width)
	case p.origin != nil:
		end = b.Binary(ir.OpSub, p.trips, b.BinaryConst(ir.OpAnd, b.Binary(ir.OpSub, p.trips, p.origin), width-1))
	default:
		end = b.BinaryConst(ir.OpAnd, p.trips, -width)
	}
	s := p.begin(width, end)
	s.mayFinish = !p.keepLast && (!known || end == p.trips)
	return s, true
}

// LeadIn makes the first stage of a loop of one block. It runs some iterations
// as they are, provided that the loop has at least a larger number.
func (p *Prelude) LeadIn(t *Tools, iterations *ir.Value, atLeast int64) {
	b := p.builder(p.open)
	p.origin = b.Select(b.Compare(ir.ULT, p.trips, b.Const(ir.I64, atLeast)), p.Done, iterations)
	t.fillWithCopies(p, p.begin(1, p.origin))
}

// Span adds a stage that is a copy of the loop, with other hints, for the iterations before end. That
// lies between Done and the trip count. If adapt is not nil, it may edit the copy, which the tools' Cloner knows.
func (p *Prelude) Span(t *Tools, end *ir.Value, hints ir.LoopHints, adapt func()) {
	if p.open == nil || end == p.Done {
		return
	}
	s := p.begin(1, end)
	s.Header.Hints, s.mayFinish = hints|ir.HintFinite, !p.keepLast
	phis := make([]*ir.Value, len(p.Phis))
	for i, phi := range p.Phis {
		phis[i] = s.Header.NewPhi(phi.Type)
		phis[i].AddArg(p.Carried[i])
	}
	t.copyIteration(p.loop, phis)
	body := t.Cloner.Block(p.loop.Header)
	body.Hints, s.latch = 0, t.Cloner.Block(p.loop.Latch())
	s.latch.ClearTerminator()
	p.builder(s.Header).Jump(body)
	if adapt != nil {
		adapt()
	}
	p.Repeat(s)
	carried := make([]*ir.Value, len(phis))
	for i, phi := range p.Phis {
		carried[i] = t.Cloner.Value(phi.Arg(p.loop.LatchIndex()))
		phis[i].AddArg(carried[i])
	}
	p.End(s, carried, t.Cloner.Value)
}

func (p *Prelude) begin(width int64, end *ir.Value) *Stage {
	f := p.open.Func
	s := &Stage{Preheader: p.open, Header: f.NewBlock(), End: end, width: width}
	if s.latch = s.Header; end.Op != ir.OpConst || p.Done.Op != ir.OpConst {
		b := p.builder(p.open)
		s.Preheader, s.skipping = f.NewBlock(), f.NewBlock()
		b.Branch(b.Compare(ir.EQ, end, p.Done), s.skipping, s.Preheader)
	}
	p.builder(s.Preheader).Jump(s.Header)
	s.Header.Hints = p.loop.Header.Hints&(ir.HintIndependent|ir.HintNoUnroll) | ir.HintFinite | ir.HintNoVectorize
	s.Index = s.Header.NewPhi(ir.I64)
	s.Index.AddArg(p.Done)
	return s
}

// LeaveIf ends a stage's block with a rare exit, to the original loop, whose phis then take what resumed
// builds. It returns the block in which the body goes on.
func (p *Prelude) LeaveIf(s *Stage, condition *ir.Value, resumed func(at ir.Builder, phi *ir.Value) *ir.Value) *ir.Block {
	leaving, next := s.latch.Func.NewBlock(), s.latch.Func.NewBlock()
	p.builder(s.latch).Branch(condition, leaving, next).Aux = ir.Unlikely
	for i, phi := range p.resumed {
		phi.AddArg(resumed(p.builder(leaving), p.Phis[i]))
	}
	p.builder(leaving).Jump(p.rest)
	s.latch = next
	return next
}

// Repeat ends a stage's body with the back edge, for which the caller gives its
// phis an argument. It returns a builder after the stage.
func (p *Prelude) Repeat(s *Stage) ir.Builder {
	b := p.builder(s.latch)
	next := b.BinaryConst(ir.OpAdd, s.Index, s.width).WithFlags(ir.NUW)
	s.Index.AddArg(next)
	p.open = b.NewBlock()
	b.Branch(b.Compare(ir.NE, next, s.End), s.Header, p.open)
	return p.builder(p.open)
}

// When adds code after a stage that runs only if a rare condition holds. It
// returns a builder for what follows.
func (p *Prelude) When(condition *ir.Value, build func(ir.Builder)) ir.Builder {
	rare, next := p.open.Func.NewBlock(), p.open.Func.NewBlock()
	p.builder(p.open).Branch(condition, rare, next).Aux = ir.Unlikely
	build(p.builder(rare))
	p.builder(rare).Jump(next)
	p.open = next
	return p.builder(next)
}

// End completes a stage. It is given what the header's phis hold after it, and
// a function that gives an instruction's value in its last iteration.
func (p *Prelude) End(s *Stage, carried []*ir.Value, last func(*ir.Value) *ir.Value) {
	known := s.skipping == nil
	if after := p.open; s.mayFinish {
		for phi := range p.exit.Phis() {
			v := phi.Arg(0)
			if !p.loop.IsInvariant(v) {
				v = last(v)
			}
			phi.AddArg(v)
		}
		b := p.builder(after)
		if known && s.End == p.trips {
			b.Jump(p.exit)
			p.open = nil
			return
		}
		p.open = after.Func.NewBlock()
		b.Branch(b.Compare(ir.EQ, s.End, p.trips), p.exit, p.open)
	}
	if known {
		p.Done, p.Carried = s.End, carried
		return
	}
	p.builder(p.open).Jump(s.skipping)
	p.open, p.Done = s.skipping, s.End
	for i, v := range carried {
		merged := p.open.NewPhi(v.Type)
		merged.AddArg(p.Carried[i])
		merged.AddArg(v)
		p.Carried[i] = merged
	}
}

// Finish leads to the original loop, which may have become unreachable.
func (p *Prelude) Finish() {
	if p.open != nil {
		p.builder(p.open).Jump(p.rest)
		p.passToRest()
	}
	for i, phi := range p.Phis {
		phi.SetArg(p.loop.EntryIndex(), p.resumed[i])
	}
	for end := p.preheader.Last(); p.late != nil && end.Prev() != p.lastEarly; {
		end.Prev().MoveBefore(p.late.First())
	}
	p.loop.Header.Hints &^= ir.HintVectorize | ir.HintUnroll
}
