package aggregate

import (
	"fmt"
	"math"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// The states here hold sums of powers of the distances from the mean, and are combined by the
// formulas of Chan and of Pébay. Unlike sums of plain powers, they lose no digits to a large mean.

func bindDoubles(name string, args []*expr.Expr) (types.Type, error) {
	if err := function.CastEach(args, function.Double); err != nil {
		return function.Double, fmt.Errorf("%s(): %w", name, err)
	}
	return function.Double, nil
}

// ratio is NULL unless the divisor is above zero, or NaN.
func ratio(dividend, divisor float64) types.Value {
	if divisor <= 0 {
		return types.Value{}
	}
	return types.FloatValue(dividend / divisor)
}

func root(v types.Value) types.Value {
	v.Float = math.Sqrt(v.Float)
	return v
}

// spread serves the variances and deviations.
type spread struct{ count, mean, squares float64 }

func (s *spread) add(o spread) { s.addShare(o, o.count/(s.count+o.count)) }

// addShare is add, given o's share of the joint count.
func (s *spread) addShare(o spread, share float64) {
	step := o.mean - s.mean
	s.squares += o.squares + step*s.count*share*step
	s.mean += step * share
	s.count += o.count
}

func addSpreads(states []spread, groups []uint32, in []*vector.Vector) {
	for i, x := range in[0].Floats[:len(groups)] {
		states[groups[i]].add(spread{count: 1, mean: x})
	}
}

func ofSpread(result func(spread) types.Value) func(*expr.Expr) function.Accumulator {
	return func(e *expr.Expr) function.Accumulator {
		return &folded[spread]{
			typ: e.Type,
			add: func(s *spread, in []*vector.Vector, row int) error {
				s.add(spread{count: 1, mean: in[0].Floats[row]})
				return nil
			},
			addAll: addSpreads,
			merge:  (*spread).add,
			result: func(s spread) (types.Value, error) { return result(s), nil },
		}
	}
}

func (s spread) sampleVariance() types.Value      { return ratio(s.squares, s.count-1) }
func (s spread) populationVariance() types.Value  { return ratio(s.squares, s.count) }
func (s spread) sampleDeviation() types.Value     { return root(s.sampleVariance()) }
func (s spread) populationDeviation() types.Value { return root(s.populationVariance()) }

// shape serves skewness and kurtosis.
type shape struct {
	spread
	cubes, fourths float64
}

func (s *shape) add(o shape) {
	a, b := s.count, o.count
	step := o.mean - s.mean
	part := step / (a + b)
	s.fourths += o.fourths + a*b*(a*a-a*b+b*b)*part*part*part*step +
		6*part*part*(a*a*o.squares+b*b*s.squares) + 4*part*(a*o.cubes-b*s.cubes)
	s.cubes += o.cubes + a*b*(a-b)*part*part*step + 3*part*(a*o.squares-b*s.squares)
	s.spread.add(o.spread)
}

func ofShape(result func(shape) types.Value) func(*expr.Expr) function.Accumulator {
	return func(e *expr.Expr) function.Accumulator {
		return &folded[shape]{
			typ: e.Type,
			add: func(s *shape, in []*vector.Vector, row int) error {
				s.add(shape{spread: spread{count: 1, mean: in[0].Floats[row]}})
				return nil
			},
			merge:  (*shape).add,
			result: func(s shape) (types.Value, error) { return result(s), nil },
		}
	}
}

func (s shape) skewness() types.Value {
	return ratio(math.Sqrt(s.count)*s.cubes, s.squares*math.Sqrt(s.squares))
}

func (s shape) kurtosis() types.Value {
	v := ratio(s.count*s.fourths, s.squares*s.squares)
	v.Float -= 3
	return v
}

// pairs serves correlation and regression. As in SQL, y is the first argument.
type pairs struct {
	y, x     spread
	products float64
}

func (p *pairs) add(o pairs) {
	share := o.x.count / (p.x.count + o.x.count)
	p.products += o.products + (o.x.mean-p.x.mean)*(p.x.count*share)*(o.y.mean-p.y.mean)
	p.x.addShare(o.x, share)
	p.y.addShare(o.y, share)
}

func addPairs(states []pairs, groups []uint32, in []*vector.Vector) {
	ys, xs := in[0].Floats[:len(groups)], in[1].Floats[:len(groups)]
	for i, group := range groups {
		states[group].add(pairs{y: spread{count: 1, mean: ys[i]}, x: spread{count: 1, mean: xs[i]}})
	}
}

// ofPairs makes an aggregate that is NULL for no rows.
func ofPairs(result func(pairs) types.Value) func(*expr.Expr) function.Accumulator {
	return func(e *expr.Expr) function.Accumulator {
		return &folded[pairs]{
			typ: e.Type,
			add: func(p *pairs, in []*vector.Vector, row int) error {
				p.add(pairs{y: spread{count: 1, mean: in[0].Floats[row]}, x: spread{count: 1, mean: in[1].Floats[row]}})
				return nil
			},
			addAll: addPairs,
			merge:  (*pairs).add,
			result: func(p pairs) (types.Value, error) {
				if p.x.count == 0 {
					return types.Value{}, nil
				}
				return result(p), nil
			},
		}
	}
}

func (p pairs) sampleCovariance() types.Value     { return ratio(p.products, p.x.count-1) }
func (p pairs) populationCovariance() types.Value { return ratio(p.products, p.x.count) }
func (p pairs) slope() types.Value                { return ratio(p.products, p.x.squares) }

func (p pairs) correlation() types.Value {
	v := ratio(p.products, math.Sqrt(p.x.squares)*math.Sqrt(p.y.squares))
	if both := p.x.squares * p.y.squares; both > 0 && function.IsFinite(both) {
		v = ratio(p.products, math.Sqrt(both)) // one rounding fewer, so that a line gives exactly 1
	}
	v.Float = max(-1, min(v.Float, 1))
	return v
}

func (p pairs) intercept() types.Value {
	v := p.slope()
	v.Float = p.y.mean - v.Float*p.x.mean
	return v
}

func (p pairs) determination() types.Value {
	switch {
	case p.x.squares == 0:
		return types.Value{}
	case p.y.squares == 0:
		return types.FloatValue(1)
	}
	v := p.correlation()
	v.Float *= v.Float
	return v
}
