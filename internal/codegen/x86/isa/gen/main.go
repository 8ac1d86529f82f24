// Command gen turns instructions.txt into the static tables of package isa.
// The table's header describes its syntax.
package main

import (
	"fmt"
	"os"
	"strings"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run() error {
	text, err := os.ReadFile("instructions.txt")
	if err != nil {
		return err
	}
	source, err := generate(string(text))
	if err != nil {
		return err
	}
	return os.WriteFile("tables_gen.go", source, 0o644)
}

// table is the data file with every abbreviation written out.
type table struct {
	forms []form
	// aliases are pairs of a new and an old AT&T name.
	aliases [][2]string
}

func generate(text string) ([]byte, error) {
	var t table
	for i, line := range strings.Split(text, "\n") {
		if err := t.addLine(line); err != nil {
			return nil, fmt.Errorf("instructions.txt:%d: %w", i+1, err)
		}
	}
	return t.source()
}

func (t *table) addLine(line string) error {
	if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
		return nil
	}
	lines, err := expand(line, "[]<>{}")
	if err != nil {
		return err
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 3 && fields[0] == "alias":
			t.aliases = append(t.aliases, [2]string{fields[1], fields[2]})
		case len(fields) < 4:
			return fmt.Errorf("too few columns in %q", line)
		default:
			forms, err := rowForms(fields)
			if err != nil {
				return fmt.Errorf("%s: %w", fields[0], err)
			}
			t.forms = append(t.forms, forms...)
		}
	}
	return nil
}

// expand writes out a line's alternatives for each pair in brackets.
func expand(line, brackets string) ([]string, error) {
	if brackets == "" {
		return []string{line}, nil
	}
	var lines []string
	for choice, count := 0, 1; choice < count; choice++ {
		var chosen strings.Builder
		rest := line
		for groups := 0; ; groups++ {
			before, after, found := strings.Cut(rest, brackets[:1])
			chosen.WriteString(before)
			if !found {
				break
			}
			var group string
			group, rest, found = strings.Cut(after, brackets[1:2])
			alternatives := splitAlternatives(group)
			if !found || groups > 0 && len(alternatives) != count {
				return nil, fmt.Errorf("group %q is unclosed or out of step", group)
			}
			count = len(alternatives)
			chosen.WriteString(alternatives[choice])
		}
		more, err := expand(chosen.String(), brackets[2:])
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

// splitAlternatives splits at the bars that are not inside another group.
func splitAlternatives(group string) []string {
	var parts []string
	depth, start := 0, 0
	for i, c := range group {
		switch {
		case strings.ContainsRune("[<{", c):
			depth++
		case strings.ContainsRune("]>}", c):
			depth--
		case c == '|' && depth == 0:
			parts, start = append(parts, group[start:i]), i+1
		}
	}
	return append(parts, group[start:])
}
