package driver

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cover/instrument"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/cuda/precompiled"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/fpcore"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/llvm"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/parallel"
	"github.com/whet-compiler/whet/internal/report"
)

// Stage is how far an input is taken.
type Stage uint8

// The stages, in order.
const (
	// ToPreprocessed gives the preprocessor's output.
	ToPreprocessed Stage = iota
	// ToChecked only has the front end look for errors.
	ToChecked
	// ToIR gives the optimized IR as text.
	ToIR
	// ToAssembly gives AT&T text.
	ToAssembly
	// ToObject gives an ELF object.
	ToObject
)

// Task is an input to compile.
type Task struct {
	Input
	// DependencyFlags, if set, are gcc's flags (-MD, -MT...) that ask for a rule for make.
	DependencyFlags []string

	withHistory bool
	// keepsFatBinary leaves embedded device code for whoever links the output.
	keepsFatBinary bool
	// countsPath, if set, asks for coverage counters, and is as instrument.Unit.Finish takes it.
	countsPath string
	// leavesNoCounts says that the output is no file, and gets none beside it.
	leavesNoCounts bool
}

// Tasks returns a task for each input that is not simply linked.
func Tasks(inputs []Input) []Task {
	var tasks []Task
	for _, input := range inputs {
		if !input.isLinked() {
			tasks = append(tasks, Task{Input: input})
		}
	}
	return tasks
}

// Result is what became of a task.
type Result struct {
	Input   Input
	Output  []byte
	Remarks []pass.Remark
	// Dependencies is the rule for make, if the task asked for one.
	Dependencies string
	// Histories are what Inspect has recorded.
	Histories []*report.History

	countsHeader counts.Header
}

// unit is one input on its way through the compiler.
type unit struct {
	input           Input
	dependencyFlags []string
	// positions asks the front end for line tables.
	positions      bool
	keepNames      bool
	countsPath     string
	withHistory    bool
	keepsFatBinary bool
	// unusedFlags make clang emit the functions that nothing uses, and unusedDeviceFlags those of a device.
	unusedFlags, unusedDeviceFlags []string
	// instrument, if set, gets each module of LLVM's as it is read.
	instrument func(module *ir.Module, isDevice bool) error
	// messages takes what the tools say.
	messages io.Writer
	// Bisection varies these; passes, limit and observe are as in opt.Options.
	optimizeIR, optimizeCode bool
	passes                   []string
	limit                    int
	observe                  func(pass string, f *ir.Func, changed bool)

	// deviceText is the IR of a CUDA source's device code, once clang has made it.
	deviceText   string
	dependencies string
	remarks      []pass.Remark
	histories    []*report.History
	counting     *instrument.Unit
	countsHeader counts.Header
}

func (s *Session) newUnit(task Task) *unit {
	return &unit{
		input:           task.Input,
		dependencyFlags: task.DependencyFlags,
		positions:       s.options.Debug || s.options.Remarks,
		keepNames:       s.options.KeepNames,
		countsPath:      task.countsPath,
		withHistory:     task.withHistory,
		keepsFatBinary:  task.keepsFatBinary,
		optimizeIR:      s.options.Optimize,
		optimizeCode:    s.options.Optimize,
		passes:          s.options.Passes,
		messages:        s.streams.Err,
	}
}

// Compile takes tasks to a stage, side by side. Results, messages and errors
// come in the order of the tasks.
func (s *Session) Compile(tasks []Task, stage Stage) ([]Result, error) {
	results := make([]Result, len(tasks))
	failures := make([]error, len(tasks))
	messages := make([]bytes.Buffer, len(tasks))
	// Jobs keep their errors to themselves, so that every input is diagnosed.
	_ = parallel.Each(parallel.Workers(len(tasks)), len(tasks), func(_, i int) error {
		u := s.newUnit(tasks[i])
		if i > 0 {
			u.messages = &messages[i]
		}
		output, err := s.compileUnit(u, stage)
		if err != nil {
			failures[i] = s.locate(err, u, stage)
		}
		results[i] = Result{u.input, output, u.remarks, u.dependencies, u.histories, u.countsHeader}
		return nil
	})
	for i := range messages {
		_, _ = messages[i].WriteTo(s.streams.Err) // there is nowhere else to say it
	}
	return results, errors.Join(failures...)
}

// locate finds the source line of a refusal. Line tables nearly double clang's
// output, so they are only asked for now that they are needed.
func (s *Session) locate(err error, u *unit, stage Stage) error {
	if _, refused := errors.AsType[*diag.Error](err); refused && !u.positions && u.input.Language.Kind == Source {
		retry := s.newUnit(Task{Input: u.input})
		retry.positions, retry.messages = true, io.Discard
		_, again := s.compileUnit(retry, stage)
		if located, ok := errors.AsType[*diag.Error](again); ok && located.Line > 0 {
			err = again
		}
	}
	return quoteSource(err)
}

func (s *Session) compileUnit(u *unit, stage Stage) (output []byte, err error) {
	defer parallel.Recover(&err, func() string { return "while compiling " + u.input.Name() })
	language := u.input.Language
	switch {
	case stage <= ToChecked && (language.Kind == Source || language.Kind == Header || language.Name == "S"):
		text, err := s.preprocess(u, choose(stage == ToChecked && language.Kind != Assembly, "-fsyntax-only", "-E"))
		return []byte(text), err
	case stage == ToPreprocessed:
		return nil, nil
	case language.Kind == Header:
		return nil, problem("%s is a header, and precompiled headers are not supported", u.input.Name())
	case language.Kind == Assembly:
		return s.assemble(u, stage)
	case language.Kind == Executable:
		return s.compileExecutable(u, stage)
	case language.Kind == Bril && stage <= ToIR:
		return s.optimizeBril(u)
	case u.countsPath != "":
		return s.compileCounted(u, stage)
	}
	return s.compileIR(u, stage)
}

func (s *Session) compileIR(u *unit, stage Stage) ([]byte, error) {
	text, err := s.irText(u)
	if err != nil {
		return nil, err
	}
	return s.compileText(u, text, stage)
}

// irText returns a unit as LLVM's IR or whet's.
func (s *Session) irText(u *unit) (string, error) {
	if u.input.Language.Name == cudaLanguage {
		return s.translateCUDA(u)
	}
	if u.input.isTranslated() {
		return s.translate(u)
	}
	return s.read(u.input)
}

func (s *Session) compileText(u *unit, text string, stage Stage) ([]byte, error) {
	module, err := s.parse(u, text)
	if err != nil {
		return nil, err
	}
	return s.compileModule(u, module, stage)
}

func (s *Session) compileModule(u *unit, module *ir.Module, stage Stage) ([]byte, error) {
	if u.withHistory {
		s.recordHistory(u, module)
	}
	if err := s.optimize(u, module); err != nil {
		return nil, err
	}
	if u.counting != nil {
		var err error
		if u.countsHeader, err = u.counting.Finish(u.countsPath); err != nil {
			return nil, err
		}
	}
	if stage <= ToIR {
		return s.printIR(module), nil
	}
	return codegen.Compile(module, codegen.Options{
		CPU:      s.cpu,
		Optimize: u.optimizeCode,
		Assembly: stage == ToAssembly,
		Shared:   s.options.Shared,
		Debug:    s.options.Debug,
		Verify:   s.options.Verify,
	})
}

func (s *Session) parse(u *unit, text string) (*ir.Module, error) {
	input := u.input
	switch input.Language.Kind {
	case WhetText:
		return irtext.Parse(input.Name(), text)
	case FPCore:
		return fpcore.Program(input.Name(), text)
	case Bril:
		return s.translateBril(u, text)
	}
	module, err := llvm.Read(input.textName(), text, s.readerOptions(u))
	if err == nil {
		err = s.addProbes(u, module, false)
	}
	if err == nil && input.Language.Name == cudaLanguage {
		err = s.addDeviceCode(u, module)
	} else if err == nil && !u.keepsFatBinary {
		u.remarks, err = precompiled.CompileEmbedded(input.Name(), module, s.kernelOptions(u))
	}
	return module, err
}

// addProbes gives a module that has just been read the probes that its unit asks for.
func (s *Session) addProbes(u *unit, module *ir.Module, isDevice bool) error {
	if u.instrument != nil {
		return u.instrument(module, isDevice)
	}
	return s.addCounters(u, module)
}

func (s *Session) readerOptions(u *unit) llvm.Options {
	return llvm.Options{
		Contract:      s.options.Contract,
		Reassociate:   s.options.Reassociate,
		KeepNames:     u.keepNames,
		Generated:     u.input.isTranslated(),
		SkipRefused:   u.hasUnused(),
		TextPositions: s.options.Profile && u.input.Language.Kind != Source,
	}
}

func (s *Session) optimize(u *unit, module *ir.Module) error {
	remarks, err := opt.Run(module, s.optimizerOptions(u))
	u.remarks = append(u.remarks, slices.DeleteFunc(remarks, kernel.IsScaffolding)...)
	return err
}

func (s *Session) optimizerOptions(u *unit) opt.Options {
	return opt.Options{
		Target:   s.cpu,
		Optimize: u.optimizeIR,
		Passes:   u.passes,
		Verify:   s.options.Verify,
		Remarks:  s.options.Remarks,
		Limit:    u.limit,
		Observe:  u.observe,
	}
}

// assemble hands an assembly input to the system's assembler, preprocessed if its language says so.
func (s *Session) assemble(u *unit, stage Stage) ([]byte, error) {
	if stage == ToIR {
		return nil, problem("%s is assembly, which has no IR", u.input.Name())
	}
	source := u.input
	if source.Language.Name == "S" {
		text, err := s.preprocess(u, "-E")
		if err != nil {
			return nil, err
		}
		if source.Path, err = s.scratchFile(source.Stem()+".s", []byte(text)); err != nil {
			return nil, err
		}
	}
	if stage < ToObject {
		text, err := s.read(source)
		return []byte(text), err
	}
	object, err := s.scratchPath("assembled.o")
	if err != nil {
		return nil, err
	}
	includes := slices.DeleteFunc(slices.Clone(s.options.FrontEndFlags), func(flag string) bool { return !strings.HasPrefix(flag, "-I") })
	flags := slices.Concat(includes, s.options.AssemblerFlags, []string{"-c", "-o", object, "-x", "assembler"})
	if s.options.Debug {
		flags = append(flags, "-g")
	}
	if err := s.invoke(invocation{find: findCC, args: flags, input: &source, output: u.messages, messages: u.messages}); err != nil {
		return nil, err
	}
	text, err := readFile(object)
	return []byte(text), err
}
