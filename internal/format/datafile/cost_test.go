package datafile_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/base/parallel"
	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/format/datafile"
)

type sale struct {
	Key      int64  `parquet:"key,id(1),plain"`
	Day      int32  `parquet:"day,id(2),dict"`
	Quantity int64  `parquet:"quantity,id(3),dict"`
	Price    int64  `parquet:"price,id(4),plain"`
	Region   string `parquet:"region,id(5),dict"`
}

const saleRows = 1_500_000

var (
	saleSchema = []types.Field{field(1, "key", "long"), field(2, "day", "int"), field(3, "quantity", "long"), field(4, "price", "long"), field(5, "region", "string")}
	// sales is sorted by key, in a large row group and a small one.
	sales = sync.OnceValue(func() []byte {
		r, rows := rand.New(rand.NewPCG(3, 3)), make([]sale, saleRows)
		for i := range rows {
			rows[i] = sale{int64(i), int32(8000 + r.IntN(2500)), r.Int64N(50), r.Int64N(1e7), []string{"north", "south", "east"}[r.IntN(3)]}
		}
		return writeItems(rows, parquet.MaxRowsPerRowGroup(1_400_000), parquet.Compression(&parquet.Zstd), parquet.PageBufferSize(160_000))
	})
)

func lookup(key int) *datafile.Read {
	return readOf(saleSchema, where(saleSchema[0], expr.Eq, strconv.Itoa(key)))
}

func count(tb testing.TB, f datafile.File, r *datafile.Read) (rows int) {
	for _, split := range must(datafile.Splits(tb.Context(), f, r)) {
		must(0, split.Read(tb.Context(), func(b *vector.Batch) error { rows += b.Len; return nil }))
	}
	return rows
}

func TestLookupReadsOnePageOfEachColumn(t *testing.T) {
	for path, mostRequests := range map[string]int64{"/local": 16, remotePath: 10} {
		f, r := fileOf(sales()), lookup(777_777)
		f.Path = path
		rows, stats, store := count(t, f, r), &r.Env.Stats, f.Store.(*memory)
		if rows != 1 || stats.RowGroups.Read.Load() != 1 || stats.RowGroups.Skipped.Load() != 1 || stats.Pages.Read.Load() != 5 || stats.Pages.Skipped.Load() < 50 {
			t.Errorf("%s: %d rows from %d pages", path, rows, stats.Pages.Read.Load())
		}
		if store.requests.Load() > mostRequests || store.bytes.Load() > 1<<20 {
			t.Errorf("%s: %d requests for %d bytes", path, store.requests.Load(), store.bytes.Load())
		}
	}
	r := lookup(777_777)
	if r.Env.NoPruning = true; count(t, fileOf(sales()), r) != 1 || r.Env.Stats.RowGroups.Skipped.Load() != 0 || r.Env.Stats.Pages.Read.Load() < 50 {
		t.Errorf("without pruning it read %d pages", r.Env.Stats.Pages.Read.Load())
	}
}

func TestCachedPagesPruneWithoutAnIndex(t *testing.T) {
	f := fileOf(withoutPageIndex(sales()))
	f.Cache = cache.New(1 << 30)
	count(t, f, lookup(1))
	if r := lookup(777_777); count(t, f, r) != 1 || r.Env.Stats.Pages.Read.Load() != 5 {
		t.Errorf("it read %d pages", r.Env.Stats.Pages.Read.Load())
	}
}

func TestRemoteScanFetchesEachByteOnce(t *testing.T) {
	for _, data := range [][]byte{sales(), withoutPageIndex(sales())} {
		f := fileOf(data)
		f.Path = remotePath
		rows, store := count(t, f, readOf(saleSchema, nil)), f.Store.(*memory)
		if rows != saleRows || store.requests.Load() > 20 || store.bytes.Load() > f.Size*5/4 {
			t.Errorf("%d rows by %d requests for %d of %d bytes", rows, store.requests.Load(), store.bytes.Load(), f.Size)
		}
	}
}

func TestSplitsFetchedAheadMakeNoRequest(t *testing.T) {
	for _, data := range [][]byte{sales(), withoutPageIndex(sales())} {
		f, rows := fileOf(data), 0
		f.Path = remotePath
		var splits []rowsource.Split
		for split, err := range datafile.Prefetch(t.Context(), parallel.Slice(must(datafile.Splits(t.Context(), f, readOf(saleSchema, nil))))) {
			splits = append(splits, must(split, err))
		}
		f.Store.(*memory).data = nil
		for _, split := range splits {
			must(0, split.Read(t.Context(), func(b *vector.Batch) error { rows += b.Len; return nil }))
		}
		if rows != saleRows {
			t.Errorf("%d rows", rows)
		}
	}
}

func TestProbeThatTightensPrunesLaterSplits(t *testing.T) {
	cutoff := int64(saleRows)
	probe := &expr.Expr{
		Op: expr.Probe, Type: types.Of(types.Boolean), Args: []*expr.Expr{ref(saleSchema[0])},
		Test:    new(func(_ []*vector.Vector, out []int32) []int32 { return out }),
		MayPass: func(lowest, _ types.Value, _, _ bool) bool { return lowest.Int < cutoff },
	}
	r := readOf(saleSchema, probe)
	splits := must(datafile.Splits(t.Context(), fileOf(sales()), r))
	cutoff = 10
	for _, split := range splits {
		must(0, split.Read(t.Context(), nil))
	}
	if pages := r.Env.Stats.Pages.Read.Load(); pages != 1 {
		t.Errorf("it read %d pages", pages)
	}
}

func TestWarmScanReadsNothingAndIsCompact(t *testing.T) {
	f, r := fileOf(sales()), readOf(saleSchema, where(saleSchema[2], expr.Lt, "25"))
	f.Path, f.Cache = remotePath, cache.New(1<<30)
	rows := count(t, f, r)
	f.Store = &memory{}
	if again := count(t, f, r); again != rows || f.Cache.Bytes() > 10*saleRows {
		t.Errorf("%d rows then %d, in %d bytes", rows, again, f.Cache.Bytes())
	}
	if n := testing.AllocsPerRun(3, func() { count(t, f, r) }); n > saleRows/vector.BatchRows/2 {
		t.Errorf("%v allocations", n)
	}
}

func TestCountingDecodesNothing(t *testing.T) {
	f, r := fileOf(sales()), readOf(saleSchema, where(saleSchema[0], expr.Ge, "0"), []int{}...)
	r.Deleted = roaring64.BitmapOf(3, 1_450_000, 9_000_000)
	splits, total := must(datafile.Splits(t.Context(), f, r)), int64(0)
	for _, split := range splits {
		if n, known := split.Count(); known {
			total += n
		}
	}
	if requests := f.Store.(*memory).requests.Load(); total != saleRows-2 || requests != 1 || r.Env.Stats.DeletedRows.Load() != 2 {
		t.Errorf("counted %d by %d requests", total, requests)
	}
	if len(splits) < 4 {
		t.Errorf("a large row group was not divided: %d splits", len(splits))
	}
}

func BenchmarkScan(b *testing.B) {
	deleted := roaring64.New()
	for i := 0; i < saleRows; i += 97 {
		deleted.AddInt(i)
	}
	withDeletes := readOf(saleSchema, nil)
	withDeletes.Deleted = deleted
	selective := call(expr.And, where(saleSchema[1], expr.Ge, "9000"), where(saleSchema[1], expr.Lt, "9365"), where(saleSchema[2], expr.Lt, "6"))
	for _, c := range []struct {
		name string
		read *datafile.Read
	}{{"all", readOf(saleSchema, nil)}, {"deletes", withDeletes}, {"selective", readOf(saleSchema, selective, 4)}, {"lookup", lookup(777_777)}} {
		for _, bytes := range []int64{0, 512 << 20} {
			b.Run(fmt.Sprintf("%s/cache=%dMiB", c.name, bytes>>20), func(b *testing.B) {
				f := fileOf(sales())
				f.Cache = cache.New(bytes)
				count(b, f, c.read)
				b.ReportAllocs()
				for b.Loop() {
					count(b, f, c.read)
				}
			})
		}
	}
}

func BenchmarkWideFile(b *testing.B) {
	for _, width := range []int{100, 1000, 10_000} {
		columns, schema := make([]node, width), make([]types.Field, width)
		for i := range width {
			name := "c" + strconv.Itoa(i)
			columns[i], schema[i] = leaf(required, name, int32(i+1), format.Int32, page("", "", 1, 2, 3)), field(i+1, name, "int")
		}
		f, r := fileOf(build(3, columns...)), readOf(schema, nil)
		b.Run(strconv.Itoa(width), func(b *testing.B) {
			for b.Loop() {
				count(b, f, r)
			}
		})
	}
}

func TestDividedSplitsGiveEachRowOnce(t *testing.T) {
	const from = 130_001
	r := readOf(saleSchema[:1], where(saleSchema[0], expr.Ge, strconv.Itoa(from)))
	r.Deleted = roaring64.BitmapOf(from, 700_000)
	r.Deleted.AddRange(200_000, 400_000)
	splits, next, parts := must(datafile.Splits(t.Context(), fileOf(sales()), r)), int64(from), 0
	deleted := r.Env.Stats.DeletedRows.Load()
	for _, split := range splits {
		for _, part := range split.(rowsource.Divisible).Divide(40_000) {
			parts++
			must(0, part.Read(t.Context(), func(b *vector.Batch) error {
				for _, key := range b.Columns[0].Ints {
					for r.Deleted.Contains(uint64(next)) {
						next++
					}
					if key != next {
						t.Fatalf("got row %d, want %d", key, next)
					}
					next++
				}
				return nil
			}))
		}
	}
	if next != saleRows || parts < 25 || r.Env.Stats.DeletedRows.Load() != deleted {
		t.Errorf("%d parts ended at row %d, and counted %d deleted rows again", parts, next, r.Env.Stats.DeletedRows.Load()-deleted)
	}
}
