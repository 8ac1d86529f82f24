package overview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/profile"
)

// Advice is something worth doing.
type Advice struct {
	// Topic is "failure", "accuracy", "speed" or "coverage".
	Topic string `json:"topic"`
	// Place is empty if the advice is not about a line.
	Place
	Title  string `json:"title"`
	Detail string `json:"detail"`
}

const (
	// mostOfATopic keeps the list short.
	mostOfATopic = 2
	// worthwhileShare is the least time that is worth working on, and leastSamples the fewest samples that can tell.
	worthwhileShare, leastSamples = 0.1, 20
	// leastUnusedLines passes over the odd check for an error.
	leastUnusedLines = 3
	// A loop that takes stalledRatio times its prediction is limited by something that the model leaves out.
	stalledRatio = 2
)

func (at Place) String() string {
	if at.Line == 0 {
		return at.File
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}

// advise puts wrong answers before slow ones.
func (b *builder) advise() []Advice {
	advice := []Advice{}
	if b.Failure != "" {
		advice = append(advice, Advice{Topic: "failure", Title: "The program " + b.Failure, Detail: "Everything here is about what ran until then."})
	}
	for _, finding := range b.Findings[:min(len(b.Findings), mostOfATopic)] {
		advice = append(advice, b.adviseOnFinding(finding))
	}
	if more := len(b.Findings) - mostOfATopic; more > 0 {
		advice[len(advice)-1].Detail += fmt.Sprintf(" There are also smaller losses, in %s.", diag.Count(more, "more place"))
	}
	if b.seen.Profile.Count >= leastSamples {
		advice = append(advice, b.adviseOnSpeed()...)
	}
	if len(b.Unused) > 0 && (b.Unused[0].Lines >= leastUnusedLines || b.Unused[0].Function != "") {
		advice = append(advice, b.adviseOnUnused())
	}
	return advice
}

func (b *builder) adviseOnFinding(f repair.Finding) Advice {
	at := Place{f.File, f.Line}
	advice := Advice{"accuracy", at, fmt.Sprintf("Fix %v, which loses up to %.0f bits", at, f.Bits), sentence("Cause: " + f.Explanation)}
	switch {
	case f.Fix == nil:
		advice.Detail += " " + sentence(f.Advice)
	case f.Fix.Diff == "":
		advice.Detail += fmt.Sprintf(" The suggested form leaves %s.", remainingError(f.Fix))
	default:
		advice.Detail += fmt.Sprintf(" The patch leaves %s, %s.", remainingError(f.Fix), b.costOf(f.Fix))
	}
	advice.Detail = strings.TrimSpace(advice.Detail)
	return advice
}

func remainingError(fix *repair.Fix) string {
	return "at most " + diag.Count(max(int(math.Ceil(fix.Bits)), 1), "bit")
}

func (b *builder) costOf(fix *repair.Fix) string {
	if added := b.share(int64(fix.Seconds * 1e9)); added >= 0.01 && b.seen.Profile.Count >= leastSamples {
		return fmt.Sprintf("for about %.0f%% more time", 100*added)
	}
	return "at no cost in time that you would notice"
}

// adviseOnSpeed takes the costliest source loops, and the costliest lines that no such loop explains.
func (b *builder) adviseOnSpeed() (advice []Advice) {
	type candidate struct {
		Advice
		share float64
	}
	var candidates []candidate
	shares, explained := map[Place]float64{}, map[Place]bool{}
	for _, l := range b.Loops {
		shares[l.Place] += l.Share
	}
	for _, l := range b.Loops {
		if share := shares[l.Place]; share >= worthwhileShare && !slices.ContainsFunc(candidates, func(c candidate) bool { return c.Place == l.Place }) {
			title := fmt.Sprintf("Speed up the loop at %v in %s, which takes %.0f%% of the time", l.Place, l.Function, 100*share)
			candidates = append(candidates, candidate{Advice{"speed", l.Place, title, b.explain(l)}, share})
		}
	}
	for _, hot := range b.seen.Loops {
		if at, _ := b.locate(hot); shares[at] >= worthwhileShare {
			explained[at] = true
			for frame := range hot.Frames {
				explained[b.framePlace(frame)] = true
			}
		}
	}
	for _, line := range b.seen.Profile.Lines() {
		if at, share := b.place(line.File, line.Line), b.share(line.Self); share >= worthwhileShare && !explained[at] {
			title := fmt.Sprintf("Speed up %v in %s, which takes %.0f%% of the time", at, profile.ShortName(line.Function), 100*share)
			candidates = append(candidates, candidate{Advice{"speed", at, title, b.explainLine(at)}, share})
		}
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.share, x.share) })
	for _, c := range candidates[:min(len(candidates), mostOfATopic)] {
		advice = append(advice, c.Advice)
	}
	if advice == nil {
		return b.adviseOnFlatProfile()
	}
	return advice
}

// adviseOnFlatProfile names the costliest function of a program in which no loop or line stands out.
func (b *builder) adviseOnFlatProfile() []Advice {
	p := b.seen.Profile
	times := make([]int64, len(p.Functions))
	for _, sample := range p.Samples {
		if own := p.OwnFrame(sample.Stack); own >= 0 {
			times[sample.Stack[own].Function] += sample.Value
		}
	}
	most := slices.Max(times)
	if b.share(most) < worthwhileShare {
		return nil
	}
	f := p.Functions[slices.Index(times, most)]
	at := b.place(f.File, f.Line)
	title := fmt.Sprintf("Speed up %s at %v, which takes %.0f%% of the time", profile.ShortName(f.Name), at, 100*b.share(most))
	return []Advice{{"speed", at, title, "No loop or line in it stands out, so the most is to be gained by giving it less to do."}}
}

func callsTo(callee string) string {
	if callee == "[kernel]" {
		return "the kernel, for system calls or the first use of fresh memory"
	}
	return "calls to " + profile.ShortName(callee)
}

func (b *builder) explain(l Loop) string {
	if l.CallShare > l.Share/2 {
		return fmt.Sprintf("Most of that is in %s. Do that less often: move it out of the loop, or keep its results.", callsTo(l.Callee))
	}
	if l.MeasuredCycles >= stalledRatio*l.PredictedCycles && l.PredictedCycles > 0 {
		return fmt.Sprintf("An iteration takes %.3g cycles where its instructions need %.3g, so it is probably waiting for memory or for mispredicted branches. "+
			"Try to visit memory in order, in pieces that fit the cache, and to make branches predictable.", l.MeasuredCycles, l.PredictedCycles)
	}
	text := "The limit is that " + strings.TrimPrefix(l.Bottleneck, "scheduling: ") + "."
	isVectorized := slices.ContainsFunc(b.Remarks, func(r Remark) bool { return r.Place == l.Place && r.Pass == "vectorize" && r.Applied })
	for _, r := range b.Remarks {
		if reason, isRefusal := strings.CutPrefix(r.Message, "loop not vectorized: "); isRefusal && r.Place == l.Place && !isVectorized {
			return text + " It is not vectorized: " + reason + "."
		}
	}
	return text + " " + l.Advice
}

// explainLine names the library function that has most of a line's time, or else says how often it runs.
func (b *builder) explainLine(at Place) string {
	p := b.seen.Profile
	callees, all := map[string]int64{}, int64(0)
	for _, sample := range p.Samples {
		if own := p.OwnFrame(sample.Stack); own >= 0 && int(sample.Stack[own].Line) == at.Line && b.framePlace(sample.Stack[own]) == at {
			if all += sample.Value; own+1 < len(sample.Stack) {
				callees[p.Functions[sample.Stack[own+1].Function].Name] += sample.Value
			}
		}
	}
	text := ""
	for name, time := range callees {
		if time > all/2 {
			text = fmt.Sprintf("Most of that is in %s. ", callsTo(name))
		}
	}
	if count := b.line(at).Count; count != nil && *count > 0 {
		text += fmt.Sprintf("The line runs %s, at %s each.", diag.Count(*count, "time"), duration(float64(all)/float64(*count)))
	}
	return strings.TrimSpace(text)
}

func (b *builder) adviseOnUnused() Advice {
	lines := 0
	for _, stretch := range b.Unused {
		lines += stretch.Lines
	}
	longest := b.Unused[0]
	what := fmt.Sprintf("%s at %v", diag.Count(longest.Lines, "line"), longest.Place)
	if longest.Function != "" {
		what = fmt.Sprintf("%s at %v, which is never called", profile.ShortName(longest.Function), longest.Place)
	}
	return Advice{"coverage", longest.Place, fmt.Sprintf("Test or remove what never ran: %d of %s", lines, diag.Count(b.counted, "line")),
		"The longest stretch is " + what + "."}
}

// method says how often the program was run, and why.
func (b *builder) method() string {
	runs := b.seen.Runs
	if len(runs) == 1 {
		return "The program was run once, " + runs[0] + "."
	}
	return fmt.Sprintf("The program was run %d times, with the same arguments and standard input: %s, and %s.",
		len(runs), strings.Join(runs[:len(runs)-1], ", "), runs[len(runs)-1])
}

// Text returns the advice for a terminal.
func (o *Overview) Text() string {
	var text strings.Builder
	for i, advice := range o.Advice {
		fmt.Fprintf(&text, "%d. %s.\n", i+1, diag.Printable(advice.Title))
		if advice.Detail != "" {
			fmt.Fprintf(&text, "   %s\n", diag.Printable(advice.Detail))
		}
	}
	if len(o.Advice) == 0 {
		text.WriteString("Nothing stands out.\n")
	}
	return text.String() + "\n" + strings.Join(append([]string{o.Method}, o.Notes...), "\n") + "\n"
}

func duration(nanoseconds float64) string {
	if nanoseconds < 100 {
		return fmt.Sprintf("%.3g ns", nanoseconds)
	}
	return (&profile.Profile{Unit: "nanoseconds"}).Amount(int64(nanoseconds))
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, ".") + "."
}
