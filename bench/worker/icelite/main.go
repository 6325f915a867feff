// Icelite is the benchmark's icelite. Its argument is a DSN.
package main

import (
	"context"
	"database/sql"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/icelite/icelite/bench/worker"
	_ "github.com/icelite/icelite/driver"
	"github.com/icelite/icelite/internal/cache"
	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/plan"
	"github.com/icelite/icelite/internal/table"
	"github.com/icelite/icelite/snapshot"
	"github.com/icelite/icelite/storage"
)

func main() {
	ctx := context.Background()
	db, err := sql.Open("icelite", os.Args[1])
	worker.Check(err)
	worker.Serve(func(r worker.Request) (worker.Reply, error) {
		switch r.Do {
		case worker.Plan:
			return worker.Timed(func() ([]any, error) { return list(ctx, r.Text) })
		case worker.Arrow:
			return worker.Timed(func() ([]any, error) { return scan(ctx, r.Text) })
		}
		return worker.SQL(db, r)
	})
}

// list plans a scan as a query does. No public call stops short of opening the files.
func list(ctx context.Context, location string) ([]any, error) {
	data, err := metadata.Read(ctx, storage.Local{}, location)
	if err != nil {
		return nil, err
	}
	t, err := table.Open(ctx, table.Origin{MetadataLocation: location, Metadata: data, Store: storage.Local{}}, cache.New(0))
	if err != nil {
		return nil, err
	}
	pin, err := t.Pin(table.Selector{})
	if err != nil {
		return nil, err
	}
	var files, rows int64
	for task, err := range pin.Files(ctx, &plan.Env{}, nil) {
		if err != nil {
			return nil, err
		}
		files, rows = files+1, rows+task.Entry.Records
	}
	return []any{files, rows}, nil
}

func read(ctx context.Context, location string) (array.RecordReader, error) {
	t, err := snapshot.Open(ctx, snapshot.Config{MetadataLocation: location})
	if err != nil {
		return nil, err
	}
	pin, err := t.Pin(snapshot.Version{})
	if err != nil {
		return nil, err
	}
	return pin.Scan(ctx, snapshot.Options{})
}

func scan(ctx context.Context, location string) ([]any, error) {
	batches, err := read(ctx, location)
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	var sum worker.Checksum
	for batches.Next() {
		sum.Add(batches.RecordBatch())
	}
	return sum.Figures(), batches.Err()
}
