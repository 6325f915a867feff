package metatable

import (
	"context"
	"iter"

	"github.com/icelite/icelite/internal/ahead"
	"github.com/icelite/icelite/internal/feature"
	"github.com/icelite/icelite/internal/plan"
	"github.com/icelite/icelite/internal/table"
)

func features(p *table.Pin, name string) plan.Source {
	s := newSource(name, []column[string]{{"feature", text, func(used string) any { return used }}})
	s.count = func(context.Context) (int64, error) { return 200, nil } // more than there are
	s.rows = func(ctx context.Context, _ *plan.Env) iter.Seq2[string, error] {
		used, err := feature.Of(ctx, p)
		if err != nil {
			return func(yield func(string, error) bool) { yield("", err) }
		}
		return ahead.Slice(used)
	}
	return s
}
