// Command wap times a small write-audit-publish cycle in icelite and in Spark.
//
// Both run the same statements in a process that has warmed up, each on a table
// of its own in a SQLite catalog on local disk. icelite syncs each file to disk
// before it commits, and Spark does not. run.sh installs Spark and runs this.
package main

import (
	"bytes"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	_ "github.com/icelite/icelite/driver"
)

//go:embed spark.py
var sparkScript string

const create = "CREATE TABLE db.orders (id BIGINT, customer STRING, amount DOUBLE) USING iceberg TBLPROPERTIES ('write.wap.enabled'='true')"

// statement is SQL and, for a query, the one number that it must give.
type statement struct {
	SQL  string `json:"sql"`
	Want *int64 `json:"want"`
}

func cycle(n, rows int) []statement {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, 'customer %d', %d.25)", n*rows+i, i%17, i)
	}
	return []statement{
		{SQL: "ALTER TABLE db.orders CREATE BRANCH audit"},
		{SQL: "INSERT INTO db.orders.branch_audit VALUES " + strings.Join(values, ", ")},
		{SQL: "SELECT count(*) FROM db.orders.branch_audit WHERE customer IS NULL OR amount < 0", Want: new(int64)},
		{SQL: "SELECT count(*) - count(DISTINCT id) FROM db.orders.branch_audit", Want: new(int64)},
		{SQL: "CALL system.fast_forward('db.orders', 'main', 'audit')"},
		{SQL: "ALTER TABLE db.orders DROP BRANCH audit"},
		{SQL: "SELECT count(*) FROM db.orders", Want: new(int64((n + 1) * rows))},
	}
}

func main() {
	rows := flag.Int("rows", 100, "written in each cycle")
	warm := flag.Int("warm", 10, "cycles before those that are timed")
	runs := flag.Int("runs", 20, "cycles that are timed")
	flag.Parse()
	cycles := make([][]statement, max(*warm, 0)+max(*runs, 1))
	for n := range cycles {
		cycles[n] = cycle(n, max(*rows, 1))
	}
	var medians []time.Duration
	for _, engine := range []struct {
		name string
		run  func(dir string, cycles [][]statement) ([]time.Duration, error)
	}{{"icelite", runIcelite}, {"Spark", runSpark}} {
		dir, err := os.MkdirTemp("", "wap")
		if err != nil {
			log.Fatal(err)
		}
		times, err := engine.run(dir, cycles)
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			log.Fatalf("%s: %v", engine.name, err)
		}
		timed := slices.Sorted(slices.Values(times[max(*warm, 0):]))
		medians = append(medians, timed[len(timed)/2])
		ms := func(d time.Duration) float64 { return d.Seconds() * 1e3 }
		fmt.Printf("%-8s median %8.1f ms (%.1f to %.1f), first cycle %.1f ms\n", engine.name, ms(timed[len(timed)/2]), ms(timed[0]), ms(timed[len(timed)-1]), ms(times[0]))
	}
	fmt.Printf("Spark takes %.1f times as long\n", float64(medians[1])/float64(medians[0]))
}

func runIcelite(dir string, cycles [][]statement) (times []time.Duration, err error) {
	db, err := sql.Open("icelite", dir)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := db.Exec(create); err != nil {
		return nil, err
	}
	for _, cycle := range cycles {
		start := time.Now()
		for _, s := range cycle {
			var got int64
			if s.Want == nil {
				_, err = db.Exec(s.SQL)
			} else if err = db.QueryRow(s.SQL).Scan(&got); err == nil && got != *s.Want {
				err = fmt.Errorf("got %d, want %d", got, *s.Want)
			}
			if err != nil {
				return nil, fmt.Errorf("%.60s: %w", s.SQL, err)
			}
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

func runSpark(dir string, cycles [][]statement) (times []time.Duration, err error) {
	python := os.Getenv("ICELITE_PYTHON")
	if python == "" {
		return nil, errors.New("ICELITE_PYTHON is not set: start this with bench/wap/run.sh")
	}
	input, err := json.Marshal(cycles)
	if err != nil {
		return nil, err
	}
	command := exec.Command(python, "-c", sparkScript, dir, create)
	var messages bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &messages)
	}
	err = json.Unmarshal(output, &times)
	return times, err
}
