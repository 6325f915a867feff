package exec

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/icelite/icelite/internal/expr"
	"github.com/icelite/icelite/internal/kernel"
	"github.com/icelite/icelite/internal/plan"
	"github.com/icelite/icelite/internal/types"
	"github.com/icelite/icelite/internal/vector"
)

// ordering is a sort's input with a column for each key, after the input's own.
type ordering struct {
	*plan.Project
	keys  []plan.SortKey
	at    []int // each key's column
	width int   // the input's columns
}

func newOrdering(n *plan.Sort) (*ordering, error) {
	columns := n.Input.Columns()
	o := &ordering{keys: n.Keys, width: len(columns)}
	o.Project = &plan.Project{Input: n.Input, Out: slices.Clone(columns), Exprs: convert(columns, plan.Column.Ref)}
	for _, key := range n.Keys {
		e := key.Expr
		if e.Type.Class() == types.Nested {
			var err error
			if e, err = kernel.Cast(e, types.Of(types.String)); err != nil {
				return nil, err
			}
		}
		at := slices.IndexFunc(o.Exprs, func(other *expr.Expr) bool { return expr.Equal(e, other) })
		if at < 0 {
			at, o.Out, o.Exprs = len(o.Out), append(o.Out, plan.Column{Type: e.Type}), append(o.Exprs, e)
		}
		o.at = append(o.at, at)
	}
	return o, nil
}

func (o *ordering) keyColumns(b *vector.Batch) []*vector.Vector {
	return convert(o.at, func(at int) *vector.Vector { return b.Columns[at] })
}

// result gives the input's columns for some rows of b.
func (o *ordering) result(b *vector.Batch, rows []int32) pipeline {
	return inMemory(&vector.Batch{Len: b.Len, Columns: b.Columns[:o.width]}, rows)
}

// sortBytes is what sorting a row takes beside the row.
func (o *ordering) sortBytes() int64 { return int64(36 + 8*len(o.keys)) }

func (r *run) sort(n *plan.Sort, hints hints) (pipeline, error) {
	o, err := newOrdering(n)
	if err != nil {
		return nil, err
	}
	p, err := r.open(r.ctx, n.Input, hints)
	if err != nil {
		return nil, err
	}
	b, err := r.collect(p.then(project(o.Project)), o.Out)
	if err == nil {
		err = r.hold(int64(b.Len) * o.sortBytes())
	}
	if err != nil {
		return nil, err
	}
	return o.result(b, sortedRows(o.keys, o.keyColumns(b), b.Len)), nil
}

// topN returns the sorted rows from up to to, and never holds many more.
func (r *run) topN(n *plan.Sort, from, to int) (pipeline, error) {
	o, err := newOrdering(n)
	if err != nil {
		return nil, err
	}
	c := &cutoff{key: n.Keys[0]}
	c.rank.Store(math.MaxUint64)
	p, err := r.open(r.ctx, n.Input, c.hints())
	if err != nil {
		return nil, err
	}
	var all []*leaders
	err = r.do(r.ctx, p.then(project(o.Project)), job{newWorker: func() worker {
		l := &leaders{ordering: o, run: r, cutoff: c, wanted: to, rows: newBatch(o.Out)}
		l.sink, all = l.add, append(all, l)
		return l.work
	}})
	if err != nil {
		return nil, err
	}
	// Of equal rows, those of earlier tasks come first, whichever worker had them.
	rows, tasks := newBatch(o.Out), vector.New(long)
	for _, l := range all {
		l.trim()
		rows.AppendRows(l.rows, nil)
		tasks.Ints, tasks.Len = append(tasks.Ints, l.tasks...), rows.Len
	}
	order := sortedRows(append(slices.Clone(o.keys), plan.SortKey{}), append(o.keyColumns(rows), tasks), rows.Len)
	return o.result(rows, order[min(from, len(order)):min(to, len(order))]), nil
}

// cutoff is the worst rank in the first key that can still reach the top. It only ever falls.
type cutoff struct {
	key  plan.SortKey
	rank atomic.Uint64
}

func (c *cutoff) lower(rank uint64) {
	for old := c.rank.Load(); rank < old && !c.rank.CompareAndSwap(old, rank); old = c.rank.Load() {
		continue
	}
}

func (c *cutoff) hints() hints {
	if e := c.key.Expr; e.Op != expr.Column || e.Type.Class() == types.Nested {
		return nil
	}
	test := c.keep
	return hints{{c.key.Expr.ID, &expr.Expr{Op: expr.Probe, Name: "top rows", Type: boolean, Test: &test, MayPass: c.mayPass}, 0.01}}
}

func (c *cutoff) keep(args []*vector.Vector, out []int32) []int32 {
	v, worst := args[0], c.rank.Load()
	var buffer [512]uint64
	for from := 0; from < v.Len; from += len(buffer) {
		ranks := buffer[:min(len(buffer), v.Len-from)]
		rankRows(ranks, c.key, v, from)
		for i, rank := range ranks {
			if rank <= worst {
				out = append(out, int32(from+i))
			}
		}
	}
	return out
}

func (c *cutoff) mayPass(low, high types.Value, mayHaveNull bool) bool {
	best, worst := low, c.rank.Load()
	if c.key.Descending {
		best = high
	}
	if !best.Valid || mayHaveNull && nullRank(c.key) <= worst {
		return true
	}
	ranks := [...]uint64{
		types.Ints: rankInt(best.Int), types.Floats: rankFloat(best.Float),
		types.Wides: rankWide(best.Wide), types.Strings: rankString(best.Bytes),
	}
	return ranks[c.key.Expr.Type.Class()]^direction(c.key) <= worst
}

// leaders are the rows of one worker that may be among the first.
type leaders struct {
	*ordering
	reader
	run     *run
	cutoff  *cutoff
	wanted  int
	account account

	rows  *vector.Batch
	tasks []int64 // that gave each row
	// full is set once rows starts with as many as are wanted, in order.
	full bool

	task   int
	picked []int32
	ranks  []uint64
}

func (l *leaders) work(ctx context.Context, t *task) error {
	l.task = t.number
	return l.read(ctx, t)
}

func (l *leaders) add(b *vector.Batch) error {
	first := b.Columns[l.at[0] : l.at[0]+1]
	l.picked = l.cutoff.keep(first, l.picked[:0])
	if len(l.picked) > 2*l.wanted {
		// Rows that come in the opposite order all pass, so the batch's own best set the cutoff.
		l.ranks = sized(l.ranks, b.Len)
		rankRows(l.ranks, l.keys[0], first[0], 0)
		l.cutoff.lower(nthSmallest(l.ranks, l.wanted-1))
		l.picked = l.cutoff.keep(first, l.picked[:0])
	}
	if l.full {
		l.picked = slices.DeleteFunc(l.picked, func(row int32) bool { return !l.beatsLast(b, int(row)) })
	}
	if len(l.picked) == 0 {
		return nil
	}
	start := l.rows.Len
	l.rows.AppendRows(b, l.picked)
	for _, v := range l.rows.Columns {
		detach(v, start)
	}
	for range l.picked {
		l.tasks = append(l.tasks, int64(l.task))
	}
	if l.rows.Len >= 2*l.wanted {
		l.trim()
		return l.account.set(l.run, 2*BatchBytes(l.rows)+int64(l.rows.Len)*l.sortBytes())
	}
	return l.account.set(l.run, l.account.bytes+int64(len(l.picked))*(2*BatchBytes(b)/int64(b.Len)+l.sortBytes()))
}

func (l *leaders) beatsLast(b *vector.Batch, row int) bool {
	for k, at := range l.at {
		if order := compareRows(l.keys[k], b.Columns[at], row, l.rows.Columns[at], l.wanted-1); order != 0 {
			return order < 0
		}
	}
	return false
}

func (l *leaders) trim() {
	if l.rows.Len <= l.wanted {
		return
	}
	order := sortedRows(l.keys, l.keyColumns(l.rows), l.rows.Len)[:l.wanted]
	kept := newBatch(l.Out)
	kept.AppendRows(l.rows, order)
	for _, v := range kept.Columns {
		detach(v, 0)
	}
	l.rows, l.tasks, l.full = kept, convert(order, func(row int32) int64 { return l.tasks[row] }), true
	var last [1]uint64
	rankRows(last[:], l.keys[0], kept.Columns[l.at[0]], l.wanted-1)
	l.cutoff.lower(last[0])
}
