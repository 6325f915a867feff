package snapshot_test

import (
	"context"
	"fmt"
	"log"

	"github.com/icelite/icelite/snapshot"
)

func Example() {
	ctx := context.Background()
	orders, err := snapshot.Open(ctx, snapshot.Config{
		MetadataLocation: "../testdata/warehouse/shop/orders/metadata/v9.metadata.json",
	})
	if err != nil {
		log.Fatal(err)
	}
	audit, err := orders.Pin(snapshot.Ref("audit"))
	if err != nil {
		log.Fatal(err)
	}
	records, err := audit.Scan(ctx, snapshot.Options{
		Columns: []string{"id", "day"},
		Filter:  snapshot.Greater("id", 1082),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer records.Release()
	for records.Next() {
		fmt.Println(records.RecordBatch().Column(0))
	}
	if err := records.Err(); err != nil {
		log.Fatal(err)
	}
	// Output: [1083 1084 1085]
}
