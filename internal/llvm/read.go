// Package llvm owns LLVM's textual IR: its syntax, and its translation to
// whet's IR. docs/llvm-ir.md says what is accepted.
//
// There is no syntax tree. One quick scan finds where each top-level statement
// starts. Then types, attribute groups, headers and initializers are read in
// that order, which resolves their forward references, and function bodies are
// translated in parallel. Metadata is parsed only when something needs it.
package llvm

import (
	"sync"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/parallel"
)

// Options say what the user allows and wants kept.
type Options struct {
	// Contract honours contract flags and fuses llvm.fmuladd.
	Contract bool
	// Reassociate honours reassoc flags.
	Reassociate bool
	// KeepNames keeps the names of values and blocks.
	KeepNames bool
	// Generated says that the user has not seen the text. A refusal then points
	// into the source, if debug information says where.
	Generated bool
	// Device reads CUDA device code for NVPTX, in place of code for x86-64.
	Device bool
	// SkipRefused leaves as a declaration each discardable function that whet
	// cannot compile. The caller must make sure that nothing needs it.
	SkipRefused bool
	// TextPositions gives a function without debug information the positions of its own text.
	TextPositions bool
}

// reader is what all parsers share. While bodies are read, only the fields
// under mutex change.
type reader struct {
	options Options
	module  *ir.Module
	// outlining records each function as it is written, and leaves its translation unfinished.
	outlining bool
	// alignOfI128 is the one point on which x86-64 data layouts differ.
	alignOfI128 int64

	types   namespace[namedType]
	globals namespace[global]
	comdats namespace[struct{}]
	groups  namespace[attributeGroup]
	// nodes holds where each metadata node is defined.
	nodes namespace[int]
	// statements holds where the other statements start.
	statements []int
	// brokenOff says that the scan could not reach the end of the file.
	brokenOff bool

	// lineStarts has the offset of each line if Options.TextPositions is set.
	lineStarts []int
	textName   string

	blockAddresses map[blockName]*blockAddress
	// initializedSize counts the bytes that initializers have spelled out.
	initializedSize int64

	mutex    sync.Mutex
	first    *problem
	interned internedMetadata
}

// Read translates a module. Bad input gives a *diag.Error: of several, the
// first in the file.
func Read(file, source string, options Options) (*ir.Module, error) {
	r := &reader{options: options}
	if err := r.readFile(file, source); err != nil {
		return nil, err
	}
	return r.module, nil
}

func (r *reader) readFile(file, source string) (err error) {
	defer parallel.Recover(&err, func() string { return "reading " + file })
	source = diag.TrimBOM(source)
	r.textName, r.module, r.alignOfI128 = file, ir.NewModule(file), 16
	if r.options.TextPositions {
		r.lineStarts = lineStarts(source)
	}
	if err := r.read(source); err != nil {
		return err
	}
	if r.first != nil {
		return r.diagnostic(file, source, r.first)
	}
	return nil
}

func (r *reader) diagnostic(file, source string, found *problem) *diag.Error {
	if r.options.Generated && found.inFunction {
		if position := r.newParser(source).sourcePosition(found.offset); position.Line > 0 {
			return &diag.Error{Position: position, Message: found.message}
		}
	}
	return diag.At(file, source, found.offset, "%s", found.message).WithHint("%s", found.hint)
}

func (r *reader) newParser(source string) *parser {
	return &parser{reader: r, lexer: lexer{source: source}}
}

func (r *reader) report(found *problem) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.first = earliest(r.first, found)
}

// read records bad input in r.first. Its error is a fault of whet's own.
func (r *reader) read(source string) error {
	p := r.newParser(source)
	p.scan()
	p.numberBlockAddresses()
	for _, offset := range r.statements {
		p.attempt(offset, p.moduleStatement)
	}
	p.readTypes()
	p.readAttributeGroups()
	p.readGlobals()
	workers, err := r.readBodies(p)
	if err == nil && r.first == nil {
		for _, worker := range workers {
			worker.checkBlockAddresses()
		}
		r.numberTypeInfos()
	}
	return err
}

// readBodies translates the functions with first and more parsers, and returns them all.
func (r *reader) readBodies(first *parser) ([]*parser, error) {
	var definitions []*global
	for i := range r.globals.entries {
		if g := &r.globals.entries[i]; g.definition != nil {
			definitions = append(definitions, g)
		}
	}
	workers := []*parser{first}
	for len(workers) < parallel.Workers(len(definitions)) {
		workers = append(workers, r.newParser(first.source))
	}
	return workers, parallel.Each(len(workers), len(definitions), func(worker, i int) (err error) {
		p, g := workers[worker], definitions[i]
		defer parallel.Recover(&err, func() string { return "reading " + g.name })
		p.attempt(g.contents, func() {
			if r.options.SkipRefused && g.symbol.IsDiscardable() {
				defer p.skipIfRefused(g)
			}
			p.functionBody(g)
		})
		return nil
	})
}

// skipIfRefused, when deferred, drops a body whose reading has been refused.
func (p *parser) skipIfRefused(g *global) {
	cause := recover()
	if found, isProblem := cause.(*problem); isProblem && found.inFunction {
		g.symbol.Func.DropBody()
		g.definition.typeIDs, p.metadataCache = nil, metadataCache{}
	} else if cause != nil {
		panic(cause)
	}
}
