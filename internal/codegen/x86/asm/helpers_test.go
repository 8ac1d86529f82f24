package asm_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/asm"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/exectest"
)

// builder builds a file from functions written as text.
type builder struct {
	*object.File
	t         *testing.T
	assembler asm.Assembler
}

func newBuilder(t *testing.T, format object.Format) *builder {
	options := object.Options{Format: format, Source: `my "source".c`, Directory: "/src"}
	return &builder{File: asm.NewFile(options), t: t, assembler: asm.Assembler{Format: format}}
}

func inBothFormats(t *testing.T, test func(t *testing.T, b *builder)) {
	t.Run("elf", func(t *testing.T) { test(t, newBuilder(t, object.ELF)) })
	t.Run("text", func(t *testing.T) { test(t, newBuilder(t, object.Text)) })
}

func immediate(value int64) isa.Operand { return isa.Operand{Kind: isa.Imm, Value: value} }

func labelOperand(number int) isa.Operand { return isa.Operand{Kind: isa.Label, Value: int64(number)} }

// parse reads instructions separated by semicolons or lines. L1 is label 1,
// "at 2" sets the position, and a pseudo-operation is named as its constant is.
func parse(t *testing.T, fn *object.Function, text string) []isa.Inst {
	t.Helper()
	var insts []isa.Inst
	var pos uint64
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ';' || c == '\n' }) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "at ") {
			pos, _ = strconv.ParseUint(line[3:], 10, 32)
		} else if line != "" {
			inst := parseInst(t, fn, line)
			inst.Pos = uint32(pos)
			insts = append(insts, inst)
		}
	}
	return insts
}

func parseInst(t *testing.T, fn *object.Function, line string) isa.Inst {
	t.Helper()
	symbol := func(name string) int32 {
		if !slices.Contains(fn.Symbols, name) {
			fn.Symbols = append(fn.Symbols, name)
		}
		return int32(slices.Index(fn.Symbols, name))
	}
	if number, ok := labelNumber(strings.TrimSuffix(line, ":")); ok {
		return isa.New(isa.LABEL, labelOperand(number))
	}
	words := strings.Fields(line)
	for op := isa.LABEL; op.IsPseudo(); op++ {
		if op.String() == words[0] {
			return isa.New(op, pseudoOperands(words[1:], symbol)...)
		}
	}
	inst, err := isa.Parse(line, symbol)
	if err != nil {
		t.Fatal(err)
	}
	for i := range inst.Args {
		if o := &inst.Args[i]; o.Reloc == isa.PCRel {
			if number, ok := labelNumber(fn.Symbols[o.Sym]); ok && o.Kind == isa.Label {
				*o = labelOperand(number)
			} else if ok {
				o.Reloc, o.Sym = isa.LocalLabel, int32(number)
			}
		}
	}
	return inst
}

func labelNumber(name string) (int, bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(name, "L"))
	return number, err == nil
}

func pseudoOperands(words []string, symbol func(string) int32) []isa.Operand {
	var operands []isa.Operand
	for _, word := range words {
		if register, ok := isa.ParseRegister(word); ok {
			operands = append(operands, register)
		} else if value, err := strconv.ParseInt(word, 10, 64); err == nil {
			operands = append(operands, immediate(value))
		} else {
			operands = append(operands, isa.Operand{Kind: isa.Mem, Reloc: isa.TLSGD, Sym: symbol(word)})
		}
	}
	return operands
}

func (b *builder) addInsts(fn *object.Function, insts []isa.Inst) {
	b.t.Helper()
	code, err := b.assembler.Assemble(fn, insts)
	if err != nil {
		b.t.Fatal(err)
	}
	b.AddCode(code)
}

func (b *builder) add(fn object.Function, text string) {
	b.t.Helper()
	insts := parse(b.t, &fn, text)
	b.addInsts(&fn, insts)
}

func named(name string) object.Function {
	return object.Function{Symbol: object.Symbol{Name: name, Align: 16}}
}

// addInt adds a variable that holds a small 32-bit number.
func (b *builder) addInt(symbol object.Symbol, value byte) {
	symbol.Align = 4
	d := object.Data{Symbol: symbol}
	d.AppendBytes([]byte{value})
	d.AppendZeros(3)
	b.AddData(&d)
}

// objectFile finishes the file and returns the path of its object.
func (b *builder) objectFile() string {
	b.t.Helper()
	bytes, err := b.Finish()
	if err != nil {
		b.t.Fatal(err)
	}
	path := filepath.Join(b.t.TempDir(), "out")
	if err := os.WriteFile(path, bytes, 0o644); err != nil {
		b.t.Fatal(err)
	}
	if b.Format == object.ELF {
		return path
	}
	exectest.Printed(b.t, "as", "--fatal-warnings", "-o", path+".o", path)
	return path + ".o"
}

// link returns the path of what a compiler links. The linker must have no remarks.
func link(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	if out := exectest.Printed(t, compiler, append([]string{"-o", path}, args...)...); out != "" {
		t.Errorf("%s: %s", compiler, out)
	}
	return path
}

func expectOutput(t *testing.T, program, want string) {
	t.Helper()
	if got := exectest.Printed(t, program); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
