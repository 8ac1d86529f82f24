// Package opt owns the optimizer's pipeline and runs it. The passes are in its subpackages.
package opt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/parallel"
	"github.com/whet-compiler/whet/internal/target"
)

// Pass is a row of the pass table. It has either Func or Module.
type Pass struct {
	Name, Summary string
	Func          pass.Func
	Module        pass.Module
	// CalleesFirst says that it reads other functions' bodies, or writes
	// attributes that others read.
	CalleesFirst bool
	// MachineOnly says that it deals in bytes or operations that an interpreted target lacks.
	MachineOnly bool
}

// Passes returns the pass table.
func Passes() []Pass { return passes }

// Options say how to optimize.
type Options struct {
	Target target.Target
	// Optimize chooses the -O2 pipeline over the -O0 one.
	Optimize bool
	// Passes, if not empty, replaces the pipeline.
	Passes []string
	// Verify checks the IR after every pass.
	Verify  bool
	Remarks bool
	// Limit, if positive, skips all but that many runs of a pass, in a fixed order.
	Limit int
	// Observe is called after each run of a pass, for each function that it covered.
	Observe func(pass string, f *ir.Func, changed bool)
}

// Run optimizes a module, and returns any remarks in source order.
func Run(m *ir.Module, options Options) ([]pass.Remark, error) {
	steps, err := plan(options)
	if err != nil {
		return nil, err
	}
	r := &runner{Options: options, module: m, workers: make([]worker, parallel.Workers(len(m.Funcs())))}
	if options.Limit > 0 || options.Observe != nil {
		r.workers = r.workers[:1]
	}
	for i := range r.workers {
		r.workers[i] = worker{runner: r, idleAt: make([]int, len(passes)), context: pass.Context{Target: options.Target, WantRemarks: options.Remarks}}
	}
	for len(steps) > 0 && err == nil {
		n := slices.IndexFunc(steps, func(s plannedStep) bool { return s.Module != nil })
		switch n {
		case 0:
			err, n = r.workers[0].runModule(steps[0].Pass), 1
		case -1:
			err, n = r.runFuncs(steps), len(steps)
		default:
			err = r.runFuncs(steps[:n])
		}
		steps = steps[n:]
	}
	return r.remarks(), err
}

// plannedStep is a step with its passes looked up.
type plannedStep struct {
	*Pass
	index int
	then  []plannedStep
}

func plan(options Options) ([]plannedStep, error) {
	steps := unoptimized
	if options.Optimize {
		steps = optimized
		if options.Target.IsInterpreted() {
			steps = interpreted
		}
	}
	if len(options.Passes) > 0 {
		steps = run(options.Passes...)
	}
	for _, p := range passes {
		if p.MachineOnly && slices.Contains(options.Passes, p.Name) && options.Target.IsInterpreted() {
			return nil, &diag.Error{Message: fmt.Sprintf("the pass %s is only for native code", p.Name)}
		}
	}
	return resolve(steps)
}

func resolve(steps []step) ([]plannedStep, error) {
	planned := make([]plannedStep, len(steps))
	for i, s := range steps {
		index := slices.IndexFunc(passes, func(p Pass) bool { return p.Name == s.name })
		if index < 0 {
			return nil, unknownPass(s.name)
		}
		then, err := resolve(s.then)
		if err != nil {
			return nil, err
		}
		planned[i] = plannedStep{&passes[index], index, then}
	}
	return planned, nil
}

func unknownPass(name string) error {
	var names []string
	for _, p := range passes {
		names = append(names, p.Name)
	}
	return &diag.Error{Message: fmt.Sprintf("there is no pass %q", name), Hint: "the passes are " + strings.Join(names, ", ")}
}

type runner struct {
	Options
	module  *ir.Module
	workers []worker
	runs    int
	// recursive holds the functions that could reach themselves when the callees-first passes began.
	recursive map[*ir.Func]bool
}

func (r *runner) remarks() []pass.Remark {
	var all []pass.Remark
	for i := range r.workers {
		all = append(all, r.workers[i].context.Remarks...)
	}
	slices.SortFunc(all, func(a, b pass.Remark) int {
		return cmp.Or(cmp.Compare(a.Position.File, b.Position.File), cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column), cmp.Compare(a.Function, b.Function),
			cmp.Compare(a.Pass, b.Pass), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(all)
}

// allowed counts one run of a pass against the limit.
func (r *runner) allowed() bool {
	if r.Limit <= 0 {
		return true
	}
	r.runs++
	return r.runs <= r.Limit
}

// worker is one goroutine's state.
type worker struct {
	*runner
	context pass.Context
	running *Pass
	// version counts changes to the current function, and idleAt holds, by
	// pass, the version in which it last found nothing to do.
	version int
	idleAt  []int

	pool    ir.Pool
	buffers analysis.Buffers
}

func (w *worker) runModule(p *Pass) (err error) {
	defer parallel.Recover(&err, func() string { return "in pass " + p.Name })
	if !w.allowed() {
		return nil
	}
	w.running = p
	changed := p.Module(&w.context, w.module)
	for _, f := range w.module.Funcs() {
		w.report(f, changed)
	}
	return nil
}

func (w *worker) runFunc(steps []plannedStep, f *ir.Func) (err error) {
	defer parallel.Recover(&err, func() string { return fmt.Sprintf("in pass %s on function %s", w.running.Name, f.Name()) })
	w.version++
	f.Borrow(&w.pool)
	w.buffers.Lend(f)
	w.runSteps(steps, f)
	w.buffers.TakeBack(f)
	// Whoever asks for single passes may hold on to instructions.
	if w.Optimize && len(w.Passes) == 0 {
		f.Compact(&w.pool)
	}
	f.Borrow(nil)
	return nil
}

func (w *worker) runSteps(steps []plannedStep, f *ir.Func) {
	for _, s := range steps {
		if w.idleAt[s.index] == w.version || !w.allowed() {
			continue
		}
		w.running = s.Pass
		changed := s.Func(&w.context, f)
		w.report(f, changed)
		w.buffers.Recycle()
		if !changed {
			w.idleAt[s.index] = w.version
			continue
		}
		w.version++
		w.runSteps(s.then, f)
	}
}

func (w *worker) report(f *ir.Func, changed bool) {
	if w.Observe != nil {
		w.Observe(w.running.Name, f, changed)
	}
	if w.Verify {
		if err := verify.Func(f); err != nil {
			panic(err)
		}
	}
}
