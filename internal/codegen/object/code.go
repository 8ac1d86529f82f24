package object

import (
	"slices"
	"strconv"
)

// NoLabel stands where there is no label.
const NoLabel = -1

// Function is everything about a function but its instructions. Labels are
// small numbers from 0, shared by its code, constants and jump tables.
type Function struct {
	Symbol
	// Symbols lists the names that its instructions refer to.
	Symbols    []string
	Constants  []Constant
	JumpTables []JumpTable
	// NamedLabels are the labels whose addresses are used outside the function.
	NamedLabels []NamedLabel

	// Personality names the routine that interprets the CallSites.
	Personality string
	// CallSites may come in any order. An exception from anywhere else passes through.
	CallSites []CallSite

	// Positions is indexed by the instructions' positions; entry 0 is unused.
	// A function without any gets no debugging information.
	Positions []Position
	// Pos is the position of the function's own first line, or 0.
	Pos uint32
}

// Constant is an entry of a constant pool.
type Constant struct {
	Label int32
	Align int
	Bytes []byte
}

// JumpTable holds the 32-bit distances from its own label to each target.
type JumpTable struct {
	Label   int32
	Targets []int32
}

// NamedLabel defines a private symbol at a label in the code.
type NamedLabel struct {
	Name  string
	Label int32
}

// Clone returns a copy that shares no slice with fn.
func (fn *Function) Clone() Function {
	c := *fn
	c.Symbols, c.NamedLabels, c.Positions = slices.Clone(c.Symbols), slices.Clone(c.NamedLabels), slices.Clone(c.Positions)
	c.Constants, c.JumpTables, c.CallSites = slices.Clone(c.Constants), slices.Clone(c.JumpTables), slices.Clone(c.CallSites)
	for i := range c.Constants {
		c.Constants[i].Bytes = slices.Clone(c.Constants[i].Bytes)
	}
	for i := range c.JumpTables {
		c.JumpTables[i].Targets = slices.Clone(c.JumpTables[i].Targets)
	}
	for i := range c.CallSites {
		clauses := slices.Clone(c.CallSites[i].Clauses)
		for j := range clauses {
			clauses[j].Allowed = slices.Clone(clauses[j].Allowed)
		}
		c.CallSites[i].Clauses = clauses
	}
	return c
}

// Code is an assembled function. Its offsets index Bytes, and its lists are in
// their order.
type Code struct {
	Function
	// Bytes is machine code or, for the Text format, lines of instructions
	// from which the names of symbols and labels are left out.
	Bytes []byte
	// Labels gives the offset of each label, or NoLabel if it is not in the code.
	Labels      []int32
	Relocations []Relocation
	Frame       []FrameStep
	Lines       []Line
}

// Relocation is a reference from code. In the Text format it only marks where
// the name goes.
type Relocation struct {
	Offset int32
	// Target indexes Symbols or, for UseLabel, is a label.
	Target int32
	// Kind is the ELF relocation type.
	Kind   uint32
	Use    Use
	Addend int64
}

// Use says what a relocation needs of its target.
type Use uint8

// The uses.
const (
	// UseAddress needs only the address.
	UseAddress Use = iota
	// UseSymbol needs the symbol itself, to find its entry in a table.
	UseSymbol
	// UseThreadLocal needs the symbol, which is a thread-local.
	UseThreadLocal
	// UseLabel needs the address of one of the function's labels.
	UseLabel
)

// placement is the state for adding one function to a file.
type placement struct {
	*File
	code *Code
	// start is a private symbol, so that it stays this file's copy of the function.
	start symbolID
	// pooled gives the symbol of each constant's and jump table's label.
	pooled map[int32]symbolID
	// points gives, in the Text format, the symbol to define at each offset.
	points map[int32]symbolID
}

// AddCode adds a function that was assembled for the file's format.
func (f *File) AddCode(code *Code) {
	p := placement{File: f, code: code, start: f.temporary(), pooled: map[int32]symbolID{}}
	if f.Format == Text {
		p.points = map[int32]symbolID{0: p.start}
	}
	id := f.define(&code.Symbol)
	f.symbols[id].kind = Func
	s := f.sectionFor(&code.Symbol, ".text", executable)
	f.begin(s, id, code.Align)
	f.symbols[p.start].section, f.symbols[p.start].value = s, f.symbols[id].value

	p.addPool()
	for _, named := range code.NamedLabels {
		alias, at := f.define(&Symbol{Name: named.Name, Binding: Private}), p.label(named.Label)
		f.symbols[alias].aliasOf, f.symbols[alias].value = at.symbol, at.offset
	}
	handlers := p.addExceptionTable()
	p.addDebugInfo()
	relocations := p.relocations()
	if f.Format == Text {
		p.writeBody(s, relocations, handlers)
		f.endText(s, id)
		return
	}
	for _, r := range relocations {
		r.offset += s.size()
		s.relocations = append(s.relocations, r)
	}
	s.bytes = append(s.bytes, code.Bytes...)
	f.symbols[id].size = int64(len(code.Bytes))
	p.addFrameEntry(handlers)
}

// at returns the address of an offset in the code.
func (p *placement) at(offset int32) address {
	if p.Format == ELF {
		return address{p.start, int64(offset)}
	}
	id, ok := p.points[offset]
	if !ok {
		id = p.temporary()
		p.symbols[id].section, p.points[offset] = p.symbols[p.start].section, id
	}
	return address{symbol: id}
}

func (p *placement) end() int32 { return int32(len(p.code.Bytes)) }

func (p *placement) labelOffset(label int32) int32 {
	if label < 0 || int(label) >= len(p.code.Labels) || p.code.Labels[label] == NoLabel {
		p.failf("function %q uses label %d, which it does not define", p.code.Name, label)
		return 0
	}
	return p.code.Labels[label]
}

func (p *placement) label(label int32) address {
	if id, ok := p.pooled[label]; ok {
		return address{symbol: id}
	}
	return p.at(p.labelOffset(label))
}

func (p *placement) definePooled(label int32) symbolID {
	if _, taken := p.pooled[label]; taken || uint(label) < uint(len(p.code.Labels)) && p.code.Labels[label] != NoLabel {
		p.failf("function %q defines label %d twice", p.code.Name, label)
	}
	p.pooled[label] = p.temporary()
	return p.pooled[label]
}

func (p *placement) addPool() {
	for _, constant := range p.code.Constants {
		var s *section
		size, align := len(constant.Bytes), constant.Align
		if size >= max(4, align) && size <= 64 && size&(size-1) == 0 {
			s, align = p.mergeableSection(".rodata.cst"+strconv.Itoa(size), 0, size), size
		} else {
			s = p.standardSection(".rodata", p.code.Comdat, readOnly)
		}
		p.place(s, p.definePooled(constant.Label), align, &contents{bytes: constant.Bytes})
	}
	for _, table := range p.code.JumpTables {
		id := p.definePooled(table.Label)
		var c contents
		for _, target := range table.Targets {
			c.addDistance(4, address{symbol: id}, p.at(p.labelOffset(target)))
		}
		p.place(p.standardSection(".rodata", p.code.Comdat, readOnly), id, 4, &c)
	}
}

// relocations returns the code's relocations in terms of the file's symbols.
func (p *placement) relocations() []relocation {
	ids := make([]symbolID, len(p.code.Symbols))
	result := make([]relocation, len(p.code.Relocations))
	for i, r := range p.code.Relocations {
		var target address
		if r.Use == UseLabel {
			target, r.Use = p.label(r.Target), UseAddress
		} else {
			if ids[r.Target] == noSymbol {
				ids[r.Target] = p.named(p.code.Symbols[r.Target])
			}
			target.symbol = ids[r.Target]
		}
		result[i] = relocation{offset: int64(r.Offset), addend: r.Addend + target.offset, target: target.symbol, kind: r.Kind, use: r.Use}
	}
	return result
}
