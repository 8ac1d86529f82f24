package simplify

import (
	"bytes"
	"sort"

	"github.com/whet-compiler/whet/internal/ir"
)

// constantData returns the contents of the global that an address is within, if they never change.
func constantData(address *ir.Value) *ir.Data {
	if address.Op != ir.OpAddr {
		return nil
	}
	symbol := address.Symbol()
	data := symbol.Data
	if data == nil || !data.Constant || !data.Defined || symbol.IsInterposable() || address.Aux < 0 || address.Aux >= data.Size {
		return nil
	}
	return data
}

// LoadConstant returns what a load of type t finds at an address, if that lies
// in a global that never changes, or nil.
func LoadConstant(f *ir.Func, t ir.Type, address *ir.Value) *ir.Value {
	data := constantData(address)
	if data == nil || t.ElemBits()%8 != 0 || address.Aux+t.Size() > data.Size {
		return nil
	}
	start, relocs := address.Aux, data.Relocs
	next := sort.Search(len(relocs), func(i int) bool { return relocs[i].Offset+int64(relocs[i].Size) > start })
	if next < len(relocs) && relocs[next].Offset < start+t.Size() {
		r := relocs[next]
		if t != ir.Ptr || r.Offset != start || int64(r.Size) != t.Size() || r.Minus != nil || r.Target.ThreadLocal {
			return nil
		}
		return f.Addr(r.Target, r.Addend)
	}
	contents := make([]byte, t.Size())
	copy(contents, data.Bytes[min(start, int64(len(data.Bytes))):])
	return f.ConstData(t, string(contents))
}

// constantString returns the text up to the zero byte at an address, if it never changes.
func constantString(address *ir.Value) ([]byte, bool) {
	data := constantData(address)
	if data == nil || len(data.Relocs) > 0 {
		return nil, false
	}
	text, _, ended := bytes.Cut(data.Bytes[min(address.Aux, int64(len(data.Bytes))):], []byte{0})
	return text, ended || int64(len(data.Bytes)) < data.Size
}
