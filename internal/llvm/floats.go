package llvm

import (
	"math/big"

	"github.com/whet-compiler/whet/internal/ir"
)

func addFloatIntrinsics(table map[string]intrinsic) {
	for name, op := range map[string]ir.Op{
		"fabs": ir.OpFAbs, "sqrt": ir.OpSqrt, "floor": ir.OpFloor, "ceil": ir.OpCeil, "trunc": ir.OpRoundToZero,
		"round": ir.OpRound, "roundeven": ir.OpRoundEven, "rint": ir.OpRint, "arithmetic.fence": ir.OpFreeze,
	} {
		table[name] = intrinsic{"F>F", direct(op, 1)}
	}
	for name, op := range map[string]ir.Op{
		"copysign": ir.OpCopySign, "minimum": ir.OpMinimum, "maximum": ir.OpMaximum,
		"fadd": ir.OpFAdd, "fsub": ir.OpFSub, "fmul": ir.OpFMul, "fdiv": ir.OpFDiv, "frem": ir.OpFRem,
	} {
		table[name] = intrinsic{"FF>F", direct(op, 2)}
	}
	for _, name := range []string{"fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp"} {
		table[name] = intrinsic{"F>G | F>J | I>F", valued(func(p *parser, site *callSite) *ir.Value {
			return p.convert(conversion(name), site.result.plain, site.args[0], 0, site.offset)
		})}
	}
	table["minnum"] = intrinsic{"FF>F", zeroFirst(ir.OpMinNum)}
	table["maxnum"] = intrinsic{"FF>F", zeroFirst(ir.OpMaxNum)}
	table["fcmp"] = intrinsic{"FF>m", valued((*parser).constrainedCompare)}
	table["fcmps"] = table["fcmp"]
	table["fma"] = intrinsic{"FFF>F", direct(ir.OpFMA, 3)}
	table["fmuladd"] = intrinsic{"FFF>F", valued((*parser).multiplyAdd)}
	table["minimumnum"] = intrinsic{"FF>F", ignoringNaN(ir.OpMinimum)}
	table["maximumnum"] = intrinsic{"FF>F", ignoringNaN(ir.OpMaximum)}
	table["canonicalize"] = intrinsic{"F>F", valued(func(p *parser, site *callSite) *ir.Value {
		return p.out.Binary(ir.OpFMul, site.args[0], p.floatPower(site.result.plain, 0))
	})}
	table["is.fpclass"] = intrinsic{"Fc>m", valued((*parser).isFloatClass)}
	table["fptosi.sat"] = intrinsic{"F>J", saturatingConversion(ir.OpFPToSI)}
	table["fptoui.sat"] = intrinsic{"F>J", saturatingConversion(ir.OpFPToUI)}
	table["convert.to.fp16"] = intrinsic{"F>I", valued(func(p *parser, site *callSite) *ir.Value {
		return p.convert(ir.OpBitcast, site.result.plain, p.convert(ir.OpFPTrunc, ir.F16, site.args[0], 0, site.offset), 0, site.offset)
	})}
	table["convert.from.fp16"] = intrinsic{"h>F", valued(func(p *parser, site *callSite) *ir.Value {
		return p.convert(ir.OpFPExt, site.result.plain, p.out.Reinterpret(ir.F16, site.args[0]), 0, site.offset)
	})}
	addLibraryIntrinsics(table)
}

func (p *parser) constrainedCompare(site *callSite) *ir.Value {
	if len(site.notes) > 0 {
		if cond, known := conditions[ir.OpFCmp][site.notes[0]]; known {
			return p.compare(cond, site.args[0], site.args[1])
		}
	}
	p.failAt(site.offset, "llvm.%s needs a condition of fcmp", shorten(site.intrinsic.name))
	return nil
}

// multiplyAdd rounds twice unless the user allows fusion and the hardware has it.
func (p *parser) multiplyAdd(site *callSite) *ir.Value {
	t := site.result.plain
	if p.options.Contract && (t.Elem() == ir.F32 || t.Elem() == ir.F64) {
		return p.out.Emit(ir.OpFMA, t, site.args...)
	}
	flags := site.flags & ir.Reassoc
	product := p.out.Binary(ir.OpFMul, site.args[0], site.args[1]).WithFlags(flags)
	return p.out.Binary(ir.OpFAdd, product, site.args[2]).WithFlags(flags)
}

// ignoringNaN replaces an argument that is NaN with the other.
func ignoringNaN(op ir.Op) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		x, y, b := site.args[0], site.args[1], p.out
		return b.Binary(op, b.Select(b.Compare(ir.FUNO, x, x), y, x), b.Select(b.Compare(ir.FUNO, y, y), x, y))
	})
}

// floatPower returns a power of two, or infinity if that is too large for t.
func (p *parser) floatPower(t ir.Type, exponent int) *ir.Value {
	return p.constantFromBits(t, formatOf(t).power(exponent))
}

func saturatingConversion(op ir.Op) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		x, t, b := site.args[0], site.result.plain, p.out
		result, greatest, valueBits := b.Emit(op, t, x), b.Const(t, -1), t.ElemBits()
		if op == ir.OpFPToSI {
			valueBits--
			least := p.constantFromBits(t, powerOfTwo(valueBits))
			greatest = b.Not(least)
			result = b.Select(b.Compare(ir.FOLE, x, b.Unary(ir.OpFNeg, p.floatPower(x.Type, valueBits))), least, result)
			result = b.Select(b.Compare(ir.FUNO, x, x), b.Zero(t), result)
		} else {
			result = b.Select(b.Compare(ir.FULE, x, b.Zero(x.Type)), b.Zero(t), result)
		}
		return b.Select(b.Compare(ir.FOGE, x, p.floatPower(x.Type, valueBits)), greatest, result)
	})
}

// The classes of llvm.is.fpclass.
const (
	classSignalingNaN = 1 << iota
	classQuietNaN
	classNegativeInfinity
	classNegativeNormal
	classNegativeSubnormal
	classNegativeZero
	classPositiveZero
	classPositiveSubnormal
	classPositiveNormal
	classPositiveInfinity

	classAll      = classPositiveInfinity<<1 - 1
	classNaN      = classSignalingNaN | classQuietNaN
	classInfinity = classNegativeInfinity | classPositiveInfinity
)

func (p *parser) isFloatClass(site *callSite) *ir.Value {
	x, wanted, b := site.args[0], site.args[1].Aux&classAll, p.out
	// A comparison is cheaper, but raises an exception on a signaling NaN.
	if nans := wanted & classNaN; !b.Attrs.Has(ir.StrictFP) && (nans == 0 || nans == classNaN) {
		var cond ir.Cond
		if nans != 0 {
			cond = ir.Unordered
		}
		infinity := p.constantFromBits(x.Type, formatOf(x.Type).infinity())
		switch wanted &^ classNaN {
		case 0:
			return p.compare(cond, x, x)
		case classAll &^ classNaN:
			return p.compare(cond|ir.FORD, x, x)
		case classInfinity:
			return b.Compare(cond|ir.Equal, b.Unary(ir.OpFAbs, x), infinity)
		case classAll &^ (classNaN | classInfinity):
			return b.Compare(cond|ir.Less, b.Unary(ir.OpFAbs, x), infinity)
		}
	}
	return p.testClassBits(x, wanted)
}

// testClassBits tests a float's bits as an unsigned integer, in which each class
// of each sign is a range.
func (p *parser) testClassBits(x *ir.Value, wanted int64) *ir.Value {
	format, t, b := formatOf(x.Type), x.Type.AsInt(), p.out
	one, sign, infinity := big.NewInt(1), powerOfTwo(t.ElemBits()-1), format.infinity()
	quietBit := format.significandBits - 1
	if format.explicitOne {
		quietBit--
	}
	starts := []*big.Int{new(big.Int), one, powerOfTwo(format.significandBits), infinity,
		new(big.Int).Add(infinity, one), new(big.Int).SetBit(infinity, quietBit, 1), sign}
	positive := []int64{classPositiveZero, classPositiveSubnormal, classPositiveNormal, classPositiveInfinity, classSignalingNaN, classQuietNaN}
	negative := []int64{classNegativeZero, classNegativeSubnormal, classNegativeNormal, classNegativeInfinity, classSignalingNaN, classQuietNaN}

	bits, result := b.Reinterpret(t, x), b.Zero(t.WithElem(ir.I1))
	for side, classes := range [][]int64{positive, negative} {
		for first := 0; first < len(classes); first++ {
			end := first
			for end < len(classes) && wanted&classes[end] != 0 {
				end++
			}
			if end > first {
				low := p.constantFromBits(t, new(big.Int).SetBit(starts[first], t.ElemBits()-1, uint(side)))
				length := p.constantFromBits(t, new(big.Int).Sub(starts[end], starts[first]))
				result = b.Binary(ir.OpOr, result, b.Compare(ir.ULT, b.Binary(ir.OpSub, bits, low), length))
			}
			first = end
		}
	}
	if !format.explicitOne {
		return result
	}
	// The x87 treats a leading bit that contradicts the exponent as a NaN.
	hasAny := func(mask *big.Int) *ir.Value {
		return b.Compare(ir.NE, b.Binary(ir.OpAnd, bits, p.constantFromBits(t, mask)), b.Zero(t))
	}
	exponent := new(big.Int).Sub(sign, powerOfTwo(format.significandBits))
	malformed := b.Binary(ir.OpXor, hasAny(exponent), hasAny(powerOfTwo(format.significandBits-1)))
	if wanted&classNaN == classNaN {
		return b.Binary(ir.OpOr, result, malformed)
	}
	return b.Binary(ir.OpAnd, result, b.Not(malformed))
}

// zeroFirst translates minnum or maxnum so that a literal zero wins against the other zero, as it does with clang.
func zeroFirst(op ir.Op) translator {
	translate := direct(op, 2)
	return func(p *parser, site *callSite) operand {
		if c, known := site.args[1].FloatConst(); known && c == 0 {
			site.args[0], site.args[1] = site.args[1], site.args[0]
		}
		return translate(p, site)
	}
}
