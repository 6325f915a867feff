package dialect

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/icelite/icelite/internal/expr"
)

// This file decides what can be computed ahead of a statement, into a table with an index.

// definition is a CTE as it was rendered.
type definition struct {
	sql      string
	uses     []*cte
	volatile bool
}

// define renders an entry of WITH.
func (r *renderer) define(c *cte) string {
	hint := ""
	if c.def.Materialized == ast.MaterializedYes {
		hint = "MATERIALIZED "
	}
	named, volatile := len(r.named), r.volatile
	sql := fmt.Sprintf("w%d AS %s(%s)", c.id, hint, r.query(c.query, nil))
	r.definitions[c] = definition{sql, slices.Clone(r.named[named:]), r.volatile > volatile}
	return sql
}

// with returns the WITH clause that lets a statement of its own name some CTEs.
// That computes them again, so it fails for one that might then give other rows.
func (r *renderer) with(ctes []*cte) (sql string, ok bool) {
	var needed []*cte
	for queue := slices.Clone(ctes); len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		if slices.Contains(needed, c) {
			continue
		}
		d, defined := r.definitions[c]
		if !defined || d.volatile || c.query.correlated {
			return "", false
		}
		needed, queue = append(needed, c), append(queue, d.uses...)
	}
	if needed == nil {
		return "", true
	}
	return "WITH RECURSIVE " + joined(needed, ", ", func(c *cte) string { return r.definitions[c].sql }) + " ", true
}

// storable reports whether a table of an item's rows can stand for it.
func storable(it *item) bool {
	return (it.query == nil || !it.query.correlated) && !collated(it, map[*query]bool{})
}

// collated reports whether a column of an item may have a collation, which a stored table would lose.
func collated(it *item, seen map[*query]bool) bool {
	collates := func(row []*expr.Expr) bool {
		return slices.ContainsFunc(row, func(e *expr.Expr) bool { return e.Has(isCollate) })
	}
	q := it.query
	if it.cte != nil {
		q = it.cte.query
	}
	if q == nil || seen[q] {
		return slices.ContainsFunc(it.rows, collates)
	}
	seen[q] = true
	return slices.ContainsFunc(q.blocks, func(blk *block) bool {
		return collates(blk.exprs) || slices.ContainsFunc(leaves(blk.from), func(it *item) bool { return collated(it, seen) })
	})
}
