// Package tpch has the 22 queries of TPC-H, written from the benchmark's definitions in SQL that icelite, DuckDB
// and Spark all accept. Timings of them are not comparable with audited TPC-H results.
package tpch

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// Count is the number of queries.
const Count = 22

// Query returns a query, numbered from 1, with parameters drawn from r. Each has only one right order of rows.
func Query(number int, r *rand.Rand) string {
	d := draw{r}
	q := queries[number-1]
	return fmt.Sprintf(q.text, q.parameters(d)...)
}

type draw struct{ *rand.Rand }

func (d draw) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d draw) oneOf(items ...string) string { return items[d.IntN(len(items))] }

// some returns n different items.
func some[T any](d draw, n int, items ...T) []any {
	picked := make([]any, n)
	for i, at := range d.Perm(len(items))[:n] {
		picked[i] = items[at]
	}
	return picked
}

func numbers(low, high int) (all []int) {
	for n := low; n <= high; n++ {
		all = append(all, n)
	}
	return all
}

func date(year, month, day int) string {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Format("DATE '2006-01-02'")
}

// months returns the two ends of a span of months between 1993 and 1997.
func (d draw) months(n int) []any {
	first := 1 + d.IntN(61-n)
	if n == 12 {
		first = 1 + 12*d.IntN(5)
	}
	return []any{date(1993, first, 1), date(1993, first+n, 1)}
}

func (d draw) brand() string { return fmt.Sprintf("Brand#%d%d", d.between(1, 5), d.between(1, 5)) }

func (d draw) metal() string { return d.oneOf("TIN", "NICKEL", "BRASS", "STEEL", "COPPER") }

func (d draw) finish() string {
	return d.oneOf("STANDARD", "SMALL", "MEDIUM", "LARGE", "ECONOMY", "PROMO") + " " +
		d.oneOf("ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED")
}

func (d draw) colour() string {
	return d.oneOf("green", "forest", "azure", "coral", "ivory", "khaki", "navy", "salmon")
}

var (
	regions = []string{"AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"}
	// nations has one of each region, in the same order, and then one more of each.
	nations = []string{"KENYA", "BRAZIL", "JAPAN", "FRANCE", "EGYPT", "ALGERIA", "CANADA", "INDIA", "GERMANY", "SAUDI ARABIA"}
)
