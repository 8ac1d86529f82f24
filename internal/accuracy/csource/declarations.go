package csource

// isDeclared reports whether a word is the name in a declarator.
func (f *File) isDeclared(name int) bool {
	if !f.IsName(name) || !f.Is(name+1, "=", ",", ";", ")", "[", "{", "(", ":") {
		return false
	}
	before := name - 1
	for f.Is(before, "*", "&", "const", "restrict", "__restrict", "__restrict__") {
		before--
	}
	if before < 0 {
		return false
	}
	if f.Is(before, ",") {
		parent := f.Tokens[name].Parent
		return (!f.Is(parent, "(", "[") || f.Is(parent-1, "for")) && f.FirstDeclared(f.Heading(name)) >= 0
	}
	// In a * b, only the start of a declaration makes a a type.
	isType := f.IsWord(before) && !f.Is(before, "return", "else", "do", "case", "goto", "throw", "sizeof", "delete", "new") || f.Is(before, ">", ">>") && f.Previous(before) < before-1
	return isType && (before == name-1 || f.Is(before, "double", "float", "int", "auto", ">") || f.Is(before-1, ";", "{", "}", "const", "struct") || f.isParameter(name))
}

func (f *File) isParameter(name int) bool {
	open := f.Tokens[name].Parent
	return f.Is(open, "(") && f.Is(f.Next(open), "{", "const", "noexcept") && !f.closesHeader(f.Tokens[open].Partner)
}

// FirstDeclared returns the first name that the statement at a token declares, or -1.
func (f *File) FirstDeclared(first int) int {
	for i := first; i < len(f.Tokens) && (f.IsWord(i) || f.Is(i, "::", "*", "&", "<")); i = f.Next(i) {
		if i > first && f.isDeclared(i) {
			return i
		}
	}
	return -1
}

// Declaration returns the token that declares a name as it is seen from another, or -1.
func (f *File) Declaration(name string, from int) int {
	for i := from; i >= 0; i-- {
		switch {
		case f.Is(i, "}"):
			// What a block and its heading declare is out of sight.
			if i = f.Tokens[i].Partner; f.Is(i-1, ")") {
				i = f.Tokens[i-1].Partner
			}
		case f.Is(i, name) && f.isDeclared(i):
			return i
		}
	}
	return -1
}

// Member returns the only token that declares a name in a struct or a class, or -1.
func (f *File) Member(name string) int {
	found := -1
	for i, token := range f.Tokens {
		if token.Text == name && f.Is(token.Parent, "{") && f.isDeclared(i) && !f.Is(i+1, "(") && f.IsRecord(token.Parent) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// Type returns the type in a declaration, without qualifiers and what makes it a pointer or an array.
func (f *File) Type(declared int) string {
	first := f.Heading(declared)
	if f.Is(f.Tokens[declared].Parent, "(") {
		for first = declared; !f.Is(first-1, ",", "("); {
			first = f.Previous(first-1) + 1
		}
	}
	last := f.FirstDeclared(first) - 1
	for f.Is(last, "*", "&", "const", "restrict", "__restrict", "__restrict__") {
		last--
	}
	for f.Is(first, "const", "constexpr", "static", "extern", "register", "inline", "mutable") {
		first++
	}
	return f.Spell(Span{first, last}, nil)
}

// Target returns the name, with its members and indices, that starts at a token.
func (f *File) Target(first int) Span {
	next := first + 1
	for f.Is(next, "[") || f.Is(next, ".", "->") && f.IsWord(next+1) {
		if next = f.Next(next); f.Is(next-1, ".", "->") {
			next++
		}
	}
	return Span{first, next - 1}
}

// IsWritten reports whether the variable that a token names is changed there, or has its address taken.
func (f *File) IsWritten(name int) bool {
	takesAddress := f.Is(name-1, "&") && f.Is(name-2, "(", ",", "=") && !f.Is(name+1, "->", "[")
	return f.IsAssignment(name+1) || f.Is(name+1, "++", "--") || f.Is(name-1, "++", "--", ">>") || takesAddress || f.Is(name+1, ":") && f.isDeclared(name)
}

// Writes returns the tokens in some code at which a variable is changed.
func (f *File) Writes(s Span, name string) (tokens []int) {
	for i := s.First; i <= s.Last; i++ {
		if f.Is(i, name) && f.IsName(i) && f.IsWritten(i) {
			tokens = append(tokens, i)
		}
	}
	return tokens
}
