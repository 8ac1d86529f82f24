package fpcore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// exitUsage is the status of a program that was given the wrong arguments.
const exitUsage = 2

// Program translates a file to a module whose main reads a core's arguments
// from the command line and prints its value. The core is the one that is
// called main, or else the last.
func Program(file, text string) (_ *ir.Module, err error) {
	cores := Read(file, text)
	if i := slices.IndexFunc(cores, func(c *Core) bool { return c.Err != nil }); i >= 0 {
		return nil, cores[i].Err
	}
	core := cores[len(cores)-1]
	if i := slices.IndexFunc(cores, func(c *Core) bool { return c.Identifier == "main" }); i >= 0 {
		core = cores[i]
	}
	defer catch(&err)
	module := ir.NewModule(file)
	f := module.NewFunc(module.NewSymbol("main"), ir.NewSignature(ir.I32, ir.I32, ir.Ptr))
	b := &irBackend{f, ir.AtEnd(f.StartBody())}
	t := newTranslator(core, backend[*ir.Value](b))
	parameters := core.parameters(core.format)
	for i, argument := range b.readArguments(parameters) {
		t.bind(parameters[i].name, scalar(realKind, argument))
	}
	b.print(t.expression(core.body), core.format)
	b.Return(f.Zero(ir.I32))
	return module, nil
}

// text returns the address of a C string.
func (b *irBackend) text(contents string) *ir.Value {
	symbol := b.f.Module.NewSymbol(fmt.Sprintf(".text.%d", len(b.f.Module.Symbols())))
	symbol.Linkage, symbol.DSOLocal = ir.Private, true
	symbol.Data = &ir.Data{Defined: true, Constant: true, Size: int64(len(contents)) + 1, Bytes: []byte(contents)}
	return b.f.Addr(symbol, 0)
}

func (b *irBackend) printf(descriptor int64, format *ir.Value, values ...*ir.Value) {
	declared := ir.NewSignature(ir.I32, ir.I32, ir.Ptr)
	declared.Variadic = true
	called := *declared
	for _, v := range values {
		called.Params = append(slices.Clip(called.Params), ir.Param{Type: v.Type})
	}
	callee := b.f.Addr(b.f.Module.LibraryFunc("dprintf", declared), 0)
	b.Call(ir.OpCall, &ir.Call{Sig: &called}, append([]*ir.Value{callee, b.f.Const(ir.I32, descriptor), format}, values...)...)
}

// require ends the program with a message unless a condition holds.
func (b *irBackend) require(condition *ir.Value, format string, detail *ir.Value) {
	holds, fails := b.branch(condition)
	b.Builder = fails
	b.printf(2, b.text(format), detail)
	b.Return(b.f.Const(ir.I32, exitUsage))
	b.Builder = holds
}

func (b *irBackend) readArguments(parameters []parameter) (values []*ir.Value) {
	const pointerSize = 8
	count, vector, end := b.f.Params[0], b.f.Params[1], b.Alloca(pointerSize, pointerSize)
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name.text
	}
	b.require(b.Compare(ir.EQ, count, b.f.Const(ir.I32, int64(len(parameters))+1)),
		"error: expected a number for each of the core's arguments: (%s)\n", b.text(strings.Join(names, " ")))
	for i, p := range parameters {
		start := b.Load(ir.Ptr, b.Offset(vector, int64(i+1)*pointerSize), pointerSize)
		if p.format == expr.Binary32 {
			values = append(values, b.Emit(ir.OpFPExt, ir.F64, b.CallLibrary("strtof", 0, ir.F32, start, end)))
		} else {
			values = append(values, b.CallLibrary("strtod", 0, ir.F64, start, end))
		}
		rest := b.Load(ir.Ptr, end, pointerSize)
		isWhole := b.Compare(ir.EQ, b.Load(ir.I8, rest, 1), b.f.Zero(ir.I8))
		b.require(b.Binary(ir.OpAnd, isWhole, b.Compare(ir.NE, rest, start)), "error: \"%s\" is not a number\n", start)
	}
	return values
}

// print writes enough digits to read the value back.
func (b *irBackend) print(result value[*ir.Value], format expr.Format) {
	digits := map[expr.Format]string{expr.Binary32: "%.9g", expr.Binary64: "%.17g"}[format]
	switch result.kind {
	case truthKind:
		b.printf(1, b.Select(result.parts[0], b.text("TRUE\n"), b.text("FALSE\n")))
	case complexKind:
		b.printf(1, b.text(digits+" "+digits+"\n"), result.parts...)
	default:
		b.printf(1, b.text(digits+"\n"), result.parts...)
	}
}
