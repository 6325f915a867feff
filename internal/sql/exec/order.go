package exec

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// A rank is a 64-bit summary of a sort key. A row of lower rank comes first; rows of equal rank must be compared.

func rankInt(x int64) uint64 { return uint64(x) ^ 1<<63 }

func rankFloat(x float64) uint64 {
	b := math.Float64bits(x + 0)
	b ^= uint64(int64(b)>>63) | 1<<63
	if math.IsNaN(x) {
		b = math.MaxUint64
	}
	return b
}

func rankWide(x types.Int128) uint64 {
	if x.IsInt64() {
		return rankInt(int64(x.Lo))
	}
	return ^uint64(x.Hi >> 63)
}

// direction returns what turns an ascending rank into key's.
func direction(key plan.SortKey) uint64 { return uint64(-bit(key.Descending)) }

func nullRank(key plan.SortKey) uint64 { return uint64(bit(key.NullsFirst) - 1) }

// rankRows ranks v's rows from the given one on.
func rankRows(out []uint64, key plan.SortKey, v *vector.Vector, from int) {
	flip, to := direction(key), from+len(out)
	switch v.Type.Class() {
	case types.Ints:
		for i, x := range v.Ints[from:to] {
			out[i] = rankInt(x) ^ flip
		}
	case types.Floats:
		for i, x := range v.Floats[from:to] {
			out[i] = rankFloat(x) ^ flip
		}
	case types.Wides:
		for i, x := range v.Wides[from:to] {
			out[i] = rankWide(x) ^ flip
		}
	default:
		for i := range out {
			out[i] = function.Prefix(v.StringAt(from+i)) ^ flip
		}
	}
	rank := nullRank(key)
	for i, null := range vector.Part(v.Nulls, from, to) {
		r := out[i]
		if null {
			r = rank
		}
		out[i] = r
	}
}

func compareRows(key plan.SortKey, a *vector.Vector, i int, b *vector.Vector, j int) (order int) {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		if key.NullsFirst {
			return bit(y) - bit(x)
		}
		return bit(x) - bit(y)
	}
	switch a.Type.Class() {
	case types.Ints:
		order = cmp.Compare(a.Ints[i], b.Ints[j])
	case types.Floats:
		order = types.CompareFloats(a.Floats[i], b.Floats[j])
	case types.Wides:
		order = a.Wides[i].Cmp(b.Wides[j])
	default:
		order = strings.Compare(a.StringAt(i), b.StringAt(j))
	}
	if key.Descending {
		return -order
	}
	return order
}

// compareKeys orders row i of some key columns against row j of others.
func compareKeys(keys []plan.SortKey, a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for k, key := range keys {
		if order := compareRows(key, a[k], i, b[k], j); order != 0 {
			return order
		}
	}
	return 0
}

// sortKeys are the columns that rows are sorted by. Several goroutines may share them.
type sortKeys struct {
	ctx     context.Context
	keys    []plan.SortKey
	columns []*vector.Vector
	// ranks gives those of each key. They are made when first needed.
	ranks []func() []uint64
}

func newSortKeys(ctx context.Context, keys []plan.SortKey, columns []*vector.Vector) *sortKeys {
	s := &sortKeys{ctx: ctx, keys: keys, columns: columns}
	for k, v := range columns {
		s.ranks = append(s.ranks, sync.OnceValue(func() []uint64 {
			ranks := make([]uint64, v.Len)
			rankRows(ranks, keys[k], v, 0)
			return ranks
		}))
	}
	return s
}

// sortedOrder returns the numbers of the first n rows of columns, in order unless ctx has ended.
func sortedOrder(ctx context.Context, keys []plan.SortKey, columns []*vector.Vector, n int) []int32 {
	rows := countUp([]int32{}, 0, n)
	s := sorter{sortKeys: newSortKeys(ctx, keys, columns)}
	s.sortRows(rows)
	return rows
}

// sortRuns sorts the rows from each of starts up to the next, and keeps the order of equal ones.
func (s *sortKeys) sortRuns(rows, starts []int32, each forEach) error {
	if len(s.keys) == 0 {
		return nil
	}
	if len(rows) > 2*splitRows {
		smaller := []int32{0}
		for i, end := range starts[1:] {
			smaller = s.splitRun(rows, starts[i], end, smaller)
		}
		starts = smaller
	}
	pieces := cutRuns(starts, splitRows)
	return each(len(pieces)-1, func(piece int) error {
		w := sorter{sortKeys: s}
		for i := pieces[piece]; i < pieces[piece+1]; i++ {
			w.sortRows(rows[starts[i]:starts[i+1]])
		}
		return s.ctx.Err()
	})
}

// splitRun splits a long run by its first key into runs that can be sorted apart, and appends their ends.
func (s *sortKeys) splitRun(rows []int32, start, end int32, ends []int32) []int32 {
	if end-start <= splitRows || s.ctx.Err() != nil {
		return append(ends, end)
	}
	run, ranks := rows[start:end], s.ranks[0]()
	low, high := uint64(math.MaxUint64), uint64(0)
	for _, row := range run {
		low = min(low, ranks[row])
		high = max(high, ranks[row])
	}
	if low == high {
		return append(ends, end)
	}
	shift := digitShift(high-low, bucketBits)
	var next [buckets]int32
	for _, row := range run {
		next[(ranks[row]-low)>>shift]++
	}
	countsToStarts(next[:])
	for _, row := range slices.Clone(run) {
		digit := (ranks[row] - low) >> shift
		run[next[digit]] = row
		next[digit]++
	}
	from := start
	for _, to := range next {
		ends = s.splitRun(rows, from, start+to, ends)
		from = start + to
	}
	return ends
}

// sorter orders rows by their keys, and keeps the order of equal ones. It serves one goroutine.
type sorter struct {
	*sortKeys
	radix
	items []ranked
}

func (s *sorter) sortRows(rows []int32) {
	if len(rows) < 2 {
		return
	}
	s.items = sized(s.items, len(rows))
	for i, row := range rows {
		s.items[i].row = row
	}
	s.sort(s.items, 0)
	for i, item := range s.items {
		rows[i] = item.row
	}
}

// compare orders two rows by the keys from k on.
func (s *sorter) compare(a, b int32, k int) int {
	return cmp.Or(compareKeys(s.keys[k:], s.columns[k:], int(a), s.columns[k:], int(b)), cmp.Compare(a, b))
}

// sort orders items that are equal in the keys before k.
func (s *sorter) sort(items []ranked, k int) {
	if k == len(s.keys) || len(items) < 2 {
		return
	}
	ranks := s.ranks[k]()
	for i := range items {
		items[i].rank = ranks[items[i].row]
	}
	s.sortRanked(items, k, 0)
}

// deepestRank bounds how far into strings the sort goes by ranks.
const deepestRank = 256

// sortRanked orders items whose ranks are of key k: for strings, of the eight bytes from depth on.
func (s *sorter) sortRanked(items []ranked, k, depth int) {
	key, v := s.keys[k], s.columns[k]
	if len(items) > vector.BatchRows && s.ctx.Err() != nil {
		return
	}
	s.sortByRank(items)
	// The rank of a number is its value, except that a NULL shares its rank with the lowest or highest one.
	exact := v.Type.Class() == types.Ints || v.Type.Class() == types.Floats
	if exact && len(v.Nulls) == 0 && k == len(s.keys)-1 {
		return
	}
	for len(items) > 0 {
		end := 1
		equal := true
		known := exact && items[0].rank != nullRank(key)
		for ; end < len(items) && items[end].rank == items[0].rank; end++ {
			equal = known || equal && compareRows(key, v, int(items[0].row), v, int(items[end].row)) == 0
		}
		switch run := items[:end]; {
		case equal:
			s.sort(run, k+1)
		case v.Type.Class() == types.Strings && end > 16 && depth < deepestRank:
			for i, item := range run {
				if text := v.StringAt(int(item.row)); !v.IsNull(int(item.row)) {
					run[i].rank = function.Prefix(text[min(depth+8, len(text)):]) ^ direction(key)
				}
			}
			s.sortRanked(run, k, depth+8)
		default:
			slices.SortFunc(run, func(a, b ranked) int { return s.compare(a.row, b.row, k) })
		}
		items = items[end:]
	}
}

// nthSmallest returns the rank that sorting would put at index n. It reorders ranks.
func nthSmallest(ranks []uint64, n int) uint64 {
	for len(ranks) > 16 {
		a, b, c := ranks[0], ranks[len(ranks)/2], ranks[len(ranks)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below, equal := 0, 0
		for i, rank := range ranks {
			ranks[i], ranks[below] = ranks[below], rank
			below += bit(rank < pivot)
			equal += bit(rank == pivot)
		}
		switch {
		case n < below:
			ranks = ranks[:below]
		case n < below+equal:
			return pivot
		default:
			n -= below + equal
			ranks = slices.DeleteFunc(ranks[below:], func(rank uint64) bool { return rank == pivot })
		}
	}
	slices.Sort(ranks)
	return ranks[n]
}
