package regalloc

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/whet-compiler/whet/internal/reuse"
)

// maxClasses bounds the register classes, so that per-class facts are arrays.
const maxClasses = 4

// ErrConstraints reports an instruction whose operands cannot all have a register.
var ErrConstraints = errors.New("the operands need more registers than their constraints allow")

// Allocator allocates one function at a time and reuses its buffers. The zero
// value is ready; one Allocator must not be used by two goroutines at once.
//
// It spills and assigns in a single walk over the blocks, after Braun and Hack,
// "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009) and
// Braun, Mallon and Hack, "Preference-Guided Register Assignment" (2010).
type Allocator struct {
	machine   *Machine
	f         *Func
	classRegs [maxClasses]RegSet
	result    Result

	values []value
	blocks []blockInfo
	loops  []loopInfo
	order  []int32 // reverse postorder in which each loop is contiguous

	useTables
	liveness
	preferenceScan
	registerFile
	instructionPlan
	joinState
	edgeTables
	slotTables
	mover
}

// Positions of a next use that are not instructions of the current block.
const (
	dead        int32 = -1
	beyondBlock int32 = math.MaxInt32
)

// value is what the allocator knows about a virtual register.
type value struct {
	avoid RegSet // wanted by fixed operands or clobbered while it lives, calls aside

	block         int32 // where it is defined; -1 for a Remat value
	definedAt     int32 // the instruction; for a phi, the one before its block
	firstLocalUse int32
	lastLocalUse  int32 // in the defining block, or -1
	global        int32 // its bit in the live sets, or -1 if it never leaves its block
	nextUse       int32
	scannedIn     int32 // the block for which the backward scan has set nextUse
	scratch       int32 // an index into the current phase's table
	hoistedUntil  int32 // a Remat value is worth a register in blocks of lower rank
	slot          int32
	flowsTo       Virt // the phi that takes its register over when it dies

	localWeight float32 // of its uses in the defining block
	crossing    float32 // how often a call happens while it lives
	hintWeight  float32
	flowWeight  float32
	spillCost   float32 // how often the stores at its evictions would run

	reg      Reg // where it is now
	firstReg Reg // where it is defined; a guess, for a phi not yet placed
	home     Reg // where the current loop's header has it
	hint     Reg // where a fixed use wants it
	class    Class

	remat, phi    bool
	placed        bool // a phi whose firstReg is final
	needsSlot     bool
	spilledAtOnce bool // stored right after its definition instead of at its evictions
}

func (v *value) unused() bool { return v.lastLocalUse < 0 && v.global < 0 }

// span delimits a run of entries in one of the allocator's shared tables.
type span struct{ first, end int32 }

func part[T any](table []T, s span) []T { return table[s.first:s.end] }

func spanFrom[T any](table []T, first int) span { return span{int32(first), int32(len(table))} }

// blockInfo is what the allocator knows about a block.
type blockInfo struct {
	rank      int32 // its index in Allocator.order
	position  int32 // the number of instructions in blocks of lower rank
	predIndex int32 // its index among the predecessors of its only successor

	exposures, live span
	entry, exit     span // of residents; only joins record their entry
	edits           span
	transfers       span

	pressure     [maxClasses]int32 // the most values live at once
	callPressure [maxClasses]int32 // the most values live across a call
	contested    RegSet            // fixed or clobbered by instructions other than calls
	hasCall      bool
}

// Run allocates f. It fills in the Reg field of every operand and returns the
// rest of the answer, which is valid until the next Run. It fails only when an
// instruction's constraints cannot be met, with an error that wraps ErrConstraints.
func (a *Allocator) Run(m *Machine, f *Func) (*Result, error) {
	if len(m.Classes) > maxClasses {
		return nil, fmt.Errorf("%d register classes, but at most %d are supported", len(m.Classes), maxClasses)
	}
	a.reset(m, f)
	a.orderBlocks()
	a.collectUses()
	a.computeLiveness()
	a.collectPreferences()
	for _, b := range a.order {
		if err := a.allocateBlock(b); err != nil {
			return nil, err
		}
	}
	a.collectTransfers()
	a.assignSlots()
	a.writeEdits()
	return &a.result, nil
}

func (a *Allocator) reset(m *Machine, f *Func) {
	a.machine, a.f = m, f
	a.classRegs = classSets(m)
	a.result = Result{Edits: a.result.Edits[:0], Slots: a.result.Slots[:0]}
	a.blocks = reuse.Zeroed(a.blocks, len(f.Blocks))
	a.values = reuse.Resized(a.values, len(f.Virts))
	blank := value{
		block: -1, lastLocalUse: -1, global: -1, scannedIn: -1, slot: -1, flowsTo: NoVirt,
		reg: NoReg, firstReg: NoReg, home: NoReg, hint: NoReg,
	}
	for v, info := range f.Virts {
		a.values[v] = blank
		a.values[v].class, a.values[v].remat = info.Class, info.Remat
	}
	a.registerFile = registerFile{loop: -1, residents: a.residents[:0], spilled: a.spilled[:0]}
	a.edits, a.emergencySize = a.edits[:0], [firstValueSlot]int32{}
	a.prepareMover(int(firstValueSlot))
}

func (a *Allocator) allocateBlock(b int32) error {
	block, info := &a.f.Blocks[b], &a.blocks[b]
	a.enterBlock(b)
	first := len(a.edits)
	for i := block.First; i < block.End; i++ {
		if !a.allocateInstr(i) {
			return fmt.Errorf("instruction %d: %w", i, ErrConstraints)
		}
	}
	info.edits = spanFrom(a.edits, first)
	info.exit = a.snapshot()
	return nil
}

func classSets(m *Machine) (sets [maxClasses]RegSet) {
	for class, regs := range m.Classes {
		for _, r := range regs {
			sets[class] |= only(r)
		}
	}
	return sets
}

func (f *Func) operands(i int32) []Operand { return f.Operands[f.Instrs[i].First:f.Instrs[i].End] }

// only returns the set that holds just r, which is empty for NoReg.
func only(r Reg) RegSet { return 1 << r }

func (s RegSet) has(r Reg) bool { return s&only(r) != 0 }
func (s RegSet) count() int     { return bits.OnesCount64(uint64(s)) }
func (s RegSet) single() bool   { return s != 0 && s&(s-1) == 0 }
func (s RegSet) lowest() Reg    { return Reg(bits.TrailingZeros64(uint64(s))) }

// all iterates over the registers of the set.
func (s RegSet) all(yield func(Reg) bool) {
	for ; s != 0 && yield(s.lowest()); s &= s - 1 {
	}
}

// preferring narrows the set to the wanted registers, unless it has none.
func (s RegSet) preferring(wanted RegSet) RegSet {
	if s&wanted != 0 {
		return s & wanted
	}
	return s
}
