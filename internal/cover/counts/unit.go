// Package counts owns the files in which instrumented programs count, and the
// way from their counters to the counts of functions, lines, branches and loops.
package counts

import (
	"crypto/sha256"
	"encoding/hex"
)

// Unit says what the counters of one translation unit mean.
type Unit struct {
	Sources []Source
	// Counters is how many counters each thread has.
	Counters int
	// Sums mention only counters and earlier sums.
	Sums      []Sum
	Functions []Function
	Lines     []Line
	Decisions []Decision
	Loops     []Loop
}

// Source is a file that the unit has code from.
type Source struct {
	// Path is absolute. It is bytes, since JSON's strings must be UTF-8.
	Path []byte
	// Hash is of the text that was compiled, or empty if that could not be read.
	Hash string
}

// Hash identifies a source's text.
func Hash(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Value names a count: a counter by its index, or a sum by its index's complement.
type Value int32

// Sum is a count that follows from others.
type Sum struct {
	Plus  []Value `json:"p,omitempty"`
	Minus []Value `json:"m,omitempty"`
}

// Place is a line of one of the unit's sources.
type Place struct {
	Source int32 `json:"s,omitempty"`
	Line   int32 `json:"l"`
}

// Function counts the calls of a symbol.
type Function struct {
	Place
	Name  string
	Calls Value
}

// Line counts how often one function entered a line.
type Line struct {
	Place
	Count Value `json:"n"`
}

// Decision counts the ways out of a condition or a switch.
type Decision struct {
	Place
	// Column and Rank, which tells apart the decisions of one macro, are alike
	// in every instance of a template.
	Column int32   `json:"c"`
	Rank   int32   `json:"r,omitempty"`
	Ways   []Value `json:"w"`
}

// Loop counts how often a loop was entered, and how often its body began.
type Loop struct {
	Place
	Column, LastLine    int32
	Entries, Iterations Value
}

// NewCounter adds a counter.
func (u *Unit) NewCounter() Value {
	u.Counters++
	return Value(u.Counters - 1)
}

// Derive names a sum.
func (u *Unit) Derive(sum Sum) Value {
	if len(sum.Plus) == 1 && len(sum.Minus) == 0 {
		return sum.Plus[0]
	}
	u.Sums = append(u.Sums, sum)
	return ^Value(len(u.Sums) - 1)
}
