// Minimal imports only the driver, to show what that adds to a program's size and start-up.
package main

import (
	"database/sql"
	"log"
	"os"

	_ "github.com/icelite/icelite/driver"
)

func main() {
	if len(os.Args) == 3 {
		db, err := sql.Open("icelite", os.Args[1])
		if err == nil {
			_, err = db.Exec(os.Args[2])
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
