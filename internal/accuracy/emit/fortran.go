package emit

import (
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// fortran calls the C library, since it lacks expm1, log1p, cbrt and fma, and
// brackets every result, since a compiler may regroup and fuse what is not.
func fortran() *language {
	l := braced("fortran", "formulas answer abs sign merge real c_float c_double ieee_value ieee_is_nan ieee_is_finite huge tiny")
	l.comment, l.indent, l.separator, l.types = "!", "  ", "\n", [2]string{"c_float", "c_double"}
	l.truths, l.logic = [2]string{".false.", ".true."}, [3]string{".and.", ".or.", ".not. "}
	l.infinity, l.nan = "ieee_value(0.0_$T, ieee_positive_inf)", "ieee_value(0.0_$T, ieee_quiet_nan)"
	l.bind, l.give, l.when, l.otherwise, l.end = "$1 = $2", "answer = $1", "if ($1) then", "else", "end if"
	l.conditional = "merge($2, $3, $1)"
	l.literal = func(p *printer, _ *expr.Node, x float64) string { return p.fill(decimal(p.format, x) + "_$T") }
	l.call = func(p *printer, n *expr.Node, args []string) string {
		template := lookUp(`fabs abs; copysign sign; isnan ieee_is_nan; isfinite ieee_is_finite; isinf (abs($1) > huge(0.0_$T));
			isnormal (ieee_is_finite($1) .and. abs($1) >= tiny(0.0_$T)); signbit (sign(1.0_$T, $1) < 0)`, n.Op)
		if !isFunction(n.Op) {
			return ""
		} else if template == "" {
			template = p.foreign(n.Op, "c_", func(name, cName string, parameters []string) string {
				return fmt.Sprintf("pure real($T) function %s(%s) bind(c, name=%q)\n  import\n  real($T), value :: %[2]s\nend function",
					name, strings.Join(parameters, ", "), cName)
			})
		}
		return callFrom(p, template, args)
	}
	l.round = func(p *printer, n *expr.Node, text string) string {
		if expr.Add <= n.Op && n.Op <= expr.Div {
			return "(" + text + ")"
		}
		return ""
	}
	l.define, l.file = defineFortran, fortranModule
	return l
}

func defineFortran(p *printer, name, body string) string {
	text := p.fill("function $1($2) result(answer)\n", name, p.parameters("$1"))
	if len(p.variables) > 0 {
		text += p.fill("  real($T), intent(in) :: $1\n", p.parameters("$1"))
	}
	text += p.fill("  real($T) :: answer\n")
	for _, n := range p.layout.named {
		if n.Op.IsTest() {
			text += "  logical :: " + p.layout.names[n] + "\n"
		} else {
			text += p.fill("  real($T) :: $1\n", p.layout.names[n])
		}
	}
	return text + body + "end function\n"
}

func fortranModule(_ *printer, functions, helpers string) string {
	text := "module formulas\n  use, intrinsic :: iso_c_binding, only: c_float, c_double\n  use, intrinsic :: ieee_arithmetic\n  implicit none\n"
	if helpers != "" {
		text += "  interface\n" + foldLines(helpers, "    ") + "  end interface\n"
	}
	return text + "contains\n" + foldLines(functions, "  ") + "end module\n"
}

// foldLines indents, and continues the lines that pass Fortran's limit.
func foldLines(text, indent string) string {
	const width = 110
	var folded strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			line = indent + line
		}
		for len(line) > width && !strings.HasPrefix(line, indent+"!") {
			folded.WriteString(line[:width-10] + "&\n")
			line = indent + "&" + line[width-10:]
		}
		folded.WriteString(line)
	}
	return folded.String()
}
