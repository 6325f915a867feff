package aggregate

import (
	"slices"
	"unsafe"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// groupOf returns a row's group, given the Groups of its [function.Rows].
func groupOf(groups []uint32, row int) int {
	if groups == nil {
		return 0
	}
	return int(groups[row])
}

// results builds a vector of a primitive type for the groups from up to to.
func results(t types.Type, from, to int, of func(group int) (types.Value, error)) (*vector.Vector, error) {
	out := vector.New(t)
	function.Resize(out, to-from)
	for group := from; group < to; group++ {
		v, err := of(group)
		if err != nil {
			return nil, err
		}
		function.Put(out, int32(group-from), v)
	}
	return out, nil
}

// folded is an aggregate whose state has a fixed size, and is empty when zero. It passes over rows that have a NULL.
type folded[State comparable] struct {
	typ types.Type
	add func(s *State, in []*vector.Vector, row int) error
	// addAll, if set, is add for rows that have groups and no NULL.
	addAll func(states []State, groups []uint32, in []*vector.Vector)
	merge  func(s *State, other State)
	result func(s State) (types.Value, error)
	groups []State
}

func (f *folded[State]) Update(in function.Rows) error {
	f.groups = function.Extended(f.groups, max(in.GroupCount, 1))
	if f.addAll != nil && in.Groups != nil && !slices.ContainsFunc(in.Inputs, func(v *vector.Vector) bool { return len(v.Nulls) > 0 }) {
		f.addAll(f.groups, in.Groups[:in.Len], in.Inputs)
		return nil
	}
	for row := range in.Len {
		if in.HasNull(row) {
			continue
		}
		if err := f.add(&f.groups[in.Group(row)], in.Inputs, row); err != nil {
			return err
		}
	}
	return nil
}

func (f *folded[State]) Merge(other function.Accumulator, groups []uint32, count int) error {
	f.groups = function.Extended(f.groups, max(count, 1))
	var empty State
	for i, state := range other.(*folded[State]).groups {
		if state != empty {
			f.merge(&f.groups[function.MergedGroup(groups, i)], state)
		}
	}
	return nil
}

func (f *folded[State]) Result(from, to int) (*vector.Vector, error) {
	f.groups = function.Extended(f.groups, to)
	return results(f.typ, from, to, func(group int) (types.Value, error) { return f.result(f.groups[group]) })
}

func (f *folded[State]) Bytes() int64 {
	var state State
	return int64(cap(f.groups)) * int64(unsafe.Sizeof(state))
}

// reduced is the state of an aggregate that combines its values with one operator.
type reduced[T int64 | float64] struct {
	value T
	seen  bool
}

// newReduction returns the accumulator that combines the values of its one input, or gives NULL for none.
func newReduction[T int64 | float64](t types.Type, combine func(a, b T) T, wrap func(T) types.Value) function.Accumulator {
	merge := func(s *reduced[T], other reduced[T]) {
		if s.seen {
			other.value = combine(s.value, other.value)
		}
		*s = other
	}
	return &folded[reduced[T]]{
		typ: t,
		add: func(s *reduced[T], in []*vector.Vector, row int) error {
			merge(s, reduced[T]{value: (*function.Slot[T](in[0]))[row], seen: true})
			return nil
		},
		merge: merge,
		result: func(s reduced[T]) (types.Value, error) {
			if !s.seen {
				return types.Value{}, nil
			}
			return wrap(s.value), nil
		},
	}
}
