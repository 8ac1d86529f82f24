package object

// scope is a function's body, or one inlined copy of another function in it.
type scope struct {
	// position is one within the scope.
	position *Position
	parent   *scope
	depth    int
	children []*scope
	// bounds holds the start and the end of each of its ranges of code, which
	// include those of its children.
	bounds []int32
}

type functionName struct {
	source, linkage string
	line            int
}

func (p *Position) functionName() functionName {
	return functionName{p.Function, p.LinkageName, p.FunctionLine}
}

type scopeKey struct {
	functionName
	inlinedAt uint32
}

// scopeTree finds the scopes that a function's positions lie in.
type scopeTree struct {
	positions  []Position
	root       scope
	byPosition []*scope
	inlined    map[scopeKey]*scope
}

// buildScopes returns the function's outermost scope, or nil if a position is
// out of range or inlined in itself.
func buildScopes(positions []Position, lines []Line, end int32) *scope {
	t := scopeTree{positions: positions, byPosition: make([]*scope, len(positions)), inlined: map[scopeKey]*scope{}}
	current := &t.root
	for _, line := range lines {
		next := t.scopeOf(line.Pos)
		if next == nil {
			return nil
		}
		switchScope(current, next, line.Offset)
		current = next
	}
	switchScope(current, &t.root, end)
	return &t.root
}

// switchScope ends the ranges of the scopes that code leaves at an offset, and
// starts ranges for those that it enters.
func switchScope(from, to *scope, offset int32) {
	for from != to {
		if from.depth < to.depth {
			from, to = to, from
		}
		from.bounds = append(from.bounds, offset)
		from = from.parent
	}
}

func (t *scopeTree) scopeOf(pos uint32) *scope {
	var unresolved []uint32
	for {
		if int(pos) >= len(t.positions) || len(unresolved) > len(t.positions) {
			return nil
		}
		if t.byPosition[pos] != nil {
			break
		}
		if position := &t.positions[pos]; position.InlinedAt != 0 {
			unresolved, pos = append(unresolved, pos), position.InlinedAt
		} else if t.byPosition[pos] = &t.root; t.root.position == nil {
			t.root.position = position
		}
	}
	s := t.byPosition[pos]
	for i := len(unresolved) - 1; i >= 0; i-- {
		s = t.child(s, &t.positions[unresolved[i]])
		t.byPosition[unresolved[i]] = s
	}
	return s
}

func (t *scopeTree) child(parent *scope, position *Position) *scope {
	key := scopeKey{position.functionName(), position.InlinedAt}
	s := t.inlined[key]
	if s == nil {
		s = &scope{position: position, parent: parent, depth: parent.depth + 1}
		t.inlined[key] = s
		parent.children = append(parent.children, s)
	}
	return s
}

// descendants returns the scopes inside s, each before those inside it.
func (s *scope) descendants() []*scope {
	var order []*scope
	for stack := []*scope{s}; len(stack) > 0; {
		next := stack[len(stack)-1]
		order, stack = append(order, next), stack[:len(stack)-1]
		for i := len(next.children) - 1; i >= 0; i-- {
			stack = append(stack, next.children[i])
		}
	}
	return order[1:]
}
