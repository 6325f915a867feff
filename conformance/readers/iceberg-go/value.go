package main

import (
	"encoding/hex"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet/variant"
)

// value returns row i of an array as the protocol spells it.
func value(column arrow.Array, i int) any {
	if column.DataType().ID() == arrow.NULL || column.IsNull(i) {
		return nil
	}
	switch a := column.(type) {
	case *array.Float32:
		return number(float64(a.Value(i)))
	case *array.Float64:
		return number(a.Value(i))
	case *array.Decimal128:
		scale := a.DataType().(*arrow.Decimal128Type).Scale
		divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		return new(big.Rat).SetFrac(a.Value(i).BigInt(), divisor).FloatString(int(scale))
	case *array.Timestamp:
		t, layout := a.DataType().(*arrow.TimestampType), "2006-01-02T15:04:05.999999999"
		if t.TimeZone != "" {
			layout += "Z"
		}
		return a.Value(i).ToTime(t.Unit).UTC().Format(layout)
	case interface{ Value(int) []byte }:
		return hex.EncodeToString(a.Value(i))
	case *array.Struct:
		object := map[string]any{}
		for j, field := range a.DataType().(*arrow.StructType).Fields() {
			object[field.Name] = value(a.Field(j), i)
		}
		return object
	case *array.Map:
		pairs := []any{}
		for j, end := a.ValueOffsets(i); j < end; j++ {
			pairs = append(pairs, []any{value(a.Keys(), int(j)), value(a.Items(), int(j))})
		}
		return pairs
	case array.ListLike:
		elements := []any{}
		for j, end := a.ValueOffsets(i); j < end; j++ {
			elements = append(elements, value(a.ListValues(), int(j)))
		}
		return elements
	case *extensions.VariantArray:
		v, err := a.Value(i)
		if err != nil {
			return err.Error()
		}
		return variantValue(v)
	case array.ExtensionArray:
		return value(a.Storage(), i)
	}
	return column.GetOneForMarshal(i)
}

// variantValue avoids variant.Value's own JSON, which spells an empty array as null.
func variantValue(v variant.Value) any {
	switch nested := v.Value().(type) {
	case variant.ArrayValue:
		elements := []any{}
		for element := range nested.Values() {
			elements = append(elements, variantValue(element))
		}
		return elements
	case variant.ObjectValue:
		object := map[string]any{}
		for name, field := range nested.Values() {
			object[name] = variantValue(field)
		}
		return object
	}
	return v
}

func number(f float64) any {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return f
}
