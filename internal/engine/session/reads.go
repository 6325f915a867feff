package session

import (
	"context"
	"iter"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/iceberg/commit"
	"github.com/icelite/icelite/internal/iceberg/metadata"
	"github.com/icelite/icelite/internal/iceberg/scan"
)

// track lets the commit that may follow check what is read through a pin of a ref.
func (r *run) track(t *loaded, pin *scan.Pin, ref string) {
	if r.writes == nil || r.tx != nil && r.tx.readOnly {
		return
	}
	if r.reads == nil {
		r.reads = map[*scan.Pin]*commit.Read{}
	}
	r.reads[pin] = &commit.Read{Ref: ref}
	r.writes.Track(t.entry, r.reads[pin])
}

// rowsOf returns a pin's rows.
func (r *run) rowsOf(pin *scan.Pin) rowsource.Source { return r.watching(pin.Source(), pin) }

// watching returns a source that tells the commit which of its rows, made from those of the pins, were asked for.
func (r *run) watching(source rowsource.Source, pins ...*scan.Pin) rowsource.Source {
	if reads := r.readsOf(pins...); reads != nil {
		return &watched{Source: source, reads: reads}
	}
	return source
}

// readsOf returns what the commit is to be told of the pins' rows, or nil if it need not know.
func (r *run) readsOf(pins ...*scan.Pin) (reads []*commit.Read) {
	for _, pin := range pins {
		if read := r.reads[pin]; read != nil {
			reads = append(reads, read)
		}
	}
	return reads
}

// readOf returns the Read of a [commit.Modification]: how the statement read the rows that it changes.
func (r *run) readOf(t *commit.Table, to commit.Target) func() (filter *expr.Expr, more bool) {
	return func() (*expr.Expr, bool) {
		var own []*commit.Read
		for pin, read := range r.reads {
			m := pin.Table.Metadata
			if pin.Table.Origin.Name == t.Name().String() && !read.Metadata && refOrMain(m, read.Ref) == refOrMain(m, to.Branch) {
				own = append(own, read)
			}
		}
		return commit.Claim(own)
	}
}

func refOrMain(m *metadata.Table, ref string) string {
	if _, exists := m.Refs[ref]; exists {
		return ref
	}
	return metadata.Main
}

// watched notes each question whose answer depends on a source's rows. One that is asked none has no part in the result.
type watched struct {
	rowsource.Source
	reads []*commit.Read
}

func (w *watched) note(filter *expr.Expr) {
	for _, read := range w.reads {
		read.Note(filter)
	}
}

func (w *watched) Splits(ctx context.Context, env *rowsource.Env, request rowsource.Request) iter.Seq2[rowsource.Split, error] {
	w.note(request.Filter)
	return w.Source.Splits(ctx, env, request)
}

// Estimate only steers the plan, unless it shows that there is no row and so no need for a scan.
func (w *watched) Estimate(ctx context.Context, env *rowsource.Env, filter *expr.Expr) (int64, error) {
	rows, err := w.Source.Estimate(ctx, env, filter)
	if rows == 0 {
		w.note(filter)
	}
	return rows, err
}

func (w *watched) Bounds(ctx context.Context, env *rowsource.Env, field int) (low, high types.Value) {
	if bounded, ok := w.Source.(rowsource.Bounded); ok {
		return bounded.Bounds(ctx, env, field)
	}
	return low, high
}

func (w *watched) IsRemote() bool {
	remote, ok := w.Source.(rowsource.Remote)
	return ok && remote.IsRemote()
}

func (w *watched) Warm(ctx context.Context, filter *expr.Expr, data bool) {
	if remote, ok := w.Source.(rowsource.Remote); ok {
		remote.Warm(ctx, filter, data)
	}
}
