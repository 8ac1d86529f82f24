package report

import (
	"strconv"
	"unicode/utf8"
)

// markup builds table rows, where they are too many for a template.
type markup []byte

func (m *markup) raw(text string) *markup {
	*m = append(*m, text...)
	return m
}

func (m *markup) number(n uint64) *markup {
	*m = strconv.AppendUint(*m, n, 10)
	return m
}

// text appends what must stay text, in an element or a quoted attribute.
func (m *markup) text(text string) *markup { return m.escape([]byte(text)) }

// escape is text for bytes. Control characters, and bytes that are not UTF-8, become visible signs.
func (m *markup) escape(text []byte) *markup {
	const controlPictures = '\u2400'
	done := 0
	for i := 0; i < len(text); i++ {
		const special = 1<<' ' - 1 - 1<<'\t' | 1<<'"' | 1<<'&' | 1<<'<' | 1<<'>'
		if c := text[i]; (uint64(special)>>c|uint64(c)>>7)&1 == 0 {
			continue
		}
		*m = append(*m, text[done:i]...)
		switch r, size := utf8.DecodeRune(text[i:]); {
		case r == '<':
			m.raw("&lt;")
		case r == '>':
			m.raw("&gt;")
		case r == '&':
			m.raw("&amp;")
		case r == '"':
			m.raw("&quot;")
		case r < ' ':
			*m = utf8.AppendRune(*m, controlPictures+r)
		default:
			*m = utf8.AppendRune(*m, r)
			i += size - 1
		}
		done = i + 1
	}
	*m = append(*m, text[done:]...)
	return m
}
