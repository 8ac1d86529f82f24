package driver

import (
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/optimize"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt"
)

// OptimizeBril runs the passes on a linked program, or the whole pipeline if there are none.
func OptimizeBril(p *bril.Program, passes []string) (*bril.Program, error) {
	unit, err := toir.ForBril(p)
	if err != nil {
		return nil, err
	}
	p, _, err = optimize.Run(unit, opt.Options{Optimize: true, Passes: passes})
	return p, err
}

// translateBril returns a module for native code.
func (s *Session) translateBril(u *unit, text string) (*ir.Module, error) {
	p, err := s.linkBril(u.input.Name(), text)
	if err != nil {
		return nil, err
	}
	if u.countsPath != "" && p.Source.IsJSON {
		return nil, problem("%s is JSON, and coverage needs the lines of Bril's text form", u.input.Name()).WithHint("`whet bril text` converts it")
	}
	module, err := toir.Native(p, u.countsPath != "")
	if err != nil {
		return nil, err
	}
	return module, s.addCounters(u, module)
}

// optimizeBril gives Bril in place of the IR's text.
func (s *Session) optimizeBril(u *unit) ([]byte, error) {
	p, err := s.loadBril(u.input)
	if err != nil {
		return nil, err
	}
	translated, err := toir.ForBril(p)
	if err != nil {
		return nil, err
	}
	if u.withHistory {
		s.recordHistory(u, translated.Module)
	}
	if p, u.remarks, err = optimize.Run(translated, s.optimizerOptions(u)); err != nil {
		return nil, err
	}
	p.Functions = slices.DeleteFunc(p.Functions, func(f *bril.Function) bool {
		return s.options.Function != "" && s.options.Function != f.Name
	})
	p.Respell()
	return []byte(p.Text()), nil
}
