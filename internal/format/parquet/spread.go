package parquet

import (
	"encoding/binary"
	"math/bits"
)

const eachByte = 0x0101010101010101

// A page stores no value for a NULL. This file gives each entry one.

func spreadInto[T any](buffer *[]T, values []T, nulls []bool) []T {
	if len(values) == 0 {
		return nil
	}
	out := take(buffer, len(nulls))
	spread(out, values, nulls)
	return out
}

// spread copies values to the places of dst that are not NULL. The others get copies of their neighbours,
// which spares a branch and widens no range. There must be a value.
func spread[T any](dst, values []T, nulls []bool) {
	isNull := view[uint8](nulls)[:len(dst)]
	next := 0
	for ; len(isNull) >= 8 && len(dst) >= 8 && len(values)-next >= 8; dst, isNull = dst[8:], isNull[8:] {
		to, from := (*[8]T)(dst), (*[8]T)(values[next:])
		// Each byte of the product counts the values before its place.
		present := binary.LittleEndian.Uint64(isNull) ^ eachByte
		upTo := present * eachByte
		before := upTo << 8
		to[0], to[1], to[2], to[3] = from[0], from[before>>8&7], from[before>>16&7], from[before>>24&7]
		to[4], to[5], to[6], to[7] = from[before>>32&7], from[before>>40&7], from[before>>48&7], from[before>>56&7]
		next += int(upTo >> 56)
	}
	for i, null := range isNull {
		dst[i] = values[min(next, len(values)-1)]
		next += 1 - int(null)
	}
}

// gaps serves a plain page whose codes have not been spread. After a filter few of them are wanted, and picking those costs less.
type gaps struct {
	// before counts the values before every eighth entry, once one has been picked.
	before []int32
	spread []uint32
}

// spreadCodes gives each entry of the page a code, if it has none yet.
func (p *page) spreadCodes() {
	if p.gaps != nil {
		p.codes = spreadInto(&p.gaps.spread, p.codes, p.nulls)
		p.gaps = nil
	}
}

// pickCodes is copyPicks of single rows, for a page that has gaps.
func (p *page) pickCodes(dst []uint32, at picks) {
	words := view[uint64](p.nulls[:(len(p.nulls)+7)&^7])
	if len(p.gaps.before) == 0 {
		values := 0
		for i := range take(&p.gaps.before, len(words)) {
			p.gaps.before[i] = int32(values)
			values += 8 - int(words[i]*eachByte>>56)
		}
	}
	before, codes := p.gaps.before, p.codes
	dst = dst[:len(at.rows)]
	for i, row := range at.rows {
		entry := uint(int(row) + at.shift)
		earlier := uint64(1)<<(entry%8*8) - 1
		place := int(before[entry/8]) + bits.OnesCount64(^words[entry/8]&eachByte&earlier)
		dst[i] = codes[min(place, len(codes)-1)]
	}
}
