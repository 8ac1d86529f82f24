package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine/predict"
	"github.com/whet-compiler/whet/internal/profile"
	"github.com/whet-compiler/whet/internal/profile/loops"
)

// Loop is a hot loop of machine code, at the source loop that it comes from. One of those may have several.
type Loop struct {
	Place
	Function string `json:"function"`
	// Share includes CallShare, of which Callee has the most.
	Share     float64 `json:"share"`
	CallShare float64 `json:"call_share,omitempty"`
	Callee    string  `json:"callee,omitempty"`
	// Iterations are those of the machine code, which may each do several of the source's.
	// The measurements are of its own instructions in one iteration. All are 0 if it was not counted.
	Iterations          uint64  `json:"iterations,omitempty"`
	MeasuredNanoseconds float64 `json:"measured_nanoseconds,omitempty"`
	MeasuredCycles      float64 `json:"measured_cycles,omitempty"`
	PredictedCycles     float64 `json:"predicted_cycles"`
	predict.Verdict
	Notes        []string      `json:"notes"`
	Instructions []Instruction `json:"instructions"`
}

// Instruction is one of a loop's.
type Instruction struct {
	Text string `json:"text"`
	// Line is its source line, if that is in the loop's file.
	Line  int     `json:"line,omitempty"`
	Share float64 `json:"share,omitempty"`
	// IsAside says that it is off the path that the prediction follows, and IsCarried that it is on a chain that limits the loop.
	IsAside   bool `json:"aside,omitempty"`
	IsCarried bool `json:"carried,omitempty"`
}

func (b *builder) addLoops() {
	if len(b.seen.Loops) > 0 {
		b.Model, b.Gigahertz = fmt.Sprintf("%s (%s)", b.seen.Model.CPU, b.seen.Model.Validation), b.seen.Gigahertz
	}
	for _, hot := range b.seen.Loops {
		at, found := b.locate(hot)
		if !found {
			continue
		}
		b.line(at)
		l := Loop{
			Place: at, Function: b.functionAt(hot, at), Share: b.share(hot.Total), CallShare: b.share(hot.Total - hot.Self), Callee: hot.MainCallee(),
			Iterations: hot.Iterations, PredictedCycles: hot.Prediction.Cycles, Verdict: hot.Prediction.Verdict, Notes: hot.Prediction.Notes,
			Instructions: b.instructions(hot, at.File),
		}
		if l.Iterations > 0 {
			l.MeasuredNanoseconds = float64(hot.Self) / float64(l.Iterations)
			l.MeasuredCycles = l.MeasuredNanoseconds * b.Gigahertz
		}
		b.Loops = append(b.Loops, l)
	}
}

func (b *builder) framePlace(frame profile.Frame) Place {
	return b.place(b.seen.Profile.Functions[frame.Function].File, int(frame.Line))
}

// locate returns the line of a loop's keyword. A loop of a system header's is at the user's line that it was inlined into.
func (b *builder) locate(hot *loops.Loop) (Place, bool) {
	if at := b.place(hot.Prediction.File, hot.Prediction.Line); hot.Prediction.Source != "" && b.files[at.File] != nil {
		return b.keywordAround(at), true
	}
	times := map[Place]int64{}
	for frame, time := range hot.Frames {
		if frame.Line > 0 && b.seen.Profile.Functions[frame.Function].IsOwn() {
			times[b.framePlace(frame)] += time
		}
	}
	if len(times) == 0 {
		times = b.callersOf(hot)
	}
	if len(times) == 0 {
		return Place{}, false
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(times)), func(x, y Place) int {
		return cmp.Or(cmp.Compare(times[x], times[y]), cmp.Compare(x.File, y.File), x.Line-y.Line)
	}), true
}

// callersOf returns the user's lines from which a system header's function with a loop was called, with their times.
func (b *builder) callersOf(hot *loops.Loop) map[Place]int64 {
	p, times := b.seen.Profile, map[Place]int64{}
	for _, sample := range p.Samples {
		leaf := sample.Stack[len(sample.Stack)-1]
		if own := p.OwnFrame(sample.Stack); own >= 0 && hot.Frames[profile.Frame{Function: leaf.Function, Line: leaf.Line}] > 0 {
			times[b.framePlace(sample.Stack[own])] += sample.Value
		}
	}
	return times
}

// keywordAround returns the start of the innermost source loop around a line, or else the line.
func (b *builder) keywordAround(at Place) Place {
	if b.seen.Counts == nil {
		return at
	}
	start := 0
	for _, source := range b.seen.Counts.Loops(b.absolute(at.File)) {
		if int(source.Line) <= at.Line && at.Line <= int(source.LastLine) {
			start = max(start, int(source.Line))
		}
	}
	return Place{at.File, cmp.Or(start, at.Line)}
}

// functionAt returns, of the functions that a loop's instructions come from, the last that starts before its line.
func (b *builder) functionAt(hot *loops.Loop, at Place) string {
	var best profile.Function
	for frame := range hot.Frames {
		f := b.seen.Profile.Functions[frame.Function]
		if b.framePlace(frame).File == at.File && f.Line <= at.Line && cmp.Or(f.Line-best.Line, cmp.Compare(f.Name, best.Name)) > 0 {
			best = f
		}
	}
	if best.Name == "" {
		for frame := range hot.Frames {
			best.Name = max(best.Name, b.seen.Profile.Functions[frame.Function].Name)
		}
	}
	return profile.ShortName(best.Name)
}

func (b *builder) instructions(hot *loops.Loop, file string) (list []Instruction) {
	predicted := map[int]*predict.Instruction{}
	for i := range hot.Prediction.Instructions {
		predicted[hot.Prediction.Instructions[i].Line] = &hot.Prediction.Instructions[i]
	}
	for i, statement := range hot.Body {
		row := predicted[statement.Line]
		in := Instruction{Text: strings.Join(strings.Fields(statement.Text), " "), Share: b.share(hot.Times[i]), IsAside: row == nil}
		in.IsCarried = row != nil && row.LoopCarried != nil && hot.Prediction.Limit == "chain"
		if b.place(statement.Source.File, 0).File == file {
			in.Line = statement.Source.Line
		}
		list = append(list, in)
	}
	return list
}
