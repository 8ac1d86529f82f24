package driver

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/cudart"
	"github.com/whet-compiler/whet/internal/cuda/precompiled"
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
	module, remarks, err := s.executable.Kernels(s.kernelOptions(u))
	if err != nil {
		return nil, err
	}
	u.remarks = remarks
	return s.compileModule(u, module, stage)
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
	// The open file outlives its path, and has a name without the spaces that LD_PRELOAD cannot take.
	library, err := os.Open(linked)
	return Program{Path: path, Name: input.Path, Args: args, preloaded: library}, err
}

// preload returns an environment in which the dynamic loader takes an open library before any other of its name.
func preload(library *os.File) []string {
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), library.Fd())
	return append(os.Environ(), "LD_PRELOAD="+strings.TrimSpace(os.Getenv("LD_PRELOAD")+" "+path))
}

func (s *Session) cudaRuntime() (string, error) { return s.cachedObject("cudart", cudart.Source()) }

// addCUDARuntime puts whet's runtime among the linker's arguments if the objects want names that it defines.
func (s *Session) addCUDARuntime(args, wanted []string) ([]string, error) {
	isNVIDIAs := func(arg string) bool {
		return arg == "-lcuda" || arg == "-lcudart" || arg == "-lcudart_static" || arg == "-lcudadevrt"
	}
	// A program without kernels that names NVIDIA's library may mean to use a GPU.
	if !slices.ContainsFunc(wanted, cudart.Defines) || !slices.Contains(wanted, cudart.RegisterFatBinary) && slices.ContainsFunc(args, isNVIDIAs) {
		return args, nil
	}
	var refusals []error
	for _, name := range wanted {
		refusals = append(refusals, cudart.Refusal("the program", name))
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	runtime, err := s.cudaRuntime()
	return append(slices.DeleteFunc(args, isNVIDIAs), runtime), err
}
