package overview

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/predict"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/profile"
	"github.com/whet-compiler/whet/internal/profile/loops"
)

const millisecond = 1e6

// observations are of a second at 2 GHz: 60% in a loop at line 10, 30% in sin from line 20, and 10% at line 30.
// Each part spells the file's path in its own way.
func observations(t *testing.T) *Observations {
	inLoop := profile.Frame{Line: 11}
	seen := &Observations{
		Directory: "/project", Sources: []string{"./a.c"}, Runs: []string{"for one thing", "for another"}, Gigahertz: 2, Model: &predict.Report{},
		Profile: &profile.Profile{
			Total: 1000 * millisecond, Count: 500,
			Functions: []profile.Function{{Name: "step", File: "a.c", Line: 5}, {Name: "sin"}},
			Samples: []profile.Sample{
				{Value: 600 * millisecond, Stack: []profile.Frame{inLoop}},
				{Value: 300 * millisecond, Stack: []profile.Frame{{Line: 20}, {Function: 1}}},
				{Value: 100 * millisecond, Stack: []profile.Frame{{Line: 30}}},
			},
		},
		Loops: []*loops.Loop{{
			Loop: &listing.Loop{}, Self: 600 * millisecond, Total: 600 * millisecond, Iterations: 300e6, Frames: map[profile.Frame]int64{inLoop: 1},
			Prediction: predict.Loop{File: "src/../a.c", Line: 10, Source: "a.c:10", Cycles: 4, Verdict: predict.Verdict{Bottleneck: "a chain takes 4 cycles", Advice: "Split it."}},
		}},
		Trace: new(lcov.Trace),
	}
	err := seen.Trace.Add(&lcov.Section{
		Path: "/project/a.c", Functions: []lcov.Function{{Name: "_Z5sparev", Line: 41}},
		Lines: []lcov.Line{{Number: 20, Count: 10e6}, {Number: 35}, {Number: 41}, {Number: 43}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

func TestAdvice(t *testing.T) {
	seen := observations(t)
	seen.Failure = "exited with status 3"
	seen.Accuracy = &repair.Report{Findings: []repair.Finding{
		{File: "a.c", Line: 20, Bits: 31.4, Explanation: "it cancels", Fix: &repair.Fix{Diff: "-", Bits: 0.8, Seconds: 0.05}},
	}}
	const want = `1. The program exited with status 3.
   Everything here is about what ran until then.
2. Fix a.c:20, which loses up to 31 bits.
   Cause: it cancels. The patch leaves at most 1 bit, for about 5% more time.
3. Speed up the loop at a.c:10 in step, which takes 60% of the time.
   The limit is that a chain takes 4 cycles. Split it.
4. Speed up a.c:20 in step, which takes 30% of the time.
   Most of that is in calls to sin. The line runs 10000000 times, at 30 ns each.
5. Test or remove what never ran: 3 of 4 lines.
   The longest stretch is spare at a.c:41, which is never called.

The program was run 2 times, with the same arguments and standard input: for one thing, and for another.
`
	o := New(seen)
	if got := o.Text(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if line := o.Files[0].Lines[20]; len(o.Files) != 1 || line.Self != 0.3 || *line.Count != 10e6 || line.Bits != 31.4 || o.Loops[0].MeasuredCycles != 4 {
		t.Errorf("got %d files, line %+v, loop %+v", len(o.Files), line, o.Loops[0])
	}
}

func TestAdviceFollowsTheEvidence(t *testing.T) {
	for want, change := range map[string]func(*Observations){
		"takes 40 cycles where its instructions need 4": func(seen *Observations) { seen.Loops[0].Iterations /= 10 },
		"Most of that is in calls to exp": func(seen *Observations) {
			seen.Loops[0].Self, seen.Loops[0].Callees = 0, map[string]int64{"log": 1, "exp": 2}
		},
		"It is not vectorized: it is a sum.": func(seen *Observations) {
			seen.Remarks = []pass.Remark{{Position: diag.Position{File: "a.c", Line: 10}, Pass: "vectorize", Message: "loop not vectorized: it is a sum"}}
		},
		"1. Speed up a.c:11": func(seen *Observations) { seen.Loops = nil },
		"1. Speed up step at a.c:5, which takes 100%": func(seen *Observations) {
			seen.Loops, seen.Profile.Samples = nil, nil
			for line := range int32(20) {
				seen.Profile.Samples = append(seen.Profile.Samples, profile.Sample{Value: 50 * millisecond, Stack: []profile.Frame{{Line: 6 + line}}})
			}
		},
		"smaller losses, in 3 more places": func(seen *Observations) { seen.Accuracy = &repair.Report{Findings: make([]repair.Finding, 5)} },
		"Nothing stands out":               func(seen *Observations) { seen.Profile.Count, seen.Trace = 5, nil },
	} {
		seen := observations(t)
		change(seen)
		if got := New(seen).Text(); !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
}
