package patch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Describe writes a formula for people to read, with names from the source or else the IR.
func (b *Binding) Describe(formula *expr.Node) string {
	p := &printer{style: plainStyle(formula.Graph.Format)}
	if b.node != nil {
		p.style = b.style(formula.Graph.Format)
	}
	// What must run only once gets a name.
	leaves, glossary := b.leafCodes(), map[string]bool{}
	p.lookup = func(n *expr.Node) (code, bool) {
		if n.Op != expr.Variable {
			return code{}, false
		}
		c := leaves[n.Index]
		if mentions := b.mentions[b.leaves[n.Index]]; len(mentions) > 0 && b.scope.hasEffects(mentions[0].at.Span) {
			c = code{fmt.Sprint("u", n.Index+1), atomLevel, c.format}
			glossary[c.text+" is "+mentions[0].text] = true
		}
		return c, true
	}
	text := p.print(formula).text
	if len(glossary) > 0 {
		text += ", where " + strings.Join(slices.Sorted(maps.Keys(glossary)), " and ")
	}
	return text
}

// Variables returns a name for each leaf.
func (b *Binding) Variables() (names []string) {
	for _, c := range b.leafCodes() {
		names = append(names, c.text)
	}
	return names
}

// leafCodes spells out a leaf that has no name, down to inputs, which are then numbered.
func (b *Binding) leafCodes() (codes []code) {
	g, nodes := expr.NewGraph(b.root.Format), map[*lift.Term]*expr.Node{}
	var named []code
	unnamed := 0
	for _, t := range lift.Order(b.root, func(t *lift.Term) bool { return slices.Contains(b.leaves, t) && b.spelling(t).text != "" }) {
		c := b.spelling(t)
		if t.Kind == lift.Input && (c.text == "" || b.names[t] == "" && slices.Contains(named, c)) {
			unnamed++
			c.text = fmt.Sprint("x", unnamed)
		}
		if c.text != "" {
			nodes[t], named = g.Variable(len(named)), append(named, c)
		} else {
			nodes[t] = t.Node(g, nodes)
		}
	}
	p := &printer{style: plainStyle(g.Format), lookup: func(n *expr.Node) (code, bool) {
		if n.Op == expr.Variable {
			return named[n.Index], true
		}
		return code{}, false
	}}
	for _, leaf := range b.leaves {
		codes = append(codes, p.code(nodes[leaf]))
	}
	return codes
}

// spelling returns no text for a term that neither the source nor the IR has a word for.
func (b *Binding) spelling(t *lift.Term) code {
	if mentions := b.mentions[t]; len(mentions) > 0 {
		return mentions[0].code
	} else if name := b.names[t]; strings.Contains(name, " ") {
		return code{name, looseLevel, t.Format}
	} else if name != "" {
		return code{name, atomLevel, t.Format}
	}
	return code{t.Name, atomLevel, t.Format}
}
