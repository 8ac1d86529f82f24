package interp

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/bril"
)

// appendTo spells a value as print does.
func (v value) appendTo(line []byte) []byte {
	switch v.tag {
	case kindInt:
		return strconv.AppendInt(line, v.int(), 10)
	case kindBool:
		return strconv.AppendBool(line, v.bits != 0)
	case kindFloat:
		return appendFloat(line, v.float())
	case kindChar:
		return utf8.AppendRune(line, rune(v.bits))
	}
	return append(line, "[object Object]"...)
}

// brili uses an exponent where |log10 |x|| >= 10. Its logarithm is rounded,
// which moves the bounds a few floats from the powers of ten.
const (
	smallestFixed    = 1.0000000000000021e-10
	smallestExponent = 9999999999.99998
)

// appendFloat follows JavaScript's toFixed(17) and toExponential(17).
func appendFloat(line []byte, x float64) []byte {
	const places = 17
	if math.IsNaN(x) {
		return append(line, "NaN"...)
	}
	if math.Signbit(x) {
		line, x = append(line, '-'), -x
	}
	if math.IsInf(x, 0) {
		return append(line, "Infinity"...)
	}
	format := byte('f')
	if x != 0 && x < smallestFixed || x >= smallestExponent {
		format = 'e'
	}
	var buffer [48]byte
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], x, format, places, 64), []byte("e"))
	// strconv rounds a tie to even. A binary fraction ends in 25 or 75, so only the first goes the wrong way.
	if last := len(digits) - 1; digits[last] == '2' && endsAfter(x, format, string(digits)+"5") {
		digits[last] = '3'
	}
	line = append(line, digits...)
	if len(exponent) > 0 {
		line = append(append(line, 'e', exponent[0]), bytes.TrimLeft(exponent[1:], "0")...)
	}
	return line
}

// endsAfter reports whether the digits are the whole decimal expansion of x.
func endsAfter(x float64, format byte, digits string) bool {
	const allPlaces = 1074
	exact, _, _ := strings.Cut(strconv.FormatFloat(x, format, allPlaces, 64), "e")
	return strings.TrimRight(exact, "0") == digits
}

// parseArgument reads an argument of main. Only a primitive type gets a value.
func parseArgument(text string, t bril.Type) (value, error) {
	switch t {
	case bril.Int:
		if n, ok := parseInt(strings.TrimSpace(text)); ok {
			return value{uint64(n), kindInt}, nil
		}
		return value{}, fmt.Errorf("int argument to main must be a 64-bit integer; got %s", text)
	case bril.Float:
		if x, ok := parseFloat(strings.TrimSpace(text)); ok {
			return float(x), nil
		}
		return value{}, fmt.Errorf("float argument to main must not be 'NaN'; got %s", text)
	case bril.Bool:
		if text == "true" || text == "false" {
			return boolean(text == "true"), nil
		}
		return value{}, fmt.Errorf("boolean argument to main must be 'true'/'false'; got %s", text)
	case bril.Char:
		if c, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
			return value{uint64(c), kindChar}, nil
		}
		return value{}, fmt.Errorf("char argument to main must have one character; got %s", text)
	}
	return value{}, nil
}

// parseInt takes what JavaScript takes for a whole number, such as 0x10 and 1e3.
func parseInt(text string) (int64, bool) {
	base := 10
	if len(text) > 2 && text[0] == '0' && strings.ContainsRune("xXoObB", rune(text[1])) && !strings.Contains(text, "_") {
		base = 0
	}
	if n, err := strconv.ParseInt(text, base, 64); !errors.Is(err, strconv.ErrSyntax) {
		return n, err == nil
	}
	x, ok := parseFloat(text)
	return int64(x), ok && x == math.Trunc(x) && math.Abs(x) < 0x1p63
}

func parseFloat(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	isDecimal := strings.Trim(text, "+-.eE0123456789") == ""
	return x, !errors.Is(err, strconv.ErrSyntax) && (isDecimal || strings.HasSuffix(text, "Infinity"))
}
