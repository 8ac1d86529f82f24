package instrument

// After the optimizer, the array of counters becomes what it really is: memory
// that the run-time support maps from the unit's file, for each thread.

import (
	_ "embed"
	"encoding/binary"
	"path/filepath"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

// Runtime is the C source of what every instrumented program or library is linked with.
//
//go:embed c/runtime.c
var Runtime string

// The functions of the run-time support. Every object that needs it mentions RuntimeMark.
const (
	RuntimeMark  = "__whet_cover_start"
	attachSymbol = "__whet_cover_attach"
)

// Finish makes the optimized host module count in the file at an absolute path,
// which counts.Header.Path completes. It returns the file's header.
func (u *Unit) Finish(path string) (counts.Header, error) {
	header, err := u.description.Header()
	if err != nil {
		return nil, err
	}
	if u.description.Counters > 0 {
		descriptor, slot := u.describe(header, path), u.define("slot", &ir.Data{Size: 8})
		slot.ThreadLocal = true
		for _, f := range u.host.Funcs() {
			u.attach(f, descriptor, slot)
		}
		u.addConstructor(descriptor)
	}
	u.host.RemoveSymbols(func(s *ir.Symbol) bool { return s == u.counters })
	return header, nil
}

func (u *Unit) newSymbol(name string) *ir.Symbol {
	s := u.host.NewSymbol(u.host.UnusedName("cover." + name))
	s.Linkage, s.DSOLocal = ir.Internal, true
	return s
}

func (u *Unit) define(name string, data *ir.Data) *ir.Symbol {
	s := u.newSymbol(name)
	s.Data, s.Align, data.Defined = data, 8, true
	return s
}

// describe defines the unit's struct unit.
func (u *Unit) describe(header counts.Header, path string) *ir.Symbol {
	const stateSize = 16
	constant := func(name, text string) *ir.Symbol {
		return u.define(name, &ir.Data{Constant: true, Size: int64(len(text)) + 1, Bytes: []byte(text)})
	}
	directory, name := filepath.Split(header.Path(path))
	data := new(ir.Data)
	for i, target := range []*ir.Symbol{
		constant("directory", directory), constant("name", name), constant("unique_name", header.UniqueName()),
		constant("header", string(header)), u.define("spare", &ir.Data{Size: u.counters.Data.Size}),
	} {
		data.Relocs = append(data.Relocs, ir.Reloc{Offset: 8 * int64(i), Size: 8, Target: target})
	}
	data.Bytes = make([]byte, 8*len(data.Relocs))
	data.Bytes = binary.LittleEndian.AppendUint64(data.Bytes, uint64(len(header)))
	data.Bytes = binary.LittleEndian.AppendUint64(data.Bytes, uint64(u.description.SlabSize()))
	data.Size = int64(len(data.Bytes)) + stateSize
	return u.define("unit", data)
}

func (u *Unit) addConstructor(descriptor *ir.Symbol) {
	const beforeTheUsers = 100
	f := u.host.NewFunc(u.newSymbol("start"), ir.NewSignature(ir.Void))
	f.Attrs = ir.NoUnwind
	b := ir.AtEnd(f.StartBody())
	callRuntime(b, RuntimeMark, ir.Void, f.Addr(descriptor, 0))
	b.Return()
	u.host.Constructors = append(u.host.Constructors, ir.Initializer{Priority: beforeTheUsers, Func: f.Symbol})
}

func callRuntime(b ir.Builder, name string, result ir.Type, args ...*ir.Value) *ir.Value {
	call := b.CallLibrary(name, ir.Cold, result, args...)
	callee := call.Callee().Symbol
	callee.Visibility, callee.DSOLocal = ir.Hidden, true
	return call
}

// attach has a function that counts begin by finding its thread's counters.
func (u *Unit) attach(f *ir.Func, descriptor, slot *ir.Symbol) {
	var addresses, allocas []*ir.Value
	for v := range f.Values() {
		switch {
		case v.Op == ir.OpIntrinsic && v.Call().Name == publication:
			v.Remove()
		case v.Op == ir.OpThreadAddr && v.Symbol() == u.counters:
			addresses = append(addresses, v)
		case v.Op == ir.OpAlloca:
			allocas = append(allocas, v)
		}
	}
	if len(addresses) == 0 {
		return
	}
	entry := f.Entry()
	rest, first := entry.SplitBefore(entry.First()), f.NewBlock()
	for _, v := range allocas {
		v.MoveToEnd(entry)
	}
	b := ir.AtEnd(entry)
	known := b.Load(ir.Ptr, b.ThreadAddr(slot), 8)
	b.Branch(b.Compare(ir.EQ, known, b.Zero(ir.Ptr)), first, rest).Aux = ir.Unlikely
	b = ir.AtEnd(first)
	fresh := callRuntime(b, attachSymbol, ir.Ptr, f.Addr(descriptor, 0), b.ThreadAddr(slot))
	b.Jump(rest)
	counters := rest.NewPhi(ir.Ptr)
	counters.AddArg(known)
	counters.AddArg(fresh)
	for _, v := range addresses {
		v.ReplaceWith(counters)
	}
}
