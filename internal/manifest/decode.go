package manifest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/icelite/icelite/internal/fault"
	"github.com/icelite/icelite/internal/metadata"
	"github.com/icelite/icelite/internal/types"
)

// The spec's ids for the fields of manifest entries.
const (
	idStatus, idSnapshot, idDataFile, idSequence, idFileSequence       = 0, 1, 2, 3, 4
	idPath, idFormat, idPartition, idRecords, idSize                   = 100, 101, 102, 103, 104
	idColumnSizes, idValueCounts, idNullCounts, idNaNCounts            = 108, 109, 110, 137
	idLower, idUpper, idKeyMetadata, idSplitOffsets                    = 125, 128, 131, 132
	idContent, idEqualityIDs, idSortOrder                              = 134, 135, 140
	idFirstRow, idReferencedDataFile, idContentOffset, idContentLength = 142, 143, 144, 145
)

// roles gives the id for each name that a field has had. Where a manifest list and a manifest use the same name, it
// gives the manifest's id.
var roles = map[string]int{
	"status": idStatus, "snapshot_id": idSnapshot, "data_file": idDataFile,
	"sequence_number": idSequence, "file_sequence_number": idFileSequence,
	"content": idContent, "file_path": idPath, "file_format": idFormat, "partition": idPartition,
	"record_count": idRecords, "file_size_in_bytes": idSize, "column_sizes": idColumnSizes,
	"value_counts": idValueCounts, "null_value_counts": idNullCounts, "nan_value_counts": idNaNCounts,
	"lower_bounds": idLower, "upper_bounds": idUpper, "key_metadata": idKeyMetadata, "split_offsets": idSplitOffsets,
	"equality_ids": idEqualityIDs, "sort_order_id": idSortOrder, "first_row_id": idFirstRow,
	"referenced_data_file": idReferencedDataFile, "content_offset": idContentOffset, "content_size_in_bytes": idContentLength,

	"manifest_path": idManifestPath, "manifest_length": idManifestLength, "partition_spec_id": idSpec,
	"min_sequence_number": idMinSequence, "added_snapshot_id": idAddedSnapshot,
	"added_files_count": idAddedFiles, "existing_files_count": idExistingFiles, "deleted_files_count": idDeletedFiles,
	"added_data_files_count": idAddedFiles, "existing_data_files_count": idExistingFiles, "deleted_data_files_count": idDeletedFiles,
	"added_rows_count": idAddedRows, "existing_rows_count": idExistingRows, "deleted_rows_count": idDeletedRows,
	"partitions": idSummaries, "contains_null": idContainsNull, "contains_nan": idContainsNaN,
	"lower_bound": idSummaryLower, "upper_bound": idSummaryUpper,
}

var errEncrypted = unsupported("encryption")

// Decoder decodes the files of one table, and parses each Avro schema among them once. Its zero value is ready to
// use, and it is safe for concurrent use.
type Decoder struct {
	schemas sync.Map // JSON text to *node
}

func (d *Decoder) open(data []byte) (*container, *node, error) {
	file, err := openContainer(data)
	if err != nil {
		return nil, nil, err
	}
	text := file.header["avro.schema"]
	if schema, ok := d.schemas.Load(text); ok {
		return file, schema.(*node), nil
	}
	schema, err := parseSchema(text)
	if err == nil {
		d.schemas.Store(text, schema)
	}
	return file, schema, err
}

// explain turns an error of decoding into one of package icelite.
func explain(path string, err error) error {
	var feature unsupported
	if errors.As(err, &feature) {
		refusal := fault.Unsupported(string(feature), "%s needs it", path)
		refusal.File = path
		return refusal
	}
	return fault.Corrupt(path, err)
}

// Manifest decodes the manifest that f describes.
func (d *Decoder) Manifest(table *metadata.Table, f *File, data []byte) (*Manifest, error) {
	m, err := d.manifest(table, f, data)
	if err != nil {
		return nil, explain(f.Path, err)
	}
	return m, nil
}

func (d *Decoder) manifest(table *metadata.Table, f *File, data []byte) (*Manifest, error) {
	file, schema, err := d.open(data)
	if err != nil {
		return nil, err
	}
	specID := f.SpecID
	if specID == None {
		specID, _ = strconv.Atoi(file.header["partition-spec-id"]) // the oldest manifests have none, and mean 0
	}
	spec := table.Spec(specID)
	if spec == nil {
		return nil, fmt.Errorf("its partition spec, %d, is not in the table's metadata", specID)
	}
	// A file cut between two blocks is still well-formed Avro. Either figure alone is wrong in some real tables.
	if int64(len(data)) < f.Length && (file.count == 0 && f.AddedFiles == None ||
		int64(file.count) < max(f.AddedFiles, 0)+max(f.ExistingFiles, 0)+max(f.DeletedFiles, 0)) {
		return nil, fmt.Errorf("it is cut short: it has %d of %d bytes", len(data), f.Length)
	}

	m, err := readEntries(file, schema, f, spec, false)
	// Java gives a partition value of type fixed a length, though the Avro schema says that it has none. Bytes can
	// be well-formed either way, so the manifest list's count of rows decides.
	isFixed := func(p metadata.PartitionField) bool { return p.Type.Kind == types.Fixed }
	if slices.ContainsFunc(spec.Fields, isFixed) && (err != nil || !m.hasRowsOf(f)) {
		if other, err := readEntries(file, schema, f, spec, true); err == nil && other.hasRowsOf(f) {
			return other, nil
		}
	}
	return m, err
}

func (m *Manifest) hasRowsOf(f *File) bool {
	rows := f.AddedRows + f.ExistingRows + f.DeletedRows
	for i := range m.Entries {
		rows -= m.Entries[i].Records
	}
	return rows == 0 || min(f.AddedRows, f.ExistingRows, f.DeletedRows) == None
}

func readEntries(file *container, schema *node, f *File, spec *metadata.Spec, fixedHasLength bool) (*Manifest, error) {
	m := &Manifest{Spec: spec, Entries: make([]Entry, 0, min(file.count, len(file.body)/32)), lacks: slices.Repeat([]bool{true}, len(spec.Fields))}
	r := entryReader{cursor: cursor{data: file.body}, file: f, manifest: m, nextRow: f.FirstRowID, left: file.count, fixedHasLength: fixedHasLength}
	for ; r.left > 0 && r.err == nil; r.left-- {
		m.Entries = append(m.Entries, Entry{})
		r.entry(schema, &m.Entries[len(m.Entries)-1])
	}
	if r.err == nil && r.at != len(r.data) {
		r.fail("it has more bytes than its entries account for")
	}
	m.Bytes = int64(len(file.body)) + int64(file.count)*int64(unsafe.Sizeof(Entry{})+uintptr(len(spec.Fields))*unsafe.Sizeof(types.Value{})+16)
	return m, r.err
}

// entryReader decodes the entries of one manifest.
type entryReader struct {
	cursor
	file     *File
	manifest *Manifest
	left     int   // entries
	nextRow  int64 // the first row id of the next file that has none

	fixedHasLength bool

	tuple *node // the partition record that slots was made for
	slots []int // for each of its fields, the index in the spec or -1

	// Entries take their small slices from these.
	values  []types.Value
	numbers []int64
}

func (r *entryReader) entry(schema *node, e *Entry) {
	*e = Entry{
		SpecID: r.manifest.Spec.ID, SnapshotID: r.file.AddedSnapshotID, Sequence: None, FileSequence: None, Records: None,
		SortOrderID: None, FirstRowID: None, ContentOffset: None, ContentSize: None,
	}
	if n := len(r.manifest.Spec.Fields); n > 0 {
		if len(r.values) < n {
			r.values = make([]types.Value, n*min(r.left, 256))
		}
		e.Partition, r.values = r.values[:n:n], r.values[n:]
	}
	status, content := r.fields(schema, e, None, int64(Data))
	switch {
	case status < 0 || status > int64(Deleted):
		r.fail("an entry has no valid status")
	case content < 0 || content > int64(EqualityDeletes):
		r.fail("an entry has an unknown kind of content")
	case e.Path == "" || e.Format == "" || e.Records < 0:
		r.fail("an entry lacks its file's path, format or record count")
	case r.file.Deletes != (content != int64(Data)):
		r.fail("it holds data files where the manifest list says delete files, or the reverse")
	}
	e.Status, e.Content = Status(status), Content(content)

	// Only an added file may inherit, except from a manifest of format v1, whose sequence number is 0.
	if e.Status == Added || r.file.Sequence == 0 {
		if e.Sequence == None {
			e.Sequence = r.file.Sequence
		}
		if e.FileSequence == None {
			e.FileSequence = r.file.Sequence
		}
	} else if e.Sequence == None && e.Status == Existing {
		if slices.ContainsFunc(schema.fields, func(f field) bool { return f.role == idSequence }) {
			r.fail("an existing file has no sequence number")
		}
		e.Sequence = 0
	}
	if r.nextRow == None || e.Content != Data {
		e.FirstRowID = None
	} else if e.FirstRowID == None && e.Status != Deleted {
		e.FirstRowID = r.nextRow
		r.nextRow += e.Records
	}
}

// fields reads a manifest_entry record, or the data_file record within it.
func (r *entryReader) fields(record *node, e *Entry, status, content int64) (int64, int64) {
	for i := range record.fields {
		f := &record.fields[i]
		n := r.resolve(f.node)
		if n == nil {
			continue
		}
		switch f.role {
		case idStatus:
			status = r.long(n)
		case idSnapshot:
			e.SnapshotID = r.long(n)
		case idSequence:
			e.Sequence = r.long(n)
		case idFileSequence:
			e.FileSequence = r.long(n)
		case idDataFile:
			r.is(n, avroRecord)
			status, content = r.fields(n, e, status, content)
		case idContent:
			content = r.long(n)
		case idPath:
			e.Path = r.bytes(n)
		case idFormat:
			e.Format = strings.ToUpper(r.bytes(n))
		case idPartition:
			r.partition(n, e.Partition)
		case idRecords:
			e.Records = r.long(n)
		case idSize:
			e.Size = r.long(n)
		case idColumnSizes:
			e.ColumnSizes = Counts(r.pairs(n, avroLong))
		case idValueCounts:
			e.ValueCounts = Counts(r.pairs(n, avroLong))
		case idNullCounts:
			e.NullCounts = Counts(r.pairs(n, avroLong))
		case idNaNCounts:
			e.NaNCounts = Counts(r.pairs(n, avroLong))
		case idLower:
			e.Lower = Bounds(r.pairs(n, avroBytes))
		case idUpper:
			e.Upper = Bounds(r.pairs(n, avroBytes))
		case idKeyMetadata:
			e.KeyMetadata = r.bytes(n)
		case idSplitOffsets:
			e.SplitOffsets = r.longs(n)
		case idEqualityIDs:
			e.EqualityIDs = r.longs(n)
		case idSortOrder:
			e.SortOrderID = r.long(n)
		case idFirstRow:
			e.FirstRowID = r.long(n)
		case idReferencedDataFile:
			e.ReferencedDataFile = r.bytes(n)
		case idContentOffset:
			e.ContentOffset = r.long(n)
		case idContentLength:
			e.ContentSize = r.long(n)
		default:
			r.skip(n)
		}
	}
	return status, content
}

func (r *entryReader) longs(array *node) []int64 {
	if cap(r.numbers)-len(r.numbers) < 8 {
		r.numbers = make([]int64, 0, min(2*r.left+8, 512))
	}
	start := len(r.numbers)
	r.each(array, func(item *node) { r.numbers = append(r.numbers, r.long(item)) })
	return slices.Clip(r.numbers[start:])
}

func (r *entryReader) partition(tuple *node, values []types.Value) {
	spec := r.manifest.Spec
	if r.is(tuple, avroRecord) && tuple != r.tuple {
		r.tuple, r.slots = tuple, matchPartition(tuple.fields, spec.Fields)
		for _, slot := range r.slots {
			if slot >= 0 {
				r.manifest.lacks[slot] = false
			}
		}
	}
	for i := range tuple.fields {
		switch n, slot := r.resolve(tuple.fields[i].node), r.slots[i]; {
		case n == nil:
		case slot < 0:
			r.skip(n)
		case r.fixedHasLength && n.kind == avroFixed && spec.Fields[slot].Type.Kind == types.Fixed && r.varint() != n.size:
			r.fail("a partition value has the wrong length")
		default:
			values[slot] = r.partitionValue(n, spec.Fields[slot].Type)
		}
	}
}

// matchPartition gives each field of a partition record its index in the spec, or -1. It goes by id if that accounts
// for every field, else by name, else by position.
func matchPartition(stored []field, spec []metadata.PartitionField) []int {
	byID, byName := make([]int, len(stored)), make([]int, len(stored))
	for i, f := range stored {
		byID[i] = slices.IndexFunc(spec, func(p metadata.PartitionField) bool { return p.ID == f.id })
		byName[i] = slices.IndexFunc(spec, func(p metadata.PartitionField) bool { return p.Name == f.name })
	}
	switch {
	case !slices.Contains(byID, -1):
		return byID
	case slices.Contains(byName, -1) && len(stored) == len(spec):
		for i := range byName {
			byName[i] = i
		}
	}
	return byName
}

// pairs reads a map from field id to a long or to bytes, and returns its keys and values end to end. Where the file
// has them just so, which is nearly always, the result is a slice of it.
func (c *cursor) pairs(array *node, value avroKind) string {
	if array.kind != avroArray {
		c.skip(array)
		return ""
	}
	start := c.at
	if f := array.items.fields; len(f) == 2 && f[0].kind == avroLong && f[1].kind == value && f[0].name != "value" {
		count := c.block()
		if count == 0 {
			return ""
		}
		first := c.at
		c.skipPairs(count, value)
		if last := c.at; c.block() == 0 {
			return c.data[first:last]
		}
		c.at = start
	}
	var out []byte
	c.each(array, func(pair *node) {
		var key, text string
		c.is(pair, avroRecord)
		for i, f := range pair.fields {
			n := c.resolve(f.node)
			if n == nil {
				continue
			}
			from := c.at
			c.skip(n)
			switch isKey := f.name == "key" || i == 0 && f.name != "value"; {
			case isKey && n.kind == avroLong:
				key = c.data[from:c.at]
			case !isKey && n.kind == value:
				text = c.data[from:c.at]
			case !isKey && n.kind == avroFixed && value == avroBytes:
				text = string(binary.AppendVarint(nil, n.size)) + c.data[from:c.at]
			}
		}
		if key != "" && text != "" {
			out = append(append(out, key...), text...)
		}
	})
	return string(out)
}

// skipPairs is where most of a manifest's bytes go by.
func (c *cursor) skipPairs(count int, value avroKind) {
	if value == avroBytes {
		for ; count > 0; count-- {
			c.varint()
			c.text()
		}
		return
	}
	data, at := c.data, c.at
	for count *= 2; count > 0 && at < len(data); at++ {
		count -= int(^data[at] >> 7)
	}
	c.at = at
}
