package report

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/overview"
	"github.com/whet-compiler/whet/internal/profile"
)

func TestOverviewPage(t *testing.T) {
	const size, hostile = 30000, `</script><img src="x">`
	file, text := &overview.File{Path: "big.c", Share: 1, Lines: map[int]*overview.Line{}}, make([]string, size)
	for i := range text {
		count := uint64(i)
		text[i], file.Lines[i+1] = fmt.Sprintf("x%d; // %s", i+1, hostile), &overview.Line{Count: &count}
	}
	file.Lines[29000].Self, file.Lines[29000].Total, file.Lines[15000].Bits = 0.5, 0.75, 31
	loop, lossy := overview.Place{File: "big.c", Line: 29000}, overview.Place{File: "big.c", Line: 15000}
	o := &overview.Overview{
		Advice: []overview.Advice{{Topic: "speed", Place: loop, Title: hostile}, {Topic: "accuracy", Place: lossy, Title: "Fix it"}},
		Method: "The program was run twice.", Notes: []string{}, Files: []*overview.File{file, {Path: "gone.c", Lines: map[int]*overview.Line{7: {Self: 0.25}}}},
		Loops: []overview.Loop{{
			Place: loop, Function: "f", Share: 0.75, Iterations: 1000, PredictedCycles: 4, MeasuredCycles: 4.5, Notes: []string{},
			Instructions: []overview.Instruction{{Text: "imulq %rax, %rax", IsCarried: true}},
		}},
		Remarks: []overview.Remark{{Place: loop, Message: "loop not vectorized: it is a chain"}},
		Findings: []repair.Finding{{
			File: "big.c", Line: 15000, Type: "double", Bits: 31, Variables: []repair.Variable{{Name: "x"}},
			Points: []repair.Point{{Inputs: []float64{1e-9}, Before: 31}, {Inputs: []float64{1}, Before: 1}},
			Fix:    &repair.Fix{Diff: "--- a/big.c\n+++ b/big.c\n@@ -15000 +15000 @@\n-exp(x) - 1\n+expm1(x)\n"},
		}},
		Unused: []overview.Stretch{{Place: overview.Place{File: "big.c", Line: 1}, Lines: 1}},
	}
	page, err := Overview("big.c", o, &profile.Profile{}, func(path string) []string { return map[string][]string{"big.c": text}[path] })
	if err != nil {
		t.Fatal(err)
	}

	// It opens at the first advice.
	b := open(t, page)
	b.expect("#advice button", hostile+".", "Fix it.")
	b.expect(".line.current > *", "50.0%", "75.0%", "28999", "", "29000", "x29000; // "+hostile, "loop: 75.0%")
	b.expect(".measures strong", "4", "4.5", "1000")
	b.expect(".panel .carried, .panel .remark", "Not done: loop not vectorized: it is a chain.", "imulq %rax, %rax")

	b.do(chromedp.KeyEvent(kb.Enter + "p"))
	b.expect(".opener:focus", "31 bits lost")
	b.expect(".panel")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(".panel .removed, .panel .added, .panel svg .axis", "-exp(x) - 1", "+expm1(x)", "x")

	b.click("#unused button")
	b.expect(".line.unused .gutter", "1")

	// It stays quick by making elements only for the lines that have been near the window.
	if count, err := chromedp.Run(b.context, chromedp.Evaluate[int]("document.querySelectorAll('.line').length")); err != nil || count > size/30 {
		t.Errorf("%d lines have elements, %v", count, err)
	}

	b.click("#files button:last-child")
	b.expect("#file, .line .self, .line .gutter", "gone.c (the page has no copy of this file)", "25.0%", "7")
}
