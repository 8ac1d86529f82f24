// Package pass owns what every optimization pass is given.
package pass

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// Func is a pass over one function. It leaves valid IR, with no unreachable
// block, and reports whether it changed anything. Of other functions it may
// read only signatures and attributes, unless it is the inliner.
type Func func(*Context, *ir.Func) bool

// Module is a pass over a whole module. It runs alone.
type Module func(*Context, *ir.Module) bool

// Remark tells the user what a pass did at a place, or why it did not.
type Remark struct {
	Position diag.Position
	Function string
	Pass     string
	Applied  bool
	Message  string
}

// Context belongs to one goroutine.
type Context struct {
	Target target.Target
	// WantRemarks says that Remarks are collected.
	WantRemarks bool
	Remarks     []Remark
	// Finished reports whether a function's optimization ended before that of
	// the current one began, so that its body may be read and will not change.
	Finished func(*ir.Func) bool
	// OnlyUser returns the function that held the module's only mention of a
	// finished one, or nil, and Recursive says whether the current one could
	// reach itself. Both describe the time when the callees-first passes began.
	OnlyUser  func(*ir.Func) *ir.Func
	Recursive bool

	scratch    []any
	superseded []place
}

// Remark records a remark, if they are wanted.
func (c *Context) Remark(pass string, f *ir.Func, pos ir.Pos, applied bool, format string, args ...any) {
	if c.WantRemarks && (applied || !slices.Contains(c.superseded, place{f, f.Where(pos)})) {
		c.Remarks = append(c.Remarks, Remark{f.Where(pos), f.Name(), pass, applied, fmt.Sprintf(format, args...)})
	}
}

// Supersede says that a loop now runs only when a faster version cannot, so what it lacks is not worth a remark.
func (c *Context) Supersede(f *ir.Func, pos ir.Pos) {
	if c.WantRemarks && pos != 0 {
		c.superseded = append(c.superseded, place{f, f.Where(pos)})
	}
}

type place struct {
	f        *ir.Func
	position diag.Position
}

// Scratch returns the context's one T, as its last user left it. A pass keeps
// its buffers there, so that they are allocated once and not for each function.
func Scratch[T any](c *Context) *T {
	for _, s := range c.scratch {
		if found, ok := s.(*T); ok {
			return found
		}
	}
	fresh := new(T)
	c.scratch = append(c.scratch, fresh)
	return fresh
}
