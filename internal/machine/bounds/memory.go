package bounds

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// forwarding is a load's dependence on a store.
type forwarding struct {
	store    *access
	distance int
	// covered says that the store wrote every byte that is loaded.
	covered bool
}

// linkMemory makes each load wait for the latest store of each of its bytes.
// Addresses that are not provably equal are taken to differ.
func (g *Graph) linkMemory(accesses []access) {
	stores := slices.DeleteFunc(slices.Clone(accesses), func(a access) bool { return g.Nodes[a.node].Kind != machine.Store })
	renamed := map[int]Edge{}
	for _, load := range accesses {
		node := &g.Nodes[load.node]
		if node.Kind != machine.Load {
			continue
		}
		sources := latestStores(&load, stores)
		for _, f := range sources {
			kind := "r"
			switch store := &g.Nodes[f.store.node]; {
			case !sources[0].covered:
				kind, node.Blocked = "blocked", true
			case node.Access.Vector || store.Access.Vector:
				kind = "v"
			case mayRename(store, node, f):
				if cost, renames := g.forwardingCost("renamed"); renames {
					renamed[load.node] = Edge{f.store.node, f.distance, cost.Latency, true}
					continue
				}
			}
			cost, _ := g.forwardingCost(kind) // without a figure, it takes as long as any load
			node.Inputs = append(node.Inputs, Edge{f.store.node, f.distance, max(0, cost.Latency-node.Latency), true})
		}
	}
	g.bypass(renamed)
}

func (g *Graph) forwardingCost(kind string) (model.Cost, bool) {
	return g.Model.Cost(machine.Form{Mnemonic: "forward", Operands: kind})
}

// mayRename reports whether the front end pairs a load with a store. A Zen 3 does so for
// whole registers, addressed alike, if the store has not run again in between.
func mayRename(store, load *Node, f forwarding) bool {
	stored, loaded := store.Access.Address, load.Access.Address
	return stored.Base == loaded.Base && stored.Index == loaded.Index && stored.Base != machine.NoReg &&
		store.Access.Size == load.Access.Size && load.Access.Size >= 4 && f.distance <= 1
}

// bypass hands a store's value straight to the users of each renamed load.
func (g *Graph) bypass(renamed map[int]Edge) {
	for i := range g.Nodes {
		for _, use := range g.Nodes[i].Inputs {
			forward, isRenamed := renamed[use.From]
			if !isRenamed {
				continue
			}
			for _, data := range g.Nodes[forward.From].Inputs {
				edge := Edge{data.From, data.Distance + forward.Distance + use.Distance, data.Latency + forward.Latency, true}
				g.Nodes[i].Inputs = append(g.Nodes[i].Inputs, edge)
			}
		}
	}
}

// latestStores returns the stores that a load takes bytes from, the latest first.
func latestStores(load *access, stores []access) []forwarding {
	var overlapping []forwarding
	for i := range stores {
		if distance, found := firstOverlap(load, &stores[i]); found {
			overlapping = append(overlapping, forwarding{store: &stores[i], distance: distance})
		}
	}
	slices.SortFunc(overlapping, func(a, b forwarding) int { return cmp.Or(a.distance-b.distance, b.store.node-a.store.node) })
	var sources []forwarding
	// A bit stands for a byte, and the last for all from there on.
	bytes := func(from, to int64) uint64 { return ^uint64(0) << min(max(from, 0), 63) &^ (^uint64(0) << min(to, 64)) }
	missing := bytes(0, load.size)
	for _, f := range overlapping {
		start := f.store.address - int64(f.distance)*f.store.stride - load.address
		if written := bytes(start, min(start+f.store.size, load.size)); written&missing != 0 {
			f.covered, missing = start <= 0 && start+f.store.size >= load.size, missing&^written
			sources = append(sources, f)
		}
	}
	return sources
}

// firstOverlap finds the fewest iterations by which a store precedes a load that it overlaps.
func firstOverlap(load, store *access) (distance int, found bool) {
	var least int64
	if store.node > load.node {
		least = 1
	}
	gap, stride := store.address-load.address, store.stride
	overlaps := func(d int64) bool { return gap-d*stride < load.size && gap-d*stride > -store.size }
	switch {
	// A store that moves at another pace meets the load once, not in every iteration.
	case store.steady && load.steady && stride != load.stride:
		return 0, false
	case overlaps(least):
		return int(least), true
	case !store.steady || !load.steady || stride == 0:
		return 1, overlaps(1)
	}
	d := (gap-load.size)/stride + 1
	if stride < 0 {
		d = (gap+store.size)/stride + 1
	}
	return int(d), d > least && d < nearby && overlaps(d)
}

// chargeSplits finds the accesses that must cross a cache line. Arrays are taken
// to be placed as well as can be, so only offsets from one another force a split.
func (g *Graph) chargeSplits(accesses []access) {
	sorted := slices.DeleteFunc(slices.Clone(accesses), func(a access) bool { return !a.steady })
	slices.SortStableFunc(sorted, func(a, b access) int {
		return cmp.Or(cmp.Compare(a.stride, b.stride), cmp.Compare(a.address, b.address))
	})
	for len(sorted) > 0 {
		end := 1
		for end < len(sorted) && sorted[end].stride == sorted[0].stride && sorted[end].address-sorted[0].address < nearby {
			end++
		}
		shift := g.bestPlacement(sorted[:end])
		for _, a := range sorted[:end] {
			g.chargeSplit(&g.Nodes[a.node], g.splitShare(a, shift))
		}
		sorted = sorted[end:]
	}
}

func (g *Graph) bestPlacement(array []access) (best int64) {
	least := float64(2*len(array) + 1)
	for shift := int64(0); shift < int64(g.Model.LineBytes) && least > 0; shift++ {
		total := 0.0
		for _, a := range array {
			// A store's split costs more than a load's.
			total += g.splitShare(a, shift) * float64(g.Nodes[a.node].Kind)
		}
		if total < least {
			best, least = shift, total
		}
	}
	return best
}

// splitShare returns the share of iterations in which an access crosses a line, if its array is moved by shift.
func (g *Graph) splitShare(a access, shift int64) float64 {
	line := int64(g.Model.LineBytes)
	// It visits the offsets that equal its own modulo step.
	step := line
	for rest := a.stride % line; rest != 0; {
		step, rest = max(rest, -rest), step%rest
	}
	first := ((a.address+shift)%step + step) % step
	fitting := max(0, line-min(a.size, line)-first+step) / step
	return 1 - float64(fitting*step)/float64(line)
}

func (g *Graph) chargeSplit(node *Node, share float64) {
	if node.Splits = share; share == 0 {
		return
	}
	form := machine.Form{Mnemonic: "split", Operands: "load"}
	if node.Kind == machine.Store {
		form.Operands = "store"
	}
	extra, _ := g.Model.Cost(form) // without a figure, splits are free
	node.Latency += int(float64(extra.Latency)*share + 0.5)
	node.Uses = slices.Clip(node.Uses)
	for _, use := range extra.Uses {
		node.Uses = append(node.Uses, model.Use{Ports: use.Ports, Cycles: use.Cycles * share})
	}
}
