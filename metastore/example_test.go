package metastore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/metastore"
)

func ExampleOpen() {
	ctx := context.Background()
	catalog, err := metastore.Open(ctx, icelite.Config{Location: "../testdata/warehouse"})
	if err != nil {
		log.Fatal(err)
	}
	defer catalog.Close()
	names, err := catalog.Tables(ctx, []string{"shop"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(names)
	// Output: [shop.customers shop.orders]
}
