package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
)

func padded(b []byte) []byte { return append(resize[byte](nil, len(b))[:0], b...) }

// integers have runs and jumps, within width bits.
func integers(r *rand.Rand, width int) []int64 {
	values := make([]int64, 1+r.IntN(700))
	for i := range values {
		if values[i] = int64(r.Uint64() >> (64 - width)); i > 0 && i/50%2 == 1 {
			values[i] = values[i-1]
		}
	}
	return values
}

func TestEveryBitWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := range 65 {
		want := integers(r, width)
		got := make([]int64, len(want))

		encoded, _ := new(delta.BinaryPackedEncoding).EncodeInt64(nil, want)
		if rest, err := decodeDeltas(got, padded(append(encoded, 7))); err != nil || !slices.Equal(got, want) || len(rest) != 1 {
			t.Errorf("deltas of %d bits: %v", width, err)
		}

		if width <= 32 {
			narrow, codes := make([]int32, len(want)), make([]uint32, len(want))
			for i, v := range want {
				narrow[i] = int32(v)
			}
			encoded, _ = (&rle.Encoding{BitWidth: width}).EncodeInt32(nil, narrow)
			if err := decodeRuns(codes, padded(encoded), uint(width)); err != nil || !slices.Equal(view[int32](codes), narrow) {
				t.Errorf("runs of %d bits: %v", width, err)
			}
		}

		for _, offset := range []int64{0, -1 << 40} {
			for i := range want {
				want[i] += offset
			}
			base, bits := frame(vector.Extremes(want))
			p, from := pack(slices.Clone(want), base, bits), r.IntN(len(want))
			if readPacked(got[from:], &p, picks{from: from, to: len(want)}); !slices.Equal(got[from:], want[from:]) {
				t.Errorf("a range packed from %d bits", width)
			}
			if readPacked(got, &p, picks{rows: []int32{1}, shift: from - 1}); got[0] != want[from] {
				t.Errorf("a value packed from %d bits", width)
			}
		}
	}
}

func TestOldBitPackedLevels(t *testing.T) {
	got := make([]uint32, 8)
	// The example of the format's description of encodings.
	if decodeOldBitPacked(got, []byte{0b00000101, 0b00111001, 0b01110111}, 3); !slices.Equal(got, []uint32{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("got %v", got)
	}
}

func TestAllBelow(t *testing.T) {
	for _, limit := range []int{1, 5, 1 << 20} {
		for at := range 19 {
			for _, v := range []uint32{uint32(limit - 1), uint32(limit), 1 << 31, 1<<32 - 1} {
				values := make([]uint32, 19)
				if values[at] = v; allBelow(values, limit) != (int64(v) < int64(limit)) {
					t.Errorf("%d at %d against %d", v, at, limit)
				}
			}
		}
	}
}

// FuzzPage decodes any bytes as the body of a page of any kind. A page that decodes must read the same once compacted.
func FuzzPage(f *testing.F) {
	columns := []struct {
		physical format.Type
		as       string
	}{
		{format.Boolean, "boolean"}, {format.Int32, "long"}, {format.Int64, "decimal(38,0)"}, {format.Int96, "timestamp"},
		{format.Float, "double"}, {format.Double, "double"}, {format.ByteArray, "string"}, {format.ByteArray, "decimal(9,0)"},
		{format.FixedLenByteArray, "fixed[3]"}, {format.FixedLenByteArray, "decimal(20,0)"},
	}
	lengths, _ := new(delta.LengthByteArrayEncoding).EncodeByteArray(nil, []byte("abcabd"), []uint32{0, 3, 6})
	prefixed, _ := new(delta.ByteArrayEncoding).EncodeByteArray(nil, []byte("abcabd"), []uint32{0, 3, 6})
	for i := range uint8(len(columns)) {
		for _, body := range [][]byte{lengths, prefixed, {2, 0, 0, 0, 3, 1, 1, 3, 1, 0, 0, 0, 9, 9, 9, 9, 9, 9}} {
			for encoding := range uint8(format.ALP + 1) {
				f.Add(i, encoding, uint8(len(body)%2^1), uint8(2), body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, which, encoding, levels, values uint8, body []byte) {
		pick := columns[int(which)%len(columns)]
		as, _ := types.ParseType(pick.as)
		c, err := newColumn(&Node{physical: pick.physical, length: 3, def: levels & 3, rep: levels >> 2 & 1}, as, false)
		if err != nil {
			t.Fatal(err)
		}
		h := pageHeader{
			kind: format.DataPage, storedBytes: int64(len(body)), plainBytes: int64(len(body)), values: int64(values),
			encoding: format.Encoding(encoding), defEncoding: format.RLE + format.Encoding(levels>>3&1), repEncoding: format.RLE,
		}
		dict := &dictionary{len: 2, ints: []int64{0, 1}, width: 1, wides: make([]types.Int128, 2), strings: &vector.Dict{Values: []string{"a", "b"}}}
		d := newDecoder(&c)
		defer d.release()
		if d.decodeData(&h, body, &Chunk{}, func() (*dictionary, error) { return dict, nil }) != nil {
			return
		}
		read := func(p *page) (texts []string) {
			v := vector.New(as)
			p.appendTo(v, picks{to: p.entries}, &reading{codes: dict})
			for i := range v.Len {
				value, _ := v.Value(i)
				texts = append(texts, types.Format(as, value))
			}
			return texts
		}
		plain := read(&d.page)
		if compact, _ := d.compacted(dict); len(plain) != int(values) || !slices.Equal(read(compact), plain) {
			t.Errorf("%q became %q", plain, read(compact))
		}
	})
}
