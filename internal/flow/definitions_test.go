package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/bril/interp"
)

// The tests in this file find each fact by searching paths, as its definition says, and share nothing with the solver.

func analysisNamed(name string) Analysis {
	all := Analyses()
	return all[slices.IndexFunc(all, func(a Analysis) bool { return a.Name == name })]
}

// subject is a random function and its analysis.
type subject struct {
	*Result
	source *bril.Function
	blocks []bril.Block
}

func eachRandomFunction(t *testing.T, analysis string, seeds uint64, check func(subject) error) {
	for seed := range seeds {
		p, _ := briltest.Random(seed)
		for _, source := range p.Functions {
			if err := check(analyse(t, analysis, source)); err != nil {
				t.Fatalf("seed %d: %v\n%s", seed, err, source.Text())
			}
		}
	}
}

func analyse(t *testing.T, analysis string, source *bril.Function) subject {
	f, err := FromBril(source)
	if err != nil {
		t.Fatal(err)
	}
	blocks, _ := source.Blocks()
	return subject{analysisNamed(analysis).Run(f, Options{Instructions: true}), source, blocks}
}

// flood returns all that the starts lead to, themselves included.
func flood[T comparable](starts []T, next func(T) []T) map[T]bool {
	seen := map[T]bool{}
	for len(starts) > 0 {
		at := starts[0]
		if starts = starts[1:]; !seen[at] {
			seen[at], starts = true, append(starts, next(at)...)
		}
	}
	return seen
}

// reachedAvoiding returns the blocks that paths from a block come to, where they stop at the avoided one.
func (s subject) reachedAvoiding(from, avoided int) map[int]bool {
	return flood([]int{from}, func(block int) []int {
		if block == avoided {
			return nil
		}
		return s.blocks[block].Successors
	})
}

// dominance relates reachable blocks only.
func (s subject) dominance() func(a, b int) bool {
	reachable, without := s.reachedAvoiding(0, -1), map[int]map[int]bool{}
	for a := range reachable {
		without[a] = s.reachedAvoiding(0, a)
	}
	return func(a, b int) bool { return reachable[a] && reachable[b] && (a == b || !without[a][b]) }
}

func (s subject) expectBlocks(holds func(block, fact int) bool) error {
	for block := range s.blocks {
		for fact := range s.blocks {
			if want := holds(block, fact); slices.Contains(s.Blocks[block].In, fact) != want {
				return fmt.Errorf("%s in the answer for %s: want %v", s.name(fact), s.name(block), want)
			}
		}
	}
	return nil
}

func (s subject) hasPredecessor(block int, test func(from int) bool) bool {
	for from := range s.blocks {
		if slices.Contains(s.blocks[from].Successors, block) && test(from) {
			return true
		}
	}
	return false
}

func TestDominatorsAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "dominators", 100, func(s subject) error {
		dominates := s.dominance()
		for block, parent := range s.ImmediateDominators() {
			if want := len(s.Blocks[block].In) - 1; want == 0 != (parent < 0) || want > 0 && (!dominates(parent, block) || len(s.Blocks[parent].In) != want) {
				return fmt.Errorf("the parent of %s is wrong", s.name(block))
			}
		}
		return s.expectBlocks(func(block, dominator int) bool { return block == dominator || dominates(dominator, block) })
	})
}

func TestFrontiersAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "frontiers", 100, func(s subject) error {
		dominates := s.dominance()
		return s.expectBlocks(func(a, b int) bool {
			return (a == b || !dominates(a, b)) && s.hasPredecessor(b, func(from int) bool { return dominates(a, from) })
		})
	})
}

func TestLoopsAgainstDefinition(t *testing.T) {
	irreducible := 0
	eachRandomFunction(t, "loops", 150, func(s subject) error {
		dominates := s.dominance()
		forward := func(from int) []int {
			return slices.DeleteFunc(slices.Clone(s.blocks[from].Successors), func(to int) bool { return dominates(to, from) })
		}
		for block := range s.blocks {
			listed := slices.ContainsFunc(s.Irreducible, func(r Region) bool { return slices.Contains(r.Blocks, block) && len(r.Entries) > 1 })
			if want := dominates(0, block) && flood(forward(block), forward)[block]; listed != want {
				return fmt.Errorf("%s in an irreducible cycle: want %v", s.name(block), want)
			}
		}
		irreducible += len(s.Irreducible)
		return s.expectBlocks(func(block, header int) bool {
			return dominates(0, block) && s.hasPredecessor(header, func(latch int) bool {
				return dominates(header, latch) && (block == header || latch != header && s.reachedAvoiding(block, header)[latch])
			})
		})
	})
	if irreducible == 0 {
		t.Error("no random function is irreducible")
	}
}

// point is the place before an instruction, or at the end of a block.
type point struct{ block, index int }

// instr is nil at the end of a block.
func (s subject) instr(at point) *bril.Instr {
	if instrs := s.blocks[at.block].Instrs; at.index < len(instrs) {
		return &instrs[at.index]
	}
	return nil
}

func (s subject) after(at point) []point {
	if s.instr(at) != nil {
		return []point{{at.block, at.index + 1}}
	}
	return mapped(s.blocks[at.block].Successors, func(block int) point { return point{block, 0} })
}

func (s subject) allPoints() (points []point) {
	for i, block := range s.blocks {
		for index := range len(block.Instrs) + 1 {
			points = append(points, point{i, index})
		}
	}
	return points
}

// forwardFrom returns the points that paths from the starts come to without passing an instruction that stops them.
func (s subject) forwardFrom(starts []point, stops func(*bril.Instr) bool) map[point]bool {
	return flood(starts, func(at point) []point {
		if in := s.instr(at); in != nil && stops(in) {
			return nil
		}
		return s.after(at)
	})
}

// backwardFrom returns the points from which paths come to a goal without passing an instruction that stops them.
func (s subject) backwardFrom(isGoal func(point) bool, stops func(*bril.Instr) bool) map[point]bool {
	before := map[point][]point{}
	for _, at := range s.allPoints() {
		if in := s.instr(at); in == nil || !stops(in) {
			for _, next := range s.after(at) {
				before[next] = append(before[next], at)
			}
		}
	}
	return flood(slices.DeleteFunc(s.allPoints(), func(at point) bool { return !isGoal(at) }), func(at point) []point { return before[at] })
}

func (s subject) reachablePoints() map[point]bool {
	return s.forwardFrom([]point{{}}, func(*bril.Instr) bool { return false })
}

// expectPoints compares the result with where each fact should hold.
func (s subject) expectPoints(holds map[string]func(point) bool) error {
	for _, at := range s.allPoints() {
		got := mapped(s.Blocks[at.block].Points[at.index], func(fact int) string { return s.Facts[fact].Name })
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(holds)), func(fact string) bool { return !holds[fact](at) })
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("in %s before instruction %d: got %q, want %q", s.name(at.block), at.index, got, want)
		}
		if block := s.Blocks[at.block]; at.index == 0 && (!slices.Equal(block.In, block.Points[0]) || !slices.Equal(block.Out, block.Points[len(block.Points)-1])) {
			return fmt.Errorf("the ends of %s differ from its points", s.name(at.block))
		}
	}
	return nil
}

func assigns(names ...string) func(*bril.Instr) bool {
	return func(in *bril.Instr) bool { return slices.Contains(names, in.Dest) }
}

func TestLivenessAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "live", 30, func(s subject) error {
		holds := map[string]func(point) bool{}
		for _, v := range s.Function.Variables {
			reads := func(at point) bool { return s.instr(at) != nil && slices.Contains(s.instr(at).Args, v.Name) }
			live := s.backwardFrom(reads, assigns(v.Name))
			holds[v.Name] = func(at point) bool { return live[at] }
		}
		return s.expectPoints(holds)
	})
}

func TestReachingDefinitionsAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "reaching", 20, func(s subject) error {
		holds := map[string]func(point) bool{}
		define := func(variable, place string, from point) {
			reached := s.forwardFrom([]point{from}, assigns(variable))
			holds[variable+"@"+place] = func(at point) bool { return reached[at] }
		}
		for _, param := range s.source.Params {
			define(param.Name, "(parameter)", point{})
		}
		for at := range s.reachablePoints() {
			in, block := s.instr(at), s.blocks[at.block]
			if in == nil || in.Dest == "" {
				continue
			}
			count := func(instrs []bril.Instr) int {
				return len(slices.DeleteFunc(slices.Clone(instrs), func(other bril.Instr) bool { return other.Dest != in.Dest }))
			}
			if count(block.Instrs) > 1 {
				block.Name += fmt.Sprint("#", count(block.Instrs[:at.index+1]))
			}
			define(in.Dest, block.Name, s.after(at)[0])
		}
		return s.expectPoints(holds)
	})
}

// expectExpressions takes a function that finds where an expression does not hold.
func (s subject) expectExpressions(fails func(computes, kills func(*bril.Instr) bool) map[point]bool) error {
	holds := map[string]func(point) bool{}
	for _, e := range s.source.Instrs {
		text := e.Operation()
		if e.Dest == "" || strings.Contains(" const id call load alloc ", " "+string(e.Op)+" ") || holds[text] != nil {
			continue
		}
		computes := func(in *bril.Instr) bool { return in.Op == e.Op && slices.Equal(in.Args, e.Args) }
		failing := fails(computes, assigns(e.Args...))
		holds[text] = func(at point) bool { return s.IsSolved(at.block) && !failing[at] }
	}
	return s.expectPoints(holds)
}

func TestAvailableExpressionsAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "available", 20, func(s subject) error {
		reachable := s.reachablePoints()
		return s.expectExpressions(func(computes, kills func(*bril.Instr) bool) map[point]bool {
			starts := []point{{}}
			for at := range reachable {
				if in := s.instr(at); in != nil && kills(in) {
					starts = append(starts, s.after(at)...)
				}
			}
			return s.forwardFrom(starts, computes)
		})
	})
}

func TestVeryBusyExpressionsAgainstDefinition(t *testing.T) {
	eachRandomFunction(t, "busy", 20, func(s subject) error {
		return s.expectExpressions(func(computes, kills func(*bril.Instr) bool) map[point]bool {
			return s.backwardFrom(func(at point) bool {
				in := s.instr(at)
				return len(s.after(at)) == 0 || in != nil && kills(in) && !computes(in)
			}, computes)
		})
	})
}

// TestConstantsAgainstRuns has the interpreter confirm, after every assignment, what the analysis says it gives.
func TestConstantsAgainstRuns(t *testing.T) {
	confirmed := 0
	for seed := range uint64(300) {
		p, args := briltest.Random(seed)
		for _, source := range p.Functions {
			source.Instrs = withClaims(t, analyse(t, "constants", source))
		}
		var out strings.Builder
		if _, err := interp.Run(p, args, &out); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for line := range strings.Lines(out.String()) {
			if words := strings.Fields(line); words[0] == "=" {
				if confirmed++; words[1] != words[2] {
					t.Fatalf("seed %d: a variable is %s, not %s", seed, words[1], words[2])
				}
			}
		}
	}
	if confirmed < 10_000 {
		t.Errorf("only %d constants were met", confirmed)
	}
}

func withClaims(t *testing.T, s subject) (instrs []bril.Instr) {
	for _, at := range s.allPoints() {
		if block := s.blocks[at.block]; at.index == 0 && block.HasLabel {
			instrs = append(instrs, bril.Instr{Label: block.Name})
		}
		in := s.instr(at)
		if in == nil {
			continue
		}
		instrs = append(instrs, *in)
		for _, index := range s.Blocks[at.block].Points[at.index+1] {
			if fact := s.Facts[index]; fact.Name == in.Dest {
				claim := fmt.Sprintf("@f { mark: char = const '='; claim: %s = const %s; print mark %s claim; }", in.Type, fact.Value, in.Dest)
				instrs = append(instrs, briltest.Parse(t, "claim", claim).Functions[0].Instrs...)
			}
		}
	}
	return instrs
}

// TestConstantsAreComplete checks that a variable is constant wherever all the definitions that reach it give one constant.
func TestConstantsAreComplete(t *testing.T) {
	eachRandomFunction(t, "constants", 20, func(s subject) error {
		type place struct {
			point
			variable string
		}
		valueAt := func(at point, variable string) string {
			for _, index := range s.Blocks[at.block].Points[at.index] {
				if s.Facts[index].Name == variable {
					return s.Facts[index].Value
				}
			}
			return ""
		}
		want := map[place]string{}
		define := func(variable, value string, from point) {
			for at := range s.forwardFrom([]point{from}, assigns(variable)) {
				if old, seen := want[place{at, variable}]; seen && old != value {
					want[place{at, variable}] = ""
				} else {
					want[place{at, variable}] = value
				}
			}
		}
		for _, param := range s.source.Params {
			define(param.Name, "", point{})
		}
		for at := range s.reachablePoints() {
			in := s.instr(at)
			if in == nil || in.Dest == "" {
				continue
			}
			value := valueAt(s.after(at)[0], in.Dest)
			_, isPlain := in.Op.Signature()
			if value == "" && (isPlain || in.Op == bril.OpConst) && !in.Type.IsPointer() && !slices.ContainsFunc(in.Args, func(arg string) bool { return valueAt(at, arg) == "" }) {
				return fmt.Errorf("%s is not folded", in)
			}
			define(in.Dest, value, s.after(at)[0])
		}
		for at, value := range want {
			if got := valueAt(at.point, at.variable); got != value {
				return fmt.Errorf("%s in %s: got %q, want %q", at.variable, s.name(at.block), got, value)
			}
		}
		return nil
	})
}
