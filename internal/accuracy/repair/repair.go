// Package repair owns the study of a running program's accuracy, from its
// modules to a report with patches. docs/program-accuracy.md gives the design.
package repair

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/judge"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/accuracy/patch"
	"github.com/whet-compiler/whet/internal/accuracy/probe"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/parallel"
	"github.com/whet-compiler/whet/internal/target"
)

// DefaultMinBits is the loss above which an expression is reported.
const DefaultMinBits = 10

// Unit identifies one of a program's modules.
type Unit struct {
	Index int
	// HasSource says that clang has just made it, and it did not come as IR.
	IsDevice, HasSource bool
}

// Ending is how a run ended.
type Ending struct {
	// Failure is as in Report. IsInterrupted says that someone stopped it, and so wants no other run.
	Failure       string
	IsInterrupted bool
	// Time is the processor's.
	Time time.Duration
}

// Program is what is studied.
type Program interface {
	// Build compiles it, and gives instrument each module before anything else is done to it, perhaps several at once.
	Build(instrument func(Unit, *ir.Module) error) error
	// Run runs what was built, with the same arguments and input each time, and with probe.PathVariable set.
	Run(records string) (Ending, error)
	// Compiles reports whether its sources still do with some changes.
	Compiles(changes []patch.Change) bool
}

// Options say how a program is studied.
type Options struct {
	MinBits float64
	// OnlyMeasure leaves out the repairs.
	OnlyMeasure bool
	Target      target.Target
	// Reassociates says that the program is compiled with leave to regroup its sums.
	Reassociates bool
	// Records is the path of a temporary file.
	Records string
	// IsCXX and IsCUDA say that some source is.
	IsCXX, IsCUDA bool
}

// module is what the first run shows of a unit.
type module struct {
	Unit
	*lift.Lifted
	observed probe.Observed
}

type study struct {
	Options
	program Program
	judge   *judge.Judge
	sources *patch.Sources
	modules []*module
	report  Report

	expressions []*expression
	sums        []*suspect
	totals      []*suspect
}

// Study runs a program, and a second time in higher precision if there is something to confirm.
func Study(program Program, options Options) (*Report, error) {
	if _, err := native.LoadMPFR(); err != nil {
		return nil, err
	}
	s := &study{
		Options: options, program: program, report: Report{Findings: []Finding{}},
		sources: &patch.Sources{IsCXX: options.IsCXX, IsCUDA: options.IsCUDA, Untrusted: map[*lift.Function]bool{}},
	}
	ending, err := s.observe()
	if err != nil {
		return nil, err
	}
	s.report.Failure = ending.Failure
	steps := []func() error{s.diagnose}
	if !ending.IsInterrupted {
		// An ill-conditioned formula is worth a search only once its inputs are known to be exact.
		steps = append(steps, func() error { return s.mend(false) }, s.confirm, func() error { return s.mend(true) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	s.conclude()
	return &s.report, nil
}

// run builds the program with the probes that add gives each module, runs it, and fills in the plan.
func (s *study) run(plan *probe.Plan, add func(Unit, *lift.Lifted)) (Ending, error) {
	var mutex sync.Mutex
	if err := s.program.Build(func(unit Unit, m *ir.Module) error {
		lifted, err := lift.Module(m, s.Target)
		if err == nil {
			mutex.Lock()
			defer mutex.Unlock()
			add(unit, lifted)
		}
		return err
	}); err != nil {
		return Ending{}, err
	}
	if err := plan.Create(s.Records); err != nil {
		return Ending{}, err
	}
	s.report.Runs++
	ending, err := s.program.Run(s.Records)
	if err != nil {
		return ending, err
	}
	s.report.Seconds = append(s.report.Seconds, ending.Time.Seconds())
	return ending, plan.Read(s.Records)
}

func (s *study) observe() (Ending, error) {
	plan, modules := new(probe.Plan), map[Unit]*module{}
	ending, err := s.run(plan, func(unit Unit, lifted *lift.Lifted) {
		modules[unit] = &module{unit, lifted, plan.Observe(lifted, unit.IsDevice)}
	})
	s.modules = slices.SortedFunc(maps.Values(modules), func(a, b *module) int {
		if a.Index == b.Index && a.IsDevice {
			return 1
		}
		return cmp.Or(a.Index-b.Index, -1)
	})
	return ending, err
}

// diagnose finds the suspects.
func (s *study) diagnose() (err error) {
	var ran []instance
	for _, m := range s.modules {
		for i, site := range m.Sites {
			s.sources.Untrusted[site.Function] = !m.HasSource && !site.Function.IsAsWritten
			if samples := m.observed.Sites[i]; samples != nil && samples.Executions > 0 {
				ran = append(ran, instance{module: m, site: i})
			}
		}
		s.findSums(m)
		s.findTotals(m)
	}
	s.report.Expressions += len(ran)
	judges := make([]*judge.Judge, max(1, parallel.Workers(len(ran))))
	for i := range judges {
		if judges[i], err = judge.New(s.MinBits); err != nil {
			return err
		}
	}
	s.judge = judges[0]
	losses := make([][]*judge.Loss, len(ran))
	if err := parallel.Each(len(judges), len(ran), func(worker, i int) (err error) {
		site := ran[i].module.Sites[ran[i].site]
		defer parallel.Recover(&err, func() string { return "while judging an expression in " + site.Function.Name })
		losses[i] = judges[worker].Examine(site, ran[i].module.observed.Sites[ran[i].site])
		return nil
	}); err != nil {
		return err
	}
	for i, each := range ran {
		for _, each.Loss = range losses[i] {
			s.addInstance(each)
		}
	}
	return nil
}

// confirm is the run in higher precision, in which the repairs found so far are in place.
func (s *study) confirm() error {
	if len(s.expressions)+len(s.sums)+len(s.totals) == 0 {
		return nil
	}
	plan := &probe.Plan{Confirming: true}
	_, err := s.run(plan, func(unit Unit, lifted *lift.Lifted) {
		var watched []*instance
		var watches []probe.Watch
		for _, e := range s.expressions {
			for _, each := range e.instances {
				if each.module.Unit == unit {
					watched, watches = append(watched, each), append(watches, e.watch(each))
				}
			}
		}
		sums, sumIndices := tallied(s.sums, unit)
		totals, totalIndices := tallied(s.totals, unit)
		observed := plan.Confirm(lifted, unit.IsDevice, watches, sumIndices, totalIndices)
		for i, each := range totals {
			each.precise = observed.Totals[i]
		}
		for i, each := range watched {
			each.precise = observed.Sites[i]
		}
		for i, each := range sums {
			each.precise = observed.Sums[i]
		}
	})
	return err
}

// suspect is a module's running sum that may lose too much, or its total that has left the format's range.
type suspect struct {
	module *module
	index  int
	// precise is from the run in higher precision.
	precise *probe.Tally
}

// tallied returns the suspects in a unit, and their indices there.
func tallied(all []*suspect, unit Unit) (own []*suspect, indices []int) {
	for _, each := range all {
		if each.module.Unit == unit {
			own, indices = append(own, each), append(indices, each.index)
		}
	}
	return own, indices
}

// verdict is a finding on its way to the report.
type verdict struct {
	Finding
	patch *patch.Patch
}

// conclude keeps the patches that go together and compile, and orders the findings.
func (s *study) conclude() {
	verdicts := s.judgeExpressions()
	verdicts = slices.Concat(verdicts, s.judgeSums(verdicts), s.judgeTotals())
	slices.SortStableFunc(verdicts, func(a, b *verdict) int {
		return cmp.Or(cmp.Compare(b.Bits, a.Bits), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	patches := s.choosePatches(verdicts, false)
	if len(patches) > 0 && !s.program.Compiles(patch.Apply(patches...)) {
		patches = s.choosePatches(verdicts, true)
	}
	for _, v := range verdicts {
		if v.patch != nil {
			v.Fix.Code, v.Fix.Diff = v.patch.Code, diff(v.patch)
		}
		s.report.Findings = append(s.report.Findings, v.Finding)
	}
	s.report.Diff = diff(patches...)
	s.report.IsRooted = slices.ContainsFunc(patch.Apply(patches...), func(change patch.Change) bool { return change.IsRooted })
}

func (s *study) choosePatches(verdicts []*verdict, compilesEach bool) (patches []*patch.Patch) {
	for _, v := range verdicts {
		switch {
		case v.patch == nil:
		case slices.ContainsFunc(patches, v.patch.Conflicts):
			v.patch, v.Fix.Obstacle = nil, "another patch changes the same code"
		case compilesEach && !s.program.Compiles(patch.Apply(append(patches, v.patch)...)):
			v.patch, v.Fix.Obstacle = nil, "it does not compile there as it stands"
		default:
			patches = append(patches, v.patch)
		}
	}
	return patches
}

func diff(patches ...*patch.Patch) (text string) {
	for _, change := range patch.Apply(patches...) {
		text += change.Diff
	}
	return text
}
