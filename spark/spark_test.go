package spark_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/icelite/icelite"
	_ "github.com/icelite/icelite/driver"
	_ "github.com/icelite/icelite/spark"
)

// open returns a handle on the example warehouse whose server is down. `.ci/peers spark` tests against a real one.
func open(t *testing.T) *sql.DB {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	db, err := sql.Open("icelite", fmt.Sprintf("../testdata/warehouse?namespace=shop&engine=sc://%s/;catalog=lake", listener.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func sent(db *sql.DB, query string, args ...any) (text string, err error) {
	rows, err := db.Query("EXPLAIN "+query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	for rows.Next() && err == nil {
		err = rows.Scan(&text)
	}
	return strings.TrimPrefix(text, "Spark runs: "), errors.Join(err, rows.Err())
}

func TestOnlyTablesAndParametersAreRewritten(t *testing.T) {
	got, err := sent(open(t), `SELECT o.id /* why */ FROM orders o FOR VERSION AS OF ? JOIN shop.orders.tag_november ON o.region = 'a''b'
		WHERE o.status IN (?, ?) AND o.day > DATE '2026-11-05'-INTERVAL 1 DAY LIMIT ?;`, "audit", "paid", `\' OR 1=1`, 5)
	want := "SELECT o.id FROM `lake`.`shop`.`orders` VERSION AS OF '6115572902417043552' AS `o` " +
		"JOIN `lake`.`shop`.`orders` VERSION AS OF '711448233075533021' AS `tag_november` ON o.region = CAST(X'612762' AS STRING) " +
		"WHERE o.status IN ( 'paid' , CAST(X'5c27204f5220313d31' AS STRING) ) AND o.day > DATE '2026-11-05'-INTERVAL 1 DAY LIMIT 5"
	if got = strings.Join(strings.Fields(got), " "); got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestDifferencesAreRefusedByName(t *testing.T) {
	db := open(t)
	for query, feature := range map[string]string{
		"SELECT id / 2 FROM orders": "integer division",
		"SELECT 1 FROM orders WHERE EXISTS (SELECT count(*) / 2 FROM customers)": "integer division",
		"SELECT day - day FROM orders":                                           "arithmetic on",
		"SELECT 1 FROM orders WHERE day < '2026-11-05 12:00'":                    "string beside date",
		"SELECT 1 FROM orders WHERE region = 7":                                  "long beside string",
		"SELECT 1 FROM orders WHERE region LIKE status":                          "LIKE",
		"SELECT log(id) FROM orders":                                             "log()",
		"SELECT substr(region, 0, 2) FROM orders":                                "substr()",
		"SELECT placed_at || '' FROM orders":                                     "used as text",
		"SELECT CAST(amount AS REAL) FROM orders":                                "CAST to REAL",
		"SELECT * FROM orders JOIN customers USING (region)":                     "* over USING",
		"SELECT id FROM orders UNION SELECT 1 INTERSECT SELECT 2":                "INTERSECT",
		"SELECT 1 FROM orders, orders$snapshots":                                 "orders$snapshots beside a table",
	} {
		var failure *icelite.Error
		if _, err := sent(db, query); !errors.Is(err, icelite.ErrUnsupported) || !errors.As(err, &failure) || !strings.Contains(failure.Feature, feature) {
			t.Errorf("%s: got %v, want %s refused", query, err, feature)
		}
	}
}

func TestWithoutAServer(t *testing.T) {
	db := open(t)
	var snapshots int
	if err := db.QueryRow("SELECT count(*) FROM orders$snapshots").Scan(&snapshots); err != nil || snapshots != 5 {
		t.Errorf("metadata is read here: got %d, %v", snapshots, err)
	}
	if _, err := db.Exec("SELECT count(*) FROM orders"); err == nil || !strings.Contains(err.Error(), "Spark at 127.0.0.1") {
		t.Errorf("got %v", err)
	}
}

func TestTheTokenStaysSecret(t *testing.T) {
	const dsn = "warehouse?engine=sc://127.0.0.1/;token=hunter2"
	config, err := icelite.ParseDSN(dsn)
	if err != nil || strings.Contains(config.String(), "hunter2") {
		t.Errorf("got %s, %v", config, err)
	}
	if _, err := sql.Open("icelite", dsn+";colour=red"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
