package ir

import "github.com/whet-compiler/whet/internal/diag"

// Pos is an index into Func.Positions; 0 is unknown.
type Pos uint32

// Subprogram is a function as the source names it.
type Subprogram struct {
	Name, LinkageName, File string
	Line                    int32
	// Artificial says that the compiler made it up. The text form omits it.
	Artificial bool
}

// Position is a place in the source.
type Position struct {
	File         string
	Line, Column int32
	// Subprogram is the source function that holds the place.
	Subprogram *Subprogram
	// InlinedAt is the call through which it came here, or 0.
	InlinedAt Pos
}

// AddPosition appends to the function's table of positions.
func (f *Func) AddPosition(p Position) Pos {
	if len(f.Positions) == 0 {
		f.Positions = append(f.Positions, Position{})
	}
	f.Positions = append(f.Positions, p)
	return Pos(len(f.Positions) - 1)
}

// Where returns a position for a message: at least the module's file.
func (f *Func) Where(pos Pos) diag.Position {
	if pos == 0 {
		return diag.Position{File: f.Module.SourceFile}
	}
	p := f.Positions[pos]
	return diag.Position{File: p.File, Line: int(p.Line), Column: int(p.Column)}
}

// Unsupported returns the error for a construct at pos that whet cannot compile.
func (f *Func) Unsupported(pos Pos, construct string) *diag.Error {
	return &diag.Error{Position: f.Where(pos), Message: "in function " + f.Name() + ": " + construct + " is not supported"}
}
