package loop

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/scalar"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// Tabulation replaces a loop that shuffles bits one at a time, as the inner loop
// of a CRC or of a bit reversal does, by a look-up for each byte. It runs the
// loop symbolically over GF(2), so any loop qualifies whose constant number of
// iterations only shift, mask and xor. See Sarwate, "Computation of Cyclic
// Redundancy Checks via Table Look-Up" (1988).

const (
	minTabulatedTrips = 8
	maxTabulatedTrips = 64
	maxTabulatedSize  = 24
	maxInputBits      = 192
	// tripsPerTable is how many iterations each look-up must replace.
	tripsPerTable = 4
)

// linear is a number that is a constant, xor one column for each input bit that is set.
type linear struct {
	constant uint64
	columns  [maxInputBits]uint64
}

// mapped applies a function that is linear itself.
func (x *linear) mapped(apply func(uint64) uint64) *linear {
	y := &linear{constant: apply(x.constant)}
	for i, column := range x.columns {
		y.columns[i] = apply(column)
	}
	return y
}

func (x *linear) xor(y *linear) *linear {
	z := &linear{constant: x.constant ^ y.constant}
	for i := range z.columns {
		z.columns[i] = x.columns[i] ^ y.columns[i]
	}
	return z
}

// varying returns the bits that depend on the inputs.
func (x *linear) varying() (mask uint64) {
	for _, column := range x.columns {
		mask |= column
	}
	return mask
}

func (x *linear) possible() uint64 { return x.varying() | x.constant }

// spread returns n where x, which has at most one bit, is not zero.
func (x *linear) spread(n uint64) *linear {
	if bits.OnesCount64(x.possible()) > 1 {
		return nil
	}
	return x.mapped(func(bit uint64) uint64 { return n * min(bit, 1) })
}

type tabulator struct {
	loop   *analysis.Loop
	values map[*ir.Value]*linear
	// The inputs' bits are numbered in turn.
	inputs    []*ir.Value
	inputBits int
}

// Tabulate is the pass that replaces loops over bits by tables.
func Tabulate(ctx *pass.Context, f *ir.Func) bool {
	if len(f.Blocks) == 1 || !slices.ContainsFunc(analysis.Loops(f).Loops, onlyMovesBits) {
		return false
	}
	t, changed := Prepare(ctx, f)
	found := false
	for loop := range t.Innermost() {
		if !onlyMovesBits(loop) {
			continue
		}
		count := t.Focus(loop).Trips(loop).Exact()
		if count == nil || !count.IsConst() || count.Max+1 < minTabulatedTrips || count.Max >= maxTabulatedTrips {
			continue
		}
		if b := (tabulator{loop: loop, values: map[*ir.Value]*linear{}}); b.run(int(count.Max)+1) && b.replace(int(count.Max)+1) {
			ctx.Remark("tabulate", f, Pos(loop), true, "loop over %d bits replaced by a table", count.Max+1)
			t.removeDead(loop)
			found = true
		}
	}
	if found {
		deleteIdleLoops(ctx, f)
	}
	return changed || found
}

func onlyMovesBits(loop *analysis.Loop) bool {
	size, shifts := 0, false
	for v := loop.Header.First(); v != loop.Header.Last(); v = v.Next() {
		if size++; size > maxTabulatedSize || !v.Type.IsInt() || v.Type.IsVector() || v.Type.Bits() > 64 || v.Op != ir.OpPhi && !v.CanSpeculate() {
			return false
		}
		shifts = shifts || v.Op == ir.OpShl || v.Op == ir.OpLShr || v.Op == ir.OpAShr
	}
	return len(loop.Blocks) == 1 && shifts
}

// run leaves in values what the last iteration computes.
func (b *tabulator) run(trips int) bool {
	header, from := b.loop.Header, b.loop.EntryIndex()
	for range trips {
		var incoming []*linear
		for phi := range header.Phis() {
			incoming = append(incoming, b.valueOf(phi.Arg(from)))
		}
		for v := header.First(); v != header.Last(); v = v.Next() {
			if v.Op == ir.OpPhi {
				b.values[v], incoming = incoming[0], incoming[1:]
			} else {
				b.values[v] = b.evaluate(v)
			}
			if b.values[v] == nil {
				return false
			}
		}
		from = b.loop.LatchIndex()
	}
	return true
}

// valueOf makes an input of what comes from outside the loop. It returns nil if there is no room.
func (b *tabulator) valueOf(v *ir.Value) *linear {
	width := v.Type.Bits()
	switch {
	case !v.Type.IsInt() || v.Type.IsVector() || width > 64:
		return nil
	case v.Op == ir.OpConst:
		return &linear{constant: v.Uint()}
	case b.values[v] == nil && b.inputBits+width <= maxInputBits:
		x, zeros := &linear{}, analysis.KnownBits(v).Zero
		for i := range width {
			x.columns[b.inputBits+i] = 1 << i &^ zeros
		}
		b.values[v], b.inputs, b.inputBits = x, append(b.inputs, v), b.inputBits+width
	}
	return b.values[v]
}

// evaluate returns nil if an instruction is not linear in the inputs.
func (b *tabulator) evaluate(v *ir.Value) *linear {
	var args []*linear
	var constants []*ir.Value
	for _, arg := range v.Args() {
		x := b.valueOf(arg)
		if args = append(args, x); x == nil {
			return nil
		}
		if x.varying() == 0 {
			constants = append(constants, v.Block.Func.Const(arg.Type, int64(x.constant)))
		}
	}
	if len(constants) == len(args) {
		if folded := simplify.Fold(v, constants...); folded != nil && folded.Op == ir.OpConst {
			return &linear{constant: folded.Uint()}
		}
		return nil
	}
	result := applyLinear(v, args[0], args[len(args)/2], args[len(args)-1])
	if result == nil {
		return nil
	}
	return result.mapped(func(n uint64) uint64 { return n & analysis.LowMask(v.Type.Bits()) })
}

// applyLinear takes an operation's first, second and last arguments.
func applyLinear(v *ir.Value, x, y, last *linear) *linear {
	if v.Op.IsCommutative() && x.varying() == 0 {
		x, y = y, x
	}
	width, n, isConstant := v.Arg(0).Type.Bits(), y.constant, y.varying() == 0
	signed := func(column uint64) int64 { return ir.SignExtend(int64(column), width) }
	switch op := v.Op; {
	case op == ir.OpZExt || op == ir.OpTrunc:
		return x
	case op == ir.OpSExt:
		return x.mapped(func(c uint64) uint64 { return uint64(signed(c)) })
	case op == ir.OpXor, (op == ir.OpOr || op == ir.OpAdd) && x.possible()&y.possible() == 0:
		return x.xor(y)
	case op == ir.OpSelect && y.xor(last).varying() == 0:
		return last.xor(x.spread(y.constant ^ last.constant))
	case op == ir.OpSub && x.possible() == 0:
		return y.spread(-y.possible())
	case !isConstant:
	case op == ir.OpAnd:
		return x.mapped(func(c uint64) uint64 { return c & n })
	case op == ir.OpMul:
		return x.spread(x.possible() * n)
	case op == ir.OpShl:
		return x.mapped(func(c uint64) uint64 { return c << n })
	case op == ir.OpLShr:
		return x.mapped(func(c uint64) uint64 { return c >> n })
	case op == ir.OpAShr:
		return x.mapped(func(c uint64) uint64 { return uint64(signed(c) >> n) })
	case op == ir.OpICmp:
		return testBit(v.Cond(), x, signed(n), width)
	}
	return nil
}

// testBit is for a comparison with a constant that looks at one bit.
func testBit(cond ir.Cond, x *linear, n int64, width int) *linear {
	switch {
	case cond == ir.SLT && n == 0, cond == ir.SGT && n == -1:
		x = x.mapped(func(c uint64) uint64 { return c >> (width - 1) })
	case !cond.IsEquality() || n != 0:
		return nil
	}
	isSet := x.spread(1)
	if isSet != nil && (cond == ir.EQ || cond == ir.SGT) {
		isSet.constant ^= 1
	}
	return isSet
}

// bitPart is one term of a result: the input's bits under a mask, either shifted left, or shifted right and looked up.
type bitPart struct {
	input *ir.Value
	mask  uint64
	shift int
	// columns are nil for a part that is only shifted.
	columns []uint64
}

// replace computes before the loop what is used after it, if that takes few tables.
func (b *tabulator) replace(trips int) bool {
	var results []*ir.Value
	var parts [][]bitPart
	tables := 0
	for v := range b.loop.Header.Values() {
		if IsUsedOutside(b.loop, v) {
			these, looksUp := b.split(b.values[v])
			results, parts, tables = append(results, v), append(parts, these), tables+looksUp
		}
	}
	if len(results) == 0 || tables > trips/tripsPerTable {
		return false
	}
	for i, v := range results {
		at := ir.Before(b.loop.Preheader().Last()).At(v.Pos)
		sum := at.Const(v.Type, int64(b.values[v].constant))
		for _, part := range parts[i] {
			sum = at.Binary(ir.OpXor, part.build(at, v.Type), sum)
		}
		for use := range v.Uses() {
			if !b.loop.Contains(use.User().Block) {
				use.Set(sum)
			}
		}
	}
	return true
}

// split takes a result apart by the bytes of the inputs.
func (b *tabulator) split(x *linear) (parts []bitPart, tables int) {
	columns := x.columns[:]
	for _, input := range b.inputs {
		width := input.Type.Bits()
		for low := 0; low < width; low += 8 {
			part := partOf(input, columns[low:min(low+8, width)], low)
			switch last := len(parts) - 1; {
			case part.mask == 0:
			case part.columns != nil:
				parts, tables = append(parts, part), tables+1
			case last >= 0 && parts[last].input == input && parts[last].columns == nil && parts[last].shift == part.shift:
				parts[last].mask |= part.mask
			default:
				parts = append(parts, part)
			}
		}
		columns = columns[width:]
	}
	return parts, tables
}

func partOf(input *ir.Value, columns []uint64, low int) bitPart {
	part := bitPart{input: input}
	for i, column := range columns {
		if column == 0 {
			continue
		}
		shift := bits.TrailingZeros64(column) - (low + i)
		if column&(column-1) != 0 || part.mask != 0 && shift != part.shift {
			return bitPart{input, analysis.LowMask(len(columns)) << low, low, columns}
		}
		part.mask, part.shift = part.mask|1<<(low+i), shift
	}
	return part
}

func (p bitPart) build(at ir.Builder, t ir.Type) *ir.Value {
	input := at.Resize(ir.OpZExt, ir.Int(max(32, t.Bits(), p.input.Type.Bits())), p.input)
	if p.columns == nil {
		kept := at.BinaryConst(ir.OpAnd, input, int64(p.mask))
		return at.Resize(ir.OpZExt, t, at.BinaryConst(ir.OpLShr, at.BinaryConst(ir.OpShl, kept, int64(max(p.shift, 0))), int64(max(-p.shift, 0))))
	}
	entries := []*ir.Value{at.Zero(t)}
	for _, column := range p.columns {
		for _, entry := range entries {
			entries = append(entries, at.Const(t, entry.Aux^int64(column)))
		}
	}
	index := at.BinaryConst(ir.OpAnd, at.BinaryConst(ir.OpLShr, input, int64(p.shift)), int64(p.mask>>p.shift))
	return scalar.LookUp(at, entries, at.Resize(ir.OpZExt, ir.I64, index))
}
