package driver

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt"
)

// Culprit says which part of the compiler a bisection points to.
type Culprit string

// The culprits.
const (
	// NoCulprit means that the optimized program behaves.
	NoCulprit Culprit = "none"
	// PassCulprit means that one run of a pass breaks the program.
	PassCulprit Culprit = "pass"
	// BackEndCulprit means that the program works with the unoptimizing back end.
	BackEndCulprit Culprit = "back end"
)

// Verdict is the result of a bisection.
type Verdict struct {
	Culprit Culprit `json:"culprit"`
	// Symptom says how the program goes wrong.
	Symptom string `json:"symptom,omitempty"`
	// Step, out of Steps, is the first after which it does, or 0 if it takes none.
	Step  int `json:"step"`
	Steps int `json:"steps"`
	// That step runs Pass on Function, or on all of File if Function is empty.
	Pass     string `json:"pass,omitempty"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
}

// step is one run of a pass.
type step struct {
	input Input
	pass  string
	// function is empty for a pass over the module.
	function string
}

// bisection builds one program again and again, with the first so many steps of its optimization.
type bisection struct {
	*Session
	inputs []Input
	args   []string
	check  string
	parts  []*part
	steps  []step

	reference behaviour
	patience  time.Duration
}

// part is an input that is compiled, with the last object made from it.
type part struct {
	input Input
	text  string
	// first and count give its share of the steps.
	first, count int

	object     []byte
	objectFrom recipe
}

type recipe struct {
	steps        int
	optimizeCode bool
}

// behaviour is what is compared between builds.
type behaviour struct {
	ending string
	output [sha256.Size]byte
}

const succeeded = "exits with status 0"

// Bisect finds the first step of optimization that changes a program's output
// or exit status, or with a check, that makes this shell command fail.
func (s *Session) Bisect(inputs []Input, args []string, check string) (Verdict, error) {
	b := &bisection{Session: s, inputs: inputs, args: args, check: check}
	for _, task := range Tasks(inputs) {
		if err := b.addPart(task); err != nil {
			return Verdict{}, err
		}
	}
	if err := b.takeReference(); err != nil {
		return Verdict{}, err
	}
	return b.search()
}

// addPart runs the front end once, and lists the input's steps.
func (b *bisection) addPart(task Task) (err error) {
	p := &part{input: task.Input, first: len(b.steps)}
	b.parts = append(b.parts, p)
	u := b.newUnit(task)
	if kind := task.Language.Kind; kind == Assembly || kind == Header {
		p.object, err = b.compileUnit(u, ToObject)
		return err
	}
	if p.text, err = b.irText(u); err != nil {
		return err
	}
	module, err := b.parse(u, p.text)
	if err != nil {
		return err
	}
	// A module pass is one step, but is observed once for each function.
	unobserved := 0
	u.observe = func(pass string, f *ir.Func, _ bool) {
		switch {
		case unobserved > 0:
			unobserved--
		case slices.ContainsFunc(opt.Passes(), func(row opt.Pass) bool { return row.Name == pass && row.Module != nil }):
			b.steps, unobserved = append(b.steps, step{p.input, pass, ""}), len(module.Funcs())-1
		default:
			b.steps = append(b.steps, step{p.input, pass, f.Name()})
		}
	}
	err = b.optimize(u, module)
	p.count = len(b.steps) - p.first
	return err
}

func (b *bisection) takeReference() (err error) {
	program, err := b.build(recipe{})
	if err != nil {
		return err
	}
	start := time.Now()
	if b.reference, err = b.observe(program); err != nil {
		return err
	}
	b.patience = 10*time.Since(start) + 3*time.Second
	if b.check != "" && b.reference.ending != succeeded {
		return problem("the check %s even on the unoptimized program", b.reference.ending).
			WithHint("it must succeed when the program at $WHET_PROGRAM is right")
	}
	if again, err := b.observe(program); err != nil || again == b.reference {
		return err
	}
	return problem("the unoptimized program behaves differently from one run to the next").
		WithHint("say what is right with --check")
}

func (b *bisection) search() (Verdict, error) {
	verdict := Verdict{Culprit: NoCulprit, Steps: len(b.steps)}
	symptom, err := b.try(recipe{len(b.steps), true})
	if err != nil || symptom == "" {
		return verdict, err
	}
	good, bad := -1, len(b.steps)
	for bad-good > 1 {
		middle := (good + bad) / 2
		switch found, err := b.try(recipe{middle, true}); {
		case err != nil:
			return verdict, err
		case found == "":
			good = middle
		default:
			bad, symptom = middle, found
		}
	}
	verdict.Culprit, verdict.Symptom, verdict.Step = BackEndCulprit, symptom, bad
	if bad == 0 {
		return verdict, nil
	}
	last := b.steps[bad-1]
	verdict.Pass, verdict.Function, verdict.File = last.pass, last.function, last.input.Name()
	if symptom, err = b.try(recipe{bad, false}); symptom != "" {
		verdict.Culprit = PassCulprit
	}
	return verdict, err
}

// try builds and runs the program, and says how it differs from the reference, if it does.
func (b *bisection) try(r recipe) (string, error) {
	program, err := b.build(r)
	if err != nil {
		return "", errors.Join(err, problem("the program does not build after %d steps", r.steps))
	}
	switch seen, err := b.observe(program); {
	case err != nil || seen == b.reference:
		return "", err
	case b.check != "":
		return "the check " + seen.ending, nil
	case seen.ending != b.reference.ending:
		return "the program " + seen.ending, nil
	}
	return "the program's output differs", nil
}

func (b *bisection) build(whole recipe) (Program, error) {
	objects := make([]Result, len(b.parts))
	for i, p := range b.parts {
		own := recipe{min(max(whole.steps-p.first, 0), p.count), whole.optimizeCode}
		if p.object == nil || p.text != "" && p.objectFrom != own {
			u := &unit{input: p.input, limit: own.steps, optimizeIR: own.steps > 0, optimizeCode: own.optimizeCode}
			if own.steps > 0 {
				u.passes = b.options.Passes
			}
			object, err := b.compileText(u, p.text, ToObject)
			if err != nil {
				return Program{}, err
			}
			p.object, p.objectFrom = object, own
		}
		objects[i].Output = p.object
	}
	return b.LinkProgram(b.inputs, objects, b.args)
}

// observe runs the program, or the check on it, without input and for no longer than a right one should need.
func (b *bisection) observe(program Program) (behaviour, error) {
	deadline := context.Background()
	if b.patience > 0 {
		var cancel context.CancelFunc
		deadline, cancel = context.WithTimeout(deadline, b.patience)
		defer cancel()
	}
	output := sha256.New()
	command := exec.CommandContext(deadline, program.Path, program.Args...)
	command.Args[0], command.Stdout = program.Name, output
	if b.check != "" {
		command = exec.CommandContext(deadline, "sh", append([]string{"-c", b.check, "sh"}, program.Args...)...)
		command.Env = append(os.Environ(), "WHET_PROGRAM="+program.Path)
	}
	command.Cancel = func() error { return unix.Kill(-command.Process.Pid, unix.SIGKILL) }
	if err := b.runTool(command); command.ProcessState == nil {
		return behaviour{}, problem("cannot run the program: %v", cause(err))
	}
	seen := behaviour{output: [sha256.Size]byte(output.Sum(nil))}
	switch status := command.ProcessState.Sys().(syscall.WaitStatus); {
	case deadline.Err() != nil:
		seen.ending = "does not finish"
	case status.Signaled():
		seen.ending = "is " + killedBy(status.Signal())
	default:
		seen.ending = fmt.Sprintf("exits with status %d", status.ExitStatus())
	}
	return seen, nil
}
