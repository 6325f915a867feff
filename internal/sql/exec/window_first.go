package exec

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
)

// keepsFirst reports whether most rows can be dropped before they are sorted.
// Without an order all rows are peers, and only row_number tells them apart.
func (w *window) keepsFirst() bool {
	return w.First > 0 && (len(w.Order) > 0 || function.All(w.Calls, isRowNumber))
}

// partitionFirst stores, by bucket, only the rows that may be among the first of their partitions.
func (w *window) partitionFirst(r *run, p pipeline) (stored, error) {
	var workers []*firstRows
	err := r.do(p, job{fixed: true, newWorker: func() worker {
		c := &firstRows{window: w, run: r, keyer: newKeyer(newKeyTable(typesOf(w.Partition))), rows: newBatch(w.input.Out), spare: newBatch(w.input.Out)}
		c.sink = c.add
		workers = append(workers, c)
		return c.work
	}})
	if err != nil {
		return stored{}, err
	}
	all := r.newPartitions(w.input.Out, w.partitionKeys)
	writers := convert(workers, func(*firstRows) *storeWriter { return all.newWriter() })
	if err := r.inParallel(len(workers), func(i int) error { return workers[i].finish(writers[i]) }); err != nil {
		return stored{}, err
	}
	return all.finish()
}

// firstRows holds the rows of one worker that may be among the first of their partitions, by the rank of the first sort key.
type firstRows struct {
	*window
	reader
	run   *run
	tab   tab
	keyer *keyer
	// cutoffs is the worst rank that can still be among the first, by partition.
	cutoffs []uint64

	rows, spare *vector.Batch
	entries     []firstEntry // by row
	// settled is how many rows were left after the last compaction.
	settled int
	// added is about how many bytes have come since.
	added int64
	// pinned is the text of the batches that rows has strings of, which it keeps in memory.
	pinned int64

	task   int32
	seen   uint64
	ranks  []uint64
	picked []int32
}

type firstEntry struct {
	rank      uint64
	partition uint32
	task      int32
}

func (c *firstRows) work(ctx context.Context, t *task) error {
	c.task = int32(t.number)
	return c.read(ctx, t)
}

func (c *firstRows) add(b *vector.Batch) error {
	ids, err := c.keyer.add(&vector.Batch{Len: b.Len, Columns: optimize.At(b.Columns, c.partitionKeys)})
	if err != nil {
		return err
	}
	for len(c.cutoffs) < c.keyer.table.count {
		c.cutoffs = append(c.cutoffs, math.MaxUint64)
	}
	c.rank(b)
	if c.First == 1 {
		for row, id := range ids {
			c.cutoffs[id] = min(c.cutoffs[id], c.ranks[row])
		}
	}
	picked := sized(c.picked, b.Len)
	n := 0
	for row, id := range ids {
		picked[n] = int32(row)
		n += bit(c.ranks[row] <= c.cutoffs[id])
	}
	c.picked = picked[:n]
	c.rows.AppendRows(b, c.picked)
	for _, row := range c.picked {
		c.entries = append(c.entries, firstEntry{rank: c.ranks[row], partition: ids[row], task: c.task})
	}
	bytes := b.Bytes()
	c.added += bytes * int64(n) / int64(b.Len)
	c.pinned += bytes * int64(bit(n > 0))
	if c.rows.Len < 2*c.settled+pieceRows && c.added < c.tab.bytes+vector.BatchBytes && c.pinned < 2*c.tab.bytes+vector.BatchBytes {
		return nil
	}
	c.compact()
	c.added = 0
	bytes = c.rows.Bytes()
	if c.pinned > min(8*bytes, c.run.room()/16) {
		for _, v := range c.rows.Columns {
			v.Detach(0)
		}
		c.pinned = 0
	}
	return c.tab.set(c.run, 3*(bytes+16*int64(c.rows.Len))+c.pinned+c.keyer.table.bytes())
}

func (c *firstRows) rank(b *vector.Batch) {
	c.ranks = sized(c.ranks, b.Len)
	if len(c.orderKeys) > 0 {
		rankRows(c.ranks, c.Order[0], b.Columns[c.orderKeys[0]], 0)
		return
	}
	for row := range c.ranks {
		c.ranks[row] = c.seen
		c.seen++
	}
}

func (c *firstRows) compact() {
	if c.First > 1 {
		c.lowerCutoffs()
	}
	picked := sized(c.picked, len(c.entries))
	n := 0
	for row, entry := range c.entries {
		picked[n] = int32(row)
		c.entries[n] = entry
		n += bit(entry.rank <= c.cutoffs[entry.partition])
	}
	c.entries = c.entries[:n]
	c.picked = picked[:n]
	c.settled = n
	c.spare.Reset()
	c.spare.AppendRows(c.rows, c.picked)
	c.rows, c.spare = c.spare, c.rows
}

func (c *firstRows) lowerCutoffs() {
	starts, members := groupRows(convert(c.entries, func(e firstEntry) uint32 { return e.partition }), len(c.cutoffs))
	all := convert(members, func(row int32) uint64 { return c.entries[row].rank })
	for id := range c.cutoffs {
		ranks := all[starts[id]:starts[id+1]]
		if c.Dense {
			slices.Sort(ranks)
			ranks = slices.Compact(ranks)
		}
		if int64(len(ranks)) >= c.First {
			c.cutoffs[id] = nthSmallest(ranks, int(c.First-1))
		}
	}
}

// finish hands the rows on with their tasks, which decide between equal rows of different workers.
func (c *firstRows) finish(w *storeWriter) error {
	c.compact()
	var part vector.View
	for from, to := 0, 0; from < len(c.entries); from = to {
		task := c.entries[from].task
		for to < len(c.entries) && to-from < vector.BatchRows && c.entries[to].task == task {
			to++
		}
		if err := errors.Join(w.begin(int(task)), w.add(part.Of(c.rows, from, to))); err != nil {
			return err
		}
	}
	if err := w.flush(); err != nil {
		return err
	}
	c.keyer.table.release()
	return c.tab.set(c.run, 0)
}
