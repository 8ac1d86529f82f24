package ptx

import "github.com/whet-compiler/whet/internal/ir"

// expectOperands checks how many the instruction has.
func (t *translator) expectOperands(count int) {
	if len(t.operands) != count {
		t.fail(t.name.offset, "whet expects %d operands for %s, not %d", count, t.spelling, len(t.operands))
	}
}

// sources reads the operands after the destination, whose types are given by
// letters: t the instruction's, d its destination's, u .u32, p .pred, and w the
// instruction's or, with .wide, twice that.
func (t *translator) sources(letters string) []*ir.Value {
	t.expectOperands(1 + len(letters))
	values := make([]*ir.Value, len(letters))
	for i, letter := range letters {
		values[i] = t.read(t.operands[1+i], t.typeOfLetter(letter))
	}
	return values
}

func (t *translator) typeOfLetter(letter rune) dataType {
	switch {
	case letter == 'd':
		return t.types[0]
	case letter == 'u':
		return u32
	case letter == 'p':
		return pred
	case letter == 'w' && t.typ.bits() < 64 && t.has(".wide"):
		return t.typ.doubled()
	}
	return t.typ
}

// read gives an operand's value. Of a wider register, it takes the low bits.
func (t *translator) read(from operand, as dataType) *ir.Value {
	switch from.kind {
	case integer, single, double:
		return t.b.Const(as.ir(), t.literalBits(from, as))
	case bracketed, group, pair:
		t.fail(from.offset, "expected a register or a number")
	}
	value := t.valueOf(from, as)
	if value.Type.Bits() < as.bits() || (value.Type == ir.I1) != (as == pred) || from.negated && as != pred {
		t.fail(from.offset, "%s does not hold a %s", from.name, dataTypes[as].name)
	}
	if from.negated {
		return t.b.Not(value)
	}
	return t.resize(ir.OpZExt, as.ir(), value)
}

// resize changes a value's width and type, keeping its low bits.
func (t *translator) resize(extension ir.Op, to ir.Type, value *ir.Value) *ir.Value {
	if value.Type == to {
		return value
	}
	return t.b.Reinterpret(to, t.b.Resize(extension, to.AsInt(), t.b.Reinterpret(value.Type.AsInt(), value)))
}

// valueOf gives what a register holds, or the address of anything else.
func (t *translator) valueOf(name operand, as dataType) *ir.Value {
	v, index := t.scope.find(name.name)
	var value *ir.Value
	if v != nil && v.space == registerSpace {
		value = t.load(v, index)
	} else if special := specialRegisters[name.name]; v == nil && special != nil {
		value = special(t.b)
	} else {
		if as.bits() < 64 && (v == nil || v.space != sharedSpace) {
			t.addressOf(name)
			t.refuse(name.offset, "a short address outside shared memory")
		}
		value = t.b.Reinterpret(ir.I64, t.addressOf(name))
	}
	if name.value == 0 {
		return value
	} else if !value.Type.IsInt() {
		t.fail(name.offset, "%s does not hold an integer", name.name)
	}
	return t.b.BinaryConst(ir.OpAdd, value, name.value)
}

// addressOf gives the address of a variable or a function.
func (t *translator) addressOf(name operand) *ir.Value {
	if v, _ := t.scope.find(name.name); v != nil && (v.space == parameterSpace || v.space == localSpace) {
		return t.slot(v, 0)
	}
	return t.b.Addr(t.symbol(t.scope, name), 0)
}

func (t *translator) load(v *variable, index int64) *ir.Value {
	return t.b.Load(v.typ.ir(), t.slot(v, index), v.align)
}

func (t *translator) store(v *variable, index int64, value *ir.Value) {
	t.b.Store(t.slot(v, index), t.b.Reinterpret(v.typ.ir(), value), v.align)
}

// write sets a register. It fills a wider one with the given extension.
func (t *translator) write(to operand, value *ir.Value, extension ir.Op) {
	if to.kind == named && to.name == "_" {
		return
	}
	v, index := t.scope.find(to.name)
	switch {
	case to.kind != named || to.negated || to.value != 0 || v != nil && v.space != registerSpace:
		t.fail(to.offset, "expected a register")
	case v == nil:
		t.fail(to.offset, "%s is not declared", to.name)
	case v.typ.bits() < value.Type.Bits() || (v.typ == pred) != (value.Type == ir.I1):
		t.fail(to.offset, "%s cannot hold the result of %s", to.name, t.spelling)
	}
	t.store(v, index, t.resize(extension, v.typ.ir(), value))
}

// setResult writes the first operand.
func (t *translator) setResult(value *ir.Value) { t.write(t.operands[0], value, ir.OpZExt) }

// setResults writes the first operand, and its partner after a bar if it has one.
func (t *translator) setResults(first, second *ir.Value) {
	if to := t.operands[0]; to.kind == pair {
		t.write(to.parts[0], first, ir.OpZExt)
		t.write(to.parts[1], second, ir.OpZExt)
	} else {
		t.setResult(first)
	}
}

// immediate gives an operand that must be a whole number.
func (t *translator) immediate(literal operand) int64 {
	if literal.kind != integer {
		t.fail(literal.offset, "expected a whole number")
	}
	return literal.value
}

// move is mov, which also packs and unpacks.
func move(t *translator) {
	t.expectOperands(2)
	to, from := t.operands[0], t.operands[1]
	switch {
	case to.kind == group:
		whole, part := t.read(from, t.typ), t.partType(to)
		for i, register := range to.parts {
			t.write(register, t.field(whole, i*part.bits(), part.ir()), ir.OpZExt)
		}
	case from.kind == group:
		parts := make([]*ir.Value, len(from.parts))
		partType := t.partType(from)
		for i, part := range from.parts {
			parts[i] = t.read(part, partType)
		}
		t.setResult(t.pack(parts...))
	default:
		t.setResult(t.read(from, t.typ))
	}
}

func (t *translator) partType(vector operand) dataType {
	for part := b8; bitTypes.has(t.typ) && part < t.typ; part++ {
		if part.bits()*len(vector.parts) == t.typ.bits() {
			return part
		}
	}
	t.fail(vector.offset, "%s cannot have %d parts", t.spelling, len(vector.parts))
	return noType
}

// field takes a value out of an integer, starting at a bit.
func (t *translator) field(whole *ir.Value, start int, part ir.Type) *ir.Value {
	return t.resize(ir.OpZExt, part, t.b.BinaryConst(ir.OpLShr, whole, int64(start)))
}

// pack joins values of one type into an integer, lowest first.
func (t *translator) pack(parts ...*ir.Value) *ir.Value {
	width := parts[0].Type.Bits()
	whole := t.resize(ir.OpZExt, ir.Int(width*len(parts)), parts[0])
	for i, part := range parts[1:] {
		shifted := t.b.BinaryConst(ir.OpShl, t.resize(ir.OpZExt, whole.Type, part), int64((i+1)*width))
		whole = t.b.Binary(ir.OpOr, whole, shifted)
	}
	return whole
}
