package driver

import (
	"io"
	"os"
	"slices"
	"strings"
)

// typicalIRSize is reserved for clang's output; pages that stay untouched cost nothing.
const typicalIRSize = 4 << 20

// sourceFlags returns the flags that decide what a C or C++ source means.
func (s *Session) sourceFlags(input Input) ([]string, error) {
	options := &s.options
	flags := []string{
		"-march=" + s.frontEndCPU(),
		choose(options.Optimize, "-O2", "-O0"),
		choose(options.Shared, "-fPIC", "-fPIE"),
		"-Qunused-arguments", "-Wno-unknown-warning-option",
	}
	if options.OpenMP {
		headers, err := s.openMPHeaders()
		if err != nil {
			return nil, err
		}
		flags = append(append(flags, "-fopenmp"), headers...)
	}
	cuda, err := s.cudaFlags(input)
	if err != nil {
		return nil, err
	}
	flags = append(flags, cuda...)
	for _, flag := range options.FrontEndFlags {
		if !isStandardOfOtherLanguage(flag, input.Language) {
			flags = append(flags, flag)
		}
	}
	flags = append(flags, "-ffp-contract="+choose(options.Contract, "fast", "off"))
	return append(flags, "-x", input.Language.GCCName), nil
}

// nameCPUForClang returns the processor's name, or its level if clang is older than it is.
func (s *Session) nameCPUForClang() string {
	name, level := s.cpu.Name, choose(s.cpu.AVX512, AVX512CPU, PortableCPU)
	if name == HostCPU || name == level {
		return name
	}
	probe := []string{"-march=" + name, "-fsyntax-only", "-x", "c", os.DevNull}
	if s.invoke(invocation{find: s.clang, args: probe, output: io.Discard, messages: io.Discard}) != nil {
		return level
	}
	return name
}

// isStandardOfOtherLanguage lets one command hold C and C++ sources, and a -std= for each.
func isStandardOfOtherLanguage(flag string, language Language) bool {
	return strings.HasPrefix(flag, "-std=") && strings.Contains(flag, "++") != (strings.Contains(language.GCCName, "++") || language.Name == cudaLanguage)
}

// translate has clang turn a source or bitcode into LLVM IR text, with none of LLVM's passes.
func (s *Session) translate(u *unit, extraFlags ...string) (string, error) {
	flags := []string{"-Wno-override-module", "-fno-discard-value-names", "-x", "ir"}
	if u.input.Language.Kind == Source {
		source, err := s.sourceFlags(u.input)
		if err != nil {
			return "", err
		}
		names := choose(u.keepNames, "-fno-discard-value-names", "-fdiscard-value-names")
		flags = append(source, names, "-Xclang", "-disable-O0-optnone")
		if u.positions {
			flags = append(flags, "-gline-tables-only")
		}
		if u.countsPath != "" {
			counting, err := s.flagsForCounting(u)
			if err != nil {
				return "", err
			}
			flags = append(flags, counting...)
		}
		if s.options.Profile {
			flags = append(flags, "-fdebug-info-for-profiling")
		}
	}
	flags = append(flags, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-")
	var text strings.Builder
	text.Grow(typicalIRSize)
	err := s.invokeClang(u, append(flags, extraFlags...), &text)
	return text.String(), err
}

// invokeClang runs clang on a unit, and keeps the dependencies that it was asked for.
func (s *Session) invokeClang(u *unit, flags []string, output io.Writer) error {
	var dependencyFile string
	if u.dependencyFlags != nil && u.input.Language.Kind != Bitcode {
		var err error
		if dependencyFile, err = s.scratchFile("dependencies.d", nil); err != nil {
			return err
		}
		flags = slices.Concat(u.dependencyFlags, []string{"-MF", dependencyFile}, flags)
	}
	err := s.invoke(invocation{find: s.clang, args: flags, input: &u.input, output: output, messages: u.messages})
	if err != nil || dependencyFile == "" {
		return err
	}
	rule, err := readFile(dependencyFile)
	u.dependencies = s.withoutCUDAHeaders(rule)
	return err
}

// preprocess runs only clang's preprocessor, or whatever else mode selects.
func (s *Session) preprocess(u *unit, mode string) (string, error) {
	flags, err := s.sourceFlags(u.input)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = s.invokeClang(u, append(flags, mode), &text)
	return text.String(), err
}

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}
