package x86

import (
	"math"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// TimingOf implements target.Model.
func (m *cycleModel) TimingOf(v *ir.Value) target.Timing {
	t, arg := v.Type, v.Type
	switch v.Op {
	case ir.OpJump, ir.OpPhi:
		return target.Timing{}
	case ir.OpLoad:
		return m.timeLoad(v)
	case ir.OpStore, ir.OpMaskedStore, ir.OpScatter:
		arg = v.Arg(1).Type
	case ir.OpCall, ir.OpInvoke:
		timing := sideBySide(callCost, m.chain(ir.I64, intAdd))
		timing.Latency = callCost
		return timing
	case ir.OpIntrinsic:
		return m.chain(t, pick(t.IsVector(), lanesMultiply16, intMultiply))
	case ir.OpShuffle:
		if alternatingDifference(v) != nil {
			return m.Timing(ir.OpFAdd, t, t)
		}
		return m.timeShuffle(v)
	case ir.OpFAdd, ir.OpFSub:
		if alternatingDifference(v.OnlyUser()) != nil {
			return target.Timing{}
		}
		if willFuse(v.Arg(0)) || willFuse(v.Arg(1)) {
			return m.Timing(ir.OpFMA, t, t)
		}
	case ir.OpFMul:
		if user := v.OnlyUser(); willFuse(v) && (user.Arg(0) == v || !willFuse(user.Arg(0))) {
			return target.Timing{}
		}
	case ir.OpVector, ir.OpSplat, ir.OpExtract, ir.OpGather:
		return m.timeLaneTraffic(v)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if v.Arg(1).Op == ir.OpConst {
			return m.timeDivisionByConstant(v)
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if amount := v.Arg(1); amount.Op == ir.OpConst || amount.Op == ir.OpSplat {
			arg = arg.Elem()
		}
	case ir.OpICmp, ir.OpFCmp, ir.OpReduce:
		arg = v.Arg(0).Type
	default:
		if shape := v.Op.Shape(); shape == ir.ShapeConversion || shape == ir.ShapeIntTest {
			arg = v.Arg(0).Type
		}
	}
	switch {
	case isAbsorbed(v):
		return target.Timing{}
	case v.Op == ir.OpFCmp && v.OnlyUser() != nil && v.OnlyUser().Op == ir.OpSelect && v.OnlyUser().Type.IsFloat():
		return sideBySide(m.cpu.countParts(arg), m.chain(arg, floatCompare))
	case v.Op == ir.OpSelect && t.IsFloat() && !v.Arg(0).Type.IsVector() && v.Arg(0).Op != ir.OpFCmp:
		// The mask is made in an integer register, ahead of the data.
		timing, mask := m.Timing(v.Op, t, t), m.chain(ir.I64, intAdd, intChoose, toLane)
		timing.Work.Add(&mask.Work, 1)
		return timing
	case v.Op == ir.OpMul && t.IsVector() && t.Elem() == ir.I64 && isWidened(v.Arg(0)) && isWidened(v.Arg(1)):
		return sideBySide(m.cpu.countParts(t), m.chain(t, lanesMultiply16))
	case (v.Op == ir.OpZExt || v.Op == ir.OpSExt) && t.IsVector() && isFoldable(v.Arg(0)):
		// From memory, nothing has to cross from one block to another.
		return sideBySide(m.cpu.countParts(t), m.chain(t, lanesShuffle))
	}
	return m.Timing(v.Op, t, arg)
}

// isAbsorbed reports whether a scalar instruction will be part of an address, a load or a branch.
func isAbsorbed(v *ir.Value) bool {
	if v.Type.IsVector() {
		return false
	}
	switch user := v.OnlyUser(); v.Op {
	case ir.OpPtrAdd:
		return user == nil || user.Op != ir.OpPhi
	case ir.OpShl:
		return v.Arg(1).Op == ir.OpConst && v.Arg(1).Uint() <= 3 && user != nil && user.Op == ir.OpPtrAdd
	case ir.OpZExt, ir.OpSExt:
		return isFoldable(v.Arg(0))
	case ir.OpICmp:
		return user != nil && user.Op == ir.OpBranch
	}
	return false
}

// willFuse reports whether v is a product that may become part of the sum that uses it.
func willFuse(v *ir.Value) bool {
	sum := v.OnlyUser()
	return v.Op == ir.OpFMul && v.Has(ir.Contract) && sum != nil && (sum.Op == ir.OpFAdd || sum.Op == ir.OpFSub) && sum.Has(ir.Contract)
}

// isWidened reports whether 64-bit lanes hold values of 32 bits.
func isWidened(v *ir.Value) bool {
	return v.Op == ir.OpZExt || v.Op == ir.OpSExt || v.Op == ir.OpConst && v.Uint() <= math.MaxUint32
}

func isFoldable(v *ir.Value) bool { return v.Op == ir.OpLoad && v.NumUses() == 1 }

func (m *cycleModel) timeLoad(v *ir.Value) target.Timing {
	timing, user := m.Timing(ir.OpLoad, v.Type, v.Type), v.OnlyUser()
	switch {
	case user == nil:
	case user.Op == ir.OpVector || user.Op == ir.OpSplat:
		// The user pays for it.
		return target.Timing{}
	case v.Type.Lanes() == 3:
	case user.Op.Shape() == ir.ShapeIntBinary || user.Op.Shape() == ir.ShapeFloatBinary:
		// It needs no slot if the other argument does not take its place.
		if user.Arg(1) == v || user.Op.IsCommutative() && !isFoldable(user.Arg(1)) {
			timing.Work[0] = 0
		}
	}
	return timing
}

func (m *cycleModel) timeDivisionByConstant(v *ir.Value) target.Timing {
	t := v.Type
	shift, add := m.Timing(ir.OpLShr, t, t.Elem()), m.Timing(ir.OpAdd, t, t)
	timing := inTurn(inTurn(shift, add), shift)
	if bits.OnesCount64(v.Arg(1).Uint()) != 1 {
		timing = inTurn(timing, m.Timing(ir.OpUMulHi, t, t))
	}
	if v.Op == ir.OpSRem || v.Op == ir.OpSDiv {
		sign := m.Timing(ir.OpAShr, t, t.Elem())
		timing = inTurn(timing, sideBySide(2, inTurn(sign, add)))
	}
	if v.Op == ir.OpSRem || v.Op == ir.OpURem {
		timing = inTurn(timing, inTurn(m.Timing(ir.OpMul, t, t), add))
	}
	return timing
}

// timeLaneTraffic is for the instructions that move single lanes into or out of a vector.
func (m *cycleModel) timeLaneTraffic(v *ir.Value) target.Timing {
	t, x := v.Type, v.Arg(0)
	switch v.Op {
	case ir.OpSplat:
		if x.Op == ir.OpLoad {
			return m.chain(t, lanesLoad)
		}
		return m.Timing(ir.OpSplat, t.Vector(min(t.Lanes(), m.cpu.registerBits()/t.ElemBits())), t.Elem())
	case ir.OpVector:
		loaded := 0
		for _, lane := range v.Args() {
			if isFoldable(lane) {
				loaded++
			}
		}
		return m.timeAssembly(t, loaded)
	case ir.OpGather:
		if !v.Arg(1).IsConstant() || m.cpu.FastGather {
			return m.Timing(v.Op, t, t)
		}
		// The legalizer loads each lane's index, or takes it out of its vector, and then the lane.
		return inTurn(sideBySide(withFriction(t.Lanes()), m.chain(ir.I64, pick(isLoadedIndex(x), intLoad, fromLane))), m.timeAssembly(t, t.Lanes()))
	}
	var timing target.Timing
	offset := v.Arg(1).Aux * t.Size() % int64(m.cpu.registerBits()/8)
	if offset >= blockBytes {
		// The lanes of a block share the step.
		timing.Latency = m.steps[blockExtract][0].Latency
		timing.Work.Add(&m.steps[blockExtract][0].Work, float32(t.Size())/blockBytes)
	}
	if user := v.OnlyUser(); t.IsFloat() && offset%blockBytes == 0 || user != nil && user.Op == ir.OpStore && t.Size() == 8 {
		return timing
	}
	return inTurn(timing, m.Timing(ir.OpExtract, t, t.Vector(2)))
}

// isLoadedIndex reports whether a vector of addresses is a vector in memory, scaled and displaced.
func isLoadedIndex(v *ir.Value) bool {
	if v.Op == ir.OpPtrAdd && v.Arg(0).Op == ir.OpSplat {
		v = v.Arg(1)
	}
	for v.Op == ir.OpZExt || v.Op == ir.OpSExt || (v.Op == ir.OpShl || v.Op == ir.OpMul || v.Op == ir.OpAnd) && v.Arg(1).Op == ir.OpConst {
		v = v.Arg(0)
	}
	return v.Op == ir.OpLoad
}

// timeShuffle sums what each register of the result takes, without selecting the instructions.
func (m *cycleModel) timeShuffle(v *ir.Value) (timing target.Timing) {
	size := max(1, laneBytes(v.Type))
	if v.Type.Elem() == ir.I1 {
		size = 4
	}
	lanes := max(1, m.cpu.registerBits()/8/size)
	length := v.Arg(0).Type.Lanes()
	if isConcatenation(v) && isFoldable(v.Arg(1)) && v.Type.Bits() <= m.cpu.registerBits() {
		return m.chain(v.Type, lanesBlend)
	}
	for picks := range slices.Chunk(v.ShuffleMask(), lanes) {
		r := rearrangement{wholeBlocks: true}
		block, home := max(1, blockBytes/size), 0
		for i, from := range picks {
			if i%block == 0 {
				home = -1
			}
			if from < 0 {
				continue
			}
			at := int(from) % length
			r.sources |= 1 << ((int(from)/length*32 + at/lanes) % 64)
			at %= lanes
			r.moves, r.crosses, r.wholeBlocks = r.moves || at != i, r.crosses || at/block != i/block, r.wholeBlocks && at%block == i%block
			r.mixesBlocks, home = r.mixesBlocks || home >= 0 && home != at/block, at/block
		}
		one := m.timeRearrangement(ir.Int(8*size).Vector(len(picks)), r)
		timing.Latency = max(timing.Latency, one.Latency)
		timing.Work.Add(&one.Work, 1)
	}
	return timing
}

// rearrangement describes how one register is made from some others.
type rearrangement struct {
	sources uint64
	// These say whether a lane changes its place, or its block; whether each keeps its place
	// within a block; and whether a block of the result draws on blocks of different places.
	moves, crosses, wholeBlocks, mixesBlocks bool
}

func (m *cycleModel) timeRearrangement(t ir.Type, r rearrangement) (timing target.Timing) {
	sources := bits.OnesCount64(r.sources)
	switch {
	case !r.moves && sources <= 1:
	case !r.moves:
		timing = m.chain(t, lanesBlend)
	case !r.crosses:
		timing = m.chain(t, lanesShuffle)
	case r.wholeBlocks && !r.mixesBlocks:
		timing = m.chain(t, pick(t.Size() <= blockBytes, blockExtract, blocksShuffle))
	case t.Size() <= blockBytes:
		timing = m.chain(t, blockExtract, lanesShuffle)
	case sources == 1 && t.ElemBits() >= 32 || m.cpu.AVX512:
		timing = m.chain(t, lanesPermute)
	case r.mixesBlocks:
		timing = m.chain(t, lanesShuffle, lanesPermute)
	default:
		timing = m.chain(t, lanesShuffle, blocksShuffle)
	}
	// Bytes and shorts are moved one source at a time.
	narrow := r.moves && !r.wholeBlocks && t.ElemBits() < 32
	for n := 2; n <= sources; n++ {
		if narrow && (n > 2 || r.mixesBlocks || !r.crosses) || n > 2 && n%2 == 0 && r.moves {
			timing = inTurn(timing, m.chain(t, lanesShuffle))
		}
		if n > 2 {
			timing = inTurn(timing, m.chain(t, lanesBlend))
		}
	}
	return timing
}
