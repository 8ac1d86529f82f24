package x86

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/target"
)

// step is a kind of instruction. The machine model is asked about one example of each.
type step uint8

const (
	intAdd step = iota + 1
	intShift
	intMultiply
	intMultiplyHigh
	intDivide32
	intDivide64
	intChoose
	intCount
	jump
	intLoad
	intStore
	intToFloat
	floatToInt
	floatTest
	fromLane
	toLane
	laneLoad
	signsToInt
	floatAdd
	floatMultiply
	floatFuse
	singleDivide
	doubleDivide
	singleRoot
	doubleRoot
	floatCompare
	floatToWhole
	lanesConvert
	lanesWiden
	lanesNarrow
	lanesAdd
	lanesLogic
	lanesShift
	lanesMultiply16
	lanesMultiply32
	lanesChoose
	lanesBlend
	lanesShuffle
	lanesExtend
	lanesRepeat
	lanesPermute
	blocksShuffle
	blockInsert
	blockExtract
	lanesLoad
	lanesStore
	singlesMaskedStore
	doublesMaskedStore
	singlesGather
	doublesGather
	numSteps
)

// stepExamples gives each step's forms, joined by "+". An operand "v" is a
// register of the size in question, and a "!" says that the form takes a slot
// although the model counts that with the operation that it usually goes with.
var stepExamples = [numSteps]string{
	intAdd: "add r64,r64", intShift: "shlx r64,r64,r64", intMultiply: "imul r64,r64", intMultiplyHigh: "mul r64",
	intDivide32: "idiv r32", intDivide64: "idiv r64", intChoose: "cmovcc r64,r64", intCount: "popcnt r64,r64", jump: "jcc label",
	intLoad: "!load r", intStore: "!store r+address r",
	intToFloat: "vcvtsi2sd x,x,r64", floatToInt: "vcvttsd2si r64,x", floatTest: "vucomisd x,x",
	fromLane: "vpextrd r32,x,i", toLane: "vpinsrd x,x,r32,i", laneLoad: "load x+vmovhpd x,x,m64", signsToInt: "vmovmskps r32,y",
	floatAdd: "vaddpd v,v,v", floatMultiply: "vmulpd v,v,v", floatFuse: "vfmadd231pd v,v,v",
	singleDivide: "vdivps v,v,v", doubleDivide: "vdivpd v,v,v", singleRoot: "vsqrtps v,v", doubleRoot: "vsqrtpd v,v",
	floatCompare: "vmaxpd v,v,v", floatToWhole: "vroundpd v,v,i",
	lanesConvert: "vcvtdq2ps v,v", lanesWiden: "vcvtps2pd v,x", lanesNarrow: "vcvtpd2ps x,v",
	lanesAdd: "vpaddd v,v,v", lanesLogic: "vandps v,v,v", lanesShift: "vpslld v,v,i",
	lanesMultiply16: "vpmullw v,v,v", lanesMultiply32: "vpmulld v,v,v",
	lanesChoose: "vblendvps v,v,v,v", lanesBlend: "vblendps v,v,v,i", lanesShuffle: "vunpcklps v,v,v",
	lanesExtend: "vpmovzxwd v,x", lanesRepeat: "vbroadcastss v,x", lanesPermute: "vpermpd y,y,i",
	blocksShuffle: "vperm2f128 y,y,y,i", blockInsert: "vinsertf128 y,y,x,i", blockExtract: "vextractf128 x,y,i",
	lanesLoad: "!load v", lanesStore: "!store v+address v",
	singlesMaskedStore: "vmaskmovps m256,y,y+!store y+address y", doublesMaskedStore: "vmaskmovpd m256,y,y+!store y+address y",
	singlesGather: "vgatherdps y,my,y", doublesGather: "vgatherdpd y,mx,y",
}

// registerNames are the model's names for vector registers of each size.
const registerNames = "xyz"

// cycleModel implements target.Model.
type cycleModel struct {
	cpu   *CPU
	core  target.Core
	steps [numSteps][len(registerNames)]target.Timing
}

// Model implements target.Target.
func (c *CPU) Model() target.Model {
	c.readModel.Do(func() {
		described, err := c.tunedAs().Load()
		if err != nil {
			panic(err)
		}
		c.model = newCycleModel(c, described)
	})
	return c.model
}

// tunedAs returns the processor's own model, or else the nearest one.
func (c *CPU) tunedAs() model.CPU {
	own, err := model.Find(c.Name)
	found := err == nil && !strings.HasPrefix(c.Name, "x86-64")
	if c.Name == "native" {
		own, found = model.Host()
	}
	switch {
	case found:
		return own
	case c.FullSpeed512 && c.FastGather:
		return model.CPU{Name: "sapphirerapids"}
	case c.FullSpeed512:
		return model.CPU{Name: "znver4"}
	case c.AVX512:
		return model.CPU{Name: "cascadelake"}
	}
	return model.CPU{Name: "znver3"}
}

func newCycleModel(cpu *CPU, described *model.Model) *cycleModel {
	forward := func(kind string) int {
		cost, _ := described.Cost(machine.Form{Mnemonic: "forward", Operands: kind})
		return cost.Latency
	}
	m := &cycleModel{cpu: cpu, core: target.Core{
		Name: described.Name, Dispatch: described.Dispatch, Window: described.Window, Mispredict: described.Mispredict,
		Forward: forward("v"), Blocked: forward("blocked"),
		LineBytes: described.LineBytes, L1Bytes: described.L1 << 10, L2Bytes: described.L2 << 10,
	}}
	var costs [numSteps][len(registerNames)]model.Cost
	var groups []model.PortSet
	for s := intAdd; s < numSteps; s++ {
		for size := range costs[s] {
			costs[s][size] = priceExample(described, stepExamples[s], size)
			for _, use := range costs[s][size].Uses {
				groups = withGroup(groups, use.Ports)
			}
		}
	}
	// Work that has a choice of ports also competes where the choices overlap.
	for i, first := range groups {
		for _, second := range groups[:i] {
			if first&second != 0 {
				groups = withGroup(groups, first|second)
			}
		}
	}
	for s := range costs {
		for size, cost := range costs[s] {
			m.steps[s][size] = spread(cost, groups, described.Dispatch)
		}
	}
	return m
}

func withGroup(groups []model.PortSet, ports model.PortSet) []model.PortSet {
	if len(groups) == len(target.Work{})-1 || slices.Contains(groups, ports) {
		return groups
	}
	return append(groups, ports)
}

// spread charges each group of ports with the work that can go nowhere else.
func spread(cost model.Cost, groups []model.PortSet, dispatch int) target.Timing {
	timing := target.Timing{Latency: cost.Latency, Work: target.Work{float32(cost.Slots) / float32(dispatch)}}
	for i, group := range groups {
		for _, use := range cost.Uses {
			if use.Ports&^group == 0 {
				timing.Work[1+i] += float32(use.Cycles / float64(group.Count()))
			}
		}
	}
	return timing
}

// priceExample sums an example's forms. One that does not exist in a size costs as in the next smaller.
func priceExample(described *model.Model, example string, size int) (total model.Cost) {
	for text := range strings.SplitSeq(example, "+") {
		text, takesSlot := strings.CutPrefix(text, "!")
		mnemonic, operands, _ := strings.Cut(text, " ")
		var cost model.Cost
		for known, each := false, size; !known && each >= 0; each-- {
			cost, known = described.Cost(machine.Form{Mnemonic: mnemonic, Operands: strings.ReplaceAll(operands, "v", registerNames[each:each+1])})
		}
		if takesSlot {
			cost.Slots = max(1, cost.Slots)
		}
		total.Latency, total.Slots, total.Uses = total.Latency+cost.Latency, total.Slots+cost.Slots, append(total.Uses, cost.Uses...)
	}
	return total
}

// Core implements target.Model.
func (m *cycleModel) Core() *target.Core { return &m.core }
