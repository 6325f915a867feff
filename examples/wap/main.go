// Command wap shows the write-audit-publish cycle, in a temporary warehouse.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/icelite/icelite/audit"
	_ "github.com/icelite/icelite/driver"
)

func main() {
	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(cycle(context.Background(), dir), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func cycle(ctx context.Context, warehouse string) (err error) {
	db, err := sql.Open("icelite", warehouse)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	// Write to a branch, which readers of main do not see.
	_, err = db.ExecContext(ctx, `
		CREATE NAMESPACE shop;
		CREATE TABLE shop.orders (id bigint, amount decimal(10, 2));
		INSERT INTO shop.orders VALUES (1, 19.90);
		ALTER TABLE shop.orders CREATE BRANCH load RETAIN 7 DAYS;
		INSERT INTO shop.orders.branch_load VALUES (2, 5.00), (3, -7.50)`)
	if err != nil {
		return err
	}

	// Audit it. The negative amount blocks it, and main stays as it was.
	checks := []audit.Check{
		audit.Unique("id"),
		audit.Range("amount", 0, nil),
		audit.RowCountChange(audit.Rows(1), audit.Percent(50)).Warn(),
	}
	p, err := audit.Publish(ctx, db, "shop.orders", "load", checks...)
	if !errors.Is(err, audit.ErrBlocked) {
		return err
	}
	fmt.Println(err, p.Report.Results[1].Sample.Rows)

	// Mend the branch, and publish exactly the snapshot that passes.
	if _, err := db.ExecContext(ctx, "UPDATE shop.orders.branch_load SET amount = -amount WHERE amount < 0"); err != nil {
		return err
	}
	if p, err = audit.Publish(ctx, db, "shop.orders", "load", checks...); err != nil {
		return err
	}
	var total string
	if err := db.QueryRowContext(ctx, "SELECT sum(amount) FROM shop.orders").Scan(&total); err != nil {
		return err
	}
	fmt.Println("published:", p.Changed, "total:", total)
	return nil
}
