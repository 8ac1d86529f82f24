package llvm

// nameTable maps the names and numbers of one namespace to indices.
type nameTable struct {
	// Numbers below denseLimit index dense, whose entries are one more than the index.
	dense      []int32
	denseLimit int64
	sparse     map[int64]int32
	named      map[string]int32
}

// reset empties the table for a text of some length, which bounds its memory.
func (t *nameTable) reset(textLength int) {
	*t = nameTable{dense: t.dense[:0], denseLimit: int64(textLength)}
}

// find takes a token's text and number.
func (t *nameTable) find(name string, number int64) (index int32, found bool) {
	switch {
	case number == notNumber:
		index, found = t.named[name]
	case number < int64(len(t.dense)):
		return t.dense[number] - 1, t.dense[number] != 0
	case number >= t.denseLimit:
		index, found = t.sparse[number]
	}
	return index, found
}

func (t *nameTable) set(name string, number int64, index int) {
	switch {
	case number == notNumber:
		if t.named == nil {
			t.named = map[string]int32{}
		}
		t.named[name] = int32(index)
	case number < t.denseLimit:
		for int64(len(t.dense)) <= number {
			t.dense = append(t.dense, 0)
		}
		t.dense[number] = int32(index) + 1
	default:
		if t.sparse == nil {
			t.sparse = map[int64]int32{}
		}
		t.sparse[number] = int32(index)
	}
}

// namespace holds the top-level definitions of one kind, in the file's order.
type namespace[T any] struct {
	names   nameTable
	entries []T
}

// lookup returns the definition that the current token names, or nil.
func (n *namespace[T]) lookup(l *lexer) *T {
	if index, found := n.names.find(l.text, l.number); found {
		return &n.entries[index]
	}
	return nil
}

// add defines the current token's name, and reports whether that is new.
func (n *namespace[T]) add(l *lexer, entry T) bool {
	if n.lookup(l) != nil {
		return false
	}
	n.names.denseLimit = int64(len(l.source))
	n.names.set(l.text, l.number, len(n.entries))
	n.entries = append(n.entries, entry)
	return true
}
