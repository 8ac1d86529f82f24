package predict

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/model"
)

var rounds = flag.Int("rounds", 40, "how many damaged copies of each case to try")

func readModel(t *testing.T, text string) *model.Model {
	t.Helper()
	m, err := model.Read("model", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func analyse(m *model.Model, text string, ignoreUnknown bool) (*Report, error) {
	l, err := listing.Read("a.s", text, nil)
	if err != nil {
		return nil, err
	}
	report := NewReport(m)
	return report, report.Add(l, ignoreUnknown)
}

// A case is a paragraph of testdata/cases.txt, which explains it.
type testCase struct{ name, model, code, want string }

func readCases(t *testing.T) (cases []testCase) {
	for _, paragraph := range strings.Split(readFile(t, "testdata/cases.txt"), "\n\n")[1:] {
		lines := strings.Split(strings.TrimSpace(paragraph), "\n")
		cpu, want, _ := strings.Cut(lines[1], " => ")
		cases = append(cases, testCase{lines[0], "include " + strings.ReplaceAll(cpu, "; ", "\n"), strings.Join(lines[2:], "\n"), want})
	}
	return cases
}

func TestCases(t *testing.T) {
	for _, c := range readCases(t) {
		report, err := analyse(readModel(t, c.model), c.code, false)
		if message, isError := strings.CutPrefix(c.want, "error "); isError || err != nil {
			if err == nil || !isError || !strings.Contains(err.Error(), message) {
				t.Errorf("%s: got %v, want %s", c.name, err, c.want)
			}
			continue
		}
		l := &report.Loops[0]
		figures := map[string]float64{
			"cycles": l.Cycles, "ports": l.Throughput, "front": l.FrontEnd, "path": l.CriticalPath, "carried": l.LoopCarried,
			"without": l.Without, "chains": float64(len(l.Chains)),
		}
		for want := range strings.SplitSeq(c.want, ", ") {
			var holds bool
			name, value, _ := strings.Cut(want, " ")
			least, isLeast := strings.CutPrefix(value, "> ")
			if number, err := strconv.ParseFloat(least, 64); err != nil {
				holds = name == "says" && strings.Contains(report.Text(), value)
			} else if got, known := figures[name]; known {
				holds = isLeast && got > number || !isLeast && got == number
			}
			if !holds {
				t.Errorf("%s: want %s in\n%s", c.name, want, report.Text())
			}
		}
	}
}

func TestIgnoredInstructionsAreMarked(t *testing.T) {
	report, err := analyse(readModel(t, "include znver3"), "frob \x1b\"%rax\nimulq %rax, %rax\nvaddpd %zmm0, %zmm1, %zmm1", true)
	if err != nil {
		t.Fatal(err)
	}
	if text := report.Text(); strings.Count(text, "(unknown)") != 2 || !strings.Contains(text, "unknown instructions is left out") || strings.Contains(text, "\x1b") {
		t.Errorf("got\n%s", text)
	}
	if dot := report.Dot(); !strings.Contains(dot, `[label="1: frob ?\"%rax"]`) || !strings.Contains(dot, "i0_1 -> i0_1") {
		t.Errorf("got\n%s", dot)
	}
}

// longLoop has as many chains through registers and memory as fit.
func longLoop(instructions int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for range instructions / 3 {
		r := random.IntN(16)
		fmt.Fprintf(&text, "vmulsd %d(%%rsi), %%xmm%d, %%xmm%d\n", 8*random.IntN(1000), random.IntN(16), r)
		fmt.Fprintf(&text, "vaddsd %%xmm%d, %%xmm%d, %%xmm%d\n", random.IntN(16), r, r)
		fmt.Fprintf(&text, "vmovsd %%xmm%d, %d(%%rsi)\n", r, 8*random.IntN(1000))
	}
	return text.String() + "addq $8, %rsi\ncmpq %rsi, %rdi\njne .L1\n"
}

func TestLongLoop(t *testing.T) {
	report, err := analyse(readModel(t, "include znver4"), longLoop(2000), false)
	if err != nil {
		t.Fatal(err)
	}
	if l := &report.Loops[0]; l.LoopCarried < l.CriticalPath/2 || l.Cycles > l.LoopCarried+l.Throughput {
		t.Errorf("%v cycles, with a chain of %v and a critical path of %v", l.Cycles, l.LoopCarried, l.CriticalPath)
	}
}

func mutate(random *rand.Rand, text string) string {
	const alphabet = "\n\t ,()[]{}!#%$*+-.:;\"/|=09xzv"
	for range 1 + random.IntN(3) {
		from := random.IntN(len(text) + 1)
		to := min(len(text), from+random.IntN(6))
		text = text[:from] + []string{"", string(alphabet[random.IntN(len(alphabet))]), text[to:min(len(text), to+8)]}[random.IntN(3)] + text[to:]
	}
	return text
}

func TestDamagedInputIsRefusedOrGivesSoundFigures(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, c := range readCases(t) {
		m := readModel(t, c.model)
		for range *rounds {
			text := mutate(random, c.code)
			if report, err := analyse(m, text, true); err == nil {
				checkSound(t, report, text)
			}
		}
	}
	const small = "name s\narchitecture x86-64\nports A B\ndispatch 2\nretire 2\nwindow 9\nscheduler 2+1 A B\nfeatures binds-ports\n" +
		"cost latency=3 slots=2 ports=2*A|B:1.5+B\n r64,r64: imul add\n"
	for range *rounds * 50 {
		text := mutate(random, small)
		if m, err := model.Read("small", text); err == nil {
			if report, err := analyse(m, "imulq %rax, %rax\naddq %rax, %rcx", true); err == nil {
				checkSound(t, report, text)
			}
		}
	}
}

func checkSound(t *testing.T, report *Report, input string) {
	t.Helper()
	for _, l := range report.Loops {
		if math.IsInf(l.Cycles, 0) || !(l.Cycles >= max(l.Throughput, l.FrontEnd, l.LoopCarried, l.Without) && l.Without > 0) {
			t.Fatalf("%q gave\n%s", input, report.Text())
		}
	}
}
