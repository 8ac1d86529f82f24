package ptx

import "github.com/whet-compiler/whet/internal/ir"

// dataType is one of PTX's fundamental types.
type dataType uint8

const (
	noType dataType = iota
	b8
	b16
	b32
	b64
	u8
	u16
	u32
	u64
	s8
	s16
	s32
	s64
	f16
	f16x2
	f32
	f64
	pred
	numTypes
)

var dataTypes = [numTypes]struct {
	name string
	ir   ir.Type
}{
	b8: {".b8", ir.I8}, b16: {".b16", ir.I16}, b32: {".b32", ir.I32}, b64: {".b64", ir.I64},
	u8: {".u8", ir.I8}, u16: {".u16", ir.I16}, u32: {".u32", ir.I32}, u64: {".u64", ir.I64},
	s8: {".s8", ir.I8}, s16: {".s16", ir.I16}, s32: {".s32", ir.I32}, s64: {".s64", ir.I64},
	f16: {".f16", ir.F16}, f16x2: {".f16x2", ir.I32}, f32: {".f32", ir.F32}, f64: {".f64", ir.F64},
	pred: {".pred", ir.I1},
}

func typeNamed(name string) dataType {
	for t := b8; t < numTypes; t++ {
		if dataTypes[t].name == name {
			return t
		}
	}
	return noType
}

func (t dataType) ir() ir.Type { return dataTypes[t].ir }

func (t dataType) bits() int { return t.ir().Bits() }

func (t dataType) isSigned() bool { return s8 <= t && t <= s64 }

// doubled returns the integer type of twice the width.
func (t dataType) doubled() dataType { return t + 1 }

// bySign picks the operation that suits an integer type.
func (t dataType) bySign(signed, unsigned ir.Op) ir.Op {
	if t.isSigned() {
		return signed
	}
	return unsigned
}

func (t dataType) extension() ir.Op { return t.bySign(ir.OpSExt, ir.OpZExt) }

// typeSet has a bit for each dataType.
type typeSet uint32

const (
	untyped    typeSet = 1 << noType
	bitWords   typeSet = 1<<b32 | 1<<b64
	bitTypes   typeSet = 1<<b16 | bitWords
	signed     typeSet = 1<<s16 | 1<<s32 | 1<<s64
	integers32 typeSet = 1<<u32 | 1<<s32
	words      typeSet = integers32 | 1<<u64 | 1<<s64
	integers   typeSet = 1<<u16 | 1<<s16 | words
	bytes      typeSet = 1<<b8 | 1<<u8 | 1<<s8
	halves     typeSet = 1<<f16 | 1<<f16x2
	floats     typeSet = 1<<f32 | 1<<f64
	logical    typeSet = bitTypes | 1<<pred
	numbers    typeSet = bitTypes | integers | floats
)

func (s typeSet) has(t dataType) bool { return s>>t&1 != 0 }
