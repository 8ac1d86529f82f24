package driver

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cover/instrument"
	"github.com/whet-compiler/whet/internal/cuda/source"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ipo"
)

// compileCounted compiles a unit with counters, and with its unused functions unless they bring an error of their own.
func (s *Session) compileCounted(u *unit, stage Stage) ([]byte, error) {
	if kind := u.input.Language.Kind; kind == WhetText || kind == FPCore {
		return nil, problem("%s cannot be counted: coverage is for C, C++, CUDA, LLVM IR and Bril", u.input.Name())
	}
	u.positions, u.keepNames = true, true
	if u.input.Language.Kind != Source {
		return s.compileIR(u, stage)
	}
	whole := *u
	err := s.findUnused(&whole)
	u.dependencies, u.dependencyFlags = whole.dependencies, whole.dependencyFlags
	if err != nil || !whole.hasUnused() {
		return s.compileIR(u, stage)
	}
	var messages bytes.Buffer
	whole.messages = &messages
	if output, err := s.compileIR(&whole, stage); err == nil {
		_, _ = messages.WriteTo(u.messages) // there is nowhere else to say it
		*u = whole
		return output, nil
	}
	output, err := s.compileIR(u, stage)
	if err == nil {
		say(u.messages, "whet: warning: an unused function of "+u.input.Name()+" cannot be compiled, so none of its unused static and inline functions is reported")
	}
	return output, err
}

// findUnused gives a source the flags that make clang emit its unused functions.
func (s *Session) findUnused(u *unit) (err error) {
	u.messages = io.Discard
	// The rule for make needs a run of its own, since it must not name the temporary files of the others.
	if u.dependencyFlags != nil {
		if _, err := s.preprocess(u, "-E"); err != nil {
			return err
		}
		u.dependencyFlags = nil
	}
	if u.unusedFlags, err = s.flagsForUnused(u, false); err == nil && u.input.Language.Name == cudaLanguage {
		u.unusedDeviceFlags, err = s.flagsForUnused(&unit{input: u.input, messages: io.Discard}, true)
	}
	return err
}

func (u *unit) hasUnused() bool { return u.unusedFlags != nil || u.unusedDeviceFlags != nil }

func (s *Session) flagsForUnused(u *unit, isDevice bool) ([]string, error) {
	flags, err := s.sourceFlags(u.input)
	if err != nil {
		return nil, err
	}
	if isDevice {
		flags = append(flags, source.DeviceFlags()...)
	}
	filter, err := s.counterFilter()
	if err != nil {
		return nil, err
	}
	var mapping strings.Builder
	if err := s.invokeClang(u, append(flags, instrument.MappingFlags(filter)...), &mapping); err != nil {
		return nil, err
	}
	header := instrument.HeaderForUnused(mapping.String(), isDevice)
	if header == "" {
		return nil, nil
	}
	path, err := s.scratchFile("unused.h", []byte(header))
	// The driver would drop a plain -include for a preprocessed source.
	return []string{"-Xclang", "-include", "-Xclang", path}, err
}

func (s *Session) counterFilter() (string, error) {
	return s.scratchFile("filter.txt", []byte(instrument.CounterFilter))
}

// flagsForCounting make clang emit all that the source says, and no blocks or branches that end lifetimes.
func (s *Session) flagsForCounting(u *unit) ([]string, error) {
	filter, err := s.counterFilter()
	return slices.Concat(instrument.StatementFlags(filter), []string{"-Xclang", "-disable-lifetime-markers"}, u.unusedFlags), err
}

// addCounters instruments a unit's host module, and then any device module, if the unit is to count.
func (s *Session) addCounters(u *unit, module *ir.Module) error {
	if u.countsPath == "" {
		return nil
	}
	if u.counting == nil {
		funcs := module.Funcs()
		if u.input.Language.Kind != Source && len(funcs) > 0 && !slices.ContainsFunc(funcs, func(f *ir.Func) bool { return f.Subprogram != nil }) {
			return problem("%s has no line tables, which coverage needs", u.input.Name()).
				WithHint("make it with clang's -g or -gline-tables-only")
		}
		directory, err := os.Getwd()
		if err != nil {
			return err
		}
		options := instrument.Options{Directory: directory, SystemDirectories: s.systemDirectories(u.input), IsBril: u.input.Language.Kind == Bril}
		if read := s.streamed[u.input.Path]; read != nil && u.input.Language.Kind == Source {
			options.Text, _ = read() // it has served clang already
		}
		u.counting = instrument.New(module, options)
	}
	u.counting.Count(module)
	if !u.hasUnused() {
		return nil
	}
	ipo.Prune(nil, module)
	for _, symbol := range module.Symbols() {
		if symbol.Func != nil && symbol.Func.IsDeclaration() && symbol.IsDiscardable() {
			return problem("the body of %s was skipped, but is needed", symbol.Name)
		}
	}
	return nil
}

// systemDirectories returns the usual places of system headers, and those in which clang looks for an input's.
func (s *Session) systemDirectories(input Input) []string {
	directories := []string{"/usr/include", "/usr/local/include", "/usr/lib", source.HeaderDirectory}
	if input.Language.Kind != Source {
		return directories
	}
	flags, _ := s.sourceFlags(input) // they have served clang already
	flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-I") })
	var messages strings.Builder
	// The list comes before any error that the missing -I flags may cause.
	_ = s.invoke(invocation{find: s.clang, args: append(flags, "-E", "-v", os.DevNull), output: io.Discard, messages: &messages})
	_, list, _ := strings.Cut(messages.String(), "#include <...> search starts here:\n")
	list, _, _ = strings.Cut(list, "End of search list.")
	for line := range strings.Lines(list) {
		if directory := strings.TrimSpace(line); !slices.Contains(filepath.SplitList(os.Getenv("CPATH")), directory) {
			directories = append(directories, directory)
		}
	}
	return directories
}
