package driver_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	_ "github.com/icelite/icelite/driver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The example warehouse; testdata/README.md has its history.
const (
	warehouse = "../testdata/warehouse"
	november  = int64(711448233075533021)
	december  = int64(5868893730395868273)
	mainHead  = int64(4863889643821924865)
	auditHead = int64(6115572902417043552)
)

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("icelite", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// render returns rows separated by "; " and values by "|".
func render(rows *sql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.Next() {
		values, cells := make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			values[i] = &values[i]
		}
		if err := rows.Scan(values...); err != nil {
			return "", err
		}
		for i, v := range values {
			if at, ok := v.(time.Time); ok {
				v = at.Format(time.RFC3339Nano)
			}
			cells[i] = fmt.Sprint(v)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "; "), rows.Err()
}

func expect(t *testing.T, db querier, query, want string, args ...any) {
	t.Helper()
	got, err := render(db.QueryContext(t.Context(), query, args...))
	if err != nil {
		t.Errorf("%s: %v", query, err)
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

func refused(t *testing.T, db querier, query, want string, args ...any) {
	t.Helper()
	_ = refusal(t, db, query, want, args...)
}

// refusal checks that a query fails with a message that holds want, and returns the error.
func refusal(t *testing.T, db querier, query, want string, args ...any) error {
	t.Helper()
	got, err := render(db.QueryContext(t.Context(), query, args...))
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %q and error %v, want an error with %q", query, got, err, want)
	}
	return err
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
