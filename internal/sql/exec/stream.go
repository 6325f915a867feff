package exec

import (
	"context"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/plan"
)

// Stream is the rows of a plan. It serves one goroutine.
type Stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	// owner is closed with it.
	owner *run
	// skip and left are what remains of the OFFSET and the LIMIT.
	skip, left int64
	view       vector.View

	// The rows come from feed, or are all in ready.
	feed  *feed
	ready *vector.Batch
	err   error
}

// stream runs n's blocking steps and starts the rest.
func (r *run) stream(n plan.Node) (*Stream, error) {
	s := &Stream{left: math.MaxInt64}
	// A limit can count the rows after the projections above it as well as before.
	var projections []*plan.Project
	body := n
	for p, ok := body.(*plan.Project); ok; p, ok = body.(*plan.Project) {
		projections = append(projections, p)
		body = p.Input
	}
	if l, ok := body.(*plan.Limit); ok && sortUnder(l) == nil {
		body = l.Input
		s.skip = l.Offset
		if l.Count >= 0 {
			s.left = l.Count
		}
	}
	if s.left == 0 {
		body = &plan.Values{Out: body.Columns()}
	}
	wanted := s.left + min(s.skip, math.MaxInt64-s.left)
	s.ctx, s.cancel = context.WithCancel(r.ctx)
	r = r.child()
	r.ctx = s.ctx
	s.owner = r
	p, err := r.openFirst(body, wanted)
	if err != nil {
		s.Close()
		return nil, err
	}
	for _, projection := range slices.Backward(projections) {
		p = p.then(project(r.ctx, projection))
	}
	// A few rows may each have a copy of a long list.
	if !hasNested(n.Columns()) && !slices.ContainsFunc(p, func(seg *segment) bool { return !seg.small }) {
		s.ready, s.err = r.insisting().collect(p, n.Columns(), 0)
		return s, nil
	}
	s.feed = &feed{run: r, ctx: s.ctx, cancel: s.cancel, pipeline: p, columns: n.Columns(), wanted: wanted}
	return s, nil
}

// openFirst is [run.open] for a reader of only so many rows.
func (r *run) openFirst(n plan.Node, wanted int64) (pipeline, error) {
	switch n := n.(type) {
	case *plan.Project:
		p, err := r.openFirst(n.Input, wanted)
		return p.then(project(r.ctx, n)), err
	case *plan.Aggregate:
		return r.aggregate(n, nil, newFirstGroups(n, wanted))
	}
	return r.open(n, nil)
}

// Next returns the next batch, which is never empty and is valid until the next call, or nil at the end.
func (s *Stream) Next() (*vector.Batch, error) {
	for s.err == nil && s.left > 0 {
		b := s.receive().batch
		if b == nil {
			break
		}
		from := min(s.skip, int64(b.Len))
		count := min(s.left, int64(b.Len)-from)
		s.skip -= from
		s.left -= count
		if s.left == 0 {
			s.cancel()
		}
		if count > 0 {
			return s.view.Of(b, int(from), int(from+count)), nil
		}
	}
	s.Close()
	return nil, s.err
}

func (s *Stream) receive() (p message) {
	if s.feed != nil {
		p, s.err = s.feed.receive()
		return p
	}
	s.err = s.ctx.Err()
	if s.err == nil {
		p.batch = s.ready
		s.ready = nil
	}
	return p
}

// Close stops the work and waits for its goroutines. It may be called at any point, and more than once.
func (s *Stream) Close() {
	s.cancel()
	s.left = 0
	if s.feed != nil {
		s.feed.wait()
	}
	s.owner.close()
}

// inOrder returns a pipeline of what a step makes of each of n's batches in turn, which must be a new batch.
// Each reading has a step of its own.
func (r *run) inOrder(n plan.Node, newStep func() func(*vector.Batch) *vector.Batch) pipeline {
	splits := func(yield func(rowsource.Split, error) bool) {
		s, err := r.stream(n)
		if err != nil {
			yield(nil, err)
			return
		}
		step := newStep()
		defer s.Close()
		for {
			b, err := s.Next()
			if err != nil {
				yield(nil, err)
			}
			if b == nil {
				return
			}
			b = step(b)
			if !yield(&memorySplit{batch: b, to: b.Len}, nil) {
				return
			}
		}
	}
	return pipeline{{splits: splits}}
}

// Batches gives batches, each valid until the next, and then nil.
type Batches interface {
	Next() (*vector.Batch, error)
}

// Converted returns a function that gives what convert makes of each batch, and then T's zero value. It takes the place of
// Next, which must not have been called. A [Stream] converts on its workers, so convert must be safe for concurrent use.
func Converted[T any](from Batches, convert func(*vector.Batch) (T, error)) func() (T, error) {
	s, ok := from.(*Stream)
	if !ok || s.feed == nil || s.feed.wanted < math.MaxInt64 || s.skip > 0 {
		return func() (none T, _ error) {
			b, err := from.Next()
			if b == nil {
				return none, err
			}
			return convert(b)
		}
	}
	s.feed.convert = func(b *vector.Batch) (any, error) { return convert(b) }
	return func() (none T, _ error) {
		if s.err == nil && s.left > 0 {
			if value, ok := s.receive().value.(T); ok {
				return value, nil
			}
		}
		s.Close()
		return none, s.err
	}
}
