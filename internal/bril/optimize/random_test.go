package optimize_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/opt"
)

var (
	programs  = flag.Uint64("programs", 200, "how many random programs to optimize; a tenth as many are built")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random program")
)

func eachRandom(t *testing.T, count uint64, test func(t *testing.T, seed uint64, p *bril.Program, argumentLists [][]string)) {
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			p, args := briltest.Random(seed)
			test(t, seed, p, [][]string{
				args, {"0", "0", "0", "false"}, {"3", "-1", "7", "true"},
				{"-9223372036854775808", "-1", "9223372036854775807", "true"}, {"9223372036854775807", "1", "-9223372036854775808", "false"},
			})
		})
	}
}

func TestRandomPrograms(t *testing.T) {
	passes := slices.DeleteFunc(slices.Clone(opt.Passes()), func(p opt.Pass) bool { return p.MachineOnly })
	eachRandom(t, *programs, func(t *testing.T, seed uint64, p *bril.Program, argumentLists [][]string) {
		compare(t, p, optimized(t, p), argumentLists...)
		ssa := optimized(t, p, opt.ToSSA)
		checkSingleAssignment(t, ssa)
		compare(t, p, ssa, argumentLists...)
		compare(t, p, optimized(t, ssa, opt.FromSSA), argumentLists...)

		var names []string
		for random := rand.New(rand.NewPCG(seed, 1)); len(names) < 8; {
			names = append(names, passes[random.IntN(len(passes))].Name)
		}
		t.Run(strings.Join(names, ","), func(t *testing.T) { compare(t, p, optimized(t, p, names...), argumentLists...) })
	})
}

func checkSingleAssignment(t *testing.T, p *bril.Program) {
	for _, f := range p.Functions {
		assigned := map[string]bool{}
		for _, param := range f.Params {
			assigned[param.Name] = true
		}
		for _, in := range f.Instrs {
			if in.Dest != "" && assigned[in.Dest] {
				t.Fatalf("%s is assigned twice in\n%s", in.Dest, f.Text())
			}
			assigned[in.Dest] = true
		}
	}
}

func TestRandomNativePrograms(t *testing.T) {
	eachRandom(t, *programs/10, func(t *testing.T, seed uint64, p *bril.Program, argumentLists [][]string) {
		compareNative(t, p, build(t, p, seed%4 != 0), argumentLists...)
	})
}
