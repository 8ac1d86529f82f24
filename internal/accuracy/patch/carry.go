package patch

// Where a compensated sum keeps its carry: before the outermost loop that the
// sum lasts through if that is enough, and else beside the sum's own declaration.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
)

type compensator struct {
	*Summation
	*Patch
	scope *scope
	style style
	// name is the token that names the variable, member or array, and stem starts the new names.
	name int
	stem string
}

func (c *compensator) comment() string {
	text := fmt.Sprintf(carryComment, c.scope.Tokens[c.name].Text)
	isLineComment := func(t csource.Token) bool { return strings.HasPrefix(t.Text, "//") }
	if c.style.isCXX && len(c.scope.Comments) == 0 || slices.ContainsFunc(c.scope.Comments, isLineComment) {
		return " // " + text
	}
	return " /* " + text + " */"
}

// declareCarry returns what spells the carry of a target.
func (c *compensator) declareCarry(course Course) (func(target csource.Span) string, error) {
	s, first := c.scope, c.additions[0]
	loops := slices.DeleteFunc(s.Statements(s.body, first.statement.First), func(statement csource.Span) bool { return !s.IsLoop(statement) })
	if c.sum.Store == nil {
		if len(loops) != first.depth {
			return nil, errMacro
		}
		return c.declareBefore(loops[c.sum.Depth-1], "%s %s = 0;", false)
	}
	// The sum goes on through the loops that do not set it. In the inner ones of those, its place may be fixed.
	for len(loops) > 0 && len(c.resets(loops[0])) > 0 {
		loops = loops[1:]
	}
	declared := s.Declaration(s.Tokens[c.name].Text, c.name)
	if !s.IsName(c.name) || declared < 0 || s.Is(s.Tokens[declared].Parent, "{") && s.IsRecord(s.Tokens[declared].Parent) {
		declared = s.Member(s.Tokens[c.name].Text)
	}
	fixed := slices.IndexFunc(loops, c.isFixedIn)
	switch isLocal := len(loops) > 0 && !course.SpansCalls && !c.mayResetElsewhere(loops[0]); {
	case isLocal && fixed >= 0 && !course.IsInterleaved:
		return c.declareBefore(loops[fixed], "%s %s = 0;", false)
	case isLocal && declared >= 0 && c.name == first.target.First && strings.Contains(s.Type(declared), "vector<") && s.Next(c.name+1) > first.target.Last:
		return c.declareBefore(loops[0], "std::vector<%s> %s("+s.Tokens[c.name].Text+".size());", true)
	case isLocal && declared >= 0 && c.name == first.target.First && c.dimensions(declared) != "":
		return c.declareBefore(loops[0], "%s %s"+c.dimensions(declared)+" = {0};", true)
	case declared >= 0 && !s.Is(s.Tokens[declared].Parent, "("):
		return c.declareBeside(declared)
	}
	return nil, errNoCarry
}

// dimensions returns those of an array whose declaration gives them all.
func (c *compensator) dimensions(declared int) string {
	s := c.scope
	if s.Is(declared+2, "]") || s.Is(declared-1, "*") {
		return ""
	}
	return s.Spell(csource.Span{First: declared + 1, Last: s.Target(declared).Last}, nil)
}

// resets returns the tokens in some code at which the sum's variable, member or array is set, or handed to what may fill it.
func (c *compensator) resets(code csource.Span) (tokens []int) {
	s := c.scope
	for i := code.First; i <= code.Last; i++ {
		if !s.Is(i, s.Tokens[c.name].Text) || slices.ContainsFunc(c.additions, func(a addition) bool { return a.statement.Contains(i) }) {
			continue
		}
		next, call := s.Target(i).Last+1, s.Tokens[i].Parent-1
		isFilled := s.Is(call, "memset", "memcpy", "bzero", "fill", "fill_n", "swap") || s.Is(next-1, "assign", "clear", "fill", "resize", "swap", "push_back", "emplace_back", "insert", "erase")
		if s.IsAssignment(next) && !s.Is(next, "+=", "-=") || isFilled {
			tokens = append(tokens, i)
		}
	}
	return tokens
}

// mayResetElsewhere reports whether a loop calls a function of the file that sets the sum.
func (c *compensator) mayResetElsewhere(loop csource.Span) bool {
	s := c.scope
	return slices.ContainsFunc(c.resets(s.All()), func(token int) bool {
		for open := s.Tokens[token].Parent; open >= 0 && !s.body.Contains(token); open = s.Tokens[open].Parent {
			if name := s.FirstDeclared(s.Heading(open)); name >= 0 && s.Is(name+1, "(") && s.Mentions(loop, s.Tokens[name].Text) {
				return true
			}
		}
		return false
	})
}

// isFixedIn reports whether the target is the same place throughout a loop.
func (c *compensator) isFixedIn(loop csource.Span) bool {
	s, target := c.scope, c.additions[0].target
	for i := target.First; i <= target.Last; i++ {
		isSumItself := i == c.name && target.Last == i && !s.Is(target.First, "*")
		if name := s.Tokens[i].Text; s.IsName(i) && (loop.Contains(s.Declaration(name, i)) || !isSumItself && c.isMoved(loop, name)) {
			return false
		}
	}
	return true
}

// isMoved takes a macro to change what it is given.
func (c *compensator) isMoved(loop csource.Span, name string) bool {
	s := c.scope
	for i := loop.First; i <= loop.Last; i++ {
		if !s.Is(i, name) || !s.IsName(i) {
			continue
		}
		open := s.Tokens[i].Parent
		_, isMacro := s.Macro(s.Tokens[max(0, open-1)].Text)
		isHeader := s.Is(s.Next(open), "{") && s.IsWord(open-1) && !s.Is(open-1, "if", "for", "while", "switch")
		if s.IsWritten(i) && !s.Is(i-1, "*") || s.Is(open, "(") && (isMacro || isHeader) {
			return true
		}
	}
	return false
}

// mirror returns what spells a target with another name in the place of the sum's.
func (c *compensator) mirror(name string) func(csource.Span) string {
	return func(target csource.Span) string {
		own := c.scope.lastName(target)
		return c.scope.Spell(target, func(token int) string {
			if token == own {
				return name
			}
			return ""
		})
	}
}

// carryFor gives all the additions to one sum the same name, and so the same edits for its declaration.
func (c *compensator) carryFor(key scopedName, within csource.Span, wanted string) string {
	if c.scope.sources.carries[key] == "" {
		c.scope.sources.carries[key] = c.scope.invent(within, wanted)
	}
	return c.scope.sources.carries[key]
}

// declareBefore declares a carry in front of a loop, by a format that takes its type and its name.
func (c *compensator) declareBefore(loop csource.Span, format string, isArray bool) (func(csource.Span) string, error) {
	s := c.scope
	directives := append(s.pragmasBefore(loop), s.Among(s.Directives, loop)...)
	if slices.ContainsFunc(directives, func(d csource.Token) bool { return strings.Contains(d.Text, " omp ") }) {
		return nil, errParallel
	}
	key := scopedName{s.File, loop.First, c.Name()}
	if isArray {
		key.name = c.stem
	}
	name := c.carryFor(key, s.whole(), c.stem+"_carry")
	line := fmt.Sprintf(format, c.style.typeName, name)
	if s.StartsLine(s.Tokens[loop.First].Start) {
		line += c.comment()
	}
	if c.insertBefore(s, loop, line); isArray {
		return c.mirror(name), nil
	}
	return func(csource.Span) string { return name }, nil
}

// declareBeside gives a variable or a member a carry of the same kind, which is cleared wherever that is set.
func (c *compensator) declareBeside(declared int) (func(csource.Span) string, error) {
	s, target := c.scope, c.additions[0].target
	record, dimensions := s.Tokens[declared].Parent, c.dimensions(declared)
	isMember, isHeader := record >= 0 && s.IsRecord(record), strings.Contains(filepath.Ext(s.Name), "h")
	statement := csource.Span{First: s.Heading(declared), Last: declared + slices.IndexFunc(s.Tokens[declared:], func(t csource.Token) bool { return t.Text == ";" })}
	if dimensions == "" && c.name != target.Last || s.Is(declared-1, "*", "&") || isHeader && (!isMember || !c.style.isCXX) ||
		s.Mentions(statement, "extern", "thread_local", "_Thread_local", "__thread", "__device__", "__shared__") || isMember && s.Mentions(statement, "static") ||
		slices.ContainsFunc(s.Directives, func(d csource.Token) bool { return strings.Contains(d.Text, " omp ") }) {
		return nil, errNoCarry
	}
	name := c.carryFor(scopedName{s.File, declared, ""}, s.All(), c.stem+"_carry"+s.Tokens[declared].Text[len(c.stem):])
	line := c.style.typeName + " " + name + dimensions
	switch {
	case !isMember && (record < 0 || s.Is(s.Heading(record), "namespace", "extern") || s.Mentions(statement, "static")):
		line = "static " + line
	case isMember && !c.style.isCXX:
	case dimensions == "":
		line += " = 0"
	default:
		line += " = {0}"
	}
	if isMember {
		statement = c.lastMember(record, statement)
	}
	if start, end := s.Tokens[statement.First].Start, s.Tokens[statement.Last].End; s.StartsLine(start) && s.StartsLine(s.Tokens[statement.Last+1].Start) {
		c.insert(s.File, s.afterComment(end), statementOrder, s.Newline()+s.Indentation(start)+line+";"+c.comment())
	} else {
		c.insert(s.File, end, statementOrder, " "+line+";")
	}
	return c.mirror(name), c.clearAtResets(declared, name)
}

// lastMember returns the last declaration of data in a run of them, so that initializers by position keep their meaning.
func (c *compensator) lastMember(record int, from csource.Span) csource.Span {
	s := c.scope
	for i := from.Last + 1; i < s.Tokens[record].Partner && !s.Is(i, "public", "private", "protected"); i = s.Next(i) {
		if first := s.Heading(i); s.Is(i, ";") && s.FirstDeclared(first) >= 0 && !s.Is(s.FirstDeclared(first)+1, "(") {
			from = csource.Span{First: first, Last: i}
		}
	}
	return from
}

func (c *compensator) clearAtResets(declared int, name string) error {
	s := c.scope
	for _, token := range c.resets(s.All()) {
		isLocal := s.IsName(token) && s.Declaration(s.Tokens[token].Text, token) >= 0 && s.Declaration(s.Tokens[token].Text, token) != declared
		isDesignator := s.Is(token-1, ".") && s.Is(token-2, "{", ",")
		if token == declared || isLocal || isDesignator {
			continue
		}
		other := *s
		for open := s.Tokens[token].Parent; open >= 0 && !s.IsRecord(open) && !s.Is(s.Heading(open), "namespace"); open = s.Tokens[open].Parent {
			other.body = csource.Span{First: open, Last: s.Tokens[open].Partner}
		}
		target, statement := s.Target(token), other.statementAt(token)
		for s.Is(target.First-1, ".", "->") {
			for target.First -= 2; s.Is(target.First, "]"); {
				target.First = s.Previous(target.First)
			}
		}
		if !s.IsSimple(statement) || !s.Is(target.Last+1, "=", "*=", "/=") || !s.IsWord(target.First) || s.Mentions(target, "++", "--", "(") {
			return errNoCarry
		}
		c.insertAfter(&other, statement, c.mirror(name)(target)+" = 0;")
	}
	return nil
}
