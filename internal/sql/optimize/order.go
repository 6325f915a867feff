package optimize

import (
	"maps"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// region is a tree of inner, semi and anti joins taken apart, since they may run in any order.
type region struct {
	*optimizer
	leaves []plan.Node
	terms  []*expr.Expr
	tests  []*plan.Join // semi and anti joins
	// classes are sets of columns that the joins make equal.
	classes [][]*expr.Expr
	// leafColumns are the columns of each leaf.
	leafColumns []columnSet
	rightSides  []rightSide
}

// part is some of a region's leaves, joined.
type part struct {
	relation
	columns columnSet
	// work is what it takes to compute, in rows scanned.
	work float64
}

// orderJoins keeps joining the two parts whose result seems smallest.
func (o *optimizer) orderJoins(n *plan.Join, terms []*expr.Expr) relation {
	r := &region{optimizer: o}
	r.flatten(n, terms)
	r.terms = append(r.terms, terms...)
	parts := r.rewriteLeaves()
	r.findClasses()
	for _, test := range r.tests {
		r.rightSides = append(r.rightSides, o.rightSideOf(test))
	}
	for _, p := range parts {
		r.attachSmallSides(p)
	}
	for len(parts) > 1 {
		a, b := r.bestPair(parts)
		parts[a] = r.merge(parts[a], parts[b])
		parts = slices.Delete(parts, b, b+1)
		r.attachSmallSides(parts[a])
	}
	result := parts[0].relation
	// A side that may fail waits for the terms, which may guard it; otherwise the terms wait for the sides.
	for _, s := range r.rightSides {
		if anyFallible(s.terms) {
			result = o.filter(result, r.terms)
			r.terms = nil
		}
		result = o.attach(result, s)
	}
	return o.filter(result, r.terms)
}

// flatten takes n apart. Every row of it will have to pass the terms above.
func (r *region) flatten(n plan.Node, above []*expr.Expr) {
	switch n := n.(type) {
	case *plan.Filter:
		own := conjuncts(n.Condition)
		_, onJoin := n.Input.(*plan.Join)
		if !function.Volatile(n.Condition) && (onJoin || !anyFallible(own)) {
			r.flatten(n.Input, slices.Concat(own, above))
			r.terms = append(r.terms, own...)
			return
		}
	case *plan.Join:
		switch {
		case n.Correlated, isVolatile(n):
		case n.Kind == plan.Inner, n.Kind == plan.Left && rejectsPadding(above, n.Right):
			own := conjuncts(n.Condition)
			above = slices.Concat(own, above)
			r.flatten(n.Left, above)
			r.flatten(n.Right, above)
			r.terms = append(r.terms, own...)
			return
		case n.Kind == plan.Semi, n.Kind == plan.Anti, n.Kind == plan.NotIn:
			r.flatten(n.Left, above)
			r.tests = append(r.tests, n)
			return
		}
	}
	r.leaves = append(r.leaves, n)
}

func (r *region) rewriteLeaves() []*part {
	var constant []*expr.Expr
	constant, r.terms = movable(r.terms, columnSet{}.covers)
	parts := make([]*part, len(r.leaves))
	for i, leaf := range r.leaves {
		columns := setOf(leaf.Columns())
		var own []*expr.Expr
		own, r.terms = movable(r.terms, columns.covers)
		for _, term := range r.terms {
			own = append(own, conjuncts(implied(term, columns))...)
		}
		before := r.work
		parts[i] = &part{relation: r.rewrite(leaf, slices.Concat(constant, own)), columns: columns}
		parts[i].work = r.work - before
		r.leafColumns = append(r.leafColumns, columns)
	}
	return parts
}

// findClasses turns the equalities of two columns into classes, so that any two members can join.
func (r *region) findClasses() {
	classOf := func(column *expr.Expr) int {
		i := slices.IndexFunc(r.classes, func(class []*expr.Expr) bool { return contains(class, column) })
		if i < 0 {
			i = len(r.classes)
			r.classes = append(r.classes, []*expr.Expr{column})
		}
		return i
	}
	r.terms = slices.DeleteFunc(r.terms, func(term *expr.Expr) bool {
		if !term.IsCall(expr.Eq) || !function.All(term.Args, isPlainColumn) {
			return false
		}
		a, b := classOf(term.Args[0]), classOf(term.Args[1])
		if a == b {
			return true
		}
		// One column of a class stands for all its others in a part, so no leaf may have two.
		for _, leaf := range r.leafColumns {
			if member(r.classes[a], leaf) != nil && member(r.classes[b], leaf) != nil {
				return false
			}
		}
		r.classes[a] = append(r.classes[a], r.classes[b]...)
		r.classes[b] = nil
		return true
	})
}

func isPlainColumn(e *expr.Expr) bool { return isColumn(e) && !function.NeedsKey(e.Type) }

func member(class []*expr.Expr, columns columnSet) *expr.Expr {
	if i := slices.IndexFunc(class, func(column *expr.Expr) bool { return columns[column.ID] }); i >= 0 {
		return class[i]
	}
	return nil
}

// attachSmallSides runs early the semi and anti joins that cost no more than a filter.
func (r *region) attachSmallSides(p *part) {
	r.rightSides = slices.DeleteFunc(r.rightSides, func(s rightSide) bool {
		both := p.columns.with(plan.Refs(s.node.Columns())...)
		// An anti join tends to drop few rows, so it is worth less.
		tooLarge := s.rows >= p.rows || s.kind != plan.Semi && 10*s.rows > p.rows
		if tooLarge || anyFallible(s.terms) || !both.covers(expr.AllOf(s.terms...)) {
			return false
		}
		p.relation = r.attach(p.relation, s)
		return true
	})
}

// link is how well a join can find the pairs of two parts.
type link int

const (
	byEveryPair link = iota
	byBounds
	byKeys
)

func (r *region) bestPair(parts []*part) (first, second int) {
	fewest := math.Inf(1)
	best := byEveryPair
	second = 1
	for b := range parts {
		for a := range b {
			rows, link := r.joinedRows(parts[a], parts[b])
			if link > best || link == best && rows < fewest {
				first, second = a, b
				fewest = rows
				best = link
			}
		}
	}
	return first, second
}

// joinedRows takes the smallest table that has a key's columns for the one in which the key is unique.
func (r *region) joinedRows(a, b *part) (rows float64, _ link) {
	r.poll()
	values := 1.0
	var shared [][]*expr.Expr
	for _, class := range r.classes {
		if member(class, a.columns) != nil && member(class, b.columns) != nil {
			values *= r.classValues(class)
			shared = append(shared, class)
		}
	}
	for _, leaf := range r.leafColumns {
		size := 1.0
		for _, class := range shared {
			if column := member(class, leaf); column != nil {
				size = max(size, r.distinct(column))
			} else {
				size = math.Inf(1)
			}
		}
		values = min(values, size)
	}
	columns := sides{probe: a.columns, build: b.columns}
	keys, _ := columns.takeKeys(r.terms, nil)
	for _, key := range keys {
		values = max(values, r.keyValues(key))
	}
	rows = a.rows * b.rows / values
	for _, class := range shared {
		rows *= r.inCommonRange(a, class) * r.inCommonRange(b, class)
	}
	switch {
	case len(shared)+len(keys) > 0:
		return rows, byKeys
	case len(columns.bounds(r.terms)) > 0:
		return rows, byBounds
	}
	return rows, byEveryPair
}

// inCommonRange is the share of a part's rows whose key the class's other members can have: of a calendar, the days with sales.
// If the part has few rows, a filter has most likely picked them from among those.
func (r *region) inCommonRange(p *part, class []*expr.Expr) float64 {
	if p.rows <= r.classValues(class) {
		return 1
	}
	return r.overlap(member(class, p.columns), class)
}

func (r *region) merge(a, b *part) *part {
	rows, _ := r.joinedRows(a, b)
	j := &Join{Kind: plan.Inner, Probe: a.node, Build: b.node, Out: slices.Concat(a.node.Columns(), b.node.Columns())}
	for _, class := range r.classes {
		if x, y := member(class, a.columns), member(class, b.columns); x != nil && y != nil {
			j.Keys = append(j.Keys, Key{Probe: x, Build: y, Values: r.classValues(class)})
		}
	}
	columns := sides{probe: a.columns, build: b.columns}
	ofClasses := len(j.Keys)
	j.Keys, r.terms = columns.takeKeys(r.terms, j.Keys)
	for i := ofClasses; i < len(j.Keys); i++ {
		j.Keys[i].Values = r.keyValues(j.Keys[i])
	}
	j.Bounds = columns.bounds(r.terms)
	both := maps.Clone(a.columns)
	maps.Copy(both, b.columns)
	var residual []*expr.Expr
	residual, r.terms = movable(r.terms, both.covers)
	j.Residual = expr.AllOf(r.cheapestFirst(residual)...)
	if indexCost(a, b, j.Keys) < indexCost(b, a, j.Keys) {
		j.flip()
	}
	r.work += joinWork(a.rows, b.rows)
	return &part{relation: relation{node: j, rows: rows * r.selectivity(residual)}, columns: both, work: a.work + b.work}
}

// savedByKeys is about what share of the work on a row is saved if a join's keys drop it in its scan.
const savedByKeys = 0.05

// indexCost is what a join costs if it indexes the one part, whose keys then filter the scans of the other.
func indexCost(indexed, probing *part, keys []Key) float64 {
	kept := 1.0
	for _, key := range keys {
		kept = min(kept, indexed.rows/key.Values)
	}
	return (keepWork+hashWork)*indexed.rows + probing.rows - savedByKeys*(1-kept)*probing.work
}
