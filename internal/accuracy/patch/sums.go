package patch

// A long sum becomes Kahan's. That keeps the variable itself accurate after
// every addition, so nothing has to be done where a loop is left. All that it
// needs is a second variable, the carry, which must be zero when a sum starts.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

var (
	errNotStatement = errors.New("the addition is no statement of its own")
	errLibrary      = errors.New("the loop is the library's")
	errParallel     = errors.New("OpenMP shares out its loop")
	errNoCarry      = errors.New("there is no safe place to keep the lost bits")
)

// Summation is a running sum with the statements that add to it.
type Summation struct {
	sum       *lift.Sum
	scope     *scope
	additions []addition
	obstacle  error
}

// addition is a statement that adds a term to its target.
type addition struct {
	statement, target csource.Span
	// term is the code that is added, or taken away.
	term          code
	isSubtraction bool
	depth         int
}

// BindSum finds the code of a sum, as far as there is any.
func (s *Sources) BindSum(sum *lift.Sum) *Summation {
	m := &Summation{sum: sum, scope: s.scopeAt(sum.Steps[0].Place, sum.Function)}
	if sum.Function.IsLibrary {
		m.obstacle = errLibrary
		return m
	} else if m.scope == nil {
		m.obstacle = errNoSource
		return m
	}
	for _, step := range sum.Steps {
		operator := m.scope.tokenAt(step.Place)
		if !m.scope.Is(operator, "+", "-", "+=", "-=") {
			m.obstacle = errMacro
		} else if a, found := m.scope.additionAt(operator); !found {
			m.obstacle = errNotStatement
		} else if a.depth = step.Depth; !slices.Contains(m.additions, a) {
			m.additions = append(m.additions, a)
		}
	}
	return m
}

// additionAt reads x += t, x -= t, x = x + t, x = x - t and x = t + x.
func (s *scope) additionAt(operator int) (a addition, found bool) {
	a.statement = s.statementAt(operator)
	assignment, last := a.statement.First, a.statement.Last-1
	for assignment < last && !s.IsAssignment(assignment) {
		assignment = s.Next(assignment)
	}
	a.target = csource.Span{First: a.statement.First, Last: assignment - 1}
	if !s.IsSimple(a.statement) || s.ExpressionEnd(assignment) != last || s.Parse(a.target).Form == csource.Opaque || s.hasEffects(a.target) ||
		len(s.Among(s.Directives, a.statement)) > 0 {
		return a, false
	}
	term, length := csource.Span{First: assignment + 1, Last: last}, a.target.Last-a.target.First
	isTarget := func(first int) bool {
		return term.Contains(first) && first+length <= last && strings.ReplaceAll(s.Spell(csource.Span{First: first, Last: first + length}, nil), " ", "") == strings.ReplaceAll(s.Spell(a.target, nil), " ", "")
	}
	switch isSum := s.Parse(term).Form == csource.Binary; {
	case assignment == operator:
		a.isSubtraction = s.Is(operator, "-=")
	case !s.Is(assignment, "=") || !isSum:
		return a, false
	case isTarget(term.First) && s.Is(term.First+length+1, "+"):
		term.First += length + 2
	case isTarget(term.First) && s.Is(term.First+length+1, "-"):
		term.First += length + 2
		if a.isSubtraction = s.levelOf(s.Parse(term)) > sumLevel; !a.isSubtraction {
			term.First--
		}
	case isTarget(last-length) && s.Is(last-length-1, "+"):
		term.Last -= length + 2
	default:
		return a, false
	}
	a.term = code{text: s.Spell(term, nil), level: s.levelOf(s.Parse(term))}
	return a, true
}

// Name returns what the source, or else the IR, calls the sum.
func (m *Summation) Name() string {
	switch {
	case len(m.additions) > 0:
		return m.scope.Spell(m.additions[0].target, nil)
	case m.sum.Function.IsLibrary:
		return "total"
	case m.sum.Name != "":
		return m.sum.Name
	}
	return "sum"
}

// Text returns its first addition.
func (m *Summation) Text() string {
	if len(m.additions) == 0 {
		return m.Name() + " += term"
	}
	statement := m.additions[0].statement
	return m.scope.Spell(csource.Span{First: statement.First, Last: statement.Last - 1}, nil)
}

// Describe writes the compensated addition for people to read.
func (m *Summation) Describe() string {
	a := addition{term: code{text: "term", level: atomLevel}}
	if len(m.additions) > 0 {
		a = m.additions[0]
	}
	return strings.Join(a.compensated(plainStyle(m.sum.Format), m.Name(), "carry", "addend", "next"), " ")
}

func (a addition) compensated(st style, target, carry, addend, next string) []string {
	term := a.term.atLeast(sumLevel) + " - " + carry
	if a.isSubtraction {
		term = "-" + carry + " - " + a.term.atLeast(productLevel)
	}
	return []string{
		fmt.Sprintf("const %s %s = %s;", st.typeName, addend, term),
		fmt.Sprintf("const %s %s = %s + %s;", st.typeName, next, target, addend),
		fmt.Sprintf("%s = %sisfinite(%s) ? (%s - %s) - %s : 0;", carry, st.prefix, next, next, target, addend),
		fmt.Sprintf("%s = %s;", target, next),
	}
}

const carryComment = "what rounding has added to %s (Kahan summation)"

// Course says how a sum in memory has been seen to grow: over many calls of its function, or in turns with others, as a histogram's bins do.
type Course struct{ SpansCalls, IsInterleaved bool }

// Compensate returns the patch for a sum, or says what stands in the way.
func (m *Summation) Compensate(course Course) (*Patch, error) {
	if m.obstacle != nil {
		return nil, m.obstacle
	}
	s, first := m.scope, m.additions[0]
	c := &compensator{Summation: m, scope: s, Patch: &Patch{}, style: s.styleAt(first.statement, m.sum.Format, nil), name: s.lastName(first.target)}
	if c.name < 0 {
		return nil, errNoCarry
	}
	c.stem = strings.TrimRight(s.Tokens[c.name].Text, "_")
	if !s.adoptType(&c.style, s.Tokens[c.name].Text, c.name) && c.style.isGeneric {
		c.style.typeName = "typename std::decay<decltype(" + m.Name() + ")>::type"
	}
	carry, err := c.declareCarry(course)
	if err != nil {
		return nil, err
	}
	for _, a := range m.additions {
		lines := a.compensated(c.style, s.Spell(a.target, nil), carry(a.target), s.invent(s.whole(), c.stem+"_term"), s.invent(s.whole(), c.stem+"_next"))
		c.Code = strings.Join(lines, " ")
		c.replace(s, a.statement, strings.Join(lines, c.separator(s, a.statement)))
	}
	c.needHeader(s, c.style)
	return c.Patch, nil
}
