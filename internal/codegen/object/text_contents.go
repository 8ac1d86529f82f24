package object

import (
	"cmp"
	"fmt"
	"slices"
)

// writeContents writes the directives for data.
func (s *section) writeContents(c *contents) {
	done := 0
	for i := range c.fields {
		f := &c.fields[i]
		s.writeBytes(c.bytes[done:f.at])
		done = f.at
		switch {
		case f.target == noSymbol:
			s.write("\t.zero\t")
			s.writeNumber(f.size)
			s.write("\n")
		case f.size == 4:
			s.write("\t.long\t")
			s.writeExpression(f)
		default:
			s.write("\t.quad\t")
			s.writeExpression(f)
		}
	}
	s.writeBytes(c.bytes[done:])
}

// writeExpression ends a line with a field's value.
func (s *section) writeExpression(f *field) {
	s.writeName(f.target)
	if f.base == here {
		s.write("-.")
	} else if f.base != noSymbol {
		s.write("-")
		s.writeName(f.base)
	}
	if f.addend > 0 {
		s.write("+")
	}
	if f.addend != 0 {
		s.writeNumber(f.addend)
	}
	s.write("\n")
}

// writeBytes writes a string if the bytes are mostly text, and numbers if not.
func (s *section) writeBytes(bytes []byte) {
	printable := 0
	for _, c := range bytes {
		if isPrintable(c) {
			printable++
		}
	}
	if 3*printable >= 2*len(bytes) {
		for line := range slices.Chunk(bytes, 96) {
			s.bytes = append(appendString(append(s.bytes, "\t.ascii\t"...), line), '\n')
		}
		return
	}
	for line := range slices.Chunk(bytes, 16) {
		separator := "\t.byte\t"
		for _, c := range line {
			s.write(separator)
			s.writeNumber(int64(c))
			separator = ","
		}
		s.write("\n")
	}
}

// insertion is something to put at an offset of a function's text: an entry of
// one of its lists.
type insertion struct {
	offset int32
	list   uint8
	index  int
}

// The lists, in the order in which their entries go at one offset.
const (
	frameList = iota
	labelList
	lineList
	nameList
)

// writeBody writes the instructions, with names, labels and directives in place.
func (p *placement) writeBody(s *section, relocations []relocation, h handlers) {
	s.write("\t.cfi_startproc\n")
	if h.table != noSymbol {
		s.writeDirective(fmt.Sprintf(".cfi_personality %#x,", encodingIndirect), h.personality, "\n")
		s.writeDirective(fmt.Sprintf(".cfi_lsda %#x,", encodingRelative), h.table, "\n")
	}
	done := int32(0)
	for _, in := range p.insertions() {
		s.bytes, done = append(s.bytes, p.code.Bytes[done:in.offset]...), in.offset
		switch in.list {
		case frameList:
			s.bytes = p.code.Frame[in.index].appendDirective(s.bytes)
		case labelList:
			s.writeLabel(symbolID(in.index))
		case lineList:
			position := &p.code.Positions[p.code.Lines[in.index].Pos]
			s.bytes = fmt.Appendf(s.bytes, "\t.loc\t%d %d %d\n", p.debug.fileNumber(position.File), position.Line, position.Column)
		case nameList:
			s.writeName(relocations[in.index].target)
		}
	}
	s.bytes = append(s.bytes, p.code.Bytes[done:]...)
	s.write("\t.cfi_endproc\n")
}

func (p *placement) insertions() []insertion {
	var all []insertion
	for i, step := range p.code.Frame {
		all = append(all, insertion{step.Offset, frameList, i})
	}
	for offset, id := range p.points {
		all = append(all, insertion{offset, labelList, int(id)})
	}
	for i, line := range p.code.Lines {
		all = append(all, insertion{line.Offset, lineList, i})
	}
	for i, r := range p.code.Relocations {
		all = append(all, insertion{r.Offset, nameList, i})
	}
	slices.SortFunc(all, func(a, b insertion) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.list, b.list), cmp.Compare(a.index, b.index))
	})
	return all
}
