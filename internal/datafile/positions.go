package datafile

import (
	"math"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// countIn counts the members of set, which may be nil, in from..to.
func countIn(set *roaring64.Bitmap, from, to int64) int64 {
	if set == nil || from >= to {
		return 0
	}
	n := set.Rank(uint64(to - 1))
	if from > 0 {
		n -= set.Rank(uint64(from - 1))
	}
	return int64(n)
}

// positions walks forward through the members of a set.
type positions struct {
	iterator roaring64.ManyIntIterable64
	ready    []uint64
	buffer   [256]uint64
}

// positionsIn returns the members of set in from..to. The bitmap's bulk iterator cannot seek, so the range is cut out.
func positionsIn(set *roaring64.Bitmap, from, to int64) *positions {
	part := roaring64.New()
	part.AddRange(uint64(from), uint64(to))
	part.And(set)
	return &positions{iterator: part.ManyIterator()}
}

// seek returns the first member that is at least from, or the greatest int64.
func (p *positions) seek(from int64) int64 {
	for len(p.ready) == 0 || p.ready[len(p.ready)-1] < uint64(from) {
		if p.ready = p.buffer[:p.iterator.NextMany(p.buffer[:])]; len(p.ready) == 0 {
			return math.MaxInt64
		}
	}
	for p.ready[0] < uint64(from) {
		p.ready = p.ready[1:]
	}
	return int64(p.ready[0])
}

// take appends the members among the n positions that start at from, as distances from it.
func (p *positions) take(dst []int32, from int64, n int) []int32 {
	end := from + int64(n)
	for p.seek(from) < end {
		ready, i := p.ready, 0
		for ; i < len(ready) && int64(ready[i]) < end; i++ {
			dst = append(dst, int32(int64(ready[i])-from))
		}
		p.ready = ready[i:]
	}
	return dst
}
