package analysis

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Expander turns forms back into instructions that run before the loop in
// focus, which must have a preheader. Each goes outside as many loops as it
// can, and an equal instruction that is already there is used instead. The
// forms must not mention iteration numbers.
type Expander struct {
	in    *Inductions
	f     *ir.Func
	block *ir.Block
	pos   ir.Pos
}

// Expander returns an expander whose values are available at the end of the
// loop's present preheader, which keeps a terminator while it is in use.
func (in *Inductions) Expander() Expander {
	header := in.scope.Header
	return Expander{in, header.Func, in.scope.Preheader(), header.Last().Pos}
}

// Expand returns a form's value as an integer, or the form of a pointer as a pointer.
func (e Expander) Expand(a Affine, t ir.Type) *ir.Value {
	var buffer [maxAffineTerms]AffineTerm
	terms := append(buffer[:0], a.Terms...)
	var sum *ir.Value
	if t == ir.Ptr {
		sum = e.f.Const(ir.Ptr, 0)
		if i := e.in.baseTerm(a); i >= 0 {
			sum, terms = e.in.Base(a), slices.Delete(terms, i, i+1)
		}
		if sum.Op == ir.OpAddr && len(terms) == 0 && a.Const == int64(int32(a.Const)) {
			return e.f.Addr(sum.Symbol(), a.Const)
		}
	}
	// Terms that change least come first, so that their sum leaves the outer loops.
	slices.SortStableFunc(terms, func(s, t AffineTerm) int {
		return cmp.Or(cmp.Compare(e.termDepth(s), e.termDepth(t)), cmp.Compare(t.Coefficient>>63, s.Coefficient>>63))
	})
	number := t.AsInt()
	if sum == nil && (len(terms) == 0 || terms[0].Coefficient < 0) {
		sum, a.Const = e.f.Const(number, a.Const), 0
	}
	for _, term := range terms {
		switch {
		case sum == nil:
			sum = e.product(term, number)
		case term.Coefficient < 0 && t != ir.Ptr:
			sum = e.Binary(ir.OpSub, sum, e.product(AffineTerm{-term.Coefficient, term.Factors}, number))
		default:
			sum = e.Add(sum, e.product(term, number))
		}
	}
	return e.Add(sum, e.f.Const(number, a.Const))
}

func (e Expander) termDepth(t AffineTerm) (depth int) {
	for _, id := range t.Factors {
		if v := e.in.unknowns[id].value; v != nil && v.Block != nil {
			depth = max(depth, e.in.scope.nest.Depth(v.Block))
		}
	}
	return depth
}

func (e Expander) product(term AffineTerm, t ir.Type) *ir.Value {
	product := e.f.Const(t, 1)
	for _, id := range slices.Backward(term.Factors[:]) {
		if u := e.in.unknowns[id]; id != 0 {
			product = e.Mul(product, e.Resize(u.value, t, u.kind != zeroExtended))
		}
	}
	return e.Mul(product, e.f.Const(t, term.Coefficient))
}

// Resize converts an integer or a pointer to an integer type.
func (e Expander) Resize(v *ir.Value, t ir.Type, signed bool) *ir.Value {
	switch {
	case v.Op == ir.OpConst && signed:
		return e.f.Const(t, v.Aux)
	case v.Op == ir.OpConst:
		return e.f.Const(t, int64(v.Uint()))
	case v.Type == t:
		return v
	case v.Type == ir.Ptr:
		return e.Resize(e.emit(ir.OpPtrToInt, ir.I64, 0, v), t, signed)
	case v.Type.Bits() > t.Bits():
		return e.emit(ir.OpTrunc, t, 0, v)
	case signed:
		return e.emit(ir.OpSExt, t, 0, v)
	}
	return e.emit(ir.OpZExt, t, 0, v)
}

// Add adds an integer to another or to a pointer.
func (e Expander) Add(x, y *ir.Value) *ir.Value {
	switch {
	case y.IsIntConst(0):
		return x
	case x.Type == ir.Ptr:
		return e.Binary(ir.OpPtrAdd, x, y)
	case x.Op == ir.OpConst && y.Op == ir.OpConst:
		return e.f.Const(x.Type, x.Aux+y.Aux)
	case x.Op == ir.OpConst:
		return e.Add(y, x)
	}
	return e.Binary(ir.OpAdd, x, y)
}

// Mul multiplies two integers.
func (e Expander) Mul(x, y *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.OpConst && y.Op == ir.OpConst:
		return e.f.Const(x.Type, x.Aux*y.Aux)
	case x.Op == ir.OpConst:
		return e.Mul(y, x)
	case y.IsIntConst(0):
		return y
	case y.IsIntConst(1):
		return x
	case y.IsIntConst(-1):
		return e.Binary(ir.OpSub, e.f.Const(x.Type, 0), x)
	case y.Op == ir.OpConst && bits.OnesCount64(y.Uint()) == 1:
		return e.Binary(ir.OpShl, x, e.f.Const(x.Type, int64(bits.TrailingZeros64(y.Uint()))))
	}
	return e.Binary(ir.OpMul, x, y)
}

// Binary makes an operation that cannot trap, whose type is its first argument's.
func (e Expander) Binary(op ir.Op, x, y *ir.Value) *ir.Value { return e.emit(op, x.Type, 0, x, y) }

// Compare compares two integers or pointers.
func (e Expander) Compare(cond ir.Cond, x, y *ir.Value) *ir.Value {
	return e.emit(ir.OpICmp, ir.I1, int64(cond), x, y)
}

// Count returns an exit count plus a constant, as an i64.
func (e Expander) Count(c *ExitCount, plus int64) *ir.Value {
	if a, ok := e.in.CountForm(c); ok {
		return e.Expand(a.Plus(plus), ir.I64)
	}
	count := e.Resize(e.Expand(c.Distance, c.Type), ir.I64, false)
	switch {
	case c.Divisor == 1:
	case bits.OnesCount64(c.Divisor) == 1:
		count = e.Binary(ir.OpLShr, count, e.f.Const(ir.I64, int64(bits.TrailingZeros64(c.Divisor))))
	default:
		count = e.Binary(ir.OpUDiv, count, e.f.Const(ir.I64, int64(c.Divisor)))
	}
	count = e.Add(count, e.f.Const(ir.I64, c.Extra+plus))
	if !c.Guarded {
		return count
	}
	stays := e.Compare(c.Stay, e.Expand(c.First, c.Moving.Type), e.Expand(c.Limit, c.Moving.Type))
	return e.emit(ir.OpSelect, ir.I64, 0, stays, count, e.f.Const(ir.I64, plus))
}

// CountForm returns an exit count as a 64-bit form, if it is one.
func (in *Inductions) CountForm(c *ExitCount) (Affine, bool) {
	if c.IsConst() {
		return Affine{Const: int64(c.Max)}, true
	}
	return c.Distance.Plus(c.Extra), c.Divisor == 1 && !c.Guarded && c.Type == ir.I64
}

// After returns a recurrence's value in the iteration in which an exit is taken.
func (e Expander) After(r Recurrence, c *ExitCount, t ir.Type) *ir.Value {
	count, ok := e.in.CountForm(c)
	if divisor := int64(c.Divisor); !ok && c.Stay == ir.NE && c.Type == ir.I64 && r.Step.IsConst() && r.Step.Const%divisor == 0 {
		// The division is exact, so it cancels.
		return e.Expand(e.in.wrap(e.in.AddScaled(r.Start, c.Distance, r.Step.Const/divisor), t.Bits()), t)
	}
	if ok || c.Divisor == 1 && !c.Guarded && t.Bits() <= c.Type.Bits() {
		if travelled, ok := e.in.Mul(r.Step, count); ok {
			return e.Expand(e.in.wrap(e.in.AddScaled(r.Start, travelled, 1), t.Bits()), t)
		}
	}
	return e.At(r, e.Count(c, 0), t)
}

// At returns a recurrence's value in the iteration given by an i64.
func (e Expander) At(r Recurrence, iteration *ir.Value, t ir.Type) *ir.Value {
	return e.Add(e.Expand(r.Start, t), e.Mul(e.Resize(iteration, t.AsInt(), false), e.Expand(r.Step, t.AsInt())))
}

func (e Expander) emit(op ir.Op, t ir.Type, aux int64, args ...*ir.Value) *ir.Value {
	block := e.block
	for loop := e.in.scope.Parent; loop != nil && e.canLeave(loop, args); loop = loop.Parent {
		block = loop.Preheader()
	}
	if v := e.existing(block, op, t, aux, args); v != nil {
		return v
	}
	return ir.Before(block.Last()).At(e.pos).EmitAux(op, t, aux, args...)
}

func (e Expander) canLeave(loop *Loop, args []*ir.Value) bool {
	if loop.Height > MaxNestHeight {
		return false
	}
	for _, arg := range args {
		// A block newer than the tree may be anywhere.
		if arg.Block != nil && (!e.in.dom.Contains(arg.Block) || loop.Contains(arg.Block)) {
			return false
		}
	}
	return loop.Preheader() != nil
}

// existing looks among a few users of an argument for the same operation.
func (e Expander) existing(block *ir.Block, op ir.Op, t ir.Type, aux int64, args []*ir.Value) *ir.Value {
	const maxUsers = 16
	rarest := slices.MinFunc(args, func(x, y *ir.Value) int { return cmp.Compare(x.NumUses(), y.NumUses()) })
	seen := 0
	for use := range rarest.Uses() {
		if seen++; seen > maxUsers {
			break
		}
		v := use.User()
		if v.Op != op || v.Type != t || v.Aux != aux || !e.isAvailable(v, block) {
			continue
		}
		same := true
		for i, arg := range args {
			same = same && v.Arg(i) == arg
		}
		// Flags must go from a value that gains uses, and some are worth more than an instruction.
		precious := v.Flags&ir.PoisonFlags != 0 && (t.Bits() < 64 || addendSign(v) != 0 && v.Arg(0).Op == ir.OpPhi)
		if same && !precious {
			v.Flags &^= ir.PoisonFlags
			return v
		}
	}
	return nil
}

// isAvailable reports whether v reaches the end of a block. Other loops may
// have been copied or bypassed since the tree was made, so their blocks do not count.
func (e Expander) isAvailable(v *ir.Value, block *ir.Block) bool {
	if v.Block == block {
		return true
	}
	dom := e.in.dom
	if v.Block == nil || !dom.Contains(v.Block) || !dom.Contains(block) || !dom.Dominates(v.Block, block) {
		return false
	}
	loop := e.in.scope.nest.Of(v.Block)
	return loop == nil || loop.Contains(block)
}
