package vtab_test

import (
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/icelite/icelite/vtab"
)

func ExampleRegister() {
	if err := vtab.Register(); err != nil {
		log.Fatal(err)
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1) // each connection to :memory: is a database of its own

	_, err = db.Exec(`
		CREATE VIRTUAL TABLE o USING iceberg('../testdata/warehouse/shop/orders', ref='audit');
		CREATE TABLE managers (region TEXT, team TEXT);
		INSERT INTO managers VALUES ('north', 'Nordics'), ('west', 'Atlantic')`)
	if err != nil {
		log.Fatal(err)
	}
	var orders int
	var total string
	err = db.QueryRow(`
		SELECT count(*), decimal_sum(o.amount) FROM o JOIN managers m USING (region)
		WHERE m.team = 'Nordics' AND o.placed_at >= '2026-12-01T00:00:00.000000+00:00'`).Scan(&orders, &total)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders, total)
	// Output: 7 2076.49
}
