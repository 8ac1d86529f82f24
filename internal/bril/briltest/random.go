package briltest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/bril"
)

// Random returns a program and arguments for it. The program passes the checker,
// and ends without an error for any three ints and a bool.
//
// Each function is a random graph, so it has irreducible loops and unreachable
// blocks; every backward jump spends fuel. Blocks hold arithmetic, counted
// loops, calls, memory accesses, and a variable that only some paths define.
func Random(seed uint64) (*bril.Program, []string) {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.helpers = g.IntN(4)
	g.function("@main(a: int, b: int, c: int, p: bool)", 0)
	for i := 1; i <= g.helpers; i++ {
		g.function(fmt.Sprintf("@f%d(a: int, b: int, p: bool, x: float, cells: ptr<int>, depth: int): int", i), i)
	}
	p, err := bril.ReadText(fmt.Sprintf("random%d.bril", seed), g.text.String())
	if err != nil {
		panic(err)
	}
	number := func() string { return strconv.Itoa(g.IntN(41) - 20) }
	return p, []string{number(), number(), number(), strconv.FormatBool(g.IntN(2) == 0)}
}

type generator struct {
	*rand.Rand
	text    strings.Builder
	helpers int
	// index is the function's being written, and 0 for main.
	index, labels, calls int
}

const arrayLength = 8

// line writes an instruction or a label. In it, $i, $b and $f stand for a random variable of that type.
func (g *generator) line(format string, args ...any) {
	pools := map[string]string{"$i": "a b c d e", "$b": "p q r", "$f": "x y z"}
	words := strings.Fields(fmt.Sprintf(format, args...))
	for i, word := range words {
		if name, colon := strings.CutSuffix(word, ":"); pools[name] != "" {
			if words[i] = g.oneOf(pools[name]); colon {
				words[i] += ":"
			}
		}
	}
	if line := strings.Join(words, " "); line[0] == '.' {
		g.text.WriteString(line + ":\n")
	} else {
		g.text.WriteString("  " + line + ";\n")
	}
}

func (g *generator) oneOf(words string) string {
	choices := strings.Fields(words)
	return choices[g.IntN(len(choices))]
}

func (g *generator) newLabel() string {
	g.labels++
	return ".s" + strconv.Itoa(g.labels)
}

func (g *generator) function(header string, index int) {
	g.index, g.labels, g.calls = index, 0, 0
	g.text.WriteString(header + " {\n")
	if g.IntN(4) == 0 {
		g.loopAtEntry()
	}
	g.prologue()
	blocks := 1 + g.IntN(8)
	for block := range blocks {
		g.line(".n%d", block)
		g.statements(g.IntN(6), 0)
		g.leave(block, blocks)
	}
	g.line(".n%d", blocks)
	if index > 0 {
		g.line("ret $i")
	} else {
		g.address()
		g.line("e: int = load at")
		g.line("print a b c d e p q r x y z")
		g.line("free cells")
	}
	g.text.WriteString("}\n")
}

// loopAtEntry makes the first block a jump's target.
func (g *generator) loopAtEntry() {
	g.line(".start")
	g.line("limit: int = const 8")
	g.line("a: int = div a limit")
	g.line("again: bool = gt a limit")
	g.line("br again .start .started")
	g.line(".started")
}

func (g *generator) prologue() {
	g.line("zero: int = const 0")
	g.line("one: int = const 1")
	g.line("length: int = const %d", arrayLength)
	g.line("fuel: int = const %d", 2+g.IntN(6))
	g.line("known: bool = const false")
	if g.index == 0 {
		g.line("x: float = const 1.5")
		g.line("depth: int = const 2")
		g.line("cells: ptr<int> = alloc length")
		g.countedLoop("i", "length", func() {
			g.line("at: ptr<int> = ptradd cells i")
			g.line("store at i")
		})
	} else {
		g.line("c: int = sub a b")
	}
	g.line("d: int = const %d", g.IntN(10))
	g.line("e: int = add a b")
	g.line("q: bool = lt a b")
	g.line("r: bool = const true")
	g.line("y: float = const -0.25")
	g.line("z: float = fadd x y")
	skip := g.newLabel()
	g.line("br $b %s.set %s", skip, skip)
	g.line("%s.set", skip)
	g.defineMaybe()
	g.line("%s", skip)
}

func (g *generator) defineMaybe() {
	g.line("maybe: int = add $i $i")
	g.line("known: bool = const true")
}

// leave ends a block of the graph, or lets it fall through.
func (g *generator) leave(block, blocks int) {
	forward := func() int { return block + 1 + g.IntN(min(3, blocks-block)) }
	switch choice := g.IntN(10); {
	case choice < 2:
	case choice < 3:
		g.line("jmp .n%d", forward())
	case choice < 6:
		g.line("br $b .n%d .n%d", forward(), forward())
	case choice < 9 || g.index == 0:
		g.line("fuel: int = sub fuel one")
		g.line("again: bool = gt fuel zero")
		g.line("br again .n%d .n%d", g.IntN(block+1), forward())
	default:
		g.line("ret $i")
		if g.IntN(2) == 0 {
			g.line("print $i")
		}
	}
}

func (g *generator) countedLoop(counter, limit string, body func()) {
	name := g.newLabel()
	g.line("%s: int = const 0", counter)
	g.line("%s", name)
	g.line("more: bool = lt %s %s", counter, limit)
	g.line("br more %s.body %s.done", name, name)
	g.line("%s.body", name)
	body()
	g.line("%s: int = add %s one", counter, counter)
	g.line("jmp %s", name)
	g.line("%s.done", name)
}

func (g *generator) conditional(condition string, then, otherwise func()) {
	name := g.newLabel()
	g.line("br %s %s.then %s.else", condition, name, name)
	g.line("%s.then", name)
	then()
	g.line("jmp %s", name)
	g.line("%s.else", name)
	otherwise()
	g.line("%s", name)
}

func (g *generator) statements(count, nesting int) {
	some := func() { g.statements(g.IntN(3), nesting+1) }
	for range count {
		switch choice := g.IntN(20); {
		case choice == 0 && nesting < 2:
			g.repeat(nesting)
		case choice == 1 && nesting < 2:
			g.conditional("$b", some, some)
		case choice == 2 && nesting == 0:
			g.call()
		case choice == 3:
			g.defineMaybe()
		case choice == 4:
			g.conditional("known", func() { g.line("$i: int = sub maybe $i") }, func() {})
		case choice < 8:
			g.memory()
		case choice == 8:
			g.line("print %s", g.oneOf("$i $i $b $f"))
		default:
			g.arithmetic()
		}
	}
}

func (g *generator) repeat(nesting int) {
	counter, limit := "i"+strconv.Itoa(nesting), "n"+strconv.Itoa(nesting)
	if g.IntN(2) == 0 {
		g.line("%s: int = const %d", limit, g.IntN(6))
	} else {
		g.smallIndex(limit)
	}
	g.countedLoop(counter, limit, func() {
		g.line("$i: int = %s $i %s", g.oneOf("add mul"), counter)
		g.statements(g.IntN(4), nesting+1)
	})
}

// call calls a later function, or the current one while depth lasts.
func (g *generator) call() {
	if g.calls++; g.calls > 2 || g.helpers == 0 {
		return
	}
	first := max(g.index, 1)
	g.line("less: int = sub depth one")
	g.line("deeper: bool = gt depth zero")
	g.conditional("deeper", func() {
		g.line("$i: int = call @f%d $i $i $b $f cells less", first+g.IntN(g.helpers+1-first))
	}, func() {})
}

// smallIndex reduces a random variable to an index of the array.
func (g *generator) smallIndex(dest string) {
	g.line("%s: int = id $i", dest)
	for _, shift := range []string{"zero", "length"} {
		g.line("%s: int = add %s %s", dest, dest, shift)
		g.line("whole: int = div %s length", dest)
		g.line("whole: int = mul whole length")
		g.line("%s: int = sub %s whole", dest, dest)
	}
}

func (g *generator) address() {
	if g.IntN(2) == 0 {
		g.line("index: int = const %d", g.IntN(arrayLength))
	} else {
		g.smallIndex("index")
	}
	g.line("at: ptr<int> = ptradd cells index")
}

func (g *generator) memory() {
	switch g.IntN(5) {
	case 0:
		g.line("box: ptr<float> = alloc one")
		g.line("store box $f")
		g.arithmetic()
		g.line("$f: float = load box")
		g.line("free box")
	case 1, 2:
		g.address()
		g.line("store at $i")
	default:
		g.address()
		g.line("$i: int = load at")
	}
}

func (g *generator) arithmetic() {
	switch g.IntN(16) {
	case 0, 1:
		g.line("$i: int = const %s", g.oneOf("0 1 -1 2 3 8 -7 100 4294967296 9007199254740991"))
	case 2:
		g.line("$i: int = id $i")
	case 3:
		// No square is -1 modulo a power of two, so this is never zero.
		name := g.oneOf("a b c d e")
		g.line("divisor: int = mul %s %s", name, name)
		g.line("divisor: int = add divisor one")
		g.line("$i: int = div $i divisor")
	case 4, 5:
		g.line("$b: bool = %s $i $i", g.oneOf("eq lt gt le ge"))
	case 6:
		g.line("$b: bool = %s $b $b", g.oneOf("and or"))
	case 7:
		g.line("$b: bool = %s $b", g.oneOf("not id"))
	case 8, 9:
		g.line("$f: float = %s $f $f", g.oneOf("fadd fsub fmul fdiv"))
	case 10:
		g.line("$f: float = const %s", g.oneOf("0 -0.0 1 0.1 -3.5 1e12 1e-12"))
	case 11:
		g.line("$b: bool = %s $f $f", g.oneOf("feq flt fgt fle fge"))
	default:
		g.line("$i: int = %s $i $i", g.oneOf("add add sub mul"))
	}
}
