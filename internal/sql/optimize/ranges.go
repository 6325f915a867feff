package optimize

import (
	"math"
	"sync"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/sql/function"
)

// valueRange is the integers from low to high, between which a column lies before any filter. Dates and short decimals are integers too.
type valueRange struct{ low, high float64 }

// rangesByColumn works each range out when it is first needed.
type rangesByColumn map[int]func() valueRange

var unknownRange = valueRange{low: math.Inf(-1), high: math.Inf(1)}

func (r valueRange) isKnown() bool { return !math.IsInf(r.width(), 0) }

func (r valueRange) width() float64 { return max(r.high-r.low+1, 0) }

func (r valueRange) within(other valueRange) valueRange {
	return valueRange{low: max(r.low, other.low), high: min(r.high, other.high)}
}

// noteRanges lets a scan's source be asked for the ranges of those columns that an estimate turns out to need.
func (o *optimizer) noteRanges(s *Scan) {
	source, ok := s.Source.(rowsource.Bounded)
	for _, c := range s.Out {
		if !ok || c.Type.Class() != types.Ints {
			continue
		}
		field := s.FieldOf[c.ID]
		o.ranges[c.ID] = sync.OnceValue(func() valueRange {
			low, high := source.Bounds(o.ctx, o.env, field)
			if !low.Valid || !high.Valid {
				return unknownRange
			}
			return valueRange{low: float64(low.Int), high: float64(high.Int)}
		})
	}
}

// derive passes on what is known of e's values to the column that holds them.
func (o *optimizer) derive(column int, e *expr.Expr) {
	values := 1.0
	for _, id := range expr.Columns(e) {
		values = max(values, o.domain[id])
	}
	o.domain[column] = values
	if isColumn(e) {
		o.ranges[column] = o.ranges[e.ID]
	} else {
		delete(o.ranges, column)
	}
}

// hull is the range that covers some others.
func hull(ranges []func() valueRange) func() valueRange {
	return sync.OnceValue(func() valueRange {
		all := valueRange{low: math.Inf(1), high: math.Inf(-1)}
		for _, get := range ranges {
			if get == nil {
				return unknownRange
			}
			all = valueRange{low: min(all.low, get().low), high: max(all.high, get().high)}
		}
		return all
	})
}

func (o *optimizer) rangeOf(e *expr.Expr) valueRange {
	if get := o.ranges[e.ID]; get != nil && isColumn(e) {
		return get()
	}
	return unknownRange
}

// rangeTest takes apart a term that compares a column of a known range with a constant. passed is the values that pass.
func (o *optimizer) rangeTest(term *expr.Expr) (column *expr.Expr, passed valueRange, ok bool) {
	if !isComparison(term) || term.Name == expr.Ne || term.Name == expr.Eq || len(term.Args) != 2 {
		return nil, passed, false
	}
	column, constant := term.Args[0], term.Args[1]
	isUpper := term.Name == expr.Lt || term.Name == expr.Le
	if function.IsConst(column) {
		column, constant, isUpper = constant, column, !isUpper
	}
	sameUnit := column.Type.IsInteger() && constant.Type.IsInteger() ||
		column.Type.Kind == constant.Type.Kind && column.Type.Scale == constant.Type.Scale && constant.Type.Class() == types.Ints
	if !function.IsConst(constant) || !sameUnit || !o.rangeOf(column).isKnown() {
		return nil, passed, false
	}
	strict := float64(function.Bit(term.Name == expr.Lt || term.Name == expr.Gt))
	passed = unknownRange
	if isUpper {
		passed.high = float64(constant.Value.Int) - strict
	} else {
		passed.low = float64(constant.Value.Int) + strict
	}
	return column, passed, true
}

// overlap is the share of a column's range that the other members of its class have too.
func (o *optimizer) overlap(column *expr.Expr, class []*expr.Expr) float64 {
	own := o.rangeOf(column)
	if !own.isKnown() {
		return 1
	}
	common := own
	for _, other := range class {
		common = common.within(o.rangeOf(other))
	}
	return max(common.width(), 1) / max(own.width(), 1)
}
