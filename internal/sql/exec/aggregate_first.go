package exec

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// mostFirstGroups is the largest LIMIT that leaves a grouping much less to do.
const mostFirstGroups = 1 << 14

// firstGroups is a LIMIT on a grouping in no order. The first worker's groups lead the result, so once it has enough,
// the rows of all other groups can be dropped. What there is of those groups by then lies beyond the limit.
type firstGroups struct {
	wanted int
	// chosen has the keys of the groups that are wanted, once they are known.
	chosen atomic.Pointer[keyTable]
}

// newFirstGroups returns nil if a limit is of no use to n.
func newFirstGroups(n *plan.Aggregate, wanted int64) *firstGroups {
	if len(n.Keys) == 0 || wanted > mostFirstGroups || slices.ContainsFunc(n.Keys, function.Volatile) {
		return nil
	}
	return &firstGroups{wanted: int(wanted)}
}

// before returns a sink that passes on to g only the rows that may be wanted. leads is set for the first worker.
func (f *firstGroups) before(g *grouping, n *plan.Aggregate, leads bool) sink {
	add := g.add
	kept := newBatch(n.Input.Columns())
	var chosen *keyer
	var rows []int32
	return rightSized(func(b *vector.Batch) error {
		table := f.chosen.Load()
		if table == nil {
			if err := add(b); err != nil || !leads || g.count() < f.wanted {
				return err
			}
			return f.choose(g, n)
		}
		if chosen == nil {
			chosen = newKeyer(table)
		}
		keys, err := g.keys.tryEval(b)
		if err != nil {
			return err
		}
		ids, err := chosen.find(keys)
		rows = rows[:0]
		for row, id := range ids {
			if id != absent {
				rows = append(rows, int32(row))
			}
		}
		if err != nil || len(rows) == 0 {
			return err
		}
		kept.Reset()
		kept.AppendRows(b, rows)
		return add(kept)
	})
}

// choose takes g's first groups. Without aggregates they are then complete, and it fails with [errEnough].
func (f *firstGroups) choose(g *grouping, n *plan.Aggregate) error {
	if len(n.Calls) == 0 {
		return errEnough
	}
	keys, err := g.groups.table.rows(math.MaxInt)
	if err != nil {
		return err
	}
	table := newKeyTable(typesOf(n.Keys))
	if _, err := newKeyer(table).add(new(vector.View).Of(keys, 0, f.wanted)); err != nil {
		return err
	}
	f.chosen.Store(table)
	return nil
}
