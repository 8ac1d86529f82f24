// Package bril owns the Bril teaching language as data: its text and JSON
// forms, its imports, its type rules and its basic blocks.
//
// The readers accept whatever is syntactically Bril, so that ill-typed
// programs can be converted and run as the reference tools allow; Check finds
// the rest.
package bril

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// Program is one file, or several after Link.
type Program struct {
	Functions []*Function
	Imports   []Import
	// Structs are only carried from text to JSON: no operation uses them.
	Structs []Struct
	Source  *Source
	// ImportedFiles are the other files that Link has read.
	ImportedFiles []fs.FileInfo
}

// Function returns the first function of a name, or nil.
func (p *Program) Function(name string) *Function {
	for _, f := range p.Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Function is a list of instructions and labels. Names carry no sigil.
type Function struct {
	Name   string
	Params []Param
	// Type is the result's, and Void for none.
	Type   Type
	Instrs []Instr
	Pos    Pos
	// Source is nil for a function that was not read from a file.
	Source *Source
}

// Param is a function's parameter or a struct's member.
type Param struct {
	Name string
	Type Type
}

// Struct declares a record type.
type Struct struct {
	Name    string
	Members []Param
}

// Import names functions that another file provides.
type Import struct {
	Path      string
	Functions []ImportedFunction
	Pos       Pos
}

// ImportedFunction is known as Alias in the importing file, if that is set.
type ImportedFunction struct {
	Name, Alias string
}

// Instr is an instruction, or a label if Op is OpLabel.
type Instr struct {
	Op    Op
	Label string
	// Dest is empty for an instruction without a result.
	Dest                string
	Type                Type
	Args, Funcs, Labels []string
	// Value belongs to OpConst.
	Value Literal
	Pos   Pos
}

// Undefined is the argument of a phi for an edge that brings no value.
const Undefined = "__undefined"

// Reads returns the ordinary variables that the instruction reads. The first
// argument of a set is not one: it names a shadow variable.
func (in *Instr) Reads() []string {
	if in.Op == OpSet && len(in.Args) > 0 {
		return in.Args[1:]
	}
	return in.Args
}

// Type is a type as the text form spells it.
type Type string

// The types that take no parameter.
const (
	Void  Type = ""
	Int   Type = "int"
	Bool  Type = "bool"
	Float Type = "float"
	Char  Type = "char"
	Any   Type = "any"
)

// PointerTo returns ptr<t>.
func PointerTo(t Type) Type { return "ptr<" + t + ">" }

// IsPointer reports whether t is ptr<T> for some T.
func (t Type) IsPointer() bool { return strings.HasPrefix(string(t), "ptr<") }

// Element returns the T of ptr<T>, and Void for a type without a parameter.
func (t Type) Element() Type {
	_, inner, _ := strings.Cut(string(t), "<")
	return Type(strings.TrimSuffix(inner, ">"))
}

// Pos locates a function, an instruction or a label.
type Pos struct {
	// Row, Col, EndRow, EndCol and Src are the position extension. Rows and
	// columns count from 1, and are 0 where absent. Reading text sets the first two.
	Row, Col, EndRow, EndCol int
	Src                      string
	// offset is the place in the Source, which for JSON is not Row and Col.
	offset int
}

// Source is the file that a program was read from.
type Source struct {
	Name, Text string
	IsJSON     bool
}

// Errorf returns a diagnostic at pos. JSON that records where it came from is
// located there, and other JSON in itself. The source may be nil.
func (s *Source) Errorf(pos Pos, format string, args ...any) *diag.Error {
	if s != nil && (pos.Row == 0 && pos.offset > 0 || pos.Row > 0 && !s.IsJSON) {
		return diag.At(s.Name, s.Text, pos.offset, format, args...)
	}
	err := &diag.Error{Message: fmt.Sprintf(format, args...)}
	if s != nil {
		err.Position = diag.Position{File: s.Name, Line: pos.Row, Column: pos.Col}
	}
	return err
}

// Read parses either form. JSON is known by its opening brace.
func Read(name, text string) (*Program, error) {
	if strings.HasPrefix(strings.TrimSpace(diag.TrimBOM(text)), "{") {
		return ReadJSON(name, text)
	}
	return ReadText(name, text)
}

// maxNesting bounds types and JSON values, which are read by recursion.
const maxNesting = 200

// catchSyntaxError turns the panic with which a reader gives up into its result.
func catchSyntaxError(err *error) {
	switch problem := recover().(type) {
	case nil:
	case *diag.Error:
		*err = problem
	default:
		panic(problem)
	}
}
