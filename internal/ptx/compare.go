package ptx

import "github.com/whet-compiler/whet/internal/ir"

var (
	integerConditions = map[string]ir.Cond{
		".eq": ir.EQ, ".ne": ir.NE, ".lt": ir.SLT, ".le": ir.SLE, ".gt": ir.SGT, ".ge": ir.SGE,
		".lo": ir.ULT, ".ls": ir.ULE, ".hi": ir.UGT, ".hs": ir.UGE,
	}
	floatConditions = map[string]ir.Cond{
		".eq": ir.FOEQ, ".ne": ir.FONE, ".lt": ir.FOLT, ".le": ir.FOLE, ".gt": ir.FOGT, ".ge": ir.FOGE, ".num": ir.FORD,
		".equ": ir.FUEQ, ".neu": ir.FUNE, ".ltu": ir.FULT, ".leu": ir.FULE, ".gtu": ir.FUGT, ".geu": ir.FUGE, ".nan": ir.FUNO,
	}
	connectives = map[string]ir.Op{".and": ir.OpAnd, ".or": ir.OpOr, ".xor": ir.OpXor}
)

// compare gives a comparison and its opposite, or those of the two halves of a
// pair, each joined to the last source if the instruction has a connective.
func (t *translator) compare() (first, second *ir.Value) {
	connective, isJoined := choice(t, connectives)
	letters := "tt"
	if isJoined {
		letters = "ttp"
	}
	x := t.sources(letters)
	if t.typ == f16x2 {
		first, second = t.compareOnce(t.halvesAt(0, x[:2])), t.compareOnce(t.halvesAt(1, x[:2]))
	} else {
		first = t.compareOnce(x)
		second = t.b.Not(first)
	}
	if isJoined {
		return t.b.Binary(connective, first, x[2]), t.b.Binary(connective, second, x[2])
	}
	return first, second
}

func (t *translator) compareOnce(x []*ir.Value) *ir.Value {
	if x[0].Type.IsFloat() {
		return t.b.Compare(requiredChoice(t, floatConditions), t.flushIfAsked(x[0]), t.flushIfAsked(x[1]))
	}
	cond := requiredChoice(t, integerConditions)
	if !t.typ.isSigned() && !cond.IsEquality() {
		cond |= ir.Unsigned
	}
	return t.b.Compare(cond, x[0], x[1])
}

func setPredicate(t *translator) { t.setResults(t.compare()) }

// setNumber gives 1.0 or all ones for true.
func setNumber(t *translator) {
	to := t.types[0]
	if !(integers | 1<<f32 | halves).has(to) || (t.typ == f16x2) != (to == f16x2) && (t.typ != f16x2 || !integers32.has(to)) {
		t.unsupported()
	}
	typ := to.ir()
	if to == f16x2 {
		typ = ir.F16
	} else if t.typ == f16x2 {
		typ = ir.I16
	}
	asNumber := func(holds *ir.Value) *ir.Value {
		if typ.IsFloat() {
			return t.b.Select(holds, t.float(typ, 1), t.b.Zero(typ))
		}
		return t.b.Emit(ir.OpSExt, typ, holds)
	}
	if first, second := t.compare(); t.typ == f16x2 {
		t.setResult(t.pack(asNumber(first), asNumber(second)))
	} else {
		t.setResult(asNumber(first))
	}
}

func selectByPredicate(t *translator, x []*ir.Value) *ir.Value { return t.b.Select(x[2], x[0], x[1]) }

func selectBySign(t *translator, x []*ir.Value) *ir.Value {
	if t.typ == f32 {
		return t.b.Select(t.compareFloat(ir.FOGE, t.flushIfAsked(x[2]), 0), x[0], x[1])
	}
	return t.b.Select(t.is(ir.SGE, x[2], 0), x[0], x[1])
}
