package aggregate

import (
	"bytes"
	"unsafe"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
)

// counter counts the rows in which no input is NULL.
type counter struct {
	function.States[int64]
	nulls vector.Vector
}

func newCounter(*expr.Expr) function.Accumulator { return &counter{} }

// countValues returns how many of the first rows of arg are not NULL.
func countValues(arg *vector.Vector, rows int) int64 {
	if len(arg.Nulls) > 0 {
		rows -= bytes.Count(unsafe.Slice((*byte)(unsafe.Pointer(&arg.Nulls[0])), len(arg.Nulls))[:rows], []byte{1})
	}
	return int64(rows)
}

// anyNull returns a vector that is NULL where one of the inputs is.
func (c *counter) anyNull(in function.Rows) *vector.Vector {
	if len(in.Inputs) == 1 {
		return in.Inputs[0]
	}
	c.nulls.Len = in.Len
	function.InheritNulls(&c.nulls, in.Inputs)
	return &c.nulls
}

func (c *counter) Update(in function.Rows) error {
	counts := c.Grow(max(in.GroupCount, 1))
	switch arg := c.anyNull(in); {
	case in.Groups == nil:
		*counts.At(0) += countValues(arg, in.Len)
	case len(arg.Nulls) == 0:
		for _, g := range in.Groups[:in.Len] {
			*counts.At(int(g))++
		}
	default:
		for i, null := range arg.Nulls[:in.Len] {
			*counts.At(int(in.Groups[i])) += int64(function.Bit(!null))
		}
	}
	return nil
}

func (c *counter) Remove(in function.Rows) error {
	*c.Grow(1).At(0) -= countValues(c.anyNull(in), in.Len)
	return nil
}

func (c *counter) Merge(other function.Accumulator, groups []uint32, count int) error {
	counts, others := c.Grow(max(count, 1)), other.(*counter).Grow(0)
	for i := range others.Len() {
		if n := *others.At(i); n != 0 {
			*counts.At(function.MergedGroup(groups, i)) += n
		}
	}
	return nil
}

func (c *counter) Result(from, to int) (*vector.Vector, error) {
	counts, out := c.Grow(to), function.NewResult(function.Long, to-from)
	for i := range out.Ints {
		out.Ints[i] = *counts.At(from + i)
	}
	return out, nil
}
