package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Replacement is a better formula for a binding.
type Replacement struct {
	Formula *expr.Node
	// Nodes has each term's node in the formula's graph.
	Nodes map[*lift.Term]*expr.Node
}

func (b *Binding) style(format expr.Format) style {
	st := b.scope.styleAt(b.scope.statementAt(b.node.First), format, b.calls)
	for _, leaf := range b.leaves {
		for _, m := range b.mentions[leaf] {
			if m.format == format && leaf.Kind != lift.Constant && !m.isInHelper && m.at.First == m.at.Last && b.scope.adoptType(&st, m.text, m.at.First) {
				return st
			}
		}
	}
	return st
}

// rewriter makes the patch for one replacement.
type rewriter struct {
	*Binding
	Replacement
	patch     *Patch
	statement csource.Span
	style     style
	// overwritten are the definitions, of variables that are assigned again, that only this formula reads.
	overwritten []*csource.Node
	saved       map[*expr.Node]code
	declared    []string
}

// Rewrite returns the patch that makes the code compute a replacement, or says what stands in the way.
func (b *Binding) Rewrite(r Replacement) (*Patch, error) {
	switch {
	case b.scope == nil:
		return nil, errNoSource
	case b.node == nil || len(b.scope.Among(b.scope.Directives, b.node.Span)) > 0:
		return nil, errMacro
	}
	w := &rewriter{
		Binding: b, Replacement: r, patch: &Patch{}, statement: b.scope.statementAt(b.node.First),
		style: b.style(r.Formula.Graph.Format), saved: map[*expr.Node]code{},
	}
	w.findOverwritten()
	p := &printer{style: w.style, lookup: w.lookup, fallback: r.Nodes[b.root]}
	if w.hasRoomBefore() {
		p.declare = w.declare
	}
	if err := w.nameLeaves(); err != nil {
		return nil, err
	}
	result := p.print(r.Formula)
	if result.format > b.root.Format {
		result = w.style.converted(result, b.root.Format.CType(), b.root.Format)
	}
	if p.isIncomplete {
		return nil, errHidden
	} else if !w.keepsEffects(result.text) {
		return nil, errEffects
	}
	w.replace(result)
	if w.patch.Code = strings.Join(append(w.declared, result.text), " "); p.callsLibrary {
		w.patch.needHeader(b.scope, w.style)
	}
	return w.patch, nil
}

// hasRoomBefore reports whether a part of the expression may be computed in a statement of its own, just before.
func (w *rewriter) hasRoomBefore() bool {
	s := w.scope
	before := csource.Span{First: w.statement.First, Last: w.node.First - 1}
	isSecondDeclarator := s.FirstDeclared(w.statement.First) >= 0 && slices.ContainsFunc(s.Tokens[before.First:before.Last+1], func(t csource.Token) bool {
		return t.Text == "," && t.Parent == s.Tokens[before.First].Parent
	})
	return s.IsSimple(w.statement) && !isSecondDeclarator && !s.Mentions(before, "?", "&&", "||", "++", "--", "static", "constexpr") &&
		!s.anyWithin(s.function.Effects, before) && !s.hasEffects(w.operands())
}

// operands is the expression without the operator of a compound assignment.
func (w *rewriter) operands() csource.Span {
	if w.scope.IsAssignment(w.node.Operator) {
		return w.node.Args[1].Span
	}
	return w.node.Span
}

func (w *rewriter) declare(wanted string, value code) string {
	name := w.scope.invent(w.scope.whole(), wanted)
	w.declared = append(w.declared, fmt.Sprintf("const %s %s = %s;", w.style.typeName, name, value.text))
	return name
}

// assigned returns the variable that a statement of its own sets to a node, or -1.
func (s *scope) assigned(n *csource.Node) int {
	statement, name := s.statementAt(n.First), n.First-2
	if s.IsAssignment(n.Operator) {
		name = n.First
	}
	isOnly := name == statement.First || name == s.FirstDeclared(statement.First)
	if isOnly && s.IsName(name) && s.IsAssignment(name+1) && n.Last+1 == statement.Last && s.IsSimple(statement) && s.isInBlock(statement) {
		return name
	}
	return -1
}

func (w *rewriter) findOverwritten() {
	s, reads := w.scope, map[*lift.Term]int{}
	isDead := map[*lift.Term]bool{w.root: true}
	for _, t := range slices.Backward(lift.Order(w.root, func(t *lift.Term) bool { return slices.Contains(w.leaves, t) })) {
		if isDead[t] = isDead[t] || t.Within != nil || reads[t] == t.NumUses && !slices.Contains(w.leaves, t); !isDead[t] {
			continue
		}
		for _, arg := range t.Args {
			reads[arg]++
		}
		if n := w.definitions[t]; n != nil && s.assigned(n) >= 0 && !s.hasEffects(n.Args[len(n.Args)-1].Span) && !s.hasEffects(n.Args[0].Span) {
			name := s.Tokens[s.assigned(n)].Text
			if declared := s.Declaration(name, n.First); s.whole().Contains(declared) && (declared < s.body.First || len(s.Writes(s.body, name)) > 1) {
				w.overwritten = append(w.overwritten, n)
			}
		}
	}
}

// lookup returns the user's code for a node, if that has the same value at the patch.
func (w *rewriter) lookup(n *expr.Node) (code, bool) {
	if c, isSaved := w.saved[n]; isSaved {
		return c, true
	}
	var found []mention
	for _, t := range lift.Order(w.root, func(t *lift.Term) bool { return slices.Contains(w.leaves, t) }) {
		if w.Nodes[t] != n || n.Op == expr.Number || t == w.root && n == w.Formula || !w.isAsPrecise(t) {
			continue
		}
		for _, m := range w.mentions[t] {
			isName := m.at.Form == csource.Operand
			if (n.Op == expr.Variable || isName || w.node.Contains(m.at.First)) && w.holds(t, m) {
				found = append(found, m)
			}
		}
	}
	if len(found) == 0 {
		return code{}, false
	}
	return slices.MinFunc(found, func(a, b mention) int { return len(a.text) - len(b.text) }).code, true
}

// isAsPrecise reports whether a term's code rounds no more than the formula would. The whole may: it is the fallback.
func (w *rewriter) isAsPrecise(t *lift.Term) bool {
	return t == w.root || !slices.ContainsFunc(lift.Order(t, func(t *lift.Term) bool { return slices.Contains(w.leaves, t) }), func(u *lift.Term) bool {
		return u.Format < w.Formula.Graph.Format && !slices.Contains(w.leaves, u)
	})
}

// holds reports whether a mention of a term would still have its value at the patch.
func (w *rewriter) holds(t *lift.Term, m mention) bool {
	s := w.scope
	for _, u := range lift.Order(t, func(t *lift.Term) bool { return slices.Contains(w.leaves, t) }) {
		if slices.Contains(w.overwritten, w.definitions[u]) {
			return false
		}
	}
	if w.node.Contains(m.at.First) {
		return true
	}
	between := csource.Span{First: m.at.Last + 1, Last: w.node.First - 1}
	for _, statement := range slices.Backward(s.Statements(s.body, w.node.First)) {
		if s.IsLoop(statement) && !statement.Contains(m.at.First) {
			between.Last = statement.Last
		}
	}
	if m.at.First > w.node.Last || s.hasEffects(m.at.Span) || s.Mentions(between, "goto") {
		return false
	}
	own := s.statementAt(m.at.First)
	readsMemory := t.Address != nil || t.IsInteger || m.at.First != m.at.Last
	for i := m.at.First; i <= m.at.Last; i++ {
		name := s.Tokens[i].Text
		if !s.IsName(i) {
			continue
		}
		declared := s.Declaration(name, i)
		readsMemory = readsMemory || !s.whole().Contains(declared)
		if declared != s.Declaration(name, w.node.First) || slices.ContainsFunc(s.Writes(csource.Span{First: own.First, Last: between.Last}, name), func(write int) bool {
			return w.takesEffect(write, m.at.First)
		}) {
			return false
		}
	}
	if between.Last < w.node.First {
		between.Last = max(between.First-1, w.statement.First-1)
	}
	return t.Kind == lift.Constant || !readsMemory || !s.anyWithin(s.function.Effects, between) && !w.mayOverwrite(m, between)
}

// takesEffect reports whether an assignment happens after one token is evaluated, stays, and is not the one that the patch is in.
func (w *rewriter) takesEffect(write, after int) bool {
	s := w.scope
	value := csource.Span{First: write, Last: s.ExpressionEnd(write)}
	isLooped := slices.ContainsFunc(s.Statements(s.body, write), func(outer csource.Span) bool { return s.IsLoop(outer) && !outer.Contains(after) })
	return value.Last >= after && (!value.Contains(w.node.Last) || isLooped) &&
		!slices.ContainsFunc(w.overwritten, func(n *csource.Node) bool { return s.assigned(n) == write })
}

// mayOverwrite reports whether some code stores to what a mention reads. Members with different names are apart.
// So are different pointers, if the patched expression itself goes on reading through the mention's.
func (w *rewriter) mayOverwrite(m mention, code csource.Span) bool {
	s := w.scope
	code.First = min(code.First, s.statementAt(m.at.First).First)
	return slices.ContainsFunc(s.function.Writes, func(place lift.Place) bool {
		store := s.tokenAt(place)
		areMembers := !m.isInHelper && s.Is(m.at.Last-1, ".", "->") && s.Is(store-2, ".", "->") && !s.Mentions(m.at.Span, "[")
		if !code.Contains(store) || areMembers && !s.Mentions(m.at.Span, s.Tokens[store-1].Text) {
			return false
		}
		base := s.Tokens[m.at.First].Text
		isStillRead := !m.isInHelper && m.at.Form == csource.Operand && m.at.First < m.at.Last && s.IsName(m.at.First) && s.Mentions(w.node.Span, base)
		return !isStillRead || s.Mentions(csource.Span{First: s.statementAt(store).First, Last: store}, base)
	})
}

// nameLeaves keeps in a new variable each leaf that the formula needs, and that would have changed by the time of the patch.
func (w *rewriter) nameLeaves() error {
	s := w.scope
	var visit func(n *expr.Node) error
	visit = func(n *expr.Node) error {
		if _, isKnown := w.lookup(n); isKnown {
			return nil
		}
		for _, arg := range n.Args {
			if err := visit(arg); err != nil {
				return err
			}
		}
		if n.Op != expr.Variable {
			return nil
		}
		leaf := w.leaves[n.Index]
		if len(w.mentions[leaf]) == 0 && w.names[leaf] == "" {
			return errMacro
		} else if len(w.mentions[leaf]) == 0 {
			return errHidden
		}
		m := w.mentions[leaf][0]
		statement := s.statementAt(m.at.First)
		before := csource.Span{First: statement.First, Last: m.at.First - 1}
		block := s.Tokens[statement.First].Parent
		if s.hasEffects(m.at.Span) {
			return errEffects
		} else if !s.IsSimple(statement) || !s.isInBlock(statement) || s.Tokens[block].Partner < w.node.Last || s.Mentions(before, "?", "&&", "||", ",") {
			return errHidden
		}
		name := s.invent(s.whole(), "old_"+s.nameIn(m.at.Span))
		w.patch.insertBefore(s, statement, fmt.Sprintf("const %s %s = %s;", w.style.typeName, name, m.text))
		w.saved[n] = code{name, atomLevel, w.style.format}
		return nil
	}
	return visit(w.Formula)
}

// nameIn returns the last word of some code that is no index.
func (s *scope) nameIn(code csource.Span) string {
	if token := s.lastName(code); token >= 0 {
		return s.Tokens[token].Text
	}
	return "value"
}

func (s *scope) lastName(code csource.Span) int {
	for i := code.Last; i >= code.First; i = s.Previous(i) {
		if s.IsWord(i) {
			return i
		}
	}
	return -1
}

// keepsEffects allows one operand with a side effect, if the new code runs it once too.
func (w *rewriter) keepsEffects(text string) bool {
	s := w.scope
	if s.IsAssignment(w.node.Operator) && s.hasEffects(w.node.Args[0].Span) {
		return false
	} else if !s.hasEffects(w.operands()) {
		return true
	}
	var active []mention
	for _, leaf := range w.leaves {
		for _, m := range w.mentions[leaf] {
			if w.node.Contains(m.at.First) && (s.hasEffects(m.at.Span) || leaf.Address != nil) {
				active = append(active, m)
			}
		}
	}
	return len(active) == 1 && !active[0].isInHelper && strings.Count(text, active[0].text) == 1 && !strings.Contains(text, thenMark) &&
		!s.hasEffects(csource.Span{First: w.node.First, Last: active[0].at.First - 1}) && !s.hasEffects(csource.Span{First: active[0].at.Last + 1, Last: w.node.Last})
}

func (w *rewriter) replace(result code) {
	s, old := w.scope, w.node.Span
	text := result.text
	isDelimited := func(code csource.Span) bool {
		return (s.Is(code.First-1, "(", "[", "{", ",", "return") || s.IsAssignment(code.First-1)) && s.Is(code.Last+1, ")", "]", "}", ",", ";")
	}
	cancelsSign := func(token int) bool {
		return result.level == signLevel && strings.HasPrefix(text, "-") && s.Is(token, "-") && s.NodeAt(token) != nil && s.NodeAt(token).Form == csource.Negation
	}
	isGrouping := s.Is(old.First-1, "(") && s.Is(old.Last+1, ")") && (s.Is(old.First-2, "return") || !s.IsWord(old.First-2) && !s.Is(old.First-2, ")", "]", ">"))
	switch {
	case s.IsAssignment(w.node.Operator):
		old.First, text = w.node.Operator, "= "+text
	case isGrouping && result.level == atomLevel && !s.Is(old.First-2, "return"):
		old = csource.Span{First: old.First - 1, Last: old.Last + 1}
	case isGrouping && cancelsSign(old.First-2):
		old, text = csource.Span{First: old.First - 2, Last: old.Last + 1}, text[1:]
	case cancelsSign(old.First - 1):
		old.First, text = old.First-1, text[1:]
	case isDelimited(old):
	case strings.HasPrefix(text, "-") && s.Is(old.First-1, "-", "+"):
		text = "(" + text + ")"
	default:
		text = result.atLeast(min(signLevel, s.levelOf(w.node)))
	}
	lines := slices.Clone(w.declared)
	for _, comment := range s.Among(s.Comments, old) {
		lines = append(lines, comment.Text)
	}
	w.patch.insertBefore(s, w.statement, lines...)
	w.patch.replace(s, old, w.fitted(old, text, result.level == looseLevel))
	for _, n := range w.overwritten {
		w.patch.dropAssignment(s, s.assigned(n), w.statement)
	}
}

// fitted breaks a choice that would make its line long, with its second branch under its first.
func (w *rewriter) fitted(old csource.Span, text string, isChoice bool) string {
	const maxWidth = 100
	s, start, end := w.scope, w.scope.Tokens[old.First].Start, w.scope.Tokens[old.Last].End
	indentation, lead := s.Indentation(start), start-s.LineStart(start)
	if lead+len(text)+s.LineEnd(end)-end > maxWidth && s.isInOneLineBlock(w.statement) || len(w.declared) > 0 && !s.StartsLine(s.Tokens[w.statement.First].Start) {
		indentation = strings.TrimLeft(w.patch.separator(s, w.statement), "\r\n")
		lead = len(indentation) + start - s.Tokens[w.statement.First].Start
	}
	if !isChoice || lead+len(text)+s.LineEnd(end)-end <= maxWidth || strings.Count(text, thenMark) != 1 || strings.Count(text, elseMark) != 1 {
		return text
	}
	indentation = s.Newline() + indentation + s.indentStep()
	return strings.NewReplacer(thenMark, indentation+"? ", elseMark, indentation+": ").Replace(text)
}
