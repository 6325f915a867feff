package scan

import (
	"context"

	"github.com/icelite/icelite/internal/data/expr"
	"github.com/icelite/icelite/internal/data/rowsource"
	"github.com/icelite/icelite/internal/data/types"
	"github.com/icelite/icelite/internal/format/prune"
)

// Bounds reads every manifest, of which a scan might have needed few. So it answers only for tables within these limits.
const (
	mostBoundedFiles           = 4096
	mostBoundedManifests       = 64
	mostBoundedRemoteManifests = 1
)

// Bounds implements [rowsource.Bounded].
func (s *source) Bounds(ctx context.Context, env *rowsource.Env, field int) (low, high types.Value) {
	path := types.Path(s.Schema.Fields, field)
	if path == nil {
		return low, high
	}
	p, err := s.newPlanner(ctx, env, expr.Ref(field, "", path[len(path)-1].Type))
	if err != nil || len(p.columns) == 0 {
		return low, high
	}
	mostManifests := mostBoundedManifests
	if p.remote {
		mostManifests = mostBoundedRemoteManifests
	}
	if p.list.data.files > mostBoundedFiles || len(p.list.data.manifests) > mostManifests {
		return low, high
	}
	c := &p.columns[0]
	var all prune.Stats
	for _, f := range p.list.data.manifests {
		m, err := p.load(ctx, f)
		if err != nil {
			return low, high
		}
		z, err := p.zones(ctx, zonesKey{owner: m.id}, c, p.fileStats(m))
		if err != nil {
			return low, high
		}
		all.Widen(c.typ, new(z.root()))
	}
	return all.Min, all.Max
}
