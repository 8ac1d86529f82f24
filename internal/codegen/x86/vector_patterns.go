package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// Each matcher here emits a shuffle as one instruction, or returns no operand.

var (
	unpackOps = [2]laneOps{
		{widths{isa.VPUNPCKLBW, isa.VPUNPCKLWD, isa.VPUNPCKLDQ, isa.VPUNPCKLQDQ}, precisions{isa.VUNPCKLPS, isa.VUNPCKLPD}},
		{widths{isa.VPUNPCKHBW, isa.VPUNPCKHWD, isa.VPUNPCKHDQ, isa.VPUNPCKHQDQ}, precisions{isa.VUNPCKHPS, isa.VUNPCKHPD}},
	}
	// permuteOps take an index for each lane, into one source and into two.
	permuteOps     = laneOps{widths{isa.VPERMB, isa.VPERMW, isa.VPERMD, isa.VPERMQ}, precisions{isa.VPERMPS, isa.VPERMPD}}
	permutePairOps = laneOps{widths{isa.VPERMT2B, isa.VPERMT2W, isa.VPERMT2D, isa.VPERMT2Q}, precisions{isa.VPERMT2PS, isa.VPERMT2PD}}
)

// laneSizes are in the order to try them: wider lanes are never slower.
var laneSizes = [...]int{8, 4, 2, 1}

func (s *selector) matchIdentity(sh byteShuffle) isa.Operand {
	if !sh.fits(func(i int) int { return i }) {
		return isa.Operand{}
	}
	return sh.sources[0]
}

// pattern returns the picks, in runs of unit bytes, that every group of span
// bytes makes from its own place in the two sources, or nil if they differ.
func (sh byteShuffle) pattern(unit, span int) []int {
	runs, count := sh.units(unit), span/unit
	if runs == nil {
		return nil
	}
	common := slices.Repeat([]int{anyByte}, count)
	for i, pick := range runs {
		if pick != anyByte && (pick%len(runs)/count != i/count || !agree(&common[i%count], pick/len(runs)*count+pick%count)) {
			return nil
		}
	}
	return common
}

// control packs each pick modulo 1<<width into an immediate. Open picks keep their place.
func control(picks []int, width int) isa.Operand {
	var packed int64
	for i, pick := range picks {
		if pick == anyByte {
			pick = i
		}
		packed |= int64(pick&(1<<width-1)) << (i * width)
	}
	return imm(packed)
}

// secondSourceBits has a bit for each run that comes from the second source.
func secondSourceBits(runs []int) (set uint64) {
	for i, pick := range runs {
		if pick >= len(runs) {
			set |= 1 << i
		}
	}
	return set
}

// allFrom reports whether every pick that is not open lies in a range.
func allFrom(picks []int, first, count int) bool {
	return !slices.ContainsFunc(picks, func(pick int) bool { return pick != anyByte && (pick < first || pick >= first+count) })
}

// isBlend reports whether no byte moves.
func (sh byteShuffle) isBlend() bool {
	return sh.fits(func(i int) int { return max(sh.picks[i], 0)&sh.size() + i })
}

func (s *selector) matchBlend(sh byteShuffle) isa.Operand {
	if sh.size() > 32 || !sh.isBlend() {
		return isa.Operand{}
	}
	op, runs := domains{isa.VPBLENDD, isa.VBLENDPS}.of(sh.domain), sh.units(4)
	if runs == nil {
		op, runs = isa.VPBLENDW, sh.pattern(2, blockBytes)
	}
	if runs == nil {
		return isa.Operand{}
	}
	return s.rearrange(op, sh.sources[0], sh.sources[1], imm(int64(secondSourceBits(runs))))
}

func (s *selector) matchBlendByTable(sh byteShuffle) isa.Operand {
	if !sh.isBlend() {
		return isa.Operand{}
	}
	if s.CPU.AVX512 {
		mask := s.maskConstant(ir.I1.Vector(64), secondSourceBits(sh.picks))
		return s.blend(ir.I8, mask, sh.sources[1], sh.sources[0])
	}
	fromSecond := make([]byte, sh.size())
	for i, pick := range sh.picks {
		if pick >= sh.size() {
			fromSecond[i] = 0xff
		}
	}
	mask := s.repeatedBytes(sh.size(), string(fromSecond))
	if sh.zeroSecond {
		return s.intLogic(andNot, mask, sh.sources[0])
	}
	return s.blend(ir.I8, mask, sh.sources[1], sh.sources[0])
}

func (s *selector) matchDoublewords(sh byteShuffle) isa.Operand {
	switch picks := sh.pattern(4, blockBytes); {
	case picks == nil:
	case allFrom(picks, 0, 4) && !isSSEFloat(sh.domain):
		return s.rearrange(isa.VPSHUFD, sh.sources[0], control(picks, 2))
	case allFrom(picks, 0, 4):
		return s.rearrange(isa.VSHUFPS, sh.sources[0], sh.sources[0], control(picks, 2))
	case allFrom(picks[:2], 0, 4) && allFrom(picks[2:], 4, 4):
		return s.rearrange(isa.VSHUFPS, sh.sources[0], sh.sources[1], control(picks, 2))
	}
	return isa.Operand{}
}

func (s *selector) matchQuadwords(sh byteShuffle) isa.Operand {
	picks := sh.units(8)
	if picks == nil || !sh.fits(func(i int) int { return i/8%2*sh.size() + i&^15 + max(sh.picks[i], 0)%blockBytes }) {
		return isa.Operand{}
	}
	return s.rearrange(isa.VSHUFPD, sh.sources[0], sh.sources[1], control(picks, 1))
}

func (s *selector) matchWords(sh byteShuffle) isa.Operand {
	picks := sh.pattern(2, blockBytes)
	for half, op := range [...]isa.Op{isa.VPSHUFLW, isa.VPSHUFHW} {
		if picks != nil && allFrom(picks[4*half:][:4], 4*half, 4) && sh.fits(func(i int) int {
			if i/8%2 == half {
				return sh.picks[i]
			}
			return i
		}) {
			return s.rearrange(op, sh.sources[0], control(picks[4*half:][:4], 2))
		}
	}
	return isa.Operand{}
}

func (s *selector) matchUnpack(sh byteShuffle) isa.Operand {
	for _, unit := range laneSizes {
		for half, ops := range unpackOps {
			if sh.fits(func(i int) int { return i/unit%2*sh.size() + i&^15 + 8*half + i%blockBytes/(2*unit)*unit + i%unit }) {
				return s.rearrange(ops.of(laneOfSize(sh.domain, unit)), sh.sources[0], sh.sources[1])
			}
		}
	}
	return isa.Operand{}
}

// distance returns how far, modulo span, the first byte that comes from the first source moves down.
func (sh byteShuffle) distance(span int) int {
	i := slices.IndexFunc(sh.picks, func(pick int) bool { return pick != anyByte && pick < sh.size() })
	return (sh.picks[i] - i) & (span - 1)
}

// matchAlign shifts each block down, filling it from the second source.
func (s *selector) matchAlign(sh byteShuffle) isa.Operand {
	by, size := sh.distance(blockBytes), sh.size()
	shifted := func(i int) int { return (i%blockBytes+by)/blockBytes*size + i&^15 + (i+by)%blockBytes }
	switch {
	case sh.zeroSecond && sh.fits(shifted):
		return s.rearrange(isa.VPSRLDQ, sh.sources[0], imm(int64(by)))
	case sh.zeroSecond && sh.fits(func(i int) int { return shifted(i) ^ size }):
		return s.rearrange(isa.VPSLLDQ, sh.sources[0], imm(int64(blockBytes-by)))
	case sh.fits(shifted):
		return s.rearrange(isa.VPALIGNR, sh.sources[1], sh.sources[0], imm(int64(by)))
	}
	return isa.Operand{}
}

// matchRotation is matchAlign across the whole register.
func (s *selector) matchRotation(sh byteShuffle) isa.Operand {
	if by := sh.distance(sh.size()); s.CPU.AVX512 && by%4 == 0 && sh.fits(func(i int) int { return i + by }) {
		return s.rearrange(isa.VALIGND, sh.sources[1], sh.sources[0], imm(int64(by/4)))
	}
	return isa.Operand{}
}

// matchInsert replaces one of four doublewords.
func (s *selector) matchInsert(sh byteShuffle) isa.Operand {
	picks := sh.units(4)
	to := slices.IndexFunc(picks, func(pick int) bool { return pick >= 4 })
	if len(picks) != 4 || to < 0 || !sh.fits(func(i int) int {
		if i/4 == to {
			return sh.picks[i]
		}
		return i
	}) {
		return isa.Operand{}
	}
	return s.rearrange(isa.VINSERTPS, sh.sources[0], sh.sources[1], imm(int64(picks[to]%4<<6|to<<4)))
}

func (s *selector) matchBroadcast(sh byteShuffle) isa.Operand {
	for _, unit := range laneSizes {
		if sh.fits(func(i int) int { return i % unit }) {
			return s.broadcastFrom(filling(laneOfSize(sh.domain, unit), sh.size()), sized(sh.sources[0], blockBytes))
		}
	}
	return isa.Operand{}
}

// matchZeroExtension spreads the first lanes out, with zeros or nothing between.
func (s *selector) matchZeroExtension(sh byteShuffle) isa.Operand {
	for n, to := range laneSizes {
		for _, from := range laneSizes[n+1:] {
			if (sh.zeroSecond || !sh.uses(1)) && sh.fits(func(i int) int {
				if i%to < from {
					return i/to*from + i%to
				}
				if sh.zeroSecond {
					return sh.size()
				}
				return anyByte
			}) {
				op := conversionOp(ir.OpZExt, ir.Int(8*from), ir.Int(8*to))
				return s.compute(op, filling(ir.I8, sh.size()), vec(sh.sources[0].Reg, sh.size()/to*from))
			}
		}
	}
	return isa.Operand{}
}

// matchBlocks moves whole blocks.
func (s *selector) matchBlocks(sh byteShuffle) isa.Operand {
	picks, half := sh.units(blockBytes), sh.size()/2
	switch {
	case len(picks) < 2:
	case sh.fits(func(i int) int { return i/half*sh.size() + i%half }):
		return s.concatenate(sh.domain, sh.sources[0], sized(sh.sources[1], half))
	case len(picks) == 2 && (sh.uses(1) || !s.CPU.AVX512):
		op := domains{isa.VPERM2I128, isa.VPERM2F128}.of(sh.domain)
		return s.rearrange(op, sh.sources[0], sh.sources[1], control(picks, 4))
	case len(picks) == 4 && (!sh.uses(1) || allFrom(picks[:2], 0, 4) && allFrom(picks[2:], 4, 4)):
		op := domains{isa.VSHUFI64X2, isa.VSHUFF64X2}.of(sh.domain)
		return s.rearrange(op, sh.sources[0], sh.sources[1], control(picks, 2))
	}
	return isa.Operand{}
}

func (s *selector) matchPermuteQuadwords(sh byteShuffle) isa.Operand {
	if sh.size() == blockBytes || sh.uses(1) {
		return isa.Operand{}
	}
	if picks := sh.pattern(8, 2*blockBytes); picks != nil {
		return s.rearrange(permuteOps.of(laneOfSize(sh.domain, 8)), sh.sources[0], control(picks, 2))
	}
	return isa.Operand{}
}

// permuteByTable uses an instruction that takes any lane to any place.
func (s *selector) permuteByTable(sh byteShuffle) isa.Operand {
	for _, unit := range laneSizes {
		picks := sh.units(unit)
		available := s.CPU.VBMI || s.CPU.AVX512 && unit > 1 || unit == 4 && !sh.uses(1)
		if picks == nil || !available {
			continue
		}
		indices := make([]byte, sh.size())
		for i, pick := range picks {
			indices[i*unit] = byte(max(pick, 0))
		}
		t, table := laneOfSize(sh.domain, unit), s.repeatedBytes(sh.size(), string(indices))
		if sh.uses(1) {
			return s.update(permutePairOps.of(t), sh.sources[0], table, sh.sources[1])
		}
		return s.rearrange(permuteOps.of(t), table, sh.sources[0])
	}
	return isa.Operand{}
}
