package parquet

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/icelite/icelite/internal/base/cache"
)

// keptRanges lists the stored bytes of a remote file that the cache may have. A scan fetches every page that it might
// need and decodes only those that its filter reaches, so without these it would fetch the others each time it ran.
type keptRanges struct {
	mu     sync.Mutex
	ranges []Range
}

type keptKey struct {
	file uint64
	Range
}

// keep offers a window's bytes to the cache.
func (f *File) keep(w *window) {
	key := keptKey{f.id, w.Range}
	if len(w.data) == 0 || w.err != nil || f.recall(w.Range) != nil || !cache.Admits(f.cache, key, w.Length, f.reader()) {
		return
	}
	// This load neither waits nor fails.
	_, _ = cache.GetColumn(context.Background(), f.cache, key, func(context.Context) ([]byte, int64, error) {
		return slices.Clone(w.data), w.Length, nil
	})
	f.kept.mu.Lock()
	defer f.kept.mu.Unlock()
	f.kept.ranges = append(f.kept.ranges, w.Range)
}

// KeepTail offers the cache what was read with the footer, for a later Open.
func (f *File) KeepTail() { f.keep(&f.tail) }

// recall returns a filled window that holds r, if the cache has one.
func (f *File) recall(r Range) (found *window) {
	if !f.remote {
		return nil
	}
	f.kept.mu.Lock()
	defer f.kept.mu.Unlock()
	f.kept.ranges = slices.DeleteFunc(f.kept.ranges, func(kept Range) bool {
		if found != nil || r.Offset < kept.Offset || r.End() > kept.End() {
			return false
		}
		data, ok := cache.Find[[]byte](f.cache, keptKey{f.id, kept})
		if ok {
			found = &window{Range: kept, data: data, unused: math.MaxInt64}
		}
		return !ok
	})
	return found
}
