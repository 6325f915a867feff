package write

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/icelite/icelite/internal/expr"
	"github.com/icelite/icelite/internal/manifest"
	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/plan"
	"github.com/icelite/icelite/internal/table"
	"github.com/icelite/icelite/internal/types"
	"github.com/icelite/icelite/internal/vector"
)

// Modification is an UPDATE or DELETE of rows at the target's head.
type Modification struct {
	// Rows has _file and _pos for each row. For an update the row's new values
	// follow, and then in format version 3 its _row_id. Nil deletes every row.
	Rows   Rows
	Update bool
	// Read is called after Rows. It returns a filter, by field id, that each row
	// of the table that Rows looked at passes, or nil. more says that the result
	// depends on rows other than those changed, as through a subquery.
	Read func() (filter *expr.Expr, more bool)
}

// delta is a modification that has been worked out against one snapshot.
type delta struct {
	view     *table.Table
	read     *int64
	filter   *expr.Expr
	more     bool
	isolated bool // serializable, and not just snapshot isolation

	seen      map[string]*table.Task       // the files that passed the filter
	positions map[string]*roaring64.Bitmap // the rows that go, by file
	copied    bool                         // the rows that stay have been copied to added
	added     []manifest.Entry
}

// Modify updates or deletes rows, and returns their number.
func (t *Table) Modify(ctx context.Context, to Target, mod Modification) (n int64, err error) {
	x := &delta{positions: map[string]*roaring64.Bitmap{}}
	if x.read, err = t.Head(ctx, to); err != nil {
		return 0, err
	}
	if x.view, err = t.View(ctx); err != nil {
		return 0, err
	}
	m, written, verb := x.view.Metadata, &files{store: t.files.store}, "delete"
	defer written.undo(ctx)(&err)
	switch {
	case mod.Update:
		verb = "update"
		err = x.update(ctx, written, mod.Rows)
	case mod.Rows != nil:
		err = mod.Rows(x.note)
	}
	if err != nil {
		return 0, err
	}
	if mod.Read != nil {
		x.filter, x.more = mod.Read()
	}
	x.isolated = !strings.EqualFold(m.Properties["write."+verb+".isolation-level"], "snapshot")
	if x.seen, err = liveFiles(ctx, x.view, x.read, nil, x.filter); err != nil {
		return 0, err
	}
	pin, err := pinAt(x.view, x.read, nil)
	if err == nil && mod.Rows == nil {
		err = x.everything(ctx, pin)
	}
	if err != nil {
		return 0, err
	}
	for path, positions := range x.positions {
		if x.seen[path] == nil {
			return 0, fmt.Errorf("a changed row is in %s, which is not a file of the snapshot read", path)
		}
		n += int64(positions.GetCardinality())
	}
	if m.FormatVersion == 1 || strings.EqualFold(m.Properties["write."+verb+".mode"], "copy-on-write") {
		if err := x.copyRest(ctx, written, pin); err != nil {
			return 0, err
		}
	}
	return n, t.produce(ctx, to, written, x.propose)
}

// note records the positions in a batch.
func (x *delta) note(b *vector.Batch) error {
	paths, positions := b.Columns[0], b.Columns[1].Ints
	for from := 0; from < b.Len; {
		path, to := paths.StringAt(from), from+1
		for to < b.Len && paths.StringAt(to) == path {
			to++
		}
		bitmap := x.positions[path]
		if bitmap == nil {
			bitmap = roaring64.New()
			x.positions[strings.Clone(path)] = bitmap
		}
		for ; from < to; from++ {
			bitmap.Add(uint64(positions[from]))
		}
	}
	return nil
}

func (x *delta) update(ctx context.Context, into *files, rows Rows) (err error) {
	m := x.view.Metadata
	fields := fieldsWithLineage(m)
	x.added, err = writeAll(ctx, into, m, fields, func(emit func(*vector.Batch) error) error {
		return rows(func(b *vector.Batch) error {
			columns := b.Columns[2:]
			if len(columns) < len(fields) {
				// A NULL sequence number stands for that of this commit.
				updated := &vector.Vector{Type: types.Of(types.Long), Len: b.Len, Ints: make([]int64, b.Len), Nulls: slices.Repeat([]bool{true}, b.Len)}
				columns = append(slices.Clip(columns), updated)
			}
			if err := x.note(b); err != nil {
				return err
			}
			return emit(&vector.Batch{Len: b.Len, Columns: columns})
		})
	})
	return err
}

func fieldsWithLineage(m *metadata.Table) []types.Field {
	if m.FormatVersion < 3 {
		return m.CurrentSchema().Fields
	}
	return slices.Concat(m.CurrentSchema().Fields, lineage)
}

// everything notes every live row, without reading a data file that has no deletes.
func (x *delta) everything(ctx context.Context, pin *table.Pin) error {
	for path, task := range x.seen {
		all := roaring64.New()
		all.AddRange(0, uint64(task.Entry.Records))
		deleted, err := pin.Deleted(ctx, &plan.Env{}, task)
		if err != nil {
			return err
		}
		if x.positions[path] = all; deleted != nil {
			all.AndNot(deleted)
		}
	}
	return nil
}

// copyRest writes the rows that stay in the changed files to new ones.
func (x *delta) copyRest(ctx context.Context, into *files, pin *table.Pin) error {
	var tasks []*table.Task
	for _, path := range slices.Sorted(maps.Keys(x.positions)) {
		if task := x.seen[path]; x.positions[path].GetCardinality() < uint64(task.Entry.Records) {
			tasks = append(tasks, task)
		}
	}
	entries, err := copyFiles(ctx, into, pin, x.view.Metadata, tasks, x.positions, nil)
	x.added, x.copied = append(x.added, entries...), true
	return err
}

func (x *delta) propose(ctx context.Context, d *draft, tip *int64) (*change, error) {
	view, err := d.view(ctx)
	if err != nil {
		return nil, err
	}
	schemaID := &x.view.Metadata.CurrentSchemaID
	tasks := x.seen
	if view != x.view {
		if view.Metadata.Schema(*schemaID) == nil {
			return nil, d.conflict("another writer removed the schema that the statement read")
		}
		if tasks, err = liveFiles(ctx, view, tip, schemaID, x.filter); err != nil {
			return nil, err
		}
		if err := x.validate(d, view.Metadata, tip, tasks); err != nil {
			return nil, err
		}
	}
	if len(x.positions) == 0 {
		return nil, nil
	}
	pin, err := pinAt(view, tip, schemaID)
	if err != nil {
		return nil, err
	}
	c := &change{operation: "delete", add: slices.Clone(x.added)}
	if len(x.added) > 0 {
		c.operation = "overwrite"
	}
	var marks []mark
	for _, path := range slices.Sorted(maps.Keys(x.positions)) {
		task, ours := tasks[path], x.positions[path]
		all := ours.Clone()
		theirs, err := pin.Positions(ctx, &plan.Env{}, task)
		if err != nil {
			return nil, err
		}
		if theirs != nil {
			all.Or(theirs)
		}
		if task.Deletes.Digest != x.seen[path].Deletes.Digest {
			// Another writer's deletes can be merged with ours if they are of other rows.
			deleted, err := pin.Deleted(ctx, &plan.Env{}, task)
			if err != nil {
				return nil, err
			}
			if x.copied || deleted != nil && deleted.Intersects(ours) {
				return nil, d.conflict("another writer changed some of the same rows, in %s", path)
			}
		}
		if x.copied || all.Rank(uint64(task.Entry.Records-1)) >= uint64(task.Entry.Records) {
			c.remove = append(c.remove, task.Entry)
			continue
		}
		replaced, shared := ownDeletes(task)
		if shared && view.Metadata.FormatVersion < 3 {
			replaced, all = nil, ours // no position is then recorded twice
		}
		c.remove, marks = append(c.remove, replaced...), append(marks, mark{task.Entry, all})
	}
	entries, err := writeDeletes(ctx, d.files, view.Metadata, marks)
	c.add = append(c.add, entries...)
	return c, err
}

// validate checks that the statement would have done the same at tip.
func (x *delta) validate(d *draft, m *metadata.Table, tip *int64, tasks map[string]*table.Task) error {
	for path := range x.positions {
		if tasks[path] == nil {
			return d.conflict("another writer removed or rewrote %s, which has rows that this statement changes", path)
		}
	}
	if len(x.added) > 0 && newColumn(x.view.Metadata.CurrentSchema().Fields, m.CurrentSchema().Fields) {
		return d.conflict("another writer added a column, which the rewritten rows would lack")
	}
	// One of the transaction's own snapshots keeps its id when it is made again
	// on another parent, so history tells nothing about it.
	ours := x.read != nil && slices.ContainsFunc(d.added, func(s metadata.Snapshot) bool { return s.ID == *x.read })
	if !x.isolated || !ours && onlyCompacted(m, x.read, tip, false) {
		return nil
	}
	if path := difference(x.seen, tasks); path != "" && x.more {
		return d.conflict("another writer changed rows that this statement read, in %s", path)
	}
	if !ours && onlyCompacted(m, x.read, tip, true) {
		return nil
	}
	for path, task := range tasks {
		was := x.seen[path]
		// After a rollback, fewer deletes bring rows back.
		if was == nil || was.Deletes.Digest != task.Deletes.Digest && (ours || !isAncestor(m, *x.read, *tip)) {
			return d.conflict("another writer added rows that this statement may match, in %s", path)
		}
	}
	return nil
}

// onlyCompacted reports whether tip follows from read by compactions alone, or by those and deletes.
func onlyCompacted(m *metadata.Table, read, tip *int64, deletesToo bool) bool {
	if read == nil || tip == nil {
		return read == tip
	}
	for s := range m.Ancestors(*tip) {
		if s.ID == *read {
			return true
		}
		if op := s.Operation(); op != "replace" && (op != "delete" || !deletesToo) {
			break
		}
	}
	return false
}

func newColumn(old, now []types.Field) bool {
	return slices.ContainsFunc(now, func(f types.Field) bool { return types.Path(old, f.ID) == nil })
}
