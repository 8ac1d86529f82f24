package bounds

import "github.com/whet-compiler/whet/internal/machine"

// Addresses are compared by running the loop on made-up values. Each register,
// symbol and unknown result gets a number of about 48 bits that follows from what
// it was made of. Two addresses then lie close together exactly when they differ
// by a constant, whatever moves, sums and spills they came through.
const (
	valueBits = 48
	// nearby is the largest difference that counts as a constant.
	nearby = 1 << 24
)

// access is a load or store of a known size, as seen in the last of a few iterations.
type access struct {
	node          int
	address, size int64
	// stride is how far it has moved since the iteration before, and steady says that it moved as far then.
	stride int64
	steady bool
}

// mix makes up a value from two others, with the finalizer of SplitMix64.
func mix(a, b int64) int64 {
	x := uint64(a)*0x9e3779b97f4a7c15 + uint64(b)*0xd6e8feb86659fd93 + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	// Whole cache lines keep an address's offset in its line as the text gives it.
	return int64((x^x>>31)>>(64-valueBits)) &^ 0xfff
}

// The kinds of made-up value, which must not collide with a node's number.
const (
	registerSeed = -1 - iota
	symbolSeed
	memorySeed
)

type tracer struct {
	registers [machine.NumRegs]int64
	memory    map[int64]int64
}

func (g *Graph) traceAccesses() []access {
	// A value needs an iteration to get through each register that carries it.
	const iterations = 6
	t := tracer{memory: map[int64]int64{}}
	for r := machine.FirstReg; r != machine.NoReg; r++ {
		t.registers[r] = mix(registerSeed, int64(r))
	}
	var accesses []access
	for i := range g.Nodes {
		if size := g.Nodes[i].Access.Size; size > 0 {
			accesses = append(accesses, access{node: i, size: int64(size)})
		}
	}
	for range iterations {
		next := 0
		for i := range g.Nodes {
			if address, accessed := t.run(i, g.Nodes[i].Step); accessed {
				a := &accesses[next]
				a.address, a.stride, a.steady = address, address-a.address, address-a.address == a.stride
				next++
			}
		}
	}
	return accesses
}

func (t *tracer) evaluate(sum *machine.Sum) int64 {
	value := t.registers[sum.Base] + t.registers[sum.Index]*sum.Scale + sum.Offset
	if sum.Symbol != 0 {
		value += mix(symbolSeed, int64(sum.Symbol))
	}
	return value
}

func (t *tracer) run(node int, step *machine.Step) (address int64, accessed bool) {
	unknown := mix(int64(node), t.registers[step.Accumulator])
	for _, r := range step.Reads {
		unknown = mix(unknown, t.registers[r])
	}
	result := unknown
	if step.Value != nil {
		result = t.evaluate(step.Value)
	}
	if accessed = step.Access.Size > 0; accessed {
		address = t.evaluate(&step.Access.Address)
		if step.Kind == machine.Store {
			t.memory[address] = result
		} else if stored, found := t.memory[address]; found {
			result = stored
		} else {
			result = mix(memorySeed, address)
		}
	}
	for _, r := range step.Writes {
		t.registers[r], result = result, mix(unknown, int64(r))
	}
	return address, accessed
}
