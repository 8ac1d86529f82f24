package model

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// data holds a file for each processor, written by hand. It includes the
// generated table in llvm, and what a family has in common.
//
//go:embed data
var data embed.FS

// CPU is a processor that has a built-in model.
type CPU struct {
	// Name is LLVM's, and Aliases are OSACA's and those of processors with the same core.
	Name, Aliases string
	Architecture  machine.Architecture
}

var cpus = [...]CPU{
	{"haswell", "HSW core-avx2 x86-64-v3", machine.X86},
	{"broadwell", "BDW", machine.X86},
	{"skylake", "SKL", machine.X86},
	{"skylake-avx512", "SKX x86-64-v4", machine.X86},
	{"cascadelake", "CSX CLX cooperlake", machine.X86},
	{"icelake-client", "ICL tigerlake rocketlake", machine.X86},
	{"icelake-server", "ICX", machine.X86},
	{"alderlake", "ADL raptorlake meteorlake", machine.X86},
	{"sapphirerapids", "SPR emeraldrapids", machine.X86},
	{"znver1", "ZEN1 ZEN", machine.X86},
	{"znver2", "ZEN2", machine.X86},
	{"znver3", "ZEN3", machine.X86},
	{"znver4", "ZEN4", machine.X86},
	{"neoverse-n1", "N1", machine.AArch64},
	{"neoverse-v2", "V2 grace", machine.AArch64},
	{"a64fx", "", machine.AArch64},
	{"thunderx2t99", "TX2 thunderx2", machine.AArch64},
	{"tsv110", "", machine.AArch64},
}

// Names lists the processors of an architecture, or all of them for "".
func Names(architecture machine.Architecture) (names []string) {
	for _, cpu := range cpus {
		if architecture == "" || cpu.Architecture == architecture {
			names = append(names, cpu.Name)
		}
	}
	return names
}

// Find returns the processor with a name or an alias, in either case.
func Find(name string) (CPU, error) {
	for _, cpu := range cpus {
		if slices.ContainsFunc(strings.Fields(cpu.Name+" "+cpu.Aliases), func(known string) bool { return strings.EqualFold(known, name) }) {
			return cpu, nil
		}
	}
	return CPU{}, unknownCPU(name)
}

func unknownCPU(name string) error {
	var known []string
	for _, cpu := range cpus {
		if short, _, _ := strings.Cut(cpu.Aliases, " "); short != "" {
			cpu.Name += " (" + short + ")"
		}
		known = append(known, cpu.Name)
	}
	return fmt.Errorf("unknown CPU %q; the known ones are %s", name, strings.Join(known, ", "))
}

// Load reads the processor's model.
func (c CPU) Load() (*Model, error) { return Read(c.Name, "include "+c.Name) }

func builtInText(name string) (text string, found bool) {
	if cpu, err := Find(name); err == nil {
		name = cpu.Name
	}
	contents, err := data.ReadFile("data/" + name + ".model")
	return string(contents), err == nil
}

// Text returns the processor's model as one text, with what it includes in place.
func (c CPU) Text() string { return expand(c.Name) }

func expand(name string) string {
	var whole strings.Builder
	text, _ := builtInText(name)
	for line := range strings.Lines(text) {
		if included, ok := strings.CutPrefix(line, "include "); ok {
			line = expand(strings.TrimSpace(included)) + "\n"
		}
		whole.WriteString(line)
	}
	return whole.String()
}
