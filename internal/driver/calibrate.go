package driver

import (
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/calibrate"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// Calibrate times instructions on the host for at most some seconds, and corrects
// a model by them. Without mnemonics it times all that it can.
func (s *Session) Calibrate(choice ModelChoice, mnemonics []string, seconds float64) (*calibrate.Result, error) {
	if err := s.CheckHost(); err != nil {
		return nil, err
	}
	if _, known := model.Host(); !known && choice == (ModelChoice{CPU: HostCPU}) {
		return nil, problem("there is no model of this machine to correct").WithHint("name the nearest with --cpu: %s", strings.Join(model.Names(machine.X86), ", "))
	}
	m, err := s.loadModel(choice, machine.X86)
	if err != nil {
		return nil, err
	}
	if m.Architecture != machine.X86 {
		return nil, problem("the architecture of %s is %s, and only x86-64 can be calibrated", m.Name, m.Architecture)
	}
	base := "include " + m.Name
	if choice.File != "" {
		if base, err = s.read(Input{Path: choice.File}); err != nil {
			return nil, err
		}
	}
	plan, err := calibrate.NewPlan(m, mnemonics)
	if err != nil {
		return nil, UsageError{err}
	}
	times, err := s.runBenchmarks(plan, seconds)
	if err != nil {
		return nil, err
	}
	return plan.Correct(times, base)
}

func (s *Session) runBenchmarks(plan *calibrate.Plan, seconds float64) (string, error) {
	harness, err := s.scratchFile("harness.c", []byte(calibrate.Harness))
	if err != nil {
		return "", err
	}
	loops, err := s.scratchFile("loops.s", []byte(plan.Assembly()))
	if err != nil {
		return "", err
	}
	program := strings.TrimSuffix(harness, ".c")
	if err := s.invoke(invocation{find: findCC, args: []string{"-O2", "-o", program, harness, loops}, output: s.streams.Err, messages: s.streams.Err}); err != nil {
		return "", err
	}
	var times strings.Builder
	find := func() (string, error) { return program, nil }
	err = s.invoke(invocation{find: find, args: []string{strconv.FormatFloat(seconds, 'f', -1, 64)}, output: &times, messages: s.streams.Err})
	return times.String(), err
}
