package lcov

import (
	"regexp"
	"strings"
)

// Filter chooses source files by patterns. As in lcov, * matches any text,
// slashes too, ? matches one character, and all else stands for itself. A
// pattern must match whole parts of a path, from the start if it is absolute.
type Filter struct {
	include, exclude []*pattern
}

type pattern struct {
	text       string
	expression *regexp.Regexp
	used       bool
}

// NewFilter returns a filter that keeps what matches one of include, or everything if
// that is empty, unless it matches one of exclude.
func NewFilter(include, exclude []string) *Filter {
	return &Filter{compilePatterns(include), compilePatterns(exclude)}
}

func compilePatterns(texts []string) (patterns []*pattern) {
	wildcards := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*`, `.*`, `\?`, `.`)
	for _, text := range texts {
		glob, start := Slashed(strings.ToValidUTF8(text, "\ufffd")), `(^|/)`
		if isAbsolute(glob) {
			start = `^`
		}
		expression := start + wildcards.Replace(regexp.QuoteMeta(strings.TrimRight(glob, "/"))) + `(/|$)`
		patterns = append(patterns, &pattern{text: text, expression: regexp.MustCompile(expression)})
	}
	return patterns
}

// Keep reports whether a source file is chosen.
func (f *Filter) Keep(path string) bool {
	// The dot lets */tests/* match tests/a.c.
	if path = Slashed(path); !isAbsolute(path) {
		path = "./" + path
	}
	included, excluded := matchAny(f.include, path), matchAny(f.exclude, path)
	return (included || len(f.include) == 0) && !excluded
}

func matchAny(patterns []*pattern, path string) (matched bool) {
	for _, p := range patterns {
		if p.expression.MatchString(path) {
			p.used, matched = true, true
		}
	}
	return matched
}

// Unused returns the patterns that have matched no path.
func (f *Filter) Unused() (texts []string) {
	for _, patterns := range [][]*pattern{f.include, f.exclude} {
		for _, p := range patterns {
			if !p.used {
				texts = append(texts, p.text)
			}
		}
	}
	return texts
}

// Slashed returns a path from any system with slashes between its parts.
func Slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }

// isAbsolute reports whether a slashed path starts at the root or with a drive letter.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1:3] == ":/"
}
