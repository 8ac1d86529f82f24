package driver

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/report"
)

// SourceName returns a symbol's name as the source spells it.
func SourceName(symbol string) string { return demangle.Filter(symbol) }

// isChosen reports whether Options.Function selects a function: by its symbol, its
// declaration, or its name with or without scopes and template arguments.
func (s *Session) isChosen(symbol string) bool {
	wanted := s.options.Function
	if wanted == "" || wanted == symbol || wanted == SourceName(symbol) {
		return true
	}
	bare := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
	return wanted == bare || strings.HasSuffix(bare, "::"+wanted) || wanted == demangle.Filter(symbol, demangle.NoParams)
}

// Inspect compiles tasks to the IR of the chosen functions, and on request records what each pass does to them.
func (s *Session) Inspect(tasks []Task, withHistory bool) ([]Result, error) {
	tasks = slices.Clone(tasks)
	for i := range tasks {
		tasks[i].withHistory = withHistory
	}
	results, err := s.Compile(tasks, ToIR)
	if err != nil || s.options.Function == "" {
		return results, err
	}
	if !slices.ContainsFunc(results, func(r Result) bool { return len(r.Output) > 0 || len(r.Histories) > 0 }) {
		failure := problem("there is no function %s", s.options.Function)
		if !withHistory && s.options.Optimize {
			failure.Message += " after optimization"
			failure.Hint = "if it was inlined into all its callers, --html still shows it"
		}
		return nil, failure
	}
	return results, nil
}

// printIR returns the module, or only the chosen functions.
func (s *Session) printIR(module *ir.Module) []byte {
	if s.options.Function == "" {
		return []byte(irtext.Module(module))
	}
	var texts []string
	for _, f := range module.Funcs() {
		if s.isChosen(f.Name()) {
			texts = append(texts, irtext.Func(f))
		}
	}
	return []byte(strings.Join(texts, "\n"))
}

// recordHistory starts a history for each chosen function, and has the unit's passes add to them.
func (s *Session) recordHistory(u *unit, module *ir.Module) {
	histories := map[*ir.Func]*report.History{}
	historyOf := func(f *ir.Func) *report.History {
		history, seen := histories[f]
		if !seen && s.isChosen(f.Name()) {
			history = &report.History{File: u.input.Name(), Symbol: f.Name(), Name: SourceName(f.Name())}
			u.histories = append(u.histories, history)
		}
		histories[f] = history
		return history
	}
	u.observe = func(pass string, f *ir.Func, changed bool) {
		switch history := historyOf(f); {
		case history == nil:
		case changed:
			history.Record(pass, irtext.Func(f))
		default:
			history.RecordIdle(pass)
		}
	}
	for _, f := range module.Funcs() {
		u.observe("input", f, true)
	}
}
