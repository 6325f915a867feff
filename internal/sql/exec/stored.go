package exec

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/icelite/icelite/internal/base/memory"
	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/spill"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/plan"
)

// chunk is some rows of one task, by bucket: those of bucket b lie from starts[b] up to starts[b+1].
type chunk struct {
	task   int
	starts []int32
	// bytes is what its rows take in memory.
	bytes int64
	// It has either rows, or a block for each bucket in a file, from offsets[b] up to offsets[b+1].
	rows    *vector.Batch
	file    *memory.File
	offsets []int64
}

// stored is the rows in a range of buckets, in memory or on disk. Those of one bucket keep the input's order.
// It is a split too, and may be read many times.
type stored struct {
	columns    []plan.Column
	chunks     []*chunk
	first, end int
}

func (s stored) buckets(first, end int) stored {
	s.first, s.end = first, end
	return s
}

func (s stored) some(chunks []*chunk) stored {
	s.chunks = chunks
	return s
}

func (s stored) rowsIn(c *chunk) int { return int(c.starts[s.end] - c.starts[s.first]) }

// measure is the size of some rows.
type measure struct{ rows, bytes int64 }

func (m measure) plus(other measure) measure {
	return measure{rows: m.rows + other.rows, bytes: m.bytes + other.bytes}
}

// cost is the memory for working on the rows, if each takes perRow beside its values.
func (m measure) cost(perRow int64) int64 { return m.bytes + m.rows*perRow }

func (c *chunk) measure(first, end int) measure {
	last := len(c.starts) - 1
	rows := int64(c.starts[end] - c.starts[first])
	if c.rows != nil {
		return measure{rows: rows, bytes: c.bytes * rows / int64(c.starts[last])}
	}
	// The file tells which buckets have the long strings.
	share := float64(c.offsets[end]-c.offsets[first]) / float64(c.offsets[last]-c.offsets[0])
	return measure{rows: rows, bytes: int64(float64(c.bytes) * share)}
}

func (s stored) measure() (m measure) {
	for _, c := range s.chunks {
		m = m.plus(c.measure(s.first, s.end))
	}
	return m
}

// eachBucket measures the buckets one by one.
func (s stored) eachBucket() []measure {
	all := make([]measure, s.end)
	for _, c := range s.chunks {
		for b := s.first; b < s.end; b++ {
			if c.starts[b] < c.starts[b+1] {
				all[b] = all[b].plus(c.measure(b, b+1))
			}
		}
	}
	return all
}

// cut returns runs of chunks, each of which ends once it is full.
func (s stored) cut(full func(measure) bool) (parts []stored) {
	var sum measure
	from := 0
	for i, c := range s.chunks {
		sum = sum.plus(c.measure(s.first, s.end))
		if sum.rows > 0 && (full(sum) || i == len(s.chunks)-1) {
			parts = append(parts, s.some(s.chunks[from:i+1]))
			sum = measure{}
			from = i + 1
		}
	}
	return parts
}

func (s stored) splits() []stored {
	return s.cut(func(m measure) bool { return m.rows >= splitRows || m.bytes >= 8*vector.BatchBytes })
}

func (s stored) pipeline() pipeline {
	size := s.measure()
	return pipeline{{
		stored: &s,
		small:  size.rows <= vector.BatchRows && size.bytes <= vector.BatchBytes,
		splits: splitsOf(s.splits()),
	}}
}

// node lets a plan read the rows.
func (s stored) node() plan.Node { return nodeOf(s.pipeline(), s.columns) }

func (s stored) Size() int64 { return s.measure().rows }

func (s stored) Count() (int64, bool) { return s.Size(), true }

func (s stored) Read(ctx context.Context, emit func(*vector.Batch) error) error {
	l := loaders.Get().(*loader)
	defer l.put()
	b := newBatch(s.columns)
	var bytes int64
	for i, c := range s.chunks {
		if c.rows != nil && b.Len == 0 && s.rowsIn(c) >= vector.BatchRows/2 {
			whole := memorySplit{batch: c.rows, from: int(c.starts[s.first]), to: int(c.starts[s.end])}
			if err := whole.Read(ctx, emit); err != nil {
				return err
			}
			continue
		}
		if err := l.load(b, s, c); err != nil {
			return err
		}
		bytes += c.measure(s.first, s.end).bytes
		if b.Len < vector.BatchRows/2 && bytes < vector.BatchBytes/2 && i < len(s.chunks)-1 {
			continue
		}
		if err := (&memorySplit{batch: b, to: b.Len}).Read(ctx, emit); err != nil {
			return err
		}
		b.Reset()
		bytes = 0
	}
	return nil
}

// loader copies the rows of chunks into a batch.
type loader struct {
	spill.Decoder
	buffer []byte
	part   vector.View
}

var loaders = sync.Pool{New: func() any { return new(loader) }}

func (l *loader) put() {
	l.part = vector.View{}
	loaders.Put(l)
}

func (l *loader) load(to *vector.Batch, s stored, c *chunk) error {
	switch {
	case s.rowsIn(c) == 0:
	case c.rows != nil:
		to.AppendRows(l.part.Of(c.rows, int(c.starts[s.first]), int(c.starts[s.end])), nil)
	default:
		l.buffer = sized(l.buffer, int(c.offsets[s.end]-c.offsets[s.first]))
		if _, err := c.file.ReadAt(l.buffer, c.offsets[s.first]); err != nil {
			return err
		}
		l.Append(to, l.buffer)
	}
	return nil
}

// gather returns stored rows as one new batch, which lasts until r is closed.
func (r *run) gather(s stored) (*vector.Batch, error) {
	b := newBatch(s.columns)
	rows := int(s.Size())
	reserve := func(i int) {
		s.reserve(b.Columns[i], i, rows+1) // a left join adds a row
		r.recycleAtClose(b.Columns[i])
	}
	if rows >= inlineRows && !slices.ContainsFunc(s.chunks, func(c *chunk) bool { return c.rows == nil }) {
		b.Len = rows
		return b, r.inParallel(len(b.Columns), func(i int) error {
			reserve(i)
			return s.copyColumn(r.ctx, b.Columns[i], i)
		})
	}
	for i := range b.Columns {
		reserve(i)
	}
	l := loaders.Get().(*loader)
	defer l.put()
	for _, c := range s.chunks {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if err := l.load(b, s, c); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// copyColumn appends column i of rows that are all in memory.
func (s stored) copyColumn(ctx context.Context, to *vector.Vector, i int) error {
	var part vector.View
	for _, c := range s.chunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		column := vector.Batch{Len: c.rows.Len, Columns: c.rows.Columns[i : i+1]}
		to.AppendRows(part.Of(&column, int(c.starts[s.first]), int(c.starts[s.end])).Columns[0], nil)
	}
	return nil
}

// reserve makes room in an empty vector for so many rows like those of the chunks' column i.
func (s stored) reserve(v *vector.Vector, i, rows int) {
	switch v.Type.Class() {
	case types.Ints:
		v.Ints = recycle.Int64s.Take(rows)[:0]
	case types.Floats:
		v.Floats = recycle.Float64s.Take(rows)[:0]
	case types.Wides:
		v.Wides = make([]types.Int128, 0, rows)
	case types.Strings:
		if slices.ContainsFunc(s.chunks, func(c *chunk) bool {
			return c.rows == nil || c.rows.Columns[i].Dict == nil || c.rows.Columns[i].Dict != s.chunks[0].rows.Columns[i].Dict
		}) {
			v.Strings = make([]string, 0, rows)
		} else {
			v.Codes = recycle.Uint32s.Take(rows)[:0]
		}
	}
}

// load returns stored rows as one new batch, and keeps perRow for each beside it. It fails with [errNoRoom] before it reads.
func (r *run) load(s stored, perRow int64) (*vector.Batch, error) {
	size := s.measure()
	if err := r.checkNumbering(s, size); err != nil {
		return nil, err
	}
	if err := r.keep(size.cost(perRow)); err != nil {
		return nil, err
	}
	return r.gather(s)
}

// checkNumbering refuses more rows, or elements of lists, than one batch can number in 32 bits.
func (r *run) checkNumbering(s stored, size measure) error {
	switch {
	case size.rows < math.MaxInt32 && (size.bytes < 8*math.MaxInt32 || !hasNested(s.columns)):
		return nil
	case r.insists:
		return r.account.TooLarge("this statement", size.bytes)
	}
	return errNoRoom
}

func hasNested(columns []plan.Column) bool {
	return slices.ContainsFunc(columns, func(c plan.Column) bool { return c.Type.Class() == types.Nested })
}

// numbered gives the rows with one more column, which counts them from 0.
func (s stored) numbered() pipeline {
	var splits []rowsource.Split
	var first int64
	for _, part := range s.splits() {
		splits = append(splits, numberedSplit{stored: part, first: first})
		first += part.Size()
	}
	return pipeline{{splits: splitsOf(splits)}}
}

type numberedSplit struct {
	stored
	first int64
}

func (s numberedSplit) Read(ctx context.Context, emit func(*vector.Batch) error) error {
	next := s.first
	numbers := vector.New(long)
	return s.stored.Read(ctx, func(b *vector.Batch) error {
		next = fillWithCount(numbers, b.Len, next)
		return emit(withColumns(b, numbers))
	})
}
