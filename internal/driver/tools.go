package driver

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// FindClang returns $WHET_CLANG, else clang, else the newest clang-N on the path.
func FindClang() (string, error) {
	if name := os.Getenv("WHET_CLANG"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", problem("WHET_CLANG is %q, which is not a program that can be run", name).
				WithHint("set it to a clang; on Debian or Ubuntu, `apt install clang` provides one")
		}
		return path, nil
	}
	if path, err := exec.LookPath("clang"); err == nil {
		return path, nil
	}
	newest, newestVersion := "", 0
	for _, directory := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(directory) // the path may list directories that are not there
		for _, entry := range entries {
			suffix, isClang := strings.CutPrefix(entry.Name(), "clang-")
			if !isClang {
				continue
			}
			if version, err := strconv.Atoi(suffix); err == nil && version > newestVersion {
				if path, err := exec.LookPath(entry.Name()); err == nil {
					newest, newestVersion = path, version
				}
			}
		}
	}
	if newest == "" {
		return "", problem("clang is not on the path, and whet needs it to parse C, C++ and bitcode").
			WithHint("install the package clang (`apt install clang` on Debian or Ubuntu), or set WHET_CLANG")
	}
	return newest, nil
}

// findCC returns the system's compiler driver, which links and assembles.
func findCC() (string, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return "", problem("linking needs x86-64 Linux, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
	}
	path, err := exec.LookPath("cc")
	if err != nil {
		return "", problem("the linker driver cc is not on the path").
			WithHint("install the package gcc (`apt install gcc` on Debian or Ubuntu)")
	}
	return path, nil
}

// invocation is one run of a tool.
type invocation struct {
	find func() (string, error)
	args []string
	// input, if set, is the file that the tool reads.
	input            *Input
	output, messages io.Writer
}

// invoke runs a tool, and returns ErrReported if it exits with an error.
func (s *Session) invoke(call invocation) error {
	path, err := call.find()
	if err != nil {
		return err
	}
	command := exec.Command(path, call.args...)
	command.Stdout, command.Stderr = call.output, call.messages
	if call.input != nil {
		if err := s.giveInput(command, *call.input); err != nil {
			return err
		}
	}
	if s.options.Verbose {
		say(call.messages, " "+command.String())
	}
	err = s.runTool(command)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case exited && exit.Exited():
		return ErrReported
	}
	return problem("%s failed: %v", path, cause(err))
}

// giveInput names an input as a command's last argument, or pipes it in if it is a stream.
func (s *Session) giveInput(command *exec.Cmd, input Input) error {
	if s.streamed[input.Path] != nil {
		text, err := s.read(input)
		command.Args, command.Stdin = append(command.Args, "-"), strings.NewReader(text)
		return err
	}
	// Compilers pass the bare name on to their own parts, where no ./ can protect it.
	if other, isResponse := strings.CutPrefix(filepath.Base(input.Path), "@"); isResponse && isFile(other) {
		return problem("the name %s would make clang read its flags from %s", input.Path, other).WithHint("rename it")
	}
	command.Args = append(command.Args, asArgument(input.Path))
	return nil
}

// runTool runs a command that an interrupt of the session must stop.
func (s *Session) runTool(command *exec.Cmd) error {
	command.SysProcAttr = childAttributes()
	// A group of its own lets one signal reach what the tool starts in turn.
	command.SysProcAttr.Setpgid = true
	s.mutex.Lock()
	err := command.Start()
	if err == nil {
		s.tools[command.Process] = true
	}
	s.mutex.Unlock()
	if err != nil {
		return err
	}
	err = command.Wait()
	s.mutex.Lock()
	delete(s.tools, command.Process)
	s.mutex.Unlock()
	return err
}

// AskCC prints the system compiler's answer to a question about the toolchain, such as -print-search-dirs.
func (s *Session) AskCC(question ...string) error {
	return s.invoke(invocation{find: findCC, args: question, output: s.streams.Out, messages: s.streams.Err})
}

// AskClang prints the front end's answer to a question about itself, such as -dumpversion.
func (s *Session) AskClang(question ...string) error {
	return s.invoke(invocation{find: s.clang, args: question, output: s.streams.Out, messages: s.streams.Err})
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
