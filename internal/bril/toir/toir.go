// Package toir owns the translation of Bril into the IR, for the way back to
// Bril or for native code, and the run-time support that the latter calls.
//
// An int is an i64, a bool an i1, a float an f64 and a char an i32. The IR's
// pointers have no types, so whatever yields one records what it points to: a
// parameter or a call in its signature, and a load in its tag.
package toir

import (
	"errors"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// Allocate and Free are named as in C, so that the optimizer knows them. Both
// count in the module's units of address.
const (
	Allocate = "malloc"
	Free     = "free"
)

// Unit is a program on its way back to Bril. The operations that the IR lacks
// (print, char2int and int2char) are intrinsics of the same names.
type Unit struct {
	*ir.Module
	Program *bril.Program
	// Funcs holds the function for each of the program's. One that cannot be
	// translated is a declaration, and those that it calls are external.
	Funcs map[*bril.Function]*ir.Func
}

type translator struct {
	Unit
	native, marked bool
	byName         map[string]*bril.Function
	tags           map[bril.Type]*ir.AccessTag
	// root makes accesses of different types known to be apart. It is nil if a
	// program may give a cell several types.
	root *ir.AccessType
}

// ForBril checks a linked program and translates it for Bril's own machine, where every value fills one cell.
func ForBril(p *bril.Program) (Unit, error) {
	t, err := newTranslator(p, false)
	if err != nil {
		return Unit{}, err
	}
	for _, f := range p.Functions {
		if t.translate(f) != nil {
			t.leaveAlone(f)
		}
	}
	return t.Unit, nil
}

// Native checks a linked program and translates it into a module whose main calls Runtime.
// If marked is set, each instruction begins with an unused OpFreeze, since many leave no other trace.
func Native(p *bril.Program, marked bool) (*ir.Module, error) {
	t, err := newTranslator(p, true)
	if err != nil {
		return nil, err
	}
	t.marked = marked
	var refusals []error
	for _, f := range p.Functions {
		if refusal := t.translate(f); refusal != nil {
			refusals = append(refusals, refusal.WithHint("`whet run` interprets such a program"))
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	return t.Module, t.addMain()
}

func newTranslator(p *bril.Program, native bool) (*translator, error) {
	if err := bril.Check(p).Err(); err != nil {
		return nil, err
	}
	t := &translator{
		Unit:   Unit{ir.NewModule(""), p, map[*bril.Function]*ir.Func{}},
		native: native, byName: map[string]*bril.Function{}, tags: map[bril.Type]*ir.AccessTag{},
	}
	if t.CellAddressed = !native; p.Source != nil {
		t.SourceFile = p.Source.Name
	}
	for _, f := range p.Functions {
		t.byName[f.Name] = f
	}
	if !slices.ContainsFunc(p.Functions, func(f *bril.Function) bool { _, found := t.findAny(f); return found }) {
		t.root = &ir.AccessType{Name: "cell"}
	}
	for _, f := range p.Functions {
		t.declare(f)
	}
	return t, nil
}

func (t *translator) declare(f *bril.Function) {
	name := f.Name
	if t.native || name == Allocate || name == Free {
		name = "bril$" + name
	}
	symbol := t.NewSymbol(name)
	if t.native || f.Name != "main" && t.byName["main"] != nil {
		symbol.Linkage, symbol.DSOLocal = ir.Internal, true
	}
	sig := &ir.Signature{}
	for _, param := range f.Params {
		sig.Params = append(sig.Params, t.param(param.Type))
	}
	if t.native {
		sig.Params = append(sig.Params, ir.Param{Type: ir.I64}) // the depth of the call
	}
	if f.Type != bril.Void {
		sig.Results = []ir.Param{t.param(f.Type)}
	}
	t.Funcs[f] = t.NewFunc(symbol, sig)
	t.Funcs[f].Attrs = ir.NoUnwind
}

// leaveAlone makes f a declaration, and keeps the signatures of its callees.
func (t *translator) leaveAlone(f *bril.Function) {
	declared := t.Funcs[f]
	declared.DropBody()
	declared.Attrs |= ir.NoBuiltin
	declared.Symbol.Linkage, declared.Symbol.Retained = ir.External, true
	for _, in := range f.Instrs {
		for _, callee := range in.Funcs {
			if in.Op == bril.OpCall {
				t.Funcs[t.byName[callee]].Symbol.Linkage = ir.External
			}
		}
	}
}

// findAny returns where a function first meets the type any.
func (t *translator) findAny(f *bril.Function) (bril.Pos, bool) {
	isDynamic := func(typ bril.Type) bool { return strings.Contains(string(typ), string(bril.Any)) }
	hasDynamicSignature := func(f *bril.Function) bool {
		return isDynamic(f.Type) || slices.ContainsFunc(f.Params, func(p bril.Param) bool { return isDynamic(p.Type) })
	}
	if hasDynamicSignature(f) {
		return f.Pos, true
	}
	for _, in := range f.Instrs {
		if isDynamic(in.Type) || in.Op == bril.OpCall && hasDynamicSignature(t.byName[in.Funcs[0]]) {
			return in.Pos, true
		}
	}
	return bril.Pos{}, false
}

func refuse(f *bril.Function, pos bril.Pos, construct string) *diag.Error {
	return f.Source.Errorf(pos, "in function @%s: %s is not supported in native code", f.Name, construct)
}

func (t *translator) param(typ bril.Type) ir.Param {
	if typ.IsPointer() {
		return ir.Param{Type: ir.Ptr, Pointee: t.tag(typ.Element())}
	}
	return ir.Param{Type: typeOf(typ)}
}

// tag returns the tag of a cell, which is named after its type.
func (t *translator) tag(typ bril.Type) *ir.AccessTag {
	if t.tags[typ] == nil {
		cell := &ir.AccessType{Name: string(typ)}
		if t.root != nil {
			cell.Fields = []ir.AccessField{{Type: t.root}}
		}
		t.tags[typ] = &ir.AccessTag{Base: cell, Access: cell}
	}
	return t.tags[typ]
}

func typeOf(t bril.Type) ir.Type {
	switch t {
	case bril.Void:
		return ir.Void
	case bril.Int:
		return ir.I64
	case bril.Bool:
		return ir.I1
	case bril.Float:
		return ir.F64
	case bril.Char:
		return ir.I32
	}
	return ir.Ptr
}
