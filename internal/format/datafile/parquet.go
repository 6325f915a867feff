package datafile

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/memory"

	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/format/parquet"
	"github.com/icelite/icelite/internal/format/prune"
	"github.com/icelite/icelite/storage"
)

// A large row group is cut into splits, for parallelism and to bound what is fetched at once. A page that lies across
// a cut is decoded twice, so the splits are large, and cut where writers tend to end a page.
const (
	splitRows  = 640_000
	splitBytes = 32 << 20
	// splitValues keeps a wide split's rows few enough to wait in memory until their turn in a stream.
	splitValues = 1_280_000
	pageRows    = 20_000
	// maxGroupSplits keeps a false row count from filling memory with splits.
	maxGroupSplits = 1 << 12
)

// parquetRead is a binding to a Parquet file.
type parquetRead struct {
	*binding
	parquet *parquet.File
	stored  []*parquet.Column
}

func openParquet(ctx context.Context, f *File) (*parquet.File, error) {
	likely := parquet.Range{Offset: f.LikelyOffset, Length: f.LikelyLength}
	return parquet.Open(ctx, f.Store, parquet.Location{Path: f.Path, Scope: f.Scope, Size: f.Size}, likely, f.Cache)
}

func parquetSplits(ctx context.Context, f *File, read *Read) ([]rowsource.Split, error) {
	r, err := bindParquet(ctx, f, read)
	if err != nil {
		return nil, err
	}
	return r.splits(ctx)
}

func bindParquet(ctx context.Context, f *File, read *Read) (*parquetRead, error) {
	file, err := openParquet(ctx, f)
	if err != nil {
		return nil, err
	}
	file.Plain = read.byName
	b, fields, err := bind(f, read, file.Root, file.HasIDs)
	if err != nil {
		return nil, err
	}
	r := &parquetRead{binding: b, parquet: file, stored: make([]*parquet.Column, len(fields))}
	for i, field := range fields {
		if r.stored[i], err = file.Column(field); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *parquetRead) splits(ctx context.Context) (splits []rowsource.Split, err error) {
	var numbers []int
	open := make([][]*term, len(r.parquet.Groups))
	for i, g := range r.parquet.Groups {
		if g.Rows == 0 {
			continue
		}
		if terms, ok := r.judgeGroup(i); ok {
			numbers = append(numbers, i)
			open[i] = terms
		}
	}
	if numbers, err = r.lookUp(ctx, numbers); err != nil {
		return nil, err
	}
	groups := make([]parquet.Narrowed, len(numbers))
	for at, i := range numbers {
		groups[at] = parquet.Narrowed{Group: r.parquet.Group(i), Spans: []parquet.Span{{To: r.parquet.Groups[i].Rows}}, Tests: r.tests(open[i])}
	}
	skippedPages, err := r.parquet.Narrow(ctx, groups)
	if err != nil {
		return nil, err
	}
	read := 0
	for _, g := range groups {
		// Each worker holds several batches' worth of long rows, which many statements at once could not.
		if g.ReadsManyLongRows() {
			if err := memory.From(ctx).Turn(ctx); err != nil {
				return nil, err
			}
		}
		before := len(splits)
		if splits = r.cut(splits, g, open[g.Number]); len(splits) > before {
			read++
		}
	}
	r.env.Stats.Pages.Skipped.Add(skippedPages)
	r.env.Stats.RowGroups.Read.Add(int64(read))
	r.env.Stats.RowGroups.Skipped.Add(int64(len(r.parquet.Groups) - read))
	return splits, nil
}

// lookUp returns those of the row groups that bloom filters do not rule out.
func (r *parquetRead) lookUp(ctx context.Context, groups []int) (_ []int, err error) {
	if r.env.NoPruning {
		return groups, nil
	}
	for _, t := range r.terms {
		_, keys := prune.Keys(t.test)
		if len(keys) == 0 {
			continue
		}
		if c := &r.columns[t.columns[0]]; c.isPlain() {
			if groups, err = r.parquet.Lookup(ctx, groups, r.stored[c.stored], keys); err != nil {
				return nil, err
			}
		}
	}
	return groups, nil
}

func (r *parquetRead) judgeGroup(i int) (open []*term, mayMatch bool) {
	g := &r.parquet.Groups[i]
	return r.judge(g.FirstRow, g.FirstRow+g.Rows, func(c int) prune.Stats { return r.parquet.Stats(r.stored[c], i) })
}

// tests are what the terms ask of each stored column.
func (r *parquetRead) tests(terms []*term) (tests []parquet.Test) {
	for _, t := range terms {
		for _, i := range t.columns {
			c := &r.columns[i]
			if r.env.NoPruning || !c.isPlain() || c.typ.Class() == types.Nested {
				continue
			}
			if column := r.stored[c.stored]; !slices.ContainsFunc(tests, func(test parquet.Test) bool { return test.Column == column }) {
				tests = append(tests, parquet.Test{Column: column, Keep: keeps(terms, c.id)})
			}
		}
	}
	return tests
}

// cut appends the splits of a row group.
func (r *parquetRead) cut(splits []rowsource.Split, g parquet.Narrowed, terms []*term) []rowsource.Split {
	bytes, divisible := g.Cost()
	parts := int64(1)
	if divisible && bytes > 0 {
		rows := int64(splitRows)
		if g.FinelyDivisible() {
			rows = min(rows, max(2*pageRows, int64(splitValues/max(1, len(r.output)))))
		}
		parts = min(max((bytes+splitBytes-1)/splitBytes, (g.Rows+rows-1)/rows), maxGroupSplits)
	}
	whole := &parquetSplit{piece: piece{binding: r.binding, terms: terms}, of: r, group: g.Group, spans: g.Spans, tests: g.Tests, unread: new(atomic.Int32)}
	return append(splits, whole.cut(0, (g.Rows+parts-1)/parts, (*piece).add)...)
}

// cut returns splits for the parts of about so many rows, counted from first, that have a row which add wants.
func (s *parquetSplit) cut(first, size int64, add func(p *piece, from, to int64) bool) (splits []rowsource.Split) {
	if size > pageRows {
		size = (size + pageRows - 1) / pageRows * pageRows
	}
	var last *parquetSplit
	for _, span := range s.spans {
		for from := span.From; from < span.To; {
			number := (from - first) / size
			to := min(span.To, first+(number+1)*size)
			part := last
			if part == nil || (part.spans[0].From-first)/size != number {
				part = &parquetSplit{piece: piece{binding: s.binding, terms: s.terms}, of: s.of, group: s.group, tests: s.tests, unread: s.unread}
			}
			if add(&part.piece, s.group.FirstRow+from, s.group.FirstRow+to) {
				if part.spans = append(part.spans, parquet.Span{From: from, To: to}); part != last {
					splits, last = append(splits, part), part
					s.unread.Add(1)
				}
			}
			from = to
		}
	}
	return splits
}

// Divide implements rowsource.Divisible. The parts of a remote split would each make their own requests.
func (s *parquetSplit) Divide(rows int64) []rowsource.Split {
	parts := (s.rows + rows/2) / rows
	if _, divisible := s.group.Cost(); !divisible || parts < 2 || storage.IsRemote(s.file.Path) {
		return nil
	}
	defer s.unread.Add(-1)
	return s.cut(s.spans[0].From/pageRows*pageRows, (s.rows+parts-1)/parts, (*piece).count)
}

type parquetSplit struct {
	piece
	of      *parquetRead
	group   *parquet.Group
	spans   []parquet.Span
	tests   []parquet.Test
	unread  *atomic.Int32 // the group's splits that have yet to finish
	fetched atomic.Pointer[fetched]
}

// fetched is a scan whose data has arrived.
type fetched struct {
	scan *parquet.Scan
	done func()
}

func (s *parquetSplit) newScan(spans []parquet.Span) *parquet.Scan {
	scan := s.group.Scan(spans)
	for stored, needed := range s.filterOnly {
		if !needed {
			scan.Omit(s.of.stored[stored])
		} else if !s.read.Filter.Has(mayKeepStrings) {
			scan.Borrow(s.of.stored[stored])
		}
	}
	return scan
}

// current returns the spans that may still hold wanted rows: a top-N's probe tightens while other splits are read.
func (s *parquetSplit) current(ctx context.Context) ([]parquet.Span, error) {
	if s.env.NoPruning || !s.read.Filter.Has(func(e *expr.Expr) bool { return e.Op == expr.Probe }) {
		return s.spans, nil
	}
	if _, ok := s.of.judgeGroup(s.group.Number); !ok {
		return nil, nil
	}
	groups := []parquet.Narrowed{{Group: s.group, Spans: s.spans, Tests: s.tests}}
	_, err := s.of.parquet.Narrow(ctx, groups)
	return groups[0].Spans, err
}

// Read implements rowsource.Split.
func (s *parquetSplit) Read(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	defer errs.Recover(&err)
	spans, err := s.current(ctx)
	if err != nil {
		return s.file.blame(ctx, err)
	}
	var scan *parquet.Scan
	if ready := s.fetched.Swap(nil); ready != nil {
		scan = ready.scan
		defer ready.done()
	} else {
		scan = s.newScan(spans)
	}
	p := s.newPipeline(s.group.FirstRow, func(ctx context.Context, stored int, sel *vector.Selection, v *vector.Vector) error {
		return scan.Read(ctx, s.of.stored[stored], sel, v)
	}, emit)
	if workers := cmp.Or(s.env.Workers, runtime.GOMAXPROCS(0)); workers > 1 && len(s.output) > 1 && len(s.terms) > 0 {
		p.onLookup = func(sel *vector.Selection) { scan.Preload(ctx, sel, workers) }
	}
	defer func() {
		p.close()
		used, skipped := scan.Close()
		s.env.Stats.Pages.Read.Add(used)
		s.env.Stats.Pages.Skipped.Add(skipped)
		if s.unread.Add(-1) <= 0 {
			s.group.Release()
		}
	}()
	for _, span := range spans {
		for row := span.From; ; {
			if row, err = s.skip(ctx, scan, p.next(row, span.To), span.To); err != nil {
				return s.file.blame(ctx, err)
			}
			if row >= span.To {
				break
			}
			if row, err = p.run(ctx, row, span.To); err != nil {
				return err
			}
		}
	}
	return nil
}

// skip passes over the rows before end that cached pages rule out.
func (s *parquetSplit) skip(ctx context.Context, scan *parquet.Scan, row, end int64) (_ int64, err error) {
	for i := 0; i < len(s.tests) && row < end && err == nil; i++ {
		row, err = scan.Skip(ctx, s.tests[i], row, end)
	}
	return row, err
}
