package write

import (
	"context"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/expr"
	"github.com/icelite/icelite/internal/fault"
	"github.com/icelite/icelite/internal/manifest"
	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/prune"
	"github.com/icelite/icelite/internal/table"
	"github.com/icelite/icelite/internal/transform"
	"github.com/icelite/icelite/internal/types"
)

// Overwrite replaces the partitions that the rows fall in, and returns the
// number of rows. An unpartitioned table is replaced whole, even by no rows.
func (t *Table) Overwrite(ctx context.Context, to Target, rows Rows) (n int64, err error) {
	read, err := t.Head(ctx, to)
	if err != nil {
		return 0, err
	}
	view, err := t.View(ctx)
	if err != nil {
		return 0, err
	}
	m, written := view.Metadata, &files{store: t.files.store}
	defer written.undo(ctx)(&err)
	entries, err := writeAll(ctx, written, m, m.CurrentSchema().Fields, rows)
	if err != nil {
		return 0, err
	}
	for _, e := range entries {
		n += e.Records
	}
	return n, t.produce(ctx, to, written, func(ctx context.Context, d *draft, tip *int64) (*change, error) {
		if len(entries) == 0 && !m.DefaultSpec().Unpartitioned() {
			return nil, nil
		}
		c := &change{operation: "overwrite", add: entries, summary: map[string]string{replacePartitions: "true"}}
		return c, d.overwrite(ctx, c, view, read, tip)
	})
}

// overwrite makes c remove all that tip has in the partitions that c adds to.
// That must be what the snapshot read had there, so that no unseen row is lost.
func (d *draft) overwrite(ctx context.Context, c *change, then *table.Table, read, tip *int64) error {
	now, err := d.view(ctx)
	if err != nil {
		return err
	}
	spec, partitions := then.Metadata.DefaultSpec(), map[string]bool{}
	for i := range c.add {
		if e := &c.add[i]; i > 0 && e.SpecID != spec.ID || now.Metadata.Spec(e.SpecID) == nil {
			return d.conflict("the files of the overwrite do not share one of the table's partition specs")
		}
		spec, partitions[partitionOf(&c.add[i])] = now.Metadata.Spec(c.add[i].SpecID), true
	}
	whole := spec.Unpartitioned()
	if len(c.add) == 0 && !whole {
		return d.conflict("an overwrite that added no file cannot be replayed on a partitioned table")
	}
	filter := covering(now.Metadata, spec, c.add)
	within := func(view *table.Table, id *int64) (map[string]*table.Task, error) {
		tasks, err := liveFiles(ctx, view, id, nil, filter)
		for path, task := range tasks {
			switch {
			case whole:
			case task.Entry.SpecID != spec.ID:
				return nil, fault.Unsupported("overwriting partitions that may have rows in files of another partition spec",
					"%s is one; run rewrite_data_files first, or use DELETE and INSERT", path)
			case !partitions[partitionOf(task.Entry)]:
				delete(tasks, path)
			}
		}
		return tasks, err
	}
	tasks, err := within(now, tip)
	if err != nil {
		return err
	}
	if !sameID(read, tip) {
		seen, err := within(then, read)
		if err != nil {
			return err
		}
		if path := difference(seen, tasks); path != "" {
			return d.conflict("another writer changed a partition that this overwrites, at %s", path)
		}
	}
	for _, task := range tasks {
		c.remove = append(c.remove, task.Entry)
	}
	c.obsolete = func(e *manifest.Entry) bool {
		return whole || partitions[partitionOf(e)]
	}
	return nil
}

// pinAt pins a snapshot, or the empty table, with the given schema or else the current one.
func pinAt(view *table.Table, id *int64, schemaID *int) (*table.Pin, error) {
	if schemaID == nil {
		schemaID = &view.Metadata.CurrentSchemaID
	}
	return view.Pin(table.Selector{SnapshotID: id, Empty: id == nil, SchemaID: schemaID})
}

// liveFiles returns, by path, the data files of a snapshot that may have rows that pass filter.
func liveFiles(ctx context.Context, view *table.Table, id *int64, schemaID *int, filter *expr.Expr) (map[string]*table.Task, error) {
	pin, err := pinAt(view, id, schemaID)
	if err != nil {
		return nil, err
	}
	tasks := map[string]*table.Task{}
	for task, err := range pin.Files(ctx, nil, filter) {
		if err != nil {
			return nil, err
		}
		tasks[task.Entry.Path] = task
	}
	return tasks, nil
}

// difference names a file that only one side has, or that has other deletes on each.
func difference(a, b map[string]*table.Task) string {
	for path := range merged(a, b) {
		if a[path] == nil || b[path] == nil || a[path].Deletes.Digest != b[path].Deletes.Digest {
			return path
		}
	}
	return ""
}

// covering returns a filter that every row of the entries' partitions passes, to prune by.
func covering(m *metadata.Table, spec *metadata.Spec, entries []manifest.Entry) *expr.Expr {
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		return &expr.Expr{Op: expr.Call, Name: name, Type: types.Of(types.Boolean), Args: args}
	}
	var terms []*expr.Expr
	for i, f := range spec.Fields {
		path := types.Path(m.CurrentSchema().Fields, f.SourceID)
		unordered := func(e manifest.Entry) bool { return !e.Partition[i].Valid || math.IsNaN(e.Partition[i].Float) }
		if path == nil || len(entries) == 0 || f.Transform.Kind == transform.Void || slices.ContainsFunc(entries, unordered) {
			continue
		}
		values := prune.Exactly(entries[0].Partition[i])
		for _, e := range entries[1:] {
			values.Widen(f.Type, new(prune.Exactly(e.Partition[i])))
		}
		source := path[len(path)-1]
		column, bounds := expr.Ref(source.ID, source.Name, source.Type), f.Transform.Source(source.Type, values)
		if bounds.Min.Valid {
			terms = append(terms, call(expr.Ge, column, expr.Constant(source.Type, bounds.Min)))
		}
		if bounds.Max.Valid {
			terms = append(terms, call(expr.Le, column, expr.Constant(source.Type, bounds.Max)))
		}
	}
	return expr.AllOf(terms...)
}
