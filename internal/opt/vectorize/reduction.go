package vectorize

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// maxChain bounds the instructions of one reduction.
const maxChain = 64

// reduction is a phi that gathers a value from each iteration, in an order
// that does not matter, and that the loop does not otherwise read. Each lane
// gathers its own, and they are combined afterwards.
type reduction struct {
	analysis.Counter
	// op combines lanes. OpSelect stands for "if any iteration says so, it is chosen".
	op     ir.Op
	chosen *ir.Value
	// ordered says that the order of its floating-point operations shows, so that it is no reduction after all.
	ordered bool
	// factor, if not 0, multiplies a sum in each iteration, as in a polynomial hash.
	factor int64
	// chain holds the phi and what is computed from it.
	chain []*ir.Value
}

func (r *reduction) isLink(v *ir.Value) bool { return slices.Contains(r.chain, v) }

// findReduction returns a reduction without an op if the phi is something else.
func (p *plan) findReduction(c analysis.Counter) reduction {
	r := reduction{Counter: c, chain: p.dependents(c)}
	if !slices.Contains(r.chain[1:], c.Next) {
		return r
	}
	for _, v := range r.chain {
		for use := range v.Uses() {
			if user := use.User(); user.Block == p.loop.Header && user.Op == ir.OpPhi && user != c.Phi {
				return r
			}
		}
		if v != c.Next && loop.IsUsedOutside(p.loop, v) {
			return r
		}
	}
	if len(r.chain) == 3 && c.Next.Op == ir.OpSelect {
		r.op, r.ordered = extremeOf(c)
	}
	if r.op == ir.OpInvalid {
		r.ordered = r.followChain(r.chain)
	}
	if l, ok := p.lineOf(c.Next, c.Phi, maxLineDepth); r.op == ir.OpInvalid && ok && l.varies && l.factor != 0 && p.isPrivate(p.sources.Get(c.Phi.ID)) {
		r.op, r.factor = ir.OpAdd, l.factor
	}
	return r
}

// dependents returns a phi and the values of one iteration that are computed
// from it, but for a store of the result that can wait until the loop ends.
func (p *plan) dependents(c analysis.Counter) []*ir.Value {
	chain := []*ir.Value{c.Phi}
	for i := 0; i < len(chain); i++ {
		for use := range chain[i].Uses() {
			user := use.User()
			if !p.loop.Contains(user.Block) || user.Op == ir.OpPhi && user.Block == p.loop.Header || slices.Contains(chain, user) {
				continue
			}
			if user.Op == ir.OpStore && chain[i] == c.Next && p.accesses[p.facts.Get(user.ID).index].isFinalStore() {
				continue
			}
			if chain = append(chain, user); len(chain) > maxChain {
				return chain[:1]
			}
		}
	}
	return chain
}

// extremeOf recognizes "x > phi ? x : phi" and its mirror images, which skip
// NaNs. The order shows only in which of two zeros wins.
func extremeOf(c analysis.Counter) (op ir.Op, ordered bool) {
	compare, x := c.Next.Arg(0), c.Next.Arg(1)
	if compare.Op != ir.OpFCmp {
		return ir.OpInvalid, false
	}
	cond := compare.Cond()
	switch c.Phi {
	case x:
		x, cond = c.Next.Arg(2), cond.Negated(ir.OpFCmp)
	case c.Next.Arg(2):
	default:
		return ir.OpInvalid, false
	}
	switch {
	case compare.Arg(0) == c.Phi && compare.Arg(1) == x:
		cond = cond.Swapped()
	case compare.Arg(0) != x || compare.Arg(1) != c.Phi:
		return ir.OpInvalid, false
	}
	switch cond {
	case ir.FOGT:
		op = ir.OpMaxNum
	case ir.FOLT:
		op = ir.OpMinNum
	}
	return op, x.Op != ir.OpFAbs && (compare.Flags|c.Next.Flags)&ir.Reassoc == 0
}

// followChain sets op if every path through the chain applies that one
// operation. It reports whether the order of the operations shows.
func (r *reduction) followChain(chain []*ir.Value) (ordered bool) {
	op := ir.OpInvalid
	for _, v := range chain[1:] {
		step, ok := r.stepOf(v, chain)
		if !ok || op != ir.OpInvalid && step != ir.OpInvalid && step != op {
			return false
		}
		if step != ir.OpInvalid {
			op, ordered = step, ordered || v.Type.IsFloat() && !v.Has(ir.Reassoc) && !isExtremeMagnitude(v)
		}
	}
	r.op = op
	return ordered
}

// isExtremeMagnitude reports whether v is fmin or fmax of a magnitude, which is never the zero that could tie with another.
func isExtremeMagnitude(v *ir.Value) bool {
	return (v.Op == ir.OpMinNum || v.Op == ir.OpMaxNum) && (v.Arg(0).Op == ir.OpFAbs || v.Arg(1).Op == ir.OpFAbs)
}

// stepOf returns the operation that a link of the chain applies, or none if it chooses among links.
func (r *reduction) stepOf(v *ir.Value, chain []*ir.Value) (ir.Op, bool) {
	links, last := 0, 0
	for i, arg := range v.Args() {
		if slices.Contains(chain, arg) {
			links, last = links+1, i
		}
	}
	switch v.Op {
	case ir.OpPhi:
		return ir.OpInvalid, links == v.NumArgs()
	case ir.OpSelect:
		if slices.Contains(chain, v.Arg(0)) || links == 2 {
			return ir.OpInvalid, !slices.Contains(chain, v.Arg(0))
		}
		other := v.Arg(3 - last)
		consistent := r.chosen == nil || r.chosen == other
		r.chosen = other
		return ir.OpSelect, consistent && r.Loop.IsInvariant(other) && v.Type.IsInt()
	case ir.OpSub:
		return ir.OpAdd, links == 1 && last == 0
	case ir.OpFSub:
		return ir.OpFAdd, links == 1 && last == 0
	case ir.OpFMA:
		return ir.OpFAdd, links == 1 && last == 2
	case ir.OpFAdd, ir.OpFMul, ir.OpMinNum, ir.OpMaxNum:
		return v.Op, links == 1
	}
	return v.Op, links == 1 && v.Op.IsAssociative()
}

// identity returns what each lane starts from, or nil if all may start from the phi's own first value.
func (r *reduction) identity(f *ir.Func) *ir.Value {
	t := r.Phi.Type
	switch r.op {
	case ir.OpAdd, ir.OpXor:
		return f.Const(t, 0)
	case ir.OpMul:
		return f.Const(t, 1)
	case ir.OpFAdd:
		return f.Float(t, math.Copysign(0, -1))
	case ir.OpFMul:
		return f.Float(t, 1)
	}
	return nil
}

// accumulator returns the vector that stands for a reduction's phi.
func (b *body) accumulator(r *reduction) *ir.Value {
	first := r.identity(b.plan.f)
	switch {
	case r.factor != 0:
		// Each lane's sum waits out the others' iterations, and the last one starts with the whole.
		start := b.Setup.Insert(b.Setup.Splat(first, b.Lanes), b.entering(r.Phi), b.laneOf(b.Lanes-1))
		return b.Body.BinaryConst(ir.OpMul, b.carry(start, nil, r.Next), power(r.factor, b.Lanes-1))
	case first == nil:
		first = b.entering(r.Phi)
	}
	return b.carry(b.Setup.Splat(first, b.Lanes), nil, r.Next)
}

func power(base int64, exponent int) int64 {
	product := int64(1)
	for range exponent {
		product *= base
	}
	return product
}

// finish combines the lanes of one of the reductions after a stage.
func (b *body) finish(at ir.Builder, index int) *ir.Value {
	r := &b.plan.reductions[index]
	first := b.entering(r.Phi)
	if sums := b.sums[index]; sums != nil {
		for _, sum := range sums {
			first = at.Binary(ir.OpAdd, first, at.Reduce(ir.OpAdd, sum))
		}
		return first
	}
	switch vector := b.Vector(r.Next); {
	case r.op == ir.OpSelect:
		changed := at.Compare(ir.NE, vector, at.Splat(first, b.Lanes))
		return at.Select(at.Reduce(ir.OpOr, changed), r.chosen, first)
	case r.factor != 0:
		weights := at.ConstLanes(vector.Type, b.perLane(func(i int) int64 { return power(r.factor, b.Lanes-1-i) }))
		return at.Reduce(ir.OpAdd, at.Binary(ir.OpMul, vector, weights))
	case r.identity(at.Func) != nil:
		return at.Binary(r.op, first, at.Reduce(r.op, vector))
	default:
		return at.Reduce(r.op, vector)
	}
}
