package exec

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// aggregate gives all of n's groups, or with first perhaps only those.
func (r *run) aggregate(n *plan.Aggregate, hints hints, first *firstGroups) (pipeline, error) {
	p, done, err := r.consume(n.Input, hints)
	if err != nil {
		return nil, err
	}
	return r.groupRows(n, p, done, first)
}

// groupRows calls done once it needs p no more.
func (r *run) groupRows(n *plan.Aggregate, p pipeline, done func(), first *firstGroups) (pipeline, error) {
	attempt := r.child()
	groupings, err := attempt.group(p, []*plan.Aggregate{n}, first)
	if errors.Is(err, errNoRoom) {
		groups := groupings[0].count()
		attempt.close()
		return r.groupInPieces(n, p, done, groups)
	}
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	done()
	attempt.insists = true
	if first != nil {
		return groupings[0].finish(first.wanted)
	}
	return groupings[0].finish(math.MaxInt)
}

// group reads a pipeline into a grouping for each of some nodes.
// Each worker groups its own rows, and their groups are then merged in a fixed order.
func (r *run) group(p pipeline, nodes []*plan.Aggregate, limit *firstGroups) ([]*grouping, error) {
	first, err := r.newGrouper(nodes)
	if err != nil {
		return nil, err
	}
	var all []*grouper
	err = r.do(p, job{fixed: true, newWorker: func() worker {
		g := first
		if all != nil {
			var err error
			g, err = r.newGrouper(nodes)
			if err != nil {
				return func(context.Context, *task) error { return err }
			}
		}
		if limit != nil {
			g.groupings[0].add = limit.before(g.groupings[0], nodes[0], g == first)
		}
		all = append(all, g)
		return g.work
	}})
	for step := 1; err == nil && step < len(all); step *= 2 {
		pairs := (len(all) + step - 1) / (2 * step)
		err = r.inParallel(pairs*len(nodes), func(i int) error {
			left, node := 2*step*(i/len(nodes)), i%len(nodes)
			return all[left].groupings[node].merge(all[left+step].groupings[node], 2*step >= len(all))
		})
	}
	return first.groupings, err
}

// grouper gives one worker's rows to its groupings.
type grouper struct {
	reader
	run       *run
	groupings []*grouping
	// countsOnly is set if the number of rows is all that matters.
	countsOnly bool

	task *task
	// rows counts those that it was given. passed is about how many of the planned rows that took.
	rows, passed int64
}

func (r *run) newGrouper(nodes []*plan.Aggregate) (*grouper, error) {
	w := &grouper{run: r, countsOnly: true}
	w.sink = w.add
	for _, n := range nodes {
		g, err := r.newGrouping(n)
		if err != nil {
			return nil, err
		}
		w.groupings = append(w.groupings, g)
		w.countsOnly = w.countsOnly && g.countsOnly
	}
	return w, nil
}

func (w *grouper) work(ctx context.Context, t *task) error {
	for _, g := range w.groupings {
		g.part = t.number
	}
	w.task = t
	defer func(before int64) { w.passed = before + t.size }(w.passed)
	if w.countsOnly && len(t.segment.stages) == 0 {
		if rows, known := t.split.Count(); known {
			if w.run.env.Progress != nil {
				w.run.env.Progress(t.size, 0)
			}
			return w.add(&vector.Batch{Len: int(rows)})
		}
	}
	return w.read(ctx, t)
}

func (w *grouper) add(b *vector.Batch) error {
	for _, g := range w.groupings {
		if err := g.add(b); err != nil {
			return err
		}
	}
	w.rows += int64(b.Len)
	w.passed += int64(b.Len)
	if w.outgrowsCache() {
		return errNoRoom
	}
	return nil
}

// manyGroups is how many no longer fit the CPU's cache.
const manyGroups = 1 << 17

// outgrowsCache reports whether it is quicker to start again by buckets, although there may be memory enough.
// That is so when most rows make a new group, and most are yet to come.
func (w *grouper) outgrowsCache() bool {
	if len(w.groupings) > 1 || w.run.depth > 0 || w.run.insists {
		return false
	}
	g := w.groupings[0]
	if g.groups != nil && g.groups.table.isArray() {
		return false
	}
	entries := int64(g.entries())
	// Rows that hardly ever repeat a group tell early that there are many, unless the rows themselves will be few.
	toCome := float64(w.rows) * float64(w.task.planned.Load()) / float64(w.passed)
	seldomRepeat := entries > manyGroups/4 && 20*entries > 19*w.rows && toCome > 2*manyGroups
	mostlyNew := entries > manyGroups && 3*entries > 2*w.rows
	return (seldomRepeat || mostlyNew) && 4*w.passed*int64(w.run.workers) < w.task.planned.Load()
}

// entries counts the groups, or the values that a DISTINCT aggregate has seen if those are more.
func (g *grouping) entries() int {
	most := g.count()
	for i := range g.calls {
		if seen := g.calls[i].seen; seen != nil && !seen.table.isArray() {
			most = max(most, seen.table.count)
		}
	}
	return most
}

// grouping is one worker's groups.
type grouping struct {
	run    *run
	keys   *evaluator
	groups *keyer // nil without keys
	calls  []call
	slab   *function.Slab
	tab    tab
	add    sink
	// countsOnly is set if the number of rows is all that matters.
	countsOnly bool
	owners     vector.Vector
	// part is the number of the task that is being read.
	part int
}

// call is one aggregate.
type call struct {
	function.Accumulator
	// The inputs come from programs, or are those of the earlier call like.
	programs []*function.Program
	like     int
	inputs   []*vector.Vector
	// seen has the different inputs to a DISTINCT aggregate until the end. With keys, each is followed by its group.
	seen   *keyer
	inSlab bool
}

var long = types.Of(types.Long)

func (r *run) newGrouping(n *plan.Aggregate) (_ *grouping, err error) {
	g := &grouping{run: r, calls: make([]call, len(n.Calls)), countsOnly: len(n.Keys) == 0}
	g.add = rightSized(g.tryAdd)
	g.slab = &function.Slab{}
	if g.keys, err = newEvaluator(r.ctx, n.Keys, n.Input.Columns()); err != nil {
		return nil, err
	}
	if len(n.Keys) > 0 {
		g.groups = newKeyer(newKeyTable(typesOf(n.Keys)))
		g.groups.table.ascending = len(g.groups.table.words) == 1
	}
	for i := range n.Calls {
		if err := g.prepareCall(n, i); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (g *grouping) prepareCall(n *plan.Aggregate, i int) (err error) {
	c, agg := &g.calls[i], n.Calls[i]
	inputs := inputsOf(agg)
	narrow := function.TakesNarrow(agg)
	g.countsOnly = g.countsOnly && len(inputs) == 0
	c.like = slices.IndexFunc(n.Calls[:i+1], func(other *expr.Expr) bool {
		return function.TakesNarrow(other) == narrow && slices.EqualFunc(inputsOf(other), inputs, expr.Equal)
	})
	if function.Volatile(agg) {
		c.like = i
	}
	for _, earlier := range g.calls[c.like:i] {
		if leader, ok := earlier.Accumulator.(function.Leader); ok && earlier.like == c.like && earlier.seen == nil {
			c.Accumulator = leader.Follower(agg)
			if c.Accumulator != nil {
				return nil
			}
		}
	}
	if talliesValues(agg) {
		columns := typesOf(inputs)
		if g.groups != nil {
			columns = append(columns, long)
		}
		c.seen = newKeyer(newKeyTable(columns))
		agg = withoutDistinct(agg)
	}
	if c.Accumulator, err = function.NewAccumulator(agg); err != nil {
		return err
	}
	if tenant, ok := c.Accumulator.(function.Tenant); ok && g.groups != nil && c.seen == nil {
		c.inSlab = tenant.MoveInto(g.slab)
	}
	if c.like != i {
		return nil
	}
	compile := function.Compile
	if narrow {
		compile = function.CompileArgument
	}
	c.inputs = make([]*vector.Vector, len(inputs))
	for _, input := range inputs {
		program, err := compile(g.run.ctx, input, plan.IDs(n.Input.Columns()))
		if err != nil {
			return err
		}
		c.programs = append(c.programs, program)
	}
	return nil
}

// talliesValues reports whether a key table finds the duplicates for a DISTINCT aggregate, several times faster than its accumulator would.
func talliesValues(agg *expr.Expr) bool {
	return agg.Distinct && agg.Order == nil && !slices.ContainsFunc(typesOf(inputsOf(agg)), function.NeedsKey)
}

// inputsOf is [function.Inputs], but gives count(DISTINCT …) keys, which are all that it needs and fit a key table.
func inputsOf(agg *expr.Expr) []*expr.Expr {
	if agg.Name == "count" && agg.Distinct {
		return convert(function.Inputs(agg), function.Key)
	}
	return function.Inputs(agg)
}

func typesOf(exprs []*expr.Expr) []types.Type {
	return convert(exprs, func(e *expr.Expr) types.Type { return e.Type })
}

func (g *grouping) count() int {
	if g.groups == nil {
		return 1
	}
	return g.groups.table.size()
}

// tryAdd computes all keys and inputs before it changes a group, as [rightSized] needs.
func (g *grouping) tryAdd(b *vector.Batch) error {
	keys, err := g.keys.tryEval(b)
	for i := range g.calls {
		c := &g.calls[i]
		for j := 0; j < len(c.programs) && err == nil; j++ {
			c.inputs[j], err = c.programs[j].TryEval(b)
		}
	}
	var ids []uint32
	if err == nil && g.groups != nil {
		ids, err = g.groups.add(keys)
	}
	if err != nil {
		return err
	}
	g.slab.Touch(ids, g.count())
	for i := range g.calls {
		c := &g.calls[i]
		inputs := g.calls[c.like].inputs
		if c.seen != nil {
			err = g.noteDistinct(c, ids, inputs)
		} else {
			err = c.Update(function.Rows{Len: b.Len, Inputs: inputs, Groups: ids, GroupCount: g.count(), Part: g.part})
		}
		if err != nil {
			return err
		}
	}
	return g.countMemory()
}

// noteDistinct notes that the groups, or for nil the only one, have the values.
func (g *grouping) noteDistinct(c *call, groups []uint32, values []*vector.Vector) error {
	b := &vector.Batch{Len: values[0].Len, Columns: values}
	if groups != nil {
		g.owners = vector.Vector{Type: long, Len: b.Len, Ints: sized(g.owners.Ints, b.Len)}
		for i, id := range groups {
			g.owners.Ints[i] = int64(id)
		}
		b = withColumns(b, &g.owners)
	}
	_, err := c.seen.add(b)
	return err
}

func (g *grouping) countMemory() error {
	var bytes int64
	if g.groups != nil {
		bytes = g.groups.table.bytes()
	}
	for i := range g.calls {
		bytes += g.calls[i].Bytes()
		if g.calls[i].seen != nil {
			bytes += g.calls[i].seen.table.bytes()
		}
	}
	return g.tab.set(g.run, bytes)
}

// finish returns the keys and results of the first so many groups, which take the place of the groups in memory.
func (g *grouping) finish(most int) (pipeline, error) {
	b, err := g.result(min(most, g.count()))
	if err != nil {
		return nil, err
	}
	g.release()
	for _, v := range b.Columns {
		g.run.recycleAtClose(v)
	}
	return inMemory(b, nil), g.tab.set(g.run, b.Bytes())
}

func (g *grouping) result(groups int) (*vector.Batch, error) {
	keys := 0
	if g.groups != nil {
		keys = len(g.groups.table.columns)
	}
	b := &vector.Batch{Len: groups, Columns: make([]*vector.Vector, keys+len(g.calls))}
	for i := range g.calls {
		if c := &g.calls[i]; c.seen != nil {
			if err := g.addDistinct(c); err != nil {
				return nil, err
			}
		}
	}
	g.slab.Grow(g.count())
	err := g.each(len(b.Columns), b.Len < inlineRows, func(i int) (err error) {
		if i < keys {
			b.Columns[i], err = g.groups.table.column(i, largestDict)
		} else {
			b.Columns[i], err = g.calls[i-keys].Result(0, groups)
		}
		return err
	})
	if err != nil || groups == g.count() {
		return b, err
	}
	return pickRows(b, countUp(nil, 0, groups)), nil
}

// addDistinct gives a DISTINCT aggregate its values.
func (g *grouping) addDistinct(c *call) error {
	t := c.seen.table
	// Joined to the others, those that came last would be copied.
	last := t.more
	t.more = nil
	first, err := t.rows(math.MaxInt)
	if err == nil {
		err = g.addValues(c, first)
	}
	if err == nil && last != nil {
		err = g.addValues(c, last)
	}
	return err
}

func (g *grouping) addValues(c *call, all *vector.Batch) error {
	var groups []uint32
	return g.eachBatch(all, func(b *vector.Batch) error {
		inputs := b.Columns
		if g.groups != nil {
			last := len(inputs) - 1
			groups = sized(groups, b.Len)
			for row, id := range inputs[last].Ints {
				groups[row] = uint32(id)
			}
			inputs = inputs[:last]
		}
		return c.Update(function.Rows{Len: b.Len, Inputs: inputs, Groups: groups, GroupCount: g.count()})
	})
}

// eachBatch calls f with some rows, a batch at a time.
func (g *grouping) eachBatch(rows *vector.Batch, f sink) (err error) {
	var w vector.View
	for from := 0; err == nil && from < rows.Len; from += vector.BatchRows {
		err = g.run.ctx.Err()
		if err == nil {
			err = f(w.Of(rows, from, min(rows.Len, from+vector.BatchRows)))
		}
		if err == nil {
			err = g.countMemory()
		}
	}
	return err
}

// each calls f for each number below n, side by side unless there is little to do.
func (g *grouping) each(n int, little bool, f func(i int) error) (err error) {
	if !little {
		return g.run.inParallel(n, f)
	}
	for i := 0; i < n && err == nil; i++ {
		err = f(i)
	}
	return err
}
