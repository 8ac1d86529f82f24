package llvm

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// matchSignature reports whether a call has one of an intrinsic's forms.
func matchSignature(signature string, site *callSite) bool {
	for form := range strings.SplitSeq(signature, " | ") {
		arguments, results, _ := strings.Cut(form, ">")
		var m signatureMatch
		if m.matchList(arguments, site.params, site.args) && m.matchList(results, site.results, nil) &&
			(results == "*" || (len(results) > 1) == (site.result.composite != nil)) {
			return true
		}
	}
	return false
}

// signatureMatch holds the types that capital letters have stood for so far.
type signatureMatch struct {
	bound ['Z' - 'A' + 1]ir.Type
	// first is the first of them, whose lanes the others share.
	first ir.Type
}

// matchList matches one letter to each parameter. A final * matches any more.
func (m *signatureMatch) matchList(letters string, params []ir.Param, args []*ir.Value) bool {
	letters, open := strings.CutSuffix(letters, "*")
	if len(params) < len(letters) || len(params) > len(letters) && !open {
		return false
	}
	for i, letter := range []byte(letters) {
		if !m.matchLetter(letter, params[i].Type) || letter == 'c' && args[i].Op != ir.OpConst {
			return false
		}
	}
	return true
}

// matchLetter gives the letters their meaning. A capital stands for the same
// type wherever it recurs.
func (m *signatureMatch) matchLetter(letter byte, t ir.Type) bool {
	switch letter {
	case 'I', 'J':
		return t.IsInt() && m.bind(letter, t)
	case 'F', 'G':
		return t.IsFloat() && m.bind(letter, t)
	case 'P':
		return t.IsPtr() && m.bind(letter, t)
	case 'V':
		return t.IsVector() && m.bind(letter, t)
	case 'A':
		return m.bind(letter, t)
	case 'm': // a mask
		return t.Elem() == ir.I1 && m.bind('M', t)
	case 'e': // one lane of V
		return t == m.bound['V'-'A'].Elem()
	case 'v': // a vector of V's lanes, of any length
		return t.IsVector() && t.Elem() == m.bound['V'-'A'].Elem()
	case 'n', 'c': // a scalar integer; c is a constant
		return t.IsInt() && !t.IsVector()
	case 's': // a scalar
		return !t.IsVector()
	}
	return t == fixedLetters[letter]
}

var fixedLetters = ['z' + 1]ir.Type{'b': ir.I1, 'y': ir.I8, 'h': ir.I16, 'w': ir.I32, 'q': ir.I64, 'd': ir.F64, 'p': ir.Ptr}

func (m *signatureMatch) bind(letter byte, t ir.Type) bool {
	if m.first == ir.Void {
		m.first = t
	}
	if m.bound[letter-'A'] == ir.Void {
		m.bound[letter-'A'] = t
	}
	return m.bound[letter-'A'] == t && t.Lanes() == m.first.Lanes()
}
