package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// operand is what one operand of a form accepts and where it is encoded.
type operand struct {
	role    string
	classes []string
	// slot is a letter as after @ in the table, n for an immediate or branch
	// target, - for an operand that is not encoded, or 0 while undecided.
	slot byte
	// bytes is the width of the memory access or of the immediate.
	bytes int
}

var lengthDependent = regexp.MustCompile(`\b[lug]?[vhqo]\b`)

func usesVectorLength(operands string) bool {
	for text := range strings.SplitSeq(operands, ",") {
		if kind, _, _ := strings.Cut(text, "@"); lengthDependent.MatchString(kind) {
			return true
		}
	}
	return false
}

func (f *form) parseOperands(list string) error {
	if list == "-" {
		return nil
	}
	for text := range strings.SplitSeq(list, ",") {
		o := operand{role: "Read"}
		switch text[0] {
		case '=':
			o.role, text = "Write", text[1:]
		case '+':
			o.role, text = "ReadWrite", text[1:]
		}
		text, slot, _ := strings.Cut(text, "@")
		width := max(f.size, f.length)
		for kind := range strings.SplitSeq(text, "/") {
			if class, registerWidth := f.registerClass(kind); class != "" {
				o.classes, width = append(o.classes, class), registerWidth
			} else if !f.addMemory(&o, kind, width) && !f.addUnencoded(&o, kind) && !f.addImmediate(&o, kind) {
				return fmt.Errorf("unknown operand %q", kind)
			}
		}
		if slot != "" {
			o.slot = slot[0]
		}
		f.operands = append(f.operands, o)
	}
	f.assignSlots()
	return nil
}

// vectorClass names the narrowest vector register that holds width bytes.
func vectorClass(width int) string { return string("XYZ"[width/32]) }

// vectorWidth gives the bytes that a vector operand's letter stands for.
func (f *form) vectorWidth(letter string) int {
	return map[string]int{
		"x": 16, "y": 32, "z": 64, "v": f.length, "h": f.length / 2, "q": f.length / 4, "o": f.length / 8,
	}[letter]
}

func (f *form) registerClass(kind string) (class string, width int) {
	switch kind {
	case "r":
		return fmt.Sprint("classR", 8*f.size), f.size
	case "r8", "r16", "r32", "r64":
		bits, _ := strconv.Atoi(kind[1:])
		return "classR" + kind[1:], bits / 8
	case "n":
		return fmt.Sprint("classNotA", 8*f.size), f.size
	case "k", "st":
		return "class" + strings.ToUpper(kind), 0
	case "sn":
		return "classNotST0", 0
	case "lv", "lx":
		return "classLow" + vectorClass(f.vectorWidth(kind[1:])), 0
	case "uv", "ux":
		return "classUpper" + vectorClass(f.vectorWidth(kind[1:])), 0
	}
	if width = f.vectorWidth(kind); width != 0 {
		return "class" + vectorClass(width), width
	}
	return "", 0
}

func (f *form) addMemory(o *operand, kind string, width int) bool {
	class := "classMemory"
	switch {
	case kind == "mem":
	case kind == "gv" || kind == "gh":
		class, o.bytes = "classIndex"+vectorClass(f.vectorWidth(kind[1:])), 4
		if f.wide {
			o.bytes = 8
		}
		f.traits = append(f.traits, "traitElementScale")
	case kind == "m":
		class, o.bytes = fmt.Sprint("classM", 8*width), width
	case kind[0] == 'm':
		bits, _ := strconv.Atoi(kind[1:])
		class, o.bytes = "classM"+kind[1:], bits/8
	default:
		return false
	}
	o.classes, o.slot = append(o.classes, class), 'm'
	return true
}

func (f *form) addUnencoded(o *operand, kind string) bool {
	class, ok := map[string]string{
		"a": fmt.Sprint("classA", 8*f.size), "ax": "classA16", "cl": "classCL",
		"st0": "classST0", "x0": "classX0", "1": "classOne",
	}[kind]
	if ok {
		o.classes, o.slot = []string{class}, '-'
	}
	return ok
}

func (f *form) addImmediate(o *operand, kind string) bool {
	var class string
	switch {
	case kind == "rel":
		class, o.bytes = "classLabel", 4
	case kind == "s8":
		class, o.bytes = fmt.Sprint("classByteIn", 8*f.size), 1
	case kind == "i" && f.size == 8:
		class, o.bytes = "classSigned32", 4
	case kind == "i":
		class, o.bytes = fmt.Sprint("classI", 8*f.size), f.size
	case kind[0] == 'i':
		bits, _ := strconv.Atoi(kind[1:])
		class, o.bytes = "classI"+kind[1:], bits/8
	default:
		return false
	}
	o.classes, o.slot = []string{class}, 'n'
	return true
}

// assignSlots places the registers that the row did not place itself.
func (f *form) assignSlots() {
	var open []*operand
	hasRM := false
	for i := range f.operands {
		switch o := &f.operands[i]; o.slot {
		case 0:
			open = append(open, o)
		case 'm':
			hasRM = true
		}
	}
	if last := len(open) - 1; !hasRM && last >= 0 {
		open[last].slot, open = 'm', open[:last]
	}
	slots := "rv"
	if f.digit != "" {
		slots = "v"
	}
	for i, o := range open {
		o.slot = slots[i]
	}
}
