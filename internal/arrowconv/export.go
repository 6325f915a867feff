package arrowconv

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/icelite/icelite/internal/types"
	"github.com/icelite/icelite/internal/variant"
	"github.com/icelite/icelite/internal/vector"
)

// Record copies a batch, whose columns are of the fields that schema was made from. The record is in ordinary Go memory.
func Record(schema *arrow.Schema, b *vector.Batch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		f := schema.Field(i)
		data, err := export(f.Type, v, true)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(b.Len)), nil
}

func buffer[T any](s []T) *memory.Buffer {
	var element T
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element))))
}

func converted[To, From int32 | int64 | float32 | float64](src []From) *memory.Buffer {
	dst := make([]To, len(src))
	for i, x := range src {
		dst[i] = To(x)
	}
	return buffer(dst)
}

func copied[T any](src []T) *memory.Buffer { return buffer(append([]T{}, src...)) }

// bitmap sets the bit of each value that is the zero value or, without zero, of each that is not.
func bitmap[T comparable](values []T, zero bool) (bits []byte, set int) {
	var none T
	bits = make([]byte, (len(values)+7)/8)
	for i, x := range values {
		var bit byte
		if (x == none) == zero {
			bit = 1
		}
		bits[i>>3] |= bit << (i & 7)
		set += int(bit)
	}
	return bits, set
}

func countNulls(v *vector.Vector) int {
	_, n := bitmap(v.Nulls, false)
	return n
}

func export(dt arrow.DataType, v *vector.Vector, withNulls bool) (_ arrow.ArrayData, err error) {
	buffers, nulls := make([]*memory.Buffer, 1, 3), 0
	if valid, n := bitmap(v.Nulls, true); withNulls && n < len(v.Nulls) {
		buffers[0], nulls = buffer(valid), len(v.Nulls)-n
	}
	var children []arrow.ArrayData
	switch dt.ID() {
	case arrow.NULL:
		buffers[0], nulls = nil, v.Len
	case arrow.BOOL:
		bits, _ := bitmap(v.Ints[:v.Len], false)
		buffers = append(buffers, buffer(bits))
	case arrow.INT32, arrow.DATE32:
		buffers = append(buffers, converted[int32](v.Ints[:v.Len]))
	case arrow.INT64, arrow.TIME64, arrow.TIMESTAMP:
		buffers = append(buffers, copied(v.Ints[:v.Len]))
	case arrow.FLOAT32:
		buffers = append(buffers, converted[float32](v.Floats[:v.Len]))
	case arrow.FLOAT64:
		buffers = append(buffers, copied(v.Floats[:v.Len]))
	case arrow.DECIMAL128:
		buffers = append(buffers, decimals(v))
	case arrow.FIXED_SIZE_BINARY:
		width := dt.(*arrow.FixedSizeBinaryType).ByteWidth
		data := make([]byte, v.Len*width)
		for i := range v.Len {
			copy(data[i*width:][:width], v.StringAt(i))
		}
		buffers = append(buffers, buffer(data))
	case arrow.STRING, arrow.BINARY:
		buffers, err = appendStrings(buffers, v)
	case arrow.STRUCT:
		children, err = exportFields(dt.(*arrow.StructType), v)
	case arrow.LIST:
		buffers, children = append(buffers, copied(v.Offsets[:v.Len+1])), make([]arrow.ArrayData, 1)
		children[0], err = export(dt.(*arrow.ListType).Elem(), v.Children[0], true)
	case arrow.MAP:
		entries := &vector.Vector{Len: v.Children[0].Len, Children: v.Children}
		buffers, children = append(buffers, copied(v.Offsets[:v.Len+1])), make([]arrow.ArrayData, 1)
		if children[0], err = export(dt.(*arrow.MapType).Elem(), entries, true); countNulls(v.Children[0]) > 0 {
			err = errors.New("a map has a NULL key")
		}
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(dt, v.Len, buffers, children, nulls, 0), nil
}

func decimals(v *vector.Vector) *memory.Buffer {
	if v.Type.Class() == types.Wides {
		return copied(v.Wides[:v.Len])
	}
	wides := make([]types.Int128, v.Len)
	for i, n := range v.Ints[:v.Len] {
		wides[i] = types.Widen(n)
	}
	return buffer(wides)
}

func appendStrings(buffers []*memory.Buffer, v *vector.Vector) ([]*memory.Buffer, error) {
	if v.Dict != nil && len(v.Nulls) == 0 && len(v.Dict.Values) <= shortTexts {
		if offsets, data, ok := fromShortTexts(v.Dict.Values, v.Codes[:v.Len]); ok {
			return append(buffers, buffer(offsets), buffer(data)), nil
		}
	}
	offsets, end := make([]int32, v.Len+1), 0
	for i := range v.Len {
		if !v.IsNull(i) {
			end += len(v.StringAt(i))
		}
		offsets[i+1] = int32(end)
	}
	if end > math.MaxInt32 {
		return nil, errors.New("one batch of it has more than the 2 GiB that an Arrow array holds")
	}
	data := make([]byte, end)
	for i := range v.Len {
		copy(data[offsets[i]:offsets[i+1]], v.StringAt(i))
	}
	return append(buffers, buffer(offsets), buffer(data)), nil
}

// The most strings that fromShortTexts takes, and the most bytes in each.
const shortTexts, shortText = 256, 32

// fromShortTexts copies a fixed width for each row, which takes no branch, and lets the next row overwrite the excess.
func fromShortTexts(texts []string, codes []uint32) (offsets []int32, data []byte, ok bool) {
	var padded [shortTexts][shortText]byte
	var lengths [shortTexts]int32
	for i, text := range texts {
		if len(text) > shortText || len(codes) > math.MaxInt32/shortText {
			return nil, nil, false
		}
		lengths[i] = int32(copy(padded[i][:], text))
	}
	var end int32
	offsets = make([]int32, len(codes)+1)
	for i, code := range codes {
		end += lengths[uint8(code)]
		offsets[i+1] = end
	}
	data = make([]byte, int(end)+shortText)
	for i, code := range codes {
		*(*[shortText]byte)(data[offsets[i]:]) = padded[uint8(code)]
	}
	return offsets, data[:end], true
}

func exportFields(dt *arrow.StructType, v *vector.Vector) (out []arrow.ArrayData, err error) {
	children := v.Children
	if v.Type.Kind == types.Variant {
		if children, err = variantParts(v); err != nil {
			return nil, err
		}
	}
	out = make([]arrow.ArrayData, len(children))
	for i, child := range children {
		// A required field is NULL in a vector wherever its struct is, but must not be in Arrow.
		f := dt.Field(i)
		if out[i], err = export(f.Type, child, f.Nullable || countNulls(child) > countNulls(v)); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func variantParts(v *vector.Vector) (parts []*vector.Vector, err error) {
	metadata, values := make([]string, v.Len), make([]string, v.Len)
	for i := 0; i < v.Len && err == nil; i++ {
		if !v.IsNull(i) {
			metadata[i], values[i], err = variant.Split(v.StringAt(i))
		}
	}
	return []*vector.Vector{{Len: v.Len, Strings: metadata}, {Len: v.Len, Strings: values}}, err
}
