package aggregate

import (
	"math"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// floatSum is sum, avg and total of floating-point numbers. It keeps what each
// addition rounds away, so that the order of the rows hardly shows.
type floatSum struct {
	name string
	function.States[compensated]
	// specials counts each group's values that are not finite, so that they can be removed again. It is empty until there is one.
	specials []specials
}

type compensated struct {
	sum, lost float64
	count     int64
}

func (c compensated) plus(x float64, count int64) compensated {
	sum := c.sum + x
	part := sum - c.sum
	return compensated{sum, c.lost + ((c.sum - (sum - part)) + (x - part)), c.count + count}
}

type specials struct{ above, below int64 } // NaN counts as both

// add is the general way to add a value to a group, or with a sign of -1 to remove it.
func (s *floatSum) add(group int, x float64, sign int64) {
	if !function.IsFinite(x) {
		s.specials = function.Extended(s.specials, group+1)
		s.specials[group].above += sign * int64(function.Bit(!math.IsInf(x, -1)))
		s.specials[group].below += sign * int64(function.Bit(!math.IsInf(x, 1)))
		x = 0
	}
	g := s.Grow(group + 1).At(group)
	*g = g.plus(x*float64(sign), sign)
}

func (s *floatSum) Update(in function.Rows) error {
	sums := s.Grow(max(in.GroupCount, 1))
	arg, groups, rows := in.Inputs[0], in.Groups, in.Len
	xs, nulls := arg.Floats[:rows], arg.Nulls
	if groups == nil {
		if total := sumFloats(*sums.At(0), xs, nulls); function.IsFinite(total.sum) {
			*sums.At(0) = total
			return nil
		}
	} else if len(nulls) == 0 {
		added := addFinite(sums, groups, xs)
		xs, groups = xs[added:], groups[added:]
	}
	for i, x := range xs {
		present := int64(1)
		if len(nulls) > 0 {
			x, present = zeroIfNull(x, nulls[i])
		}
		if group := groupOf(groups, i); function.IsFinite(x) {
			g := sums.At(group)
			*g = g.plus(x, present)
		} else {
			s.add(group, x, 1)
		}
	}
	return nil
}

// addFinite stops at a value that is not finite, and returns how many it added.
func addFinite(sums function.Strided[compensated], groups []uint32, xs []float64) int {
	groups = groups[:len(xs)]
	for i, x := range xs {
		if !function.IsFinite(x) {
			return i
		}
		g := sums.At(int(groups[i]))
		*g = g.plus(x, 1)
	}
	return len(xs)
}

func zeroIfNull(x float64, null bool) (_ float64, count int64) {
	count = int64(function.Bit(!null))
	return math.Float64frombits(math.Float64bits(x) & uint64(-count)), count
}

func sumFloats(total compensated, xs []float64, nulls []bool) compensated {
	if len(nulls) == 0 {
		for _, x := range xs {
			total = total.plus(x, 1)
		}
		return total
	}
	for i, null := range nulls[:len(xs)] {
		total = total.plus(zeroIfNull(xs[i], null))
	}
	return total
}

func (s *floatSum) Remove(in function.Rows) error {
	arg := in.Inputs[0]
	for i, x := range arg.Floats {
		if !arg.IsNull(i) {
			s.add(0, x, -1)
		}
	}
	if g := s.Grow(1).At(0); g.count == 0 {
		*g = compensated{}
	}
	return nil
}

func (s *floatSum) Merge(other function.Accumulator, groups []uint32, count int) error {
	o := other.(*floatSum)
	sums, others := s.Grow(max(count, 1)), o.Grow(0)
	for i := range others.Len() {
		g := others.At(i)
		if g.count == 0 {
			continue
		}
		group := function.MergedGroup(groups, i)
		mine := sums.At(group)
		*mine = mine.plus(g.sum, g.count)
		mine.lost += g.lost
		if i < len(o.specials) {
			s.specials = function.Extended(s.specials, group+1)
			s.specials[group].above += o.specials[i].above
			s.specials[group].below += o.specials[i].below
		}
	}
	return nil
}

func (s *floatSum) Result(from, to int) (*vector.Vector, error) {
	groups := s.Grow(to)
	out := function.NewResult(function.Double, to-from)
	for group := from; group < to; group++ {
		g := *groups.At(group)
		if function.IsFinite(g.lost) {
			g.sum += g.lost
		}
		if group < len(s.specials) && s.specials[group].above > 0 {
			g.sum += math.Inf(1)
		}
		if group < len(s.specials) && s.specials[group].below > 0 {
			g.sum += math.Inf(-1)
		}
		result := floatResult(s.name, g.sum, g.count)
		out.Floats[group-from] = result.Float
		if !result.Valid {
			function.SetNull(out, int32(group-from))
		}
	}
	return out, nil
}

func (s *floatSum) Bytes() int64 { return s.States.Bytes() + int64(cap(s.specials))*16 }

func (s *floatSum) Follower(agg *expr.Expr) function.Accumulator {
	if !canFollow(agg) {
		return nil
	}
	return follower(func() function.Accumulator {
		return &floatSum{name: agg.Name, States: s.States, specials: s.specials}
	})
}
