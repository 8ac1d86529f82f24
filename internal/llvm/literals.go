package llvm

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// literal reads a number of a scalar type.
func (p *parser) literal(t ir.Type) (v *ir.Value) {
	switch {
	case t.IsVector() || t.IsPtr():
		p.fail("a number cannot have type %s", plain(t))
	case t.IsFloat():
		v = p.constantFromBits(t, p.floatBits(t))
	case t.Bits() <= 64:
		v = p.out.Const(t, p.smallInteger(t.Bits()))
	default:
		v = p.constantFromBits(t, p.bigInteger(t.Bits()))
	}
	p.next()
	return v
}

// smallInteger returns the current token as an integer of at most 64 bits.
func (p *parser) smallInteger(width int) int64 {
	n, err := p.number, error(nil)
	if n == notNumber {
		n, err = strconv.ParseInt(p.text, 10, 64)
	}
	if err != nil || ir.SignExtend(n, width) != n && ir.ZeroExtend(n, width) != uint64(n) {
		return int64(p.bigInteger(width).Uint64())
	}
	return n
}

// bigInteger returns the bits of the current token, which may be signed or unsigned.
func (p *parser) bigInteger(width int) *big.Int {
	n, ok := new(big.Int), len(p.text) <= ir.MaxIntBits
	if ok {
		_, ok = n.SetString(p.text, 10)
	}
	if !ok {
		p.expected("an integer")
	}
	if n.Sign() < 0 {
		n.Add(n, powerOfTwo(width))
		ok = n.Sign() > 0 && n.BitLen() == width
	}
	if !ok || n.BitLen() > width {
		p.fail("%s does not fit in i%d", shorten(p.text), width)
	}
	return n
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

// constantFromBits returns the scalar with the given bits, or a vector that repeats it.
func (p *parser) constantFromBits(t ir.Type, bits *big.Int) *ir.Value {
	if t.ElemBits() <= 64 {
		return p.out.Const(t, int64(bits.Uint64()))
	}
	lane := bits.FillBytes(make([]byte, t.Elem().Size()))
	slices.Reverse(lane)
	return p.out.ConstData(t, strings.Repeat(string(lane), max(1, t.Lanes())))
}

// floatFormat is the layout of a floating-point type: sign, exponent, significand.
type floatFormat struct {
	exponentBits, significandBits int
	// explicitOne says that the significand's leading bit is stored.
	explicitOne bool
}

func formatOf(t ir.Type) floatFormat {
	switch t.Elem() {
	case ir.F16:
		return floatFormat{5, 10, false}
	case ir.F32:
		return floatFormat{8, 23, false}
	case ir.F64:
		return floatFormat{11, 52, false}
	case ir.F80:
		return floatFormat{15, 64, true}
	}
	return floatFormat{15, 112, false}
}

func (f floatFormat) bias() int { return 1<<(f.exponentBits-1) - 1 }

// power returns the bits of a normal power of two, or of infinity if that is too large.
func (f floatFormat) power(exponent int) *big.Int {
	bits := big.NewInt(int64(min(exponent, f.bias()+1) + f.bias()))
	bits.Lsh(bits, uint(f.significandBits))
	if f.explicitOne {
		bits.SetBit(bits, f.significandBits-1, 1)
	}
	return bits
}

func (f floatFormat) infinity() *big.Int { return f.power(f.bias() + 1) }

// narrow converts a double's bits to a smaller format, keeping a NaN's payload,
// and reports whether nothing was lost.
func (f floatFormat) narrow(double uint64) (uint64, bool) {
	const doubleBits, doubleBias = 52, 1023
	sign := double >> 63 << (f.exponentBits + f.significandBits)
	exponent, significand := int(double<<1>>(doubleBits+1))-doubleBias, double&(1<<doubleBits-1)
	dropped := doubleBits - f.significandBits
	switch {
	case double<<1 == 0:
		return sign, true
	case exponent == doubleBias+1:
		exponent = f.bias() + 1
	case exponent > f.bias():
		return 0, false
	case exponent <= -f.bias():
		significand |= 1 << doubleBits
		dropped += 1 - f.bias() - exponent
		exponent = -f.bias()
	}
	kept := significand >> dropped
	return sign | uint64(exponent+f.bias())<<f.significandBits | kept, kept<<dropped == significand
}

// floatBits returns the bits of the current token. Decimal and plain
// hexadecimal notation give a double, which must convert exactly.
func (p *parser) floatBits(t ir.Type) *big.Int {
	var double uint64
	var err error
	switch digits, isHex := strings.CutPrefix(p.text, "0x"); {
	case isHex && digits != "" && digits[0] > 'F' && digits[0] <= 'Z':
		return p.taggedFloatBits(t, digits[0], digits[1:])
	case isHex:
		double, err = strconv.ParseUint(digits, 16, 64)
	case !strings.Contains(p.text, ".") || strings.Trim(p.text, "0123456789+-.eE") != "":
		err = strconv.ErrSyntax
	default:
		var x float64
		x, err = strconv.ParseFloat(p.text, 64)
		double = math.Float64bits(x)
	}
	if err != nil {
		p.expected("a floating-point constant")
	}
	exact := t == ir.F64
	if t.Bits() < 64 {
		double, exact = formatOf(t).narrow(double)
	}
	if !exact {
		p.fail("%s is not a constant of type %s", shorten(p.text), plain(t))
	}
	return new(big.Int).SetUint64(double)
}

func (p *parser) taggedFloatBits(t ir.Type, tag byte, digits string) *big.Int {
	matches := (tag == 'H' && t == ir.F16 || tag == 'K' && t == ir.F80 || tag == 'L' && t == ir.F128) && len(digits) == t.Bits()/4
	if matches && t == ir.F128 {
		// LLVM writes the low half first.
		digits = digits[16:] + digits[:16]
	}
	if matches && !strings.Contains(digits, "-") && !strings.Contains(digits, "+") {
		if bits, ok := new(big.Int).SetString(digits, 16); ok {
			return bits
		}
	}
	p.fail("%s is not a constant of type %s", shorten(p.text), plain(t))
	return nil
}

// byteString reads c"text" as a constant of type t.
func (p *parser) byteString(t llvmType) string {
	at := p.start
	p.next()
	text := p.string()
	if !t.is(kindArray) || t.composite.element.plain != ir.I8 || t.composite.length != int64(len(text)) {
		p.failAt(at, "this string has type [%d x i8], not %s", len(text), t)
	}
	return text
}
