package optimize

import (
	"cmp"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/sql/function"
)

// Iceberg keeps no histograms, so where a column's range is not known, these guess the share of rows that a term
// keeps. A wrong guess costs little, because a join's keys filter its other side.
const (
	keptByEquality = 0.05
	keptByPattern  = 0.1
	keptByOthers   = 0.35
)

// elementsInList is a guess too.
const elementsInList = 4

// What a step costs for each row, where scanning it costs 1.
const (
	hashWork = 3
	keepWork = 4
	sortWork = 10
)

func joinWork(a, b float64) float64 { return max(a, b) + (keepWork+hashWork)*min(a, b) }

// groups guesses how many groups some keys make of so many rows.
func (o *optimizer) groups(keys []*expr.Expr, rows float64) float64 {
	groups := 1.0
	for _, key := range keys {
		groups = max(1, min(groups*o.distinct(key), rows/2))
	}
	return groups
}

// leastKept allows for a stray value, such as the year 9999, that makes a range far wider than the rest need.
const leastKept = 0.0005

// selectivity takes the values of a column to be spread evenly over its range.
func (o *optimizer) selectivity(terms []*expr.Expr) float64 {
	kept := 1.0
	passing := map[int]valueRange{}
	for _, term := range terms {
		column, passed, ok := o.rangeTest(term)
		if !ok {
			kept *= o.kept(term)
			continue
		}
		whole := o.rangeOf(column)
		share := func(r valueRange) float64 { return max(r.width()/max(whole.width(), 1), leastKept) }
		before, tested := passing[column.ID]
		if !tested {
			before = whole
		}
		passing[column.ID] = before.within(passed)
		kept *= share(passing[column.ID]) / share(before)
	}
	return kept
}

// keptByValue is the share of rows in which e has one given value.
func (o *optimizer) keptByValue(e *expr.Expr) float64 {
	if r := o.rangeOf(e); r.isKnown() {
		return max(1/max(r.width(), 1), leastKept)
	}
	return keptByEquality
}

func (o *optimizer) kept(e *expr.Expr) float64 {
	if e.Op != expr.Call {
		return 0.5
	}
	switch e.Name {
	case expr.And:
		return o.selectivity(e.Args)
	case expr.Or:
		dropped := 1.0
		for _, arg := range e.Args {
			dropped *= 1 - o.kept(arg)
		}
		return 1 - dropped
	case expr.Not:
		return 1 - o.kept(e.Args[0])
	case expr.Eq:
		return o.keptByValue(e.Args[0])
	case expr.Is, expr.IsNull:
		return keptByEquality
	case expr.Ne:
		return 1 - keptByEquality
	case expr.In:
		return min(0.5, o.keptByValue(e.Args[0])*float64(len(e.Set)+len(e.Args)-1))
	case expr.Like:
		return keptByPattern
	}
	if _, _, ok := o.rangeTest(e); ok {
		return o.selectivity([]*expr.Expr{e})
	}
	return keptByOthers
}

// distinct bounds the number of e's values.
func (o *optimizer) distinct(e *expr.Expr) float64 {
	n := 1.0
	for _, id := range expr.Columns(e) {
		n = max(n, min(o.domain[id], o.rangeOf(&expr.Expr{Op: expr.Column, ID: id}).width()))
	}
	return n
}

func (o *optimizer) keyValues(key Key) float64 {
	return o.classValues([]*expr.Expr{key.Probe, key.Build})
}

// classValues bounds the values that equal expressions have in common.
func (o *optimizer) classValues(class []*expr.Expr) float64 {
	fewest := o.distinct(class[0])
	for _, e := range class[1:] {
		fewest = min(fewest, o.distinct(e))
	}
	return fewest
}

const (
	// textWork is what a function of a whole text costs, where a comparison costs 1.
	textWork = 24
	// mostKept allows for the reason that people write a term such as name <> '': it drops many rows.
	mostKept = 0.8
)

// readsWholeText reports whether e is a call such as LIKE, and not one that looks only at the start of a text.
func readsWholeText(e *expr.Expr) bool {
	if e.Op != expr.Call || isComparison(e) || e.Name == expr.Is || e.Name == expr.IsNull || e.Name == expr.In {
		return false
	}
	return slices.ContainsFunc(e.Args, function.IsText)
}

// cheapestFirst orders terms by their cost for each row that they drop. Those that may fail come last, in their order.
func (o *optimizer) cheapestFirst(terms []*expr.Expr) []*expr.Expr {
	if len(terms) < 2 {
		return terms
	}
	rank := func(term *expr.Expr) float64 {
		cost := 0.0
		term.Has(func(x *expr.Expr) bool {
			switch {
			case readsWholeText(x):
				cost += textWork
			case x.Op == expr.Column && x.Type.Class() >= types.Strings:
				cost += 2
			case x.Op != expr.Const:
				cost++
			}
			return false
		})
		return cost / (1 - min(o.kept(term), mostKept))
	}
	safe, fallible := movable(terms, anywhere)
	slices.SortStableFunc(safe, func(a, b *expr.Expr) int { return cmp.Compare(rank(a), rank(b)) })
	return append(safe, fallible...)
}

func anyFallible(terms []*expr.Expr) bool { return slices.ContainsFunc(terms, function.Fallible) }
