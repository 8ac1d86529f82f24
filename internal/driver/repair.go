package driver

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/whet-compiler/whet/internal/accuracy/patch"
	"github.com/whet-compiler/whet/internal/accuracy/probe"
	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/cuda/source"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/parallel"
)

// RepairOptions say how a program is run for a study of its accuracy.
type RepairOptions struct {
	Args []string
	// Stdin is read once, and only as far as the first run wants it.
	Stdin io.Reader
	// Output takes what the first run prints, and Messages, if it is set, the part that goes to standard error. Nil discards.
	Output, Messages io.Writer
	MinBits          float64
	// OnlyMeasure leaves out the search for repairs.
	OnlyMeasure bool
}

// ImproveProgram runs a program, finds where it loses accuracy, and proposes patches. It changes no source.
func (s *Session) ImproveProgram(inputs []Input, options RepairOptions) (*repair.Report, error) {
	p := &studied{Session: s, RepairOptions: options, inputs: inputs, tasks: Tasks(inputs)}
	isProbed := func(task Task) bool { return slices.Contains([]Kind{Source, Bitcode, LLVMText}, task.Language.Kind) }
	if !slices.ContainsFunc(p.tasks, isProbed) {
		return nil, problem("%s has no code whose accuracy can be studied", inputs[0].Name()).WithHint("name C, C++ or CUDA sources, or LLVM IR")
	}
	if err := s.CheckHost(); err != nil {
		return nil, err
	}
	records, err := s.scratchPath("probes")
	if err == nil {
		records, err = filepath.Abs(records)
	}
	if err != nil {
		return nil, err
	}
	if p.input, err = s.newReplay(options.Stdin); err != nil {
		return nil, err
	}
	for _, task := range p.tasks {
		u := s.newUnit(task)
		u.positions, u.keepNames = true, true
		p.units = append(p.units, &studiedUnit{unit: u, isProbed: isProbed(task)})
	}
	hasLanguage := func(names ...string) bool {
		return slices.ContainsFunc(inputs, func(in Input) bool { return slices.Contains(names, in.Language.Name) })
	}
	return repair.Study(p, repair.Options{
		MinBits: options.MinBits, OnlyMeasure: options.OnlyMeasure, Target: s.cpu, Records: records,
		Reassociates: s.options.Reassociate, IsCXX: hasLanguage("c++", cudaLanguage), IsCUDA: hasLanguage(cudaLanguage),
	})
}

// studied is a repair.Program.
type studied struct {
	*Session
	RepairOptions
	inputs  []Input
	tasks   []Task
	units   []*studiedUnit
	input   *replay
	program Program
}

// studiedUnit keeps what clang has made for the second build.
type studiedUnit struct {
	*unit
	isProbed bool
	text     string
	object   []byte
	// source is the input itself, or what an input of IR was compiled from.
	source Input
}

func (p *studied) Build(instrument func(repair.Unit, *ir.Module) error) error {
	objects, failures, messages := make([]Result, len(p.units)), make([]error, len(p.units)), make([]bytes.Buffer, len(p.units))
	// Jobs keep their errors to themselves, so that every input is diagnosed.
	_ = parallel.Each(parallel.Workers(len(p.units)), len(p.units), func(_, i int) error {
		u := p.units[i]
		u.messages = &messages[i]
		u.instrument = func(module *ir.Module, isDevice bool) error {
			if u.source = u.input; u.input.Language.Kind != Source {
				u.source = sourceOf(module)
			}
			return instrument(repair.Unit{Index: i, IsDevice: isDevice, HasSource: u.input.Language.Kind == Source}, module)
		}
		if err := p.compile(u); err != nil {
			failures[i] = quoteSource(err)
		}
		objects[i] = Result{Input: u.input, Output: u.object}
		return nil
	})
	for i := range messages {
		_, _ = messages[i].WriteTo(p.streams.Err) // there is nowhere else to say it
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	runtime, err := p.cachedObject("probes", probe.Runtime())
	if err == nil {
		p.program, err = p.LinkProgram(append(slices.Clone(p.inputs), LinkerFlags(runtime)...), objects, p.Args)
	}
	return err
}

// sourceOf returns no source for a module without line tables, which cannot be patched.
func sourceOf(module *ir.Module) Input {
	path := module.SourceFile
	if !filepath.IsAbs(path) {
		path = filepath.Join(module.Directory, path)
	}
	if language, isKnown := LanguageOf(path); isKnown && module.Directory != "" && isFile(path) {
		return Input{path, language}
	}
	return Input{}
}

func (p *studied) compile(u *studiedUnit) (err error) {
	defer parallel.Recover(&err, func() string { return "while compiling " + u.input.Name() })
	switch {
	case !u.isProbed && u.object == nil:
		u.object, err = p.compileUnit(u.unit, ToObject)
	case u.isProbed:
		if u.text == "" {
			if u.text, err = p.irText(u.unit); err != nil {
				return err
			}
		}
		u.object, err = p.compileText(u.unit, u.text, ToObject)
	}
	return err
}

func (p *studied) Run(records string) (repair.Ending, error) {
	var ending Ending
	err := p.input.give(func(in *os.File) (err error) {
		command := p.program.command(Streams{In: in})
		command.Stdout, command.Stderr = p.Output, cmp.Or(p.Messages, p.Output)
		command.Env = append(command.Env, probe.PathVariable+"="+records)
		ending, err = p.runToEnd(command, func() {})
		return err
	})
	p.Output, p.Messages = nil, nil
	p.mutex.Lock()
	defer p.mutex.Unlock()
	isInterrupted := p.wasInterrupted || ending.Signal == unix.SIGINT || ending.Signal == unix.SIGTERM
	return repair.Ending{Failure: ending.Failure(), IsInterrupted: isInterrupted, Time: ending.Time}, err
}

func (p *studied) Compiles(changes []patch.Change) bool {
	var remapping []string
	for _, change := range changes {
		text, _ := source.CloseChevrons(change.Text)
		path, err := p.scratchFile("patched", []byte(text))
		if err != nil {
			return false
		}
		remapping = append(remapping, "-Xclang", "-remap-file", "-Xclang", change.Path+";"+path)
	}
	return parallel.Each(parallel.Workers(len(p.units)), len(p.units), func(_, i int) error {
		u := &unit{input: p.units[i].source, messages: io.Discard}
		if u.input.Language.Kind != Source {
			return nil
		}
		flags, err := p.sourceFlags(u.input)
		return cmp.Or(err, p.invokeClang(u, slices.Concat(flags, remapping, []string{"-fsyntax-only", "-Werror=implicit-function-declaration"}), io.Discard))
	}) == nil
}
