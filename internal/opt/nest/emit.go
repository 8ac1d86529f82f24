package nest

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// emitter turns a tree back into IR, and leaves it to later passes to hoist and share arithmetic.
type emitter struct {
	*nest
	b      ir.Builder
	values map[*variable]*ir.Value
	// depths orders the terms of a sum, so that its first part does not change in inner loops.
	depths map[*variable]int
	depth  int
}

func (e *emitter) value(v *variable) *ir.Value {
	switch {
	case v.outside != nil && v.outside.Type != v.typ:
		_, signed := e.Inductions.ValueOf(v.symbol)
		return e.b.Emit(extension(v.outside.Type, signed), ir.I64, e.Cloner.Value(v.outside))
	case v.outside != nil:
		return e.Cloner.Value(v.outside)
	}
	return cmp.Or(e.values[v], e.f.Undef(v.typ))
}

func (e *emitter) startBlock(b *ir.Block) { e.b = ir.AtEnd(b).At(e.b.Pos) }

// sum returns a form's value as an integer of some type, added to a base if that is not nil.
func (e *emitter) sum(base *ir.Value, f form, t ir.Type) *ir.Value {
	depth := func(term analysis.AffineTerm) (depth int) {
		for _, u := range term.Unknowns() {
			depth = max(depth, e.depths[e.symbols[u]])
		}
		return depth
	}
	add := func(addend *ir.Value) {
		switch {
		case base == nil:
			base = addend
		case base.Type == ir.Ptr:
			base = e.b.Binary(ir.OpPtrAdd, base, addend)
		default:
			base = e.b.Binary(ir.OpAdd, base, addend)
		}
	}
	outerFirst := func(x, y analysis.AffineTerm) int { return cmp.Compare(depth(x), depth(y)) }
	for _, term := range slices.SortedStableFunc(slices.Values(f.Terms), outerFirst) {
		add(e.product(term, t))
	}
	if f.Const != 0 || base == nil {
		add(e.f.Const(t, f.Const))
	}
	return base
}

func (e *emitter) product(term analysis.AffineTerm, t ir.Type) *ir.Value {
	product := e.f.Const(t, term.Coefficient)
	for _, u := range slices.SortedStableFunc(slices.Values(term.Unknowns()), func(x, y analysis.Unknown) int {
		return cmp.Compare(e.depths[e.symbols[x]], e.depths[e.symbols[y]])
	}) {
		factor := e.b.Resize(ir.OpSExt, t, e.value(e.symbols[u]))
		if !product.IsIntConst(1) {
			factor = e.b.Binary(ir.OpMul, factor, product)
		}
		product = factor
	}
	return product
}

func (e *emitter) number(f form) *ir.Value { return e.sum(nil, f, ir.I64) }

// least returns the least of some forms.
func (e *emitter) least(forms []form) *ir.Value {
	least := e.number(forms[0])
	for _, f := range forms[1:] {
		least = e.b.Binary(ir.OpSMin, least, e.number(f))
	}
	return least
}

// allHold returns whether no form is negative.
func (e *emitter) allHold(tests []form) *ir.Value {
	signs := e.number(tests[0])
	for _, test := range tests[1:] {
		signs = e.b.Binary(ir.OpOr, signs, e.number(test))
	}
	return e.b.Compare(ir.SGE, signs, e.f.Const(ir.I64, 0))
}

func (e *emitter) statements(outer *site, list body, isOtherwise bool) {
	for i, x := range list {
		e.b.Pos = x.pos
		switch s := (&site{outer, list, i, isOtherwise}); x.kind {
		case repeat:
			e.loop(s)
		case choose:
			e.choice(s)
		case store:
			e.access(x)
		default:
			e.values[x.result], e.depths[x.result] = e.statement(x), e.depth
		}
	}
}

func (e *emitter) statement(x *node) *ir.Value {
	switch {
	case x.kind == assign:
		return e.value(x.args[0])
	case x.kind == evaluate && len(x.args) == 0:
		return e.sum(nil, x.form, x.result.typ)
	case x.kind == evaluate:
		return e.sum(e.value(x.args[0]), x.form, ir.I64)
	case x.kind == load:
		return e.access(x)
	}
	v := e.f.CloneValue(x.source)
	for _, arg := range x.args {
		v.AddArg(e.value(arg))
	}
	v.Pos = x.pos
	return e.b.Place(v)
}

func (e *emitter) access(x *node) (v *ir.Value) {
	if a := x.array; a.bytes > 0 && e.values[a.base] == nil {
		e.values[a.base] = e.stack.take(e.b, a.bytes)
	}
	if address := e.sum(e.value(x.args[0]), x.form, ir.I64); x.kind == load {
		v = e.b.Load(x.result.typ, address, x.align)
	} else {
		v = e.b.Store(address, e.value(x.args[1]), x.align)
	}
	v.Tag = x.tag
	return v
}

// merged lists the variables that the loop or choice at a site assigns for others to see.
func (e *emitter) merged(s *site) []*variable {
	assigned, _ := assignedIn(s.node())
	outside := e.seenOutside(s)
	return slices.DeleteFunc(assigned, func(v *variable) bool { return !outside[v] })
}

func (e *emitter) trips(x *node) (trips *ir.Value) {
	for _, test := range x.tests {
		moving := e.factor(test, x.result)
		step := -moving.Step.Const
		count := e.number(moving.Start.Plus(step))
		if shift := bits.TrailingZeros64(uint64(step)); step != 1<<shift {
			count = e.b.BinaryConst(ir.OpUDiv, count, step)
		} else if shift > 0 {
			count = e.b.BinaryConst(ir.OpLShr, count, int64(shift))
		}
		if trips != nil {
			count = e.b.Binary(ir.OpUMin, count, trips)
		}
		trips = count
	}
	return trips
}

func (e *emitter) loop(s *site) {
	x := s.node()
	header := e.repeat(x, e.merged(s), func() { e.statements(s, x.body, false) })
	header.Hints = x.hints&^ir.HintIndependent | ir.HintFinite
	if x.isInnermost() && e.isParallel(s) {
		header.Hints |= ir.HintIndependent
	}
}

// repeat makes a loop with x's tests, whose contents assign some variables, and returns its header.
func (e *emitter) repeat(x *node, carried []*variable, contents func()) *ir.Block {
	header, exit, trips := e.f.NewBlock(), e.f.NewBlock(), e.trips(x)
	carried = append(carried, x.result)
	e.values[x.result] = e.f.Const(ir.I64, 0)
	e.depth++
	phis := make([]*ir.Value, len(carried))
	for i, v := range carried {
		phis[i] = header.NewPhi(v.typ)
		phis[i].AddArg(e.value(v))
		e.values[v], e.depths[v] = phis[i], e.depth
	}
	e.b.Jump(header)
	e.startBlock(header)
	contents()
	e.depth--
	e.b.Pos = x.pos
	next := e.b.BinaryConst(ir.OpAdd, e.values[x.result], 1).WithFlags(ir.NSW | ir.NUW)
	e.values[x.result] = next
	for i, v := range carried {
		phis[i].AddArg(e.values[v])
	}
	e.b.Branch(e.b.Compare(ir.NE, next, trips), header, exit)
	e.startBlock(exit)
	return header
}

func (e *emitter) choice(s *site) {
	x, arms, join := s.node(), [2]*ir.Block{e.f.NewBlock(), e.f.NewBlock()}, e.f.NewBlock()
	var branch *ir.Value
	if len(x.args) > 0 {
		branch = e.b.Branch(e.value(x.args[0]), arms[0], arms[1])
	} else {
		branch = e.b.Branch(e.allHold(x.tests), arms[0], arms[1])
	}
	if x.source != nil {
		branch.Aux = x.source.Aux
	}
	merged := e.merged(s)
	before, phis := make([]*ir.Value, len(merged)), make([]*ir.Value, len(merged))
	for i, v := range merged {
		before[i], phis[i] = e.value(v), join.NewPhi(v.typ)
	}
	for arm, list := range [2]body{x.body, x.otherwise} {
		e.startBlock(arms[arm])
		e.statements(s, list, arm == 1)
		for i, v := range merged {
			phis[i].AddArg(e.value(v))
			e.values[v] = before[i]
		}
		e.b.Jump(join)
	}
	for i, v := range merged {
		e.values[v] = phis[i]
	}
	e.startBlock(join)
}
