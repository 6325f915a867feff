package driver_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	"github.com/icelite/icelite/driver"
)

func TestProgressAdvancesWithinOneFile(t *testing.T) {
	const rows = 50000
	dir := t.TempDir()
	db, err := sql.Open("icelite", dir+"?files=on")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("CREATE TABLE db.t (id int)"); err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec("INSERT INTO db.t WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT i FROM n", rows); err != nil {
		t.Fatal(err)
	}
	files := filepath.ToSlash(filepath.Join(dir, "db", "t", "data", "*.parquet"))
	for _, from := range []string{"db.t", "db.t WHERE id % 2 = 0", "read_parquet('" + files + "')"} {
		var steps []int64
		var planned int64
		ctx := driver.WithTrace(t.Context(), &driver.Trace{Progress: func(done, total int64) { steps, planned = append(steps, done), total }})
		if _, err := db.ExecContext(ctx, "SELECT sum(id * 2) FROM "+from); err != nil {
			t.Fatal(err)
		}
		if steps = slices.Compact(steps); len(steps) < 5 || !slices.IsSorted(steps) || steps[len(steps)-1] != rows || planned != rows {
			t.Errorf("%s: %d of %d", from, steps, planned)
		}
	}
}
