package driver

import (
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/whet-compiler/whet/internal/cuda/cudart"
	"github.com/whet-compiler/whet/internal/cuda/precompiled"
	"github.com/whet-compiler/whet/internal/parallel"
)

// LanguageInside recognizes an executable, which has no extension, by its contents.
func LanguageInside(path string) (Language, bool) {
	if !isFile(path) {
		return Language{}, false
	}
	file, err := os.Open(path)
	if err != nil {
		return Language{}, false
	}
	defer func() { _ = file.Close() }()
	var header [18]byte
	_, err = io.ReadFull(file, header[:])
	kind := elf.Type(header[16])
	isProgram := err == nil && string(header[:4]) == elf.ELFMAG && (kind == elf.ET_EXEC || kind == elf.ET_DYN)
	return Language{Kind: Executable}, isProgram
}

// addExecutable opens the input that is a CUDA executable, if there is one.
func (s *Session) addExecutable(inputs []Input) (err error) {
	i := slices.IndexFunc(inputs, func(in Input) bool { return in.Language.Kind == Executable })
	if i < 0 {
		return nil
	} else if len(inputs) > 1 {
		return problem("%s is an executable, and cannot be joined with other files", inputs[i].Path).
			WithHint("a program's own arguments go after --")
	}
	s.options.Shared = true
	s.executable, err = precompiled.Open(inputs[i].Path)
	return err
}

// compileExecutable compiles an executable's kernels.
func (s *Session) compileExecutable(u *unit, stage Stage) ([]byte, error) {
	kernels, err := s.executable.Compile(s.kernelOptions(u))
	if err != nil {
		return nil, err
	}
	u.remarks = kernels.Remarks
	return s.compileModule(u, kernels.Module, stage)
}

// linkStandIn makes an executable run on a library of its kernels and whet's runtime.
func (s *Session) linkStandIn(input Input, kernels []Result, args []string) (Program, error) {
	path, err := filepath.Abs(input.Path)
	if err != nil {
		return Program{}, err
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o111 == 0 {
		return Program{}, problem("%s lacks the permission to run", input.Path).WithHint("use chmod +x")
	}
	script, err := s.scratchFile("exports", []byte(s.executable.VersionScript()))
	if err != nil {
		return Program{}, err
	}
	runtime, err := s.cudaRuntime()
	if err != nil {
		return Program{}, err
	}
	flags := append(s.executable.LinkerFlags(), "-Xlinker", "--version-script="+script)
	inputs := append([]Input{input, {Path: runtime}}, LinkerFlags(flags...)...)
	linked, err := s.link(inputs, kernels, LinkOptions{Shared: true})
	if err != nil {
		return Program{}, err
	}
	library, err := os.Open(linked)
	return Program{Path: path, Name: input.Path, Args: args, preloaded: library}, err
}

func (s *Session) cudaRuntime() (string, error) { return s.cachedObject("cudart", cudart.Source()) }

// addCUDARuntime puts whet's runtime among the linker's arguments if the objects
// want names that it defines, with the kernels of the fat binaries that they hold.
func (s *Session) addCUDARuntime(args []string, needs runtimeNeeds, options LinkOptions) ([]string, error) {
	wanted := needs.wantedOfCUDA()
	isNVIDIAs := func(arg string) bool {
		return arg == "-lcuda" || arg == "-lcudart" || arg == "-lcudart_static" || arg == "-lcudadevrt"
	}
	// A program that names NVIDIA's library means to use a GPU, unless its kernels are compiled for this processor.
	hasOwnKernels := slices.Contains(wanted, cudart.RegisterFatBinary) && len(needs.fatBinaries) == 0
	if !slices.ContainsFunc(wanted, cudart.Defines) || !hasOwnKernels && slices.ContainsFunc(args, isNVIDIAs) {
		return args, nil
	}
	version := 0
	if len(needs.fatBinaries) > 0 {
		object, madeBy, err := s.compileFatBinaries(needs.fatBinaries, options)
		if err != nil {
			return nil, err
		}
		args, version = append(args, object), madeBy
	}
	aliases, unknown := precompiled.Aliases(wanted, version)
	refusals := make([]error, len(unknown))
	for i, name := range unknown {
		refusals[i] = cudart.Refusal("the program", name)
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	runtime, err := s.cudaRuntime()
	return slices.Concat(slices.DeleteFunc(args, isNVIDIAs), []string{runtime}, aliases), err
}

// compileFatBinaries returns the path of an object with their kernels, and the version of CUDA that they are from.
func (s *Session) compileFatBinaries(code precompiled.FatBinaries, options LinkOptions) (path string, version int, err error) {
	defer parallel.Recover(&err, func() string { return "while compiling the kernels of the objects" })
	s.options.Shared = s.options.Shared || options.Shared
	u := s.newUnit(Task{})
	kernels, err := code.Compile(s.kernelOptions(u))
	if err != nil {
		return "", 0, err
	}
	object, err := s.compileModule(u, kernels.Module, ToObject)
	if err != nil {
		return "", 0, err
	}
	path, err = s.scratchFile("kernels.o", object)
	return path, kernels.Version, err
}
