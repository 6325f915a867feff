// Iceberggo is the benchmark's iceberg-go.
package main

import (
	"context"
	"errors"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/icelite/icelite/bench/worker"
)

func main() {
	ctx := context.Background()
	worker.Serve(func(r worker.Request) (worker.Reply, error) {
		switch r.Do {
		case worker.Plan:
			return worker.Timed(func() ([]any, error) { return plan(ctx, r.Text) })
		case worker.Arrow:
			return worker.Timed(func() ([]any, error) { return scan(ctx, r.Text) })
		}
		return load(ctx, r.Text)
	})
}

func open(ctx context.Context, metadata string) (*table.Table, error) {
	return table.NewFromLocation(ctx, []string{"plain", "t"}, metadata, io.LoadFSFunc(nil, metadata), nil)
}

func plan(ctx context.Context, metadata string) ([]any, error) {
	t, err := open(ctx, metadata)
	if err != nil {
		return nil, err
	}
	tasks, err := t.Scan().PlanFiles(ctx)
	var rows int64
	for _, task := range tasks {
		rows += task.File.Count()
	}
	return []any{len(tasks), rows}, err
}

func scan(ctx context.Context, metadata string) ([]any, error) {
	t, err := open(ctx, metadata)
	if err != nil {
		return nil, err
	}
	_, batches, err := t.Scan().ToArrowRecords(ctx)
	if err != nil {
		return nil, err
	}
	var sum worker.Checksum
	for batch, err := range batches {
		if err != nil {
			return nil, err
		}
		sum.Add(batch)
		batch.Release()
	}
	return sum.Figures(), nil
}

func load(ctx context.Context, metadata string) (reply worker.Reply, err error) {
	source, err := open(ctx, metadata)
	if err != nil {
		return reply, err
	}
	rows, err := source.Scan().ToArrowTable(ctx)
	if err != nil {
		return reply, err
	}
	defer rows.Release()
	folder, err := os.MkdirTemp("", "icelite-bench")
	if err != nil {
		return reply, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	catalog, err := hadoop.NewCatalog("bench", folder, nil)
	if err == nil {
		err = catalog.CreateNamespace(ctx, []string{"db"}, nil)
	}
	if err != nil {
		return reply, err
	}
	t, err := catalog.CreateTable(ctx, []string{"db", "t"}, source.Schema())
	if err != nil {
		return reply, err
	}
	return worker.Timed(func() ([]any, error) {
		if t, err = t.Append(ctx, array.NewTableReader(rows, 0), nil); err != nil {
			return nil, err
		}
		return []any{t.CurrentSnapshot().Summary.Properties["added-records"]}, nil
	})
}
