package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Dot returns one graph for Graphviz, with a cluster for each function. The
// analysis of dominators adds the tree's edges, dashed.
func Dot(results []*Result) string {
	var out strings.Builder
	out.WriteString("digraph flow {\n  node [shape=box, fontname=monospace];\n")
	for number, r := range results {
		fmt.Fprintf(&out, "  subgraph cluster_%d {\n    label=\"%s\";\n", number, escapeDot("@"+r.Function.Name+": "+r.Analysis.Title))
		for i, block := range r.Function.Blocks {
			lines := slices.Concat([]string{block.Name + r.remark(i)}, r.blockLines(i, true))
			fmt.Fprintf(&out, "    f%d_%d [label=\"%s\\l\"];\n", number, i, strings.Join(mapped(lines, escapeDot), `\l`))
			for _, to := range block.Successors {
				fmt.Fprintf(&out, "    f%d_%d -> f%[1]d_%[3]d;\n", number, i, to)
			}
		}
		if r.Analysis.Name == "dominators" {
			for block, parent := range r.ImmediateDominators() {
				if parent != none {
					fmt.Fprintf(&out, "    f%d_%d -> f%[1]d_%[3]d [style=dashed, color=blue, constraint=false];\n", number, parent, block)
				}
			}
		}
		out.WriteString("  }\n")
	}
	out.WriteString("}\n")
	return out.String()
}

func escapeDot(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(strings.Map(visible, text))
}
