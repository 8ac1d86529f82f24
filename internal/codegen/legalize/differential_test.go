package legalize_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/exectest"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/llvm"
)

var (
	seed  = flag.Uint64("seed", 1, "choose other lengths, constants and patterns for the differential test")
	only  = flag.String("only", "", "keep the differential cases whose titles match this expression")
	files = flag.String("files", "", "leave the differential test's files in this folder")
)

// TestAgainstClang compiles every operation on many types with whet and with
// clang, and compares their results on edge values.
func TestAgainstClang(t *testing.T) {
	cases := generate(rand.New(rand.NewPCG(*seed, 0)))
	wanted := regexp.MustCompile(*only)
	cases = slices.DeleteFunc(cases, func(w *writer) bool { return !wanted.MatchString(w.title) })
	folder := *files
	if folder == "" {
		folder = t.TempDir()
	}
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		must(t, os.WriteFile(path, []byte(text), 0o644))
		return path
	}
	write("tests.h", table(cases))
	driver, clangSource := filepath.Join(folder, "driver.o"), write("clang.ll", module(cases, "clang", "whet"))
	exectest.Printed(t, "gcc", "-c", "-O1", "-I", folder, "-o", driver, "testdata/differential.c")
	source := module(cases, "whet", "clang")
	write("whet.ll", source)

	host, err := x86.LookupCPU("native")
	must(t, err)
	for _, name := range []string{"x86-64-v3", "x86-64-v4", "icelake-server"} {
		t.Run(name, func(t *testing.T) {
			cpu, err := x86.LookupCPU(name)
			must(t, err)
			m, err := llvm.Read("whet.ll", source, llvm.Options{})
			must(t, err)
			object, err := codegen.Compile(m, codegen.Options{CPU: cpu, Optimize: true, Verify: true})
			must(t, err)
			compiled := write(name+".o", string(object))
			if cpu.AVX512 && !host.AVX512 || cpu.VBMI && !host.VBMI {
				t.Skip("compiled, but this machine cannot run it")
			}
			program := filepath.Join(folder, name)
			exectest.Printed(t, "clang-19", "-w", "-fPIC", "-march="+name, "-o", program, clangSource, driver, compiled, "-lm")
			if output := exectest.Printed(t, program); output != fmt.Sprintf("ran %d\n", len(cases)) {
				t.Error(output)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func generate(random *rand.Rand) []*writer {
	var cases []*writer
	add := func(write recipe, op string, t ir.Type) {
		w := &writer{Rand: random, title: op + " " + t.String()}
		write(w, op, t)
		cases = append(cases, w)
	}
	chooser := &writer{Rand: random}
	for n, f := range slices.Concat(families, vectorFamilies) {
		for _, op := range strings.Fields(f.operations) {
			for _, elem := range f.elements {
				odd := pick(chooser, oddInts...)
				if elem.IsFloat() {
					odd = pick(chooser, oddFloats...)
				}
				add(f.write, op, elem.Vector(chooser.someLength(elem)))
				if n < len(families) {
					add(f.write, op, pick(chooser, elem, odd, odd))
				}
				if odd != ir.F80 && random.IntN(5) == 0 {
					add(f.write, op, odd.Vector(pick(chooser, 1, 2, 3, 4, 8)))
				}
			}
		}
	}
	for _, op := range strings.Fields(atomicOperations) {
		for _, t := range atomicTypes {
			add(atomic, op, t)
		}
	}
	return cases
}

// someLength returns a number of lanes: mostly one that fills registers.
func (w *writer) someLength(elem ir.Type) int {
	if w.IntN(3) == 0 {
		return pick(w, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 12, 16, 24)
	}
	return min(64, pick(w, 128, 256, 256, 512, 512, 1024)/elem.Bits())
}

// module returns the test functions with the prefix self. They call the
// helpers with the prefix other.
func module(cases []*writer, self, other string) string {
	var text strings.Builder
	var declarations []string
	text.WriteString("target triple = \"x86_64-pc-linux-gnu\"\n")
	for i, w := range cases {
		function := fmt.Sprintf("; %s\n%sdefine void @SELF(ptr %%operand0, ptr %%operand1, ptr %%operand2, ptr %%out) {\n%s  ret void\n}\n",
			w.title, w.definitions, w.body.String())
		text.WriteString(strings.NewReplacer("SELF", fmt.Sprint(self, i), "OTHER", fmt.Sprint(other, i)).Replace(function))
		declarations = append(declarations, w.declarations...)
	}
	slices.Sort(declarations)
	return text.String() + strings.Join(slices.Compact(declarations), "")
}

// table describes the tests to the driver.
func table(cases []*writer) string {
	shape := func(t ir.Type) string {
		return fmt.Sprintf("{'%c', %d, %d, %d}", t.String()[0], t.ElemBits(), container(t).Elem().Size(), max(1, t.Lanes()))
	}
	var declarations, rows strings.Builder
	for i, w := range cases {
		var operands []string
		for _, t := range w.operands {
			operands = append(operands, shape(t))
		}
		fmt.Fprintf(&declarations, "function whet%d, clang%d;\n", i, i)
		fmt.Fprintf(&rows, "  {\"%d: %s\", whet%d, clang%d, {%s}, %s},\n", i, w.title, i, i, strings.Join(operands, ", "), shape(w.result))
	}
	return declarations.String() + "static const struct test tests[] = {\n" + rows.String() + "  {0}};\n"
}
