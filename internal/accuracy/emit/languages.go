package emit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// language is how a programming language spells things. Its strings are templates for printer.fill.
type language struct {
	name, reserved, comment, indent string
	// separator stands between helpers.
	separator string
	// types are those of binary32 and binary64, truths false and true, and logic and, or and not.
	types, truths [2]string
	logic         [3]string
	infinity, nan string
	// These are statements. Without otherwise, a branch ends by returning.
	bind, give, when, otherwise, end string
	conditional                      string

	literal func(p *printer, n *expr.Node, magnitude float64) string
	// call writes an operation, or returns nothing if an operator does.
	call func(p *printer, n *expr.Node, args []string) string
	// round wraps a result that the language might not round, or returns nothing.
	round  func(p *printer, n *expr.Node, text string) string
	define func(p *printer, name, body string) string
	file   func(p *printer, functions, helpers string) string
}

func languageNamed(name string) *language {
	return map[string]func() *language{
		"c": c, "go": golang, "rust": rust, "python": python, "julia": julia, "fortran": fortran, "js": javaScript,
	}[name]()
}

// braced is what the languages that look like C have in common.
func braced(name, reserved string) *language {
	return &language{
		name: name, reserved: reserved, comment: "//", indent: "    ", separator: "\n\n",
		truths: [2]string{"false", "true"}, logic: [3]string{"&&", "||", "!"},
		give: "return $1;", when: "if ($1) {", end: "}", conditional: "$1 ? $2 : $3",
		literal: func(p *printer, _ *expr.Node, x float64) string { return decimal(p.format, x) },
		file:    func(_ *printer, functions, helpers string) string { return joinParts(functions, helpers) },
	}
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// plain is C's notation with the user's names, for reading.
func plain() *language {
	l := c()
	l.name, l.reserved = "plain", ""
	l.literal = func(p *printer, n *expr.Node, x float64) string {
		switch {
		case n.Name == "PI":
			return "M_PI"
		case p.format == expr.Binary32 || p.dividends[n]:
			return decimal(p.format, x) + p.pick("f", "")
		}
		return p.format.Text(x)
	}
	return l
}

func c() *language {
	l := braced("c", `auto break case char const continue default do double else enum extern float for goto if inline int long
		register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while bool true false
		asm typeof main linux unix gamma y0 y1 yn j0 j1 jn abs div nan rint index time class new this delete template`)
	l.types, l.truths, l.infinity, l.nan = [2]string{"float", "double"}, [2]string{"0", "1"}, "INFINITY", "NAN"
	l.bind = "$T $1 = $2;"
	l.literal = func(p *printer, _ *expr.Node, x float64) string { return decimal(p.format, x) + p.pick("f", "") }
	l.call = func(p *printer, n *expr.Node, args []string) string {
		switch {
		case !isFunction(n.Op):
			return ""
		case n.Op.IsTest():
			return apply(n.Op.String(), args)
		}
		return apply(n.Op.String()+p.pick("f", ""), args)
	}
	l.define = func(p *printer, name, body string) string {
		return p.fill("UNFUSED $T $1($2) {\n$3}\n", name, cmp.Or(p.parameters("$T $1"), "void"), body)
	}
	l.file = func(_ *printer, functions, _ string) string {
		return `#include <math.h>

// Each product must be rounded where it is written.
#if defined(__GNUC__) && !defined(__clang__)
#define UNFUSED __attribute__((optimize("fp-contract=off")))
#else
#pragma STDC FP_CONTRACT OFF
#define UNFUSED
#endif

` + functions
	}
	return l
}

// lookUp finds an operation's template among pairs of a name and a template, parted by semicolons.
func lookUp(table string, op expr.Op) string {
	for entry := range strings.SplitSeq(table, ";") {
		if name, template, _ := strings.Cut(strings.TrimSpace(entry), " "); name == op.String() {
			return template
		}
	}
	return ""
}

// callFrom writes a call by its template, which may be just a function's name.
func callFrom(p *printer, template string, args []string) string {
	if strings.Contains(template, "$1") {
		return p.fill(template, args...)
	}
	return apply(p.fill(template), args)
}

func golang() *language {
	l := braced("go", `break case chan const continue default defer else fallthrough for func go goto if import interface map package
		range return select struct switch type var math big float32 float64 bool true false int init main nil`)
	l.types, l.indent, l.infinity, l.nan = [2]string{"float32", "float64"}, "\t", "$T(math.Inf(1))", "$T(math.NaN())"
	l.bind, l.give, l.when, l.conditional = "$1 := $2", "return $1", "if $1 {", "choose[$T]($1, $2, $3)"
	l.call = func(p *printer, n *expr.Node, args []string) string {
		if n.Op == expr.If && n.Args[1].Op.IsTest() {
			return apply("choose", args)
		} else if n.Op == expr.If {
			p.needed["choose"] = true
		}
		if !isFunction(n.Op) {
			return ""
		}
		name := strings.ToUpper(n.Op.String()[:1]) + n.Op.String()[1:]
		template := lookUp(`fabs math.Abs; fma math.FMA; nearbyint math.RoundToEven; fdim math.Dim; fmod math.Mod; isnan math.IsNaN;
			isinf math.IsInf($1, 0); isfinite (math.Abs($1) <= math.MaxFloat64);
			isnormal isNormal($1, `+p.pick("0x1p-126", "0x1p-1022")+`)`, n.Op)
		if template == "" && p.taken[strings.ToLower("libm"+name)] {
			template = "libm" + name
		}
		for i, arg := range args {
			// A bare constant would not be rounded to float32 first.
			if len(n.Args[i].Args) == 0 && n.Args[i].Uses == 0 {
				arg = p.pick("float32("+arg+")", arg)
			}
			args[i] = p.pick("float64("+arg+")", arg)
		}
		text := callFrom(p, cmp.Or(template, "math."+name), args)
		if n.Op.IsTest() {
			return text
		}
		return p.pick("float32("+text+")", text)
	}
	// A conversion is Go's way to forbid fusing.
	l.round = func(p *printer, n *expr.Node, text string) string {
		if n.Op == expr.Mul && p.addends[n] {
			return p.fill("$T($1)", text)
		}
		return ""
	}
	l.define = func(p *printer, name, body string) string {
		return p.fill("func $1($2) $T {\n$3}\n", name, p.parameters("$1 $T"), body)
	}
	l.file = func(p *printer, functions, helpers string) string {
		imports := ""
		if p.needed["reduceAngle"] {
			imports = "import (\n\t\"math\"\n\t\"math/big\"\n)\n"
		} else if usesMath := regexp.MustCompile(`(?m)^\t.*\bmath\.`); usesMath.MatchString(functions + helpers) {
			imports = "import \"math\"\n"
		}
		return joinParts("package main\n", imports, functions, helpers)
	}
	return l
}

func rust() *language {
	l := braced("rust", `as async await box break const continue crate do dyn else enum extern false final fn for gen if impl in let loop
		macro match mod move mut priv pub ref return self static struct super trait true try type unsafe use where while yield f32 f64 main`)
	l.types, l.infinity, l.nan = [2]string{"f32", "f64"}, "$T::INFINITY", "$T::NAN"
	l.bind, l.give, l.when, l.otherwise, l.conditional = "let $1 = $2;", "$1", "if $1 {", "} else {", "if $1 { $2 } else { $3 }"
	l.call = func(p *printer, n *expr.Node, args []string) string {
		switch {
		case !isFunction(n.Op):
			return ""
		// Rust lacks these, or computes them by the formulas that lose accuracy.
		case expr.Asinh <= n.Op && n.Op <= expr.Lgamma || expr.Fdim <= n.Op && n.Op <= expr.Remainder:
			return apply(p.foreign(n.Op, "", func(name, _ string, parameters []string) string {
				return fmt.Sprintf("unsafe extern \"C\" {\n    safe fn %s(%s: $T) -> $T;\n}", name, strings.Join(parameters, ": $T, "))
			}), args)
		}
		return callFrom(p, "$T::"+cmp.Or(lookUp(`fabs abs; fma mul_add; fmax max; fmin min; nearbyint round_ties_even; pow powf;
			expm1 exp_m1; log ln; log1p ln_1p; isnan is_nan; isinf is_infinite; isfinite is_finite; isnormal is_normal;
			signbit is_sign_negative`, n.Op), n.Op.String()), args)
	}
	l.define = func(p *printer, name, body string) string {
		return p.fill("pub fn $1($2) -> $T {\n$3}\n", name, p.parameters("$1: $T"), body)
	}
	return l
}

// roundSingle returns a language's way to round each result of a binary32 function, which it computes in binary64.
func roundSingle(function string, isRounded func(expr.Op) bool) func(*printer, *expr.Node, string) string {
	return func(p *printer, n *expr.Node, text string) string {
		if p.format == expr.Binary32 && isRounded(n.Op) {
			return function + "(" + text + ")"
		}
		return ""
	}
}

func doubleLiteral(_ *printer, _ *expr.Node, x float64) string { return decimal(expr.Binary64, x) }

func javaScript() *language {
	l := braced("js", `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
		finally for function if implements import in instanceof interface let new null package private protected public return static super
		switch this throw true try typeof undefined var void while with yield Math Number Object BigInt Infinity NaN DataView ArrayBuffer`)
	l.infinity, l.nan, l.indent, l.bind, l.literal = "Infinity", "NaN", "  ", "const $1 = $2;", doubleLiteral
	l.call = func(p *printer, n *expr.Node, args []string) string {
		template := lookUp(`fabs Math.abs; fmod (($1) % ($2)); exp2 Math.pow(2, $1); isnan Number.isNaN; isfinite Number.isFinite;
			isinf (Math.abs($1) == Infinity); isnormal isnormal($1, `+p.pick("2 ** -126", "2 ** -1022")+`)`, n.Op)
		switch name := n.Op.String(); {
		case !isFunction(n.Op):
			return ""
		case template != "":
		case slices.ContainsFunc(p.helpers, func(h helper) bool { return h.name == name }):
			template = name
		default:
			template = "Math." + name
		}
		return callFrom(p, template, args)
	}
	l.round = roundSingle("Math.fround", func(op expr.Op) bool {
		return op <= expr.Div || op == expr.Sqrt || op == expr.Fma || op.IsLibrary()
	})
	l.define = func(p *printer, name, body string) string {
		return p.fill("function $1($2) {\n$3}\n", name, p.parameters("$1"), body)
	}
	return l
}

// python calls the C library, since its math module throws where IEEE arithmetic goes on.
func python() *language {
	l := braced("python", `False None True and as assert async await break class continue def del elif else except finally for from global
		if import in is lambda nonlocal not or pass raise return try while with yield math ctypes abs float libm getattr`)
	l.comment, l.separator, l.types, l.literal = "#", "\n\n\n", [2]string{"ctypes.c_float", "ctypes.c_double"}, doubleLiteral
	l.truths, l.logic, l.infinity, l.nan = [2]string{"False", "True"}, [3]string{"and", "or", "not "}, "math.inf", "math.nan"
	l.bind, l.give, l.when, l.end, l.conditional = "$1 = $2", "return $1", "if $1:", "", "$2 if $1 else $3"
	l.call = func(p *printer, n *expr.Node, args []string) string {
		template := lookUp(`fabs abs; copysign math.copysign; isnan math.isnan; isinf math.isinf; isfinite math.isfinite;
			signbit (math.copysign(1, $1) < 0); isnormal (`+p.pick("2 ** -126", "2 ** -1022")+` <= abs($1) < math.inf)`, n.Op)
		switch {
		case n.Op == expr.Div && (n.Args[1].Op != expr.Number || n.Args[1].Rounded == 0):
			template = "divide"
		case !isFunction(n.Op):
			return ""
		case template == "":
			template = p.foreign(n.Op, "c_", func(name, cName string, parameters []string) string {
				return fmt.Sprintf("%s = ctypes.CFUNCTYPE($T%s)((%q, libm))", name, strings.Repeat(", $T", len(parameters)), cName)
			})
		}
		return callFrom(p, template, args)
	}
	l.round = roundSingle("to_single", func(op expr.Op) bool { return op <= expr.Div })
	l.define = func(p *printer, name, body string) string {
		return p.fill("def $1($2):\n$3\n", name, p.parameters("$1"), body)
	}
	l.file = func(_ *printer, functions, helpers string) string {
		return joinParts(`import ctypes
import ctypes.util
import math

# The math module throws on overflow, and lacks some of these functions.
libm = ctypes.CDLL(ctypes.util.find_library("m") or "ucrtbase")
`, strings.ReplaceAll(helpers, "libm))\n\n\nc_", "libm))\nc_")+"\n", strings.TrimSuffix(functions, "\n"))
	}
	return l
}

// julia calls the C library too, since its own functions throw outside their domains.
func julia() *language {
	l := braced("julia", `baremodule begin break catch const continue do else elseif end export false finally for function global if import
		in isa let local macro module quote return struct true try using where while Base ccall Float32 Float64 Inf NaN abs issubnormal`)
	l.comment, l.types, l.infinity, l.nan, l.separator = "#", [2]string{"Float32", "Float64"}, "$T(Inf)", "$T(NaN)", "\n"
	l.bind, l.give, l.when, l.end = "$1 = $2", "return $1", "if $1", "end"
	l.literal = func(p *printer, _ *expr.Node, x float64) string {
		digits, exponent, _ := strings.Cut(decimal(p.format, x), "e")
		return p.pick(digits+"f"+cmp.Or(exponent, "0"), decimal(p.format, x))
	}
	l.call = func(p *printer, n *expr.Node, args []string) string {
		template := lookUp(`fabs abs; fma fma; copysign copysign; floor floor; ceil ceil; trunc trunc; isnan isnan; isinf isinf;
			isfinite isfinite; signbit signbit; isnormal (floatmin($T) <= abs($1) < Inf)`, n.Op)
		if !isFunction(n.Op) {
			return ""
		} else if template == "" {
			template = p.foreign(n.Op, "c_", func(name, cName string, parameters []string) string {
				list := strings.Join(parameters, ", ")
				return fmt.Sprintf("%s(%s) = ccall((:%s, Base.libm_name), $T, (%s), %[2]s)", name, list, cName, strings.Repeat("$T,", len(parameters)))
			})
		}
		return callFrom(p, template, args)
	}
	l.define = func(p *printer, name, body string) string {
		return p.fill("function $1($2)\n$3end\n", name, p.parameters("$1::$T"), body)
	}
	return l
}
