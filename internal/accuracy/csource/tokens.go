// Package csource owns reading C, C++ and CUDA source as it is written, before
// the preprocessor. It knows tokens, brackets, statements, declarations and
// arithmetic, but no types: the IR has those, and says where each operator is.
// What it does not understand is opaque, and is never an error.
package csource

import (
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Kind says what a token is.
type Kind uint8

// The kinds of token.
const (
	Punctuator Kind = iota
	Word
	Number
	Quoted
)

// Token is a piece of the text, from Start up to End.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int
	// Partner is the other bracket of a pair, or else the token itself. Parent is the bracket around it, or -1.
	Partner, Parent int
}

// File is a source file. Code is given by the indices of its tokens.
type File struct {
	Name, Text string
	Tokens     []Token
	// Directives and Comments are not among the tokens.
	Directives, Comments []Token
	lineStarts           []int
}

// Span is the tokens from First to Last.
type Span struct{ First, Last int }

// Contains reports whether a token is in the span.
func (s Span) Contains(token int) bool { return s.First <= token && token <= s.Last }

const byteOrderMark = "\ufeff"

// tokenPattern has a group for a comment, a directive, and then each kind of token but the punctuators.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	const comment = `//(?:\\\r?\n|[^\r\n])*|/\*(?s:.*?)\*/`
	return regexp.MustCompile(`^(?:(` + comment + `)|(#(?:` + comment + `|"(?:\\.|[^"\\\n])*"|\\\r?\n|[^\r\n])*)` +
		`|(R"\w*\((?s:.*?)\)\w*"|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(\.?\d(?:[eEpP][-+]|'?[\w.])*)|([\w$[:^ascii:]]+)` +
		`|::|->|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%&|^<>=!]=|(?s:.))`)
})

// Read splits a text into tokens.
func Read(name, text string) *File {
	f := &File{Name: name, Text: text, lineStarts: []int{0}}
	for at := len(text) - len(strings.TrimPrefix(text, byteOrderMark)); at < len(text); {
		if text[at] <= ' ' || text[at] == '\\' {
			at++
			continue
		}
		match := tokenPattern().FindStringSubmatchIndex(text[at:])
		token := Token{Text: text[at : at+match[1]], Start: at, End: at + match[1]}
		switch at = token.End; {
		case match[2] >= 0:
			f.Comments = append(f.Comments, token)
		case match[4] >= 0:
			f.Directives = append(f.Directives, token)
		default:
			for group, kind := range []Kind{Quoted, Number, Word} {
				if match[6+2*group] >= 0 {
					token.Kind = kind
				}
			}
			f.Tokens = append(f.Tokens, token)
		}
	}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			f.lineStarts = append(f.lineStarts, i+1)
		}
	}
	f.pairBrackets()
	return f
}

func (f *File) pairBrackets() {
	var open []int
	for i := range f.Tokens {
		token := &f.Tokens[i]
		token.Partner, token.Parent = i, -1
		if closes := strings.Index(")]}", token.Text); closes >= 0 {
			// Brackets that only one side of an #if closes are given up.
			for k, opener := range slices.Backward(open) {
				if f.Is(opener, "([{"[closes:closes+1]) {
					token.Partner, f.Tokens[opener].Partner, open = opener, i, open[:k]
					break
				}
			}
		}
		if len(open) > 0 {
			token.Parent = open[len(open)-1]
		}
		if f.Is(i, "(", "[", "{") {
			open = append(open, i)
		}
	}
	for i := 1; i < len(f.Tokens) && filepath.Ext(f.Name) != ".c"; i++ {
		if f.Is(i, "<") && f.IsWord(i-1) {
			i = f.pairAngles(i)
		}
	}
}

// pairAngles pairs a < with its > if they hold what looks like template arguments, and returns the last token that it took.
func (f *File) pairAngles(first int) int {
	for i, depth := first, 0; i < len(f.Tokens); i++ {
		switch {
		case f.Is(i, "<"):
			depth++
		case f.Is(i, ">", ">>"):
			if depth -= len(f.Tokens[i].Text); depth > 0 {
				continue
			}
			if depth < 0 || !f.IsWord(i+1) && !f.Is(i+1, "(", "::", "{", "&", "*") {
				return first
			}
			f.Tokens[first].Partner, f.Tokens[i].Partner = i, first
			return i
		case f.Tokens[i].Kind == Punctuator && !f.Is(i, "::", ",", "*", "&"):
			return first
		}
	}
	return first
}

// Is reports whether there is such a token, and it is one of the texts.
func (f *File) Is(token int, texts ...string) bool {
	return 0 <= token && token < len(f.Tokens) && slices.Contains(texts, f.Tokens[token].Text)
}

// IsWord reports whether there is such a token, and it is an identifier or a keyword.
func (f *File) IsWord(token int) bool {
	return 0 <= token && token < len(f.Tokens) && f.Tokens[token].Kind == Word
}

// IsName reports whether a token is a word that names no member.
func (f *File) IsName(token int) bool { return f.IsWord(token) && !f.Is(token-1, ".", "->") }

// IsAssignment reports whether a token is = or one of its compounds.
func (f *File) IsAssignment(token int) bool {
	return f.Is(token, "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=")
}

// Next returns the token after one, or after what it opens.
func (f *File) Next(token int) int { return max(token, f.partner(token)) + 1 }

// Previous returns the token before one, or before what it closes.
func (f *File) Previous(token int) int { return min(token, f.partner(token)) - 1 }

func (f *File) partner(token int) int {
	if token < 0 || token >= len(f.Tokens) {
		return token
	}
	return f.Tokens[token].Partner
}

// TokenFrom returns the first token that starts at an offset or later.
func (f *File) TokenFrom(offset int) int {
	return sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Start >= offset })
}

// TokenAt returns the token that starts at a line and a column in bytes, or -1.
func (f *File) TokenAt(line, column int) int {
	if line < 1 || line > len(f.lineStarts) {
		return -1
	}
	offset := f.lineStarts[line-1] + column - 1
	if i := f.TokenFrom(offset); i < len(f.Tokens) && f.Tokens[i].Start == offset {
		return i
	}
	return -1
}

// Line returns the number of the line that holds an offset.
func (f *File) Line(offset int) int { return sort.SearchInts(f.lineStarts, offset+1) }

// LineStart returns where the line that holds an offset begins, which is after any byte-order mark.
func (f *File) LineStart(offset int) int {
	return max(f.lineStarts[f.Line(offset)-1], len(f.Text)-len(strings.TrimPrefix(f.Text, byteOrderMark)))
}

// LineEnd returns where the line after the one that holds an offset begins.
func (f *File) LineEnd(offset int) int {
	if line := f.Line(offset); line < len(f.lineStarts) {
		return f.lineStarts[line]
	}
	return len(f.Text)
}

// Indentation returns the space with which the line that holds an offset begins.
func (f *File) Indentation(offset int) string {
	line := f.Text[f.LineStart(offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// StartsLine reports whether only space comes before an offset on its line.
func (f *File) StartsLine(offset int) bool {
	return f.LineStart(offset)+len(f.Indentation(offset)) == offset
}

// Newline returns the file's line ending.
func (f *File) Newline() string {
	if strings.HasSuffix(f.Text[:f.LineEnd(0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Spell returns some code on one line and without its comments. Replace, if given, may respell a token.
func (f *File) Spell(s Span, replace func(token int) string) string {
	var text strings.Builder
	for i := s.First; i <= s.Last; i++ {
		if i > s.First && f.Tokens[i].Start > f.Tokens[i-1].End {
			text.WriteByte(' ')
		}
		if replace != nil && replace(i) != "" {
			text.WriteString(replace(i))
		} else {
			text.WriteString(f.Tokens[i].Text)
		}
	}
	return text.String()
}

// Among returns the directives or comments that lie within some code.
func (f *File) Among(others []Token, s Span) []Token {
	return slices.DeleteFunc(slices.Clone(others), func(t Token) bool { return t.Start < f.Tokens[s.First].Start || t.Start > f.Tokens[s.Last].Start })
}

// Mentions reports whether some code holds one of the texts as a token.
func (f *File) Mentions(s Span, texts ...string) bool {
	return slices.ContainsFunc(f.Tokens[s.First:s.Last+1], func(t Token) bool { return slices.Contains(texts, t.Text) })
}

// All is the whole file.
func (f *File) All() Span { return Span{0, len(f.Tokens) - 1} }

// Macro returns what follows a name in its #define.
func (f *File) Macro(name string) (rest string, isDefined bool) {
	for _, directive := range f.Directives {
		after, isDefine := strings.CutPrefix(strings.TrimSpace(directive.Text[1:]), "define")
		if rest, found := strings.CutPrefix(strings.TrimSpace(after), name); isDefine && found && (rest == "" || rest[0] <= ' ' || rest[0] == '(') {
			return rest, true
		}
	}
	return "", false
}
