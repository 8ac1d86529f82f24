package instrument_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first random program to compare with gcov")
	programs  = flag.Uint64("programs", 2, "how many random programs to compare with gcov")
)

// TestAgainstGcov compares every function, and every line with one statement or condition, of random programs.
func TestAgainstGcov(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		path, lines := filepath.Join(t.TempDir(), "random.c"), randomProgram(seed)
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		wantedCalls, wantedLines := runGcov(t, path)
		atBothLevels(t, fmt.Sprint(seed), func(t *testing.T, optimize bool) {
			_, section := cover(t, path, optimize)
			if got := callsOf(section); !maps.Equal(got, wantedCalls) {
				t.Errorf("got the calls %v, want %v", got, wantedCalls)
			}
			got := map[uint32]uint64{}
			for _, line := range section.Lines {
				got[line.Number] = line.Count
			}
			for number, want := range wantedLines {
				if text := lines[number-1]; got[number] != want && strings.ContainsAny(text, ";(") && !strings.Contains(text, "// gcov") {
					t.Errorf("line %d, %s: got %d, want %d", number, text, got[number], want)
				}
			}
		})
	}
}

func runGcov(t *testing.T, path string) (calls map[string]uint64, lines map[uint32]uint64) {
	command := exec.Command("sh", "-c", "gcc -w --coverage random.c -o random && ./random && gcov --stdout --json-format *.gcda")
	command.Dir, command.Stderr = filepath.Dir(path), os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var report struct {
		Files []struct {
			Functions []struct {
				Name  string
				Count uint64 `json:"execution_count"`
			}
			Lines []struct {
				Number uint32 `json:"line_number"`
				Count  uint64
			}
		}
	}
	if err := json.Unmarshal(output, &report); err != nil || len(report.Files) != 1 {
		t.Fatalf("%v in %s", err, output)
	}
	calls, lines = map[string]uint64{}, map[uint32]uint64{}
	for _, f := range report.Files[0].Functions {
		calls[f.Name] = f.Count
	}
	for _, line := range report.Files[0].Lines {
		lines[line.Number] = line.Count
	}
	return calls, lines
}

// generator writes functions whose control flow follows a sequence of random numbers, and which longjmp and exit.
type generator struct {
	*rand.Rand
	lines []string
	// function is the number of the one being written, which may call those before it.
	function, labels int
}

func randomProgram(seed uint64) []string {
	const functions = 12
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.line("#include <setjmp.h>\n#include <stdlib.h>\nstatic jmp_buf back;\nstatic unsigned state = 1, rounds, sum;")
	g.line("static unsigned next(void) {\nstate = state * 1664525 + 1013904223;\nreturn state >> 16;\n}")
	for ; g.function < functions; g.function++ {
		g.line("void f%d(void) {\nunsigned i1 = 0, i2 = 0, i3 = 0;", g.function)
		g.block(3, false)
		g.line("}")
	}
	g.line("static void attempt(void (*f)(void))\n{\nif (!setjmp(back)) f(); // gcov counts both returns\n}")
	g.line("static void finish(void) {\nif (++rounds == 300)\nexit(0);\n}\nint main(void) {\nwhile (rounds < 1000) {")
	for i := range functions - 1 {
		g.line("attempt(f%d);", i+1)
	}
	g.line("finish();\n}\n}")
	return g.lines
}

func (g *generator) line(format string, args ...any) {
	g.lines = append(g.lines, strings.Split(fmt.Sprintf(format, args...), "\n")...)
}

func (g *generator) condition() string {
	test := fmt.Sprintf("next() %% %d", 2+g.IntN(4))
	switch g.IntN(5) {
	case 0:
		return test + " && !(" + g.condition() + ")"
	case 1:
		return "!(" + test + ") || " + g.condition()
	}
	return test + " == 0"
}

func (g *generator) block(depth int, inLoop bool) {
	for range 1 + g.IntN(3) {
		g.line("sum += %d;", 1+g.IntN(99))
		if depth > 0 {
			g.compound(depth, inLoop)
		}
		switch kind := g.IntN(12); {
		case kind == 0 && g.function > 0:
			g.line("if (next() %% 4 == 0)\nf%d();", g.IntN(g.function))
		case kind == 1:
			g.line("if (next() %% 16 == 0)\n%s;", []string{"return", "longjmp(back, 1)"}[g.IntN(2)])
		case kind <= 3 && inLoop:
			g.line("if (%s)\n%s;", g.condition(), []string{"break", "continue"}[g.IntN(2)])
		case kind == 4:
			g.line("sum += %s ? next() : 3;", g.condition())
		}
	}
	g.line("sum ^= state;")
}

func (g *generator) compound(depth int, inLoop bool) {
	around := func(before string, inLoop bool, after string) {
		g.line("%s", before)
		g.block(depth-1, inLoop)
		g.line("%s", after)
	}
	g.labels++
	switch label := g.labels; g.IntN(9) {
	case 0:
		around("if ("+g.condition()+") {", inLoop, "}")
	case 1:
		around("if ("+g.condition()+") {", inLoop, "}")
		around("else {", inLoop, "}")
	case 2:
		around(fmt.Sprintf("for (i%d = 0; i%[1]d < 3; i%[1]d++) {", depth), true, "}")
	case 3:
		around("while (next() % 2 && ("+g.condition()+")) {", true, "}")
	case 4:
		around("do {", true, "} while (next() % 3 == 0);")
	case 5:
		around("switch (next() % 5) {\ncase 0:\ncase 3:", inLoop, []string{"break;", ""}[g.IntN(2)])
		g.line("%s", []string{"", "case 2:\nbreak;", "case 2:\ncase 4:\nbreak;"}[g.IntN(3)])
		around("case 1:", inLoop, "}")
	case 6:
		g.line("if (%s)\ngoto inside%d;", g.condition(), label)
		around("while (next() % 3 == 0) {", true, fmt.Sprintf("inside%d:\nsum++;\n}", label))
	case 7:
		g.line("for (i%d = 0; i%[1]d < next() %% 8; i%[1]d++) if (next() %% 2) sum++;", depth)
	}
}
