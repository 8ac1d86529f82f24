package loop

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// A search is a loop that only reads, and runs along one or two arrays until
// their elements compare in some way: the length of a match or of a run, or the
// place of a key. Many end at once, so the first iteration is peeled off. Each
// later one first skips, a vector at a time, those that would go on. The loop's
// own body does the last one, so its exits need no change. It expects rotated loops.
//
// A vector may reach past where the loop stops, and so past its array. It is
// read only if it lies in the same page as an element that the loop does read.

const (
	// pageBytes is the unit in which memory can be read or not.
	pageBytes = 4096
	// minSearchTrips is the bound below which a loop is as fast by itself.
	minSearchTrips = 8
)

type search struct {
	*Tools
	loop *analysis.Loop
	pos  ir.Pos
	// The loop leaves when "sides[0] leaves sides[1]" holds.
	sides  [2]*ir.Value
	leaves ir.Cond
	vector ir.Type
	// starts holds the first address of each side that is loaded.
	starts [2]*ir.Value
	// limit is the first iteration in which a count ends the loop, or nil.
	limit *ir.Value
}

// Searches is the pass that lets loops which look for an element compare many at once.
func Searches(ctx *pass.Context, f *ir.Func) bool {
	if ctx.Target.VectorBits() == 0 || f.Attrs&(ir.Cold|ir.NoBuiltin) != 0 || len(f.Blocks) == 1 || !slices.ContainsFunc(analysis.Loops(f).Loops, onlyReads) {
		return false
	}
	t, changed := Prepare(ctx, f)
	var found []*analysis.Loop
	for loop := range t.Innermost() {
		if s := (search{Tools: t, loop: loop}); onlyReads(loop) && s.recognize() {
			found = append(found, loop)
		}
	}
	if len(found) == 0 {
		return changed
	}
	for _, loop := range found {
		Close(t.Dom, loop, &t.Updater)
	}
	for _, loop := range found {
		t.peel(loop)
	}
	t, _ = Prepare(ctx, f)
	for _, peeled := range found {
		loop := t.Nest.Of(peeled.Header)
		if s := (search{Tools: t, loop: loop, pos: Pos(loop)}); s.recognize() {
			ctx.Remark("search", f, s.pos, true, "search compares %d elements at a time", s.vector.Lanes())
			s.addSkipping()
		}
	}
	return true
}

func onlyReads(loop *analysis.Loop) bool {
	const mostBlocks = 5
	if len(loop.Children) > 0 || len(loop.Blocks) > mostBlocks || loop.Header.Hints&ir.HintNoVectorize != 0 {
		return false
	}
	for v := range Values(loop) {
		if !v.CanSpeculate() && v.Op != ir.OpPhi && v.Op != ir.OpBranch && v.Op != ir.OpJump && (v.Op != ir.OpLoad || !v.IsSimple()) {
			return false
		}
	}
	return true
}

func (s *search) recognize() bool {
	loop, in := s.loop, s.Focus(s.loop)
	trips := in.Trips(loop)
	if trips.NumExits != len(trips.Counts)+1 || trips.MaxBackedges < minSearchTrips {
		return false
	}
	for phi := range loop.Header.Phis() {
		if r, ok := in.Recurrence(phi, loop); !ok || !r.Step.IsConst() {
			return false
		}
	}
	for _, b := range loop.Blocks {
		out := exitIndex(loop, b)
		if len(b.Succs) > 1 && out < 0 {
			return false
		}
		if out >= 0 && trips.CountAt(b) == nil && !s.takeTest(b.Last().Arg(0), out == 0) {
			return false
		}
	}
	// Unbounded scans by order, as in a partition, mostly stop at once.
	return s.vector != ir.Void && (s.leaves.IsEquality() || len(trips.Counts) > 0)
}

// takeTest accepts a comparison of consecutive elements with others, or with an invariant.
func (s *search) takeTest(test *ir.Value, leavesIfTrue bool) bool {
	c := analysis.ComparisonOf(test, leavesIfTrue)
	if c.Op != ir.OpICmp || s.loop.IsInvariant(test) {
		return false
	}
	s.sides, s.leaves = [2]*ir.Value{c.X, c.Y}, c.Cond
	element := c.X.Type
	if element != ir.I8 && element != ir.I16 && element != ir.I32 && element != ir.I64 {
		return false
	}
	for _, side := range s.sides {
		if s.loop.IsInvariant(side) {
			continue
		}
		if side.Op != ir.OpLoad {
			return false
		}
		if r, ok := s.Inductions.Recurrence(side.Arg(0), s.loop); !ok || !r.Step.IsConst() || r.Step.Const != element.Size() {
			return false
		}
		s.vector = element.Vector(min(16, 256/element.Bits()))
	}
	return true
}

// addSkipping numbers the iterations, and puts the skipping between the header's phis and the rest of it.
func (s *search) addSkipping() {
	header, e := s.loop.Header, s.Inductions.Expander()
	f, entry := header.Func, s.loop.EntryIndex()
	s.expandInvariants(e)
	var counters []*ir.Value
	var steps []int64
	for phi := range header.Phis() {
		r, _ := s.Inductions.Recurrence(phi, s.loop)
		counters, steps = append(counters, phi), append(steps, r.Step.Const)
	}
	number := newCounter(s.loop, f.Const(ir.I64, 0), f.Const(ir.I64, 1))
	body := header.SplitBefore(header.Body())
	reached := s.skip(header, body, number.Phi)
	number.Next.SetArg(0, reached)
	b := ir.Before(body.Body()).At(s.pos)
	for i, phi := range counters {
		travelled := b.BinaryConst(ir.OpMul, b.Resize(ir.OpZExt, phi.Type.AsInt(), reached), steps[i])
		phi.ReplaceWith(b.Binary(Addition(phi.Type), phi.Arg(entry), travelled))
	}
}

func (s *search) expandInvariants(e analysis.Expander) {
	counts := s.Inductions.Trips(s.loop).Counts
	for i := range counts {
		if count := e.Count(&counts[i], 0); s.limit == nil {
			s.limit = count
		} else {
			s.limit = e.Binary(ir.OpUMin, s.limit, count)
		}
	}
	for i, side := range s.sides {
		if !s.loop.IsInvariant(side) {
			r, _ := s.Inductions.Recurrence(side.Arg(0), s.loop)
			s.starts[i] = e.Expand(r.Start, ir.Ptr)
		}
	}
}

// skip builds the way from the end of one block to another, and returns the number of
// the first iteration from a given one on that must be run.
func (s *search) skip(from, to *ir.Block, first *ir.Value) *ir.Value {
	f, pos, lanes := from.Func, s.pos, int64(s.vector.Lanes())
	top, probe := f.NewBlock(), f.NewBlock()
	ir.AtEnd(from).At(pos).Jump(top)
	number, reached := top.NewPhi(ir.I64), to.NewPhi(ir.I64)
	number.AddArg(first)

	b := ir.AtEnd(top).At(pos)
	var vectors [2]*ir.Value
	require := func(safe *ir.Value) {
		next := f.NewBlock()
		b.Branch(safe, next, to).Aux = ir.Likely
		reached.AddArg(number)
		b = ir.AtEnd(next).At(pos)
	}
	if s.limit != nil {
		require(b.Compare(ir.ULT, number, s.limit))
	}
	for i, start := range s.starts {
		if start == nil {
			vectors[i] = ir.AtEnd(probe).At(pos).Splat(s.sides[i], int(lanes))
			continue
		}
		address := b.Binary(ir.OpPtrAdd, start, b.BinaryConst(ir.OpMul, number, s.vector.Elem().Size()))
		inPage := b.BinaryConst(ir.OpAnd, b.Reinterpret(ir.I64, address), pageBytes-1)
		require(b.Compare(ir.ULE, inPage, f.Const(ir.I64, pageBytes-s.vector.Size())))
		vectors[i] = ir.AtEnd(probe).At(s.sides[i].Pos).Load(s.vector, address, 1)
	}
	b.Jump(probe)

	b = ir.AtEnd(probe).At(pos)
	mask := b.Reinterpret(ir.Int(int(lanes)), b.Compare(s.leaves, vectors[0], vectors[1]))
	hits, found, missed := b.Emit(ir.OpZExt, ir.I64, mask), f.NewBlock(), f.NewBlock()
	b.Branch(b.Compare(ir.NE, hits, f.Zero(ir.I64)), found, missed)

	b = ir.AtEnd(found).At(pos)
	reached.AddArg(s.clamp(b, b.Binary(ir.OpAdd, number, b.Unary(ir.OpCttz, hits))))
	b.Jump(to)
	b = ir.AtEnd(missed).At(pos)
	number.AddArg(s.clamp(b, b.BinaryConst(ir.OpAdd, number, lanes)))
	b.Jump(top)
	return reached
}

func (s *search) clamp(b ir.Builder, number *ir.Value) *ir.Value {
	if s.limit == nil {
		return number
	}
	return b.Binary(ir.OpUMin, number, s.limit)
}
