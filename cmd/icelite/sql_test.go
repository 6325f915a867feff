package main

import "testing"

func TestOnlyOneLocalStatementGoesWithoutTheCache(t *testing.T) {
	for _, c := range []struct {
		dsn, script string
		want        bool
	}{
		{"w", "SELECT 1", true},
		{"sqlite:c.db?ref=audit", "SELECT ';'; -- done", true},
		{"w", "SELECT 1; SELECT 2", false},
		{"https://catalog.invalid", "SELECT 1", false},
		{"sqlite:c.db?s3.region=eu-west-1", "SELECT 1", false},
	} {
		config, err := parseDSN(c.dsn)
		if err != nil || readsOnce(config, c.script) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
