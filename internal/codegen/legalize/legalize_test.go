package legalize_test

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/legalize"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
)

func TestFiles(t *testing.T) {
	filetest.Each(t, func(c *filetest.Case) {
		m := c.Input()
		for _, f := range m.Funcs() {
			c.Must(legalize.Func(c.CPU, f))
			f.Compact(new(ir.Pool))
		}
		c.Expect("want.wir", irtext.Module(m))
		c.Execute(c.Input())
	})
}

func TestRefusals(t *testing.T) {
	cpu, err := x86.LookupCPU("x86-64-v3")
	must(t, err)
	for _, test := range []struct{ body, construct string }{
		{"%x: i256 = load seqcst %p align 32", "atomic load on i256"},
		{"%x: f80 = load seqcst %p align 16", "atomic load on i80"},
		{"%x: i128 = load %p\n asm \"\" \"r\"(%x)", "inline assembly on i128"},
		{"%x: f32x16 = intrinsic \"x86.avx512.rcp14.ps.512\"()", "llvm.x86.avx512.rcp14.ps.512 on f32x16 for this CPU"},
		{"%m: i1x4 = load %p\n maskedstore %p, i5x4 1, %m", "maskedstore on i5x4"},
		{"%x: i40000 = load %p\n %y: i40000 = umulhi %x, %x", "an integer of 80000 bits"},
	} {
		m, err := irtext.Parse("test.wir", "func @f(%p: ptr) {\n "+test.body+"\n return\n}\n")
		must(t, err)
		if err := legalize.Func(cpu, m.Funcs()[0]); err == nil || !strings.Contains(err.Error(), test.construct) {
			t.Errorf("%s: got %v, want a refusal of %s", test.body, err, test.construct)
		}
	}
}

// Most functions are legal as they come, and must not pay for the rest.
func TestLegalFunctionStays(t *testing.T) {
	cpu, err := x86.LookupCPU("x86-64-v3")
	must(t, err)
	m, err := irtext.Parse("test.wir", "func @f(%p: ptr, %n: i64) -> f64 {\n %q: ptr = ptradd %p, %n\n %x: f64 = load %q\n return %x\n}\n")
	must(t, err)
	f := m.Funcs()[0]
	sig, values := f.Sig, f.NumValues()
	must(t, legalize.Func(cpu, f))
	if f.Sig != sig || f.NumValues() != values {
		t.Errorf("the function changed:\n%s", irtext.Module(m))
	}
}
