package exec

import (
	"slices"
	"sort"

	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

const (
	mostSplitters = 511
	// samplesPerSplitter keeps the buckets about equal in size.
	samplesPerSplitter = 16
	// samplesPerChunk spares reading a chunk for each sample.
	samplesPerChunk = 8
)

// distribute puts rows into buckets that follow each other in the order of the keys, which are the columns at the given positions.
// The buckets' bounds, or splitters, are sampled keys. Each has an odd bucket for the rows that equal it, so that however
// common a key is, every even bucket is smaller than the whole.
func (r *run) distribute(s stored, keys []plan.SortKey, at []int, perRow int64) (stored, error) {
	// Buckets of a third of a worker's room will fit, although the sample errs.
	wanted := 3 * s.measure().cost(perRow) / max(1, r.room()/int64(r.workers))
	bounds, err := r.chooseSplitters(s, keys, at, int(min(max(wanted, 1), mostSplitters)))
	if err != nil {
		return stored{}, err
	}
	return r.newBuckets(s.columns, 2*len(bounds.ranks)+1, func() bucketer {
		var ranks []uint64
		return func(b *vector.Batch, bucketOf []uint32) error {
			columns := optimize.At(b.Columns, at)
			ranks = sized(ranks, b.Len)
			rankRows(ranks, keys[0], columns[0], 0)
			for row, rank := range ranks {
				bucketOf[row] = bounds.bucket(columns, row, rank)
			}
			return nil
		}
	}).fill(s.pipeline())
}

// hasOneKey reports whether some buckets of [run.distribute] are just that of a splitter.
func (s stored) hasOneKey() bool { return s.end == s.first+1 && s.first%2 == 1 }

// splitters are different keys, in order.
type splitters struct {
	keys    []plan.SortKey
	columns []*vector.Vector
	// ranks are those of the first key. Splitter i shares its rank with those up to sameRankEnd[i].
	ranks       []uint64
	sameRankEnd []int
}

func (s *splitters) bucket(columns []*vector.Vector, row int, rank uint64) uint32 {
	from := countBelow(s.ranks, rank)
	if from == len(s.ranks) || s.ranks[from] != rank {
		return uint32(2 * from)
	}
	at, equal := sort.Find(s.sameRankEnd[from]-from, func(i int) int {
		return compareKeys(s.keys, columns, row, s.columns, from+i)
	})
	return uint32(2*(from+at) + bit(equal))
}

// countBelow counts the sorted ranks that are below one. It has no branch to mispredict.
func countBelow(ranks []uint64, rank uint64) int {
	at := 0
	for n := len(ranks); n > 1; {
		half := n / 2
		at += half & -bit(ranks[at+half-1] < rank)
		n -= half
	}
	return at + bit(ranks[at] < rank)
}

func (r *run) chooseSplitters(s stored, keys []plan.SortKey, at []int, wanted int) (*splitters, error) {
	sample, err := r.sampleKeys(s, at, wanted*samplesPerSplitter)
	if err != nil {
		return nil, err
	}
	order := sortedOrder(r.ctx, keys, sample.Columns, sample.Len)
	var chosen []int32
	for i := range wanted {
		chosen = append(chosen, order[(i+1)*len(order)/(wanted+1)])
	}
	chosen = slices.CompactFunc(chosen, func(a, b int32) bool {
		return compareKeys(keys, sample.Columns, int(a), sample.Columns, int(b)) == 0
	})
	bounds := &splitters{keys: keys, columns: pickRows(sample, chosen).Columns, ranks: make([]uint64, len(chosen))}
	rankRows(bounds.ranks, keys[0], bounds.columns[0], 0)
	for _, rank := range bounds.ranks {
		bounds.sameRankEnd = append(bounds.sameRankEnd, sort.Search(len(chosen), func(i int) bool { return bounds.ranks[i] > rank }))
	}
	return bounds, r.ctx.Err()
}

// sampleKeys returns some columns of about so many rows, spread evenly, but fewer if they are long. It returns at least one.
func (r *run) sampleKeys(s stored, at []int, wanted int) (*vector.Batch, error) {
	sample := newBatch(optimize.At(s.columns, at))
	room := r.room() / 4
	total := s.Size()
	stride := max(1, total*samplesPerChunk/int64(wanted))
	var passed, next, bytes int64
	for _, c := range s.chunks {
		passed += int64(s.rowsIn(c))
		if passed <= next {
			continue
		}
		marks := (passed - next + stride - 1) / stride
		next += marks * stride
		// The sample may have used as much of its room as it has seen of the rows.
		if sample.Len > 0 && float64(bytes)/float64(room) > float64(passed)/float64(total) {
			continue
		}
		scratch := r.child()
		b, err := scratch.gather(s.some([]*chunk{c}))
		if err != nil {
			return nil, err
		}
		count := min(b.Len, int(marks)*samplesPerChunk)
		rows := make([]int32, count)
		for i := range rows {
			rows[i] = int32((2*i + 1) * b.Len / (2 * count))
		}
		picked := pickRows(&vector.Batch{Len: b.Len, Columns: optimize.At(b.Columns, at)}, rows)
		for _, v := range picked.Columns {
			v.Detach(0)
		}
		scratch.close()
		bytes += picked.Bytes()
		sample.AppendRows(picked, nil)
	}
	return sample, nil
}
