package metastoretest_test

import (
	"testing"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/metastore"
	"github.com/icelite/icelite/metastore/metastoretest"
)

func ExampleRun() {
	var t *testing.T // that of your test
	folder := t.TempDir()
	metastoretest.Run(t, func(t *testing.T) metastore.Catalog {
		catalog, err := metastore.Open(t.Context(), icelite.Config{Location: folder})
		if err != nil {
			t.Fatal(err)
		}
		return catalog
	})
}
