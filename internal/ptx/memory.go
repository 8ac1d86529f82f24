package ptx

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

var (
	spaces = map[string]string{
		".global": globalSpace, ".const": constantSpace, ".local": localSpace, ".shared": sharedSpace, ".shared::cta": sharedSpace,
		".param": parameterSpace, ".param::entry": parameterSpace, ".param::func": parameterSpace,
	}
	orderings     = map[string]ir.Ordering{".relaxed": ir.Relaxed, ".acquire": ir.Acquire, ".release": ir.Release, ".acq_rel": ir.AcqRel}
	vectorLengths = map[string]int{".v2": 2, ".v4": 4, ".v8": 8}
)

// ignoreCaches passes over what says how far an access must travel, since memory here is coherent.
func (t *translator) ignoreCaches() {
	t.has(".nc", ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt", ".weak", ".cta", ".gpu", ".sys", ".L1", ".L2")
	for _, modifier := range t.modifiers {
		if strings.HasPrefix(modifier.text, ".L1::") || strings.HasPrefix(modifier.text, ".L2::") {
			t.has(modifier.text)
		}
	}
}

// address gives the pointer that an operand in brackets means.
func (t *translator) address(in operand) *ir.Value {
	if in.kind != bracketed {
		t.fail(in.offset, "expected an address in brackets")
	}
	space, _ := choice(t, spaces)
	var base *ir.Value
	if v, index := t.scope.find(in.name); in.name == "" {
		base = t.pointerInto(space, t.b.Zero(ir.I64))
	} else if v != nil && v.space == registerSpace {
		base = t.pointerInto(space, t.load(v, index))
	} else {
		base = t.addressOf(in)
	}
	return t.displace(base, in.value)
}

// displace is not Builder.Offset, since a compiler may leave the base outside its object.
func (t *translator) displace(pointer *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return pointer
	}
	return t.b.Binary(ir.OpPtrAdd, pointer, t.b.Const(ir.I64, bytes))
}

// pointerInto makes a pointer of an address in a state space. All are the host's
// addresses, but of shared memory only the lower half need be given.
func (t *translator) pointerInto(space string, address *ir.Value) *ir.Value {
	if address.Type != ir.I64 && (address.Type != ir.I32 || space != sharedSpace) {
		t.refuse(t.name.offset, "an address of type "+address.Type.String()+" in "+t.spelling)
	}
	pointer := t.b.Reinterpret(ir.Ptr, t.b.Resize(ir.OpZExt, ir.I64, address))
	if space == sharedSpace {
		return t.b.Unary(ir.OpFreeze, pointer) // which marks it for resolveShared
	}
	return pointer
}

// convertAddress changes no bits of a whole address, but tells recoverPointers that it is one.
func convertAddress(t *translator) {
	space := requiredChoice(t, spaces)
	if t.has(".to") {
		space = ""
	}
	t.setResult(t.b.Reinterpret(ir.I64, t.pointerInto(space, t.sources("t")[0])))
}

// accessParts pairs each register of a load or store with its address.
func (t *translator) accessParts(addressAt, valueAt int, access func(address *ir.Value, part operand) *ir.Value) {
	t.ignoreCaches()
	order, _ := choice(t, orderings)
	length, isVector := choice(t, vectorLengths)
	isVolatile := t.has(".volatile", ".mmio")
	choice(t, spaces)
	t.checkModifiers()
	t.expectOperands(2)
	value := t.operands[valueAt]
	parts := value.parts
	if value.kind != group {
		parts = []operand{value}
	}
	if len(parts) != max(1, length) {
		t.fail(value.offset, "%s moves %d values, not %d", t.spelling, max(1, length), len(parts))
	}
	address := t.address(t.operands[addressAt])
	for i, part := range parts {
		if isVector && part.name == "_" {
			continue
		}
		v := access(t.displace(address, int64(i)*t.typ.ir().Size()), part)
		if v.Order = order; isVolatile {
			v.Flags |= ir.Volatile
		}
	}
}

func load(t *translator) {
	t.accessParts(1, 0, func(address *ir.Value, to operand) *ir.Value {
		value := t.b.Load(t.typ.ir(), address, t.typ.ir().Size())
		t.write(to, value, t.typ.extension())
		return value
	})
}

func store(t *translator) {
	t.accessParts(0, 1, func(address *ir.Value, from operand) *ir.Value {
		return t.b.Store(address, t.read(from, t.typ), t.typ.ir().Size())
	})
}

// combiners gives the signed and the unsigned operation that a modifier of an atomic or a reduction names.
var combiners = map[string][2]ir.Op{
	".add": {ir.OpAdd, ir.OpAdd}, ".and": {ir.OpAnd, ir.OpAnd}, ".or": {ir.OpOr, ir.OpOr}, ".xor": {ir.OpXor, ir.OpXor},
	".min": {ir.OpSMin, ir.OpUMin}, ".max": {ir.OpSMax, ir.OpUMax},
}

func (t *translator) combiner() ir.Op {
	ops := requiredChoice(t, combiners)
	return t.typ.bySign(ops[0], ops[1])
}

func atomicExchange(t *translator) { t.setResult(t.atomic(1)) }

func atomicUpdate(t *translator) { t.atomic(0) }

// atomic changes the memory whose address is the operand at an index, and gives what it held.
func (t *translator) atomic(at int) *ir.Value {
	t.ignoreCaches()
	t.has(".noftz")
	order, _ := choice(t, orderings)
	access := func(op, combiner ir.Op, args ...*ir.Value) *ir.Value {
		v := t.b.EmitAux(op, args[1].Type, int64(combiner), args...)
		v.Order = max(order, ir.Relaxed)
		v.SetAlign(v.Type.Size())
		return v
	}
	isInteger := !allFloats.has(t.typ)
	if isInteger && t.has(".cas") {
		t.expectOperands(at + 3)
		return access(ir.OpCmpXchg, 0, t.address(t.operands[at]), t.read(t.operands[at+1], t.typ), t.read(t.operands[at+2], t.typ))
	}
	t.expectOperands(at + 2)
	address, value := t.address(t.operands[at]), t.read(t.operands[at+1], t.typ)
	switch update := t.compoundUpdate(value); {
	case update != nil:
		// The first guess is 0. A wrong one changes nothing, and tells the right one.
		retry, done := t.b.NewBlock(), t.b.NewBlock()
		t.fallInto(retry)
		guess := retry.NewPhi(value.Type)
		held := access(ir.OpCmpXchg, 0, address, guess, update(guess))
		t.b.Branch(t.b.Compare(ir.EQ, held, guess), done, retry)
		guess.AddArg(t.b.Zero(value.Type))
		guess.AddArg(held)
		t.enter(done)
		return held
	case isInteger && t.has(".exch"):
		return access(ir.OpAtomicRMW, ir.OpInvalid, address, value)
	case isInteger:
		return access(ir.OpAtomicRMW, t.combiner(), address, value)
	case !t.has(".add"):
		t.unsupported()
	}
	return access(ir.OpAtomicRMW, ir.OpFAdd, address, value)
}

// compoundUpdate returns how an atomic changes the old value, if no one operation does that.
func (t *translator) compoundUpdate(value *ir.Value) func(old *ir.Value) *ir.Value {
	switch {
	case t.typ == u32 && t.has(".inc"):
		return func(old *ir.Value) *ir.Value {
			return t.b.Select(t.b.Compare(ir.UGE, old, value), t.b.Zero(ir.I32), t.b.BinaryConst(ir.OpAdd, old, 1))
		}
	case t.typ == u32 && t.has(".dec"):
		return func(old *ir.Value) *ir.Value { return t.b.Binary(ir.OpUMin, t.b.BinaryConst(ir.OpSub, old, 1), value) }
	case t.typ == f16x2 && t.has(".add"):
		return func(old *ir.Value) *ir.Value {
			sum := func(index int) *ir.Value { return plain(ir.OpFAdd)(t, t.halvesAt(index, []*ir.Value{old, value})) }
			return t.pack(sum(0), sum(1))
		}
	}
	return nil
}

func fence(t *translator) {
	t.expectOperands(0)
	t.ignoreCaches()
	t.has(".gl", ".sc", ".acq_rel", ".acquire", ".release")
	t.b.Emit(ir.OpFence, ir.Void).Order = ir.SeqCst
}

// hint is an instruction that only bears on speed.
func hint(t *translator) {
	t.ignoreCaches()
	t.has(".mask")
	choice(t, spaces)
}
