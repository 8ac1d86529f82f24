package instrument_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/driver"
)

// cover runs a program, which must succeed and have counts of no other file.
func cover(t *testing.T, path string, optimize bool) (*driver.Coverage, *lcov.Section) {
	t.Helper()
	language, _ := driver.LanguageOf(path)
	inputs, streams := []driver.Input{{Path: path, Language: language}}, driver.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	options := driver.Options{CPU: driver.HostCPU, Optimize: optimize, OpenMP: language.Name == "c", Verify: true, FrontEndFlags: []string{"-w", "-std=c++17"}}
	session, err := driver.NewSession(options, streams, inputs)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	coverage, err := session.Cover(inputs, nil, streams)
	if err != nil {
		t.Fatal(err)
	}
	if absolute, _ := filepath.Abs(path); coverage.Status != 0 || !slices.Equal(coverage.Paths(), []string{absolute}) {
		t.Fatalf("status %d, and counts of %v", coverage.Status, coverage.Paths())
	}
	return coverage, coverage.Trace.Files()[0].Sections[0]
}

func atBothLevels(t *testing.T, name string, test func(t *testing.T, optimize bool)) {
	t.Run(name+"/O0", func(t *testing.T) { test(t, false) })
	t.Run(name+"/O2", func(t *testing.T) { test(t, true) })
}

// TestFiles checks programs against their comments. After //= come a line's count and,
// in brackets, the ways of each decision. A line without one must have no record.
func TestFiles(t *testing.T) {
	for _, name := range []string{"statements.c", "labels.c", "instances.cpp", "nests.c", "endings.c", "threads.c", "objects.cpp", "kernels.cu", "sum.bril"} {
		atBothLevels(t, name, func(t *testing.T, optimize bool) { checkFile(t, filepath.Join("testdata", name), optimize) })
	}
}

func checkFile(t *testing.T, path string, optimize bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, section := cover(t, path, optimize)
	got, wantedCalls := describeLines(section), map[string]uint64{}
	for i, line := range strings.Split(string(text), "\n") {
		if list, isCalls := strings.CutPrefix(strings.TrimLeft(line, "/#"), " calls:"); isCalls {
			for pair := range slices.Chunk(strings.Fields(strings.ReplaceAll(list, ",", "")), 2) {
				wantedCalls[pair[0]], _ = strconv.ParseUint(pair[1], 10, 64)
			}
		}
		_, want, _ := strings.Cut(line, "//= ")
		want, needsOptimizer := strings.CutSuffix(want, " if optimized")
		if found := got[uint32(i+1)]; found != want && (optimize || !needsOptimizer) {
			t.Errorf("%s:%d: got %q, want %q", path, i+1, found, want)
		}
	}
	if got := callsOf(section); !maps.Equal(got, wantedCalls) {
		t.Errorf("got the calls %v, want %v", got, wantedCalls)
	}
}

func callsOf(section *lcov.Section) map[string]uint64 {
	calls := map[string]uint64{}
	for _, f := range section.Functions {
		calls[f.Name] = f.Count
	}
	return calls
}

func describeLines(section *lcov.Section) map[uint32]string {
	lines := map[uint32]string{}
	for _, line := range section.Lines {
		lines[line.Number] = fmt.Sprint(line.Count)
	}
	for _, branch := range section.Branches {
		count := fmt.Sprint(branch.Count)
		if branch.Skipped {
			count = "-"
		}
		if branch.Number == 0 {
			lines[branch.Line] += " [" + count + "]"
		} else {
			lines[branch.Line] = strings.TrimSuffix(lines[branch.Line], "]") + " " + count + "]"
		}
	}
	return lines
}

func TestLoops(t *testing.T) {
	coverage, section := cover(t, "testdata/loops.c", true)
	want := []counts.LoopTotal{
		{Line: 3, Column: 3, LastLine: 8, Entries: 1, Iterations: 3},
		{Line: 5, Column: 5, LastLine: 6, Entries: 3, Iterations: 12},
		{Line: 7, Column: 5, LastLine: 8, Entries: 3, Iterations: 6},
		{Line: 10, Column: 3, LastLine: 11, Entries: 1, Iterations: 7},
		{Line: 13, Column: 3, LastLine: 14, Entries: 1, Iterations: 5},
	}
	if got := coverage.Loops(section.Path); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
