package report

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whet-compiler/whet/internal/profile"
)

func TestProfilePage(t *testing.T) {
	const hostile = `operator<<</script><img src="x">`
	at := func(function, line int32) profile.Frame { return profile.Frame{Function: function, Line: line} }
	p := &profile.Profile{
		Kind: "cpu", Unit: "milliseconds", Total: 100,
		Functions: []profile.Function{{Name: "main", File: "a.c"}, {Name: "heavy", File: "a.c"}, {Name: hostile, File: "gone.c"}, {Name: "sin", Module: "libm.so.6"}},
		Samples: []profile.Sample{
			{Value: 45, Stack: []profile.Frame{at(0, 1), at(1, 900)}},
			{Value: 30, Stack: []profile.Frame{at(0, 1), at(1, 901), at(3, 0)}},
			{Value: 25, Stack: []profile.Frame{at(0, 2), at(2, 70)}},
		},
	}
	lines := make([]string, 1000)
	for i := range lines {
		lines[i] = fmt.Sprintf("x%d </script>", i+1)
	}
	page, err := Profile("a.c", p, func(path string) []string { return map[string][]string{"a.c": lines}[path] })
	if err != nil {
		t.Fatal(err)
	}
	b := open(t, page)
	b.expect(".frame", "all", "main", "heavy", "sin", hostile)
	b.expect(".line.current > *", "45.0%", "45.0%", "900", "x900 </script>")

	// On any page, the arrows move through a list, and the first stop of Tab leads past the lists.
	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.ArrowDown))
	b.expect("button:focus .clipped", "sin")
	b.do(chromedp.Evaluate[chromedp.Void]("document.getElementById('skip').focus()"))
	b.do(chromedp.KeyEvent(kb.Enter + kb.Tab))
	b.expect(".frame:focus", "all")

	b.click(`.frame[title^="heavy"]`)
	b.expect(`.frame[style*="width: 100%"]`, "all", "main", "heavy")
	b.expect(`.frame[style*="width: 40%"]`, "sin")
	b.expect("#callees button", "sin 40.0%")

	b.do(chromedp.KeyEvent(kb.Escape + kb.ArrowDown + kb.ArrowDown + kb.ArrowRight))
	b.expect(".frame:focus", hostile)
	b.expect(`.frame[style*="width: 75%"]`, "heavy")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(".frame", "all", "main", hostile)
	b.expect(".line > *", "25.0%", "25.0%", "70", "")
	b.do(chromedp.KeyEvent(kb.ArrowUp + kb.Enter))

	b.click("#filter")
	b.do(chromedp.KeyEvent("SIN"))
	b.expect(".frame.marked, #functions .clipped", "sin", "sin")
}
