package driver

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// StandardStream is the path that means standard input or output.
const StandardStream = "-"

// Kind says which way an input takes through the driver.
type Kind uint8

// The kinds of input.
const (
	// LinkerFile is an object, an archive, a shared library or a linker script.
	LinkerFile Kind = iota
	// LinkerFlag is an argument whose place among the linker's files matters.
	LinkerFlag
	// Source is C, C++ or CUDA, which clang turns into LLVM IR.
	Source
	// Header can only be preprocessed.
	Header
	// Bitcode is LLVM IR that clang turns into text.
	Bitcode
	// LLVMText is LLVM IR as text.
	LLVMText
	// WhetText is whet's own IR.
	WhetText
	// Assembly goes to the system's assembler.
	Assembly
	// Bril is a Bril program, as text or JSON.
	Bril
	// FPCore is a file of formulas.
	FPCore
	// Executable is a CUDA program that nvcc has linked.
	Executable
)

// Language is a kind of file that whet reads.
type Language struct {
	// Name is what --lang calls it, and GCCName what -x does.
	Name, GCCName string
	Kind          Kind
	Extensions    []string
}

// Languages returns every language.
func Languages() []Language {
	return []Language{
		{"c", "c", Source, []string{".c"}},
		{"c++", "c++", Source, []string{".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"}},
		{cudaLanguage, "cuda", Source, []string{".cu"}},
		{"i", "cpp-output", Source, []string{".i"}},
		{"ii", "c++-cpp-output", Source, []string{".ii"}},
		{"h", "c-header", Header, []string{".h"}},
		{"hpp", "c++-header", Header, []string{".hpp", ".hh", ".hxx", ".H"}},
		{"ll", "ir", LLVMText, []string{".ll"}},
		{"bc", "", Bitcode, []string{".bc"}},
		{"wir", "", WhetText, []string{".wir"}},
		{"bril", "", Bril, []string{".bril", ".json"}},
		{"fpcore", "", FPCore, []string{".fpcore"}},
		{"s", "assembler", Assembly, []string{".s"}},
		{"S", "assembler-with-cpp", Assembly, []string{".S", ".sx"}},
		{"o", "", LinkerFile, []string{".o", ".a", ".so"}},
	}
}

// LanguageNamed finds a language by its name, gcc's name, or an extension without its dot.
func LanguageNamed(name string) (Language, bool) {
	for _, language := range Languages() {
		if name != "" && (name == language.Name || name == language.GCCName) {
			return language, true
		}
	}
	return LanguageOf("." + name)
}

// LanguageOf finds a language by a path's extension.
func LanguageOf(path string) (Language, bool) {
	extension := filepath.Ext(path)
	if strings.Trim(extension, ".0123456789") == "" && strings.Contains(filepath.Base(path), ".so.") {
		extension = ".so"
	}
	// Case matters where it tells languages apart, as in .c and .C.
	for _, spelling := range []string{extension, strings.ToLower(extension)} {
		for _, language := range Languages() {
			if slices.Contains(language.Extensions, spelling) {
				return language, true
			}
		}
	}
	return Language{}, false
}

// UnknownKind returns the error for a path whose extension names no language.
func UnknownKind(path, hint string) error {
	if info, err := os.Stat(path); err != nil {
		return problem("cannot read %s: %v", path, cause(err)).WithHint("a program's own arguments go after --")
	} else if info.IsDir() {
		return problem("%s is a directory", path).WithHint("name the files in it")
	}
	return problem("cannot tell what kind of file %s is", path).WithHint("%s", hint)
}

// Input is a file to compile or link, or a flag for the linker.
type Input struct {
	Path     string
	Language Language
}

// LinkerFlags returns inputs that hand arguments to the linker's driver, cc.
func LinkerFlags(flags ...string) []Input {
	inputs := make([]Input, len(flags))
	for i, flag := range flags {
		inputs[i] = Input{Path: flag, Language: Language{Kind: LinkerFlag}}
	}
	return inputs
}

// isLinked reports whether the input goes to the linker as it is.
func (in Input) isLinked() bool {
	return in.Language.Kind == LinkerFile || in.Language.Kind == LinkerFlag
}

// isTranslated reports whether the input's IR text comes from clang.
func (in Input) isTranslated() bool { return in.Language.Kind == Source || in.Language.Kind == Bitcode }

// Name is what messages call the input.
func (in Input) Name() string {
	if in.Path == StandardStream {
		return "<stdin>"
	}
	return in.Path
}

// textName is what messages call the input's IR text, whose lines are not always the file's.
func (in Input) textName() string { return in.Name() + choose(in.isTranslated(), " (as LLVM IR)", "") }

// Stem is the input's name without its directory and extension, from which outputs are named.
func (in Input) Stem() string {
	name := filepath.Base(in.Path)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if stem == "" || stem == StandardStream {
		return "a"
	}
	return stem
}
