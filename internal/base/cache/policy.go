package cache

import (
	"cmp"
	"hash/maphash"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/memory"
)

const (
	sampleSize = 16      // entries compared to choose a victim
	ghostCount = 1 << 16 // refused keys that are remembered, at least
	// unprovenBytes is how far a cache fills with columns that were wanted only once, however large its pool is.
	unprovenBytes = 512 << 20
	// firstBytes stands in for it while only one statement has read columns, and those from local files.
	// Many programs run no second statement, and keeping a column costs about as much as decoding it.
	firstBytes = 1 << 20
)

type entry struct {
	key, value any
	bytes      int64
	used       atomic.Int64 // the clock at its last use
	reused     atomic.Bool
}

// touch writes only what has changed: readers on other cores then keep their copy of the entry.
func (e *entry) touch(now int64) {
	if e.used.Load() != now {
		e.used.Store(now)
	}
	if !e.reused.Load() {
		e.reused.Store(true)
	}
}

// ghosts records, by the hashes of their keys, when columns that the cache refused were last wanted.
type ghosts struct{ recent, older map[uint64]int64 }

// note returns the time before now, or 0.
func (g *ghosts) note(hash uint64, now int64) int64 {
	before := cmp.Or(g.recent[hash], g.older[hash])
	if g.recent == nil || len(g.recent) == ghostCount {
		g.recent, g.older = map[uint64]int64{}, g.recent
	}
	g.recent[hash] = now
	return before
}

// pool is a set of entries that compete for room.
type pool struct {
	entries []*entry
	bytes   int64
	hand    int // where the next sample starts
}

// victim returns the index of the least recently used entry of a sample. Where the sample has several that were never
// used again it is the oldest of those, so that a stream of things used once mostly displaces its own kind.
func (p *pool) victim() int {
	oldest, oldestOnce, once := -1, -1, 0
	older := func(i, than int) bool { return than < 0 || p.entries[i].used.Load() < p.entries[than].used.Load() }
	stride := max(len(p.entries)/sampleSize, 1)
	for n := range min(sampleSize, len(p.entries)) {
		i := (p.hand + n*stride) % len(p.entries)
		if older(i, oldest) {
			oldest = i
		}
		if !p.entries[i].reused.Load() {
			once++
			if older(i, oldestOnce) {
				oldestOnce = i
			}
		}
	}
	if once > sampleSize/8 {
		return oldestOnce
	}
	return oldest
}

// Reader is who wants a column.
type Reader struct {
	Statement *memory.Account
	// Remote is set if wanting the column again would take a request.
	Remote bool
}

// unprovenRoom is how far the cache fills with columns that nobody wanted before this reader.
func (c *Cache) unprovenRoom(by Reader) int64 {
	if c.first == nil {
		c.first = by.Statement
	}
	c.reused = c.reused || by.Statement != c.first
	if c.reused || by.Remote || by.Statement == nil {
		return unprovenBytes
	}
	return firstBytes
}

// Admits reports whether a decoded column of about that size is worth keeping, so that the caller can spare itself the
// work of compacting one that is not. While the cache is small the answer is yes. After that it is yes only for a key
// that was wanted before, and more lately than any entry that it would displace. A scan that runs once therefore evicts nothing,
// and one that is repeated but does not fit keeps a stable part of itself.
func Admits[K comparable](c *Cache, key K, bytes int64, by Reader) bool {
	if !c.KeepsColumns() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	room := c.columnRoom()
	after := c.columns.bytes + bytes + entryBytes
	if after <= min(room, c.unprovenRoom(by)) {
		return true
	}
	if bytes+entryBytes > room {
		return false
	}
	before := c.ghosts.note(maphash.Comparable(c.seed, key), c.clock.Add(1))
	if after <= room {
		return before > 0
	}
	c.columns.hand++
	return before > 0 && c.columns.entries[c.columns.victim()].used.Load() < before
}

func (c *Cache) insert(e *entry, column bool) {
	p, room := &c.metadata, c.metadataBytes
	if column {
		p, room = &c.columns, c.columnRoom()
	}
	if e.bytes > room || c.closed {
		return
	}
	c.shrink(p, room-e.bytes)
	e.used.Store(c.clock.Add(1))
	p.entries = append(p.entries, e)
	p.bytes += e.bytes
	c.loan.Add(e.bytes)
	c.entries.Store(e.key, e)
	c.shrink(&c.columns, c.columnRoom())
}

func (c *Cache) shrink(p *pool, bytes int64) {
	for p.bytes > max(bytes, 0) {
		i, last := p.victim(), len(p.entries)-1
		c.entries.Delete(p.entries[i].key)
		p.bytes -= p.entries[i].bytes
		c.loan.Add(-p.entries[i].bytes)
		p.entries[i], p.entries[last] = p.entries[last], nil
		p.entries = p.entries[:last]
		p.hand++
	}
}
