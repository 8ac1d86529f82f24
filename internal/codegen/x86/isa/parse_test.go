package isa

import (
	"strings"
	"testing"
)

// Spellings that people and other compilers use, and the printer does not.
const foreignSpellings = `add $1, %eax
ADDQ %RAX,%RBX
sal $3,%rdx
sall %eax
movq $0x123456789, %rax
movabs $-0x123456789, %r9
movl 8*4+010-0b11( %rax , %rbx , 1 ), %ecx
movl $(-1), %eax
movq %xmm1, %rax
movq %fs:0, %rax
movl %fs:target@tpoff+4, %eax
movl target(,%rax,4), %eax
leaq 16+target(%rip), %rax
leal (%eax,%ebx), %ecx
movzx %al, %ecx
movsx %ax, %rcx
movsxd %eax, %rcx
movsbl (%rax), %ecx
movsl
cdq
cqo
retq
callq *8(%rax)
callq target@plt
jnz target
jmpq *%rax
setnae %al
setb (%rax)
cmovz %eax, %ebx
cmovl %eax, %ebx
cmovll %eax, %ebx
push (%rax)
lock; cmpxchg %ecx, (%rdx)
rep; nop
repz cmpsb
nopw 4(%rax,%rax,1)
fildll (%rax)
fsubrp %st(0), %st(1)
fucompi %st(1)
cmpltsd %xmm1, %xmm2
vcmpnge_uqps %ymm1, %ymm2, %ymm3
vpcmpnleuq %zmm1, %zmm2, %k3 {%k1}
vpcmpneqq %zmm1, %zmm2, %k3
vcvttsd2siq %xmm0, %rax
vcvtpd2ps %ymm1, %xmm2
vcvtpd2ps (%rax){1to4}, %xmm2
vaddpd %zmm1, %zmm2, %zmm3 {%k1} {z}`

func TestParseAgreesWithGNUAs(t *testing.T) {
	lines := strings.Split(foreignSpellings, "\n")
	insts := make([]Inst, len(lines))
	for i, line := range lines {
		var err error
		if insts[i], err = Parse(line, firstSymbol); err != nil {
			t.Fatal(err)
		}
	}
	compareWithGNU(t, lines, insts)
}

func TestParseQuotedName(t *testing.T) {
	var got string
	_, err := Parse(`movl "a, \"b\" (%rax)"(%rip), %eax`, func(name string) int32 { got = name; return 0 })
	if want := `a, "b" (%rax)`; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

var refusals = map[string]string{
	"":                                 "unknown instruction",
	"frobnicate %eax":                  "unknown instruction",
	"j target":                         "unknown instruction",
	"add $1, (%rax)":                   "ambiguous",
	"addl %rax, %rbx":                  "no form",
	"addq $0x80000000, %rax":           "no form",
	"movb %ah, %sil":                   "no form",
	"lock addl %eax, %ebx":             "no form",
	"movl (%rax,%rsp), %eax":           "no form",
	"movl 0x100000000(%rax), %ebx":     "no form",
	"vpxor %xmm16, %xmm1, %xmm2":       "no form",
	"vaddps %xmm0, %xmm1, %xmm2{z}":    "no form",
	"vaddps (%rax){1to8}, %xmm1,%xmm2": "no form",
	"movl (%rax,%rbx,3), %eax":         "bad scale",
	"movl (%ax), %eax":                 "part of an address",
	"movl %eex, %eax":                  "unknown register",
	"movl a-b, %eax":                   "unsupported expression",
	"movl $1<<2, %eax":                 "unsupported expression",
	"movl %eax,":                       "missing",
	"movl %eax, %ebx{q}":               "unknown decoration",
	"nop $1,$2,$3,$4,$5":               "too many",
}

func TestParseRefuses(t *testing.T) {
	for text, want := range refusals {
		if _, err := Parse(text, firstSymbol); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

// FuzzParse checks that whatever parses can be printed and encoded.
func FuzzParse(f *testing.F) {
	for line := range strings.SplitSeq(foreignSpellings, "\n") {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if inst, err := Parse(text, firstSymbol); err == nil {
			if code, _ := Lookup(&inst).Encode(nil, &inst); len(code) == 0 || printed(&inst) == "" {
				t.Errorf("%q gives no code or no text", text)
			}
		}
	})
}
