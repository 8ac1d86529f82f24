// Package profile owns profiles as whet shows them: stacks with a cost, taken from pprof's
// format, and the tables, call graph and call tree made of them. Its subpackages record one.
package profile

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/diag"
)

// Profile is one kind of cost, by stack.
type Profile struct {
	// Kind is what was measured, such as cpu or alloc_space, and Unit in what.
	Kind, Unit string
	// Total is the sum of the samples' values.
	Total int64
	// Count is the number of times that a stack was taken, and Period the cost between two of them. Either is 0 if it is not known.
	Count, Period int64
	// ProcessTime is the processor time that the run took, if that is known.
	ProcessTime time.Duration
	Functions   []Function
	Samples     []Sample
	// Notes are what a reader should know before trusting the figures.
	Notes []string
}

// Function is a source function, whether inlined or not.
type Function struct {
	// Name is demangled and without parameters. Symbol is what the linker calls it.
	Name   string `json:"name"`
	Symbol string `json:"symbol"`
	// File is relative to the working directory if it lies in that. Line is the function's first.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Module is the executable or library that holds it.
	Module string `json:"module,omitempty"`
}

// Frame is a line of a function, which is an index into Profile.Functions.
type Frame struct {
	Function, Line int32
	// Address is that of the instruction, which the frames that are inlined there share.
	Address uint64
}

// Sample is a stack, outermost frame first, and what it cost.
type Sample struct {
	Value int64
	Stack []Frame
}

// IsOwn reports whether the function has a source file that is not a system header.
func (f *Function) IsOwn() bool {
	isIn := func(directory string) bool { return strings.Contains(f.File, directory) }
	return f.File != "" && !slices.ContainsFunc([]string{"/usr/include/", "/usr/local/include/", "/include/c++/", "/lib/clang/", "/lib/gcc/"}, isIn)
}

// Parse reads a file in pprof's format, gzipped or not.
func Parse(data []byte) (*pprof.Profile, error) {
	source, err := pprof.ParseData(data)
	if err != nil {
		return nil, err
	} else if len(source.SampleType) == 0 {
		return nil, fmt.Errorf("it has no sample types")
	}
	return source, nil
}

// New takes one of a profile's sample types, or its default if kind is empty.
func New(source *pprof.Profile, kind string) (*Profile, error) {
	var kinds []string
	for _, t := range source.SampleType {
		kinds = append(kinds, t.Type)
	}
	column := slices.Index(kinds, cmp.Or(kind, source.DefaultSampleType))
	if column < 0 && kind != "" {
		return nil, fmt.Errorf("there is no sample type %q; the profile has %s", kind, diag.Printable(strings.Join(kinds, ", ")))
	} else if column < 0 {
		column = len(kinds) - 1
	}
	p := &Profile{Kind: diag.Printable(kinds[column]), Unit: diag.Printable(source.SampleType[column].Unit)}
	if t := source.PeriodType; t != nil && t.Type == p.Kind && t.Unit == p.Unit {
		p.Period = max(source.Period, 0)
	}
	for _, comment := range source.Comments {
		p.Notes = append(p.Notes, diag.Printable(comment))
	}
	return p, p.addSamples(source.Sample, column, slices.Index(kinds, "samples"))
}

func (p *Profile) addSamples(samples []*pprof.Sample, column, countColumn int) error {
	c := converter{Profile: p, frames: map[*pprof.Location][]Frame{}, numbers: map[Function]int32{}}
	c.directory, _ = os.Getwd() // without it, paths stay whole
	negative := 0
	for _, sample := range samples {
		value := sample.Value[column]
		if value < 0 {
			negative++
		}
		if value <= 0 {
			continue
		} else if value > math.MaxInt64-p.Total {
			return fmt.Errorf("its values add up to more than 64 bits hold")
		}
		if p.Total += value; countColumn >= 0 {
			p.Count += sample.Value[countColumn]
		}
		p.Samples = append(p.Samples, Sample{value, c.stack(sample.Location)})
	}
	if negative > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("This is a difference of profiles, and only the increases are shown: %d of its %d stacks are left out.", negative, len(samples)))
	}
	return nil
}

type converter struct {
	*Profile
	directory string
	frames    map[*pprof.Location][]Frame
	numbers   map[Function]int32
}

func (c *converter) stack(locations []*pprof.Location) (stack []Frame) {
	if len(locations) == 0 {
		locations = []*pprof.Location{{}}
	}
	for _, location := range slices.Backward(locations) {
		if c.frames[location] == nil {
			c.frames[location] = c.convert(location)
		}
		stack = append(stack, c.frames[location]...)
	}
	return stack
}

func (c *converter) convert(location *pprof.Location) (frames []Frame) {
	module := ""
	if location.Mapping != nil && location.Mapping.File != "" {
		module = diag.Printable(filepath.Base(location.Mapping.File))
	}
	nameless := Function{Name: "[" + cmp.Or(module, "unknown") + "]", Module: module}
	for _, line := range slices.Backward(location.Line) {
		f := nameless
		if source := line.Function; source != nil {
			f.Symbol = diag.Printable(cmp.Or(source.SystemName, source.Name))
			f.Name = cmp.Or(demangle.Filter(cmp.Or(diag.Printable(source.Name), f.Symbol), demangle.NoParams), f.Name)
			f.File, f.Line = diag.Printable(ShortPath(c.directory, source.Filename)), int(source.StartLine)
		}
		frames = append(frames, Frame{c.number(f), int32(line.Line), location.Address})
	}
	if frames == nil {
		return []Frame{{Function: c.number(nameless), Address: location.Address}}
	}
	return frames
}

// number joins a function's inlined copies, and a library function with its stub in the executable.
func (c *converter) number(f Function) int32 {
	key := Function{Name: f.Name, Symbol: f.Symbol, File: f.File}
	number, isKnown := c.numbers[key]
	if !isKnown {
		number = int32(len(c.Functions))
		c.numbers[key], c.Functions = number, append(c.Functions, f)
	}
	known := &c.Functions[number]
	known.Line, known.Module = cmp.Or(known.Line, f.Line), cmp.Or(known.Module, f.Module)
	return number
}

// ShortPath cleans a path, and makes it relative to a directory if it lies in that.
func ShortPath(directory, path string) string {
	if path == "" {
		return ""
	}
	if relative, err := filepath.Rel(directory, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return filepath.Clean(path)
}
