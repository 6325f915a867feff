package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/format"

	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/data/types"
)

// decodeValues decodes the n values of a page without a dictionary, and converts them to the column's type.
func (d *decoder) decodeValues(encoding format.Encoding, src []byte, n int) error {
	integer := d.physical == format.Int32 || d.physical == format.Int64
	bytes := d.physical == format.ByteArray || d.physical == format.FixedLenByteArray
	switch {
	case encoding == format.Plain:
		return d.decodePlain(src, n)
	case encoding == format.RLE && d.physical == format.Boolean:
		return d.decodeBooleanRuns(src, n)
	case encoding == format.DeltaBinaryPacked && integer:
		d.ints = take(&d.buffers.ints, n)
		if _, err := decodeDeltas(d.ints, src); err != nil {
			return err
		}
		if d.physical == format.Int32 {
			for i, v := range d.ints {
				d.ints[i] = d.from32(v)
			}
		}
		return d.convertIntegers()
	case encoding == format.DeltaLengthByteArray && bytes:
		if err := d.decodeLengths(src, n); err != nil {
			return err
		}
		return d.convertStrings()
	case encoding == format.DeltaByteArray && bytes:
		return d.decodePrefixed(src, n)
	case encoding == format.ByteStreamSplit && d.width() > 0:
		if len(src)/d.width() != n {
			return errShort
		}
		joined := take(&d.joined, n*d.width())
		joinStreams(joined, src, d.width())
		return d.decodePlain(joined, n)
	case encoding == format.ALP && (d.physical == format.Float || d.physical == format.Double):
		return d.decodeALP(src, n)
	}
	return errs.Feature(fmt.Sprintf("Parquet encoding %v (%d) of %v", encoding, int(encoding), d.physical))
}

func (d *decoder) decodePlain(src []byte, n int) error {
	width := d.width()
	switch {
	case d.physical == format.Boolean && len(src) < (n+7)/8, d.physical == format.ByteArray && len(src)/4 < n, width > 0 && len(src)/width < n:
		return errShort
	case d.physical == format.ByteArray:
		return d.decodePlainStrings(src, n)
	case d.class == types.Strings:
		d.text, d.ints = text(src), take(&d.buffers.ints, n)
		for i := range d.ints {
			d.ints[i] = extent(i*width, width)
		}
		return nil
	}
	switch d.physical {
	case format.Boolean:
		d.ints = take(&d.buffers.ints, n)
		unpack(d.ints, src, 1)
	case format.Int32:
		d.ints = take(&d.buffers.ints, n)
		if d.unsigned {
			widen(d.ints, view[uint32](src))
		} else {
			widen(d.ints, view[int32](src))
		}
		return d.convertIntegers()
	case format.Int64:
		d.ints = view[int64](src)[:n]
		return d.convertIntegers()
	case format.Float:
		d.ints = take(&d.buffers.ints, n)
		widen(view[float64](d.ints), view[float32](src))
	case format.Double:
		d.ints = view[int64](src)[:n]
	default:
		return d.decodeFixed(src, n, width)
	}
	return nil
}

func widen[To int64 | float64, From int32 | uint32 | float32](dst []To, src []From) {
	src = src[:len(dst)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// decodeFixed converts numbers that are stored as byte arrays of one width.
func (d *decoder) decodeFixed(src []byte, n, width int) error {
	if d.as.Kind != types.Decimal || !d.sameDecimal() || width > 16 || width > 8 && d.class == types.Ints {
		return d.convert(n, func(i int) (types.Int128, bool) { return d.fromBytes(src[i*width:][:width]) })
	}
	// The usual decimals, by whole words. Those may reach into the padding.
	word := func(at int) int64 { return int64(binary.BigEndian.Uint64(src[at : at+8])) }
	if width > 8 {
		d.wides = take(&d.buffers.wides, n)
		for i := range d.wides {
			d.wides[i] = types.Int128{Hi: word(i*width) >> (uint(128-8*width) & 63), Lo: uint64(word(i*width + width - 8))}
		}
		return nil
	}
	d.ints = take(&d.buffers.ints, n)
	for i := range d.ints {
		d.ints[i] = word(i*width) >> (uint(64-8*width) & 63)
	}
	return d.convertIntegers()
}

// convert sets the values from a function that gives each in turn.
func (d *decoder) convert(n int, value func(i int) (types.Int128, bool)) error {
	var ints []int64
	var wides []types.Int128
	if d.class == types.Wides {
		wides = take(&d.buffers.wides, n)
	} else {
		ints = take(&d.buffers.ints, n)
	}
	for i := range n {
		x, ok := value(i)
		switch {
		case !ok:
			return d.rangeError()
		case wides != nil:
			wides[i] = x
		default:
			ints[i] = int64(x.Lo)
		}
	}
	d.values = values{ints: ints, wides: wides}
	return nil
}

func (d *decoder) convertIntegers() error {
	if d.exact {
		return nil
	}
	stored := d.ints
	return d.convert(len(stored), func(i int) (types.Int128, bool) { return d.fromInteger(stored[i]) })
}

func (d *decoder) convertStrings() error {
	extents, length := d.ints, d.fixedLength()
	if d.physical == format.FixedLenByteArray {
		length = d.length
	}
	for i := 0; length >= 0 && i < len(extents); i++ {
		if size := len(cut(d.text, extents[i])); size != length {
			return fmt.Errorf("it holds a value of %d bytes where each must have %d", size, length)
		}
	}
	if d.class == types.Strings {
		return nil
	}
	return d.convert(len(extents), func(i int) (types.Int128, bool) { return d.fromBytes(bytesOf(cut(d.text, extents[i]))) })
}

func (d *decoder) decodePlainStrings(src []byte, n int) error {
	extents, at := take(&d.buffers.ints, n), 0
	var touched byte
	for i := range extents {
		// Each length waits for the one before, so memory that is further on is asked for early.
		const ahead = 2048
		if at+ahead+64 < len(src) {
			touched += src[at+ahead] + src[at+ahead+64]
		}
		if len(src)-at < 4 {
			return errShort
		}
		size := binary.LittleEndian.Uint32(src[at:])
		if at += 4; uint64(size) > uint64(len(src)-at) {
			return errShort
		}
		extents[i] = extent(at, int(size))
		at += int(size)
	}
	d.text, d.ints, d.touched = text(src), extents, touched
	return d.convertStrings()
}

func (d *decoder) decodeBooleanRuns(src []byte, n int) error {
	if len(src) < 4 {
		return errShort
	}
	bits := take(&d.buffers.codes, n)
	if err := decodeRuns(bits, src[4:], 1); err != nil {
		return err
	}
	if !allBelow(bits, 2) {
		return errors.New("it holds a boolean other than 0 and 1")
	}
	d.ints = take(&d.buffers.ints, n)
	widen(d.ints, bits)
	return nil
}

// decodeLengths reads strings whose lengths all come first.
func (d *decoder) decodeLengths(src []byte, n int) error {
	lengths := take(&d.buffers.ints, n)
	src, err := decodeDeltas(lengths, src)
	if err != nil {
		return err
	}
	at := 0
	for i, length := range lengths {
		size := uint32(length)
		if uint64(size) > uint64(len(src)-at) {
			return errShort
		}
		lengths[i] = extent(at, int(size))
		at += int(size)
	}
	d.text, d.ints = text(src), lengths
	return nil
}

// decodePrefixed reads strings that each start with a part of the one before.
func (d *decoder) decodePrefixed(src []byte, n int) error {
	prefixes := take(&d.buffers.lengths, n)
	src, err := decodeDeltas(prefixes, src)
	if err == nil {
		err = d.decodeLengths(src, n)
	}
	if err != nil {
		return err
	}
	var total, length int64
	for i, suffix := range d.ints {
		if prefixes[i] = int64(uint32(prefixes[i])); prefixes[i] > length {
			return errShort
		}
		length = prefixes[i] + int64(len(cut(d.text, suffix)))
		if total += length; total > maxPageBytes {
			return errs.Feature("a Parquet page of 2 GiB")
		}
	}
	if total > d.mostBytes {
		return errLarge
	}
	all, previous := take(&d.joined, int(total))[:0], 0
	for i, suffix := range d.ints {
		start := len(all)
		all = append(append(all, all[previous:][:prefixes[i]]...), cut(d.text, suffix)...)
		d.ints[i], previous = extent(start, len(all)-start), start
	}
	d.text = text(all)
	return d.convertStrings()
}

func (d *decoder) decodeALP(src []byte, n int) (err error) {
	const countAt = 3
	if len(src) < countAt+4 || int64(binary.LittleEndian.Uint32(src[countAt:])) != int64(n) {
		return errShort
	}
	d.ints = take(&d.buffers.ints, n)
	if d.physical == format.Double {
		doubles, err := new(alp.Encoding).DecodeDouble(view[float64](d.ints), src)
		copy(view[float64](d.ints), doubles)
		return err
	}
	floats, err := new(alp.Encoding).DecodeFloat(view[float32](take(&d.buffers.codes, n)), src)
	for i, f := range floats {
		d.ints[i] = int64(math.Float64bits(float64(f)))
	}
	return err
}
