package lift

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxCarriers bounds the values through which one sum is followed.
const maxCarriers = 256

func (s *scan) findSums() {
	// Outer loops come first, so a sum belongs to the outermost that only adds to it.
	for _, loop := range s.loops.Loops {
		for phi := range loop.Header.Phis() {
			if FormatOf(phi.Type) != 0 && !s.isCarrier[phi] {
				s.findVariableSum(loop, phi)
			}
		}
	}
	for _, b := range s.loops.Order {
		for v := range b.Values() {
			if v.Op == ir.OpStore && v.IsSimple() && FormatOf(v.Arg(1).Type) != 0 {
				s.findMemorySum(v)
			}
		}
	}
}

// carriersFrom returns the values in a loop that are a phi's with something added.
func carriersFrom(loop *analysis.Loop, phi *ir.Value) map[*ir.Value]bool {
	carries := map[*ir.Value]bool{phi: true}
	for pending := []*ir.Value{phi}; len(pending) > 0 && len(carries) < maxCarriers; pending = pending[1:] {
		for use := range pending[0].Uses() {
			user := use.User()
			passesOn := user.Op == ir.OpPhi || isConversion(user) || isAddition(user) && (user.Op == ir.OpFAdd || use.Index() == 0)
			if passesOn && loop.Contains(user.Block) && !carries[user] {
				carries[user], pending = true, append(pending, user)
			}
		}
	}
	return carries
}

func (s *scan) findVariableSum(loop *analysis.Loop, phi *ir.Value) {
	carries, carriers := carriersFrom(loop, phi), []*ir.Value{phi}
	sum := &Sum{Format: FormatOf(phi.Type), Name: s.nameOf(phi), Depth: loop.Depth}
	for _, edge := range phi.Block.Preds {
		if !loop.Contains(edge.Block) {
			sum.Entries = append(sum.Entries, edge.Block)
		}
	}
	for i := 0; i < len(carriers); i++ {
		v := carriers[i]
		var sources []*ir.Value
		for index, arg := range v.Args() {
			isEntry := v == phi && !loop.Contains(phi.Block.Pred(index))
			if carries[arg] && !isEntry {
				sources = append(sources, arg)
			} else if v.Op == ir.OpPhi && !isEntry && arg.Op != ir.OpUndef {
				return
			}
		}
		if isAddition(v) {
			if len(sources) != 1 {
				return
			}
			sum.Steps = append(sum.Steps, s.step(v, sources[0]))
		}
		for _, source := range sources {
			if !slices.Contains(carriers, source) {
				carriers = append(carriers, source)
			}
		}
	}
	s.addSum(sum, carriers)
}

func (s *scan) findMemorySum(store *ir.Value) {
	const maxDepth = 6
	var carriers []*ir.Value
	sum := &Sum{Format: FormatOf(store.Arg(1).Type), Store: store}
	var follow func(v *ir.Value, depth int) bool
	follow = func(v *ir.Value, depth int) bool {
		switch {
		case v.Op == ir.OpLoad:
			sum.Name = s.names[v]
			return s.stored[v] == nil && s.same(v.Arg(0)) == s.same(store.Arg(0))
		case depth == maxDepth:
			return false
		case isConversion(v) && follow(v.Arg(0), depth+1):
		case isAddition(v) && follow(v.Arg(0), depth+1):
			sum.Steps = append(sum.Steps, s.step(v, v.Arg(0)))
		case v.Op == ir.OpFAdd && follow(v.Arg(1), depth+1):
			sum.Steps = append(sum.Steps, s.step(v, v.Arg(1)))
		default:
			return false
		}
		carriers = append(carriers, v)
		return true
	}
	if follow(store.Arg(1), 0) {
		s.addSum(sum, carriers)
	}
}

func (s *scan) step(addition, before *ir.Value) Step {
	step := Step{
		Before: before, Term: addition.Arg(1), Result: addition, IsSubtraction: addition.Op == ir.OpFSub,
		Place: placeOf(addition), Depth: s.loops.Depth(addition.Block),
	}
	if addition.Arg(0) != before {
		step.Term = addition.Arg(0)
	}
	if user := addition.OnlyUser(); user != nil && user.Op == ir.OpFPTrunc {
		step.Result = user
	}
	return step
}

// addSum leaves out the two halves of a sum that is compensated already.
func (s *scan) addSum(sum *Sum, carriers []*ir.Value) {
	const depth = 2
	if len(sum.Steps) == 0 {
		return
	}
	for _, v := range carriers {
		s.isCarrier[v] = true
	}
	if !slices.ContainsFunc(sum.Steps, func(step Step) bool { return s.isDeliberate[s.same(step.Result)] || s.holdsRecovery(step.Term, depth) }) {
		slices.SortStableFunc(sum.Steps, func(a, b Step) int { return cmp.Or(a.Place.Compare(b.Place), cmp.Compare(a.Result.ID, b.Result.ID)) })
		sum.Function = &s.described.Function
		s.Sums = append(s.Sums, sum)
	}
}
