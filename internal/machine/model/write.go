package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

const lineWidth = 130

// FormatCosts returns the text that prices some forms. Forms of equal cost
// share a cost line, and mnemonics with the same operands share a row.
func (m *Model) FormatCosts(costs map[machine.Form]Cost) string {
	operandsByCost, latencies := map[string]map[string][]string{}, map[string]int{}
	for form, cost := range costs {
		line := m.FormatCost(cost)
		if operandsByCost[line] == nil {
			operandsByCost[line], latencies[line] = map[string][]string{}, cost.Latency
		}
		operandsByCost[line][form.Mnemonic] = append(operandsByCost[line][form.Mnemonic], form.Operands)
	}
	var text strings.Builder
	byLatency := func(a, b string) int { return cmp.Or(latencies[a]-latencies[b], strings.Compare(a, b)) }
	for _, line := range slices.SortedFunc(maps.Keys(operandsByCost), byLatency) {
		text.WriteString(line + "\n")
		mnemonics := map[string][]string{}
		for mnemonic, operands := range operandsByCost[line] {
			slices.Sort(operands)
			for _, part := range wrap(operands, lineWidth*2/3) {
				mnemonics[part] = append(mnemonics[part], mnemonic)
			}
		}
		for _, operands := range slices.Sorted(maps.Keys(mnemonics)) {
			slices.Sort(mnemonics[operands])
			for _, part := range wrap(mnemonics[operands], lineWidth-len(operands)) {
				text.WriteString("  " + operands + ": " + part + "\n")
			}
		}
	}
	return text.String()
}

// wrap joins words into lines of about the given width.
func wrap(words []string, width int) []string {
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(word) < width {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
