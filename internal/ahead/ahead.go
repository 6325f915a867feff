// Package ahead runs the steps of a sequence ahead of its consumer, a bounded number at a time and in order.
package ahead

import (
	"context"
	"iter"
	"time"

	"github.com/icelite/icelite/internal/fault"
)

// Pace tells how far to run ahead.
type Pace struct {
	// Width is the most steps that are under way or waiting to be consumed. Below 2, steps run one by one.
	Width int
	// Remote starts goroutines at once. Otherwise they start after a step has been slow, since a step that finds its
	// result cached is over sooner than a goroutine wakes.
	Remote bool
}

const slow = 50 * time.Microsecond

// Slice yields the items, and no error.
func Slice[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

type result[R any] struct {
	value R
	err   error
	done  chan struct{}
}

func (r *result[R]) run(step func() (R, error)) {
	defer fault.Recover(&r.err)
	r.value, r.err = step()
}

// Map yields step's result for each input, in order, and ends after the first error. No step outlives the iteration.
func Map[T, R any](ctx context.Context, pace Pace, inputs iter.Seq2[T, error], step func(context.Context, T) (R, error)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var queue []*result[R]
		var stepCtx context.Context // made with the first goroutine
		cancel := func() {}
		defer func() {
			cancel()
			for _, r := range queue {
				<-r.done
			}
		}()
		// drain yields results until at most keep are left.
		drain := func(keep int) bool {
			for len(queue) > keep {
				r := queue[0]
				<-r.done
				queue[0], queue = nil, queue[1:]
				if !yield(r.value, r.err) || r.err != nil {
					return false
				}
			}
			return true
		}

		concurrent := pace.Remote && pace.Width > 1
		for input, err := range inputs {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				if drain(0) {
					yield(*new(R), err)
				}
				return
			}
			if !concurrent {
				var r result[R]
				start := time.Now()
				r.run(func() (R, error) { return step(ctx, input) })
				concurrent = pace.Width > 1 && time.Since(start) > slow
				if !yield(r.value, r.err) || r.err != nil {
					return
				}
				continue
			}
			if stepCtx == nil {
				stepCtx, cancel = context.WithCancel(ctx)
			}
			r := &result[R]{done: make(chan struct{})}
			queue = append(queue, r)
			go func() {
				defer close(r.done)
				r.run(func() (R, error) { return step(stepCtx, input) })
			}()
			if !drain(pace.Width - 1) {
				return
			}
		}
		drain(0)
	}
}
