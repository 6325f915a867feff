package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"unsafe"

	"github.com/parquet-go/bitpack"
)

// padding is the spare capacity that follows every buffer of packed bits: unpacking loads whole words and vectors.
const padding = 2 * bitpack.PaddingInt64

var (
	errShort = errors.New("its values end early")
	errLevel = errors.New("it has a level that its column cannot have")
)

// view reinterprets memory without pointers. The file's byte order is the machine's: see parseFooter.
func view[To, From any](s []From) []To {
	var from From
	var to To
	size, unit := int(unsafe.Sizeof(from)), int(unsafe.Sizeof(to))
	if cap(s)*size < unit {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*size/unit)[:len(s)*size/unit]
}

// resize returns n elements of any content, with spare capacity, reusing s where it can.
func resize[T any](s []T, n int) []T {
	if cap(s) < n+padding {
		return make([]T, n, n+min(n/8, 2*cap(s))+padding) // a buffer that has had to grow may have to again
	}
	return s[:n]
}

func fill[T any](s []T, v T) {
	if len(s) < 32 {
		for i := range s {
			s[i] = v
		}
		return
	}
	s[0] = v
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}

// nextRun reads a part of the hybrid encoding, of at most limit values, from the padded src: count copies of value or,
// if packed is set, count values in it. The results are few enough to come back in registers.
func nextRun(src []byte, width uint, limit int) (count int, value uint32, packed, rest []byte, ok bool) {
	header, n := binary.Uvarint(src)
	if n <= 0 || header>>32 != 0 {
		return 0, 0, nil, nil, false
	}
	src = src[n:]
	count, size := int(min(header>>1, uint64(limit))), int(width+7)/8
	if header&1 == 0 {
		value = binary.LittleEndian.Uint32(src[:4]) & (1<<(8*size) - 1)
	} else {
		// Some writers leave out the unused end of the last run.
		count, packed = int(min(header>>1*8, uint64(limit))), src
		size = (count*int(width) + 7) / 8
	}
	if size > len(src) {
		return 0, 0, nil, nil, false
	}
	return count, value, packed, src[size:], true
}

// decodeRuns fills dst from the hybrid of repeated and bit-packed runs. src is padded.
func decodeRuns(dst []uint32, src []byte, width uint) error {
	if width > 32 {
		return errors.New("its bit width is over 32")
	}
	if width == 0 {
		clear(dst)
		return nil
	}
	valueBytes := int(width+7) / 8
	valueMask := uint32(1<<(8*valueBytes) - 1)
	for len(dst) > 0 {
		// A short run of one value is written at a fixed length, and what follows overwrites the excess.
		const short = 16
		if len(src) > 4 && len(dst) >= short && src[0]&1 == 0 && src[0] <= 2*short {
			pair := uint64(binary.LittleEndian.Uint32(src[1:])&valueMask) * (1<<32 + 1)
			*(*[short / 2]uint64)(unsafe.Pointer(&dst[0])) = [...]uint64{pair, pair, pair, pair, pair, pair, pair, pair}
			dst, src = dst[src[0]>>1:], src[1+valueBytes:]
			continue
		}
		count, value, packed, rest, ok := nextRun(src, width, len(dst))
		if !ok {
			return errShort
		}
		if packed != nil {
			unpack(view[int32](dst[:count]), packed, width)
		} else {
			fill(dst[:count], value)
		}
		dst, src = dst[count:], rest
	}
	return nil
}

// decodeNulls is decodeRuns for definition levels of one bit, where 0 is NULL. Both slices are padded.
// Scattered NULLs make many short runs, so those of values are cleared all at once beforehand.
func decodeNulls(dst []bool, src []byte) error {
	clear(dst)
	for len(dst) > 0 {
		// Most runs have a header of one byte, and lie well before the end.
		if len(src) > 64 && src[0] < 0x80 && len(dst) >= 64*8 {
			count := int(src[0] >> 1)
			if src[0]&1 == 1 {
				expandBits(dst[:8*count], src[1:], 0xff)
				dst, src = dst[8*count:], src[1+count:]
				continue
			}
			if src[1] == 1 {
				dst, src = dst[count:], src[2:]
				continue
			}
		}
		count, value, packed, rest, ok := nextRun(src, 1, len(dst))
		switch {
		case !ok:
			return errShort
		case value > 1:
			return errLevel
		case packed != nil:
			expandBits(dst[:count], packed, 0xff)
		case value == 0:
			fill(dst[:count], true)
		}
		dst, src = dst[count:], rest
	}
	return nil
}

// expandBits sets dst from the bits of src, each byte of it first xored with flip. It may write 7 places past dst.
func expandBits(dst []bool, src []byte, flip byte) {
	out := view[uint64](dst[:(len(dst)+7)&^7])
	for i := range out {
		// Byte k of the product keeps bit k alone, and the sum carries that to the byte's top.
		out[i] = (uint64(src[i]^flip)*eachByte&0x8040201008040201 + 0x7f*eachByte) >> 7 & eachByte
	}
}

func countTrue(s []bool) (n int) {
	whole := len(s) &^ 7
	for _, word := range view[uint64](s[:whole]) {
		n += bits.OnesCount64(word)
	}
	for _, b := range view[uint8](s[whole:]) {
		n += int(b)
	}
	return n
}

// isOneRun reports whether src starts with a run of at least n times value, as the levels of a page without NULLs do.
func isOneRun(src []byte, value uint8, n int) bool {
	header, size := binary.Uvarint(src)
	return size > 0 && size < len(src) && header&1 == 0 && header>>1 >= uint64(n) && src[size] == value
}

// decodeOldBitPacked reads the deprecated encoding of levels, which starts at each byte's highest bit.
func decodeOldBitPacked(dst []uint32, src []byte, width int) {
	bit := 0
	for i := range dst {
		var v uint32
		for range width {
			v = v<<1 | uint32(src[bit/8]>>(7-bit%8)&1)
			bit++
		}
		dst[i] = v
	}
}

// allBelow reports whether every value is less than limit.
func allBelow(values []uint32, limit int) bool {
	// Adding this to a value sets its top bit if it is too large. Two values go in a word; a carry from one to the other
	// comes only from a value that fails anyway.
	bias := uint64(1<<31-limit) * (1<<32 + 1)
	var seen uint64
	n := len(values) &^ 7
	for pairs := view[uint64](values[:n]); len(pairs) >= 4; pairs = pairs[4:] {
		a, b, c, d := pairs[0], pairs[1], pairs[2], pairs[3]
		seen |= a | b | c | d | (a + bias) | (b + bias) | (c + bias) | (d + bias)
	}
	for _, v := range values[n:] {
		seen |= uint64(v) | (uint64(v) + bias&(1<<32-1))
	}
	return seen&(1<<63|1<<31) == 0
}

// decodeDeltas fills dst from DELTA_BINARY_PACKED data and returns what follows it. 32-bit values come out right in
// their low halves only. src is padded.
func decodeDeltas(dst []int64, src []byte) ([]byte, error) {
	var header [3]uint64
	for i := range header {
		v, n := binary.Uvarint(src)
		if n <= 0 {
			return nil, errShort
		}
		header[i], src = v, src[n:]
	}
	blockSize, miniBlocks, total := header[0], header[1], header[2]
	last, n := binary.Varint(src)
	if n <= 0 || total != uint64(len(dst)) || miniBlocks == 0 || blockSize > 1<<24 || blockSize < miniBlocks || blockSize%(8*miniBlocks) != 0 {
		return nil, errors.New("its delta header is invalid")
	}
	src = src[n:]
	if total == 0 {
		return src, nil
	}
	dst[0], dst = last, dst[1:]
	perMiniBlock := int(blockSize / miniBlocks)
	for len(dst) > 0 {
		least, n := binary.Varint(src)
		if n <= 0 || len(src)-n < int(miniBlocks) {
			return nil, errShort
		}
		widths := src[n : n+int(miniBlocks)]
		src = src[n+len(widths):]
		for _, width := range widths {
			part := dst[:min(perMiniBlock, len(dst))]
			if len(part) == 0 {
				break
			}
			if width > 64 || (len(part)*int(width)+7)/8 > len(src) {
				return nil, errShort
			}
			unpack(part, src, uint(width))
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			dst, src = dst[len(part):], src[min(perMiniBlock/8*int(width), len(src)):]
		}
	}
	return src, nil
}

func unpack[T int32 | int64](dst []T, src []byte, width uint) {
	if width == 0 {
		clear(dst)
	} else if len(dst) > 0 {
		bitpack.Unpack(dst, src, width)
	}
}

// joinStreams undoes BYTE_STREAM_SPLIT, giving the PLAIN encoding.
func joinStreams(dst, src []byte, size int) {
	n := len(dst) / size
	switch size {
	case 4:
		a, b, c, d := src[:n], src[n:][:n], src[2*n:][:n], src[3*n:][:n]
		for i, out := 0, view[uint32](dst)[:n]; i < n; i++ {
			out[i] = uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
		}
	case 8:
		a, b, c, d := src[:n], src[n:][:n], src[2*n:][:n], src[3*n:][:n]
		e, f, g, h := src[4*n:][:n], src[5*n:][:n], src[6*n:][:n], src[7*n:][:n]
		for i, out := 0, view[uint64](dst)[:n]; i < n; i++ {
			out[i] = uint64(a[i]) | uint64(b[i])<<8 | uint64(c[i])<<16 | uint64(d[i])<<24 |
				uint64(e[i])<<32 | uint64(f[i])<<40 | uint64(g[i])<<48 | uint64(h[i])<<56
		}
	default:
		for k := range size {
			for i, b := range src[k*n:][:n] {
				dst[i*size+k] = b
			}
		}
	}
}
