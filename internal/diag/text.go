package diag

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable keeps the control characters in a user's text from reaching a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}

// Count writes a number with its noun: "1 cycle", "2.5 cycles".
func Count[N int | uint64 | float64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%v %ss", n, noun)
}
