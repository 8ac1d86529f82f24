package asm_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/asm"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// branchy returns a function of blocks that branch to their neighbours, at
// distances around the reach of a short branch.
func branchy(blocks int) []isa.Inst {
	random := rand.New(rand.NewPCG(3, 4))
	register := func(kind isa.Kind, first isa.Reg) isa.Operand {
		return isa.Operand{Kind: kind, Size: 8, Reg: first + isa.Reg(random.IntN(16))}
	}
	var insts []isa.Inst
	for block := range blocks {
		insts = append(insts, isa.New(isa.LABEL, labelOperand(block)))
		for range random.IntN(12) {
			general, vector := register(isa.GPR, isa.RAX), register(isa.Vec, isa.X0)
			memory := isa.Operand{Kind: isa.Mem, Size: 8, Reg: isa.RBP, Value: -8 * random.Int64N(40)}
			insts = append(insts, [...]isa.Inst{
				isa.New(isa.MOV, general, memory), isa.New(isa.MOV, general, register(isa.GPR, isa.RAX)),
				isa.New(isa.ADD, general, immediate(random.Int64N(300))), isa.New(isa.VMULSD, vector, vector, memory),
			}[random.IntN(4)])
		}
		branch := isa.New(isa.JMP, labelOperand(min(max(block+random.IntN(13)-6, 0), blocks-1)))
		if random.IntN(4) != 0 {
			branch.Op, branch.Cond = isa.JCC, isa.Cond(random.IntN(16))
		}
		insts = append(insts, branch)
	}
	return insts
}

func TestBranchesRelaxAsInGNUAs(t *testing.T) {
	var code [2][]byte
	for _, format := range []object.Format{object.ELF, object.Text} {
		b, fn := newBuilder(t, format), named("f")
		b.addInsts(&fn, branchy(5000))
		file := must(elf.Open(b.objectFile()))
		code[format] = must(file.Section(".text").Data())
		_ = file.Close()
	}
	if !bytes.Equal(code[object.ELF], code[object.Text]) {
		t.Errorf("got %d bytes that differ from GNU as's %d", len(code[object.ELF]), len(code[object.Text]))
	}
}

// Each jump passes over the next one and just reaches, until that one grows; the
// last must. So the sizes do not settle within the assembler's rounds. The
// program counts down at every other link.
func TestChainOfGrowingBranches(t *testing.T) {
	const links = 501
	var text strings.Builder
	fmt.Fprintf(&text, "movl $%d, %%eax\n", links/2+1)
	for i := range links {
		fmt.Fprintf(&text, "jmp L%d; L%d:; decl %%eax%s\n", i+1, i, strings.Repeat("; nop", 121))
	}
	fmt.Fprintf(&text, "%s; L%d:; decl %%eax; ret", strings.Repeat("; ud2", 9), links)
	b := newBuilder(t, object.ELF)
	b.add(named("main"), text.String())
	expectOutput(t, link(t, "cc", b.objectFile()), "")
}

func TestPaddingRunsAndKeepsItsLimit(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		const limit = 24
		var text strings.Builder
		text.WriteString("xorl %eax, %eax\n")
		for used := 1; used <= 32; used++ {
			want := used
			if 32-used <= limit {
				want = 0
			}
			fmt.Fprintf(&text, "ALIGN 32 0%s; ALIGN 32 %d; L%d:\n", strings.Repeat("; nop", used), limit, used)
			fmt.Fprintf(&text, "leaq L%d(%%rip), %%rcx; andl $31, %%ecx; xorl $%d, %%ecx; orl %%ecx, %%eax\n", used, want)
		}
		b.add(named("main"), text.String()+"ret")
		expectOutput(t, link(t, "cc", b.objectFile()), "")
	})
}

func BenchmarkAssemble(b *testing.B) {
	insts, fn := branchy(20000), named("f")
	var assembler asm.Assembler
	for b.Loop() {
		must(assembler.Assemble(&fn, insts))
	}
	b.ReportMetric(float64(len(insts)), "instructions")
}
