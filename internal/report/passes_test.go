package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser has one page open.
type browser struct {
	*testing.T
	context context.Context
}

// open shows a page in Chromium, and checks that it needs no other file.
func open(t *testing.T, page []byte) browser {
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/" {
			t.Errorf("the page asked for %s", request.URL)
		}
		response.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data:")
		_, _ = response.Write(page)
	}))
	t.Cleanup(server.Close)
	b := visit(t, server.URL)
	b.awaitScript()
	return b
}

// visit starts Chromium at an address.
func visit(t *testing.T, address string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 800),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true))
	deadline, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	allocator, cancel := chromedp.NewExecAllocator(deadline, options...)
	t.Cleanup(cancel)
	tab, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	b := browser{t, tab}
	b.do(chromedp.Navigate(address))
	return b
}

func (b browser) do(action chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.context, action); err != nil {
		b.Fatal(err)
	}
}

// awaitScript waits for the page's script, which may not have run when a navigation returns.
func (b browser) awaitScript() {
	b.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(".line, .frame, .block, .heat")))
}

// reload empties the page first, so that the old one cannot pass for the new.
func (b browser) reload() {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void]("document.body.replaceChildren()"))
	b.do(chromedp.Reload())
	b.awaitScript()
}

func (b browser) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// expect checks the text of the visible elements that a selector finds.
func (b browser) expect(selector string, want ...string) {
	b.Helper()
	script := fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector)
	if got, err := chromedp.Run(b.context, chromedp.Evaluate[[]string](script)); err != nil || !slices.Equal(got, want) {
		b.Errorf("%s: got %q, %v, want %q", selector, got, err, want)
	}
}

func TestPassesPage(t *testing.T) {
	const hostile = `</script><img src="x">`
	small := &History{File: "a.c", Symbol: "twice", Name: "twice"}
	text := "func @twice(%x: i32) -> i32 {\nentry:\n  %dead: i32 = sub %x, 1\n  %y: i32 = mul %x, 2\n  return %y\n}\n"
	small.Record("input", text)
	small.RecordIdle("idle")
	text = strings.Replace(text, "mul %x, 2", "shl %x, 1", 1)
	small.Record("simplify", text)
	small.Record("dce", strings.Replace(text, "  %dead: i32 = sub %x, 1\n", "", 1))

	large := &History{File: "a.c", Symbol: "large", Name: hostile}
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&lines, "  store @sink, i32 %d\n", i)
	}
	large.Record("input", lines.String())
	large.Record("dce", strings.Replace(lines.String(), "  store @sink, i32 10\n", "", 1))

	page, err := Passes([]string{hostile}, []*History{small, large}, map[string]string{"simplify": "applies rules"})
	if err != nil {
		t.Fatal(err)
	}
	b := open(t, page)
	b.expect(".subject", hostile)
	b.expect("#functions .clipped", "twice", hostile)
	b.expect("#steps button", "input", "simplify+1−1", "dce−1")
	b.expect(".added, .removed")

	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.expect("#summary", "After simplify: applies rules")
	b.expect(".removed", "−  %y: i32 = mul %x, 2")
	b.expect(".added", "4 +  %y: i32 = shl %x, 1")
	b.expect(".added .differs", "shl", "1")
	b.click(`[data-name="%y"]`)
	b.expect(".marked", "%y", "%y", "%y")
	b.click("#removed")
	b.expect(".removed")
	b.click("#removed")

	// The address keeps the place.
	b.click("#steps button:last-child")
	b.expect(".removed", "−  %dead: i32 = sub %x, 1")
	b.reload()
	b.expect(".removed", "−  %dead: i32 = sub %x, 1")
	b.click("#idle")
	b.expect("#steps .clipped", "input", "idle", "simplify", "dce")

	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "LAR"))
	b.expect("#functions .clipped", hostile)
	b.click("#functions button:last-child")
	b.expect(".fold", "⋯ 98000 more lines")
	b.click("#steps button:last-child")
	b.expect(".fold", "⋯ 6 unchanged lines", "⋯ 99985 unchanged lines")
	b.click(".fold")
	b.expect(".line:first-child", "1    store @sink, i32 0")
}
