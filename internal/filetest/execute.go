package filetest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/exectest"
	"github.com/whet-compiler/whet/internal/ir"
)

// Execute links each module with the file's driver or "run:" lines, and checks
// what the program does. The first is compiled as at -O0. It uses the modules up.
func (c *Case) Execute(modules ...*ir.Module) {
	c.Helper()
	dir := c.TempDir()
	name, source := c.driver(modules[0])
	compiler := "cc"
	if name == "driver.cpp" {
		compiler = "c++"
	}
	c.Must(os.WriteFile(filepath.Join(dir, name), []byte(source), 0o644))
	c.command(dir, compiler, "-w", "-fno-builtin", "-march=x86-64-v3", "-c", name, "-o", "driver.o")
	host, err := x86.LookupCPU("native")
	c.Must(err)
	want, _ := c.Section("stdout")
	for i, m := range modules {
		object, err := codegen.Compile(m, codegen.Options{CPU: c.CPU, Optimize: i > 0, Debug: true, Verify: true})
		c.Must(err)
		c.Must(os.WriteFile(filepath.Join(dir, "module.o"), object, 0o644))
		c.command(dir, compiler, "driver.o", "module.o", "-lm", "-o", "program")
		if c.CPU.AVX512 && !host.AVX512 {
			continue
		}
		if got := c.command(dir, "./program"); got != want {
			c.Errorf("module %d of %d printed:\n%s\nwant:\n%s", i+1, len(modules), got, want)
		}
	}
}

// command returns all that a program prints.
func (c *Case) command(dir, name string, args ...string) string {
	c.Helper()
	output, messages := exectest.Setting{Directory: dir}.Run(c.T, name, args...)
	return output + messages
}

func (c *Case) driver(m *ir.Module) (name, source string) {
	c.Helper()
	for _, name := range []string{"driver.c", "driver.cpp"} {
		if source, ok := c.Section(name); ok {
			return name, source
		}
	}
	runs := c.Lines("run")
	if len(runs) == 0 {
		c.Fatal(`the file has neither "run:" lines nor a driver`)
	}
	var declarations, checks []string
	for _, run := range runs {
		split := strings.LastIndex(run, " = ")
		function, _, _ := strings.Cut(run, "(")
		symbol := m.Lookup(function)
		if split < 0 || symbol == nil || symbol.Func == nil || len(symbol.Func.Sig.Results) != 1 {
			c.Fatalf("%q is not a call of a function with one result, and that result", run)
		}
		if declaration := declare(symbol.Func); !slices.Contains(declarations, declaration) {
			declarations = append(declarations, declaration)
		}
		result := symbol.Func.Sig.Results[0].Type
		checks = append(checks, fmt.Sprintf("CHECK(%s, %d, %q, (%s), (%s));", cType(result), result.Bits(), run, run[:split], run[split+len(" = "):]))
	}
	return "driver.c", driverHead + strings.Join(declarations, "\n") + "\nint main(void) {\n" + strings.Join(checks, "\n") + "\n}\n"
}

// Results are compared in their own width, and any NaN equals any other.
const driverHead = `#include <stdbool.h>
#include <stdint.h>
#define INFINITY __builtin_inf()
#define NAN __builtin_nan("")
#define NULL ((void *)0)
#define CHECK(type, bits, text, call, result) do { \
	union { type value; unsigned __int128 raw; } got = {.raw = 0}, want = {.raw = 0}; \
	got.value = call; \
	want.value = result; \
	if ((got.raw ^ want.raw) << (128 - bits) && (got.value == got.value || want.value == want.value)) \
		__builtin_printf("%s: got %.21Lg\n", text, (long double)_Generic(got.value, void *: (long)got.raw, default: got.value)); \
} while (0)
`

func declare(f *ir.Func) string {
	var params []string
	for _, param := range f.Sig.Params {
		params = append(params, cType(param.Type))
	}
	if f.Sig.Variadic {
		params = append(params, "...")
	}
	return fmt.Sprintf("%s %s(%s);", cType(f.Sig.Results[0].Type), f.Name(), strings.Join(params, ", "))
}

var cTypes = map[ir.Type]string{
	ir.F16: "_Float16", ir.F32: "float", ir.F64: "double", ir.F80: "long double", ir.F128: "__float128", ir.Ptr: "void *", ir.I1: "bool",
}

func cType(t ir.Type) string {
	switch {
	case cTypes[t] != "":
		return cTypes[t]
	case t.Bits() > 64:
		return "__int128"
	}
	bits := 8
	for bits < t.Bits() {
		bits *= 2
	}
	return fmt.Sprintf("int%d_t", bits)
}
