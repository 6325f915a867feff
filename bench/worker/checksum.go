package worker

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Checksum sums up Arrow batches, at little cost beside reading them.
type Checksum struct{ rows, numbers, text int64 }

// Add counts a batch's rows, its 64-bit integers and the bytes of its strings.
func (c *Checksum) Add(batch arrow.RecordBatch) {
	c.rows += batch.NumRows()
	for _, column := range batch.Columns() {
		switch column := column.(type) {
		case *array.Int64:
			for _, n := range column.Int64Values() {
				c.numbers += n
			}
		case *array.String:
			c.text += int64(len(column.ValueBytes()))
		}
	}
}

// Figures returns the sums.
func (c *Checksum) Figures() []any { return []any{c.rows, c.numbers, c.text} }
