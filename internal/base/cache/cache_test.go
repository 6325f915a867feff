package cache_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/icelite/icelite/internal/base/memory"

	"github.com/icelite/icelite/internal/base/cache"
)

const mib = 1 << 20

func sized(bytes int64) func(context.Context) (int, int64, error) {
	return func(context.Context) (int, int64, error) { return 1, bytes, nil }
}

// scan reads the columns from..to of a mebibyte each, as a file reader does, and counts the hits.
func scan(t *testing.T, c *cache.Cache, from, to int) (hits int) {
	t.Helper()
	return scanAs(t, cache.Reader{}, c, from, to)
}

func scanAs(t *testing.T, by cache.Reader, c *cache.Cache, from, to int) (hits int) {
	t.Helper()
	for key := from; key < to; key++ {
		if _, ok := cache.Find[int](c, key); ok {
			hits++
		} else if cache.Admits(c, key, mib, by) {
			if _, err := cache.GetColumn(t.Context(), c, key, sized(mib)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return hits
}

func TestLoadsOnceUnderConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, release := cache.New(0), make(chan struct{})
		var loads atomic.Int32
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				v, err := cache.Get(t.Context(), c, "k", func(context.Context) (int, int64, error) {
					loads.Add(1)
					<-release
					return 7, 8, nil
				})
				if v != 7 || err != nil {
					t.Errorf("got %d, %v", v, err)
				}
			})
		}
		synctest.Wait()
		close(release)
		wg.Wait()
		if loads.Load() != 1 {
			t.Errorf("%d loads", loads.Load())
		}
	})
}

func TestCancelledLoaderDoesNotFailAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cache.New(0)
		ctx, cancel := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		wg.Go(func() {
			_, err := cache.Get(ctx, c, "k", func(ctx context.Context) (int, int64, error) {
				<-ctx.Done()
				return 0, 0, ctx.Err()
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("the cancelled caller got %v", err)
			}
		})
		synctest.Wait()
		wg.Go(func() {
			if v, err := cache.Get(t.Context(), c, "k", sized(1)); v != 1 || err != nil {
				t.Errorf("the other caller got %d, %v", v, err)
			}
		})
		synctest.Wait()
		cancel()
		wg.Wait()
	})
}

func TestFailuresAreNotKept(t *testing.T) {
	c, boom := cache.New(0), errors.New("boom")
	if _, err := cache.Get(t.Context(), c, "k", func(context.Context) (int, int64, error) { return 0, 0, boom }); !errors.Is(err, boom) {
		t.Fatalf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_, _ = cache.Get(t.Context(), c, "k", func(context.Context) (int, int64, error) { panic("boom") })
	}()
	if v, err := cache.Get(t.Context(), c, "k", sized(1)); v != 1 || err != nil {
		t.Fatalf("got %d, %v", v, err)
	}
}

func TestLargeScanLeavesColumnsAlone(t *testing.T) {
	c := cache.New(200 * mib)
	scan(t, c, 0, 100)
	scan(t, c, 1000, 5000)
	if hits := scan(t, c, 0, 100); hits != 100 {
		t.Errorf("%d of 100 columns survived", hits)
	}
	if c.Bytes() > 200*mib {
		t.Errorf("holds %d bytes", c.Bytes())
	}
}

func TestOnlyLocalFirstStatementHoldsBack(t *testing.T) {
	pool := memory.NewPool(1024 * mib)
	first := cache.Reader{Statement: pool.Open(memory.Disk{})}
	second := cache.Reader{Statement: pool.Open(memory.Disk{})}
	c := cache.New(200 * mib)
	scanAs(t, first, c, 0, 50)
	if c.Bytes() > mib {
		t.Errorf("a first scan left %d bytes", c.Bytes())
	}
	scanAs(t, first, c, 0, 50)
	if hits := scanAs(t, first, c, 0, 50); hits < 45 {
		t.Errorf("the third scan of one statement had %d hits of 50", hits)
	}
	scanAs(t, second, c, 100, 150)
	if hits := scanAs(t, second, c, 100, 150); hits != 50 {
		t.Errorf("a second statement left %d of 50 columns", hits)
	}
	c = cache.New(200 * mib)
	first.Remote = true
	scanAs(t, first, c, 0, 50)
	if hits := scanAs(t, second, c, 0, 50); hits != 50 {
		t.Errorf("a remote scan left %d of 50 columns", hits)
	}
}

func TestRepeatedScanThatDoesNotFitKeepsAPart(t *testing.T) {
	c := cache.New(200 * mib)
	for range 3 {
		scan(t, c, 0, 400)
	}
	if hits := scan(t, c, 0, 400); hits < 190 {
		t.Errorf("%d hits with room for 199", hits)
	}
}

func TestNewWorkDisplacesOld(t *testing.T) {
	c := cache.New(200 * mib)
	scan(t, c, 1000, 5000)
	scan(t, c, 0, 100)
	scan(t, c, 0, 100)
	if hits := scan(t, c, 0, 100); hits < 90 {
		t.Errorf("%d hits of 100", hits)
	}
}

func TestMetadataIsBoundedAndResistsAScan(t *testing.T) {
	c := cache.New(0)
	for _, keys := range []int{20, 20, 2000} {
		for key := range keys {
			if _, err := cache.Get(t.Context(), c, int64(key), sized(mib)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for key := range 20 {
		if _, ok := cache.Find[int](c, int64(key)); !ok {
			t.Errorf("entry %d was flushed", key)
		}
	}
	if c.Bytes() > 128*mib || scan(t, c, 0, 5)+scan(t, c, 0, 5) != 0 {
		t.Errorf("holds %d bytes, or columns", c.Bytes())
	}
}

func TestCacheGivesWayToStatements(t *testing.T) {
	pool := memory.NewPool(256 * mib)
	c := cache.Configured(pool, 0)
	if _, err := cache.Get(t.Context(), c, "manifest", sized(mib)); err != nil {
		t.Fatal(err)
	}
	scan(t, c, 0, 500)
	if got := pool.Stats().Cached; got != c.Bytes() || got < 120*mib || got > 128*mib {
		t.Errorf("the pool has lent %d MiB to a cache of %d", got/mib, c.Bytes()/mib)
	}
	account := pool.Open(memory.Disk{})
	defer account.Close()
	if err := account.Hold(t.Context(), 220*mib); err != nil {
		t.Fatal(err)
	}
	scan(t, c, 0, 500)
	if _, kept := cache.Find[int](c, "manifest"); !kept || c.Bytes() > 36*mib {
		t.Errorf("beside a large statement the cache has %d MiB; its manifest: %v", c.Bytes()/mib, kept)
	}
	c.Close()
	if got := pool.Stats().Cached; got != 0 {
		t.Errorf("a closed cache has %d bytes", got)
	}
}

func TestNilCacheKeepsNothing(t *testing.T) {
	if v, err := cache.Get(t.Context(), nil, "k", sized(1)); v != 1 || err != nil {
		t.Fatalf("got %d, %v", v, err)
	}
	if hits := scan(t, nil, 0, 5) + scan(t, nil, 0, 5); hits != 0 {
		t.Errorf("%d hits", hits)
	}
}

func TestHitDoesNotAllocate(t *testing.T) {
	type key struct {
		path   string
		offset int64
	}
	c, k, load := cache.New(0), key{t.Name(), 1 << 40}, sized(1)
	if n := testing.AllocsPerRun(10, func() { _, _ = cache.Get(t.Context(), c, k, load) }); n != 0 {
		t.Errorf("%v allocations a hit", n)
	}
}
