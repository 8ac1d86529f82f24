// Package gcc owns gcc's command line: what each flag means to whet, and the
// files that gcc would write for it.
package gcc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/driver"
)

// Command is a parsed command line.
type Command struct {
	options driver.Options
	link    driver.LinkOptions
	inputs  []driver.Input
	output  string
	// responseFiles are inputs too, in that no output may replace them.
	responseFiles []string
	// stage is the earliest that -E, -S or -c has asked for, if stops is set.
	stage driver.Stage
	stops bool
	rules ruleOptions

	// language is what -x has set, if anything.
	language *driver.Language
	// contraction is the last -ffp-contract, which outranks -ffast-math wherever it stands.
	contraction string
	fastMath    bool
	// avx512 is the last -mavx512... or -mno-avx512f, which outranks -march.
	avx512 *bool

	wantsVersion bool
	question     *flag
}

// Parse reads the arguments of `whet cc`, or with isCXX those of `whet c++`.
func Parse(args []string, isCXX bool) (*Command, error) {
	c := &Command{options: driver.Options{CPU: driver.PortableCPU}, link: driver.LinkOptions{CXX: isCXX}}
	args, err := c.expandResponseFiles(args, 0)
	if err != nil {
		return nil, err
	}
	table := flagTable()
	for len(args) > 0 {
		if arg := args[0]; arg == driver.StandardStream || !strings.HasPrefix(arg, "-") {
			c.addFile(arg)
			args = args[1:]
			continue
		}
		f, apply, err := table.match(args)
		if err != nil {
			return nil, err
		}
		if err := apply(c, f); err != nil {
			return nil, err
		}
		args = args[len(f.args):]
	}
	return c, c.finish()
}

// addFile classifies a file as gcc does: what it does not know is for the linker.
func (c *Command) addFile(path string) {
	language, _ := driver.LanguageOf(path)
	if c.language != nil {
		language = *c.language
	} else if cxx, ok := map[string]string{"c": "c++", "i": "ii", "h": "hpp"}[language.Name]; ok && c.link.CXX {
		language, _ = driver.LanguageNamed(cxx)
	}
	c.inputs = append(c.inputs, driver.Input{Path: path, Language: language})
}

func (c *Command) stopAt(stage driver.Stage) {
	if !c.stops || stage < c.stage {
		c.stage, c.stops = stage, true
	}
}

// finish settles what depends on the whole command line.
func (c *Command) finish() error {
	c.options.Contract = c.contraction == "fast" || c.fastMath && c.contraction == ""
	cpu, err := x86.LookupCPU(c.options.CPU)
	if err != nil {
		return &diag.Error{Message: fmt.Sprintf("-march=%s: %v", c.options.CPU, err)}
	}
	switch {
	case c.avx512 == nil || *c.avx512 == cpu.AVX512:
	case *c.avx512:
		c.options.CPU = driver.AVX512CPU
	default:
		c.options.CPU = driver.PortableCPU
	}
	for i, input := range c.inputs {
		if input.Path != driver.StandardStream || input.Language.Name != "" {
			continue
		}
		if !c.stops || c.stage != driver.ToPreprocessed {
			return driver.Usagef("standard input needs -x or -E")
		}
		c.inputs[i].Language, _ = driver.LanguageNamed("c")
	}
	if !c.hasFiles() && !c.wantsVersion && !c.options.Verbose && c.question == nil {
		return driver.Usagef("no input files")
	}
	return nil
}

// hasFiles reports whether there is anything to compile or link. As with gcc,
// a library or an argument for the linker counts.
func (c *Command) hasFiles() bool {
	return slices.ContainsFunc(c.inputs, func(input driver.Input) bool {
		isFor := func(prefix string) bool { return !c.stops && strings.HasPrefix(input.Path, prefix) }
		return input.Language.Kind != driver.LinkerFlag || isFor("-l") || isFor("-Wl,") || isFor("-Xlinker")
	})
}
