package postgres_test

import (
	"database/sql"
	"log"

	_ "github.com/icelite/icelite/driver"
	_ "github.com/icelite/icelite/metastore/postgres"
)

// It needs a server, so it is compiled and not run.
func Example() {
	db, err := sql.Open("icelite", "postgres://app@localhost/lake?password=${PG_SECRET}&warehouse=/srv/lake")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("CREATE TABLE db.t (id int)"); err != nil {
		log.Print(err)
	}
}
