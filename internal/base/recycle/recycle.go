// Package recycle passes slices from work that is done to work that starts.
//
// New memory must be cleared, comes from outside the CPU's cache, and often takes page faults. A slice that was just
// given up has none of those costs.
package recycle

import (
	"math/bits"
	"sync"
	"unsafe"
)

// A pool keeps slices of these sizes. Smaller ones are cheap to make, and larger ones would hold on to too much.
const (
	leastBytes = 1 << 10
	mostBytes  = 8 << 20
)

// Pool keeps slices until the next garbage collection but one. It is safe for concurrent use.
type Pool[T any] struct {
	// classes[i] has pointers to 1<<i elements.
	classes [24]sync.Pool
}

// The pools of the usual elements.
var (
	Uint32s  Pool[uint32]
	Int64s   Pool[int64]
	Float64s Pool[float64]
)

func (*Pool[T]) keeps(n int) bool {
	var element T
	bytes := n * int(unsafe.Sizeof(element))
	return leastBytes <= bytes && bytes <= mostBytes
}

// Take returns n elements of any value.
func (p *Pool[T]) Take(n int) []T {
	s, _ := p.take(n)
	return s
}

// Make returns n zeros.
func (p *Pool[T]) Make(n int) []T {
	s, used := p.take(n)
	if used {
		clear(s)
	}
	return s
}

func (p *Pool[T]) take(n int) (_ []T, used bool) {
	if !p.keeps(n) {
		return make([]T, n), false
	}
	class := bits.Len(uint(n - 1))
	if first, ok := p.classes[class].Get().(*T); ok {
		return unsafe.Slice(first, 1<<class)[:n], true
	}
	return make([]T, n, 1<<class), false
}

// Wants reports whether Give would keep s.
func (p *Pool[T]) Wants(s []T) bool { return p.keeps(cap(s)) }

// Give takes a slice that nobody will use again, up to its capacity.
func (p *Pool[T]) Give(s []T) {
	if p.Wants(s) {
		p.classes[bits.Len(uint(cap(s)))-1].Put(unsafe.SliceData(s))
	}
}

// Resize returns s with n elements, of which the new ones have any value. It gives s up if it has no room for them.
func (p *Pool[T]) Resize(s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	grown := p.Take(max(n, 2*len(s)))
	copy(grown, s)
	p.Give(s)
	return grown[:n]
}
