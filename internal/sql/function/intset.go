package function

// IntSet is some integers of a range. It has a byte for each of a short range, which is quicker to test, or else a bit.
type IntSet struct {
	low int64
	// beyond is the place after the range, which is always clear.
	beyond uint64
	bytes  []uint8
	bits   []uint64
}

// mostSetBytes stay in the CPU's nearest cache.
const mostSetBytes = 1 << 15

// NewIntSet returns an empty set for the integers from low to high.
func NewIntSet(low, high int64) *IntSet {
	s := &IntSet{low: low, beyond: uint64(high-low) + 1}
	s.bits = make([]uint64, s.beyond/64+1)
	if s.beyond < mostSetBytes {
		s.bytes = make([]uint8, s.beyond+1)
	}
	return s
}

// Add takes an integer of the range, and reports whether it is new.
func (s *IntSet) Add(x int64) bool {
	at := uint64(x - s.low)
	isNew := s.bits[at/64]>>(at%64)&1 == 0
	s.bits[at/64] |= 1 << (at % 64)
	if s.bytes != nil {
		s.bytes[at] = 1
	}
	return isNew
}

// MayHave is false only if the set has nothing in a part of its range.
func (s *IntSet) MayHave(from, to int64) bool {
	for _, word := range s.bits[uint64(from-s.low)/64 : uint64(to-s.low)/64+1] {
		if word != 0 {
			return true
		}
	}
	return false
}

// Keep returns, in out, those of some rows whose xs are in the set.
func (s *IntSet) Keep(xs []int64, rows, out []int32) []int32 {
	if len(rows) == len(xs) {
		return s.KeepAll(xs, out)
	}
	bits, low, beyond, n := s.bits, s.low, s.beyond, 0
	for _, i := range rows {
		at := min(uint64(xs[i]-low), beyond)
		out[n] = i
		n += int(bits[at/64] >> (at % 64) & 1)
	}
	return out[:n]
}

// KeepAll is Keep for all rows.
func (s *IntSet) KeepAll(xs []int64, out []int32) []int32 {
	n, i := s.keepFours(xs, out)
	bits, low, beyond := s.bits, s.low, s.beyond
	for ; i < len(xs); i++ {
		at := min(uint64(xs[i]-low), beyond)
		out[n] = int32(i)
		n += int(bits[at/64] >> (at % 64) & 1)
	}
	return out[:n]
}

// keepFours tests rows by bytes, four at a time. It returns how many it kept, and how many it tested.
func (s *IntSet) keepFours(xs []int64, out []int32) (kept, tested int) {
	bytes, low := s.bytes, s.low
	if len(bytes) == 0 {
		return 0, 0
	}
	last := uint64(len(bytes) - 1)
	for ; tested+4 <= len(xs); tested += 4 {
		x, to := (*[4]int64)(xs[tested:]), (*[4]int32)(out[kept:])
		a := bytes[min(uint64(x[0]-low), last)]
		b := a + bytes[min(uint64(x[1]-low), last)]
		c := b + bytes[min(uint64(x[2]-low), last)]
		row := int32(tested)
		to[0] = row
		to[a&3] = row + 1
		to[b&3] = row + 2
		to[c&3] = row + 3
		kept += int(c + bytes[min(uint64(x[3]-low), last)])
	}
	return kept, tested
}
