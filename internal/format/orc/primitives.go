package orc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	mathbits "math/bits"
	"strings"
	"time"

	"github.com/icelite/icelite/internal/base/cache"
	"github.com/icelite/icelite/internal/base/errs"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

const secondsPerDay = 24 * 60 * 60

// primitives opens a column's streams, and returns what reads its values as t.
func (d *decoder) primitives(t types.Type) func(*vector.Vector, int) {
	switch d.node.kind {
	case kindBoolean:
		return d.booleans()
	case kindByte:
		return d.tinyIntegers()
	case kindShort, kindInt, kindLong, kindDate:
		return d.integers(t)
	case kindFloat:
		return d.floats(4)
	case kindDouble:
		return d.floats(8)
	case kindDecimal:
		return d.decimals(t)
	case kindTimestamp, kindInstant:
		return d.timestamps(t)
	}
	if d.layout.isCoded() {
		return d.codes(t)
	}
	data := d.openStream(dataStream)
	lengths := d.openIntegers(lengthStream, integers{})
	return func(v *vector.Vector, n int) { d.readStrings(v, n, data, lengths) }
}

func (d *decoder) invalid(t types.Type) {
	d.scan.fail(fmt.Errorf("column %q holds a value that is not a valid %s", d.node.Name, t))
}

func (d *decoder) booleans() func(*vector.Vector, int) {
	data := d.openBits(dataStream)
	var values []bool
	return func(v *vector.Vector, n int) {
		values = data.read(values[:0], n, 1)
		for _, value := range values {
			v.Ints = append(v.Ints, types.BoolValue(value).Int)
		}
	}
}

func (d *decoder) tinyIntegers() func(*vector.Vector, int) {
	data := d.openBytes(dataStream)
	var values []byte
	return func(v *vector.Vector, n int) {
		values = data.read(values[:0], n)
		for _, value := range values {
			v.Ints = append(v.Ints, int64(int8(value)))
		}
	}
}

func (d *decoder) integers(t types.Type) func(*vector.Vector, int) {
	data := d.openIntegers(dataStream, integers{signed: true})
	var lowest, highest, factor int64 = math.MinInt32, math.MaxInt32, 1
	switch {
	case t.Kind == types.Long:
		return func(v *vector.Vector, n int) { v.Ints = data.read(v.Ints, n) }
	case t.Kind == types.Time:
		lowest, highest = 0, secondsPerDay*t.PerSecond()-1
	case t.IsTimestamp(): // a date that was promoted
		factor = secondsPerDay * t.PerSecond()
		lowest, highest = math.MinInt64/factor, math.MaxInt64/factor
	}
	return func(v *vector.Vector, n int) {
		v.Ints = data.read(v.Ints, n)
		for i, value := range v.Ints {
			if value < lowest || value > highest {
				d.invalid(t)
				return
			}
			v.Ints[i] = value * factor
		}
	}
}

func (d *decoder) floats(size int) func(*vector.Vector, int) {
	data := d.openStream(dataStream)
	return func(v *vector.Vector, n int) {
		for len(v.Floats) < n {
			src := data.peek(size)
			if len(src) < size {
				d.scan.fail(errShortStream)
				return
			}
			var out []float64
			v.Floats, out = extend(v.Floats, min(n-len(v.Floats), len(src)/size))
			if size == 4 {
				for i := range out {
					out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
				}
			} else {
				for i := range out {
					out[i] = math.Float64frombits(binary.LittleEndian.Uint64(src[8*i:]))
				}
			}
			data.unread = src[size*len(out):]
		}
	}
}

// maxDecimalBytes is the length of a varint of 128 bits.
const maxDecimalBytes = 19

// decimals reads varints, each with a scale of its own: writers drop trailing zeros.
func (d *decoder) decimals(t types.Type) func(*vector.Vector, int) {
	data := d.openStream(dataStream)
	storedScales := d.openIntegers(secondaryStream, integers{signed: true})
	narrow := t.Class() == types.Ints
	var scales []int64
	return func(v *vector.Vector, n int) {
		scales = storedScales.read(scales[:0], n)
		for i := 0; i < len(scales); i++ {
			if narrow {
				i += appendUnscaled(v, t, data, scales[i:])
			}
			if i == len(scales) {
				break
			}
			scale := scales[i]
			src := data.unread
			if len(src) < maxDecimalBytes {
				src = data.peek(maxDecimalBytes)
			}
			// Most values are small enough that they can be checked and scaled within 64 bits.
			if zeros := int64(t.Scale) - scale; narrow && zeros >= 0 && zeros <= int64(t.Precision) {
				stored, used := binary.Varint(src)
				if limit := int64(types.Pow10[int64(t.Precision)-zeros].Lo); used > 0 && -limit < stored && stored < limit {
					v.Ints = append(v.Ints, stored*int64(types.Pow10[zeros].Lo))
					data.unread = src[used:]
					continue
				}
			}
			x, used := wideVarint(src)
			value := decimalValue(t, x, scale)
			if used == 0 || !value.Valid {
				d.invalid(t)
				return
			}
			data.unread = src[used:]
			v.AppendScalar(value)
		}
	}
}

// appendUnscaled reads the leading values that have t's own scale and take 8 bytes at most, a word at a time.
// It returns how many there were.
func appendUnscaled(v *vector.Vector, t types.Type, data *stream, scales []int64) (n int) {
	const continuations = 0x8080808080808080
	limit := int64(types.Pow10[t.Precision].Lo)
	src := data.unread
	all, out := extend(v.Ints, len(scales))
	for ; n < len(out) && len(src) >= 8 && scales[n] == int64(t.Scale); n++ {
		word := binary.LittleEndian.Uint64(src)
		ends := ^word & continuations
		word &= (ends - 1) ^ ends // up to the first byte that ends a varint
		// Close the gap after each 7 bits, then after each 14, then after each 28.
		word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
		value := unzigzag(word&0x0fffffff | word&0x0fffffff00000000>>4)
		if ends == 0 || value <= -limit || value >= limit {
			break
		}
		out[n] = value
		src = src[mathbits.TrailingZeros64(ends)/8+1:]
	}
	v.Ints = all[:len(v.Ints)+n]
	data.unread = src
	return n
}

// decimalValue returns NULL if t cannot hold the number.
func decimalValue(t types.Type, x types.Int128, scale int64) types.Value {
	if scale < -types.MaxDigits || scale > 2*types.MaxDigits {
		return types.Value{}
	}
	x, ok := types.Rescale(x, int(scale), int(t.Scale))
	if !ok || !x.Fits(int(t.Precision)) {
		return types.Value{}
	}
	return types.DecimalValue(t, x)
}

// wideVarint reads a zigzag varint of up to 128 bits. It uses no bytes of one that is malformed.
func wideVarint(src []byte) (x types.Int128, used int) {
	var low, high uint64
	for i, b := range src[:min(len(src), maxDecimalBytes)] {
		digit := uint64(b & 0x7f)
		if shift := 7 * i; shift < 64 {
			low |= digit << shift
			high |= digit >> (64 - shift)
		} else {
			high |= digit << (shift - 64)
		}
		if b < 0x80 && (i < maxDecimalBytes-1 || b < 4) {
			sign := -(low & 1)
			return types.Int128{Lo: (low>>1 | high<<63) ^ sign, Hi: int64(high>>1 ^ sign)}, i + 1
		}
	}
	return x, 0
}

// timestamps reads seconds since 2015 began in the writer's zone, and nanoseconds. The result is what the writer's clock showed.
func (d *decoder) timestamps(t types.Type) func(*vector.Vector, int) {
	storedSeconds := d.openIntegers(dataStream, integers{signed: true})
	storedNanos := d.openIntegers(secondaryStream, integers{})
	clock := d.writerClock()
	epoch := time.Date(2015, 1, 1, 0, 0, 0, 0, clock.zone).Unix()
	perSecond := t.PerSecond()
	safeSeconds := math.MaxInt64/perSecond - 1
	var nanos []int64
	return func(v *vector.Vector, n int) {
		v.Ints = storedSeconds.read(v.Ints, n)
		nanos = storedNanos.read(nanos[:0], n)
		if d.scan.err != nil {
			return
		}
		for i, stored := range nanos {
			seconds := v.Ints[i] + epoch
			fraction := stored >> 3 * nanoFactors[stored&7]
			// Java takes the seconds from a count of milliseconds, rounding toward 1970.
			if seconds < 0 && fraction >= 1e6 {
				seconds--
			}
			if clock.zone != time.UTC {
				if seconds < startOf1900 {
					d.scan.fail(errs.Feature("an ORC timestamp from before 1900 in a zone other than UTC"))
					return
				}
				seconds += clock.offset(seconds)
			}
			ok := fraction > -1e9 && fraction < 1e9
			if ok && -safeSeconds < seconds && seconds < safeSeconds {
				if perSecond != 1e9 {
					fraction = (fraction+1e9)/1000 - 1e6 // rounds a negative fraction down too
				}
				v.Ints[i] = seconds*perSecond + fraction
				continue
			}
			if ok {
				v.Ints[i], ok = types.FromTime(t, time.Unix(seconds, fraction).UTC())
			}
			if !ok {
				d.invalid(t)
				return
			}
		}
	}
}

// nanoFactors restore the trailing zeros that the three lowest bits of stored nanoseconds count.
var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// startOf1900 is the second before which Java's old classes give a zone other offsets than the zone database does.
const startOf1900 = -2208988800

// zoneClock finds a zone's offsets, and remembers the period of the latest.
type zoneClock struct {
	zone              *time.Location
	from, to, seconds int64
}

func (d *decoder) writerClock() *zoneClock {
	name := d.scan.layout.zone
	if plain := strings.TrimPrefix(name, "Etc/"); d.node.kind == kindInstant || plain == "" || plain == "UTC" || plain == "GMT" {
		return &zoneClock{zone: time.UTC}
	}
	zone, err := types.Zone(name)
	if err != nil {
		d.scan.fail(errs.Feature(fmt.Sprintf("the ORC writer's time zone %q", name)))
		zone = time.UTC
	}
	return &zoneClock{zone: zone}
}

func (c *zoneClock) offset(at int64) int64 {
	if at < c.from || at >= c.to {
		local := time.Unix(at, 0).In(c.zone)
		_, seconds := local.Zone()
		from, to := local.ZoneBounds()
		*c = zoneClock{zone: c.zone, from: from.Unix(), to: to.Unix(), seconds: int64(seconds)}
		if to.IsZero() {
			c.to = math.MaxInt64
		}
	}
	return c.seconds
}

// readLengths reads the lengths of n strings, and returns their sum.
func (d *decoder) readLengths(n int, stored *runs[int64]) (total int64) {
	d.scan.lengths = stored.read(d.scan.lengths[:0], n)
	for _, length := range d.scan.lengths {
		if uint64(length) > math.MaxInt32 {
			d.scan.fail(errs.Feature("an ORC string of 2 GiB"))
			return 0
		}
		total += length
	}
	return total
}

// readStrings reads the strings of n rows.
func (d *decoder) readStrings(v *vector.Vector, n int, data *stream, storedLengths *runs[int64]) {
	total := d.readLengths(n, storedLengths)
	if d.scan.discards {
		data.skip(total)
		v.Strings, _ = extend(v.Strings, n)
	} else if d.scan.take(total) {
		d.readText(v, total, data)
	}
}

// readText reads the strings whose lengths were read last into new memory, which becomes v.Text.
func (d *decoder) readText(v *vector.Vector, total int64, data *stream) {
	lengths := d.scan.lengths
	d.scan.fail(d.scan.file.account.CheckValue(total))
	if d.scan.err != nil {
		return
	}
	// Memory is taken only as the bytes turn out to be there. A builder does not clear it first.
	var all strings.Builder
	all.Grow(int(min(total, 4<<20)))
	data.consume(total, func(some []byte) { all.Write(some) })
	if d.scan.err != nil {
		return
	}
	v.Text = all.String()
	v.Strings, _ = extend(v.Strings, len(lengths))
	rest := v.Text
	for i, length := range lengths {
		v.Strings[i] = rest[:length]
		rest = rest[length:]
	}
	if d.node.kind == kindChar {
		for i, s := range v.Strings {
			v.Strings[i] = strings.TrimRight(s, " ")
		}
	}
	if t := v.Type; t.Kind == types.Fixed || t.Kind == types.UUID {
		want := int(t.Length)
		if t.Kind == types.UUID {
			want = 16
		}
		for _, s := range v.Strings {
			if len(s) != want {
				d.invalid(t)
				return
			}
		}
	}
}

func (d *decoder) codes(t types.Type) func(*vector.Vector, int) {
	data := d.openIntegers(dataStream, integers{})
	var codes []int64
	return func(v *vector.Vector, n int) {
		if v.Dict = d.dictionary(t); v.Dict == nil {
			return
		}
		codes = data.read(codes[:0], n)
		v.Codes, _ = extend(v.Codes, len(codes))
		size := uint64(d.layout.dictionarySize)
		for i, code := range codes {
			if uint64(code) >= size {
				d.scan.fail(errors.New("a code lies outside its dictionary"))
				return
			}
			v.Codes[i] = uint32(code)
		}
	}
}

type dictionaryKey struct {
	indexKey
	kind   types.Kind
	length int32
}

// dictionary returns the column's dictionary in this stripe, or nil after a fault.
func (d *decoder) dictionary(t types.Type) *vector.Dict {
	if d.dict != nil {
		return d.dict
	}
	s := d.scan
	load := func(context.Context) (*vector.Dict, int64, error) {
		v := vector.New(t)
		data := s.newStream(d.layout.streams[dictionaryStream])
		total := d.readLengths(int(min(d.layout.dictionarySize, math.MaxInt32)), d.newIntegers(lengthStream, integers{}))
		d.readText(v, total, data)
		if s.err != nil {
			return nil, 0, s.err
		}
		if len(v.Strings) == 0 {
			v.Strings = []string{""} // for the codes under NULLs
		}
		return &vector.Dict{Values: v.Strings}, v.Bytes(), nil
	}
	key := dictionaryKey{indexKey: indexKey{file: s.file.id, stripe: s.number, column: d.node.column}, kind: t.Kind, length: t.Length}
	var err error
	d.dict, _ = cache.Find[*vector.Dict](s.file.cache, key)
	switch {
	case d.dict != nil:
	case cache.Admits(s.file.cache, key, 4*d.layout.streams[dictionaryStream].length+16*d.layout.dictionarySize, s.file.reader()):
		d.dict, err = cache.GetColumn(s.ctx, s.file.cache, key, load)
	default:
		d.dict, _, err = load(s.ctx)
	}
	s.fail(err)
	return d.dict
}
