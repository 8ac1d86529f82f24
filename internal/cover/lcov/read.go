package lcov

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

const (
	readChunk = 64 << 10
	// maxRecord keeps a file without line ends from filling the memory.
	maxRecord = 64 << 20

	gzipMagic     = "\x1f\x8b"
	byteOrderMark = "\ufeff"

	truncationHint = "whatever wrote it was interrupted or is still running; make the file again"
)

// reader adds one tracefile to a trace, a section at a time.
type reader struct {
	trace *Trace
	at    diag.Position
	// line is the current one, and unterminated says that the file ends within it.
	line         []byte
	unterminated bool
	// failure is the first defect. Later calls return zeros, so a record's fields need no checks between them.
	failure *diag.Error

	// test names the sections from here on, and testLine is where it was named if none has followed yet.
	test     string
	testLine int
	// section is open if it has a path. Its lists are reused for the next one.
	section   Section
	functions functionRecords
	// pathContinues says that the next line may be more of the section's path.
	pathContinues bool
	sawSection    bool
}

// Read adds a tracefile, plain or compressed with gzip, that messages call name.
// After an error the trace holds part of it.
func (t *Trace) Read(name string, from io.Reader) error {
	r := reader{trace: t, at: diag.Position{File: name}}
	buffered := bufio.NewReader(from)
	from = buffered
	if start, _ := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		var err error
		if from, err = gzip.NewReader(buffered); err != nil {
			return r.unreadable(err)
		}
	}
	chunks := bufio.NewScanner(from)
	chunks.Buffer(make([]byte, readChunk), maxRecord)
	chunks.Split(scanWholeLines)
	for r.failure == nil && chunks.Scan() {
		if err := r.lines(chunks.Bytes()); err != nil {
			return err
		}
	}
	if err := chunks.Err(); err != nil {
		return r.unreadable(err)
	}
	return r.finish()
}

// scanWholeLines takes all the lines that have arrived.
func scanWholeLines(data []byte, atEOF bool) (length int, lines []byte, err error) {
	if length = len(data); !atEOF {
		length = bytes.LastIndexByte(data, '\n') + 1
	}
	if length == 0 {
		return 0, nil, nil
	}
	return length, data[:length], nil
}

func (r *reader) lines(text []byte) error {
	for r.failure == nil {
		if text = r.plainRecords(text); len(text) == 0 {
			break
		}
		line, rest, terminated := bytes.Cut(text, []byte("\n"))
		r.at.Line++
		r.line, text = bytes.TrimSuffix(line, []byte("\r")), rest
		// A file whose lines end in CR alone is one long line, and is refused for that.
		r.unterminated = !terminated && bytes.IndexByte(r.line, '\r') < 0
		if err := r.record(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) unreadable(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return r.problem("the file is truncated: its compressed data ends early").WithHint(truncationHint)
	case errors.Is(err, bufio.ErrTooLong):
		r.at.Line++
		return r.problem("this is not an LCOV tracefile: the line is over %d MB long", maxRecord>>20)
	}
	return r.problem("cannot read further: %v", err)
}

// finish says what is wrong with the file, now that no more of it will be read.
func (r *reader) finish() error {
	switch {
	case r.failure != nil && !r.unterminated:
		return r.failure
	case r.isOpen():
		return r.problem("the file is truncated: the section for %s, from line %d, has no end_of_record",
			r.section.Path, r.section.Origin.Line).WithHint(truncationHint)
	case r.failure != nil && (r.sawSection || r.testLine != 0):
		return r.failure.WithHint("the file ends within this line, so it may be truncated")
	case r.failure != nil:
		return r.failure
	case !r.sawSection:
		r.at.Line = 0
		return r.problem("the file is empty or truncated: it has no SF record").WithHint("check that the tests ran with coverage turned on")
	case r.testLine != 0:
		r.at.Line = r.testLine
		return r.problem("the file is truncated: no section follows this test name").WithHint("make the file again or, if you know that nothing is missing, remove this line")
	}
	return nil
}

func (r *reader) isOpen() bool { return r.section.Path != "" }

func (r *reader) problem(format string, args ...any) *diag.Error {
	return &diag.Error{Position: r.at, Message: fmt.Sprintf(format, args...)}
}

// fail notes a defect at a part of the current line.
func (r *reader) fail(part []byte, hint, format string, args ...any) {
	if r.failure == nil {
		offset := min(cap(r.line)-cap(part), len(r.line))
		r.failure = diag.At(r.at.File, string(r.line), offset, format, args...)
		r.failure.Line, r.failure.Hint = r.at.Line, hint
	}
}

// record reads the current line. It returns only the errors of adding a section; defects go to fail.
func (r *reader) record() error {
	line := trimSpace(r.line)
	if len(line) > 0 && line[0] == byteOrderMark[0] {
		// Files that were joined by cat have one at each start.
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	tag, fields := cutTag(line)
	switch {
	case len(line) == 0:
	case line[0] == '#':
		r.keepVerbatim(line)
	case string(line) == "end_of_record":
		return r.closeSection()
	case tag == nil:
		r.stray(line)
	case string(tag) == "TN":
		r.nameTest(fields)
	case string(tag) == "SF" || string(tag) == "KF":
		r.openSection(fields)
	case !r.data(tag, fields):
		r.trace.warn(r.at, "%s is not a record that whet knows; it is kept as it is, and counts for nothing", tag)
		r.keepVerbatim(line)
	case !r.isOpen():
		r.fail(line, "a section starts with SF:PATH and ends with end_of_record", "this %s record is outside any section", tag)
	default:
		r.pathContinues = false
	}
	return nil
}

// cutTag parts a record at the colon after its leading capitals. The tag is nil if the line has no such form.
func cutTag(line []byte) (tag, fields []byte) {
	for i, c := range line {
		switch {
		case c == ':' && i > 0:
			return line[:i], line[i+1:]
		case 'A' <= c && c <= 'Z', i > 0 && (c == '_' || isDigit(c)):
		default:
			return nil, nil
		}
	}
	return nil, nil
}

func (r *reader) keepVerbatim(line []byte) {
	if r.isOpen() {
		r.section.extras.add(r.text(line))
	} else {
		r.trace.extras.add(r.text(line))
	}
}

// stray deals with a line that is no record.
func (r *reader) stray(line []byte) {
	switch {
	case r.pathContinues:
		// Firefox names an inline script by a data URL, and does not escape its line breaks.
		r.section.Path += "%0A" + r.text(r.line)
	case r.sawSection:
		r.fail(line, "a record has the form TAG:FIELDS, as in DA:12,3", "this line is not a record")
	case bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")):
		r.failure = r.problem("the file is in UTF-16").WithHint("convert it to UTF-8; in PowerShell, write it with Out-File -Encoding utf8")
	default:
		r.fail(line, "a tracefile starts with TN: or SF:, as from `llvm-cov export -format=lcov` or `coverage lcov`", "this is not an LCOV tracefile")
	}
}

// nameTest also names an open section, since some producers write TN after SF.
func (r *reader) nameTest(name []byte) {
	r.test = r.text(name)
	if !r.isOpen() {
		r.testLine = r.at.Line
	}
}

func (r *reader) openSection(path []byte) {
	switch s := &r.section; {
	case r.isOpen():
		r.fail(r.line, truncationHint, "the section for %s, from line %d, is truncated: it has no end_of_record", s.Path, s.Origin.Line)
	case len(path) == 0:
		r.fail(path, "the form is SF:PATH", "the source file's path is missing")
	default:
		s.Path, s.Origin = r.text(path), r.at
		r.sawSection, r.testLine, r.pathContinues = true, 0, strings.HasPrefix(s.Path, "data:")
	}
}

func (r *reader) closeSection() error {
	s := &r.section
	if !r.isOpen() {
		r.trace.warn(r.at, "this end_of_record ends no section")
		return nil
	}
	s.Test = r.test
	r.countFunctions()
	s.dropStatedWhereRecorded()
	for kind, stated := range s.Stated {
		if stated.Hit > stated.Found {
			return r.problem("the section for %s says that %d of its %d %s ran", s.Path, stated.Hit, stated.Found, Kind(kind))
		}
	}
	err := r.trace.Add(s)
	*s = Section{Lines: s.Lines[:0], Functions: s.Functions[:0], Branches: s.Branches[:0], Conditions: s.Conditions[:0], Checksums: s.Checksums[:0]}
	r.pathContinues = false
	return err
}
