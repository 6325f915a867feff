package audit

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/icelite/icelite"
)

// column is a column that is known to exist.
type column struct {
	name, sql string
	kind      string // the driver's name of its type
}

// tableAt returns SQL for a table at a ref, or with no ref at its default version.
func tableAt(table, ref string) (string, error) {
	from, err := icelite.QuoteTable(table)
	if ref != "" {
		from += " VERSION AS OF '" + strings.ReplaceAll(ref, "'", "''") + "'"
	}
	return from, err
}

// shape returns the names and types of a query's columns.
func (a *auditor) shape(ctx context.Context, query string) ([]Column, error) {
	sample, _, err := a.collect(ctx, query+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	return sample.Columns, nil
}

func (a *auditor) columns(ctx context.Context, from string, names []string) ([]column, error) {
	if len(names) == 0 {
		return nil, errNo("columns")
	}
	all, err := a.shape(ctx, "SELECT * FROM "+from)
	if err != nil {
		return nil, err
	}
	found := make([]column, len(names))
	for i, name := range names {
		sql := icelite.Quote(name)
		if !slices.ContainsFunc(all, func(c Column) bool { return strings.EqualFold(c.Name, name) }) {
			if sql, err = icelite.QuoteTable(name); err != nil { // a path is quoted as a table's name is
				return nil, fmt.Errorf("no such column: %q", name)
			}
		}
		shape, err := a.shape(ctx, "SELECT t."+sql+" FROM "+from+" AS t")
		if err != nil {
			return nil, err
		}
		found[i] = column{name, sql, shape[0].Type}
	}
	return found, nil
}

func (a *auditor) column(ctx context.Context, name string) (column, error) {
	found, err := a.columns(ctx, a.table, []string{name})
	if err != nil {
		return column{}, err
	}
	return found[0], nil
}

// each formats every column's SQL and joins the results.
func each(columns []column, format, separator string) string {
	terms := make([]string, len(columns))
	for i, c := range columns {
		terms[i] = fmt.Sprintf(format, c.sql)
	}
	return strings.Join(terms, separator)
}

var number = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// value readies a value to be compared with the column. A comparison with NULL or with a value of the wrong
// kind would flag no row, and so pass.
func (c column) value(v any) (any, error) {
	text, isText := v.(string)
	switch {
	case v == nil:
		return nil, errors.New("NULL cannot be listed: rows with NULL pass this check, and not_null is the one that finds them")
	case !isText:
	case c.kind == "BOOLEAN":
		b, err := strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("%s is a boolean, and %q is not true or false", c.name, text)
		}
		return b, nil
	case slices.Contains([]string{"INT", "LONG", "FLOAT", "DOUBLE", "DECIMAL"}, c.kind) && !number.MatchString(text):
		return nil, fmt.Errorf("%s holds numbers, and %q is not one: write it as in 1234.5", c.name, text)
	}
	return v, nil
}
