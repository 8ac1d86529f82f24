package x86

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// This file takes a shuffle apart until single instructions, from
// vector_patterns.go, do the pieces.

// shuffleStrategy emits a shuffle in one way. If that way does not suit, it
// emits nothing and returns no operand.
type shuffleStrategy func(*selector, byteShuffle) isa.Operand

// shufflePlan is the way that was found for a shuffle.
type shufflePlan struct {
	strategy shuffleStrategy
	// swapped says that it suits the shuffle with its sources exchanged.
	swapped bool
}

// shuffleKey holds all that a plan depends on.
type shuffleKey struct {
	picks               [64]int8
	size                uint8
	zeroSecond, isFloat bool
	fit                 packings
}

// shuffle emits the cheapest sequence that it knows. A program has few
// different shuffles, so the search for each is done once.
func (s *selector) shuffle(sh byteShuffle) isa.Operand {
	sh = sh.normalized()
	key := shuffleKey{size: uint8(sh.size()), zeroSecond: sh.zeroSecond, isFloat: isSSEFloat(sh.domain), fit: sh.fit}
	for i, pick := range sh.picks {
		key.picks[i] = int8(pick)
	}
	if s.shufflePlans == nil {
		s.shufflePlans = map[shuffleKey]shufflePlan{}
	}
	plan, known := s.shufflePlans[key]
	if !known {
		plan = s.planShuffle(sh)
		s.shufflePlans[key] = plan
	}
	if plan.swapped {
		sh = sh.swapped()
	}
	return sized(plan.strategy(s, sh), sh.size())
}

// unsuitable is the cost of a strategy that cannot do a shuffle.
const unsuitable = math.MaxInt

func (s *selector) planShuffle(sh byteShuffle) shufflePlan {
	// The first of these that suits is taken: single instructions, cheapest first,
	// and then those that need a table.
	for _, direct := range [...]shuffleStrategy{
		(*selector).matchIdentity, (*selector).shuffleLowHalf,
		(*selector).matchBlend, (*selector).matchDoublewords, (*selector).matchUnpack, (*selector).matchQuadwords,
		(*selector).matchWords, (*selector).matchAlign, (*selector).matchInsert, (*selector).matchBroadcast,
		(*selector).matchZeroExtension, (*selector).matchBlocks, (*selector).matchPermuteQuadwords, (*selector).matchRotation,
		(*selector).matchBlendByTable, (*selector).shuffleWithinBlocks, (*selector).permuteByTable,
	} {
		if s.tryShuffle(direct, sh) != unsuitable {
			return shufflePlan{direct, false}
		}
		if sh.uses(1) && !sh.zeroSecond && s.tryShuffle(direct, sh.swapped()) != unsuitable {
			return shufflePlan{direct, true}
		}
	}
	best, least := shufflePlan{}, unsuitable
	for _, strategy := range [...]shuffleStrategy{
		(*selector).shuffleThenMoveBlocks, (*selector).shuffleThenPermute, (*selector).shuffleBlocksFirst,
		(*selector).blendThenShuffle, (*selector).shuffleEachSource, (*selector).shuffleBytesAsWords,
	} {
		if cost := s.tryShuffle(strategy, sh); cost < least {
			best.strategy, least = strategy, cost
		}
	}
	return best
}

// tryShuffle returns what a strategy would cost, by running it on the side. A
// table counts as half an instruction.
func (s *selector) tryShuffle(strategy shuffleStrategy, sh byteShuffle) int {
	if s.trial == nil {
		s.trial = &selector{}
	}
	trial := s.trial
	trial.Options, trial.current, trial.shufflePlans = s.Options, s.current, s.shufflePlans
	trial.code, trial.virts = trial.code[:0], trial.virts[:0]
	if trial.recipes == nil || len(trial.recipes) > 0 {
		trial.constantPool.reset()
	}
	second := isa.X1
	if sh.sources[0].Reg == sh.sources[1].Reg {
		second = isa.X0
	}
	sh.sources[0].Reg, sh.sources[1].Reg = isa.X0, second
	if strategy(trial, sh).Kind == isa.None {
		return unsuitable
	}
	return 2*len(trial.code) + len(trial.entries)
}

// sharingWindow bounds how far back shared looks, and so how much longer a result lives.
const sharingWindow = 16

// shared is compute for the steps that neighbouring shuffles have in common.
// If one just after has the same instruction, that moves up to serve both.
func (s *selector) shared(op isa.Op, size int, sources ...isa.Operand) isa.Operand {
	for i := len(s.code) - 1; i >= max(0, len(s.code)-sharingWindow) && s.code[i].kind < kindCall; i-- {
		in := &s.code[i]
		out := in.Args[0]
		if in.Op != op || in.Mask != isa.NoReg || !slices.Equal(in.Args[1:in.N], sources) || int(s.virts[virtOf(out.Reg)].Size) != size {
			continue
		}
		if i < len(s.order) {
			*in = instr{kind: kindMarker}
			s.emit(op, append([]isa.Operand{out}, sources...)...).isShared = true
		}
		return out
	}
	return s.compute(op, filling(ir.I8, size), sources...)
}

// rearrange is shared for a result as wide as the first source.
func (s *selector) rearrange(op isa.Op, sources ...isa.Operand) isa.Operand {
	return s.shared(op, int(sources[0].Size), sources...)
}

// shuffleLowHalf works in registers of half the size, if the upper half of the
// result does not matter and nothing as wide is better.
func (s *selector) shuffleLowHalf(sh byteShuffle) isa.Operand {
	half := sh.size() / 2
	if half < blockBytes || len(chunksIn(sh.picks[half:], half)) > 0 {
		return isa.Operand{}
	}
	chunks := chunksIn(sh.picks, half)
	if len(chunks) > 2 || slices.Equal(chunks, []int{0, 1}) && !sh.isPacking() {
		return isa.Operand{}
	}
	var halves [2]isa.Operand
	for i, chunk := range chunks {
		halves[i] = s.chunk(sh.domain, sh.sources[chunk/2], half, chunk%2)
		halves[1] = halves[i]
	}
	return s.shuffle(sh.with(halves[0], halves[1], func(_, pick int) int { return slices.Index(chunks, pick/half)*half + pick%half }))
}

// shuffleWithinBlocks does any shuffle in which no byte leaves its block.
func (s *selector) shuffleWithinBlocks(sh byteShuffle) isa.Operand {
	switch {
	case !sh.staysInBlocks():
		return isa.Operand{}
	case !sh.uses(1) || sh.zeroSecond:
		return s.shuffleBytes(sh, 0)
	}
	if packed := s.packLowHalves(sh); packed.Kind != isa.None {
		return packed
	}
	if permuted := s.permuteByTable(sh); permuted.Kind != isa.None {
		return permuted
	}
	if sh.units(4) != nil {
		return s.shuffleEachSource(sh)
	}
	return s.intLogic(ir.OpOr, s.shuffleBytes(sh, 0), s.shuffleBytes(sh, 1))
}

// shuffleBytes moves the bytes of one source within their blocks, and clears the rest.
func (s *selector) shuffleBytes(sh byteShuffle, source int) isa.Operand {
	const clear = 0x80
	control := slices.Repeat([]byte{clear}, sh.size())
	for i, pick := range sh.picks {
		if pick != anyByte && pick/sh.size() == source {
			control[i] = byte(pick % blockBytes)
		}
	}
	return s.rearrange(isa.VPSHUFB, sh.sources[source], s.repeatedBytes(sh.size(), string(control)))
}

// shuffleEachSource puts the bytes of each source in place, and blends the two.
func (s *selector) shuffleEachSource(sh byteShuffle) isa.Operand {
	if !sh.uses(1) {
		return isa.Operand{}
	}
	size := sh.size()
	var placed [2]isa.Operand
	for source, x := range sh.sources {
		placed[source] = s.shuffle(sh.with(x, x, func(_, pick int) int {
			if pick/size != source {
				return anyByte
			}
			return pick % size
		}))
	}
	return s.shuffle(sh.with(placed[0], placed[1], func(i, pick int) int { return pick&size + i }))
}

// blendThenShuffle merges the sources first, if it needs no place of both.
func (s *selector) blendThenShuffle(sh byteShuffle) isa.Operand {
	size, blend := sh.size(), sh
	blend.picks = slices.Repeat([]int{anyByte}, size)
	if !sh.uses(1) || slices.ContainsFunc(sh.picks, func(pick int) bool { return pick != anyByte && !agree(&blend.picks[pick%size], pick) }) {
		return isa.Operand{}
	}
	merged := s.shuffle(blend)
	return s.shuffle(sh.with(merged, merged, func(_, pick int) int { return pick % size }))
}

// shuffleThenMoveBlocks makes each of two blocks where its bytes are, and then
// moves it: the way to interleave. It does the same in the block that it does
// not need, which is what the other half of an interleaving needs.
func (s *selector) shuffleThenMoveBlocks(sh byteShuffle) isa.Operand {
	size, homes := sh.size(), [2]int{anyByte, anyByte}
	if size != 2*blockBytes {
		return isa.Operand{}
	}
	for i, pick := range sh.picks {
		if pick != anyByte && !agree(&homes[i/blockBytes], pick/blockBytes%2) {
			return isa.Operand{}
		}
	}
	var made [2]isa.Operand
	for block := range made {
		everywhere := sh
		everywhere.picks = slices.Repeat(sh.picks[block*blockBytes:][:blockBytes], 2)
		made[block] = s.shuffle(everywhere.with(sh.sources[0], sh.sources[1], func(i, pick int) int { return pick&^blockBytes | i&blockBytes }))
	}
	return s.moveBlocks(sh.domain, made, func(i int) int { return 2*i + max(homes[i], 0) })
}

// moveBlocks makes block i of the result the block pick(i) of two sources.
func (s *selector) moveBlocks(domain ir.Type, sources [2]isa.Operand, pick func(i int) int) isa.Operand {
	blocks := newShuffle(ir.I128, sources[0], sources[1], pick)
	blocks.domain = domain
	return s.shuffle(blocks)
}

// shuffleThenPermute gathers the runs of the result in the blocks where their
// bytes are, and then moves those runs: the way to take every other lane.
func (s *selector) shuffleThenPermute(sh byteShuffle) isa.Operand {
	size := sh.size()
	for _, unit := range [...]int{8, 4} {
		within := sh
		within.picks = slices.Repeat([]int{anyByte}, size)
		places := make([]int, 0, size/unit)
		var filled [4]int
		for run := range slices.Chunk(sh.picks, unit) {
			block := anyByte
			if slices.ContainsFunc(run, func(pick int) bool { return pick != anyByte && !agree(&block, pick%size/blockBytes) }) ||
				block != anyByte && filled[block] == blockBytes {
				break
			}
			if block == anyByte {
				places = append(places, anyByte)
				continue
			}
			place := block*blockBytes + filled[block]
			filled[block] += copy(within.picks[place:], run)
			places = append(places, place/unit)
		}
		if len(places) == size/unit {
			gathered := s.shuffle(within)
			return s.shuffle(newShuffle(laneOfSize(sh.domain, unit), gathered, gathered, func(i int) int { return places[i] }))
		}
	}
	return isa.Operand{}
}

// laneOfSize returns an element type of a size, a float if domain is one and that can be.
func laneOfSize(domain ir.Type, size int) ir.Type {
	switch {
	case isSSEFloat(domain) && size == 4:
		return ir.F32
	case isSSEFloat(domain) && size == 8:
		return ir.F64
	}
	return ir.Int(8 * size)
}

// shuffleBlocksFirst brings to each block the two that it needs, if that is all
// it needs: the way to shift across blocks.
func (s *selector) shuffleBlocksFirst(sh byteShuffle) isa.Operand {
	size := sh.size()
	var needs [][]int
	for block := range slices.Chunk(sh.picks, blockBytes) {
		chunks := chunksIn(block, blockBytes)
		if len(chunks) > 2 {
			return isa.Operand{}
		}
		// Ordering by first use makes the blocks' patterns alike.
		if len(chunks) == 2 && block[slices.IndexFunc(block, func(pick int) bool { return pick != anyByte })]/blockBytes != chunks[0] {
			slices.Reverse(chunks)
		}
		needs = append(needs, append(chunks, anyByte, anyByte))
	}
	var brought [2]isa.Operand
	for n := range brought {
		brought[n] = s.moveBlocks(sh.domain, sh.sources, func(i int) int { return needs[i][n] })
	}
	sh.zeroSecond, sh.fit = false, 0
	return s.shuffle(sh.with(brought[0], brought[1], func(i, pick int) int {
		return slices.Index(needs[i/blockBytes], pick/blockBytes)*size + i&^(blockBytes-1) + pick%blockBytes
	}))
}

// shuffleBytesAsWords stands in for a permutation of bytes with two of words:
// those that hold the even bytes of the result, and the odd ones.
func (s *selector) shuffleBytesAsWords(sh byteShuffle) isa.Operand {
	if !s.CPU.AVX512 {
		return isa.Operand{}
	}
	var words [2]isa.Operand
	for parity := range words {
		words[parity] = s.shuffle(newShuffle(ir.I16, sh.sources[0], sh.sources[1], func(i int) int { return sh.picks[2*i+parity] >> 1 }))
	}
	sh.zeroSecond, sh.fit = false, 0
	return s.shuffle(sh.with(words[0], words[1], func(i, pick int) int { return i%2*sh.size() + i&^1 + pick%2 }))
}
