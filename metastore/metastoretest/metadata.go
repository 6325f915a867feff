package metastoretest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/icelite/icelite/metastore"
)

type object = map[string]any

// Draft returns the metadata of a new, empty table with one column, ready for Stage.
func Draft() []byte {
	return fmt.Appendf(nil, `{"format-version": 2, "table-uuid": %q, "location": "", "last-sequence-number": 0, "last-updated-ms": %d,
		"last-column-id": 1, "current-schema-id": 0,
		"schemas": [{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "required": false, "type": "long"}]}],
		"default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "last-partition-id": 999,
		"default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}],
		"properties": {"owner": "test"}, "snapshots": [], "refs": {}}`, uuid.NewString(), time.Now().UnixMilli())
}

// document is metadata being edited, with its numbers exact.
type document object

func decode(metadata []byte) document {
	var d document
	decoder := json.NewDecoder(bytes.NewReader(metadata))
	decoder.UseNumber()
	if err := decoder.Decode(&d); err != nil {
		panic(fmt.Sprintf("the catalog returned metadata that is not JSON: %v", err))
	}
	return d
}

func (d document) list(key string) []any {
	list, _ := d[key].([]any)
	return list
}

func (d document) object(key string) object {
	if d[key] == nil {
		d[key] = object{}
	}
	return d[key].(object)
}

// edit returns the swap that makes a change to a loaded or staged table.
func edit(t *metastore.Table, change func(document)) metastore.Swap {
	d, swap := decode(t.Metadata), metastore.Swap{Name: t.Name}
	if t.MetadataLocation != "" {
		swap.Base = t
		d["metadata-log"] = append(d.list("metadata-log"), object{"timestamp-ms": d["last-updated-ms"], "metadata-file": t.MetadataLocation})
	}
	d["last-updated-ms"] = time.Now().UnixMilli()
	change(d)
	swap.Metadata, _ = json.Marshal(d) // it holds only what JSON can
	return swap
}

// Append returns the swap that adds a snapshot to main. The snapshot's manifest list is not written.
func Append(t *metastore.Table) metastore.Swap {
	return edit(t, func(d document) {
		sequence, _ := d["last-sequence-number"].(json.Number).Int64()
		id := rand.Int64()
		snapshot := object{
			"snapshot-id": id, "sequence-number": sequence + 1, "timestamp-ms": d["last-updated-ms"], "schema-id": d["current-schema-id"],
			"manifest-list": fmt.Sprintf("%s/metadata/snap-%d.avro", d["location"], id), "summary": object{"operation": "append"},
		}
		if main, ok := d.object("refs")["main"].(object); ok {
			snapshot["parent-snapshot-id"] = main["snapshot-id"]
		}
		d["snapshots"], d["last-sequence-number"], d["current-snapshot-id"] = append(d.list("snapshots"), snapshot), sequence+1, id
		d.object("refs")["main"] = object{"snapshot-id": id, "type": "branch"}
	})
}

// Snapshots counts a table's snapshots.
func Snapshots(t *metastore.Table) int { return len(decode(t.Metadata).list("snapshots")) }
