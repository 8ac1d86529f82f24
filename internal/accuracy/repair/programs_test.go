package repair_test

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/whet-compiler/whet/internal/cli"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/exectest"
)

var all = flag.Bool("all", false, "study every program, and those of ../shared/corpus")

const corpus = "../../../../shared/corpus"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whet": func() { os.Exit(cli.Main(os.Args)) }})
}

func clang(t *testing.T) string {
	t.Helper()
	path, err := driver.FindClang()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScripts(t *testing.T) {
	path := clang(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// Without a cache, every link would compile the runtime.
			cache, err := os.UserCacheDir()
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("WHET_CLANG", path)
			return err
		},
	})
}

// programs returns the sources that some patterns match. Without -all, it keeps only the quick ones.
func programs(patterns []string, quick ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, matches...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !*all && !slices.Contains(quick, filepath.Base(path)) })
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// results builds a program with clang, which must not warn, and runs it. CUDA needs whet itself.
func results(t *testing.T, directory, name string) []string {
	if filepath.Ext(name) == ".cu" {
		return strings.Fields(exectest.Setting{Directory: directory}.Output(t, "whet", "run", "-Wall", "-Werror", name))
	}
	exectest.Setting{Directory: directory}.Output(t, clang(t), "-O1", "-Wall", "-Werror", name, "-o", "program", "-lm", "-lstdc++")
	return strings.Fields(exectest.Setting{Directory: directory}.Output(t, "./program"))
}

// misses lists the results that are further from their true values than the line of each allows.
func misses(t *testing.T, results []string, truths string) (missed []string) {
	lines := strings.Split(strings.TrimSpace(truths), "\n")
	if len(lines) != len(results) {
		t.Fatalf("%d results for %d true values", len(results), len(lines))
	}
	for i, line := range lines {
		var numbers []float64
		for _, field := range append(strings.Fields(line), strings.TrimPrefix(results[i], "-nan")) {
			number, _ := strconv.ParseFloat(field, 64) // what is no number is 0, which no truth is
			numbers = append(numbers, number)
		}
		if truth, tolerance, got := numbers[0], numbers[1], numbers[2]; !(math.Abs(got-truth) <= tolerance*math.Abs(truth)) {
			missed = append(missed, results[i]+" for "+line)
		}
	}
	return missed
}

// TestPatchedProgramsMeetTheirTruths compares with values that mpmath has computed from the formulas, with 400 bits.
func TestPatchedProgramsMeetTheirTruths(t *testing.T) {
	for _, path := range programs([]string{"testdata/unstable/*.c*", corpus + "/unstable/*.c"}, "helpers.c", "sums.c", "single.c", "generic.cpp") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			directory, name, source := t.TempDir(), filepath.Base(path), read(t, path)
			truths := read(t, strings.TrimSuffix(path, filepath.Ext(path))+".truth")
			if err := os.WriteFile(filepath.Join(directory, name), []byte(source), 0o644); err != nil {
				t.Fatal(err)
			}
			if *all && len(misses(t, results(t, directory, name), truths)) == 0 {
				t.Fatal("it needs no patch")
			}
			diff := exectest.Setting{Directory: directory}.Output(t, "whet", "improve", "--verify", "--diff", name)
			if read(t, filepath.Join(directory, name)) != source {
				t.Fatal("the source has changed")
			}
			exectest.Setting{Directory: directory, Input: diff}.Output(t, "patch", "-p1", "--fuzz=0")
			if missed := misses(t, results(t, directory, name), truths); len(missed) > 0 {
				t.Errorf("got %s, with\n%s", strings.Join(missed, "; "), diff)
			}
			if *all {
				exectest.Setting{Directory: directory}.Output(t, "whet", "improve", "--fail-above", "10", name)
			}
		})
	}
}

func TestSoundProgramsHaveNoFindings(t *testing.T) {
	for _, path := range programs([]string{"testdata/sound/*.c*", corpus + "/programs/*.c*"}, "tricks.c", "mixed.c") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if output := exectest.Output(t, "whet", "improve", "--verify", path); !strings.Contains(output, "Nothing loses more than 10 bits") {
				t.Error(output)
			}
		})
	}
}
