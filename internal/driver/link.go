package driver

import (
	"errors"
	"slices"

	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/cover/instrument"
)

// LinkOptions say what the linker is to make.
type LinkOptions struct {
	// Shared makes a shared library in place of an executable.
	Shared bool
	// NoRuntime leaves out every library that the inputs do not name.
	NoRuntime bool
	// CXX links the C++ library whether or not a symbol seems to need it, and
	// StaticCXX takes it from its archive.
	CXX, StaticCXX bool
}

// link joins inputs in their order, with the objects in place of those that
// were compiled, and returns the path of a temporary file.
func (s *Session) link(inputs []Input, objects []Result, options LinkOptions) (string, error) {
	linked := slices.Clone(inputs)
	for i, input := range linked {
		var err error
		switch {
		case !input.isLinked():
			linked[i].Path, err = s.scratchFile(input.Stem()+".o", objects[0].Output)
			objects = objects[1:]
		case s.streamed[input.Path] != nil:
			linked[i].Path, err = s.saveStream(input)
		}
		if err != nil {
			return "", err
		}
	}
	output, err := s.scratchPath("linked")
	if err != nil {
		return "", err
	}
	args := []string{"-o", output}
	if options.Shared {
		args = append(args, "-shared")
	}
	if s.options.Verbose {
		args = append(args, "-v")
	}
	for _, input := range linked {
		args = append(args, linkerArguments(input)...)
	}
	var needs runtimeNeeds
	if !options.NoRuntime {
		if needs = findRuntimeNeeds(inputFiles(linked)); needs.bril {
			object, err := s.cachedObject("bril", toir.Runtime())
			if err != nil {
				return "", err
			}
			args = append(args, object)
		}
		if args, err = s.addCUDARuntime(args, needs, options); err != nil {
			return "", err
		}
		args = append(args, needs.libraries(options)...)
	}
	if needs.coverage || s.options.Coverage {
		object, err := s.cachedObject("cover", instrument.Runtime)
		if err != nil {
			return "", err
		}
		args = append(args, object)
	}
	err = s.invoke(invocation{find: findCC, args: args, output: s.streams.Out, messages: s.streams.Err})
	if errors.Is(err, ErrReported) {
		return "", needs.linkFailure()
	}
	return output, err
}

func linkerArguments(input Input) []string {
	if input.Language.Kind == LinkerFlag {
		return []string{input.Path}
	}
	// cc would compile a file that only --lang calls an object.
	if language, known := LanguageOf(input.Path); known && language.Kind != LinkerFile {
		return []string{"-Xlinker", asArgument(input.Path)}
	}
	return []string{asArgument(input.Path)}
}

func (s *Session) saveStream(input Input) (string, error) {
	text, err := s.read(input)
	if err != nil {
		return "", err
	}
	return s.scratchFile(input.Stem()+".o", []byte(text))
}
