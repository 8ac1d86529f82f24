// Package cli owns whet's flags, terminal output and exit codes. The work
// itself is the driver's.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/parallel"
)

// Version is whet's release.
const Version = "0.1.0"

const (
	exitFailure    = 1
	exitUsage      = 2
	exitBrokenPipe = 128 + int(syscall.SIGPIPE)
)

// exitStatus is an error that only sets the exit status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs whet on a command line that starts with the program's name, and returns the exit status.
func Main(args []string) int {
	tuneCollector()
	streams := driver.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	command, err := execute(args, streams)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, syscall.EPIPE) {
		return exitBrokenPipe
	}
	printError(streams.Err, err)
	if _, ok := errors.AsType[driver.UsageError](err); ok {
		printf(streams.Err, "Run `%s --help` for usage.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func execute(args []string, streams driver.Streams) (command *cobra.Command, err error) {
	defer parallel.Recover(&err, func() string { return "in the driver" })
	root := &cobra.Command{
		Use:     "whet",
		Short:   "whet is an optimizing compiler for numerical code in C, C++, CUDA, LLVM IR and Bril.",
		Version: Version,
		Example: "  whet run nbody.c\n  whet build -o solver main.cpp kernels.c\n  make CC=\"whet cc\"",
		// Main prints errors, in the form of diagnostics.
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRun(streams), newBuild(streams), newOpt(streams), newFlow(streams), newPredict(streams), newCalibrate(streams), newProfile(streams), newReport(streams), newBril(streams), newImprove(streams), newCover(streams), newCC(streams, "cc"), newCC(streams, "c++"))
	root.SetVersionTemplate("whet {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.SetUsageFunc(printUsage)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	root.SetArgs(commandLine(args))

	// Whatever cobra refuses before a command starts is a wrong command line.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err = root.ExecuteC()
	if err != nil && !started {
		err = driver.UsageError{Err: err}
	}
	return command, err
}

// commandLine returns the arguments for cobra. A link named whet-cc or whet-c++ stands for that command.
func commandLine(args []string) []string {
	switch name := filepath.Base(args[0]); {
	case name == "whet-cc" || name == "whet-c++":
		return append([]string{strings.TrimPrefix(name, "whet-")}, args[1:]...)
	case len(args) > 1 && (args[1] == "cc" || args[1] == "c++"):
		return args[1:]
	case len(args) > 1 && args[1] == "improve":
		return improveArguments(args[1:])
	}
	return doubleDashes(args[1:])
}

func printError(to io.Writer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			printError(to, each)
		}
		return
	}
	diagnostic, isDiagnostic := errors.AsType[*diag.Error](err)
	fault, isFault := errors.AsType[*parallel.Fault](err)
	switch {
	case errors.Is(err, driver.ErrReported):
	case isFault && os.Getenv("WHET_TRACE") != "":
		printf(to, "whet: %v\n%s", err, fault.Stack)
	case isFault:
		printf(to, "whet: %v\nhint: this is a fault in whet; please report it with the input and the command line\n", err)
	case isDiagnostic && diagnostic.File != "":
		printf(to, "%v\n", err)
	case isDiagnostic:
		printf(to, "whet: %v\n", err)
	default:
		printf(to, "whet: error: %v\n", strings.TrimSpace(err.Error()))
	}
}

// printf writes a message. If that fails, there is nowhere left to say so.
func printf(to io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintf(to, format, args...)
}
