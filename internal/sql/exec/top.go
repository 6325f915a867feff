package exec

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// topN returns the sorted rows from up to to, and never holds many more.
func (r *run) topN(n *plan.Sort, from, to int) (pipeline, error) {
	c := newCutoff(n.Keys[0])
	prescan := r.insisting()
	err := prescan.prescan(n, c, to)
	prescan.close()
	if err != nil {
		return nil, err
	}
	o := r.newOrdering(n)
	p, done, err := r.consume(n.Input, c.hints(topRowsKept))
	defer done()
	if err != nil {
		return nil, err
	}
	return r.top(p.then(project(r.ctx, o.Project)), o, c, from, to)
}

// top returns the sorted rows of a pipeline from one up to another. If they are too many for memory, it sorts all.
func (r *run) top(p pipeline, o *ordering, c *cutoff, from, to int) (pipeline, error) {
	attempt := r.child()
	rows, order, err := attempt.topRows(p, o, c, to)
	if err == nil {
		return o.result(rows, order[min(from, len(order)):]), nil
	}
	attempt.close()
	if !errors.Is(err, errNoRoom) {
		return nil, err
	}
	// Read again, a volatile input has other rows.
	c.rank.Store(math.MaxUint64)
	c.first = 0
	keys := slices.Clone(o.keys)
	for i, at := range o.at {
		keys[i].Expr = o.Out[at].Ref()
	}
	sorted := keeping(&plan.Sort{Input: nodeOf(p, o.Out), Keys: keys}, o.Out[:o.width])
	return r.limit(&plan.Limit{Input: sorted, Offset: int64(from), Count: int64(to - from)})
}

// topRows returns some of a pipeline's rows, with the numbers of the first so many in order.
func (r *run) topRows(p pipeline, o *ordering, c *cutoff, wanted int) (*vector.Batch, []int32, error) {
	var all []*topBuffer
	err := r.do(p, job{newWorker: func() worker {
		l := &topBuffer{ordering: o, run: r, cutoff: c, wanted: wanted, rows: newBatch(o.Out)}
		l.sink = l.add
		all = append(all, l)
		return l.work
	}})
	if err != nil {
		return nil, nil, err
	}
	// Of equal rows, those of earlier tasks come first, whichever worker had them.
	rows, tasks := newBatch(o.Out), vector.New(long)
	for _, l := range all {
		l.trim()
		rows.AppendRows(l.rows, nil)
		tasks.Ints = append(tasks.Ints, l.tasks...)
		tasks.Len = rows.Len
	}
	order := sortedOrder(r.ctx, append(slices.Clone(o.keys), plan.SortKey{}), append(o.keyColumns(rows), tasks), rows.Len)
	if len(order) >= wanted {
		order = order[:wanted]
		c.lower(c.rankOf(rows.Columns[o.at[0]], int(order[wanted-1])))
	}
	return rows, order, r.ctx.Err()
}

// mostPrescanned is the largest top-N that leaves most pages of a large table without a row.
const mostPrescanned = 200

// prescan finds the final cutoff from the first key's column alone, where the other columns cost more than that. Each
// row that is among the best for a while would otherwise have a page of each of them decoded.
func (r *run) prescan(n *plan.Sort, c *cutoff, wanted int) error {
	input, hs := n.Input, c.hints(topRowsKept)
	for p, ok := input.(*plan.Project); ok; p, ok = input.(*plan.Project) {
		input = p.Input
		hs = hs.through(p.Out, p.Exprs)
	}
	scan, ok := input.(*optimize.Scan)
	if !ok || len(hs) == 0 || wanted > mostPrescanned || r.env.NoPruning {
		return nil
	}
	keyScan := *scan
	needed := append(expr.Columns(scan.Filter...), hs[0].column)
	saving := 0
	for _, column := range scan.Out {
		if column.ID == hs[0].column {
			keyScan.Out = []plan.Column{column}
		} else if !slices.Contains(needed, column.ID) {
			saving += 1 + 3*bit(column.Type.Class() >= types.Strings)
		}
	}
	if saving < 2*len(needed) {
		return nil
	}
	key := c.key
	key.Expr = keyScan.Out[0].Ref()
	o := r.newOrdering(&plan.Sort{Input: &keyScan, Keys: []plan.SortKey{key}})
	seg := r.scan(&keyScan, hs)
	if key.Descending {
		seg.splits = lastFirst(seg.splits)
	}
	rows, order, err := r.topRows(pipeline{seg}, o, c, wanted)
	if len(order) > 0 {
		c.first = c.rankOf(rows.Columns[0], int(order[0]))
	}
	return err
}

// lastFirst moves the last of each few dozen splits to their front. In ascending data, it rules the others out.
func lastFirst(splits iter.Seq2[rowsource.Split, error]) iter.Seq2[rowsource.Split, error] {
	return func(yield func(rowsource.Split, error) bool) {
		var held []rowsource.Split
		flush := func() bool {
			for i := range held {
				if !yield(held[(i+len(held)-1)%len(held)], nil) {
					return false
				}
			}
			held = held[:0]
			return true
		}
		for split, err := range splits {
			if err != nil {
				yield(nil, err)
				return
			}
			held = append(held, split)
			if len(held) == 64 && !flush() {
				return
			}
		}
		flush()
	}
}

// cutoff is the worst rank in the first key that can still reach the top. It only ever falls.
type cutoff struct {
	key  plan.SortKey
	rank atomic.Uint64
	// first is the best rank, after a prescan. It shows that no row has NULL or NaN, where statistics do not.
	first uint64
}

func newCutoff(key plan.SortKey) *cutoff {
	c := &cutoff{key: key}
	c.rank.Store(math.MaxUint64)
	return c
}

func (c *cutoff) lower(rank uint64) {
	for {
		old := c.rank.Load()
		if rank >= old || c.rank.CompareAndSwap(old, rank) {
			return
		}
	}
}

func (c *cutoff) rankOf(v *vector.Vector, row int) uint64 {
	var rank [1]uint64
	rankRows(rank[:], c.key, v, row)
	return rank[0]
}

// topRowsKept is about what share of rows pass the cutoff of a top-N.
const topRowsKept = 0.01

func (c *cutoff) hints(kept float64) hints {
	if e := c.key.Expr; e.Op != expr.Column || function.NeedsKey(e.Type) {
		return nil
	}
	test := c.keep
	probe := &expr.Expr{Op: expr.Probe, Name: "cutoff", Type: boolean, Test: &test, MayPass: c.mayPass}
	return hints{{column: c.key.Expr.ID, test: probe, kept: kept}}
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

func (c *cutoff) mayPass(low, high types.Value, mayHaveNull, mayHaveNaN bool) bool {
	best, worst := low, c.rank.Load()
	if c.key.Descending {
		best = high
	}
	counts := func(rank uint64) bool { return c.first <= rank && rank <= worst }
	if !best.Valid || mayHaveNull && counts(nullRank(c.key)) || mayHaveNaN && counts(rankFloat(math.NaN())^direction(c.key)) {
		return true
	}
	ranks := [...]uint64{
		types.Ints: rankInt(best.Int), types.Floats: rankFloat(best.Float),
		types.Wides: rankWide(best.Wide), types.Strings: function.Prefix(best.Bytes),
	}
	return ranks[c.key.Expr.Type.Class()]^direction(c.key) <= worst
}

// topBuffer holds the rows of one worker that may be among the first.
type topBuffer struct {
	*ordering
	reader
	run    *run
	cutoff *cutoff
	wanted int
	tab    tab

	rows  *vector.Batch
	tasks []int64 // that gave each row
	// full is set once rows starts with as many as are wanted, in order.
	full bool

	task   int
	picked []int32
	ranks  []uint64
}

func (l *topBuffer) work(ctx context.Context, t *task) error {
	l.task = t.number
	return l.read(ctx, t)
}

func (l *topBuffer) add(b *vector.Batch) error {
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
		v.Detach(start)
	}
	for range l.picked {
		l.tasks = append(l.tasks, int64(l.task))
	}
	if l.rows.Len >= 2*l.wanted {
		l.trim()
		return l.tab.set(l.run, 2*l.rows.Bytes()+int64(l.rows.Len)*l.sortBytes())
	}
	return l.tab.set(l.run, l.tab.bytes+int64(len(l.picked))*(2*b.Bytes()/int64(b.Len)+l.sortBytes()))
}

func (l *topBuffer) beatsLast(b *vector.Batch, row int) bool {
	for k, at := range l.at {
		if order := compareRows(l.keys[k], b.Columns[at], row, l.rows.Columns[at], l.wanted-1); order != 0 {
			return order < 0
		}
	}
	return false
}

func (l *topBuffer) trim() {
	if l.rows.Len <= l.wanted {
		return
	}
	order := sortedOrder(l.run.ctx, l.keys, l.keyColumns(l.rows), l.rows.Len)[:l.wanted]
	kept := newBatch(l.Out)
	kept.AppendRows(l.rows, order)
	for _, v := range kept.Columns {
		v.Detach(0)
	}
	l.rows = kept
	l.tasks = convert(order, func(row int32) int64 { return l.tasks[row] })
	l.full = true
	l.cutoff.lower(l.cutoff.rankOf(kept.Columns[l.at[0]], l.wanted-1))
}
