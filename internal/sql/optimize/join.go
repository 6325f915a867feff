package optimize

import (
	"errors"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

func (o *optimizer) join(n *plan.Join, terms []*expr.Expr) relation {
	if n.Correlated {
		o.fail(errors.New("internal error: a correlated join has reached the optimizer"))
		return relation{node: &plan.Values{Out: n.Columns()}}
	}
	if isVolatile(n) {
		if n.Kind == plan.Inner {
			return o.pushDown(&plan.Join{Left: n.Left, Right: n.Right}, append(conjuncts(n.Condition), terms...))
		}
		n = o.hoistOperands(n)
	}
	switch {
	case n.Kind == plan.Scalar:
		return o.scalar(n, terms)
	case n.Kind == plan.Full:
		return o.fullJoin(n, terms)
	case n.Kind == plan.Mark:
		return o.markJoin(n, terms)
	case n.Kind == plan.Left && !isVolatile(n) && keepsOnlyPadding(terms, n):
		anti := &plan.Join{Kind: plan.Anti, Left: n.Left, Right: n.Right, Condition: n.Condition}
		padded := n.Right.Columns()
		nulls := make([]*expr.Expr, len(padded))
		for i, c := range padded {
			nulls[i] = function.Null(c.Type)
		}
		return o.rewrite(extend(anti, padded, nulls), terms)
	case isVolatile(n), n.Kind == plan.Left && !rejectsPadding(terms, n.Right):
		return o.keepLeft(n, terms)
	}
	return o.orderJoins(n, terms)
}

func isVolatile(n *plan.Join) bool {
	return function.Volatile(n.Condition) || function.Volatile(n.Test)
}

// hoistOperands computes the x of "x IN (SELECT …)" once for each left row, if it is volatile.
func (o *optimizer) hoistOperands(n *plan.Join) *plan.Join {
	left := o.newHoister(n.Left)
	onLeft := setOf(n.Left.Columns())
	hoist := func(term *expr.Expr) *expr.Expr {
		if !isComparison(term) || onLeft.covers(term) {
			return nil
		}
		clone := *term
		clone.Args = slices.Clone(term.Args)
		for i, arg := range term.Args {
			if onLeft.covers(arg) {
				clone.Args[i] = left.hoist(arg)
			}
		}
		return &clone
	}
	j := *n
	if n.Kind == plan.Semi || n.Kind == plan.Anti || n.Kind == plan.NotIn {
		j.Condition = n.Condition.Replace(hoist)
	}
	j.Test = n.Test.Replace(hoist)
	j.Left = left.node()
	return &j
}

// rejectsPadding reports whether the terms reject every row in which an outer join has put NULLs for a side.
func rejectsPadding(terms []*expr.Expr, side plan.Node) bool {
	padded := setOf(side.Columns())
	return slices.ContainsFunc(terms, func(term *expr.Expr) bool { return rejectsNulls(term, padded) })
}

// keepsOnlyPadding reports whether a term rejects every match of a left join, as "b.id IS NULL" does after "ON a.id = b.id".
func keepsOnlyPadding(terms []*expr.Expr, n *plan.Join) bool {
	onRight := setOf(n.Right.Columns())
	return n.Condition != nil && slices.ContainsFunc(terms, func(term *expr.Expr) bool {
		if !term.IsCall(expr.IsNull) || !isColumn(term.Args[0]) || !onRight.covers(term) {
			return false
		}
		return rejectsNulls(n.Condition, columnSet{term.Args[0].ID: true})
	})
}

// scalar replaces a scalar subquery with its values, where they can be had and be constants.
func (o *optimizer) scalar(n *plan.Join, terms []*expr.Expr) relation {
	s := &Scalar{Subquery: o.finish(&plan.Limit{Input: n.Right, Count: 1})}
	columns := n.Right.Columns()
	if o.evaluate != nil && o.err == nil {
		s.Row, s.Err = o.evaluate(s.Subquery)
		o.fail(o.ctx.Err())
	}
	// A constant holds a nested value as JSON, which loses the types inside a variant.
	isNested := func(c plan.Column) bool { return c.Type.Class() == types.Nested }
	if s.Row != nil && !slices.ContainsFunc(columns, isNested) {
		constants := make([]*expr.Expr, len(columns))
		for i, c := range columns {
			constants[i] = function.Null(c.Type)
			if s.Row.Len > 0 {
				constants[i].Value = s.Row.Columns[i].Scalar(0)
			}
		}
		return o.rewrite(extend(n.Left, columns, constants), terms)
	}
	below, above := movable(terms, setOf(n.Left.Columns()).covers)
	in := o.rewrite(n.Left, below)
	s.Input = in.node
	return o.filter(relation{node: s, rows: in.rows}, above)
}

// keepLeft rewrites a join whose rows each come from a left row, and leaves it in its place.
func (o *optimizer) keepLeft(n *plan.Join, terms []*expr.Expr) relation {
	onLeft := setOf(n.Left.Columns())
	below, above := movable(terms, onLeft.covers)
	for _, term := range above {
		below = append(below, conjuncts(implied(term, onLeft))...)
	}
	left := o.rewrite(n.Left, below)
	return o.filter(o.attach(left, o.rightSideOf(n)), above)
}

func (o *optimizer) fullJoin(n *plan.Join, terms []*expr.Expr) relation {
	switch {
	case rejectsPadding(terms, n.Left):
		return o.join(&plan.Join{Kind: plan.Left, Left: n.Left, Right: n.Right, Condition: n.Condition}, terms)
	case rejectsPadding(terms, n.Right):
		return o.join(&plan.Join{Kind: plan.Left, Left: n.Right, Right: n.Left, Condition: n.Condition}, terms)
	}
	left := o.rewrite(n.Left, nil)
	right := rightSide{kind: plan.Full, relation: o.rewrite(n.Right, nil), terms: conjuncts(n.Condition)}
	return o.filter(o.attach(left, right), terms)
}

// markJoin uses a semi or anti join where the terms let the marker have only one value.
func (o *optimizer) markJoin(n *plan.Join, terms []*expr.Expr) relation {
	marker := n.Marker.Ref()
	j := &plan.Join{Left: n.Left, Right: n.Right, Condition: n.Condition}
	negated := contains(terms, logical(expr.Not, marker))
	switch {
	case contains(terms, marker):
		j.Kind = plan.Semi
		j.Condition = expr.AllOf(n.Condition, n.Test)
	case negated && n.Test == nil:
		j.Kind = plan.Anti
	case negated && n.Condition == nil && n.Test.IsCall(expr.Eq):
		j.Kind = plan.NotIn
		j.Condition = n.Test
	default:
		return o.keepLeft(n, terms)
	}
	return o.rewrite(extend(j, []plan.Column{n.Marker}, []*expr.Expr{function.BoolConst(j.Kind == plan.Semi)}), terms)
}

// rightSide is the right side of a join that is not Inner, with the rest of its condition.
type rightSide struct {
	kind plan.JoinKind
	relation
	terms []*expr.Expr
	// marker and test are those of a Mark join.
	marker plan.Column
	test   *expr.Expr
}

func (o *optimizer) rightSideOf(n *plan.Join) rightSide {
	s := rightSide{kind: n.Kind, marker: n.Marker, test: n.Test}
	columns := sides{probe: setOf(n.Left.Columns()), build: setOf(n.Right.Columns())}
	condition := n.Condition
	if n.Kind == plan.NotIn {
		if _, ok := columns.keyOf(condition); ok {
			s.relation = o.rewrite(n.Right, nil)
			s.terms = []*expr.Expr{condition}
			return s
		}
		// A row is out if the comparison is true or unknown for some value.
		s.kind = plan.Anti
		condition = logical(expr.Not, logical(expr.Is, condition, function.BoolConst(false)))
	}
	var below []*expr.Expr
	below, s.terms = movable(conjuncts(condition), columns.build.covers)
	s.relation = o.rewrite(n.Right, below)
	if len(s.terms) == 0 && s.test == nil && s.kind != plan.Left {
		s.relation = limit(s.relation, 1, 0)
	}
	return s
}

// attach joins a right side to its left input, and indexes the smaller of the two.
func (o *optimizer) attach(left relation, s rightSide) relation {
	j := &Join{Kind: s.kind, Probe: left.node, Build: s.node, Marker: s.marker, Out: left.node.Columns()}
	columns := sides{probe: setOf(j.Out), build: setOf(s.node.Columns())}
	if s.test == nil {
		j.Match = o.match(s.terms, columns)
	} else {
		j.Match, j.Unknown = o.matchTest(s, columns)
	}
	values := 1.0
	for _, key := range j.Keys {
		values = max(values, key.Values)
	}
	matches := s.rows / values * o.selectivity(expr.Conjuncts(expr.AllOf(j.OnProbe, j.OnBuild, j.Residual)))
	rows := left.rows
	switch s.kind {
	case plan.Left:
		j.Out = slices.Concat(j.Out, s.node.Columns())
		rows *= max(1, matches)
	case plan.Full:
		j.Out = slices.Concat(j.Out, s.node.Columns())
		rows = max(rows*max(1, matches), s.rows)
	case plan.Mark:
		j.Out = append(slices.Clip(j.Out), s.marker)
	case plan.Semi:
		rows *= min(1, matches)
	default:
		rows *= max(0.5, 1-matches)
	}
	if left.rows < s.rows && j.mayFlip() {
		j.flip()
		j.Flipped = s.kind != plan.Full
	}
	o.work += joinWork(left.rows, s.rows)
	return relation{node: j, rows: rows}
}

func (j *Join) mayFlip() bool {
	switch {
	case j.Kind == plan.Left, j.Kind == plan.Full:
		return true
	case j.Kind == plan.NotIn, j.Unknown != nil:
		return false
	}
	// A probing row stops at its first match, but indexed rows are marked pair by pair.
	return len(j.Keys) > 0
}

// matchTest returns the pairs for which the test of a Mark join is true, and those for which it is NULL.
func (o *optimizer) matchTest(s rightSide, columns sides) (Match, *Unknown) {
	with := func(term *expr.Expr) []*expr.Expr { return slices.Concat(s.terms, conjuncts(term)) }
	operands := columns.operands(s.test)
	if operands == nil {
		return o.match(with(s.test), columns), &Unknown{Match: o.match(with(logical(expr.IsNull, s.test)), columns)}
	}
	unknown := &Unknown{Match: o.match(s.terms, columns), Operands: operands}
	if len(operands) > 1 || s.test.IsCall(expr.Eq) {
		return o.match(s.terms, columns, operands...), unknown
	}
	return o.match(with(s.test), columns), unknown
}

func (o *optimizer) asOfJoin(n *plan.AsOfJoin, terms []*expr.Expr) relation {
	columns := sides{probe: setOf(n.Left.Columns()), build: setOf(n.Right.Columns())}
	// A term on the right side stays above: dropping the nearest row would make another one the match.
	below, above := movable(terms, columns.probe.covers)
	left := o.rewrite(n.Left, below)
	right := o.rewrite(n.Right, nil)
	j := &Join{Kind: plan.Inner, Probe: left.node, Build: right.node, Nearest: true, Out: n.Columns()}
	if n.Outer {
		j.Kind = plan.Left
	}
	for _, term := range conjuncts(n.Condition) {
		key, isKey := columns.keyOf(term)
		switch {
		case isKey:
			key.Values = o.keyValues(key)
			j.Keys = append(j.Keys, key)
		case columns.probe.covers(term):
			j.OnProbe = expr.AllOf(j.OnProbe, term)
		case columns.build.covers(term):
			j.OnBuild = expr.AllOf(j.OnBuild, term)
		default:
			o.fail(errors.New("an ASOF join cannot match rows on " + term.String()))
		}
	}
	nearest, isSided := columns.comparisonOf(n.Nearest)
	bound, isBound := nearest.bound()
	if !isSided || !isBound {
		o.fail(errors.New("an ASOF join cannot find the nearest row by " + n.Nearest.String()))
	}
	j.Bounds = []Bound{bound}
	o.work += left.rows + sortWork*right.rows
	return o.filter(relation{node: j, rows: left.rows}, above)
}
