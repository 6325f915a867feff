package optimize

import (
	"context"

	"github.com/icelite/icelite/internal/ahead"
	"github.com/icelite/icelite/internal/plan"
)

// mostWarmed bounds the sources that are warmed at once.
const mostWarmed = 8

// warm has the remote sources of a join fetch at the same time what planning and reading would ask of each in turn.
func (o *optimizer) warm(n plan.Node) {
	if !o.estimating || o.remote < 2 {
		return
	}
	// A rewrite that measures and runs nothing tells each scan's filter.
	dry := newOptimizer(o.ctx, o.env, n)
	dry.estimating = false
	var scans []*Scan
	var collect func(plan.Node)
	collect = func(n plan.Node) {
		if s, ok := n.(*Scan); ok && isRemote(s.Source) {
			scans = append(scans, s)
		}
		for _, input := range Inputs(n) {
			collect(input)
		}
	}
	collect(dry.rewrite(n, nil).node)
	ahead.Each(o.ctx, mostWarmed, scans, func(ctx context.Context, s *Scan) {
		s.Source.(plan.Remote).Warm(ctx, s.OnFields(s.Filter), o.first != nil)
	})
}

func isRemote(s plan.Source) bool {
	r, ok := s.(plan.Remote)
	return ok && r.IsRemote()
}
