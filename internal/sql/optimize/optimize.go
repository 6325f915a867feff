// Package optimize turns a naive logical plan into one that is cheap to run: it
// moves filters into scans, orders joins, picks the side of each to index,
// decides which subplans run once, and drops the columns that nothing reads.
//
// Two kinds of expression limit what may move. One that is fallible must see only the rows that
// pass the terms before it. One that is volatile stays where it was written, and is never copied.
package optimize

import (
	"context"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/plan"
)

// Evaluate runs an optimised plan and returns all its rows.
type Evaluate func(plan.Node) (*vector.Batch, error)

// Plan returns a plan with n's rows and columns, made of the nodes of this package and of package plan.
// With evaluate, scalar subqueries are run now, so that their values can prune.
func Plan(ctx context.Context, env *rowsource.Env, n plan.Node, evaluate Evaluate) (_ plan.Node, err error) {
	defer catch(&err)
	o := &optimizer{ctx: ctx, env: env, ids: &ids{root: n}, evaluate: evaluate, domain: map[int]float64{}, ranges: rangesByColumn{}}
	found := survey(n)
	o.estimating = found.hasJoin
	if found.shareable > 1 {
		var shared bool
		n, shared = o.shareIdentical(n)
		found.hasShared = found.hasShared || shared
	}
	if found.hasShared {
		n = o.inlinePlainSubplans(n)
	}
	if o.estimating && found.remoteScans > 1 {
		o.warm(n)
	}
	if found.hasShared {
		n = o.decideSubplans(n)
	}
	return o.finish(n), o.err
}

// Estimate guesses the number of n's rows.
func Estimate(ctx context.Context, env *rowsource.Env, n plan.Node) (_ int64, err error) {
	defer catch(&err)
	o := &optimizer{ctx: ctx, env: env, ids: &ids{root: n}, estimating: true, domain: map[int]float64{}, ranges: rangesByColumn{}}
	rows := o.rewrite(n, nil).rows
	return int64(min(rows, 1<<62)), o.err
}

// optimizer keeps the first error, so that the rewrites need not pass it on.
type optimizer struct {
	ctx      context.Context
	env      *rowsource.Env
	ids      *ids
	evaluate Evaluate
	// estimating is set only where a choice depends on sizes, since they cost a pass over manifests.
	estimating bool
	// domain bounds the distinct values of each column, before any filter.
	domain map[int]float64
	ranges rangesByColumn
	// work is the estimated cost of all that has been rewritten, in rows scanned.
	work float64

	subplans map[*plan.Subplan]*Subplan
	// wanted holds the columns that are read of each subplan, once that is known.
	wanted map[*plan.Subplan]columnSet
	// trial is set in a rewrite whose result is not going to run.
	trial *trial

	err error
}

// trial is what a rewrite has learnt about a plan.
type trial struct {
	scans []*Scan
	// terms are those that reached each reader of a subplan.
	terms map[*plan.Shared][]*expr.Expr
}

// newTrial returns an optimizer that runs nothing, and measures nothing unless it is told to.
func (o *optimizer) newTrial() *optimizer {
	return &optimizer{
		ctx:    o.ctx,
		env:    o.env,
		ids:    o.ids,
		domain: map[int]float64{},
		ranges: rangesByColumn{},
		trial:  &trial{terms: map[*plan.Shared][]*expr.Expr{}},
	}
}

// ids numbers new columns. Most plans need none, so it looks at the plan only when asked.
type ids struct {
	root      plan.Node
	numbering *plan.Numbering
}

func (o *optimizer) numbering() *plan.Numbering {
	if o.ids.numbering == nil {
		o.ids.numbering = plan.NumberingAfter(o.ids.root)
	}
	return o.ids.numbering
}

// findings tell which passes a plan needs.
type findings struct {
	hasJoin, hasShared     bool
	remoteScans, shareable int
}

func survey(n plan.Node) (found findings) {
	plan.Walk(n, func(n plan.Node) {
		found.shareable += function.Bit(mayShare(n))
		switch n := n.(type) {
		case *plan.Join:
			found.hasJoin = found.hasJoin || n.Kind != plan.Scalar
		case *plan.Shared:
			found.hasShared = true
		case *plan.Scan:
			if isRemote(n.Source) {
				found.remoteScans++
			}
		}
	})
	return found
}

func (o *optimizer) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// interruption carries the context's error up the optimizer's recursion, to catch.
type interruption struct{ err error }

// poll stops a statement whose time is up.
func (o *optimizer) poll() {
	if err := o.ctx.Err(); err != nil {
		panic(interruption{err: err})
	}
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case interruption:
		*err = r.err
	default:
		panic(r)
	}
}

// finish optimises a whole plan, and keeps the order of its columns.
func (o *optimizer) finish(n plan.Node) plan.Node {
	out := n.Columns()
	n = withColumns(o.trim(o.rewrite(n, nil).node, setOf(out)), out)
	narrowVariants(n)
	return n
}

// withColumns returns just the given columns of n, in their order.
func withColumns(n plan.Node, columns []plan.Column) plan.Node {
	if slices.Equal(plan.IDs(n.Columns()), plan.IDs(columns)) {
		return n
	}
	return &plan.Project{Input: n, Out: columns, Exprs: plan.Refs(columns)}
}
