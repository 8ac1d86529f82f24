package driver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/overview"
	"github.com/whet-compiler/whet/internal/profile/loops"
)

// OverviewOptions say how to observe a program.
type OverviewOptions struct {
	Args []string
	// Output takes the standard output of the first run. That of the others is discarded.
	Output *os.File
	Rate   int
	// Skip names those of OverviewParts that are not wanted.
	Skip []string
}

// Observed is all that is known of a program.
type Observed struct {
	*overview.Overview
	// Sampled is the run that was timed, and Objects hold the remarks on its code.
	Sampled *Sampled
	Objects []Result
}

// observer makes a program's runs.
type observer struct {
	*Session
	OverviewOptions
	inputs   []Input
	seen     overview.Observations
	assembly loops.Program
}

// furtherPart is something that takes further runs to know.
type furtherPart struct {
	name string
	// missing starts the sentence that says why it is not there.
	missing string
	// purposes are those of its runs. The last serves for any more.
	purposes []string
	observe  func(*observer, Streams) error
}

func furtherParts() []furtherPart {
	return []furtherPart{
		{"iterations", "The hot loops' iterations were not counted", []string{"to count the hot loops' iterations"}, (*observer).countIterations},
		{"counts", "Lines were not counted", []string{"to count lines"}, (*observer).countLines},
		{"accuracy", "Accuracy was not measured", []string{"to probe the arithmetic", "to check that in higher precision"}, (*observer).measureAccuracy},
	}
}

// OverviewParts returns the names of the parts that can be skipped.
func OverviewParts() (names []string) {
	for _, p := range furtherParts() {
		names = append(names, p.name)
	}
	return names
}

// Observe runs a program for its time, and again for each further part. A part that fails is left out
// with a note. The session must have Options.Debug, Options.Profile and Options.Remarks.
func (s *Session) Observe(inputs []Input, options OverviewOptions) (*Observed, error) {
	if s.executable != nil {
		return nil, problem("%s is an executable, and a report needs its source", inputs[0].Path).WithHint("`whet profile` shows where its time goes")
	}
	o, result := &observer{Session: s, OverviewOptions: options, inputs: inputs}, new(Observed)
	var err error
	if result.Objects, err = o.compileToAssembly(); err != nil {
		return nil, err
	}
	input, err := s.newReplay(s.streams.In)
	if err != nil {
		return nil, err
	}
	err = input.give(func(in *os.File) (err error) {
		result.Sampled, err = o.time(Streams{in, options.Output, s.streams.Err})
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := o.observeParts(input); err != nil {
		return nil, err
	}
	result.Overview = overview.New(&o.seen)
	return result, nil
}

// isCompiled reports whether whet makes an input's assembly.
func (in Input) isCompiled() bool { return !in.isLinked() && in.Language.Kind != Assembly }

func (o *observer) compileToAssembly() (results []Result, err error) {
	if err := o.CheckHost(); err != nil {
		return nil, err
	}
	if o.seen.Directory, err = os.Getwd(); err != nil {
		return nil, err
	}
	results, err = o.Compile(slices.DeleteFunc(Tasks(o.inputs), func(t Task) bool { return !t.isCompiled() }), ToAssembly)
	for _, result := range results {
		o.assembly.Add(result.Input.Name()+" (as assembly)", string(result.Output))
		o.seen.Remarks = append(o.seen.Remarks, result.Remarks...)
		if result.Input.Language.Kind != Bitcode {
			o.seen.Sources = append(o.seen.Sources, result.Input.Name())
		}
	}
	return results, err
}

// linkAssembly links the program with some text in place of each compiled input.
func (o *observer) linkAssembly(texts []string) (Program, error) {
	inputs := slices.Clone(o.inputs)
	for i, input := range inputs {
		if !input.isCompiled() {
			continue
		}
		source, err := o.scratchFile(input.Stem()+".s", []byte(texts[0]))
		if err != nil {
			return Program{}, err
		}
		inputs[i], texts = Input{Path: strings.TrimSuffix(source, ".s") + ".o"}, texts[1:]
		if err := o.invoke(invocation{find: findCC, args: []string{"-c", source, "-o", inputs[i].Path}, output: o.streams.Err, messages: o.streams.Err}); err != nil {
			return Program{}, err
		}
	}
	objects, err := o.Compile(Tasks(inputs), ToObject)
	if err != nil {
		return Program{}, err
	}
	return o.LinkProgram(inputs, objects, o.Args)
}

func (o *observer) time(streams Streams) (*Sampled, error) {
	program, err := o.linkAssembly(o.assembly.Labelled())
	if err != nil {
		return nil, err
	}
	sampled, err := o.Sample(program, streams, o.Rate)
	if err != nil {
		return nil, err
	}
	o.seen.Runs, o.seen.Failure, o.seen.Profile = []string{"for the time (without probes)"}, sampled.Ending.Failure(), sampled.Profile
	o.seen.Notes = slices.DeleteFunc(slices.Clone(sampled.Notes), func(note string) bool { return note == failureNote(sampled.Ending) })
	if err := o.assembly.Charge(sampled.Profile, program.Path); err != nil || len(o.assembly.Hot) == 0 {
		return sampled, err
	}
	o.seen.Loops, o.seen.Gigahertz = o.assembly.Hot, loops.Gigahertz()
	host, err := o.loadModel(ModelChoice{CPU: HostCPU}, "")
	if err == nil {
		o.seen.Model, err = o.assembly.Predict(host)
	}
	return sampled, err
}

// observeParts makes the further runs in silence, since the compilers and the program have had their say.
func (o *observer) observeParts(input *replay) error {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	streams := o.streams
	defer func() { o.streams, _ = streams, nowhere.Close() }()
	o.streams.Out, o.streams.Err = nowhere, nowhere
	for _, p := range furtherParts() {
		if slices.Contains(o.Skip, p.name) {
			continue
		}
		err, earlier := errInterrupted, o.numRuns
		if !o.isInterrupted() {
			erase := showProgress(streams.Err, "whet: running again "+p.purposes[0]+"...")
			err = input.give(func(in *os.File) error { return p.observe(o, Streams{in, nowhere, nowhere}) })
			erase()
		}
		for i := range o.numRuns - earlier {
			o.seen.Runs = append(o.seen.Runs, p.purposes[min(i, len(p.purposes)-1)])
		}
		if diagnostic, isDiagnostic := errors.AsType[*diag.Error](err); isDiagnostic {
			err = errors.New(diagnostic.Message)
		}
		if err != nil {
			o.seen.Notes = append(o.seen.Notes, fmt.Sprintf("%s: %v.", p.missing, err))
		}
	}
	return nil
}

// showProgress shows a line, on a terminal only, until the result is called.
func showProgress(to *os.File, line string) (erase func()) {
	if !isOwnTerminal(to) {
		return func() {}
	}
	say(to, line)
	return func() { _, _ = to.WriteString("\x1b[F\x1b[K") } // there is nowhere to say that it failed
}

var errInterrupted = errors.New("whet was interrupted")

// checkRun refuses the results of a run that was cut short, and warns of one that ended otherwise than the first.
func (o *observer) checkRun(results, failure string) error {
	if o.isInterrupted() {
		return errInterrupted
	}
	if failure != o.seen.Failure {
		o.seen.Notes = append(o.seen.Notes, fmt.Sprintf("The %s are from a run in which the program %s, unlike the first.", results, cmp.Or(failure, "succeeded")))
	}
	return nil
}

func (o *observer) countIterations(streams Streams) error {
	if len(o.assembly.Hot) == 0 {
		return nil
	}
	program, err := o.linkAssembly(o.assembly.Counted())
	if err != nil {
		return err
	}
	run, err := o.record(program, streams, 0)
	if err != nil {
		return err
	}
	if err := o.checkRun("iterations", run.ending.Failure()); err != nil {
		return err
	}
	for i, l := range o.assembly.Hot {
		l.Iterations = run.Counts[i]
	}
	return nil
}

func (o *observer) countLines(streams Streams) error {
	coverage, err := o.Cover(o.inputs, o.Args, streams)
	if err == nil {
		err = o.checkRun("counts", coverage.Failure())
	}
	if err == nil {
		o.seen.Counts, o.seen.Trace = &coverage.Total, &coverage.Trace
	}
	return err
}

func (o *observer) measureAccuracy(streams Streams) error {
	report, err := o.ImproveProgram(o.inputs, RepairOptions{Args: o.Args, Stdin: streams.In, MinBits: repair.DefaultMinBits})
	if err == nil {
		err = o.checkRun("bits lost", report.Failure)
	}
	if err == nil {
		o.seen.Accuracy = report
	}
	return err
}
