package irtext_test

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir/irtext"
)

// A file holds either a module that prints as it is written, or "errors":
// modules separated by "---", each with its diagnostic on its last line.
func TestFiles(t *testing.T) {
	filetest.Each(t, func(c *filetest.Case) {
		if errors, ok := c.Section("errors"); ok {
			for _, entry := range strings.Split(errors, "---\n") {
				source, want, _ := strings.Cut(entry, "=> ")
				_, err := irtext.Parse("in", source)
				if err == nil || !strings.HasPrefix(err.Error()+"\n", want) {
					c.Errorf("%sgot %v, want %s", source, err, want)
				}
			}
			return
		}
		source, _ := c.Section("input.wir")
		c.Expect("input.wir", irtext.Module(c.Input()))
		m, err := irtext.Parse("in", "\ufeff\r\n"+strings.NewReplacer("\n", " ; note\r\n\r\n", "  ", "\t").Replace(source))
		c.Must(err)
		if irtext.Module(m) != source {
			c.Error("a byte-order mark, CRLF, tabs or comments changed the module")
		}
	})
}
