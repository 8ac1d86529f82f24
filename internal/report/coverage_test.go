package report

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whet-compiler/whet/internal/cover/lcov"
)

const coveredProject = `SF:/p/src/<b>.cpp
FN:1,_ZlsRSoRK1V
FN:2,m.cpp:_ZL6unusedi
FN:4,</script>
FN:5,Zero
FNDA:9007199254740993,_ZlsRSoRK1V
FNDA:9007199254740992,</script>
FNDA:10,Zero
BRDA:4,0,"a" > b,3
BRDA:4,e0,1,0
BRDA:4,1,0,-
MCDC:4,1,t,2,0,a
MCDC:4,1,f,0,0,a
DA:1,7
DA:2,0
DA:3,0
DA:4,3
DA:4000000000,1
end_of_record
SF:/p/src/absent.c
DA:0,1
DA:20,9
end_of_record
SF:/p/lib/three-quarters.c
LF:4
LH:3
end_of_record
SF:/p/empty/e.h
end_of_record
`

// writeCoverageSite returns the directory of coveredProject's pages.
func writeCoverageSite(t *testing.T) string {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var trace lcov.Trace
	check(trace.Read("project.info", strings.NewReader(coveredProject)))
	summary := trace.Summary()
	site, err := NewCoverageSite(summary, CoverageOptions{Title: rowsPlace, Medium: big.NewRat(75, 1), High: big.NewRat(90, 1)})
	check(err)
	directory := t.TempDir()
	write := func(name string, page []byte, err error) {
		path := filepath.Join(directory, name)
		check(errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, page, 0o666)))
	}
	for i, name := range site.Files {
		source := CoveredSource{Notice: "not found"}
		if strings.HasSuffix(summary.Files[i].Path, ".cpp") {
			source = CoveredSource{Found: true, Text: []byte("\ufeffo << \"</script>&amp;\";\r\n\tcaf\xe9 é\x00\n\n<!--rows-->\nlast")}
		}
		page, err := site.AppendFile(nil, i, source)
		write(name, page, err)
	}
	for i, name := range site.Indexes {
		page, err := site.Index(i)
		write(name, page, err)
	}
	return directory
}

// await waits for a page that has loaded and shows an element. Asking fails while one page gives way to the next.
func (b browser) await(selector string) {
	b.Helper()
	script := fmt.Sprintf(`document.readyState == "complete" && !!document.querySelector(%q)?.checkVisibility()`, selector)
	for b.context.Err() == nil {
		if shown, _ := chromedp.Run(b.context, chromedp.Evaluate[bool](script)); shown {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	b.Fatalf("%s never appeared", selector)
}

func TestCoveragePages(t *testing.T) {
	b := visit(t, "file://"+writeCoverageSite(t)+"/"+CoverageIndex)
	const names = ".sortable td:first-child"
	b.await("#entries")
	b.expect(".subject", rowsPlace)
	b.expect("#totals tbody tr > *", "Lines", "8", "11", "72.7%", "Functions", "3", "4", "75.0%", "Branches", "1", "3", "33.3%", "Conditions", "1", "2", "50.0%")
	b.expect("#totals .medium", "75.0%")
	b.expect("#detail", "/p/")
	b.expect(names, "empty", "lib", "src")
	b.click(".sortable th:nth-child(2) button")
	b.expect(names, "src", "lib", "empty")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(names, "lib", "src", "empty")
	b.expect("[aria-sort=descending]", "Lines")

	b.click(`a[href^="src/"]`)
	b.await(`#entries a[href^="absent"]`)
	b.expect(names, "<b>.cpp", "absent.c")
	b.click(`a[href^="absent"]`)
	b.await("#source")
	b.expect(".caveat", "not found")
	b.expect("#source tbody th, #source td:nth-child(3)", "0", "1", "20", "9")
	b.do(chromedp.KeyEvent("u"))
	b.await("#entries")

	b.click(names + " a")
	b.await("#source")
	b.expect(".caveat", "The source ends at line 5, but there are counts up to line 4000000000.")
	b.expect("#source td:last-child", `o << "</script>&amp;";`, "\tcaf\ufffd é␀", "", rowsPlace, "last", "")
	b.expect("#source .missed th", "2", "3")
	b.expect("#L4 b", "+", "−", "#", "T", "f")
	b.expect(`#L4 [title='"a" > b: 3'], #L4 [title="0 (exception)"]`, "+", "−")
	for _, step := range [][2]string{{"n", "2"}, {"n", "4"}, {"n", "2"}, {"p", "4"}} {
		b.do(chromedp.KeyEvent(step[0]))
		b.await("#L" + step[1] + ":target")
	}

	const shift, unused = "operator<<(std::ostream&, V const&)", "unused(int)"
	b.do(chromedp.KeyEvent("f"))
	b.await("#functions")
	b.expect("#source")
	b.expect(names, shift, unused, "</script>", "Zero")
	b.click(".sortable th:first-child button")
	b.expect(names, "</script>", shift, unused, "Zero")
	b.click(".sortable th:last-child button")
	b.expect(names, unused, "Zero", "</script>", shift)
	b.click(".sortable th:last-child button")
	b.expect(names, shift, "</script>", "Zero", unused)
	// chromedp types a character even if its key was cancelled.
	b.do(chromedp.KeyEvent("/" + kb.Backspace + "UNU"))
	b.expect(names, unused)
	b.click(`#functions a[href="#L2"]`)
	b.await("#L2:target")
}
