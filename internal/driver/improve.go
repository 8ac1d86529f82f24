package driver

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/accuracy/search"
	"github.com/whet-compiler/whet/internal/fpcore"
	"github.com/whet-compiler/whet/internal/parallel"
	"github.com/whet-compiler/whet/internal/report"
)

// ImproveOptions say what `whet improve` is to find and report.
type ImproveOptions struct {
	search.Options
	// Pre holds further preconditions, and Format, unless 0, overrides the precision.
	Pre    []string
	Format expr.Format
	// Language, if set, is that of each program's code.
	Language string
	// Samples keeps the points for the page, and Timings the phases' times.
	Samples, Timings bool
}

// Study is what became of one problem.
type Study struct {
	Report *report.Formula
	// Best and Frontier are its programs, for output.
	Best     emit.Function
	Frontier []emit.Function
	Err      error
}

// NamesProgram reports whether an argument of `whet improve` is a program's file. One that is missing
// counts if its name is a source's and could hardly be a formula, as p.a*q.c could.
func NamesProgram(arg string) bool {
	language, isKnown := LanguageOf(arg)
	if !isKnown || language.Kind == FPCore {
		return false
	}
	_, err := os.Stat(arg)
	isSource := language.Kind == Source || language.Kind == LLVMText || language.Kind == Bitcode
	return err == nil || isSource && regexp.MustCompile(`^(\.*/|[\w-]+/)*[\w-]+\.[\w+]+$`).MatchString(arg)
}

// FormulaFiles returns the arguments of `whet improve` that name files. The others are formulas.
func FormulaFiles(args []string) (inputs []Input) {
	for _, arg := range args {
		language, _ := LanguageOf(arg)
		info, statError := os.Stat(arg)
		exists := statError == nil && (!info.IsDir() || strings.Contains(arg, "/"))
		if arg == StandardStream || exists || language.Kind == FPCore {
			inputs = append(inputs, Input{Path: arg, Language: language})
		}
	}
	return inputs
}

// ReadFormulas returns the cores that arguments spell out or name. Files is what FormulaFiles returned.
func (s *Session) ReadFormulas(args []string, files []Input) (cores []*fpcore.Core, err error) {
	for _, arg := range args {
		name, text, isCore := "<formula>", strings.TrimSpace(arg), false
		if i := slices.IndexFunc(files, func(file Input) bool { return file.Path == arg }); i >= 0 {
			if text, err = s.read(files[i]); err != nil {
				return nil, err
			}
			name, isCore = files[i].Name(), files[i].Language.Kind == FPCore
		}
		if isCore || fpcore.IsFPCore(text) {
			cores = append(cores, fpcore.Read(name, text)...)
		} else {
			cores = append(cores, fpcore.ReadInfix(name, text))
		}
	}
	return cores, nil
}

// Improve studies problems side by side. It calls each with the results in order, as soon as they are known.
func Improve(cores []*fpcore.Core, options ImproveOptions, each func(Study) error) error {
	if _, err := native.LoadMPFR(); err != nil {
		return err
	}
	for _, core := range cores {
		if options.Format != 0 {
			core.SetFormat(options.Format)
		}
		for _, condition := range options.Pre {
			if err := core.Require("--pre", condition); err != nil {
				return err
			}
		}
	}
	var mutex sync.Mutex
	studies, next := make([]*Study, len(cores)), 0
	return parallel.Each(parallel.Workers(len(cores)), len(cores), func(_, i int) error {
		name := cmp.Or(cores[i].Name, cores[i].Identifier, fmt.Sprintf("formula %d", i+1))
		result, err := study(cores[i], name, options)
		if err != nil {
			result = Study{
				Report: &report.Formula{Name: name, Verdict: report.Failed, Error: err.Error()},
				Best:   emit.Function{Comment: []string{name + ": failed"}, Verbatim: cores[i].Text()},
				Err:    err,
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		for studies[i] = &result; next < len(cores) && studies[next] != nil; next++ {
			if err := each(*studies[next]); err != nil {
				return err
			}
		}
		return nil
	})
}

func study(core *fpcore.Core, name string, options ImproveOptions) (_ Study, err error) {
	defer parallel.Recover(&err, func() string { return "while improving " + name })
	problem, err := core.Problem()
	if err != nil {
		return Study{}, err
	}
	if core.Name == "" && core.Identifier == "" {
		name = emit.Excerpt(problem.Body, problem.Variables)
	}
	result, err := search.Improve(&problem.Problem, options.Options)
	if err != nil {
		return Study{}, core.Errorf("%v", err)
	}
	return describer{core, problem, result, options}.study(name)
}
