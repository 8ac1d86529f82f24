package bril

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Literal is a constant as it is written, which need not be its instruction's
// type: a float may be written as an integer. As converts it.
type Literal struct {
	// Type is Int, Bool, Float or Char.
	Type Type
	// Bits holds the integer, 0 or 1, the IEEE encoding or the code point.
	Bits uint64
	// verbatim is what Bits cannot hold: the digits of an integer beyond 64
	// bits, or a quoted JSON string that is not one character.
	verbatim string
}

// IntLiteral returns an int constant.
func IntLiteral(n int64) Literal { return Literal{Type: Int, Bits: uint64(n)} }

// FloatLiteral returns a float constant.
func FloatLiteral(x float64) Literal { return Literal{Type: Float, Bits: math.Float64bits(x)} }

// CharLiteral returns a char constant.
func CharLiteral(c rune) Literal { return Literal{Type: Char, Bits: uint64(c)} }

// BoolLiteral returns a bool constant.
func BoolLiteral(b bool) Literal {
	if b {
		return Literal{Type: Bool, Bits: 1}
	}
	return Literal{Type: Bool}
}

// Int returns the value of an int.
func (l Literal) Int() int64 { return int64(l.Bits) }

// Float returns the value of a float.
func (l Literal) Float() float64 { return math.Float64frombits(l.Bits) }

// As returns the value that a const of the given type produces. A number
// becomes a float for Float, stays as written for Any, and is otherwise
// rounded down to an int.
func (l Literal) As(t Type) (Literal, error) {
	switch {
	case l.Type == Char && l.verbatim != "":
		return l, errors.New("char must have one character")
	case l.Type == Int && t == Float && l.verbatim != "":
		x, _ := strconv.ParseFloat(l.verbatim, 64) // Too many digits give an infinity.
		return FloatLiteral(x), nil
	case l.Type == Int && t == Float:
		return FloatLiteral(float64(l.Int())), nil
	case l.Type == Float && t != Float && t != Any:
		if x := math.Floor(l.Float()); x >= -0x1p63 && x < 0x1p63 {
			return IntLiteral(int64(x)), nil
		}
	case l.verbatim == "":
		return l, nil
	}
	return l, fmt.Errorf("%s does not fit in a 64-bit int", l)
}

// The escapes of the text form, and the characters that they stand for.
const escapeLetters, escapedCharacters = "0abtnvfr", "\x00\a\b\t\n\v\f\r"

// String spells the literal for the text form.
func (l Literal) String() string {
	switch {
	case l.verbatim != "":
		return l.verbatim
	case l.Type == Bool:
		return strconv.FormatBool(l.Bits != 0)
	case l.Type == Float:
		return shortestFloat(l.Float())
	case l.Type == Char:
		if i := strings.IndexRune(escapedCharacters, rune(l.Bits)); i >= 0 {
			return `'\` + escapeLetters[i:i+1] + "'"
		}
		return "'" + string(rune(l.Bits)) + "'"
	}
	return strconv.FormatInt(l.Int(), 10)
}

// shortestFloat spells a float as Python does, and so as Bril's converters do.
func shortestFloat(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "nan"
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', -1, 64) + ".0"
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// parseNumber reads a decimal number. It is a float if it has a point or an exponent.
func parseNumber(text string) (Literal, bool) {
	if strings.Trim(text, "+-.eE0123456789") != "" {
		return Literal{}, false
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return IntLiteral(n), true
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return Literal{}, false
	}
	if strings.ContainsAny(text, ".eE") {
		return FloatLiteral(x), true
	}
	digits := strings.TrimLeft(text, "+-0")
	if x < 0 {
		digits = "-" + digits
	}
	return Literal{Type: Int, verbatim: digits}, true
}

func stringLiteral(text string) Literal {
	if c, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		return CharLiteral(c)
	}
	return Literal{Type: Char, verbatim: string(appendQuoted(nil, text))}
}
