package ptx

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// linker makes a program's symbols, and finds them by name.
type linker struct {
	source
	module    *ir.Module
	files     map[int64]string
	variables map[*variable]*ir.Symbol
	functions map[string]*ir.Symbol
	passes    pass.Context
}

var sections = map[string]string{globalSpace: device.Global, constantSpace: device.Constant, sharedSpace: device.Shared}

// systemCall returns the signature of a function that a program may call without defining it, or nil.
func systemCall(name string) *ir.Signature {
	switch name {
	case "vprintf":
		return ir.NewSignature(ir.I32, ir.Ptr, ir.Ptr)
	case "__assertfail":
		return ir.NewSignature(ir.Void, ir.Ptr, ir.Ptr, ir.I32, ir.Ptr, ir.I64)
	case "malloc":
		return ir.NewSignature(ir.Ptr, ir.I64)
	case "free":
		return ir.NewSignature(ir.Void, ir.Ptr)
	}
	return nil
}

func translate(file source, p *program) *ir.Module {
	l := &linker{
		source: file, module: ir.NewModule(file.name), files: p.files,
		variables: map[*variable]*ir.Symbol{}, functions: map[string]*ir.Symbol{},
	}
	for _, f := range p.functions {
		if f.body != nil {
			l.defineFunction(f)
		}
	}
	for _, alias := range p.aliases {
		l.functions[alias[0].text] = l.function(alias[1].text, alias[1].offset)
	}
	// The host knows the file's variables by name, so they choose first.
	for _, ofFile := range []bool{true, false} {
		for _, v := range p.variables {
			if visible, _ := v.scope.find(v.name.text); visible == v && (v.scope.parent == nil) == ofFile {
				l.defineVariable(v)
			}
		}
	}
	for _, v := range p.variables {
		for i, value := range v.initializer {
			l.initialize(v, int64(i)*v.typ.ir().Size(), value)
		}
	}
	for _, f := range p.functions {
		if f.body != nil {
			l.translateBody(f)
		}
	}
	return l.module
}

// newSymbol numbers a name that is taken, as those of different scopes may be.
func (l *linker) newSymbol(name string) *ir.Symbol {
	if l.module.Lookup(name) != nil {
		name += "." + strconv.Itoa(len(l.variables))
	}
	return l.module.NewSymbol(name)
}

func (l *linker) defineFunction(f *function) {
	if l.functions[f.name.text] != nil {
		l.fail(f.name.offset, "%s is defined twice", f.name.text)
	}
	symbol := l.newSymbol(f.name.text)
	l.functions[f.name.text] = symbol
	l.module.NewFunc(symbol, signature(f.parameters, f.results)).Attrs = ir.NoUnwind
	if f.isKernel {
		symbol.Section = device.Kernel
	} else {
		symbol.Linkage = ir.Internal
	}
}

// signature passes scalars as integers, since callers and callees need not agree
// on their types. Arrays go by value, and come back through a pointer.
func signature(parameters, results []*variable) *ir.Signature {
	sig := &ir.Signature{}
	for _, v := range parameters {
		if v.isArray {
			sig.Params = append(sig.Params, ir.Param{Type: ir.Ptr, Attrs: ir.ByVal, Size: v.size(), Align: v.align})
		} else {
			sig.Params = append(sig.Params, ir.Param{Type: v.typ.ir().AsInt()})
		}
	}
	for _, v := range results {
		if v.isArray {
			sig.Params = append(sig.Params, ir.Param{Type: ir.Ptr})
		} else {
			sig.Results = append(sig.Results, ir.Param{Type: v.typ.ir().AsInt()})
		}
	}
	return sig
}

func (l *linker) defineVariable(v *variable) {
	symbol := l.newSymbol(v.name.text)
	symbol.Section, symbol.Align = sections[v.space], v.align
	symbol.Data = &ir.Data{Defined: !v.isExtern, Size: v.size()}
	l.variables[v] = symbol
}

// symbol returns the variable or function that an operand names.
func (l *linker) symbol(in *scope, name operand) *ir.Symbol {
	v, _ := in.find(name.name)
	switch {
	case v == nil:
		return l.function(name.name, name.offset)
	case l.variables[v] == nil:
		l.fail(name.offset, "%s has no fixed address", name.name)
	case v.isExtern && v.space != sharedSpace:
		l.refuse(name.offset, name.name+", a variable of another file (nvcc -rdc),")
	}
	return l.variables[v]
}

func (l *linker) function(name string, offset int) *ir.Symbol {
	if symbol := l.functions[name]; symbol != nil {
		return symbol
	}
	sig := systemCall(name)
	if sig == nil {
		l.fail(offset, "%s", describeUndefined(name))
	}
	symbol := l.newSymbol(name)
	l.module.NewFunc(symbol, sig).Attrs = ir.NoUnwind
	l.functions[name] = symbol
	return symbol
}

// initialize appends one element to a variable's contents.
func (l *linker) initialize(v *variable, offset int64, value operand) {
	if v.isExtern {
		l.fail(value.offset, "%s is external, and cannot have a value", v.name.text)
	}
	data, size := l.variables[v].Data, v.typ.ir().Size()
	var bits int64
	switch {
	case value.kind != named:
		bits = l.literalBits(value, v.typ)
	case size != ir.Ptr.Size():
		l.refuse(value.offset, "an address in fewer than 64 bits")
	default:
		data.Relocs = append(data.Relocs, ir.Reloc{Offset: offset, Addend: value.value, Size: uint8(size), Target: l.symbol(v.scope, value)})
	}
	data.Bytes = binary.LittleEndian.AppendUint64(data.Bytes, uint64(bits))[:offset+size]
}

// literalBits returns a number as a value of a type.
func (s source) literalBits(literal operand, t dataType) int64 {
	var x float64
	switch {
	case literal.kind == integer && t == pred && literal.value != 0:
		return 1
	case literal.kind == integer && !t.ir().IsFloat(), literal.kind == single && t.bits() == 32, literal.kind == double && t.bits() == 64:
		return literal.value
	case !floats.has(t):
		s.fail(literal.offset, "this number is not a %s", dataTypes[t].name)
	case literal.kind == integer:
		x = float64(literal.value)
	case literal.kind == single:
		x = float64(math.Float32frombits(uint32(literal.value)))
	default:
		x = math.Float64frombits(uint64(literal.value))
	}
	if t == f32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}
