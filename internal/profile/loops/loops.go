// Package loops owns the measuring of innermost loops in machine code. The optimizer unrolls,
// splits and reorders the source's loops, so a prediction can only be compared with a time and a
// count of the very loop that it is for. This package labels a program's assembly so that samples
// can be charged to its instructions, and makes a second version of it that counts iterations.
package loops

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/predict"
	"github.com/whet-compiler/whet/internal/profile"
	"github.com/whet-compiler/whet/internal/profile/sampler"
)

// Program is the assembly of a program's inputs.
type Program struct {
	units []*unit
	// Hot are the loops that Charge has found worth a look, costliest first.
	Hot []*Loop
}

type unit struct {
	text    string
	listing *listing.Listing
	loops   []*Loop
}

// Loop is an innermost loop. Times are in nanoseconds.
type Loop struct {
	*listing.Loop
	// Self is the time in its own instructions, and Total includes that in the libraries that they call.
	Self, Total int64
	// Times has the total of each instruction of Body, and Callees that of each function that it calls.
	Times   []int64
	Callees map[string]int64
	// Frames has the time at each of the lines, inlined or not, that its instructions come from.
	Frames map[profile.Frame]int64
	// Iterations is 0 unless they were counted.
	Iterations uint64
	Prediction predict.Loop

	unit *unit
}

// Add adds an input's assembly, which becomes the next unit.
func (p *Program) Add(name, assembly string) {
	u := &unit{text: assembly, listing: listing.InnermostLoops(name, assembly)}
	for i := range u.listing.Loops {
		found := &u.listing.Loops[i]
		u.loops = append(u.loops, &Loop{Loop: found, Times: make([]int64, len(found.Body)), Callees: map[string]int64{}, Frames: map[profile.Frame]int64{}, unit: u})
	}
	p.units = append(p.units, u)
}

// insert returns the text with more before some of its lines, which count from 1.
func (u *unit) insert(before map[int]string) string {
	var text strings.Builder
	number := 0
	for line := range strings.Lines(u.text) {
		number++
		text.WriteString(before[number])
		text.WriteString(line)
	}
	return text.String() + before[number+1]
}

func label(edge string, unit, line int) string { return fmt.Sprintf("whet.%s.%d.%d", edge, unit, line) }

// Labelled returns each unit with a symbol before and after each instruction of its loops. The code is the same.
func (p *Program) Labelled() (texts []string) {
	for number, u := range p.units {
		labels := map[int]string{}
		for _, l := range u.loops {
			for _, statement := range l.Body {
				labels[statement.Line] += label("start", number, statement.Line) + ":\n"
				labels[statement.Line+1] += label("end", number, statement.Line) + ":\n"
			}
		}
		texts = append(texts, u.insert(labels))
	}
	return texts
}

// instruction is one of a loop's body, with its addresses as a profile has them.
type instruction struct {
	start, end uint64
	loop       *Loop
	index      int
}

func (p *Program) locate(executable string) ([]instruction, error) {
	file, err := elf.Open(executable)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	symbols, err := file.Symbols()
	addresses := map[string]uint64{}
	for _, symbol := range symbols {
		addresses[symbol.Name] = uint64(sampler.At(sampler.Executable, symbol.Value))
	}
	var instructions []instruction
	for number, u := range p.units {
		for _, l := range u.loops {
			for i, statement := range l.Body {
				// The linker keeps only one copy of an inline function.
				if start, isKept := addresses[label("start", number, statement.Line)]; isKept {
					instructions = append(instructions, instruction{start, addresses[label("end", number, statement.Line)], l, i})
				}
			}
		}
	}
	slices.SortFunc(instructions, func(a, b instruction) int { return cmp.Compare(a.start, b.start) })
	return instructions, err
}

// A loop is hot if it has one part in hotShare of the time.
const hotShare = 100

// Charge gives each sample of a run of the labelled program to the loop that it was in, or that had called a library.
func (p *Program) Charge(sampled *profile.Profile, executable string) error {
	instructions, err := p.locate(executable)
	if err != nil {
		return err
	}
	for _, sample := range sampled.Samples {
		for depth, own := len(sample.Stack)-1, sampled.OwnFrame(sample.Stack); depth >= max(own, 0); depth-- {
			frame := sample.Stack[depth]
			i := sort.Search(len(instructions), func(i int) bool { return instructions[i].end > frame.Address })
			if i < len(instructions) && instructions[i].start <= frame.Address {
				instructions[i].charge(sampled, sample, depth)
				break
			}
		}
	}
	for _, u := range p.units {
		p.Hot = append(p.Hot, u.loops...)
	}
	p.Hot = slices.DeleteFunc(p.Hot, func(l *Loop) bool { return l.Total <= sampled.Total/hotShare })
	slices.SortStableFunc(p.Hot, func(a, b *Loop) int { return cmp.Compare(b.Total, a.Total) })
	p.Hot = p.Hot[:min(len(p.Hot), sampler.Counters)]
	return nil
}

func (in instruction) charge(sampled *profile.Profile, sample profile.Sample, depth int) {
	l, stack := in.loop, sample.Stack
	l.Total += sample.Value
	l.Times[in.index] += sample.Value
	if depth == len(stack)-1 {
		l.Self += sample.Value
	} else {
		l.Callees[sampled.Functions[stack[depth+1].Function].Name] += sample.Value
	}
	for address := stack[depth].Address; depth >= 0 && stack[depth].Address == address; depth-- {
		l.Frames[profile.Frame{Function: stack[depth].Function, Line: stack[depth].Line}] += sample.Value
	}
}

// MainCallee returns the function that the loop spends most time in calling, if there is one.
func (l *Loop) MainCallee() (name string) {
	for _, other := range slices.Sorted(maps.Keys(l.Callees)) {
		if l.Callees[other] > l.Callees[name] {
			name = other
		}
	}
	return name
}

// Predict times the hot loops on a model, and returns a report that says which.
func (p *Program) Predict(m *model.Model) (*predict.Report, error) {
	report := predict.NewReport(m)
	for i, l := range p.Hot {
		one := *l.unit.listing
		one.Loops = []listing.Loop{*l.Loop}
		if err := report.Add(&one, true); err != nil {
			return nil, err
		}
		l.Prediction = report.Loops[i]
	}
	return report, nil
}

// increment adds 1 to one of the thread's own counters, which the sampler has put at %gs.
// It leaves the flags and the red zone as they are.
const increment = `	leaq	-128(%%rsp), %%rsp
	pushq	%%rax
	movq	%%gs:%[1]d, %%rax
	leaq	1(%%rax), %%rax
	movq	%%rax, %%gs:%[1]d
	popq	%%rax
	leaq	128(%%rsp), %%rsp
`

// Counted returns each unit with a counter in each hot loop, numbered as Hot is.
func (p *Program) Counted() (texts []string) {
	for _, u := range p.units {
		counters := map[int]string{}
		for i, l := range p.Hot {
			if l.unit == u {
				counters[l.Statements[0].Line] = fmt.Sprintf(increment, 8*i)
			}
		}
		texts = append(texts, u.insert(counters))
	}
	return texts
}
