// Command iceberg-go-reader puts apache/iceberg-go behind the conformance protocol. It is a module of
// its own, so that iceberg-go's table package stays out of icelite's builds.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

type request struct {
	Table, Metadata     string
	MovedFrom           string `json:"moved_from"`
	Snapshot, Ref, Time string
	Columns             []string
	Filter              *filter
	Limit               int64
}

func main() {
	in, out := json.NewDecoder(os.Stdin), bufio.NewWriter(os.Stdout)
	in.UseNumber()
	send := func(message map[string]any) {
		err := json.NewEncoder(out).Encode(message)
		if err == nil && message["row"] == nil {
			err = out.Flush()
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := in.Decode(new(any)); err != nil {
		log.Fatal(err)
	}
	send(map[string]any{
		"protocol": 1, "name": "iceberg-go", "version": version(),
		"can": []string{"moved", "snapshot", "ref", "time", "columns", "filter", "limit", "lineage"},
	})
	for {
		var r request
		if err := in.Decode(&r); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := read(context.Background(), &r, send); err != nil {
			send(map[string]any{"error": err.Error()})
		} else {
			send(map[string]any{"done": true})
		}
	}
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "github.com/apache/iceberg-go" {
				return strings.TrimPrefix(module.Version, "v")
			}
		}
	}
	return "unknown"
}

// movedFS opens the files of a copied table where they now are.
type movedFS struct {
	iceio.IO
	from, to string
}

func (m movedFS) Open(name string) (iceio.File, error) {
	if rest, moved := strings.CutPrefix(name, m.from+"/"); moved {
		name = m.to + "/" + rest
	}
	return m.IO.Open(name)
}

func read(ctx context.Context, r *request, send func(map[string]any)) error {
	files := func(ctx context.Context) (iceio.IO, error) {
		fs, err := iceio.LoadFS(ctx, nil, r.Metadata)
		if r.MovedFrom != "" {
			fs = movedFS{fs, r.MovedFrom, r.Table}
		}
		return fs, err
	}
	t, err := table.NewFromLocation(ctx, table.Identifier{"t"}, r.Metadata, files, nil)
	if err != nil {
		return err
	}
	options, err := r.options()
	if err != nil {
		return err
	}
	scan := t.Scan(options...)
	if r.Ref != "" {
		if scan, err = scan.UseRef(r.Ref); err != nil {
			return err
		}
	}
	schema, batches, err := scan.ToArrowRecords(ctx)
	if err != nil {
		return err
	}
	names := []string{}
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	send(map[string]any{"columns": names})
	for batch, err := range batches {
		if err != nil {
			return err
		}
		for i := range int(batch.NumRows()) {
			row := []any{}
			for _, column := range batch.Columns() {
				row = append(row, value(column, i))
			}
			send(map[string]any{"row": row})
		}
		batch.Release()
	}
	return nil
}

func (r *request) options() ([]table.ScanOption, error) {
	var options []table.ScanOption
	if r.Snapshot != "" {
		id, err := strconv.ParseInt(r.Snapshot, 10, 64)
		if err != nil {
			return nil, err
		}
		options = append(options, table.WithSnapshotID(id))
	}
	if r.Time != "" {
		at, err := time.Parse(time.RFC3339Nano, r.Time)
		if err != nil {
			return nil, err
		}
		options = append(options, table.WithSnapshotAsOf(at.UnixMilli()))
	}
	if r.Columns != nil {
		options = append(options, table.WithSelectedFields(r.Columns...))
	}
	if r.Filter != nil {
		expression, err := r.Filter.expression()
		if err != nil {
			return nil, err
		}
		options = append(options, table.WithRowFilter(expression))
	}
	if r.Limit > 0 {
		options = append(options, table.WithLimit(r.Limit))
	}
	return options, nil
}
