package ptx

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

func (t *translator) labelAt(name operand) *instruction {
	label := t.scope.findLabel(name.name)
	if name.kind != named || label == nil {
		t.fail(name.offset, "expected a label of this function")
	}
	return label
}

func branch(t *translator) {
	t.has(".uni")
	t.expectOperands(1)
	t.b.Jump(t.blockOf(t.labelAt(t.operands[0])))
	t.afterTerminator()
}

func branchByIndex(t *translator) {
	t.has(".idx", ".uni")
	t.expectOperands(2)
	index, outOfRange := t.read(t.operands[0], u32), t.b.NewBlock()
	t.b.Switch(index, outOfRange)
	for i, target := range t.labelAt(t.operands[1]).operands {
		t.b.Block().AddCase(int64(i), t.blockOf(t.labelAt(target)))
	}
	t.enter(outOfRange)
	trap(t)
}

func trap(t *translator) {
	t.b.Emit(ir.OpTrap, ir.Void)
	t.afterTerminator()
}

func ret(t *translator) {
	t.has(".uni")
	t.expectOperands(0)
	t.leave()
	t.afterTerminator()
}

func exit(t *translator) {
	if !t.current.isKernel {
		t.refuse(t.name.offset, "exit in a called function")
	}
	ret(t)
}

// receiveParameters is the callee's side of what signature describes.
func (t *translator) receiveParameters() {
	values := t.b.Params
	for _, v := range t.current.parameters {
		if v.isArray {
			t.slots[slotKey{variable: v}] = values[0]
		} else {
			t.store(v, 0, values[0])
		}
		values = values[1:]
	}
	for _, v := range t.current.results {
		if v.isArray {
			t.slots[slotKey{variable: v}], values = values[0], values[1:]
		}
	}
}

func (t *translator) loadBits(v *variable, index int64) *ir.Value {
	return t.b.Reinterpret(v.typ.ir().AsInt(), t.load(v, index))
}

func (t *translator) leave() {
	var results []*ir.Value
	for _, v := range t.current.results {
		if !v.isArray {
			results = append(results, t.loadBits(v, 0))
		}
	}
	t.b.Return(results...)
}

// passed takes a list in parentheses off the front of a call's operands, if there is one.
func (t *translator) passed(operands *[]operand) (variables []*variable, indices []int64) {
	if len(*operands) == 0 || (*operands)[0].kind != group {
		return nil, nil
	}
	for _, part := range (*operands)[0].parts {
		v, index := t.scope.find(part.name)
		if v == nil || v.space != parameterSpace && v.space != registerSpace {
			t.refuse(part.offset, "an argument that is neither a parameter nor a register")
		}
		variables, indices = append(variables, v), append(indices, index)
	}
	*operands = (*operands)[1:]
	return variables, indices
}

func call(t *translator) {
	t.has(".uni")
	rest := t.operands
	results, resultIndices := t.passed(&rest)
	if len(rest) == 0 || rest[0].kind != named {
		t.fail(t.name.offset, "this call names no function")
	}
	name, rest := rest[0], rest[1:]
	parameters, indices := t.passed(&rest)
	callee, sig := t.callee(name, signature(parameters, results))
	args := []*ir.Value{callee}
	for i, v := range parameters {
		if v.isArray {
			args = append(args, t.slot(v, 0))
		} else {
			args = append(args, t.b.Reinterpret(sig.Params[i].Type, t.loadBits(v, indices[i])))
		}
	}
	for _, v := range results {
		if v.isArray {
			args = append(args, t.slot(v, 0))
		}
	}
	made := t.b.Call(ir.OpCall, &ir.Call{Sig: sig, Attrs: ir.NoUnwind}, args...)
	values := make([]*ir.Value, len(sig.Results))
	for i := range values {
		values[i] = t.b.Result(made, i)
	}
	for i, v := range results {
		if !v.isArray {
			t.store(v, resultIndices[i], values[0])
			values = values[1:]
		}
	}
}

// callee gives what a call goes to, and with what signature, given the one that its arguments suggest.
func (t *translator) callee(name operand, suggested *ir.Signature) (*ir.Value, *ir.Signature) {
	if v, _ := t.scope.find(name.name); v != nil {
		return t.b.Reinterpret(ir.Ptr, t.read(name, u64)), suggested
	}
	symbol := t.function(name.name, name.offset)
	sig := symbol.Func.Sig
	if symbol.Section != "" || !passesSameBits(sig.Params, suggested.Params) || !passesSameBits(sig.Results, suggested.Results) {
		t.fail(name.offset, "%s cannot be called with these arguments", name.name)
	}
	return t.b.Addr(symbol, 0), sig
}

// passesSameBits lets a call give integers for the pointers of a system call.
func passesSameBits(declared, given []ir.Param) bool {
	return slices.EqualFunc(declared, given, func(d, g ir.Param) bool {
		return (d.Type == g.Type || d.Type == ir.Ptr && g.Type == ir.I64) && d.Attrs == g.Attrs && d.Size == g.Size
	})
}
