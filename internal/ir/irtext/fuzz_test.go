package irtext_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/whet-compiler/whet/internal/ir/irtext"
)

// Any text is refused, or is a module whose printed form reads back unchanged.
func FuzzParse(f *testing.F) {
	for _, pattern := range []string{"testdata/*.txtar", "../../codegen/testdata/*.txtar"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				f.Fatal(err)
			}
			for _, section := range archive.Files {
				if strings.HasSuffix(section.Name, ".wir") {
					f.Add(string(section.Data))
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		m, err := irtext.Parse("in", source)
		if err != nil {
			return
		}
		printed := irtext.Module(m)
		if m, err = irtext.Parse("printed", printed); err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
		if again := irtext.Module(m); again != printed {
			t.Fatalf("%s\nreads back as\n%s", printed, again)
		}
	})
}
