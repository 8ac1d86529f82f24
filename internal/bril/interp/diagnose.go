package interp

import "github.com/whet-compiler/whet/internal/bril"

// diagnose says why the current instruction cannot be done.
func (m *machine) diagnose() error {
	in := m.source()
	if in.Op == bril.OpGet {
		return m.failf("get without corresponding set for %s", in.Dest)
	}
	signature, _ := in.Op.Signature()
	for i, name := range in.Reads() {
		switch x, t := m.variable(name), signature.Args[i]; {
		case x.tag == 0:
			return m.undefined(name)
		case t == bril.TypeVariable || x.tag&kindsOf(t) != 0:
		case t.IsPointer():
			return m.failf("%s argument %d must be a Pointer", in.Op, i)
		default:
			return m.failf("%s argument %d must be a %s", in.Op, i, t)
		}
	}
	switch first := m.variable(in.Args[0]); in.Op {
	case bril.OpDiv:
		return m.failf("division by zero")
	case bril.OpInt2Char:
		return m.failf("value %d cannot be converted to char", first.int())
	default:
		return m.diagnoseAccess(in, first)
	}
}

func (m *machine) diagnoseAccess(in *bril.Instr, pointer value) error {
	region := m.heap.regionOf(pointer)
	switch {
	case in.Op == bril.OpFree:
		return m.failf("Tried to free illegal memory location base: %d, offset: %d. Offset must be 0.", pointer.tag.serial(), pointer.int())
	case in.Op == bril.OpStore && region != nil && m.variable(in.Args[1]).tag&region.kinds == 0:
		return m.failf("store argument 1 must be a %s", m.origins[region.allocatedAt].instr.Type.Element())
	case region == nil || pointer.bits >= uint64(len(region.cells)):
		return m.failf("Uninitialized heap location %d and/or illegal offset %d", pointer.tag.serial(), pointer.int())
	}
	return m.failf("Pointer %s points to uninitialized data", in.Args[0])
}

func (m *machine) diagnoseArguments(site *callSite) error {
	for i, arg := range site.args {
		switch x := m.frame()[arg.slot]; {
		case x.tag == 0:
			return m.undefined(m.source().Args[i])
		case arg.kinds == 0:
			return m.failf("unknown type %s", site.callee.Params[i].Type)
		case x.tag&arg.kinds == 0:
			return m.failf("function argument type mismatch")
		}
	}
	panic("the interpreter stopped at a call that is in order")
}

// diagnoseResult says why the current call cannot take what its callee returned.
func (m *machine) diagnoseResult(result value) error {
	call, callee := m.source(), m.calls[m.code[m.pc].a].callee
	switch {
	case call.Dest == "" && result.tag != 0:
		return m.failf("unexpected value returned without destination")
	case call.Dest != "" && call.Type == bril.Void:
		return m.failf("function call must include a type if it has a destination")
	case result.tag == 0 && callee.Type != bril.Void:
		return m.failf("non-void function (type: %s) doesn't return anything", callee.Type)
	case result.tag != 0 && result.tag&kindsOf(call.Type) == 0:
		return m.failf("type of value returned by function does not match destination type")
	case callee.Type == bril.Void:
		return m.failf("function with void return type used in value call")
	}
	return m.failf("type of value returned by function does not match declaration")
}
