package object

import (
	"cmp"
	"slices"
)

// CallSite says where exceptions from the code between two labels land.
type CallSite struct {
	// Landing may be NoLabel, for a site that lets exceptions pass.
	Begin, End, Landing int32
	// Clauses are tried in order. Having none is the same as one Cleanup.
	Clauses []Clause
}

// Clause is one reason to enter a landing pad.
type Clause struct {
	Kind ClauseKind
	// Type is what a Catch catches.
	Type TypeInfo
	// Allowed is what a Filter lets pass.
	Allowed []TypeInfo
}

// ClauseKind tells the clauses apart.
type ClauseKind uint8

// The kinds of clause. A landing pad's selector is the type's ID after a Catch,
// negative after a Filter, and 0 for a Cleanup.
const (
	Catch ClauseKind = iota
	Filter
	Cleanup
)

// TypeInfo is a type that can be thrown.
type TypeInfo struct {
	// Name is the symbol of its typeinfo, or empty for every type.
	Name string
	// ID is its positive number, or 0 if any unused one will do. A function's
	// table takes four bytes for each number up to the largest.
	ID int32
}

// handlers is what a function's unwinding entry says about its exceptions.
type handlers struct {
	// personality is a word that points to the routine.
	personality, table symbolID
}

// exceptionTable builds the language-specific data area that the personality
// routines of libgcc and the C++ libraries read.
type exceptionTable struct {
	sites, actions, filters contents
	// types gives the name for each ID in use, and ids an ID for each name.
	types map[int32]string
	ids   map[string]int32
	// largest is the largest ID in use, and all up to filled are in use.
	largest, filled int32
	// chains gives one more than the offset of each chain of actions, and
	// filterOffsets that of each filter, by their encodings.
	chains, filterOffsets map[string]int
}

func (p *placement) addExceptionTable() handlers {
	var sites []CallSite
	for _, site := range p.code.CallSites {
		if site.Landing != NoLabel {
			sites = append(sites, site)
		}
	}
	if len(sites) == 0 {
		return handlers{}
	}
	if p.code.Personality == "" {
		p.failf("function %q has a landing pad and no personality", p.code.Name)
	}
	slices.SortStableFunc(sites, func(a, b CallSite) int {
		return cmp.Or(cmp.Compare(p.labelOffset(a.Begin), p.labelOffset(b.Begin)), cmp.Compare(p.labelOffset(a.End), p.labelOffset(b.End)))
	})
	t := exceptionTable{types: map[int32]string{}, ids: map[string]int32{}, chains: map[string]int{}, filterOffsets: map[string]int{}}
	p.reserveTypes(&t, sites)
	p.addCallSites(&t, sites)
	h := handlers{personality: p.personalityPointer(p.code.Personality), table: p.temporary()}
	p.place(p.standardSection(".gcc_except_table", p.code.Comdat, readOnly), h.table, 4, p.encodeTable(&t))
	return h
}

func (p *placement) reserveTypes(t *exceptionTable, sites []CallSite) {
	reserve := func(info TypeInfo) {
		if name, taken := t.types[info.ID]; info.ID < 0 || taken && name != info.Name {
			p.failf("function %q cannot give type %q the number %d", p.code.Name, info.Name, info.ID)
		} else if info.ID != 0 {
			t.setType(info)
		}
	}
	for _, site := range sites {
		for _, clause := range site.Clauses {
			reserve(clause.Type)
			for _, info := range clause.Allowed {
				reserve(info)
			}
		}
	}
}

func (t *exceptionTable) setType(info TypeInfo) {
	t.types[info.ID], t.ids[info.Name], t.largest = info.Name, info.ID, max(t.largest, info.ID)
}

func (t *exceptionTable) typeID(info TypeInfo) int {
	info.ID = cmp.Or(info.ID, t.ids[info.Name])
	for info.ID == 0 {
		t.filled++
		if _, taken := t.types[t.filled]; !taken {
			info.ID = t.filled
			t.setType(info)
		}
	}
	return int(info.ID)
}

// addCallSites also covers the gaps between the sites, because the personality
// ends the program on an exception from code that the table leaves out.
func (p *placement) addCallSites(t *exceptionTable, sites []CallSite) {
	start, covered := p.at(0), int32(0)
	cover := func(end int32, landing address, action int) {
		if end > covered {
			t.sites.addDistance(4, start, p.at(covered))
			t.sites.addDistance(4, p.at(covered), p.at(end))
			t.sites.addDistance(4, start, landing)
			t.sites.addUnsigned(action)
			covered = end
		}
	}
	for _, site := range sites {
		begin, end := p.labelOffset(site.Begin), p.labelOffset(site.End)
		if begin < covered || end < begin {
			p.failf("function %q has overlapping or reversed call sites", p.code.Name)
		}
		cover(begin, start, 0)
		cover(end, p.label(site.Landing), t.chain(site.Clauses))
	}
	cover(p.end(), start, 0)
}

// chain returns the call site table's reference to the actions for some clauses.
func (t *exceptionTable) chain(clauses []Clause) int {
	if !slices.ContainsFunc(clauses, func(c Clause) bool { return c.Kind != Cleanup }) {
		return 0
	}
	var records contents
	for i, clause := range clauses {
		switch clause.Kind {
		case Catch:
			records.addSigned(t.typeID(clause.Type))
		case Filter:
			var list contents
			for _, info := range clause.Allowed {
				list.addUnsigned(t.typeID(info))
			}
			list.addUnsigned(0)
			records.addSigned(-intern(&t.filters, t.filterOffsets, list.bytes))
		case Cleanup:
			records.addSigned(0)
		}
		// The next record, if any, starts one byte after this link does.
		records.addSigned(min(len(clauses)-1-i, 1))
	}
	return intern(&t.actions, t.chains, records.bytes)
}

// intern returns one more than the offset of entry in table, adding it if it is new.
func intern(table *contents, offsets map[string]int, entry []byte) int {
	offset, ok := offsets[string(entry)]
	if !ok {
		offset = len(table.bytes) + 1
		offsets[string(entry)] = offset
		table.addBytes(entry...)
	}
	return offset
}

func (f *File) encodeTable(t *exceptionTable) *contents {
	var body, table contents
	body.addBytes(encodingUnsigned)
	body.addUnsigned(int(t.sites.size()))
	body.addContents(&t.sites)
	body.addContents(&t.actions)
	for id := t.largest; id > 0; id-- {
		if name := t.types[id]; name != "" {
			body.addRelative(f.typePointer(name))
		} else {
			body.addZeros(4)
		}
	}
	// Landing pads are measured from the function's start, which is the default.
	table.addBytes(encodingOmitted, encodingIndirect)
	table.addUnsigned(int(body.size()))
	table.addContents(&body)
	table.addContents(&t.filters)
	return &table
}

// typePointer returns a word that points to a typeinfo. It is private, as the
// typeinfo may be.
func (f *File) typePointer(name string) symbolID {
	id, ok := f.typePointers[name]
	if !ok {
		id = f.temporary()
		f.typePointers[name] = id
		f.placePointer(f.section(".data.rel.ro", "", writable), id, name)
	}
	return id
}

// personalityPointer returns the word that all files of a program share, so that
// the linker can merge their CIEs.
func (f *File) personalityPointer(routine string) symbolID {
	name := "DW.ref." + routine
	id := f.named(name)
	if !f.symbols[id].defined {
		f.define(&Symbol{Name: name, Binding: Weak, Visibility: Hidden})
		f.placePointer(f.standardSection(".data.rel.ro", name, writable), id, routine)
	}
	return id
}
