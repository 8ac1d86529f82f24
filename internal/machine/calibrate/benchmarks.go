// Package calibrate owns the microbenchmarks that measure an x86-64 processor
// without hardware counters, and turns their times into corrections of its model.
package calibrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/x86"
)

// benchmark is a loop that times one form.
type benchmark struct {
	form machine.Form
	// isLatency says that each instance waits for the last; otherwise they are independent.
	isLatency bool
	setUp     string
	// instances are repeated to fill the loop.
	instances []string
	// expected is the model's cycles for an instance, and cost is that of the form alone, without its load.
	expected float64
	cost     model.Cost
}

// Plan is the benchmarks for a model.
type Plan struct {
	model      *model.Model
	benchmarks []benchmark
}

// pools gives each kind of operand its destinations and its sources. r15 counts the trips.
var pools = map[isa.Kind]struct{ destinations, sources []isa.Reg }{
	isa.GPR: {
		[]isa.Reg{isa.RAX, isa.RBX, isa.RCX, isa.RDX, isa.RSI, isa.RDI, isa.RBP, isa.R8, isa.R9, isa.R10, isa.R11},
		[]isa.Reg{isa.R12, isa.R13, isa.R14},
	},
	isa.Vec: {
		[]isa.Reg{isa.X0, isa.X1, isa.X2, isa.X3, isa.X4, isa.X5, isa.X6, isa.X7, isa.X8, isa.X9, isa.X10, isa.X11},
		[]isa.Reg{isa.X12, isa.X13, isa.X14},
	},
	isa.Mask: {[]isa.Reg{isa.K1, isa.K2, isa.K3, isa.K4, isa.K5}, []isa.Reg{isa.K6, isa.K7, isa.K0}},
}

const selfPointer = "leaq cell(%rip), %rax\nmovq %rax, (%rax)\nxorl %ecx, %ecx\n"

// addressChains time the latencies that go through an address.
var addressChains = [...]struct{ mnemonic, operands, lines string }{
	{"load", "r", "movq (%rax), %rax"},
	{"load", "r,indexed", "movq (%rax,%rcx,8), %rax"},
	{"lea", "r64,scaled", "leaq (%rax,%rax,2), %rax"},
	{"lea", "r64,full", "leaq 8(%rax,%rcx), %rax"},
	{"lea", "r32,scaled", "leal (%rax,%rax,2), %eax"},
	{"lea", "r32,full", "leal 8(%rax,%rcx), %eax"},
	{"forward", "v", "vmovsd %xmm0, (%rax)\nvmovsd (%rax), %xmm0"},
}

// NewPlan makes benchmarks for the given mnemonics, or for all that can be timed.
func NewPlan(m *model.Model, mnemonics []string) (*Plan, error) {
	p := &Plan{model: m}
	seen := map[machine.Form]bool{}
	for _, inst := range isa.Examples() {
		if form := x86.FormOf(&inst); !seen[form] && p.canTime(&inst) {
			seen[form] = true
			p.addForm(inst, form)
		}
	}
	for _, chain := range addressChains {
		form := machine.Form{Mnemonic: chain.mnemonic, Operands: chain.operands}
		if cost, known := m.Cost(form); known {
			p.benchmarks = append(p.benchmarks, benchmark{form, true, selfPointer, []string{chain.lines}, float64(cost.Latency), cost})
		}
	}
	for _, mnemonic := range mnemonics {
		if !slices.ContainsFunc(p.benchmarks, func(b benchmark) bool { return b.form.Mnemonic == mnemonic }) {
			return nil, fmt.Errorf("there is no benchmark for %q on %s; mnemonics are Intel's, in lower case and without a size suffix", mnemonic, m.Name)
		}
	}
	p.benchmarks = slices.DeleteFunc(p.benchmarks, func(b benchmark) bool {
		return len(mnemonics) > 0 && !slices.Contains(mnemonics, b.form.Mnemonic)
	})
	return p, nil
}

// canTime reports whether an instruction only loads, and works on whole registers that can be chosen freely.
func (p *Plan) canTime(inst *isa.Inst) bool {
	form := isa.Lookup(inst)
	for i, o := range inst.Args[:inst.N] {
		_, isRegister := pools[o.Kind]
		isSource := o.Kind == isa.Imm || o.Kind == isa.Mem && inst.IndexSize == 0
		if !isRegister && (!isSource || i == 0) || o.Kind == isa.GPR && o.Size < 4 || form.Fixed(i) != isa.NoReg || i > 0 && form.Roles[i]&isa.Write != 0 {
			return false
		}
	}
	described := new(x86.Describer).Describe(inst)
	return inst.N > 0 && form.Reads|form.Writes == 0 && form.Needs&(isa.ExtRDRAND|isa.ExtRDSEED) == 0 && !form.AddressOnly &&
		described.Flow == machine.Next && described.Steps[0].Idiom == machine.NoIdiom && p.model.Runs(&described)
}

func (p *Plan) addForm(inst isa.Inst, name machine.Form) {
	b := benchmark{form: name}
	var whole model.Cost
	for _, step := range new(x86.Describer).Describe(&inst).Steps {
		b.cost, _ = p.model.StepCost(&step) // canTime has found them; the operation is the last
		whole.Uses, whole.Slots = append(whole.Uses, b.cost.Uses...), whole.Slots+b.cost.Slots
	}
	// A chain goes through the last source, or through the destination if that is the only register.
	chained, oneKind := 0, true
	for i := range inst.Args[:inst.N] {
		switch o := &inst.Args[i]; {
		case o.Kind == isa.Mem:
			o.Reg, o.Reloc, oneKind = isa.RIP, isa.PCRel, false
		case o.Kind != isa.Imm && i > 0:
			o.Reg, chained, oneKind = pools[o.Kind].sources[i-1], i, oneKind && o.Kind == inst.Args[0].Kind
		}
		if o := &inst.Args[i]; o.Kind == isa.Vec && o.Size > 16 {
			b.setUp = fmt.Sprintf("widen %cmm\n", "xyz"[o.Size/32])
		}
	}
	form := isa.Lookup(&inst)
	if oneKind && form.Roles[0]&isa.Write != 0 && form.Roles[chained]&isa.Read != 0 {
		b.isLatency, b.instances, b.expected = true, chain(inst, chained), float64(b.cost.Latency)
		p.benchmarks = append(p.benchmarks, b)
	}
	// Flags that are both read and written make a chain that no choice of registers breaks.
	if form.FlagsRead&form.FlagsWritten == 0 && len(b.cost.Uses) > 0 {
		b.isLatency, b.instances = false, nil
		b.expected = max(p.portBound(whole), float64(whole.Slots)/float64(p.model.Dispatch))
		for _, inst.Args[0].Reg = range pools[inst.Args[0].Kind].destinations {
			b.instances = append(b.instances, x86.Print(&inst))
		}
		p.benchmarks = append(p.benchmarks, b)
	}
}

// chain returns two instances that feed each other through an operand.
func chain(inst isa.Inst, operand int) []string {
	registers := pools[inst.Args[0].Kind].destinations
	instances := make([]string, 2)
	for i := range instances {
		if inst.Args[0].Reg = registers[0]; operand > 0 {
			inst.Args[0].Reg, inst.Args[operand].Reg = registers[i], registers[1-i]
		}
		instances[i] = x86.Print(&inst)
	}
	return instances
}

func (p *Plan) portBound(cost model.Cost) float64 {
	return bounds.Spread(len(p.model.Ports), cost.Uses).Bound
}

// loopInstances is about how many instances a loop has, so that its own branch does not count.
const loopInstances = 96

func (b *benchmark) repeats() int { return loopInstances / len(b.instances) }

// Assembly returns the benchmarks as a file for GNU as, to be linked with Harness.
func (p *Plan) Assembly() string {
	const cyclesPerTrial = 6000
	var code, table strings.Builder
	for i, b := range p.benchmarks {
		fmt.Fprintf(&code, "benchmark%d:\n%s.p2align 6\n1:\n.rept %d\n%s\n.endr\ndecq %%r15\njnz 1b\nret\n", i, b.setUp, b.repeats(), strings.Join(b.instances, "\n"))
		fmt.Fprintf(&table, ".quad benchmark%d, %d\n", i, 1+int(cyclesPerTrial/loopInstances/max(b.expected, 0.25)))
	}
	return fmt.Sprintf("%s\n%s.data\nbenchmarks:\n%s.quad 0, 0\ndispatch_width: .quad %d\n", prologue, &code, &table, p.model.Dispatch)
}
