package aggregate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// extremes is min or max.
type extremes[T function.Primitive] struct {
	result types.Type
	sign   int // the order that a new value must have against the best so far
	order  func(a, b T) int
	// improve adds values faster than offer does, up to the first that it cannot judge, and returns how many it added.
	improve func(x *extremes[T], groups []uint32, xs []T, nulls []bool) int
	// keep copies a value that would hold on to a whole page.
	keep   func(T) (_ T, bytes int)
	groups function.States[extreme[T]]
	held   int64
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched uint64
	reader  function.Reader[T]
}

type extreme[T any] struct {
	best T
	seen bool
}

func (x *extremes[T]) MoveInto(slab *function.Slab) bool {
	return x.result.Class() != types.Strings && x.groups.MoveInto(slab)
}

func bindExtreme(name string, args []*expr.Expr) (types.Type, error) {
	args[0] = function.AsScalar(args[0])
	return args[0].Type, needsOrder(name, args[0])
}

func needsOrder(name string, e *expr.Expr) error {
	if !function.HasOrder(e.Type) {
		return fmt.Errorf("%s has no order, which %s() needs", function.Describe(e), name)
	}
	return nil
}

func newExtremes(e *expr.Expr) function.Accumulator {
	sign := 2*function.Bit(e.Name == "max") - 1
	if function.NeedsKey(e.Type) {
		return newPicker(e.Type, byInput(0, e.Type), preference{greatest: e.Name == "max"})
	}
	switch e.Type.Class() {
	case types.Ints:
		return &extremes[int64]{result: e.Type, sign: sign, order: cmp.Compare[int64], improve: improveInts}
	case types.Floats:
		return &extremes[float64]{result: e.Type, sign: sign, order: types.CompareFloats, improve: improve[float64]}
	case types.Wides:
		return &extremes[types.Int128]{result: e.Type, sign: sign, order: types.Int128.Cmp}
	}
	keep := func(s string) (string, int) { return strings.Clone(s), len(s) }
	return &textExtremes{extremes: extremes[string]{result: e.Type, sign: sign, order: strings.Compare, keep: keep, improve: improveTexts}}
}

// textExtremes offers each value of a dictionary to a group only once.
type textExtremes struct {
	extremes[string]
	dict *vector.Dict
	// offered has an entry for each of dict's codes in group 0, then for each in group 1, and so on.
	offered []bool
}

// mostOfferedPerRow bounds the entries of offered for each row of a batch, since each new dictionary clears them.
const mostOfferedPerRow = 64

func (x *textExtremes) Update(in function.Rows) error {
	arg, count := in.Inputs[0], max(in.GroupCount, 1)
	if arg.Dict == nil {
		return x.extremes.Update(in)
	}
	codes := len(arg.Dict.Values)
	if arg.Dict != x.dict {
		x.dict = arg.Dict
		x.offered = x.offered[:0]
	}
	if count*codes > max(len(x.offered), mostOfferedPerRow*in.Len) {
		return x.extremes.Update(in)
	}
	best := x.groups.Grow(count)
	x.offered = function.Extended(x.offered, count*codes)
	offered := x.offered
	for i, code := range arg.Codes[:in.Len] {
		group := groupOf(in.Groups, i)
		if entry := group*codes + int(code); !offered[entry] && !arg.IsNull(i) {
			offered[entry] = true
			x.offer(best.At(group), arg.Dict.Values[code])
		}
	}
	return nil
}

func (x *textExtremes) Merge(other function.Accumulator, groups []uint32, count int) error {
	return x.extremes.Merge(&other.(*textExtremes).extremes, groups, count)
}

func (x *textExtremes) Bytes() int64 { return x.extremes.Bytes() + int64(cap(x.offered)) }

// improveTexts judges most texts by their first bytes.
func improveTexts(x *extremes[string], groups []uint32, xs []string, nulls []bool) int {
	best := x.groups.Grow(1)
	x.touched = function.Touch(xs)
	for i, value := range xs {
		g := best.At(groupOf(groups, i))
		if a, b := function.Prefix(value), function.Prefix(g.best); g.seen && a != b && (a < b) == (x.sign > 0) {
			continue
		}
		if len(nulls) == 0 || !nulls[i] {
			x.offer(g, value)
		}
	}
	return len(xs)
}

// improve passes over the values that are plainly no better than the best, which soon is nearly all.
func improve[T int64 | float64](x *extremes[T], groups []uint32, xs []T, nulls []bool) int {
	best, wantMax := x.groups.Grow(1), x.sign > 0
	if g := best.At(0); groups == nil && g.seen && noneBetter(xs, nulls, g.best, wantMax) {
		return len(xs)
	}
	for i, value := range xs {
		switch g := best.At(groupOf(groups, i)); {
		case g.seen && ((wantMax && value <= g.best) || (!wantMax && value >= g.best)):
		case len(nulls) > 0 && nulls[i]:
		case !g.seen || value < g.best || value > g.best:
			*g = extreme[T]{best: value, seen: true}
		default:
			return i // NaN
		}
	}
	return len(xs)
}

// improveInts has no branch that waits for a group, so that with many groups their cache misses overlap.
func improveInts(x *extremes[int64], groups []uint32, xs []int64, nulls []bool) int {
	if groups == nil || len(nulls) > 0 {
		return improve(x, groups, xs, nulls)
	}
	best := x.groups.Grow(1)
	groups = groups[:len(xs)]
	flip := int64(x.sign >> 1) // reverses the order for min
	for i, value := range xs {
		g := best.At(int(groups[i]))
		better := max(g.best^flip, value^flip) ^ flip
		if !g.seen {
			better = value
		}
		*g = extreme[int64]{best: better, seen: true}
	}
	return len(xs)
}

// noneBetter counts in a loop without branches, since NULLs come at random.
func noneBetter[T int64 | float64](xs []T, nulls []bool, best T, wantMax bool) bool {
	worse := 0
	switch {
	case len(nulls) == 0 && wantMax:
		for _, x := range xs {
			worse += function.Bit(x <= best)
		}
	case len(nulls) == 0:
		for _, x := range xs {
			worse += function.Bit(x >= best)
		}
	case wantMax:
		for i, null := range nulls[:len(xs)] {
			worse += function.Bit(xs[i] <= best) | function.Bit(null)
		}
	default:
		for i, null := range nulls[:len(xs)] {
			worse += function.Bit(xs[i] >= best) | function.Bit(null)
		}
	}
	return worse == len(xs)
}

func (x *extremes[T]) offer(g *extreme[T], value T) {
	if g.seen && x.order(value, g.best) != x.sign {
		return
	}
	if x.keep != nil {
		var bytes int
		value, bytes = x.keep(value)
		x.held += int64(bytes * function.Bit(!g.seen))
	}
	*g = extreme[T]{best: value, seen: true}
}

func (x *extremes[T]) Update(in function.Rows) error {
	best := x.groups.Grow(max(in.GroupCount, 1))
	arg, groups, rows := in.Inputs[0], in.Groups, in.Len
	xs := x.reader.ReadAll(arg)
	i := 0
	if x.improve != nil {
		i = x.improve(x, groups, xs[:rows], arg.Nulls)
	}
	for ; i < rows; i++ {
		if !arg.IsNull(i) {
			x.offer(best.At(groupOf(groups, i)), xs[i])
		}
	}
	return nil
}

func (x *extremes[T]) Merge(other function.Accumulator, groups []uint32, count int) error {
	best, others := x.groups.Grow(max(count, 1)), other.(*extremes[T]).groups.Grow(0)
	for i := range others.Len() {
		if g := others.At(i); g.seen {
			x.offer(best.At(function.MergedGroup(groups, i)), g.best)
		}
	}
	return nil
}

func (x *extremes[T]) Result(from, to int) (*vector.Vector, error) {
	best, values := x.groups.Grow(to), make([]T, to-from)
	out := &vector.Vector{Type: x.result, Len: to - from}
	*function.Slot[T](out) = values
	for i := range values {
		g := best.At(from + i)
		values[i] = g.best
		if !g.seen {
			function.SetNull(out, int32(i))
		}
	}
	return out, nil
}

func (x *extremes[T]) Bytes() int64 { return x.groups.Bytes() + x.held }
