package object

import "strconv"

// FrameStep is a change to the rules for unwinding, from an offset in the code on.
type FrameStep struct {
	Offset int32
	Kind   FrameKind
	// Register is a DWARF register number below 64.
	Register uint8
	// Distance is the offset of the canonical frame address (CFA) from its
	// register, or that of a saved register from the CFA, a multiple of 8.
	Distance int
}

// FrameKind is one of DWARF's call frame instructions.
type FrameKind uint8

// The kinds of step, named as the .cfi directives are.
const (
	DefCFAOffset FrameKind = iota
	DefCFARegister
	DefCFA
	SavedAt
	Restore
	RememberState
	RestoreState
)

var frameKinds = [...]struct {
	directive                string
	opcode                   byte
	hasRegister, hasDistance bool
}{
	DefCFAOffset:   {"def_cfa_offset", 0x0e, false, true},
	DefCFARegister: {"def_cfa_register", 0x0d, true, false},
	DefCFA:         {"def_cfa", 0x0c, true, true},
	SavedAt:        {"offset", 0x11, true, true},
	Restore:        {"restore", 0x06, true, false},
	RememberState:  {"remember_state", 0x0a, false, false},
	RestoreState:   {"restore_state", 0x0b, false, false},
}

// Pointer encodings of the exception-handling tables.
const (
	encodingOmitted  = 0xff
	encodingUnsigned = 0x03 // 32 bits
	encodingRelative = 0x1b // 32 bits, signed, from the field
	encodingIndirect = 0x80 | encodingRelative
)

// slotStep is the factor by which saved registers' distances are stored.
const slotStep = -8

func (step *FrameStep) appendDirective(text []byte) []byte {
	kind := &frameKinds[step.Kind]
	text = append(append(text, "\t.cfi_"...), kind.directive...)
	separator := " "
	if kind.hasRegister {
		text, separator = strconv.AppendInt(append(text, ' '), int64(step.Register), 10), ", "
	}
	if kind.hasDistance {
		text = strconv.AppendInt(append(text, separator...), int64(step.Distance), 10)
	}
	return append(text, '\n')
}

func (c *contents) addFrameSteps(steps []FrameStep) {
	const advance, advance1, advance2, advance4, shortOffset = 0x40, 0x02, 0x03, 0x04, 0x80
	var offset int32
	for _, step := range steps {
		switch delta := int64(step.Offset - offset); {
		case delta == 0:
		case delta < 1<<6:
			c.addBytes(advance | byte(delta))
		case delta < 1<<8:
			c.addBytes(advance1, byte(delta))
		case delta < 1<<16:
			c.addInteger(3, delta<<8|advance2)
		default:
			c.addInteger(5, delta<<8|advance4)
		}
		offset = step.Offset
		if step.Kind == SavedAt && step.Distance <= 0 {
			c.addBytes(shortOffset | step.Register)
			c.addUnsigned(step.Distance / slotStep)
			continue
		}
		kind := &frameKinds[step.Kind]
		c.addBytes(kind.opcode)
		if kind.hasRegister {
			c.addBytes(step.Register)
		}
		if step.Kind == SavedAt {
			c.addSigned(step.Distance / slotStep)
		} else if kind.hasDistance {
			c.addUnsigned(step.Distance)
		}
	}
}

// addFrameEntry adds the function's FDE to .eh_frame.
func (p *placement) addFrameEntry(h handlers) {
	s := p.section(".eh_frame", "", readOnly)
	s.align = 8
	common, ok := p.commonEntries[h.personality]
	if !ok {
		common = len(s.bytes)
		p.commonEntries[h.personality] = common
		p.addFrameRecord(s, p.commonEntry(h.personality))
	}
	var c contents
	c.addInteger(4, int64(len(s.bytes)+4-common))
	c.addRelative(p.start)
	c.addInteger(4, int64(p.end()))
	if h.table == noSymbol {
		c.addUnsigned(0)
	} else {
		c.addUnsigned(4)
		c.addRelative(h.table)
	}
	c.addFrameSteps(p.code.Frame)
	p.addFrameRecord(s, &c)
}

func (f *File) commonEntry(personality symbolID) *contents {
	const identifier, version, codeStep = 0, 1, 1
	var c, augmentation contents
	letters := "zR"
	if personality != noSymbol {
		letters = "zPLR"
		augmentation.addBytes(encodingIndirect)
		augmentation.addRelative(personality)
		augmentation.addBytes(encodingRelative)
	}
	augmentation.addBytes(encodingRelative)

	c.addInteger(4, identifier)
	c.addBytes(version)
	c.addString(letters)
	c.addUnsigned(codeStep)
	c.addSigned(slotStep)
	c.addBytes(f.architecture.ReturnAddress)
	c.addUnsigned(int(augmentation.size()))
	c.addContents(&augmentation)
	c.addFrameSteps(f.architecture.EntryFrame)
	return &c
}

// addFrameRecord pads with zeros, which are instructions that do nothing.
func (f *File) addFrameRecord(s *section, c *contents) {
	c.addZeros(-(c.size() + 4) & 7)
	f.extend(s, c.withLength())
}
