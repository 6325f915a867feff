package exec

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// fewGroups is how many are too few to spread over the buckets.
const fewGroups = 4 * buckets

// groupInPieces groups rows for which one table had no room, after it had met so many groups. It calls done once it has read p.
func (r *run) groupInPieces(n *plan.Aggregate, p pipeline, done func(), groups int) (pipeline, error) {
	if slices.ContainsFunc(n.Calls, talliesValues) && (groups < fewGroups || r.depth > 0) {
		return r.groupDistinctApart(n, p, done)
	}
	if len(n.Keys) == 0 {
		return r.insisting().groupRows(n, p, done, nil)
	}
	input := keeping(n.Input, columnsOf(n.Input, n.Calls))
	keys := r.addColumns(input, n.Keys)
	all, err := r.newPartitions(input.Out, keys).fill(p.then(project(r.ctx, input)))
	if err != nil {
		return nil, err
	}
	done()
	total := all.Size()
	perRow := int64(32 + 16*len(n.Keys) + 32*len(n.Calls)) // if each is a group
	return r.byBuckets(bucketPieces(all, perRow), func(r *run, first, end int) (pipeline, error) {
		some := all.buckets(first, end)
		part := &plan.Aggregate{Input: some.node(), Keys: plan.Refs(optimize.At(input.Out, keys)), Calls: n.Calls, Out: n.Out}
		// Rows that the hash does not part are most likely one group, such as that of a median.
		r.insists = r.insists || some.Size() == total && !slices.ContainsFunc(n.Calls, talliesValues)
		return r.open(part, nil)
	})
}

// columnsOf returns those of n's columns that some expressions name.
func columnsOf(n plan.Node, exprs []*expr.Expr) []plan.Column {
	named := expr.Columns(exprs...)
	return slices.DeleteFunc(slices.Clone(n.Columns()), func(c plan.Column) bool { return !slices.Contains(named, c.ID) })
}

// groupDistinctApart is for groups with too many different values, such as the only one of count(DISTINCT id).
// It finds the values of each such aggregate by a grouping of their own, which can spill, and joins the results on the keys.
func (r *run) groupDistinctApart(n *plan.Aggregate, p pipeline, done func()) (pipeline, error) {
	input := keeping(n.Input, columnsOf(n.Input, n.Calls))
	keyAt := r.addColumns(input, n.Keys)
	keys := plan.Refs(optimize.At(input.Out, keyAt))
	rows := nodeOf(p.then(project(r.ctx, input)), input.Out)
	if len(n.Calls) > 1 {
		// Each grouping must see the same rows.
		all, err := r.storeAll(rows)
		if err != nil {
			return nil, err
		}
		done()
		rows = all.node()
	}
	results := n.Out[len(n.Keys):]
	var parts []*plan.Aggregate
	plain := &plan.Aggregate{Input: rows, Keys: keys, Out: r.newColumns(keys)}
	for i, call := range n.Calls {
		if talliesValues(call) {
			parts = append(parts, r.overDifferentValues(rows, keys, call, results[i]))
			continue
		}
		plain.Calls = append(plain.Calls, call)
		plain.Out = append(plain.Out, results[i])
	}
	if len(plain.Calls) > 0 {
		parts = append(parts, plain)
	}
	var joined plan.Node = parts[0]
	for _, part := range parts[1:] {
		j := &optimize.Join{Kind: plan.Inner, Probe: joined, Build: part, Out: slices.Concat(joined.Columns(), part.Out[len(keys):])}
		for i := range keys {
			j.Keys = append(j.Keys, optimize.Key{Probe: parts[0].Out[i].Ref(), Build: part.Out[i].Ref(), NullSafe: true})
		}
		joined = j
	}
	return r.open(&plan.Project{Input: joined, Out: n.Out, Exprs: plan.Refs(slices.Concat(parts[0].Out[:len(keys)], results))}, nil)
}

// overDifferentValues computes one DISTINCT aggregate as a plain one, over a grouping by the keys and its inputs.
func (r *run) overDifferentValues(rows plan.Node, keys []*expr.Expr, call *expr.Expr, result plan.Column) *plan.Aggregate {
	pairs := &plan.Aggregate{Input: rows, Keys: slices.Concat(keys, inputsOf(call))}
	pairs.Out = r.newColumns(pairs.Keys)
	inputs := plan.Refs(pairs.Out[len(keys):])
	plain := withoutDistinct(call)
	plain.Args = slices.Clone(call.Args)
	// A filter is the last of the inputs and of the arguments, and constant arguments may stand between.
	own := len(inputs) - function.Bit(call.Filtered)
	copy(plain.Args, inputs[:own])
	copy(plain.Args[len(plain.Args)-(len(inputs)-own):], inputs[own:])
	return &plan.Aggregate{
		Input: pairs,
		Keys:  plan.Refs(pairs.Out[:len(keys)]),
		Calls: []*expr.Expr{plain},
		Out:   append(r.newColumns(keys), result),
	}
}

func (r *run) newColumns(like []*expr.Expr) []plan.Column { return convert(typesOf(like), r.newColumn) }
