package exec

import (
	"slices"
	"sync"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// sortedRows is some whole partitions of a window. A position counts the rows in their sorted order.
type sortedRows struct {
	*window
	run  *run
	rows *vector.Batch
	// order is the row at each position.
	order []int32
	// starts is the first position of each partition, and then the number of rows.
	starts  []int32
	peers   func() *peerGroups
	results []windowColumn
	outside surroundings
}

// surroundings is what is not in memory of a large partition, beside rows that are.
type surroundings struct {
	rowsBefore, rowsAfter int64
	// groupsBefore counts the groups of peers that end before the rows.
	groupsBefore int64
	// peersBefore and peersAfter count the peers of the rows whose results are wanted.
	peersBefore, peersAfter int64
}

func (w *window) newSortedRows(r *run, rows *vector.Batch) *sortedRows {
	t := &sortedRows{window: w, run: r, rows: rows}
	t.peers = sync.OnceValue(t.findPeers)
	return t
}

func (t *sortedRows) takeAsOnePartition() {
	t.order = countUp(nil, 0, t.rows.Len)
	t.starts = []int32{0, int32(t.rows.Len)}
}

func (t *sortedRows) sort() error {
	if len(t.partitionKeys) == 0 {
		t.takeAsOnePartition()
	} else if err := t.groupPartitions(); err != nil {
		return err
	}
	return newSortKeys(t.run.ctx, t.Order, optimize.At(t.rows.Columns, t.orderKeys)).sortRuns(t.order, t.starts, t.run.inParallel)
}

func (t *sortedRows) groupPartitions() error {
	table := newKeyTable(typesOf(t.Partition))
	defer table.release()
	ids, err := newKeyer(table).add(&vector.Batch{Len: t.rows.Len, Columns: optimize.At(t.rows.Columns, t.partitionKeys)})
	if err != nil {
		return err
	}
	// No order is promised, but a short result is easier to read with its partitions in order.
	if t.rows.Len <= vector.BatchRows {
		keys, err := table.rows(largestDict)
		if err != nil {
			return err
		}
		ascending := slices.Repeat([]plan.SortKey{{NullsFirst: true}}, len(keys.Columns))
		places := make([]uint32, keys.Len)
		for place, id := range sortedOrder(t.run.ctx, ascending, keys.Columns, keys.Len) {
			places[id] = uint32(place)
		}
		ids = convert(ids, func(id uint32) uint32 { return places[id] })
	}
	t.starts, t.order = groupRows(ids, table.count)
	return nil
}

// partitions yields the first position of each partition, and the one after its last.
func (t *sortedRows) partitions(yield func(start, end int32) bool) {
	for i, end := range t.starts[1:] {
		if !yield(t.starts[i], end) {
			return
		}
	}
}

// column returns a copy of a column of the input, in sorted order.
func (t *sortedRows) column(at int) *vector.Vector {
	v := vector.New(t.rows.Columns[at].Type)
	v.AppendRows(t.rows.Columns[at], t.order)
	return v
}

// peerGroups are the runs of a partition's rows that are equal in the window's order.
type peerGroups struct {
	of     []int32 // by position
	starts []int32 // by group, and then the number of rows
}

func (g *peerGroups) start(position int32) int32 { return g.starts[g.of[position]] }

func (g *peerGroups) end(position int32) int32 { return g.starts[g.of[position]+1] }

func (t *sortedRows) findPeers() *peerGroups {
	g := &peerGroups{of: make([]int32, len(t.order)), starts: make([]int32, len(t.order)+1)}
	// First, of marks where a group starts.
	for start := range t.partitions {
		g.of[start] = 1
	}
	for _, v := range optimize.At(t.rows.Columns, t.orderKeys) {
		if v.Type.Class() == types.Ints && len(v.Nulls) == 0 {
			for i := 1; i < len(t.order); i++ {
				g.of[i] |= int32(bit(v.Ints[t.order[i]] != v.Ints[t.order[i-1]]))
			}
			continue
		}
		for i := 1; i < len(t.order); i++ {
			if g.of[i] == 0 && compareRows(plan.SortKey{}, v, int(t.order[i]), v, int(t.order[i-1])) != 0 {
				g.of[i] = 1
			}
		}
	}
	count := int32(0)
	for i, isNew := range g.of {
		g.starts[count] = int32(i)
		count += isNew
		g.of[i] = count - 1
	}
	g.starts[count] = int32(len(t.order))
	g.starts = g.starts[:count+1]
	return g
}

// spans are a range of positions for each row: from from[i] up to to[i].
// Both ends rise from row to row, except that adding months to a time can set them back a little.
type spans struct{ from, to []int32 }

// frames returns the frame of each row: one span, or the two or three that EXCLUDE leaves of it, in order.
func (t *sortedRows) frames(c *windowCall) []spans {
	whole := spans{
		from: t.boundary(c.Frame.Unit, c.Frame.Start, c.start, false),
		to:   t.boundary(c.Frame.Unit, c.Frame.End, c.end, true),
	}
	for i, from := range whole.from {
		whole.to[i] = max(whole.to[i], from)
	}
	if c.Frame.Exclude == plan.ExcludeNone {
		return []spans{whole}
	}
	// around returns where the current row or its peers start or end, but within the frame.
	around := func(unit plan.FrameUnit, isEnd bool) []int32 {
		positions := t.boundary(unit, plan.Bound{Kind: plan.CurrentRow}, nil, isEnd)
		for i, position := range positions {
			positions[i] = min(max(position, whole.from[i]), whole.to[i])
		}
		return positions
	}
	unit := plan.Groups
	if c.Frame.Exclude == plan.ExcludeCurrentRow {
		unit = plan.Rows
	}
	before := spans{from: whole.from, to: around(unit, false)}
	after := spans{from: around(unit, true), to: whole.to}
	if c.Frame.Exclude == plan.ExcludeTies {
		return []spans{before, {from: around(plan.Rows, false), to: around(plan.Rows, true)}, after}
	}
	return []spans{before, after}
}

// boundary returns for each row the first position in its frame, or with isEnd the first after it.
func (t *sortedRows) boundary(unit plan.FrameUnit, b plan.Bound, columns *rangeColumns, isEnd bool) []int32 {
	out := make([]int32, len(t.order))
	switch {
	case b.Kind == plan.UnboundedPreceding || b.Kind == plan.UnboundedFollowing:
		for start, end := range t.partitions {
			edge := start
			if b.Kind == plan.UnboundedFollowing {
				edge = end
			}
			filled(out[start:end], int(end-start), edge)
		}
	case unit == plan.Rows:
		step := t.steps(b) + int64(bit(isEnd))
		for start, end := range t.partitions {
			for i := start; i < end; i++ {
				out[i] = int32(min(max(int64(i)+step, int64(start)), int64(end)))
			}
		}
	case unit == plan.Groups || b.Kind == plan.CurrentRow:
		step := t.steps(b) + int64(bit(isEnd))
		peers := t.peers()
		for start, end := range t.partitions {
			first, last := int64(peers.of[start]), int64(peers.of[end-1])
			for i := start; i < end; i++ {
				out[i] = peers.starts[min(max(int64(peers.of[i])+step, first), last+1)]
			}
		}
	default:
		t.searchRange(out, t.rangeOrder(b, columns), isEnd)
	}
	return out
}

// steps returns how many rows or groups after the current one a bound lies.
func (t *sortedRows) steps(b plan.Bound) int64 {
	switch b.Kind {
	case plan.Preceding:
		return -min(b.Offset.Value.Int, int64(len(t.order)))
	case plan.Following:
		return min(b.Offset.Value.Int, int64(len(t.order)))
	}
	return 0
}

// rangeColumns are the positions of a window's sort key and of that key with an offset, in types that compare.
type rangeColumns struct{ key, limit int }

// subtracts reports whether a RANGE bound lies at a lower value than the current row's.
func (w *window) subtracts(b plan.Bound) bool {
	return (b.Kind == plan.Preceding) != w.Order[0].Descending
}

// integerOffset returns an offset in the units of a key that is held as an integer, if it is always the same number of them.
// Such a bound cannot overflow, nor go round the clock as a time of day does.
func integerOffset(key types.Type, offset *expr.Expr) (units int64, ok bool) {
	switch {
	case offset.Type.IsInteger():
		return offset.Value.Int, key.IsInteger() || key.Kind == types.Date
	case offset.Type.Kind != types.Interval || !key.IsTimestamp() && key.Kind != types.Time:
		return 0, false
	}
	return types.SpanOf(offset.Value.Wide).In(key)
}

func (w *window) rangeColumns(unit plan.FrameUnit, b plan.Bound) (*rangeColumns, error) {
	if unit != plan.Range || !hasOffset(b) {
		return nil, nil
	}
	key := w.Order[0].Expr
	if _, ok := integerOffset(key.Type, b.Offset); ok {
		return nil, nil
	}
	operator := expr.Add
	if w.subtracts(b) {
		operator = expr.Sub
	}
	limit, err := function.Call(operator, key, b.Offset)
	if err != nil {
		return nil, err
	}
	key, limit, err = function.Comparable(key, limit)
	if err != nil {
		return nil, err
	}
	return &rangeColumns{key: w.position(key), limit: w.position(limit)}, nil
}

// rangeOrder returns a function that orders the row at one position against the bound of the row at another.
func (t *sortedRows) rangeOrder(b plan.Bound, columns *rangeColumns) func(other, current int32) int {
	key := t.Order[0]
	if columns != nil {
		keys, limits := t.column(columns.key), t.column(columns.limit)
		return func(other, current int32) int { return compareRows(key, keys, int(other), limits, int(current)) }
	}
	keys := t.column(t.orderKeys[0])
	offset, _ := integerOffset(keys.Type, b.Offset)
	if t.subtracts(b) {
		offset = -offset
	}
	sign := 1 - 2*bit(key.Descending)
	return func(other, current int32) int {
		if keys.IsNull(int(other)) || keys.IsNull(int(current)) {
			return compareRows(key, keys, int(other), keys, int(current))
		}
		// The bound may lie beyond what 64 bits hold.
		limit, _ := types.Widen(keys.Ints[current]).Add(types.Widen(offset))
		return sign * types.Widen(keys.Ints[other]).Cmp(limit)
	}
}

// searchRange finds each row's boundary by stepping on from that of the row before.
func (t *sortedRows) searchRange(out []int32, order func(other, current int32) int, isEnd bool) {
	// A row lies before the boundary if its order is below this.
	threshold := bit(isEnd)
	for start, end := range t.partitions {
		at := start
		for i := start; i < end; i++ {
			for at > start && order(at-1, i) >= threshold {
				at--
			}
			for at < end && order(at, i) < threshold {
				at++
			}
			out[i] = at
		}
	}
}
