package storagetest_test

import (
	"path/filepath"
	"testing"

	"github.com/icelite/icelite/storage"
	"github.com/icelite/icelite/storage/storagetest"
)

func ExampleRun() {
	var t *testing.T // that of your test
	storagetest.Run(t, storage.Local{}, filepath.ToSlash(t.TempDir()))
}
