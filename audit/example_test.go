package audit_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/icelite/icelite/audit"
	_ "github.com/icelite/icelite/driver"
)

func ExampleRun() {
	db, err := sql.Open("icelite", "../testdata/warehouse")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	report, err := audit.Run(context.Background(), db, "shop.orders", "audit",
		audit.Unique("id"),
		audit.Relationship([]string{"customer_id"}, audit.Parent{Table: "shop.customers", Columns: []string{"id"}}),
		audit.RowCountChange(audit.Rows(0), audit.Percent(5)).Warn())
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range report.Results {
		fmt.Printf("%s %t %q\n", r.Name, r.Passed, r.Message)
	}
	fmt.Println(report.Err())
	// Output:
	// unique(id) true ""
	// relationship(customer_id) true ""
	// row_count_change false "82 rows, +5 on main's 77; the maximum is 5%"
	// <nil>
}
