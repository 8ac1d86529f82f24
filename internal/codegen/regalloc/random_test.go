package regalloc

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// generator writes random SSA programs whose constraints can always be met.
type generator struct {
	builder
	random *rand.Rand
	scope  []Virt // the values whose definitions dominate the current point
	loop   int32
	plain  bool // only the instructions that ordinary code has
}

func randomFunc(m *Machine, seed uint64, statements int, plain bool) *Func {
	g := generator{builder: builder{machine: m}, random: rand.New(rand.NewPCG(seed, 0)), loop: -1, plain: plain}
	g.f.ReturnsTwice = !plain && g.chance(10)
	g.block(1, -1)
	g.emit(Instr{}, fixed(def(g.fresh(general)), 1), fixed(def(g.fresh(general)), 0), fixed(def(g.fresh(vector)), 32))
	g.scope = []Virt{0, 1, 2}
	for range statements {
		g.statement(3)
	}
	for range g.random.IntN(12) {
		g.read(g.pick(g.class()))
	}
	g.end()
	return g.finish()
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }
func (g *generator) class() Class            { return Class(g.random.IntN(3) / 2) }
func (g *generator) here() int32             { return int32(len(g.f.Blocks) - 1) }

func (g *generator) fresh(class Class) Virt {
	v := g.virt(class)
	g.f.Virts[v].Size = 4 << g.random.IntN(2+3*int(class))
	return v
}

func (g *generator) pick(class Class) Virt {
	reach := 6
	if !g.plain && g.chance(40) || g.chance(3) {
		reach = 60
	}
	for at := len(g.scope) - 1 - g.random.IntN(min(reach, len(g.scope))); at >= 0; at-- {
		if g.f.Virts[g.scope[at]].Class == class {
			return g.scope[at]
		}
	}
	return Virt(2 * class)
}

func (g *generator) statement(depth int) {
	switch kind := g.random.IntN(100); {
	case depth == 0 || kind < 75:
		g.instruction()
	case kind < 88:
		g.branch(depth-1, 2+g.random.IntN(2)*g.random.IntN(3))
	case kind < 97 || g.plain:
		g.naturalLoop(depth - 1)
	default:
		g.irreducibleCycle()
	}
}

func (g *generator) statements(depth int) {
	for range g.random.IntN(8) {
		g.statement(depth)
	}
}

func (g *generator) instruction() {
	class := g.class()
	x, y, result := g.pick(class), g.pick(class), g.fresh(class)
	switch kind := g.random.IntN(100); {
	case kind < 30:
		g.emit(Instr{Commutes: g.chance(50)}, tied(def(result), 1), use(x), Operand{Virt: y, MemoryOK: g.chance(70)})
	case kind < 55:
		g.emit(Instr{Commutes: g.chance(50)}, def(result), Operand{Virt: x, MemoryOK: g.chance(20)}, Operand{Virt: y, MemoryOK: g.chance(50)})
	case kind < 60:
		g.emit(Instr{Copy: true}, def(result), Operand{Virt: x, MemoryOK: g.chance(50)})
	case kind < 67:
		g.f.Virts[result].Remat = true
		g.emit(Instr{}, def(result))
	case kind < 74:
		g.call(append(g.arguments(), fixed(def(result), g.machine.Classes[class][0]))...)
	case g.plain:
		g.emit(Instr{}, def(result), use(x))
	default:
		g.constrainedInstruction(class)
		return
	}
	g.scope = append(g.scope, result)
}

func (g *generator) arguments() (operands []Operand) {
	for class, regs := range g.machine.Classes {
		for _, r := range regs[:g.random.IntN(min(4, len(regs)))] {
			operands = append(operands, fixed(use(g.pick(Class(class))), r))
		}
	}
	if g.chance(20) {
		operands = append(operands, Operand{Virt: g.pick(general), MemoryOK: true})
	}
	return operands
}

// constrainedInstruction deals out distinct registers to groups of operands,
// which proves a solution, then hides it behind nested constraints.
func (g *generator) constrainedInstruction(class Class) {
	regs := slices.Clone(g.machine.Classes[class])
	g.random.Shuffle(len(regs), func(i, j int) { regs[i], regs[j] = regs[j], regs[i] })
	groups := 1 + g.random.IntN(min(5, len(regs)))
	var operands []Operand
	var dealt, clobbers RegSet
	for _, r := range regs[groups:] {
		if g.chance(15) {
			clobbers |= only(r)
		}
	}
	for _, r := range regs[:groups] {
		dealt |= only(r)
		allowed := []RegSet{0, only(r), dealt}[g.random.IntN(3)]
		input := Operand{Virt: g.pick(class), Allowed: allowed}
		output := Operand{Virt: g.fresh(class), Allowed: allowed, Role: Def + Role(g.random.IntN(2))}
		switch g.random.IntN(4) {
		case 0:
			operands = append(operands, input)
		case 1:
			operands = append(operands, output)
		case 2:
			operands = append(operands, input, tied(output, uint8(len(operands))))
		default:
			output.Role, input.Allowed, output.Allowed = Def, only(r), only(r)
			operands = append(operands, output, input)
		}
	}
	g.emit(Instr{Clobbers: clobbers}, operands...)
	for _, op := range operands {
		if op.Role != Use && g.chance(80) {
			g.scope = append(g.scope, op.Virt)
		}
	}
}

func (g *generator) phiClasses() (classes []Class) {
	for range g.random.IntN(4) * g.random.IntN(4) {
		classes = append(classes, g.class())
	}
	return classes
}

// leave ends a block that feeds phis of the given classes.
func (g *generator) leave(classes []Class, inputs [][]Virt, index int) int32 {
	for k, class := range classes {
		if inputs[k][index] = g.pick(class); g.chance(3) {
			inputs[k][index] = NoVirt
		}
	}
	g.end()
	return g.here()
}

func (g *generator) join(frequency float32, classes []Class, inputs [][]Virt, preds []int32) {
	g.block(frequency, g.loop, preds...)
	for k, class := range classes {
		phi := g.fresh(class)
		g.current().Phis = append(g.current().Phis, Phi{phi, inputs[k]})
		g.scope = append(g.scope, phi)
	}
}

func inputTable(phis, preds int) [][]Virt {
	inputs := make([][]Virt, phis)
	for k := range inputs {
		inputs[k] = make([]Virt, preds)
	}
	return inputs
}

func (g *generator) branch(depth, arms int) {
	from, frequency, outer := g.here(), g.current().Frequency, len(g.scope)
	throws := !g.plain && g.chance(20)
	if throws {
		g.call(g.arguments()...)
	} else {
		g.read(g.pick(general))
	}
	classes := g.phiClasses()
	inputs, preds := inputTable(len(classes), arms), make([]int32, arms)
	for arm := range arms {
		g.block(frequency*[]float32{0.001, 0.5, 1}[g.random.IntN(3)], g.loop, from)
		if throws {
			result := g.fresh(general)
			g.emit(Instr{}, fixed(def(result), 0))
			g.scope = append(g.scope, result)
		}
		g.statements(depth)
		preds[arm] = g.leave(classes, inputs, arm)
		g.scope = g.scope[:outer]
	}
	g.join(frequency, classes, inputs, preds)
}

// naturalLoop exits from its middle, so the exit block precedes the rest of the
// body in some programs and the loop is not contiguous.
func (g *generator) naturalLoop(depth int) {
	frequency, parent, classes := g.current().Frequency, g.loop, g.phiClasses()
	inputs := inputTable(len(classes), 2)
	preds := []int32{g.leave(classes, inputs, 0), 0}
	g.loop = int32(len(g.f.Loops))
	g.f.Loops = append(g.f.Loops, Loop{Header: g.here() + 1, Parent: parent})
	g.join(frequency*8, classes, inputs, preds)
	g.statements(depth)
	g.read(g.pick(general))
	exiting, visible := g.here(), len(g.scope)
	exit := exiting
	if g.chance(30) {
		exit = g.block(frequency, parent, exiting)
		g.end()
	}
	g.block(frequency*7, g.loop, exiting)
	if g.chance(50) {
		g.statements(depth)
	}
	preds[1] = g.leave(classes, inputs, 1)
	g.loop, g.scope = parent, g.scope[:visible]
	g.block(frequency, parent, exit)
}

// irreducibleCycle makes two joins that lead to each other, each with a way in.
func (g *generator) irreducibleCycle() {
	from, frequency, outer := g.here(), g.current().Frequency, len(g.scope)
	g.read(g.pick(general))
	classes := g.phiClasses()
	var inputs [2][][]Virt
	var preds [2][]int32
	for side := range 2 {
		g.block(frequency/2, g.loop, from)
		inputs[side] = inputTable(len(classes), 2)
		preds[side] = []int32{g.leave(classes, inputs[side], 0), 0}
	}
	g.join(frequency*4, classes, inputs[0], preds[0])
	g.statements(0)
	preds[1][1] = g.leave(classes, inputs[1], 1)
	g.scope = g.scope[:outer]
	g.join(frequency*4, classes, inputs[1], preds[1])
	g.statements(0)
	g.read(g.pick(general))
	exiting := g.here()
	g.block(frequency*3, g.loop, exiting)
	preds[0][1] = g.leave(classes, inputs[0], 1)
	g.block(frequency, g.loop, exiting)
}

func allocate(t testing.TB, a *Allocator, m *Machine, f *Func) *Result {
	t.Helper()
	result, err := a.Run(m, f)
	if err != nil {
		t.Fatal(err)
	}
	if err := Check(m, f, result); err != nil {
		t.Fatalf("%v\n%s", err, listing(f, result))
	}
	return result
}

func TestRandomProgramsAreAllocatedCorrectly(t *testing.T) {
	machines := map[string]*Machine{
		"tiny": newMachine(3, 1, 2), "tight": newMachine(5, 2, 4), "x86": newMachine(15, 6, 16), "wide": newMachine(32, 10, 32),
	}
	for name, m := range machines {
		t.Run(name, func(t *testing.T) {
			var a Allocator
			for seed := range uint64(600) {
				allocate(t, &a, m, randomFunc(m, seed, 1+int(seed%24), seed%5 == 0))
			}
		})
	}
}

func TestFrequenciesCannotBreakAnAllocation(t *testing.T) {
	m, random := newMachine(6, 2, 4), rand.New(rand.NewPCG(1, 0))
	var a Allocator
	for seed := range uint64(300) {
		f := randomFunc(m, seed, 20, false)
		for b := range f.Blocks {
			f.Blocks[b].Frequency = []float32{0, 1e-30, 1, 3, 1e38, float32(math.Inf(1))}[random.IntN(6)]
		}
		allocate(t, &a, m, f)
	}
}

func TestReusedAllocatorGivesTheSameAnswer(t *testing.T) {
	m := newMachine(6, 2, 4)
	var reused Allocator
	for seed := range uint64(200) {
		f := randomFunc(m, seed, 20, false)
		clone := cloned(f)
		got, want := allocate(t, &reused, m, f), allocate(t, new(Allocator), m, clone)
		if !slices.Equal(got.Edits, want.Edits) || !reflect.DeepEqual(f, clone) {
			t.Fatalf("seed %d: the answer depends on earlier functions", seed)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	m := newMachine(15, 6, 16)
	for name, statements := range map[string]int{"small": 30, "huge": 15000} {
		b.Run(name, func(b *testing.B) {
			f := randomFunc(m, 1, statements, true)
			work := cloned(f)
			var a Allocator
			b.ReportAllocs()
			for b.Loop() {
				copy(work.Instrs, f.Instrs)
				copy(work.Operands, f.Operands)
				if _, err := a.Run(m, work); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(f.Instrs)), "ns/instr")
		})
	}
}
