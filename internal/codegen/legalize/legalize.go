// Package legalize owns the rewriting of a function into the types and
// operations that a target has. It knows no machine: it acts on the answers of
// a target.Target. docs/legalization.md describes what comes out.
//
// The work has five stages, of which most functions need only the last:
//
//  1. Results that do not fit registers move to memory.
//  2. Vector operations that the target lacks are rewritten, at their full length.
//  3. Vectors are split into parts that fit registers, and masks get a form.
//  4. The few operations that need a loop get one.
//  5. Integers are promoted or split into words, and scalar operations rewritten.
//
// A value of an illegal type becomes a bundle: it leaves its block and holds
// its parts as arguments, where its users find them when their turn comes.
// Being arguments, the parts follow any later replacement.
package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// legalizer holds the state for one function. Its Builder stands before the
// instruction in hand.
type legalizer struct {
	ir.Builder
	target  target.Target
	err     error
	changed bool
	// holders are the bundles, and the other values outside blocks that hold arguments.
	holders []*ir.Value
	phis    []pendingPhi
	// slot is stack space for values on their way from one type to another.
	slot *ir.Value
}

// pendingPhi is a split phi whose parts get their arguments once every block is done.
type pendingPhi struct {
	// inputs holds the original arguments.
	inputs *ir.Value
	parts  []*ir.Value
}

// Func rewrites f, its signature and those of its calls so that t can select
// every instruction. Different functions may be legalized in parallel.
func Func(t target.Target, f *ir.Func) error {
	if len(analysis.ReversePostorder(f)) != len(f.Blocks) {
		f.RemoveUnreachable()
	}
	l := &legalizer{Builder: ir.AtEnd(f.Entry()), target: t}
	needs := l.survey()
	if needs.answers {
		f.AnswerIsConstant()
	}
	if needs.resultsInMemory {
		l.moveResultsToMemory()
	}
	if needs.vectors {
		l.rewriteVectorOperations()
		l.splitVectors()
		needs = l.survey()
	}
	if needs.loops && l.err == nil {
		l.buildLoops()
	}
	l.legalizeScalars()
	if l.err == nil && l.changed {
		l.removeDead()
	}
	return l.err
}

// stages says which of the optional stages a function needs.
type stages struct{ answers, resultsInMemory, vectors, loops bool }

func (l *legalizer) survey() stages {
	isVector := func(v *ir.Value) bool { return v.Type.IsVector() }
	needs := stages{
		resultsInMemory: l.returnsInMemory(l.Sig),
		vectors: slices.ContainsFunc(l.Params, isVector) || slices.ContainsFunc(l.Constants(), isVector) ||
			slices.ContainsFunc(l.Sig.Results, isVectorParam),
	}
	for _, b := range l.Blocks {
		for v := b.First(); v != nil; v = v.Next() {
			needs.answers = needs.answers || v.Op == ir.OpIsConstant
			needs.resultsInMemory = needs.resultsInMemory || l.isCallInMemory(v)
			needs.vectors = needs.vectors || isVector(v) || v.Type == ir.Tuple && slices.ContainsFunc(v.Call().Sig.Results, isVectorParam)
			needs.loops = needs.loops || needsLoop(v)
		}
	}
	return needs
}

func isVectorParam(p ir.Param) bool { return p.Type.IsVector() }

// walk offers each instruction to step, definitions before uses. When step
// reports true, the instructions that it made are offered next.
func (l *legalizer) walk(step func(*ir.Value) bool) {
	for _, b := range analysis.ReversePostorder(l.Func) {
		for v := b.First(); v != nil && l.err == nil; {
			previous, next := v.Prev(), v.Next()
			l.Builder = ir.Before(v)
			if step(v) {
				l.changed = true
				next = b.First()
				if previous != nil {
					next = previous.Next()
				}
			}
			v = next
		}
	}
}

// refuse records that v cannot be compiled.
func (l *legalizer) refuse(v *ir.Value) {
	construct := v.Op.String() + " on " + characteristicType(v).String()
	if v.Order != ir.NotAtomic {
		construct = "atomic " + construct
	}
	l.fail(construct)
}

func (l *legalizer) fail(construct string) {
	if l.err == nil {
		l.err = l.Unsupported(l.Pos, construct)
	}
}

// characteristicType returns the type that target.Target.Action wants beside v's own.
func characteristicType(v *ir.Value) ir.Type {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp, ir.OpReduce, ir.OpSwitch:
		return v.Arg(0).Type
	case ir.OpStore, ir.OpMaskedStore, ir.OpScatter:
		return v.Arg(1).Type
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if amount := v.Arg(1); amount.Op == ir.OpConst || amount.Op == ir.OpSplat {
			return v.Type.Elem()
		}
	}
	if shape := v.Op.Shape(); shape == ir.ShapeConversion || shape == ir.ShapeIntTest {
		return v.Arg(0).Type
	}
	return v.Type
}

func (l *legalizer) isLegal(t ir.Type) bool {
	action, _ := l.target.TypeAction(t)
	return action == target.Legal
}

// bundle turns v into the holder of its parts.
func (l *legalizer) bundle(v *ir.Value, parts ...*ir.Value) {
	v.Remove()
	for _, part := range parts {
		v.AddArg(part)
	}
	l.holders = append(l.holders, v)
}

// newBundle returns a value of type t that consists of the parts.
func (l *legalizer) newBundle(t ir.Type, parts ...*ir.Value) *ir.Value {
	v := l.NewValue(ir.OpInvalid, t, parts...)
	l.holders = append(l.holders, v)
	return v
}

func isBundle(v *ir.Value) bool { return v.Op == ir.OpInvalid }

// splitPhi returns count phis of type t, which finishPhis completes.
func (l *legalizer) splitPhi(v *ir.Value, t ir.Type, count int) []*ir.Value {
	parts := make([]*ir.Value, count)
	for i := range parts {
		parts[i] = l.Emit(ir.OpPhi, t)
	}
	l.phis = append(l.phis, pendingPhi{l.newBundle(v.Type, v.CopyArgs()...), parts})
	return parts
}

// finishPhis ends a stage. The function split takes an input of a phi apart,
// like the given part of that phi.
func (l *legalizer) finishPhis(split func(input, like *ir.Value) []*ir.Value) {
	if l.err != nil {
		return
	}
	for _, phi := range l.phis {
		block := phi.parts[0].Block
		for i, input := range phi.inputs.Args() {
			l.Builder = ir.Before(block.Pred(i).Last())
			for n, part := range split(input, phi.parts[0]) {
				phi.parts[n].AddArg(part)
			}
		}
	}
	for _, holder := range l.holders {
		holder.TruncateArgs(0)
	}
	l.phis, l.holders = l.phis[:0], l.holders[:0]
}

// scratch returns the address of at least size bytes of stack. Every caller
// gets the same bytes.
func (l *legalizer) scratch(size int64) *ir.Value {
	if l.slot == nil {
		l.slot = l.Alloca(size, scratchAlign)
	}
	l.slot.Aux = max(l.slot.Aux, size)
	return l.slot
}

const scratchAlign = 16

// accessLike gives a piece of a memory access, which starts offset bytes in,
// the properties of the whole.
func accessLike(piece, whole *ir.Value, offset int64) *ir.Value {
	piece.Flags, piece.Order, piece.Tag = whole.Flags, whole.Order, whole.Tag
	piece.SetAlign(whole.Align() | offset)
	return piece
}

// loadPiece reads a value of type t from offset bytes into what a load reads.
func (l *legalizer) loadPiece(load *ir.Value, t ir.Type, offset int64) *ir.Value {
	return accessLike(l.Emit(ir.OpLoad, t, l.Offset(load.Arg(0), offset)), load, offset)
}

// storePiece writes x at offset bytes into what a store writes.
func (l *legalizer) storePiece(store, x *ir.Value, offset int64) {
	accessLike(l.Emit(ir.OpStore, ir.Void, l.Offset(store.Arg(0), offset), x), store, offset)
}

// removeDead deletes the parts and helpers that turned out to have no use.
func (l *legalizer) removeDead() {
	for _, b := range slices.Backward(analysis.ReversePostorder(l.Func)) {
		for v := range b.Backward() {
			if v.NumUses() > 0 || v.MayRaise() {
				continue
			}
			if v.Op.IsPure() || v.Op == ir.OpPhi || v.Op == ir.OpResult || (v.Op == ir.OpLoad || v.Op == ir.OpIntrinsic) && !v.HasEffects() {
				v.Remove()
			}
		}
	}
}
