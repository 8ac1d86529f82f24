// Package interp owns the Bril interpreter. It makes the checks of the
// reference interpreter, brili, in its words, and counts instructions as it does.
//
// A program is compiled to one array of three-address code, in which a variable
// is a slot of its function's frame. Every slot carries its value's type, so
// one test of a mask finds both an undefined variable and a wrong type. The
// inner loop stops at anything rare or wrong and leaves it to slower code.
package interp

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/whet-compiler/whet/internal/bril"
)

// Run calls a linked program's main with the arguments of a command line, and
// returns the number of instructions executed. What the program does wrong is
// an *Error, and comes after all that it has printed is written.
func Run(p *bril.Program, args []string, out io.Writer) (int64, error) {
	m := &machine{program: compile(p), out: bufio.NewWriterSize(out, 1<<16)}
	err := m.start(args)
	if err == nil {
		err = m.run()
	}
	return m.executed, cmp.Or(m.out.Flush(), err)
}

// Error is a run-time error.
type Error struct {
	Message string
	// Function and Instr say where it happened, and may be nil.
	Function *bril.Function
	Instr    *bril.Instr
}

// Error returns brili's line, and a second if the program has positions.
func (e *Error) Error() string {
	text := "error: " + e.Message
	if e.Instr == nil || e.Instr.Pos.Row == 0 {
		return text
	}
	place := fmt.Sprintf("%d:%d", e.Instr.Pos.Row, e.Instr.Pos.Col)
	if source := e.Function.Source; source != nil && !source.IsJSON {
		place = source.Name + ":" + place
	}
	return fmt.Sprintf("%s\n  at %s in @%s: %s", text, place, e.Function.Name, e.Instr)
}

// value is the contents of a variable or of a cell of the heap. It holds no Go
// pointer, so the collector has nothing to do with the stack or the heap.
type value struct {
	// bits is the int, bool, float or char, or a pointer's offset.
	bits uint64
	tag  tag
}

// tag has one of the kind bits set, or none where nothing has been assigned.
// The bits above them identify a pointer's allocation. As a mask, it is a set of kinds.
type tag uint64

const (
	kindInt tag = 1 << iota
	kindBool
	kindFloat
	kindChar
	kindPointer
	kindUndef
	kindBits = iota

	anyKind tag = 1<<kindBits - 1
)

// kindsOf returns the kinds of value that have a type.
func kindsOf(t bril.Type) tag {
	switch {
	case t == bril.Int:
		return kindInt
	case t == bril.Bool:
		return kindBool
	case t == bril.Float:
		return kindFloat
	case t == bril.Char:
		return kindChar
	case t == bril.Any:
		return anyKind
	case t.IsPointer():
		return kindPointer
	}
	return 0
}

func boolean(b bool) value {
	var bits uint64
	if b {
		bits = 1
	}
	return value{bits, kindBool}
}
