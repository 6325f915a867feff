package azure_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/icelite/icelite/storage"
	_ "github.com/icelite/icelite/storage/azure"
)

// The import is all that a DSN needs. Here the store is opened by itself, on a stand-in for the service.
func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()

	ctx := context.Background()
	store, err := storage.Open(ctx, "abfss", storage.Settings{Properties: map[string]string{
		"adls.endpoint": server.URL, "adls.sas-token.account": "sv=1&sig=secret",
	}})
	if err != nil {
		log.Fatal(err)
	}
	data, err := store.ReadFile(ctx, "abfss://container@account.dfs.core.windows.net/note")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(data))
	// Output: hello
}
