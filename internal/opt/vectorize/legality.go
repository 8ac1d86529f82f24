package vectorize

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

const (
	// maxInstructions also bounds the recursion through a loop's values.
	maxInstructions = 2000
	maxAccesses     = 128
	maxCases        = 9
)

// role says where a value's vector comes from.
type role uint8

const (
	computed  role = iota // from its arguments' vectors
	induction             // an affine function of the iteration number
	reducing              // the phi of a reduction
	recurring             // a phi that holds a value of the iteration before
	geometric             // a phi that is multiplied and added to by constants
	choosing              // a phi of a choice
	serial                // a phi of a knot
	usual                 // a phi that takes one value but after a detour
	loaded
)

type fact struct {
	role role
	// index is into the plan's accesses, reductions or knots.
	index int
	// These give a geometric phi's next value.
	factor, offset int64
	// epoch is how many stores must come before the vector can be had.
	epoch          int
	visiting, done bool
}

func (p *plan) checkControl() refusal {
	switch {
	case p.loop.Header.Hints&ir.HintNoVectorize != 0:
		return "a pragma forbids it"
	case p.f.Attrs&ir.StrictFP != 0:
		return "the function may read or change the floating-point environment"
	}
	for _, b := range p.loop.Blocks {
		if op := b.Last().Op; op == ir.OpSwitch && (len(b.Succs) > maxCases || b == p.latch) {
			return "it holds a large switch" + p.at(b.Last()) + "; write it with a table"
		}
		for _, e := range b.Succs {
			if p.loop.Contains(e.Block) && e.Block != p.loop.Header && p.Nest.Place(e.Block) <= p.Nest.Place(b) {
				return "a goto makes a cycle within it"
			}
		}
	}
	trips := p.Inductions.Trips(p.loop)
	switch p.count = trips.Exact(); {
	case trips.NumExits > 1:
		return "it has more than one exit; move the early exit to a loop of its own"
	case p.count == nil:
		return "its trip count is not known when it starts; step an int or size_t evenly towards a bound held in a local variable"
	case p.count.Block != p.latch:
		return "it leaves from the middle of its body; move the test to the top or the bottom"
	}
	return ""
}

func isLaneType(t ir.Type) bool {
	switch t {
	case ir.I1, ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64, ir.Ptr:
		return true
	}
	return false
}

func (p *plan) checkInstructions() refusal {
	p.roots = p.roots[:0]
	p.facts.Clear()
	size, stores := 0, 0
	for v := range p.values {
		if size++; size > maxInstructions || len(p.accesses) > maxAccesses {
			return "its body is too large; split it into several loops"
		}
		if why := p.checkInstruction(v); why != "" {
			return why
		}
		if v.Op == ir.OpLoad || v.Op == ir.OpStore {
			p.facts.Set(v.ID, fact{role: loaded, index: len(p.accesses), epoch: stores})
			p.accesses = append(p.accesses, access{Value: v})
		}
		if v.Op == ir.OpStore {
			stores++
		}
	}
	return ""
}

func (p *plan) checkInstruction(v *ir.Value) refusal {
	switch {
	case v.Op == ir.OpJump || v.Op == ir.OpBranch || v.Op == ir.OpSwitch && isLaneType(v.Arg(0).Type):
		return ""
	case simplify.IsSqrtCall(v):
		p.roots = append(p.roots, v)
		return ""
	case v.Op.IsCall() && v.Callee() != nil:
		return "it calls " + refusal(v.Callee().Name()) + p.at(v) + ", which has no vector form; inline the call or move it out"
	case v.Op.IsCall():
		return "it holds an indirect call, an intrinsic or assembly" + p.at(v)
	case !v.IsSimple():
		return "it holds a volatile or atomic access" + p.at(v)
	case v.Op != ir.OpLoad && v.Op != ir.OpStore && v.Op != ir.OpPhi && (!v.Op.IsPure() || v.NumArgs() == 0):
		return "the " + refusal(v.Op.String()) + p.at(v) + " has no vector form"
	}
	t := v.Type
	for _, arg := range v.Args() {
		if t == ir.Void || isLaneType(t) {
			t = arg.Type
		}
	}
	if !isLaneType(t) || (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.DataType() == ir.I1 {
		return "it computes with the type " + refusal(t.String()) + p.at(v) + ", which does not fit a lane"
	}
	return ""
}

// findNeeded works back from the loop's effects and results to the values that must become vectors.
func (p *plan) findNeeded() refusal {
	p.needed, p.results, p.obstacle = p.needed[:0], p.results[:0], ""
	p.maskEpochs.Clear()
	for _, c := range p.carried {
		switch p.facts.Get(c.Phi.ID).role {
		case serial:
		case recurring:
			p.results = append(p.results, c.Next, c.Phi)
		default:
			p.results = append(p.results, c.Next)
		}
	}
	for _, k := range p.knots {
		p.results = append(p.results, k.inputs...)
	}
	for v := range loop.Values(p.loop) {
		if loop.IsUsedOutside(p.loop, v) && !p.isAffine(v) {
			p.results = append(p.results, v)
		}
	}
	for _, v := range p.results {
		p.need(v)
	}
	for _, call := range p.roots {
		p.need(call)
		p.needMask(call.Block)
	}
	for _, entry := range p.detours {
		p.needMask(entry)
	}
	for _, a := range p.accesses {
		p.need(a.Value)
	}
	return p.obstacle
}

func (p *plan) isAffine(v *ir.Value) bool {
	_, ok := p.Inductions.Recurrence(v, p.loop)
	return ok && v.Type != ir.I1
}

// need notes that v must become a vector, and returns its epoch.
func (p *plan) need(v *ir.Value) int {
	if p.loop.IsInvariant(v) {
		return 0
	}
	f := p.facts.Get(v.ID)
	if f.visiting {
		p.obstacle = p.dependsOnLast(v)
	}
	if f.visiting || f.done {
		return f.epoch
	}
	f.visiting = true
	p.facts.Set(v.ID, f)
	switch {
	case f.role == reducing || f.role == geometric || f.role == choosing:
	case f.role == serial:
		for _, input := range p.knots[f.index].inputs {
			f.epoch = max(f.epoch, p.need(input))
		}
	case f.role == recurring:
		f.epoch = p.need(analysis.CounterOf(p.loop, v).Next)
	case f.role == loaded:
		if p.needInputs(&p.accesses[f.index]) > f.epoch && p.obstacle == "" {
			p.obstacle = "the access" + p.at(v) + " needs a value that the iteration before loads after a store; load it earlier"
		}
	case p.usualArg(v) != nil:
		f.role, f.epoch = usual, p.need(p.usualArg(v))
	case p.isAffine(v):
		f.role = induction
	default:
		f.epoch = p.needArgs(v)
	}
	f.visiting, f.done = false, true
	p.facts.Set(v.ID, f)
	p.needed = append(p.needed, v)
	return f.epoch
}

func (p *plan) needArgs(v *ir.Value) (epoch int) {
	for i, arg := range v.Args() {
		epoch = max(epoch, p.need(arg))
		if v.Op == ir.OpPhi {
			epoch = max(epoch, p.needEdge(v.Block.Pred(i)))
		}
	}
	if v.Op.IsPure() && !v.CanSpeculate() {
		epoch = max(epoch, p.needMask(v.Block))
	}
	return epoch
}

func (p *plan) needInputs(a *access) (epoch int) {
	if a.Op == ir.OpStore {
		epoch = p.need(a.Arg(1))
	}
	if a.pattern == scattered {
		epoch = max(epoch, p.need(a.Arg(0)))
	}
	if a.masked || a.merged {
		epoch = max(epoch, p.needMask(a.Block))
	}
	return epoch
}

// always reports whether every iteration runs b.
func (p *plan) always(b *ir.Block) bool { return p.Dom.Dominates(b, p.latch) }

func (p *plan) needMask(b *ir.Block) (epoch int) {
	if p.always(b) || p.maskEpochs.Has(b.ID) {
		return p.maskEpochs.Get(b.ID)
	}
	for _, e := range b.Preds {
		epoch = max(epoch, p.needEdge(e.Block))
	}
	p.maskEpochs.Set(b.ID, epoch)
	return epoch
}

func (p *plan) needEdge(from *ir.Block) int {
	if branch := from.Last(); branch.NumArgs() > 0 {
		return max(p.needMask(from), p.need(branch.Arg(0)))
	}
	return p.needMask(from)
}
