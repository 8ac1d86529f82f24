package lift

// A helper is looked into by copying its instructions in front of the call.
// The call stays; of the copies, only those that give inputs outlive lifting.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// copied describes an instruction that was copied from a helper.
type copied struct {
	place Place
	// call is the one whose helper it comes from, or nil if that is a wrapper of the library's.
	call *ir.Value
	// isParameter marks the instruction that stands between an argument and its uses.
	isParameter bool
}

func (s *scan) openHelpers() {
	for v := range s.f.Values() {
		if helper := s.helper(v); helper != nil {
			s.open(v, helper)
		}
	}
}

func (s *scan) place(v *ir.Value) Place {
	if c, isCopy := s.copies[v]; isCopy {
		return c.place
	}
	return placeOf(v)
}

// open copies a helper. What a library's wrapper, such as std::sqrt, computes counts as written at the call.
func (s *scan) open(call *ir.Value, helper *function) {
	b, images := ir.Before(call), map[*ir.Value]*ir.Value{}
	record := func(v *ir.Value, c copied) {
		if helper.IsLibrary {
			c = copied{place: s.place(call), call: s.copies[call].call}
		}
		s.copies[v], s.copyOrder = c, append(s.copyOrder, v)
	}
	for i, parameter := range call.Callee().Params {
		if images[parameter] = call.Arg(i + 1); FormatOf(parameter.Type) != 0 && !helper.IsLibrary {
			images[parameter] = b.Unary(ir.OpFreeze, call.Arg(i+1))
			s.names[images[parameter]] = s.names[parameter]
			record(images[parameter], copied{call: call, isParameter: true})
		}
	}
	image := func(v *ir.Value) *ir.Value {
		if v.IsConstant() {
			return s.f.Import(v)
		}
		return images[v]
	}
	last := len(helper.body) - 1
	for _, v := range helper.body[:last] {
		clone := b.Repeat(v, image)
		if clone.Pos, images[v] = call.Pos, clone; !helper.IsLibrary {
			s.names[clone] = s.names[v]
		}
		record(clone, copied{place: placeOf(v), call: call})
		if inner := s.helper(clone); inner != nil {
			s.open(clone, inner)
		}
	}
	s.results[call] = image(helper.body[last].Arg(0))
}

// removeCopies leaves those that an input needs.
func (s *scan) removeCopies() {
	for _, v := range slices.Backward(s.copyOrder) {
		t := s.terms[v]
		if t != nil && t.Value == v && t.Kind != Input {
			t.Value = nil
		}
	}
	isNeeded := map[*ir.Value]bool{}
	for _, site := range s.sites {
		for _, input := range site.Inputs {
			isNeeded[input.Value] = true
		}
	}
	for _, v := range slices.Backward(s.copyOrder) {
		if v.NumUses() == 0 && !isNeeded[v] {
			v.Remove()
		}
	}
}
