package memory_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/opt"
)

var programs = flag.Uint64("programs", 2000, "how many random programs to try")

const (
	objectSize = 48
	tripCount  = 3
)

var accessTypes = []ir.Type{
	ir.I32, ir.I64, ir.F32, ir.I8, ir.I16, ir.F64, ir.Int(24), ir.I128, ir.F32.Vector(2), ir.I32.Vector(4), ir.F64.Vector(2), ir.I8.Vector(4),
}

// place is a pointer with room after it. Places of different nonzero objects never overlap.
type place struct {
	pointer *ir.Value
	room    int64
	object  int
}

// generator writes a function that accesses a few objects at random, in nested branches and loops.
type generator struct {
	*rand.Rand
	b      ir.Builder
	sink   *ir.Symbol
	callee *ir.Func
	types  []ir.Type
	// grain divides most offsets. The larger it is, the more often accesses meet.
	grain           int64
	places          []place
	values, indices []*ir.Value
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) address(size int64) place {
	p := pick(g, g.places)
	for p.room < size {
		p = pick(g, g.places)
	}
	const stride = 4
	if len(g.indices) > 0 && p.room >= size+tripCount*stride && g.IntN(3) == 0 {
		offset := g.b.BinaryConst(ir.OpMul, pick(g, g.indices), stride)
		p.pointer, p.room = g.b.Binary(ir.OpPtrAdd, p.pointer, offset), p.room-tripCount*stride
	}
	offset := min(g.Int64N(p.room-size+1), g.Int64N(p.room-size+1)) / g.grain * g.grain
	return place{g.b.Offset(p.pointer, offset), p.room - offset, p.object}
}

func (g *generator) load(t ir.Type) *ir.Value { return g.b.Load(t, g.address(t.Size()).pointer, 1) }

func (g *generator) condition() *ir.Value {
	return g.b.Compare(ir.ULT, g.load(ir.I8), g.b.Const(ir.I8, 100))
}

func (g *generator) mergePlaces(merge func(x, y *ir.Value) *ir.Value, x, y place) {
	g.places = append(g.places, place{merge(x.pointer, y.pointer), min(x.room, y.room), 0})
}

func (g *generator) statement(depth int) {
	t, size := pick(g, g.types), pick(g, []int64{4, 8, 12, 16, 24, 24, objectSize, 3})
	switch choice := g.IntN(20); {
	case choice < 4:
		value := g.load(t)
		if g.IntN(2) == 0 {
			bits := g.b.Reinterpret(t.AsInt(), value)
			value = g.b.Reinterpret(t, g.b.BinaryConst(ir.OpXor, bits, 0x55))
		}
		g.values = append(g.values, value)
		g.b.Store(g.b.Addr(g.sink, 0), value, 1).WithFlags(ir.Volatile)
	case choice < 10:
		value := g.b.Const(t, int64(g.IntN(3)))
		if choice < 6 {
			value = g.load(t)
		} else if choice < 8 && len(g.values) > 0 {
			value = pick(g, g.values)
		}
		g.b.Store(g.address(value.Type.Size()).pointer, value, 1)
	case choice < 13:
		to, from, op := g.address(size), g.address(size), ir.OpMemmove
		if to.object != from.object && to.object*from.object != 0 {
			op = ir.OpMemcpy
		}
		g.b.Emit(op, ir.Void, to.pointer, from.pointer, g.b.Const(ir.I64, size))
	case choice < 14:
		g.b.Emit(ir.OpMemset, ir.Void, g.address(size).pointer, g.b.Const(ir.I8, int64(g.IntN(2))), g.b.Const(ir.I64, size))
	case choice < 15 && g.IntN(2) == 0:
		g.mergePlaces(func(x, y *ir.Value) *ir.Value { return g.b.Select(g.condition(), x, y) }, g.address(16), g.address(16))
	case choice < 16 && g.callee != nil:
		g.b.Call(ir.OpCall, &ir.Call{Sig: g.callee.Sig}, g.b.Addr(g.callee.Symbol, 0), g.address(objectSize).pointer, g.address(objectSize).pointer)
	case choice < 18 && depth > 0:
		g.branch(depth)
	case depth > 0:
		g.loop(depth)
	}
}

// scope writes some statements, and returns a place that is valid after them.
func (g *generator) scope(depth, count int) place {
	places, values := len(g.places), len(g.values)
	for range g.IntN(count) {
		g.statement(depth)
	}
	last := g.address(16)
	g.places, g.values = g.places[:places], g.values[:values]
	return last
}

func (g *generator) branch(depth int) {
	arms, join := []*ir.Block{g.b.NewBlock(), g.b.NewBlock()}, g.b.NewBlock()
	g.b.Branch(g.condition(), arms[0], arms[1])
	var ends []place
	for _, arm := range arms {
		g.b = ir.AtEnd(arm)
		ends = append(ends, g.scope(depth-1, 4))
		g.b.Jump(join)
	}
	if g.b = ir.AtEnd(join); g.IntN(3) == 0 {
		g.mergePlaces(func(x, y *ir.Value) *ir.Value { return g.b.Emit(ir.OpPhi, ir.Ptr, x, y) }, ends[0], ends[1])
	}
}

func (g *generator) loop(depth int) {
	header, exit, first := g.b.NewBlock(), g.b.NewBlock(), g.address(16)
	g.b.Jump(header)
	g.b = ir.AtEnd(header)
	index := g.b.Emit(ir.OpPhi, ir.I64, g.b.Const(ir.I64, 0))
	var carried *ir.Value
	if g.indices = append(g.indices, index); g.IntN(4) == 0 {
		carried = g.b.Emit(ir.OpPhi, ir.Ptr, first.pointer)
		g.places = append(g.places, place{carried, 16, 0})
	}
	if last := g.scope(depth-1, 6); carried != nil {
		carried.AddArg(last.pointer)
	}
	g.indices = g.indices[:len(g.indices)-1]
	next := g.b.BinaryConst(ir.OpAdd, index, 1)
	index.AddArg(next)
	g.b.Branch(g.b.Compare(ir.ULT, next, g.b.Const(ir.I64, tripCount)), header, exit)
	g.b = ir.AtEnd(exit)
}

func (g *generator) function(m *ir.Module, name string, global *ir.Symbol, count int) *ir.Func {
	f := m.NewFunc(m.NewSymbol(name), ir.NewSignature(ir.Void, ir.Ptr, ir.Ptr))
	g.b, g.values = ir.AtEnd(f.StartBody()), nil
	g.places = []place{{f.Params[0], objectSize, 0}, {f.Params[1], objectSize, 0}, {f.Addr(global, 0), objectSize, 0}}[:1+g.IntN(3)]
	for object := range g.IntN(4) {
		size := pick(g, []int64{8, 16, 24, objectSize})
		slot := g.b.Alloca(size, 1)
		if g.IntN(2) == 0 {
			g.b.Emit(ir.OpMemset, ir.Void, slot, f.Const(ir.I8, 0), f.Const(ir.I64, size))
		} else {
			g.b.Emit(ir.OpMemcpy, ir.Void, slot, f.Params[1], f.Const(ir.I64, size))
		}
		g.places = append(g.places, place{slot, size, 1 + object})
	}
	g.scope(2, count)
	g.b.Return()
	return f
}

func randomModule(random *rand.Rand) *ir.Module {
	m := ir.NewModule("random")
	g := &generator{Rand: random, sink: m.NewSymbol("sink")}
	global := m.NewSymbol("global")
	g.sink.Data, global.Data = &ir.Data{Defined: true, Size: objectSize}, &ir.Data{Defined: true, Size: objectSize}
	global.Linkage = ir.Internal
	g.types, g.grain = accessTypes[:1+g.IntN(len(accessTypes))], pick(g, []int64{1, 4, 4, 8, 16})
	g.callee = g.function(m, "callee", global, 5)
	g.callee.Symbol.Linkage = ir.Internal
	g.function(m, "main", global, 16)
	return m
}

// observe returns all that main does, given arguments that lie a distance apart.
func observe(module *ir.Module, distance uint64) []byte {
	m := &machine{symbols: map[*ir.Symbol]uint64{}}
	buffer := m.allocate(2 * objectSize)
	for _, name := range []string{"sink", "global"} {
		m.symbols[module.Lookup(name)] = m.allocate(objectSize)
	}
	m.call(module.Lookup("main").Func, [][]byte{word(buffer), word(buffer + distance)})
	return slices.Concat(m.trace, m.memory[:2*objectSize])
}

func TestRandomProgramsKeepTheirMeaning(t *testing.T) {
	names := []string{"sroa", "sroa", "loads", "carry", "stores", "copies", "fills", "armloads", "attrs", "inline", "globals", "arguments"}
	cpu, err := x86.LookupCPU("x86-64-v3")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range *programs {
		random := rand.New(rand.NewPCG(seed, 0))
		m := randomModule(random)
		passes := make([]string, 1+random.IntN(8))
		for i := range passes {
			passes[i] = names[random.IntN(len(names))]
		}
		distance := []uint64{0, 4, objectSize}[random.IntN(3)]
		before, want := irtext.Module(m), observe(m, distance)
		if _, err := opt.Run(m, opt.Options{Target: cpu, Passes: passes, Verify: true}); err != nil {
			t.Fatalf("seed %d, passes %v: %v\n%s", seed, passes, err, before)
		}
		if !bytes.Equal(observe(m, distance), want) {
			t.Fatalf("seed %d, passes %v, distance %d: the meaning changed\n%s\nbecame\n%s", seed, passes, distance, before, irtext.Module(m))
		}
	}
}
