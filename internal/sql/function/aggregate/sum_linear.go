package aggregate

import (
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// linear takes an integer x and three constants: "sum" or "avg", a factor and a term. It is that aggregate of x*factor + term.
const linear = "linear aggregate"

func init() {
	function.Define(function.Family{Title: "Aggregates", Aggregators: []function.Aggregator{
		{Names: []string{linear}, Accumulator: newLinearSum, Constants: true, Narrow: true},
	}})
}

// mostLinear bounds the aggregates that ShareSums compares with each other.
const mostLinear = 500

// ShareSums respells a grouping's aggregates such as sum(x + 1) and avg(2 * x), so that they add x up only once.
func ShareSums(calls []*expr.Expr) []*expr.Expr {
	forms := make([]*expr.Expr, min(len(calls), mostLinear))
	for i := range forms {
		forms[i] = asLinear(calls[i])
	}
	shared := slices.Clone(calls)
	for i, form := range forms {
		sameInput := func(other *expr.Expr) bool {
			return other != nil && other != form && expr.Equal(other.Args[0], form.Args[0])
		}
		if form != nil && slices.ContainsFunc(forms, sameInput) {
			shared[i] = form
		}
	}
	return shared
}

// asLinear returns an aggregate as a call of [linear], or nil.
func asLinear(agg *expr.Expr) *expr.Expr {
	if (agg.Name != "sum" && agg.Name != "avg") || agg.Distinct || len(agg.Args) != 1 || function.Volatile(agg) {
		return nil
	}
	e := agg.Args[0]
	isArithmetic := e.IsCall(expr.Add) || e.IsCall(expr.Sub) || e.IsCall(expr.Mul)
	if !isArithmetic || !e.Type.IsInteger() || !e.Args[0].Type.IsInteger() || !e.Args[1].Type.IsInteger() {
		return nil
	}
	x, constant := e.Args[0], e.Args[1]
	if function.IsConst(x) {
		x, constant = constant, x
	}
	if !function.IsConst(constant) || !constant.Value.Valid || constant.Value.Int == math.MinInt64 {
		return nil
	}
	factor, term := int64(1), constant.Value.Int
	switch {
	case e.Name == expr.Mul:
		factor, term = term, 0
	case e.Name == expr.Sub && x == e.Args[0]:
		term = -term
	case e.Name == expr.Sub:
		factor = -1
	}
	args := []*expr.Expr{x, function.TextConst(agg.Name), function.LongConst(factor), function.LongConst(term)}
	return &expr.Expr{Op: expr.Aggregate, Name: linear, Type: agg.Type, Args: args}
}

// linearSum adds up x, and applies the constants to each group's sum and count.
type linearSum struct {
	call *expr.Expr
	sums exactSum
	// least and greatest are of all groups, and of 0. If x*factor + term overflows in any row, it does for one of them.
	least, greatest int64
}

func newLinearSum(e *expr.Expr) function.Accumulator { return &linearSum{call: e} }

func (s *linearSum) Follower(agg *expr.Expr) function.Accumulator {
	if agg.Name != linear {
		return s.sums.Follower(agg)
	}
	return follower(func() function.Accumulator {
		view := *s
		view.call = agg
		return &view
	})
}

func (s *linearSum) Update(in function.Rows) error {
	arg := in.Inputs[0]
	least, greatest := s.least, s.greatest
	for i, x := range arg.Ints[:in.Len] {
		if (x < least || x > greatest) && !arg.IsNull(i) {
			least, greatest = min(least, x), max(greatest, x)
		}
	}
	s.least, s.greatest = least, greatest
	return s.sums.Update(in)
}

func (s *linearSum) Merge(other function.Accumulator, groups []uint32, count int) error {
	o := other.(*linearSum)
	s.least, s.greatest = min(s.least, o.least), max(s.greatest, o.greatest)
	return s.sums.Merge(&o.sums, groups, count)
}

// apply turns a sum of so many values of x into that of x*factor + term. If each of those fits 64 bits, this fits 128.
func (s *linearSum) apply(sum types.Int128, count int64) types.Int128 {
	scaled, _ := sum.Mul(types.Widen(s.call.Args[2].Value.Int))
	terms, _ := types.Widen(count).Mul(types.Widen(s.call.Args[3].Value.Int))
	total, _ := scaled.Add(terms)
	return total
}

func (s *linearSum) Result(from, to int) (*vector.Vector, error) {
	if !s.apply(types.Widen(s.least), 1).IsInt64() || !s.apply(types.Widen(s.greatest), 1).IsInt64() {
		return nil, function.Overflow(function.Long)
	}
	applied := exactSum{name: s.call.Args[1].Value.Bytes, result: s.call.Type}
	plain, sums := s.sums.Grow(to), applied.Grow(to-from)
	for group := from; group < to; group++ {
		count := plain.At(group).count
		applied.add(sums, group-from, s.apply(s.sums.total(group).low128(), count), count)
	}
	return applied.Result(0, to-from)
}

func (s *linearSum) Bytes() int64 { return s.sums.Bytes() }

func (s *linearSum) MoveInto(slab *function.Slab) bool { return s.sums.MoveInto(slab) }
