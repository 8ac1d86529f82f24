package driver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/whet-compiler/whet/internal/codegen/x86"
)

// CheckHost refuses to go on if this machine cannot run the session's code.
func (s *Session) CheckHost() error {
	host, err := x86.LookupCPU(HostCPU)
	if err != nil {
		return err
	}
	var missing string
	switch {
	case s.cpu.AVX512 && !host.AVX512:
		missing = "AVX-512"
	case s.cpu.VBMI && !host.VBMI:
		missing = "AVX-512 VBMI"
	default:
		return nil
	}
	return problem("code for %s cannot run here: this processor lacks %s", s.cpu.Name, missing).
		WithHint("leave out --cpu, or use `whet build` and run the program on such a machine")
}

// Program is a linked executable and how to call it.
type Program struct {
	// Path is the file, and Name what it is told that it is called.
	Path, Name string
	Args       []string
	// preloaded is a shared library that stands in for one that it needs.
	preloaded *os.File
}

// LinkProgram links a program that is to be run at once.
func (s *Session) LinkProgram(inputs []Input, objects []Result, args []string) (Program, error) {
	if s.executable != nil {
		return s.linkStandIn(inputs[0], objects, args)
	}
	path, err := s.link(slices.Concat(inputs, libraryPaths(inputs)), objects, LinkOptions{})
	return Program{Path: path, Name: inputs[0].Stem(), Args: args}, err
}

// libraryPaths returns linker flags that let a program find the shared libraries that it was linked against.
func libraryPaths(inputs []Input) []Input {
	var flags []string
	for _, path := range inputFiles(inputs) {
		if strings.Contains(filepath.Base(path), ".so") {
			if directory, err := filepath.Abs(filepath.Dir(path)); err == nil {
				flags = append(flags, "-Xlinker", "-rpath", "-Xlinker", directory)
			}
		}
	}
	return LinkerFlags(flags...)
}

func (p Program) command(streams Streams) *exec.Cmd {
	command := &exec.Cmd{Path: p.Path, Args: append([]string{p.Name}, p.Args...), Env: os.Environ(), SysProcAttr: childAttributes()}
	command.Stdin, command.Stdout, command.Stderr = streams.In, streams.Out, streams.Err
	if p.preloaded != nil {
		preload(command, p.preloaded)
	}
	return command
}

// openPath names an open file to a child. The file outlives its own path, and this one has no spaces.
func openPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// preload has the dynamic loader take an open library before any other of its name.
func preload(command *exec.Cmd, library *os.File) {
	const prefix = "LD_PRELOAD="
	earlier := ""
	for _, setting := range command.Env {
		if value, isSet := strings.CutPrefix(setting, prefix); isSet {
			earlier = value
		}
	}
	command.Env = append(command.Env, prefix+strings.TrimSpace(earlier+" "+openPath(library)))
}

// Run gives a program the standard streams and returns its exit status. If a
// signal ends it, that is reported and the status is the shell's.
func (s *Session) Run(program Program) (int, error) {
	defer runtime.KeepAlive(program.preloaded) // the collector would close it
	// A running program does not need its file, and whet may yet be killed outright.
	ending, err := s.runToEnd(program.command(s.streams), s.removeTemporaries)
	s.sayIfKilled(program, ending)
	return ending.Status, err
}

// Ending is how a run ended.
type Ending struct {
	// Status is the exit status, or the shell's for a program that Signal killed.
	Status int
	Signal syscall.Signal
	// Time is the processor's, with that of the children that it waited for.
	Time time.Duration
}

// Failure says how the program failed, in words that follow its name, or nothing if it did not.
func (e Ending) Failure() string {
	switch {
	case e.Signal != 0:
		return "was " + killedBy(e.Signal)
	case e.Status != 0:
		return fmt.Sprintf("exited with status %d", e.Status)
	}
	return ""
}

// runToEnd hands the session's signals to a program, and waits for it.
// started is called with the mutex held.
func (s *Session) runToEnd(command *exec.Cmd, started func()) (Ending, error) {
	s.mutex.Lock()
	err := command.Start()
	s.program = command.Process
	s.numRuns++
	started()
	s.mutex.Unlock()
	if errors.Is(err, fs.ErrPermission) {
		return Ending{}, problem("cannot run a program in %s: %v", os.TempDir(), cause(err)).
			WithHint("set TMPDIR to a directory that is not mounted noexec")
	} else if err != nil {
		return Ending{}, problem("cannot run the program: %v", cause(err))
	}
	err = command.Wait()
	s.mutex.Lock()
	s.program, s.programEnded = nil, time.Now()
	s.mutex.Unlock()
	if command.ProcessState == nil {
		return Ending{}, err
	}
	state := command.ProcessState
	ending := Ending{Status: state.ExitCode(), Time: state.UserTime() + state.SystemTime()}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		ending.Status, ending.Signal = signalStatus(status.Signal()), status.Signal()
	}
	// The keyboard's signal may end the program before whet has seen it.
	if ending.Signal == unix.SIGINT {
		s.mutex.Lock()
		s.wasInterrupted = true
		s.mutex.Unlock()
	}
	return ending, nil
}

func (s *Session) sayIfKilled(program Program, ending Ending) {
	// Shells say nothing of these two, which are how a user or a reader says "enough".
	if number := ending.Signal; number != 0 && number != unix.SIGINT && number != unix.SIGPIPE {
		say(s.streams.Err, fmt.Sprintf("whet: %s %s", program.Name, ending.Failure()))
	}
}

func killedBy(number syscall.Signal) string {
	return fmt.Sprintf("killed by signal %d, %s (%v)", int(number), unix.SignalName(number), number)
}
