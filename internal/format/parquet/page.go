package parquet

import (
	"slices"
	"sync"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// values are a page's in plain slices, of which one is in use.
type values struct {
	ints  []int64 // also the bits of floating-point numbers, and the extents of strings
	wides []types.Int128
	codes []uint32
}

// longString is the length up to which a whole batch of strings is small.
const longString = vector.BatchBytes / vector.BatchRows / 4

// dictionary is what the codes of a chunk's pages stand for.
type dictionary struct {
	len     int
	ints    []int64
	wides   []types.Int128
	strings *vector.Dict
	bytes   int64
	// hasLong is set if one of the strings is longer than longString.
	hasLong bool
	// large, if set, stands in for strings.
	large *largeStrings
	// base and width are the frame that would pack ints.
	base  int64
	width uint
}

// page is a decoded data page, with a value for every entry, NULL or not. A plain page uses a decoder's buffers; a
// compact one is immutable and can be cached.
type page struct {
	entries int
	// weight is about the bytes that its strings and list elements take in a batch.
	weight  int64
	blank   bool // all NULL, and so without values
	coded   bool // its values are codes of the chunk's dictionary
	compact bool

	values
	nulls []bool
	text  string // holds the strings, in order
	// gaps is set while codes has none for the NULLs.
	gaps *gaps

	// large, if set, has the strings that codes number.
	large *largeStrings

	// A compact page has these instead, except that it may keep wides.
	packed   packed   // integers, codes, or wide decimals that fit in 64 bits
	offsets  []uint32 // of each string in text, and of its end
	nullBits []byte

	// Only where the column keeps levels, and they are not all the highest or absent.
	defs, reps []uint8
	starts     []int32 // the entries that start rows

	zonesOnce sync.Once
	zones     *zones
}

// picks are entries of a page: those from..to or, if rows is set, each of them plus shift.
type picks struct {
	from, to int
	rows     []int32
	shift    int
}

func (p picks) len() int {
	if p.rows != nil {
		return len(p.rows)
	}
	return p.to - p.from
}

// extend adds n elements of any content to *s and returns them.
func extend[T any](s *[]T, n int) []T {
	start := len(*s)
	*s = slices.Grow(*s, n+8)[:start+n]
	return (*s)[start:]
}

func copyPicks[T any](dst, src []T, at picks) {
	if at.rows == nil {
		copy(dst, src[at.from:at.to])
		return
	}
	dst = dst[:len(at.rows)]
	for i, row := range at.rows {
		dst[i] = src[int(row)+at.shift]
	}
}

func lookUp[T any](dst, dict []T, codes []uint32) {
	dst = dst[:len(codes)]
	for ; len(codes) >= 4 && len(dst) >= 4; codes, dst = codes[4:], dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = dict[codes[0]], dict[codes[1]], dict[codes[2]], dict[codes[3]]
	}
	for i, code := range codes {
		dst[i] = dict[code]
	}
}

// reading is what the pages of one leaf are read with.
type reading struct {
	codes   *dictionary // needed if the page is coded
	scratch []uint32
	// borrows lets strings point into a plain page, and so last only as long as it does.
	borrows bool
}

// appendTo adds entries to v.
func (p *page) appendTo(v *vector.Vector, at picks, with *reading) {
	n := at.len()
	switch v.Type.Class() {
	case types.Ints:
		p.readInts(extend(&v.Ints, n), at, with)
	case types.Floats:
		p.readInts(view[int64](extend(&v.Floats, n)), at, with)
	case types.Wides:
		p.readWides(extend(&v.Wides, n), at, with)
	default:
		p.appendStrings(v, at, with)
	}
	p.appendNulls(v, at)
}

// appendNulls completes the entries whose values have been added to v.
func (p *page) appendNulls(v *vector.Vector, at picks) {
	n := at.len()
	if p.blank || p.nulls != nil || p.nullBits != nil {
		clear(extend(&v.Nulls, v.Len-len(v.Nulls)))
		p.readNulls(extend(&v.Nulls, n), at)
	} else if len(v.Nulls) > 0 {
		clear(extend(&v.Nulls, n))
	}
	v.Len += n
}

func (p *page) readCodes(at picks, scratch *[]uint32) []uint32 {
	if !p.compact && at.rows == nil {
		p.spreadCodes()
		return p.codes[at.from:at.to]
	}
	codes := take(scratch, at.len())
	p.copyCodes(codes, at)
	return codes
}

func (p *page) copyCodes(dst []uint32, at picks) {
	switch {
	case p.compact:
		readPacked(view[int32](dst), &p.packed, at)
	case p.gaps != nil && at.rows != nil:
		p.pickCodes(dst, at)
	default:
		p.spreadCodes()
		copyPicks(dst, p.codes, at)
	}
}

func (p *page) readInts(dst []int64, at picks, with *reading) {
	switch {
	case p.blank:
		clear(dst)
	case p.coded:
		lookUp(dst, with.codes.ints, p.readCodes(at, &with.scratch))
	case p.compact:
		readPacked(dst, &p.packed, at)
	default:
		copyPicks(dst, p.ints, at)
	}
}

func (p *page) readWides(dst []types.Int128, at picks, with *reading) {
	switch {
	case p.blank:
		clear(dst)
	case p.coded:
		lookUp(dst, with.codes.wides, p.readCodes(at, &with.scratch))
	case p.wides != nil:
		copyPicks(dst, p.wides, at)
	default:
		narrow := view[int64](take(&with.scratch, 2*len(dst)))
		readPacked(narrow, &p.packed, at)
		for i, n := range narrow {
			dst[i] = types.Widen(n)
		}
	}
}

func (p *page) appendStrings(v *vector.Vector, at picks, with *reading) {
	n := at.len()
	switch {
	case p.coded && (v.Len == 0 || v.Dict == with.codes.strings):
		v.Dict = with.codes.strings
		p.copyCodes(extend(&v.Codes, n), at)
		return
	case p.blank && v.Dict != nil:
		clear(extend(&v.Codes, n))
		return
	}
	v.Flatten()
	switch dst := extend(&v.Strings, n); {
	case p.blank:
		clear(dst)
	case p.coded:
		lookUp(dst, with.codes.strings.Values, p.readCodes(at, &with.scratch))
	case !p.compact:
		v.Text = p.cutStrings(dst, at, with)
	case at.rows == nil:
		start := p.offsets[at.from]
		for i, end := range p.offsets[at.from+1:][:len(dst)] {
			dst[i], start = p.text[start:end], end
		}
	default:
		for i, row := range at.rows {
			entry := int(row) + at.shift
			dst[i] = p.text[p.offsets[entry]:p.offsets[entry+1]]
		}
	}
}

func (p *page) readNulls(dst []bool, at picks) {
	isNull := func(entry int) bool { return p.nullBits[entry>>3]>>(entry&7)&1 != 0 }
	switch {
	case p.blank:
		fill(dst, true)
	case !p.compact:
		copyPicks(dst, p.nulls, at)
	case at.rows != nil:
		for i, row := range at.rows {
			dst[i] = isNull(int(row) + at.shift)
		}
	default:
		head := min(-at.from&7, len(dst))
		for i := range head {
			dst[i] = isNull(at.from + i)
		}
		expandBits(dst[head:], p.nullBits[(at.from+head)>>3:], 0)
	}
}
