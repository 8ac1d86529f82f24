// Package lanes owns the vectorization of whole functions: from what one thread
// does, it makes what a gang of neighbouring threads does, one in each lane.
//
// Values that are the same in all lanes, or rise by a constant from lane to
// lane, stay scalars, and branches on which the lanes agree stay branches. The
// rest runs under masks (Karrenberg and Hack, "Whole-Function Vectorization",
// CGO 2011). Barriers stay where they are, for the caller to split at.
package lanes

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/scalar"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// Obstacle says why a function's threads cannot share a gang.
type Obstacle struct {
	Pos    ir.Pos
	Reason string
}

// Gang describes the code that Vectorize made.
type Gang struct {
	// Locals are the allocas that hold the threads' own variables.
	Locals []*ir.Value
	// Contiguous and Scattered count the accesses whose address differs from
	// lane to lane, by whether neighbours touch neighbouring elements.
	Contiguous, Scattered int
}

// Vectorize fills the empty body of gang, whose parameters start with those of
// thread. Its lanes are consecutive threads of one row of the block: ThreadIdx
// gives the first one's, and those past the row's end are off. BarrierCount
// takes an i32 count. If the thread has warp operations, the gang must be a warp.
//
// What the thread calls must not depend on which thread it is. It is not changed.
func Vectorize(ctx *pass.Context, thread, gang *ir.Func, lanes int) (*Gang, *Obstacle) {
	if obstacle := findObstacle(thread); obstacle != nil {
		return nil, obstacle
	}
	f := copyFunc(thread)
	normalize(f)
	shapes := inferShapes(f, lanes, layOutLocals(f, lanes))
	if shapes.obstacle != nil {
		return nil, shapes.obstacle
	}
	gang.Positions = slices.Clone(f.Positions)
	made := emit(shapes, gang)
	// Dead vectors go first, or they would be reused by the rare paths that compute their own.
	for _, run := range []pass.Func{scalar.DCE, simplify.Func, scalar.CFG, scalar.GVN, simplify.Func, scalar.CFG, scalar.DCE} {
		run(ctx, gang)
	}
	lowerPermutations(gang)
	made.Locals = slices.DeleteFunc(made.Locals, func(v *ir.Value) bool { return v.Op != ir.OpAlloca })
	return made, nil
}

// copyFunc returns a copy that is in no module's list.
func copyFunc(f *ir.Func) *ir.Func {
	copied := &ir.Func{Symbol: f.Symbol, Module: f.Module, Sig: f.Sig, Subprogram: f.Subprogram, Positions: f.Positions}
	copyBlocks(copied, f.Blocks, f.Params)
	return copied
}

// copyBlocks makes some blocks the body of a declaration, whose parameters stand for the inputs.
func copyBlocks(to *ir.Func, blocks []*ir.Block, inputs []*ir.Value) *ir.Cloner {
	cloner := new(ir.Cloner)
	cloner.Start(blocks[0].Func, to)
	for i, input := range inputs {
		to.Params = append(to.Params, to.NewParam(i, input.Type))
		cloner.Map(input, to.Params[i])
	}
	cloner.CloneBlocks(blocks)
	return cloner
}
