package asm_test

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// firstError returns the error from assembling a function or from finishing its file.
func (b *builder) firstError(fn *object.Function, insts []isa.Inst) error {
	code, err := b.assembler.Assemble(fn, insts)
	if err == nil {
		b.AddCode(code)
		_, err = b.Finish()
	}
	return err
}

func TestMistakesAreErrors(t *testing.T) {
	type change func(*object.Function, []isa.Inst)
	unchanged := func(*object.Function, []isa.Inst) {}
	cases := []struct {
		text   string
		change change
		want   string
	}{
		{"jmp L7", unchanged, "label 7"},
		{"leaq L7(%rip), %rax", unchanged, "label 7"},
		{"L0:; L0:", unchanged, "defined twice"},
		{"movl $x, %eax", unchanged, "position-independent"},
		{"ALIGN 3 0", unchanged, "power of two"},
		{"CFIOffset rbx -4", unchanged, "offset"},
		{"incl %eax", func(_ *object.Function, insts []isa.Inst) { insts[0].Args[0].Reg = isa.FirstVirtual }, "virtual"},
		{"incl %eax", func(_ *object.Function, insts []isa.Inst) { insts[0].Op = isa.VADDPS }, "no form"},
		{"call f", func(fn *object.Function, _ []isa.Inst) { fn.Symbols = nil }, "not in the function's list"},
		{"at 1; ret", func(fn *object.Function, _ []isa.Inst) { fn.Positions = []object.Position{1: {InlinedAt: 1}} }, "inlined in itself"},
		{"L0:; nop; L1:; ret", func(fn *object.Function, _ []isa.Inst) { fn.CallSites = []object.CallSite{{End: 1, Landing: 1}} }, "personality"},
	}
	inBothFormats(t, func(t *testing.T, b *builder) {
		for _, c := range cases {
			fn := named("f")
			insts := parse(t, &fn, c.text)
			c.change(&fn, insts)
			if err := newBuilder(t, b.Format).firstError(&fn, insts); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want an error with %q", c.text, err, c.want)
			}
		}
	})
}
