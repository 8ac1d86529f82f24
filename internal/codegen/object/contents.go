package object

import "encoding/binary"

// contents is data in a form that suits both formats: literal bytes, with
// fields between them.
type contents struct {
	bytes  []byte
	fields []field
	// fieldBytes is the sum of the fields' sizes.
	fieldBytes int64
}

// field holds target - base + addend or, without a target, a run of zeros. It
// comes before the literal byte at index at.
type field struct {
	at           int
	size, addend int64
	target, base symbolID
}

// address is an offset from a symbol.
type address struct {
	symbol symbolID
	offset int64
}

func (c *contents) size() int64 { return int64(len(c.bytes)) + c.fieldBytes }

func (c *contents) addBytes(bytes ...byte) { c.bytes = append(c.bytes, bytes...) }

func (c *contents) addString(s string) { c.bytes = append(append(c.bytes, s...), 0) }

// addInteger adds the low size bytes of value.
func (c *contents) addInteger(size int, value int64) {
	c.bytes = binary.LittleEndian.AppendUint64(c.bytes, uint64(value))[:len(c.bytes)+size]
}

// addUnsigned adds an unsigned LEB128 number.
func (c *contents) addUnsigned(value int) { c.bytes = binary.AppendUvarint(c.bytes, uint64(value)) }

// addSigned adds a signed LEB128 number.
func (c *contents) addSigned(value int) {
	for ; value < -64 || value >= 64; value >>= 7 {
		c.addBytes(byte(value) | 0x80)
	}
	c.addBytes(byte(value) & 0x7f)
}

func (c *contents) addField(f field) {
	f.at = len(c.bytes)
	c.fields = append(c.fields, f)
	c.fieldBytes += f.size
}

func (c *contents) addZeros(count int64) {
	if last := len(c.fields) - 1; last >= 0 && c.fields[last].at == len(c.bytes) && c.fields[last].target == noSymbol {
		c.fields[last].size += count
		c.fieldBytes += count
	} else if count > 0 {
		c.addField(field{size: count})
	}
}

func (c *contents) addAddress(size int, a address) { c.addDistance(size, address{}, a) }

// addRelative adds the 32-bit distance from the field itself to a symbol.
func (c *contents) addRelative(to symbolID) {
	c.addDistance(4, address{symbol: here}, address{symbol: to})
}

func (c *contents) addDistance(size int, from, to address) {
	if from.symbol == to.symbol {
		c.addInteger(size, to.offset-from.offset)
		return
	}
	c.addField(field{size: int64(size), addend: to.offset - from.offset, target: to.symbol, base: from.symbol})
}

func (c *contents) addContents(more *contents) {
	for _, f := range more.fields {
		f.at += len(c.bytes)
		c.fields = append(c.fields, f)
	}
	c.addBytes(more.bytes...)
	c.fieldBytes += more.fieldBytes
}

// withLength returns c after its 32-bit size, as DWARF's units have it.
func (c *contents) withLength() *contents {
	var unit contents
	unit.addInteger(4, c.size())
	unit.addContents(c)
	return &unit
}
