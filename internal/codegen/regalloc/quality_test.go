package regalloc

import (
	"errors"
	"slices"
	"testing"
)

func newBuilder() *builder {
	b := &builder{machine: newMachine(15, 6, 16)}
	b.block(1, -1)
	return b
}

// openLoop ends the current block and starts the header of an outermost loop.
func (b *builder) openLoop() int32 {
	b.end()
	header := int32(len(b.f.Blocks))
	b.f.Loops = append(b.f.Loops, Loop{Header: header, Parent: -1})
	return b.block(100, int32(len(b.f.Loops)-1), header-1, -1)
}

// closeLoop ends the current block, adds the back edge and starts the exit.
func (b *builder) closeLoop(header int32) {
	b.end()
	exiting := int32(len(b.f.Blocks) - 1)
	b.f.Blocks[header].Preds[1] = b.block(99, b.f.Blocks[header].Loop, exiting)
	b.end()
	b.block(1, -1, exiting)
}

// sideCall adds a path with a call beside one without, and starts their join.
func (b *builder) sideCall(share float32) {
	b.end()
	from, block := int32(len(b.f.Blocks)-1), *b.current()
	calling := b.block(block.Frequency*share, block.Loop, from)
	b.call()
	b.end()
	direct := b.block(block.Frequency*(1-share), block.Loop, from)
	b.end()
	b.block(block.Frequency, block.Loop, calling, direct)
}

// expectOverhead allocates the function and counts the edits and the memory
// operands in its blocks of at least the given frequency.
func (b *builder) expectOverhead(t *testing.T, frequency float32, want int) *Result {
	t.Helper()
	b.end()
	f := b.finish()
	result, got := allocate(t, new(Allocator), b.machine, f), 0
	for _, block := range f.Blocks {
		if block.Frequency < frequency {
			continue
		}
		for _, edit := range result.Edits {
			if block.First <= edit.Before && edit.Before < block.End {
				got++
			}
		}
		for _, op := range f.Operands[f.Instrs[block.First].First:f.Instrs[block.End-1].End] {
			if op.Role == Use && op.Reg == NoReg {
				got++
			}
		}
	}
	if got != want {
		t.Errorf("%d edits and memory operands, want %d\n%s", got, want, listing(f, result))
	}
	return result
}

func TestBackEdgeCarriesNoMoves(t *testing.T) {
	b := newBuilder()
	start, step := b.value(general), b.value(general)
	header := b.openLoop()
	counter, counters := b.phi(general, start, NoVirt)
	sum, sums := b.phi(general, start, NoVirt)
	sums[1] = b.add(b.value(general), sum)
	counters[1] = b.add(step, counter)
	b.closeLoop(header)
	b.read(sums[1])
	b.expectOverhead(t, 2, 0)
}

func TestOverlappingCounterLeavesTheBackEdgeEmpty(t *testing.T) {
	b := newBuilder()
	start := b.value(general)
	header := b.openLoop()
	counter, counters := b.phi(general, start, NoVirt)
	counters[1] = b.virt(general)
	b.emit(Instr{}, def(counters[1]), use(counter))
	b.read(counter)
	b.closeLoop(header)
	if result := b.expectOverhead(t, 2, 1); result.Edits[0].Before >= b.f.Blocks[header].End {
		t.Error("the move is on the back edge, where it costs a jump")
	}
}

func TestCommutingFoldsTheSpilledOperand(t *testing.T) {
	b := newBuilder()
	spilled, result := b.value(vector), b.virt(vector)
	b.call(fixed(def(result), 32))
	b.emit(Instr{Commutes: true}, def(b.virt(vector)), use(spilled), Operand{Virt: result, MemoryOK: true})
	if edits := b.expectOverhead(t, 0, 2).Edits; len(edits) != 1 || edits[0].Kind != Spill {
		t.Errorf("got %v, want only the store", edits)
	}
}

func TestOuterValuesLeaveBeforeTheLoop(t *testing.T) {
	b := newBuilder()
	inner, outer := b.values(general, 8), b.values(general, 14)
	header := b.openLoop()
	temporaries := b.values(general, 7)
	b.read(inner...)
	b.read(temporaries...)
	b.closeLoop(header)
	b.read(outer...)
	b.expectOverhead(t, 2, 0)
}

func TestColdCallCostsTheHotPathNothing(t *testing.T) {
	b := newBuilder()
	invariants := slices.Concat(b.values(general, 12), b.values(vector, 10))
	header := b.openLoop()
	sum, sums := b.phi(vector, invariants[12], NoVirt)
	term := b.value(vector)
	b.sideCall(0.001)
	b.read(invariants...)
	sums[1] = b.add(sum, term)
	b.closeLoop(header)
	b.expectOverhead(t, 2, 0)
}

func TestConstantsAreHoisted(t *testing.T) {
	b := newBuilder()
	header := b.openLoop()
	b.read(b.constant(general))
	b.read(b.add(b.value(vector), b.constant(vector)))
	b.closeLoop(header)
	b.expectOverhead(t, 2, 0)
}

func TestHottestValuesSurviveCallsInRegisters(t *testing.T) {
	b := newBuilder()
	rare, hot := b.values(general, 6), b.values(general, 5)
	header := b.openLoop()
	counter, counters := b.phi(general, hot[0], NoVirt)
	b.call()
	b.read(hot...)
	counters[1] = b.add(counter, hot[1])
	b.closeLoop(header)
	b.read(rare...)
	b.expectOverhead(t, 2, 0)
}

func TestPhisInMemoryAreNotCopied(t *testing.T) {
	b := newBuilder()
	start := b.value(vector)
	header := b.openLoop()
	sum, sums := b.phi(vector, start, NoVirt)
	b.call()
	sums[1] = b.add(b.value(vector), sum)
	b.call()
	b.closeLoop(header)
	b.read(sums[1])
	if result := b.expectOverhead(t, 2, 2); result.SpillSize != 8 {
		t.Errorf("the sum takes %d bytes of slots, want 8", result.SpillSize)
	}
}

func TestSurplusAccumulatorsStayInMemory(t *testing.T) {
	b := newBuilder()
	header := b.openLoop()
	var sums []Virt
	for range 20 {
		sum, inputs := b.phi(vector, NoVirt, NoVirt)
		terms := b.values(vector, 2)
		inputs[1] = b.add(b.add(terms[0], terms[1]), sum)
		sums = append(sums, inputs[1])
	}
	b.closeLoop(header)
	b.read(sums...)
	// Fourteen fit beside the two terms; each of the others costs a load and a store.
	b.expectOverhead(t, 2, 12)
}

func TestSlotsAreReusedUnlessReturningTwice(t *testing.T) {
	for returnsTwice, want := range map[bool]int32{false: 8, true: 24} {
		b := newBuilder()
		b.f.ReturnsTwice = returnsTwice
		for range 3 {
			v := b.value(vector)
			b.call()
			b.read(v)
		}
		if result := b.expectOverhead(t, 0, 6); result.SpillSize != want {
			t.Errorf("ReturnsTwice %v: %d bytes of slots, want %d", returnsTwice, result.SpillSize, want)
		}
	}
}

func TestArgumentsAreComputedInPlace(t *testing.T) {
	b := newBuilder()
	first, second := b.value(general), b.add(b.value(general), b.value(general))
	b.call(fixed(use(first), 5), fixed(use(second), 4))
	if result := b.expectOverhead(t, 0, 0); result.Used&b.machine.CalleeSaved != 0 {
		t.Error("a callee-saved register is used for nothing")
	}
}

func TestThousandsOfPredecessors(t *testing.T) {
	b := newBuilder()
	live := b.values(general, 20)
	b.end()
	var arms []int32
	var results []Virt
	for arm := range 5000 {
		arms = append(arms, b.block(1.0/5000, -1, 0))
		if arm%3 == 0 {
			b.call()
		}
		results = append(results, b.add(live[arm%20], live[arm%7]))
		b.end()
	}
	b.block(1, -1, arms...)
	result, _ := b.phi(general, results...)
	b.read(result)
	b.read(live...)
	b.end()
	allocate(t, new(Allocator), b.machine, b.finish())
}

func TestImpossibleConstraintsAreAnError(t *testing.T) {
	b := newBuilder()
	x, y := b.value(general), b.value(general)
	b.emit(Instr{}, fixed(use(x), 2), fixed(use(y), 2))
	b.end()
	if _, err := new(Allocator).Run(b.machine, b.finish()); !errors.Is(err, ErrConstraints) {
		t.Errorf("got %v, want ErrConstraints", err)
	}
}
