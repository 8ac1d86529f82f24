// Package diag owns source positions and the diagnostics that users read.
package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position is a place in a user's file. Line and Column count from 1, and are
// 0 where unknown.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a diagnostic about a user's input.
type Error struct {
	Position
	Message string
	// SourceLine is the line at Position, if it is known.
	SourceLine string
	// Hint says what to do about it.
	Hint string
}

// At returns an error at a byte offset of source.
func At(file, source string, offset int, format string, args ...any) *Error {
	offset = min(offset, len(source))
	start := strings.LastIndexByte(source[:offset], '\n') + 1
	line, _, _ := strings.Cut(source[start:], "\n")
	return &Error{
		Position: Position{
			File:   file,
			Line:   strings.Count(source[:start], "\n") + 1,
			Column: utf8.RuneCountInString(source[start:offset]) + 1,
		},
		Message:    fmt.Sprintf(format, args...),
		SourceLine: strings.TrimSuffix(line, "\r"),
	}
}

// WithHint sets the advice that follows the message.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error renders the diagnostic with its source line and a caret.
func (e *Error) Error() string {
	var text strings.Builder
	if e.File != "" {
		fmt.Fprintf(&text, "%s: ", e.Position)
	}
	fmt.Fprintf(&text, "error: %s", e.Message)
	if e.SourceLine != "" {
		shown, caret := excerpt(e.SourceLine, e.Column-1)
		fmt.Fprintf(&text, "\n  %s\n  %*s^", shown, caret, "")
	}
	if e.Hint != "" {
		fmt.Fprintf(&text, "\nhint: %s", e.Hint)
	}
	return text.String()
}

const excerptWidth = 100

// excerpt cuts a line to a window around a column, makes it safe for a
// terminal, and returns where the column now stands.
func excerpt(line string, column int) (string, int) {
	runes := []rune(line)
	column = max(0, min(column, len(runes)))
	start := max(0, min(column-excerptWidth/2, len(runes)-excerptWidth))
	end := min(len(runes), start+excerptWidth)
	shown := Printable(strings.ReplaceAll(string(runes[start:end]), "\t", " "))
	if end < len(runes) {
		shown += "..."
	}
	if start > 0 {
		return "..." + shown, column - start + len("...")
	}
	return shown, column
}

// TrimBOM drops the byte-order mark that some editors put before UTF-8 text.
func TrimBOM(source string) string {
	return strings.TrimPrefix(source, "\ufeff")
}
