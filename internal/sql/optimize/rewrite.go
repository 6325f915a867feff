package optimize

import (
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// relation is a rewritten node with its estimated size. Its columns may come in any order, and with others.
type relation struct {
	node plan.Node
	rows float64
}

// rewrite returns n's rows for which all the terms hold. None of them is volatile. A term
// that may fail sees only rows that n gives and that the terms before it accept.
func (o *optimizer) rewrite(n plan.Node, terms []*expr.Expr) relation {
	o.poll()
	switch n := n.(type) {
	case *plan.Scan:
		return o.scan(n, terms)
	case *plan.Values:
		return o.filter(o.sized(n, float64(len(n.Rows))), terms)
	case *plan.Filter:
		return o.pushDown(n.Input, append(conjuncts(n.Condition), terms...))
	case *plan.Project:
		return o.project(n, terms)
	case *plan.Aggregate:
		return o.aggregate(n, terms)
	case *plan.GroupingSets:
		return o.groupingSets(n, terms)
	case *plan.Window:
		return o.window(n, terms)
	case *plan.Unnest:
		return o.unnest(n, terms)
	case *plan.Sort:
		in := o.rewrite(n.Input, terms)
		o.work += sortWork * in.rows
		return relation{node: &plan.Sort{Input: in.node, Keys: n.Keys}, rows: in.rows}
	case *plan.Limit:
		return o.filter(limit(o.rewrite(n.Input, nil), n.Count, n.Offset), terms)
	case *plan.Sample:
		return o.filter(o.sample(n), terms)
	case *plan.Union:
		return o.union(n, terms)
	case *plan.Join:
		return o.join(n, terms)
	case *plan.AsOfJoin:
		return o.asOfJoin(n, terms)
	case *plan.Shared:
		return o.shared(n, terms)
	}
	return o.filter(o.opaque(n), terms)
}

// opaque rewrites the inputs of a node that nothing moves through.
func (o *optimizer) opaque(n plan.Node) relation {
	rows := 1.0
	n = n.Map(plan.Mapping{Child: func(child plan.Node) plan.Node {
		in := o.rewrite(child, nil)
		rows = max(rows, in.rows)
		return withColumns(in.node, child.Columns())
	}})
	return o.sized(n, rows)
}

// pushDown is rewrite for terms that may be volatile. Those stay above n.
func (o *optimizer) pushDown(n plan.Node, terms []*expr.Expr) relation {
	below, above := stopAt(terms, function.Volatile)
	return o.filter(o.rewrite(n, below), above)
}

// sized records that a node's new columns have no more values than it has rows.
func (o *optimizer) sized(n plan.Node, rows float64) relation {
	o.bound(n.Columns(), rows)
	return relation{node: n, rows: rows}
}

func (o *optimizer) bound(columns []plan.Column, values float64) {
	for _, c := range columns {
		o.domain[c.ID] = max(values, 1)
	}
}

func (o *optimizer) filter(in relation, terms []*expr.Expr) relation {
	o.poll()
	if len(terms) == 0 {
		return in
	}
	terms = o.cheapestFirst(terms)
	return relation{
		node: &plan.Filter{Input: in.node, Condition: expr.AllOf(terms...)},
		rows: in.rows * o.selectivity(terms),
	}
}

func (o *optimizer) scan(n *plan.Scan, terms []*expr.Expr) relation {
	s := &Scan{Source: n.Source, Out: n.Out, FieldOf: make(map[int]int, len(n.Out)), Filter: o.cheapestFirst(terms)}
	for i, c := range n.Out {
		s.FieldOf[c.ID] = n.Fields[i]
	}
	if o.trial != nil {
		o.trial.scans = append(o.trial.scans, s)
	}
	if !o.estimating || o.err != nil {
		return relation{node: s}
	}
	read, err := n.Source.Estimate(o.ctx, o.env, nil)
	r := o.sized(s, float64(read))
	o.noteRanges(s)
	if err == nil && len(terms) > 0 {
		read, err = n.Source.Estimate(o.ctx, o.env, s.OnFields(terms))
		r.rows = min(float64(read), max(1, r.rows*o.selectivity(terms)))
	}
	o.fail(err)
	o.work += float64(read)
	return r
}

func (o *optimizer) project(n *plan.Project, terms []*expr.Expr) relation {
	below, above := stopAt(terms, func(term *expr.Expr) bool {
		term = substitute(term, n.Out, n.Exprs)
		return !smallerThan(term, largestCopy) || function.Volatile(term)
	})
	var moved []*expr.Expr
	for _, term := range below {
		moved = append(moved, conjuncts(substitute(term, n.Out, n.Exprs))...)
	}
	in := o.rewrite(n.Input, moved)
	for i, c := range n.Out {
		o.derive(c.ID, n.Exprs[i])
	}
	in.node = &plan.Project{Input: in.node, Out: n.Out, Exprs: n.Exprs}
	return o.filter(in, above)
}

// throughKeys takes out the terms that read only the given columns of a grouping, and spells them with its keys.
func throughKeys(terms []*expr.Expr, columns []plan.Column, keys []*expr.Expr) (below, above []*expr.Expr) {
	if len(keys) == 0 {
		return nil, terms
	}
	grouped := setOf(columns)
	fits := func(term *expr.Expr) bool { return grouped.covers(term) && isMovable(substitute(term, columns, keys)) }
	below, above = movable(terms, fits)
	for _, term := range above {
		partial, _ := movable(conjuncts(implied(term, grouped)), fits)
		below = append(below, partial...)
	}
	return substituteEach(below, columns, keys), above
}

func (o *optimizer) aggregate(n *plan.Aggregate, terms []*expr.Expr) relation {
	keys := n.Out[:len(n.Keys)]
	below, above := throughKeys(terms, keys, n.Keys)
	in := o.rewrite(n.Input, below)
	o.work += hashWork * in.rows
	grouped := *n
	grouped.Input = in.node
	r := o.sized(withoutDerivedKeys(&grouped), o.groups(n.Keys, in.rows))
	for i, key := range n.Keys {
		o.derive(keys[i].ID, key)
	}
	return o.filter(r, above)
}

func (o *optimizer) groupingSets(n *plan.GroupingSets, terms []*expr.Expr) relation {
	// A key that some set lacks is NULL there, so only terms on the other keys go below.
	var columns []plan.Column
	var keys []*expr.Expr
	for i, key := range n.Keys {
		if function.All(n.Sets, func(set []int) bool { return slices.Contains(set, i) }) {
			columns = append(columns, n.Out[i])
			keys = append(keys, key)
		}
	}
	below, above := throughKeys(terms, columns, keys)
	in := o.rewrite(n.Input, below)
	o.work += hashWork * in.rows
	rows := 0.0
	for _, set := range n.Sets {
		rows += o.groups(At(n.Keys, set), in.rows)
	}
	// Several sets may read a key or an argument, so the volatile ones are computed first.
	input := o.newHoister(in.node)
	grouped := *n
	grouped.Keys = plan.Mapping{Expr: input.hoist}.OfExprs(n.Keys)
	grouped.Calls = plan.Mapping{Expr: input.hoistArgs}.OfExprs(n.Calls)
	grouped.Input = input.node()
	return o.filter(o.sized(&grouped, rows), above)
}

// At returns the items at the given indexes.
func At[T any](items []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = items[index]
	}
	return picked
}

func (o *optimizer) unnest(n *plan.Unnest, terms []*expr.Expr) relation {
	kept := n.Input.Columns()
	below, above := movable(terms, setOf(kept).covers)
	in := o.rewrite(n.Input, below)
	u := &Unnest{Unnest: *n, Kept: kept}
	u.Input = in.node
	rows := in.rows * elementsInList
	o.bound(n.Out, rows)
	o.work += rows
	return o.filter(relation{node: u, rows: rows}, above)
}

// limit goes below projections, so that it meets a sort and they compute no row in vain.
func limit(in relation, count, offset int64) relation {
	if p, ok := in.node.(*plan.Project); ok {
		r := limit(relation{node: p.Input, rows: in.rows}, count, offset)
		r.node = &plan.Project{Input: r.node, Out: p.Out, Exprs: p.Exprs}
		return r
	}
	if count >= 0 {
		in.rows = min(in.rows, float64(count))
	}
	in.node = &plan.Limit{Input: in.node, Count: count, Offset: max(offset, 0)}
	return in
}

// sample takes no terms below it, since they would change which rows its seed picks.
func (o *optimizer) sample(n *plan.Sample) relation {
	in := o.rewrite(n.Input, nil)
	s := *n
	s.Input = in.node
	if n.Rows >= 0 {
		return relation{node: &s, rows: min(in.rows, float64(n.Rows))}
	}
	return relation{node: &s, rows: in.rows * n.Fraction}
}

func (o *optimizer) union(n *plan.Union, terms []*expr.Expr) relation {
	u := &plan.Union{Out: n.Out}
	ranges := make([][]func() valueRange, len(n.Out))
	rows := 0.0
	for _, input := range n.Inputs {
		in := o.rewrite(&plan.Project{Input: input, Out: n.Out, Exprs: plan.Refs(input.Columns())}, terms)
		u.Inputs = append(u.Inputs, in.node)
		rows += in.rows
		for i, c := range n.Out {
			ranges[i] = append(ranges[i], o.ranges[c.ID])
		}
	}
	for i, c := range n.Out {
		o.ranges[c.ID] = hull(ranges[i])
	}
	return o.sized(u, rows)
}

// hoister moves volatile expressions into a projection, where each is computed once for each row.
type hoister struct {
	numbering func() *plan.Numbering
	input     plan.Node
	columns   []plan.Column
	exprs     []*expr.Expr
}

func (o *optimizer) newHoister(input plan.Node) *hoister {
	return &hoister{numbering: o.numbering, input: input}
}

// hoist returns a column for e if it is volatile, and otherwise e.
func (h *hoister) hoist(e *expr.Expr) *expr.Expr {
	if !function.Volatile(e) {
		return e
	}
	c := h.numbering().Column("("+e.String()+")", e.Type)
	h.columns = append(h.columns, c)
	h.exprs = append(h.exprs, e)
	return c.Ref()
}

func (h *hoister) hoistArgs(call *expr.Expr) *expr.Expr {
	clone := *call
	clone.Args = plan.Mapping{Expr: h.hoist}.OfExprs(call.Args)
	return &clone
}

// node returns the input with the new columns.
func (h *hoister) node() plan.Node { return extend(h.input, h.columns, h.exprs) }

// extend returns n's columns and some more.
func extend(n plan.Node, columns []plan.Column, exprs []*expr.Expr) plan.Node {
	if len(columns) == 0 {
		return n
	}
	own := n.Columns()
	return &plan.Project{Input: n, Out: slices.Concat(own, columns), Exprs: append(plan.Refs(own), exprs...)}
}
