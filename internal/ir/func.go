package ir

import "iter"

// Func is a function's signature and, unless it is a declaration, its body.
type Func struct {
	Symbol *Symbol
	Module *Module
	Sig    *Signature
	Attrs  Attrs
	Params []*Value
	// Blocks starts with the entry, which has no predecessors. The order of
	// the rest means nothing.
	Blocks []*Block
	// Personality is the routine that unwinds through its invokes.
	Personality *Symbol
	// Subprogram describes its source, if that is known.
	Subprogram *Subprogram
	// Positions is indexed by Pos.
	Positions []Position
	// Cache belongs to package analysis.
	Cache any

	constants constants
	floating  []*Value
	names     map[*Value]string
	numValues ValueID
	numBlocks BlockID
	shape     uint32
	hasBody   bool

	// Constants and parameters lie apart from instructions, since they never move.
	values, fixed store[Value]
	uses          store[Use]
	blocks        store[Block]
}

// Name returns the function's symbol name.
func (f *Func) Name() string { return f.Symbol.Name }

// IsDeclaration reports whether the function has no body. Other goroutines may ask while the body is edited.
func (f *Func) IsDeclaration() bool { return !f.hasBody }

// Entry returns the first block.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// NumValues returns a bound on value IDs.
func (f *Func) NumValues() int { return int(f.numValues) }

// NumBlocks returns a bound on block IDs.
func (f *Func) NumBlocks() int { return int(f.numBlocks) }

// Shape returns a number that changes whenever the control-flow graph does.
func (f *Func) Shape() uint32 { return f.shape }

// StartBody gives a declaration its parameters and an entry block.
func (f *Func) StartBody() *Block {
	f.Params = make([]*Value, len(f.Sig.Params))
	for i, p := range f.Sig.Params {
		f.Params[i] = f.NewParam(i, p.Type)
	}
	return f.NewBlock()
}

// NewParam makes a value for parameter i. The caller stores it in Params.
func (f *Func) NewParam(i int, t Type) *Value {
	v := f.NewValue(OpParam, t)
	v.Aux = int64(i)
	return v
}

// DropBody turns f into a declaration and frees its instructions.
func (f *Func) DropBody() {
	*f = Func{Symbol: f.Symbol, Module: f.Module, Sig: f.Sig, Attrs: f.Attrs}
}

// NewBlock appends an empty block.
func (f *Func) NewBlock() *Block {
	b := &f.blocks.cut(1, f.NumBlocks())[0]
	b.ID, b.Func = f.numBlocks, f
	b.Preds, b.Succs = b.predStore[:0], b.succStore[:0]
	if f.numBlocks++; !f.hasBody {
		f.hasBody = true
	}
	f.shape++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue makes an instruction that is in no block yet. Most code wants a Builder.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	var v *Value
	if op.IsFloating() {
		v = &f.fixed.cut(1, len(f.floating))[0]
	} else {
		v = &f.values.cut(1, f.NumValues())[0]
	}
	v.ID, v.Op, v.Type = f.numValues, op, t
	f.numValues++
	if len(args) > 0 {
		v.args = f.newUses(len(args))
		for i, arg := range args {
			u := &v.args[i]
			u.user, u.index = v, int32(i)
			u.link(arg)
		}
	}
	return v
}

func (f *Func) newUses(n int) []Use { return f.uses.cut(n, f.NumValues()) }

// Values yields every instruction, as Block.Values does, of the blocks that
// exist when it starts.
func (f *Func) Values() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, b := range f.Blocks {
			for v := range b.Values() {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// Constants returns the constants made so far, used or not.
func (f *Func) Constants() []*Value { return f.floating }

// SetValueName records the user's name for a value. Names only serve output.
func (f *Func) SetValueName(v *Value, name string) {
	if f.names == nil {
		f.names = map[*Value]string{}
	}
	f.names[v] = name
}

// ValueName returns the user's name for a value, or "".
func (f *Func) ValueName(v *Value) string { return f.names[v] }
