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

func (p Program) command() *exec.Cmd {
	command := &exec.Cmd{Path: p.Path, Args: append([]string{p.Name}, p.Args...), SysProcAttr: childAttributes()}
	if p.preloaded != nil {
		command.Env = preload(p.preloaded)
	}
	return command
}

// Run gives a program the standard streams and returns its exit status. If a
// signal ends it, that is reported and the status is the shell's.
func (s *Session) Run(program Program) (int, error) {
	defer runtime.KeepAlive(program.preloaded) // the collector would close it
	command := program.command()
	command.Stdin, command.Stdout, command.Stderr = s.streams.In, s.streams.Out, s.streams.Err
	s.mutex.Lock()
	err := command.Start()
	s.program = command.Process
	// A running program does not need its file, and whet may yet be killed outright.
	s.removeTemporaries()
	s.mutex.Unlock()
	if errors.Is(err, fs.ErrPermission) {
		return 0, problem("cannot run a program in %s: %v", os.TempDir(), cause(err)).
			WithHint("set TMPDIR to a directory that is not mounted noexec")
	} else if err != nil {
		return 0, problem("cannot run the program: %v", cause(err))
	}
	if err := command.Wait(); command.ProcessState == nil {
		return 0, err
	}
	status := command.ProcessState.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return status.ExitStatus(), nil
	}
	// Shells say nothing of these two, which are how a user or a reader says "enough".
	if number := status.Signal(); number != unix.SIGINT && number != unix.SIGPIPE {
		say(s.streams.Err, fmt.Sprintf("whet: %s was %s", program.Name, killedBy(number)))
	}
	return signalStatus(status.Signal()), nil
}

func killedBy(number syscall.Signal) string {
	return fmt.Sprintf("killed by signal %d, %s (%v)", int(number), unix.SignalName(number), number)
}
