package output

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go"
)

// failing gives its records, then an error.
type failing struct {
	array.RecordReader
	err error
}

func (f failing) Err() error { return f.err }

func TestBinaryIsReadableOnlyWhenWhole(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"n": 4}, {"n": 5}]`))
	if err != nil {
		t.Fatal(err)
	}
	sums := map[string]func([]byte) (int64, error){
		"arrow": func(data []byte) (sum int64, err error) {
			r, err := ipc.NewReader(bytes.NewReader(data))
			if err != nil {
				return 0, err
			}
			for r.Next() {
				for _, n := range r.RecordBatch().Column(0).(*array.Int64).Values() {
					sum += n
				}
			}
			return sum, r.Err()
		},
		"parquet": func(data []byte) (sum int64, err error) {
			rows, err := parquet.Read[struct {
				N int64 `parquet:"n"`
			}](bytes.NewReader(data), int64(len(data)))
			for _, row := range rows {
				sum += row.N
			}
			return sum, err
		},
	}
	for _, format := range BinaryFormats {
		for _, planted := range []error{nil, errors.New("planted")} {
			records, err := array.NewRecordReader(schema, []arrow.RecordBatch{record, record})
			if err != nil {
				t.Fatal(err)
			}
			var out bytes.Buffer
			if _, err := Binary(&out, format, failing{records, planted}); !errors.Is(err, planted) {
				t.Fatalf("%s: got %v, want %v", format, err, planted)
			}
			if sum, err := sums[format](out.Bytes()); (err == nil) != (planted == nil) || (err == nil && sum != 18) {
				t.Errorf("%s after %v reads back as %d, %v", format, planted, sum, err)
			}
		}
	}
}
