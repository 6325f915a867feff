package exec

import (
	"math"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// keyer looks rows up in a key table. It serves one goroutine; several may share a table to which none adds.
type keyer struct {
	table *keyTable
	textLookup
	in, scratch [][]int64 // by word
	dicts       []dictNumbers

	// codes are those of a dictionary's rows. The open rows have the unknown ones, whose numbers are then learnt.
	codes, unknown []uint32
	open           []int32
	learnt         []int64
	texts          []string
	nulls          []bool
}

// dictNumbers remembers the numbers of a dictionary's strings, and after them that of NULL.
type dictNumbers struct {
	dict *vector.Dict
	// numbers are too large by numberBias, so that 0 is not yet known.
	numbers []uint32
}

const numberBias = 2

func newKeyer(t *keyTable) *keyer {
	return &keyer{table: t, dicts: make([]dictNumbers, len(t.columns))}
}

// add returns the number of each of b's rows, valid until the next call.
func (k *keyer) add(b *vector.Batch) ([]uint32, error) {
	for i, v := range b.Columns {
		if c := &k.table.columns[i]; c.texts == nil && c.nullBit == 0 && hasNull(v) {
			k.table.allowNull(c, v)
		}
	}
	if err := k.encode(b, true); err != nil {
		return nil, err
	}
	t := k.table
	if len(t.columns) != 1 || t.columns[0].texts == nil {
		return t.add(&k.lookup, k.in, b.Len), nil
	}
	// The numbers of the only column's strings are those of the rows.
	t.countTo(t.columns[0].texts.count())
	k.ids = sized(k.ids, b.Len)
	ids := k.ids
	for i, number := range k.in[0][:len(ids)] {
		ids[i] = uint32(number)
	}
	return ids, nil
}

// find is add, except that a row that the table lacks is absent.
func (k *keyer) find(b *vector.Batch) ([]uint32, error) {
	if err := k.encode(b, false); err != nil {
		return nil, err
	}
	ids := k.table.find(&k.lookup, k.in, b.Len)
	for i, v := range b.Columns {
		if c := &k.table.columns[i]; c.texts == nil && c.nullBit == 0 {
			dropNulls(ids, v)
		}
	}
	return ids, nil
}

func dropNulls(ids []uint32, v *vector.Vector) {
	for i, null := range v.Nulls {
		ids[i] |= uint32(-bit(null))
	}
}

// own makes a word's input the keyer's own memory.
func (k *keyer) own(w, n int) []int64 {
	k.scratch[w] = sized(k.scratch[w], n)
	k.in[w] = k.scratch[w]
	return k.in[w]
}

func (k *keyer) encode(b *vector.Batch, add bool) error {
	for len(k.in) < len(k.table.words) {
		k.in = append(k.in, nil)
		k.scratch = append(k.scratch, nil)
	}
	for i := range k.table.columns {
		if c := &k.table.columns[i]; c.nullBit == 1 {
			clear(k.own(c.nullWord, b.Len))
		}
	}
	for i, v := range b.Columns {
		c := &k.table.columns[i]
		switch {
		case c.texts == nil:
			k.encodeNumbers(c, v, b.Len)
		case c.typ.Class() == types.Nested:
			if err := k.encodeNested(c, v, b.Len, add); err != nil {
				return err
			}
		case v.Dict == nil:
			c.texts.number(&k.textLookup, k.own(c.first, b.Len), v.Strings[:b.Len], v.Nulls, add)
		default:
			k.encodeCodes(k.own(c.first, b.Len), v, i, add)
		}
	}
	return nil
}

func (k *keyer) encodeNumbers(c *keyColumn, v *vector.Vector, n int) {
	switch c.typ.Class() {
	case types.Ints:
		k.in[c.first] = v.Ints
	case types.Floats:
		encodeFloats(k.own(c.first, n), v.Floats)
	case types.Wides:
		low, high := k.own(c.first, n), k.own(c.first+1, n)
		for row, x := range v.Wides[:n] {
			low[row], high[row] = int64(x.Lo), x.Hi
		}
	}
	if c.nullBit == 0 {
		return
	}
	k.fill(c.first, v.Nulls, c.filler)
	if c.typ.Class() == types.Wides {
		k.fill(c.first+1, v.Nulls, 0)
	}
	marks, mark := k.in[c.nullWord][:len(v.Nulls)], c.nullBit
	for row, null := range v.Nulls {
		marks[row] |= mark & int64(-bit(null))
	}
}

func (k *keyer) encodeNested(c *keyColumn, v *vector.Vector, n int, add bool) error {
	k.texts = sized(k.texts, n)
	defer clear(k.texts)
	for row := range k.texts {
		value, err := v.Value(row)
		if err != nil {
			return err
		}
		k.texts[row] = value.Bytes
	}
	c.texts.number(&k.textLookup, k.own(c.first, n), k.texts, v.Nulls, add)
	return nil
}

// fill puts filler under each NULL.
func (k *keyer) fill(w int, nulls []bool, filler int64) {
	if len(nulls) == 0 {
		return
	}
	in, out := k.in[w][:len(nulls)], k.own(w, len(nulls))
	for i, null := range nulls {
		x := in[i]
		if null {
			x = filler
		}
		out[i] = x
	}
}

// encodeFloats gives equal numbers equal words: both zeros, and every NaN.
func encodeFloats(out []int64, xs []float64) {
	for i, x := range xs[:len(out)] {
		if math.IsNaN(x) {
			x = math.NaN()
		}
		out[i] = int64(math.Float64bits(x + 0))
	}
}

// encodeCodes looks up each of a dictionary's strings only once.
func (k *keyer) encodeCodes(out []int64, v *vector.Vector, column int, add bool) {
	d := &k.dicts[column]
	if d.dict != v.Dict {
		d.dict = v.Dict
		d.numbers = sized(d.numbers, len(v.Dict.Values)+1)
		clear(d.numbers)
	}
	codes := v.Codes[:len(out)]
	if len(v.Nulls) > 0 {
		codes = k.withNullCode(codes, v.Nulls, uint32(len(v.Dict.Values)))
	}
	if !d.translate(out, codes) {
		k.learn(k.table.columns[column].texts, d, out, codes, add)
	}
}

func (k *keyer) withNullCode(codes []uint32, nulls []bool, nullCode uint32) []uint32 {
	k.codes = sized(k.codes, len(codes))
	out := k.codes[:len(codes)]
	for i, null := range nulls[:len(codes)] {
		code := codes[i]
		if null {
			code = nullCode
		}
		out[i] = code
	}
	return out
}

// translate reports whether it knew all the codes.
func (d *dictNumbers) translate(out []int64, codes []uint32) bool {
	numbers := d.numbers
	out = out[:len(codes)]
	var signs int64
	for i, code := range codes {
		number := int64(numbers[code])
		out[i] = number - numberBias
		signs |= number - 1
	}
	return signs >= 0
}

// learn looks up the codes that translate did not know, and completes out.
func (k *keyer) learn(table *textTable, d *dictNumbers, out []int64, codes []uint32, add bool) {
	k.open = sized(k.open, len(out))
	open, n := k.open, 0
	for row, number := range out {
		open[n] = int32(row)
		n += bit(number == -numberBias)
	}
	open = open[:n]
	k.unknown = sized(k.unknown, len(open))
	unknown, numbers, values := k.unknown, d.numbers, d.dict.Values
	n = 0
	for _, row := range open {
		code := codes[row]
		unknown[n] = code
		n += bit(numbers[code] == 0)
		numbers[code] = 1
	}
	unknown = unknown[:n]
	k.learnt = sized(k.learnt, n)
	k.texts, k.nulls = sized(k.texts, n), sized(k.nulls, n)
	for i, code := range unknown {
		k.texts[i] = values[min(int(code), len(values)-1)]
		k.nulls[i] = int(code) == len(values)
	}
	table.number(&k.textLookup, k.learnt, k.texts, k.nulls, add)
	clear(k.texts)
	for i, code := range unknown {
		numbers[code] = uint32(k.learnt[i] + numberBias)
	}
	for _, row := range open {
		out[row] = int64(numbers[codes[row]]) - numberBias
	}
}
