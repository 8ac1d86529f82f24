package lcov

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
)

// The forms of the records, as hints.
const (
	lineForm      = "the form is DA:LINE,COUNT[,CHECKSUM]"
	branchForm    = "the form is BRDA:LINE,BLOCK,BRANCH,COUNT, where COUNT may be -"
	conditionForm = "the form is MCDC:LINE,SIZE,t|f,COUNT,INDEX,EXPRESSION"
	functionForm  = "the form is FN:LINE,[LAST_LINE,]NAME"
	callsForm     = "the form is FNDA:COUNT,NAME"
	locationForm  = "the form is FNL:INDEX,LINE[,LAST_LINE]"
	aliasForm     = "the form is FNA:INDEX,COUNT,NAME, after the FNL record with that index"
)

// data reads a record of a section, and reports whether it knows the tag.
func (r *reader) data(tag, fields []byte) bool {
	switch string(tag) {
	case "DA":
		r.lineRecord(fields)
	case "BRDA":
		r.branch(fields)
	case "FN":
		r.function(fields)
	case "FNDA":
		r.calls(fields)
	case "FNL":
		r.location(fields)
	case "FNA":
		r.alias(fields)
	case "MCDC":
		r.condition(fields)
	case "VER":
		r.version(fields)
	case "LF", "LH":
		r.total(Lines, tag, fields)
	case "FNF", "FNH":
		r.total(Functions, tag, fields)
	case "BRF", "BRH":
		r.total(Branches, tag, fields)
	case "MCF", "MCH":
		r.total(Conditions, tag, fields)
	default:
		return false
	}
	return true
}

func (r *reader) lineRecord(fields []byte) {
	number, fields := cutField(fields)
	count, fields := cutField(fields)
	line := Line{Number: r.number(number, "line number", lineForm), Count: r.count(count, lineForm)}
	r.section.Lines = append(r.section.Lines, line)
	if len(fields) == 0 {
		return
	}
	sum, rest := cutField(fields)
	if len(rest) > 0 {
		r.fail(rest, lineForm, "the record has too many fields")
	}
	// Some producers leave the padding on.
	if sum = bytes.TrimRight(sum, "= \t"); len(sum) > 0 {
		r.section.Checksums = append(r.section.Checksums, Checksum{Line: line.Number, Sum: r.text(sum)})
	}
}

func (r *reader) branch(fields []byte) {
	line, fields := cutField(fields)
	block, fields := cutField(fields)
	branch := Branch{Line: r.number(line, "line number", branchForm)}
	if len(block) > 0 && (block[0] == byte(Exception) || block[0] == byte(Fallthrough)) {
		branch.Kind, block = BranchKind(block[0]), block[1:]
	}
	if block, branch.Unreachable = cutUnreachable(block); string(block) == "-1" {
		// gcov's block without a number, which lcov 1 writes either way.
		branch.Block = math.MaxUint32
	} else {
		branch.Block = r.number(block, "block number", branchForm)
	}
	comma := bytes.LastIndexByte(fields, ',')
	if comma < 0 {
		r.fail(fields[len(fields):], branchForm, "the count is missing")
		return
	}
	name, count := trimSpace(fields[:comma]), trimSpace(fields[comma+1:])
	if number, ok := parseDigits(name); ok && number <= math.MaxUint32 {
		branch.Number = uint32(number)
	} else {
		branch.Label = r.name(name, "branch", branchForm)
		if before := r.section.Branches; len(before) > 0 {
			if last := &before[len(before)-1]; last.Line == branch.Line && last.Block == branch.Block {
				branch.Number = last.Number + 1
			}
		}
	}
	if branch.Skipped = string(count) == "-"; !branch.Skipped {
		branch.Count = r.count(count, branchForm)
	}
	r.section.Branches = append(r.section.Branches, branch)
}

func cutUnreachable(field []byte) (rest []byte, found bool) {
	if len(field) > 0 && field[0] == 'U' {
		return field[1:], true
	}
	return field, false
}

func (r *reader) condition(fields []byte) {
	line, fields := cutField(fields)
	size, fields := cutField(fields)
	sense, fields := cutField(fields)
	count, fields := cutField(fields)
	index, expression := cutField(fields)
	condition := Condition{Line: r.number(line, "line number", conditionForm), Sense: string(sense) == "t"}
	size, condition.Unreachable = cutUnreachable(size)
	condition.GroupSize = r.number(size, "group size", conditionForm)
	if !condition.Sense && string(sense) != "f" {
		r.fail(sense, conditionForm, "the sense is neither t nor f")
	}
	condition.Count = r.count(count, conditionForm)
	condition.Index = r.number(index, "index", conditionForm)
	condition.Expression = r.name(expression, "expression", conditionForm)
	r.section.Conditions = append(r.section.Conditions, condition)
}

func (r *reader) version(field []byte) {
	version := r.text(field)
	if known := r.section.Version; known != "" && known != version {
		r.fail(field, "", "the section already has version %q", known)
	}
	r.section.Version = version
}

func (r *reader) total(kind Kind, tag, field []byte) {
	total := uint64(r.number(trimSpace(field), "total", ""))
	if tag[len(tag)-1] == 'F' {
		r.section.Stated[kind].Found = total
	} else {
		r.section.Stated[kind].Hit = total
	}
}

// cutField parts fields at the first comma. Like trimSpace it keeps an empty result's place in the line, for messages.
func cutField(fields []byte) (field, rest []byte) {
	for i, c := range fields {
		if c == ',' {
			return trimSpace(fields[:i]), fields[i+1:]
		}
	}
	return trimSpace(fields), fields[len(fields):]
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r') }
func isDigit(c byte) bool { return c-'0' <= 9 }

// safeDigits is the length up to which every number fits in 64 bits.
const safeDigits = 19

// parseDigits reads a number that is too short to overflow.
func parseDigits(field []byte) (value uint64, ok bool) {
	for _, c := range field {
		if !isDigit(c) {
			return 0, false
		}
		value = value*10 + uint64(c-'0')
	}
	return value, len(field) > 0 && len(field) <= safeDigits
}

func (r *reader) number(field []byte, what, form string) uint32 {
	value, ok := parseDigits(field)
	switch {
	case len(field) == 0:
		r.fail(field, form, "the %s is missing", what)
	case !ok || value > math.MaxUint32:
		r.fail(field, form, "the %s is not a whole number from 0 to %d", what, uint32(math.MaxUint32))
	}
	return uint32(value)
}

func (r *reader) count(field []byte, form string) uint64 {
	if value, ok := parseDigits(field); ok {
		return value
	}
	if len(field) == 0 {
		r.fail(field, form, "the count is missing")
		return 0
	}
	// Perl and JavaScript write large counts as 1.5e+21. Parsing a float first bounds the exponent.
	const longestCount = 400
	text := string(field)
	rough, err := strconv.ParseFloat(text, 64)
	mantissa, _, _ := bytes.Cut(bytes.ToLower(field), []byte("e"))
	exact := new(big.Rat)
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange) || len(bytes.Trim(field, "0123456789+-.eE")) > 0 || len(field) > longestCount:
		r.fail(field, form, "the count is not a number")
		return 0
	case len(bytes.Trim(mantissa, "0+-.")) == 0:
		return 0
	case rough < 0:
		r.trace.warn(r.at, "the count %s is negative and is read as 0; threads that race on gcov's counters cause this, and -fprofile-update=atomic prevents it", text)
		return 0
	case rough > math.MaxUint64:
		exact.SetFloat64(math.MaxFloat64)
	case rough >= 1:
		exact.SetString(text)
	}
	switch {
	case exact.Sign() == 0 || !exact.IsInt():
		r.fail(field, form, "the count is not a whole number")
		return 0
	case !exact.Num().IsUint64():
		r.trace.warn(r.at, "the count %s does not fit in 64 bits, and is read as the largest that does", text)
		return math.MaxUint64
	}
	return exact.Num().Uint64()
}

// name reads text that must not be empty.
func (r *reader) name(field []byte, what, form string) string {
	if len(field) == 0 {
		r.fail(field, form, "the %s is missing", what)
	}
	return r.text(field)
}

// text reads free text. A NUL in it is a hole that a crash has left in the file.
func (r *reader) text(field []byte) string {
	if i := bytes.IndexByte(field, 0); i >= 0 {
		r.fail(field[i:], "the file is damaged; make it again", "the record holds a NUL byte")
	}
	if i := bytes.IndexByte(field, '\r'); i >= 0 {
		r.fail(field[i:], "lines must end in LF or CRLF", "the record holds a carriage return")
	}
	return string(field)
}
