package parquet

import "strings"

// extent says where a string is in a plain page's text. Strings proper would give the collector work for every value.
func extent(start, size int) int64 { return int64(start)<<32 | int64(start+size) }

func cut(text string, extent int64) string { return text[extent>>32 : uint32(extent)] }

// joinStrings copies strings end to end into new memory, which it returns.
func joinStrings(dst []string, page string, extents []int64) string {
	// A short string is copied with what follows it, which takes no branch on its length, and the next overwrites the excess.
	type slot [64]byte
	type quarter [16]byte
	size := 0
	for _, e := range extents {
		size += int(uint32(e) - uint32(e>>32))
	}
	src, all, at := bytesOf(page), make([]byte, size+len(slot{})), 0
	joined := text(all[:size])
	for i, e := range extents {
		rest, n := src[e>>32:], int(uint32(e)-uint32(e>>32))
		if n <= len(slot{}) && len(rest) >= len(slot{}) {
			// Quarters go through registers, where the whole would take a call.
			to, from := (*slot)(all[at:]), (*slot)(rest)
			*(*quarter)(to[:]), *(*quarter)(to[16:]) = quarter(from[:]), quarter(from[16:])
			*(*quarter)(to[32:]), *(*quarter)(to[48:]) = quarter(from[32:]), quarter(from[48:])
		} else {
			copy(all[at:], rest[:n])
		}
		dst[i] = joined[at : at+n]
		at += n
	}
	return joined
}

// cutStrings reads the strings of a plain page. Unless it may borrow them it copies them, all in one allocation.
func (p *page) cutStrings(dst []string, at picks, borrows bool) {
	if at.rows == nil && len(dst) > 0 {
		extents := p.ints[at.from:at.to]
		text, shift := p.text, int64(0)
		if start := extents[0] >> 32; !borrows {
			text, shift = strings.Clone(text[start:uint32(extents[len(extents)-1])]), extent(int(start), 0)
		}
		for i, e := range extents {
			dst[i] = cut(text, e-shift)
		}
		return
	}
	size := 0
	for i, row := range at.rows {
		dst[i] = cut(p.text, p.ints[int(row)+at.shift])
		size += len(dst[i])
	}
	if !borrows {
		var all strings.Builder
		all.Grow(size)
		for i, s := range dst {
			all.WriteString(s)
			dst[i] = all.String()[all.Len()-len(s):]
		}
	}
}
