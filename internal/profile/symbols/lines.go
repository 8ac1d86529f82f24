package symbols

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
	"strings"
)

// frame is a place in a source function. Only the symbol is sure to be known.
type frame struct {
	// symbol is mangled if the function's name is.
	symbol, file            string
	firstLine, line, column int
}

// lineIndex answers from a module's DWARF. A unit is read when it is first asked about,
// and what is malformed in it is taken to be missing.
type lineIndex struct {
	data  *dwarf.Data
	units []span[*unit]
}

// span is a range of addresses that belongs to something.
type span[T any] struct {
	start, end uint64
	owner      T
}

func sortSpans[T any](spans []span[T]) {
	slices.SortStableFunc(spans, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func findSpan[T any](spans []span[T], address uint64) (owner T, found bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].start > address }) - 1
	if i < 0 || address >= spans[i].end {
		return owner, false
	}
	return spans[i].owner, true
}

func addSpans[T any](spans []span[T], data *dwarf.Data, entry *dwarf.Entry, owner T) []span[T] {
	ranges, _ := data.Ranges(entry)
	for _, r := range ranges {
		// The linker leaves code that it has dropped at address 0 or 1.
		if r[0] > 1 && r[0] < r[1] {
			spans = append(spans, span[T]{r[0], r[1], owner})
		}
	}
	return spans
}

type position struct {
	file         string
	line, column int
}

type unit struct {
	entry  *dwarf.Entry
	isRead bool
	rows   []span[position]
	// root's inner scopes are the unit's functions.
	root scope
}

// scope is a function's body, or an inlined copy of it.
type scope struct {
	entry dwarf.Offset
	call  position
	inner []span[*scope]
}

func newLineIndex(data *dwarf.Data) *lineIndex {
	index := &lineIndex{data: data}
	reader := data.Reader()
	for entry, err := reader.Next(); entry != nil && err == nil; entry, err = reader.Next() {
		index.units = addSpans(index.units, data, entry, &unit{entry: entry})
		reader.SkipChildren()
	}
	sortSpans(index.units)
	return index
}

// framesAt returns the inlined calls at an address, innermost first, or nothing if it has no line.
func (index *lineIndex) framesAt(address uint64) []frame {
	u, found := findSpan(index.units, address)
	if !found {
		return nil
	}
	if !u.isRead {
		u.isRead = true
		index.readScopes(u, index.readRows(u))
	}
	at, found := findSpan(u.rows, address)
	if !found {
		return nil
	}
	var scopes []*scope
	for s, found := findSpan(u.root.inner, address); found; s, found = findSpan(s.inner, address) {
		scopes = append(scopes, s)
	}
	var frames []frame
	for _, s := range slices.Backward(scopes) {
		symbol, firstLine := index.describe(s.entry)
		frames, at = append(frames, frame{symbol, at.file, firstLine, at.line, at.column}), s.call
	}
	if frames == nil { // assembly has lines but no functions
		return []frame{{file: at.file, line: at.line}}
	}
	return frames
}

func (index *lineIndex) readRows(u *unit) []*dwarf.LineFile {
	reader, _ := index.data.LineReader(u.entry)
	if reader == nil {
		return nil
	}
	isDropped := false
	for row, previous := (dwarf.LineEntry{}), (dwarf.LineEntry{EndSequence: true}); reader.Next(&row) == nil; previous = row {
		if previous.EndSequence {
			isDropped = row.Address == 0
		} else if !isDropped && previous.File != nil && previous.Address < row.Address {
			u.rows = append(u.rows, span[position]{previous.Address, row.Address, position{previous.File.Name, previous.Line, previous.Column}})
		}
	}
	sortSpans(u.rows)
	return reader.Files()
}

func number(entry *dwarf.Entry, attribute dwarf.Attr) int {
	value, _ := entry.Val(attribute).(int64)
	return int(value)
}

func (index *lineIndex) readScopes(u *unit, files []*dwarf.LineFile) {
	reader := index.data.Reader()
	reader.Seek(u.entry.Offset)
	all := []*scope{&u.root}
	var open []*scope // for each entry whose children are being read, the scope around them
	for entry, err := reader.Next(); entry != nil && err == nil; entry, err = reader.Next() {
		current := &u.root
		if len(open) > 0 && entry.Tag != dwarf.TagSubprogram {
			current = open[len(open)-1]
		}
		if entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagInlinedSubroutine {
			s := &scope{entry: entry.Offset, call: position{line: number(entry, dwarf.AttrCallLine), column: number(entry, dwarf.AttrCallColumn)}}
			if file := number(entry, dwarf.AttrCallFile); 0 <= file && file < len(files) && files[file] != nil {
				s.call.file = files[file].Name
			}
			current.inner = addSpans(current.inner, index.data, entry, s)
			all, current = append(all, s), s
		}
		if entry.Children {
			open = append(open, current)
		} else if entry.Tag == 0 && len(open) > 0 {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			break
		}
	}
	for _, s := range all {
		sortSpans(s.inner)
	}
}

// describe follows a scope's entry to its function's definition and declaration.
func (index *lineIndex) describe(offset dwarf.Offset) (symbol string, firstLine int) {
	const mostLinks = 4
	reader, name := index.data.Reader(), ""
	for range mostLinks {
		reader.Seek(offset)
		entry, err := reader.Next()
		if entry == nil || err != nil {
			break
		}
		linkageName, _ := entry.Val(dwarf.AttrLinkageName).(string)
		plainName, _ := entry.Val(dwarf.AttrName).(string)
		symbol, name, firstLine = cmp.Or(symbol, linkageName), cmp.Or(name, plainName), cmp.Or(firstLine, number(entry, dwarf.AttrDeclLine))
		next, isLinked := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !isLinked {
			break
		}
		offset = next
	}
	// Only a name that is mangled for C++ says more than the source's own.
	if !strings.HasPrefix(symbol, "_Z") {
		symbol = cmp.Or(name, symbol)
	}
	return symbol, firstLine
}
