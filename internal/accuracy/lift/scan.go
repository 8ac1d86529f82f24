package lift

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// An expression is cut where it would have more terms or inputs than this.
const maxTerms, maxInputs = 64, 12

// scan is the lifting of one function.
type scan struct {
	*lifter
	f          *ir.Func
	described  *function
	loops      *analysis.LoopNest
	dominators *analysis.DomTree

	// copies describes what comes from helpers, and results gives the copy that stands for a call.
	copies    map[*ir.Value]copied
	copyOrder []*ir.Value
	results   map[*ir.Value]*ir.Value
	// firsts gives an earlier value that is equal, and stored what a load reads if that was just written.
	firsts, stored map[*ir.Value]*ir.Value
	// A carrier holds a running sum.
	isCarrier, isDeliberate, isRecovery map[*ir.Value]bool

	// terms has each value's own term, and inputs the one that hides how it is computed.
	terms, inputs map[*ir.Value]*Term
	// isCut marks the terms that were too large to be part of another.
	isCut  map[*Term]bool
	guards []*Guard
	sites  []*Site
}

func (l *lifter) liftFunction(f *ir.Func) {
	s := &scan{
		lifter: l, f: f, described: l.functions[f], loops: analysis.Loops(f), dominators: analysis.Dominators(f),
		copies: map[*ir.Value]copied{}, results: map[*ir.Value]*ir.Value{}, firsts: map[*ir.Value]*ir.Value{}, stored: map[*ir.Value]*ir.Value{},
		isCarrier: map[*ir.Value]bool{}, isDeliberate: map[*ir.Value]bool{}, isRecovery: map[*ir.Value]bool{},
		terms: map[*ir.Value]*Term{}, inputs: map[*ir.Value]*Term{}, isCut: map[*Term]bool{}, guards: make([]*Guard, f.NumBlocks()),
	}
	s.recordEffects()
	if !s.described.IsLibrary {
		s.openHelpers()
	}
	s.numberValues()
	s.findDeliberate()
	s.findSums()
	if !s.described.IsLibrary {
		s.buildTerms()
		s.findSites()
		s.findTotals()
		s.removeCopies()
	}
	l.Sites = append(l.Sites, s.sites...)
}

func (s *scan) recordEffects() {
	for v := range s.f.Values() {
		switch {
		case v.Op == ir.OpStore && v.IsSimple():
			s.described.Writes = append(s.described.Writes, placeOf(v))
		case s.hasEffect(v):
			s.described.Effects = append(s.described.Effects, placeOf(v))
		}
	}
}

// nameOf looks through phis, which promotion has made without names.
func (s *scan) nameOf(v *ir.Value) string {
	const maxSteps = 4
	for range maxSteps {
		if v.Op != ir.OpPhi || s.names[v] != "" {
			break
		}
		v = v.Arg(0)
	}
	return s.names[v]
}

func (s *scan) buildTerms() {
	for _, b := range s.loops.Order {
		s.guards[b.ID] = s.guardOf(b)
		for v := range b.Values() {
			if FormatOf(v.Type) != 0 && !s.isCarrier[v] && (!s.isDeliberate[s.same(v)] || s.copies[v].isParameter) {
				s.buildTerm(v)
			}
		}
	}
	for v, c := range s.copies {
		if t := s.terms[v]; t != nil && t.Value == v {
			t.Within = s.terms[c.call]
		}
	}
}

func (s *scan) guardOf(b *ir.Block) (guard *Guard) {
	if parent := s.dominators.Parent(b); parent != nil {
		guard = s.guards[parent.ID]
	}
	if len(b.Preds) != 1 || b.Pred(0).Last().Op != ir.OpBranch {
		return guard
	}
	test := b.Pred(0).Last().Arg(0)
	if test.Op != ir.OpFCmp || FormatOf(test.Arg(0).Type) == 0 {
		return guard
	}
	cond := test.Cond()
	if b.Preds[0].Index == 1 {
		cond = cond.Negated(ir.OpFCmp)
	}
	return &Guard{s.operand(test.Arg(0)), s.operand(test.Arg(1)), cond, guard}
}

func (s *scan) buildTerm(v *ir.Value) {
	t := &Term{Kind: Operation, Format: FormatOf(v.Type), Value: v, Place: s.place(v), Name: s.names[v], Guard: s.guards[v.Block.ID]}
	var operands []*ir.Value
	if t.Op, operands = OperationOf(v); v.Op == ir.OpPhi {
		t.Op, operands = s.clampOf(v)
		t.IsClamp, t.Name = true, s.nameOf(v)
	}
	switch helper := s.helper(v); {
	case s.stored[v] != nil:
		s.terms[v] = s.operand(s.stored[v])
		s.terms[v].NumUses += v.NumUses()
		return
	case isConversion(v) && v.Op == ir.OpFPExt:
		s.terms[v] = s.operand(v.Arg(0))
		return
	case helper != nil && helper.IsLibrary:
		s.adoptWrapper(v)
		return
	case helper != nil:
		t.Kind, t.Callee, operands = Call, &helper.Function, []*ir.Value{s.results[v]}
	case s.copies[v].isParameter:
		t.Kind, operands = Parameter, []*ir.Value{v.Arg(0)}
	case isConversion(v):
		t.Kind, operands = Narrowing, []*ir.Value{v.Arg(0)}
	case operands == nil || IsStepwise(t.Op):
		return
	}
	for _, operand := range operands {
		t.Args = append(t.Args, s.operand(operand))
	}
	if s.fit(t, operands) {
		s.terms[v], t.NumUses = t, s.countUses(v)
	}
}

// adoptWrapper lets a call of a library's wrapper be the operation in it.
func (s *scan) adoptWrapper(call *ir.Value) {
	t := s.operand(s.results[call])
	if t.Kind == Operation && t.Place == s.place(call) {
		t.Value, t.Name, t.NumUses = call, s.names[call], s.countUses(call)
		s.terms[call] = t
	}
}

// countUses counts those that the source makes.
func (s *scan) countUses(v *ir.Value) (count int) {
	for use := range v.Uses() {
		if _, isCopy := s.copies[use.User()]; isCopy {
			continue
		}
		if count++; use.User().Op == ir.OpFPExt {
			count += s.countUses(use.User()) - 1
		}
	}
	return count
}

// fit turns a term's largest arguments into inputs until it is small enough. A call that is too large is not looked into.
func (s *scan) fit(t *Term, operands []*ir.Value) bool {
	for isTooLarge(t) {
		if t.Kind == Call {
			return false
		}
		largest := 0
		for i, arg := range t.Args {
			if len(Order(arg, nil)) > len(Order(t.Args[largest], nil)) {
				largest = i
			}
		}
		s.isCut[t.Args[largest]], t.Args[largest] = true, s.input(operands[largest])
	}
	return true
}

func isTooLarge(t *Term) bool {
	order := Order(t, nil)
	return len(order) > maxTerms || len(inputsOf(order)) > maxInputs
}

func inputsOf(terms []*Term) []*Term {
	return slices.DeleteFunc(slices.Clone(terms), func(t *Term) bool { return t.Kind != Input })
}

// operand returns the term for one use of a value. Each use of a constant has its own, and so its own spelling.
func (s *scan) operand(v *ir.Value) *Term {
	if t := s.terms[v]; t != nil {
		return t
	}
	number, isConstant := v.FloatConst()
	if v.Op == ir.OpSIToFP && v.Arg(0).Op == ir.OpConst {
		// This is how std::pow(x, 2) gets its exponent.
		number, isConstant = FormatOf(v.Type).Round(float64(v.Arg(0).Aux)), true
		v = s.f.Float(v.Type, number)
	}
	if isConstant {
		return &Term{Kind: Constant, Format: FormatOf(v.Type), Number: number, Value: v}
	}
	return s.input(v)
}

func (s *scan) input(v *ir.Value) *Term {
	first := s.same(v)
	if s.inputs[first] == nil {
		s.inputs[first] = &Term{
			Kind: Input, Format: FormatOf(v.Type), Value: first, Name: s.nameOf(first),
			IsInteger: first.Op == ir.OpSIToFP || first.Op == ir.OpUIToFP, IsTotal: s.isTotal(first),
			ResultOf: s.calleeOf(first),
		}
		if first.Op == ir.OpLoad {
			s.inputs[first].Address = s.same(first.Arg(0))
		}
	}
	return s.inputs[first]
}

func (s *scan) calleeOf(result *ir.Value) *ir.Value {
	if result.Op == ir.OpResult {
		result = result.Arg(0)
	}
	takesReal := func(p ir.Param) bool { return FormatOf(p.Type) != 0 }
	if (result.Op == ir.OpCall || result.Op == ir.OpInvoke) && slices.ContainsFunc(result.Call().Sig.Params, takesReal) {
		return s.same(result.Arg(0))
	}
	return nil
}

func (s *scan) isTotal(v *ir.Value) bool {
	if v.Op == ir.OpPhi {
		for _, arg := range v.Args() {
			if s.isCarrier[arg] {
				return true
			}
		}
	}
	return s.isCarrier[v]
}

func (s *scan) findSites() {
	for _, b := range s.loops.Order {
		for v := range b.Values() {
			root := s.terms[v]
			if _, isCopy := s.copies[v]; isCopy || root == nil || root.Value != v || !s.isCut[root] && !s.leavesArithmetic(v) {
				continue
			}
			terms := Order(root, nil)
			s.sites = append(s.sites, &Site{Function: &s.described.Function, Root: root, Terms: terms, Inputs: inputsOf(terms), IsOnlyCompared: isOnlyCompared(root)})
		}
	}
}

// leavesArithmetic reports whether v has a user that is no term.
func (s *scan) leavesArithmetic(v *ir.Value) bool {
	for use := range v.Uses() {
		user := use.User()
		if _, isCopy := s.copies[user]; !isCopy && (s.terms[user] == nil || user.Op == ir.OpFPExt && s.leavesArithmetic(user)) {
			return true
		}
	}
	return false
}

func isOnlyCompared(root *Term) bool {
	for use := range root.Value.Uses() {
		if use.User().Op != ir.OpFCmp {
			return false
		}
	}
	return true
}
