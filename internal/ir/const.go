package ir

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

type addrKey struct {
	symbol *Symbol
	offset int64
}

type dataKey struct {
	typ   Type
	bytes string
}

// Each function holds one Value for each distinct constant, so equal constants
// are the same pointer.
type constants struct {
	// numbers is an open hash table, at most half full, of OpConst and OpUndef.
	numbers    []*Value
	numNumbers int
	addrs      map[addrKey]*Value
	data       map[dataKey]*Value
}

func intern[K comparable](f *Func, table *map[K]*Value, key K, op Op, t Type) (v *Value, isNew bool) {
	if v := (*table)[key]; v != nil {
		return v, false
	}
	if *table == nil {
		*table = map[K]*Value{}
	}
	v = f.newConstant(op, t)
	(*table)[key] = v
	return v, true
}

func (f *Func) newConstant(op Op, t Type) *Value {
	v := f.NewValue(op, t)
	f.floating = append(f.floating, v)
	return v
}

// number interns the constants that are asked for too often for a map.
func (f *Func) number(op Op, t Type, n int64) *Value {
	c := &f.constants
	if 2*c.numNumbers >= len(c.numbers) {
		old := c.numbers
		c.numbers = make([]*Value, max(16, 2*len(old)))
		for _, v := range old {
			if v != nil {
				*c.slot(v.Op, v.Type, v.Aux) = v
			}
		}
	}
	slot := c.slot(op, t, n)
	if *slot == nil {
		*slot = f.newConstant(op, t)
		(*slot).Aux = n
		c.numNumbers++
	}
	return *slot
}

// slot returns where a number is in the table, or belongs.
func (c *constants) slot(op Op, t Type, n int64) **Value {
	const golden = 0x9e3779b97f4a7c15
	mask := uint64(len(c.numbers) - 1)
	for i := (uint64(n) + uint64(t)*golden) * golden >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if v := c.numbers[i]; v == nil || v.Aux == n && v.Type == t && v.Op == op {
			return &c.numbers[i]
		}
	}
}

// Const returns an integer or pointer constant, truncated or sign-extended to
// t, or the f16, f32 or f64 with the given bits. A vector repeats it.
func (f *Func) Const(t Type, n int64) *Value {
	return f.number(OpConst, t, SignExtend(n, t.ElemBits()))
}

// Zero returns the constant of any type whose bits are all clear.
func (f *Func) Zero(t Type) *Value {
	if t.IsFloat() && t.ElemBits() > 64 {
		return f.ConstData(t, strings.Repeat("\x00", int(t.Size())))
	}
	return f.Const(t, 0)
}

// Bool returns an i1 constant. True is -1, like every all-ones integer.
func (f *Func) Bool(b bool) *Value {
	if b {
		return f.Const(I1, -1)
	}
	return f.Const(I1, 0)
}

// Float returns an f32 or f64 constant, or a vector that repeats it.
func (f *Func) Float(t Type, x float64) *Value {
	if t.Elem() == F32 {
		return f.Const(t, int64(math.Float32bits(float32(x))))
	}
	return f.Const(t, int64(math.Float64bits(x)))
}

// Undef returns the undefined value of a type.
func (f *Func) Undef(t Type) *Value { return f.number(OpUndef, t, 0) }

// Addr returns the address of a symbol that is not thread-local, plus an offset.
func (f *Func) Addr(symbol *Symbol, offset int64) *Value {
	v, isNew := intern(f, &f.constants.addrs, addrKey{symbol, offset}, OpAddr, Ptr)
	if isNew {
		v.Aux, v.detail = offset, symbol
	}
	return v
}

// ConstData returns the constant whose lanes are given in little-endian order,
// each in t.Elem().Size() bytes. It is an OpConst wherever one can say it.
func (f *Func) ConstData(t Type, bytes string) *Value {
	size := int(t.Elem().Size())
	if bytes[size:] == bytes[:len(bytes)-size] {
		if n, ok := smallLane(t, bytes[:size]); ok {
			return f.Const(t, n)
		}
	}
	v, isNew := intern(f, &f.constants.data, dataKey{t, bytes}, OpConstData, t)
	if isNew {
		v.detail = bytes
	}
	return v
}

// smallLane returns a lane as OpConst would hold it, if it can.
func smallLane(t Type, lane string) (int64, bool) {
	var low [8]byte
	copy(low[:], lane)
	n := SignExtend(int64(binary.LittleEndian.Uint64(low[:])), t.ElemBits())
	if t.ElemBits() <= 64 {
		return n, true
	}
	return n, t.IsInt() && string(appendLane(nil, t, n)) == lane
}

// appendLane appends n, sign-extended, with the bits past the width clear.
func appendLane(bytes []byte, t Type, n int64) []byte {
	for left := t.ElemBits(); left > 0; left -= 8 {
		bytes = append(bytes, byte(ZeroExtend(n, min(left, 8))))
		n >>= 8
	}
	return bytes
}

// ConstLanes returns the vector whose lanes Const would make of the numbers.
func (f *Func) ConstLanes(t Type, lanes []int64) *Value {
	bytes := make([]byte, 0, t.Elem().Size()*int64(len(lanes)))
	for _, n := range lanes {
		bytes = appendLane(bytes, t, n)
	}
	return f.ConstData(t, string(bytes))
}

// ConstLane returns one lane of a constant or undefined vector.
func (f *Func) ConstLane(v *Value, lane int) *Value {
	elem := v.Type.Elem()
	switch v.Op {
	case OpUndef:
		return f.Undef(elem)
	case OpConst:
		return f.Const(elem, v.Aux)
	}
	size := int(elem.Size())
	return f.ConstData(elem, v.Bytes()[lane*size:][:size])
}

// Import returns f's own copy of another function's constant.
func (f *Func) Import(v *Value) *Value {
	switch v.Op {
	case OpConst:
		return f.Const(v.Type, v.Aux)
	case OpConstData:
		return f.ConstData(v.Type, v.Bytes())
	case OpAddr:
		return f.Addr(v.Symbol(), v.Aux)
	}
	return f.Undef(v.Type)
}

// IsConstant reports whether v is a number, an address or undefined.
func (v *Value) IsConstant() bool { return v.Op.IsFloating() && v.Op != OpParam }

// IsNumber reports whether v is a constant whose bits are known.
func (v *Value) IsNumber() bool { return v.Op == OpConst || v.Op == OpConstData }

// Bytes returns an OpConst or OpConstData in the form that ConstData takes.
func (v *Value) Bytes() string {
	if v.Op == OpConstData {
		return v.detail.(string)
	}
	return strings.Repeat(string(appendLane(nil, v.Type, v.Aux)), max(1, v.Type.Lanes()))
}

// IntConst returns the signed value of an integer or pointer OpConst.
func (v *Value) IntConst() (int64, bool) { return v.Aux, v.Op == OpConst && !v.Type.IsFloat() }

// IsIntConst reports whether v is the integer n, or a vector that repeats it.
func (v *Value) IsIntConst(n int64) bool {
	return v.Op == OpConst && !v.Type.IsFloat() && v.Aux == SignExtend(n, v.Type.ElemBits())
}

// Uint returns the unsigned value of an OpConst of at most 64 bits.
func (v *Value) Uint() uint64 { return ZeroExtend(v.Aux, v.Type.ElemBits()) }

// FloatConst returns the value of an f32 or f64 OpConst.
func (v *Value) FloatConst() (float64, bool) {
	switch {
	case v.Op == OpConst && v.Type.Elem() == F32:
		return float64(math.Float32frombits(uint32(v.Aux))), true
	case v.Op == OpConst && v.Type.Elem() == F64:
		return math.Float64frombits(uint64(v.Aux)), true
	}
	return 0, false
}

// AnswerIsConstant replaces each OpIsConstant by its answer as things stand,
// and reports whether there was any.
func (f *Func) AnswerIsConstant() (found bool) {
	for v := range f.Values() {
		if v.Op == OpIsConstant {
			v.ReplaceWith(f.Bool(v.Arg(0).IsNumber()))
			found = true
		}
	}
	return found
}
