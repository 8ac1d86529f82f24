package memory

// Unpacking of small structs.
//
// Calling conventions pack a struct's fields into one integer or short vector,
// and that form outlives inlining. It assumes that packing followed by
// unpacking has been simplified away, and leaves more of that to simplify. A
// web of phis and selects that only carries packed values to where they are
// unpacked carries the fields, and in a loop a pair of floats is loaded and stored
// as two, which the vectorizer can widen. This is scalar replacement for values;
// webs are those of Muchnick, "Advanced Compiler Design and Implementation", 16.3.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// layout is how a value is packed: count fields of one type.
type layout struct {
	field ir.Type
	count int
}

type unpacker struct {
	web []*ir.Value
	// fields has an entry for each value that has been in a web.
	fields ir.Table[ir.ValueID, [2]*ir.Value]
}

func isFloatPair(t ir.Type) bool { return t == ir.F32.Vector(2) }

// Unpack replaces packed structs by their fields.
func Unpack(ctx *pass.Context, f *ir.Func) (changed bool) {
	u := pass.Scratch[unpacker](ctx)
	u.fields.Clear()
	for v := range f.Values() {
		switch {
		case v.Op == ir.OpLoad && isFloatPair(v.Type):
			changed = splitPairLoad(v) || changed
		case v.Op == ir.OpStore && isFloatPair(v.Arg(1).Type):
			changed = splitPairStore(v) || changed
		case v.Op == ir.OpVector || v.Op == ir.OpBitcast || v.Op == ir.OpOr:
			changed = u.visitPacking(v) || changed
		}
	}
	return changed
}

// packedLayout returns the fields that an instruction packs; there are none if it does not.
func packedLayout(v *ir.Value) layout {
	isHighHalf := func(v *ir.Value) bool { return v.Op == ir.OpShl && v.Arg(1).IsIntConst(32) }
	switch {
	case v.Op == ir.OpVector && isFloatPair(v.Type):
		return layout{ir.F32, 2}
	case v.Op == ir.OpBitcast && v.Type.IsInt() && (v.Arg(0).Type == ir.F32 || v.Arg(0).Type == ir.F64):
		return layout{v.Arg(0).Type, 1}
	case v.Op == ir.OpOr && v.Type == ir.I64 && v.Has(ir.Disjoint) && (isHighHalf(v.Arg(0)) || isHighHalf(v.Arg(1))):
		return layout{ir.I32, 2}
	}
	return layout{}
}

// unpacks reports whether an instruction takes a field from its argument.
func (l layout) unpacks(v *ir.Value) bool {
	switch v.Op {
	case ir.OpExtract:
		return v.Arg(1).Op == ir.OpConst
	case ir.OpBitcast:
		return l.count == 1 && v.Type == l.field
	case ir.OpTrunc:
		return l.count == 2 && v.Type.Bits() <= 32
	case ir.OpLShr, ir.OpAShr:
		return l.count == 2 && v.Arg(1).IsIntConst(32)
	case ir.OpAnd:
		return l.count == 2 && v.Arg(1).Op == ir.OpConst && (v.Arg(1).Aux>>32 == 0 || int32(v.Arg(1).Aux) == 0)
	}
	return false
}

func isMerge(v *ir.Value) bool {
	return v.Op == ir.OpPhi || v.Op == ir.OpSelect && v.Arg(0).Type == ir.I1
}

// firstInput skips a select's condition.
func firstInput(merge *ir.Value) int {
	if merge.Op == ir.OpSelect {
		return 1
	}
	return 0
}

func (u *unpacker) visitPacking(v *ir.Value) bool {
	l := packedLayout(v)
	if l.count == 0 {
		return false
	}
	u.web = u.web[:0]
	for use := range v.Uses() {
		if isMerge(use.User()) {
			u.add(use.User())
		}
	}
	if len(u.web) == 0 || !u.grow(l) {
		return false
	}
	u.split(l)
	return true
}

func (u *unpacker) add(merge *ir.Value) {
	if !u.fields.Has(merge.ID) {
		u.fields.Set(merge.ID, [2]*ir.Value{})
		u.web = append(u.web, merge)
	}
}

// grow completes the web, and reports whether it is unpacked somewhere and computed with nowhere.
func (u *unpacker) grow(l layout) bool {
	unpacked, computed := false, false
	for i := 0; i < len(u.web); i++ {
		merge := u.web[i]
		for n := firstInput(merge); n < merge.NumArgs(); n++ {
			if input := merge.Arg(n); isMerge(input) {
				u.add(input)
			} else if input.Op.IsPure() && input.Op != ir.OpZExt && packedLayout(input) != l {
				computed = true
			}
		}
		for use := range merge.Uses() {
			if user := use.User(); isMerge(user) {
				u.add(user)
			} else if l.unpacks(user) {
				unpacked = true
			} else if user.Op.IsPure() || user.Op == ir.OpSwitch {
				computed = true
			}
		}
	}
	return unpacked && !computed
}

func (u *unpacker) split(l layout) {
	for _, merge := range u.web {
		var fields [2]*ir.Value
		for i := range l.count {
			if b := ir.Before(merge); merge.Op == ir.OpPhi {
				fields[i] = merge.Block.NewPhi(l.field)
			} else {
				fields[i] = b.Emit(ir.OpSelect, l.field, merge.Arg(0))
			}
		}
		u.fields.Set(merge.ID, fields)
	}
	for _, merge := range u.web {
		fields := u.fields.Get(merge.ID)
		for i, field := range fields[:l.count] {
			u.connect(merge, field, i)
		}
	}
	for _, merge := range u.web {
		fields, b := u.fields.Get(merge.ID), ir.Before(merge)
		if merge.Op == ir.OpPhi {
			b = ir.Before(merge.Block.Body())
		}
		if l.count == 1 {
			merge.ReplaceWith(b.Reinterpret(merge.Type, fields[0]))
		} else {
			merge.ReplaceWith(joinBits(b, merge.Type, fields[:]))
		}
	}
}

// connect gives the phi or select of field i its inputs.
func (u *unpacker) connect(merge, field *ir.Value, i int) {
	for n := firstInput(merge); n < merge.NumArgs(); n++ {
		input, before := merge.Arg(n), field
		if isMerge(input) {
			field.AddArg(u.fields.Get(input.ID)[i])
			continue
		}
		if input.Op == ir.OpBitcast && input.Arg(0).Type == field.Type {
			field.AddArg(input.Arg(0))
			continue
		}
		if merge.Op == ir.OpPhi {
			before = merge.Block.Pred(n).Last()
		}
		field.AddArg(extractBits(ir.Before(before), input, int64(i)*field.Type.Size(), field.Type))
	}
}

func isInLoop(v *ir.Value) bool { return analysis.Loops(v.Block.Func).Of(v.Block) != nil }

func splitPairLoad(load *ir.Value) bool {
	for use := range load.Uses() {
		if user := use.User(); user.Op != ir.OpExtract || user.Arg(1).Op != ir.OpConst {
			return false
		}
	}
	if !load.IsSimple() || !isInLoop(load) {
		return false
	}
	b := ir.Before(load)
	load.ReplaceWith(b.Emit(ir.OpVector, load.Type, loadBeside(load, 0, 0, ir.F32), loadBeside(load, 0, ir.F32.Size(), ir.F32)))
	return true
}

func splitPairStore(store *ir.Value) bool {
	pair := store.Arg(1)
	if pair.Op != ir.OpVector || !store.IsSimple() || !isInLoop(store) {
		return false
	}
	for i, field := range pair.Args() {
		storeBeside(store, int64(i)*ir.F32.Size(), field)
	}
	store.Remove()
	return true
}
