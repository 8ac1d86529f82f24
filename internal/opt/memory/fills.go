package memory

// Merging of constant stores.
//
// It assumes that little else will ask what the stores alias, since the merged
// ones have no types. Among stores to one object with no other access between
// them, a long range of zeros becomes a fill, and narrow constants that lie side
// by side become one wider constant (as in GCC's store merging: Tkachov, 2016).

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	// minFillBytes is what one vector store can clear.
	minFillBytes = 16
	// maxGroup is the most stores that are considered together.
	maxGroup = 128
)

// groupedStore is a store at a known distance from the first of its group.
type groupedStore struct {
	span
	store *ir.Value
}

type fillMerger struct {
	aliases analysis.Aliases
	group   []groupedStore
	changed bool
}

// MergeFills combines neighbouring stores of constants.
func MergeFills(ctx *pass.Context, f *ir.Func) bool {
	m := pass.Scratch[fillMerger](ctx)
	m.changed = false
	m.aliases.Reset(f)
	for _, b := range f.Blocks {
		for v := b.First(); v != nil; v = v.Next() {
			if !v.Op.IsPure() && (len(m.group) == 0 || !m.join(v)) {
				m.flush(v)
				m.join(v)
			}
		}
	}
	return m.changed
}

// join adds an instruction to the group if it is a store that overlaps no other member.
func (m *fillMerger) join(v *ir.Value) bool {
	if v.Op != ir.OpStore || !v.IsSimple() || len(m.group) == maxGroup {
		return false
	}
	var offset int64
	if len(m.group) > 0 {
		var known bool
		if offset, known = m.aliases.Distance(m.group[0].store.Arg(0), v.Arg(0)); !known {
			return false
		}
	}
	bytes := span{offset, offset + v.Arg(1).Type.Size()}
	if slices.ContainsFunc(m.group, func(s groupedStore) bool { return s.intersect(bytes).size() > 0 }) {
		return false
	}
	m.group = append(m.group, groupedStore{bytes, v})
	return true
}

// flush ends the group, and puts what it merges before next.
func (m *fillMerger) flush(next *ir.Value) {
	constants := slices.DeleteFunc(m.group, func(s groupedStore) bool {
		value := s.store.Arg(1)
		return value.Op != ir.OpConst || !isPlainBits(value.Type) || s.size() > wordSize
	})
	slices.SortFunc(constants, func(a, b groupedStore) int { return cmp.Compare(a.begin, b.begin) })
	for len(constants) > 1 {
		constants = constants[m.mergeFirst(constants, next):]
	}
	m.group = m.group[:0]
}

// mergeFirst merges as many of the first stores as it can, and returns how many it has dealt with.
func (m *fillMerger) mergeFirst(stores []groupedStore, next *ir.Value) int {
	var bytes []byte
	zeros, word, isZero := 0, 0, true
	for i, s := range stores {
		if s.begin != stores[0].begin+int64(len(bytes)) || !isZero && len(bytes) >= wordSize {
			break
		}
		bytes = append(bytes, s.store.Arg(1).Bytes()...)
		if isZero = isZero && s.store.Arg(1).Aux == 0; isZero && len(bytes) >= minFillBytes {
			zeros = i + 1
		}
		// Eight bytes that are not all zero may need an instruction to make them.
		if size := int64(len(bytes)); isWordOrLess(size) && (size < wordSize || isZero) {
			word = i + 1
		}
	}
	count, first := max(zeros, word), stores[0].store
	if count < 2 {
		return 1
	}
	b, size := ir.Before(next).At(first.Pos), stores[count-1].end-stores[0].begin
	if zeros > 0 {
		b.Emit(ir.OpMemset, ir.Void, first.Arg(0), b.Const(ir.I8, 0), b.Const(ir.I64, size)).SetAlign(first.Align())
	} else {
		b.Store(first.Arg(0), b.ConstData(ir.Int(8*int(size)), string(bytes[:size])), first.Align())
	}
	for _, s := range stores[:count] {
		s.store.Remove()
	}
	m.changed = true
	return count
}
