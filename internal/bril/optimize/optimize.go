// Package optimize owns the way from Bril to better Bril, through the shared IR and passes.
package optimize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/fromir"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/parallel"
)

// Run optimizes a unit, which it uses up. It supplies the options' target.
func Run(unit toir.Unit, options opt.Options) (p *bril.Program, remarks []pass.Remark, err error) {
	defer parallel.Recover(&err, func() string { return "while writing Bril" })
	var form fromir.Options
	if len(options.Passes) > 0 {
		options.Optimize = false
	}
	options.Passes = slices.DeleteFunc(slices.Clone(options.Passes), func(name string) bool {
		if name == opt.ToSSA || name == opt.FromSSA {
			form.SSA = name == opt.ToSSA
			return true
		}
		return false
	})
	options.Target, form.Optimize, form.Moved = fromir.Target{}, options.Optimize, options.Optimize || len(options.Passes) > 0
	if form.Moved {
		if remarks, err = opt.Run(unit.Module, options); err != nil {
			return nil, nil, err
		}
	}
	p, err = fromir.Program(unit, form)
	return p, remarks, err
}
