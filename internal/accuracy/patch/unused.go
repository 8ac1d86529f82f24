package patch

// A patch may take the last use of a variable or a helper. Those go too.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
)

type sweeper struct {
	Patch
	// dead lists the declarators that go. They are removed last, since those of one statement share commas.
	dead []declarator
}

type declarator struct {
	scope *scope
	csource.Span
}

// sweep returns edits with those that remove what they leave unused.
func sweep(edits []edit) []edit {
	w := &sweeper{Patch: Patch{edits: edits}}
	for changed := true; changed; {
		changed = false
		var removed []declarator
		for _, e := range w.edits {
			if e.scope != nil {
				removed = append(removed, declarator{e.scope, csource.Span{First: e.file.TokenFrom(e.start), Last: e.file.TokenFrom(e.end) - 1}})
			}
		}
		for _, code := range append(removed, w.dead...) {
			for i := code.First; i <= code.Last; i++ {
				changed = code.scope.IsName(i) && w.dropIfUnused(code.scope, i) || changed
			}
		}
	}
	for _, d := range w.dead {
		w.removeDeclarator(d)
	}
	return w.edits
}

func (w *sweeper) isGone(f *csource.File, token int) bool {
	at := f.Tokens[token].Start
	return slices.ContainsFunc(w.edits, func(e edit) bool { return e.file == f && e.start <= at && at < e.end }) ||
		slices.ContainsFunc(w.dead, func(d declarator) bool { return d.scope.File == f && d.Contains(token) })
}

// occurrences returns the tokens in some code that are a name and stay, and whether new text there has it.
func (w *sweeper) occurrences(f *csource.File, code csource.Span, name string) (tokens []int, isInserted bool) {
	for i := code.First; i <= code.Last; i++ {
		if f.Is(i, name) && f.IsName(i) && !w.isGone(f, i) {
			tokens = append(tokens, i)
		}
	}
	for _, e := range w.edits {
		if e.file == f && f.Tokens[code.First].Start <= e.start && e.start <= f.Tokens[code.Last].End && strings.Contains(e.text, name) {
			added := csource.Read(f.Name, e.text)
			for i := range added.Tokens {
				isInserted = isInserted || added.Is(i, name) && added.IsName(i)
			}
		}
	}
	return tokens, isInserted || slices.ContainsFunc(f.Directives, func(d csource.Token) bool {
		if !strings.Contains(d.Text, name) {
			return false
		}
		body := csource.Read(f.Name, d.Text[1:])
		return !body.Is(0, "include") && body.Mentions(body.All(), name)
	})
}

func (w *sweeper) dropIfUnused(s *scope, use int) bool {
	declared := s.Declaration(s.Tokens[use].Text, use)
	switch {
	case declared < 0 || w.isGone(s.File, declared):
		return false
	case s.body.Contains(declared):
		return w.dropVariable(s, declared)
	}
	return s.Is(declared+1, "(") && s.isAtTop(declared) && w.dropFunction(s, s.Tokens[declared].Text)
}

// dropVariable removes a local that is only written, with its assignments.
func (w *sweeper) dropVariable(s *scope, declared int) bool {
	block, statement := s.Tokens[declared].Parent, s.statementAt(declared)
	if !s.Is(block, "{") || !s.IsSimple(statement) || !s.isInBlock(statement) {
		return false
	}
	own := csource.Span{First: declared, Last: s.ExpressionEnd(declared)}
	for s.Is(own.First-1, "*", "&") {
		own.First--
	}
	tokens, isInserted := w.occurrences(s.File, csource.Span{First: own.Last + 1, Last: s.Tokens[block].Partner}, s.Tokens[declared].Text)
	if isInserted || s.anyWithin(s.function.Effects, own) || s.hasEffects(csource.Span{First: declared + 2, Last: own.Last}) {
		return false
	}
	var assignments []csource.Span
	for _, token := range tokens {
		switch at := s.statementAt(token); {
		case slices.Contains(assignments, at) || s.Declaration(s.Tokens[token].Text, token) != declared:
		case at.First == token && s.IsAssignment(token+1) && s.isInBlock(at) && s.ExpressionEnd(token)+1 == at.Last && !s.Is(declared-1, "&") &&
			!s.hasEffects(csource.Span{First: token + 2, Last: at.Last}):
			assignments = append(assignments, at)
		default:
			return false
		}
	}
	for _, assignment := range assignments {
		w.remove(s, assignment)
	}
	w.dead = append(w.dead, declarator{s, own})
	return true
}

// removeDeclarator takes the comma before it if a declarator before it stays, the one after it if a later one does, and else the statement.
func (w *sweeper) removeDeclarator(d declarator) {
	s, statement := d.scope, d.scope.statementAt(d.First)
	staysBefore, staysAfter := false, false
	for first := s.FirstDeclared(statement.First); first >= 0 && first < statement.Last; first = s.ExpressionEnd(first) + 2 {
		stays := !w.isGone(s.File, first)
		staysBefore, staysAfter = staysBefore || stays && first < d.First, staysAfter || stays && first > d.Last
	}
	switch {
	case staysBefore:
		w.edits = append(w.edits, edit{file: s.File, start: s.Tokens[d.First-1].Start, end: s.Tokens[d.Last].End})
	case staysAfter:
		w.edits = append(w.edits, edit{file: s.File, start: s.Tokens[d.First].Start, end: s.Tokens[d.Last+2].Start})
	default:
		w.remove(s, statement)
	}
}

func (s *scope) isAtTop(token int) bool {
	return s.Tokens[token].Parent < 0 || s.Is(s.Heading(s.Tokens[token].Parent), "namespace")
}

// dropFunction removes a function of this file alone that is only declared and defined, with the comment above it and an empty line.
func (w *sweeper) dropFunction(s *scope, name string) bool {
	tokens, isInserted := w.occurrences(s.File, s.All(), name)
	isDeclaration := func(token int) bool {
		return s.isAtTop(token) && s.Is(token+1, "(") && s.Is(s.Next(token+1), "{", ";") && s.FirstDeclared(s.Heading(token)) == token
	}
	isHeader := strings.Contains(filepath.Ext(s.Name), "h")
	if isInserted || isHeader || slices.ContainsFunc(tokens, func(token int) bool { return !isDeclaration(token) }) ||
		!s.Mentions(csource.Span{First: s.Heading(tokens[0]), Last: tokens[0]}, "static") && !s.Is(s.Tokens[tokens[0]].Parent-1, "namespace") {
		return false
	}
	for _, token := range tokens {
		open := s.Next(token + 1)
		helper := *s
		helper.body = csource.Span{First: open, Last: open}
		w.remove(&helper, csource.Span{First: s.Heading(token), Last: s.Tokens[open].Partner})
		e := &w.edits[len(w.edits)-1]
		for _, comment := range slices.Backward(s.Comments) {
			if s.LineEnd(comment.End) == e.start && s.StartsLine(comment.Start) && comment.Start > s.LineStart(0) {
				e.start = s.LineStart(comment.Start)
			}
		}
		if strings.HasSuffix(s.Text[:e.start], "\n"+s.Newline()) && strings.HasPrefix(s.Text[e.end:], s.Newline()) {
			e.end += len(s.Newline())
		}
	}
	return true
}
