package exec

import (
	"math"
	"slices"

	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/data/vector"
)

// absent is the number of a key that a table lacks.
const absent = math.MaxUint32

// wordTable numbers tuples of 64-bit words in the order in which it first meets them.
// It hashes them only if neither their order nor their ranges give a quicker way.
type wordTable struct {
	words []word
	count int
	// tuples has the words of each tuple side by side, so that a lookup misses the cache once. A blank tuple comes first.
	tuples []int64

	// consecutive is set while tuples of one word have counted up from the first. A subtraction then gives the number.
	consecutive bool
	// ascending is set while tuples of one word have come in order. Only the last can come again.
	ascending bool
	// Otherwise direct or index is in use. Both hold a tuple's number plus one. direct's last entry is always empty.
	direct []uint32
	index  hashIndex
}

// word is one member of the tuples. The direct array has room for span values from base on, stride entries apart.
type word struct {
	base   int64
	span   uint64
	stride uint32
}

// outside marks a place in the direct array for a tuple that has none.
const outside = 1 << 31

func newWordTable(words int) wordTable {
	return wordTable{words: make([]word, words), tuples: make([]int64, words), consecutive: words == 1}
}

func (t *wordTable) bytes() int64 { return int64(4*cap(t.direct)+8*cap(t.tuples)) + t.index.bytes() }

// release gives up the table's memory, and with it what [wordTable.values] returned.
func (t *wordTable) release() {
	t.dropIndex()
	recycle.Int64s.Give(t.tuples)
	t.tuples = nil
}

func (t *wordTable) dropIndex() {
	recycle.Uint32s.Give(t.direct)
	t.direct = nil
	t.index.release()
}

// values returns word w of the tuples from one up to another, in buffer unless that takes no copying.
func (t *wordTable) values(buffer *[]int64, w, from, to int) []int64 {
	width := len(t.words)
	tuples := t.tuples[(from+1)*width : (to+1)*width]
	if width == 1 {
		return slices.Clip(tuples)
	}
	*buffer = sized(*buffer, to-from)
	out := *buffer
	for i := range out {
		out[i] = tuples[i*width+w]
	}
	return out
}

// widen gives every tuple one more word, which is 0 in those so far.
func (t *wordTable) widen() {
	width := len(t.words)
	wider := recycle.Int64s.Make((t.count + 1) * (width + 1))
	for i := range t.count + 1 {
		copy(wider[i*(width+1):], t.tuples[i*width:(i+1)*width])
	}
	t.release()
	t.tuples = wider
	t.words = append(t.words, word{})
	t.consecutive = false
	t.ascending = false
}

// setCount adds tuples of any value, or drops the last ones.
func (t *wordTable) setCount(count int) {
	t.count = count
	t.tuples = recycle.Int64s.Resize(t.tuples, (count+1)*len(t.words))
}

// add returns the number of each of n tuples, where in has a slice for each word.
func (t *wordTable) add(l *lookup, in [][]int64, n int) []uint32 {
	l.ids = sized(l.ids, n)
	ids := l.ids
	if n == 0 {
		return ids
	}
	t.consecutive = t.consecutive && t.addConsecutive(ids, in[0][:n])
	if t.consecutive {
		return ids
	}
	t.ascending = t.ascending && t.addAscending(ids, in[0][:n])
	if t.ascending {
		return ids
	}
	if t.direct == nil || !t.place(ids, in) {
		if t.direct != nil || !t.index.hasRoom(t.count+n) {
			t.rebuild(l, in, n)
		}
		if t.direct == nil {
			t.lookUpHashed(l, in, true)
			return ids
		}
		t.place(ids, in)
	}
	t.addPlaced(l, in)
	return ids
}

// addConsecutive adds xs, unless one of them would leave a gap.
func (t *wordTable) addConsecutive(ids []uint32, xs []int64) bool {
	if t.count == 0 {
		t.words[0].base = xs[0]
	}
	first, count := t.words[0].base, uint64(t.count)
	for i, x := range xs {
		id := uint64(x - first)
		if id > count || x < first {
			return false
		}
		ids[i] = uint32(id)
		count += uint64(bit(id == count))
	}
	t.countTo(int(count))
	return true
}

// countTo adds tuples to a consecutive table until it has so many.
func (t *wordTable) countTo(count int) {
	before := t.count
	t.setCount(count)
	for id := before; id < count; id++ {
		t.tuples[id+1] = t.words[0].base + int64(id)
	}
}

// addAscending adds xs, unless they break the order.
func (t *wordTable) addAscending(ids []uint32, xs []int64) bool {
	count, last := t.count, t.tuples[t.count]
	if !slices.IsSorted(xs) || count > 0 && xs[0] < last {
		return false
	}
	if count == 0 {
		last = ^xs[0]
	}
	t.setCount(count + len(xs))
	values := t.tuples[1:]
	for i, x := range xs {
		values[count] = x
		count += bit(x != last)
		ids[i] = uint32(count - 1)
		last = x
	}
	t.setCount(count)
	return true
}

// mergeAscending is add for all the words of another ascending table.
func (t *wordTable) mergeAscending(xs []int64) []uint32 {
	count := t.count
	ids := make([]uint32, len(xs))
	t.setCount(count + len(xs))
	values := t.tuples[1:]
	own := values[:count]
	at := 0
	for i, x := range xs {
		for at < len(own) && own[at] < x {
			at++
		}
		ids[i] = uint32(at)
		if at == len(own) || own[at] != x {
			ids[i] = uint32(count)
			values[count] = x
			count++
			t.ascending = t.ascending && at == len(own)
		}
	}
	t.consecutive = false
	t.setCount(count)
	return ids
}

// addPlaced turns the places in l.ids into numbers.
func (t *wordTable) addPlaced(l *lookup, in [][]int64) {
	const cachedPlaces = 1 << 17
	direct, width := t.direct, len(in)
	for from := 0; from < len(l.ids); from += vector.BatchRows {
		ids := l.ids[from:min(from+vector.BatchRows, len(l.ids))]
		if len(direct) > cachedPlaces {
			l.touched = touchPlaces(direct, ids)
		}
		l.rows = sized(l.rows, len(ids))
		fresh := l.rows[:numberPlaces(direct, ids, uint32(t.count), l.rows)]
		start := len(t.tuples)
		t.setCount(t.count + len(fresh))
		tuples := t.tuples[start:]
		for w, xs := range in {
			for i, row := range fresh {
				tuples[i*width+w] = xs[from+int(row)]
			}
		}
	}
}

func touchPlaces(direct, places []uint32) (sum uint64) {
	for _, at := range places {
		sum += uint64(direct[at])
	}
	return sum
}

// numberPlaces gives empty places the numbers after count. It lists the rows that had them in fresh, and counts those.
func numberPlaces(direct, ids []uint32, count uint32, fresh []int32) (added uint32) {
	for i, at := range ids {
		id := direct[at]
		if id == 0 {
			fresh[added] = int32(i)
			added++
			id = count + added
			direct[at] = id
		}
		ids[i] = id - 1
	}
	return added
}

// canFind reports whether find may be used. An ascending table has no need to look back.
func (t *wordTable) canFind() bool { return t.consecutive || t.direct != nil || t.index.groups != nil }

// find is add for a table that no longer changes: a tuple that it lacks is absent.
func (t *wordTable) find(l *lookup, in [][]int64, n int) []uint32 {
	l.ids = sized(l.ids, n)
	ids := l.ids
	switch {
	case t.consecutive:
		first, count := t.words[0].base, uint64(t.count)
		for i, x := range in[0][:len(ids)] {
			ids[i] = uint32(x-first) | uint32(-bit(uint64(x-first) >= count))
		}
	case t.direct != nil:
		t.place(ids, in)
		direct, last := t.direct, uint32(len(t.direct)-1)
		for i, at := range ids {
			ids[i] = direct[min(at, last)] - 1
		}
	default:
		t.lookUpHashed(l, in, false)
	}
	return ids
}

// place works out each tuple's entry in the direct array, and reports whether all have one.
func (t *wordTable) place(at []uint32, in [][]int64) bool {
	if len(t.words) == 0 {
		clear(at)
	}
	var all uint32
	for w := range t.words {
		base, span, stride := t.words[w].base, t.words[w].span, t.words[w].stride
		xs := in[w][:len(at)]
		if w == 0 {
			for i, x := range xs {
				p := uint32(x - base)
				if uint64(x-base) >= span {
					p = outside
				}
				at[i] = p
				all |= p
			}
			continue
		}
		for i, x := range xs {
			p := at[i] + uint32(x-base)*stride
			if uint64(x-base) >= span {
				p = outside
			}
			at[i] = p
			all |= p
		}
	}
	return all < outside
}

// rebuild makes room for n more tuples.
func (t *wordTable) rebuild(l *lookup, in [][]int64, n int) {
	size, fits := t.fitRanges(in, n)
	t.dropIndex()
	// A table that gets its rows all at once is mostly a join's, in which most are new.
	t.tuples = recycle.Int64s.Resize(t.tuples, len(t.tuples)+n*len(t.words))[:len(t.tuples)]
	if fits {
		t.direct = recycle.Uint32s.Take(int(size + 1))
		clear(t.direct)
	} else {
		t.index.reset(2*t.count + n)
	}
	stored := make([][]int64, len(t.words))
	buffers := make([][]int64, len(t.words))
	for from := 0; from < t.count; from += lookupRows {
		rows := min(lookupRows, t.count-from)
		for w := range stored {
			stored[w] = t.values(&buffers[w], w, from, from+rows)
		}
		if !fits {
			t.index.putAll(l, hashWords(l, stored, rows), from+1)
			continue
		}
		l.guesses = sized(l.guesses, rows)
		t.place(l.guesses, stored)
		for i, at := range l.guesses {
			t.direct[at] = uint32(from + i + 1)
		}
	}
}

// fitRanges lays out a direct array for the stored tuples and n more, unless it would be too sparse.
func (t *wordTable) fitRanges(in [][]int64, n int) (size uint64, fits bool) {
	tuples := uint64(t.count + n)
	limit := min(max(1<<12, min(64*tuples, 1<<22), 12*tuples), 1<<28)
	// The new tuples alone mostly tell that it would.
	lows, highs := make([]int64, len(in)), make([]int64, len(in))
	size = 1
	for i, xs := range in {
		lows[i], highs[i] = vector.Extremes(xs[:n])
		size *= min(uint64(highs[i]-lows[i]), limit) + 1
		if size > limit {
			return 0, false
		}
	}
	size = 1
	for i := range t.words {
		w := &t.words[i]
		low, high := lows[i], highs[i]
		for at := len(t.words) + i; at < len(t.tuples); at += len(t.words) {
			low, high = min(low, t.tuples[at]), max(high, t.tuples[at])
		}
		width := uint64(high - low)
		if width >= limit {
			return 0, false
		}
		// A range that has grown will grow again. Room beyond the ends of int64 wraps around harmlessly.
		below, above := width/64, width/64
		if t.direct != nil && uint64(low-w.base) >= w.span {
			below = width / 2
		}
		if t.direct != nil && uint64(high-w.base) >= w.span {
			above = width
		}
		w.base = low - int64(below)
		w.span = below + width + above + 1
		w.stride = uint32(size)
		size *= w.span
		if size > limit {
			return 0, false
		}
	}
	return size, true
}
