package dataflow

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// TestShortestPaths solves for distances, which are no sets, and compares with a breadth-first search.
func TestShortestPaths(t *testing.T) {
	const far = 1 << 30
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		successors := make([][]int, 1+random.IntN(150))
		for node := range successors {
			for range random.IntN(4) {
				successors[node] = append(successors[node], random.IntN(len(successors)))
			}
		}
		g, backward := NewGraph(random.IntN(len(successors)), successors), seed%2 == 0
		solution := Solve(g, Problem[int]{
			Backward: backward, Initial: far,
			Meet:     func(a, b int) int { return min(a, b) },
			Equal:    func(a, b int) bool { return a == b },
			Transfer: func(_, distance int) int { return distance },
			Edge: func(from, to, distance int) int {
				if !slices.Contains(successors[from], to) {
					t.Fatalf("seed %d: there is no edge from %d to %d", seed, from, to)
				}
				return min(distance+1, far)
			},
		})

		want, next := slices.Repeat([]int{far}, len(successors)), g.Successors
		if backward {
			next = g.Predecessors
		}
		var queue []int
		for node := range successors {
			if backward && len(successors[node]) == 0 || !backward && node == g.Entry {
				want[node], queue = 0, append(queue, node)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			for _, node := range next[queue[0]] {
				if want[node] == far {
					want[node], queue = want[queue[0]]+1, append(queue, node)
				}
			}
		}
		if !slices.Equal(solution.In, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, solution.In, want)
		}
	}
}

func TestSetsAcrossWords(t *testing.T) {
	some := NewSet(130)
	for _, n := range []int{0, 63, 64, 129} {
		some.Add(n)
	}
	rest := FullSet(130)
	rest.RemoveAll(some)
	if got := slices.Collect(some.All()); !slices.Equal(got, []int{0, 63, 64, 129}) || len(slices.Collect(rest.All())) != 126 {
		t.Errorf("got %v and %x", got, rest)
	}
	if !slices.Equal(some.Union(rest), FullSet(130)) || some.Intersection(rest).Next(0) >= 0 {
		t.Error("a set and its complement do not partition the whole")
	}
}
