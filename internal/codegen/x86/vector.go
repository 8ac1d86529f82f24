package x86

import "github.com/whet-compiler/whet/internal/ir"

// selectVector emits an instruction that takes or gives a vector.
func (s *selector) selectVector(v *ir.Value) {
	switch v.Op {
	case ir.OpLoad:
		s.load(s.define(v), v.Type, s.address(v.Arg(0), 0))
	case ir.OpStore:
		s.store(s.address(v.Arg(0), 0), v.Arg(1).Type, s.use(v.Arg(1)))
	default:
		s.illegal(v)
	}
}
