package driver

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/predict"
)

// ModelChoice says which processor model to use: the one in File if that is
// set, else the built-in one for CPU, which may be HostCPU.
type ModelChoice struct{ CPU, File string }

// PredictOptions say what to predict, and for which processor.
type PredictOptions struct {
	ModelChoice
	Lines         []listing.Span
	IgnoreUnknown bool
}

// Predict reports on the loops of assembly files, and on the inner loops of what
// other inputs compile to. For those the session must write line tables.
func (s *Session) Predict(tasks []Task, options PredictOptions) (*predict.Report, error) {
	tasks = slices.Clone(tasks)
	for i := range tasks {
		// The preprocessor would drop the markers and move the lines.
		if tasks[i].Language.Kind == Assembly {
			tasks[i].Language, _ = LanguageNamed("s")
		}
	}
	results, err := s.Compile(tasks, ToAssembly)
	if err != nil {
		return nil, err
	}
	var report *predict.Report
	for _, result := range results {
		l, err := findLoops(result, options.Lines)
		if err != nil {
			return nil, err
		}
		if report == nil {
			m, err := s.loadModel(options.ModelChoice, l.Syntax.Architecture())
			if err != nil {
				return nil, err
			}
			report = predict.NewReport(m)
		}
		if err := report.Add(l, options.IgnoreUnknown); err != nil {
			return nil, err
		}
	}
	for i := range report.Loops {
		report.Loops[i].Function = SourceName(report.Loops[i].Function)
	}
	return report, nil
}

func findLoops(result Result, lines []listing.Span) (*listing.Listing, error) {
	if result.Input.Language.Kind == Assembly {
		return listing.Read(result.Input.Name(), string(result.Output), lines)
	}
	return listing.InnermostLoops(result.Input.Name()+" (as assembly)", string(result.Output)), nil
}

func (s *Session) loadModel(choice ModelChoice, architecture machine.Architecture) (*model.Model, error) {
	if choice.File != "" {
		text, err := s.read(Input{Path: choice.File})
		if err != nil {
			return nil, err
		}
		return model.Read(choice.File, text)
	}
	cpu, err := s.findModel(choice.CPU, architecture)
	if err != nil {
		return nil, err
	}
	return cpu.Load()
}

// findModel takes the newest processor of an architecture, and says so, if the host is asked for and will not do.
func (s *Session) findModel(name string, architecture machine.Architecture) (model.CPU, error) {
	if name == HostCPU {
		host, known := model.Host()
		if known && (architecture == "" || architecture == host.Architecture) {
			return host, nil
		}
		name = choose(architecture == machine.AArch64, "neoverse-v2", "znver4")
		say(s.streams.Err, fmt.Sprintf("whet: no model of this machine fits the input, so using %s; choose another with --cpu", name))
	}
	return model.Find(name)
}

// ModelText returns the whole text of a built-in model.
func (s *Session) ModelText(name string) (string, error) {
	cpu, err := s.findModel(name, "")
	return cpu.Text(), err
}
