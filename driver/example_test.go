package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/driver"
)

func Example() {
	db, err := sql.Open("icelite", "../testdata/warehouse")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	var orders int
	var total string // a decimal, exact
	err = db.QueryRow(`SELECT count(*), sum(amount) FROM shop.orders FOR VERSION AS OF ?`, "audit").Scan(&orders, &total)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders, total)
	// Output: 82 20675.69
}

func Example_sqlx() {
	db := sqlx.MustOpen("icelite", "../testdata/warehouse")
	defer db.Close()

	var months []struct {
		Month  time.Time
		Orders int
		Total  string
	}
	err := db.Select(&months, `SELECT date_trunc('month', day) AS month, count(*) AS orders, sum(amount) AS total
		FROM shop.orders FOR TIMESTAMP AS OF ? GROUP BY 1 ORDER BY 1`, time.Date(2027, 1, 2, 14, 57, 8, 0, time.UTC))
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range months {
		fmt.Println(m.Month.Month(), m.Orders, m.Total)
	}
	// Output:
	// November 40 9336.33
	// December 40 10868.66
}

func Example_errors() {
	db, err := sql.Open("icelite", "../testdata/warehouse")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	_, err = db.Exec(`SELECT * FROM shop.customers FOR VERSION AS OF 'audit'`)
	var failure *icelite.Error
	if errors.Is(err, icelite.ErrRefNotFound) && errors.As(err, &failure) {
		fmt.Println(failure.Table, "has no", failure.Ref)
	}
	// Output: shop.customers has no audit
}

func ExampleWithTrace() {
	connector, err := driver.NewConnector(driver.Config{Location: "../testdata/warehouse", Ref: "november"})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()

	ctx := driver.WithTrace(context.Background(), &driver.Trace{Pins: func(pins []icelite.Pin) {
		for _, p := range pins {
			fmt.Println(p.Table, "at snapshot", *p.SnapshotID, "with schema", p.SchemaID)
		}
	}})
	if _, err := db.ExecContext(ctx, `SELECT count(*) FROM shop.orders`); err != nil {
		log.Fatal(err)
	}
	// Output: shop.orders at snapshot 711448233075533021 with schema 0
}

func ExampleQueryArrow() {
	db, err := sql.Open("icelite", "../testdata/warehouse")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	reader, err := driver.QueryArrow(context.Background(), db, `SELECT id, address, tags FROM shop.customers WHERE id <= ?`, 3)
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		fmt.Println(batch.NumRows(), batch.Column(1).DataType().Name(), batch.Column(2).DataType().Name())
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: 3 struct list
}
