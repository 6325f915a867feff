package metastore

import (
	"context"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/internal/access"
	"github.com/icelite/icelite/internal/fault"
)

func openREST(context.Context, icelite.Config, *access.Pool) (Catalog, error) {
	return nil, fault.Unsupported("a REST catalog", "open the table by its metadata file")
}
