package output

// csvRows writes RFC 4180 with a header. NULL is an empty field and empty text is "", a difference that
// encoding/csv cannot write.
type csvRows struct{ *buffer }

func newCSV(b *buffer) Rows {
	for i, name := range b.names {
		b.appendField(i, []byte(name))
	}
	b.out = append(b.out, '\n')
	return csvRows{b}
}

func (b *buffer) appendField(i int, text []byte) {
	if i > 0 {
		b.out = append(b.out, ',')
	}
	if b.terminal {
		text = appendEscaped(nil, text, false)
	}
	plain := len(text) > 0
	for _, c := range text {
		if c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') {
			plain = false
			break
		}
	}
	if plain {
		b.out = append(b.out, text...)
		return
	}
	b.out = append(b.out, '"')
	for _, c := range text {
		if b.out = append(b.out, c); c == '"' {
			b.out = append(b.out, c)
		}
	}
	b.out = append(b.out, '"')
}

func (c csvRows) Row(values []any) error {
	for i, v := range values {
		if v != nil {
			c.cell = appendValue(c.cell[:0], &c.types[i], v)
			c.appendField(i, c.cell)
		} else if i > 0 {
			c.out = append(c.out, ',')
		}
	}
	c.out = append(c.out, '\n')
	return c.endRow()
}

func (c csvRows) End() error { return c.flush() }
