package report

import (
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/flow"
)

func openFlow(t *testing.T, name string, sources []*bril.Function) browser {
	var functions []*flow.Function
	for _, source := range sources {
		f, err := flow.FromBril(source)
		if err != nil {
			t.Fatal(err)
		}
		functions = append(functions, f)
	}
	analysis := flow.Analyses()[slices.IndexFunc(flow.Analyses(), func(a flow.Analysis) bool { return a.Name == name })]
	results := analysis.RunAll(functions, flow.Options{Trace: true, Instructions: true})
	page, err := Flow([]string{"a.bril"}, analysis, results, func(name string) string { return name })
	if err != nil {
		t.Fatal(err)
	}
	return open(t, page)
}

func TestFlowPage(t *testing.T) {
	const hostile = `</script><img src="x">`
	text, err := os.ReadFile("../../examples/gcd.bril")
	if err != nil {
		t.Fatal(err)
	}
	other := &bril.Function{Name: hostile, Instrs: []bril.Instr{{Label: hostile}}}
	b := openFlow(t, "live", append(briltest.Parse(t, "gcd.bril", string(text)).Functions, other))
	const test, subtract = `#graph [data-block="1"]`, `#graph [data-block="4"]`
	b.expect("#title", "Fixpoint, after 7 steps")
	b.expect("#tree .name", "entry", "test", "compare", "swap", "subtract", "done")
	b.expect("#graph .edge.back", "")
	b.expect(test+" .in", "in  a, b, one, steps")
	b.expect(test+" .between", "    a, b, one, steps, same")

	b.click("#first")
	b.expect("#worklist .chip", "subtract", "swap", "compare", "done", "test", "entry")
	b.expect(test+" .guess", "∅", "∅")
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.expect("#graph .current .name", "subtract")
	b.expect(subtract+" .out", "out ∅")

	// The second visit brings what the loop's header has learnt, and the address keeps the place.
	b.click("#steps button:nth-child(8)")
	b.reload()
	b.expect("#title", "Step 7 of 7: subtract")
	b.expect(subtract+" .out .gained", "a", "b", "one", "steps")

	b.do(chromedp.KeyEvent(kb.End))
	b.click(`#tree [data-block="5"]`)
	b.expect("#detail div", "ina, steps", "out∅")
	b.click("#code")
	b.expect(".code")
	b.click("#functions button:last-child")
	b.expect("#graph .name", hostile)
}

// layoutFaults visits every function, and lists the boxes that overlap and the edges that run through a box.
const layoutFaults = `[...document.querySelectorAll("#functions button")].flatMap(button => {
  button.click();
  return [...document.querySelectorAll(".drawing svg")].flatMap(svg => {
    const boxes = [...svg.querySelectorAll(".block")].map(group => {
      const { e: x, f: y } = group.transform.baseVal[0].matrix, { width, height } = group.querySelector(".frame").getBBox();
      const text = group.getBBox();
      return { x, y, width, height, overflows: text.width > width + 1, name: group.querySelector(".name").textContent };
    });
    const faults = boxes.filter(a => a.overflows || boxes.some(b => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height));
    for (const path of svg.querySelectorAll(".edge")) {
      for (let at = path.getTotalLength() - 2; at > 2; at -= 20) {
        const { x, y } = path.getPointAtLength(at);
        faults.push(...boxes.filter(box => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height));
        if (x < 0 || y < 0 || x > svg.viewBox.baseVal.width || y > svg.viewBox.baseVal.height) faults.push({ name: "outside" });
      }
    }
    return faults.map(box => button.title + ": " + box.name);
  });
})`

func TestFlowLayout(t *testing.T) {
	var functions []*bril.Function
	for seed := range uint64(5) {
		p, _ := briltest.Random(seed)
		functions = append(functions, p.Functions...)
	}
	b := openFlow(t, "dominators", functions)
	if faults, err := chromedp.Run(b.context, chromedp.Evaluate[[]string](layoutFaults)); err != nil || len(faults) > 0 {
		t.Errorf("%v: %q", err, faults)
	}
}
