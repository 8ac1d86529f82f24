package flow

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril/briltest"
)

// TestSampleTrace compares with another tool's results, which call the entry __b0 and add a block before it.
func TestSampleTrace(t *testing.T) {
	programs := briltest.Corpus(t, "benchmarks/core/reverse.bril")
	sample, err := os.ReadFile("../../../shared/samples/dataflow-trace.txt")
	if err != nil {
		t.Skip("needs ../shared")
	}
	text := strings.ReplaceAll(strings.Join(strings.Fields(string(sample)), " "), "__b0", "entry")
	dominators, frontiers, _ := strings.Cut(text, "(dominance_frontier")
	main := briltest.Parse(t, "reverse.bril", programs[0].Text).Functions[0]
	for analysis, find := range map[string]func(block string) []string{
		"dominators": func(block string) []string {
			return regexp.MustCompile(`\(` + block + ` \(\(instructions.*?\(block_end \(Some \((.*?)\)`).FindStringSubmatch(dominators)
		},
		"frontiers": func(block string) []string {
			return regexp.MustCompile(`\(` + block + ` \((.*?)\)`).FindStringSubmatch(frontiers)
		},
	} {
		s := analyse(t, analysis, main)
		for i, block := range s.blocks {
			want := strings.Fields(strings.ReplaceAll(find(block.Name)[1], "_special_entry_for_ssa", ""))
			got := s.names(s.Blocks[i].In)
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("%s of %s: got %q, want %q", analysis, block.Name, got, want)
			}
		}
	}
}

// TestTracesEndInTheResult also writes every form of output for every program of the corpus.
func TestTracesEndInTheResult(t *testing.T) {
	for _, c := range slices.Concat(briltest.Corpus(t, "benchmarks/float"), briltest.Corpus(t, "test/interp")) {
		for _, source := range briltest.Parse(t, c.Path, c.Text).Functions {
			f, err := FromBril(source)
			if err != nil {
				t.Fatal(err)
			}
			for _, analysis := range Analyses() {
				if err := checkTrace(analysis.Run(f, Options{Trace: true})); err != nil {
					t.Errorf("%s, %s of @%s: %v", c.Name, analysis.Name, f.Name, err)
				}
			}
		}
	}
}

func checkTrace(r *Result) error {
	waiting, last := r.Worklist, map[int]Step{}
	for i, step := range r.Steps {
		if step.Block != waiting[0] || len(step.Worklist) != len(waiting)-1+len(step.Queued) {
			return fmt.Errorf("step %d does not follow from the worklist before it", i+1)
		}
		waiting, last[step.Block] = step.Worklist, step
	}
	for i, block := range r.Blocks {
		if r.IsSolved(i) && (!slices.Equal(r.answer(slices.Clone(last[i].In)), block.In) || !slices.Equal(r.answer(slices.Clone(last[i].Out)), block.Out)) {
			return fmt.Errorf("the last visit to %s is not its result", r.name(i))
		}
	}
	results := []*Result{r}
	if len(waiting) > 0 || !strings.Contains(Text(results), "fixpoint after") || !strings.HasSuffix(Dot(results), "}\n") {
		return fmt.Errorf("the trace does not end:\n%s", Text(results))
	}
	_, err := json.Marshal(JSON(results))
	return err
}

func TestLongChain(t *testing.T) {
	const blocks = 10_000
	var text strings.Builder
	text.WriteString("@main(n: int, p: bool) {\n")
	for i := range blocks {
		fmt.Fprintf(&text, ".b%d: v%d: int = add n n; br p .b%d .b%d;\n", i, i, i+1, i/2*2)
	}
	fmt.Fprintf(&text, ".b%d: print v0; }", blocks)
	main := briltest.Parse(t, "chain.bril", text.String()).Functions[0]
	for analysis, want := range map[string]string{"live": "{n, p, v0}", "available": "{add n n}", "frontiers": "{b9998}", "loops": "{b9998}"} {
		if s := analyse(t, analysis, main); s.spell(s.Blocks[blocks-1].In) != want {
			t.Errorf("%s: got %s, want %s", analysis, s.spell(s.Blocks[blocks-1].In), want)
		}
	}
}
