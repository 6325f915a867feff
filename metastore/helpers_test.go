package metastore_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/metastore"
	"github.com/icelite/icelite/metastore/metastoretest"
	_ "github.com/icelite/icelite/storage/s3"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func tryOpen(t testing.TB, dsn string) (metastore.Catalog, error) {
	c, err := metastore.Open(t.Context(), must(icelite.ParseDSN(dsn)))
	if err == nil {
		t.Cleanup(func() { check(c.Close()) })
	}
	return c, err
}

func open(t testing.TB, dsn string) metastore.Catalog { return must(tryOpen(t, dsn)) }

func name(dotted string) metastore.Name {
	parts := strings.Split(dotted, ".")
	return metastore.Name{Namespace: parts[:len(parts)-1], Table: parts[len(parts)-1]}
}

func create(t testing.TB, c metastore.Catalog, n metastore.Name) *metastore.Table {
	staged := must(c.Stage(t.Context(), n, metastoretest.Draft()))
	return must(c.Commit(t.Context(), metastore.Swap{Name: n, Metadata: staged.Metadata}))[0]
}

// wantError checks an error's kind, if one is given, and parts of its text.
func wantError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Errorf("got %v, want an error of kind %v", err, kind)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

func metadataAt(location string, updated int) string {
	return fmt.Sprintf(`{"format-version": 2, "location": %q, "last-updated-ms": %d}`, location, updated)
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(text)))
	check(w.Close())
	return b.String()
}

func write(path, content string) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(content), 0o666))
}

// tableIn makes a table folder with one metadata file.
func tableIn(folder string) string {
	write(filepath.Join(folder, "metadata", "v1.metadata.json"), metadataAt(folder, 1))
	return folder
}

// age makes everything under a folder old enough for a catalog to trust its times.
func age(folder string) {
	old := time.Now().Add(-time.Hour)
	check(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, os.Chtimes(path, old, old)) }))
}

// tree describes every file and folder under a folder.
func tree(folder string) string {
	var b strings.Builder
	check(filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
		info := must(d.Info())
		fmt.Fprintln(&b, path, info.Size(), info.ModTime())
		return err
	}))
	return b.String()
}
