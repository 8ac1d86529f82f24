package source_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first random kernel")
	numKernels = flag.Uint64("kernels", 24, "how many random kernels to compare")
	keep       = flag.String("keep", "", "a directory in which to keep the random program")
)

// TestRandomKernels compares kernels in vector lanes with the same, unoptimized, one thread at a time.
func TestRandomKernels(t *testing.T) {
	harness, err := os.ReadFile("testdata/random.cuh")
	if err != nil {
		t.Fatal(err)
	}
	program, launches := string(harness), ""
	for seed := *firstSeed; seed < *firstSeed+*numKernels; seed++ {
		program += randomKernel(seed)
		launches += fmt.Sprintf("  test(\"kernel%d\", kernel%[1]d);\n", seed)
	}
	directory := *keep
	if directory == "" {
		directory = t.TempDir()
	}
	source := filepath.Join(directory, "random.cu")
	if err := os.WriteFile(source, []byte(program+"int main() {\n"+launches+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	inLanes, remarks := whet(t, "run", "--verify", "--remarks", source)
	inTurn, _ := whet(t, "run", "-O0", source)
	got, want := strings.Split(inLanes, "\n"), strings.Split(inTurn, "\n")
	if len(got) != len(want) || len(want) <= int(*numKernels) {
		t.Fatalf("%d lines of results in lanes, and %d in turn", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("in lanes: %s; in turn: %s", got[i], want[i])
		}
	}
	vectorized := uint64(strings.Count(remarks, "kernel vectorized"))
	if t.Logf("%d of %d kernels were vectorized", vectorized, *numKernels); vectorized < *numKernels*3/4 {
		t.Errorf("too few kernels were vectorized:\n%s", remarks)
	}
}

// scope says what the code at some place may do without a race.
type scope struct {
	depth int
	// wholeBlock says that all threads that have not returned come here.
	wholeBlock bool
	// members names the lanes of the warp that come here, unless that is unknown.
	members string
	// mayBreak says that threads may leave the loop one by one.
	mayBreak bool
}

type generator struct {
	*rand.Rand
	text []byte
	// budget counts the statements still to write, and names those used.
	budget, names int
}

func randomKernel(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), budget: 22}
	top := scope{wholeBlock: g.IntN(3) > 0}
	if g.IntN(2) == 0 {
		top.members = "~0u"
	}
	g.line("__global__ void kernel%d(Memory *m, const unsigned *in, unsigned u) {", seed)
	g.line("%s START;", g.pick("unsigned t = threadIdx.x + row_start();", "unsigned t = threadIdx.x; if (row_start()) return;"))
	if top.wholeBlock {
		g.line("__shared__ unsigned s[MAX_THREADS]; for (unsigned i = t; i < MAX_THREADS && !row_start(); i += blockDim.x) s[i] = i; __syncthreads();")
	}
	for g.budget > 0 {
		g.statement(top)
	}
	g.line("FINISH;\n}")
	return string(g.text)
}

func (g *generator) line(format string, args ...any) {
	g.text = fmt.Appendf(g.text, format+"\n", args...)
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *generator) variable() string { return g.pick("a", "b", "c") }

func (g *generator) number(limit int) string { return strconv.Itoa(g.IntN(limit)) + "u" }

// uniform is the same in all threads of a block.
func (g *generator) uniform() string {
	return g.pick(g.number(40), "u", "w", "blockIdx.x", "(u + w)", "in[w % 99]")
}

// index is below 4096, and often rises evenly from thread to thread, but for wrapping.
func (g *generator) index() string {
	base := g.pick("(t + "+g.uniform()+" % 300)", "(g + "+g.number(300)+")", "(p - in)", "(700 - t)", "(t * 2 + 1)", "(3 * t)")
	if g.IntN(4) == 0 {
		base = "(" + g.pick("t", "k", "a") + " - " + g.uniform() + ")"
		return g.pick("(unsigned char)"+base, "200 + (signed char)"+base, base+" & 63", base+" % 100", base+" % (u + 9)", base+" >> 21")
	}
	return base + g.pick("", "", "", " >> 5", " / 48", " / (int)(u + 1)", " % (int)(u + 30)", " & 127")
}

func (g *generator) value(depth int) string {
	if depth == 0 {
		return g.pick(g.variable(), g.variable(), "t", "k", g.uniform(), "in["+g.index()+"]", "m->bytes["+g.index()+"]", "local[w % 4]")
	}
	x, y := g.value(depth-1), g.value(g.IntN(depth))
	switch g.IntN(12) {
	case 0:
		return "(" + x + " / (" + y + " % 7 + 1))"
	case 1:
		return "(unsigned)(m->reals[" + g.index() + "] * (" + x + " % 1000))"
	case 2:
		return "(" + g.condition() + " ? " + x + " : " + y + ")"
	case 3:
		return "local[" + x + " % 4]"
	case 4:
		return "(t % 3 ? (unsigned)" + x + " / (t % 3) : 1u)"
	}
	return "((unsigned)" + x + g.pick(" + ", " - ", " ^ ", " * ", " | ") + y + ")"
}

func (g *generator) condition() string {
	return "(" + g.pick("t < "+g.number(70), g.value(0)+" % 3 == 0", g.value(0)+" & 4", g.uniform()+" & 1", "t / 32 == 1", "t & 1 && w & 2") + ")"
}

func (g *generator) block(s scope) {
	s.depth++
	g.line("{")
	for range 1 + g.IntN(3) {
		g.statement(s)
	}
	g.line("}")
}

func (g *generator) statement(s scope) {
	g.budget--
	switch kind := g.IntN(16); {
	case kind < 5 && s.depth < 4 && g.budget > 0:
		g.compound(s)
	case kind == 5 && s.depth > 0 && s.mayBreak:
		g.line("if %s %s;", g.condition(), g.pick("break", "continue"))
	case kind == 6 && g.IntN(2) == 0:
		g.line("if (%s && %s %% 4 == 0) { %s return; }", g.condition(), g.variable(), g.lastWords(s))
	case kind >= 7 && kind < 9 && s.wholeBlock:
		g.barrier()
	case kind >= 9 && kind < 12 && s.members != "":
		g.warpOperation(s.members)
	default:
		g.simple(s)
	}
}

func (g *generator) lastWords(s scope) string {
	if s.wholeBlock && s.depth == 0 {
		return "s[t] = a;"
	}
	return g.pick("", "", "FINISH;")
}

func (g *generator) simple(s scope) {
	switch g.IntN(10) {
	case 0:
		g.line("m->words[%s] += %s;", g.pick("g", "1024 + 2 * g", "4000 - g", "4096 + 256 * blockIdx.x + (unsigned char)(t + u * 40)"), g.value(1))
	case 1:
		g.line("m->shorts[g] ^= %s;", g.value(1))
	case 2:
		g.line("local[%s %% 4] = %s;", g.pick("w", g.variable()), g.value(1))
	case 3:
		g.line("%s", g.pick("atomicAdd(&m->sums[0], a);", "atomicAdd(&m->sums[b % 8], c);", "atomicInc(&m->count, 77);", "atomicMax(&m->most, b);"))
	case 4:
		g.line("k += %s; p += p - in < 2000 ? u : 0;", g.uniform())
	case 5:
		if s.wholeBlock {
			g.line("w = w * 3 + %s;", g.uniform())
		}
	default:
		g.line("%s %s %s;", g.variable(), g.pick("=", "+=", "^="), g.value(2))
	}
}

func (g *generator) barrier() {
	if g.IntN(3) == 0 {
		g.line("%s += __syncthreads_%s(%s);", g.pick("w", "a"), g.pick("count", "and", "or"), g.condition())
		return
	}
	g.line("s[t] = %s; __syncthreads(); %s += s[(%s) %% MAX_THREADS]; __syncthreads();", g.value(1), g.variable(), g.pick(g.index(), g.variable()))
}

func (g *generator) warpOperation(members string) {
	v, x := g.variable(), "(unsigned)"+g.value(1)
	switch g.IntN(4) {
	case 0:
		g.line("%s += __%s_sync(%s, %s);", v, g.pick("ballot", "any", "all"), members, g.condition())
	default:
		g.line("%s += __shfl%s_sync(%s, %s, %s, %s);", v, g.pick("", "_up", "_down", "_xor"), members, x,
			g.pick(g.number(32), "u", g.variable()), g.pick("32", "32", "8"))
	}
}

func (g *generator) compound(s scope) {
	i, apart := g.name("i"), scope{depth: s.depth, mayBreak: s.mayBreak}
	switch kind := g.IntN(8); {
	case kind == 0:
		g.line("if (%s & 1)", g.uniform())
		g.block(s)
		g.line("else")
		g.block(s)
	case kind == 1 || kind == 2:
		s.mayBreak = false
		g.line("for (unsigned %s = 0, end = %s; %[1]s < end; %[1]s++) { if (%[1]s + u == 4) break;", i, g.pick("2", "u % 4", "w % 5"))
		g.block(s)
		g.line("}")
	case kind == 3 && s.members != "":
		// Only one side has warp operations, or the kernel would not be vectorized.
		g.line("{ bool %s = %s; unsigned lanes%[1]s = __ballot_sync(%[3]s, %[1]s); if (%[1]s)", i, g.condition(), s.members)
		g.block(scope{depth: s.depth, members: "lanes" + i})
		g.line("else")
		g.block(scope{depth: s.depth})
		g.line("}")
	case kind == 4:
		g.line("for (unsigned %s = %s %% 8; %[1]s < 7; %[1]s += 2)", i, g.value(0))
		g.block(scope{depth: s.depth, mayBreak: true})
	case kind == 5:
		apart.mayBreak = false
		g.line("switch (%s %% 5) { case 0: case 3:", g.value(0))
		g.block(apart)
		g.line("%s case 1:", g.pick("break;", ""))
		g.block(apart)
		g.line("break; default: a++; }")
	default:
		g.line("if (%s %s %s)", g.condition(), g.pick("&&", "||"), g.condition())
		g.block(apart)
		if g.IntN(2) == 0 {
			g.line("else")
			g.block(apart)
		}
	}
}
