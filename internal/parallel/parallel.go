// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines are worth starting for n jobs.
func Workers(n int) int { return max(1, min(n, runtime.GOMAXPROCS(0))) }

// Each runs jobs 0 to n-1, starting them in order, and tells each which of
// the workers runs it. It returns the error of the first job that failed,
// whatever the scheduling; later ones may be skipped.
func Each(workers, n int, job func(worker, i int) error) error {
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, n)
	work := func(worker int) {
		defer group.Done()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if errs[i] = job(worker, i); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	group.Add(workers)
	for worker := 1; worker < workers; worker++ {
		go work(worker)
	}
	work(0)
	group.Wait()
	return cmp.Or(errs...)
}

// LargestFirst is Each for jobs whose sizes can be told. It starts the large ones
// first, so that none is left to run alone at the end, and skips none.
func LargestFirst(workers, n int, size func(i int) int, job func(worker, i int) error) error {
	order, sizes := make([]int, n), make([]int, n)
	for i := range order {
		order[i], sizes[i] = i, size(i)
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(sizes[j]-sizes[i], i-j) })
	errs := make([]error, n)
	_ = Each(workers, n, func(worker, i int) error {
		errs[order[i]] = job(worker, order[i])
		return nil
	})
	return cmp.Or(errs...)
}

// Fault is a panic in a job: a defect of whet's, not of the input.
type Fault struct {
	// Doing says what the job was doing.
	Doing string
	Cause any
	Stack []byte
}

func (f *Fault) Error() string {
	return fmt.Sprintf("internal error %s: %v", f.Doing, f.Cause)
}

// Recover, deferred in a job, turns a panic into a Fault. No caller could
// catch it, since it is on another goroutine.
func Recover(err *error, doing func() string) {
	if cause := recover(); cause != nil {
		*err = &Fault{doing(), cause, debug.Stack()}
	}
}
