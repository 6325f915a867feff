package exec

import (
	"context"
	"fmt"
	"slices"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/function"
	"github.com/icelite/icelite/internal/sql/optimize"
	"github.com/icelite/icelite/internal/sql/plan"
)

// open runs the blocking steps of an optimised plan, and returns the pipeline
// that remains.
func (r *run) open(n plan.Node, hints hints) (pipeline, error) {
	switch n := n.(type) {
	case *optimize.Scan:
		return pipeline{r.scan(n, hints)}, nil
	case *plan.Values:
		return values(n)
	case *given:
		return n.rows, nil
	case *plan.Filter:
		p, err := r.open(n.Input, hints)
		return p.then(filter(r.ctx, n)), err
	case *plan.Project:
		p, err := r.open(n.Input, hints.through(n.Out, n.Exprs))
		return p.then(project(r.ctx, n)), err
	case *plan.Aggregate:
		return r.aggregate(n, hints.through(n.Out[:len(n.Keys)], n.Keys), nil)
	case *plan.GroupingSets:
		return r.groupingSets(n)
	case *optimize.Window:
		return r.window(n, hints)
	case *plan.Sort:
		return r.sort(n, hints)
	case *plan.Limit:
		return r.limit(n)
	case *plan.Union:
		return r.union(n, hints)
	case *optimize.Join:
		return r.join(n, hints)
	case *optimize.Scalar:
		return r.scalar(n, hints)
	case *optimize.Shared:
		return r.shared(n)
	case *optimize.Unnest:
		return r.unnest(n, hints)
	case *plan.Sample:
		return r.sample(n)
	}
	return nil, fmt.Errorf("internal error: cannot run a %T", n)
}

func (r *run) scan(n *optimize.Scan, hints hints) *segment {
	request := rowsource.Request{Fields: make([]int, len(n.Out)), Filter: n.OnFields(hints.around(n.Filter, n.Out)), Members: n.Members}
	for i, c := range n.Out {
		request.Fields[i] = n.FieldOf[c.ID]
	}
	splits := func(yield func(rowsource.Split, error) bool) { n.Source.Splits(r.ctx, r.env, request)(yield) }
	return &segment{splits: withFineEnd(splits, r.workers)}
}

func values(n *plan.Values) (pipeline, error) {
	b := newBatch(n.Out)
	b.Len = len(n.Rows)
	for _, row := range n.Rows {
		for i, v := range b.Columns {
			if err := v.Append(row[i]); err != nil {
				return nil, err
			}
		}
	}
	return inMemory(b, nil), nil
}

func (r *run) union(n *plan.Union, hints hints) (pipeline, error) {
	var all pipeline
	for _, input := range n.Inputs {
		p, err := r.open(input, hints.through(n.Out, plan.Refs(input.Columns())))
		if err != nil {
			return nil, err
		}
		all = append(all, p...)
	}
	return all, nil
}

func sortUnder(n *plan.Limit) *plan.Sort {
	if s, ok := n.Input.(*plan.Sort); ok && n.Count > 0 && n.Count < 1<<30 && n.Offset < 1<<30 {
		return s
	}
	return nil
}

// limit keeps the rows of a limit that is not the plan's last step.
func (r *run) limit(n *plan.Limit) (pipeline, error) {
	if s := sortUnder(n); s != nil {
		return r.topN(s, int(n.Offset), int(n.Offset+n.Count))
	}
	s, err := r.stream(n)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	kept := r.newStore(n.Columns())
	w := kept.newWriter()
	for {
		b, err := s.Next()
		if err != nil {
			return nil, err
		}
		if b == nil {
			rows, err := kept.finish()
			return rows.pipeline(), err
		}
		if err := w.add(b); err != nil {
			return nil, err
		}
	}
}

// padded projects some columns to out, with NULL for each that is not among them.
func padded(columns, out []plan.Column) *plan.Project {
	exprs := convert(out, func(c plan.Column) *expr.Expr {
		if plan.IndexOf(columns, c.ID) < 0 {
			return function.Null(c.Type)
		}
		return c.Ref()
	})
	return &plan.Project{Input: &plan.Values{Out: columns}, Out: out, Exprs: exprs}
}

func filter(ctx context.Context, n *plan.Filter) stage {
	columns := n.Columns()
	return func(next sink) (sink, error) {
		condition, err := function.Compile(ctx, n.Condition, plan.IDs(columns))
		out := newBatch(columns)
		var rows []int32
		return func(b *vector.Batch) (err error) {
			if rows, err = condition.Select(b, rows[:0]); err != nil || len(rows) == 0 {
				return err
			}
			if len(rows) == b.Len {
				return next(b)
			}
			out.Reset()
			out.AppendRows(b, rows)
			return next(out)
		}, err
	}
}

// project passes a batch on in pieces if its results are large.
func project(ctx context.Context, n *plan.Project) stage {
	return func(next sink) (sink, error) {
		e, err := newEvaluator(ctx, n.Exprs, n.Input.Columns())
		return rightSized(func(b *vector.Batch) error {
			out, err := e.tryEval(b)
			if err != nil {
				return err
			}
			return next(out)
		}), err
	}
}

// rightSized gives work fewer rows at a time for as long as it answers [vector.ErrOversize].
// It must answer so before it has had any effect.
func rightSized(work sink) sink {
	var sizer vector.Sizer
	var piece vector.View
	return func(b *vector.Batch) error {
		for from := 0; from < b.Len; {
			rows, err := sizer.Try(b.Len-from, func(rows int) error { return work(piece.Of(b, from, from+rows)) })
			if err != nil {
				return err
			}
			from += rows
		}
		return nil
	}
}

// evaluator computes a batch of expressions. It serves one goroutine.
type evaluator struct {
	// Column i comes from programs[i], or if that is nil is the input's column from[i].
	programs []*function.Program
	from     []int
	out      vector.Batch
}

func newEvaluator(ctx context.Context, exprs []*expr.Expr, input []plan.Column) (_ *evaluator, err error) {
	layout := plan.IDs(input)
	e := &evaluator{programs: make([]*function.Program, len(exprs)), from: make([]int, len(exprs))}
	e.out.Columns = make([]*vector.Vector, len(exprs))
	for i, x := range exprs {
		e.from[i] = slices.Index(layout, x.ID)
		if x.Op == expr.Column && e.from[i] >= 0 {
			continue
		}
		e.programs[i], err = function.Compile(ctx, x, layout)
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

// evaluate computes some expressions on one batch, whose columns are those given.
func evaluate(ctx context.Context, exprs []*expr.Expr, columns []plan.Column, b *vector.Batch) (*vector.Batch, error) {
	e, err := newEvaluator(ctx, exprs, columns)
	if err != nil {
		return nil, err
	}
	return e.eval(b)
}

// eval's result is valid until the next call, or until b changes.
func (e *evaluator) eval(b *vector.Batch) (*vector.Batch, error) {
	return &e.out, e.fill(b, (*function.Program).Eval)
}

// tryEval is eval for the work of [rightSized].
func (e *evaluator) tryEval(b *vector.Batch) (*vector.Batch, error) {
	return &e.out, e.fill(b, (*function.Program).TryEval)
}

func (e *evaluator) fill(b *vector.Batch, eval func(*function.Program, *vector.Batch) (*vector.Vector, error)) (err error) {
	e.out.Len = b.Len
	for i, p := range e.programs {
		if p == nil {
			e.out.Columns[i] = b.Columns[e.from[i]]
		} else if e.out.Columns[i], err = eval(p, b); err != nil {
			return err
		}
	}
	return nil
}
