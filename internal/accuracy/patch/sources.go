// Package patch owns changes to a user's source: it matches a formula to the
// code that computes it, writes a better one in the same manner, and makes the
// diff. It never writes a file.
package patch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Sources are a program's files, read when they are first needed, for one goroutine.
type Sources struct {
	// IsCXX and IsCUDA say what a header is taken for.
	IsCXX, IsCUDA bool
	// Untrusted holds the functions that came as optimized IR, whose operands may have changed places.
	Untrusted map[*lift.Function]bool
	files     map[string]*csource.File
	// invented holds the names that patches have introduced, by scope.
	invented map[scopedName]bool
	// carries has the one for each sum, by the token before which or for which it is declared.
	carries map[scopedName]string
}

type scopedName struct {
	file  *csource.File
	scope int
	name  string
}

// The obstacles to a patch.
var (
	errNoSource = errors.New("there is no source for it")
	errMacro    = errors.New("a macro hides part of it")
	errEffects  = errors.New("its operands have side effects")
	errHidden   = errors.New("a value that it needs has no name there")
)

// file returns nil if there is no such source. All names of a file give the same one.
func (s *Sources) file(name string) *csource.File {
	if s.files == nil {
		s.files, s.invented, s.carries = map[string]*csource.File{}, map[scopedName]bool{}, map[scopedName]string{}
	}
	path, err := realPath(name)
	if _, isKnown := s.files[path]; !isKnown && err == nil {
		if text, err := os.ReadFile(path); err == nil {
			s.files[path] = csource.Read(path, string(text))
		}
	}
	return s.files[path]
}

func realPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// scope is the source of one function.
type scope struct {
	*csource.File
	sources  *Sources
	function *lift.Function
	body     csource.Span
}

// scopeAt returns the function around a place, or nil.
func (s *Sources) scopeAt(place lift.Place, function *lift.Function) *scope {
	if place.Line == 0 || s.Untrusted[function] || place.File != function.Place.File {
		return nil
	}
	path := place.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(function.Directory, path)
	}
	file := s.file(path)
	if file == nil || file.TokenAt(place.Line, place.Column) < 0 {
		return nil
	}
	body, found := file.Body(file.TokenAt(place.Line, place.Column), function.Place.Line)
	if !found {
		return nil
	}
	return &scope{file, s, function, body}
}

// tokenAt returns -1 for a place outside the function.
func (s *scope) tokenAt(place lift.Place) int {
	if token := s.TokenAt(place.Line, place.Column); place.File == s.function.Place.File && s.body.Contains(token) {
		return token
	}
	return -1
}

func (s *scope) anyWithin(places []lift.Place, code csource.Span) bool {
	return slices.ContainsFunc(places, func(place lift.Place) bool { return code.Contains(s.tokenAt(place)) })
}

// hasEffects reports whether running some code twice, or not at all, would make a difference.
func (s *scope) hasEffects(code csource.Span) bool {
	for i := code.First; i <= code.Last; i++ {
		if s.IsAssignment(i) || s.Is(i, "++", "--") {
			return true
		}
	}
	return s.anyWithin(s.function.Effects, code)
}

// whole is the function with its heading.
func (s *scope) whole() csource.Span {
	return csource.Span{First: s.Heading(s.body.First), Last: s.body.Last}
}

// statementAt returns the innermost statement that holds a token.
func (s *scope) statementAt(token int) csource.Span {
	chain := s.Statements(s.body, token)
	return chain[len(chain)-1]
}

// invent returns a name that means nothing in some code, which is a function or the whole file.
func (s *scope) invent(within csource.Span, wanted string) string {
	for name, i := wanted, 2; ; name, i = fmt.Sprint(wanted, i), i+1 {
		key := scopedName{s.File, within.First, name}
		if _, isMacro := s.Macro(name); !isMacro && !s.Mentions(within, name) && !s.sources.invented[key] {
			s.sources.invented[key] = true
			return name
		}
	}
}
