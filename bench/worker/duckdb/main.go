// Duckdb is the benchmark's DuckDB. Its arguments are statements to run first.
package main

import (
	"database/sql"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/icelite/icelite/bench/worker"
)

func main() {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	worker.Check(err)
	for _, statement := range os.Args[1:] {
		_, err := db.Exec(statement)
		worker.Check(err)
	}
	worker.Serve(func(r worker.Request) (worker.Reply, error) { return worker.SQL(db, r) })
}
