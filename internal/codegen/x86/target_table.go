package x86

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// typeSet is a set of scalar types, or of the element types of vectors.
type typeSet uint16

const (
	bit typeSet = 1 << iota
	int8s
	int16s
	int32s
	int64s
	pointers
	halves
	singles
	doubles
	extendeds
	quads
	// oddInts stands for every integer type that no register has.
	oddInts

	narrowInts = int8s | int16s
	wordInts   = int32s | int64s
	anyInt     = narrowInts | wordInts
	sseFloats  = singles | doubles
	hardFloats = sseFloats | extendeds
	wordLanes  = wordInts | pointers | sseFloats
	anyLane    = anyInt | pointers | halves | sseFloats
	anyType    = ^typeSet(0)
)

// classOf returns the set that holds only t's element type, or 0 if no register has it.
func classOf(t ir.Type) typeSet {
	switch t.Elem() {
	case ir.I1:
		return bit
	case ir.I8:
		return int8s
	case ir.I16:
		return int16s
	case ir.I32:
		return int32s
	case ir.I64:
		return int64s
	case ir.Ptr:
		return pointers
	case ir.F16:
		return halves
	case ir.F32:
		return singles
	case ir.F64:
		return doubles
	case ir.F80:
		return extendeds
	case ir.F128:
		return quads
	}
	return 0
}

// actionRule gives the action and cost for some result and argument types. The
// first rule that matches holds; where none does, an operation is legal and
// costs 1.
type actionRule struct {
	results, args typeSet
	action        target.Action
	cost          uint8
	needs         ruleNeeds
}

// ruleNeeds are further conditions on a rule.
type ruleNeeds uint8

const (
	needsAVX512 ruleNeeds = 1 << iota
	// needsUniform is for a vector shifted by the same amount in every lane.
	needsUniform
)

const (
	legal   = target.Legal
	promote = target.Promote
	expand  = target.Expand
	library = target.Call
	perLane = target.Call

	callCost = 30
)

func (c *CPU) lookup(op ir.Op, t, arg ir.Type) (target.Action, int) {
	rules := scalarActions[op]
	var has ruleNeeds
	if c.AVX512 {
		has = needsAVX512
	}
	if t.IsVector() || arg.IsVector() {
		rules = vectorActions[op]
		if !arg.IsVector() {
			has |= needsUniform
		}
	}
	if len(rules) == 0 {
		return legal, 1
	}
	results, args := classOf(t), classOf(arg)
	if results == 0 {
		results = oddInts
	}
	if args == 0 {
		args = oddInts
	}
	for _, rule := range rules {
		if rule.results&results != 0 && rule.args&args != 0 && rule.needs&^has == 0 {
			return rule.action, int(rule.cost)
		}
	}
	return legal, 1
}

// The rules that several scalar operations share.
var (
	bitArithmeticActions = []actionRule{{anyType, bit, expand, 1, 0}}
	divisionActions      = []actionRule{
		{bit, anyType, expand, 1, 0}, {narrowInts | int32s, anyType, legal, 12, 0}, {anyType, anyType, legal, 20, 0},
	}
	intMinMaxActions = []actionRule{{bit, anyType, expand, 1, 0}, {anyType, anyType, legal, 2, 0}}
	mulHiActions     = []actionRule{{bit | narrowInts, anyType, promote, 4, 0}, {anyType, anyType, legal, 3, 0}}
	saturateActions  = []actionRule{{anyType, anyType, expand, 4, 0}}
	overflowActions  = []actionRule{{anyType, bit, promote, 4, 0}, {anyType, anyType, legal, 2, 0}}
	funnelActions    = []actionRule{{bit, anyType, expand, 1, 0}}
	bitCountActions  = []actionRule{{bit | narrowInts, anyType, promote, 2, 0}}

	floatArithmeticActions = []actionRule{
		{halves, anyType, promote, 4, 0}, {quads, anyType, library, callCost, 0}, {extendeds, anyType, legal, 6, 0},
	}
	floatDivisionActions = []actionRule{
		{halves, anyType, promote, 10, 0}, {quads, anyType, library, 2 * callCost, 0},
		{singles, anyType, legal, 6, 0}, {doubles, anyType, legal, 9, 0}, {extendeds, anyType, legal, 24, 0},
	}
	floatRoundingActions = []actionRule{{halves, anyType, promote, 4, 0}, {extendeds | quads, anyType, library, callCost, 0}}
	floatMinMaxActions   = []actionRule{
		{halves, anyType, promote, 6, 0}, {extendeds | quads, anyType, library, callCost, 0}, {anyType, anyType, legal, 3, 0},
	}
	floatSignActions = []actionRule{{halves | quads, anyType, expand, 3, 0}}
	minimumActions   = []actionRule{{halves, anyType, promote, 12, 0}, {anyType, anyType, expand, 9, 0}}
)

var scalarActions = [ir.NumOps][]actionRule{
	ir.OpAdd:  bitArithmeticActions,
	ir.OpSub:  bitArithmeticActions,
	ir.OpMul:  {{bit, anyType, expand, 1, 0}, {anyType, anyType, legal, 2, 0}},
	ir.OpSDiv: divisionActions, ir.OpUDiv: divisionActions, ir.OpSRem: divisionActions, ir.OpURem: divisionActions,
	ir.OpShl: bitArithmeticActions, ir.OpLShr: bitArithmeticActions, ir.OpAShr: bitArithmeticActions,
	ir.OpSMin: intMinMaxActions, ir.OpSMax: intMinMaxActions, ir.OpUMin: intMinMaxActions, ir.OpUMax: intMinMaxActions,
	ir.OpSMulHi: mulHiActions, ir.OpUMulHi: mulHiActions,
	ir.OpSAddSat: saturateActions, ir.OpUAddSat: saturateActions, ir.OpSSubSat: saturateActions, ir.OpUSubSat: saturateActions,
	ir.OpSAddOverflow: overflowActions, ir.OpUAddOverflow: overflowActions, ir.OpSSubOverflow: overflowActions,
	ir.OpSMulOverflow: overflowActions, ir.OpUMulOverflow: overflowActions,
	ir.OpFShl: funnelActions, ir.OpFShr: funnelActions,
	ir.OpAbs:  intMinMaxActions,
	ir.OpCtlz: bitCountActions, ir.OpCttz: bitCountActions, ir.OpPopcount: bitCountActions, ir.OpByteSwap: bitCountActions,
	ir.OpBitReverse: {{bit | narrowInts, anyType, promote, 17, 0}, {anyType, anyType, expand, 16, 0}},

	ir.OpFAdd: floatArithmeticActions, ir.OpFSub: floatArithmeticActions, ir.OpFMul: floatArithmeticActions,
	ir.OpFDiv: floatDivisionActions, ir.OpSqrt: floatDivisionActions,
	ir.OpFRem:     {{halves, anyType, promote, callCost, 0}, {anyType, anyType, library, callCost, 0}},
	ir.OpCopySign: {{halves | extendeds | quads, anyType, expand, 6, 0}, {anyType, anyType, legal, 3, 0}},
	ir.OpMinNum:   floatMinMaxActions, ir.OpMaxNum: floatMinMaxActions,
	ir.OpMinimum: minimumActions, ir.OpMaximum: minimumActions,
	ir.OpFMA:  floatRoundingActions,
	ir.OpFNeg: floatSignActions, ir.OpFAbs: floatSignActions,
	ir.OpFloor: floatRoundingActions, ir.OpCeil: floatRoundingActions, ir.OpRoundToZero: floatRoundingActions,
	ir.OpRint: floatRoundingActions, ir.OpRoundEven: floatRoundingActions,
	ir.OpRound: {{halves, anyType, promote, 8, 0}, {sseFloats, anyType, expand, 4, 0}, {anyType, anyType, library, callCost, 0}},

	ir.OpICmp:   bitArithmeticActions,
	ir.OpFCmp:   {{anyType, halves, promote, 3, 0}, {anyType, quads, library, callCost, 0}, {anyType, extendeds, legal, 6, 0}},
	ir.OpFreeze: {{anyType, anyType, expand, 0, 0}},

	ir.OpTrunc: {{anyType &^ bit, anyType, legal, 0, 0}},
	ir.OpZExt:  {{int64s, int32s, legal, 0, 0}},
	ir.OpFPExt: {
		{singles, halves, legal, 1, 0}, {anyType, halves, promote, 2, 0}, {quads, anyType, library, callCost, 0},
	},
	ir.OpFPTrunc: {
		{halves, singles, legal, 1, 0}, {halves, anyType, library, callCost, 0}, {anyType, quads, library, callCost, 0},
	},
	ir.OpFPToSI: {
		{anyType, halves, promote, 3, 0}, {bit | narrowInts, anyType, promote, 2, 0}, {anyType, quads, library, callCost, 0},
		{int32s, extendeds, promote, 8, 0}, {anyType, anyType, legal, 2, 0},
	},
	ir.OpFPToUI: {
		{anyType, halves, promote, 3, 0}, {bit | narrowInts | int32s, anyType, promote, 2, 0},
		{anyType, quads, library, callCost, 0}, {int64s, sseFloats, legal, 2, needsAVX512}, {anyType, anyType, expand, 8, 0},
	},
	ir.OpSIToFP: {
		{halves, anyType, promote, 3, 0}, {anyType, bit | narrowInts, promote, 3, 0}, {quads, anyType, library, callCost, 0},
		{extendeds, int32s, promote, 8, 0}, {anyType, anyType, legal, 2, 0},
	},
	ir.OpUIToFP: {
		{halves, anyType, promote, 3, 0}, {anyType, bit | narrowInts | int32s, promote, 2, 0},
		{quads, anyType, library, callCost, 0}, {sseFloats, int64s, legal, 2, needsAVX512}, {anyType, anyType, expand, 8, 0},
	},
	ir.OpPtrToInt: {{anyType, anyType, legal, 0, 0}},
	ir.OpIntToPtr: {{anyType, anyType, legal, 0, 0}},
	ir.OpPhi:      {{anyType, anyType, legal, 0, 0}},

	ir.OpLoad:   {{bit, anyType, promote, 1, 0}},
	ir.OpStore:  {{anyType, bit, promote, 1, 0}},
	ir.OpSwitch: {{anyType, bit, promote, 1, 0}},
}

// The rules that several vector operations share.
var (
	maskArithmeticActions = []actionRule{{bit, anyType, expand, 1, 0}}
	perLaneActions        = []actionRule{{anyType, anyType, perLane, 0, 0}}
	vectorShiftActions    = []actionRule{
		{bit, anyType, expand, 1, 0},
		{int8s, anyType, legal, 2, needsUniform}, {int8s, anyType, promote, 12, 0},
		{int16s, anyType, legal, 1, needsUniform}, {int16s, anyType, legal, 1, needsAVX512}, {int16s, anyType, promote, 6, 0},
	}
	vectorMinMaxActions = []actionRule{
		{bit, anyType, expand, 1, 0}, {int64s, anyType, legal, 1, needsAVX512}, {int64s, anyType, expand, 3, 0},
	}
	vectorMulHiActions = []actionRule{
		{bit | int8s, anyType, promote, 10, 0}, {int32s, anyType, legal, 6, 0}, {int64s, anyType, expand, 14, 0},
	}
	vectorSaturateActions = []actionRule{{bit | wordInts, anyType, expand, 4, 0}}
	vectorOverflowActions = []actionRule{{anyType, bit, promote, 6, 0}, {anyType, anyType, expand, 4, 0}}
	vectorFunnelActions   = []actionRule{{anyType, anyType, expand, 3, 0}}
	halfLaneActions       = []actionRule{{halves, anyType, promote, 6, 0}}
	vectorSignActions     = []actionRule{{halves, anyType, expand, 1, 0}}
	vectorDivisionActions = []actionRule{
		{halves, anyType, promote, 16, 0}, {singles, anyType, legal, 7, 0}, {doubles, anyType, legal, 10, 0},
	}
	vectorMinNumActions = []actionRule{{halves, anyType, promote, 12, 0}, {anyType, anyType, legal, 3, 0}}
	maskedActions       = []actionRule{
		{anyType, anyLane, legal, 1, needsAVX512}, {anyType, wordLanes, legal, 2, 0}, {anyType, anyType, perLane, 0, 0},
	}
)

var vectorActions = [ir.NumOps][]actionRule{
	ir.OpAdd: maskArithmeticActions,
	ir.OpSub: maskArithmeticActions,
	ir.OpMul: {
		{bit, anyType, expand, 1, 0}, {int8s, anyType, legal, 6, 0}, {int32s, anyType, legal, 2, 0},
		{int64s, anyType, legal, 3, needsAVX512}, {int64s, anyType, legal, 7, 0},
	},
	ir.OpSDiv: perLaneActions, ir.OpUDiv: perLaneActions, ir.OpSRem: perLaneActions, ir.OpURem: perLaneActions,
	ir.OpShl: vectorShiftActions, ir.OpLShr: vectorShiftActions,
	ir.OpAShr: {
		{bit, anyType, expand, 1, 0},
		{int8s, anyType, expand, 4, needsUniform}, {int8s, anyType, promote, 12, 0},
		{int16s, anyType, legal, 1, needsUniform}, {anyType, anyType, legal, 1, needsAVX512},
		{int16s, anyType, promote, 6, 0}, {int64s, anyType, expand, 3, 0},
	},
	ir.OpSMin: vectorMinMaxActions, ir.OpSMax: vectorMinMaxActions, ir.OpUMin: vectorMinMaxActions, ir.OpUMax: vectorMinMaxActions,
	ir.OpSMulHi: vectorMulHiActions, ir.OpUMulHi: vectorMulHiActions,
	ir.OpSAddSat: vectorSaturateActions, ir.OpUAddSat: vectorSaturateActions,
	ir.OpSSubSat: vectorSaturateActions, ir.OpUSubSat: vectorSaturateActions,
	ir.OpSAddOverflow: vectorOverflowActions, ir.OpUAddOverflow: vectorOverflowActions, ir.OpSSubOverflow: vectorOverflowActions,
	ir.OpSMulOverflow: vectorOverflowActions, ir.OpUMulOverflow: vectorOverflowActions,
	ir.OpFShl: vectorFunnelActions, ir.OpFShr: vectorFunnelActions,
	ir.OpAbs:        vectorMinMaxActions,
	ir.OpCtlz:       {{bit, anyType, promote, 2, 0}, {wordInts, anyType, legal, 1, needsAVX512}, {anyType, anyType, expand, 18, 0}},
	ir.OpCttz:       {{bit, anyType, promote, 2, 0}, {anyType, anyType, expand, 11, 0}},
	ir.OpPopcount:   {{bit, anyType, promote, 2, 0}, {anyType, anyType, legal, 8, 0}},
	ir.OpByteSwap:   {{anyType, anyType, expand, 1, 0}},
	ir.OpBitReverse: {{bit, anyType, promote, 2, 0}, {anyType, anyType, expand, 16, 0}},

	ir.OpFAdd: halfLaneActions, ir.OpFSub: halfLaneActions, ir.OpFMul: halfLaneActions,
	ir.OpFDiv: vectorDivisionActions, ir.OpSqrt: vectorDivisionActions,
	ir.OpFRem:     perLaneActions,
	ir.OpCopySign: {{anyType, anyType, expand, 3, 0}},
	ir.OpMinNum:   vectorMinNumActions, ir.OpMaxNum: vectorMinNumActions,
	ir.OpMinimum: minimumActions, ir.OpMaximum: minimumActions,
	ir.OpFMA:  {{halves, anyType, perLane, 0, 0}},
	ir.OpFNeg: vectorSignActions, ir.OpFAbs: vectorSignActions,
	ir.OpFloor: halfLaneActions, ir.OpCeil: halfLaneActions, ir.OpRoundToZero: halfLaneActions,
	ir.OpRint: halfLaneActions, ir.OpRoundEven: halfLaneActions,
	ir.OpRound: {{halves, anyType, promote, 12, 0}, {anyType, anyType, expand, 4, 0}},

	ir.OpICmp:   {{anyType, bit, expand, 1, 0}},
	ir.OpFCmp:   {{anyType, halves, promote, 4, 0}},
	ir.OpSelect: {{bit, anyType, expand, 3, 0}},
	ir.OpFreeze: {{anyType, anyType, expand, 0, 0}},

	ir.OpTrunc:   {{bit, anyType, expand, 2, 0}, {anyType, anyType, legal, 2, 0}},
	ir.OpZExt:    {{anyType, bit, expand, 1, 0}},
	ir.OpFPExt:   {{doubles, halves, promote, 2, 0}},
	ir.OpFPTrunc: {{halves, doubles, perLane, 0, 0}},
	ir.OpFPToSI: {
		{anyType, halves, promote, 3, 0}, {bit | narrowInts, anyType, promote, 3, 0},
		{anyType, anyType, legal, 1, needsAVX512}, {int64s, anyType, perLane, 0, 0},
	},
	ir.OpFPToUI: {
		{anyType, halves, promote, 3, 0}, {bit | narrowInts, anyType, promote, 3, 0},
		{anyType, anyType, legal, 1, needsAVX512}, {int64s, anyType, perLane, 0, 0}, {anyType, anyType, expand, 6, 0},
	},
	ir.OpSIToFP: {
		{halves, anyType, promote, 3, 0}, {anyType, bit | narrowInts, promote, 2, 0}, {anyType, anyType, legal, 1, needsAVX512},
		{doubles, int64s, expand, 6, 0}, {singles, int64s, perLane, 0, 0},
	},
	ir.OpUIToFP: {
		{halves, anyType, promote, 3, 0}, {anyType, bit | narrowInts, promote, 2, 0}, {anyType, anyType, legal, 1, needsAVX512},
		{singles, int64s, perLane, 0, 0}, {anyType, anyType, expand, 6, 0},
	},
	ir.OpPtrToInt: {{anyType, anyType, legal, 0, 0}},
	ir.OpIntToPtr: {{anyType, anyType, legal, 0, 0}},
	ir.OpBitcast:  {{anyType &^ bit, anyType &^ bit, legal, 0, 0}},
	ir.OpPhi:      {{anyType, anyType, legal, 0, 0}},

	ir.OpExtract: {{anyType, anyType, legal, 2, 0}},
	ir.OpInsert:  {{anyType, anyType, legal, 2, 0}},
	ir.OpShuffle: {{anyType, anyType, legal, 2, 0}},
	ir.OpReduce:  {{anyType, anyType, expand, 0, 0}},

	ir.OpMaskedLoad: maskedActions,
	ir.OpMaskedStore: {
		{anyType, anyLane, legal, 1, needsAVX512}, {anyType, wordLanes, legal, 8, 0}, {anyType, anyType, perLane, 0, 0},
	},
	ir.OpGather:  {{wordLanes, anyType, legal, 0, 0}, {anyType, anyType, perLane, 0, 0}},
	ir.OpScatter: {{anyType, wordLanes, legal, 0, needsAVX512}, {anyType, anyType, perLane, 0, 0}},
}
