package lcov

import (
	"math"
	"slices"
)

// functionRecords are the parts of a section's functions that wait for its end.
type functionRecords struct {
	// declared are the FN records and counted the FNDA records, each in the file's order.
	declared, counted []Function
	// locations are the FNL records, by their indexes.
	locations map[uint32]Function
}

func (r *reader) function(fields []byte) {
	line, fields := cutField(fields)
	function := Function{Line: r.number(line, "line number", functionForm)}
	function.End, fields, _ = cutLastLine(fields)
	function.Name = r.name(trimSpace(fields), "name", functionForm)
	r.functions.declared = append(r.functions.declared, function)
}

// cutLastLine takes the line number that lcov 2 puts before a function's name, which may hold commas itself.
func cutLastLine(fields []byte) (line uint32, name []byte, found bool) {
	if len(fields) > 0 && (isDigit(fields[0]) || isSpace(fields[0])) {
		field, rest := cutField(fields)
		if number, ok := parseDigits(field); ok && number <= math.MaxUint32 && len(rest) > 0 {
			return uint32(number), rest, true
		}
	}
	return 0, fields, false
}

func (r *reader) calls(fields []byte) {
	count, name := cutField(fields)
	function := Function{Count: r.count(count, callsForm), Unplaced: true}
	// The counts nearly always come in the order of the functions, and can then share their names.
	records := &r.functions
	if next := len(records.counted); next < len(records.declared) && records.declared[next].Name == string(name) {
		function.Name = records.declared[next].Name
	} else {
		function.Name = r.name(trimSpace(name), "name", callsForm)
	}
	records.counted = append(records.counted, function)
}

func (r *reader) location(fields []byte) {
	indexField, fields := cutField(fields)
	line, end := cutField(fields)
	index := r.number(indexField, "index", locationForm)
	location := Function{Line: r.number(line, "line number", locationForm)}
	if len(end) > 0 {
		location.End = r.number(trimSpace(end), "last line", locationForm)
	}
	if _, repeated := r.functions.locations[index]; repeated {
		r.fail(indexField, "", "the section already has an FNL record with index %d", index)
	}
	if r.functions.locations == nil {
		r.functions.locations = map[uint32]Function{}
	}
	r.functions.locations[index] = location
}

func (r *reader) alias(fields []byte) {
	indexField, fields := cutField(fields)
	count, name := cutField(fields)
	index := r.number(indexField, "index", aliasForm)
	function, found := r.functions.locations[index]
	if !found {
		r.fail(indexField, aliasForm, "no FNL record has index %d", index)
	}
	function.Count = r.count(count, aliasForm)
	function.Name = r.name(trimSpace(name), "name", aliasForm)
	r.section.Functions, r.section.Aliases = append(r.section.Functions, function), true
}

// countFunctions gives the section its FN records, with their counts. Where
// several have one name, the name's counts go to them in turn.
func (r *reader) countFunctions() {
	s, records := &r.section, &r.functions
	// A turn lists the places of one name in s.Functions.
	type turn struct {
		places []int
		taken  int
	}
	declared, counted := records.declared, records.counted
	*records = functionRecords{declared: declared[:0], counted: counted[:0]}
	if inSameOrder(declared, counted) {
		for i := range declared {
			declared[i].Count = counted[i].Count
		}
		s.Functions = append(s.Functions, declared...)
		return
	}
	s.Functions = append(s.Functions, declared...)
	turns := make(map[string]turn, len(s.Functions))
	for i, function := range s.Functions {
		turns[function.Name] = turn{places: append(turns[function.Name].places, i)}
	}
	for _, count := range counted {
		function := count
		if name, found := turns[count.Name]; found {
			function = s.Functions[name.places[name.taken%len(name.places)]]
			function.Count = count.Count
			turns[count.Name] = turn{name.places, name.taken + 1}
		}
		// Add sums the repeats.
		s.Functions = append(s.Functions, function)
	}
	for _, count := range counted {
		if name := turns[count.Name]; len(name.places) > 1 && name.taken%len(name.places) != 0 {
			r.trace.warn(s.Origin, "%s has %d functions named %s but counts for %d, which go to them in order",
				s.Path, len(name.places), count.Name, name.taken)
			delete(turns, count.Name)
		}
	}
}

func inSameOrder(declared, counted []Function) bool {
	return slices.EqualFunc(declared, counted, func(a, b Function) bool { return a.Name == b.Name })
}
