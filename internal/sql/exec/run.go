package exec

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/icelite/icelite/internal/base/memory"
	"github.com/icelite/icelite/internal/base/recycle"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/data/vector"
	"github.com/icelite/icelite/internal/sql/plan"
)

// errNoRoom tells a step to go on by way of the disk. It never leaves that step.
var errNoRoom = errors.New("internal error: a step has no room in memory")

// statement is what all steps of one execution share.
type statement struct {
	env     *rowsource.Env
	account *memory.Account
	root    *run
	// total is the bytes that all its runs hold.
	total    atomic.Int64
	subplans subplans
	// columns counts those that the steps have added to the plan's.
	columns atomic.Int64
}

// newColumn returns a column whose id is far above the plan's.
func (s *statement) newColumn(t types.Type) plan.Column {
	return plan.Column{ID: 1<<30 + int(s.columns.Add(1)), Type: t}
}

// run is some steps of a statement whose memory and spill files are given back together.
type run struct {
	*statement
	ctx     context.Context
	workers int
	purse   *purse
	// insists is set where nothing is left to spill, so that memory is waited for.
	insists bool
	// depth counts how often its rows have been split into pieces.
	depth int

	held     atomic.Int64
	mu       sync.Mutex
	children []*run
	// onClose frees what is more than a number of bytes.
	onClose []func()
}

// child returns a run that can be closed before r, and is closed with it.
func (r *run) child() *run {
	c := &run{statement: r.statement, ctx: r.ctx, workers: r.workers, purse: r.purse, insists: r.insists, depth: r.depth}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.children = append(r.children, c)
	return c
}

func (r *run) insisting() *run {
	c := r.child()
	c.insists = true
	return c
}

func (r *run) atClose(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onClose = append(r.onClose, f)
}

// recycleAtClose passes on the memory for numbers and codes that v has now, and that nothing else shares.
func (r *run) recycleAtClose(v *vector.Vector) {
	ints, floats, codes := v.Ints, v.Floats, v.Codes
	// Holding a slice that no pool wants would keep it from the collector.
	if recycle.Int64s.Wants(ints) || recycle.Float64s.Wants(floats) || recycle.Uint32s.Wants(codes) {
		r.atClose(func() {
			recycle.Int64s.Give(ints)
			recycle.Float64s.Give(floats)
			recycle.Uint32s.Give(codes)
		})
	}
}

// close may be called again.
func (r *run) close() {
	r.mu.Lock()
	children, cleanups := r.children, r.onClose
	r.children, r.onClose = nil, nil
	r.mu.Unlock()
	for _, c := range slices.Backward(children) {
		c.close()
	}
	for _, f := range cleanups {
		f()
	}
	r.release(r.held.Load())
}

// consume opens the input of a step that reads all of it. The step calls done when it has, which gives back what the input holds.
func (r *run) consume(n plan.Node, hints hints) (p pipeline, done func(), err error) {
	input := r.child()
	p, err = input.open(n, hints)
	return p, input.close, err
}

// hold counts bytes that the step cannot do without.
func (r *run) hold(bytes int64) error { return r.charge(bytes, true) }

// keep counts bytes that the step can spill instead, or fails with [errNoRoom].
func (r *run) keep(bytes int64) error {
	return r.charge(bytes, r.insists || r.total.Load()+bytes <= r.account.Slight())
}

func (r *run) charge(bytes int64, insist bool) (err error) {
	prepaid := r.purse.spend(bytes)
	more := bytes - prepaid
	granted := true
	switch {
	case more == 0:
	case insist:
		err = r.account.Hold(r.ctx, more)
	default:
		granted, err = r.account.Try(r.ctx, more)
	}
	if err == nil && !granted {
		err = errNoRoom
	}
	if err != nil {
		r.purse.add(prepaid, 0)
		return err
	}
	r.purse.add(0, more)
	r.held.Add(bytes)
	r.total.Add(bytes)
	return nil
}

func (r *run) release(bytes int64) {
	if bytes == 0 {
		return
	}
	r.held.Add(-bytes)
	r.total.Add(-bytes)
	r.account.Release(r.purse.refund(bytes))
}

// room is the memory that a step which spills may plan with, for all its workers.
// Half of what the statement has left stays for the steps around it.
func (r *run) room() int64 {
	p := r.purse
	if p.size == 0 {
		return r.account.Room() / 2
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.free, p.size/4)
}

// purse is memory that a step holds in advance for one of its pieces, so that a later step cannot take it in the meantime.
type purse struct {
	size int64

	mu sync.Mutex
	// free is what is left of it, and beyond what the account has granted on top.
	free, beyond int64
}

// spend returns how many of the bytes it covers.
func (p *purse) spend(bytes int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	covered := min(bytes, p.free)
	p.free -= covered
	return covered
}

func (p *purse) add(free, beyond int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free += free
	p.beyond += beyond
}

// refund returns how many of the bytes go back to the account.
func (p *purse) refund(bytes int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	back := min(bytes, p.beyond)
	p.beyond -= back
	p.free += bytes - back
	return back
}

// tab is the memory that one growing thing keeps.
type tab struct{ bytes int64 }

func (t *tab) set(r *run, bytes int64) error {
	if bytes < t.bytes {
		r.release(t.bytes - bytes)
	} else if bytes > t.bytes {
		if err := r.keep(bytes - t.bytes); err != nil {
			return err
		}
	}
	t.bytes = bytes
	return nil
}
