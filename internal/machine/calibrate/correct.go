package calibrate

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// Harness is the C program that times a plan's assembly.
//
//go:embed harness.c.txt
var Harness string

//go:embed prologue.s.txt
var prologue string

// Measurement is what was found for one form, in cycles. A figure that was not measured is 0.
type Measurement struct {
	Form            string  `json:"form"`
	Latency         float64 `json:"latency,omitempty"`
	ModelLatency    float64 `json:"model_latency,omitempty"`
	Throughput      float64 `json:"throughput,omitempty"`
	ModelThroughput float64 `json:"model_throughput,omitempty"`
	Corrected       bool    `json:"corrected"`

	form machine.Form
	cost model.Cost
	// chains is how many independent ones the throughput benchmark had.
	chains int
}

// Result is a calibration.
type Result struct {
	CPU          string        `json:"cpu"`
	Measurements []Measurement `json:"measurements"`
	// Unmeasured counts the benchmarks that the processor refused, or that never had the core to themselves.
	Unmeasured int `json:"unmeasured"`
	// Model is the text of the corrected model.
	Model string `json:"model"`
}

// leastBlocks is how many quiet blocks a figure must rest on.
const leastBlocks = 3

// Correct reads the harness's output. Base is the text that the corrections are to follow.
func (p *Plan) Correct(output, base string) (*Result, error) {
	blocks := make([][]float64, len(p.benchmarks))
	for line := range strings.Lines(output) {
		var index int
		var cycles float64
		if _, err := fmt.Sscan(line, &index, &cycles); err != nil || index < 0 || index >= len(blocks) {
			return nil, fmt.Errorf("the benchmarks printed %q", line)
		}
		blocks[index] = append(blocks[index], cycles)
	}
	r := &Result{CPU: p.model.Name}
	for i, times := range blocks {
		if slices.Sort(times); len(times) < leastBlocks {
			r.Unmeasured++
		} else {
			r.record(&p.benchmarks[i], times[len(times)/2])
		}
	}
	if len(r.Measurements) == 0 {
		return nil, errors.New("no benchmark had the core to itself; try again when the machine is idle, or raise --seconds")
	}
	costs := map[machine.Form]model.Cost{}
	for i := range r.Measurements {
		m := &r.Measurements[i]
		var cost model.Cost
		if cost, m.Corrected = p.corrected(m); m.Corrected {
			costs[m.form] = cost
		}
	}
	r.Model = fmt.Sprintf("# Written by whet calibrate.\n%s\nchecked calibrated on this processor: %d of %d measured instruction forms corrected\n%s",
		base, len(costs), len(r.Measurements), p.model.FormatCosts(costs))
	return r, nil
}

func (r *Result) record(b *benchmark, cyclesPerTrip float64) {
	if len(r.Measurements) == 0 || r.Measurements[len(r.Measurements)-1].form != b.form {
		r.Measurements = append(r.Measurements, Measurement{Form: b.form.String(), form: b.form, cost: b.cost})
	}
	m, cycles := &r.Measurements[len(r.Measurements)-1], math.Round(1000*cyclesPerTrip/float64(b.repeats()*len(b.instances)))/1000
	if b.isLatency {
		m.Latency, m.ModelLatency = cycles, b.expected
	} else {
		m.Throughput, m.ModelThroughput, m.chains = cycles, b.expected, len(b.instances)
	}
}

// tolerance is the factor by which a measured throughput may differ from the model's.
const tolerance = 1.1

// corrected returns the cost that agrees with a measurement. Timing cannot tell
// which ports an instruction uses, so it keeps them and changes how long they are held.
func (p *Plan) corrected(m *Measurement) (cost model.Cost, differs bool) {
	cost = m.cost
	// A chain that runs no slower than independent instructions shows no latency.
	if m.Latency > m.Throughput*tolerance || m.Latency > 0 && m.Latency < m.ModelLatency {
		if differs = math.Abs(m.Latency-m.ModelLatency) > 0.7; differs {
			cost.Latency = int(math.Round(m.Latency))
		}
	}
	// Independent instructions that also read their destinations cannot outrun those chains.
	slower := m.Throughput > m.ModelThroughput*tolerance && m.Throughput > float64(cost.Latency)/float64(m.chains)*tolerance
	if m.Throughput <= 0 || !slower && m.Throughput*tolerance > m.ModelThroughput {
		return cost, differs
	}
	cycles := math.Round(4*m.Throughput) / 4
	if m.Throughput < 0.8 {
		cycles = 1 / math.Round(1/m.Throughput)
	}
	scale := cycles / p.portBound(cost)
	cost.Uses = slices.Clone(cost.Uses)
	for i := range cost.Uses {
		cost.Uses[i].Cycles = max(0.01, math.Round(100*cost.Uses[i].Cycles*scale)/100)
	}
	cost.Slots = max(1, min(cost.Slots, int(cycles*float64(p.model.Dispatch))))
	return cost, true
}
