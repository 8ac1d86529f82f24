package probe

import (
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// Observed has the records of a module, by site, sum and total. They are filled in by Plan.Read, and nil where there is no probe.
type Observed struct {
	Sites        []*Samples
	Sums, Totals []*Tally
}

// instrumenter adds probes to one module.
type instrumenter struct {
	plan *Plan
	// inline has a probe count and compare in place, and call the runtime only with something to keep.
	// The threads of a kernel run in lanes, where that would be a race.
	inline bool
	slabs  map[*ir.Func]*ir.Value
	// errorOf gives what a value lacks, in the run in higher precision.
	errorOf func(b ir.Builder, v *ir.Value) *ir.Value
}

// Observe adds the probes of the first run to a module.
func (p *Plan) Observe(lifted *lift.Lifted, isDevice bool) Observed {
	in := &instrumenter{plan: p, inline: !isDevice, slabs: map[*ir.Func]*ir.Value{}}
	observed := Observed{Sites: make([]*Samples, len(lifted.Sites)), Sums: make([]*Tally, len(lifted.Sums))}
	states := make([]*ir.Value, len(lifted.Sums))
	for i, sum := range lifted.Sums {
		if in.inline && sum.Store == nil {
			states[i] = startWatching(sum)
		}
	}
	polled := in.copyLoops(lifted)
	// Splitting a block moves what follows, so the last probes go in first.
	for i, site := range slices.Backward(lifted.Sites) {
		if mayLose(site) {
			observed.Sites[i] = in.sample(site.Root, site.Terms, site.Inputs)
		}
	}
	for i, sum := range slices.Backward(lifted.Sums) {
		switch {
		case sum.Store != nil:
			observed.Sums[i] = in.poll(sum, polled[sum])
		case in.inline:
			observed.Sums[i] = in.watch(sum, states[i])
		default:
			observed.Sums[i] = in.track(sum)
		}
	}
	// A device has no long double to confirm them with.
	for i := 0; i < len(lifted.Totals) && !isDevice; i++ {
		observed.Totals = append(observed.Totals, in.guard(lifted.Totals[i]))
	}
	return observed
}

// mayLose leaves out what can never be reported: a single rounding, a product, a helper's own
// business, and a longer sum of products of different inputs, which is as exact as those are.
func mayLose(site *lift.Site) bool {
	roundings, ownRoundings, additions, isPlain := 0, 0, 0, true
	uses := map[*lift.Term]int{}
	for _, t := range site.Terms {
		isAddition := t.Op == expr.Add || t.Op == expr.Sub
		for _, arg := range t.Args {
			uses[arg]++
			isPlain = isPlain && !arg.IsTotal && (additions == 0 && !isAddition || uses[arg] == 1) && (!isAddition || arg.Computed().Kind != lift.Constant)
		}
		if isAddition {
			additions++
		}
		if t.Kind == lift.Narrowing || t.Kind == lift.Operation && t.Op != expr.Neg && t.Op != expr.Fabs {
			roundings, isPlain = roundings+1, isPlain && (isAddition || t.Op == expr.Mul || t.Kind == lift.Narrowing)
		}
		if t.Within == nil && t.Kind > lift.Constant {
			ownRoundings++
		}
	}
	return roundings > 1 && ownRoundings > 1 && (!isPlain || additions == 1)
}

func after(v *ir.Value) ir.Builder {
	next := v.Next()
	for next.Op == ir.OpPhi || next.Op.IsProjection() {
		next = next.Next()
	}
	return ir.Before(next).At(v.Pos)
}

func widen(b ir.Builder, v *ir.Value) *ir.Value {
	if v.Type == ir.F32 {
		return b.Emit(ir.OpFPExt, ir.F64, v)
	}
	return v
}

func callRuntime(b ir.Builder, name string, result ir.Type, args ...*ir.Value) *ir.Value {
	return b.CallLibrary(device.ProbePrefix+name, 0, result, args...)
}

// record returns the address of a record in the running thread's slab.
func (in *instrumenter) record(b ir.Builder, offset int64) *ir.Value {
	if in.slabs[b.Func] == nil {
		in.slabs[b.Func] = ir.Before(b.Entry().First()).CallLibrary(device.ProbePrefix+"slab", ir.Stateless, ir.Ptr)
	}
	return b.Offset(in.slabs[b.Func], offset)
}

func increment(b ir.Builder, address *ir.Value) *ir.Value {
	count := b.BinaryConst(ir.OpAdd, b.Load(ir.I64, address, wordSize), 1)
	b.Store(address, count, wordSize)
	return count
}

// rarely makes a block that runs if any of the tests holds, just before an instruction.
func rarely(next *ir.Value, tests []func(ir.Builder) *ir.Value) ir.Builder {
	head := next.Block
	tail, rare := head.SplitBefore(next), head.Func.NewBlock()
	for i, test := range tests {
		b, onward := ir.AtEnd(head).At(next.Pos), tail
		if i < len(tests)-1 {
			onward = b.NewBlock()
		}
		b.Branch(test(b), rare, onward).Aux, head = ir.Unlikely, onward
	}
	return ir.Before(ir.AtEnd(rare).At(next.Pos).Jump(tail))
}

// sample keeps some of the inputs with which an expression runs.
func (in *instrumenter) sample(root *lift.Term, terms, inputs []*lift.Term) *Samples {
	b, width := after(root.Value), len(inputs)
	if in.errorOf != nil {
		width *= 2
	}
	samples, entry := in.plan.newSamples(len(inputs), width), "observe"
	if in.inline && !mayMagnify(terms) {
		b = in.skipInRange(b, samples.offset, root, terms)
	}
	values, hash := make([]*ir.Value, len(inputs)), b.Const(ir.I64, 1)
	for i, input := range inputs {
		values[i] = widen(b, input.Value)
		mixed := b.Binary(ir.OpXor, b.Emit(ir.OpFShl, ir.I64, hash, hash, b.Const(ir.I64, 29)), b.Reinterpret(ir.I64, values[i]))
		hash = b.BinaryConst(ir.OpMul, mixed, hashFactor)
	}
	bucket := b.Binary(ir.OpOr, b.BinaryConst(ir.OpShl, danger(b, root, terms), choiceBits), b.BinaryConst(ir.OpLShr, hash, 64-choiceBits))
	if in.errorOf != nil {
		for _, input := range inputs {
			values = append(values, in.errorOf(b, input.Value))
		}
	}
	if in.inline {
		b, entry = in.filter(b, samples.offset, bucket, hash, values), "keep"
	}
	buffer := b.Alloca(int64(max(1, len(values)))*wordSize, wordSize)
	for i, value := range values {
		b.Store(b.Offset(buffer, int64(i)*wordSize), value, wordSize)
	}
	callRuntime(b, entry, ir.Void, b.Const(ir.I64, samples.offset), bucket, hash, b.Const(ir.I32, int64(len(inputs))), b.Const(ir.I32, int64(len(values))), buffer)
	return samples
}

// mayMagnify reports whether some sum or function can magnify a rounding error. If none can, only overflow and underflow lose bits.
func mayMagnify(terms []*lift.Term) bool {
	isRounded := func(t *lift.Term) bool {
		for t.Kind > lift.Narrowing || t.Op == expr.Neg || t.Op == expr.Fabs {
			t = t.Args[0]
		}
		return t.Kind > lift.Constant || t.ResultOf != nil
	}
	return slices.ContainsFunc(terms, func(t *lift.Term) bool {
		return (t.Op.IsSum() && !t.IsNeverNegative() || t.Op.IsLibrary()) && slices.ContainsFunc(t.Args, isRounded)
	})
}

// skipInRange returns the place that is reached only if a value is out of range. The other executions are only counted.
func (in *instrumenter) skipInRange(b ir.Builder, offset int64, root *lift.Term, terms []*lift.Term) ir.Builder {
	var tests []func(ir.Builder) *ir.Value
	for _, t := range ranged(root, terms) {
		for _, isTiny := range []bool{false, true} {
			if !isTiny || t != root {
				tests = append(tests, func(b ir.Builder) *ir.Value { return isOutOfRange(b, t.Value, isTiny) })
			}
		}
	}
	record := in.record(b, offset)
	b = rarely(increment(b, record).Next().Next(), tests)
	b.Store(record, b.BinaryConst(ir.OpSub, b.Load(ir.I64, record, wordSize), 1), wordSize)
	return b
}

// filter counts an execution, and returns the place that is reached if one of its keys, as the runtime computes them, is a new best.
func (in *instrumenter) filter(b ir.Builder, offset int64, bucket, hash *ir.Value, values []*ir.Value) ir.Builder {
	record := in.record(b, offset)
	count := b.Binary(ir.OpPtrAdd, record, b.BinaryConst(ir.OpMul, bucket, wordSize))
	var tests []func(ir.Builder) *ir.Value
	beats := func(key func(ir.Builder) *ir.Value, base *ir.Value, word int) {
		tests = append(tests, func(b ir.Builder) *ir.Value {
			return b.Compare(ir.UGT, key(b), b.Load(ir.I64, b.Offset(base, int64(word)*wordSize), wordSize))
		})
	}
	beats(func(b ir.Builder) *ir.Value {
		return b.BinaryConst(ir.OpOr, b.BinaryConst(ir.OpShl, hash, choiceBits), 1)
	}, count, numBuckets)
	for i, value := range values {
		var binade *ir.Value
		tieBreaker := b.BinaryConst(ir.OpLShr, hash, 11)
		beats(func(b ir.Builder) *ir.Value {
			binade = b.BinaryConst(ir.OpAnd, b.BinaryConst(ir.OpShl, b.Reinterpret(ir.I64, value), 1), binadeMask)
			return b.Binary(ir.OpOr, binade, tieBreaker)
		}, record, 2*numBuckets+2*i)
		beats(func(b ir.Builder) *ir.Value { return b.Binary(ir.OpSub, tieBreaker, binade) }, record, 2*numBuckets+2*i+1)
	}
	return rarely(increment(b, count).Next().Next(), tests)
}

// danger computes a level that is high where the expression may lose many bits: half the
// most binades that a sum or a function drops by. The top two stand for underflow and overflow.
func danger(b ir.Builder, root *lift.Term, terms []*lift.Term) *ir.Value {
	exponent := func(v *ir.Value) *ir.Value {
		return b.BinaryConst(ir.OpLShr, b.BinaryConst(ir.OpShl, b.Reinterpret(ir.I64, widen(b, v)), 1), 53)
	}
	isRounded := func(t *lift.Term) bool { return t.Kind > lift.Constant && t.Value != nil && slices.Contains(terms, t) }
	drop := b.Zero(ir.I64)
	for _, t := range terms {
		if t.Value == nil {
			continue
		}
		args := t.Args
		if t.Kind == lift.Call {
			args = slices.DeleteFunc(lift.Order(t, func(u *lift.Term) bool { return u != t && u.Value != nil }), func(u *lift.Term) bool { return u == t })
		}
		switch first := slices.IndexFunc(args, isRounded); {
		case first < 0:
		case t.Op == expr.Pow && t.Args[1].Value != nil:
			drop = b.Binary(ir.OpSMax, drop, b.BinaryConst(ir.OpSub, exponent(t.Args[1].Value), 1023))
		case t.Op.IsSum() && !t.IsNeverNegative() || t.Op.IsLibrary() || t.Kind == lift.Call:
			drop = b.Binary(ir.OpSMax, drop, b.Binary(ir.OpSub, exponent(args[first].Value), exponent(t.Value)))
		}
	}
	level := b.BinaryConst(ir.OpUMin, b.BinaryConst(ir.OpLShr, drop, 1), numLevels-3)
	watched := ranged(root, terms)
	for _, t := range watched[1:] {
		level = b.Select(isOutOfRange(b, t.Value, true), b.Const(ir.I64, numLevels-2), level)
	}
	for _, t := range watched {
		level = b.Select(isOutOfRange(b, t.Value, false), b.Const(ir.I64, numLevels-1), level)
	}
	return level
}

// ranged returns the root, and the terms whose overflow or underflow a later operation may undo on paper.
func ranged(root *lift.Term, terms []*lift.Term) []*lift.Term {
	watched := []*lift.Term{root}
	for _, t := range terms {
		for _, arg := range t.Args {
			mayUndo := t.Op == expr.Div || t.Op == expr.Sqrt || t.Op == expr.Log
			if mayUndo && arg.Kind > lift.Constant && arg.Value != nil && slices.Contains(terms, arg) && !slices.Contains(watched, arg) {
				watched = append(watched, arg)
			}
		}
	}
	return watched
}

// isOutOfRange tests whether a value is too small to have all its digits, or else whether it is not finite.
func isOutOfRange(b ir.Builder, v *ir.Value, isTiny bool) *ir.Value {
	format, magnitude := lift.FormatOf(v.Type), b.Unary(ir.OpFAbs, v)
	if isTiny {
		return b.Compare(ir.FOLT, magnitude, b.Float(v.Type, format.MinNormal()))
	}
	return b.Compare(ir.FUGT, magnitude, b.Float(v.Type, format.Max()))
}
