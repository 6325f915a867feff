package exec

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/icelite/icelite/internal/plan"
	"github.com/icelite/icelite/internal/vector"
)

// batchesAhead is how far each split may be read before the caller comes to it.
const batchesAhead = 32

// Stream is the rows of a plan. It serves one goroutine.
type Stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	// skip and left are what remains of the OFFSET and the LIMIT.
	skip, left int64
	window     window

	// tasks has the tasks in order, and is closed when all goroutines have ended, after planErr is set.
	tasks   chan *task
	planErr error
	task    *task
	last    *vector.Batch
	spare   chan *vector.Batch
	// ready has all the rows of a small result, in place of tasks.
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
		projections, body = append(projections, p), p.Input
	}
	if l, ok := body.(*plan.Limit); ok && sortUnder(l) == nil {
		if body, s.skip = l.Input, l.Offset; l.Count >= 0 {
			s.left = l.Count
		}
	}
	if s.left == 0 {
		body = &plan.Values{Out: body.Columns()}
	}
	wanted := s.left + min(s.skip, math.MaxInt64-s.left)
	s.ctx, s.cancel = context.WithCancel(r.ctx)
	p, err := r.open(s.ctx, body, nil)
	if err != nil {
		s.cancel()
		return nil, err
	}
	for _, projection := range slices.Backward(projections) {
		p = p.then(project(projection))
	}
	if !slices.ContainsFunc(p, func(seg *segment) bool { return !seg.small }) {
		s.ready, s.err = r.collect(p, n.Columns())
		if errors.Is(s.err, ErrBudget) {
			s.cancel()
			return nil, s.err
		}
		return s, nil
	}
	tasks := make(chan *task, 2*r.workers)
	s.tasks, s.spare = tasks, make(chan *vector.Batch, batchesAhead)
	j := job{
		newWorker: func() worker { return s.newWriter(n.Columns(), wanted).write },
		announce: func(ctx context.Context, t *task) error {
			t.out = make(chan *vector.Batch, batchesAhead)
			return send(ctx, tasks, t)
		},
	}
	go func() {
		s.planErr = r.do(s.ctx, p, j)
		close(tasks)
		if s.planErr != nil {
			s.cancel() // a task that never started is never closed
		}
	}()
	return s, nil
}

func send[T any](ctx context.Context, to chan<- T, v T) error {
	select {
	case to <- v:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// errEnough stops a split that alone has given all the rows that a LIMIT can use.
var errEnough = errors.New("enough rows")

// writer copies one worker's rows into full batches for the stream.
type writer struct {
	reader
	stream  *Stream
	columns []plan.Column
	wanted  int64

	ctx     context.Context
	task    *task
	batch   *vector.Batch
	written int64
}

func (s *Stream) newWriter(columns []plan.Column, wanted int64) *writer {
	w := &writer{stream: s, columns: columns, wanted: wanted}
	w.sink = w.add
	return w
}

func (w *writer) write(ctx context.Context, t *task) error {
	defer close(t.out)
	w.ctx, w.task, w.written = ctx, t, 0
	err := w.read(ctx, t)
	// The rows before an error go out too, since a LIMIT may end the stream among them.
	if t.err = w.flush(); err != nil && !errors.Is(err, errEnough) {
		t.err = err
	}
	return nil
}

func (w *writer) add(b *vector.Batch) error {
	if w.batch == nil {
		select {
		case w.batch = <-w.stream.spare:
			w.batch.Reset()
		default:
			w.batch = newBatch(w.columns)
		}
	}
	w.batch.AppendRows(b, nil)
	first := w.written == 0
	if w.written += int64(b.Len); w.written >= w.wanted {
		return errEnough
	}
	if first || w.batch.Len >= vector.BatchRows/2 {
		return w.flush()
	}
	return nil
}

func (w *writer) flush() error {
	b := w.batch
	if w.batch = nil; b == nil {
		return nil
	}
	return send(w.ctx, w.task.out, b)
}

// Next returns the next batch, which is never empty and is valid until the next call, or nil at the end.
func (s *Stream) Next() (*vector.Batch, error) {
	for s.err == nil && s.left > 0 {
		var b *vector.Batch
		if b, s.err = s.receive(); b == nil {
			break
		}
		from := min(s.skip, int64(b.Len))
		count := min(s.left, int64(b.Len)-from)
		s.skip, s.left = s.skip-from, s.left-count
		if s.left == 0 {
			s.cancel()
		}
		if count > 0 {
			return s.window.of(b, int(from), int(from+count)), nil
		}
	}
	s.Close()
	return nil, s.err
}

func (s *Stream) receive() (*vector.Batch, error) {
	if s.last != nil {
		select {
		case s.spare <- s.last:
		default:
		}
		s.last = nil
	}
	for s.ctx.Err() == nil {
		if s.tasks == nil {
			b := s.ready
			s.ready = nil
			return b, nil
		}
		if s.task == nil {
			if s.task = <-s.tasks; s.task == nil {
				return nil, s.planErr
			}
		}
		select {
		case s.last = <-s.task.out:
			if s.last != nil {
				return s.last, nil
			}
			if s.task.err != nil {
				return nil, s.task.err
			}
			s.task = nil
		case <-s.ctx.Done():
		}
	}
	if s.Close(); s.planErr != nil {
		return nil, s.planErr
	}
	return nil, s.ctx.Err()
}

// Close stops the work and waits for its goroutines. It may be called at any point, and more than once.
func (s *Stream) Close() {
	s.cancel()
	s.left = 0
	if s.tasks != nil {
		for range s.tasks {
			continue
		}
	}
}
