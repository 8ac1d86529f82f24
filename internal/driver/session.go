// Package driver owns the way from files to a running program: clang, the
// pipeline, the linker, output files and the child process.
package driver

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/cuda/precompiled"
)

// The processors that the driver names itself.
const (
	// HostCPU is the one that whet is running on.
	HostCPU = "native"
	// PortableCPU is the oldest one that whet targets.
	PortableCPU = "x86-64-v3"
	// AVX512CPU is the oldest one with AVX-512.
	AVX512CPU = "x86-64-v4"
)

// Options say how every input of a session is compiled.
type Options struct {
	// CPU is one of LLVM's processor names, or HostCPU.
	CPU      string
	Optimize bool
	// Passes, if any, run in place of the pipeline.
	Passes []string
	// Debug writes line tables.
	Debug bool
	// Profile goes with Debug. It gives inlined functions their whole names, and LLVM IR without line tables its own lines.
	Profile bool
	// Shared makes code that may go into a shared library.
	Shared bool
	// Contract allows fused multiply-adds, and Reassociate reordered sums and products.
	Contract, Reassociate bool
	OpenMP                bool
	// Verify checks the IR after every pass.
	Verify bool
	// Remarks collects what the passes did, with source positions.
	Remarks bool
	// CheckKernels makes CUDA kernels report accesses out of bounds and divergent barriers.
	CheckKernels bool
	// Coverage makes what Build and BuildEach write count what it runs, in files beside it.
	Coverage bool
	// KeepNames keeps the source's names on values and blocks.
	KeepNames bool
	// Function, if set, names the only function whose IR is shown.
	Function string
	// Verbose prints each tool's command line.
	Verbose bool
	// FrontEndFlags go to clang, and AssemblerFlags to the system's assembler.
	FrontEndFlags, AssemblerFlags []string
}

// Streams are the standard streams of whet and of the programs that it runs.
type Streams struct {
	In, Out, Err *os.File
}

// Session is one command's work. It owns the temporary files and child
// processes, and removes them when it is closed or the process is interrupted.
type Session struct {
	options Options
	streams Streams
	cpu     *x86.CPU
	// inputs are the files that no output may replace.
	inputs []os.FileInfo
	// streamed holds, by path, the inputs that can be read only once, or only by this process.
	streamed map[string]func() (string, error)

	clang         func() (string, error)
	openMPHeaders func() ([]string, error)
	// cudaHeaders gives their directory. It is nil if no input is a CUDA source.
	cudaHeaders func() (string, error)
	// executable is the input of that kind, if there is one.
	executable  *precompiled.Executable
	frontEndCPU func() string
	signals     chan os.Signal

	// mutex guards the rest. An interrupted session never unlocks it, so that
	// nothing new appears after the clean-up.
	mutex        sync.Mutex
	scratch      string
	numScratch   int
	temporaries  []string
	tools        map[*os.Process]bool
	program      *os.Process
	numRuns      int
	programEnded time.Time
	// wasInterrupted says that a signal has come for a program.
	wasInterrupted bool
	// imports are the inputs that other inputs have named.
	imports []os.FileInfo
}

// NewSession checks that the inputs can be read and starts a session on them.
func NewSession(options Options, streams Streams, inputs []Input) (*Session, error) {
	cpu, err := x86.LookupCPU(options.CPU)
	if err != nil {
		return nil, UsageError{err}
	}
	s := &Session{options: options, streams: streams, cpu: cpu, tools: map[*os.Process]bool{}}
	if err := s.addInputs(inputs); err != nil {
		return nil, err
	}
	if err := s.addExecutable(inputs); err != nil {
		return nil, err
	}
	s.clang = sync.OnceValues(FindClang)
	s.openMPHeaders = sync.OnceValues(s.exposeOpenMPHeader)
	if slices.ContainsFunc(inputs, func(in Input) bool { return in.Language.Name == cudaLanguage }) {
		s.cudaHeaders = sync.OnceValues(s.writeCUDAHeaders)
	}
	s.frontEndCPU = sync.OnceValue(s.nameCPUForClang)
	s.watchSignals()
	return s, nil
}

// Close removes the session's temporary files.
func (s *Session) Close() {
	s.mutex.Lock()
	s.removeTemporaries()
	s.mutex.Unlock()
	s.stopWatchingSignals()
}

// scratchPath returns a fresh path that ends in name and goes with the session.
func (s *Session) scratchPath(name string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.scratch == "" {
		directory, err := os.MkdirTemp("", "whet-")
		if err != nil {
			return "", problem("cannot make a temporary directory in %s: %v", os.TempDir(), cause(err)).
				WithHint("set TMPDIR to a directory that you can write to")
		}
		s.scratch = directory
		s.temporaries = append(s.temporaries, directory)
	}
	// A directory for each file lets the linker's messages use the source's name.
	s.numScratch++
	directory := filepath.Join(s.scratch, strconv.Itoa(s.numScratch))
	return filepath.Join(directory, name), os.Mkdir(directory, 0o700)
}

// scratchFile writes a file that goes with the session, and returns its path.
func (s *Session) scratchFile(name string, contents []byte) (string, error) {
	path, err := s.scratchPath(name)
	if err != nil {
		return "", err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return path, os.WriteFile(path, contents, 0o600)
}

// removeTemporaries needs the mutex.
func (s *Session) removeTemporaries() {
	for _, path := range s.temporaries {
		_ = os.RemoveAll(path) // the command's own result matters more
	}
	s.scratch, s.temporaries = "", nil
}

// say writes a line that is no result. Nothing can be done if that fails.
func say(to io.Writer, line string) {
	_, _ = fmt.Fprintln(to, line)
}
