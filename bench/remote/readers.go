package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/rest"
	_ "github.com/apache/iceberg-go/io/gocloud/s3"
	"github.com/apache/iceberg-go/table"
	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/icelite/icelite/driver"
	_ "github.com/icelite/icelite/storage/s3"
)

// query sums two columns of the rows that pass a filter, which is given in each reader's form.
type query struct {
	name   string
	from   string                    // with $ for the namespace
	filter iceberg.BooleanExpression // nil for a join, which only SQL can run
}

var queries = []query{
	{"selective", "$.sales WHERE day = DATE '2024-06-15' AND customer < 100", iceberg.NewAnd(
		iceberg.EqualTo(iceberg.Reference("day"), "2024-06-15"), iceberg.LessThan(iceberg.Reference("customer"), int64(100)))},
	{"full scan", "$.sales", iceberg.AlwaysTrue{}},
	{"join", `$.sales JOIN $.customers c ON c.id = customer JOIN $.cities t ON t.id = c.city JOIN $.countries n ON n.id = t.country
		WHERE day = DATE '2024-06-15' AND n.name = 'country 3'`, nil},
}

// answer is the count of rows, and the sums of quantity and cents.
type answer [3]int64

type rower interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func (q query) run(ctx context.Context, db rower, namespace string) (a answer, err error) {
	text := "SELECT count(*), sum(quantity), sum(cents) FROM " + strings.ReplaceAll(q.from, "$", namespace)
	err = db.QueryRowContext(ctx, text).Scan(&a[0], &a[1], &a[2])
	return a, err
}

// site is where the proxies and DuckDB's extensions are.
type site struct{ catalog, s3, key, secret, extensions string }

// A reader sets up what is not timed, and returns the timed part and what ends it.
type reader struct {
	name    string
	noSQL   bool
	prepare func(context.Context, site, query) (timed func() (answer, error), end func() error, err error)
}

var readers = []reader{
	{"icelite, fresh", false, icelite("", false, false)},
	// A warehouse's name makes icelite wait for the catalog's configuration, as it must where paths have a prefix.
	{"icelite, fresh, named warehouse", false, icelite("&warehouse=bench", false, false)},
	{"iceberg-go, fresh", true, icebergGo},
	{"DuckDB, fresh", false, duckDB},
	{"icelite, repeated", false, icelite("", true, false)},
	{"icelite, repeated in a transaction", false, icelite("", true, true)},
}

func icelite(options string, repeated, inTransaction bool) func(context.Context, site, query) (func() (answer, error), func() error, error) {
	return func(ctx context.Context, s site, q query) (func() (answer, error), func() error, error) {
		db, err := sql.Open("icelite", s.catalog+"?s3.endpoint="+url.QueryEscape(s.s3)+options)
		if err != nil {
			return nil, nil, err
		}
		var on rower = db
		if inTransaction {
			on, err = db.BeginTx(ctx, nil) // it ends with ctx
		}
		timed := func() (answer, error) { return q.run(ctx, on, "bench") }
		if repeated && err == nil {
			_, err = timed()
		}
		return timed, db.Close, err
	}
}

func icebergGo(ctx context.Context, s site, q query) (func() (answer, error), func() error, error) {
	return func() (a answer, err error) {
		catalog, err := rest.NewCatalog(ctx, "bench", s.catalog, rest.WithAdditionalProps(iceberg.Properties{
			"s3.endpoint": s.s3, "s3.region": "us-east-1", "s3.access-key-id": s.key, "s3.secret-access-key": s.secret,
		}))
		if err != nil {
			return a, err
		}
		t, err := catalog.LoadTable(ctx, table.Identifier{"bench", "sales"})
		if err != nil {
			return a, err
		}
		_, batches, err := t.Scan(table.WithRowFilter(q.filter), table.WithSelectedFields("quantity", "cents")).ToArrowRecords(ctx)
		if err != nil {
			return a, err
		}
		for batch, err := range batches {
			if err != nil {
				return a, err
			}
			a[0] += batch.NumRows()
			for i, column := range batch.Columns() {
				for _, v := range column.(*array.Int64).Int64Values() {
					a[1+i] += v
				}
			}
			batch.Release()
		}
		return a, nil
	}, func() error { return nil }, nil
}

// duckDB leaves starting the database and loading its extensions out of the time.
func duckDB(ctx context.Context, s site, q query) (func() (answer, error), func() error, error) {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, nil, err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	var setup strings.Builder
	for _, name := range []string{"httpfs", "avro", "iceberg"} {
		fmt.Fprintf(&setup, "LOAD %s;", quote(filepath.Join(s.extensions, name+".duckdb_extension")))
	}
	fmt.Fprintf(&setup, "CREATE SECRET (TYPE s3, KEY_ID %s, SECRET %s, ENDPOINT %s, REGION 'us-east-1', URL_STYLE 'path', USE_SSL false)",
		quote(s.key), quote(s.secret), quote(strings.TrimPrefix(s.s3, "http://")))
	_, err = db.ExecContext(ctx, setup.String())
	return func() (answer, error) {
		_, err := db.ExecContext(ctx, "ATTACH '' AS lake (TYPE iceberg, AUTHORIZATION_TYPE 'none', ACCESS_DELEGATION_MODE 'none', ENDPOINT "+quote(s.catalog)+")")
		if err != nil {
			return answer{}, err
		}
		return q.run(ctx, db, "lake.bench")
	}, db.Close, err
}
