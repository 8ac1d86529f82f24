package isa

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
)

func TestEveryFormParsesFromLLVMsIntelSyntax(t *testing.T) {
	var insts []Inst
	var source bytes.Buffer
	for _, inst := range Examples() {
		// LLVM gives string instructions operands, and has other names for a few aliases.
		if f := Lookup(&inst); f.FlagsRead&FlagD == 0 && inst.Op != XCHG && inst.Op != FWAIT {
			insts = append(insts, inst)
			source.WriteString(printed(&inst) + "\n")
		}
	}
	command := exec.Command("llvm-mc-19", "-triple=x86_64", "-output-asm-variant=1")
	var messages bytes.Buffer
	command.Stdin, command.Stderr = &source, &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("llvm-mc: %v\n%s", err, &messages)
	}
	var lines []string
	for line := range strings.Lines(string(output)) {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "\t.") {
			lines = append(lines, line)
		}
	}
	if len(lines) != len(insts) {
		t.Fatalf("llvm-mc printed %d of %d instructions", len(lines), len(insts))
	}
	for i, want := range insts {
		got, err := ParseIntel(lines[i], firstSymbol)
		if err != nil {
			t.Error(err)
			continue
		}
		gotCode, _ := Lookup(&got).Encode(nil, &got)
		if wantCode, _ := Lookup(&want).Encode(nil, &want); !bytes.Equal(gotCode, wantCode) {
			t.Errorf("%q: parsed as %s, want %s", lines[i], printed(&got), printed(&want))
		}
	}
}

func TestIntelDialects(t *testing.T) {
	for text, want := range map[string]string{
		"vmovsd QWORD PTR [8+r13+r14*8], xmm1":            "vmovsd\t%xmm1, 8(%r13,%r14,8)",
		"mov eax, dword ptr [rsi + 4*rcx - 4]":            "movl\t-4(%rsi,%rcx,4), %eax",
		"mov eax, DWORD PTR -20[rbp]":                     "movl\t-20(%rbp), %eax",
		"mov eax, DWORD PTR repeat$[rsp]":                 "movl\ttarget(%rsp), %eax",
		"vdivsd xmm1, xmm0, QWORD PTR .L_2il0.0[rip]":     "vdivsd\ttarget(%rip), %xmm0, %xmm1",
		"movsd xmm0, QWORD PTR __real@3ff0000000000000":   "movsd\ttarget, %xmm0",
		"lea rcx, OFFSET FLAT:__FAC6D534_triad@c":         "leaq\ttarget, %rcx",
		"lea r9, QWORD PTR [8+rax]":                       "leaq\t8(%rax), %r9",
		"mov edi, OFFSET FLAT:.LC3":                       "movl\t$target, %edi",
		"jne SHORT $LL13@foo":                             "jne\ttarget",
		"call QWORD PTR __imp_sqrt":                       "call\t*target",
		"call sqrt@PLT":                                   "call\ttarget@PLT",
		"and eax, 0ffH":                                   "andl\t$255, %eax",
		"movsx rdx, eax":                                  "movslq\t%eax, %rdx",
		"vaddsd xmm0, xmm0, [rax]":                        "vaddsd\t(%rax), %xmm0, %xmm0",
		"mov rax, QWORD PTR fs:40":                        "movq\t%fs:40, %rax",
		"vaddpd zmm0{k1}{z}, zmm1, QWORD PTR [rax]{1to8}": "vaddpd\t(%rax){1to8}, %zmm1, %zmm0{%k1}{z}",
		"vaddps zmm0, zmm1, DWORD BCST [rax]":             "vaddps\t(%rax){1to16}, %zmm1, %zmm0",
		"vgatherdpd ymm0, [rdx+xmm1*8], ymm2":             "vgatherdpd\t%ymm2, (%rdx,%xmm1,8), %ymm0",
		"vcmpltpd k1, zmm0, zmm1":                         "vcmppd\t$1, %zmm1, %zmm0, %k1",
		"inc [rax]":                                       "",
		"add eax, rbx":                                    "",
		"mov eax, [rax+rbx+rcx]":                          "",
		"mov eax, [rax":                                   "",
		"mov eax, [rax*3]":                                "",
		"mov eax, rax+1":                                  "",
		"frobnicate eax":                                  "",
	} {
		got := ""
		if inst, err := ParseIntel(text, firstSymbol); err == nil {
			got = printed(&inst)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
