package icelite_test

import (
	"testing"

	"github.com/icelite/icelite"
)

func TestQuoteTable(t *testing.T) {
	for name, want := range map[string]string{
		"shop.orders":      `"shop"."orders"`,
		`"a.b".my table`:   `"a.b"."my table"`,
		"`a``.`.\"b\"\"\"": "\"a`.\".\"b\"\"\"",
		`t"; DROP TABLE t`: `"t""; DROP TABLE t"`,
		"":                 "",
		"a.":               "",
		"a..b":             "",
		`"a`:               "",
		`"a"b`:             "",
	} {
		if got, err := icelite.QuoteTable(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func FuzzQuoteTable(f *testing.F) {
	f.Add("shop.\"a.b\".`c`")
	f.Fuzz(func(t *testing.T, name string) {
		if quoted, err := icelite.QuoteTable(name); err == nil {
			if again, err := icelite.QuoteTable(quoted); again != quoted {
				t.Errorf("%q became %q, then %q, %v", name, quoted, again, err)
			}
		}
	})
}
