// Command remote measures queries on a table behind a REST catalog and S3, through proxies that
// delay each request. It prints requests, bytes and the median time for icelite, iceberg-go and
// DuckDB, and fails if their answers differ. run.sh starts the servers and runs it.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

func main() {
	n := &network{}
	flag.DurationVar(&n.delay, "delay", 20*time.Millisecond, "added to each request")
	flag.BoolVar(&n.trace, "trace", false, "print each request, with its time since the query began")
	runs := flag.Int("runs", 9, "of each query by each reader")
	only := flag.String("only", "", "run only the readers whose names hold this")
	flag.Parse()
	if err := run(n, max(*runs, 1), *only); err != nil {
		log.Fatal(err)
	}
}

// sample is what one query cost.
type sample struct {
	answer                 answer
	catalog, storage, size int64
	time                   time.Duration
}

func run(n *network, runs int, only string) error {
	s3, rest := os.Getenv("ICELITE_S3_ENDPOINT"), os.Getenv("ICELITE_REST")
	if s3 == "" || rest == "" {
		return errors.New("the servers are not running: use run.sh")
	}
	storage, err := n.proxy(s3, nil)
	if err != nil {
		return err
	}
	defer storage.Close()
	// The catalog tells its clients where the storage is, and must not lead them around the proxy.
	catalog, err := n.proxy(rest, func(body []byte) []byte { return bytes.ReplaceAll(body, []byte(s3), []byte(storage.URL)) })
	if err != nil {
		return err
	}
	defer catalog.Close()
	s := site{catalog.URL, storage.URL, os.Getenv("ICELITE_S3_KEY"), os.Getenv("ICELITE_S3_SECRET"), os.Getenv("ICELITE_DUCKDB_EXTENSIONS")}

	measure := func(r reader, q query) (m sample, err error) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
		defer cancel()
		n.start.Store(new(time.Now()))
		timed, end, err := r.prepare(ctx, s, q)
		if err != nil {
			return m, err
		}
		for _, p := range []*proxy{catalog, storage} {
			p.requests.Store(0)
			p.bytes.Store(0)
		}
		n.start.Store(new(time.Now()))
		m.answer, err = timed()
		m.time = time.Since(*n.start.Load())
		m.catalog, m.storage, m.size = catalog.requests.Load(), storage.requests.Load(), catalog.bytes.Load()+storage.bytes.Load()
		cancel()
		return m, errors.Join(err, end())
	}

	fmt.Println("| Query | Reader | Catalog requests | Storage requests | MiB | Median ms |\n|---|---|---|---|---|---|")
	for _, q := range queries {
		chosen := slices.DeleteFunc(slices.Clone(readers), func(r reader) bool {
			return !strings.Contains(r.name, only) || r.noSQL && q.filter == nil
		})
		// The readers take turns, so that a slow spell of the machine falls on all of them.
		samples := make([][]sample, len(chosen))
		for range runs {
			for i, r := range chosen {
				m, err := measure(r, q)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", q.name, r.name, err)
				}
				if samples[i] = append(samples[i], m); m.answer != samples[0][0].answer {
					return fmt.Errorf("%s: %s answers %v, and %s %v", q.name, r.name, m.answer, chosen[0].name, samples[0][0].answer)
				}
			}
		}
		for i, r := range chosen {
			slices.SortFunc(samples[i], func(a, b sample) int { return int(a.time - b.time) })
			m := samples[i][runs/2]
			fmt.Printf("| %s | %s | %d | %d | %.2f | %.1f |\n", q.name, r.name, m.catalog, m.storage, float64(m.size)/(1<<20), m.time.Seconds()*1000)
		}
	}
	return nil
}
