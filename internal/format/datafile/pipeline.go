package datafile

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// piece is what the splits of every format have in common.
type piece struct {
	*binding
	terms         []*term // those that statistics do not settle
	rows, deleted int64
}

// add is count, and also tells the statement of the rows that are deleted.
func (p *piece) add(from, to int64) bool {
	wanted, deleted := p.include(from, to)
	p.env.Stats.DeletedRows.Add(deleted)
	return wanted
}

// count makes the positions from..to part of the piece if any of them is wanted, and reports whether one is.
func (p *piece) count(from, to int64) bool {
	wanted, _ := p.include(from, to)
	return wanted
}

func (p *piece) include(from, to int64) (wanted bool, deleted int64) {
	if p.read.Only != nil && countIn(p.read.Only, from, to) == 0 {
		return false, 0
	}
	deleted = countIn(p.read.Deleted, from, to)
	if deleted == to-from {
		return false, deleted
	}
	p.rows, p.deleted = p.rows+to-from, p.deleted+deleted
	return true, deleted
}

// Count implements plan.Split.
func (p *piece) Count() (int64, bool) {
	return p.rows - p.deleted, len(p.terms) == 0 && p.read.Only == nil
}

// Size implements plan.Sized.
func (p *piece) Size() int64 { return p.rows }

// filterOnly yields the stored columns that are not in the output, and whether a term that is still open names each.
func (p *piece) filterOnly(yield func(stored int, needed bool) bool) {
	for _, t := range p.binding.terms {
		for _, i := range t.columns {
			if p.columns[i].stored < 0 || slices.Contains(p.output, i) {
				continue
			}
			if !yield(p.columns[i].stored, slices.ContainsFunc(p.terms, func(open *term) bool { return slices.Contains(open.columns, i) })) {
				return
			}
		}
	}
}

// lookupRows is the most rows of a run that pass the filter of what is taken for a lookup.
const lookupRows = 32

// fieldReader sets v to the selected rows of a stored field.
type fieldReader func(ctx context.Context, stored int, sel *vector.Selection, v *vector.Vector) error

// pipeline takes runs of a piece's rows through its deletes and filter, reading each column only when it is needed, and
// only for the rows that are left by then.
type pipeline struct {
	*piece
	readField fieldReader
	emit      func(*vector.Batch) error
	base      int64 // the position from which the reader counts rows
	// onLookup, if set, is shown the first run of which any rows pass, if they are few.
	onLookup func(*vector.Selection)

	slots      []slot // as the binding's columns
	programs   []*function.Program
	gone, only positions
	sizer      vector.Sizer
	*scratch
}

// scratch is the memory that passes from one pipeline to another.
type scratch struct {
	sel, whole vector.Selection
	list       []int32
	batch      vector.Batch
	mask       vector.Mask
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// slot holds a column's values for the current run.
type slot struct {
	own, values *vector.Vector // values is own or a field within it
	// held is how many rows were left when it was read, which tells which they were. It is 0 if it has not been read.
	held int
}

func (p *piece) newPipeline(base int64, readField fieldReader, emit func(*vector.Batch) error) *pipeline {
	return &pipeline{
		piece: p, readField: readField, emit: emit, base: base, scratch: scratches.Get().(*scratch),
		slots: make([]slot, len(p.columns)), programs: make([]*function.Program, len(p.terms)),
		gone: positions{set: p.read.Deleted, cache: p.file.Cache}, only: positions{set: p.read.Only},
	}
}

func (p *pipeline) close() {
	for _, s := range p.slots {
		if s.own != nil {
			vector.Put(s.own)
		}
	}
	clear(p.batch.Columns[:cap(p.batch.Columns)])
	scratches.Put(p.scratch)
}

// next returns the first row in from..to that may be wanted, or to.
func (p *pipeline) next(from, to int64) int64 {
	if p.only.set == nil {
		return from
	}
	return p.only.seek(p.base+from, p.base+to) - p.base
}

// run emits those rows that pass of a run that starts at from and ends by end. It returns the row after the run.
func (p *pipeline) run(ctx context.Context, from, end int64) (int64, error) {
	rows, err := p.sizer.Try(int(min(end-from, vector.BatchRows)), func(rows int) error { return p.sift(ctx, from, rows) })
	if err == nil && p.sel.Len > 0 {
		err = p.emit(&p.batch)
	}
	return from + int64(rows), err
}

// sift leaves in the selection and the batch those of n rows that pass.
func (p *pipeline) sift(ctx context.Context, from int64, n int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	sel := &p.sel
	sel.Reset(from, n)
	p.whole.Reset(from, n)
	for i := range p.slots {
		p.slots[i].held = 0
	}
	if p.only.set != nil {
		p.only.mask(&p.mask, p.base+from, n, math.MaxUint64)
		sel.Drop(&p.mask)
	}
	// Deleted rows can do no harm in a term that cannot fail, and terms run fastest on whole runs.
	pending := p.deleted > 0
	for i, t := range p.terms {
		if pending && t.fallible {
			p.dropDeleted()
			pending = false
		}
		if sel.Len == 0 {
			return nil
		}
		if err := p.filter(ctx, i); err != nil {
			return err
		}
	}
	if pending && sel.Len > 0 {
		p.dropDeleted()
	}
	if sel.Len == 0 {
		return nil
	}
	if p.onLookup != nil && sel.Len <= lookupRows {
		p.onLookup(sel)
	}
	p.onLookup = nil
	return p.gather(ctx, p.output, sel)
}

func (p *pipeline) dropDeleted() {
	p.gone.mask(&p.mask, p.base+p.sel.From, p.sel.Span, 0)
	p.sel.Drop(&p.mask)
}

func (p *pipeline) filter(ctx context.Context, i int) (err error) {
	t, sel := p.terms[i], &p.sel
	if p.programs[i] == nil {
		if p.programs[i], err = function.Compile(ctx, t.test, t.ids); err != nil {
			return err
		}
	}
	// While many rows are left, testing them where they stand is quicker than moving them together first.
	inPlace := sel.Dense() && !slices.ContainsFunc(t.columns, func(c int) bool { return p.columns[c].typ.Class() == types.Nested })
	rows := sel
	if inPlace {
		rows = &p.whole
	}
	if err := p.gather(ctx, t.columns, rows); err != nil {
		return err
	}
	if inPlace && !sel.All() {
		p.list, err = p.programs[i].SelectAmong(&p.batch, sel.Rows(), p.list[:0])
	} else {
		p.list, err = p.programs[i].Select(&p.batch, p.list[:0])
	}
	if inPlace {
		p.list = sel.Become(p.list)
	} else {
		sel.Keep(p.list)
	}
	return err
}

// gather makes the batch of some columns for the selected rows.
func (p *pipeline) gather(ctx context.Context, columns []int, sel *vector.Selection) error {
	p.batch.Len, p.batch.Columns = sel.Len, p.batch.Columns[:0]
	for _, i := range columns {
		c, s := &p.columns[i], &p.slots[i]
		switch {
		case s.held == sel.Len:
		case s.held == sel.Span && c.isPlain() && c.typ.Class() != types.Nested:
			sel.Apply(s.values)
		default:
			if err := p.load(ctx, c, s, sel); err != nil {
				return p.file.blame(ctx, err)
			}
		}
		s.held, p.batch.Columns = sel.Len, append(p.batch.Columns, s.values)
	}
	return nil
}

func (p *pipeline) load(ctx context.Context, c *column, s *slot, sel *vector.Selection) error {
	if s.own == nil {
		t := c.typ
		if c.stored >= 0 {
			t = c.storedType
		}
		s.own = vector.Get(t)
		s.values = s.own
		for range c.depth {
			s.values = s.values.Children[0]
		}
	}
	v := s.own
	switch {
	case c.stored >= 0:
		if err := p.readField(ctx, c.stored, sel, v); err != nil || c.constant == nil || len(v.Nulls) == 0 {
			return err
		}
	case c.counts:
		v.Len, v.Ints = sel.Len, slices.Grow(v.Ints[:0], sel.Len)[:sel.Len]
	default:
		v.Refill(c.constant, sel.Len)
		return nil
	}
	first, step := c.constant.Ints[0], types.BoolValue(c.counts).Int
	for i, row := range sel.Rows() {
		if c.stored < 0 || v.Nulls[i] {
			v.Ints[i] = first + step*(p.base+sel.From+int64(row))
		}
	}
	v.Nulls = v.Nulls[:0]
	return nil
}
