package x86

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// timingRule gives the chain of steps for one register's worth of an operation
// on some types. The first rule that matches holds. Where none does, the
// operation takes as many additions as its cost says.
type timingRule struct {
	results, args typeSet
	steps         [4]step
}

func always(steps ...step) []timingRule {
	return []timingRule{onTypes(anyType, anyType, steps...)}
}

func onTypes(results, args typeSet, steps ...step) timingRule {
	rule := timingRule{results: results, args: args}
	copy(rule.steps[:], steps)
	return rule
}

const integers = bit | anyInt | pointers

// floatTimings serve scalars and vectors alike.
var floatTimings = [ir.NumOps][]timingRule{
	ir.OpFAdd: always(floatAdd), ir.OpFSub: always(floatAdd), ir.OpFMul: always(floatMultiply), ir.OpFMA: always(floatFuse),
	ir.OpFDiv: {onTypes(singles, anyType, singleDivide), onTypes(doubles, anyType, doubleDivide)},
	ir.OpSqrt: {onTypes(singles, anyType, singleRoot), onTypes(doubles, anyType, doubleRoot)},
	ir.OpFNeg: always(lanesLogic), ir.OpFAbs: always(lanesLogic), ir.OpCopySign: always(lanesLogic, lanesLogic, lanesLogic),
	ir.OpMinNum: always(floatCompare, floatCompare, lanesChoose), ir.OpMaxNum: always(floatCompare, floatCompare, lanesChoose),
	ir.OpFloor: always(floatToWhole), ir.OpCeil: always(floatToWhole), ir.OpRoundToZero: always(floatToWhole),
	ir.OpRint: always(floatToWhole), ir.OpRoundEven: always(floatToWhole),
	ir.OpRound:  always(lanesLogic, lanesLogic, floatAdd, floatToWhole),
	ir.OpSelect: always(lanesChoose), ir.OpLoad: always(lanesLoad),
	ir.OpFPExt: always(lanesWiden), ir.OpFPTrunc: always(lanesNarrow),
}

var (
	divisionTimings  = []timingRule{onTypes(int64s, anyType, intDivide64), onTypes(anyType, anyType, intDivide32)}
	intMinMaxTimings = always(intAdd, intChoose)
)

var scalarTimings = [ir.NumOps][]timingRule{
	ir.OpShl: always(intShift), ir.OpLShr: always(intShift), ir.OpAShr: always(intShift), ir.OpFShl: always(intShift), ir.OpFShr: always(intShift),
	ir.OpMul: always(intMultiply), ir.OpSMulHi: always(intMultiplyHigh), ir.OpUMulHi: always(intMultiplyHigh),
	ir.OpSDiv: divisionTimings, ir.OpUDiv: divisionTimings, ir.OpSRem: divisionTimings, ir.OpURem: divisionTimings,
	ir.OpSMin: intMinMaxTimings, ir.OpSMax: intMinMaxTimings, ir.OpUMin: intMinMaxTimings, ir.OpUMax: intMinMaxTimings, ir.OpAbs: intMinMaxTimings,
	ir.OpCtlz: always(intCount), ir.OpCttz: always(intCount), ir.OpPopcount: always(intCount),
	ir.OpSelect: always(intChoose), ir.OpFCmp: always(floatTest),
	ir.OpFPToSI: always(floatToInt), ir.OpFPToUI: always(floatToInt), ir.OpSIToFP: always(intToFloat), ir.OpUIToFP: always(intToFloat),
	ir.OpBitcast: {onTypes(integers, anyType, fromLane), onTypes(anyType, anyType, toLane)},
	ir.OpLoad:    always(intLoad),
	ir.OpStore:   {onTypes(anyType, integers, intStore), onTypes(anyType, anyType, lanesStore)},
	ir.OpBranch:  always(jump),
}

var (
	laneShiftTimings = []timingRule{onTypes(wordInts, anyType, lanesShift)}
	extensionTimings = []timingRule{onTypes(anyType, bit), onTypes(anyType, anyType, lanesExtend)}
	laneTimings      = []timingRule{onTypes(anyType, integers, fromLane), onTypes(anyType, anyType, lanesShuffle)}
)

var vectorTimings = [ir.NumOps][]timingRule{
	ir.OpShl: laneShiftTimings, ir.OpLShr: laneShiftTimings, ir.OpAShr: {onTypes(int32s, anyType, lanesShift)},
	ir.OpMul:    {onTypes(int16s, anyType, lanesMultiply16), onTypes(int32s, anyType, lanesMultiply32)},
	ir.OpSMulHi: {onTypes(int16s, anyType, lanesMultiply16)}, ir.OpUMulHi: {onTypes(int16s, anyType, lanesMultiply16)},
	ir.OpFCmp: always(floatCompare), ir.OpSelect: {onTypes(anyLane, anyType, lanesChoose)},
	ir.OpZExt: {onTypes(anyInt, anyInt, lanesExtend)}, ir.OpSExt: extensionTimings,
	ir.OpTrunc:  {onTypes(anyInt, anyType, lanesShuffle, blockExtract)},
	ir.OpFPToSI: {onTypes(int32s, singles, lanesConvert), onTypes(int32s, doubles, lanesNarrow)},
	ir.OpSIToFP: {onTypes(singles, int32s, lanesConvert), onTypes(doubles, int32s, lanesWiden)},
	ir.OpSplat:  {onTypes(integers, anyType, toLane, lanesRepeat), onTypes(anyType, anyType, lanesRepeat)},
	ir.OpInsert: {onTypes(integers, anyType, toLane), onTypes(anyType, anyType, lanesShuffle)}, ir.OpExtract: laneTimings,
	ir.OpShuffle: always(lanesShuffle),
	ir.OpLoad:    always(lanesLoad), ir.OpStore: always(lanesStore),
	ir.OpBitcast: {onTypes(anyInt, bit, signsToInt)},
}

// chain returns the timing of steps that each need the one before, in registers that hold a t.
func (m *cycleModel) chain(t ir.Type, steps ...step) (timing target.Timing) {
	size := min(bits.Len(uint(t.Size()-1)/16), m.cpu.registerBits()/256)
	for _, s := range steps {
		if s != 0 {
			timing.Then(&m.steps[s][size])
		}
	}
	return timing
}

// sideBySide returns the timing of several copies that do not wait for each other.
func sideBySide(copies int, one target.Timing) target.Timing {
	if copies != 1 {
		one.Work.Add(&one.Work, float32(copies-1))
	}
	return one
}

func inTurn(first, second target.Timing) target.Timing {
	first.Then(&second)
	return first
}

// Timing implements target.Model.
func (m *cycleModel) Timing(op ir.Op, t, arg ir.Type) target.Timing {
	action, cost := m.cpu.lookup(op, t, arg)
	widest := t
	if arg.Bits() > t.Bits() {
		widest = arg
	}
	parts := max(m.cpu.countParts(t), m.cpu.countParts(arg))
	rules, filler := scalarTimings[op], intAdd
	if widest.IsVector() {
		if timing, ok := m.timeLaneByLane(op, t, arg, action); ok {
			return timing
		}
		rules, filler = vectorTimings[op], lanesAdd
	} else if parts > 1 || (classOf(t)|classOf(arg))&(halves|extendeds|quads) != 0 || action == target.Call {
		rules, parts, cost = nil, 1, m.cpu.Cost(op, t, arg)
	}
	if classOf(t)&sseFloats != 0 && classOf(arg)&sseFloats != 0 && floatTimings[op] != nil {
		rules = floatTimings[op]
	}
	for i := range rules {
		if rule := &rules[i]; (rule.results == anyType || rule.results&classOf(t) != 0) && (rule.args == anyType || rule.args&classOf(arg) != 0) {
			return sideBySide(parts, m.chain(widest, rule.steps[:]...))
		}
	}
	if cost == 0 {
		return target.Timing{}
	}
	timing := sideBySide(parts*cost, m.chain(widest, filler))
	// Some steps of a longer sequence run side by side.
	timing.Latency *= min(cost, 2+cost/2)
	return timing
}

// timeLaneByLane is for the vector operations whose time depends on how many lanes they have.
func (m *cycleModel) timeLaneByLane(op ir.Op, t, arg ir.Type, action target.Action) (target.Timing, bool) {
	lanes, parts := max(t.Lanes(), arg.Lanes()), m.cpu.countParts(arg)
	switch {
	case op == ir.OpVector:
		return m.timeAssembly(t, 0), true
	case op == ir.OpLoad && lanes == 3:
		return inTurn(sideBySide(2, m.chain(t, lanesLoad)), m.chain(t, pick(t.Size() > blockBytes, blockInsert, lanesShuffle))), true
	case op == ir.OpStore && lanes == 3:
		return inTurn(m.chain(arg, pick(arg.Size() > blockBytes, blockExtract, lanesShuffle)), sideBySide(2, m.chain(arg, lanesStore))), true
	case op == ir.OpReduce && arg.Elem() == ir.I1:
		return m.chain(arg, signsToInt, intAdd), true
	case op == ir.OpReduce:
		timing := sideBySide(parts, m.chain(arg, lanesAdd))
		for range bits.Len(uint((lanes - 1) / parts)) {
			timing = inTurn(timing, inTurn(m.chain(t, lanesShuffle), m.chain(t, pick(t.IsFloat(), floatAdd, lanesAdd))))
		}
		return inTurn(timing, m.Timing(ir.OpExtract, t, t.Vector(2))), true
	case op == ir.OpGather && action == target.Legal:
		gather := m.chain(t, pick(t.ElemBits() == 64, doublesGather, singlesGather))
		gather.Work.Add(&gather.Work, float32(t.Bits())/256-1)
		loads := sideBySide(lanes, m.chain(t.Elem(), lanesLoad))
		return inTurn(gather, loads), true
	case op == ir.OpMaskedStore && action == target.Legal && !m.cpu.AVX512:
		return sideBySide(parts, m.chain(arg, pick(arg.ElemBits() == 64, doublesMaskedStore, singlesMaskedStore))), true
	case op == ir.OpMaskedStore && action == target.Legal:
		return m.Timing(ir.OpStore, t, arg), true
	case op == ir.OpMaskedLoad && action == target.Legal:
		return inTurn(m.Timing(ir.OpLoad, t, t), sideBySide(parts, m.chain(t, lanesBlend))), true
	case op == ir.OpGather || op == ir.OpMaskedLoad:
		return inTurn(sideBySide(withFriction(lanes), m.chain(ir.I64, fromLane, intAdd, intChoose)), m.timeAssembly(t, lanes)), true
	case op == ir.OpScatter || op == ir.OpMaskedStore:
		return sideBySide(lanes, m.chain(ir.I64, fromLane, intAdd, intChoose, fromLane, intStore)), true
	case action == target.Call:
		each := inTurn(m.Timing(ir.OpExtract, arg.Elem(), arg.Vector(2)), m.Timing(op, t.Elem(), arg.Elem()))
		return inTurn(sideBySide(withFriction(lanes), each), m.timeAssembly(t, 0)), true
	}
	return target.Timing{}, false
}

// withFriction allows for the copies and extensions that come with taking lanes one by one.
func withFriction(lanes int) int { return lanes * 3 / 2 }

func pick(condition bool, then, otherwise step) step {
	if condition {
		return then
	}
	return otherwise
}

// timeAssembly is for making a vector of its lanes, some of which come straight from memory.
func (m *cycleModel) timeAssembly(t ir.Type, loaded int) target.Timing {
	blocks := int(t.Size()+blockBytes-1) / blockBytes
	inserts := t.Lanes() - loaded
	if t.IsFloat() {
		inserts = max(0, inserts-blocks)
	}
	insert := m.chain(t.Elem(), pick(t.IsFloat(), lanesShuffle, toLane))
	timing := target.Timing{Latency: insert.Latency * (t.Lanes() / blocks)}
	timing.Work.Add(&insert.Work, float32(inserts))
	if loaded > 0 {
		first := min(loaded, blocks)
		timing = inTurn(timing, sideBySide(first, m.chain(t.Elem(), lanesLoad)))
		timing.Work.Add(&m.steps[laneLoad][0].Work, float32(loaded-first))
	}
	if joins := blocks - m.cpu.countParts(t); joins > 0 {
		timing = inTurn(timing, sideBySide(joins, m.chain(t, blockInsert)))
	}
	return timing
}
