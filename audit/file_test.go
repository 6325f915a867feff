package audit

import (
	"strings"
	"testing"
	"unicode/utf16"
)

const checkFile = `# Nightly load
checks:
  - not_null: &key [id, day]
  - unique: *key
    severity: warn
  - name: no refunds
    sql: |
      SELECT * FROM t WHERE amount < 0
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(checkFile)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{
		checkFile, "\ufeff" + checkFile, strings.ReplaceAll(checkFile, "\n", "\r\n"), string(wide), "---\n" + checkFile + "---\n",
		strings.NewReplacer("checks", "Checks", "not_null", "NOT_NULL", "warn", "WARN").Replace(checkFile),
	} {
		checks, err := Parse([]byte(text))
		if err != nil || len(checks) != 3 || checks[0].name != "not_null(id, day)" || checks[0].warn ||
			checks[1].name != "unique(id, day)" || !checks[1].warn || checks[2].name != "no refunds" {
			t.Errorf("%q: got %+v, %v", text, checks, err)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing":                                                  "no checks",
		"checks:\n\t- unique: id":                                    "has tabs",
		"checks:":                                                    "at least one",
		"check: []":                                                  `line 1: unknown key "check"`,
		"checks:\n- notnull: id":                                     `line 2: unknown key "notnull"`,
		"checks:\n- unique: id\n  not_null: id":                      "this has 2",
		"checks:\n- unique: id\n  UNIQUE: day":                       "line 3: the key unique is given twice",
		"checks:\n- unique: id\nchecks:\n- unique: a":                "given twice",
		"checks:\n- unique: id\n---\nchecks: []":                     "second YAML document",
		"checks:\n- name: a":                                         "this has 0",
		"checks:\n- unique:":                                         "not null or nothing",
		"checks:\n- unique: []":                                      "the list is empty",
		"checks:\n- unique: id\n  severity: low":                     "block or warn",
		"checks:\n- range: {column: a}":                              "min, max or both",
		"checks:\n- range: {min: 0}":                                 "column is missing",
		"checks:\n- range: {column: a, max: 1,000}":                  `unknown key "000"`,
		"checks:\n- row_count: {min: 1.000}":                         "not a number of rows",
		"checks:\n- freshness: {column: a, max_age: 2}":              "not an age",
		"checks:\n- accepted_values: {column: a, values: [x, null]}": "not null or nothing",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestACommentNeverHidesPartOfAQuery(t *testing.T) {
	const lines = "SELECT * FROM t WHERE a < 0 -- refunds\n    OR a IS NULL"
	for query, hides := range map[string]bool{
		lines: true, ">\n    " + lines: true, `"` + lines + `"`: true, "|\n    " + lines: false,
		"SELECT * FROM t -- all of it": false, "SELECT * FROM t WHERE a = '--'\n    OR b": false, ">\n    SELECT *\n    FROM t -- all": false,
	} {
		if _, err := Parse([]byte("checks:\n- sql: " + query + "\n")); (err != nil) != hides || hides && !strings.Contains(err.Error(), "sql: |") {
			t.Errorf("%q: got %v", query, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(checkFile)
	f.Add("checks: &a [*a, {row_count: {min: 5%}}, {range: {column: a, min: 1}}]")
	f.Fuzz(func(t *testing.T, text string) {
		if checks, err := Parse([]byte(text)); err == nil && validate("main", checks) != nil {
			t.Error("a file that checks nothing was accepted")
		}
	})
}
