package optimize_test

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/opt"
)

// TestFiles runs input.bril with each "args:" line: as it is, optimized, in SSA form and
// built. A "fails:" line has arguments for which only errors are compared. The
// result of the "passes:", or of the pipeline, must be want.bril if there is one.
func TestFiles(t *testing.T) {
	filetest.Each(t, func(c *filetest.Case) {
		words := func(key string) (lists [][]string) {
			for _, line := range c.Lines(key) {
				lists = append(lists, strings.Fields(line))
			}
			return lists
		}
		text, _ := c.Section("input.bril")
		p, args := briltest.Parse(c.T, "input.bril", text), words("args")
		result := optimized(c.T, p, strings.Fields(strings.Join(c.Lines("passes"), " "))...)
		if _, found := c.Section("want.bril"); found {
			c.Expect("want.bril", result.Text())
		}
		compare(c.T, p, result, args...)
		compare(c.T, p, optimized(c.T, optimized(c.T, p, opt.ToSSA), opt.FromSSA), args...)
		if _, found := c.Section("refusal"); found {
			_, err := toir.Native(p, false)
			if err == nil {
				c.Fatal("native code is not refused")
			}
			c.Expect("refusal", err.Error()+"\n")
			return
		}
		for _, optimize := range []bool{false, true} {
			compareNative(c.T, p, build(c.T, p, optimize), append(words("fails"), args...)...)
		}
	})
}
