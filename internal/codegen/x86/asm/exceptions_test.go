package asm_test

import (
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
)

// guarded calls its argument between labels 0 and 1 and returns 0. Its landing
// pad, label 2, returns the selector or, if that is 0, prints ~ and resumes.
const guarded = `
	pushq %rbx; CFIDefCFAOffset 16; CFIOffset rbx -16
	L0:; call *%rdi; L1:
	xorl %eax, %eax; CFIRememberState; popq %rbx; CFIDefCFAOffset 8; CFIRestore rbx; ret
	CFIRestoreState; L2:; testl %edx, %edx; je L3
	movl %edx, %ebx; movq %rax, %rdi; call __cxa_begin_catch@PLT; call __cxa_end_catch@PLT
	movl %ebx, %eax; CFIRememberState; popq %rbx; CFIDefCFA rsp 8; ret
	CFIRestoreState; L3:; movq %rax, %rbx; movl $126, %edi; call putchar@PLT
	L4:; movq %rbx, %rdi; call _Unwind_Resume@PLT; L5:`

func TestExceptions(t *testing.T) {
	integer, double := object.TypeInfo{Name: "_ZTIi", ID: 70}, object.TypeInfo{Name: "_ZTId", ID: 2}
	inBothFormats(t, func(t *testing.T, b *builder) {
		// The padding makes the unwinding table take long steps.
		b.add(named("passes"), `pushq %rbp; CFIDefCFAOffset 16; CFIOffset rbp -16`+strings.Repeat("; nop", 300)+`
			movq %rsp, %rbp; CFIDefCFARegister rbp; pushq %rbx; subq $1000, %rsp`+strings.Repeat("; nop", 70000)+`
			CFIOffset rbx -24; xorl %ebx, %ebx; call *%rdi
			xorl %eax, %eax; movq -8(%rbp), %rbx; leave; CFIDefCFA rsp 8; ret`)
		add := func(name string, sites ...object.CallSite) {
			fn := named(name)
			fn.Personality, fn.CallSites, fn.Comdat = "__gxx_personality_v0", sites, name
			b.add(fn, guarded)
		}
		site := func(clauses ...object.Clause) object.CallSite {
			return object.CallSite{Begin: 0, End: 1, Landing: 2, Clauses: clauses}
		}
		add("catches", site(object.Clause{Type: integer}, object.Clause{Type: double}))
		add("catches_all", site(object.Clause{Type: double}, object.Clause{}))
		add("cleans_up", object.CallSite{Begin: 4, End: 5, Landing: object.NoLabel},
			site(object.Clause{Kind: object.Cleanup}, object.Clause{Type: double}))
		add("filters", site(object.Clause{Kind: object.Filter, Allowed: []object.TypeInfo{{Name: "_ZTIc"}, integer}}))
		add("uncovered", object.CallSite{Begin: 2, End: 3, Landing: 3})
		expectOutput(t, link(t, "c++", "-O1", "testdata/throw.cpp", b.objectFile()), ""+
			"0 thrown thrown thrown |\n"+
			"0 70 2 thrown |\n"+
			"0 1 2 1 |\n"+
			"0 ~thrown 2 ~thrown |\n"+
			"0 thrown -1 thrown |\n"+
			"0 thrown thrown thrown |\n")
	})
}
