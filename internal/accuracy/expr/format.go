package expr

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Format is an IEEE binary format, by its width. Values of both are held in a float64.
type Format int

// The formats.
const (
	Binary32 Format = 32
	Binary64 Format = 64
)

func (f Format) String() string { return "binary" + strconv.Itoa(int(f)) }

// CType is the format's name in C.
func (f Format) CType() string {
	if f == Binary32 {
		return "float"
	}
	return "double"
}

func (f Format) pick(single, double float64) float64 {
	if f == Binary32 {
		return single
	}
	return double
}

// Max is the largest finite value.
func (f Format) Max() float64 { return f.pick(math.MaxFloat32, math.MaxFloat64) }

// MinNormal is the smallest positive value that has every digit.
func (f Format) MinNormal() float64 { return f.pick(0x1p-126, 0x1p-1022) }

// Epsilon is the gap between 1 and the next value.
func (f Format) Epsilon() float64 { return f.pick(0x1p-23, 0x1p-52) }

// Digits is the number of bits in a significand.
func (f Format) Digits() int { return int(f.pick(24, 53)) }

// Round returns the value of the format that is nearest to x.
func (f Format) Round(x float64) float64 {
	if f == Binary32 {
		return float64(float32(x))
	}
	return x
}

// Nearest rounds a rational number once.
func (f Format) Nearest(r *big.Rat) float64 {
	if f == Binary32 {
		x, _ := r.Float32()
		return float64(x)
	}
	x, _ := r.Float64()
	return x
}

// Ordinal numbers the values consecutively, with both zeros at 0 and NaN above infinity.
func (f Format) Ordinal(x float64) int64 {
	n := int64(math.Float64bits(x) &^ (1 << 63))
	if f == Binary32 {
		n = int64(math.Float32bits(float32(x)) &^ (1 << 31))
	}
	if x < 0 {
		return -n
	}
	return n
}

// FromOrdinal undoes Ordinal.
func (f Format) FromOrdinal(n int64) float64 {
	switch {
	case n < 0:
		return -f.FromOrdinal(-n)
	case f == Binary32:
		return float64(math.Float32frombits(uint32(n)))
	}
	return math.Float64frombits(uint64(n))
}

// Distance counts the steps from one value to another, in units in the last place (ULP).
func (f Format) Distance(x, y float64) uint64 {
	a, b := f.Ordinal(x), f.Ordinal(y)
	return uint64(max(a, b) - min(a, b))
}

// Error is the bits of error of a result: log2(1 + ULP), or the format's width for a NaN.
func (f Format) Error(got, truth float64) float64 {
	switch {
	case got == truth:
		return 0
	case got != got:
		return float64(f)
	}
	return math.Log2(1 + float64(f.Distance(got, truth)))
}

// Text returns the shortest decimal that reads back as x.
func (f Format) Text(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e7 {
		return strconv.FormatFloat(x, 'f', -1, int(f))
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(x, 'g', -1, int(f)))
}
