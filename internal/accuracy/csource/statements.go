package csource

import "slices"

// Body returns the braces of the function that holds a token and whose name is on a line.
func (f *File) Body(token, line int) (body Span, found bool) {
	for open := f.Tokens[token].Parent; open >= 0 && f.Line(f.Tokens[open].Start) >= line; open = f.Tokens[open].Parent {
		if f.Is(open, "{") && f.Tokens[open].Partner > open && !f.IsRecord(open) {
			body, found = Span{open, f.Tokens[open].Partner}, true
		}
	}
	return body, found
}

// Heading returns the first token of the declaration or statement that a token is part of, at its level of brackets.
func (f *File) Heading(token int) int {
	for token > 0 && !f.Is(token-1, ";", "{", "}", "(") && !f.Is(token-2, "public", "private", "protected") {
		token = f.Previous(token-1) + 1
	}
	return token
}

// IsRecord reports whether a brace opens a struct or a class.
func (f *File) IsRecord(open int) bool {
	isRecord := false
	for i := f.Heading(open); i < open; i = f.Next(i) {
		if f.Is(i, "(", "=") {
			return false
		}
		isRecord = isRecord || f.Is(i, "struct", "class")
	}
	return isRecord
}

// IsGeneric reports whether a token is in a template.
func (f *File) IsGeneric(token int) bool {
	for open := f.Tokens[token].Parent; open >= 0; open = f.Tokens[open].Parent {
		if first := f.Heading(open); f.Is(open, "{") && (f.Is(first, "template") || f.Is(open-1, ")") && f.Mentions(Span{f.Previous(open-1) + 1, open}, "auto") && !f.closesHeader(open-1)) {
			return true
		}
	}
	return false
}

// Parameters returns the names of those of the function with a body.
func (f *File) Parameters(body Span) (names []string) {
	for open := f.Previous(body.First-1) + 1; open > 0 && !f.Is(open, ";", "{"); open = f.Previous(open-1) + 1 {
		if !f.Is(open, "(") {
			continue
		}
		for _, item := range f.List(open) {
			last := item.First
			for i := item.First; i <= item.Last && !f.Is(i, "=", "["); i = f.Next(i) {
				last = i
			}
			names = append(names, f.Tokens[last].Text)
		}
		break
	}
	return names
}

// Statements returns those that hold a token, from a function's body down to the innermost.
func (f *File) Statements(body Span, token int) (chain []Span) {
	for current := body; ; {
		chain = append(chain, current)
		inner := f.substatements(current)
		i := slices.IndexFunc(inner, func(s Span) bool { return s.Contains(token) })
		if i < 0 {
			return chain
		}
		current = inner[i]
	}
}

// IsLoop reports whether a statement is one, or is a macro with a block, which mostly stands for one.
func (f *File) IsLoop(s Span) bool {
	return f.Is(s.First, "for", "while", "do") || f.IsWord(s.First) && f.Is(s.First+1, "(") && f.Is(s.Last, "}") && !f.Is(s.First, "if", "switch", "catch")
}

// IsSimple reports whether a statement has no other within it.
func (f *File) IsSimple(s Span) bool { return f.Is(s.Last, ";") && f.firstSubstatement(s.First) < 0 }

// firstSubstatement returns where the statement starts that is governed by the one at a token, or -1.
func (f *File) firstSubstatement(first int) int {
	switch {
	case f.Is(first, "if") && f.Is(first+1, "constexpr") && f.Is(first+2, "("):
		return f.Next(first + 2)
	case f.Is(first, "if", "for", "while", "switch", "catch") && f.Is(first+1, "("):
		return f.Next(first + 1)
	case f.Is(first, "do", "try", "else"):
		return first + 1
	case f.IsWord(first) && f.Is(first+1, ":"):
		return first + 2
	case f.Is(first, "case"):
		return first + 1 + slices.IndexFunc(f.Tokens[first:], func(t Token) bool { return t.Text == ":" })
	case f.IsWord(first) && f.Is(first+1, "(") && f.Is(f.Next(first+1), "{") && !f.Is(first, "return"):
		// A macro that stands for a loop.
		return f.Next(first + 1)
	}
	return -1
}

func (f *File) substatements(s Span) (inner []Span) {
	first := f.firstSubstatement(s.First)
	if f.Is(s.First, "{") {
		first, s.Last = s.First+1, s.Last-1
	}
	for first > s.First && first <= s.Last {
		last := min(s.Last, f.statementEnd(first))
		if inner, first = append(inner, Span{first, last}), last+1; f.Is(s.First, "do") {
			break
		} else if f.Is(s.First, "if") {
			first++
		}
	}
	return inner
}

func (f *File) statementEnd(first int) int {
	for first < len(f.Tokens) {
		inner := f.firstSubstatement(first)
		switch {
		case f.Is(first, "{"):
			return f.Tokens[first].Partner
		case inner <= first:
			for first < len(f.Tokens) && !f.Is(first, ";", "}") {
				first = f.Next(first)
			}
			return first
		case f.Is(first, "if"):
			if first = f.statementEnd(inner) + 1; !f.Is(first, "else") {
				return first - 1
			}
		case f.Is(first, "do"):
			first = f.statementEnd(inner) + 2
		default:
			first = inner
		}
	}
	return len(f.Tokens) - 1
}
