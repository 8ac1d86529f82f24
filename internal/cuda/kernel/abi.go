package kernel

// The structures of support/whet_kernel.h and support/whet_threads.h.

import (
	"encoding/binary"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// Offsets in struct whet_block.
const (
	blockArguments         = 0
	blockDynamicShared     = 8
	blockScratch           = 16
	blockDimensions        = 24 // BlockDim, BlockIdx and GridDim, in the order of their operations
	blockDynamicSharedSize = 60
)

// Offsets in struct whet_thread.
const (
	threadBlock = 0
	threadIndex = 8
	threadLane  = 20
)

const moduleMagic = 0x74656877

// The cudaError_t codes with which a block may end.
const (
	errorAssert        = 710
	errorLaunchFailure = 719
)

// abortBlock is the support function that ends a block with an error code.
const abortBlock = "whet_abort_block"

// record is a structure, or an array of them, being laid out.
type record struct {
	ir.Data
	// count is the number of an array's elements.
	count int64
}

func (r *record) uint32(n int64) { r.Bytes = binary.LittleEndian.AppendUint32(r.Bytes, uint32(n)) }

func (r *record) uint64(n int64) { r.Bytes = binary.LittleEndian.AppendUint64(r.Bytes, uint64(n)) }

func (r *record) pointer(target *ir.Symbol) {
	if target != nil {
		r.Relocs = append(r.Relocs, ir.Reloc{Offset: int64(len(r.Bytes)), Size: 8, Target: target})
	}
	r.uint64(0)
}

// define makes a record a constant of the module. An empty one is a null pointer.
func (c *compiler) define(name string, r record) *ir.Symbol {
	if len(r.Bytes) == 0 {
		return nil
	}
	s := c.newSymbol(name)
	s.Align, s.Data = 8, &ir.Data{Defined: true, Constant: true, Size: int64(len(r.Bytes)), Bytes: r.Bytes, Relocs: r.Relocs}
	return s
}

func (c *compiler) defineText(name, text string) *ir.Symbol {
	return c.define(name, record{Data: ir.Data{Bytes: []byte(text + "\x00")}})
}

// describeVariables returns the array of struct whet_variable, and notes the ranges for --check.
func (c *compiler) describeVariables() (variables record) {
	for _, s := range c.module.Symbols() {
		if s.Data == nil || s.Section == device.Shared {
			continue
		}
		if c.Check {
			c.variableRanges.pointer(s)
			c.variableRanges.uint64(s.Data.Size)
			c.variableRanges.count++
		}
		if s.Section == device.Global || s.Section == device.Constant {
			variables.pointer(c.defineText(s.Name+".name", s.Name))
			variables.pointer(s)
			variables.uint64(s.Data.Size)
			variables.count++
		}
	}
	return variables
}

// describe defines the struct whet_module.
func (c *compiler) describe(variables record) *ir.Symbol {
	var kernels, module record
	for _, k := range c.kernels {
		var parameters record
		for _, p := range k.parameters {
			size, align := argumentLayout(p)
			parameters.uint32(size)
			parameters.uint32(align)
		}
		kernels.pointer(c.defineText(k.name+".name", k.name))
		kernels.pointer(k.run.Symbol)
		kernels.pointer(c.define(k.name+".parameters", parameters))
		kernels.uint64(int64(len(k.parameters)))
		kernels.uint64(k.sharedSize)
		kernels.uint64(k.scratchSize)
		kernels.uint64(k.frameSize)
	}
	module.uint32(moduleMagic)
	if c.Check {
		module.uint32(1)
	} else {
		module.uint32(0)
	}
	module.pointer(c.define("kernels", kernels))
	module.uint64(int64(len(c.kernels)))
	module.pointer(c.define("variables", variables))
	module.uint64(variables.count)
	return c.define("module", module)
}

func argumentLayout(p ir.Param) (size, align int64) {
	if p.Attrs&ir.ByVal != 0 {
		return p.Size, max(p.Align, 1)
	}
	return p.Type.Size(), p.Type.Size()
}

// loadArguments reads a launch's arguments through an array of their addresses.
func loadArguments(b ir.Builder, addresses *ir.Value, parameters []ir.Param) []*ir.Value {
	arguments := make([]*ir.Value, len(parameters))
	for i, p := range parameters {
		arguments[i] = b.Load(ir.Ptr, b.Offset(addresses, 8*int64(i)), 8)
		if p.Attrs&ir.ByVal == 0 {
			arguments[i] = b.Load(p.Type, arguments[i], 1)
		}
	}
	return arguments
}

// blockValue reads what a struct whet_block says about an operation, or returns nil.
func blockValue(b ir.Builder, block *ir.Value, op device.Op) *ir.Value {
	switch {
	case op >= device.BlockDim && op < device.GridDim+3:
		return b.Load(ir.I32, b.Offset(block, blockDimensions+4*int64(op-device.BlockDim)), 4)
	case op == device.DynamicSharedSize:
		return b.Load(ir.I32, b.Offset(block, blockDynamicSharedSize), 4)
	case op == device.SharedBase:
		return b.Load(ir.Ptr, b.Offset(block, blockScratch), 8)
	}
	return nil
}

// callSupport calls a function of support/, which may wait for other threads or never return.
func callSupport(b ir.Builder, name string, result ir.Type, args ...*ir.Value) *ir.Value {
	call := b.CallLibrary(name, 0, result, args...)
	call.Call().Attrs &^= ir.WillReturn
	call.Callee().Attrs &^= ir.WillReturn
	return call
}

// call calls a function of the module.
func call(b ir.Builder, callee *ir.Func, args ...*ir.Value) *ir.Value {
	return b.Call(ir.OpCall, &ir.Call{Sig: callee.Sig}, append([]*ir.Value{b.Addr(callee.Symbol, 0)}, args...)...)
}
