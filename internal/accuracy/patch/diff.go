package patch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
)

// Change is what patches do to one file.
type Change struct {
	// Path is absolute, and Text is the file with the patches.
	Path, Text string
	Diff       string
	// IsRooted says that the file is outside the current directory, so that the diff names it from the root.
	IsRooted bool
}

// Apply returns the changes that patches make together, in order of path.
func Apply(patches ...*Patch) (changes []Change) {
	var edits []edit
	for _, p := range patches {
		edits = append(edits, p.edits...)
	}
	edits = sweep(edits)
	slices.SortStableFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.file.Name, b.file.Name), a.start-b.start, cmp.Compare(min(1, a.end-a.start), min(1, b.end-b.start)), b.end-a.end, a.order-b.order)
	})
	for len(edits) > 0 {
		file, count := edits[0].file, 0
		for count < len(edits) && edits[count].file == file {
			count++
		}
		own := reconciled(edits[:count])
		changes, edits = append(changes, Change{file.Name, edited(file, 0, len(file.Text), own), diff(file, own), filepath.IsAbs(relative(file.Name))}), edits[count:]
	}
	return changes
}

// reconciled returns a file's edits without overlaps. Two patches may ask for the same header or braces, and one may lie in code that is removed.
func reconciled(edits []edit) (kept []edit) {
	for _, e := range edits {
		e.scope = nil
		switch last := len(kept) - 1; {
		case slices.Contains(kept, e):
		case last < 0 || e.start >= kept[last].end:
			kept = append(kept, e)
		case e.start == e.end && e.file.LineStart(e.start) == kept[last].start && e.file.StartsLine(e.start):
			// A statement that was to stand before a removed line takes its place.
			kept[last].text += e.file.Indentation(e.start) + strings.TrimRight(e.text, " \t")
		}
	}
	return kept
}

// edited returns the text from start up to end, which holds the edits.
func edited(f *csource.File, start, end int, edits []edit) string {
	var text strings.Builder
	for _, e := range edits {
		text.WriteString(f.Text[start:e.start] + e.text)
		start = e.end
	}
	return text.String() + f.Text[start:end]
}

// block replaces the lines from first up to last.
type block struct {
	first, last int
	lines       []string
}

func blocks(f *csource.File, edits []edit) (all []block) {
	lineEnd := func(offset int) int {
		if i := strings.IndexByte(f.Text[offset:], '\n'); i >= 0 {
			return offset + i + 1
		}
		return len(f.Text)
	}
	for len(edits) > 0 {
		start, end, count := strings.LastIndexByte(f.Text[:edits[0].start], '\n')+1, lineEnd(edits[0].end), 1
		for ; count < len(edits) && edits[count].start < end; count++ {
			end = lineEnd(edits[count].end)
		}
		before, after := slices.Collect(strings.Lines(f.Text[start:end])), slices.Collect(strings.Lines(edited(f, start, end, edits[:count])))
		first := strings.Count(f.Text[:start], "\n")
		for ; len(before) > 0 && len(after) > 0 && before[0] == after[0]; first++ {
			before, after = before[1:], after[1:]
		}
		for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
			before, after = before[:len(before)-1], after[:len(after)-1]
		}
		if last := len(all) - 1; last >= 0 && all[last].last == first {
			all[last].last, all[last].lines = first+len(before), append(all[last].lines, after...)
		} else {
			all = append(all, block{first, first + len(before), after})
		}
		edits = edits[count:]
	}
	return all
}

func diff(f *csource.File, edits []edit) string {
	const context = 3
	var text strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			if text.WriteString(mark + line); !strings.HasSuffix(line, "\n") {
				text.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	write("", []string{"--- " + label("a", f.Name) + "\n", "+++ " + label("b", f.Name) + "\n"})
	old, shift := slices.Collect(strings.Lines(f.Text)), 0
	for rest := blocks(f, edits); len(rest) > 0; {
		count, growth := 0, 0
		for ; count == 0 || count < len(rest) && rest[count].first-rest[count-1].last <= 2*context; count++ {
			growth += len(rest[count].lines) - (rest[count].last - rest[count].first)
		}
		at, end := max(0, rest[0].first-context), min(len(old), rest[count-1].last+context)
		fmt.Fprintf(&text, "@@ -%d,%d +%d,%d @@\n", at+1, end-at, at+1+shift, end-at+growth)
		for _, b := range rest[:count] {
			write(" ", old[at:b.first])
			write("-", old[b.first:b.last])
			write("+", b.lines)
			at = b.last
		}
		write(" ", old[at:end])
		rest, shift = rest[count:], shift+growth
	}
	return text.String()
}

// relative returns a path from the current directory if it lies there, since patch and git refuse one with "..".
func relative(path string) string {
	if directory, err := realPath("."); err == nil {
		if relative, err := filepath.Rel(directory, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}

// label names a file as patch and git read it: a tab ends a name with spaces, and stranger ones are quoted.
func label(side, path string) string {
	name := filepath.Join(side, relative(path))
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return strconv.Quote(name)
	} else if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}
