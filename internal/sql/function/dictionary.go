package function

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// onDictionary compiles an expression of a single string column so that it runs once for each value of the column's
// dictionary. Text made from several runs once for each combination, while those are few. It returns nil for any other.
func (c *Compiler) onDictionary(e *expr.Expr) Node {
	if c.inDictionary || e.Name == expr.IsNull || e.Type.Class() == types.Nested {
		return nil
	}
	var columns []int
	unfit := e.Has(func(x *expr.Expr) bool {
		if x.Op != expr.Column {
			return x.Op == expr.Probe || isVolatileCall(x)
		}
		column := slices.Index(c.layout, x.ID)
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
		return column < 0 || x.Type.Class() != types.Strings || len(columns) > 1 && e.Type.Class() != types.Strings
	})
	if unfit || columns == nil {
		return nil
	}
	d := &dictionary{guard: c.guard, columns: columns, dicts: make([]*vector.Dict, len(columns)), out: vector.Vector{Type: e.Type}}
	if len(columns) > 1 {
		// Where the combinations are too many, each part may still use its own dictionary.
		d.direct = functions[e.Name].Kernel(c, e)
		return d
	}
	c.inDictionary = true
	defer func() { c.inDictionary = false }()
	d.direct = c.Compile(e)
	return d
}

// mostCombinations bounds the table of an expression of several columns.
const mostCombinations = 1 << 14

type dictionary struct {
	direct  Node
	guard   *Guard
	columns []int

	dicts []*vector.Dict
	// asked counts the rows met with dicts. A large dictionary is not worth evaluating for a few.
	asked  int
	failed bool
	// table has the result for each combination of codes, the first column's changing slowest.
	// The code after a dictionary's last stands for NULL.
	table  *vector.Vector
	passes []bool
	codes  []uint32
	out    vector.Vector

	// verdicts has what a filter has found so far of each value of judged, a large dictionary.
	judged   *vector.Dict
	verdicts []verdict
	unjudged []int32
}

type verdict uint8

const (
	notJudged verdict = iota
	rejected
	accepted
)

// ready reports whether the table serves b.
func (d *dictionary) ready(b *vector.Batch, rows int) bool {
	size := 1
	for i, column := range d.columns {
		dict := b.Columns[column].Dict
		if dict == nil {
			return false
		}
		if dict != d.dicts[i] {
			d.dicts[i] = dict
			d.asked = 0
			d.failed = false
			d.table = nil
		}
		size *= len(dict.Values) + 1
		if i > 0 && size > mostCombinations {
			return false
		}
	}
	d.asked += rows
	if d.table == nil && !d.failed && d.asked*4 >= size-1 {
		// An error may come from a value that no wanted row has, so it is left for the rows to raise.
		d.failed = d.build(b, size) != nil
	}
	return d.table != nil
}

func (d *dictionary) build(b *vector.Batch, n int) error {
	batch := &vector.Batch{Len: n, Columns: make([]*vector.Vector, len(b.Columns))}
	stride := n
	for i, column := range d.columns {
		texts := d.dicts[i].Values
		stride /= len(texts) + 1
		values := &vector.Vector{Type: b.Columns[column].Type, Len: n, Strings: make([]string, n)}
		for row, code := 0, 0; row < n; code++ {
			if code > len(texts) {
				code = 0
			}
			for end := row + stride; row < end; row++ {
				if code < len(texts) {
					values.Strings[row] = texts[code]
				} else {
					SetNull(values, int32(row))
				}
			}
		}
		batch.Columns[column] = values
	}
	// A table that would be large is given up, even for a batch of one row.
	program := Program{root: d.direct, guard: d.guard}
	result, err := program.TryEval(batch)
	if err != nil {
		return err
	}
	d.table = vector.New(result.Type)
	d.table.AppendRows(result, nil)
	d.table.Flatten()
	switch {
	case result.Type.Class() == types.Strings:
		d.out.Dict = &vector.Dict{Values: d.table.Strings}
	case result.Type.Kind == types.Boolean:
		d.passes = Sized(d.passes, n)
		for code := range d.passes {
			d.passes[code] = !result.IsNull(code) && result.Ints[code] != 0
		}
	}
	return nil
}

// entries returns each row's place in the table.
func (d *dictionary) entries(b *vector.Batch) []uint32 {
	if v := b.Columns[d.columns[0]]; len(d.columns) == 1 && len(v.Nulls) == 0 {
		return v.Codes
	}
	d.codes = Sized(d.codes, b.Len)
	clear(d.codes)
	for _, column := range d.columns {
		v := b.Columns[column]
		forNull := uint32(len(v.Dict.Values))
		for i, code := range v.Codes[:b.Len] {
			if v.IsNull(i) {
				code = forNull
			}
			d.codes[i] = d.codes[i]*(forNull+1) + code
		}
	}
	return d.codes
}

func (d *dictionary) filter(b *vector.Batch, rows, out []int32) ([]int32, error) {
	if dict := b.Columns[d.columns[0]].Dict; len(d.columns) == 1 && dict != nil && len(dict.Values) > vector.BatchRows {
		return d.filterLazily(b, dict, rows, out)
	}
	if !d.ready(b, len(rows)) {
		return filter(d.direct, b, rows, out)
	}
	codes, passes, n := d.entries(b), d.passes, 0
	for _, i := range rows {
		out[n] = i
		n += Bit(passes[codes[i]])
	}
	return out[:n], nil
}

// filterLazily tests each value when a wanted row first has it. After other terms, few of a large dictionary's values are left.
func (d *dictionary) filterLazily(b *vector.Batch, dict *vector.Dict, rows, out []int32) ([]int32, error) {
	if dict != d.judged {
		const mostValuesPerRow = 512 // or clearing the verdicts would cost more than the tests
		if len(dict.Values) > mostValuesPerRow*len(rows) {
			return filter(d.direct, b, rows, out)
		}
		d.judged = dict
		d.verdicts = Extended(d.verdicts[:0], len(dict.Values)+1)
	}
	codes, verdicts := d.entries(b), d.verdicts
	left, allJudged := keepUnrejected(verdicts, codes, rows, out)
	if allJudged {
		return left, nil
	}
	d.unjudged = Sized(d.unjudged, len(left))
	unjudged, n := d.unjudged, 0
	for _, i := range left {
		known := verdicts[codes[i]]
		unjudged[n] = i
		n += Bit(known == notJudged)
		verdicts[codes[i]] = max(known, rejected)
	}
	passed, err := filter(d.direct, b, unjudged[:n], unjudged)
	if err != nil {
		d.judged = nil // the rows may come again in pieces
		return nil, err
	}
	for _, i := range passed {
		verdicts[codes[i]] = accepted
	}
	left, _ = keepUnrejected(verdicts, codes, left, out)
	return left, nil
}

func keepUnrejected(verdicts []verdict, codes []uint32, rows, out []int32) (_ []int32, allJudged bool) {
	n, unknown := 0, 0
	for _, i := range rows {
		known := verdicts[codes[i]]
		out[n] = i
		n += Bit(known != rejected)
		unknown |= Bit(known == notJudged)
	}
	return out[:n], unknown == 0
}

func (d *dictionary) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	if !d.ready(b, len(rows)) {
		return d.direct.Eval(b, rows)
	}
	codes, out := d.entries(b), &d.out
	out.Len, out.Nulls = b.Len, out.Nulls[:0]
	switch out.Type.Class() {
	case types.Ints:
		out.Ints = lookUp(out.Ints, d.table.Ints, codes)
	case types.Floats:
		out.Floats = lookUp(out.Floats, d.table.Floats, codes)
	case types.Wides:
		out.Wides = lookUp(out.Wides, d.table.Wides, codes)
	default:
		out.Codes = codes
	}
	if first := slices.Index(d.table.Nulls, true); first >= 0 && (first < d.table.Len-1 || len(b.Columns[d.columns[0]].Nulls) > 0) {
		out.Nulls = lookUp(out.Nulls, d.table.Nulls, codes)
	}
	return out, nil
}

func lookUp[T any](out, table []T, codes []uint32) []T {
	out = Sized(out, len(codes))
	for i, code := range codes {
		out[i] = table[code]
	}
	return out
}
