// Package device owns the form that CUDA device code takes in the IR, whether
// it came from source or from PTX.
//
// A device module is an ordinary module whose functions describe one thread.
// There is one address space, so conversions between spaces do nothing. Local
// memory is OpAlloca. A kernel returns nothing, and takes scalars and, for
// structs, ByVal pointers. Atomics, fences and OpTrap are the IR's own.
//
// It may call, undefined, the C library's mathematical functions, malloc, free,
// and these, named and typed as in PTX:
//
//	vprintf(format, arguments ptr) i32
//	__assertfail(message, file ptr, line i32, function ptr, charSize i64)
package device

import "github.com/whet-compiler/whet/internal/ir"

// The sections that give a symbol its role. The host can name kernels, and
// constant and global variables. A shared variable that is only declared is the
// launch's dynamic shared memory. Other data, such as strings, needs no section.
const (
	Kernel   = "cuda.kernel"
	Shared   = "cuda.shared"
	Constant = "cuda.constant"
	Global   = "cuda.global"
)

// IsShared reports whether v is the address of a shared variable.
func IsShared(v *ir.Value) bool { return v.Op == ir.OpAddr && v.Symbol().Section == Shared }

// WarpSize is the number of threads in a warp.
const WarpSize = 32

// ProbePrefix starts the names of the host's functions that accuracy probes call, in device code too.
const ProbePrefix = "whet_probe_"

// Op is an operation that only a device has. In the IR it is an OpIntrinsic.
type Op uint8

// The operations. Values are i32 unless a comment says otherwise. A warp
// operation waits for the lanes in its members mask that have not returned.
const (
	None Op = iota

	// Add 1 for y and 2 for z.
	ThreadIdx
	_
	_
	BlockDim
	_
	_
	BlockIdx
	_
	_
	GridDim
	_
	_
	DynamicSharedSize
	// SharedBase gives a ptr within 2 GB of all the block's shared memory, from
	// which PTX's 32-bit addresses can count.
	SharedBase
	// Lane is the thread's place in its warp.
	Lane
	// Clock gives an i64 count of nanoseconds.
	Clock
	// Count (i1) adds one to coverage counter number Aux for each thread that
	// passes true. As an argument, passes could make the number vary.
	Count

	// Barrier waits for the threads of the block that have not returned.
	Barrier
	// BarrierCount (i1) is a Barrier that gives how many threads passed true.
	BarrierCount

	// SyncWarp (members) orders the memory accesses of the members.
	SyncWarp
	// Exchange (members, value, lane) gives the value that a lane from 0 to 31
	// passed. If that lane takes no part, it gives the caller's own.
	Exchange
	// Ballot (members, i1) has a bit for each member that passed true.
	Ballot
	// ActiveMask has a bit for each lane that runs it together with the caller.
	ActiveMask

	numOps
)

const waits = ir.NoUnwind | ir.WillReturn

var ops = [numOps]struct {
	name   string
	attrs  ir.Attrs
	result ir.Type
}{
	ThreadIdx:         {"cuda.thread.x", ir.Stateless, ir.I32},
	ThreadIdx + 1:     {"cuda.thread.y", ir.Stateless, ir.I32},
	ThreadIdx + 2:     {"cuda.thread.z", ir.Stateless, ir.I32},
	BlockDim:          {"cuda.blockdim.x", ir.Stateless, ir.I32},
	BlockDim + 1:      {"cuda.blockdim.y", ir.Stateless, ir.I32},
	BlockDim + 2:      {"cuda.blockdim.z", ir.Stateless, ir.I32},
	BlockIdx:          {"cuda.block.x", ir.Stateless, ir.I32},
	BlockIdx + 1:      {"cuda.block.y", ir.Stateless, ir.I32},
	BlockIdx + 2:      {"cuda.block.z", ir.Stateless, ir.I32},
	GridDim:           {"cuda.griddim.x", ir.Stateless, ir.I32},
	GridDim + 1:       {"cuda.griddim.y", ir.Stateless, ir.I32},
	GridDim + 2:       {"cuda.griddim.z", ir.Stateless, ir.I32},
	DynamicSharedSize: {"cuda.dynamic.shared.size", ir.Stateless, ir.I32},
	SharedBase:        {"cuda.shared.base", ir.Stateless, ir.Ptr},
	Lane:              {"cuda.lane", ir.Stateless, ir.I32},
	Clock:             {"cuda.clock", waits, ir.I64},
	Count:             {"cuda.count", waits | ir.ArgMemOnly, ir.Void},
	Barrier:           {"cuda.barrier", waits, ir.Void},
	BarrierCount:      {"cuda.barrier.count", waits, ir.I32},
	SyncWarp:          {"cuda.syncwarp", waits, ir.Void},
	Exchange:          {"cuda.exchange", waits, ir.I32},
	Ballot:            {"cuda.ballot", waits, ir.I32},
	ActiveMask:        {"cuda.activemask", waits, ir.I32},
}

// Emit makes an operation.
func Emit(b ir.Builder, op Op, args ...*ir.Value) *ir.Value {
	types := make([]ir.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
	}
	row := ops[op]
	return b.Call(ir.OpIntrinsic, &ir.Call{Sig: ir.NewSignature(row.result, types...), Attrs: row.attrs, Name: row.name}, args...)
}

// OpOf returns the operation that an instruction is, or None.
func OpOf(v *ir.Value) Op {
	if v.Op == ir.OpIntrinsic {
		for op := ThreadIdx; op < numOps; op++ {
			if ops[op].name == v.Call().Name {
				return op
			}
		}
	}
	return None
}

// IsBarrier reports whether the operation waits for the whole block.
func (op Op) IsBarrier() bool { return op == Barrier || op == BarrierCount }

// IsWarpWide reports whether the lanes of a warp do the operation together.
func (op Op) IsWarpWide() bool { return op >= SyncWarp }
