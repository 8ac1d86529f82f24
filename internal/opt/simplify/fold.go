package simplify

import (
	"math/big"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// Fold returns the constant that the pure instruction v gives when its
// arguments are the given ones. It returns nil when they are not all constant,
// when v would trap, and when the result is for the machine to say: a NaN, or
// any arithmetic in a StrictFP function or on floats other than f32 and f64.
func Fold(v *ir.Value, args ...*ir.Value) *ir.Value { return FoldIn(v.Block.Func, v, args...) }

// FoldIn is Fold with arguments and a result that belong to f, whichever function holds v.
func FoldIn(f *ir.Func, v *ir.Value, args ...*ir.Value) *ir.Value {
	if !v.Op.IsPure() {
		return nil
	}
	folder := folder{f: f, op: v.Op, aux: v.Aux}
	if v.Op == ir.OpShuffle {
		folder.mask = v.ShuffleMask()
	}
	return folder.fold(v.Type, args)
}

// folder is an operation apart from its type and arguments.
type folder struct {
	f    *ir.Func
	op   ir.Op
	aux  int64
	mask []int32
}

func (o folder) fold(t ir.Type, args []*ir.Value) *ir.Value {
	hasAddress := false
	for _, arg := range args {
		if !arg.IsConstant() {
			return nil
		}
		hasAddress = hasAddress || arg.Op == ir.OpAddr
	}
	switch {
	case len(args) == 0:
		return nil
	case o.op == ir.OpSelect && args[0].Op != ir.OpConstData:
		return args[2+args[0].Aux]
	case args[0].Op == ir.OpUndef && keepsUndef(o.op):
		return o.f.Undef(t)
	case hasAddress:
		return o.foldAddress(args)
	case o.op == ir.OpBitcast:
		return o.foldBitcast(t, o.defined(args[0]))
	case t.IsVector():
		return o.foldLanes(t, args)
	case o.op == ir.OpExtract:
		if args[1].Uint() >= uint64(args[0].Type.Lanes()) {
			return o.f.Undef(t)
		}
		return o.f.ConstLane(args[0], int(args[1].Aux))
	case o.op == ir.OpReduce:
		return o.foldReduce(t, args[0])
	}
	return o.foldScalar(t, args)
}

// keepsUndef reports whether op can give any result if its first argument can be anything.
func keepsUndef(op ir.Op) bool {
	switch op {
	case ir.OpTrunc, ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpSplat, ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpPtrAdd, ir.OpFNeg:
		return true
	}
	return false
}

// defined chooses zero for an undefined value.
func (o folder) defined(v *ir.Value) *ir.Value {
	if v.Op == ir.OpUndef {
		return o.f.Zero(v.Type)
	}
	return v
}

func (o folder) foldScalar(t ir.Type, args []*ir.Value) *ir.Value {
	var operands [3]*ir.Value
	for i := range operands {
		operands[i] = o.defined(args[min(i, len(args)-1)])
	}
	x, y, z := operands[0], operands[1], operands[2]
	switch {
	case o.op == ir.OpFreeze:
		return x
	case t.IsFloat() || x.Type.IsFloat():
		return o.foldFloat(t, x, y, z)
	case t.Bits() > 64 || x.Type.Bits() > 64:
		return o.foldWide(t, x, y, z)
	}
	return o.foldNarrow(t, x, y, z)
}

func (o folder) foldLanes(t ir.Type, args []*ir.Value) *ir.Value {
	var bytes strings.Builder
	for lane := range t.Lanes() {
		result := o.foldLane(t.Elem(), args, lane)
		if result == nil {
			return nil
		}
		bytes.WriteString(o.defined(result).Bytes())
	}
	return o.f.ConstData(t, bytes.String())
}

func (o folder) foldLane(elem ir.Type, args []*ir.Value, lane int) *ir.Value {
	switch o.op {
	case ir.OpSplat:
		return args[0]
	case ir.OpVector:
		return args[lane]
	case ir.OpInsert:
		if args[2].Aux == int64(lane) {
			return args[1]
		}
		return o.f.ConstLane(args[0], lane)
	case ir.OpShuffle:
		from, lanes := max(0, int(o.mask[lane])), args[0].Type.Lanes()
		return o.f.ConstLane(args[from/lanes], from%lanes)
	}
	var scalars [3]*ir.Value
	for i, arg := range args {
		scalars[i] = o.f.ConstLane(arg, lane)
	}
	if o.op == ir.OpSelect {
		return scalars[2+scalars[0].Aux]
	}
	return o.foldScalar(elem, scalars[:len(args)])
}

func (o folder) foldReduce(t ir.Type, vector *ir.Value) *ir.Value {
	combine := folder{f: o.f, op: ir.Op(o.aux)}
	result := o.f.ConstLane(vector, 0)
	for lane := 1; lane < vector.Type.Lanes() && result != nil; lane++ {
		result = combine.foldScalar(t, []*ir.Value{result, o.f.ConstLane(vector, lane)})
	}
	return result
}

func (o folder) foldBitcast(t ir.Type, x *ir.Value) *ir.Value {
	if !t.IsVector() && !x.Type.IsVector() {
		return o.f.ConstData(t, x.Bytes())
	}
	// Lanes are packed in the whole, though not in a constant's bytes.
	whole := new(big.Int)
	for lane := max(1, x.Type.Lanes()) - 1; lane >= 0; lane-- {
		whole.Lsh(whole, uint(x.Type.ElemBits())).Or(whole, unsignedOf(o.f.ConstLane(x, lane)))
	}
	var bytes []byte
	for range max(1, t.Lanes()) {
		bytes = append(bytes, littleEndian(whole, t.Elem())...)
		whole.Rsh(whole, uint(t.ElemBits()))
	}
	return o.f.ConstData(t, string(bytes))
}

func (o folder) foldAddress(args []*ir.Value) *ir.Value {
	x := args[0]
	switch {
	case o.op == ir.OpFreeze:
		return x
	case o.op == ir.OpPtrAdd && args[1].Op == ir.OpConst:
		return o.f.Addr(x.Symbol(), x.Aux+args[1].Aux)
	case o.op != ir.OpICmp || x.Op != ir.OpAddr:
		return nil
	}
	cond, y := ir.Cond(o.aux), args[1]
	switch {
	case y.Op == ir.OpAddr && x.Symbol() == y.Symbol() && (cond.IsEquality() || !cond.IsSigned() && x.Aux|y.Aux >= 0):
		return o.f.Bool(compareInts(cond, x.Aux, y.Aux))
	case y.Op == ir.OpAddr && cond.IsEquality() && isUniqueAddress(x) && isUniqueAddress(y),
		y.IsIntConst(0) && cond.IsEquality() && (x.Symbol().Linkage != ir.Weak || x.Symbol().IsDefined()):
		return o.f.Bool(cond == ir.NE)
	}
	return nil
}

// isUniqueAddress reports whether an address lies within an object that shares it with no other symbol.
func isUniqueAddress(address *ir.Value) bool {
	s := address.Symbol()
	if s.IsInterposable() || s.UnnamedAddr || s.Alias != nil {
		return false
	}
	return s.Func != nil && address.Aux == 0 || s.Data != nil && uint64(address.Aux) < uint64(s.Data.Size)
}
