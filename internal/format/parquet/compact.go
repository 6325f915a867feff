package parquet

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/parquet-go/bitpack"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// packed is integers as their distances from base, each in width bits.
type packed struct {
	data  []byte // padded
	width uint
	base  int64
}

// frame chooses the base and width for values from lowest to highest.
func frame(lowest, highest int64) (base int64, width uint) {
	width = uint(bits.Len64(uint64(highest - lowest)))
	switch whole := uint(bits.Len64(uint64(highest))); {
	case width > 48: // unpacking takes several times as long as copying, and would save little
		return 0, 64
	case lowest >= 0 && whole <= min(width+8, 32) && width > 0:
		// Adding a base takes longer than unpacking does, and is not worth a byte a value.
		return 0, whole
	}
	return lowest, width
}

// pack may change values.
func pack[T int32 | int64](values []T, base int64, width uint) packed {
	size := (len(values)*int(width) + 7) / 8
	p := packed{data: make([]byte, size+padding), width: width, base: base}
	if base != 0 {
		for i := range values {
			values[i] -= T(base)
		}
	}
	if width > 0 {
		bitpack.Pack(p.data, values, width)
	}
	return p
}

func readPacked[T int32 | int64](dst []T, p *packed, at picks) {
	if at.rows != nil {
		pickPacked(dst, p, at.rows, at.shift)
		return
	}
	head := min(-at.from&7, len(dst)) // up to where a value starts a byte
	pickPacked(dst, p, []int32{0, 1, 2, 3, 4, 5, 6}[:head], at.from)
	dst = dst[head:]
	unpack(dst, p.data[uint(at.from+head)*p.width>>3:], p.width)
	if p.base != 0 {
		add(dst, T(p.base))
	}
}

func pickPacked[T int32 | int64](dst []T, p *packed, rows []int32, shift int) {
	data, width, base, mask := p.data, p.width, p.base, uint64(1)<<p.width-1
	dst = dst[:len(rows)]
	for i, row := range rows {
		bit := uint(int(row)+shift) * width
		dst[i] = T(int64(binary.LittleEndian.Uint64(data[bit>>3:bit>>3+8])>>(bit&7)&mask) + base)
	}
}

func add[T int32 | int64](s []T, n T) {
	for ; len(s) >= 4; s = s[4:] {
		s[0] += n
		s[1] += n
		s[2] += n
		s[3] += n
	}
	for i := range s {
		s[i] += n
	}
}

// compacted returns the decoder's page in the form that is cached, and its size. It spoils the decoder's own.
func (d *decoder) compacted(dict *dictionary) (*page, int64) {
	d.spreadCodes()
	p := &page{
		entries: d.entries, weight: d.weight, blank: d.blank, compact: true,
		defs: clone(d.defs), reps: clone(d.reps), starts: clone(d.starts),
	}
	switch {
	case d.blank:
	case d.coded && d.class == types.Ints && dict.width <= dict.codeWidth()+16:
		// Small integers unpack faster than their codes are looked up.
		ints := take(&d.buffers.ints, d.entries)
		lookUp(ints, dict.ints, d.codes)
		p.packed = pack(ints, dict.base, dict.width)
	case d.coded:
		p.coded, p.packed = true, pack(view[int32](d.codes), 0, dict.codeWidth())
	case d.class == types.Strings:
		p.text, p.offsets = joinStrings(d.text, d.ints), make([]uint32, d.entries+1)
		for i, e := range d.ints {
			p.offsets[i+1] = p.offsets[i] + sizeOf(e)
		}
	case d.class == types.Wides && !d.narrow():
		p.wides = clone(d.wides)
	default:
		base, width := frame(vector.Extremes(d.ints))
		p.packed = pack(d.ints, base, width)
	}
	if d.nulls != nil && !d.blank {
		p.nullBits = make([]byte, (d.entries+7)/8)
		for i, null := range view[uint8](d.nulls) {
			p.nullBits[i>>3] |= null << (i & 7)
		}
	}
	size := len(p.packed.data) + len(p.text) + 4*len(p.offsets) + 16*len(p.wides) + len(p.nullBits) +
		len(p.defs) + len(p.reps) + 4*len(p.starts) + int(unsafe.Sizeof(*p)) + zonesSize(p.entries)
	return p, int64(size + size/16) // the allocator rounds sizes up
}

func (d *dictionary) codeWidth() uint { return uint(bits.Len(uint(d.len - 1))) }

// narrow turns wide decimals into integers, if they all fit.
func (d *decoder) narrow() bool {
	d.ints = take(&d.buffers.ints, d.entries)
	for i, x := range d.wides {
		if !x.IsInt64() {
			return false
		}
		d.ints[i] = int64(x.Lo)
	}
	return true
}
