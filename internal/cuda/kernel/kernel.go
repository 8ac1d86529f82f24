// Package kernel owns the compilation of CUDA device code, in the form that
// package device describes, to host code that runs one block at a call.
// docs/cuda-kernels.md gives the design.
package kernel

import (
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

// Options say how kernels are compiled.
type Options struct {
	Target target.Target
	// Optimize runs threads in vector lanes where that can be done.
	Optimize bool
	// Check makes kernels report accesses out of bounds and divergent barriers.
	Check       bool
	WantRemarks bool
	// Verify checks the IR after every pass.
	Verify bool
	// Count emits the host code for device.Count, if the module has any.
	Count func(b ir.Builder, counter int64, amount *ir.Value)
}

// kernel is a kernel on its way to host code.
type kernel struct {
	// thread describes one thread.
	thread *ir.Func
	// name is the one that the host knows it by.
	name       string
	parameters []ir.Param
	sharedSize int64
	// run runs a block, and needs scratchSize bytes and frameSize more for each thread.
	run                    *ir.Func
	scratchSize, frameSize int64
}

type compiler struct {
	Options
	module  *ir.Module
	context pass.Context
	kernels []*kernel
	// sharedOffsets places every shared variable in the first sharedSize bytes of the scratch.
	sharedOffsets map[*ir.Symbol]int64
	sharedSize    int64
	// variableRanges lists the module's variables for --check.
	variableRanges record
	numSites       int
	// barrierBits numbers the barriers for --check.
	barrierBits map[*ir.Value]int64
}

// Compile moves an unoptimized device module into a host module, which must
// still go through the optimizer, and returns its struct whet_module.
func Compile(deviceModule, host *ir.Module, options Options) (*ir.Symbol, []pass.Remark, error) {
	c := &compiler{Options: options, module: deviceModule, barrierBits: map[*ir.Value]int64{}, context: pass.Context{Target: options.Target, WantRemarks: options.WantRemarks}}
	if err := c.prepare(); err != nil {
		return nil, nil, err
	}
	variables := c.describeVariables()
	threads := c.module.Funcs()
	for _, k := range c.kernels {
		c.compileKernel(k)
	}
	for _, f := range c.module.Funcs() {
		c.lowerCounts(f)
	}
	for _, f := range threads {
		c.lowerThread(f)
	}
	descriptor := c.describe(variables)
	for _, s := range c.module.Symbols() {
		s.Retained = s == descriptor
	}
	if err := c.runPasses("prune"); err != nil {
		return nil, nil, err
	}
	for _, s := range c.module.Symbols() {
		s.Section, s.Retained = "", false
	}
	host.Absorb(c.module, hostPrefix)
	return descriptor, c.context.Remarks, nil
}

// The parts of the names that device code has in the host module.
const (
	hostPrefix = "cuda."
	runSuffix  = ".block"
	gangSuffix = ".gang"
)

// IsScaffolding reports whether a remark of the optimizer is about calls and
// loops that Compile made, and so says nothing of the source.
func IsScaffolding(remark pass.Remark) bool {
	name := strings.TrimRight(remark.Function, ".0123456789")
	return strings.HasPrefix(name, hostPrefix) && (strings.HasSuffix(name, runSuffix) || strings.HasSuffix(name, gangSuffix))
}

func (c *compiler) runPasses(names ...string) error {
	_, err := opt.Run(c.module, opt.Options{Target: c.Target, Passes: names, Verify: c.Verify})
	return err
}

func (c *compiler) compileKernel(k *kernel) {
	k.run, k.scratchSize = c.newFunc(k.name+runSuffix, ir.NewSignature(ir.I32, ir.Ptr), k.thread), c.sharedSize
	b := ir.AtEnd(k.run.Entry())
	g := c.vectorize(k)
	switch {
	case g == nil:
		c.runThreads(b, k)
	case !g.isWarp:
		c.runGangs(b, k, g)
	default:
		// Warps are gangs only if none of them holds parts of two rows.
		dimension := func(axis device.Op) *ir.Value { return blockValue(b, b.Params[0], device.BlockDim+axis) }
		isWhole := b.Compare(ir.EQ, b.BinaryConst(ir.OpAnd, dimension(0), device.WarpSize-1), b.Zero(ir.I32))
		isOneRow := b.Compare(ir.EQ, b.Binary(ir.OpMul, dimension(1), dimension(2)), b.Const(ir.I32, 1))
		inGangs, inTurn := b.NewBlock(), b.NewBlock()
		b.Branch(b.Binary(ir.OpOr, isWhole, isOneRow), inGangs, inTurn)
		c.runGangs(ir.AtEnd(inGangs), k, g)
		c.runThreads(ir.AtEnd(inTurn), k)
	}
}

// lowerCounts needs no atomics: a block stays on one thread of the host, which has counters of its own.
func (c *compiler) lowerCounts(f *ir.Func) {
	if c.Count == nil {
		return
	}
	for v := range f.Values() {
		if device.OpOf(v) == device.Count {
			c.Count(ir.Before(v), v.Aux, v.Arg(0))
			v.Remove()
		}
	}
}

// newFunc starts an internal function whose code comes from another.
func (c *compiler) newFunc(name string, sig *ir.Signature, origin *ir.Func) *ir.Func {
	f := c.module.NewFunc(c.newSymbol(name), sig)
	f.Attrs, f.Subprogram = ir.NoUnwind, origin.Subprogram
	f.StartBody()
	return f
}

func (c *compiler) newSymbol(name string) *ir.Symbol {
	s := c.module.NewSymbol(c.module.UnusedName(name))
	s.Linkage, s.DSOLocal = ir.Internal, true
	return s
}

// remark speaks of a place in a kernel, or of the kernel itself.
func (c *compiler) remark(k *kernel, pos ir.Pos, applied bool, message string) {
	f := k.thread
	if source := f.Subprogram; pos == 0 && source != nil {
		pos = f.AddPosition(ir.Position{File: source.File, Line: source.Line, Column: 1, Subprogram: source})
	}
	c.context.Remark("kernel", f, pos, applied, "%s", message)
}

func sourceName(symbol string) string { return demangle.Filter(symbol, demangle.NoParams) }
