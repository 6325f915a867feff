package function

import (
	"unsafe"

	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// Slab keeps the states of several accumulators side by side, group by group.
// With many groups, a row then misses the CPU's cache once, and not once for each aggregate.
type Slab struct {
	words []int64
	// width is the words of one group.
	width, groups int
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched int64
}

// Tenant is an [Accumulator] that may keep its states in a [Slab].
type Tenant interface {
	// MoveInto reports whether it does. It comes before any tenant has rows.
	MoveInto(*Slab) bool
}

// Grow makes room for so many groups. If there is room already it changes nothing, so that tenants can then work at once.
func (s *Slab) Grow(groups int) {
	if groups > s.groups {
		before := len(s.words)
		s.words = recycle.Int64s.Resize(s.words, groups*s.width)
		clear(s.words[before:])
		s.groups = groups
	}
}

// Touch makes room for so many groups, and brings some of them into the CPU's cache.
func (s *Slab) Touch(groups []uint32, count int) {
	s.Grow(count)
	s.touched = TouchRows(s.words, s.width, groups)
}

// Release ends the use of the slab and of its tenants.
func (s *Slab) Release() {
	recycle.Int64s.Give(s.words)
	*s = Slab{}
}

// States is a T for each group, zero at first. They lie in a slice or in a [Slab].
type States[T any] struct {
	own    []T
	slab   *Slab
	offset int // in words
}

// MoveInto implements [Tenant], for a T without pointers.
func (s *States[T]) MoveInto(slab *Slab) bool {
	var state T
	s.slab, s.offset = slab, slab.width
	slab.width += (int(unsafe.Sizeof(state)) + 7) / 8
	return true
}

// Grow returns the states of all groups, which are at least so many. The result is valid until there are more.
func (s *States[T]) Grow(groups int) Strided[T] {
	var state T
	if s.slab == nil {
		if groups > len(s.own) {
			s.own = Extended(s.own, groups)
		}
		return Strided[T]{first: unsafe.Pointer(unsafe.SliceData(s.own)), stride: int(unsafe.Sizeof(state)), count: len(s.own)}
	}
	s.slab.Grow(max(groups, 1))
	return Strided[T]{first: unsafe.Pointer(&s.slab.words[s.offset]), stride: 8 * s.slab.width, count: s.slab.groups}
}

// Bytes is the memory that the states take.
func (s *States[T]) Bytes() int64 {
	var state T
	room := cap(s.own)
	if s.slab != nil {
		room = cap(s.slab.words) / s.slab.width
	}
	return int64(room) * int64(unsafe.Sizeof(state))
}

// NewResult returns a vector of a primitive type for [Accumulator.Result], with so many rows of any value.
func NewResult(t types.Type, rows int) *vector.Vector {
	v := vector.New(t)
	switch t.Class() {
	case types.Ints:
		v.Ints = recycle.Int64s.Take(rows)
	case types.Floats:
		v.Floats = recycle.Float64s.Take(rows)
	}
	Resize(v, rows)
	return v
}

// Strided is like a slice, with gaps between its elements.
type Strided[T any] struct {
	first         unsafe.Pointer
	stride, count int
}

// Len is the number of elements.
func (s Strided[T]) Len() int { return s.count }

// At returns element i.
func (s Strided[T]) At(i int) *T {
	if uint(i) >= uint(s.count) {
		panic("no such group")
	}
	return (*T)(unsafe.Add(s.first, i*s.stride))
}
