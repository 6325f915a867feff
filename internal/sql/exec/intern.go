package exec

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"unsafe"

	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/sql/function"
)

// textTable numbers strings, and NULL, in the order in which it first meets them. It keeps its own copies.
type textTable struct {
	// keys has a blank one first, so that the index's numbers are positions.
	keys  []textKey
	index hashIndex
	// arenas have the long strings, and never move.
	arenas     [][]byte
	arenaBytes int64
	// null is NULL's number, or -1.
	null int64
}

// textKey is a short string's bytes, with its length in the last.
// For a long string, head has its length and half of its hash, and tail its arena and where it starts there.
type textKey struct{ head, tail uint64 }

const (
	longestShortText = 15
	// These stand in place of a short string's length.
	longText = 0x80 << 56
	nullText = 0x40 << 56

	largestArena = 1 << 20
)

var (
	textSeed = maphash.MakeSeed()
	textKeys recycle.Pool[textKey]
)

func newTextTable() *textTable { return &textTable{keys: []textKey{{}}, null: -1} }

func (t *textTable) count() int { return len(t.keys) - 1 }

func (t *textTable) bytes() int64 { return t.arenaBytes + t.index.bytes() + 16*int64(cap(t.keys)) }

func (t *textTable) release() {
	t.index.release()
	textKeys.Give(t.keys)
	t.keys = nil
}

func (k textKey) isLong() bool { return k.tail >= longText }

func (k textKey) hash() uint64 {
	if k.isLong() {
		k.tail = 0
	}
	return finishHash(stir(stir(seed, k.head), k.tail))
}

// setKeys gives each string its key, though a long one has no place yet.
func setKeys(keys []textKey, texts []string) {
	keys = keys[:len(texts)]
	for i, s := range texts {
		b := unsafe.Slice(unsafe.StringData(s), len(s))
		n := uint(len(s))
		key := textKey{tail: uint64(n) << 56}
		// Each case reads both ends, which may overlap.
		switch {
		case n > longestShortText:
			key = textKey{head: maphash.String(textSeed, s)<<32 | uint64(min(n, math.MaxUint32)), tail: longText}
		case n >= 8:
			key.head = binary.LittleEndian.Uint64(b)
			key.tail |= binary.LittleEndian.Uint64(b[n-8:]) >> 8 >> (8 * (15 - n) & 63)
		case n >= 4:
			key.head = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<(8*(n-4)&63)
		case n > 0:
			key.head = uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)&63) | uint64(b[n-1])<<(8*(n-1)&63)
		}
		keys[i] = key
	}
}

func (t *textTable) long(k textKey) string {
	b := t.arenas[uint32(k.tail>>24)][k.tail&(1<<24-1):]
	// A string that is longer than its key can say fills an arena.
	if n := uint32(k.head); n < math.MaxUint32 {
		b = b[:n]
	}
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// strings returns the strings by their numbers, with "" for NULL. They outlast the table.
func (t *textTable) strings() []string {
	size := 0
	for _, k := range t.keys {
		size += int(k.tail >> 56 & longestShortText)
	}
	shorts := make([]byte, size+16)
	all := make([]string, t.count())
	for i, k := range t.keys[1:] {
		if k.isLong() {
			all[i] = t.long(k)
			continue
		}
		n := k.tail >> 56 & longestShortText
		binary.LittleEndian.PutUint64(shorts, k.head)
		binary.LittleEndian.PutUint64(shorts[8:], k.tail)
		all[i] = unsafe.String(&shorts[0], n)
		shorts = shorts[n:]
	}
	return all
}

// textLookup is a [lookup] with room for strings' keys.
type textLookup struct {
	lookup
	keys, known []textKey
	long        []int32
}

// number sets out to the numbers of some strings, of which nulls is empty or marks each NULL.
// A new string is added, or else gets -1.
func (t *textTable) number(l *textLookup, out []int64, texts []string, nulls []bool, add bool) {
	for from := 0; from < len(texts); from += lookupRows {
		part := texts[from:min(from+lookupRows, len(texts))]
		if add && !t.index.hasRoom(t.count()+len(part)) {
			// If most so far were new, so will be most of the rest.
			t.grow(l, max(len(part), (len(texts)-from)*bit(from >= pieceRows && 2*t.count() > from)))
		}
		l.touched = function.Touch(part)
		l.keys = sized(l.keys, len(part))
		setKeys(l.keys, part)
		for i := 0; len(nulls) > 0 && i < len(part); i++ {
			if nulls[from+i] {
				l.keys[i] = textKey{tail: nullText}
			}
		}
		l.guesses = sized(l.guesses, len(part))
		t.index.guess(&l.lookup, l.guesses, l.hashKeys(l.keys))
		t.check(l, part)
		t.settle(l, part, add)
		for i, number := range l.guesses {
			out[from+i] = int64(number) - 1
		}
	}
}

func (l *textLookup) hashKeys(keys []textKey) []uint64 {
	l.hashes = sized(l.hashes, len(keys))
	hashes := l.hashes[:len(keys)]
	for i, k := range keys {
		hashes[i] = k.hash()
	}
	return hashes
}

// check compares the guesses with the strings.
func (t *textTable) check(l *textLookup, texts []string) {
	l.errors = sized(l.errors, len(texts))
	l.long = sized(l.long, len(texts))
	errors, long, keys, stored := l.errors, l.long, l.keys[:len(texts)], t.keys
	// A loop that only copies has many cache misses under way at once.
	l.known = sized(l.known, len(texts))
	guessed := l.known[:len(texts)]
	for i, guess := range l.guesses[:len(texts)] {
		guessed[i] = stored[guess]
	}
	n := 0
	for i, known := range guessed {
		key := keys[i]
		// Where a long string lies is no part of it.
		place := uint64(int64(known.tail)>>63) >> 8
		errors[i] = known.head ^ key.head | (known.tail^key.tail)&^place
		long[n] = int32(i)
		n += bit(errors[i] == 0) & bit(key.isLong())
	}
	var touched uint64
	for _, row := range long[:n] {
		s := t.long(guessed[row])
		touched += uint64(s[0]) + uint64(s[len(s)/2]) + uint64(s[len(s)-1])
	}
	l.touched = touched
	for _, row := range long[:n] {
		errors[row] = uint64(bit(t.long(guessed[row]) != texts[row]))
	}
}

// settle puts right the guesses that are wrong.
func (t *textTable) settle(l *textLookup, texts []string, add bool) {
	for _, row := range l.unsettled(l.guesses, add) {
		key := l.keys[row]
		number, free := t.index.search(l.hashes[row], func(number uint32) bool {
			known := t.keys[number]
			return known == key && !key.isLong() || known.head == key.head && known.isLong() && key.isLong() && t.long(known) == texts[row]
		})
		if number == 0 && add {
			number = t.insert(key, texts[row])
			free.put(l.hashes[row], number)
		}
		l.guesses[row] = number
	}
}

func (t *textTable) insert(key textKey, s string) uint32 {
	if key.isLong() {
		key.tail |= t.keep(s)
	} else if key.tail == nullText {
		t.null = int64(t.count())
	}
	t.keys = append(t.keys, key)
	return uint32(t.count())
}

// keep copies a long string, and returns its place.
func (t *textTable) keep(s string) uint64 {
	last := len(t.arenas) - 1
	if last < 0 || cap(t.arenas[last])-len(t.arenas[last]) < len(s) {
		size := max(len(s), int(min(t.arenaBytes, largestArena)), 64)
		t.arenas = append(t.arenas, make([]byte, 0, size))
		t.arenaBytes += int64(size)
		last++
	}
	start := len(t.arenas[last])
	t.arenas[last] = append(t.arenas[last], s...)
	return uint64(last)<<24 | uint64(start)
}

// grow makes room for n more strings.
func (t *textTable) grow(l *textLookup, n int) {
	t.index.reset(2*t.count() + n)
	t.keys = textKeys.Resize(t.keys, mostInGroup*len(t.index.groups)+1)[:len(t.keys)]
	for from := 1; from < len(t.keys); from += lookupRows {
		t.index.putAll(&l.lookup, l.hashKeys(t.keys[from:min(from+lookupRows, len(t.keys))]), from)
	}
}
