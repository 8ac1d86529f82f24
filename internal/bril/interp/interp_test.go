package interp_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
)

// outcome returns what a program prints, and then its count or the first line of its error.
func outcome(t *testing.T, source string, args ...string) string {
	output, count, err := run(briltest.Parse(t, "a.bril", source), args...)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return output + message
	}
	return fmt.Sprint(output, count)
}

// TestCases runs the paragraphs of testdata/cases.txt. Each has a comment, a program, and its outcome after "> ".
func TestCases(t *testing.T) {
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		source, want, _ := strings.Cut(paragraph, "\n> ")
		if got := outcome(t, source, briltest.Args(source)...); got != strings.ReplaceAll(want, "\n> ", "\n") {
			t.Errorf("%s\ngot\n%s", paragraph, got)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, name := range []string{"gcd", "primes"} {
		c := briltest.Case{Path: filepath.Join("../../../examples", name+".bril")}
		source, _ := c.Expected(".bril")
		want, _ := c.Expected(".out")
		if got, _, err := run(briltest.Parse(t, c.Path, source), briltest.Args(source)...); err != nil || got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestArguments(t *testing.T) {
	for given, want := range map[string]string{
		"int -9223372036854775807": "-9223372036854775807", "int 010": "10", "int 0x10": "16", "int 1e3": "1000",
		"int 9223372036854775808": "", "int 1.5": "", "int 1_0": "", "int x": "",
		"float -.5": "-0.50000000000000000", "float -Infinity": "-Infinity", "float NaN": "", "float inf": "", "float 1x": "",
		"bool false": "false", "bool 1": "", "char é": "é", "char ab": "",
	} {
		kind, arg, _ := strings.Cut(given, " ")
		got := outcome(t, "@main(x: "+kind+") { print x; }", arg)
		if want == "" && !strings.HasSuffix(got, "got "+arg) || want != "" && got != want+"\n1" {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func printed(t *testing.T, x float64) string {
	return strings.TrimSuffix(outcome(t, "@main { x: float = const "+bril.FloatLiteral(x).String()+"; print x; }"), "\n2")
}

// The expected spellings are what V8 gives.
func TestFloats(t *testing.T) {
	for x, want := range map[float64]string{
		1e10:                   "1.00000000000000000e+10",
		9999999999.99998:       "9.99999999999998093e+9",
		9999999999.999979:      "9999999999.99997901916503906",
		1.000000000000002e-10:  "1.00000000000000198e-10",
		1.0000000000000021e-10: "0.00000000010000000",
		5e-324:                 "4.94065645841246544e-324",
		-0x1p-18:               "-0.00000381469726563",
		10000000000.00390625:   "1.00000000000039063e+10",
		math.Copysign(0, -1):   "-0.00000000000000000",
		math.NaN():             "NaN",
	} {
		if got := printed(t, x); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// TestFloatTies compares with exact arithmetic, which also rounds halves away from zero.
func TestFloatTies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x := math.Ldexp(float64(random.Int32()+1), -16-random.IntN(5))
		if got, want := printed(t, x), new(big.Rat).SetFloat64(x).FloatString(17); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// TestOperations holds the interpreter and bril.Evaluate to each other, alone and before a branch.
func TestOperations(t *testing.T) {
	values := map[bril.Type][]bril.Literal{
		bril.Int:   {bril.IntLiteral(0), bril.IntLiteral(-1), bril.IntLiteral(97), bril.IntLiteral(0xd800), bril.IntLiteral(math.MinInt64)},
		bril.Float: {bril.FloatLiteral(0), bril.FloatLiteral(-2.5), bril.FloatLiteral(math.Inf(1))},
		bril.Bool:  {bril.BoolLiteral(false), bril.BoolLiteral(true)},
		bril.Char:  {bril.CharLiteral('a'), bril.CharLiteral('🐱')},
	}
	const ops = "add sub mul div eq lt gt le ge not and or fadd fsub fmul fdiv feq flt fgt fle fge ceq clt cgt cle cge char2int int2char float2bits bits2float"
	for op := range strings.FieldsSeq(ops) {
		signature, _ := bril.Op(op).Signature()
		kind, count := signature.Args[0], len(signature.Args)
		for _, x := range values[kind] {
			for _, y := range values[kind] {
				start := fmt.Sprintf("@main { x: %s = const %s; y: %[1]s = const %[3]s; z: %s = ", kind, x, y, signature.Result)
				end := "; print z; }"
				if signature.Result == bril.Bool {
					end = "; br z .yes .no; .yes: print x; .no" + strings.Replace(end, ";", ":", 1)
				}
				got := outcome(t, start+op+" x y"[:2*count]+end)
				if result, ok := bril.Evaluate(bril.Op(op), []bril.Literal{x, y}[:count]); ok == strings.HasPrefix(got, "error") ||
					ok && got != outcome(t, start+"const "+result.String()+end) {
					t.Errorf("%s %s %s: ran to %q, evaluated to %s", op, x, y, got, result)
				}
			}
		}
	}
}
