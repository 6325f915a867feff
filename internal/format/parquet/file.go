package parquet

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/base/memory"
	"github.com/icelite/icelite/internal/base/parallel"
	"github.com/icelite/icelite/storage"
)

// Location says where a file is, and tells it apart from others that had its path.
type Location struct {
	Path, Scope string
	// Size is only a hint.
	Size int64
}

// File is a file as one query reads it. Once its columns have been chosen, it is safe for concurrent use.
type File struct {
	*Footer
	// Plain says that the file is read for itself, and not as part of a table. No digit of a time is then dropped,
	// and an integer can be read as any number that holds it exactly.
	Plain bool

	store storage.Store
	cache *cache.Cache
	// account is that of the statement that reads the file.
	account *memory.Account
	path    string
	remote  bool
	// id stands for the file in the keys of its parts, which it keeps small and free of pointers.
	id uint64
	// tail is what was read with the footer, if that was not cached. It often has the page indexes, or a whole small file.
	tail window
	// early is what was read on a guess, at the same time.
	early  window
	kept   *keptRanges
	leaves []*column
}

type cachedFooter struct {
	*Footer
	id   uint64
	kept *keptRanges
}

var lastFileID atomic.Uint64

// Open reads a file's footer, unless c has it, and beside it the likely range, which may be empty.
func Open(ctx context.Context, store storage.Store, at Location, likely Range, c *cache.Cache) (*File, error) {
	f := &File{store: store, cache: c, account: memory.From(ctx), path: at.Path, remote: storage.IsRemote(at.Path)}
	footer, err := cache.Get(ctx, c, at, func(ctx context.Context) (cachedFooter, int64, error) {
		footer, err := f.readFooter(ctx, at.Size, likely)
		if err != nil {
			return cachedFooter{}, 0, err
		}
		return cachedFooter{footer, lastFileID.Add(1), &keptRanges{}}, footer.Bytes + int64(len(at.Path)), nil
	})
	f.Footer, f.id, f.kept = footer.Footer, footer.id, footer.kept
	return f, err
}

func (f *File) readFooter(ctx context.Context, sizeHint int64, likely Range) (*Footer, error) {
	// A second request to a remote store costs as much time as a mebibyte more in the first.
	guess := int64(32 << 10)
	if f.remote {
		if guess = min(max(sizeHint/128, 256<<10), 2<<20); sizeHint <= 1<<20 {
			guess = 1 << 20
		}
	}
	if likely.Length > 0 && likely.Offset < sizeHint-guess && likely.End() <= sizeHint {
		var fetching sync.WaitGroup
		defer fetching.Wait()
		fetching.Go(func() {
			// Whatever is needed of a failed guess is asked for again, and fails then if it must.
			if w := (window{Range: likely}); w.read(ctx, f) == nil {
				f.early = w
			}
		})
	}
	tail, size, err := f.store.ReadTail(parallel.WithSize(ctx, sizeHint), f.path, guess)
	if err != nil {
		return nil, errs.StoreError{Err: err}
	}
	n, err := footerSize(tail, size)
	if err != nil {
		return nil, err
	}
	f.tail = window{Range: Range{size - int64(len(tail)), int64(len(tail))}, data: tail}
	if n > int64(len(tail)) {
		whole := make([]byte, n)
		front := len(whole) - len(tail)
		copy(whole[front:], tail)
		if err := f.store.ReadAt(ctx, f.path, whole[:front], size-n); err != nil {
			return nil, errs.StoreError{Err: err}
		}
		tail, f.tail = whole, window{}
	}
	return parseFooter(tail, size)
}

func (f *File) reader() cache.Reader { return cache.Reader{Statement: f.account, Remote: f.remote} }
