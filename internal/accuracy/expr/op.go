package expr

import "math"

// Op is an operation on real numbers or truth values.
type Op uint8

// The operations. Their names and meanings are those of FPCore and C.
const (
	Number Op = iota
	Variable
	Named

	Add
	Sub
	Mul
	Div
	Neg
	Fabs
	Sqrt
	Fma
	Fmax
	Fmin
	Copysign
	Floor
	Ceil
	Trunc
	Round
	Nearbyint

	Fdim
	Fmod
	Remainder
	Hypot
	Pow
	Atan2
	Cbrt
	Exp
	Exp2
	Expm1
	Log
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Asinh
	Acosh
	Atanh
	Erf
	Erfc
	Tgamma
	Lgamma

	Less
	LessEqual
	Equal
	IsNaN
	IsInf
	IsFinite
	IsNormal
	Signbit
	And
	Or
	Not

	If
	NumOps
)

var operations = [NumOps]struct {
	name  string
	arity int
}{
	Add: {"+", 2}, Sub: {"-", 2}, Mul: {"*", 2}, Div: {"/", 2}, Neg: {"neg", 1}, Fabs: {"fabs", 1}, Sqrt: {"sqrt", 1},
	Fma: {"fma", 3}, Fmax: {"fmax", 2}, Fmin: {"fmin", 2}, Copysign: {"copysign", 2},
	Floor: {"floor", 1}, Ceil: {"ceil", 1}, Trunc: {"trunc", 1}, Round: {"round", 1}, Nearbyint: {"nearbyint", 1},
	Fdim: {"fdim", 2}, Fmod: {"fmod", 2}, Remainder: {"remainder", 2}, Hypot: {"hypot", 2}, Pow: {"pow", 2},
	Atan2: {"atan2", 2}, Cbrt: {"cbrt", 1}, Exp: {"exp", 1}, Exp2: {"exp2", 1}, Expm1: {"expm1", 1},
	Log: {"log", 1}, Log2: {"log2", 1}, Log10: {"log10", 1}, Log1p: {"log1p", 1},
	Sin: {"sin", 1}, Cos: {"cos", 1}, Tan: {"tan", 1}, Asin: {"asin", 1}, Acos: {"acos", 1}, Atan: {"atan", 1},
	Sinh: {"sinh", 1}, Cosh: {"cosh", 1}, Tanh: {"tanh", 1}, Asinh: {"asinh", 1}, Acosh: {"acosh", 1}, Atanh: {"atanh", 1},
	Erf: {"erf", 1}, Erfc: {"erfc", 1}, Tgamma: {"tgamma", 1}, Lgamma: {"lgamma", 1},
	Less: {"<", 2}, LessEqual: {"<=", 2}, Equal: {"==", 2},
	IsNaN: {"isnan", 1}, IsInf: {"isinf", 1}, IsFinite: {"isfinite", 1}, IsNormal: {"isnormal", 1}, Signbit: {"signbit", 1},
	And: {"and", 2}, Or: {"or", 2}, Not: {"not", 1}, If: {"if", 3},
}

// OpNamed finds an operation by its name in FPCore.
func OpNamed(name string) (Op, bool) {
	for op := Add; op < NumOps; op++ {
		if operations[op].name == name {
			return op, true
		}
	}
	return 0, false
}

func (op Op) String() string { return operations[op].name }

// Arity is the number of arguments.
func (op Op) Arity() int { return operations[op].arity }

// IsLibrary reports whether the C library computes the operation.
func (op Op) IsLibrary() bool { return Fdim <= op && op <= Lgamma }

// IsTest reports whether the result is a truth value.
func (op Op) IsTest() bool { return Less <= op && op <= Not }

// IsSum reports whether the operation adds, and so can cancel.
func (op Op) IsSum() bool { return op == Add || op == Sub || op == Fma }

// IsCommutative reports whether the first two arguments may change places.
func (op Op) IsCommutative() bool {
	return op == Add || op == Mul || op == Fma || op == Hypot || op == Fmax || op == Fmin
}

// Constant is one of FPCore's named constants.
type Constant struct {
	Name  string
	Value float64
	// define builds the real number. It is nil where Value is all there is.
	define func(g *Graph) *Node
}

// IsTruth reports whether the constant is TRUE or FALSE.
func (c Constant) IsTruth() bool { return c.Name == "TRUE" || c.Name == "FALSE" }

// ConstantNamed finds a constant by its name in FPCore.
func ConstantNamed(name string) (Constant, bool) {
	pi := func(g *Graph) *Node { return g.Int(-1).Apply(Acos) }
	for _, c := range []Constant{
		{"PI", math.Pi, pi},
		{"E", math.E, func(g *Graph) *Node { return g.Int(1).Apply(Exp) }},
		{"LN2", math.Ln2, func(g *Graph) *Node { return g.Int(2).Apply(Log) }},
		{"LN10", math.Ln10, func(g *Graph) *Node { return g.Int(10).Apply(Log) }},
		{"LOG2E", math.Log2E, func(g *Graph) *Node { return g.Int(1).Over(g.Int(2).Apply(Log)) }},
		{"LOG10E", math.Log10E, func(g *Graph) *Node { return g.Int(1).Over(g.Int(10).Apply(Log)) }},
		{"PI_2", math.Pi / 2, func(g *Graph) *Node { return pi(g).Over(g.Int(2)) }},
		{"PI_4", math.Pi / 4, func(g *Graph) *Node { return pi(g).Over(g.Int(4)) }},
		{"M_1_PI", 1 / math.Pi, func(g *Graph) *Node { return g.Int(1).Over(pi(g)) }},
		{"M_2_PI", 2 / math.Pi, func(g *Graph) *Node { return g.Int(2).Over(pi(g)) }},
		{"M_2_SQRTPI", 2 / math.SqrtPi, func(g *Graph) *Node { return g.Int(2).Over(pi(g).Apply(Sqrt)) }},
		{"SQRT2", math.Sqrt2, func(g *Graph) *Node { return g.Int(2).Apply(Sqrt) }},
		{"SQRT1_2", 1 / math.Sqrt2, func(g *Graph) *Node { return g.Ratio(1, 2).Apply(Sqrt) }},
		{"INFINITY", math.Inf(1), nil},
		{"NAN", math.NaN(), nil},
		{"TRUE", 1, nil},
		{"FALSE", 0, nil},
	} {
		if c.Name == name {
			return c, true
		}
	}
	return Constant{}, false
}
