package ir

// Cond is a comparison: the set of outcomes for which it holds.
type Cond uint8

// The outcomes of comparing two values.
const (
	Equal Cond = 1 << iota
	Greater
	Less
	// Unordered is the outcome when a float is NaN.
	Unordered
	// Unsigned is no outcome: it says how integers are ordered.
	Unsigned
)

// The conditions of OpICmp.
const (
	EQ  = Equal
	NE  = Less | Greater
	SLT = Less
	SLE = Less | Equal
	SGT = Greater
	SGE = Greater | Equal
	ULT = SLT | Unsigned
	ULE = SLE | Unsigned
	UGT = SGT | Unsigned
	UGE = SGE | Unsigned
)

// The conditions of OpFCmp. Those that start with FO fail on a NaN.
const (
	FOEQ = Equal
	FONE = Less | Greater
	FOLT = Less
	FOLE = Less | Equal
	FOGT = Greater
	FOGE = Greater | Equal
	FORD = Less | Equal | Greater
	FUNO = Unordered
	FUEQ = FOEQ | Unordered
	FUNE = FONE | Unordered
	FULT = FOLT | Unordered
	FULE = FOLE | Unordered
	FUGT = FOGT | Unordered
	FUGE = FOGE | Unordered
)

// Swapped returns the condition that holds with the arguments exchanged.
func (c Cond) Swapped() Cond { return c&^NE | c&Less>>1 | c&Greater<<1 }

// Negated returns the opposite condition for op, which is OpICmp or OpFCmp.
func (c Cond) Negated(op Op) Cond {
	if op == OpFCmp {
		return c ^ (FORD | Unordered)
	}
	return c ^ FORD
}

// IsEquality reports whether an integer condition is EQ or NE.
func (c Cond) IsEquality() bool { return c == EQ || c == NE }

// IsSigned reports whether an integer condition depends on the sign.
func (c Cond) IsSigned() bool { return c&Unsigned == 0 && !c.IsEquality() }

var intCondNames = [2 * Unsigned]string{
	EQ: "eq", NE: "ne", SLT: "slt", SLE: "sle", SGT: "sgt", SGE: "sge", ULT: "ult", ULE: "ule", UGT: "ugt", UGE: "uge",
}

var floatCondNames = [2 * Unsigned]string{
	FOEQ: "oeq", FONE: "one", FOLT: "olt", FOLE: "ole", FOGT: "ogt", FOGE: "oge", FORD: "ord",
	FUEQ: "ueq", FUNE: "une", FULT: "ult", FULE: "ule", FUGT: "ugt", FUGE: "uge", FUNO: "uno",
}

// Name returns LLVM's name for c as a condition of op, or "" if it is not one.
func (c Cond) Name(op Op) string {
	switch {
	case c >= 2*Unsigned:
		return ""
	case op == OpFCmp:
		return floatCondNames[c]
	}
	return intCondNames[c]
}

// CondByName is the inverse of Cond.Name.
func CondByName(op Op, name string) (Cond, bool) {
	for c := Cond(1); c < 2*Unsigned && name != ""; c++ {
		if c.Name(op) == name {
			return c, true
		}
	}
	return 0, false
}
