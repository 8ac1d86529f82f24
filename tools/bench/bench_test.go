package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRatiosAndTheirMean(t *testing.T) {
	row := func(name string, whet, clang time.Duration) comparison {
		return comparison{name, []cost{{cpu: whet * time.Second}, {cpu: clang * time.Second}, {cpu: 3 * clang * time.Second}}}
	}
	b := bench{compilers: [][]string{{"whet"}, {"clang"}, {"gcc"}}, running: []comparison{row("a", 8, 1), row("b", 1, 2)}}
	if text := b.report(); !regexp.MustCompile(`a +8.000 +1.000 +8.000 +3.000\nb +1.000 +2.000 +0.500 +3.000\ngeometric mean +2.000 +3.000\n$`).MatchString(text) {
		t.Error(text)
	}
}

func TestSidesAlternateAndTheLeastCounts(t *testing.T) {
	var order strings.Builder
	times := []time.Duration{5, 9, 7, 3, 4, 8}
	got, err := compare("", 2, 3, func(side int) (cost, error) {
		order.WriteByte("wc"[side])
		return cost{cpu: times[order.Len()-1]}, nil
	})
	if err != nil || order.String() != "wccwwc" || !slices.Equal(got.costs, []cost{{cpu: 3}, {cpu: 7}}) {
		t.Error(order.String(), got, err)
	}
}

func TestManifest(t *testing.T) {
	whet := filepath.Join(t.TempDir(), "whet")
	if output, err := exec.Command("go", "build", "-o", whet, "../../cmd/whet").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var out strings.Builder
	err := run([]string{"-whet", whet, "-runs", "1", "-compiles", "1", "-whet-flags", "-O2 -DSIDE=1", "-clang-flags", "-O2 -DSIDE=2", "testdata/bench.json"}, &out)
	if err == nil || err.Error() != "unequal: the outputs of unequal differ" {
		t.Errorf("got error %v", err)
	}
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^([a-z][a-z. ]*?) +\d+\.\d{3} `).FindAllStringSubmatch(out.String(), -1) {
		if match[1] != "geometric mean" {
			names = append(names, match[1])
		}
	}
	if got, want := strings.Join(names, ","), "reads open bench.json,reads,unequal,library,reads,unequal,library"; got != want {
		t.Errorf("got rows %s, want %s in\n%s", got, want, &out)
	}

	for _, mode := range []string{profiling, probes} {
		out.Reset()
		err = run([]string{"-whet", whet, "-overhead", mode, "-runs", "1", "-only", "reads", "testdata/bench.json"}, &out)
		if err != nil || !regexp.MustCompile(`plain +ratio\nreads open bench.json( +\d+\.\d{3}){3}\n`).MatchString(out.String()) {
			t.Errorf("with %s, got %v and\n%s", mode, err, &out)
		}
	}
}

func TestManifestErrors(t *testing.T) {
	for text, want := range map[string]string{
		`[{"source": ["a.c"]}]`: `unknown field "source"`,
		`[{"name": "a"}]`:       "program 1 has no sources",
		`[]`:                    "no program to time",
	} {
		path := filepath.Join(t.TempDir(), "bench.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readManifest(path, regexp.MustCompile("")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
