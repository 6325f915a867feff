package exec

import (
	"math"

	"github.com/icelite/icelite/internal/data/vector"
)

// merge takes over another worker's groups. last promises that g gets nothing more.
func (g *grouping) merge(other *grouping, last bool) error {
	mine := []uint32{0} // by other's group
	if g.groups != nil {
		var err error
		if mine, err = g.mergeKeys(other.groups.table, last); err != nil {
			return err
		}
	}
	if err := g.mergeCalls(other, mine, last); err != nil {
		return err
	}
	other.release()
	return other.tab.set(g.run, 0)
}

func (g *grouping) release() {
	if g.groups != nil {
		g.groups.table.release()
	}
	for _, c := range g.calls {
		if c.seen != nil {
			c.seen.table.release()
		}
	}
	g.slab.Release()
	*g = grouping{run: g.run, tab: g.tab}
}

// mergeKeys returns the group that each of other's keys has or gets here.
func (g *grouping) mergeKeys(other *keyTable, last bool) ([]uint32, error) {
	if t := g.groups.table; t.ascending && other.ascending && t.columns[0].texts == nil {
		return t.mergeAscending(other.values(nil, 0, 0, other.count)), nil
	}
	keys, err := other.rows(math.MaxInt)
	if err != nil {
		return nil, err
	}
	return g.addAll(g.groups, keys, last)
}

// mergeCalls adds the aggregates of other, whose group i is mine[i] here.
func (g *grouping) mergeCalls(other *grouping, mine []uint32, last bool) error {
	if len(mine) == 0 {
		return nil
	}
	g.slab.Grow(g.count())
	// Two goroutines would fight over the slab's cache lines, so one merges all that is in it.
	tasks := [][]int{nil}
	for i, c := range g.calls {
		if c.inSlab {
			tasks[0] = append(tasks[0], i)
		} else if c.seen == nil {
			tasks = append(tasks, []int{i})
		}
	}
	err := g.each(len(tasks), g.groups == nil || len(mine) < inlineRows, func(task int) error {
		for _, i := range tasks[task] {
			if err := g.calls[i].Merge(other.calls[i].Accumulator, mine, g.count()); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(g.calls) && err == nil; i++ {
		if g.calls[i].seen != nil {
			err = g.mergeSeen(other, i, mine, last)
		}
	}
	if err != nil {
		return err
	}
	return g.countMemory()
}

// mergeSeen adds the values that other has seen for call i.
func (g *grouping) mergeSeen(other *grouping, i int, mine []uint32, last bool) error {
	rows, err := other.calls[i].seen.table.rows(math.MaxInt)
	if err != nil {
		return err
	}
	if other.groups != nil {
		owners := rows.Columns[len(rows.Columns)-1]
		owners.Ints = convert(owners.Ints, func(id int64) int64 { return int64(mine[id]) })
		rows.Columns = rows.Columns[:len(rows.Columns)-bit(g.groups == nil)]
	}
	_, err = g.addAll(g.calls[i].seen, rows, last)
	return err
}

// addAll adds rows to a table and returns their numbers. If last is set, no two of them may be equal.
// Those that are new then need no place in the index, so that all workers can look them up together.
func (g *grouping) addAll(k *keyer, rows *vector.Batch, last bool) ([]uint32, error) {
	t := k.table
	if !last || rows.Len < pieceRows || t.count == 0 || !t.canFind() {
		numbers := make([]uint32, 0, rows.Len)
		err := g.eachBatch(rows, func(b *vector.Batch) error {
			ids, err := k.add(b)
			numbers = append(numbers, ids...)
			return err
		})
		return numbers, err
	}
	numbers, err := g.run.findAll(t, rows)
	if err != nil {
		return nil, err
	}
	var fresh []int32
	for row, number := range numbers {
		if number == absent {
			numbers[row] = uint32(t.count + len(fresh))
			fresh = append(fresh, int32(row))
		}
	}
	if fresh != nil {
		t.more = pickRows(rows, fresh)
		t.moreBytes = t.more.FullBytes()
	}
	return numbers, nil
}

// findAll is [keyer.find] on all workers.
func (r *run) findAll(t *keyTable, rows *vector.Batch) ([]uint32, error) {
	numbers := make([]uint32, rows.Len)
	share := (rows.Len + r.workers - 1) / r.workers
	return numbers, r.inParallel(r.workers, func(worker int) error {
		k := newKeyer(t)
		var w vector.View
		end := min(rows.Len, (worker+1)*share)
		for from := worker * share; from < end && r.ctx.Err() == nil; from += vector.BatchRows {
			ids, err := k.find(w.Of(rows, from, min(end, from+vector.BatchRows)))
			if err != nil {
				return err
			}
			copy(numbers[from:], ids)
		}
		return r.ctx.Err()
	})
}
