package llvm

// What CUDA device code adds, translated to the form of package device.

import (
	"sync"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// deviceSections is indexed by NVPTX's address spaces. The last is local memory.
var deviceSections = [...]string{1: device.Global, 3: device.Shared, 4: device.Constant, 5: ""}

func isDeviceSpace(space int64) bool { return uint64(space) < uint64(len(deviceSections)) }

// markKernels reads the list by which LLVM before 20 names the kernels.
func (p *parser) markKernels(annotations fields) {
	for _, annotation := range annotations {
		if list := p.fields(annotation.node, nil); list.at(0).global != nil && list.at(1).text == "kernel" {
			list[0].global.isKernel = true
		}
	}
}

// deviceIntrinsics is keyed by name, without "llvm.nvvm.".
var deviceIntrinsics = sync.OnceValue(func() map[string]intrinsic {
	table := map[string]intrinsic{}
	addRegisters(table)
	addBarriers(table)
	addWarpIntrinsics(table)
	return table
})

func deviceOperation(op device.Op) translator {
	return func(p *parser, site *callSite) operand {
		if v := device.Emit(p.out, op, site.args...); v.Type != ir.Void {
			return single(v)
		}
		return operand{}
	}
}

func addRegisters(table map[string]intrinsic) {
	const prefix = "read.ptx.sreg."
	for name, op := range map[string]device.Op{"tid": device.ThreadIdx, "ntid": device.BlockDim, "ctaid": device.BlockIdx, "nctaid": device.GridDim} {
		for i, axis := range []string{".x", ".y", ".z"} {
			table[prefix+name+axis] = intrinsic{">w", deviceOperation(op + device.Op(i))}
		}
	}
	table[prefix+"laneid"] = intrinsic{">w", deviceOperation(device.Lane)}
	table[prefix+"clock64"] = intrinsic{">q", deviceOperation(device.Clock)}
}

func addBarriers(table map[string]intrinsic) {
	table["barrier0"] = intrinsic{">", deviceOperation(device.Barrier)}
	table["barrier.cta.sync.aligned.all"] = intrinsic{"c>", func(p *parser, site *callSite) operand {
		if site.args[0].Aux != 0 {
			p.refuseAt(site.offset, "a named barrier")
		}
		device.Emit(p.out, device.Barrier)
		return operand{}
	}}
	table["barrier0.popc"] = intrinsic{"w>w", valued(func(p *parser, site *callSite) *ir.Value {
		return device.Emit(p.out, device.BarrierCount, p.out.Compare(ir.NE, site.args[0], p.out.Zero(ir.I32)))
	})}
}

func addWarpIntrinsics(table map[string]intrinsic) {
	table["bar.warp.sync"] = intrinsic{"w>", deviceOperation(device.SyncWarp)}
	table["activemask"] = intrinsic{">w", deviceOperation(device.ActiveMask)}
	table["vote.ballot.sync"] = intrinsic{"wb>w", deviceOperation(device.Ballot)}
	for name, mode := range map[string]device.ShuffleMode{
		"idx": device.ShuffleIndex, "up": device.ShuffleUp, "down": device.ShuffleDown, "bfly": device.ShuffleButterfly,
	} {
		table["shfl.sync."+name+".i32"] = intrinsic{"wwww>w", valued(func(p *parser, site *callSite) *ir.Value {
			result, _ := device.Shuffle(p.out, mode, site.args[0], site.args[1], site.args[2], site.args[3])
			return result
		})}
	}
	table["match.any.sync.i32"] = intrinsic{"ww>w", valued(func(p *parser, site *callSite) *ir.Value {
		return device.MatchAny(p.out, site.args[0], site.args[1])
	})}
	for name, op := range map[string]ir.Op{
		"add": ir.OpAdd, "min": ir.OpSMin, "max": ir.OpSMax, "umin": ir.OpUMin, "umax": ir.OpUMax, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor,
	} {
		table["redux.sync."+name] = intrinsic{"ww>w", valued(func(p *parser, site *callSite) *ir.Value {
			return device.Reduce(p.out, op, site.args[1], site.args[0])
		})}
	}
}
