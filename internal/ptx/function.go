package ptx

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/memory"
)

// maxFrameSize is the most local memory that a thread may have.
const maxFrameSize = 512 << 10

// translator turns one function into IR. Registers, parameters and frames all
// start as stack slots.
type translator struct {
	*linker
	b       ir.Builder
	current *function
	slots   map[slotKey]*ir.Value
	blocks  map[*instruction]*ir.Block
	place   location
	// carry is the register behind the .cc instructions.
	carry variable

	// The rest describes the instruction in hand.
	*instruction
	// typ is its last type, which is that of its sources.
	typ dataType
	// understood has a bit for each modifier that has had its effect.
	understood uint64
}

type slotKey struct {
	variable *variable
	index    int64
}

func (l *linker) translateBody(source *function) {
	f := l.functions[source.name.text].Func
	t := &translator{
		linker: l, current: source, slots: map[slotKey]*ir.Value{}, blocks: map[*instruction]*ir.Block{},
		carry: variable{space: registerSpace, typ: pred, length: 1, align: 1},
	}
	t.b = ir.AtEnd(f.StartBody())
	t.fallInto(f.NewBlock())
	t.receiveParameters()
	for _, in := range source.body {
		t.translateStatement(in)
	}
	t.leave()
	f.RemoveUnreachable()

	memory.ReplaceScalars(&l.passes, f)
	resolveShared(f, recoverPointers(f))
	// Only now can the frames of unoptimized code go, and show the pointers that they held.
	if memory.ReplaceScalars(&l.passes, f) {
		recoverPointers(f)
	}
}

func (t *translator) translateStatement(in *instruction) {
	t.instruction, t.understood = in, 0
	if in.isLabel {
		t.fallInto(t.blockOf(in))
		return
	}
	if in.location != t.place {
		t.place, t.b.Pos = in.location, 0
		if file := t.files[in.location.file]; file != "" && in.location.line > 0 {
			t.b.Pos = t.b.AddPosition(ir.Position{File: file, Line: in.location.line, Column: in.location.column})
		}
	}
	if in.guard == nil {
		t.translateInstruction()
		return
	}
	guarded, after := t.b.NewBlock(), t.b.NewBlock()
	t.b.Branch(t.read(*in.guard, pred), guarded, after)
	t.enter(guarded)
	t.translateInstruction()
	t.fallInto(after)
}

func (t *translator) translateInstruction() {
	if t.typ = noType; len(t.types) > 0 {
		t.typ = t.types[len(t.types)-1]
	}
	forms := instructions[t.name.text]
	i := slices.IndexFunc(forms, func(f form) bool { return f.types.has(t.typ) && max(1, len(t.types)) == max(1, f.numTypes) })
	if i < 0 || len(t.modifiers) > 32 {
		t.unsupported()
	}
	forms[i].translate(t)
	t.checkModifiers()
}

// checkModifiers refuses the instruction if nothing has asked for one of its modifiers.
func (t *translator) checkModifiers() {
	for i, modifier := range t.modifiers {
		if t.understood>>i&1 == 0 {
			t.refuse(modifier.offset, modifier.text+" in the instruction "+t.spelling)
		}
	}
}

func (t *translator) unsupported() { t.refuse(t.name.offset, describeUnsupported(t.instruction)) }

// has reports whether the instruction has any of the modifiers, and takes them as understood.
func (t *translator) has(names ...string) (found bool) {
	for i, modifier := range t.modifiers {
		if slices.Contains(names, modifier.text) {
			t.understood, found = t.understood|1<<i, true
		}
	}
	return found
}

// choice returns what a table says of the first of the instruction's modifiers that it lists.
func choice[T any](t *translator, table map[string]T) (meaning T, found bool) {
	for i, modifier := range t.modifiers {
		if meaning, found = table[modifier.text]; found {
			t.understood |= 1 << i
			break
		}
	}
	return meaning, found
}

// requiredChoice is choice for an instruction that must have one of the modifiers.
func requiredChoice[T any](t *translator, table map[string]T) T {
	meaning, found := choice(t, table)
	if !found {
		t.unsupported()
	}
	return meaning
}

func (t *translator) enter(block *ir.Block) { t.b = ir.AtEnd(block).At(t.b.Pos) }

func (t *translator) fallInto(block *ir.Block) {
	t.b.Jump(block)
	t.enter(block)
}

// afterTerminator gives the instructions that follow, which nothing reaches, a place.
func (t *translator) afterTerminator() { t.enter(t.b.NewBlock()) }

func (t *translator) blockOf(label *instruction) *ir.Block {
	if t.blocks[label] == nil {
		t.blocks[label] = t.b.NewBlock()
	}
	return t.blocks[label]
}

// slot returns the address of a register, a parameter or a local variable.
func (t *translator) slot(v *variable, index int64) *ir.Value {
	key := slotKey{v, index}
	if t.slots[key] == nil {
		if v.size() > maxFrameSize {
			t.fail(v.name.offset, "%s is larger than a thread's %d bytes of local memory", v.name.text, maxFrameSize)
		}
		entry := ir.Before(t.b.Entry().Last())
		t.slots[key] = entry.Alloca(v.size(), v.align)
		// Compilers build values from registers that they never set, whose bits must not spread as poison.
		if !v.isArray {
			entry.Store(t.slots[key], entry.Zero(v.typ.ir()), v.align)
		}
	}
	return t.slots[key]
}
