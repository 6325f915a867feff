package driver_test

import (
	"os"
	"testing"
)

// testdata/lake-v1 is an embedded catalog and its tables as the first release wrote them.
// Never write it again: every later release must open it as it is.
func TestWhatWasStoredStillOpens(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/lake-v1")))
	db := open(t, dir)
	expect(t, db, "SHOW TABLES", "db|v2; db|v3")
	expect(t, db, "SELECT id, day, amount, s.a FROM db.v2", "1|2026-03-05T00:00:00Z|12.50|7")
	expect(t, db, "SELECT id, price FROM db.v2.tag_first ORDER BY id", "1|12.50; 2|<nil>")
	expect(t, db, "SELECT id, v FROM db.v3 ORDER BY id", `1|{"k":[1]}; 2|2`)
	expect(t, db, "SELECT id, _row_id FROM db.v3.branch_load ORDER BY id", "1|0; 3|1")
}
