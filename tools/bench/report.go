package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
)

// figure is a column of results: whet's value, clang's, and their ratio.
type figure struct {
	title, format string
	of            func(cost) float64
}

func (b *bench) report() string {
	cpu := figure{"CPU s", "%9.3f", func(c cost) float64 { return c.cpu.Seconds() }}
	wall := figure{"wall s", "%9.3f", func(c cost) float64 { return c.wall.Seconds() }}
	peak := figure{"peak MB", "%9.0f", func(c cost) float64 { return float64(c.peakKiB) / 1024 }}
	var text strings.Builder
	if b.overhead == profiling || b.overhead == probes {
		writeTable(&text, fmt.Sprintf("Running with %s (median of %d pairs)", b.overhead, b.runs), "plain", b.running, cpu)
		return text.String()
	}
	for _, compiler := range b.compilers {
		fmt.Fprintln(&text, filepath.Base(compiler[0]), strings.Join(compiler[1:], " "))
	}
	peer := "clang"
	if b.overhead != "" {
		peer = "plain"
	}
	writeTable(&text, fmt.Sprintf("Running (least of %d; outputs agree)", b.runs), peer, b.running, cpu)
	writeTable(&text, fmt.Sprintf("Compiling front-end IR to objects (least of %d)", b.compiles), "clang", b.fromIR, cpu, wall, peak)
	writeTable(&text, fmt.Sprintf("Compiling source to objects (least of %d)", b.compiles), "clang", b.fromSource, cpu, wall, peak)
	return text.String()
}

func writeTable(text *strings.Builder, title, peer string, rows []comparison, figures ...figure) {
	if len(rows) == 0 {
		return
	}
	const meanName = "geometric mean"
	width := len(meanName)
	for _, row := range rows {
		width = max(width, len(row.name))
	}
	hasGCC := len(rows[0].costs) > gccSide
	line := func(name string, cells func(figure) (both, gcc string)) {
		fmt.Fprintf(text, "%-*s", width, name)
		for _, f := range figures {
			both, gcc := cells(f)
			if fmt.Fprintf(text, "%30s", both); hasGCC {
				fmt.Fprintf(text, "%13s", gcc)
			}
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(text, "\n%s\n", title)
	line("", func(f figure) (string, string) {
		return fmt.Sprintf("%s: whet%9s%7s", f.title, peer, "ratio"), "gcc's ratio"
	})
	ratios := func(f figure, rows ...comparison) (whet, gcc string) {
		return fmt.Sprintf("%7.3f", f.meanRatio(rows, whetSide)), fmt.Sprintf("%.3f", f.meanRatio(rows, len(rows[0].costs)-1))
	}
	for _, row := range rows {
		line(row.name, func(f figure) (string, string) {
			whet, gcc := ratios(f, row)
			return fmt.Sprintf(f.format+f.format, f.of(row.costs[whetSide]), f.of(row.costs[clangSide])) + whet, gcc
		})
	}
	line(meanName, func(f figure) (string, string) { return ratios(f, rows...) })
}

// meanRatio returns the geometric mean of a side's figures over clang's.
func (f figure) meanRatio(rows []comparison, side int) float64 {
	sum := 0.0
	for _, row := range rows {
		sum += math.Log(f.of(row.costs[side]) / f.of(row.costs[clangSide]))
	}
	return math.Exp(sum / float64(len(rows)))
}
