// Package predict owns the report on a loop: its predicted cycles, what limits
// them, and what removing that limit would gain, as data, text and a graph.
package predict

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/aarch64"
	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/pipeline"
	"github.com/whet-compiler/whet/internal/machine/x86"
	"github.com/whet-compiler/whet/internal/parallel"
)

// Report is the predictions for one processor.
type Report struct {
	CPU string `json:"cpu"`
	// Checked says whether the model has been compared with hardware, and Validation how.
	Checked    bool   `json:"checked"`
	Validation string `json:"validation"`
	Loops      []Loop `json:"loops"`

	model *model.Model
}

// Loop is one loop's prediction. Figures are in cycles per iteration.
type Loop struct {
	File     string         `json:"file"`
	Line     int            `json:"line"`
	Function string         `json:"function,omitempty"`
	Label    string         `json:"label,omitempty"`
	Origin   listing.Origin `json:"chosen_by"`
	// Source is the file and line that it was compiled from, if that is known.
	Source string `json:"source,omitempty"`

	Cycles       float64 `json:"cycles"`
	Throughput   float64 `json:"throughput"`
	FrontEnd     float64 `json:"front_end"`
	CriticalPath float64 `json:"critical_path"`
	LoopCarried  float64 `json:"loop_carried"`
	Verdict
	Notes []string `json:"notes"`

	// Ports are those that it uses, and Pressure has their loads in that order.
	Ports        []string      `json:"ports"`
	Pressure     []float64     `json:"pressure"`
	Instructions []Instruction `json:"instructions"`
	Chains       []Chain       `json:"chains"`
	Dependences  []Dependence  `json:"dependences"`
}

// Instruction is a row of a loop's table.
type Instruction struct {
	Line     int       `json:"line"`
	Text     string    `json:"text"`
	Pressure []float64 `json:"pressure"`
	// These are its shares of the critical path and of the slowest chain, if it is on them.
	CriticalPath *float64 `json:"critical_path,omitempty"`
	LoopCarried  *float64 `json:"loop_carried,omitempty"`
	Unknown      bool     `json:"unknown,omitempty"`
	Remark       string   `json:"remark,omitempty"`
}

// Chain is a recurrence that takes Latency cycles to come round in Iterations.
type Chain struct {
	Cycles     float64 `json:"cycles"`
	Latency    int     `json:"latency"`
	Iterations int     `json:"iterations"`
	Memory     bool    `json:"memory"`
	Lines      []int   `json:"lines"`
}

// Dependence joins two instructions, given by their indexes.
type Dependence struct {
	From     int  `json:"from"`
	To       int  `json:"to"`
	Distance int  `json:"distance"`
	Latency  int  `json:"latency"`
	Memory   bool `json:"memory,omitempty"`
	// These say whether it is part of the critical path, and of the slowest chain.
	CriticalPath bool `json:"critical_path,omitempty"`
	LoopCarried  bool `json:"loop_carried,omitempty"`
}

// NewReport returns a report without loops.
func NewReport(m *model.Model) *Report {
	return &Report{CPU: m.Name, Checked: m.Checked != "", Validation: cmp.Or(m.Checked, "not checked against hardware"), Loops: []Loop{}, model: m}
}

// Add predicts a listing's loops. An instruction that the model lacks is an error,
// unless ignoreUnknown has it marked and left out.
func (r *Report) Add(l *listing.Listing, ignoreUnknown bool) error {
	if err := r.checkArchitecture(l); err != nil {
		return err
	}
	loops := make([]Loop, len(l.Loops))
	err := parallel.Each(parallel.Workers(len(loops)), len(loops), func(_, i int) (err error) {
		a := analysis{model: r.model, listing: l, source: &l.Loops[i], Loop: &loops[i]}
		if err = a.describe(ignoreUnknown); err == nil {
			a.run()
		}
		return err
	})
	r.Loops = append(r.Loops, loops...)
	return err
}

func (r *Report) checkArchitecture(l *listing.Listing) error {
	failure := &diag.Error{Position: diag.Position{File: l.File}}
	switch written := l.Syntax.Architecture(); {
	case l.Syntax == listing.Foreign:
		failure.Message = "this is assembly for another architecture than x86-64 or AArch64"
	case written != "" && written != r.model.Architecture:
		failure.Message = fmt.Sprintf("this is %s assembly, but the architecture of %s is %s", written, r.CPU, r.model.Architecture)
		failure.Hint = "give --cpu one of " + strings.Join(model.Names(written), ", ")
	default:
		return nil
	}
	return failure
}

// analysis is the work on one loop.
type analysis struct {
	*Loop
	model   *model.Model
	listing *listing.Listing
	source  *listing.Loop

	body     []machine.Instruction
	graph    *bounds.Graph
	pressure *bounds.Pressure
	critical bounds.Path
	chains   []bounds.Chain
}

func (a *analysis) parser() func(text string) (machine.Instruction, error) {
	switch {
	case a.model.Architecture == machine.AArch64:
		return aarch64.Parser{VectorBytes: a.model.VectorBytes}.Parse
	case a.listing.Syntax == listing.Intel:
		return new(x86.Describer).ParseIntel
	}
	return new(x86.Describer).ParseATT
}

// maxErrors keeps text that is not assembly at all from filling the terminal.
const maxErrors = 5

func (a *analysis) describe(ignoreUnknown bool) error {
	parse := a.parser()
	var failures []error
	for i := range a.source.Statements {
		statement := &a.source.Statements[i]
		instruction, err := parse(statement.Text)
		if err != nil && strings.HasPrefix(statement.Text, ".") {
			err = errors.New("this directive makes or hides instructions, and whet does not expand it")
		} else if err == nil && !a.model.Runs(&instruction) {
			err = a.whyUnknown(&instruction)
		}
		if err != nil && !ignoreUnknown && len(failures) < maxErrors {
			failures = append(failures, a.listing.Errorf(statement, "%v", err).WithHint("--ignore-unknown marks it in the table and leaves out its cost"))
		}
		instruction.Taken = statement.Taken
		a.body = append(a.body, instruction)
		a.Instructions = append(a.Instructions, Instruction{Line: statement.Line, Text: printable(statement.Text), Unknown: err != nil})
	}
	return errors.Join(failures...)
}

func (a *analysis) whyUnknown(instruction *machine.Instruction) error {
	if slices.Contains(a.model.Lacks, instruction.Extension) {
		return fmt.Errorf("unknown instruction for %s, which has no %s; choose another --cpu", a.model.Name, instruction.Extension)
	}
	for _, step := range instruction.Steps {
		if step.Form.Mnemonic == instruction.Mnemonic && a.model.Knows(instruction.Mnemonic) {
			return fmt.Errorf("unknown instruction: %s has %s, but not with the operands %s", a.model.Name, instruction.Mnemonic, step.Form.Operands)
		}
	}
	return fmt.Errorf("unknown instruction %q for %s", instruction.Mnemonic, a.model.Name)
}

// printable squeezes spaces, and keeps control characters from reaching a terminal.
func printable(text string) string {
	return diag.Printable(strings.Join(strings.Fields(text), " "))
}

func (a *analysis) run() {
	a.File, a.Line, a.Origin = a.listing.File, a.source.Statements[0].Line, a.source.Origin
	a.Function, a.Label = printable(a.source.Function), printable(a.source.Label)
	// The closing branch belongs to the loop statement itself, not to what is inlined in it.
	for _, statement := range a.source.Statements {
		if statement.Source.Line != 0 {
			if a.Source = printable(statement.Source.String()); a.listing.Compiled {
				a.File, a.Line = statement.Source.File, statement.Source.Line
			}
		}
	}
	a.graph = bounds.New(a.model, a.body)
	a.pressure, a.critical, a.chains = a.graph.Pressure(), a.graph.CriticalPath(), a.graph.Chains()
	a.Throughput, a.FrontEnd, a.CriticalPath = rounded(a.pressure.Bound), rounded(a.graph.FrontEnd()), float64(a.critical.Latency())
	if len(a.chains) > 0 {
		a.LoopCarried = rounded(a.chains[0].PerIteration())
	}
	a.Cycles = settled(pipeline.Cycles(a.graph), max(a.Throughput, a.FrontEnd, a.LoopCarried))
	a.fillTable()
	a.addNotes()
	a.Verdict = a.judge()
}

// settled takes a simulated time that is within its own rounding of a bound to be that bound.
func settled(simulated, bound float64) float64 {
	if simulated < bound*1.01 {
		return bound
	}
	return rounded(simulated)
}

func rounded(cycles float64) float64 { return math.Round(cycles*100) / 100 }
