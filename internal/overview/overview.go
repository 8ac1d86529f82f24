// Package overview owns what `whet report` says of a program: its time, counts, loops and
// accuracy joined by source line, and the few things that are most worth doing.
package overview

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/machine/predict"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/profile"
	"github.com/whet-compiler/whet/internal/profile/loops"
)

// Observations are the results of a program's runs. All but the profile may be missing.
type Observations struct {
	// Directory is the one that paths are relative to, and Sources are the inputs that have lines.
	Directory string
	Sources   []string
	// Runs has the purpose of each run, such as "to count lines".
	Runs []string
	// Failure says how the timed run ended, if it failed.
	Failure string
	Notes   []string

	Profile   *profile.Profile
	Remarks   []pass.Remark
	Loops     []*loops.Loop
	Model     *predict.Report
	Gigahertz float64
	Counts    *counts.Total
	Trace     *lcov.Trace
	Accuracy  *repair.Report
}

// Overview is the page's data, and what --json prints. Shares are fractions of the time that was sampled.
type Overview struct {
	Advice []Advice `json:"advice"`
	// Runs is how many were made, and Method says what for.
	Runs    int      `json:"runs"`
	Method  string   `json:"method"`
	Failure string   `json:"failure,omitempty"`
	Notes   []string `json:"notes"`
	// Time is in nanoseconds.
	Time  int64   `json:"time"`
	Files []*File `json:"files"`
	// Model says which processor the predictions are for, and Gigahertz how fast this one ran.
	Model     string           `json:"model,omitempty"`
	Gigahertz float64          `json:"gigahertz,omitempty"`
	Loops     []Loop           `json:"loops"`
	Remarks   []Remark         `json:"remarks"`
	Findings  []repair.Finding `json:"findings"`
	// Diff holds all the findings' patches.
	Diff   string    `json:"diff"`
	Unused []Stretch `json:"never_ran"`
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// File is a source file, with the lines of which anything is known.
type File struct {
	Path  string        `json:"path"`
	Share float64       `json:"share"`
	Lines map[int]*Line `json:"lines"`
}

// Line is what is known of a source line.
type Line struct {
	// Self is its share with the libraries that it calls, and Total with all that it calls.
	Self  float64 `json:"self,omitempty"`
	Total float64 `json:"total,omitempty"`
	// Count is nil if the line has no code, or was not counted.
	Count *uint64 `json:"count,omitempty"`
	Bits  float64 `json:"bits,omitempty"`
}

// Remark is what the optimizer did with a loop, or why it did not.
type Remark struct {
	Place
	Pass    string `json:"pass"`
	Applied bool   `json:"applied"`
	Message string `json:"message"`
}

// Stretch is code that never ran.
type Stretch struct {
	Place
	LastLine int `json:"last_line"`
	// Lines counts those with code, and Function is set if it starts with one that was never called.
	Lines    int    `json:"lines"`
	Function string `json:"function,omitempty"`
}

type builder struct {
	*Overview
	seen  *Observations
	files map[string]*File
	// counted is the number of lines that have a count.
	counted int
}

// New joins observations.
func New(seen *Observations) *Overview {
	b := builder{seen: seen, files: map[string]*File{}, Overview: &Overview{
		Runs: len(seen.Runs), Failure: seen.Failure, Notes: append([]string{}, seen.Notes...), Time: seen.Profile.Total,
		Loops: []Loop{}, Remarks: []Remark{}, Findings: []repair.Finding{}, Unused: []Stretch{},
	}}
	for _, path := range seen.Sources {
		b.file(path)
	}
	for _, sampled := range seen.Profile.Lines() {
		line := b.line(b.place(sampled.File, sampled.Line))
		line.Self, line.Total = line.Self+b.share(sampled.Self), line.Total+b.share(sampled.Total)
		b.file(sampled.File).Share += b.share(sampled.Self)
	}
	b.addCounts()
	b.addFindings()
	b.addLoops()
	b.addRemarks()
	b.Files = slices.AppendSeq([]*File{}, maps.Values(b.files))
	slices.SortFunc(b.Files, func(x, y *File) int { return cmp.Or(cmp.Compare(y.Share, x.Share), cmp.Compare(x.Path, y.Path)) })
	b.Method, b.Advice = b.method(), b.advise()
	return b.Overview
}

func (b *builder) share(time int64) float64 { return float64(time) / float64(max(b.Time, 1)) }

func (b *builder) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(b.seen.Directory, path)
}

// place spells a path in one way, since each part of whet has its own.
func (b *builder) place(path string, line int) Place {
	return Place{profile.ShortPath(b.seen.Directory, b.absolute(path)), line}
}

func (b *builder) file(path string) *File {
	path = b.place(path, 0).File
	if b.files[path] == nil {
		b.files[path] = &File{Path: path, Lines: map[int]*Line{}}
	}
	return b.files[path]
}

func (b *builder) line(at Place) *Line {
	lines := b.file(at.File).Lines
	if lines[at.Line] == nil {
		lines[at.Line] = new(Line)
	}
	return lines[at.Line]
}

func (b *builder) addCounts() {
	if b.seen.Trace == nil {
		return
	}
	for _, traced := range b.seen.Trace.Files() {
		section := b.seen.Trace.Combined(traced)
		uncalled := map[uint32]string{}
		for _, function := range section.Functions {
			if function.Count == 0 {
				uncalled[function.Line] = demangle.Filter(function.Name, demangle.NoParams)
			}
		}
		isOpen := false
		for _, counted := range section.Lines {
			at := b.place(traced.Path, int(counted.Number))
			b.line(at).Count = &counted.Count
			if counted.Count == 0 && (!isOpen || uncalled[counted.Number] != "") {
				b.Unused = append(b.Unused, Stretch{Place: at, Function: uncalled[counted.Number]})
			}
			if isOpen = counted.Count == 0; isOpen {
				last := &b.Unused[len(b.Unused)-1]
				last.LastLine, last.Lines = at.Line, last.Lines+1
			}
		}
		b.counted += len(section.Lines)
	}
	slices.SortStableFunc(b.Unused, func(x, y Stretch) int { return y.Lines - x.Lines })
}

func (b *builder) addFindings() {
	if b.seen.Accuracy == nil {
		return
	}
	b.Diff = b.seen.Accuracy.Diff
	for _, finding := range b.seen.Accuracy.Findings {
		at := b.place(finding.File, finding.Line)
		line := b.line(at)
		finding.File, line.Bits = at.File, max(line.Bits, finding.Bits)
		b.Findings = append(b.Findings, finding)
	}
}

// addRemarks keeps those about loops in the user's files, once for all inlined copies.
func (b *builder) addRemarks() {
	isAdded := map[Remark]bool{}
	for _, made := range b.seen.Remarks {
		remark := Remark{b.place(made.Position.File, made.Position.Line), made.Pass, made.Applied, made.Message}
		if made.Pass != "inline" && remark.Line > 0 && b.files[remark.File] != nil && !isAdded[remark] {
			isAdded[remark], b.Remarks = true, append(b.Remarks, remark)
		}
	}
	// The vectorizer's says most about a loop's speed.
	rank := map[string]int{"vectorize": -1}
	slices.SortStableFunc(b.Remarks, func(x, y Remark) int { return rank[x.Pass] - rank[y.Pass] })
}
