package csource

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// marked reads a text in which @ stands before a token, and returns that token.
func marked(text string) (*File, int) {
	f := Read("test.cpp", strings.Replace(text, "@", "", 1))
	return f, f.TokenFrom(strings.Index(text, "@"))
}

func TestNodeAt(t *testing.T) {
	for text, want := range map[string]string{
		"x = a * b @- c / d + e;":                     "a * b | c / d",
		"if (p) -a @* b;":                             "-a | b",
		"return (double)n @/ static_cast<T>(m) > 1;":  "(double)n | static_cast<T>(m)",
		"y = c ? *p->q[i + 1].r @+ f<A, B>(x) : 0;":   "*p->q[i + 1].r | f<A, B>(x)",
		"cout << 1 - std::@pow(x, c ? 2 : 3) << n;":   "x | c ? 2 : 3",
		"v[i] @-= a < b ? a : b, j++;":                "v[i] | a < b ? a : b",
		"f(1e-3 /* - */ @- \"-\"[0] // -\n * 0x1p-3)": "1e-3 | \"-\"[0] * 0x1p-3",
		"z = (a) @- (b + c);":                         "(a) | (b + c)",
		"z = shape.@area(2).half;":                    "2",
	} {
		f, token := marked(text)
		var operands []string
		if n := f.NodeAt(token); n != nil {
			for _, arg := range n.Args {
				operands = append(operands, f.Spell(arg.Span, nil))
			}
		}
		if got := strings.Join(operands, " | "); got != want {
			t.Errorf("in %s the operands are %s, want %s", text, got, want)
		}
	}
}

func TestStatements(t *testing.T) {
	for text, want := range map[string]string{
		"{ a; for (;;) if (p) b; else do @c; while (q); d; }": "{ for if do c",
		"{ switch (k) { case 1: again: @x = 1; } }":           "{ switch { case again x",
		"{ if (p) { a; } else if (q) b; else @c; }":           "{ if if c",
		"{ int v[] = {1, 2}; while (@p) {} }":                 "{ while",
	} {
		f, token := marked(text)
		var starts []string
		for _, statement := range f.Statements(f.All(), token) {
			starts = append(starts, f.Tokens[statement.First].Text)
		}
		if got := strings.Join(starts, " "); got != want {
			t.Errorf("in %s the statements start with %s, want %s", text, got, want)
		}
	}
}

func TestDeclaredTypes(t *testing.T) {
	for text, want := range map[string]string{
		"void f(int n, const real *x) { @x; }":                      "real",
		"float x; void f(int x) {} void g() { { T x; } @x; }":       "float",
		"void f() { static double a = g(1, 2), x[3]; y = a * @x; }": "double",
		"void f(std::vector<float> &x) { y = a * x; @x; }":          "std::vector<float>",
	} {
		f, token := marked(text)
		if declared := f.Declaration("x", token); declared < 0 || f.Type(declared) != want {
			t.Errorf("in %s, x is declared by token %d, and not as %s", text, declared, want)
		}
	}
}

// TestAnyTokens asks every question about text that need not be C, as one side of an #if is not.
func TestAnyTokens(t *testing.T) {
	words := strings.Fields(`a 1 ( ) [ ] { } < > , ; : :: . - * = += if else do for case struct double return " /* #`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		text := "{ "
		for range random.IntN(14) {
			text += words[random.IntN(len(words))] + " "
		}
		f := Read("test.cpp", text+"}")
		for token := range f.Tokens {
			if n := f.NodeAt(token); n != nil && !n.Contains(token) {
				t.Fatalf("in %s the node at token %d is %v", f.Text, token, n.Span)
			}
			if body, found := f.Body(token, 1); found {
				f.Parameters(body)
				if chain := f.Statements(body, token); !chain[len(chain)-1].Contains(token) {
					t.Fatalf("in %s token %d is not in its statement", f.Text, token)
				}
			}
			if declared := f.Declaration("a", token); declared >= 0 {
				f.Type(declared)
			}
			f.IsGeneric(token)
			f.Target(token)
		}
	}
}
