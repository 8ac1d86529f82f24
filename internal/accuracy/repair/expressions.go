package repair

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/judge"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/accuracy/patch"
	"github.com/whet-compiler/whet/internal/accuracy/probe"
	"github.com/whet-compiler/whet/internal/accuracy/search"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/parallel"
)

// instance is a loss in one copy of the code. A template or a header may have several.
type instance struct {
	*judge.Loss
	module *module
	site   int
	// precise is from the run in higher precision.
	precise *probe.Samples
}

// expression is a place in the source that loses accuracy.
type expression struct {
	// instances starts with the one that is searched on, which has the narrowest format.
	instances []*instance
	binding   *patch.Binding
	// isLiteral marks the leaves that stand in formulas as numbers.
	isLiteral []bool
	// repair is in the first instance's graph, and isWidened says that it only computes in double.
	repair    patch.Replacement
	isWidened bool
}

func (s *study) addInstance(found instance) {
	root := found.Root
	i := slices.IndexFunc(s.expressions, func(e *expression) bool {
		other := e.instances[0].Root
		return other == root || root.Place.Line > 0 && other.Place == root.Place && other.Op == root.Op && e.instances[0].Site.Function != found.Site.Function
	})
	if i < 0 {
		i, s.expressions = len(s.expressions), append(s.expressions, new(expression))
	}
	e := s.expressions[i]
	// A value that several sites use is blamed by each.
	if slices.ContainsFunc(e.instances, func(other *instance) bool { return other.Root == root }) {
		return
	}
	e.instances = append(e.instances, &found)
	slices.SortStableFunc(e.instances, func(a, b *instance) int { return int(a.Format - b.Format) })
	first := e.instances[0]
	e.binding, e.isLiteral = s.sources.Bind(first.Site.Function, first.Root, first.Leaves), nil
	for _, leaf := range first.Leaves {
		// Identities are about small whole numbers and halves. Any other constant stands for itself, and keeps its spelling.
		isRound := leaf.Number*4 == float64(int32(leaf.Number*4))
		e.isLiteral = append(e.isLiteral, leaf.Kind == lift.Constant && (leaf.Number == 1 || isRound && e.binding.IsLiteral(leaf)))
	}
}

// widest is the format that a repair computes in.
func (in *instance) widest() expr.Format {
	widest := in.Root.Format
	for _, t := range slices.Concat(in.Terms, in.Leaves) {
		widest = max(widest, t.Format)
	}
	return widest
}

// isAlike reports whether an instance has the same formula as the first.
func (e *expression) isAlike(other *instance) bool {
	first, g := e.instances[0], expr.NewGraph(expr.Binary64)
	return len(other.Leaves) == len(first.Leaves) && e.nodes(first, g)[first.Root] == e.nodes(other, g)[other.Root]
}

func (e *expression) nodes(in *instance, g *expr.Graph) map[*lift.Term]*expr.Node {
	names := e.binding.Variables()
	return in.Nodes(g, func(i int) *expr.Node {
		leaf := in.Leaves[i]
		if e.isLiteral[i] {
			return g.Float(leaf.Number)
		}
		for k, earlier := range in.Leaves[:i] {
			if !e.isLiteral[k] && leaf.Kind == lift.Constant && leaf.IsSameAs(earlier) && names[k] == names[i] {
				return g.Variable(k)
			}
		}
		return g.Variable(in.Twin(i, in.Rows))
	})
}

// problem returns an instance's formula, with what the tests before it and the forms of its leaves say of its domain.
func (e *expression) problem(in *instance, format expr.Format) (*expr.Problem, map[*lift.Term]*expr.Node) {
	g := expr.NewGraph(format)
	nodes, pre := e.nodes(in, g), g.Named("TRUE")
	for _, leaf := range in.Leaves {
		if leaf.Kind > lift.Constant && leaf.IsNeverNegative() {
			pre = pre.Apply(expr.And, g.Int(0).Apply(expr.LessEqual, nodes[leaf]))
		}
	}
	var side func(t *lift.Term) *expr.Node
	side = func(t *lift.Term) *expr.Node {
		switch {
		case t.Kind == lift.Constant:
			return g.Float(t.Number)
		case t.Op == expr.Fabs && side(t.Args[0]) != nil:
			return side(t.Args[0]).Abs()
		case slices.Contains(in.Leaves, t):
			return nodes[t]
		}
		return nil
	}
	for guard := in.Root.Guard; guard != nil; guard = guard.Before {
		if left, right := side(guard.Left), side(guard.Right); left != nil && right != nil && relation(guard.Cond, left, right) != nil {
			pre = pre.Apply(expr.And, relation(guard.Cond, left, right))
		}
	}
	return &expr.Problem{Variables: e.binding.Variables(), Graph: g, Body: nodes[in.Root], Spec: nodes[in.Root], Pre: pre}, nodes
}

// relation returns nil for a condition that says nothing of the order.
func relation(cond ir.Cond, x, y *expr.Node) *expr.Node {
	switch cond &^ ir.Unordered {
	case ir.FOLT:
		return x.Apply(expr.Less, y)
	case ir.FOLE:
		return x.Apply(expr.LessEqual, y)
	case ir.FOGT, ir.FOGE:
		return relation(cond.Swapped(), y, x)
	case ir.FONE:
		return x.Apply(expr.Equal, y).Apply(expr.Not)
	}
	return nil
}

// use gathers the inputs of the instances in a format.
func (s *study) use(e *expression, format expr.Format) search.Use {
	const maxRows = 192
	use := search.Use{Cycles: func(formula *expr.Node) float64 { return s.cycles(formula, nil) }}
	var rows [][]float64
	for _, in := range e.instances {
		if in.widest() == e.instances[0].widest() && e.isAlike(in) {
			rows = append(rows, in.Rows...)
		}
	}
	for i, row := range rows {
		if i%(len(rows)/maxRows+1) == 0 || i >= len(rows)-8 {
			use.Observed = append(use.Observed, slices.Clone(row))
			for k, x := range row {
				use.Observed[len(use.Observed)-1][k] = format.Round(x)
			}
		}
	}
	for i, leaf := range e.instances[0].Leaves {
		if leaf.Kind == lift.Constant {
			use.Fixed |= 1 << i
		}
	}
	return use
}

// otherFormat returns the format in which the same source is compiled too, or 0.
func (s *study) otherFormat(root *lift.Term) expr.Format {
	for _, m := range s.modules {
		for _, site := range m.Sites {
			for _, t := range site.Terms {
				if t.Place == root.Place && t.Place.Line > 0 && t.Kind == root.Kind && t.Op == root.Op && t.Format != root.Format {
					return t.Format
				}
			}
		}
	}
	return 0
}

// mend searches for repairs, of the unstable formulas or of the ill-conditioned ones whose inputs are exact.
func (s *study) mend(illConditioned bool) error {
	if s.OnlyMeasure {
		return nil
	}
	var jobs []func() error
	for _, e := range s.expressions {
		if first := e.instances[0]; first.IsIllConditioned == illConditioned && (!illConditioned || s.compare(first, nil).isConfirmed()) {
			mayWiden := first.Format == expr.Binary32 && !e.binding.IsGeneric() && s.otherFormat(first.Root) == 0
			jobs = append(jobs, func() (err error) {
				defer parallel.Recover(&err, func() string { return fmt.Sprintf("while repairing an expression in %s", first.Site.Function.Name) })
				return s.search(e, mayWiden)
			})
		}
	}
	return parallel.Each(parallel.Workers(len(jobs)), len(jobs), func(_, i int) error { return jobs[i]() })
}

func (s *study) search(e *expression, mayWiden bool) error {
	// A repair that adds more to the cost than this is no longer what a colleague would write.
	const plainGrowth, maxGrowth = 24, 60
	first := e.instances[0]
	problem, nodes := e.problem(first, first.widest())
	mended, err := s.mendInEveryFormat(e)
	if err != nil {
		return err
	}
	growth := math.MaxInt
	if mended.Formula != nil {
		growth = mended.Formula.Cost() - problem.Body.Cost()
	}
	if mayWiden && (!mended.IsPlain || growth > plainGrowth) {
		if isEnough, err := s.widen(e); isEnough || err != nil {
			return err
		}
	}
	if growth <= maxGrowth+problem.Body.Cost() {
		e.repair = patch.Replacement{Formula: mended.Formula.In(problem.Graph), Nodes: nodes}
	}
	return nil
}

// mendInEveryFormat returns a repair that is safe in each format that the code is compiled for. It may take a search in the other format:
// for a template, or for a formula that mixes the two, and that would be sound in double on today's inputs only.
func (s *study) mendInEveryFormat(e *expression) (search.Mended, error) {
	first := e.instances[0]
	other := s.otherFormat(first.Root)
	formats := slices.Compact([]expr.Format{first.widest(), cmp.Or(other, first.Format)})
	for i, format := range formats {
		problem, _ := e.problem(first, format)
		mended, err := search.Mend(problem, s.use(e, format))
		isSafe := mended.Formula != nil
		if isSafe && other != 0 && len(formats) > 1 {
			twin, _ := e.problem(first, formats[1-i])
			isSafe, err = search.Withstands(twin, mended.Formula.In(twin.Graph), s.use(e, formats[1-i]))
		}
		if isSafe || err != nil {
			return mended, err
		}
	}
	return search.Mended{}, nil
}

// widen makes the repair the same formula in double, if that is accurate as a float.
func (s *study) widen(e *expression) (bool, error) {
	const goodBits = 2
	j, err := judge.New(s.MinBits)
	if err != nil {
		return false, err
	}
	first := e.instances[0]
	nodes := e.nodes(first, expr.NewGraph(expr.Binary64))
	truths := j.Truths(first.Formula, first.Rows)
	for i, value := range j.Values(nodes[first.Root], first.Rows) {
		if first.Bits(value, truths[i]) > goodBits {
			return false, nil
		}
	}
	e.repair, e.isWidened = patch.Replacement{Formula: nodes[first.Root], Nodes: nodes}, true
	return true, nil
}

// repairFor returns the repair in an instance's format, or nil.
func (e *expression) repairFor(in *instance) *expr.Node {
	if e.repair.Formula == nil || !e.isAlike(in) {
		return nil
	} else if e.isWidened {
		return e.repair.Formula
	}
	return e.repair.Formula.In(expr.NewGraph(in.widest()))
}

func (e *expression) watch(in *instance) probe.Watch {
	w := probe.Watch{Site: in.site, Root: slices.Index(in.Site.Terms, in.Root), Formula: e.repairFor(in)}
	for _, leaf := range in.Leaves {
		w.Leaves = append(w.Leaves, slices.Index(in.Site.Terms, leaf))
	}
	return w
}
