package main

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/x86"
)

// x86Samples returns an instruction for each form in the assembler's table.
func x86Samples(lacks isa.Extension) []sample {
	var samples []sample
	seen := map[machine.Form]bool{}
	for _, inst := range withAddressShapes(isa.Examples()) {
		s := sample{form: x86.FormOf(&inst), text: x86.Print(&inst)}
		if seen[s.form] || isa.Lookup(&inst).Needs&lacks != 0 {
			continue
		}
		seen[s.form] = true
		s.twin, _ = x86.RegisterForm(&inst)
		for _, step := range new(x86.Describer).Describe(&inst).Steps {
			if step.Kind == machine.Load {
				s.loads, s.load = true, plainLoads[step.Kin.Operands]
			}
			s.stores = s.stores || step.Kind == machine.Store
		}
		samples = append(samples, s)
	}
	return samples
}

// withAddressShapes adds the kinds of lea that cost more than the plain one.
func withAddressShapes(examples []isa.Inst) []isa.Inst {
	for _, inst := range examples {
		if inst.Op == isa.LEA {
			inst.Args[1].Index, inst.Args[1].Scale = isa.RDI, 4
			examples = append(examples, inst)
			inst.Args[1].Value = 8
			examples = append(examples, inst)
		}
	}
	return examples
}

var plainLoads = map[string]machine.Form{
	"r": {Mnemonic: "mov", Operands: "r64,m64"},
	"x": {Mnemonic: "vmovups", Operands: "x,m128"},
	"y": {Mnemonic: "vmovups", Operands: "y,m256"},
	"z": {Mnemonic: "vmovups", Operands: "z,m512"},
}

// keepOperations takes the load and the store out of each form that has one. If what is
// left is no cheaper than the form with a register, it goes, and that form stands in.
func (t *table) keepOperations(samples []sample, memoryPorts model.PortSet) {
	loadLatencies := map[machine.Form]int{}
	for _, form := range plainLoads {
		loadLatencies[form] = t.costs[form].Latency
	}
	for _, s := range samples {
		cost, known := t.costs[s.form]
		if !known || !s.loads && !s.stores {
			continue
		}
		all := len(cost.Uses)
		cost.Uses = slices.DeleteFunc(cost.Uses, func(use model.Use) bool { return use.Ports&^memoryPorts == 0 })
		cost.Latency = max(1, cost.Latency-loadLatencies[s.load])
		if !t.isAMD() {
			cost.Slots = max(1, cost.Slots-(all-len(cost.Uses)))
		}
		twin, hasTwin := t.costs[s.twin]
		if hasTwin {
			cost.Latency = min(cost.Latency, max(twin.Latency, 1))
		}
		switch isMove := strings.Contains(s.form.Mnemonic, "mov") || strings.Contains(s.form.Mnemonic, "broadcast"); {
		case len(cost.Uses) == 0 && (isMove || !hasTwin) || x86.IsVectorMove(s.form.Mnemonic):
			t.costs[s.form] = model.Cost{}
		case hasTwin && (s.loads && s.stores || len(cost.Uses) >= len(twin.Uses) && len(twin.Uses) > 0 || len(cost.Uses) == 0 && s.loads):
			delete(t.costs, s.form)
		default:
			t.costs[s.form] = cost
		}
	}
}
