package storage_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/storage"
	"github.com/icelite/icelite/storage/storagetest"
)

func TestLocal(t *testing.T) {
	storagetest.Run(t, storage.Local{}, filepath.ToSlash(t.TempDir()))
}

func TestLocalPathSpellings(t *testing.T) {
	for _, path := range []string{"/a/b%20c", "file:/a/b%20c", "file:///a/b%20c", "file://localhost/a/b%20c"} {
		if got := storage.LocalPath(path); got != "/a/b%20c" || storage.IsRemote(path) {
			t.Errorf("LocalPath(%s) = %s", path, got)
		}
	}
}

func TestLocalReadsOnlyRegularFiles(t *testing.T) {
	for _, path := range []string{os.DevNull, t.TempDir()} {
		if _, err := (storage.Local{}).ReadFile(t.Context(), path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("ReadFile(%s) = %v", path, err)
		}
	}
}

func TestOpenNamesTheMissingImport(t *testing.T) {
	for scheme, want := range map[string]string{"s3a": "storage/s3", "gs": "storage/gcs", "abfss": "storage/azure", "hdfs": "remap="} {
		_, err := storage.Open(t.Context(), scheme, storage.Settings{})
		if !errors.Is(err, icelite.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%s) = %v, want it to name %s", scheme, err, want)
		}
	}
}
