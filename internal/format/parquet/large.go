package parquet

import (
	"context"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// Writers look at a page's size only every hundred or thousand values, so long strings make pages of up to a gibibyte.
// Such a page is large: only its levels are held, its strings are streamed, and it is never cached.

// errLarge is what decoding a page whole gives if the page is large.
var errLarge = errors.New("internal error: a large page was not streamed")

// isLarge reports whether a page of that many bytes, stored or plain, is streamed.
func (s *stream) isLarge(bytes int64) bool { return s.file.isLarge(s.column, bytes) }

// mostBytes is the size of the largest page that is decoded whole.
func (s *stream) mostBytes() int64 {
	if s.isLarge(math.MaxInt64) {
		return s.file.account.LargestPage()
	}
	return math.MaxInt64
}

func (f *File) isLarge(c *column, bytes int64) bool {
	if bytes <= f.account.LargestPage() || c.physical != format.ByteArray || c.logical == logicalNull {
		return false
	}
	return c.as.Kind == types.Unknown || c.class == types.Strings && c.fixedLength() < 0
}

// openLarge reads the header of a large page and verifies its checksum.
func openLarge(ctx context.Context, f *fetcher, chunk *Chunk, at Range) (*largeBody, error) {
	h, err := readHeader(ctx, f, at.Offset, at.End(), 0)
	if err != nil {
		return nil, err
	}
	body := &largeBody{file: f.file, chunk: chunk, header: h, stored: Range{Offset: at.Offset + int64(h.size), Length: h.storedBytes}}
	if body.stored.End() > at.End() {
		return nil, errShort
	}
	return body, body.verify(ctx)
}

// loadLargeDictionary returns a dictionary that only this reader may use.
func (r *leafReader) loadLargeDictionary(ctx context.Context) (*dictionary, error) {
	at := r.pages.dictionary
	body, err := openLarge(ctx, r.fetcher, r.chunk, at)
	if err == nil && !body.header.isDictionary() {
		err = errHeader
	}
	if err != nil {
		return nil, pageError(r.column, at.Offset, err)
	}
	count := int(body.header.values)
	return &dictionary{len: count, large: &largeStrings{body: body, count: count}}, nil
}

// decodeLarge leaves in d the levels of large page i, and a way to its strings.
func (r *leafReader) decodeLarge(ctx context.Context, i int, d *decoder) error {
	body, err := openLarge(ctx, r.fetcher, r.chunk, r.pages.pages[i].Range)
	if err != nil {
		return err
	}
	h := &body.header
	if err := r.checkHeader(i, h); err != nil {
		return err
	}
	if h.isCoded() { // it has many values, not long ones
		return r.decode(ctx, i, d, math.MaxInt64)
	}
	head, err := body.head(ctx)
	if err != nil {
		return err
	}
	d.page = page{entries: int(h.values)}
	rest, n, err := d.decodeAllLevels(h, head)
	if err == nil {
		err = r.checkRows(i, d)
	}
	if err != nil || d.blank {
		return err
	}
	if d.large, err = newLargeStrings(body, h.encoding, n, rest, len(head)-len(rest)); err != nil {
		return err
	}
	d.weight += int64(n) * d.large.averageBytes()
	// Each entry gets the number of its string, as if the page were its own dictionary.
	d.codes = take(&d.buffers.codes, n)
	for number := range d.codes {
		d.codes[number] = uint32(number)
	}
	if d.nulls != nil {
		d.codes = spreadInto(&d.buffers.spread.codes, d.codes, d.nulls)
	}
	return nil
}

// appendTo adds entries of a page to v.
func (r *leafReader) appendTo(ctx context.Context, v *vector.Vector, p *page, at picks) error {
	large := p.large
	if p.coded {
		large = r.codes.large
	}
	if large == nil {
		p.appendTo(v, at, &r.reading)
		return nil
	}
	v.Flatten()
	strings, codes := extend(&v.Strings, at.len()), p.readCodes(at, &r.scratch)
	first := v.Len
	p.appendNulls(v, at)
	bytes := 0
	for i, code := range codes {
		strings[i] = ""
		if v.IsNull(first + i) {
			continue
		}
		// The run was sized by the page's average, which these strings may be far above.
		if bytes > 2*vector.BatchBytes && r.run.span > 1 {
			return vector.ErrOversize
		}
		var err error
		if strings[i], err = large.at(ctx, int(code)); err != nil {
			return pageError(r.column, large.body.stored.Offset-int64(large.body.header.size), err)
		}
		bytes += len(strings[i])
	}
	return nil
}
