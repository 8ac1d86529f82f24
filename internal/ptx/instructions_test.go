package ptx_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/ptx"
)

// check is a line of testdata/instructions.txt, which explains its fields.
type check struct {
	inputs, code, expression, direction string
}

var directions = [][2]string{{".rn", "FE_TONEAREST"}, {".rz", "FE_TOWARDZERO"}, {".rm", "FE_DOWNWARD"}, {".rp", "FE_UPWARD"}}

func readChecks(t testing.TB) (checks []check) {
	text, err := os.ReadFile("testdata/instructions.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line == "\n" || line[0] == '#' {
			continue
		}
		fields := strings.SplitN(strings.TrimSpace(line), " | ", 3)
		for i, direction := range directions {
			if i == 0 || strings.Contains(fields[1], ".R") {
				checks = append(checks, check{fields[0], strings.ReplaceAll(fields[1], ".R", direction[0]), fields[2], direction[1]})
			}
		}
	}
	return checks
}

func (c check) function(name string) string {
	return fmt.Sprintf(`.func (.reg .b64 D) %s(.reg .b64 A, .reg .b64 B, .reg .b64 C, .reg .b64 M) {
	.reg .b32 a, b, c, d; .reg .b16 ha, hb, hc, hd; .reg .pred p, q;
	cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C; cvt.u16.u64 ha, A; cvt.u16.u64 hb, B; cvt.u16.u64 hc, C;
	mov.b64 D, 0; mov.b32 d, 0; mov.b16 hd, 0;
	%s
	cvt.u64.u32 A, d; xor.b64 D, D, A; cvt.u64.u16 A, hd; xor.b64 D, D, A;
}
`, name, c.code)
}

// runChecks builds the lines of testdata/instructions.txt into a test's module and driver.
func runChecks(c *filetest.Case) {
	var functions, calls strings.Builder
	usesThird := regexp.MustCompile(`\b(c|C|hc)\b`)
	for i, check := range readChecks(c) {
		name := fmt.Sprint("check", i)
		functions.WriteString(check.function(name))
		count := 32 * 32
		if usesThird.MatchString(check.code) {
			count *= 32
		}
		fmt.Fprintf(&calls, "CHECK(%s, inputs_%s, %d, %s, %q, (%s));\n", name, check.inputs, count, check.direction, check.code, check.expression)
	}
	head, _ := c.Section("head.c")
	c.SetSection("driver.c", head+"int main(void) {\n"+calls.String()+"}\n")
	text := header + functions.String()
	c.Execute(translate(c, text, "dce"), translate(c, text))
}

// TestAlteredInstructions swaps words among the checks, which reaches combinations
// of types and modifiers that changing bytes seldom does.
func TestAlteredInstructions(t *testing.T) {
	checks := readChecks(t)
	word := regexp.MustCompile(`\.?\w+`)
	// Words are grouped so that a replacement mostly fits its place.
	group := func(word string) string {
		switch {
		case word[0] == '.' && len(word) > 2 && strings.ContainsAny(word[2:3], "1368"):
			return "type"
		case word[0] == '.':
			return "modifier"
		case len(word) <= 2:
			return "operand"
		}
		return "name"
	}
	words := map[string][]string{"type": {".pred", ".b8"}, "name": {"shfl", "vote", "bar", "match", "redux", "call", "cvta"}, "modifier": {".shared", ".sync"}}
	for _, c := range checks {
		for _, w := range word.FindAllString(c.code, -1) {
			words[group(w)] = append(words[group(w)], w)
		}
	}
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 10000 {
		c := checks[random.IntN(len(checks))]
		c.code = word.ReplaceAllStringFunc(c.code, func(w string) string {
			if others := words[group(w)]; random.IntN(4) == 0 {
				return others[random.IntN(len(others))]
			}
			return w
		})
		if module, err := ptx.Read("input.ptx", header+c.function("f")); err == nil {
			if accepted++; verify.Module(module) != nil {
				t.Fatalf("%s: %v", c.code, verify.Module(module))
			}
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d were accepted", accepted)
	}
}
