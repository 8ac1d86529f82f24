// Package filetest runs tests that are text files: IR before and after a
// transformation, both of which are also executed. docs/testing.md describes them.
package filetest

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/opt"
)

var update = flag.Bool("update", false, "rewrite the expected sections of file tests")

// Case is one test file.
type Case struct {
	*testing.T
	// CPU comes from the "cpu:" line.
	CPU *x86.CPU

	path    string
	archive *txtar.Archive
}

// Each runs a test on every .txtar file in or below the testdata folder.
func Each(t *testing.T, test func(*Case)) {
	shallow, _ := filepath.Glob("testdata/*.txtar")
	deep, _ := filepath.Glob("testdata/*/*.txtar")
	paths := slices.Concat(shallow, deep)
	if len(paths) == 0 {
		t.Fatal("no file tests in testdata")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, "testdata/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			c := &Case{T: t, path: path}
			var err error
			c.archive, err = txtar.ParseFile(path)
			c.Must(err)
			c.CPU, err = x86.LookupCPU(append(c.Lines("cpu"), "x86-64-v3")[0])
			c.Must(err)
			test(c)
		})
	}
}

// Passes is the test for Each that applies the passes on the "passes:" line,
// or the -O2 pipeline if that says "all".
func Passes(c *Case) {
	names := strings.FieldsFunc(strings.Join(c.Lines("passes"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		c.Fatal(`the file has no "passes:" line`)
	}
	if names[0] == "all" {
		names = nil
	}
	var said strings.Builder
	c.transform(func(m *ir.Module) error {
		remarks, err := opt.Run(m, opt.Options{Target: c.CPU, Optimize: true, Passes: names, Verify: true, Remarks: true})
		for _, remark := range remarks {
			said.WriteString(remark.Function + ": " + remark.Message + "\n")
		}
		return err
	})
	if _, ok := c.Section("remarks"); ok {
		c.Expect("remarks", said.String())
	}
}

// transform compares the changed input.wir with want.wir, and executes both.
func (c *Case) transform(change func(*ir.Module) error) {
	c.Helper()
	m := c.Input()
	c.Must(change(m))
	text := irtext.Module(m)
	if err := verify.Module(m); err != nil {
		c.Fatalf("%v\n%s", err, text)
	}
	c.Expect("want.wir", text)
	reread, err := irtext.Parse("want.wir", text)
	c.Must(err)
	if again := irtext.Module(reread); again != text {
		c.Errorf("the result changes when it is read back:\n%s", diff.Diff("first", []byte(text), "second", []byte(again)))
	}
	c.Execute(c.Input(), m)
}

// Input parses the input.wir section.
func (c *Case) Input() *ir.Module {
	c.Helper()
	source, ok := c.Section("input.wir")
	if !ok {
		c.Fatal("the file has no input.wir section")
	}
	m, err := irtext.Parse("input.wir", source)
	c.Must(err)
	return m
}

// Must ends the test on an error.
func (c *Case) Must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// Lines returns what follows "key:" on each such line before the first section.
func (c *Case) Lines(key string) []string {
	var values []string
	for line := range strings.Lines(string(c.archive.Comment)) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

func (c *Case) sectionIndex(name string) int {
	return slices.IndexFunc(c.archive.Files, func(f txtar.File) bool { return f.Name == name })
}

// Section returns a section's text.
func (c *Case) Section(name string) (string, bool) {
	if i := c.sectionIndex(name); i >= 0 {
		return string(c.archive.Files[i].Data), true
	}
	return "", false
}

// SetSection adds or replaces a section, without writing the file.
func (c *Case) SetSection(name, text string) {
	if c.sectionIndex(name) < 0 {
		c.archive.Files = append(c.archive.Files, txtar.File{Name: name})
	}
	c.archive.Files[c.sectionIndex(name)].Data = []byte(text)
}

// Expect compares text with a section, or with -update stores it there.
func (c *Case) Expect(name, text string) {
	c.Helper()
	want, _ := c.Section(name)
	switch {
	case want == text:
	case *update:
		c.SetSection(name, text)
		c.Must(os.WriteFile(c.path, txtar.Format(c.archive), 0o644))
	default:
		c.Errorf("%s differs:\n%s", name, diff.Diff("want", []byte(want), "got", []byte(text)))
	}
}
