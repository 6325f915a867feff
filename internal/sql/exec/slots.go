package exec

import (
	"math/bits"
	"math/rand/v2"

	"github.com/icelite/icelite/internal/base/recycle"
)

// hashIndex finds the numbers that may belong to a hash. They start at 1. The table that owns it keeps the keys.
//
// A table looks a batch up in steps: it guesses a number for every row, checks all the guesses, and then searches
// for the few rows that are left. The first two steps have no branches, so that their cache misses overlap.
type hashIndex struct{ groups []slotGroup }

// slotGroup fills from its first slot on. What finds it full goes to the next group.
type slotGroup struct {
	// tags has a byte of each slot's hash, or 0 for an empty slot.
	tags    uint64
	numbers [8]uint32
}

var slotGroups recycle.Pool[slotGroup]

// mostInGroup is the average at which so many groups are full that the index must grow.
const mostInGroup = 6

// seed keeps a file's values from being chosen to collide. Keys' numbers do not depend on it.
var seed = rand.Uint64()

// stir adds a word to an unfinished hash.
func stir(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func finishHash(hash uint64) uint64 {
	hi, lo := bits.Mul64(hash, 0xd6e8feb86659fd93)
	return hi ^ lo
}

func mix(x uint64) uint64 { return finishHash(stir(seed, x)) }

func (x *hashIndex) bytes() int64 { return 40 * int64(cap(x.groups)) }

func (x *hashIndex) hasRoom(keys int) bool { return keys <= mostInGroup*len(x.groups) }

// reset empties the index, and makes room for so many keys and more.
func (x *hashIndex) reset(keys int) {
	x.release()
	x.groups = slotGroups.Take(keys/(mostInGroup-2) + 1)
	// Even new memory is cleared: a page that is read before it is written takes two faults.
	clear(x.groups)
}

func (x *hashIndex) release() {
	slotGroups.Give(x.groups)
	x.groups = nil
}

func tagOf(hash uint64) uint64 { return max(hash&0xff, 1) }

// slotsTagged sets the top bit of each byte of tags that is tag.
func slotsTagged(tags, tag uint64) uint64 {
	const eachByte = 0x0101010101010101
	const lowBits = 0x7f * eachByte
	x := tags ^ tag*eachByte
	return ^(x&lowBits + lowBits | x | lowBits)
}

func firstSlot(slots uint64) int { return bits.TrailingZeros64(slots) >> 3 & 7 }

func home(hash uint64, groups int) int {
	at, _ := bits.Mul64(hash, uint64(groups))
	return int(at)
}

// cachedGroups is how many groups stay in the CPU's cache beside a batch.
const cachedGroups = 1 << 13

// touch loads the hashes' groups. The fewer instructions wait for a load, the more loads the CPU has under way.
func (x *hashIndex) touch(l *lookup, hashes []uint64) {
	groups := x.groups
	if len(groups) <= cachedGroups {
		return
	}
	var touched uint64
	for _, hash := range hashes {
		g := &groups[home(hash, len(groups))]
		touched += g.tags + uint64(g.numbers[7])
	}
	l.touched = touched
}

// guess sets each number to the likeliest one for its hash. It is 0 only if the index lacks the hash.
func (x *hashIndex) guess(l *lookup, numbers []uint32, hashes []uint64) {
	x.touch(l, hashes)
	const lastSlot = 1 << 63 // is empty unless the group is full
	groups := x.groups
	numbers = numbers[:len(hashes)]
	for i, hash := range hashes {
		g := &groups[home(hash, len(groups))]
		numbers[i] = g.numbers[firstSlot(slotsTagged(g.tags, tagOf(hash))|lastSlot)]
	}
}

// search returns the number for which isKey holds, or else 0 and the group in which the hash belongs.
func (x *hashIndex) search(hash uint64, isKey func(number uint32) bool) (uint32, *slotGroup) {
	for at := home(hash, len(x.groups)); ; at++ {
		if at == len(x.groups) {
			at = 0
		}
		g := &x.groups[at]
		for slots := slotsTagged(g.tags, tagOf(hash)); slots != 0; slots &= slots - 1 {
			if number := g.numbers[firstSlot(slots)]; isKey(number) {
				return number, nil
			}
		}
		if !g.isFull() {
			return 0, g
		}
	}
}

func (g *slotGroup) isFull() bool { return g.tags>>56 != 0 }

func (g *slotGroup) put(hash uint64, number uint32) {
	slot := firstSlot(slotsTagged(g.tags, 0))
	g.tags |= tagOf(hash) << (8 * slot)
	g.numbers[slot] = number
}

// putAll adds keys that are not there, with the numbers from first on.
func (x *hashIndex) putAll(l *lookup, hashes []uint64, first int) {
	x.touch(l, hashes)
	groups := x.groups
	for i, hash := range hashes {
		at := home(hash, len(groups))
		for groups[at].isFull() {
			at = (at + 1) % len(groups)
		}
		groups[at].put(hash, uint32(first+i))
	}
}

// lookupRows is how many rows go through the steps together. The memory that they touch stays in the CPU's cache meanwhile.
const lookupRows = 1024

// lookup is the scratch space of one goroutine that uses a table.
type lookup struct {
	ids, guesses []uint32
	hashes       []uint64
	// errors is not 0 for a row whose guess is wrong.
	errors []uint64
	rows   []int32
	// part is the words of the rows at hand. firsts has them if their runs were shortened.
	part   [][]int64
	firsts []int64
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched uint64
}

// unsettled returns the rows that need a search. Those that the index lacks do only if they are to be added.
func (l *lookup) unsettled(guesses []uint32, add bool) []int32 {
	l.rows = sized(l.rows, len(guesses))
	rows, errors := l.rows, l.errors[:len(guesses)]
	adding := bit(add)
	n := 0
	for i, guess := range guesses {
		rows[n] = int32(i)
		lacks := bit(guess == 0)
		n += lacks&adding | bit(errors[i] != 0)&^lacks
	}
	return rows[:n]
}
