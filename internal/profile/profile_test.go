package profile

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	runtimepprof "runtime/pprof"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
)

// fromStacks makes a profile of stacks such as "main>work", with their milliseconds.
// A function's file is NAME.c, and it calls from the line that is its depth.
func fromStacks(t *testing.T, stacks []string, milliseconds ...int64) *Profile {
	cpu := &pprof.ValueType{Type: "cpu", Unit: "milliseconds"}
	source := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: 10}
	for i, stack := range stacks {
		sample := &pprof.Sample{Value: []int64{milliseconds[i] / 10, milliseconds[i]}}
		for depth, name := range slices.Backward(strings.Split(stack, ">")) {
			function := &pprof.Function{Name: name, Filename: name + ".c", StartLine: 1}
			if strings.HasPrefix(name, "std") {
				function.Filename = "/usr/bin/../lib/gcc/12/../../../include/c++/12/vector"
			}
			sample.Location = append(sample.Location, &pprof.Location{Line: []pprof.Line{{Function: function, Line: int64(depth + 1)}}})
		}
		source.Sample = append(source.Sample, sample)
	}
	p, err := New(source, "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

// The figures are those that Racket's profiler gives for this stack.
func TestRecursionIsCountedOnce(t *testing.T) {
	expectText(t, fromStacks(t, []string{"A>B>B>B>A"}, 600).GraphText(), `
Profiling results
-----------------
  Total cpu time observed: 600ms
  Number of samples taken: 60 (once every 10ms)

========================================================================
                                  Caller
 Idx        Total         Self  Name+src                          Local%
          ms(pct)      ms(pct)    Callee
========================================================================
                                  B [2]                            50.0%
 [1]  600(100.0%)  600(100.0%)  A A.c:1
                                  B [2]                            50.0%
------------------------------------------------------------------------
                                  A [1]                            33.3%
                                  B [2]                            66.7%
 [2]  600(100.0%)      0(0.0%)  B B.c:1
                                  B [2]                            66.7%
                                  A [1]                            33.3%
------------------------------------------------------------------------
`)
}

func TestGraphHoldsNamelessFunctionsAndLongSources(t *testing.T) {
	p := fromStacks(t, []string{"main>"}, 600)
	p.Functions[0].File = strings.Repeat("directory/", 9) + "main.c"
	text := p.GraphText()
	_, table, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(table) {
		if len(line)-1 > strings.Index(table, "\n") {
			t.Errorf("this is wider than the rule: %s", line)
		}
	}
	if !strings.Contains(text, "??? [2]") {
		t.Error(text)
	}
}

func TestOrderAndHiding(t *testing.T) {
	// rare is minor, but small is all of what tiny does.
	p := fromStacks(t, []string{"main>leaf", "main>middle>leaf", "main>other", "main>rare", "main>tiny>small"}, 6000, 1000, 2900, 50, 50)
	var order []string
	for line := range strings.Lines(p.GraphText()) {
		if fields := strings.Fields(line); len(fields) == 5 && fields[0][0] == '[' {
			order = append(order, fields[3])
		}
	}
	expectText(t, strings.Join(order, " "), "main other middle tiny leaf small")
	if text := p.GraphText(); !strings.Contains(text, "1 of 7 hidden") || strings.Contains(text, "rare") {
		t.Error(text)
	}
}

func TestTablesAndFoldedStacks(t *testing.T) {
	p := fromStacks(t, []string{"main>_ZN3geo4normEPKdi>stdpush", "main>a;b\x1b", "main>a;b\x1b"}, 1500, 200, 300)
	expectText(t, p.Folded(), "main;a:b? 50\nmain;geo::norm;stdpush 150\n")
	expectText(t, p.Text(2, func(path string) []string { return map[string][]string{"a;b?.c": {"", "\tx  = 1;"}}[path] }), `
2 s of cpu time in 200 samples.

     self            total         function  source
    1.5 s  75.0%     1.5 s  75.0%  stdpush   /usr/include/c++/12/vector:1
   500 ms  25.0%    500 ms  25.0%  a;b?      a;b?.c:1

     self            total         line                   code
    1.5 s  75.0%     1.5 s  75.0%  _ZN3geo4normEPKdi.c:2  in geo::norm
   500 ms  25.0%    500 ms  25.0%  a;b?.c:2               x = 1;
`)
}

func TestShortName(t *testing.T) {
	long := "<std::basic_string<char, std::char_traits<char>, std::allocator<char> > >"
	for name, want := range map[string]string{
		strings.Repeat("folder/", 9) + "pkg.(*T).Read": "pkg.(*T).Read",
		"vector<int>::size":                            "vector<int>::size",
		"vector" + long + "::size":                     "vector<>::size",
		"stream" + long + "::operator<<":               "stream<>::operator<<",
		"pointer" + long + "::operator->":              "pointer<>::operator->",
	} {
		expectText(t, ShortName(name), want)
	}
}

// Whatever the cycles, every function is placed once, its shares add up to its total, and the tree's children fit in their parent.
func TestRandomStacks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var stacks []string
		var values []int64
		for range 1 + random.IntN(12) {
			names := make([]string, 1+random.IntN(8))
			for i := range names {
				names[i] = string(rune('a' + random.IntN(7)))
			}
			stacks, values = append(stacks, strings.Join(names, ">")), append(values, 1+random.Int64N(100))
		}
		p := fromStacks(t, stacks, values...)
		g := p.graph()
		if order := slices.Sorted(slices.Values(g.layered())); len(slices.Compact(order)) != len(p.Functions) {
			t.Fatalf("%v: the order is %v", stacks, order)
		}
		for i, links := range slices.Concat(g.callers, g.callees) {
			rest := float64(g.costs[i%len(g.costs)].Total)
			for _, l := range links {
				rest -= l.own
			}
			if max(rest, -rest) > 1e-9 {
				t.Fatalf("%v: the shares of function %d miss its total by %g", stacks, i%len(g.costs), rest)
			}
		}
		room := []int64{p.Total}
		for _, node := range p.Tree(10) {
			if room[node.Depth] -= node.Value; room[node.Depth] < 0 {
				t.Fatalf("%v: the tree is %v", stacks, p.Tree(10))
			}
			room = append(room[:node.Depth+1], node.Value)
		}
	}
}

var kept []byte

func TestGoHeapProfile(t *testing.T) {
	kept = make([]byte, 64<<20)
	runtime.GC()
	var zipped, plain bytes.Buffer
	if err := runtimepprof.Lookup("heap").WriteTo(&zipped, 0); err != nil {
		t.Fatal(err)
	}
	source, err := Parse(zipped.Bytes())
	if err != nil || source.WriteUncompressed(&plain) != nil {
		t.Fatal(err)
	}
	if source, err = Parse(plain.Bytes()); err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[string]string{"": "inuse_space", "alloc_space": "alloc_space"} {
		p, err := New(source, kind)
		if err != nil {
			t.Fatal(err)
		}
		summary := p.Summary()
		i := slices.IndexFunc(summary.Functions, func(f FunctionSummary) bool { return strings.HasSuffix(f.Name, ".TestGoHeapProfile") })
		if p.Kind != want || i < 0 || p.Amount(summary.Functions[i].Self) != "64 MiB" || !strings.HasSuffix(summary.Functions[i].File, "profile_test.go") {
			t.Errorf("%q: %s", kind, p.Text(3, func(string) []string { return nil }))
		}
	}
	runtime.KeepAlive(kept)
	for size := range 200 {
		if _, err := Parse(zipped.Bytes()[:size]); err == nil {
			t.Errorf("the first %d bytes pass for a profile", size)
		}
	}
}
