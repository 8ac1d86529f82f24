package patch

import (
	"math"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// style is how the code around a patch writes arithmetic.
type style struct {
	format expr.Format
	// typeName is what the code calls the format. In a template it may stand for either.
	typeName         string
	isGeneric, isCXX bool
	// prefix and suffix go around a function's name.
	prefix, suffix string
	// hasPoints says that whole numbers are written as 2.0, and hasConstants that M_PI and its like are there.
	hasPoints, hasConstants bool
}

func plainStyle(format expr.Format) style {
	st := style{format: format, typeName: format.CType(), hasConstants: true}
	if format == expr.Binary32 {
		st.suffix = "f"
	}
	return st
}

func (s *Sources) isCXX(f *csource.File) bool {
	extension := filepath.Ext(f.Name)
	return extension != ".c" && (extension != ".h" || s.IsCXX && f.Mentions(f.All(), "::", "class", "template", "namespace"))
}

func (s *Sources) isCUDA(f *csource.File) bool {
	return s.IsCUDA && (filepath.Ext(f.Name) == ".cu" || f.Mentions(f.All(), "__device__", "__global__"))
}

// libraryCalls returns the names by which a file calls the mathematical library.
func libraryCalls(f *csource.File) (names []string) {
	for i, token := range f.Tokens {
		if !f.IsName(i) || !f.Is(i+1, "(") {
			continue
		}
		op, _ := expr.OpNamed(token.Text)
		if suffixed, isKnown := expr.OpNamed(strings.TrimSuffix(token.Text, "f")); isKnown {
			op = suffixed
		}
		if expr.Fabs <= op && op <= expr.Lgamma && f.Is(i-2, "std") {
			names = append(names, "std::"+token.Text)
		} else if expr.Fabs <= op && op <= expr.Lgamma {
			names = append(names, token.Text)
		}
	}
	return names
}

func includes(f *csource.File, headers string) bool {
	pattern := regexp.MustCompile(`^#\s*include\s*[<"](` + headers + `)[>"]`)
	return slices.ContainsFunc(f.Directives, func(d csource.Token) bool { return pattern.MatchString(d.Text) })
}

// styleAt follows a statement, and where that does not say, its file. Calls are those of the code that is replaced.
func (s *scope) styleAt(statement csource.Span, format expr.Format, calls []string) style {
	st := plainStyle(format)
	st.isGeneric, st.isCXX = s.IsGeneric(statement.First), s.sources.isCXX(s.File)
	st.hasConstants = slices.ContainsFunc(s.Tokens, func(t csource.Token) bool { return strings.HasPrefix(t.Text, "M_") })
	st.hasPoints = slices.ContainsFunc(s.Tokens[statement.First:statement.Last+1], func(t csource.Token) bool {
		return t.Kind == csource.Number && strings.HasSuffix(strings.TrimRight(t.Text, "0fF"), ".")
	})
	if len(calls) == 0 {
		calls = libraryCalls(s.File)
	}
	isQualified := slices.ContainsFunc(calls, func(name string) bool { return strings.HasPrefix(name, "std::") })
	isSuffixed := slices.ContainsFunc(calls, func(name string) bool { return strings.HasSuffix(name, "f") && !strings.HasSuffix(name, "erf") })
	isOverloaded := includes(s.File, `math\.h`) || s.sources.isCUDA(s.File) || strings.Contains(s.Text, "using namespace std")
	if st.isCXX && (isQualified || st.isGeneric && !isOverloaded || len(calls) == 0 && !s.sources.isCUDA(s.File) && !includes(s.File, `math\.h`)) {
		st.prefix = "std::"
	}
	if st.prefix != "" || st.isGeneric && !isSuffixed || includes(s.File, `tgmath\.h`) {
		st.suffix = ""
	}
	if st.isGeneric {
		st.typeName = "auto"
	}
	return st
}

// adoptType takes the name that the declaration of a variable has for the format, such as a typedef or a template's parameter.
func (s *scope) adoptType(st *style, name string, from int) bool {
	declared := s.Declaration(name, from)
	if declared < 0 {
		declared = s.Member(name)
	}
	if declared < 0 || s.Is(declared+1, "(") {
		return false
	}
	found := s.Type(declared)
	if found == "" || found == "auto" || strings.ContainsAny(found, " <") {
		return false
	}
	st.typeName = found
	st.isGeneric = st.isGeneric && found != "float" && found != "double"
	return true
}

// level is how tightly code holds together.
type level uint8

const (
	looseLevel level = iota
	logicLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	atomLevel
)

// code is an expression. Its format is 0 if it may be an integer.
type code struct {
	text   string
	level  level
	format expr.Format
}

func (c code) atLeast(l level) string {
	if c.level < l {
		return "(" + c.text + ")"
	}
	return c.text
}

// number writes a constant. Unless it must be real, a whole one may be an integer.
func (st style) number(n *expr.Node, mustBeReal bool) code {
	if n.Rounded < 0 {
		magnitude := st.number(n.Negated(), mustBeReal)
		return code{"-" + magnitude.text, min(signLevel, magnitude.level), magnitude.format}
	}
	text := st.format.Text(n.Rounded)
	_, isWhole := n.Integer()
	switch {
	case n.Op == expr.Named && (math.IsInf(n.Rounded, 0) || math.IsNaN(n.Rounded)):
		return code{n.Name, atomLevel, st.format}
	case n.Op == expr.Named && st.hasConstants && st.format == expr.Binary64:
		return code{"M_" + strings.TrimPrefix(n.Name, "M_"), atomLevel, st.format}
	case isWhole && !mustBeReal && (!st.hasPoints || st.isGeneric):
		return code{text, atomLevel, 0}
	case st.isGeneric && st.typeName != "auto":
		if n.Op == expr.Number {
			exact, _ := n.Exact.Float64()
			text = expr.Binary64.Text(exact)
		}
		return code{st.typeName + "(" + text + ")", atomLevel, st.format}
	case n.Op == expr.Number && len(text) > 8 && n.Exact.Num().Cmp(big.NewInt(100)) < 0 && n.Exact.Denom().BitLen() <= 24:
		// A series' coefficient.
		return code{st.real(n.Exact.Num().String()) + " / " + n.Exact.Denom().String(), productLevel, st.format}
	}
	return code{st.real(text), atomLevel, st.format}
}

func (st style) real(text string) string {
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if st.format == expr.Binary32 {
		return text + "f"
	}
	return text
}

// converted gives code a type.
func (st style) converted(c code, name string, format expr.Format) code {
	if st.prefix != "" || st.isGeneric {
		return code{"static_cast<" + name + ">(" + c.text + ")", atomLevel, format}
	}
	return code{"(" + name + ")" + c.atLeast(signLevel), signLevel, format}
}
