package codegen_test

import (
	"regexp"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/filetest"
)

// Each file is executed at both levels. Its "emits:" and "lacks:" lines are
// regular expressions for the optimized assembly, with blanks and line breaks as spaces.
func TestFiles(t *testing.T) {
	blanks := regexp.MustCompile(`(\s+|\.cfi.*|\.L\d+:|\.p2align.*)+`)
	filetest.Each(t, func(c *filetest.Case) {
		text, err := codegen.Compile(c.Input(), codegen.Options{CPU: c.CPU, Optimize: true, Assembly: true, Verify: true})
		c.Must(err)
		flat := blanks.ReplaceAll(text, []byte(" "))
		for key, want := range map[string]bool{"emits": true, "lacks": false} {
			for _, pattern := range c.Lines(key) {
				if regexp.MustCompile(pattern).Match(flat) != want {
					c.Errorf("not true: %s %s\n%s", key, pattern, text)
				}
			}
		}
		c.Execute(c.Input(), c.Input())
	})
}
