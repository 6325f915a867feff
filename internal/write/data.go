package write

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/icelite/icelite/internal/deletes"
	"github.com/icelite/icelite/internal/fault"
	"github.com/icelite/icelite/internal/manifest"
	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/parquetwrite"
	"github.com/icelite/icelite/internal/transform"
	"github.com/icelite/icelite/internal/types"
	"github.com/icelite/icelite/internal/vector"
)

// MemoryProperty bounds the bytes of rows that one write holds before it puts them in files.
const MemoryProperty = "write.icelite.buffer-bytes"

// maxOpenFiles bounds file handles, and the upload buffers of object stores.
const maxOpenFiles = 32

const sliceRows = 2 * vector.BatchRows

// lineage is the columns that carry a row's identity when it moves to another file.
var lineage = []types.Field{
	{ID: types.RowID, Name: "_row_id", Type: types.Of(types.Long)},
	{ID: types.LastUpdated, Name: "_last_updated_sequence_number", Type: types.Of(types.Long)},
}

// dataWriter sorts rows into the data files of the table's default spec.
//
// Each partition gathers its rows in memory. When together they hold too much,
// the largest are written out, so any number of partitions fits. Input that is
// clustered by partition gives one file for each; scattered input that is larger
// than the buffer gives several.
type dataWriter struct {
	ctx     context.Context
	abandon context.CancelFunc
	files   *files
	m       *metadata.Table
	spec    *metadata.Spec
	fields  []types.Field
	options parquetwrite.Options
	sources [][]int // of each partition field, as indexes from a column down through structs

	target, budget int64
	name           string
	made           int

	partitions map[string]*partition
	order      []*partition // as they were first seen
	open       []*partition // whose files exist, least lately written first
	memory     int64

	// scattered gathers batches once they are seen to touch many partitions, so that each gets its rows more than a few at a time.
	scattered      *vector.Batch
	scatteredBytes int64

	entries []manifest.Entry
}

// partition is the file in hand for one partition.
type partition struct {
	values []types.Value
	writer *parquetwrite.Writer
	file   *lazyFile
	rows   []int32 // of the current batch
	memory int64
}

// newDataWriter writes rows of the given fields: the current schema's, and perhaps lineage after them.
func newDataWriter(ctx context.Context, f *files, m *metadata.Table, fields []types.Field) (*dataWriter, error) {
	w := &dataWriter{
		files: f, m: m, spec: m.DefaultSpec(), fields: fields, options: parquetOptions(m), name: uuid.NewString(),
		target: Number(m, "write.target-file-size-bytes", 512<<20), budget: Number(m, MemoryProperty, 256<<20),
		partitions: map[string]*partition{},
	}
	for _, field := range w.spec.Fields {
		var indexes []int
		within, source := fields, types.Type{Kind: types.Struct}
		for _, step := range types.Path(fields, field.SourceID) {
			if source.Kind != types.Struct {
				break
			}
			indexes = append(indexes, slices.IndexFunc(within, func(f types.Field) bool { return f.ID == step.ID }))
			within, source = step.Type.Fields, step.Type
		}
		if field.Transform.Kind != transform.Void && (field.Transform.Kind == transform.Unknown || !field.Transform.Accepts(source)) {
			return nil, fault.Unsupported("writing with the partition transform "+field.Transform.String(), "the partition field %s cannot be computed", field.Name)
		}
		w.sources = append(w.sources, indexes)
	}
	w.ctx, w.abandon = context.WithCancel(ctx)
	return w, nil
}

func parquetOptions(m *metadata.Table) parquetwrite.Options {
	number := func(key string) int { return int(min(Number(m, "write.parquet."+key, 0), 1<<30)) }
	return parquetwrite.Options{
		Codec: m.Properties["write.parquet.compression-codec"], Level: number("compression-level"),
		PageRows: number("page-row-limit"), PageBytes: number("page-size-bytes"), DictionaryBytes: number("dict-size-bytes"),
		RowGroupRows: int64(number("row-group-limit")), RowGroupBytes: int64(number("row-group-size-bytes")),
	}
}

func (w *dataWriter) write(b *vector.Batch) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if w.scattered != nil && b.Len <= sliceRows {
		w.scattered.AppendRows(b, nil)
		for _, v := range b.Columns {
			w.scatteredBytes += int64(parquetwrite.BytesOf(v, nil))
		}
		if w.scatteredBytes < w.budget/8 {
			return nil
		}
		return w.drain()
	}
	err := w.drain()
	// A large batch goes in by slices, so that files roll and memory is bounded within it too.
	for from := 0; from < b.Len && err == nil; from += sliceRows {
		err = w.distribute(b, from, min(from+sliceRows, b.Len))
	}
	return err
}

func (w *dataWriter) drain() error {
	b := w.scattered
	if b == nil || b.Len == 0 {
		return nil
	}
	defer b.Reset()
	w.scatteredBytes = 0
	return w.distribute(b, 0, b.Len)
}

// distribute hands some rows of b to their partitions.
func (w *dataWriter) distribute(b *vector.Batch, from, to int) error {
	touched, err := w.divide(b, from, to)
	if len(touched) > maxOpenFiles && w.scattered == nil {
		w.scattered = vector.NewBatch(typesOf(w.fields))
	}
	for i := 0; i < len(touched) && err == nil; i++ {
		p := touched[i]
		rows := p.rows
		if p.rows = nil; len(touched) == 1 && b.Len <= sliceRows {
			err = w.add(p, b, nil)
			break
		}
		for ; len(rows) > 0 && err == nil; rows = rows[min(sliceRows, len(rows)):] {
			err = w.add(p, b, rows[:min(sliceRows, len(rows))])
		}
	}
	if err == nil && w.memory > w.budget && len(w.order) > 1 {
		err = w.relieve()
	}
	return err
}

// divide returns the partitions that have rows in a slice of b, with those rows noted.
func (w *dataWriter) divide(b *vector.Batch, from, to int) (touched []*partition, err error) {
	values, previous := make([]types.Value, len(w.sources)), make([]types.Value, len(w.sources))
	var key []byte
	var p *partition
	for row := from; row < to; row++ {
		for i, indexes := range w.sources {
			if t := w.spec.Fields[i].Transform; t.Kind != transform.Void {
				v := b.Columns[indexes[0]]
				for _, index := range indexes[1:] {
					if !v.IsNull(row) {
						v = v.Children[index]
					}
				}
				if values[i], err = v.Value(row); err != nil {
					return nil, err
				} else if values[i].Valid {
					values[i] = t.Apply(v.Type, values[i])
				}
			}
		}
		// == takes -0 for 0, and they are different partitions.
		if p == nil || !slices.EqualFunc(values, previous, func(a, b types.Value) bool { return a == b && math.Signbit(a.Float) == math.Signbit(b.Float) }) {
			key = key[:0]
			for _, v := range values {
				key = deletes.AppendKey(key, v)
			}
			if p = w.partitions[string(key)]; p == nil {
				p = &partition{values: slices.Clone(values)}
				for i := range p.values {
					p.values[i].Bytes = strings.Clone(p.values[i].Bytes)
				}
				w.partitions[string(key)], w.order = p, append(w.order, p)
			}
			copy(previous, values)
		}
		if p.rows == nil {
			touched = append(touched, p)
		}
		if p.rows = append(p.rows, int32(row)); len(values) == 0 && b.Len <= sliceRows {
			break
		}
	}
	return touched, nil
}

func (w *dataWriter) add(p *partition, b *vector.Batch, rows []int32) (err error) {
	if p.writer == nil {
		w.made++
		path := fmt.Sprintf("%s/%s%05d-%s.parquet", DataFolder(w.m), partitionFolder(w.spec, p.values), w.made, w.name)
		p.file = &lazyFile{ctx: w.ctx, files: w.files, path: path}
		if p.writer, err = parquetwrite.New(p.file, w.fields, w.options); err != nil {
			return err
		}
	}
	if err := p.writer.Write(b, rows); err != nil {
		return err
	}
	if p.writer.Size() >= w.target {
		return w.finish([]*partition{p})
	}
	return w.account(p)
}

// account notes what p now holds, and closes the stalest file if too many are open.
func (w *dataWriter) account(p *partition) error {
	now := p.writer.Memory()
	w.memory, p.memory = w.memory+now-p.memory, now
	if p.file.out == nil {
		return nil
	}
	if w.open = append(slices.DeleteFunc(w.open, func(other *partition) bool { return other == p }), p); len(w.open) > maxOpenFiles {
		return w.finish([]*partition{w.open[0]})
	}
	return nil
}

// relieve frees a third of the budget. A partition with enough for a fair row
// group keeps its file open for more; the others' files are finished.
func (w *dataWriter) relieve() error {
	holding := slices.DeleteFunc(slices.Clone(w.order), func(p *partition) bool { return p.writer == nil })
	slices.SortStableFunc(holding, func(a, b *partition) int { return cmp.Compare(b.memory, a.memory) })
	var small []*partition
	for freed := int64(0); len(holding) > 0 && w.memory-freed > w.budget/3*2; holding = holding[1:] {
		p := holding[0]
		if p.writer == nil {
			continue
		}
		if p.memory >= w.budget/maxOpenFiles {
			before := p.memory
			if err := errors.Join(p.writer.Flush(), w.account(p)); err != nil {
				return err
			}
			if p.memory < before/2 {
				continue
			}
		}
		small, freed = append(small, p), freed+p.memory
	}
	return w.finish(small)
}

// finish closes the files of the partitions that have one.
func (w *dataWriter) finish(partitions []*partition) error {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return p.writer == nil })
	entries := make([]manifest.Entry, len(partitions))
	err := Parallel(len(partitions), func(i int) error {
		p := partitions[i]
		summary, err := p.writer.Close()
		if err == nil {
			err = p.file.close()
		}
		if err == nil {
			entries[i] = newEntry(p.file.path, w.spec.ID, p.values)
			describeFile(&entries[i], summary, metricsOf(w.m))
			p.writer, p.file = nil, nil
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, p := range partitions {
		w.memory, p.memory = w.memory-p.memory, 0
	}
	w.open = slices.DeleteFunc(w.open, func(p *partition) bool { return p.writer == nil })
	w.entries = append(w.entries, entries...)
	return nil
}

// close finishes every file and returns them all.
func (w *dataWriter) close() ([]manifest.Entry, error) {
	err := w.drain()
	if err == nil {
		err = w.finish(w.order)
	}
	return w.entries, err
}

// release ends the writer's goroutines and abandons the files that it has not finished.
func (w *dataWriter) release() {
	w.abandon()
	for _, p := range w.order {
		if p.writer != nil {
			p.writer.Abort()
			if p.file.out != nil {
				_ = p.file.out.Close() // the file is about to be deleted
			}
		}
	}
}

func newEntry(path string, spec int, partition []types.Value) manifest.Entry {
	return manifest.Entry{
		Path: path, Format: manifest.Parquet, SpecID: spec, Partition: partition,
		Sequence: manifest.None, SortOrderID: manifest.None, ContentOffset: manifest.None, ContentSize: manifest.None,
	}
}

// partitionFolder names a partition for people who browse the files. No reader
// depends on it, so a level too long for a file system is left out.
func partitionFolder(spec *metadata.Spec, values []types.Value) (folder string) {
	for i, f := range spec.Fields {
		text, n := "null", values[i].Int
		switch kind := f.Transform.Kind; {
		case !values[i].Valid:
		case kind == transform.Year:
			text = strconv.FormatInt(1970+n, 10)
		case kind == transform.Month:
			text = time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC).Format("2006-01")
		case kind == transform.Hour:
			text = time.Unix(n*3600, 0).UTC().Format("2006-01-02-15")
		default:
			text = types.Format(f.Type, values[i])
		}
		if level := url.QueryEscape(f.Name) + "=" + url.QueryEscape(text); len(level) <= 128 && len(folder) <= 256 && !strings.HasSuffix(level, ".") {
			folder += level + "/"
		}
	}
	return folder
}

// lazyFile creates its file at the first write.
type lazyFile struct {
	ctx    context.Context
	files  *files
	path   string
	out    io.WriteCloser
	buffer *bufio.Writer
}

func (f *lazyFile) Write(p []byte) (n int, err error) {
	if f.out == nil {
		if f.out, err = f.files.create(f.ctx, f.path); err != nil {
			f.out = nil
			return 0, err
		}
		f.buffer = bufio.NewWriterSize(f.out, 16<<10)
	}
	return f.buffer.Write(p)
}

func (f *lazyFile) close() error {
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	out := f.out
	f.out = nil
	return out.Close()
}
