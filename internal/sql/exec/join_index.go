package exec

import (
	"context"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// buildSide is the rows of a join's indexed input.
type buildSide struct {
	ctx  context.Context
	join *optimize.Join
	rows *vector.Batch
	// count is the number of rows. An outer join keeps a row of NULLs after them.
	count int
	// isNumbered marks the columns without NULLs in which row i has the code i.
	isNumbered []bool
}

// joinIndex finds the rows of a build side that may match a probing row. All workers share it.
type joinIndex struct {
	*buildSide
	optimize.Match
	keys *keyTable
	// size is the number of rows that can match anything.
	size int
	// The rows of key k are members[starts[k]:starts[k+1]]. Without members, key k has
	// the one row k, or else it does not matter which rows it has.
	starts, members []int32
	hasNullKey      bool
	// ranges is nil unless the bounds are used.
	ranges *rangeIndex
}

func buildKeys(keys []optimize.Key) []*expr.Expr {
	return convert(keys, func(k optimize.Key) *expr.Expr { return k.Build })
}

func probeKeys(keys []optimize.Key) []*expr.Expr {
	return convert(keys, func(k optimize.Key) *expr.Expr { return k.Probe })
}

// newJoinIndex indexes a build side. Without pairs, it may tell only whether a row has a match.
func (r *run) newJoinIndex(side *buildSide, m optimize.Match, pairs bool) (*joinIndex, error) {
	exprs := buildKeys(m.Keys)
	x := &joinIndex{buildSide: side, Match: m, keys: newKeyTable(typesOf(exprs))}
	r.atClose(x.keys.release)
	if side.count == 0 {
		return x, nil
	}
	if err := x.fill(exprs, pairs || m.Residual != nil); err != nil {
		return nil, err
	}
	return x, x.sortByBounds(r)
}

// indexBytes is what a row of the build side takes beside its values.
func indexBytes(m optimize.Match) int64 { return int64(32 + 16*len(m.Keys) + 32*len(m.Bounds)) }

func (x *joinIndex) fill(exprs []*expr.Expr, pairs bool) error {
	keys, err := evaluate(x.ctx, exprs, x.join.Build.Columns(), x.rows)
	if err != nil {
		return err
	}
	var passed []int32 // nil for all
	if x.OnBuild != nil {
		test, err := function.Compile(x.ctx, x.OnBuild, plan.IDs(x.join.Build.Columns()))
		if err != nil {
			return err
		}
		passed, err = test.Select(x.rows, []int32{})
		if err != nil || len(passed) == 0 {
			return err
		}
		keys = pickRows(keys, passed)
	}
	x.size = keys.Len
	x.hasNullKey = slices.ContainsFunc(keys.Columns, hasNull)
	ids, err := newKeyer(x.keys).add(keys)
	if err != nil {
		return err
	}
	searches := x.join.Nearest || len(x.Keys) == 0 && len(x.Bounds) > 0
	if searches || pairs && (x.keys.count != x.count || passed != nil) {
		x.starts, x.members = groupRows(ids, x.keys.count)
		for i := 0; passed != nil && i < len(x.members); i++ {
			x.members[i] = passed[x.members[i]]
		}
	}
	return nil
}

func hasNull(v *vector.Vector) bool { return slices.Contains(v.Nulls, true) }

// groupRows sorts rows by their groups: those of group g are members[starts[g]:starts[g+1]], in order.
func groupRows(groups []uint32, count int) (starts, members []int32) {
	starts = make([]int32, count+2)
	for _, g := range groups {
		starts[g+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	members = make([]int32, len(groups))
	for row, g := range groups {
		members[starts[g+1]] = int32(row)
		starts[g+1]++
	}
	return starts[:count+1], members
}

func (x *joinIndex) membersOf(key uint32) []int32 { return x.members[x.starts[key]:x.starts[key+1]] }
