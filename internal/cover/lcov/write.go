package lcov

import (
	"io"
	"strconv"
)

// writeChunk is how much text is gathered for one write.
const writeChunk = 64 << 10

// Write writes the trace, sorted by path and test. It uses lcov 2's records
// only for what lcov 1's cannot say.
func (t *Trace) Write(to io.Writer) error {
	var w writer
	w.verbatim(t.extras.lines)
	for _, file := range t.Files() {
		for _, section := range file.Sections {
			w.section(file, section)
			if len(w.buffer) >= writeChunk {
				if _, err := to.Write(w.buffer); err != nil {
					return err
				}
				w.buffer = w.buffer[:0]
			}
		}
	}
	_, err := to.Write(w.buffer)
	return err
}

// writer builds records. Each field ends in a comma, which end turns into the line's end.
type writer struct{ buffer []byte }

func (w *writer) put(text string) *writer {
	w.buffer = append(w.buffer, text...)
	return w
}

func (w *writer) putIf(condition bool, text string) *writer {
	if condition {
		w.put(text)
	}
	return w
}

func (w *writer) text(text string) *writer { return w.put(text).put(",") }

func (w *writer) count(count uint64) *writer {
	w.buffer = append(strconv.AppendUint(w.buffer, count, 10), ',')
	return w
}

func (w *writer) number(number uint32) *writer { return w.count(uint64(number)) }

func (w *writer) end() { w.buffer[len(w.buffer)-1] = '\n' }

func (w *writer) verbatim(lines []string) {
	for _, line := range lines {
		w.text(line).end()
	}
}

func (w *writer) tally(prefix string, tally Tally) {
	w.put(prefix).put("F:").count(tally.Found).end()
	w.put(prefix).put("H:").count(tally.Hit).end()
}

func (w *writer) section(file *File, s *Section) {
	totals := s.Totals()
	w.put("TN:").text(s.Test).end()
	w.put("SF:").text(file.Path).end()
	if file.Version != "" {
		w.put("VER:").text(file.Version).end()
	}
	w.verbatim(s.extras.lines)
	if needsAliases(s) {
		w.aliases(s)
	} else {
		w.functions(s.Functions)
	}
	w.tally("FN", totals[Functions])
	if len(s.Branches) > 0 || totals[Branches].Found > 0 {
		w.branches(s.Branches)
		w.tally("BR", totals[Branches])
	}
	if len(s.Conditions) > 0 || totals[Conditions].Found > 0 {
		w.conditions(s.Conditions)
		w.tally("MC", totals[Conditions])
	}
	w.lines(s.Lines, file.Checksums)
	w.tally("L", totals[Lines])
	w.text("end_of_record").end()
}

// needsAliases reports whether functions that came as FNL and FNA have to stay so.
func needsAliases(s *Section) bool {
	for names := range s.functionGroups() {
		if len(names) > 1 || s.Aliases && names[0].End != 0 {
			return true
		}
	}
	return false
}

func (w *writer) extent(function Function) *writer {
	if w.number(function.Line); function.End != 0 {
		w.number(function.End)
	}
	return w
}

func (w *writer) functions(functions []Function) {
	for _, function := range functions {
		if !function.Unplaced {
			// A name that starts like a last line needs one before it.
			_, _, ambiguous := cutLastLine([]byte(function.Name))
			w.put("FN:").extent(function).putIf(ambiguous && function.End == 0, "0,").text(function.Name).end()
		}
	}
	for _, function := range functions {
		w.put("FNDA:").count(function.Count).text(function.Name).end()
	}
}

func (w *writer) aliases(s *Section) {
	var index uint32
	for names := range s.functionGroups() {
		if names[0].Unplaced {
			w.functions(names)
			continue
		}
		w.put("FNL:").number(index).extent(names[0]).end()
		for _, function := range names {
			w.put("FNA:").number(index).count(function.Count).text(function.Name).end()
		}
		index++
	}
}

func (w *writer) branches(branches []Branch) {
	for i := range branches {
		b := &branches[i]
		w.put("BRDA:").number(b.Line).putIf(b.Kind == Exception, "e").putIf(b.Kind == Fallthrough, "f").putIf(b.Unreachable, "U").number(b.Block)
		if b.Label != "" {
			w.text(b.Label)
		} else {
			w.number(b.Number)
		}
		if b.Skipped && b.Count == 0 {
			w.text("-").end()
		} else {
			w.count(b.Count).end()
		}
	}
}

func (w *writer) conditions(conditions []Condition) {
	for _, c := range conditions {
		w.put("MCDC:").number(c.Line).putIf(c.Unreachable, "U").number(c.GroupSize).putIf(c.Sense, "t,").putIf(!c.Sense, "f,")
		w.count(c.Count).number(c.Index).text(c.Expression).end()
	}
}

func (w *writer) lines(lines []Line, checksums []Checksum) {
	for _, line := range lines {
		w.put("DA:").number(line.Number).count(line.Count)
		for len(checksums) > 0 && checksums[0].Line < line.Number {
			checksums = checksums[1:]
		}
		if len(checksums) > 0 && checksums[0].Line == line.Number {
			w.text(checksums[0].Sum)
		}
		w.end()
	}
}
