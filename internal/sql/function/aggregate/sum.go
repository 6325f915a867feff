package aggregate

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

func newSum(e *expr.Expr) function.Accumulator {
	switch t := e.Args[0].Type; {
	case t.Kind == types.Any:
		return newAnySum(e)
	case t.Kind == types.Interval:
		return newIntervalSum(e)
	case function.IsFloat(t):
		return &floatSum{name: e.Name}
	default:
		return &exactSum{name: e.Name, result: e.Type, scale: int(t.Scale)}
	}
}

func bindSum(name string, args []*expr.Expr) (types.Type, error) {
	isSum := name == "sum" || name == "try_sum"
	args[0] = function.AsScalar(args[0])
	switch t := args[0].Type; {
	case isSum && (t.Kind == types.Any || t.Kind == types.Interval):
		return types.Type{Kind: t.Kind, Grain: t.Grain}, nil
	case name == "avg" && t.Kind == types.Interval:
		if t.Grain == types.WholeDays {
			t.Grain = types.Microseconds
		}
		return t, nil
	}
	if err := function.ConvertEach(args, function.AsKnownNumber); err != nil {
		return function.Any, fmt.Errorf("%s(): %w", name, err)
	}
	switch t := args[0].Type; {
	case !isSum || function.IsFloat(t):
		return function.Double, nil
	case t.IsInteger():
		return function.Long, nil
	default:
		return types.DecimalOf(types.MaxDigits, int(t.Scale)), nil
	}
}

// canFollow reports whether agg needs nothing but the sum and count of its argument.
func canFollow(agg *expr.Expr) bool {
	return (agg.Name == "sum" || agg.Name == "avg" || agg.Name == "total") && !agg.Distinct && !agg.Filtered
}

func (s *exactSum) Follower(agg *expr.Expr) function.Accumulator {
	if !canFollow(agg) {
		return nil
	}
	return follower(func() function.Accumulator {
		return &exactSum{name: agg.Name, result: agg.Type, scale: s.scale, States: s.States, spills: s.spills}
	})
}

// follower returns a view of its leader's groups.
type follower func() function.Accumulator

func (follower) Update(function.Rows) error                      { return nil }
func (follower) Merge(function.Accumulator, []uint32, int) error { return nil }
func (f follower) Result(from, to int) (*vector.Vector, error)   { return f().Result(from, to) }
func (follower) Bytes() int64                                    { return 0 }

// exactSum is sum, avg and total of integers and decimals. Only the final sum
// can overflow, so the answer does not depend on the order of the rows.
type exactSum struct {
	name   string
	result types.Type
	scale  int
	function.States[partialSum]
	// spills takes what a group's 64 bits cannot. It is empty until one needs it.
	spills []int192
}

type partialSum struct{ sum, count int64 }

type int192 struct{ low, middle, high uint64 }

func (x *int192) add(y int192) {
	var carry uint64
	x.low, carry = bits.Add64(x.low, y.low, 0)
	x.middle, carry = bits.Add64(x.middle, y.middle, carry)
	x.high += y.high + carry
}

func widen192(x types.Int128) int192 { return int192{x.Lo, uint64(x.Hi), uint64(x.Hi >> 63)} }

func (x int192) low128() types.Int128 { return types.Int128{Lo: x.low, Hi: int64(x.middle)} }

// total returns a group's whole sum.
func (s *exactSum) total(group int) int192 {
	total := widen192(types.Widen(s.Grow(group + 1).At(group).sum))
	if group < len(s.spills) {
		total.add(s.spills[group])
	}
	return total
}

func (s *exactSum) spill(group int, x int192) {
	s.spills = function.Extended(s.spills, group+1)
	s.spills[group].add(x)
}

// add is the general way to add to a group.
func (s *exactSum) add(sums function.Strided[partialSum], group int, x types.Int128, count int64) {
	g := sums.At(group)
	g.count += count
	n := int64(x.Lo)
	if sum := g.sum + n; x.IsInt64() && (sum^n)&(sum^g.sum) >= 0 {
		g.sum = sum
		return
	}
	s.spill(group, widen192(x))
}

func (s *exactSum) Update(in function.Rows) error {
	sums := s.Grow(max(in.GroupCount, 1))
	arg, groups, rows := in.Inputs[0], in.Groups, in.Len
	switch {
	case len(arg.Wides) > 0:
		for i, x := range arg.Wides[:rows] {
			if !arg.IsNull(i) {
				s.add(sums, groupOf(groups, i), x, 1)
			}
		}
	case groups == nil:
		s.add(sums, 0, sumInts(arg.Ints[:rows], arg.Nulls), countValues(arg, rows))
	default:
		for i := 0; i < rows; i++ {
			if len(arg.Nulls) == 0 {
				i += addToGroups(sums, groups[i:], arg.Ints[i:rows])
			} else {
				i += addToGroupsUnlessNull(sums, groups[i:], arg.Ints[i:rows], arg.Nulls[i:])
			}
			if i < rows {
				// Emptying the group's 64 bits keeps the rows that follow on the fast path.
				g := sums.At(int(groups[i]))
				s.spill(int(groups[i]), widen192(types.Widen(g.sum)))
				*g = partialSum{arg.Ints[i], g.count + 1}
			}
		}
	}
	return nil
}

// sumInts adds the high and low halves apart, where neither can overflow.
func sumInts(xs []int64, nulls []bool) types.Int128 {
	var high, all int64
	if len(nulls) == 0 {
		for _, x := range xs {
			high += x >> 32
			all += x
		}
	} else {
		for i, null := range nulls[:len(xs)] {
			x := xs[i] & int64(function.Bit(null)-1)
			high += x >> 32
			all += x
		}
	}
	sum, _ := types.Int128{Lo: uint64(high << 32), Hi: high >> 32}.Add(types.Int128{Lo: uint64(all - high<<32)})
	return sum
}

// addToGroups stops at a row that would overflow, and returns how many it added.
func addToGroups(sums function.Strided[partialSum], groups []uint32, xs []int64) int {
	groups = groups[:len(xs)]
	for i, x := range xs {
		g := sums.At(int(groups[i]))
		sum := g.sum + x
		if (sum^x)&(sum^g.sum) < 0 {
			return i
		}
		g.sum = sum
		g.count++
	}
	return len(xs)
}

func addToGroupsUnlessNull(sums function.Strided[partialSum], groups []uint32, xs []int64, nulls []bool) int {
	groups, nulls = groups[:len(xs)], nulls[:len(xs)]
	for i, x := range xs {
		g, present := sums.At(int(groups[i])), int64(function.Bit(!nulls[i]))
		x &= -present
		sum := g.sum + x
		if (sum^x)&(sum^g.sum) < 0 {
			return i
		}
		g.sum = sum
		g.count += present
	}
	return len(xs)
}

func (s *exactSum) Remove(in function.Rows) error {
	arg := in.Inputs[0]
	for i := range arg.Len {
		if !arg.IsNull(i) {
			s.add(s.Grow(1), 0, function.UnscaledAt(arg, int32(i)).Neg(), -1)
		}
	}
	return nil
}

func (s *exactSum) Merge(other function.Accumulator, groups []uint32, count int) error {
	o := other.(*exactSum)
	sums, others := s.Grow(max(count, 1)), o.Grow(0)
	for i := range others.Len() {
		g := others.At(i)
		if g.count == 0 {
			continue
		}
		s.add(sums, function.MergedGroup(groups, i), types.Widen(g.sum), g.count)
		if i < len(o.spills) {
			s.spill(function.MergedGroup(groups, i), o.spills[i])
		}
	}
	return nil
}

func (s *exactSum) Result(from, to int) (*vector.Vector, error) {
	groups := s.Grow(to)
	isSum := s.result.Kind != types.Double
	if len(s.spills) == 0 {
		return s.smallSums(groups, from, to), nil
	}
	return results(s.result, from, to, func(group int) (types.Value, error) {
		g := groups.At(group)
		total := s.total(group)
		x := total.low128()
		fits := widen192(x) == total
		switch {
		case !isSum && fits && x.Fits(types.MaxDigits):
			return floatResult(s.name, function.DecimalToFloat(x, s.scale), g.count), nil
		case !isSum:
			// The low word is too small to show in a double.
			f := function.DecimalToFloat(types.Int128{Lo: total.middle, Hi: int64(total.high)}, 0)
			return floatResult(s.name, math.Ldexp(f, 64)/math.Pow10(s.scale), g.count), nil
		case g.count == 0:
			return types.Value{}, nil
		case !fits:
			x = types.Int128{Hi: math.MaxInt64} // which no type holds either
		}
		return finalSum(s.name, s.result, x)
	})
}

func finalSum(name string, t types.Type, x types.Int128) (types.Value, error) {
	switch {
	case function.Holds(t, x):
		return types.DecimalValue(t, x), nil
	case name == "try_sum":
		return types.Value{}, nil
	}
	return types.Value{}, function.Overflow(t)
}

// smallSums is Result where no sum has outgrown 64 bits, so that each fits a long or 38 digits.
func (s *exactSum) smallSums(groups function.Strided[partialSum], from, to int) *vector.Vector {
	out := function.NewResult(s.result, to-from)
	isMean := s.name == "avg"
	for i := range to - from {
		switch g := groups.At(from + i); {
		case g.count == 0 && s.name != "total":
			function.SetNull(out, int32(i))
		case len(out.Ints) > 0:
			out.Ints[i] = g.sum
		case len(out.Wides) > 0:
			out.Wides[i] = types.Widen(g.sum)
		case isMean && s.scale == 0:
			out.Floats[i] = float64(g.sum) / float64(g.count)
		default:
			out.Floats[i] = floatResult(s.name, function.DecimalToFloat(types.Widen(g.sum), s.scale), g.count).Float
		}
	}
	return out
}

func (s *exactSum) Bytes() int64 { return s.States.Bytes() + int64(cap(s.spills))*24 }

func floatResult(name string, sum float64, count int64) types.Value {
	switch {
	case count == 0:
		return types.Value{Valid: name == "total"}
	case name == "avg":
		sum /= float64(count)
	}
	return types.FloatValue(sum)
}
