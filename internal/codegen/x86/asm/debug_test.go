package asm_test

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/exectest"
)

// inlinedProgram traps in leaf, inlined in middle, inlined in work, called by main.
func inlinedProgram(t *testing.T, b *builder) string {
	work := named("_Z4workv")
	work.Pos = 1
	work.Positions = []object.Position{
		1: {File: "a b.cpp", Line: 10, Function: "work", LinkageName: "_Z4workv"},
		2: {File: "a b.cpp", Line: 12, Column: 3, Function: "work", LinkageName: "_Z4workv"},
		3: {File: "/inc/m.h", Line: 500, Column: 7, Function: "middle", LinkageName: "_Z6middlev", InlinedAt: 2},
		4: {File: "/inc/m.h", Line: 4, Column: 1, Function: "leaf", InlinedAt: 3},
	}
	b.add(work, `pushq %rax; CFIDefCFAOffset 16
		at 4; movl $1, %eax; at 2; jmp L0; L0:; at 3; nop; at 0; ALIGN 64 0; nop; at 4; nop; ud2; at 2; popq %rax; ret`)
	main := named("main")
	main.Positions = []object.Position{1: {File: "a b.cpp", Line: 20, Function: "main"}, 2: {File: "a b.cpp", Line: 21, Function: "main"}}
	b.add(main, "at 1; pushq %rax; CFIDefCFAOffset 16; at 2; call _Z4workv@PLT; popq %rax; ret")
	return link(t, "cc", b.objectFile())
}

func TestBacktraceShowsInlinedFrames(t *testing.T) {
	want := regexp.MustCompile(`#0 .*leaf \(\) at /inc/m.h:4\n#1 .*middle.* at /inc/m.h:500\n` +
		`#2 .*work.* at a b.cpp:12\n#3 .*main.* at a b.cpp:21\n$`)
	inBothFormats(t, func(t *testing.T, b *builder) {
		if out := exectest.Output(t, "gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", inlinedProgram(t, b)); !want.MatchString(out) {
			t.Errorf("the backtrace does not match %s:\n%s", want, out)
		}
	})
}

func TestDebugInfoReadsBack(t *testing.T) {
	want := []string{
		"middle at 12:3 [[1 6] [8 68]]",
		"leaf at 500:7 [[1 6] [65 68]]",
		"0 /src/a b.cpp:10:0", "1 /inc/m.h:4:1", "6 /src/a b.cpp:12:3", "8 /inc/m.h:500:7",
		"65 /inc/m.h:4:1", "68 /src/a b.cpp:12:3", "80 /src/a b.cpp:20:0", "81 /src/a b.cpp:21:0",
	}
	inBothFormats(t, func(t *testing.T, b *builder) {
		file := must(elf.Open(inlinedProgram(t, b)))
		defer func() { _ = file.Close() }()
		if got := describeDebugInfo(must(file.DWARF())); !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// describeDebugInfo lists the inlined calls and the lines, with addresses counted
// from the unit's start.
func describeDebugInfo(data *dwarf.Data) []string {
	var described []string
	entries := data.Reader()
	unit := must(entries.Next())
	start := must(data.Ranges(unit))[0][0]
	for entry := must(entries.Next()); entry != nil; entry = must(entries.Next()) {
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		origin, ranges := data.Reader(), must(data.Ranges(entry))
		origin.Seek(entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset))
		for i, r := range ranges {
			ranges[i] = [2]uint64{r[0] - start, r[1] - start}
		}
		described = append(described, fmt.Sprintf("%v at %v:%v %v",
			must(origin.Next()).Val(dwarf.AttrName), entry.Val(dwarf.AttrCallLine), entry.Val(dwarf.AttrCallColumn), ranges))
	}
	var row dwarf.LineEntry
	for rows := must(data.LineReader(unit)); rows.Next(&row) == nil; {
		if !row.EndSequence {
			described = append(described, fmt.Sprintf("%d %s:%d:%d", row.Address-start, row.File.Name, row.Line, row.Column))
		}
	}
	return described
}
