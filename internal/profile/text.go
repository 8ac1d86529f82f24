package profile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/whet-compiler/whet/internal/diag"
)

// nanosecondsIn returns the length of a unit, or 0 if it is not one of time.
func nanosecondsIn(unit string) float64 {
	switch strings.TrimSuffix(strings.ToLower(unit), "s") {
	case "nanosecond", "n":
		return 1
	case "microsecond", "u":
		return 1e3
	case "millisecond", "m":
		return 1e6
	case "second":
		return 1e9
	}
	return 0
}

func (p *Profile) isTime() bool { return nanosecondsIn(p.Unit) > 0 }

// scale returns the unit in which the call graph counts, and the value of one.
func (p *Profile) scale() (divisor float64, unit string) {
	switch {
	case p.isTime():
		return 1e6 / nanosecondsIn(p.Unit), "ms"
	case p.Unit == "bytes" && p.Total >= 1<<20:
		return 1024, "KiB"
	case p.Unit == "bytes":
		return 1, "B"
	}
	return 1, ""
}

// measure says in words what the profile counts.
func (p *Profile) measure() string {
	if p.Kind == "cpu" && p.isTime() {
		return "cpu time"
	}
	return p.Kind
}

// Amount returns a value with a unit that suits it.
func (p *Profile) Amount(value int64) string {
	scaled, step, units := float64(value), 1024.0, []string{"B", "KiB", "MiB", "GiB", "TiB"}
	if p.isTime() {
		scaled, step, units = scaled*nanosecondsIn(p.Unit), 1000, []string{"ns", "µs", "ms", "s"}
	} else if p.Unit != "bytes" {
		return strconv.FormatInt(value, 10)
	}
	for ; scaled >= 999.5 && len(units) > 1; units = units[1:] {
		scaled /= step
	}
	switch {
	case value == 0:
		return "0"
	case scaled >= 999.5:
		return fmt.Sprintf("%.0f %s", scaled, units[0])
	}
	return fmt.Sprintf("%.3g %s", scaled, units[0])
}

// Percent returns a part of a whole, to one decimal place.
func Percent(part float64, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*part/float64(max(whole, 1)))
}

// Headline says how much was observed.
func (p *Profile) Headline() string {
	text := fmt.Sprintf("%s of %s", p.Amount(p.Total), p.measure())
	if p.Count > 0 && p.Kind != "samples" {
		text += fmt.Sprintf(" in %d sample%s", p.Count, strings.Repeat("s", int(min(p.Count-1, 1))))
	} else if p.Total == 0 {
		text = "No samples"
	}
	if used := int64(p.ProcessTime); used-used/10 > p.Total {
		text += fmt.Sprintf(" (the run used %s)", p.Amount(used))
	}
	return text
}

// cellWidth is the most room that a name, a path or a line of code gets in a table.
const cellWidth = 60

// ShortName fits a long name into a table: first without the path of its
// package or the arguments of its templates, then without its start.
func ShortName(name string) string {
	if name = strings.ReplaceAll(name, "(anonymous namespace)::", ""); len(name) <= cellWidth {
		return name
	}
	if slash := strings.LastIndexByte(name[:strings.IndexAny(name+" ", " <[(")], '/'); slash >= 0 && !strings.HasSuffix(name[:slash], "operator") {
		name = name[slash+1:]
	}
	var short strings.Builder
	depth := 0
	for i, r := range name {
		isOperator := strings.HasSuffix(strings.TrimRight(name[:i], "<>-="), "operator")
		if r == '>' && depth > 0 && !isOperator {
			depth--
		}
		if depth == 0 {
			short.WriteRune(r)
		}
		if r == '<' && !isOperator {
			depth++
		}
	}
	return cutLeft(short.String(), cellWidth)
}

func (f *Function) source() string {
	switch {
	case f.File == "":
		return f.Module
	case f.Line > 0:
		return f.File + ":" + strconv.Itoa(f.Line)
	}
	return f.File
}

// Text returns tables of the costliest functions and lines, of at most top rows each.
// readLines returns a file's lines, or nothing.
func (p *Profile) Text(top int, readLines func(path string) []string) string {
	var text strings.Builder
	text.WriteString(strings.Join(append([]string{p.Headline() + "."}, p.Notes...), "\n") + "\n")
	table := func(title string, rows []string) {
		if len(rows) > 0 {
			columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
			// Writing to a string cannot fail.
			_, _ = fmt.Fprintf(columns, "\n%9s %6s %9s %6s  %s\n%s", "self", "", "total", "", title, strings.Join(rows, ""))
			_ = columns.Flush()
		}
	}
	row := func(cost Cost, what, more string) string {
		figures := fmt.Sprintf("%9s %6s %9s %6s", p.Amount(cost.Self), Percent(float64(cost.Self), p.Total), p.Amount(cost.Total), Percent(float64(cost.Total), p.Total))
		return fmt.Sprintf("%s  %s\t%s\n", figures, what, more)
	}
	costs := p.functionCosts()
	order, _ := p.hottestFirst(costs)
	var functions, lines []string
	for _, number := range order[:min(top, len(order))] {
		functions = append(functions, row(costs[number], ShortName(p.Functions[number].Name), cutLeft(p.Functions[number].source(), cellWidth)))
	}
	for _, line := range p.Lines() {
		if len(lines) == top || line.Self == 0 {
			break
		}
		lines = append(lines, row(line.Cost, cutLeft(fmt.Sprintf("%s:%d", line.File, line.Line), cellWidth), line.excerpt(readLines(line.File))))
	}
	table("function\tsource", functions)
	table("line\tcode", lines)
	return text.String()
}

func (l Line) excerpt(file []string) string {
	if l.Line > len(file) {
		return "in " + ShortName(l.Function)
	}
	code := []rune(diag.Printable(strings.Join(strings.Fields(file[l.Line-1]), " ")))
	if len(code) > cellWidth {
		return string(code[:cellWidth-len("...")]) + "..."
	}
	return string(code)
}

// Folded returns a line for each stack of function names, as flamegraph.pl and speedscope
// read it. Time is counted in periods, so that a sample is 1.
func (p *Profile) Folded() string {
	values := map[string]int64{}
	var names []string
	for _, sample := range p.Samples {
		names = names[:0]
		for _, frame := range sample.Stack {
			names = append(names, strings.ReplaceAll(p.Functions[frame.Function].Name, ";", ":"))
		}
		values[strings.Join(names, ";")] += sample.Value
	}
	var text strings.Builder
	for _, stack := range slices.Sorted(maps.Keys(values)) {
		value := values[stack]
		if p.isTime() && p.Period > 0 {
			value = max(int64(float64(value)/float64(p.Period)+0.5), 1)
		}
		fmt.Fprintf(&text, "%s %d\n", stack, value)
	}
	return text.String()
}
