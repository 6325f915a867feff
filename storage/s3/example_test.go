package s3_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/icelite/icelite/storage"
	_ "github.com/icelite/icelite/storage/s3"
)

// The import is all that a DSN needs. Here the store is opened by itself, on a stand-in for the service.
func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()

	ctx := context.Background()
	store, err := storage.Open(ctx, "s3", storage.Settings{Properties: map[string]string{
		"s3.endpoint": server.URL, "s3.region": "eu-west-1", "s3.access-key-id": "app", "s3.secret-access-key": "secret",
	}})
	if err != nil {
		log.Fatal(err)
	}
	data, err := store.ReadFile(ctx, "s3://bucket/note")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(data))
	// Output: hello
}
