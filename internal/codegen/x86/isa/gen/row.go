package main

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// The encoding schemes, in the order of the extensions column.
const (
	legacy = iota
	vex
	evex
)

// form mirrors isa.Form. Its sets are lists of that package's constants.
type form struct {
	mnemonic, att, suffix string
	scheme                int
	// size is the operand size and length the vector length in bytes, or 0.
	size, length            int
	operands                []operand
	prefix, opcodeMap       string
	opcode                  []byte
	digit                   string
	wide                    bool
	needs, traits, allows   []string
	reads, writes           []string
	flagsRead, flagsWritten []string
	commutative, address    bool
}

var (
	operandSizes  = map[rune]int{'b': 1, 'w': 2, 'l': 4, 'q': 8}
	vectorLengths = map[rune]int{'x': 16, 'y': 32, 'z': 64}
	avx512Parts   = strings.Fields("F BW DQ CD VBMI VBMI2 VNNI IFMA BITALG VPOPCNTDQ")
)

// rowForms returns a form for each scheme and size of one row.
func rowForms(fields []string) ([]form, error) {
	mnemonic, sizes, _ := strings.Cut(fields[0], ".")
	if sizes == "" && usesVectorLength(fields[1]) {
		sizes = "xyz"
	} else if sizes == "" {
		sizes = "-"
	}
	var forms []form
	extensions := strings.Split(fields[3], "/")
	for scheme, extension := range extensions {
		for _, letter := range sizes {
			f := form{mnemonic: mnemonic, scheme: scheme, size: operandSizes[letter], length: vectorLengths[letter]}
			if extension == "-" || f.length > 16<<scheme {
				continue
			}
			if f.size != 0 {
				f.suffix = string(letter)
			}
			if err := f.parse(fields, extension); err != nil {
				return nil, err
			}
			if letter == 'b' && len(sizes) > 1 {
				f.opcode[0] &^= 1
			}
			if scheme == legacy && len(extensions) > 1 {
				f.makeLegacy()
			}
			forms = append(forms, f)
		}
	}
	return forms, nil
}

func (f *form) parse(fields []string, extension string) error {
	f.att = f.mnemonic
	f.setExtension(extension)
	if err := f.parseEncoding(fields[2]); err != nil {
		return err
	}
	if err := f.parseOperands(fields[1]); err != nil {
		return err
	}
	if f.scheme == evex {
		f.allows = append(f.allows, "useHighVector")
		if !slices.Contains(fields[4:], "nomask") {
			f.allows = append(f.allows, "useMask")
			if f.operands[0].classes[0] != "classK" && !slices.Contains(fields[4:], "needmask") {
				f.allows = append(f.allows, "useZeroing")
			}
		}
	}
	for _, attribute := range fields[4:] {
		if err := f.parseAttribute(attribute); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) setExtension(name string) {
	switch {
	case name == "BASE":
		return
	case name == "AVXI" && f.length == 32:
		name = "AVX2"
	case name == "AVXI":
		name = "AVX"
	case slices.Contains(avx512Parts, name):
		name = "AVX512" + name
	}
	f.needs = strings.Split("Ext"+strings.ReplaceAll(name, "+", "+Ext"), "+")
	if f.scheme == evex && f.length != 0 && f.length < 64 {
		f.needs = append(f.needs, "ExtAVX512VL")
	}
}

func (f *form) parseEncoding(text string) (err error) {
	parts := strings.Split(text, ".")
	f.wide = f.size == 8
	for _, part := range parts[:len(parts)-1] {
		switch part {
		case "NP":
		case "66", "F2", "F3":
			f.prefix = "prefix" + part
		case "0F", "0F38", "0F3A", "M5":
			f.opcodeMap = "map" + part
		case "W1":
			f.wide = true
		case "E1":
			f.wide = f.scheme == evex
		case "D64":
			f.wide = false
		case "L1":
			f.length = 32
		case "CC":
			f.traits = append(f.traits, "traitCondition")
		default:
			return fmt.Errorf("unknown part %q in encoding", part)
		}
	}
	if f.size == 2 {
		f.traits = append(f.traits, "traitOperand16")
	}
	var opcode string
	opcode, f.digit, _ = strings.Cut(parts[len(parts)-1], "/")
	f.opcode, err = hex.DecodeString(opcode)
	return err
}

func (f *form) parseAttribute(attribute string) error {
	name, value, _ := strings.Cut(attribute, "=")
	switch name {
	case "reads":
		f.reads = registerSet(value)
	case "writes":
		f.writes = registerSet(value)
	case "tests":
		f.flagsRead = flagSet(value)
	case "sets":
		f.flagsWritten = flagSet(value)
	case "comm":
		f.commutative = true
	case "address":
		f.address = true
	case "lock":
		f.allows = append(f.allows, "useLock")
	case "b":
		f.allowUnderEVEX("useBroadcast", true)
	case "er":
		f.allowUnderEVEX("useRounding", f.length == 0 || f.length == 64)
	case "sae":
		f.allowUnderEVEX("useSuppress", f.length == 0 || f.length == 64)
	case "att":
		f.att = value
	case "suffix":
		f.suffix = value
	case "lengthsuffix":
		// A 512-bit source shows in the destination, unless that is a mask.
		if f.scheme != legacy && (f.length < 64 || f.operands[0].classes[0] == "classK") {
			f.suffix = string("xyz"[f.length/32])
		}
	case "nomask":
	default:
		trait, ok := traitNames[name]
		if !ok {
			return fmt.Errorf("unknown attribute %q", attribute)
		}
		f.traits = append(f.traits, trait)
	}
	return nil
}

var traitNames = map[string]string{
	"star": "traitStar", "needmask": "traitNeedsMask", "blend": "traitBlend",
	"element": "traitElementScale", "nosuffix": "traitNoSuffix",
}

func (f *form) allowUnderEVEX(use string, condition bool) {
	if f.scheme == evex && condition {
		f.allows = append(f.allows, use)
	}
}

// makeLegacy turns a form written for VEX into its two-operand SSE ancestor.
func (f *form) makeLegacy() {
	f.mnemonic, f.att = f.mnemonic[1:], f.att[1:]
	if !slices.ContainsFunc(f.operands, func(o operand) bool { return o.slot == 'v' }) {
		return
	}
	if f.operands[0].slot == 'v' {
		f.operands[0].slot = f.operands[1].slot
	}
	f.operands[0].role = "ReadWrite"
	f.operands = slices.Delete(f.operands, 1, 2)
}

func registerSet(list string) []string {
	var set []string
	for name := range strings.SplitSeq(list, ",") {
		set = append(set, "1<<("+strings.ToUpper(name)+"-1)")
	}
	return set
}

func flagSet(letters string) []string {
	if letters == "" {
		return []string{"StatusFlags"}
	}
	var set []string
	for _, letter := range strings.ToUpper(letters) {
		set = append(set, "Flag"+string(letter))
	}
	return set
}
