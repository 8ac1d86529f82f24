package profile

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// nameAndSourceWidth is the room for a function's name and source together.
const nameAndSourceWidth = 50

// graphPrinter lays out the caller and callee report.
type graphPrinter struct {
	*Profile
	*graph
	text strings.Builder
	// indexes has each function's [n], or nothing if it is hidden.
	indexes []string
	// The widths of the columns.
	index, total, self, name int
}

// GraphText returns each function's total and self, with its callers above it and its callees below.
func (p *Profile) GraphText() string {
	g := &graphPrinter{Profile: p, graph: p.graph(), indexes: make([]string, len(p.Functions)+1), name: nameAndSourceWidth - 10}
	shown := slices.DeleteFunc(g.layered(), g.isMinor)
	_, unit := p.scale()
	g.index, g.total, g.self = len("Idx"), len(unit+"(pct)"), len(unit+"(pct)")
	for i, function := range shown {
		g.indexes[function] = fmt.Sprintf("[%d]", i+1)
		cost := g.costs[function]
		g.index, g.total, g.self = max(g.index, len(g.indexes[function])), max(g.total, len(g.figure(cost.Total))), max(g.self, len(g.figure(cost.Self)))
		g.name = max(g.name, len(g.label(function))+len("  100.0%")+1, utf8.RuneCountInString(g.nameAndSource(function)))
	}
	g.printHeader(len(p.Functions) - len(shown))
	if len(shown) == 0 {
		return g.text.String()
	}
	g.rule("=")
	g.row("", "", "", "  Caller")
	g.row("Idx", "Total", "Self", fmt.Sprintf("%-*sLocal%%", g.name-len("Local%"), "Name+src"))
	g.row("", unit+"(pct)", unit+"(pct)", "  Callee")
	g.rule("=")
	for _, function := range shown {
		g.printFunction(function)
	}
	return g.text.String()
}

func (g *graphPrinter) printHeader(hidden int) {
	divisor, unit := g.scale()
	amount := func(value float64) string { return fmt.Sprintf("%.0f%s", value/divisor, unit) }
	g.text.WriteString("Profiling results\n-----------------\n")
	fmt.Fprintf(&g.text, "  Total %s observed: %s", g.measure(), amount(float64(g.Total)))
	if g.ProcessTime > 0 {
		fmt.Fprintf(&g.text, " (out of %dms)", g.ProcessTime.Milliseconds())
	}
	if g.Count > 0 {
		fmt.Fprintf(&g.text, "\n  Number of samples taken: %d", g.Count)
		if gap := float64(g.Total) / float64(g.Count); g.isTime() && gap >= 10*divisor {
			fmt.Fprintf(&g.text, " (once every %s)", amount(gap))
		} else if g.isTime() {
			fmt.Fprintf(&g.text, " (once every %.2g%s)", gap/divisor, unit)
		}
	}
	if hidden > 0 {
		fmt.Fprintf(&g.text, "\n  (Hiding functions with self<%.1f%% and local<%.1f%%: %d of %d hidden)", 100*minorSelf, 100*minorEdge, hidden, len(g.Functions))
	}
	for _, note := range g.Notes {
		g.text.WriteString("\n  " + note)
	}
	g.text.WriteString("\n\n")
}

func (g *graphPrinter) printFunction(function int) {
	cost := g.costs[function]
	printLink := func(l link) {
		if g.indexes[l.neighbour] != "" {
			g.row("", "", "", fmt.Sprintf("  %-*s%6s", g.name-len("  100.0%"), g.label(l.neighbour), Percent(l.own, cost.Total)))
		}
	}
	for _, l := range slices.Backward(g.callers[function]) {
		printLink(l)
	}
	g.row(g.indexes[function], g.figure(cost.Total), g.figure(cost.Self), g.nameAndSource(function))
	for _, l := range g.callees[function] {
		printLink(l)
	}
	g.rule("-")
}

func (g *graphPrinter) nameOf(function int) string {
	if name := g.Functions[function].Name; name != "[unknown]" {
		return ShortName(name)
	}
	return "???"
}

func (g *graphPrinter) nameAndSource(function int) string {
	const leastRoom = 24
	f, name := &g.Functions[function], g.nameOf(function)
	if f.File == "" && f.Module == "" {
		return name + " (unknown source)"
	}
	return name + " " + cutLeft(f.source(), max(nameAndSourceWidth-1-len(name), leastRoom))
}

func (g *graphPrinter) label(function int) string {
	return g.nameOf(function) + " " + g.indexes[function]
}

func (g *graphPrinter) figure(value int64) string {
	divisor, _ := g.scale()
	return fmt.Sprintf("%.0f(%s)", float64(value)/divisor, Percent(float64(value), g.Total))
}

func (g *graphPrinter) row(index, total, self, rest string) {
	fmt.Fprintf(&g.text, " %*s  %*s  %*s  %s\n", g.index, index, g.total, total, g.self, self, rest)
}

func (g *graphPrinter) rule(character string) {
	const gaps = 7
	g.text.WriteString(strings.Repeat(character, g.index+g.total+g.self+g.name+gaps) + "\n")
}

func cutLeft(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return "..." + string(runes[len(runes)-width+len("..."):])
	}
	return text
}
