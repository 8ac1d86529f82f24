package asm

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// stretch is a piece of machine code whose size depends on the layout.
type stretch struct {
	kind stretchKind
	cond isa.Cond
	// offset is that of the byte that stands in for it.
	offset, size int32
	// shift is how far it and the stretches before it move the code after it.
	shift int32
	// target is a branch's label.
	target int32
	// boundary and limit describe padding.
	boundary, limit int32
}

type stretchKind uint8

const (
	jump stretchKind = iota
	conditionalJump
	padding
)

const shortBranchSize = 2

func (s *stretch) largestSize() int32 {
	switch s.kind {
	case jump:
		return 5
	case conditionalJump:
		return 6
	}
	return s.limit
}

// end returns the final offset of the code after s.
func (s *stretch) end() int32 { return s.offset + 1 + s.shift }

func (a *Assembler) addStretch(s stretch) {
	s.offset = a.offset()
	a.stretches = append(a.stretches, s)
	a.bytes = append(a.bytes, 0)
}

func (a *Assembler) finalOffset(l label) int32 {
	if l.stretches == 0 {
		return l.offset
	}
	return l.offset + a.stretches[l.stretches-1].shift
}

func (a *Assembler) displacement(s *stretch) int32 {
	return a.finalOffset(a.labels[s.target]) - s.end()
}

// relaxationRounds bounds the search for the smallest layout. A chain of
// branches that push each other out of range needs a round for each link.
const relaxationRounds = 12

// sizeStretches starts with every branch short, and lengthens those that do not
// reach. If that does not settle soon, it keeps short only those that reach
// whatever the others' sizes, so the time is always linear.
func (a *Assembler) sizeStretches() error {
	for i := range a.stretches {
		s := &a.stretches[i]
		if s.kind != padding && (uint(s.target) >= uint(len(a.labels)) || a.labels[s.target].offset == object.NoLabel) {
			return fmt.Errorf("label %d is never defined", s.target)
		}
	}
	for range relaxationRounds {
		a.layOut()
		if !a.lengthenBranches() {
			return nil
		}
	}
	var shift int32
	for i := range a.stretches {
		shift += a.stretches[i].largestSize() - 1
		a.stretches[i].shift = shift
	}
	a.lengthenBranches()
	a.layOut()
	return nil
}

// layOut computes the padding and the shifts from the branches' sizes.
func (a *Assembler) layOut() {
	var shift int32
	for i := range a.stretches {
		s := &a.stretches[i]
		if s.kind == padding {
			if s.size = -(s.offset + shift) & (s.boundary - 1); s.size > s.limit {
				s.size = 0
			}
		}
		shift += s.size - 1
		s.shift = shift
	}
}

func (a *Assembler) lengthenBranches() (changed bool) {
	for i := range a.stretches {
		if s := &a.stretches[i]; s.kind != padding && s.size == shortBranchSize {
			if d := a.displacement(s); d != int32(int8(d)) {
				s.size, changed = s.largestSize(), true
			}
		}
	}
	return changed
}

// expandStretches returns the final code.
func (a *Assembler) expandStretches() []byte {
	code := make([]byte, 0, a.finalOffset(label{a.offset(), int32(len(a.stretches))}))
	done := int32(0)
	for i := range a.stretches {
		s := &a.stretches[i]
		code, done = append(code, a.bytes[done:s.offset]...), s.offset+1
		switch short := s.size == shortBranchSize; {
		case s.kind == padding:
			code = appendNops(code, int(s.size))
		case s.kind == jump && short:
			code = append(code, 0xeb, byte(a.displacement(s)))
		case s.kind == jump:
			code = binary.LittleEndian.AppendUint32(append(code, 0xe9), uint32(a.displacement(s)))
		case short:
			code = append(code, 0x70+byte(s.cond), byte(a.displacement(s)))
		default:
			code = binary.LittleEndian.AppendUint32(append(code, 0x0f, 0x80+byte(s.cond)), uint32(a.displacement(s)))
		}
	}
	return append(code, a.bytes[done:]...)
}

// nops holds, by length, the instructions that the processor manuals recommend
// for padding. The longest add prefixes, up to the three that decode at full speed.
var nops = [...]string{
	1:  "\x90",
	2:  "\x66\x90",
	3:  "\x0f\x1f\x00",
	4:  "\x0f\x1f\x40\x00",
	5:  "\x0f\x1f\x44\x00\x00",
	6:  "\x66\x0f\x1f\x44\x00\x00",
	7:  "\x0f\x1f\x80\x00\x00\x00\x00",
	8:  "\x0f\x1f\x84\x00\x00\x00\x00\x00",
	9:  "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
	10: "\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00",
	11: "\x66\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func appendNops(code []byte, count int) []byte {
	for count > 0 {
		nop := nops[min(count, len(nops)-1)]
		code, count = append(code, nop...), count-len(nop)
	}
	return code
}

// shifted returns a copy of a list that is in order of offset, with final offsets.
func shifted[T any](stretches []stretch, list []T, offsetOf func(*T) *int32) []T {
	list = slices.Clone(list)
	var shift int32
	for i := range list {
		offset := offsetOf(&list[i])
		for ; len(stretches) > 0 && stretches[0].offset < *offset; stretches = stretches[1:] {
			shift = stretches[0].shift
		}
		*offset += shift
	}
	return list
}
