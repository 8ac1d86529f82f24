package interp_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/bril/interp"
)

func run(p *bril.Program, args ...string) (output string, count int64, err error) {
	var out strings.Builder
	count, err = interp.Run(p, args, &out)
	return out.String(), count, err
}

// throughJSON takes a program the way that the corpus's commands do.
func throughJSON(t *testing.T, c briltest.Case) *bril.Program {
	return briltest.Parse(t, "<stdin>", string(briltest.Parse(t, c.Path, c.Text).JSON(false)))
}

func TestCorpusOutputsAndCounts(t *testing.T) {
	for _, c := range slices.Concat(briltest.Corpus(t, "benchmarks"), briltest.Corpus(t, "test/interp")) {
		want, ok := c.Expected(".out")
		if !ok {
			continue
		}
		got, count, err := run(throughJSON(t, c), c.Args...)
		if err != nil || got != want {
			t.Errorf("%s: %v, printed %.200q, want %.200q", c.Name, err, got, want)
		}
		if want, ok := c.Count(); ok && count != want {
			t.Errorf("%s: counted %d, want %d", c.Name, count, want)
		}
	}
}

func TestCorpusErrors(t *testing.T) {
	for _, c := range briltest.Corpus(t, "test/interp-error") {
		want, _ := c.Expected(".err")
		_, _, err := run(throughJSON(t, c), c.Args...)
		if failure, ok := errors.AsType[*interp.Error](err); !ok || failure.Error()+"\n" != want {
			t.Errorf("%s: got %v, want %s", c.Name, err, want)
		}
	}
}

func TestCorpusImports(t *testing.T) {
	for _, c := range briltest.Corpus(t, "test/linking") {
		var directories []string
		for _, directory := range c.Args {
			directories = append(directories, filepath.Join(filepath.Dir(c.Path), directory))
		}
		for _, p := range []*bril.Program{briltest.Parse(t, c.Path, c.Text), throughJSON(t, c)} {
			linked, err := bril.Link(p, directories)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := c.Expected(".out")
			if got, _, err := run(linked); err != nil || got != want {
				t.Errorf("%s: %v, printed %q, want %q", c.Name, err, got, want)
			}
		}
	}
}

func TestRandomProgramsAreValid(t *testing.T) {
	for seed := range uint64(300) {
		p, args := briltest.Random(seed)
		if err := bril.Check(p).Err(); err != nil {
			t.Fatal(err)
		}
		if _, _, err := run(p, args...); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
