package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

// plainDictionary is what version 1 writers call both a dictionary's encoding and that of its codes.
const plainDictionary format.Encoding = 2

// decoder turns one stored page into a plain one, in memory that it keeps for the next.
type decoder struct {
	page // the result, valid until the next decode
	*column
	pool *sync.Pool

	// mostBytes is the size of a page above which it is large.
	mostBytes int64

	// touched keeps the compiler from dropping loads that only warm the cache.
	touched byte

	body, joined []byte
	buffers      struct {
		values
		// spread has the values with gaps for NULLs.
		spread     values
		gaps       gaps
		nulls      []bool
		defs, reps []uint8
		starts     []int32
		lengths    []int64
	}
}

// Dictionaries are often far larger than data pages, so decoders that took turns at both would all grow large buffers.
var pageDecoders, dictionaryDecoders sync.Pool

func newDecoder(c *column) *decoder { return decoderFrom(&pageDecoders, c) }

func decoderFrom(pool *sync.Pool, c *column) *decoder {
	d, ok := pool.Get().(*decoder)
	if !ok {
		d = &decoder{pool: pool}
	}
	d.column = c
	d.mostBytes = math.MaxInt64
	return d
}

func (d *decoder) release() {
	d.large.close()
	d.page, d.column = page{}, nil
	d.pool.Put(d)
}

func (d *decoder) open(h *pageHeader, stored []byte, chunk *Chunk) ([]byte, error) {
	d.page = page{entries: int(h.values)}
	if h.plainBytes > d.mostBytes {
		return nil, errLarge
	}
	body, err := h.inflate(d.body, stored, chunk)
	if err == nil {
		d.body = body
	}
	return body, err
}

// decodeDictionary returns a dictionary that owns its memory.
func (d *decoder) decodeDictionary(h *pageHeader, stored []byte, chunk *Chunk) (*dictionary, error) {
	if !h.isDictionary() {
		return nil, errHeader
	}
	if d.class == types.Ints || d.class == types.Floats {
		// The dictionary keeps the buffer that its numbers are decoded into.
		defer func(kept []int64) { d.buffers.ints = kept }(d.buffers.ints)
		d.buffers.ints = nil
	}
	body, err := d.open(h, stored, chunk)
	if err == nil {
		err = d.decodePlain(body, d.entries)
	}
	if err != nil {
		return nil, err
	}
	dict := &dictionary{len: d.entries}
	switch {
	case d.entries == 0:
	case d.class == types.Strings:
		dict.strings, dict.bytes = &vector.Dict{Values: make([]string, d.entries)}, int64(len(body)+16*d.entries)
		d.cutStrings(dict.strings.Values, picks{to: d.entries}, &reading{})
		dict.hasLong = slices.ContainsFunc(dict.strings.Values, func(s string) bool { return len(s) > longString })
	case d.class == types.Wides:
		dict.wides, dict.bytes = clone(d.wides), int64(16*d.entries)
	default:
		dict.ints, dict.bytes = d.ints, int64(8*d.entries)
		if d.buffers.ints == nil {
			dict.ints = clone(d.ints) // they lie in the page's body
		}
		dict.base, dict.width = frame(vector.Extremes(d.ints))
	}
	return dict, nil
}

// decodeData decodes a data page. It asks for the dictionary only if the page uses it.
func (d *decoder) decodeData(h *pageHeader, stored []byte, chunk *Chunk, dict func() (*dictionary, error)) error {
	body, err := d.open(h, stored, chunk)
	if err != nil {
		return err
	}
	body, n, err := d.decodeAllLevels(h, body)
	switch {
	case err != nil || d.blank:
		return err
	case d.logical == logicalNull:
		return errors.New("it has values in a column that is declared always NULL")
	case h.isCoded():
		err = d.decodeCodes(body, n, dict)
	default:
		err = d.decodeValues(h.encoding, body, n)
		d.weight += int64(len(d.text))
	}
	if err == nil && d.nulls != nil {
		d.ints = spreadInto(&d.buffers.spread.ints, d.ints, d.nulls)
		d.wides = spreadInto(&d.buffers.spread.wides, d.wides, d.nulls)
		if d.coded {
			d.gaps = &d.buffers.gaps
			d.gaps.before = d.gaps.before[:0]
		}
		if d.class == types.Strings && !d.coded {
			for i, null := range view[uint8](d.nulls) {
				d.ints[i] &= int64(null) - 1 // a NULL is empty, so that its neighbour is not copied twice
			}
		}
	}
	return err
}

// decodeAllLevels returns what follows the levels, and the number of values that it holds.
func (d *decoder) decodeAllLevels(h *pageHeader, body []byte) (rest []byte, values int, err error) {
	if rest, err = d.decodeRepetitions(h, body); err != nil {
		return nil, 0, err
	}
	if rest, err = d.decodeDefinitions(h, rest); err != nil {
		return nil, 0, err
	}
	values = d.entries - countTrue(d.nulls)
	if values == d.entries {
		d.nulls = nil
	}
	d.blank = values == 0 || d.as.Kind == types.Unknown
	if d.rep > 0 {
		d.weight = 8 * int64(d.entries)
	}
	return rest, values, nil
}

// take resizes a buffer and returns it.
func take[T any](buffer *[]T, n int) []T {
	*buffer = resize(*buffer, n)
	return *buffer
}

// cutLevels splits off the levels at the start of body. In a version 2 page they have the given size.
func cutLevels(h *pageHeader, body []byte, encoding format.Encoding, size int64, highest uint8) (levels, rest []byte, err error) {
	switch {
	case h.kind == format.DataPageV2:
	case highest == 0:
		size = 0
	case encoding == format.BitPacked:
		size = (h.values*int64(bits.Len8(highest)) + 7) / 8
	case encoding != format.RLE || len(body) < 4:
		return nil, nil, errHeader
	default:
		size, body = int64(binary.LittleEndian.Uint32(body)), body[4:]
	}
	if size > int64(len(body)) {
		return nil, nil, errShort
	}
	return body[:size], body[size:], nil
}

func (d *decoder) decodeLevels(buffer *[]uint8, src []byte, encoding format.Encoding, highest uint8) ([]uint8, error) {
	wide, width := take(&d.buffers.codes, d.entries), bits.Len8(highest)
	if encoding == format.BitPacked {
		decodeOldBitPacked(wide, src, width)
	} else if err := decodeRuns(wide, src, uint(width)); err != nil {
		return nil, err
	}
	if !allBelow(wide, int(highest)+1) {
		return nil, errLevel
	}
	levels := take(buffer, d.entries)
	for i, level := range wide {
		levels[i] = uint8(level)
	}
	return levels, nil
}

func (d *decoder) decodeRepetitions(h *pageHeader, body []byte) ([]byte, error) {
	src, rest, err := cutLevels(h, body, h.repEncoding, h.repBytes, d.rep)
	if err != nil || d.rep == 0 {
		return rest, err
	}
	if d.reps, err = d.decodeLevels(&d.buffers.reps, src, h.repEncoding, d.rep); err != nil {
		return nil, err
	}
	d.starts = d.buffers.starts[:0]
	for i, level := range d.reps {
		if level == 0 {
			d.starts = append(d.starts, int32(i))
		}
	}
	d.buffers.starts = d.starts
	return rest, nil
}

func (d *decoder) decodeDefinitions(h *pageHeader, body []byte) ([]byte, error) {
	src, rest, err := cutLevels(h, body, h.defEncoding, h.defBytes, d.def)
	runs := h.defEncoding != format.BitPacked
	if err != nil || d.def == 0 || runs && isOneRun(src, d.def, d.entries) {
		return rest, err
	}
	d.nulls = take(&d.buffers.nulls, d.entries)
	if d.def == 1 && runs && !d.levels {
		return rest, decodeNulls(d.nulls, src)
	}
	defs, err := d.decodeLevels(&d.buffers.defs, src, h.defEncoding, d.def)
	for i, level := range defs {
		d.nulls[i] = level < d.def
	}
	if d.levels {
		d.defs = defs
	}
	return rest, err
}

func (d *decoder) decodeCodes(body []byte, n int, get func() (*dictionary, error)) error {
	dict, err := get()
	if err != nil {
		return err
	}
	if len(body) == 0 {
		return errShort
	}
	d.coded, d.codes = true, take(&d.buffers.codes, n)
	if err := decodeRuns(d.codes, body[1:], uint(body[0])); err != nil {
		return err
	}
	if !allBelow(d.codes, dict.len) {
		return fmt.Errorf("it refers past the %d values of its dictionary", dict.len)
	}
	switch {
	case dict.large != nil:
		d.weight += int64(n) * dict.large.averageBytes()
	case dict.hasLong:
		for _, code := range d.codes {
			d.weight += int64(len(dict.strings.Values[code]))
		}
	}
	return nil
}

// clone copies s into memory of its own size.
func clone[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return append(make([]T, 0, len(s)), s...)
}
