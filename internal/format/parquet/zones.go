package parquet

import (
	"context"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/format/prune"
)

const zoneRows = vector.BatchRows

// zones are the exact statistics of each zoneRows rows of a cached page. They make a lookup in sorted data quick however
// large the file's pages are, and whether or not it has a page index.
type zones struct {
	parts []prune.Stats
	whole prune.Stats
	// core is what every zone allows. A test that it passes rules out none of them.
	core prune.Stats
}

func zonesSize(rows int) int { return (rows/zoneRows + 3) * int(unsafe.Sizeof(prune.Stats{})) }

// Skip returns the first row from the given one on that the cached pages of the test's column do not rule out. It reads
// no page. It looks no further than end, but its result may be past that.
func (s *Scan) Skip(ctx context.Context, test Test, row, end int64) (int64, error) {
	r := &s.leaves[test.Column.leaf.slot]
	if r.levels || !r.file.cache.KeepsColumns() {
		return row, nil
	}
	if r.pages == nil {
		if r.pages = r.knownTable(); r.pages == nil {
			return row, nil
		}
	}
	for ; row < end; row = r.pages.pages[r.first+1].firstRow {
		if err := r.seek(ctx, row); err != nil {
			return 0, err
		}
		if r.zonePage != r.first {
			z, err := r.pageZones(ctx)
			if err != nil {
				return 0, err
			}
			if z != nil && !test.Keep(&z.whole) {
				continue
			}
			if r.zonePage, r.zones = r.first, z; z != nil && (len(z.parts) == 1 || z.core.MayHaveValue && test.Keep(&z.core)) {
				r.zones = nil
			}
		}
		if r.zones == nil {
			return row, nil
		}
		start := r.pages.pages[r.first].firstRow
		for i := int((row - start) / zoneRows); i < len(r.zones.parts); i++ {
			if test.Keep(&r.zones.parts[i]) {
				return max(row, start+int64(i)*zoneRows), nil
			}
		}
	}
	return row, nil
}

// pageZones returns the zones of the first held page, or nil if an earlier scan did not leave it in the cache: working
// them out costs as much as they could save this once.
func (r *leafReader) pageZones(ctx context.Context) (*zones, error) {
	h := r.cached(r.first)
	if h.page == nil || h.used || !h.compact {
		return nil, nil
	}
	if h.coded {
		if _, err := r.dictionary(ctx); err != nil {
			return nil, err
		}
		if r.codes.large != nil {
			return nil, nil
		}
	}
	h.zonesOnce.Do(func() { h.zones = r.measure(h.page) })
	return h.zones, nil
}

func (r *leafReader) measure(p *page) *zones {
	z := &zones{parts: make([]prune.Stats, (p.entries+zoneRows-1)/zoneRows)}
	v := vector.Get(r.as)
	defer vector.Put(v)
	for i := range z.parts {
		v.Reset()
		p.appendTo(v, picks{from: i * zoneRows, to: min((i+1)*zoneRows, p.entries)}, &r.reading)
		z.parts[i] = statsOf(v)
		if p.coded {
			// The page may outlast its dictionary in the cache.
			z.parts[i].Min.Bytes, z.parts[i].Max.Bytes = strings.Clone(z.parts[i].Min.Bytes), strings.Clone(z.parts[i].Max.Bytes)
		}
		if i == 0 {
			z.core = z.parts[0]
		}
		z.core.Narrow(r.as, &z.parts[i])
		z.whole.Widen(r.as, &z.parts[i])
	}
	z.core.MayHaveValue = z.core.MayHaveValue && types.Compare(r.as, z.core.Min, z.core.Max) <= 0
	return z
}

// statsOf spoils v.
func statsOf(v *vector.Vector) (s prune.Stats) {
	v.Flatten()
	s.MayHaveNull = slices.Contains(v.Nulls, true)
	ints, floats, wides, texts := present(v.Ints, v.Nulls), present(v.Floats, v.Nulls), present(v.Wides, v.Nulls), present(v.Strings, v.Nulls)
	numbers := slices.DeleteFunc(floats, math.IsNaN)
	switch s.MayHaveNaN = len(numbers) < len(floats); {
	case len(ints) > 0:
		lowest, highest := vector.Extremes(ints)
		s.Min, s.Max = types.IntValue(lowest), types.IntValue(highest)
	case len(numbers) > 0:
		s.Min, s.Max = types.FloatValue(slices.Min(numbers)), types.FloatValue(slices.Max(numbers))
	case len(wides) > 0:
		s.Min, s.Max = types.DecimalValue(v.Type, slices.MinFunc(wides, types.Int128.Cmp)), types.DecimalValue(v.Type, slices.MaxFunc(wides, types.Int128.Cmp))
	case len(texts) > 0:
		s.Min, s.Max = types.BytesValue(slices.Min(texts)), types.BytesValue(slices.Max(texts))
	}
	s.MayHaveValue = s.Min.Valid
	return s
}

// present moves the values that are not NULL to the front, and returns them.
func present[T any](values []T, nulls []bool) []T {
	if len(nulls) == 0 {
		return values
	}
	kept := values[:0]
	for i, v := range values {
		if !nulls[i] {
			kept = append(kept, v)
		}
	}
	return kept
}
