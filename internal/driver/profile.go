package driver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/profile"
	"github.com/whet-compiler/whet/internal/profile/sampler"
	"github.com/whet-compiler/whet/internal/profile/symbols"
)

// The samples that a thread takes in a second of processor time. The default
// is a prime, so as not to fall into step with the program or the scheduler.
const (
	DefaultRate = 499
	MaxRate     = 20000
)

// Sampled is a profile, both as pprof has it and as whet shows it.
type Sampled struct {
	*profile.Profile
	source *pprof.Profile
	// Ending is the run's, if there was one.
	Ending Ending
}

// Pprof returns the profile as a gzipped file for pprof, with all its sample types.
func (p *Sampled) Pprof() ([]byte, error) {
	var file bytes.Buffer
	err := p.source.Write(&file)
	return file.Bytes(), err
}

// IsProfile reports whether a path is that of a pprof file: by its name, or else by its being gzipped.
func IsProfile(path string) bool {
	extension := filepath.Ext(path)
	if slices.Contains([]string{".gz", ".pb", ".pprof", ".prof", ".profile", ".out", ""}, extension) {
		_, isExecutable := LanguageInside(path)
		return !isExecutable
	}
	_, isProgram := LanguageOf(path)
	if isProgram || !isFile(path) {
		return false
	}
	text, _ := readFile(path) // whoever reads it next says what is wrong
	return strings.HasPrefix(text, "\x1f\x8b")
}

// ReadProfile reads a pprof file and takes one of its sample types, or its default if kind is empty.
func (s *Session) ReadProfile(input Input, kind string) (*Sampled, error) {
	text, err := s.read(input)
	if err != nil {
		return nil, err
	}
	source, err := profile.Parse([]byte(text))
	if err != nil {
		return nil, problem("%s is not a pprof profile: %v", input.Name(), diag.Printable(err.Error())).
			WithHint("if it is a program, name its kind with --lang")
	}
	p, err := profile.New(source, kind)
	if err != nil {
		return nil, problem("%s: %v", input.Name(), err)
	}
	return &Sampled{Profile: p, source: source}, nil
}

// recordedRun is a run with the sampler's library.
type recordedRun struct {
	*sampler.Recording
	ending Ending
	// files are the recording's modules.
	files    []symbols.File
	start    time.Time
	duration time.Duration
}

func (s *Session) record(program Program, streams Streams, period time.Duration) (*recordedRun, error) {
	files, err := s.openSamplerFiles(program)
	defer files.close()
	if err != nil {
		return nil, err
	}
	if err := sampler.Prepare(files.recording, period); err != nil {
		return nil, problem("cannot write in %s: %v", os.TempDir(), cause(err))
	}
	command := program.command(streams)
	command.Env = append(command.Env, sampler.Variable+"="+openPath(files.recording))
	preload(command, files.library)
	run := &recordedRun{start: time.Now()}
	if run.ending, err = s.runToEnd(command, func() {}); err != nil {
		return nil, err
	}
	run.duration = time.Since(run.start)
	s.sayIfKilled(program, run.ending)
	if run.Recording, err = sampler.Read(files.recording); err != nil {
		return nil, err
	}
	run.files = files.modules(run.Recording, program)
	return run, nil
}

// Sample runs a program under the sampler. The session must have Options.Debug and Options.Profile.
func (s *Session) Sample(program Program, streams Streams, rate int) (*Sampled, error) {
	defer runtime.KeepAlive(program.preloaded) // the collector would close it
	run, err := s.record(program, streams, time.Second/time.Duration(rate))
	if err != nil {
		return nil, err
	}
	source := symbols.Resolve(run.Recording, run.files)
	source.TimeNanos, source.DurationNanos = run.start.UnixNano(), int64(run.duration)
	s.hideScratchPaths(source)
	if err := s.hideCUDAInternals(source); err != nil {
		return nil, err
	}
	p, err := profile.New(source, "")
	if err != nil {
		return nil, err
	}
	p.ProcessTime = run.ending.Time
	p.Notes = notesOnRun(p, run.Recording, run.ending)
	source.Comments = p.Notes
	return &Sampled{p, source, run.ending}, nil
}

// samplerFiles are open for a sampled run.
type samplerFiles struct{ library, recording *os.File }

func (s *Session) openSamplerFiles(program Program) (files samplerFiles, err error) {
	// Binding early keeps the loader out of the signal handler, and a program's own names out of the library.
	library, err := s.cachedSupport("sampler", ".so", sampler.Source(), "-shared", "-pthread", "-ldl", "-Wl,-z,now,-Bsymbolic")
	if err != nil {
		return files, err
	}
	recording, err := s.scratchFile(filepath.Base(program.Name)+".samples", nil)
	if err != nil {
		return files, err
	}
	var failures [2]error
	files.library, failures[0] = os.Open(library)
	files.recording, failures[1] = os.OpenFile(recording, os.O_RDWR, 0)
	return files, errors.Join(failures[:]...)
}

func (files samplerFiles) close() {
	_, _ = files.library.Close(), files.recording.Close() // nothing that was written is wanted any more
}

func (files samplerFiles) modules(recording *sampler.Recording, program Program) []symbols.File {
	modules := make([]symbols.File, len(recording.Modules))
	for i, path := range recording.Modules {
		switch modules[i] = (symbols.File{Path: path, Name: path}); {
		case i == sampler.Executable:
			modules[i] = symbols.File{Path: program.Path, Name: program.Name}
		case path == openPath(files.library):
			modules[i] = symbols.File{Path: files.library.Name(), Name: "whet's sampler"}
		case program.preloaded != nil && path == openPath(program.preloaded):
			modules[i].Name = "whet's CUDA runtime"
		}
	}
	return modules
}

// hideScratchPaths makes whet's own headers, which go with the session, a library without source.
func (s *Session) hideScratchPaths(source *pprof.Profile) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, function := range source.Function {
		if strings.HasPrefix(function.Filename, s.scratch) {
			function.Filename, function.StartLine = "", 0
		}
	}
}

// fewSamples is the count below which a share may well be wrong by ten points.
const fewSamples = 100

func failureNote(ending Ending) string {
	return "The program " + ending.Failure() + "; this is what ran until then."
}

func notesOnRun(p *profile.Profile, recording *sampler.Recording, ending Ending) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	const noticeable = 50 * time.Millisecond
	unobserved := ending.Time - time.Duration(p.Total)
	isPartial := unobserved > max(noticeable, ending.Time/4, 4*recording.Period)
	note(ending.Failure() != "", "%s", failureNote(ending))
	note(recording.Threads == 0, "The sampler was never started: the program could not be loaded, or is linked statically.")
	note(recording.EventError != nil, "perf_event_open failed (%v), so a timer took the samples, at most one for each tick of the scheduler.", recording.EventError)
	note(p.Count < fewSamples && !isPartial, "The run was too short for reliable shares: give it more work, or raise --rate.")
	note(isPartial, "Much of the time was not sampled: it went to other programs that this one ran, or to starting and ending threads.")
	note(recording.IsFull, "There were too many different stacks to keep, so some are shown without their callers.")
	return notes
}

// maxSourceSize keeps a profile that names some huge file from filling the memory.
const maxSourceSize = 32 << 20

// SourceLines returns the lines of a file that debug information names, or nothing if it
// cannot be read. From then on no output may replace the file.
func (s *Session) SourceLines(path string) []string {
	read := s.streamed[path]
	if path == (Input{Path: StandardStream}).Name() {
		read = s.streamed[StandardStream]
	} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && 0 < info.Size() && info.Size() <= maxSourceSize {
		read = func() (string, error) { return readFile(path) }
		s.Protect([]string{path})
	}
	if read == nil {
		return nil
	}
	text, err := read()
	if err != nil {
		return nil
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(diag.TrimBOM(text))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
