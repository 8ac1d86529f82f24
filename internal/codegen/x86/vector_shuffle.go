package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// Shuffles are matched byte by byte, so that one pattern serves every type.
// Most instructions work within blocks of 16 bytes.

const (
	blockBytes = 16
	// anyByte, as a pick, leaves a byte or a lane arbitrary.
	anyByte = -1
)

// byteShuffle says where each byte of a register comes from.
type byteShuffle struct {
	// picks index the bytes of the two sources, laid end to end.
	picks   []int
	sources [2]isa.Operand
	// domain tells whether the lanes are floats.
	domain ir.Type
	// zeroSecond says that the second source is all zero.
	zeroSecond bool
	// fit says which packing instructions lose nothing of either source.
	fit packings
}

// newShuffle returns the shuffle of two registers of one size whose lane i, of
// t's elements, is their lane pick(i).
func newShuffle(t ir.Type, x, y isa.Operand, pick func(i int) int) byteShuffle {
	unit := laneBytes(t)
	picks := make([]int, x.Size)
	for i := range picks {
		picks[i] = anyByte
		if lane := pick(i / unit); lane != anyByte {
			picks[i] = lane*unit + i%unit
		}
	}
	return byteShuffle{picks: picks, sources: [2]isa.Operand{x, y}, domain: t}
}

func (sh byteShuffle) size() int { return len(sh.picks) }

// with returns the shuffle with other sources, and picks that map gives for the old ones.
func (sh byteShuffle) with(x, y isa.Operand, remap func(i, pick int) int) byteShuffle {
	picks := slices.Clone(sh.picks[:min(sh.size(), int(x.Size))])
	for i, pick := range picks {
		if pick != anyByte {
			picks[i] = remap(i, pick)
		}
	}
	sh.zeroSecond = sh.zeroSecond && y.Reg == sh.sources[1].Reg
	sh.picks, sh.sources = picks, [2]isa.Operand{x, y}
	return sh
}

// swapped returns the same shuffle with its sources exchanged.
func (sh byteShuffle) swapped() byteShuffle {
	return sh.with(sh.sources[1], sh.sources[0], func(_, pick int) int { return pick ^ sh.size() })
}

// uses reports whether any byte comes from a source.
func (sh byteShuffle) uses(source int) bool {
	return slices.ContainsFunc(sh.picks, func(pick int) bool { return pick != anyByte && pick/sh.size() == source })
}

// fits reports whether the shuffle is satisfied by taking byte i from want(i).
// Without a second source, the first may stand in for it.
func (sh byteShuffle) fits(want func(i int) int) bool {
	size, single := sh.size(), sh.sources[0].Reg == sh.sources[1].Reg
	for i, pick := range sh.picks {
		if w := want(i); pick != anyByte && pick != w && (!single || pick != w%size) && (!sh.zeroSecond || min(pick, w) < size) {
			return false
		}
	}
	return true
}

// units returns the picks in terms of aligned runs of unit bytes, or nil if it tears them.
func (sh byteShuffle) units(unit int) []int {
	runs := slices.Repeat([]int{anyByte}, sh.size()/unit)
	for i, pick := range sh.picks {
		if pick == anyByte {
			continue
		}
		if run := &runs[i/unit]; pick%unit != i%unit || !agree(run, pick/unit) {
			return nil
		}
	}
	return runs
}

// agree settles a choice that may still be open, and reports whether it is pick.
func agree(choice *int, pick int) bool {
	if *choice == anyByte {
		*choice = pick
	}
	return *choice == pick
}

// chunksIn returns, in order, the aligned runs of size bytes that picks draw on.
func chunksIn(picks []int, size int) []int {
	var chunks []int
	for _, pick := range picks {
		if pick != anyByte && !slices.Contains(chunks, pick/size) {
			chunks = append(chunks, pick/size)
		}
	}
	slices.Sort(chunks)
	return chunks
}

// staysInBlocks reports whether no byte leaves its block.
func (sh byteShuffle) staysInBlocks() bool {
	for i, pick := range sh.picks {
		if pick != anyByte && pick%sh.size()/blockBytes != i/blockBytes {
			return false
		}
	}
	return true
}

func (s *selector) selectShuffle(v *ir.Value) isa.Operand {
	t, mask, args := v.Type, v.ShuffleMask(), [2]*ir.Value{v.Arg(0), v.Arg(1)}
	length, size := args[0].Type.Lanes(), max(vectorBytes(t), vectorBytes(args[0].Type))
	if difference := alternatingDifference(v); difference != nil && t.Size() <= 32 {
		return s.lanewise(precisions{isa.VADDSUBPS, isa.VADDSUBPD}.of(t), s.held(difference.Arg(0)), s.held(difference.Arg(1)))
	}
	if isConcatenation(v) && s.canFold(args[1]) {
		high := s.useOrLoad(args[1])
		return s.compute(s.chunkOp(insertChunkOps, t, int(high.Size)), t, sized(s.held(args[0]), 2*int(high.Size)), high, imm(1))
	}
	if loaded := s.shuffleFromMemory(v); loaded.Kind != isa.None {
		return loaded
	}
	flip := 0
	if isZeroVector(args[0]) || args[0].Op == ir.OpUndef {
		args[0], args[1], flip = args[1], args[0], 1
	}
	var sources [2]isa.Operand
	for i, arg := range args {
		if isZeroVector(arg) {
			sources[i] = s.repeated(t, size, 0)
		} else {
			sources[i] = sized(s.held(arg), size)
		}
	}
	sh := newShuffle(t, sources[0], sources[1], func(i int) int {
		if i >= len(mask) || mask[i] < 0 {
			return anyByte
		}
		source := int(mask[i])/length ^ flip
		if args[source].Op == ir.OpUndef {
			return anyByte
		}
		return source*size/laneBytes(t) + int(mask[i])%length
	})
	sh.zeroSecond = isZeroVector(args[1])
	sh.fit = packingsOf(args[0]) & packingsOf(args[1])
	return s.shuffle(sh)
}

// isConcatenation reports whether a shuffle joins two whole registers.
func isConcatenation(v *ir.Value) bool {
	half := v.Arg(0).Type
	for i, pick := range v.ShuffleMask() {
		if int(pick) != i {
			return false
		}
	}
	return half.Size() >= blockBytes && v.Type.Lanes() == 2*half.Lanes()
}

// alternatingDifference returns the subtraction of a shuffle that takes its even
// lanes from that and its odd ones from the sum of the same arguments, or nil.
func alternatingDifference(v *ir.Value) *ir.Value {
	if v == nil || v.Op != ir.OpShuffle || !isSSEFloat(v.Type) || v.Type != v.Arg(0).Type {
		return nil
	}
	difference, sum, flip := v.Arg(0), v.Arg(1), 0
	if sum.Op == ir.OpFSub {
		difference, sum, flip = sum, difference, 1
	}
	if difference.Op != ir.OpFSub || sum.Op != ir.OpFAdd || difference.Block != v.Block ||
		(sum.Arg(0) != difference.Arg(0) || sum.Arg(1) != difference.Arg(1)) && (sum.Arg(0) != difference.Arg(1) || sum.Arg(1) != difference.Arg(0)) {
		return nil
	}
	for i, pick := range v.ShuffleMask() {
		if pick >= 0 && int(pick) != (i%2^flip)*v.Type.Lanes()+i {
			return nil
		}
	}
	return difference
}

// shuffleFromMemory does a shuffle that repeats one lane of a load as a load, if it is one.
func (s *selector) shuffleFromMemory(v *ir.Value) isa.Operand {
	x, lane := v.Arg(0), slices.Max(v.ShuffleMask())
	if !s.canFold(x) || lane < 0 || int(lane) >= x.Type.Lanes() ||
		slices.ContainsFunc(v.ShuffleMask(), func(pick int32) bool { return pick >= 0 && pick != lane }) {
		return isa.Operand{}
	}
	size := laneBytes(v.Type)
	return s.broadcastFrom(v.Type, displaced(s.address(x.Arg(0), 0), int64(lane)*int64(size), size))
}

// normalized returns a shuffle that uses its first source, has the same
// register as both if it needs only one, and takes each zero from its own place.
func (sh byteShuffle) normalized() byteShuffle {
	size := sh.size()
	switch {
	case sh.sources[0].Reg == sh.sources[1].Reg:
	case !sh.uses(0):
		sh = sh.swapped()
	case sh.uses(1) && sh.zeroSecond:
		return sh.with(sh.sources[0], sh.sources[1], func(i, pick int) int {
			if pick >= size {
				return size + i
			}
			return pick
		})
	case sh.uses(1):
		return sh
	}
	sh.zeroSecond = false
	return sh.with(sh.sources[0], sh.sources[0], func(_, pick int) int { return pick % size })
}
