package recycle_test

import (
	"slices"
	"testing"

	"github.com/icelite/icelite/internal/base/recycle"
)

func TestSlicesOfAnySizeComeBackCleanAndApart(t *testing.T) {
	var pool recycle.Pool[int64]
	for _, n := range []int{0, 1, 127, 128, 129, 1000, 4096, 1 << 20, 1<<20 + 1} {
		pool.Give(slices.Repeat([]int64{7}, n))
		pool.Give(slices.Repeat([]int64{7}, 2*n))
		a, b := pool.Make(n), pool.Make(n)
		for i := range a {
			a[i]++
		}
		if !slices.Equal(a, slices.Repeat([]int64{1}, n)) || !slices.Equal(b, make([]int64, n)) {
			t.Errorf("two slices of %d were not separate zeros", n)
		}
	}
}

func TestResizeKeepsTheElements(t *testing.T) {
	var pool recycle.Pool[int]
	var s, want []int
	for i := range 5000 {
		s = pool.Resize(s, i+1)
		s[i] = i
		want = append(want, i)
		clear(pool.Take(i))
	}
	if !slices.Equal(s, want) {
		t.Error("elements were lost")
	}
}
