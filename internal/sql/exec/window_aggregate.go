package exec

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// framer computes any aggregate for some frames, through its accumulator.
type framer struct {
	*sortedRows
	agg *expr.Expr
	// inputs are the aggregate's, in sorted order.
	inputs *vector.Batch
	// frames holds no frame twice in a row. Each has a row of out.
	frames []spans
	count  int
	out    *vector.Vector
	// before and after, if set, have rows of a large partition that are in every frame, and not in memory.
	before, after function.Accumulator

	part   vector.View
	groups []uint32
}

// narrowFrame is the mean number of rows up to which it is quickest to read each frame afresh.
const narrowFrame = 24

func (t *sortedRows) newFramer(c *windowCall) *framer {
	inputs := &vector.Batch{Len: len(t.order), Columns: convert(c.inputs, t.column)}
	return &framer{sortedRows: t, agg: c.Call, inputs: inputs, out: vector.New(c.Call.Type)}
}

func (t *sortedRows) aggregate(c *windowCall) (windowColumn, error) {
	f := t.newFramer(c)
	frames := t.frames(c)
	if column, done := t.foldFrames(c, f.inputs.Columns, frames); done {
		return column, nil
	}
	rows := f.keepDifferent(frames)
	a, err := function.NewAccumulator(f.agg)
	if err != nil {
		return windowColumn{}, err
	}
	_, removes := a.(function.Remover)
	// With several spans, the rows that leave are not always the oldest.
	removes = removes && (len(frames) == 1 || function.LookUpAggregator(f.agg.Name).Order != function.RowOrder)
	total, _ := f.measure()
	switch {
	case total <= narrowFrame*int64(len(t.order)):
		err = f.readEach()
	case removes, len(frames) == 1 && c.Frame.Start.Kind == plan.UnboundedPreceding:
		err = f.slide(func() (function.Accumulator, error) { return function.NewAccumulator(f.agg) })
	case slidesDistinct(f.agg):
		err = f.slideDistinct()
	default:
		err = f.mergeOrRead()
	}
	return windowColumn{values: f.out, rows: rows}, err
}

// keepDifferent keeps the frames that differ from the one before, and returns which of them each row has.
func (f *framer) keepDifferent(all []spans) []int32 {
	rows := make([]int32, len(f.order))
	f.frames = make([]spans, len(all))
	for i := range rows {
		differs := i == 0
		for _, span := range all {
			differs = differs || span.from[i] != span.from[i-1] || span.to[i] != span.to[i-1]
		}
		for piece := 0; differs && piece < len(all); piece++ {
			f.frames[piece].from = append(f.frames[piece].from, all[piece].from[i])
			f.frames[piece].to = append(f.frames[piece].to, all[piece].to[i])
		}
		f.count += bit(differs)
		rows[i] = int32(f.count - 1)
	}
	return rows
}

// measure returns the rows in all frames together, and the widest frame.
func (f *framer) measure() (total int64, widest int) {
	var most int64
	for frame := range f.count {
		var rows int64
		for _, span := range f.frames {
			rows += int64(span.to[frame] - span.from[frame])
		}
		total += rows
		if rows > most {
			most, widest = rows, frame
		}
	}
	return total, widest
}

// give calls an accumulator's method with the rows from up to to, which all belong to one group.
func (f *framer) give(method func(function.Rows) error, from, to int32, group int) error {
	for from < to {
		end := min(to, from+vector.BatchRows)
		rows := function.Rows{Len: int(end - from), Inputs: f.part.Of(f.inputs, int(from), int(end)).Columns, GroupCount: group + 1}
		if group > 0 {
			f.groups = filled(f.groups, rows.Len, uint32(group))
			rows.Groups = f.groups
		}
		if err := method(rows); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// emit adds the results of an accumulator's groups.
func (f *framer) emit(a function.Accumulator, groups int) error {
	v, err := a.Result(0, groups)
	if err != nil {
		return err
	}
	f.out.AppendRows(v, nil)
	// Lists and strings of whole frames can be far larger than the input.
	if len(v.Strings) > 0 || len(v.Children) > 0 {
		if err := f.run.hold((&vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}}).Bytes()); err != nil {
			return err
		}
	}
	return f.run.ctx.Err()
}

// readEach makes a group of each frame, and gives it all the frame's rows.
func (f *framer) readEach() error {
	picked := pickRows(f.inputs, []int32{})
	var positions []int32
	var groups []uint32
	for frame := 0; frame < f.count; {
		positions, groups = positions[:0], groups[:0]
		count := 0
		for ; frame < f.count && count < vector.BatchRows && len(positions) < splitRows; frame++ {
			for _, span := range f.frames {
				positions = countUp(positions, int(span.from[frame]), int(span.to[frame]))
			}
			for len(groups) < len(positions) {
				groups = append(groups, uint32(count))
			}
			count++
		}
		a, err := function.NewAccumulator(f.agg)
		for from := 0; err == nil && from < len(positions); from += vector.BatchRows {
			to := min(len(positions), from+vector.BatchRows)
			picked.Reset()
			picked.AppendRows(f.inputs, positions[from:to])
			err = a.Update(function.Rows{Len: to - from, Inputs: picked.Columns, Groups: groups[from:to], GroupCount: count})
		}
		if err == nil {
			err = f.emit(a, count)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slide moves one accumulator from frame to frame. It starts another where it cannot, or where nothing would be left.
func (f *framer) slide(start func() (function.Accumulator, error)) (err error) {
	var a function.Accumulator
	for frame := range f.count {
		remover, removes := a.(function.Remover)
		goesOn := frame > 0 && f.follows(frame, removes)
		if !goesOn {
			a, err = start()
		}
		for _, span := range f.frames {
			from, to := span.from[frame], span.to[frame]
			if goesOn && removes && err == nil {
				err = f.give(remover.Remove, span.from[frame-1], min(from, span.to[frame-1]), 0)
			}
			if goesOn {
				from = max(from, span.to[frame-1])
			}
			if err == nil {
				err = f.give(a.Update, from, to, 0)
			}
		}
		if err == nil {
			err = f.emit(a, 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follows reports whether a frame overlaps the one before, and lies no earlier.
func (f *framer) follows(frame int, removes bool) bool {
	for _, span := range f.frames {
		moved := span.from[frame] - span.from[frame-1]
		if moved < 0 || moved > 0 && !removes || span.to[frame] < span.to[frame-1] {
			return false
		}
	}
	return f.frames[0].from[frame] < f.frames[len(f.frames)-1].to[frame-1]
}

// slidesDistinct reports whether agg is DISTINCT, and without that could forget rows in any order.
func slidesDistinct(agg *expr.Expr) bool {
	if !agg.Distinct || slices.ContainsFunc(typesOf(function.Inputs(agg)), function.NeedsKey) {
		return false
	}
	a, err := function.NewAccumulator(withoutDistinct(agg))
	_, removes := a.(function.Remover)
	return err == nil && removes && function.LookUpAggregator(agg.Name).Order != function.RowOrder
}

func withoutDistinct(agg *expr.Expr) *expr.Expr {
	plain := *agg
	plain.Distinct = false
	return &plain
}

func (f *framer) slideDistinct() error {
	table := newKeyTable(typesOf(function.Inputs(f.agg)))
	defer table.release()
	ids, err := newKeyer(table).add(f.inputs)
	if err != nil {
		return err
	}
	// The number of each row's value rides along as one more input.
	numbers := &vector.Vector{Type: long, Len: len(ids), Ints: convert(ids, func(id uint32) int64 { return int64(id) })}
	picked := pickRows(f.inputs, []int32{})
	f.inputs.Columns = append(f.inputs.Columns, numbers)
	return f.slide(func() (function.Accumulator, error) {
		a, err := function.NewAccumulator(withoutDistinct(f.agg))
		return &slidingDistinct{Accumulator: a, counts: map[int64]int32{}, picked: picked}, err
	})
}

// slidingDistinct passes on a value when it first enters a frame, and when it last leaves.
type slidingDistinct struct {
	function.Accumulator
	counts map[int64]int32
	chosen []int32
	picked *vector.Batch
}

func (d *slidingDistinct) Update(rows function.Rows) error {
	return d.change(rows, 1, d.Accumulator.Update)
}

func (d *slidingDistinct) Remove(rows function.Rows) error {
	return d.change(rows, -1, d.Accumulator.(function.Remover).Remove)
}

func (d *slidingDistinct) change(rows function.Rows, by int32, pass func(function.Rows) error) error {
	last := len(rows.Inputs) - 1
	d.chosen = d.chosen[:0]
	for row, number := range rows.Inputs[last].Ints[:rows.Len] {
		old := d.counts[number]
		d.counts[number] = old + by
		if old == 0 || old+by == 0 {
			d.chosen = append(d.chosen, int32(row))
		}
	}
	if len(d.chosen) == 0 {
		return nil
	}
	d.picked.Reset()
	d.picked.AppendRows(&vector.Batch{Len: rows.Len, Columns: rows.Inputs[:last]}, d.chosen)
	return pass(function.Rows{Len: len(d.chosen), Inputs: d.picked.Columns, GroupCount: 1})
}

// smallState is the most bytes that an accumulator may take and still be cheap to merge.
const smallState = 1024

// mergeOrRead tries an empty accumulator on the widest frame. One that keeps its rows gains nothing by merging.
func (f *framer) mergeOrRead() error {
	a, err := function.NewAccumulator(f.agg)
	if err != nil {
		return err
	}
	_, widest := f.measure()
	if err := f.mergeFrame(a, 0, widest, nil); err != nil {
		return err
	}
	var pivots []pivot
	if a.Bytes() <= smallState {
		pivots = make([]pivot, len(f.frames))
	} else if f.before == nil && f.after == nil {
		return f.readEach()
	}
	step := int(min(max(vector.BatchBytes/max(a.Bytes(), 1), 1), vector.BatchRows))
	for first := 0; first < f.count; first += step {
		results, err := function.NewAccumulator(f.agg)
		count := min(step, f.count-first)
		for group := 0; group < count && err == nil; group++ {
			err = f.mergeFrame(results, group, first+group, pivots)
		}
		if err == nil {
			err = f.emit(results, count)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mergeFrame adds the rows of a frame to a group of results: through a pivot for each span, or without pivots one by one.
func (f *framer) mergeFrame(results function.Accumulator, group, frame int, pivots []pivot) (err error) {
	groups := []uint32{uint32(group)}
	if f.before != nil {
		err = results.Merge(f.before, groups, group+1)
	}
	for piece, span := range f.frames {
		switch {
		case err != nil:
		case pivots == nil:
			err = f.give(results.Update, span.from[frame], span.to[frame], group)
		default:
			err = f.mergeSpan(results, group, &pivots[piece], span.from[frame], span.to[frame])
		}
	}
	if err == nil && f.after != nil {
		err = results.Merge(f.after, groups, group+1)
	}
	return err
}

// pivotStride is how many rows lie between the accumulators that a pivot keeps.
const pivotStride = 16

// pivot splits a sliding span as [combineFrames] does, with accumulators for the folds.
type pivot struct {
	base, at, end int32
	// before[i] has the (i+1)*pivotStride rows before the pivot, and after those from it up to end.
	before []function.Accumulator
	after  function.Accumulator
}

// mergeSpan adds the rows from up to to to a group of results.
func (f *framer) mergeSpan(results function.Accumulator, group int, p *pivot, from, to int32) error {
	if to-from <= pivotStride {
		return f.give(results.Update, from, to, group)
	}
	if p.after == nil || from < p.base || from > p.at || to < p.end {
		if err := f.movePivot(p, from, to); err != nil {
			return err
		}
	}
	strides := (p.at - from) / pivotStride
	groups := []uint32{uint32(group)}
	err := f.give(results.Update, from, p.at-strides*pivotStride, group)
	if err == nil && strides > 0 {
		err = results.Merge(p.before[strides-1], groups, group+1)
	}
	if err == nil {
		err = f.give(p.after.Update, p.end, to, 0)
		p.end = to
	}
	if err == nil && to > p.at {
		err = results.Merge(p.after, groups, group+1)
	}
	return err
}

func (f *framer) movePivot(p *pivot, from, to int32) error {
	after, err := function.NewAccumulator(f.agg)
	*p = pivot{base: from, at: to, end: to, after: after, before: slices.Delete(p.before, 0, len(p.before))}
	for start := to - pivotStride; err == nil && start >= from; start -= pivotStride {
		var a function.Accumulator
		a, err = function.NewAccumulator(f.agg)
		if err == nil {
			err = f.give(a.Update, start, start+pivotStride, 0)
		}
		if err == nil && len(p.before) > 0 {
			err = a.Merge(p.before[len(p.before)-1], nil, 1)
		}
		p.before = append(p.before, a)
	}
	return err
}
