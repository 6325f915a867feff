package exec

import (
	"math"
	"slices"

	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// keyTable numbers the distinct rows of some columns, with NULL equal to NULL.
// It encodes each row as words: a number as itself, and a string as its number in a table of its column's.
type keyTable struct {
	wordTable
	columns []keyColumn
	// nullable counts the columns that have a bit among the words, and nullWord is the word that has the latest.
	nullable, nullWord int
	// more has rows that follow the numbered ones, and that no lookup finds. Nothing is added after them.
	more      *vector.Batch
	moreBytes int64
}

type keyColumn struct {
	typ   types.Type
	first int        // its word, or the first of a wide decimal's two
	texts *textTable // for strings, and for nested values as JSON
	// A column of numbers gets a bit that marks NULL when it meets one. Its own word then holds filler, which keeps its range small.
	nullWord int
	nullBit  int64
	filler   int64
}

func newKeyTable(columns []types.Type) *keyTable {
	t := &keyTable{columns: make([]keyColumn, len(columns))}
	words := 0
	for i, typ := range columns {
		t.columns[i] = keyColumn{typ: typ, first: words}
		words++
		switch typ.Class() {
		case types.Wides:
			words++
		case types.Strings, types.Nested:
			t.columns[i].texts = newTextTable()
		}
	}
	t.wordTable = newWordTable(words)
	return t
}

// release passes the table's memory on. Its columns stay valid.
func (t *keyTable) release() {
	t.wordTable.release()
	for _, c := range t.columns {
		if c.texts != nil {
			c.texts.release()
		}
	}
	*t = keyTable{}
}

func (t *keyTable) size() int {
	if t.more != nil {
		return t.count + t.more.Len
	}
	return t.count
}

func (t *keyTable) bytes() int64 {
	n := t.wordTable.bytes()
	for _, c := range t.columns {
		if c.texts != nil {
			n += c.texts.bytes()
		}
	}
	return n + t.moreBytes
}

// isArray reports whether the table finds its rows without any hashing.
func (t *keyTable) isArray() bool {
	hashesText := func(c keyColumn) bool { return c.texts != nil && c.texts.count() > largestDict }
	return t.index.groups == nil && !slices.ContainsFunc(t.columns, hashesText)
}

// allowNull gives a column of numbers its bit. v has some of its values.
func (t *keyTable) allowNull(c *keyColumn, v *vector.Vector) {
	if first := slices.Index(v.Nulls, false); first >= 0 && c.typ.Class() == types.Ints {
		c.filler = v.Ints[first]
	}
	if t.nullable%64 == 0 {
		t.nullWord = len(t.words)
		t.widen()
	}
	c.nullWord = t.nullWord
	c.nullBit = 1 << (t.nullable % 64)
	t.nullable++
}

// largestDict is the most strings that a result column gives as a dictionary, which kernels evaluate whole.
const largestDict = 4096

// column returns column i of the table's rows, as a dictionary if it has no more strings than mostCoded.
func (t *keyTable) column(i, mostCoded int) (*vector.Vector, error) {
	c := &t.columns[i]
	v := &vector.Vector{Type: c.typ, Len: t.count}
	isNull := func(w int64) bool { return w&c.nullBit != 0 }
	switch c.typ.Class() {
	case types.Ints:
		v.Ints = copyWord(t, c.first, &recycle.Int64s)
	case types.Floats:
		v.Floats = fromWord(t, c.first, func(w int64) float64 { return math.Float64frombits(uint64(w)) })
	case types.Wides:
		v.Wides = make([]types.Int128, t.count)
		for row := range v.Wides {
			words := t.tuples[(row+1)*len(t.words)+c.first:]
			v.Wides[row] = types.Int128{Lo: uint64(words[0]), Hi: words[1]}
		}
	case types.Strings:
		t.setStrings(v, c, mostCoded)
	case types.Nested:
		v = vector.New(c.typ)
		texts := c.texts.strings()
		for _, w := range t.values(new([]int64), c.first, 0, t.count) {
			if err := v.Append(types.Value{Valid: w != c.texts.null, Bytes: texts[w]}); err != nil {
				return nil, err
			}
		}
	}
	if c.nullBit != 0 {
		v.Nulls = fromWord(t, c.nullWord, isNull)
	}
	if t.more != nil {
		v.AppendRows(t.more.Columns[i], nil)
	}
	return v, nil
}

func (t *keyTable) setStrings(v *vector.Vector, c *keyColumn, mostCoded int) {
	texts, null := c.texts.strings(), c.texts.null
	switch {
	case len(texts) == 0:
	case len(texts) <= mostCoded:
		v.Dict = &vector.Dict{Values: texts}
		v.Codes = copyWord(t, c.first, &recycle.Uint32s)
	case t.consecutive && len(texts) == t.count:
		v.Strings = texts
	default:
		v.Strings = fromWord(t, c.first, func(w int64) string { return texts[w] })
	}
	if null >= 0 {
		v.Nulls = fromWord(t, c.first, func(w int64) bool { return w == null })
	}
}

// copyWord returns one word of each tuple.
func copyWord[T int64 | uint32](t *keyTable, w int, pool *recycle.Pool[T]) []T {
	out := pool.Take(t.size())[:t.count]
	width := len(t.words)
	words := t.tuples[width:]
	for i := range out {
		out[i] = T(words[i*width+w])
	}
	return out
}

// fromWord returns what f makes of one word of each tuple.
func fromWord[T any](t *keyTable, w int, f func(int64) T) []T {
	out := make([]T, t.count, t.size())
	width := len(t.words)
	words := t.tuples[width:]
	for i := range out {
		out[i] = f(words[i*width+w])
	}
	return out
}

// rows returns the columns that [keyTable.column] does.
func (t *keyTable) rows(mostCoded int) (_ *vector.Batch, err error) {
	b := &vector.Batch{Len: t.size(), Columns: make([]*vector.Vector, len(t.columns))}
	for i := range b.Columns {
		if b.Columns[i], err = t.column(i, mostCoded); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func convert[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, x := range in {
		out[i] = f(x)
	}
	return out
}
