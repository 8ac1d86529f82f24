package scalar

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Dispatch makes a computed goto through a constant table of labels switch on
// the table's index, which saves a load for each jump.
//
// It assumes that tables which are never written are marked constant. It
// guarantees the same destination for every index within the table.
func Dispatch(_ *pass.Context, f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		if jump := b.Last(); jump.Op == ir.OpSwitch && jump.Arg(0).Op == ir.OpPtrToInt && b.Succ(0).First().Op == ir.OpUnreachable {
			changed = switchOnIndex(b) || changed
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

const (
	labelShift = 3
	maxLabels  = 1024
)

// labelTable is a constant array of the numbers that stand for labels.
type labelTable struct {
	symbol *ir.Symbol
	labels []int64
}

// indexOf returns the table from which a label is loaded, and its index there.
func indexOf(label *ir.Value) (*ir.Symbol, *ir.Value) {
	if label.Op != ir.OpLoad || !label.IsSimple() || label.Arg(0).Op != ir.OpPtrAdd {
		return nil, nil
	}
	base, offset := label.Arg(0).Arg(0), label.Arg(0).Arg(1)
	if base.Op != ir.OpAddr || base.Aux != 0 || offset.Op != ir.OpShl || !offset.Arg(1).IsIntConst(labelShift) || offset.Flags&(ir.NSW|ir.NUW) == 0 {
		return nil, nil
	}
	return base.Symbol(), offset.Arg(0)
}

// read fills in the labels, if they never change. A table declared without a size seems to have none.
func (t *labelTable) read(f *ir.Func) bool {
	if t.symbol == nil || t.symbol.Data == nil || t.symbol.Data.Size>>labelShift > maxLabels {
		return false
	}
	for i := range t.symbol.Data.Size >> labelShift {
		label := simplify.LoadConstant(f, ir.Ptr, f.Addr(t.symbol, i<<labelShift))
		if label == nil || label.Op != ir.OpConst {
			return false
		}
		t.labels = append(t.labels, label.Aux)
	}
	return len(t.labels) > 0
}

// index returns where in the table a label comes from, or nil.
func (t *labelTable) index(f *ir.Func, label *ir.Value) *ir.Value {
	if label.Op == ir.OpLoad && label.IsSimple() && label.Arg(0).Op == ir.OpAddr {
		label = cmp.Or(simplify.LoadConstant(f, ir.Ptr, label.Arg(0)), label)
	}
	if i := slices.Index(t.labels, label.Aux); i >= 0 && label.Op == ir.OpConst {
		return f.Const(ir.I64, int64(i))
	}
	if symbol, index := indexOf(label); symbol == t.symbol {
		return index
	}
	return nil
}

func switchOnIndex(b *ir.Block) bool {
	f, old := b.Func, b.Last()
	address, label := old.Arg(0), old.Arg(0).Arg(0)
	sources := []*ir.Value{label}
	if label.Op == ir.OpPhi {
		sources = sources[:0]
		for _, arg := range label.Args() {
			sources = append(sources, arg)
		}
	}
	var table labelTable
	for _, source := range sources {
		symbol, _ := indexOf(source)
		table.symbol = cmp.Or(table.symbol, symbol)
	}
	if !table.read(f) || slices.ContainsFunc(sources, func(source *ir.Value) bool { return table.index(f, source) == nil }) {
		return false
	}
	index := table.index(f, sources[0])
	if label.Op == ir.OpPhi {
		index = label.Block.NewPhi(ir.I64)
		for _, source := range sources {
			index.AddArg(table.index(f, source))
		}
	}
	direct := f.NewBlock()
	ir.AtEnd(direct).At(old.Pos).Switch(index, b.Succ(0))
	for i, number := range table.labels {
		if n := slices.Index(old.Cases(), number); n >= 0 {
			direct.AddCase(int64(i), b.Succ(n+1))
			b.Succs[n+1].RepeatPhiArgs()
		}
	}
	b.ClearTerminator()
	ir.AtEnd(b).Jump(direct)
	ssa.RemoveIfDead(address)
	return true
}
