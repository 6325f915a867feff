package vector

import "slices"

// Selection is the rows that are left of a run. It holds them as a list of the rows or as a list of the holes between
// them, whichever it was given, and works out the other only if that is asked for: when nearly all rows are left, moving
// the stretches between holes is several times quicker than picking each row.
type Selection struct {
	// From is where the run starts, and Span its length. Rows and holes count from From.
	From int64
	Span int
	// Len is how many rows are left.
	Len int

	rows, holes, spare []int32
	hasRows, hasHoles  bool
	marks              []uint8
}

// Reset selects all of a run.
func (s *Selection) Reset(from int64, span int) {
	s.From, s.Span, s.Len = from, span, span
	s.holes, s.hasRows, s.hasHoles = s.holes[:0], false, true
}

// All reports whether every row of the run is left.
func (s *Selection) All() bool { return s.Len == s.Span }

// Dense reports whether so many rows are left that decoding the whole run costs less than picking them.
func (s *Selection) Dense() bool { return s.Len*3 >= s.Span }

// fewHoles reports whether the stretches between holes are long enough to be worth moving whole.
func (s *Selection) fewHoles() bool { return (s.Span-s.Len)*20 < s.Span }

// Rows returns the rows that are left, in order.
func (s *Selection) Rows() []int32 {
	if !s.hasRows {
		s.rows, s.hasRows = complement(s.rows, s.holes, s.Span), true
	}
	return s.rows
}

// complement lists the numbers below n that are not in the sorted list.
func complement(dst, list []int32, n int) []int32 {
	dst = slices.Grow(dst[:0], n)[:n]
	count, next := 0, int32(0)
	for i := 0; i < len(list); {
		if i+8 <= len(list) && list[i+7] == next+7 {
			i, next = i+8, next+8
			continue
		}
		for ; next < list[i]; next++ {
			dst[count] = next
			count++
		}
		i, next = i+1, next+1
	}
	for ; int(next) < n; next++ {
		dst[count] = next
		count++
	}
	return dst[:count]
}

func (s *Selection) listHoles() []int32 {
	if !s.hasHoles {
		s.holes, s.hasHoles = complement(s.holes, s.rows, s.Span), true
	}
	return s.holes
}

// Keep narrows the selection to some of its rows, given in order by their places among the rows that are left.
func (s *Selection) Keep(places []int32) {
	if len(places) == s.Len {
		return
	}
	if s.All() {
		s.rows = append(s.rows[:0], places...)
	} else {
		rows := s.Rows()
		for i, place := range places {
			rows[i] = rows[place]
		}
		s.rows = rows[:len(places)]
	}
	s.Len, s.hasRows, s.hasHoles = len(places), true, false
}

// Become narrows the selection to some of its rows, given in order. It keeps that slice and returns a spare one.
func (s *Selection) Become(rows []int32) []int32 {
	if len(rows) < s.Len {
		s.rows, rows = rows, s.rows
		s.Len, s.hasRows, s.hasHoles = len(s.rows), true, false
	}
	return rows
}

// Drop removes rows, given in order, whether or not they are still there.
func (s *Selection) Drop(rows []int32) {
	switch {
	case len(rows) == 0:
	case s.All() && len(rows)*20 < s.Span:
		s.holes, s.hasRows, s.hasHoles = append(s.holes[:0], rows...), false, true
		s.Len -= len(rows)
	case s.fewHoles() && len(rows)*20 < s.Span:
		s.spare = union(s.spare[:0], s.listHoles(), rows)
		s.holes, s.spare, s.hasRows = s.spare, s.holes, false
		s.Len = s.Span - len(s.holes)
	default:
		s.marks = slices.Grow(s.marks[:0], s.Span)[:s.Span]
		clear(s.marks)
		for _, row := range rows {
			s.marks[row] = 1
		}
		left, n := s.Rows(), 0
		for _, row := range left {
			left[n] = row
			n += int(1 - s.marks[row])
		}
		s.rows, s.Len, s.hasHoles = left[:n], n, false
	}
}

func union(dst, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		dst = append(dst, least)
		if a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(dst, a...), b...)
}

// Apply cuts a vector of a primitive type that holds the whole run down to the rows that are left.
func (s *Selection) Apply(v *Vector) {
	if s.All() {
		return
	}
	v.Nulls, v.Ints, v.Floats, v.Wides = apply(s, v.Nulls), apply(s, v.Ints), apply(s, v.Floats), apply(s, v.Wides)
	v.Strings, v.Codes, v.Len = apply(s, v.Strings), apply(s, v.Codes), s.Len
}

func apply[T any](s *Selection, values []T) []T {
	switch {
	case len(values) == 0:
		return values
	case !s.fewHoles():
		return gather(values[:0], values, s.Rows())
	}
	holes := s.listHoles()
	for i, hole := range holes {
		end := s.Span
		if i+1 < len(holes) {
			end = int(holes[i+1])
		}
		copy(values[int(hole)-i:], values[hole+1:end])
	}
	return values[:s.Len]
}
