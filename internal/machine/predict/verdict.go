package predict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/pipeline"
)

// Verdict says what limits a loop, and what to do about it.
type Verdict struct {
	// Limit is "chain", "ports", "front end" or "scheduling".
	Limit      string `json:"limit"`
	Bottleneck string `json:"bottleneck"`
	// Without is the prediction with the bottleneck taken away.
	Without float64 `json:"cycles_without_bottleneck"`
	Advice  string  `json:"advice"`
}

// A loop that takes this many times its highest bound is limited by something else.
const schedulingLoss = 1.25

func (a *analysis) judge() Verdict {
	relieved := a.graph.Clone()
	var v Verdict
	switch bound := max(a.Throughput, a.FrontEnd, a.LoopCarried); {
	case a.Cycles > bound*schedulingLoss:
		return Verdict{
			Limit: "scheduling", Without: bound,
			Bottleneck: fmt.Sprintf("scheduling: instructions wait for one another along a critical path of %g cycles, and the core cannot overlap enough iterations", a.CriticalPath),
			Advice:     "Shorten the critical path, or unroll and interleave independent iterations.",
		}
	case bound == a.LoopCarried:
		v = a.breakChains(relieved)
	case bound == a.Throughput:
		v = a.freePorts(relieved)
	default:
		v = a.widenFrontEnd(relieved)
	}
	v.Without = min(a.Cycles, settled(pipeline.Cycles(relieved), rounded(max(relieved.FrontEnd(), relieved.Pressure().Bound))))
	return v
}

// breakChains cuts the carried edges of every chain that is as slow as the slowest.
func (a *analysis) breakChains(g *bounds.Graph) Verdict {
	slowest := a.chains[0]
	for _, chain := range a.chains {
		if rounded(chain.PerIteration()) < a.LoopCarried {
			break
		}
		for _, node := range chain.Nodes {
			g.Nodes[node].Inputs = slices.DeleteFunc(g.Nodes[node].Inputs, func(edge bounds.Edge) bool {
				_, within := slices.BinarySearch(chain.Nodes, edge.From)
				return within && edge.Distance > 0
			})
		}
	}
	var nodes []int
	for _, edge := range slowest.Path {
		nodes = append(nodes, edge.From)
	}
	v := Verdict{Limit: "chain", Advice: "Split the recurrence over several accumulators, or move work off it."}
	through := "registers"
	if a.Chains[0].Memory {
		through, v.Advice = "memory", "Keep the value in a register between iterations, instead of storing and reloading it."
	} else if a.LoopCarried <= 1 {
		v.Advice = "Unroll or vectorize, so that an iteration does more work."
	}
	v.Bottleneck = fmt.Sprintf("a loop-carried chain through %s (%s) takes %s", through, a.mnemonics(nodes), diag.Count(slowest.Latency(), "cycle"))
	if slowest.Distance() > 1 {
		v.Bottleneck += fmt.Sprintf(" every %d iterations", slowest.Distance())
	}
	return v
}

// freePorts removes the work that only the busiest ports can do.
func (a *analysis) freePorts(g *bounds.Graph) Verdict {
	var nodes []int
	var memory, splits, divides bool
	for i := range g.Nodes {
		node := &g.Nodes[i]
		before := len(node.Uses)
		if node.Uses = slices.DeleteFunc(node.Uses, func(use model.Use) bool { return use.Ports&^a.pressure.Busiest == 0 }); len(node.Uses) < before {
			nodes = append(nodes, i)
			memory, splits = memory || node.Kind != machine.Compute, splits || node.Splits > 0
			divides = divides || strings.Contains(node.Form.Mnemonic, "div") || strings.Contains(node.Form.Mnemonic, "sqrt")
		}
	}
	ports := "port %s is"
	if a.pressure.Busiest.Count() > 1 {
		ports = "ports %s are"
	}
	v := Verdict{Limit: "ports", Advice: "Do this work in fewer or wider instructions, or in ones that run on other ports."}
	v.Bottleneck = fmt.Sprintf(ports+" busy for %s with %s", strings.Join(a.model.PortNames(a.pressure.Busiest), ", "), diag.Count(a.Throughput, "cycle"), a.mnemonics(nodes))
	switch {
	case splits:
		v.Bottleneck += ", and accesses cross cache lines"
		v.Advice = "Load aligned vectors and shift them into place, or pad the arrays so that the offsets are whole cache lines."
	case memory:
		v.Advice = "Access memory less often: keep reused values in registers, or use wider loads and stores."
	case divides && a.pressure.Busiest.Count() == 1:
		v.Advice = "Divide or take roots less often: multiply by a reciprocal, or use a narrower type."
	}
	return v
}

func (a *analysis) widenFrontEnd(g *bounds.Graph) Verdict {
	v := Verdict{Limit: "front end", Advice: "Use fewer instructions: vectorize, unroll to share the loop's own, or fold loads into their users."}
	v.Bottleneck = fmt.Sprintf("the front end dispatches %s, at most %d a cycle", diag.Count(g.Slots(), "micro-operation"), a.model.Dispatch)
	if g.TakenBranches()*a.model.Dispatch > g.Slots()*a.model.TakenBranches {
		v.Bottleneck = fmt.Sprintf("the front end follows taken branches, at most %d a cycle, and an iteration has %d", a.model.TakenBranches, g.TakenBranches())
		v.Advice = "Unroll the loop, or lay it out so that its usual path falls through."
	}
	const widening = 4
	g.Model.Dispatch *= widening
	g.Model.Retire *= widening
	g.Model.TakenBranches *= widening
	return v
}

// mnemonics names the instructions that some nodes belong to, the first few kinds only.
func (a *analysis) mnemonics(nodes []int) string {
	const most = 4
	var names []string
	for _, i := range nodes {
		node := &a.graph.Nodes[i]
		name := a.body[node.Instruction].Mnemonic
		if node.Kind == machine.Load {
			name = "loads"
		} else if node.Kind == machine.Store || node.Form.Mnemonic == "address" {
			name = "stores"
		} else if node.Latency == 0 && len(node.Uses) == 0 {
			continue
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}
