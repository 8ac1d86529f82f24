package opt

import (
	"container/heap"
	"slices"
	"sync"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/parallel"
)

// runFuncs takes every function through some function passes, in parallel.
func (r *runner) runFuncs(steps []plannedStep) error {
	if needsCalleesFirst(steps) {
		return r.runCalleesFirst(steps)
	}
	funcs := r.module.Funcs()
	size := func(i int) int { return funcs[i].NumValues() }
	return parallel.LargestFirst(len(r.workers), len(funcs), size, func(worker, i int) error {
		r.workers[worker].context.Recursive = r.recursive[funcs[i]]
		return r.workers[worker].runFunc(steps, funcs[i])
	})
}

func needsCalleesFirst(steps []plannedStep) bool {
	return slices.ContainsFunc(steps, func(s plannedStep) bool { return s.CalleesFirst || needsCalleesFirst(s.then) })
}

// runCalleesFirst starts a group of symbols that refer to each other once all
// else that they refer to is finished. Whatever a pass can reach from a
// function is then either finished or waiting on the same goroutine, so what
// it sees does not depend on scheduling.
func (r *runner) runCalleesFirst(steps []plannedStep) error {
	graph := newReferenceGraph(r.module)
	groups := graph.groups()
	r.recursive = recursiveIn(groups)
	queue := newGroupQueue(groups)
	errs := make([]error, len(groups))
	work := func(worker, _ int) error {
		w := &r.workers[worker]
		w.context.Finished, w.context.OnlyUser = graph.isFinished, graph.onlyUser
		for range queue.tickets {
			g := queue.take()
			for _, n := range g.members {
				if f := n.symbol.Func; f != nil && errs[g.index] == nil && !g.abandoned {
					w.context.Recursive = r.recursive[f]
					errs[g.index] = w.runFunc(steps, f)
					n.finished = true
				}
			}
			queue.finish(g, errs[g.index] != nil)
		}
		return nil
	}
	if err := parallel.Each(len(r.workers), len(r.workers), work); err != nil {
		return err
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func recursiveIn(groups []*group) map[*ir.Func]bool {
	recursive := map[*ir.Func]bool{}
	for _, g := range groups {
		for _, n := range g.members {
			if n.symbol.Func != nil && (len(g.members) > 1 || slices.Contains(n.references, n)) {
				recursive[n.symbol.Func] = true
			}
		}
	}
	return recursive
}

// groupQueue hands out the most urgent of the groups that are ready, so that no long chain is left for the end.
type groupQueue struct {
	// tickets has one for each ready group, and is closed when all are finished.
	tickets chan struct{}
	mutex   sync.Mutex
	ready   byUrgency
	left    int
}

func newGroupQueue(groups []*group) *groupQueue {
	q := &groupQueue{tickets: make(chan struct{}, len(groups)), left: len(groups)}
	for _, g := range slices.Backward(groups) {
		for _, user := range g.users {
			g.urgency = max(g.urgency, user.urgency)
		}
		for _, n := range g.members {
			if f := n.symbol.Func; f != nil {
				g.urgency += f.NumValues()
			}
		}
		if g.waitingFor == 0 {
			q.add(g)
		}
	}
	if q.left == 0 {
		close(q.tickets)
	}
	return q
}

func (q *groupQueue) add(g *group) {
	heap.Push(&q.ready, g)
	q.tickets <- struct{}{}
}

func (q *groupQueue) take() *group {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return heap.Pop(&q.ready).(*group)
}

func (q *groupQueue) finish(g *group, failed bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, user := range g.users {
		user.abandoned = user.abandoned || failed || g.abandoned
		if user.waitingFor--; user.waitingFor == 0 {
			q.add(user)
		}
	}
	if q.left--; q.left == 0 {
		close(q.tickets)
	}
}

type byUrgency []*group

func (h byUrgency) Len() int           { return len(h) }
func (h byUrgency) Less(i, j int) bool { return h[i].urgency > h[j].urgency }
func (h byUrgency) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byUrgency) Push(g any)        { *h = append(*h, g.(*group)) }

func (h *byUrgency) Pop() any {
	g := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return g
}

func (g *referenceGraph) isFinished(f *ir.Func) bool {
	n := g.bySymbol[f.Symbol]
	return n != nil && n.finished
}

func (g *referenceGraph) onlyUser(f *ir.Func) *ir.Func {
	if n := g.bySymbol[f.Symbol]; n.uses == 1 {
		return n.user.symbol.Func
	}
	return nil
}
