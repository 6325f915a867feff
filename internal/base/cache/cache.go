// Package cache keeps immutable things in memory that it borrows from a [memory.Pool].
//
// It has two parts. Get serves the small things that planning needs: manifests, footers and deletes. They are always
// kept, at the expense of older ones. Decoded columns have the rest of the room, and once that is full a newcomer has to
// earn its place (see Admits), so that a scan larger than the cache leaves it as it was.
//
// A key must hold all that its value depends on, and keys of different Go types never meet. Values are shared between
// goroutines and must not be changed.
package cache

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/memory"
)

// entryBytes is what an entry costs beside its value: the key, the map's node and the bookkeeping.
const entryBytes = 256

// Cache is safe for concurrent use, and a hit takes no lock. A nil *Cache keeps nothing.
type Cache struct {
	entries sync.Map     // key to *entry
	clock   atomic.Int64 // advances on misses only, so that hits do not contend
	seed    maphash.Seed

	// The most that columns, metadata and both may take, when the loan has room.
	columnBytes, metadataBytes, totalBytes int64
	loan                                   *memory.Loan

	hits, misses atomic.Int64

	mu                sync.Mutex
	closed            bool
	loading           map[any]*flight
	metadata, columns pool
	ghosts            ghosts
	// first is the first statement that read a column, and reused is set once another has.
	first  *memory.Account
	reused bool
}

// flight is a load under way.
type flight struct {
	done  chan struct{}
	value any
	err   error
	retry bool // the loader was cancelled or panicked, which says nothing about the key
}

// Get returns the value under key, loading it if need be. load returns the value and its size in memory. It runs once
// however many callers want the key; its error is not kept, and one caller's cancellation does not fail another.
func Get[K comparable, V any](ctx context.Context, c *Cache, key K, load func(context.Context) (V, int64, error)) (V, error) {
	return get(ctx, c, key, false, load)
}

// GetColumn is Get for decoded column data. Ask Admits first.
func GetColumn[K comparable, V any](ctx context.Context, c *Cache, key K, load func(context.Context) (V, int64, error)) (V, error) {
	return get(ctx, c, key, true, load)
}

// Find returns the value under key if it is there.
func Find[V any, K comparable](c *Cache, key K) (v V, ok bool) {
	if c == nil {
		return v, false
	}
	found, ok := c.entries.Load(key)
	if !ok {
		return v, false
	}
	c.hits.Add(1)
	e := found.(*entry)
	e.touch(c.clock.Load())
	v, _ = e.value.(V) // a nil interface value stays nil
	return v, true
}

// KeepsColumns reports whether the cache has any room for decoded columns.
func (c *Cache) KeepsColumns() bool { return c != nil && c.columnBytes > 0 }

// Lookups counts the values that were found, and those that were loaded.
func (c *Cache) Lookups() (hits, misses int64) { return c.hits.Load(), c.misses.Load() }

// Bytes is the size of all that the cache holds.
func (c *Cache) Bytes() int64 {
	if c == nil {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.metadata.bytes + c.columns.bytes
}

func get[K comparable, V any](ctx context.Context, c *Cache, key K, column bool, load func(context.Context) (V, int64, error)) (V, error) {
	if c == nil {
		v, _, err := load(ctx)
		return v, err
	}
	for {
		if v, ok := Find[V](c, key); ok {
			return v, nil
		}
		f, first := c.join(key)
		switch {
		case f == nil:
			continue
		case first:
			return lead(ctx, c, key, column, f, load)
		}
		select {
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		case <-f.done:
		}
		if !f.retry {
			v, _ := f.value.(V)
			return v, f.err
		}
	}
}

// join returns the flight for key and whether the caller must run it, or nil if the value has just arrived.
func (c *Cache) join(key any) (f *flight, first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.entries.Load(key); ok {
		return nil, false
	}
	if f := c.loading[key]; f != nil {
		return f, false
	}
	f = &flight{done: make(chan struct{}), retry: true}
	c.loading[key] = f
	return f, true
}

// lead runs the load on the caller's goroutine, so that nothing outlives the call.
func lead[V any](ctx context.Context, c *Cache, key any, column bool, f *flight, load func(context.Context) (V, int64, error)) (V, error) {
	var bytes int64
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.loading, key)
		if !f.retry && f.err == nil {
			c.insert(&entry{key: key, value: f.value, bytes: max(bytes, 0) + entryBytes}, column)
		}
		close(f.done)
	}()
	c.misses.Add(1)
	v, bytes, err := load(ctx)
	f.value, f.err = v, err
	f.retry = err != nil && (ctx.Err() != nil || errors.Is(err, context.Canceled))
	return v, err
}
