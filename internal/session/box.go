package session

import (
	"github.com/icelite/icelite/internal/types"
	"github.com/icelite/icelite/internal/vector"
)

// boxer turns one column's values into interfaces. Each costs an allocation or
// two, so it remembers those that are likely to come again.
type boxer struct {
	rows   int
	dict   *vector.Dict
	recent *[recentValues]boxed
}

type boxed struct {
	key   int64
	value any
}

const (
	recentValues = 4096 // about eleven years of dates
	// fewRows is how long a result may be for remembering not to pay.
	fewRows = 512
)

func (b *boxer) value(v *vector.Vector, row int) (any, error) {
	var key int64
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
		return nil, nil
	case kind == types.Long || kind == types.Int:
		return v.Ints[row], nil
	case kind == types.Double || kind == types.Float:
		return v.Floats[row], nil
	case kind == types.String && v.Dict == nil:
		return v.Strings[row], nil
	case b.rows < fewRows:
		b.rows++
		return box(v, row)
	case kind == types.String && len(v.Dict.Values) <= recentValues:
		key = int64(v.Codes[row])
	case v.Type.Class() == types.Ints:
		key = v.Ints[row]
	default:
		return box(v, row)
	}
	if b.recent == nil {
		b.recent = new([recentValues]boxed)
	}
	if v.Dict != b.dict {
		b.dict = v.Dict
		clear(b.recent[:len(v.Dict.Values)])
	}
	entry := &b.recent[uint64(key)%recentValues]
	if entry.value == nil || entry.key != key {
		value, err := box(v, row)
		if err != nil {
			return nil, err
		}
		*entry = boxed{key, value}
	}
	return entry.value, nil
}

func box(v *vector.Vector, row int) (any, error) {
	value, err := v.Value(row)
	return types.GoValue(v.Type, value), err
}
