package target

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Model predicts the time that code takes on one processor core. All times are in cycles.
type Model interface {
	// Core gives the figures that belong to no one operation.
	Core() *Core
	// Timing is for an operation on any types, which are given as for Target.Action.
	Timing(op ir.Op, t, arg ir.Type) Timing
	// TimingOf is for an instruction where it stands. It knows what constant
	// arguments, a shuffle's mask and the addressing modes save.
	TimingOf(v *ir.Value) Timing
}

// Core describes a processor core.
type Core struct {
	// Name is that of the model, as `whet predict --cpu` takes it.
	Name string
	// Dispatch instructions start in a cycle, and Window can be in flight.
	Dispatch, Window int
	// Mispredict is what a wrongly predicted branch loses.
	Mispredict int
	// Forward is the latency from a store's data to a vector load's result, and
	// Blocked that latency where the load needs more than the one store.
	Forward, Blocked int
	// These are in bytes, and the caches are those that a core has to itself.
	LineBytes, L1Bytes, L2Bytes int
}

// Timing is what an operation takes.
type Timing struct {
	// Latency is the time from its arguments to its result.
	Latency int
	Work    Work
}

// Then adds a step that needs the result so far.
func (t *Timing) Then(step *Timing) {
	t.Latency += step.Latency
	t.Work.Add(&step.Work, 1)
}

// Work holds the cycles for which some code keeps each resource of a core busy.
// The first resource is dispatch, and the others are groups of ports.
type Work [32]float32

// Add adds some multiple of other work.
func (w *Work) Add(other *Work, times float32) {
	for i := range w {
		// The conversion keeps Go from fusing, so that every host decides alike.
		w[i] += float32(other[i] * times)
	}
}

// Cycles returns how long the work takes if none of it waits for a result.
func (w *Work) Cycles() float32 { return slices.Max(w[:]) }

// Dispatch returns how long the core takes to start all of its instructions.
func (w *Work) Dispatch() float32 { return w[0] }
