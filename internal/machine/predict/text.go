package predict

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// Title says where the loop is.
func (l *Loop) Title() string {
	title := fmt.Sprintf("%s:%d: loop", l.File, l.Line)
	if l.Source != "" {
		title = l.Source + ": loop"
	}
	if l.Label != "" && l.Label != l.Function {
		title += " " + l.Label
	}
	if l.Function != "" {
		title += " in " + l.Function
	}
	return title
}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Model: %s (%s)\n", r.CPU, r.Validation)
	if len(r.Loops) == 0 {
		text.WriteString("There are no loops.\n")
	}
	for i := range r.Loops {
		l := &r.Loops[i]
		fmt.Fprintf(&text, "\n%s\n\n", l.Title())
		l.writeTable(&text)
		l.writeChains(&text)
		l.writeVerdict(&text)
	}
	return text.String()
}

func (l *Loop) writeTable(text *strings.Builder) {
	widths := make([]int, len(l.Ports))
	header := fmt.Sprintf("%6s |", "Line")
	for i, port := range l.Ports {
		widths[i] = max(len(port), len(load(l.Pressure[i])))
		header += fmt.Sprintf(" %*s", widths[i], port)
	}
	row := func(line string, loads []float64, critical, carried *float64, instruction string) {
		fmt.Fprintf(text, "%6s |", line)
		for i, cycles := range loads {
			fmt.Fprintf(text, " %*s", widths[i], load(cycles))
		}
		text.WriteString(strings.TrimRight(fmt.Sprintf(" | %4s %5s | %s", optional(critical), optional(carried), instruction), " ") + "\n")
	}
	header += " |   CP   LCD | Instruction"
	rule := strings.Repeat("-", len(header)) + "\n"
	text.WriteString(header + "\n" + rule)
	for _, instruction := range l.Instructions {
		if instruction.Remark != "" {
			instruction.Text += "  (" + instruction.Remark + ")"
		}
		row(strconv.Itoa(instruction.Line), instruction.Pressure, instruction.CriticalPath, instruction.LoopCarried, instruction.Text)
	}
	text.WriteString(rule)
	row("", l.Pressure, &l.CriticalPath, &l.LoopCarried, "")
}

func load(cycles float64) string {
	if cycles == 0 {
		return ""
	}
	return strconv.FormatFloat(cycles, 'f', 2, 64)
}

func optional(cycles *float64) string {
	if cycles == nil {
		return ""
	}
	return strconv.FormatFloat(*cycles, 'f', -1, 64)
}

func (l *Loop) writeChains(text *strings.Builder) {
	if len(l.Chains) > 0 {
		text.WriteString("\nLoop-carried chains, in cycles per iteration:\n")
	}
	for _, chain := range l.Chains {
		fmt.Fprintf(text, "%8.2f  line %s", chain.Cycles, strings.ReplaceAll(strings.Trim(fmt.Sprint(chain.Lines), "[]"), " ", ", "))
		if chain.Memory {
			text.WriteString(", through memory")
		}
		if chain.Iterations > 1 {
			fmt.Fprintf(text, " (%s in %d iterations)", diag.Count(chain.Latency, "cycle"), chain.Iterations)
		}
		text.WriteByte('\n')
	}
}

func (l *Loop) writeVerdict(text *strings.Builder) {
	fmt.Fprintf(text, "\nPrediction: %.2f cycles per iteration\n", l.Cycles)
	fmt.Fprintf(text, "Bounds:     ports %.2f, front end %.2f, loop-carried %.2f; critical path %g\n", l.Throughput, l.FrontEnd, l.LoopCarried, l.CriticalPath)
	fmt.Fprintf(text, "Bottleneck: %s\n", l.Bottleneck)
	if gain := l.Cycles / l.Without; gain >= 1.05 {
		fmt.Fprintf(text, "Without it: %.2f cycles, %.2f times as fast. %s\n", l.Without, gain, l.Advice)
	} else {
		fmt.Fprintf(text, "Without it: %.2f cycles, since another limit is as tight. %s\n", l.Without, l.Advice)
	}
	for _, note := range l.Notes {
		fmt.Fprintf(text, "Note:       %s\n", note)
	}
}

// Dot returns the dependence graphs for Graphviz. The critical path is bold,
// the slowest chain red, and edges between iterations dashed.
func (r *Report) Dot() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", " ").Replace
	var text strings.Builder
	text.WriteString("digraph loops {\n  node [shape=box, fontname=monospace];\n")
	for n := range r.Loops {
		l := &r.Loops[n]
		fmt.Fprintf(&text, "  subgraph cluster_%d {\n    label=\"%s: %.2f cycles\";\n", n, quote(l.Title()), l.Cycles)
		for i, instruction := range l.Instructions {
			fmt.Fprintf(&text, "    i%d_%d [label=\"%d: %s\"];\n", n, i, instruction.Line, quote(instruction.Text))
		}
		for _, d := range l.Dependences {
			fmt.Fprintf(&text, "    i%d_%d -> i%d_%d [%s];\n", n, d.From, n, d.To, d.dotAttributes())
		}
		text.WriteString("  }\n")
	}
	return text.String() + "}\n"
}

func (d Dependence) dotAttributes() string {
	label, style := strconv.Itoa(d.Latency), ""
	if d.Memory {
		label += " memory"
	}
	if d.Distance > 0 {
		label, style = label+" +"+diag.Count(d.Distance, "iteration"), ", style=dashed, constraint=false"
	}
	if d.CriticalPath {
		style += ", penwidth=2.5"
	}
	if d.LoopCarried {
		style += ", color=red"
	}
	return `label="` + label + `"` + style
}
