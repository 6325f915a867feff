package driver

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/icelite/icelite/internal/arrowconv"
	"github.com/icelite/icelite/internal/session"
)

// Querier is a *sql.DB, *sql.Conn or *sql.Tx of this driver.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// QueryArrow runs a query and returns its result as Arrow batches, with real
// nested types. A column whose type only SQLite knows is text. The reader holds
// a connection until it ends or is released.
func QueryArrow(ctx context.Context, db Querier, query string, args ...any) (array.RecordReader, error) {
	// Each batch travels as a row, so that database/sql does the locking and cancelling.
	r := &recordReader{}
	rows, err := db.QueryContext(context.WithValue(ctx, wantsArrow{}, r), query, args...)
	if err != nil {
		return nil, err
	}
	if r.schema == nil {
		return nil, errors.Join(errors.New("QueryArrow needs a handle of the icelite driver"), rows.Close())
	}
	r.rows = rows
	r.Retain()
	return r, nil
}

type wantsArrow struct{}

// newRows returns a result in the form that the caller asked for.
func newRows(ctx context.Context, result *session.Result) sqldriver.Rows {
	r, ok := ctx.Value(wantsArrow{}).(*recordReader)
	if !ok {
		return rows{result}
	}
	r.schema = arrowconv.Schema(result.Fields())
	return recordRows{result, r.schema}
}

type recordRows struct {
	result *session.Result
	schema *arrow.Schema
}

func (recordRows) Columns() []string { return []string{"record"} }

func (r recordRows) Close() error { return rows{r.result}.Close() }

func (r recordRows) Next(dest []sqldriver.Value) error {
	batch, err := r.result.NextBatch()
	if err != nil {
		return err
	}
	if batch == nil {
		return io.EOF
	}
	dest[0], err = arrowconv.Record(r.schema, batch)
	return err
}

type recordReader struct {
	schema *arrow.Schema
	rows   *sql.Rows
	record arrow.RecordBatch
	err    error
	refs   atomic.Int64
}

func (r *recordReader) Retain() { r.refs.Add(1) }

func (r *recordReader) Release() {
	if r.refs.Add(-1) == 0 {
		r.rows.Close()
	}
}

func (r *recordReader) Next() bool {
	if r.record = nil; r.rows.Next() {
		r.err = r.rows.Scan(&r.record)
	} else {
		r.err = r.rows.Err()
	}
	return r.record != nil
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.record }
func (r *recordReader) Record() arrow.RecordBatch      { return r.record }
func (r *recordReader) Err() error                     { return r.err }
