package main

import (
	"database/sql"
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	err := withDatabase("../../testdata/warehouse", func(db *sql.DB) error {
		for text, want := range map[string]string{
			"sel|":                                     "select",
			"SELECT * FROM shop.o|":                    "shop.orders",
			"SELECT * FROM shop.orders JOIN\n|":        "shop.customers shop.orders",
			"SELECT * FROM shop.orders$sn|":            "shop.orders$snapshots",
			"SELECT o.am| FROM shop.orders o":          "o.amount",
			"SELECT * FROM shop.customers WHERE EM|":   "email",
			"FROM shop.orders FOR VERSION AS OF |":     "'audit' 'main' 'november'",
			"FROM shop.orders version as of 'n| LIMIT": "'november'",
			"SELECT zz| FROM shop.absent":              "",
		} {
			before, after, _ := strings.Cut(text, "|")
			if head, words := complete(t.Context(), db, before, after); strings.Join(words, " ") != want || !strings.HasPrefix(before, head) {
				t.Errorf("%q: got %q, %q", text, head, words)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestHistoryKeepsAStatementsMeaning(t *testing.T) {
	for statement, want := range map[string]string{
		"SELECT a, -- it's first\n  '-- b',  \"c  d\"\nFROM t;": `SELECT a, '-- b',  "c  d" FROM t;`,
		"-- why\nSELECT /* a\nb */ 1;":                          "SELECT   1;",
		"SELECT 'a\nb';":                                        "",
	} {
		if got := oneLine(statement); got != want {
			t.Errorf("%q: got %q", statement, got)
		}
	}
}
