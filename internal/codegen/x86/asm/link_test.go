package asm_test

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/exectest"
)

func TestConstantsAndJumpTables(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		double := func(x float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(x)) }
		fn := named("choose")
		fn.Constants = []object.Constant{
			{Label: 4, Align: 8, Bytes: double(1.5)},
			{Label: 5, Align: 32, Bytes: append(double(2.5), double(3.5)...)},
		}
		fn.JumpTables = []object.JumpTable{{Label: 3, Targets: []int32{2, 0, 1}}}
		fn.NamedLabels = []object.NamedLabel{{Name: "first", Label: 0}, {Name: "second", Label: 1}}
		b.add(fn, `
			leaq L3(%rip), %rax; movslq (%rax,%rdi,4), %rcx; addq %rcx, %rax; jmp *%rax
			ALIGN 32 0; L0:; vmovsd L4(%rip), %xmm0; ret
			L1:; vmovapd L5(%rip), %xmm0; ret
			L2:; vpshufd $0x44, L5+0(%rip), %xmm0; vaddsd L5+8(%rip), %xmm0, %xmm0; ret`)
		labels := object.Data{Symbol: object.Symbol{Name: "labels", Align: 8}, Constant: true}
		labels.AppendAddress("first", 0)
		labels.AppendDifference(8, "second", "first", 0)
		b.AddData(&labels)
		expectOutput(t, link(t, "cc", "testdata/choose.c", b.objectFile()), "6 1.5 2.5 1.5 2.5\n")
	})
}

func TestData(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		for _, text := range []string{"one", "t\"w\\o\t1", "cut\x00short"} {
			d := object.Data{Symbol: object.Symbol{Name: text[:1], Binding: object.Private}, Constant: true, CharacterSize: 1}
			d.AppendBytes([]byte(text + "\x00"))
			b.AddData(&d)
		}
		relative := object.Data{Symbol: object.Symbol{Name: "relative", Align: 8}, Constant: true}
		relative.AppendDifference(4, "o", "relative", 0)
		relative.AppendDifference(4, "t", "relative", 0)
		relative.AppendDifference(8, "c", "relative", 4)
		b.AddData(&relative)

		pointers := object.Data{Symbol: object.Symbol{Name: "pointers", Align: 64}, Constant: true}
		pointers.AppendAddress("o", 1)
		pointers.AppendAddress("absent", 0)
		b.AddData(&pointers)
		b.Declare(object.Symbol{Name: "absent", Binding: object.Weak})
		b.Declare(object.Symbol{Name: "unused", Visibility: object.Hidden})

		zeros := object.Data{Symbol: object.Symbol{Name: "zeros", Align: 4096}}
		zeros.AppendZeros(1 << 30)
		b.AddData(&zeros)
		b.addInt(object.Symbol{Name: "merged", Binding: object.Common}, 0)
		b.addInt(object.Symbol{Name: "overridden", Binding: object.Weak}, 1)
		b.addInt(object.Symbol{Name: "listed", Section: "list", Binding: object.Local}, 7)
		b.addInt(object.Symbol{Name: "also_listed", Section: "list", Visibility: object.Protected}, 8)
		b.AddAlias(object.Symbol{Name: "far_alias"}, "near_alias", 1)
		b.AddAlias(object.Symbol{Name: "near_alias", Binding: object.Local}, "listed", 3)
		b.add(named("store"), "movl $9, merged(%rip); movq overridden@GOTPCREL(%rip), %rax; movl (%rax), %eax; ret")
		expectOutput(t, link(t, "cc", "testdata/data.c", b.objectFile()), "one t\"w\\o\t1 short ne\n1 0 0\n2 9 7 8 8\n")
	})
}

func TestThreadLocals(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		b.addInt(object.Symbol{Name: "counter", Kind: object.ThreadLocal}, 5)
		b.addInt(object.Symbol{Name: "cleared", Kind: object.ThreadLocal, Binding: object.Private}, 0)
		b.add(named("bump"), `
			pushq %rbx
			TLSCall counter; incl (%rax); movl (%rax), %ebx
			TLSCall cleared; addl $100, (%rax); addl (%rax), %ebx
			movq outside@GOTTPOFF(%rip), %rax; addl %fs:(%rax), %ebx
			movl %ebx, %eax; popq %rbx; ret`)
		library := b.objectFile()
		b = newBuilder(t, b.Format)
		b.addInt(object.Symbol{Name: "outside", Kind: object.ThreadLocal}, 0)
		b.add(named("set_outside"), "movl $1000, %fs:outside@TPOFF; ret")
		program := b.objectFile()
		for _, library := range []string{library, link(t, "cc", "-shared", library)} {
			expectOutput(t, link(t, "cc", "testdata/threads.c", program, library, "-pthread"), "1106 106 1207\n")
		}
	})
}

func TestConstructorsAndIndirectFunctions(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		for letter, priority := range []int{object.DefaultPriority, 1000, 200} {
			fn := named("say" + strconv.Itoa(letter))
			fn.Binding = object.Local
			b.add(fn, "movl $"+strconv.Itoa('a'+letter)+", %edi; jmp putchar@PLT")
			b.AddConstructor(fn.Name, priority, "")
			b.AddDestructor(fn.Name, priority, "")
		}
		b.add(named("resolve"), "leaq say1(%rip), %rax; ret")
		b.AddAlias(object.Symbol{Name: "chosen", Kind: object.IndirectFunc, Binding: object.Private}, "resolve", 0)
		b.add(named("main"), "pushq %rax; call chosen@PLT; movl $45, %edi; call *putchar@GOTPCREL(%rip); popq %rax; xorl %eax, %eax; ret")
		expectOutput(t, link(t, "cc", b.objectFile()), "cbab-abc")
	})
}

func TestComdatKeepsOneCopy(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		var objects []string
		for _, letter := range []byte("xy") {
			b := newBuilder(t, b.Format)
			// One group is named after a symbol, and one after none.
			b.addInt(object.Symbol{Name: "letter", Comdat: "letter"}, letter)
			fn := named("say")
			fn.Comdat = "a group"
			fn.JumpTables = []object.JumpTable{{Label: 1, Targets: []int32{0}}}
			fn.Positions = []object.Position{{}, {File: "say.h", Line: 1, Function: "say"}}
			b.add(fn, "at 1; leaq L1(%rip), %rax; L0:; movl letter(%rip), %edi; jmp putchar@PLT")
			b.AddConstructor("say", object.DefaultPriority, "a group")
			objects = append(objects, b.objectFile())
		}
		b.add(named("main"), "xorl %eax, %eax; ret")
		expectOutput(t, link(t, "cc", append(objects, b.objectFile())...), "x")
	})
}

func TestNamesStayText(t *testing.T) {
	names := []string{
		"rax", "%rax", "a b", `a"b`, `a\b`, "a,b", "a(b)", "a)", "a#b", "a;b", "$1", "1f", "a+b", "a:b", "é", "a\tb",
		"byte", "st", "a{b}", "*a", "/*",
	}
	inBothFormats(t, func(t *testing.T, b *builder) {
		main := named("main")
		insts := parse(t, &main, "xorl %edi, %edi")
		for _, name := range names {
			b.addInt(object.Symbol{Name: name + " data", Comdat: name + " data"}, 1)
			b.addInt(object.Symbol{Name: name + "!", Binding: object.Private, Section: "in " + name}, 1)
			b.AddAlias(object.Symbol{Name: name + " alias"}, name, 0)
			table := object.Data{Symbol: object.Symbol{Name: name + " table"}}
			table.AppendAddress(name, 0)
			table.AppendDifference(4, name, table.Name, 0)
			b.AddData(&table)
			fn := named(name)
			body := parse(t, &fn, "movq a@GOTPCREL(%rip), %rax; addl (%rax), %edi; addl b+0(%rip), %edi; ret")
			fn.Symbols = []string{name + " data", name + "!"}
			b.addInsts(&fn, body)
			insts = append(insts, parse(t, &main, "call callee@PLT")...)
			main.Symbols[len(main.Symbols)-1] = name
		}
		b.addInsts(&main, append(insts, parse(t, &main, "leal -"+strconv.Itoa(2*len(names))+"(%rdi), %eax; ret")...))
		path := b.objectFile()
		expectOutput(t, link(t, "cc", path), "")
		listing := exectest.Printed(t, "nm", "--extern-only", path)
		for _, name := range names {
			if !strings.Contains(listing, " T "+name+"\n") || !strings.Contains(listing, " T "+name+" alias\n") {
				t.Errorf("%q is not among\n%s", name, listing)
			}
		}
	})
}

func TestQuotedNamesKeepTheirBinding(t *testing.T) {
	inBothFormats(t, func(t *testing.T, b *builder) {
		b.addInt(object.Symbol{Name: "a (weak)", Binding: object.Weak}, 1)
		b.add(named("main"), `movq "a (weak)"@GOTPCREL(%rip), %rax; movl (%rax), %edi; jmp "b, undefined"@PLT`)
		first := b.objectFile()
		if listing := exectest.Printed(t, "nm", first); !strings.Contains(listing, " U b, undefined\n") {
			t.Errorf("the callee is not a strong reference:\n%s", listing)
		}
		b = newBuilder(t, b.Format)
		b.addInt(object.Symbol{Name: "a (weak)"}, 0)
		b.add(named("b, undefined"), "movl %edi, %eax; ret")
		expectOutput(t, link(t, "cc", first, b.objectFile()), "")
	})
}
