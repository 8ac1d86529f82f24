package bounds

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/machine/model"
)

func TestPressureIsTheWorstSubsetOfPorts(t *testing.T) {
	const ports = 7
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		uses := make([]model.Use, 1+random.IntN(12))
		total, want := 0.0, 0.0
		for i := range uses {
			uses[i] = model.Use{Ports: model.PortSet(random.IntN(1<<ports)&random.IntN(1<<ports) | 1<<random.IntN(ports)), Cycles: float64(1+random.IntN(20)) / 2}
			total += uses[i].Cycles
		}
		for set := model.PortSet(1); set < 1<<ports; set++ {
			confined := 0.0
			for _, use := range uses {
				if use.Ports&^set == 0 {
					confined += use.Cycles
				}
			}
			want = max(want, confined/float64(set.Count()))
		}
		p := Spread(ports, uses)
		loads := make([]float64, ports)
		p.AddShares(loads, uses)
		for _, load := range loads {
			total -= load
		}
		if math.Abs(p.Bound-want) > 1e-9 || math.Abs(slices.Max(loads)-want) > 1e-4 || math.Abs(total) > 1e-6 {
			t.Fatalf("%v: bound %v and loads %v, want %v", uses, p.Bound, loads, want)
		}
	}
}

// slowestThrough tries every simple path back from node to first.
func slowestThrough(g *Graph, first, node int, path Path, visited uint) (slowest float64) {
	for _, edge := range g.Nodes[node].Inputs {
		if edge.From == first {
			slowest = max(slowest, append(path, edge).PerIteration())
		} else if visited>>edge.From&1 == 0 {
			slowest = max(slowest, slowestThrough(g, first, edge.From, append(path, edge), visited|1<<edge.From))
		}
	}
	return slowest
}

func TestEveryChainIsFoundAtItsSlowest(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		g := &Graph{Nodes: make([]Node, 1+random.IntN(8))}
		for range random.IntN(14) {
			to := random.IntN(len(g.Nodes))
			edge := Edge{From: random.IntN(len(g.Nodes)), Latency: random.IntN(9), Distance: random.IntN(4) / 3}
			if edge.From >= to {
				edge.Distance = 1 + random.IntN(3)
			}
			g.Nodes[to].Inputs = append(g.Nodes[to].Inputs, edge)
		}
		want := make([]float64, len(g.Nodes))
		for i := range want {
			want[i] = slowestThrough(g, i, i, nil, 0)
		}
		for _, chain := range g.Chains() {
			slowest := 0.0
			for _, node := range chain.Nodes {
				slowest, want[node] = max(slowest, want[node]), 0
			}
			for i, edge := range chain.Path {
				if !slices.Contains(g.Nodes[chain.Path[(i+1)%len(chain.Path)].From].Inputs, edge) {
					t.Fatalf("%+v is not a cycle of %+v", chain, g.Nodes)
				}
			}
			if chain.PerIteration() != slowest {
				t.Fatalf("%+v in %+v: want %v", chain, g.Nodes, slowest)
			}
		}
		if slices.Max(want) > 0 {
			t.Fatalf("a chain is missing from %+v", g.Nodes)
		}
	}
}

func TestOverlapAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 20000 {
		stride := int64(random.IntN(65) - 32)
		made := func() access {
			return access{node: random.IntN(100), address: int64(random.IntN(200)), size: 1 << random.IntN(6), stride: stride, steady: true}
		}
		load, store := made(), made()
		want := -1
		for d := int64(300); d > 0 || d == 0 && store.node <= load.node; d-- {
			if start := store.address - d*stride; start < load.address+load.size && load.address < start+store.size {
				want = int(d)
			}
		}
		if got, found := firstOverlap(&load, &store); found != (want >= 0) || found && got != want {
			t.Fatalf("load %+v, store %+v: got %d, %v; want %d", load, store, got, found, want)
		}
	}
}

func TestSplitShareAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	g := &Graph{Model: &model.Model{LineBytes: 64}}
	for range 5000 {
		a := access{address: int64(random.IntN(400) - 200), size: 1 << random.IntN(7), stride: int64(random.IntN(300) - 150)}
		want := 0.0
		for i := range int64(64) {
			if (a.address+i*a.stride)&63+a.size > 64 {
				want += 1.0 / 64
			}
		}
		if got := g.splitShare(a, 0); got != want {
			t.Fatalf("%+v: got %v, want %v", a, got, want)
		}
	}
}
