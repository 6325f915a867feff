package exec

import (
	"errors"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

func (r *run) groupingSets(n *plan.GroupingSets) (pipeline, error) {
	p, done, err := r.consume(n.Input, nil)
	defer done()
	if err != nil {
		return nil, err
	}
	attempt := r.child()
	all, err := attempt.rollUpSets(n, p)
	if !errors.Is(err, errNoRoom) {
		return all, err
	}
	attempt.close()
	return r.eachSetApart(n, p, done)
}

// eachSetApart stores the rows, and groups them anew for one set after another. It calls done once it has read p.
func (r *run) eachSetApart(n *plan.GroupingSets, p pipeline, done func()) (pipeline, error) {
	input := keeping(n.Input, columnsOf(n.Input, n.Calls))
	keys := r.addColumns(input, n.Keys)
	s := r.newStore(input.Out)
	s.spilling.Store(true)
	rows, err := s.fill(p.then(project(r.ctx, input)))
	if err != nil {
		return nil, err
	}
	done()
	room := r.room()
	var pieces []piece
	for i, set := range n.Sets {
		pad := padSet(n, i)
		own := plan.Refs(optimize.At(input.Out, optimize.At(keys, set)))
		pad.Input = &plan.Aggregate{Input: rows.node(), Keys: own, Calls: n.Calls, Out: pad.Input.Columns()}
		pieces = append(pieces, piece{cost: room, shared: true, open: func(r *run) (pipeline, error) { return r.open(pad, nil) }})
	}
	return r.inPieces(pieces, room)
}

// rollUpSets reads p once, into the sets that no other set contains.
// Each of the others is rolled up from the set with the fewest groups that contains it.
func (r *run) rollUpSets(n *plan.GroupingSets, p pipeline) (pipeline, error) {
	nodes := convert(n.Sets, func(set []int) *plan.Aggregate {
		return &plan.Aggregate{Input: n.Input, Keys: optimize.At(n.Keys, set), Calls: n.Calls}
	})
	finestFirst := countUp(nil, 0, len(n.Sets))
	slices.SortStableFunc(finestFirst, func(a, b int32) int { return len(n.Sets[b]) - len(n.Sets[a]) })
	var read, rolled []int
	for _, i := range finestFirst {
		if slices.ContainsFunc(read, func(other int) bool { return containsAll(n.Sets[other], n.Sets[i]) }) {
			rolled = append(rolled, int(i))
		} else {
			read = append(read, int(i))
		}
	}
	finest, err := r.group(p, optimize.At(nodes, read), nil)
	if err != nil {
		return nil, err
	}
	groupings := make([]*grouping, len(n.Sets))
	for k, i := range read {
		groupings[i] = finest[k]
	}
	for _, i := range rolled {
		g, err := r.newGrouping(nodes[i])
		if err != nil {
			return nil, err
		}
		parent := smallestParent(n.Sets, groupings, n.Sets[i])
		keys := convert(n.Sets[i], func(key int) int { return slices.Index(n.Sets[parent], key) })
		if err := g.rollUp(groupings[parent], keys); err != nil {
			return nil, err
		}
		groupings[i] = g
	}
	var all pipeline
	for i, g := range groupings {
		rows, err := g.finish(math.MaxInt)
		if err != nil {
			return nil, err
		}
		all = append(all, rows.then(project(r.ctx, padSet(n, i)))...)
	}
	return all, nil
}

func containsAll(set, members []int) bool {
	return function.All(members, func(key int) bool { return slices.Contains(set, key) })
}

func smallestParent(sets [][]int, groupings []*grouping, set []int) int {
	parent := -1
	for i, g := range groupings {
		if g != nil && containsAll(sets[i], set) && (parent < 0 || g.count() < groupings[parent].count()) {
			parent = i
		}
	}
	return parent
}

// rollUp adds the groups of a finer grouping, whose keys at the given positions are g's.
func (g *grouping) rollUp(finer *grouping, keys []int) error {
	if g.groups == nil {
		return g.mergeCalls(finer, make([]uint32, finer.count()), false)
	}
	rows := &vector.Batch{Len: finer.count(), Columns: make([]*vector.Vector, len(keys))}
	for i, key := range keys {
		var err error
		if rows.Columns[i], err = finer.groups.table.column(key, math.MaxInt); err != nil {
			return err
		}
	}
	mine, err := g.addAll(g.groups, rows, false)
	if err != nil {
		return err
	}
	return g.mergeCalls(finer, mine, false)
}

// padSet turns the keys and results of one set into the node's columns.
func padSet(n *plan.GroupingSets, i int) *plan.Project {
	last := len(n.Out) - 1
	own := slices.Concat(optimize.At(n.Out, n.Sets[i]), n.Out[len(n.Keys):last])
	pad := padded(own, n.Out)
	pad.Exprs[last] = expr.Constant(long, types.IntValue(int64(i)))
	return pad
}
