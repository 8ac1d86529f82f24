package aarch64

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// The registers. The vector file also holds b0 to q31, and is the low part of z0 to z31.
const (
	firstGeneral   = machine.FirstReg
	stackPointer   = firstGeneral + 31
	firstVector    = firstGeneral + 32
	firstPredicate = firstVector + 32
	flags          = firstPredicate + 16
)

type operandKind uint8

const (
	register operandKind = iota
	immediate
	memory
	// modifier is a shift, an extension or a multiplier of the operand before.
	modifier
	condition
	// name is a label, or a word such as pldl1keep.
	name
)

type operand struct {
	kind operandKind
	// shape is how forms spell it; a modifier that never changes the cost has none.
	shape string
	// registers has one element, or several for a list. The zero register is NoReg.
	registers []machine.Reg
	// size is a register's in bytes, or 0 if it is scalable; element is that of its lanes.
	size, element int
	// isLane says that one lane is meant, and merges that a predicate keeps inactive lanes.
	isLane, merges bool
	// value is an immediate or a modifier's amount; symbol is an immediate that only the linker knows.
	value  int64
	symbol machine.Symbol
	word   string
	// parts are what an address has between its brackets, and updates notes a ! after them.
	parts   []operand
	updates bool
}

func (o *operand) isGeneral() bool { return o.shape == "x" || o.shape == "w" }

// parseOperands reads a lower-case list. Arrangement is that of Apple's "fadd.2d v0, v1, v2".
func parseOperands(text, arrangement string) ([]operand, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	operands := make([]operand, 0, 4)
	start, depth := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '[' || c == '{':
			if depth++; depth > 2 {
				return nil, errors.New("too many brackets")
			}
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			o, err := parseOperand(strings.TrimSpace(text[start:i]), arrangement)
			if err != nil {
				return nil, err
			}
			operands, start = append(operands, o), i+1
		}
	}
	if depth != 0 {
		return nil, errors.New("a bracket is not closed")
	}
	return operands, nil
}

var (
	conditions = strings.Fields("eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le al nv none any nlast last first nfrst pmore plast tcont tstop")
	shifts     = strings.Fields("lsl lsr asr ror msl mul")
	extensions = strings.Fields("uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx")
)

func parseOperand(text, arrangement string) (operand, error) {
	switch {
	case text == "":
		return operand{}, errors.New("an operand is missing")
	case text[0] == '[':
		return parseAddress(text)
	case text[0] == '{':
		return parseList(text, arrangement)
	case strings.ContainsRune("#:-+(0123456789", rune(text[0])) || strings.HasSuffix(text, "pageoff"):
		return parseImmediate(text), nil
	}
	if o, ok := parseRegister(text, arrangement); ok {
		return o, nil
	}
	word, amount := text, ""
	if end := strings.IndexAny(text, " \t#"); end >= 0 {
		word, amount = text[:end], strings.TrimSpace(text[end:])
	}
	switch {
	case word == "mul":
		return operand{kind: modifier, word: word, value: parseImmediate(amount).value}, nil
	case slices.Contains(shifts, word):
		return operand{kind: modifier, word: word, shape: word, value: parseImmediate(amount).value}, nil
	case slices.Contains(extensions, word):
		return operand{kind: modifier, word: word, shape: "ext", value: parseImmediate(amount).value}, nil
	case slices.Contains(conditions, text):
		return operand{kind: condition, shape: "cond"}, nil
	}
	return operand{kind: name, shape: "name", word: text, symbol: machine.SymbolNamed(text)}, nil
}

func parseImmediate(text string) operand {
	o := operand{kind: immediate, shape: "i"}
	text = strings.TrimSpace(strings.TrimPrefix(text, "#"))
	if value, err := strconv.ParseInt(text, 0, 64); err == nil {
		o.value = value
	} else if text != "" {
		o.symbol = machine.SymbolNamed(text)
	}
	return o
}

func parseAddress(text string) (operand, error) {
	text, updates := strings.CutSuffix(text, "!")
	inside, closed := strings.CutSuffix(strings.TrimSpace(text[1:]), "]")
	parts, err := parseOperands(inside, "")
	if err != nil {
		return operand{}, err
	}
	if !closed || len(parts) == 0 || parts[0].kind != register {
		return operand{}, fmt.Errorf("%s is not an address", text)
	}
	// A constant offset is free, and so is a shift by nothing.
	shape := "[" + parts[0].shape
	for _, part := range parts[1:] {
		if part.kind != immediate && part.shape != "" && (part.word != "lsl" || part.value != 0) {
			shape += "," + part.shape
		}
	}
	return operand{kind: memory, shape: shape + "]", parts: parts, updates: updates}, nil
}

// parseList reads {v0.2d, v1.2d}, {z0.d - z3.d} or {v0.s}[1].
func parseList(text, arrangement string) (operand, error) {
	inside, lane, _ := strings.Cut(text[1:], "}")
	var list operand
	for item := range strings.SplitSeq(strings.ReplaceAll(inside, "-", ",-"), ",") {
		item, isRange := strings.CutPrefix(item, "-")
		o, ok := parseRegister(strings.TrimSpace(item)+strings.TrimSpace(lane), arrangement)
		switch {
		case !ok || o.registers[0] < firstVector || o.registers[0] >= firstPredicate || list.shape != "" && o.shape != list.shape:
			return operand{}, fmt.Errorf("%s is not a list of vector registers", text)
		case list.shape == "":
			list = o
		case isRange:
			for last := list.registers[len(list.registers)-1]; last != o.registers[0]; {
				last = firstVector + (last-firstVector+1)%32
				list.registers = append(list.registers, last)
			}
		default:
			list.registers = append(list.registers, o.registers[0])
		}
	}
	if len(list.registers) > 1 {
		list.shape += "*" + strconv.Itoa(len(list.registers))
	}
	return list, nil
}

// letterSize returns the bytes that b, h, s, d or q stands for, or 0.
func letterSize(letter byte) int { return 1 << (strings.IndexByte("bhsdq", letter) + 1) >> 1 }

var namedRegisters = map[string]struct {
	shape    string
	register machine.Reg
}{
	"sp": {"x", stackPointer}, "wsp": {"w", stackPointer}, "xzr": {"x", machine.NoReg}, "wzr": {"w", machine.NoReg},
	"fp": {"x", firstGeneral + 29}, "lr": {"x", firstGeneral + 30},
}

// IsRegister reports whether a lower-case word names a register.
func IsRegister(word string) bool {
	_, ok := parseRegister(word, "")
	return ok
}

func parseRegister(text, arrangement string) (operand, bool) {
	if named, ok := namedRegisters[text]; ok {
		return generalRegister(named.shape, named.register), true
	}
	if len(text) < 2 {
		return operand{}, false
	}
	letter, suffix := text[:1], strings.TrimLeft(text[1:], "0123456789")
	number, err := strconv.ParseUint(text[1:len(text)-len(suffix)], 10, 5)
	switch {
	case err != nil:
	case (letter == "x" || letter == "w") && suffix == "" && number < 31:
		return generalRegister(letter, firstGeneral+machine.Reg(number)), true
	case letterSize(text[0]) != 0 && suffix == "":
		return operand{shape: letter, size: letterSize(text[0]), registers: []machine.Reg{firstVector + machine.Reg(number)}}, true
	case letter == "p" && number < 16 && (suffix == "" || len(suffix) == 2 && strings.ContainsAny(suffix[:1], "./")):
		return operand{shape: letter + suffix, merges: suffix == "/m", registers: []machine.Reg{firstPredicate + machine.Reg(number)}}, true
	case letter == "v" || letter == "z":
		if !strings.HasPrefix(suffix, ".") {
			suffix = arrangement + suffix
		}
		return vectorRegister(letter, suffix, firstVector+machine.Reg(number))
	}
	return operand{}, false
}

func generalRegister(shape string, r machine.Reg) operand {
	o := operand{shape: shape, size: 8, registers: []machine.Reg{r}}
	if shape == "w" {
		o.size = 4
	}
	return o
}

func vectorRegister(letter, suffix string, r machine.Reg) (operand, bool) {
	o := operand{shape: letter, registers: []machine.Reg{r}}
	suffix, _, o.isLane = strings.Cut(suffix, "[")
	if suffix == "" {
		return o, !o.isLane
	}
	if o.element = letterSize(suffix[len(suffix)-1]); suffix[0] != '.' || o.element == 0 {
		return o, false
	}
	lanes, _ := strconv.Atoi(suffix[1 : len(suffix)-1]) // a scalable register has no count
	if o.shape, o.size = letter+suffix, lanes*o.element; o.isLane {
		o.shape, o.size = letter+"."+suffix[len(suffix)-1:]+"[]", o.element
	}
	return o, true
}
