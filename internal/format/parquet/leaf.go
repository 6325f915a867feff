package parquet

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/data/vector"
)

// leafReader reads one leaf in one scan. The runs that it is asked for must not go backwards.
type leafReader struct {
	*stream
	fetcher *fetcher
	pages   *pageTable
	run     *run
	reading

	// held has the pages from first on that the current run has used, since the run may be read again.
	first int
	held  []heldPage
	used  int64

	omitted, plannedTable, plannedPages bool
	zonePage                            int    // the page whose zones were last looked at
	zones                               *zones // its zones, if they can rule anything out
}

type heldPage struct {
	*page
	decoder *decoder // whose buffers a plain page is in
	used    bool
	run     int // the number of the last run that it was counted in
}

// seek lets go of the pages before row.
func (r *leafReader) seek(ctx context.Context, row int64) (err error) {
	if r.pages == nil {
		if r.pages, err = r.loadTable(ctx, r.fetcher); err != nil {
			return err
		}
	}
	if first := r.pages.pageOf(row, r.first); first > r.first {
		r.drop(min(first-r.first, len(r.held)))
		r.first = first
	}
	return nil
}

func (r *leafReader) drop(n int) {
	for _, h := range r.held[:n] {
		if h.decoder != nil {
			h.decoder.release()
		}
	}
	r.held = append(r.held[:0], r.held[n:]...)
}

// cached returns the place of page i, filled if the page is in memory.
func (r *leafReader) cached(i int) *heldPage {
	for len(r.held) <= i-r.first {
		r.held = append(r.held, heldPage{})
	}
	h := &r.held[i-r.first]
	if h.page == nil && r.file.cache.KeepsColumns() {
		h.page, _ = cache.Find[*page](r.file.cache, r.key(dataPart, r.pages.pages[i].Offset))
	}
	return h
}

// page returns page i, with r.codes set if the page needs it.
func (r *leafReader) page(ctx context.Context, i int) (_ *page, err error) {
	h := r.cached(i)
	if h.used {
		return h.page, nil
	}
	if h.page == nil {
		if err := r.load(ctx, i, h); err != nil {
			return nil, err
		}
	}
	if h.coded {
		_, err = r.dictionary(ctx)
	}
	if h.used = err == nil; h.used {
		r.used++
	}
	return h.page, err
}

func (r *leafReader) dictionary(ctx context.Context) (_ *dictionary, err error) {
	if r.codes == nil {
		r.codes, err = r.loadDictionary(ctx, r.fetcher, r.pages.dictionary)
	}
	if errors.Is(err, errLarge) {
		r.codes, err = r.loadLargeDictionary(ctx)
	}
	return r.codes, err
}

// pageInRun is page, and counts the page's share of the current run against the size of a batch.
func (r *leafReader) pageInRun(ctx context.Context, i int) (*page, error) {
	p, err := r.page(ctx, i)
	if err != nil || p.weight == 0 {
		return p, err
	}
	if h := &r.held[i-r.first]; h.run != r.run.number {
		h.run = r.run.number
		from, to := r.pages.pages[i].firstRow, r.pages.pages[i+1].firstRow
		shared := min(to, r.run.from+int64(r.run.span)) - max(from, r.run.from)
		r.run.bytes += p.weight / max(to-from, 1) * max(shared, 1)
	}
	if r.run.bytes > vector.BatchBytes && r.run.span > 1 {
		return nil, vector.ErrOversize
	}
	return p, nil
}

func (r *leafReader) load(ctx context.Context, i int, h *heldPage) error {
	entry := &r.pages.pages[i]
	err := errLarge
	if !r.isLarge(entry.Length) {
		err = r.loadWhole(ctx, i, h)
	}
	if errors.Is(err, errLarge) {
		err = r.decodeLarge(ctx, i, h.decoderFor(r.column))
	}
	if err != nil {
		return pageError(r.column, entry.Offset, err)
	}
	if h.page == nil {
		h.page = &h.decoder.page
	}
	return nil
}

// loadWhole leaves page i in the cache and in h.page, or else in h's decoder.
func (r *leafReader) loadWhole(ctx context.Context, i int, h *heldPage) (err error) {
	entry := &r.pages.pages[i]
	key := r.key(dataPart, entry.Offset)
	if !cache.Admits(r.file.cache, key, 2*max(entry.Length, r.pages.rowsIn(i)), r.file.reader()) {
		return r.decode(ctx, i, h.decoderFor(r.column), r.mostBytes())
	}
	h.page, err = cache.GetColumn(ctx, r.file.cache, key, func(ctx context.Context) (*page, int64, error) {
		d := newDecoder(r.column)
		defer d.release()
		if err := r.decode(ctx, i, d, r.mostBytes()); err != nil {
			return nil, 0, err
		}
		p, size := d.compacted(r.codes)
		return p, size, nil
	})
	return err
}

func (h *heldPage) decoderFor(c *column) *decoder {
	if h.decoder == nil {
		h.decoder = newDecoder(c)
	}
	return h.decoder
}

func (r *leafReader) decode(ctx context.Context, i int, d *decoder, mostBytes int64) error {
	d.mostBytes = mostBytes
	return r.fetcher.use(ctx, r.pages.pages[i].Range, func(stored []byte) error {
		h, err := parseHeader(stored)
		if err != nil {
			return err
		}
		if err := r.checkHeader(i, &h); err != nil {
			return err
		}
		if err := d.decodeData(&h, stored, r.chunk, func() (*dictionary, error) { return r.dictionary(ctx) }); err != nil {
			return err
		}
		return r.checkRows(i, d)
	})
}

func (r *leafReader) checkHeader(i int, h *pageHeader) error {
	switch {
	case !h.isData() || h.values == 0 || h.values > r.chunk.values:
		return errHeader
	case r.rep == 0 && h.values != r.pages.rowsIn(i):
		return r.wrongRows(i, h.values)
	}
	return nil
}

// checkRows compares the rows that a repeated column's levels start with those that the page table gives.
func (r *leafReader) checkRows(i int, d *decoder) error {
	if rows := int64(len(d.starts)); r.rep > 0 && (rows != r.pages.rowsIn(i) || (d.reps[0] > 0) != r.pages.pages[i].continues) {
		return r.wrongRows(i, rows)
	}
	return nil
}

func (r *leafReader) wrongRows(i int, rows int64) error {
	return fmt.Errorf("it has %d rows where %d belong", rows, r.pages.rowsIn(i))
}

// read sets v to the selected rows of a leaf that is not repeated.
func (r *leafReader) read(ctx context.Context, sel *vector.Selection, v *vector.Vector) error {
	v.Reset()
	if err := r.seek(ctx, sel.From); err != nil {
		return err
	}
	if !sel.Dense() {
		return r.readSparse(ctx, sel, v)
	}
	from, to := sel.From, sel.From+int64(sel.Span)
	for i := r.first; from < to; i++ {
		p, err := r.pageInRun(ctx, i)
		if err != nil {
			return err
		}
		start, end := r.pages.pages[i].firstRow, min(to, r.pages.pages[i+1].firstRow)
		if err := r.appendTo(ctx, v, p, picks{from: int(from - start), to: int(end - start)}); err != nil {
			return err
		}
		from = end
	}
	sel.Apply(v)
	return nil
}

// readSparse picks each row by itself, and so passes over pages that have none.
func (r *leafReader) readSparse(ctx context.Context, sel *vector.Selection, v *vector.Vector) error {
	for i, rows := r.first, sel.Rows(); len(rows) > 0; {
		i = r.pages.pageOf(sel.From+int64(rows[0]), i)
		p, err := r.pageInRun(ctx, i)
		if err != nil {
			return err
		}
		n, end := len(rows), r.pages.pages[i+1].firstRow-sel.From
		if int64(rows[n-1]) >= end {
			n = sort.Search(n, func(j int) bool { return int64(rows[j]) >= end })
		}
		if err := r.appendTo(ctx, v, p, picks{rows: rows[:n], shift: int(sel.From - r.pages.pages[i].firstRow)}); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// entries are a leaf's for some rows, each with its levels and a value.
type entries struct {
	defs, reps []uint8
	values     vector.Vector
}

// readEntries sets out to the entries of the selected rows.
func (r *leafReader) readEntries(ctx context.Context, sel *vector.Selection, out *entries) error {
	out.defs, out.reps, out.values.Type = out.defs[:0], out.reps[:0], r.as
	out.values.Reset()
	err := r.seek(ctx, sel.From)
	for rows := sel.Rows(); len(rows) > 0 && err == nil; {
		n := 1
		for n < len(rows) && rows[n] == rows[0]+int32(n) {
			n++
		}
		from := sel.From + int64(rows[0])
		err, rows = r.appendEntries(ctx, from, from+int64(n), out), rows[n:]
	}
	return err
}

// appendEntries adds the entries of the rows from..to.
func (r *leafReader) appendEntries(ctx context.Context, from, to int64, out *entries) error {
	table := r.pages.pages
	for i := r.pages.pageOf(from, r.first); table[i].firstRow < to || table[i].firstRow == to && table[i].continues; i++ {
		p, err := r.pageInRun(ctx, i)
		if err != nil {
			return err
		}
		entryOf := func(row int64) int {
			if row >= table[i+1].firstRow {
				return p.entries
			} else if r.rep == 0 {
				return int(row - table[i].firstRow)
			}
			return int(p.starts[row-table[i].firstRow])
		}
		at := picks{to: entryOf(to)}
		if from >= table[i].firstRow {
			at.from = entryOf(from)
		}
		if out.values.Len+at.len() > maxBatchEntries {
			return errs.Feature(fmt.Sprintf("a column with more than %d list or map entries in a row", maxBatchEntries))
		}
		if err := r.appendTo(ctx, &out.values, p, at); err != nil {
			return err
		}
		appendLevels(&out.defs, p.defs, at, r.def)
		appendLevels(&out.reps, p.reps, at, 0)
	}
	return nil
}

// maxBatchEntries keeps offsets within 32 bits.
const maxBatchEntries = 1 << 30

func appendLevels(dst *[]uint8, levels []uint8, at picks, usual uint8) {
	if levels == nil {
		fill(extend(dst, at.len()), usual)
	} else {
		*dst = append(*dst, levels[at.from:at.to]...)
	}
}
