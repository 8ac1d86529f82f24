package instrument

// The source files that positions lead to. Their text tells the user's code
// from what clang adds at braces, and holds the marks that exclude lines.

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

type sources struct {
	Options
	// main is the file that was compiled, which is the user's wherever it lies.
	main        string
	description *counts.Unit
	byName      map[string]*source
	byPath      map[string]*source
}

type source struct {
	path, hash string
	isSystem   bool
	// lines is empty if the file cannot be read.
	lines []sourceLine
	// number is one more than its index in the description, once it is there.
	number int32
}

type sourceLine struct {
	text                       []byte
	excluded, branchesExcluded bool
}

func newSources(options Options, main string, description *counts.Unit) sources {
	return sources{options, absolute(options.Directory, main), description, map[string]*source{}, map[string]*source{}}
}

func absolute(directory, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(directory, name)
}

// standardInput is what clang's positions call a source that it reads from there.
const standardInput = "<stdin>"

// named returns the file that a module's positions call by a name.
func (all *sources) named(m *ir.Module, name string) *source {
	if known := all.byName[name]; known != nil {
		return known
	}
	path := absolute(absolute(all.Directory, m.Directory), name)
	if all.byPath[path] == nil {
		s := &source{path: path, isSystem: name == "" || path != all.main && all.isSystem(path)}
		if all.Text != "" && (path == all.main || name == standardInput) {
			s.split([]byte(all.Text))
		} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !s.isSystem {
			s.read()
		}
		all.byPath[path] = s
	}
	all.byName[name] = all.byPath[path]
	return all.byPath[path]
}

func (all *sources) isSystem(path string) bool {
	return slices.ContainsFunc(all.SystemDirectories, func(directory string) bool {
		return strings.HasPrefix(path, absolute(all.Directory, directory)+"/")
	})
}

// index enters a source in the description.
func (all *sources) index(s *source) int32 {
	if d := all.description; s.number == 0 {
		d.Sources = append(d.Sources, counts.Source{Path: []byte(s.path), Hash: s.hash})
		s.number = int32(len(d.Sources))
	}
	return s.number - 1
}

func (s *source) read() {
	text, err := os.ReadFile(s.path)
	if err != nil {
		return // its counts are still worth having
	}
	s.hash = counts.Hash(text)
	s.split(text)
}

func (s *source) split(text []byte) {
	var inLines, inBranches bool
	for line := range bytes.Lines(text) {
		hasMarks := bytes.Contains(line, []byte("LCOV_EXCL_"))
		has := func(mark string) bool { return hasMarks && bytes.Contains(line, []byte("LCOV_EXCL_"+mark)) }
		inLines = (inLines || has("START")) && !has("STOP")
		inBranches = (inBranches || has("BR_START")) && !has("BR_STOP")
		s.lines = append(s.lines, sourceLine{line, inLines || has("LINE"), inBranches || has("BR_LINE")})
	}
}

func (s *source) line(number int32) sourceLine {
	if number < 1 || int(number) > len(s.lines) {
		return sourceLine{}
	}
	return s.lines[number-1]
}

func (s *source) excludesLine(number int32) bool { return s.line(number).excluded }

func (s *source) excludesBranches(number int32) bool {
	return s.line(number).excluded || s.line(number).branchesExcluded
}

// site is a position in one of the user's files.
type site struct {
	*source
	number, column int32
}

// siteOf returns where an instruction stands, unless that is on no statement of the user's.
func (f *function) siteOf(v *ir.Value) (site, bool) {
	if v.Pos == 0 {
		return site{}, false
	}
	p := f.Positions[v.Pos]
	at := site{f.unit.sources.named(f.Module, p.File), p.Line, p.Column}
	if at.isSystem || at.number <= 0 {
		return site{}, false
	}
	isDirective := bytes.HasPrefix(bytes.TrimLeft(at.line(at.number).text, " \t"), []byte("#"))
	isEnd := len(at.rest()) > 0 && strings.IndexByte("});", at.rest()[0]) >= 0
	return at, !isDirective && !isEnd
}

// rest returns the line from the site on, if it is known.
func (at site) rest() []byte {
	if text := at.line(at.number).text; at.column > 0 && int(at.column) <= len(text) {
		return text[at.column-1:]
	}
	return nil
}

// word returns the keyword or name that starts at the site.
func (at site) word() string {
	rest := diag.TrimBOM(string(at.rest()[:min(len(at.rest()), 32)]))
	end := strings.IndexFunc(rest, func(c rune) bool {
		return c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9')
	})
	if end < 0 {
		return rest
	}
	return rest[:end]
}
