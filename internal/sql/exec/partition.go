package exec

import (
	"github.com/zeebo/xxh3"

	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/plan"
)

// Rows that must meet are sent to one of these buckets by the hash of their keys.
// A range of buckets can then be worked on alone, and mostly within the CPU's cache.
const (
	bucketBits = 8
	buckets    = 1 << bucketBits
)

// newPartitions returns a store in which rows with equal keys share a bucket. The keys are positions in columns.
func (r *run) newPartitions(columns []plan.Column, keys []int) *store {
	if len(keys) == 0 {
		return r.newStore(columns)
	}
	// The rows of a piece have fallen together once, so they need another hash.
	salt := uint64(r.depth) * 0xd6e8feb86659fd93
	return r.newBuckets(columns, buckets, func() bucketer {
		var hashes []uint64
		dicts := make([]dictHashes, len(keys))
		return func(b *vector.Batch, bucketOf []uint32) error {
			hashes = filled(hashes, b.Len, salt)
			for i, key := range keys {
				if err := hashColumn(hashes, b.Columns[key], &dicts[i]); err != nil {
					return err
				}
			}
			for row, hash := range hashes {
				bucketOf[row] = uint32(hash >> (64 - bucketBits))
			}
			return nil
		}
	})
}

// dictHashes remembers the hashes of a dictionary's strings. 0 is not yet known.
type dictHashes struct {
	dict   *vector.Dict
	hashes []uint64
}

// hashColumn stirs v's values into hashes. It has no random seed, so that rows come out in the same order on every run.
func hashColumn(hashes []uint64, v *vector.Vector, known *dictHashes) error {
	const odd = 0x9e3779b97f4a7c15
	add := func(row int, word uint64) {
		if v.IsNull(row) {
			word = 0
		}
		h := (hashes[row] + word) * odd
		hashes[row] = (h ^ h>>32) * odd
	}
	switch {
	case v.Type.Class() == types.Ints:
		for row, x := range v.Ints[:len(hashes)] {
			add(row, uint64(x))
		}
	case v.Type.Class() == types.Floats:
		for row, x := range v.Floats[:len(hashes)] {
			add(row, rankFloat(x))
		}
	case v.Type.Class() == types.Wides:
		for row, x := range v.Wides[:len(hashes)] {
			add(row, x.Lo)
			add(row, uint64(x.Hi))
		}
	case v.Type.Class() == types.Nested:
		for row := range hashes {
			value, err := v.Value(row)
			if err != nil {
				return err
			}
			add(row, xxh3.HashString(value.Bytes))
		}
	case v.Dict == nil:
		for row, s := range v.Strings[:len(hashes)] {
			add(row, xxh3.HashString(s))
		}
	default:
		if known.dict != v.Dict {
			*known = dictHashes{dict: v.Dict, hashes: filled(known.hashes, len(v.Dict.Values), 0)}
		}
		for row, code := range v.Codes[:len(hashes)] {
			if known.hashes[code] == 0 {
				known.hashes[code] = xxh3.HashString(v.Dict.Values[code])
			}
			add(row, known.hashes[code])
		}
	}
	return nil
}
