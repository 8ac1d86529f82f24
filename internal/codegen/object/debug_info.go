package object

import (
	"cmp"
	"debug/dwarf"
	"strings"
)

const dwarfVersion = 4

// debugInfo collects the file's one DWARF compilation unit.
type debugInfo struct {
	files       []string
	fileNumbers map[string]int
	lineProgram contents

	// entries are the unit's children.
	entries contents
	// origins gives the offset in entries of each inlined function's description.
	origins map[functionName]int64
	// entriesStart, unitStart and rangesStart are defined by finishDebugInfo.
	entriesStart, unitStart, rangesStart symbolID
	// ranges are the inlined calls' range lists; unitRanges is the unit's.
	ranges, unitRanges contents
	hasMangledNames    bool
}

// The abbreviation codes.
const (
	endOfChildren = iota
	unitEntry
	functionEntry
	mangledFunctionEntry
	originEntry
	mangledOriginEntry
	inlinedCallEntry
)

// addDebugInfo describes the function and the calls inlined in it.
func (p *placement) addDebugInfo() {
	if len(p.code.Lines) == 0 {
		return
	}
	d := &p.debug
	root := buildScopes(p.code.Positions, p.code.Lines, p.end())
	if root == nil {
		p.failf("function %q has a position that is out of range or inlined in itself", p.code.Name)
		return
	}
	if d.unitStart == noSymbol {
		d.entriesStart, d.unitStart, d.rangesStart = p.temporary(), p.temporary(), p.temporary()
	}
	if p.Format == ELF {
		p.addLineSequence(p.code.Lines)
	}
	d.unitRanges.addAddress(8, p.at(0))
	d.unitRanges.addAddress(8, p.at(p.end()))

	inlined := root.descendants()
	for _, s := range inlined {
		d.addOrigin(s.position.functionName())
	}
	name := root.position.functionName()
	d.addNamedEntry(functionEntry, functionName{source: cmp.Or(name.source, p.code.Name), linkage: name.linkage})
	d.entries.addUnsigned(d.fileNumber(root.position.File))
	d.entries.addUnsigned(root.position.Line)
	d.entries.addAddress(8, p.at(0))
	d.entries.addDistance(4, p.at(0), p.at(p.end()))
	depth := 0
	for _, s := range inlined {
		for ; depth >= s.depth; depth-- {
			d.entries.addBytes(endOfChildren)
		}
		p.addInlinedCall(s)
		depth = s.depth
	}
	for ; depth >= 0; depth-- {
		d.entries.addBytes(endOfChildren)
	}
}

// addNamedEntry starts an entry, with the next abbreviation if the name is mangled.
func (d *debugInfo) addNamedEntry(abbreviation int, name functionName) {
	if name.linkage == "" || name.linkage == name.source {
		d.entries.addUnsigned(abbreviation)
	} else {
		d.entries.addUnsigned(abbreviation + 1)
		d.entries.addString(name.linkage)
		d.hasMangledNames = d.hasMangledNames || strings.HasPrefix(name.linkage, "_Z")
	}
	d.entries.addString(name.source)
}

func (d *debugInfo) addOrigin(name functionName) {
	const inlined = 1
	if _, ok := d.origins[name]; !ok {
		d.origins[name] = d.entries.size()
		d.addNamedEntry(originEntry, name)
		d.entries.addUnsigned(name.line)
		d.entries.addBytes(inlined)
	}
}

func (p *placement) addInlinedCall(s *scope) {
	d := &p.debug
	call := &p.code.Positions[s.position.InlinedAt]
	d.entries.addUnsigned(inlinedCallEntry)
	d.entries.addDistance(4, address{symbol: d.unitStart}, address{d.entriesStart, d.origins[s.position.functionName()]})
	d.entries.addAddress(4, address{d.rangesStart, d.ranges.size()})
	d.entries.addUnsigned(d.fileNumber(call.File))
	d.entries.addUnsigned(call.Line)
	d.entries.addUnsigned(call.Column)

	const selectBase = -1
	d.ranges.addInteger(8, selectBase)
	d.ranges.addAddress(8, p.at(0))
	for _, bound := range s.bounds {
		d.ranges.addDistance(8, p.at(0), p.at(bound))
	}
	d.ranges.addZeros(16)
}

func (f *File) finishDebugInfo() {
	d := &f.debug
	if d.unitStart == noSymbol {
		return
	}
	abbreviationsStart, linesStart := f.temporary(), f.temporary()
	f.place(f.section(".debug_abbrev", "", 0), abbreviationsStart, 1, abbreviations())
	// GNU as builds the line table from the .loc directives.
	lines := &contents{}
	if f.Format == ELF {
		lines = d.lineTable()
	}
	f.place(f.section(".debug_line", "", 0), linesStart, 1, lines)

	const addressSize, languageC99, languageCPlusPlus = 8, 0x0c, 0x04
	language := byte(languageC99)
	if d.hasMangledNames {
		language = languageCPlusPlus
	}
	var header, unit contents
	header.addInteger(2, dwarfVersion)
	header.addAddress(4, address{symbol: abbreviationsStart})
	header.addBytes(addressSize, unitEntry, language)
	header.addString("whet")
	header.addString(cmp.Or(f.Source, d.files[0]))
	header.addString(cmp.Or(f.Directory, "."))
	header.addAddress(4, address{symbol: linesStart})
	header.addInteger(8, 0)
	header.addAddress(4, address{d.rangesStart, d.ranges.size()})
	d.entries.addBytes(endOfChildren)
	unit.addInteger(4, header.size()+d.entries.size())
	unit.addContents(&header)
	info := f.section(".debug_info", "", 0)
	f.place(info, d.unitStart, 1, &unit)
	f.place(info, d.entriesStart, 1, &d.entries)

	d.ranges.addContents(&d.unitRanges)
	d.ranges.addZeros(16)
	f.place(f.section(".debug_ranges", "", 0), d.rangesStart, 1, &d.ranges)
}

// abbreviations returns .debug_abbrev, which gives the layout of each entry.
func abbreviations() *contents {
	const addr, data4, text, data1, udata, ref4, secOffset = 0x01, 0x06, 0x08, 0x0b, 0x0f, 0x13, 0x17
	type attribute struct {
		name dwarf.Attr
		form byte
	}
	var c contents
	add := func(code byte, tag dwarf.Tag, hasChildren byte, attributes ...attribute) {
		c.addBytes(code, byte(tag), hasChildren)
		for _, a := range attributes {
			c.addBytes(byte(a.name), a.form)
		}
		c.addBytes(0, 0)
	}
	add(unitEntry, dwarf.TagCompileUnit, 1, []attribute{
		{dwarf.AttrLanguage, data1}, {dwarf.AttrProducer, text}, {dwarf.AttrName, text}, {dwarf.AttrCompDir, text},
		{dwarf.AttrStmtList, secOffset}, {dwarf.AttrLowpc, addr}, {dwarf.AttrRanges, secOffset},
	}...)
	function := []attribute{
		{dwarf.AttrLinkageName, text}, {dwarf.AttrName, text}, {dwarf.AttrDeclFile, udata}, {dwarf.AttrDeclLine, udata},
		{dwarf.AttrLowpc, addr}, {dwarf.AttrHighpc, data4},
	}
	add(functionEntry, dwarf.TagSubprogram, 1, function[1:]...)
	add(mangledFunctionEntry, dwarf.TagSubprogram, 1, function...)
	origin := []attribute{{dwarf.AttrLinkageName, text}, {dwarf.AttrName, text}, {dwarf.AttrDeclLine, udata}, {dwarf.AttrInline, data1}}
	add(originEntry, dwarf.TagSubprogram, 0, origin[1:]...)
	add(mangledOriginEntry, dwarf.TagSubprogram, 0, origin...)
	add(inlinedCallEntry, dwarf.TagInlinedSubroutine, 1, []attribute{
		{dwarf.AttrAbstractOrigin, ref4}, {dwarf.AttrRanges, secOffset},
		{dwarf.AttrCallFile, udata}, {dwarf.AttrCallLine, udata}, {dwarf.AttrCallColumn, udata},
	}...)
	c.addBytes(0)
	return &c
}
