package scalar

import (
	"crypto/sha256"
	"fmt"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// SwitchTable turns a dense switch that only chooses constants into arithmetic
// or loads from tables.
//
// It assumes that CFG has run, and is best run late, since it hides the choice
// from jump threading. It guarantees that no table is indexed out of range. See
// Sayle, "A Superoptimizer Analysis of Multiway Branch Code Generation" (2008).
func SwitchTable(ctx *pass.Context, f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		if last := b.Last(); last.Op == ir.OpSwitch && simplify.Allows(ctx.Target, ir.OpSwitch, last.Arg(0).Type) && tabulate(b) {
			changed = true
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

// arrival returns where an edge ends up, past a block that only jumps.
func arrival(e ir.Edge) ir.Edge {
	if e.Block.First().Op == ir.OpJump {
		return e.Block.Succs[0]
	}
	return e
}

// bringsConstants reports whether an edge gives each phi of the join something that a table can hold.
func bringsConstants(e ir.Edge, join *ir.Block) bool {
	if e.Block != join {
		return false
	}
	for phi := range join.Phis() {
		if input := phi.Arg(e.Index); !input.IsConstant() || phi.Type.IsVector() || phi.Type.Bits() > 64 {
			return false
		}
	}
	return true
}

// tableRows returns the predecessor of the join that each number from the least
// case up leads to, or nil if the switch does not suit a table.
func tableRows(b, join *ir.Block) []int {
	const fewestCases, mostRowsPerCase, smallTable = 3, 3, 64
	cases := b.Last().Cases()
	span := uint64(slices.Max(cases) - slices.Min(cases))
	if len(cases) < fewestCases || !join.HasPhis() || span >= uint64(max(mostRowsPerCase*len(cases), smallTable)) {
		return nil
	}
	filler := arrival(b.Succs[0])
	if int(span) == len(cases)-1 || filler.Block.First().Op == ir.OpUnreachable {
		filler = arrival(b.Succs[1])
	}
	if !bringsConstants(filler, join) {
		return nil
	}
	rows, least := slices.Repeat([]int{filler.Index}, int(span)+1), slices.Min(cases)
	for i, value := range cases {
		e := arrival(b.Succs[i+1])
		if !bringsConstants(e, join) {
			return nil
		}
		rows[value-least] = e.Index
	}
	return rows
}

func tabulate(b *ir.Block) bool {
	last := b.Last()
	if len(last.Cases()) == 0 {
		return false
	}
	join := arrival(b.Succs[1]).Block
	rows := tableRows(b, join)
	if rows == nil {
		return false
	}
	x, lookup, fork := last.Arg(0), b.Func.NewBlock(), b.Func.NewBlock()
	builder := ir.AtEnd(fork).At(last.Pos)
	index := builder.BinaryConst(ir.OpAdd, x, -slices.Min(last.Cases()))
	builder.Branch(builder.Compare(ir.ULE, index, builder.Const(x.Type, int64(len(rows)-1))), lookup, b.Succ(0))
	b.Succs[0].RepeatPhiArgs()

	builder = ir.AtEnd(lookup).At(last.Pos)
	index = builder.Resize(ir.OpZExt, ir.I64, index)
	column := make([]*ir.Value, len(rows))
	for phi := range join.Phis() {
		for i, row := range rows {
			column[i] = phi.Arg(row)
		}
		phi.AddArg(computeEntry(builder, column, index))
	}
	builder.Jump(join)
	b.ClearTerminator()
	ir.AtEnd(b).Jump(fork)
	return true
}

// computeEntry builds column[index].
func computeEntry(b ir.Builder, column []*ir.Value, index *ir.Value) *ir.Value {
	t, first := column[0].Type, column[0]
	step := column[1].Aux - first.Aux
	isLinear, isUniform, packed := t.IsInt(), true, uint64(0)
	for i, entry := range column {
		isLinear = isLinear && entry.IsIntConst(first.Aux+int64(i)*step)
		isUniform = isUniform && entry == first
		packed |= entry.Uint() << (i * t.Bits())
	}
	switch {
	case isUniform:
		return first
	case isLinear:
		return b.BinaryConst(ir.OpAdd, b.BinaryConst(ir.OpMul, b.Resize(ir.OpZExt, t, index), step), first.Aux)
	case t.IsInt() && len(column)*t.Bits() <= 64:
		return b.Resize(ir.OpZExt, t, b.Binary(ir.OpLShr, b.Const(ir.I64, int64(packed)), b.BinaryConst(ir.OpMul, index, int64(t.Bits()))))
	}
	return LookUp(b, column, index)
}

// LookUp loads one of some constants from a table, by an i64 index.
func LookUp(b ir.Builder, column []*ir.Value, index *ir.Value) *ir.Value {
	t := column[0].Type
	size := int64(1) << bits.Len64(uint64(t.Size()-1))
	address := b.Binary(ir.OpPtrAdd, b.Addr(tableSymbol(b.Module, column, size), 0), b.BinaryConst(ir.OpMul, index, size))
	return b.Load(t, address.WithFlags(ir.InBounds), size)
}

// tableSymbol names a table after its contents, so that the name does not
// depend on which function came first, and equal tables are one.
func tableSymbol(m *ir.Module, column []*ir.Value, size int64) *ir.Symbol {
	data := &ir.Data{Defined: true, Constant: true, Size: size * int64(len(column))}
	data.Bytes = make([]byte, data.Size)
	identity := fmt.Appendf(nil, "%d", size)
	for i, entry := range column {
		switch offset := int64(i) * size; entry.Op {
		case ir.OpAddr:
			data.Relocs = append(data.Relocs, ir.Reloc{Offset: offset, Addend: entry.Aux, Size: uint8(size), Target: entry.Symbol()})
			identity = fmt.Appendf(identity, " %d %q %d", offset, entry.Symbol().Name, entry.Aux)
		case ir.OpConst:
			copy(data.Bytes[offset:], entry.Bytes())
		}
	}
	digest := sha256.Sum256(append(identity, data.Bytes...))
	return m.Imply(fmt.Sprintf("switch.table.%x", digest[:12]), func(s *ir.Symbol) {
		s.Linkage, s.DSOLocal, s.UnnamedAddr, s.Align, s.Data = ir.Private, true, true, size, data
	})
}
