package scan

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/icelite/icelite/internal/base/parallel"
	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/format/datafile"
	"github.com/icelite/icelite/internal/iceberg/deletes"
	"github.com/icelite/icelite/storage"
)

// source is the rows of a pin, or of some of its files.
type source struct {
	*Pin
	only []*Task // nil for all
}

// Source returns the pin's rows.
func (p *Pin) Source() rowsource.Source { return &source{Pin: p} }

// SourceOf returns the rows of the given files of the pin, in their order.
func (p *Pin) SourceOf(tasks []*Task) rowsource.Source {
	return &source{p, append([]*Task{}, tasks...)}
}

func (s *source) Fields() []types.Field { return s.Schema.Fields }

func (s *source) Hidden() []types.Field {
	hidden := hiddenFields
	if s.Table.Metadata.FormatVersion < 3 {
		hidden = hidden[:3:3]
	}
	for _, f := range s.Schema.Fields {
		if strings.HasPrefix(f.Name, "_") {
			hidden = slices.DeleteFunc(slices.Clone(hidden), func(h types.Field) bool { return strings.EqualFold(h.Name, f.Name) })
		}
	}
	return hidden
}

func (s *source) Estimate(ctx context.Context, env *rowsource.Env, filter *expr.Expr) (rows int64, err error) {
	if s.only != nil {
		for _, t := range s.only {
			rows += t.Entry.Records
		}
		return rows, nil
	}
	planner, err := s.newPlanner(ctx, env, filter)
	if err == nil {
		rows, err = planner.estimate(ctx)
	}
	return rows, s.blame(err)
}

func (s *source) Splits(ctx context.Context, env *rowsource.Env, request rowsource.Request) iter.Seq2[rowsource.Split, error] {
	return s.Table.prefetched(ctx, func(yield func(rowsource.Split, error) bool) {
		scan, err := s.newScan(ctx, env, request)
		if err == nil && env.Progress != nil {
			var rows int64
			if rows, err = s.Estimate(ctx, env, request.Filter); err == nil {
				env.Progress(0, rows)
			}
		}
		if err != nil {
			yield(nil, err)
			return
		}
		tasks := s.Files(ctx, env, request.Filter)
		if s.only != nil {
			tasks = parallel.Slice(s.only)
		}
		var counted int64
		if len(request.Fields) == 0 && request.Filter == nil && !env.NoPruning {
			tasks = withDeletes(tasks, &counted)
		}
		for splits, err := range parallel.Map(ctx, s.Table.pace(env), tasks, scan.open) {
			if err != nil {
				yield(nil, s.blame(err))
				return
			}
			for _, split := range splits {
				if !yield(split, nil) {
					return
				}
			}
		}
		if counted > 0 {
			yield(&split{rowCount(counted), s.Pin, env, counted}, nil)
		}
	})
}

// prefetched has the data of later splits fetched from remote storage while earlier ones are decoded.
func (t *Table) prefetched(ctx context.Context, splits iter.Seq2[rowsource.Split, error]) iter.Seq2[rowsource.Split, error] {
	if t.remote {
		return datafile.Prefetch(ctx, splits)
	}
	return splits
}

// withDeletes passes on the files to which a delete applies. It adds the rows of the others to counted.
func withDeletes(tasks iter.Seq2[*Task, error], counted *int64) iter.Seq2[*Task, error] {
	return func(yield func(*Task, error) bool) {
		for t, err := range tasks {
			if err == nil && t.Deletes.Empty() && checkFile(t.Entry) == nil {
				*counted += t.Entry.Records
			} else if !yield(t, err) {
				return
			}
		}
	}
}

// scan is one read of a pin's files.
type scan struct {
	pin     *Pin
	read    datafile.Read // all but what differs from file to file
	deletes *deletes.Reader
}

func (p *Pin) newScan(ctx context.Context, env *rowsource.Env, request rowsource.Request) (*scan, error) {
	ids := slices.Clone(request.Fields)
	for _, id := range expr.Columns(request.Filter) {
		if !slices.Contains(request.Fields, id) {
			ids = append(ids, id)
		}
	}
	columns, err := columnsOf(ids, func(id int) []types.Field { return types.Path(p.Schema.Fields, id) })
	read := datafile.Read{Columns: columns, Output: request.Fields, Filter: request.Filter, Members: request.Members, Env: env}
	return &scan{pin: p, read: read, deletes: p.deletes(ctx, env)}, err
}

// open reads a file's footer and deletes.
func (s *scan) open(ctx context.Context, t *Task) ([]rowsource.Split, error) {
	read := s.pin.Table.readOf(s.read, t.manifest, t.Entry)
	if !t.Deletes.Empty() {
		needed, err := s.needsDeletes(ctx, t, *read)
		if needed {
			read.Deleted, err = s.deletes.Deleted(ctx, t.Entry, &t.Deletes)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.splits(ctx, t, read)
}

// needsDeletes is false if the filter rules out the whole file, and its deletes would be costly to work out.
func (s *scan) needsDeletes(ctx context.Context, t *Task, read datafile.Read) (bool, error) {
	f, err := s.pin.Table.file(t.Entry)
	if err != nil || read.Filter == nil || !t.Deletes.HasEquality() || s.deletes.Cached(t.Entry, &t.Deletes) {
		return err == nil, err
	}
	read.Env = &rowsource.Env{NoPruning: read.Env.NoPruning} // this look is not to be counted
	splits, err := datafile.Splits(ctx, f, &read)
	return len(splits) > 0, err
}

func (s *scan) splits(ctx context.Context, t *Task, read *datafile.Read) ([]rowsource.Split, error) {
	f, err := s.pin.Table.file(t.Entry)
	if err != nil {
		return nil, err
	}
	if storage.IsRemote(f.Path) {
		f.LikelyOffset, f.LikelyLength = likelyBytes(t.Entry, read.Columns)
	}
	splits, err := datafile.Splits(ctx, f, read)
	if err != nil {
		return nil, err
	}
	env, rows := read.Env, t.Entry.Records
	if len(splits) > 0 {
		env.Stats.Files.Read.Add(1)
	} else if env.Stats.Files.Skipped.Add(1); env.Progress != nil {
		env.Progress(rows, 0)
	}
	return wrap(splits, s.pin, env, rows), nil
}

// wrap shares the rows that were planned among some splits.
func wrap(splits []rowsource.Split, pin *Pin, env *rowsource.Env, rows int64) (wrapped []rowsource.Split) {
	for i, inner := range splits {
		share := rows / int64(len(splits)-i)
		wrapped = append(wrapped, &split{inner, pin, env, share})
		rows -= share
	}
	return wrapped
}

// split reports progress, and names the table in errors.
type split struct {
	inner rowsource.Split
	pin   *Pin
	env   *rowsource.Env
	share int64 // of the rows planned
}

func (s *split) Unwrap() rowsource.Split { return s.inner }

func (s *split) Count() (int64, bool) { return s.inner.Count() }

func (s *split) Divide(rows int64) []rowsource.Split {
	if inner, ok := s.inner.(rowsource.Divisible); ok {
		return wrap(inner.Divide(rows), s.pin, s.env, s.share)
	}
	return nil
}

func (s *split) Size() int64 {
	if sized, ok := s.inner.(rowsource.Sized); ok {
		return sized.Size()
	}
	return s.share
}

func (s *split) Read(ctx context.Context, emit func(*vector.Batch) error) error {
	var stopped error
	err := s.env.Track(s.inner, s.share).Read(ctx, func(b *vector.Batch) error {
		stopped = emit(b)
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	return s.pin.blame(err)
}

// rowCount is a split of rows that have no columns.
type rowCount int64

func (n rowCount) Count() (int64, bool) { return int64(n), true }

func (n rowCount) Read(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	for ; n > 0 && err == nil; n -= vector.BatchRows {
		if err = ctx.Err(); err == nil {
			err = emit(&vector.Batch{Len: int(min(n, vector.BatchRows))})
		}
	}
	return err
}
