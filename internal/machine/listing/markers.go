package listing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// marker begins or ends a region, and takes up the lines from first to last.
type marker struct {
	tool        string
	begins      bool
	name        string
	first, last int
}

func (m marker) String() string {
	switch {
	case m.tool == "IACA" && m.begins:
		return "IACA start marker"
	case m.tool == "IACA":
		return "IACA end marker"
	case m.begins:
		return m.tool + "-BEGIN"
	}
	return m.tool + "-END"
}

// markedRegions returns the lines between each pair of markers, in order.
func (l *Listing) markedRegions() ([]Span, error) {
	var regions []Span
	var open []marker
	for number := 1; number <= len(l.lines); number++ {
		m, found := l.byteMarkerAt(number)
		if !found {
			if m, found = commentMarker(l.lines[number-1], number); !found {
				continue
			}
		}
		number = m.last
		partner := slices.IndexFunc(open, func(o marker) bool { return o.tool == m.tool && (o.name == m.name || m.name == "") })
		switch {
		case m.begins && partner >= 0:
			return nil, l.unpaired(open[partner])
		case m.begins:
			open = append(open, m)
		case partner < 0:
			return nil, l.unpaired(m)
		default:
			regions = append(regions, Span{open[partner].last + 1, m.first - 1})
			open = slices.Delete(open, partner, partner+1)
		}
	}
	if len(open) > 0 {
		return nil, l.unpaired(open[0])
	}
	slices.SortStableFunc(regions, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	return regions, nil
}

func (l *Listing) unpaired(m marker) error {
	missing := m
	missing.begins = !m.begins
	return l.errorAt(m.first, "unpaired marker: this %v has no %v", m, missing).WithHint("add the missing marker, or choose the loop with --lines")
}

// commentMarker finds a comment that starts with OSACA's or llvm-mca's word.
func commentMarker(line string, number int) (marker, bool) {
	for _, tool := range [...]string{"OSACA", "LLVM-MCA"} {
		before, after, found := strings.Cut(line, tool+"-")
		if !found || !strings.ContainsAny(lastByte(strings.TrimSpace(before)), "#/;*") {
			continue
		}
		word, name := cutWord(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(after), "*/")))
		if tool == "OSACA" {
			name = ""
		}
		return marker{tool, word == "BEGIN", name, number, number}, word == "BEGIN" || word == "END"
	}
	return marker{}, false
}

func lastByte(text string) string { return text[max(len(text)-1, 0):] }

// byteMarkers are the spellings of IACA's start marker, without spaces, and the
// bytes that must follow. The end marker has 222 for 111.
var byteMarkers = [...]struct {
	instruction string
	bytes       []int64
}{
	{"movl$111,%ebx", []int64{100, 103, 144}},
	{"mov$111,%ebx", []int64{100, 103, 144}},
	{"movebx,111", []int64{100, 103, 144}},
	{"movbyteptrgs:111,111", nil},
	{"movx1,#111", []int64{213, 3, 32, 31}},
	{"movx1,111", []int64{213, 3, 32, 31}},
}

func (l *Listing) byteMarkerAt(number int) (marker, bool) {
	line := l.lines[number-1]
	if !strings.Contains(line, "111") && !strings.Contains(line, "222") {
		return marker{}, false
	}
	code := strings.ToLower(strings.Join(strings.Fields(withoutComment(line)), ""))
	for _, spelling := range byteMarkers {
		if strings.ReplaceAll(code, "222", "111") == spelling.instruction {
			last, found := l.matchBytes(number, spelling.bytes)
			return marker{tool: "IACA", begins: strings.Contains(code, "111"), first: number, last: last}, found
		}
	}
	return marker{}, false
}

// withoutComment serves before the syntax is known, so a # before a digit stays.
func withoutComment(line string) string {
	for i := range len(line) {
		if c := line[i]; c == ';' || c == '/' || c == '#' && !strings.HasSuffix(strings.TrimSpace(line[:i]), ",") {
			return line[:i]
		}
	}
	return line
}

// matchBytes reports whether data directives after a line give the bytes, and where they end.
func (l *Listing) matchBytes(number int, bytes []int64) (last int, found bool) {
	for ; len(bytes) > 0 && number < len(l.lines); number++ {
		directive, values := cutWord(strings.Trim(withoutComment(l.lines[number]), "| \t"))
		if directive == "" {
			continue
		}
		for value := range strings.SplitSeq(values, ",") {
			given, err := strconv.ParseInt(strings.TrimSpace(value), 0, 64)
			if err != nil || directive != ".byte" && !strings.EqualFold(directive, "db") || len(bytes) == 0 || given != bytes[0] {
				return 0, false
			}
			bytes = bytes[1:]
		}
	}
	return number, len(bytes) == 0
}
