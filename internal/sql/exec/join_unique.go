package exec

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// indexByUniqueKey indexes a large build side by just one of its keys, if one tells all its rows apart, as an id does
// where EXCEPT compares whole rows. The other keys are then only compared, and not hashed or kept twice. Otherwise it returns nil.
func (r *run) indexByUniqueKey(side *buildSide) (*joinIndex, error) {
	n := side.join
	if side.count < inlineRows || len(n.Keys) < 2 || n.Unknown != nil || n.Nearest || n.OnBuild != nil || !function.All(n.Keys, isPlainKey) {
		return nil, nil
	}
	at := slices.IndexFunc(n.Keys, func(key optimize.Key) bool {
		v := side.rows.Columns[plan.IndexOf(n.Build.Columns(), key.Build.ID)]
		return v.Type.Class() == types.Ints && !hasNull(v) && seemsUnique(v.Ints)
	})
	if at < 0 {
		return nil, nil
	}
	var terms []*expr.Expr
	for _, key := range slices.Delete(slices.Clone(n.Keys), at, at+1) {
		name := expr.Eq
		if key.NullSafe {
			name = expr.Is
		}
		terms = append(terms, function.NewCall(name, function.Boolean, key.Probe, key.Build))
	}
	m := optimize.Match{Keys: n.Keys[at : at+1], OnProbe: n.OnProbe, Residual: expr.AllOf(append(terms, n.Residual)...)}
	x, err := r.newJoinIndex(side, m, true)
	if err == nil && x.keys.count < side.count {
		x.keys.release()
		return nil, nil
	}
	return x, err
}

func isPlainKey(key optimize.Key) bool {
	return key.Probe.Op == expr.Column && key.Build.Op == expr.Column && !function.NeedsKey(key.Build.Type)
}

// seemsUnique reports whether no value comes twice in a sample: the first ones, and others at even steps.
func seemsUnique(xs []int64) bool {
	sample := slices.Clone(xs[:vector.BatchRows])
	for i := len(sample); i < len(xs); i += len(xs) / vector.BatchRows {
		sample = append(sample, xs[i])
	}
	table := newWordTable(1)
	defer table.release()
	table.add(&lookup{}, [][]int64{sample}, len(sample))
	return table.count == len(sample)
}
