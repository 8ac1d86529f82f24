package llvm_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
	"github.com/whet-compiler/whet/internal/llvm"
)

// read returns a verified module, or the diagnostic that refuses the source.
func read(t testing.TB, source string, options llvm.Options) (*ir.Module, *diag.Error) {
	t.Helper()
	m, err := llvm.Read("input.ll", source, options)
	if err == nil {
		err = verify.Module(m)
	}
	var refusal *diag.Error
	if err != nil && (!errors.As(err, &refusal) || refusal.Line == 0) {
		t.Fatalf("%v\nfrom:\n%.2000s", err, source)
	}
	return m, refusal
}

func mustRead(t testing.TB, source string, options llvm.Options) *ir.Module {
	t.Helper()
	m, refusal := read(t, source, options)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return m
}

// A file has input.ll with want.wir or something to run, or else modules with their errors.
func TestFiles(t *testing.T) {
	filetest.Each(t, func(c *filetest.Case) {
		if modules, ok := c.Section("modules"); ok {
			expectErrors(c, modules)
			return
		}
		source, _ := c.Section("input.ll")
		fast := slices.Contains(c.Lines("allow"), "fast-math")
		m := mustRead(c, source, llvm.Options{Contract: fast, Reassociate: fast, KeepNames: slices.Contains(c.Lines("names"), "keep")})
		_, hasOutput := c.Section("stdout")
		if !strings.Contains(c.Name(), "execute/") {
			c.Expect("want.wir", irtext.Module(m))
		} else if !hasOutput {
			c.Fatal("the file has no stdout section")
		}
		if hasOutput || len(c.Lines("run")) > 0 {
			c.Execute(m)
		}
	})
}

func expectErrors(c *filetest.Case, modules string) {
	var said strings.Builder
	for module := range strings.SplitSeq(modules, "\n\n") {
		_, refusal := read(c, module, llvm.Options{})
		if refusal == nil {
			c.Fatalf("this was accepted:\n%s", module)
		}
		fmt.Fprintln(&said, refusal)
	}
	c.Expect("errors", said.String())
}

// sections returns every section with a name in the test files.
func sections(t testing.TB, name string) (texts []string) {
	paths, _ := filepath.Glob("testdata/*/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if file.Name == name {
				texts = append(texts, string(file.Data))
			}
		}
	}
	if len(texts) == 0 {
		t.Fatalf("no test file has a section %s", name)
	}
	return texts
}

var blankOutsideStrings = regexp.MustCompile(`"[^"]*"|;.*|\s+`)

// respace drops comments and puts a separator for each run of white space.
func respace(source, separator string) string {
	return blankOutsideStrings.ReplaceAllStringFunc(source, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return separator
	})
}

func TestLayoutChangesNothing(t *testing.T) {
	for _, source := range sections(t, "input.ll") {
		want := irtext.Module(mustRead(t, source, llvm.Options{}))
		for name, variant := range map[string]string{
			"CRLF and a byte-order mark": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"),
			"CR":                         strings.ReplaceAll(source, "\n", "\r"),
			"one line, with tabs":        respace(source, "\t"),
			"a line for each word":       respace(source, " ; an \"odd } comment\n"),
		} {
			if got := irtext.Module(mustRead(t, variant, llvm.Options{})); got != want {
				t.Errorf("with %s:\n%s\nwithout:\n%s", name, got, want)
			}
		}
	}
}

func TestTruncationWithinAFunctionIsRefused(t *testing.T) {
	bodies := regexp.MustCompile(`(?ms)^define .*?^}`)
	for _, source := range sections(t, "input.ll") {
		for _, span := range bodies.FindAllStringIndex(source, 2) {
			for end := span[0] + 1; end < span[1]; end += 3 {
				if _, refusal := read(t, source[:end], llvm.Options{}); refusal == nil {
					t.Fatalf("this was accepted:\n%s", source[:end])
				}
			}
		}
	}
}

func TestCommentsMayMentionCode(t *testing.T) {
	for _, source := range []string{"@x = global i8 1 ; we define x", "@x = global i8 1\n; define void @f() { ret void }"} {
		if m := mustRead(t, source, llvm.Options{}); len(m.Symbols()) != 1 {
			t.Errorf("%q gave:\n%s", source, irtext.Module(m))
		}
	}
}

func TestRefusalOfGeneratedTextPointsIntoTheSource(t *testing.T) {
	const metadata = `
		!0 = distinct !DISubprogram(name: "f", file: !DIFile(filename: "f.c"), line: 20)
		!1 = !DILocation(line: 21, column: 5, scope: !0)`
	for function, want := range map[string]string{
		"define void @f() !dbg !0 { call void @llvm.unknown(), !dbg !1 ret void }": "f.c:21:5",
		"define void @f() naked !dbg !0 { ret void }":                              "f.c:20",
		"define void @f() naked { ret void } declare !dbg !0 void @g()":            "input.ll:1:1",
		"define void @f() !dbg !0 { ret i8 0, !dbg !1 }":                           "input.ll:1:32",
	} {
		if _, refusal := read(t, function+metadata, llvm.Options{Generated: true}); refusal == nil || refusal.String() != want {
			t.Errorf("got %v, want it at %s", refusal, want)
		}
	}
}

func TestScrapedSampleIsRefused(t *testing.T) {
	source, err := os.ReadFile("../../../shared/samples/streamcluster-scraped.ll")
	if err != nil {
		t.Skip(err)
	}
	if _, refusal := read(t, string(source), llvm.Options{}); refusal == nil || !strings.Contains(refusal.Message, "line breaks were lost") {
		t.Errorf("got %v", refusal)
	}
}

// numbered repeats a format, whose arguments are a number from 1 and the one before it.
func numbered(count int, format string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, format, i, i-1)
	}
	return text.String()
}

func TestSchedulingChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	good := "@t0 = external global i8\n" + numbered(200, `@t%[1]d = external global i8
define void @f%[1]d(float %%x) personality ptr @f1 {
  call float @llvm.sin.f32(float %%x)
  invoke void @f1(float %%x) to label %%2 unwind label %%3
  ret void
  landingpad { ptr, i32 } catch ptr @t%[1]d catch ptr @t%[2]d
  ret void
}
`)
	bad := good + numbered(200, "define void @g%[1]d() { ret i%[1]d %[2]d }\n")
	var results []string
	for _, cores := range []int{1, 8, 8, 8} {
		runtime.GOMAXPROCS(cores)
		_, refusal := read(t, bad, llvm.Options{})
		if refusal == nil || refusal.Message != "the function returns void, not i1" {
			t.Errorf("on %d cores: %v", cores, refusal)
		}
		results = append(results, irtext.Module(mustRead(t, good, llvm.Options{})))
	}
	if len(slices.Compact(results)) != 1 {
		t.Error("the module depends on scheduling")
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	const depth = 100_000
	nest := func(before, inner, after string) string {
		return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
	}
	tagged := "define void @f() { store i8 0, ptr null, !tbaa !{!0, !0, i64 0} ret void }\n"
	for name, source := range map[string]string{
		"arrays":             "@x = external global " + nest("[1 x ", "i8", "]"),
		"structs":            "@x = external global " + nest("{", "i8", "}"),
		"function types":     "@x = external global " + nest("void (", "i8", ")*"),
		"names, inner first": "%t0 = type { i8 }\n" + numbered(depth, "%%t%d = type { %%t%d }\n"),
		"names, outer first": numbered(depth, "%%t%[2]d = type { %%t%[1]d }\n") + fmt.Sprintf("%%t%d = type { i8 }", depth),
		"constants":          "@x = global ptr " + nest("getelementptr (i8, ptr ", "@x", ", i64 1)"),
		"alias types":        tagged + numbered(depth, "!%[2]d = !{!\"t\", !%[1]d}\n") + fmt.Sprintf("!%d = !{}", depth),
		"alias type cycle":   tagged + `!0 = !{!"t", !0}`,
		"inlining cycle":     "define void @f() { ret void, !dbg !0 }\n!0 = !DILocation(line: 1, inlinedAt: !0)",
	} {
		if _, refusal := read(t, source, llvm.Options{}); refusal == nil || !strings.Contains(refusal.Message, "limit of 1000") {
			t.Errorf("%s: got %.200v", name, refusal)
		}
	}
}

// These would take minutes if reading them were quadratic.
func TestLargeFunctions(t *testing.T) {
	const size = 50_000
	for name, body := range map[string]string{
		"switch into a phi": "switch i32 %x, label %join [" + numbered(size, "i32 %[2]d, label %%b%[1]d\n") + "]\n" +
			numbered(size, "b%[1]d: br label %%join ; %[2]d\n") +
			"join: %y = phi i32 [ 0, %0 ]" + numbered(size, ", [ %[2]d, %%b%[1]d ]") + " ret i32 %y",
		"renamed backwards": fmt.Sprintf("br label %%b%d b0: ret i32 %%v0\n", size+1) +
			numbered(size, "b%[1]d: %%v%[2]d = bitcast i32 %%v%[1]d to i32 br label %%b%[2]d\n") +
			fmt.Sprintf("b%[1]d: %%v%[2]d = add i32 %%x, 1 br label %%b%[2]d", size+1, size),
	} {
		m := mustRead(t, "define i32 @f(i32 %x) {"+body+"}", llvm.Options{})
		if got := len(m.Funcs()[0].Blocks); got < size+2 {
			t.Errorf("%s: only %d blocks", name, got)
		}
	}
}

func compile(t testing.TB, clang, path string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath(clang); err != nil {
		t.Skip(err)
	}
	command := exec.Command(clang, append(flags, "-w", "-S", "-emit-llvm", "-o", "-", path)...)
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWhatClangWrites(t *testing.T) {
	for _, clang := range []string{"clang-14", "clang-19", "clang-22"} {
		t.Run(clang, func(t *testing.T) {
			t.Parallel()
			for _, flags := range []string{
				"-O0 -g", "-O2 -Xclang -disable-llvm-passes", "-O3 -g -march=skylake-avx512 -ffast-math", "-O1 -ffp-model=strict",
			} {
				for _, path := range []string{"testdata/corners.c", "testdata/corners.cpp"} {
					source := compile(t, clang, path, append(strings.Fields(flags), "-fopenmp")...)
					if got, want := len(mustRead(t, source, llvm.Options{}).Funcs()), strings.Count(source, "\ndefine "); got != want {
						t.Errorf("%s %s: %d functions, want %d", flags, path, got, want)
					}
				}
			}
		})
	}
}

var (
	mutants = flag.Int("mutants", 300, "how many mutants of each test file to read")
	words   = regexp.MustCompile(`"[^"]*"|<\d+ x \w+>|[%@!#]?[\w.-]+|\S`)
)

// Changing bytes mostly breaks the syntax. Exchanging whole words of one kind,
// and whole lines, reaches the checks on types and control flow.
func TestMutantsAreRefusedOrValid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	accepted, refused := 0, 0
	for _, source := range sections(t, "input.ll") {
		lines, spans := strings.Split(source, "\n"), words.FindAllStringIndex(source, -1)
		for range *mutants {
			mutant := exchangeWord(random, source, spans)
			if random.IntN(4) == 0 {
				changed, at := slices.Clone(lines), random.IntN(len(lines))
				other := min(len(lines)-1, at+random.IntN(6))
				changed[at], changed[other] = changed[other], changed[at]
				mutant = strings.Join(changed, "\n")
			}
			if _, refusal := read(t, mutant, llvm.Options{}); refusal == nil {
				accepted++
			} else {
				refused++
			}
		}
	}
	if accepted == 0 || refused == 0 {
		t.Errorf("%d mutants were accepted and %d refused", accepted, refused)
	}
}

// exchangeWord replaces a word, once or throughout, with a near one that starts alike.
func exchangeWord(random *rand.Rand, source string, spans [][]int) string {
	at := random.IntN(len(spans))
	old, replacement := source[spans[at][0]:spans[at][1]], ""
	for range 20 {
		other := spans[max(0, min(len(spans)-1, at+random.IntN(200)-100))]
		if replacement = source[other[0]:other[1]]; replacement != old && replacement[0] == old[0] {
			break
		}
	}
	if random.IntN(3) == 0 {
		return strings.ReplaceAll(source, old, replacement)
	}
	return source[:spans[at][0]] + replacement + source[spans[at][1]:]
}

func TestTruncatedFilesEnd(t *testing.T) {
	for _, source := range sections(t, "input.ll") {
		if !strings.Contains(source, "!DI") {
			continue
		}
		for length := range source {
			if m, refusal := read(t, source[:length], llvm.Options{}); (m == nil) == (refusal == nil) {
				t.Fatalf("after %d bytes, got the module %v and the error %v", length, m, refusal)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, source := range sections(f, "input.ll") {
		if len(source) < 5000 {
			f.Add(source)
		}
	}
	for _, modules := range sections(f, "modules") {
		for module := range strings.SplitSeq(modules, "\n\n") {
			f.Add(module)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		flip := len(source)%2 == 0
		options := llvm.Options{Contract: flip, Reassociate: flip, KeepNames: flip, Generated: flip}
		if m, refusal := read(t, source, options); (m == nil) == (refusal == nil) {
			t.Errorf("got the module %v and the error %v", m, refusal)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const path = "../../../shared/corpus/stb/stb.c"
	if _, err := os.Stat(path); err != nil {
		b.Skip(err)
	}
	for name, debug := range map[string]string{"plain": "-g0", "debug": "-g"} {
		source := compile(b, "clang-19", path, debug, "-O2", "-Xclang", "-disable-llvm-passes", "-ffp-contract=off")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := llvm.Read("stb.ll", source, llvm.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
