package listing

import (
	"fmt"
	"strings"
	"testing"
)

// summary gives each loop's mnemonics, with a ! after a taken branch.
func summary(text string, chosen []Span) string {
	l, err := Read("a.s", text, chosen)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		return message
	}
	var loops []string
	for _, loop := range l.Loops {
		var words []string
		for _, s := range loop.Statements {
			word, _ := cutWord(s.Text)
			if words = append(words, word); s.Taken {
				words[len(words)-1] += "!"
			}
		}
		loops = append(loops, strings.Join(words, " "))
	}
	return strings.Join(loops, " | ")
}

func TestChoiceOfLoops(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"snippet", "incq %rax; decq %rcx # c; d\njne elsewhere", "incq decq jne!"},
		{"comments", "/* a\nb */ incq %rax /* c */\n// d\n.string \"/* ; #\"\nnop", "incq nop"},
		{"OSACA", "prose, (and such\n# OSACA-BEGIN\nincq %rax\n# OSACA-END\n/* more", "incq"},
		{"two tools", "# OSACA-BEGIN\n# LLVM-MCA-BEGIN\nincq %rax\n# LLVM-MCA-END\n# OSACA-END", "incq"},
		{"overlapping", "# LLVM-MCA-BEGIN a\nincq %rax\n# LLVM-MCA-BEGIN b\nnop\n# LLVM-MCA-END a\nret\n# LLVM-MCA-END b", "incq nop | nop ret!"},
		{"IACA", "nop\nmovl $111, %ebx\n.byte 0x64, 0x67, 0x90\nincq %rax\nmovl $222,%ebx # x\n|\n.byte 100\n.byte 103\n.byte 144\nnop", "incq"},
		{"IACA in Intel syntax", "mov ebx, 111\n.byte 100,103,144\ninc rax\nmov ebx, 222\n.byte 100,103,144", "inc"},
		{"IACA for MSVC", "mov BYTE PTR gs:111, 111 ; 6fH\ninc rax\nmov BYTE PTR gs:222, 222\nret 0", "inc"},
		{"AArch64 bytes", "mov x1, #111 // s\n.byte 213,3,32,31\nadd x0, x0, #1 // =1\nmov x1, #222\n.byte 213,3,32,31", "add"},
		{"no marker without bytes", "movl $111, %ebx\nincq %rax", "movl incq"},
		{"pasted", "# OSACA-BEGIN\n|\nincq %rax\n|\n# OSACA-END", "incq"},
		{"nest", "f:\n.L1: xorl %eax, %eax\n.L2: incq %rax\njne .L2\ndecq %rcx\njne .L1\n.L3: nop\njb .L3\nret", "incq jne! | nop jb!"},
		{"entered in the middle", "jmp .L2\n.L1: incq %rax\n.L2: cmpq %rax, %rcx\njne .L1\nret", "cmpq jne! incq"},
		{"longer arm", ".L1: je .L2\nnop\njmp .L3\n.L2: incq %rax\nnegq %rax\nnotq %rax\n.L3: jne .L1\nret", "je! incq negq notq jne!"},
		{"rare call", ".L1: je .L2\ncall grow\nincq %rax\n.L2: jne .L1\nret", "je! jne!"},
		{"backward jump that is no loop", "jmp .L2\n.L1: ret\n.L2: incq %rax\njmp .L1\n.L3: nop\njne .L3", "nop jne!"},
		{"jump table", "f:\n.L1: jmp *%rax\n.L2: ret\n.L3: incq %rcx\njmp .L1\ng: jmp .L1", "jmp! incq jmp!"},
		{"numbered labels", "1: incq %rax\njne 1b\njmp 1f\n1: decq %rax\njne 1b", "incq jne! | decq jne!"},
		{"MASM", "a$ = 8\nf PROC ; c\n$LL4@f:\nnpad 3\nsub r8, 1 ; c\njne SHORT $LL4@f\nf ENDP\nEND", "sub jne!"},
		{"GNU's Intel syntax", ".intel_syntax noprefix\nL: inc rax ; dec rcx; jnz L # c; d", "inc dec jnz!"},
		{"AArch64", "f(int, double*):\n.L1: subs x0, x0, #1 ; c\nb.ne .L1\n.L2: ldr x1, [x1]\ncbnz x1, .L2", "subs b.ne! | ldr cbnz!"},
		{"repetition is kept to be refused", ".rept 4\nincq %rax\n.endr", ".rept incq"},

		{"no end", "nop\n  # OSACA-BEGIN\nnop", "a.s:2:3: error: unpaired marker: this OSACA-BEGIN has no OSACA-END"},
		{"no start", "nop\n// LLVM-MCA-END", "a.s:2:1: error: unpaired marker: this LLVM-MCA-END has no LLVM-MCA-BEGIN"},
		{"two starts", "# OSACA-BEGIN\n# OSACA-BEGIN\nnop\n# OSACA-END", "a.s:1:1: error: unpaired marker: this OSACA-BEGIN has no OSACA-END"},
		{"no IACA end", "movl $111, %ebx\n.byte 100,103,144\nnop", "a.s:1:1: error: unpaired marker: this IACA start marker has no IACA end marker"},
		{"empty region", "nop\n# OSACA-BEGIN\n# OSACA-END", "a.s:2:1: error: there is no instruction between this marker and its end"},
		{"empty", "", "a.s: error: there are no instructions"},
		{"binary", "\x7fELF\x00", "a.s: error: this is not assembly text"},
	} {
		for _, text := range []string{
			test.text, "\ufeff" + strings.ReplaceAll(test.text, "\n", "\r\n"), strings.ReplaceAll(test.text, " ", "\t"),
			strings.NewReplacer("\n", "\r", " ", "\u00a0").Replace(test.text),
		} {
			if got := summary(text, nil); got != test.want {
				t.Errorf("%s, as %q:\ngot  %s\nwant %s", test.name, text, got, test.want)
			}
		}
	}
}

func TestChosenLines(t *testing.T) {
	const text = "# OSACA-BEGIN\nincq %rax\ndecq %rax\nnegq %rax\nnotq %rax\n"
	for lines, want := range map[string]string{
		"2,4-5": "incq negq notq", "3:4": "decq negq",
		"1": "a.s: error: the chosen lines hold no instruction", "2-6": "a.s: error: there is no line 6; the last is 5",
		"4-2": "refused", "0": "refused", "x": "refused", "": "refused",
	} {
		got := "refused"
		if spans, err := ParseSpans(lines); err == nil {
			got = summary(text, spans)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", lines, got, want)
		}
	}
}

func TestSyntax(t *testing.T) {
	for text, want := range map[string]Syntax{
		"addq %rax, %rcx": ATT, "ADD RAX, RCX": Intel, "LDUR W1, [X2, #8]": AArch64, "fadd.2d v0, v1, v2": AArch64,
		"nop # %rax": Undecided, "fld fa0, 0(a1)\naddi a1, a1, 8\nmv s0, s1": Foreign, "ldr r0, [r1], #4\nadd r2, r2, r8": Foreign,
	} {
		if l, err := Read("a.s", text, nil); err != nil || l.Syntax != want {
			t.Errorf("%q: got %+v (%v), want syntax %d", text, l, err, want)
		}
	}
}

func TestSourceLines(t *testing.T) {
	l := InnermostLoops("a.s", ".file 1 \"/src\" \"a b.c\"\ndot:\n.L1:\n.loc 1 7 3\nincq %rax\njne .L1")
	if loop := l.Loops[0]; loop.Function != "dot" || loop.Label != ".L1" || loop.Statements[1].Source.String() != "a b.c:7" {
		t.Errorf("got %+v", loop)
	}
}

func TestDeepNest(t *testing.T) {
	const depth = 20000
	var text strings.Builder
	for i := range depth {
		fmt.Fprintf(&text, ".L%d: incq %%rax\n", i)
	}
	for i := range depth {
		fmt.Fprintf(&text, "jne .L%d\n", depth-1-i)
	}
	if got := summary(text.String(), nil); got != "incq jne!" {
		t.Errorf("got %.100s", got)
	}
}
