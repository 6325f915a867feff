package storage_test

import (
	"context"
	"fmt"
	"log"

	"github.com/icelite/icelite/storage"
)

func ExampleLocal() {
	var store storage.Store = storage.Local{}
	for file, err := range store.List(context.Background(), "../testdata/warehouse/shop/customers/data") {
		if err != nil {
			log.Fatal(err)
		}
		magic, _, err := store.ReadTail(context.Background(), file.Path, 4)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(magic))
		break
	}
	// Output: PAR1
}
