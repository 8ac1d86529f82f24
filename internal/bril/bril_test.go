package bril_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/diag"
)

func TestCorpusToJSON(t *testing.T) {
	for _, c := range briltest.Corpus(t, "test/parse") {
		want, _ := c.Expected(".json")
		if got := string(briltest.Parse(t, c.Path, c.Text).JSON(slices.Contains(c.Args, "-p"))); got != want {
			t.Errorf("%s: got\n%s", c.Name, got)
		}
	}
}

func TestCorpusToText(t *testing.T) {
	for _, c := range briltest.Corpus(t, "test/print") {
		source, _ := c.Expected(".json")
		if got := briltest.Parse(t, c.Name, source).Text(); got != c.Text {
			t.Errorf("%s: got\n%s", c.Name, got)
		}
	}
}

func checkLines(p *bril.Program) (lines string) {
	for _, problem := range bril.Check(p) {
		lines += problem.Line("") + "\n"
	}
	return lines
}

func TestCorpusProblems(t *testing.T) {
	for _, c := range slices.Concat(briltest.Corpus(t, "test/check"), briltest.Corpus(t, "test/interp"), briltest.Corpus(t, "benchmarks")) {
		want, _ := c.Expected(".err")
		p := briltest.Parse(t, "<stdin>", string(briltest.Parse(t, c.Path, c.Text).JSON(true)))
		if got := checkLines(p); got != want {
			t.Errorf("%s: got\n%swant\n%s", c.Name, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	for source, want := range map[string]string{
		`@main { print x; }`: "1:9: x (arg 0) undefined",
		`@f {} @f {}`:        "1:7: multiply defined function @f",
		`@f { x: int = const 9223372036854775808; }`:              "1:6: 9223372036854775808 does not fit in a 64-bit int",
		`@f(p: bool) { .a: x: int = phi p .a; }`:                  "1:19: p has type bool, but arg 0 for phi should have type int",
		`@f(y: int) { .a: x: int = phi y y .a; }`:                 "1:18: phi needs 2 labels; found 1",
		`@f(x: int) { y: int = float2bits x; }`:                   "1:14: x has type int, but arg 0 for float2bits should have type float",
		`@f(p: ptr<ptr<int>>, x: int) { store p x; }`:             "1:32: x has type int, but arg 1 for store should have type ptr<int>",
		`@f { frobnicate; }`:                                      "1:6: unknown opcode frobnicate",
		`@f { .a: x: int = phi __undefined .a; }`:                 "",
		`@f(a: any) { x: int = load a; store a x; free a; nop; }`: "",
	} {
		if got := strings.TrimSpace(checkLines(briltest.Parse(t, "a", source))); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestLiterals(t *testing.T) {
	for written, want := range map[string][2]string{
		"-9223372036854775808":   {"-9223372036854775808", "-9223372036854775808"},
		"9007199254740993":       {"9007199254740993", "9007199254740993"},
		"+007":                   {"7", "7"},
		"0100000000000000000000": {"100000000000000000000", "100000000000000000000"},
		"nullptr":                {"0", "0"},
		"1.":                     {"1.0", "1.0"},
		"-0.0":                   {"-0.0", "-0.0"},
		".00001":                 {"1e-05", "1e-05"},
		"1E15":                   {"1000000000000000.0", "1000000000000000.0"},
		"1e16":                   {"1e+16", "1e+16"},
		"-1e999":                 {"-inf", "-Infinity"},
		`'\a'`:                   {`'\a'`, `"\u0007"`},
		`'\n'`:                   {`'\n'`, `"\n"`},
		`'\'`:                    {`'\'`, `"\\"`},
		`'''`:                    {`'''`, `"'"`},
		`'#'`:                    {`'#'`, `"#"`},
		`'🐱'`:                    {`'🐱'`, `"\ud83d\udc31"`},
	} {
		encoded := string(briltest.Parse(t, "a", "@f { x: any = const "+written+"; }").JSON(false))
		if !strings.Contains(encoded, `"value": `+want[1]+"\n") {
			t.Errorf("%s: want %s in %s", written, want[1], encoded)
		}
		if got := briltest.Parse(t, "a", encoded).Functions[0].Instrs[0].Value.String(); got != want[0] {
			t.Errorf("%s: got %s, want %s", written, got, want[0])
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		"@main {\n  x: int = const 1\n  print x;\n}":     "a:2:19: error: expected ';'",
		"@main {\n  x: int = id y\n  z: int = id x;\n}":  "a:2:16: error: expected ';'",
		"@main {\r\n\tx: int = add y 1;\r\n}":            "a:2:17: error: the arguments of add must be variables",
		"\ufeff@main { nop;":                             "a:1:13: error: expected an instruction, a label or '}', but the file ends",
		"main { }":                                       "a:1:1: error: expected a function such as @main, but found 'm'",
		"@f(x) {}":                                       "a:1:5: error: expected ':', but found ')'",
		"@f { x: ptr<int = id y; }":                      "a:1:17: error: expected '>', but found '='",
		"@f { c: char = const 'ab'; }":                   "a:1:22: error: a char constant holds one character",
		"@f { x: int = const 0x10; }":                    "a:1:21: error: expected a number",
		"@f { const 1; }":                                "a:1:6: error: const needs a destination",
		`from "" import @f;`:                             "a:1:6: error: expected a file name",
		"# A lone carriage return ends this.\rnop;":      "error: expected a function",
		"from lib import @f;":                            "a:1:6: error: expected a file name in double quotes",
		"@f(x: " + strings.Repeat("ptr<", 1e5):           "error: the type is nested too deeply",
		`{}`:                                             `a:1:1: error: a program needs "functions"`,
		`{"functions": [{"name": "f", "instrs": [{}]}]}`: `a:1:41: error: an instruction needs either an "op" or a "label"`,
		"{\"functions\": [\n{\"name\": 3}]}":             "a:2:10: error: expected a string, but found '3'",
		`{"functions": [],}`:                             "a:1:18: error: expected a string, but found '}'",
		`{"functions": []} []`:                           "a:1:19: error: expected the end of the file",
		`{"functions": [{"name": "\x"}]}`:                "a:1:25: error: the string holds a bad escape",
		`{"other": ` + strings.Repeat("[", 1e5):          "error: the JSON is nested too deeply",
	} {
		if _, err := bril.Read("a", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", source, err, want)
		}
	}
}

func TestJSONKeepsPositionsAndPassesOverOtherKeys(t *testing.T) {
	p := briltest.Parse(t, "a", `{"version": [null, {"x": 1.5}], "functions": [{"name": "f", "type": null, "args": [], "instrs": [
		{"op": "nop", "pos": {"row": 3, "col": 4}, "pos_end": {"row": 3, "col": 9}, "src": "a.ts"}]}]}`)
	const want = `{"functions":[{"instrs":[{"op":"nop","pos":{"col":4,"row":3},"pos_end":{"col":9,"row":3},"src":"a.ts"}],"name":"f"}]}`
	if got := strings.Join(strings.Fields(string(p.JSON(true))), ""); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBlocks(t *testing.T) {
	for body, want := range map[string]string{
		"":                                     "entry>",
		"nop; .entry: .entry.1: jmp .entry;":   "entry.2>entry entry>entry.1 entry.1>entry",
		".top: br p .top .b1; nop; .b1: ret; ": "top>top,b1 b1.1>b1 b1>",
		".again: speculate; guard p .again;":   "again>b1,again b1>",
		"jmp .nowhere;":                        "a:1:6: error: label .nowhere undefined",
		".twice: .twice:":                      "a:1:14: error: multiply defined label .twice",
	} {
		blocks, err := briltest.Parse(t, "a", "@f { "+body+" }").Functions[0].Blocks()
		var described []string
		for _, block := range blocks {
			var successors []string
			for _, successor := range block.Successors {
				successors = append(successors, blocks[successor].Name)
			}
			described = append(described, block.Name+">"+strings.Join(successors, ","))
		}
		got := strings.Join(described, " ")
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), "\n")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func TestLink(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"lib/even.bril": `from "odd.json" import @odd; @even { call @odd; call @helper; } @helper { } @main { }`,
		"lib/odd.json":  string(briltest.Parse(t, "odd", `from "even.bril" import @even as @back; @odd { call @back; }`).JSON(false)),
		"ping.bril":     `from "pong.bril" import @f;`,
		"pong.bril":     `from "ping.bril" import @f;`,
		"borrows.bril":  `@f { call @helper; }`,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for source, want := range map[string]string{
		`from "even.bril" import @even as @e; @helper { call @e; }`: "@helper { call @e; } @e { call @odd; call @helper.1; } @odd { call @e; } @helper.1 { }",
		`from "odd.json" import @back;`:                             "@back { call @odd; call @helper; } @odd { call @back; } @helper { }",
		`from "ping.bril" import @f;`:                               "a:1:1: error: cyclic import: @f in a comes from @f in ping.bril comes from @f in pong.bril comes from @f in ping.bril ",
		`from "gone.bril" import @f;`:                               `a:1:1: error: cannot find "gone.bril" to import`,
		`from "even.bril" import @f;`:                               "a:1:1: error: lib/even.bril has no function @f",
		`from "even.bril" import @main; @main {}`:                   "a:1:1: error: the imported @main has the name of another function",
		`from "borrows.bril" import @f; @helper {}`:                 "borrows.bril:1:6: error: function @helper undefined",
	} {
		var got string
		if linked, err := bril.Link(briltest.Parse(t, "a", source), []string{"lib"}); err != nil {
			got = err.Error()
		} else {
			got = linked.Text()
		}
		if got = strings.Join(strings.Fields(got), " "); !strings.HasPrefix(got, want) || want[0] == '@' && got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", source, got, want)
		}
	}
}

// FuzzRead checks that any input is refused with its position, or else survives both forms and the checker.
func FuzzRead(f *testing.F) {
	const sample = `from "x" import @a as @b; struct s = { m: int; }
@f(p: ptr<int>, c: bool): int { .l: x: float = const -1.5e3; y: char = const '\n'; z: int = call @f p c; br c .l .m; .m: ret z; }`
	f.Add(sample)
	f.Add(string(briltest.Parse(f, "sample", sample).JSON(true)))
	f.Fuzz(func(t *testing.T, source string) {
		p, err := bril.Read("a", source)
		if err != nil {
			if diagnostic, ok := errors.AsType[*diag.Error](err); !ok || diagnostic.Line == 0 {
				t.Fatalf("no position: %v", err)
			}
			return
		}
		if bril.Check(p).Err() == nil {
			for _, function := range p.Functions {
				if _, err := function.Blocks(); err != nil {
					t.Fatalf("the checker missed this: %v", err)
				}
			}
		}
		decoded := briltest.Parse(t, "json", string(p.JSON(true)))
		if again := briltest.Parse(t, "json", string(decoded.JSON(true))); again.Text() != decoded.Text() {
			t.Fatalf("JSON changes\n%s\nto\n%s", decoded.Text(), again.Text())
		}
		if !p.Source.IsJSON && briltest.Parse(t, "text", p.Text()).Text() != p.Text() {
			t.Fatalf("the text does not read back:\n%s", p.Text())
		}
	})
}
