package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/transform"
	"github.com/icelite/icelite/internal/types"
)

// PartitionField is a column under a transform, by name.
type PartitionField struct {
	Source    []string
	Transform string
	Name      string // "" for the usual one
}

func (p PartitionField) String() string { return p.Transform + " of " + strings.Join(p.Source, ".") }

// source finds the field's column, which must not be inside a list or map.
func (p PartitionField) source(schema *types.Schema) ([]types.Field, error) {
	_, f, err := find(&types.Field{Type: types.Type{Fields: schema.Fields}}, p.Source)
	if err != nil {
		return nil, err
	}
	path := types.Path(schema.Fields, f.ID)
	if slices.ContainsFunc(path[:len(path)-1], func(f types.Field) bool { return f.Type.Kind != types.Struct }) {
		return nil, fmt.Errorf("cannot partition by %s, which is inside a list or map", dotted(path))
	}
	return path, nil
}

func isTimeTransform(t transform.Transform) bool {
	return t.Kind >= transform.Year && t.Kind <= transform.Hour
}

// bind returns the field, without an id, as one more after others.
func (p PartitionField) bind(schema *types.Schema, others []metadata.PartitionField) (f metadata.PartitionField, err error) {
	path, err := p.source(schema)
	if err != nil {
		return f, err
	}
	column := path[len(path)-1]
	f = metadata.PartitionField{SourceID: column.ID, Transform: transform.Parse(p.Transform)}
	if !f.Transform.Accepts(column.Type) || column.Type.Kind == types.Unknown {
		return f, fmt.Errorf("cannot partition by the %s, which is of type %s", p, column.Type)
	}
	suffix := map[transform.Kind]string{transform.Identity: "", transform.Bucket: "_bucket", transform.Truncate: "_trunc", transform.Void: "_null"}
	if f.Name = dotted(path) + suffix[f.Transform.Kind]; isTimeTransform(f.Transform) {
		f.Name += "_" + p.Transform
	}
	f.Name = cmp.Or(p.Name, f.Name)
	for _, other := range others {
		if other.SourceID == f.SourceID && (other.Transform == f.Transform || isTimeTransform(other.Transform) && isTimeTransform(f.Transform)) {
			return f, fmt.Errorf("partitioning by the %s adds nothing to the partition field %s", p, other.Name)
		}
		if other.Name == f.Name {
			return f, fmt.Errorf("there is already a partition field named %s", f.Name)
		}
	}
	return f, checkPartitionNames(schema, []metadata.PartitionField{f})
}

// checkPartitionNames refuses a partition field named like a column that it is not, which Java cannot load.
func checkPartitionNames(schema *types.Schema, fields []metadata.PartitionField) error {
	for _, p := range fields {
		same := p.Transform.Kind == transform.Identity || p.Transform.Kind == transform.Void
		if slices.ContainsFunc(schema.Fields, func(f types.Field) bool { return f.Name == p.Name && (!same || f.ID != p.SourceID) }) {
			return fmt.Errorf("%s cannot be the name of both a column and a partition field", p.Name)
		}
	}
	return nil
}

// Repartition drops one partition field, adds one, or both, for files written from now on.
func (t *Table) Repartition(ctx context.Context, drop, add *PartitionField) error {
	return t.layout(ctx, func(d *draft, m *metadata.Table) error {
		next := metadata.Spec{Fields: append([]metadata.PartitionField{}, m.DefaultSpec().Fields...)}
		lastID := m.LastPartitionID
		if drop != nil {
			i := drop.index(m.CurrentSchema(), next.Fields)
			if i < 0 {
				return fmt.Errorf("%s is not partitioned by the %s", d.base.Name, drop)
			}
			if m.FormatVersion == 1 { // there a field is known by its place
				next.Fields[i].Transform = transform.Parse("void")
				next.Fields[i].Name = fmt.Sprintf("%s_%d", next.Fields[i].Name, next.Fields[i].ID)
			} else {
				next.Fields = slices.Delete(next.Fields, i, i+1)
			}
		}
		if add != nil {
			f, err := add.named(m, next.Fields)
			if err != nil {
				return err
			}
			if f.ID == 0 {
				lastID++
				f.ID = lastID
			}
			next.Fields = append(next.Fields, f)
		}
		fields := d.edit()
		if i := slices.IndexFunc(m.Specs, func(s metadata.Spec) bool {
			return slices.EqualFunc(s.Fields, next.Fields, func(a, b metadata.PartitionField) bool { return slices.Equal(encode(a), encode(b)) })
		}); i >= 0 {
			next.ID = m.Specs[i].ID
		} else {
			for _, s := range m.Specs {
				next.ID = max(next.ID, s.ID+1)
			}
			fields.push("partition-specs", next)
		}
		fields.set("default-spec-id", next.ID)
		fields.set("last-partition-id", lastID)
		if m.FormatVersion == 1 {
			fields.set("partition-spec", next.Fields)
		}
		return nil
	})
}

// index finds the field among a spec's, by its name or by its column and transform.
func (p PartitionField) index(schema *types.Schema, fields []metadata.PartitionField) int {
	path, _ := p.source(schema)
	return slices.IndexFunc(fields, func(f metadata.PartitionField) bool {
		return f.Transform.Kind != transform.Void && (p.Transform == "identity" && strings.EqualFold(f.Name, strings.Join(p.Source, ".")) ||
			path != nil && f.SourceID == path[len(path)-1].ID && f.Transform == transform.Parse(p.Transform))
	})
}

// named is bind for a table with history: a field that was there before gets
// its id back, and a name holds the width, which may change again.
func (p PartitionField) named(m *metadata.Table, others []metadata.PartitionField) (metadata.PartitionField, error) {
	if t := transform.Parse(p.Transform); p.Name == "" && t.N > 0 {
		if f, err := p.bind(m.CurrentSchema(), nil); err == nil {
			p.Name = fmt.Sprintf("%s_%d", f.Name, t.N)
		}
	}
	f, err := p.bind(m.CurrentSchema(), others)
	for _, spec := range m.Specs {
		for _, old := range spec.Fields {
			if old.SourceID == f.SourceID && old.Transform == f.Transform && m.FormatVersion > 1 {
				f.ID = old.ID
			}
		}
	}
	return f, err
}
