// Package rowsource is the interface between what holds rows, such as a table or a file, and what reads them.
package rowsource

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/jsontext"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// Source is an immutable set of rows: a table at a pin, a metadata table, or a file.
// It is safe for concurrent use.
type Source interface {
	// String names the source in plans.
	String() string
	// Fields are the columns of SELECT *.
	Fields() []types.Field
	// Hidden are the columns that can be read only by name.
	Hidden() []types.Field
	// Estimate gives an upper bound on the rows that pass filter, without reading data files.
	Estimate(ctx context.Context, env *Env, filter *expr.Expr) (rows int64, err error)
	// Splits yields the pieces of a read, always in the same order, lazily and in bounded memory.
	Splits(ctx context.Context, env *Env, request Request) iter.Seq2[Split, error]
}

// Remote is a [Source] that may be a round trip away.
type Remote interface {
	IsRemote() bool
	// Warm fetches into the cache what Estimate needs, and with data the files too, if they are few and small.
	// It leaves any failure for a read to meet again, if the read needs that file.
	Warm(ctx context.Context, filter *expr.Expr, data bool)
}

// Bounded is a [Source] that may know between which values a column lies.
type Bounded interface {
	// Bounds is for a field of the Ints class. It only steers plans, and so gives NULL for what is costly or fails.
	Bounds(ctx context.Context, env *Env, field int) (low, high types.Value)
}

// Explainer is a [Source] whose rows come from steps that EXPLAIN should show.
type Explainer interface {
	Explain(ctx context.Context, env *Env, request Request) (lines []string, err error)
}

// Request is what to read from a [Source]. Columns are named by field id, and
// may be fields of structs at any depth.
type Request struct {
	// Fields are the columns of each batch, none twice. With none, only row counts matter.
	Fields []int
	// Filter, if set, is applied exactly. Its conjuncts run in order, each on
	// the rows that passed those before it, and never on deleted rows.
	Filter *expr.Expr
	// Members may give, for a variant, the only paths in it that Filter and the reader of the batches look at.
	// A source may then leave out its other members.
	Members map[int][]jsontext.Path
}

// Split is a piece of a read. Different splits may be read at the same time.
type Split interface {
	// Count returns the number of rows, if that is known without reading them.
	Count() (rows int64, known bool)
	// Read calls emit with each batch in turn, and stops at its first error. A
	// batch is never empty, and is valid only during the call; emit must not change it.
	Read(ctx context.Context, emit func(*vector.Batch) error) error
}

// Sized is a [Split] that can tell about how many rows it has before its filter, so that work is shared evenly.
type Sized interface{ Size() int64 }

// Divisible is a [Split] that may be cut into smaller ones.
type Divisible interface {
	// Divide returns splits of about so many rows that take its place, or nil.
	Divide(rows int64) []Split
}

// Env is the settings and counters of one statement. Its zero value is ready to use.
type Env struct {
	// Workers bounds the goroutines of a scan; 0 means GOMAXPROCS.
	Workers int
	// NoPruning turns off the use of statistics and partitions, which must change no answer.
	NoPruning bool
	// Progress, if set, is called from any goroutine as rows of data files are
	// planned and as they are read or skipped, with the number to add to each total.
	Progress func(done, planned int64)
	Stats    Stats
}

// Stats counts a statement's work, for EXPLAIN ANALYZE.
type Stats struct {
	Manifests, Files, RowGroups, Pages Pruned
	// DeleteFiles counts delete files applied, and DeletedRows the rows that they removed.
	DeleteFiles, DeletedRows atomic.Int64
	// SQLiteSteps counts the instructions that SQLite's virtual machine ran.
	SQLiteSteps atomic.Int64
}

// Pruned counts the things of one kind that were read and that were skipped.
type Pruned struct{ Read, Skipped atomic.Int64 }
