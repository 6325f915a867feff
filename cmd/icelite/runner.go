package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/cmd/icelite/internal/output"
	"github.com/icelite/icelite/driver"
)

// runner runs statements on one connection and prints their results.
type runner struct {
	conn          *sql.Conn
	out, messages io.Writer
	format        string
	provenance    bool
	// wroteFile is set once a binary format has had its one result.
	wroteFile bool
}

func (r *runner) binary() bool { return slices.Contains(output.BinaryFormats, r.format) }

// run returns the number of rows printed, or -1 for a statement that has no result.
func (r *runner) run(ctx context.Context, statement string) (rows int64, err error) {
	var pins []icelite.Pin
	trace := &driver.Trace{Pins: func(read []icelite.Pin) { pins = append(pins, read...) }}
	out := &watchedWriter{Writer: r.out}
	bar := startProgress(r.messages)
	defer bar.stop()
	if trace.Progress = bar.update; isTerminal(r.out) {
		out.before = bar.stop
	}
	ctx = driver.WithTrace(ctx, trace)
	if r.binary() {
		rows, err = r.writeBinary(ctx, out, statement)
	} else {
		rows, err = r.writeText(ctx, out, statement)
	}
	if err != nil && out.wrote {
		return rows, fmt.Errorf("the output is incomplete: %w", err)
	}
	if err == nil && r.provenance {
		bar.stop()
		for _, pin := range pins {
			say(r.messages, "read %s (%s) at %s, schema %d", pin.Table, pin.UUID, snapshotName(pin.SnapshotID), pin.SchemaID)
		}
	}
	return rows, err
}

func snapshotName(id *int64) string {
	if id == nil {
		return "no snapshot"
	}
	return fmt.Sprint("snapshot ", *id)
}

func (r *runner) writeText(ctx context.Context, out io.Writer, statement string) (n int64, err error) {
	rows, err := r.conn.QueryContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }() // Err has reported any failure
	types, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	if len(types) == 0 {
		return -1, rows.Close()
	}
	columns, values, into := make([]output.Column, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], into[i] = output.Column{Name: t.Name(), Type: t.DatabaseTypeName()}, &values[i]
	}
	w := output.Text(out, r.format, columns, isTerminal(r.out))
	for ; rows.Next(); n++ {
		if err := rows.Scan(into...); err != nil {
			return n, err
		}
		if err := w.Row(values); err != nil {
			return n, err
		}
	}
	if err := rows.Err(); err != nil {
		return n, err
	}
	return n, w.End()
}

func (r *runner) writeBinary(ctx context.Context, out io.Writer, statement string) (int64, error) {
	records, err := driver.QueryArrow(ctx, r.conn, statement)
	if err != nil {
		return 0, err
	}
	defer records.Release()
	if records.Schema().NumFields() == 0 {
		return -1, nil
	}
	if r.wroteFile {
		return 0, errors.New(r.format + " holds one result, and this statement gave a second")
	}
	r.wroteFile = true
	return output.Binary(out, r.format, records)
}

// abandonTransaction rolls back a transaction that was left open, and reports whether there was one.
func (r *runner) abandonTransaction(ctx context.Context) bool {
	_, err := r.conn.ExecContext(context.WithoutCancel(ctx), "ROLLBACK")
	return err == nil
}

// watchedWriter knows whether anything was written, and calls before first.
type watchedWriter struct {
	io.Writer
	before func()
	wrote  bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	if w.before != nil {
		w.before()
	}
	w.wrote = true
	return w.Writer.Write(p)
}
