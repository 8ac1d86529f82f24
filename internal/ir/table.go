package ir

// Table is a side table by value or block ID that grows as needed and is
// cleared in constant time, so that one table serves many small jobs in a
// large function. The zero value is empty.
type Table[ID ValueID | BlockID | Pos, T any] struct {
	entries []tableEntry[T]
	epoch   uint32
}

type tableEntry[T any] struct {
	// epoch is one more than the table's when the entry was set.
	epoch uint32
	value T
}

// Get returns the entry for id, or the zero value.
func (t *Table[ID, T]) Get(id ID) (value T) {
	if t.Has(id) {
		return t.entries[id].value
	}
	return value
}

// Has reports whether id has been set.
func (t *Table[ID, T]) Has(id ID) bool {
	return int(id) < len(t.entries) && t.entries[id].epoch == t.epoch+1
}

// Set stores the entry for id.
func (t *Table[ID, T]) Set(id ID, value T) {
	if int(id) >= len(t.entries) {
		t.entries = append(t.entries, make([]tableEntry[T], max(int(id)+1, 2*len(t.entries))-len(t.entries))...)
	}
	t.entries[id] = tableEntry[T]{t.epoch + 1, value}
}

// Clear empties the table.
func (t *Table[ID, T]) Clear() { t.epoch++ }
