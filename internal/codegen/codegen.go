// Package codegen owns the way from optimized IR to an object file or assembly.
package codegen

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/legalize"
	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/prepare"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/codegen/x86/asm"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/parallel"
)

// Options say what to generate.
type Options struct {
	CPU      *x86.CPU
	Optimize bool
	// Assembly asks for AT&T text in place of an ELF object.
	Assembly bool
	// Shared says that the code may end up in a shared library.
	Shared bool
	// Debug asks for line tables.
	Debug bool
	// Verify checks the legalized IR and the register allocation.
	Verify bool
}

// Compile generates code for a module, which it uses up.
func Compile(m *ir.Module, options Options) ([]byte, error) {
	format := object.ELF
	if options.Assembly {
		format = object.Text
	}
	funcs := slices.DeleteFunc(m.Funcs(), func(f *ir.Func) bool { return f.Symbol.Linkage == ir.AvailableExternally })
	workers := make([]worker, parallel.Workers(len(funcs)))
	for i := range workers {
		workers[i].compiler = x86.NewCompiler(x86.Options{
			CPU: options.CPU, Format: format, Optimize: options.Optimize, Shared: options.Shared, Verify: options.Verify,
		})
	}
	code := make([]*object.Code, len(funcs))
	size := func(i int) int { return funcs[i].NumValues() }
	err := parallel.LargestFirst(len(workers), len(funcs), size, func(worker, i int) (err error) {
		defer parallel.Recover(&err, func() string { return "generating code for function " + funcs[i].Name() })
		code[i], err = workers[worker].compile(funcs[i], options)
		return err
	})
	if err != nil {
		return nil, err
	}
	file := asm.NewFile(object.Options{Format: format, Source: m.SourceFile, Directory: m.Directory})
	for _, c := range code {
		file.AddCode(c)
	}
	addSymbols(file, m)
	return file.Finish()
}

// worker is one goroutine's state.
type worker struct {
	compiler *x86.Compiler
	pool     ir.Pool
	buffers  analysis.Buffers
}

func (w *worker) compile(f *ir.Func, options Options) (*object.Code, error) {
	f.Borrow(&w.pool)
	defer f.Release(&w.pool)
	w.buffers.Lend(f)
	defer w.buffers.TakeBack(f)
	if err := legalize.Func(options.CPU, f); err != nil {
		return nil, err
	}
	prepare.Func(f, options.Optimize)
	if options.Verify {
		if err := verify.Func(f); err != nil {
			panic(err)
		}
	}
	description := &object.Function{Symbol: describeSymbol(f.Symbol)}
	if options.Debug {
		describePositions(description, f)
	}
	return w.compiler.Compile(f, description)
}

func describePositions(description *object.Function, f *ir.Func) {
	if source := f.Subprogram; source != nil {
		description.Pos = uint32(f.AddPosition(ir.Position{File: source.File, Line: source.Line, Subprogram: source}))
	}
	for _, p := range f.Positions {
		position := object.Position{File: p.File, Line: int(p.Line), Column: int(p.Column), Function: f.Name(), InlinedAt: uint32(p.InlinedAt)}
		if p.Subprogram != nil {
			position.Function, position.LinkageName, position.FunctionLine = p.Subprogram.Name, p.Subprogram.LinkageName, int(p.Subprogram.Line)
		}
		description.Positions = append(description.Positions, position)
	}
}
