package icelite

import (
	"fmt"
	"regexp"
	"strings"
)

// namePart matches one part of a dotted name, and the dot after it if there is one.
var namePart = regexp.MustCompile("^(?:\"((?:[^\"]|\"\")+)\"|`((?:[^`]|``)+)`|([^.\"`][^.]*))(\\.|$)")

// QuoteTable turns a table's name as people type it, such as shop.orders or "a.b".my table, into SQL that
// can only be that name. A part that holds a dot must be in double quotes or backticks.
func QuoteTable(name string) (string, error) {
	var parts []string
	for rest := name; ; {
		m := namePart.FindStringSubmatch(rest)
		if m == nil {
			return "", fmt.Errorf(`%q is not a table name: write namespace.table, with "quotes" around a part that holds a dot`, name)
		}
		parts = append(parts, Quote(strings.ReplaceAll(m[1], `""`, `"`)+strings.ReplaceAll(m[2], "``", "`")+m[3]))
		if rest = rest[len(m[0]):]; m[4] == "" {
			return strings.Join(parts, "."), nil
		}
	}
}

// Quote turns the name of a column, branch or tag into SQL that can only be that name.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
