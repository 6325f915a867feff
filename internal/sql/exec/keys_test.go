package exec_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/sql/exec"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// tableOf returns a scan of so many rows, whose column ids start at first.
func tableOf(first int, columns []types.Type, rows int, at func(i int64) row) *plan.Scan {
	m := &memory{types: columns, splitRows: 1 + rows/7, batchRows: 2000}
	for i := range rows {
		m.rows = append(m.rows, at(int64(i)))
	}
	scan := &plan.Scan{Source: m}
	for i, t := range columns {
		scan.Out = append(scan.Out, plan.Column{ID: first + i, Name: fmt.Sprint("c", first+i), Type: t})
		scan.Fields = append(scan.Fields, i+1)
	}
	return scan
}

func grouping(in plan.Node, keys []plan.Column, calls ...*expr.Expr) *plan.Aggregate {
	n := &plan.Aggregate{Input: in, Keys: plan.Refs(keys), Calls: calls}
	for i, e := range slices.Concat(n.Keys, calls) {
		n.Out = append(n.Out, plan.Column{ID: 1000 + i, Name: "g", Type: e.Type})
	}
	return n
}

func aggregateOf(name string, distinct bool, args ...*expr.Expr) *expr.Expr {
	return must(function.Aggregate(name, distinct, args...))
}

// unlessMultiple is v, or NULL for every so many rows.
func unlessMultiple(i, of int64, v types.Value) types.Value {
	if i%of == 0 {
		return types.Value{}
	}
	return v
}

// A short text is packed into words, where a zero byte or one at the seam must still count.
func TestTextsThatDifferInOneByteAreDifferentKeys(t *testing.T) {
	texts := []types.Value{{}}
	for length := range 35 {
		zeros := strings.Repeat("\x00", length)
		texts = append(texts, types.BytesValue(zeros))
		for at := range length {
			for _, other := range []string{"\x01", "\x80", "\x40"} {
				texts = append(texts, types.BytesValue(zeros[:at]+other+zeros[at+1:]))
			}
		}
	}
	scan := tableOf(1, []types.Type{text, long}, 3*len(texts), func(i int64) row { return row{texts[i%int64(len(texts))], types.IntValue(i % 2)} })
	for workers := 1; workers <= 2; workers++ {
		agreeWithModel(t, grouping(scan, scan.Out[:1], aggregateOf("count", false)), workers)
		agreeWithModel(t, grouping(scan, scan.Out, aggregateOf("max", false, scan.Out[0].Ref())), workers)
	}
}

func TestMoreNullableKeysThanAWordHasBits(t *testing.T) {
	const columns = 70
	scan := tableOf(1, slices.Repeat([]types.Type{long}, columns), 3*columns, func(i int64) row {
		r := slices.Repeat(row{types.IntValue(0)}, columns)
		r[i%columns] = types.Value{}
		return r
	})
	agreeWithModel(t, grouping(scan, scan.Out, aggregateOf("count", false)), 2)
}

// The last merge of many groups puts the new ones in no index. Runs of equal keys are looked up once.
func TestManyGroupsInRunsAreMerged(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	scan := tableOf(1, []types.Type{long, text, long}, 170_000, func(i int64) row {
		key := i / 2 * 7919 % 60_000
		return row{unlessMultiple(key, 5000, types.IntValue(key*1e9)), unlessMultiple(key, 7001, types.BytesValue(fmt.Sprint(key, strings.Repeat("-", int(key%20))))), types.IntValue(i % 3)}
	})
	id, name, small := scan.Out[0].Ref(), scan.Out[1].Ref(), scan.Out[2].Ref()
	for i, n := range []plan.Node{
		grouping(scan, scan.Out[:2], aggregateOf("sum", false, small), aggregateOf("min", false, small), aggregateOf("count", true, small)),
		grouping(scan, scan.Out[1:2], aggregateOf("count", false)),
		grouping(scan, scan.Out[2:], aggregateOf("count", true, id), aggregateOf("max", true, name)),
		grouping(scan, nil, aggregateOf("count", true, name), aggregateOf("sum", true, id)),
	} {
		want, got := spellAll(n, model(n)), spellAll(n, must(run(t.Context(), &rowsource.Env{Workers: 2}, n)))
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(want, got) {
			t.Errorf("grouping %d gave %d rows that are not the model's %d", i, len(got), len(want))
		}
	}
}

func TestALimitOnAGroupingGivesWholeGroups(t *testing.T) {
	scan := tableOf(1, []types.Type{long, text}, 90_000, func(i int64) row {
		return row{unlessMultiple(i, 9, types.IntValue(i%3000)), types.BytesValue(fmt.Sprint(i % 2))}
	})
	read := &scan.Source.(*memory).read
	for _, n := range []*plan.Aggregate{grouping(scan, scan.Out), grouping(scan, scan.Out, aggregateOf("count", false), aggregateOf("count", true, scan.Out[1].Ref()))} {
		all := spellAll(n, model(n))
		for workers := 1; workers <= 3; workers++ {
			for _, limit := range []*plan.Limit{{Input: n, Count: 7, Offset: 2}, {Input: n, Count: 2500}, {Input: n, Count: 9000}} {
				read.Store(0)
				got := spellAll(n, must(run(t.Context(), &rowsource.Env{Workers: workers}, limit)))
				different := map[string]bool{}
				for _, line := range got {
					different[line] = slices.Contains(all, line)
				}
				if len(different) != min(int(limit.Count), len(all)) || slices.Contains(slices.Collect(maps.Values(different)), false) {
					t.Errorf("%d workers, limit %d: %d different rows, or a wrong one", workers, limit.Count, len(different))
				}
				if len(n.Calls) == 0 && limit.Count == 7 && workers == 1 && read.Load() > 4000 {
					t.Errorf("it read %d rows for 7", read.Load())
				}
			}
		}
	}
}

// Row i of both sides has the id i. They differ in the text of every 10th row, and both have NULL in every 7th.
func TestALargeJoinWithAUniqueKeyHeedsItsOtherKeys(t *testing.T) {
	const rows = 42_000
	side := func(first int, changed string, lastID int64) *plan.Scan {
		return tableOf(first, []types.Type{text, long}, rows, func(i int64) row {
			name, id := fmt.Sprint(i%50), i
			if i%10 == 0 {
				name += changed
			}
			if i == rows-1 {
				id = lastID
			}
			return row{unlessMultiple(i, 7, types.BytesValue(name)), types.IntValue(id)}
		})
	}
	const equal, equalOrNull = rows * 6 / 7 * 9 / 10, rows - rows*6/7/10
	// An id that comes twice, with two texts, escapes the sample.
	for _, lastID := range []int64{rows - 1, 30_001} {
		left, right := side(1, "", lastID), side(3, "!", lastID)
		on := func(op string) *expr.Expr {
			return call(expr.And, call(op, left.Out[0].Ref(), right.Out[0].Ref()), call(op, left.Out[1].Ref(), right.Out[1].Ref()))
		}
		for want, join := range map[int]*plan.Join{
			equal:              {Kind: plan.Inner, Condition: on(expr.Eq)},
			equalOrNull:        {Kind: plan.Semi, Condition: on(expr.Is)},
			rows - equalOrNull: {Kind: plan.Anti, Condition: on(expr.Is)},
			rows:               {Kind: plan.Left, Condition: on(expr.Eq)},
			2*rows - equal:     {Kind: plan.Full, Condition: on(expr.Eq)},
		} {
			join.Left, join.Right = left, right
			if got := must(run(t.Context(), &rowsource.Env{Workers: 2}, join)); len(got) != want {
				t.Errorf("kind %v with the last id %d: %d rows, want %d", join.Kind, lastID, len(got), want)
			}
		}
	}
}

func TestALeftJoinThatKeepsOnlyItsPaddingIsAnAntiJoin(t *testing.T) {
	at := func(i int64) row {
		return row{unlessMultiple(i, 4, types.IntValue(i%30)), unlessMultiple(i, 3, types.IntValue(i))}
	}
	left, right := tableOf(1, []types.Type{long, long}, 60, at), tableOf(3, []types.Type{long, long}, 20, at)
	for _, c := range []struct {
		op     string
		tested int
		isAnti bool
	}{{expr.Eq, 0, true}, {expr.Eq, 1, false}, {expr.Is, 0, false}} {
		join := &plan.Join{Kind: plan.Left, Left: left, Right: right, Condition: call(c.op, left.Out[0].Ref(), right.Out[0].Ref())}
		n := &plan.Filter{Input: join, Condition: call(expr.IsNull, right.Out[c.tested].Ref())}
		agreeWithModel(t, n, 2)
		if lines := strings.Join(must(exec.Explain(t.Context(), &rowsource.Env{}, n)), "\n"); strings.Contains(lines, "ANTI") != c.isAnti {
			t.Errorf("%+v:\n%s", c, lines)
		}
	}
}
