package ir

// Builder makes instructions at one place. It does not fold them.
type Builder struct {
	*Func
	// Pos is given to each new instruction.
	Pos    Pos
	block  *Block
	before *Value
}

// AtEnd returns a builder that appends to a block that has no terminator yet.
func AtEnd(b *Block) Builder { return Builder{Func: b.Func, block: b} }

// Before returns a builder that inserts before v, with v's position.
func Before(v *Value) Builder {
	return Builder{Func: v.Block.Func, Pos: v.Pos, block: v.Block, before: v}
}

// At returns the builder with another source position.
func (b Builder) At(pos Pos) Builder {
	b.Pos = pos
	return b
}

// Block returns the block that it builds in.
func (b Builder) Block() *Block { return b.block }

// Place inserts an instruction that is in no block.
func (b Builder) Place(v *Value) *Value {
	b.block.insert(v, b.before)
	return v
}

// Emit makes any instruction.
func (b Builder) Emit(op Op, t Type, args ...*Value) *Value {
	v := b.NewValue(op, t, args...)
	v.Pos = b.Pos
	return b.Place(v)
}

// EmitAux makes any instruction that has an Aux.
func (b Builder) EmitAux(op Op, t Type, aux int64, args ...*Value) *Value {
	v := b.Emit(op, t, args...)
	v.Aux = aux
	return v
}

// Unary makes an operation whose type is its argument's.
func (b Builder) Unary(op Op, x *Value) *Value { return b.Emit(op, x.Type, x) }

// Binary makes an operation whose type is its first argument's.
func (b Builder) Binary(op Op, x, y *Value) *Value { return b.Emit(op, x.Type, x, y) }

// BinaryConst is Binary with an integer as the second argument.
func (b Builder) BinaryConst(op Op, x *Value, n int64) *Value {
	return b.Binary(op, x, b.Const(x.Type, n))
}

// Not flips every bit.
func (b Builder) Not(x *Value) *Value { return b.BinaryConst(OpXor, x, -1) }

// Neg negates an integer.
func (b Builder) Neg(x *Value) *Value { return b.Binary(OpSub, b.Const(x.Type, 0), x) }

// Compare makes an OpICmp or, for floats, an OpFCmp.
func (b Builder) Compare(cond Cond, x, y *Value) *Value {
	op := OpICmp
	if x.Type.IsFloat() {
		op = OpFCmp
	}
	return b.EmitAux(op, x.Type.WithElem(I1), int64(cond), x, y)
}

// Select chooses between two values.
func (b Builder) Select(cond, then, otherwise *Value) *Value {
	return b.Emit(OpSelect, then.Type, cond, then, otherwise)
}

// Resize truncates an integer, or widens it with extend (OpZExt or OpSExt), to type t.
func (b Builder) Resize(extend Op, t Type, x *Value) *Value {
	switch {
	case t == x.Type:
		return x
	case t.ElemBits() < x.Type.ElemBits():
		return b.Emit(OpTrunc, t, x)
	}
	return b.Emit(extend, t, x)
}

// Reinterpret gives x's bits another type of the same width, pointers included.
func (b Builder) Reinterpret(t Type, x *Value) *Value {
	switch {
	case t == x.Type:
		return x
	case x.Type.IsPtr():
		return b.Reinterpret(t, b.Emit(OpPtrToInt, x.Type.AsInt(), x))
	case t.IsPtr():
		return b.Emit(OpIntToPtr, t, b.Reinterpret(t.AsInt(), x))
	}
	return b.Emit(OpBitcast, t, x)
}

// Splat repeats a scalar in every lane.
func (b Builder) Splat(x *Value, lanes int) *Value {
	if x.Op == OpConst {
		return b.Const(x.Type.Vector(lanes), x.Aux)
	}
	return b.Emit(OpSplat, x.Type.Vector(lanes), x)
}

// Extract reads one lane.
func (b Builder) Extract(vector *Value, lane int) *Value {
	return b.Emit(OpExtract, vector.Type.Elem(), vector, b.Const(I64, int64(lane)))
}

// Insert replaces one lane.
func (b Builder) Insert(vector, element *Value, lane int) *Value {
	return b.Emit(OpInsert, vector.Type, vector, element, b.Const(I64, int64(lane)))
}

// LaneRange returns a shuffle mask of count lanes that counts up from first.
func LaneRange(first, count int) []int32 {
	mask := make([]int32, count)
	for i := range mask {
		mask[i] = int32(first + i)
	}
	return mask
}

// Shuffle picks lanes from two vectors. It keeps the mask.
func (b Builder) Shuffle(x, y *Value, mask []int32) *Value {
	v := b.Emit(OpShuffle, x.Type.Vector(len(mask)), x, y)
	v.detail = mask
	return v
}

// Reduce combines a vector's lanes.
func (b Builder) Reduce(op Op, vector *Value) *Value {
	return b.EmitAux(OpReduce, vector.Type.Elem(), int64(op), vector)
}

// Alloca reserves stack space. It goes in the entry block, wherever b is.
func (b Builder) Alloca(size, align int64) *Value {
	v := b.NewValue(OpAlloca, Ptr)
	v.Aux, v.Pos = size, b.Pos
	v.SetAlign(align)
	b.Entry().insert(v, b.Entry().first)
	return v
}

// Offset adds a constant to a pointer, within its object.
func (b Builder) Offset(pointer *Value, bytes int64) *Value {
	switch {
	case bytes == 0:
		return pointer
	case pointer.Op == OpAddr:
		return b.Addr(pointer.Symbol(), pointer.Aux+bytes)
	}
	return b.Binary(OpPtrAdd, pointer, b.Const(pointer.Type.AsInt(), bytes)).WithFlags(InBounds)
}

// ThreadAddr gives the address of the running thread's copy of a variable.
func (b Builder) ThreadAddr(symbol *Symbol) *Value {
	v := b.Emit(OpThreadAddr, Ptr)
	v.detail = symbol
	return v
}

// Load reads memory.
func (b Builder) Load(t Type, address *Value, align int64) *Value {
	v := b.Emit(OpLoad, t, address)
	v.SetAlign(align)
	return v
}

// Store writes memory.
func (b Builder) Store(address, value *Value, align int64) *Value {
	v := b.Emit(OpStore, Void, address, value)
	v.SetAlign(align)
	return v
}

// Call makes an OpCall, whose args start with the callee, an OpIntrinsic or an OpAsm.
func (b Builder) Call(op Op, call *Call, args ...*Value) *Value {
	v := b.Emit(op, call.Sig.ResultType(), args...)
	v.detail = call
	return v
}

// CallLibrary calls a function of the C library or compiler runtime.
func (b Builder) CallLibrary(name string, attrs Attrs, result Type, args ...*Value) *Value {
	types := make([]Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type
	}
	sig := NewSignature(result, types...)
	callee := b.Addr(b.Module.LibraryFunc(name, sig), 0)
	return b.Call(OpCall, &Call{Sig: sig, Attrs: attrs | NoUnwind | WillReturn}, append([]*Value{callee}, args...)...)
}

// Result reads result i of a call, which is the call itself unless that is a Tuple.
func (b Builder) Result(call *Value, i int) *Value {
	if call.Type != Tuple {
		return call
	}
	return b.EmitAux(OpResult, call.Call().Sig.Results[i].Type, int64(i), call)
}

// Jump ends the block with an edge to another.
func (b Builder) Jump(to *Block) *Value {
	b.block.AddSucc(to)
	return b.Emit(OpJump, Void)
}

// Branch ends the block with a choice of two.
func (b Builder) Branch(cond *Value, then, otherwise *Block) *Value {
	b.block.AddSucc(then)
	b.block.AddSucc(otherwise)
	return b.Emit(OpBranch, Void, cond)
}

// Switch ends the block with a switch, to which Block.AddCase adds.
func (b Builder) Switch(x *Value, otherwise *Block) *Value {
	b.block.AddSucc(otherwise)
	v := b.Emit(OpSwitch, Void, x)
	v.detail = []int64(nil)
	return v
}

// Invoke ends the block with a call that may unwind. Its args start with the callee.
func (b Builder) Invoke(call *Call, normal, unwind *Block, args ...*Value) *Value {
	b.block.AddSucc(normal)
	b.block.AddSucc(unwind)
	v := b.Emit(OpInvoke, Tuple, args...)
	v.detail = call
	return v
}

// Return ends the function.
func (b Builder) Return(results ...*Value) *Value { return b.Emit(OpReturn, Void, results...) }
