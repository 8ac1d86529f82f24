package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Text returns the results for a terminal, each after its trace if it has one.
func Text(results []*Result) string { return strings.Join(mapped(results, (*Result).text), "\n") }

func (r *Result) text() string {
	t := &textWriter{Result: r}
	t.line(0, "@%s: %s", r.Function.Name, r.Analysis.Title)
	if r.options.Trace {
		t.trace()
	}
	switch {
	case r.options.Instructions || r.Analysis.Label == "":
		t.blocks()
	case r.Analysis.Name == "loops":
		t.loops()
	default:
		t.table()
	}
	return t.out.String()
}

type textWriter struct {
	*Result
	out strings.Builder
}

// line writes a line in which no name can steer the terminal.
func (t *textWriter) line(indent int, format string, args ...any) {
	text := strings.Repeat("  ", indent) + fmt.Sprintf(format, args...)
	t.out.WriteString(strings.Map(visible, strings.TrimRight(text, " ")) + "\n")
}

func visible(c rune) rune {
	if unicode.IsControl(c) {
		return '?'
	}
	return c
}

// braces spells a set. LLVM's expressions hold commas, so then semicolons part the members.
func braces(members []string) string {
	separator := ", "
	if slices.ContainsFunc(members, func(member string) bool { return strings.Contains(member, ",") }) {
		separator = "; "
	}
	return "{" + strings.Join(members, separator) + "}"
}

func mapped[T, U any](from []T, convert func(T) U) []U {
	to := make([]U, len(from))
	for i, each := range from {
		to[i] = convert(each)
	}
	return to
}

func (r *Result) spell(facts []int) string {
	return braces(mapped(facts, func(fact int) string { return r.Facts[fact].Text }))
}

func (r *Result) name(block int) string { return r.Function.Blocks[block].Name }

func (r *Result) names(blocks []int) []string { return mapped(blocks, r.name) }

func (r *Result) list(blocks []int) string { return strings.Join(r.names(blocks), ", ") }

func (r *Result) remark(block int) string {
	if r.Blocks[block].IsReachable {
		return ""
	}
	return "  (unreachable)"
}

// table has a line for each block.
func (t *textWriter) table() {
	const widest = 32
	width := 0
	for _, block := range t.Function.Blocks {
		width = max(width, min(len(block.Name), widest))
	}
	for i, block := range t.Function.Blocks {
		answer := t.spell(t.Blocks[i].In)
		if t.Analysis.Name == "cfg" {
			answer = t.arrow(i)
		}
		t.line(1, "%-*s  %s%s", width, block.Name, answer, t.remark(i))
	}
}

func (t *textWriter) arrow(block int) string {
	if successors := t.Function.Blocks[block].Successors; len(successors) > 0 {
		return "-> " + t.list(successors)
	}
	return "(exit)"
}

func (t *textWriter) loops() {
	for _, loop := range t.Loops {
		within := ""
		if loop.Parent != none {
			within = ", within " + t.name(loop.Parent)
		}
		t.line(1, "loop at %s, depth %d%s", t.name(loop.Header), loop.Depth, within)
		t.line(2, "blocks:  %s", t.list(loop.Blocks))
		t.line(2, "latches: %s", t.list(loop.Latches))
	}
	for _, region := range t.Irreducible {
		t.line(1, "irreducible cycle")
		t.line(2, "blocks:  %s", t.list(region.Blocks))
		t.line(2, "entries: %s", t.list(region.Entries))
	}
	if len(t.Loops)+len(t.Irreducible) == 0 {
		t.line(1, "no loops")
	}
}

func (t *textWriter) blocks() {
	for i, block := range t.Function.Blocks {
		t.line(1, "%s:%s", block.Name, t.remark(i))
		for _, line := range t.blockLines(i, t.options.Instructions) {
			t.line(2, "%s", line)
		}
		if t.Analysis.Name == "cfg" {
			t.line(2, "%s", t.arrow(i))
		}
	}
}

// blockLines returns a block's facts, with its instructions among them if asked.
func (r *Result) blockLines(block int, withInstructions bool) (lines []string) {
	facts, label := r.Blocks[block], r.Analysis.Label
	hasEnds := label == "" && r.IsSolved(block)
	if hasEnds {
		lines = append(lines, "in:  "+r.spell(facts.In))
	} else if label != "" && r.Analysis.Name != "cfg" {
		lines = append(lines, label+": "+r.spell(facts.In))
	}
	for i, in := range r.Function.Blocks[block].Instrs {
		if hasEnds && i > 0 && facts.Points != nil {
			lines = append(lines, "     "+r.spell(facts.Points[i]))
		}
		if withInstructions {
			lines = append(lines, "  "+in.Text)
		}
	}
	if hasEnds {
		lines = append(lines, "out: "+r.spell(facts.Out))
	}
	return lines
}

func (t *textWriter) trace() {
	t.line(1, "%s", t.Analysis.Equations)
	t.line(1, "worklist: %s", t.brief(t.Worklist))
	visits := make([]*Step, len(t.Blocks))
	lastChange := 0
	for i := range t.Steps {
		step := &t.Steps[i]
		t.line(0, "")
		t.step(i+1, step, visits[step.Block])
		if visits[step.Block] = step; step.Changed {
			lastChange = i + 1
		}
	}
	t.line(0, "")
	if lastChange == 0 {
		t.line(1, "fixpoint after step %d: the worklist is empty, and the first guess was right", len(t.Steps))
	} else {
		t.line(1, "fixpoint after step %d: the worklist is empty; the last change was in step %d", len(t.Steps), lastChange)
	}
	t.line(0, "")
}

// step shows the facts in the order in which they are found, and how they differ from the last visit's.
func (t *textWriter) step(number int, step, last *Step) {
	again := ", again"
	if last == nil {
		last, again = step, ""
	}
	t.line(1, "step %d: %s%s", number, t.name(step.Block), again)
	lines := []string{"in:  " + t.changes(step.In, last.In), "out: " + t.changes(step.Out, last.Out)}
	if t.Analysis.Label != "" {
		lines = []string{t.Analysis.Label + ": " + t.changes(step.Out, last.Out)}
	} else if t.Analysis.Backward {
		slices.Reverse(lines)
	}
	for _, line := range lines {
		t.line(2, "%s", line)
	}
	outcome := "unchanged"
	if len(step.Queued) > 0 {
		outcome = "changed, so queue " + t.brief(step.Queued)
	} else if step.Changed {
		outcome = "changed"
	}
	t.line(2, "%s; worklist: %s", outcome, t.brief(step.Worklist))
}

func (t *textWriter) changes(now, before []int) string {
	text := t.spell(now)
	if gained := without(now, before); len(gained) > 0 {
		text += "  gained " + t.spell(gained)
	}
	if lost := without(before, now); len(lost) > 0 {
		text += "  lost " + t.spell(lost)
	}
	return text
}

func without(facts, unwanted []int) []int {
	unwanted = slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(slices.Clone(facts), func(fact int) bool {
		_, found := slices.BinarySearch(unwanted, fact)
		return found
	})
}

// brief lists the first few of many blocks.
func (t *textWriter) brief(blocks []int) string {
	const most = 8
	switch {
	case len(blocks) == 0:
		return "empty"
	case len(blocks) > most+1:
		return t.list(blocks[:most]) + " and " + strconv.Itoa(len(blocks)-most) + " more"
	}
	return t.list(blocks)
}
