// Package briltest owns the Bril programs that tests run: seeded random ones,
// and the Bril project's own if they lie beside the checkout.
package briltest

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
)

// Case is a program of the corpus.
type Case struct {
	// Name is the path within the corpus, without the extension.
	Name, Path, Text string
	// Args are from the ARGS comment.
	Args []string
}

// Corpus returns the programs under a directory of ../shared/corpus/bril, such
// as "benchmarks" or "test/interp". It skips the test if there is no corpus.
func Corpus(t testing.TB, directory string) []Case {
	t.Helper()
	// Tests run in their packages' directories, which lie under internal.
	here, _ := os.Getwd()
	root := filepath.Join(here[:max(0, strings.LastIndex(here, "/internal/"))], "../shared/corpus/bril")
	if _, err := os.Stat(root); err != nil {
		t.Skip("needs ../shared")
	}
	var cases []Case
	err := filepath.WalkDir(filepath.Join(root, directory), func(path string, _ fs.DirEntry, err error) error {
		stem, isProgram := strings.CutSuffix(path, ".bril")
		if err != nil || !isProgram {
			return err
		}
		text, err := os.ReadFile(path)
		cases = append(cases, Case{strings.TrimPrefix(stem, root+"/"), path, string(text), Args(string(text))})
		return err
	})
	if err != nil || len(cases) == 0 {
		t.Fatalf("no programs in %s: %v", directory, err)
	}
	return cases
}

// Args returns the words of a program's ARGS comment.
func Args(text string) []string {
	if match := regexp.MustCompile(`ARGS:(.*)`).FindStringSubmatch(text); match != nil {
		return strings.Fields(match[1])
	}
	return nil
}

// Expected returns the file beside the program that has the extension, if there is one.
func (c Case) Expected(extension string) (string, bool) {
	text, err := os.ReadFile(strings.TrimSuffix(c.Path, ".bril") + extension)
	return string(text), err == nil
}

// Count returns the number of instructions that brili executes, if that is recorded.
func (c Case) Count() (int64, bool) {
	text, _ := c.Expected(".prof")
	count, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(text, "total_dyn_inst:")), 10, 64)
	return count, err == nil
}

// Parse reads a program, and fails the test if it cannot.
func Parse(t testing.TB, name, text string) *bril.Program {
	t.Helper()
	p, err := bril.Read(name, text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
