// Package x86 owns the x86-64 back end: what the processors can do, instruction
// selection, the System V calling convention, and stack frames.
package x86

import (
	"errors"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/asm"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// Options say how to compile a function.
type Options struct {
	CPU      *CPU
	Format   object.Format
	Optimize bool
	// Shared says that the code may end up in a shared library.
	Shared bool
	// Verify checks the register allocation.
	Verify bool
}

// Compiler compiles one function after another, reusing its buffers.
type Compiler struct {
	selector  selector
	describer describer
	emitter   emitter
	allocator regalloc.Allocator
	assembler asm.Assembler
	machines  map[regalloc.RegSet]*regalloc.Machine
	code      []isa.Inst
}

// NewCompiler returns a compiler for one goroutine.
func NewCompiler(options Options) *Compiler {
	c := &Compiler{machines: map[regalloc.RegSet]*regalloc.Machine{}}
	c.selector.Options, c.assembler.Format = options, options.Format
	c.selector.intrinsics = map[string]*intrinsicForm{}
	c.describer.selector, c.emitter.selector, c.emitter.frame = &c.selector, &c.selector, &c.selector.frame
	return c
}

// Compile assembles a function that is legal and prepared. It completes a
// description that has its symbol and positions.
func (c *Compiler) Compile(f *ir.Func, description *object.Function) (*object.Code, error) {
	s, e := &c.selector, &c.emitter
	s.expandFarAddresses(f)
	if err := s.selectFunc(f); err != nil {
		return nil, err
	}
	profile := analysis.EstimateProfile(f)
	e.input = c.describer.describe(profile)
	if err := c.allocate(f); err != nil {
		return nil, err
	}
	calls := slices.ContainsFunc(s.code, func(in instr) bool { return in.kind == kindCall || in.kind == kindInvoke })
	s.frame.finish(e.allocation, calls, !f.Attrs.Has(ir.NoRedZone))
	if e.rewriteBlocks(); s.err != nil {
		return nil, s.err
	}
	c.code = e.arrange(c.code[:0], profile)
	e.describeTables(description, c.code)
	return c.assembler.Assemble(description, c.code)
}

func (c *Compiler) allocate(f *ir.Func) (err error) {
	e, machine := &c.emitter, c.machine(c.selector.frame.reserved())
	e.allocation, err = c.allocator.Run(machine, e.input)
	if errors.Is(err, regalloc.ErrConstraints) {
		return f.Unsupported(0, "inline assembly that needs more registers than there are")
	}
	if err == nil && e.Verify {
		err = regalloc.Check(machine, e.input, e.allocation)
	}
	return err
}

// Caller-saved registers come first, and among them those with short encodings.
var generalOrder = [...]isa.Reg{isa.RAX, isa.RCX, isa.RDX, isa.RSI, isa.RDI, isa.R8, isa.R9, isa.R10, isa.R11,
	isa.RBX, isa.R14, isa.R15, isa.R12, isa.R13, isa.RBP}

func (c *Compiler) machine(reserved regalloc.RegSet) *regalloc.Machine {
	if m := c.machines[reserved]; m != nil {
		return m
	}
	m := &regalloc.Machine{Classes: make([][]regalloc.Reg, classMask+1), CalleeSaved: calleeSaved &^ reserved}
	add := func(class regalloc.Class, r isa.Reg) {
		if reserved&regSet(r) == 0 {
			m.Classes[class] = append(m.Classes[class], allocReg(r))
		}
	}
	for _, r := range generalOrder {
		add(classGeneral, r)
	}
	for r := isa.X0; r <= isa.X15 || c.selector.CPU.AVX512 && r <= isa.X31; r++ {
		add(classVector, r)
	}
	// k0 cannot be a write mask.
	for r := isa.K1; r <= isa.K7; r++ {
		add(classMask, r)
	}
	c.machines[reserved] = m
	return m
}
