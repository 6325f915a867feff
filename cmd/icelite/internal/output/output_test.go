package output

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func render(t *testing.T, format string, terminal bool, columns []Column, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := Text(&out, format, columns, terminal)
	for _, row := range rows {
		if err := w.Row(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.End(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestValues(t *testing.T) {
	at := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	for _, c := range []struct {
		typ       string
		value     any
		json, csv string
	}{
		{"STRING", nil, "null", ""},
		{"STRING", "", `""`, `""`},
		{"STRING", "a,\"b\"\n", `"a,\"b\"\n"`, "\"a,\"\"b\"\"\n\""},
		{"STRING", "[1]", `"[1]"`, "[1]"},
		{"STRING", "\xff", `"\ufffd"`, "\xff"},
		{"BOOLEAN", true, "true", "true"},
		{"LONG", int64(math.MaxInt64), "9223372036854775807", "9223372036854775807"},
		{"FLOAT", float64(float32(0.1)), "0.1", "0.1"},
		{"", 3.0, "3.0", "3.0"},
		{"DOUBLE", math.NaN(), `"NaN"`, "NaN"},
		{"DOUBLE", math.Inf(-1), `"-Infinity"`, "-Infinity"},
		{"DECIMAL", "1.50", `"1.50"`, "1.50"},
		{"DATE", at.Truncate(24 * time.Hour), `"2024-02-29"`, "2024-02-29"},
		{"TIMESTAMP", at, `"2024-02-29T01:02:03.000004"`, "2024-02-29T01:02:03.000004"},
		{"TIMESTAMPTZ_NS", at, `"2024-02-29T01:02:03.000004000+00:00"`, "2024-02-29T01:02:03.000004000+00:00"},
		{"BINARY", []byte{0, 0xab}, `"00ab"`, "00ab"},
		{"LIST", "[1,\n\"a\"]", `[1,"a"]`, "\"[1,\n\"\"a\"\"]\""},
	} {
		columns := []Column{{"v", c.typ}}
		if got, want := render(t, "jsonl", false, columns, []any{c.value}), `{"v":`+c.json+"}\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got, want := render(t, "csv", false, columns, []any{c.value}), "v\n"+c.csv+"\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLayouts(t *testing.T) {
	columns := []Column{{"a", "STRING"}, {"a", "LONG"}, {"a_2", ""}}
	rows := [][]any{{"日本|*", int64(1), nil}, {"x\ny", int64(100), 0.5}}
	for format, want := range map[string]string{
		"table": `┌────────┬─────┬──────┐
│ a      │   a │  a_2 │
├────────┼─────┼──────┤
│ 日本|* │   1 │ NULL │
│ x\ny   │ 100 │  0.5 │
└────────┴─────┴──────┘
`,
		"markdown": `| a        |   a |  a_2 |
| -------- | --: | ---: |
| 日本\|\* |   1 | NULL |
| x<br>y   | 100 |  0.5 |
`,
		"json": `[
{"a":"日本|*","a_3":1,"a_2":null},
{"a":"x\ny","a_3":100,"a_2":0.5}
]
`,
	} {
		if got := render(t, format, false, columns, rows...); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	if got := render(t, "json", false, columns); got != "[]\n" {
		t.Errorf("no rows: %q", got)
	}
}

func TestLongResults(t *testing.T) {
	rows := make([][]any, 2*pageCells)
	for i := range rows {
		rows[i] = []any{int64(i)}
	}
	for format, framing := range map[string]int{"table": 4, "markdown": 2, "csv": 1, "json": 2, "jsonl": 0} {
		if got := strings.Count(render(t, format, false, []Column{{"n", "LONG"}}, rows...), "\n"); got != len(rows)+framing {
			t.Errorf("%s: %d lines", format, got)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"\x1b[2J\a", "\u009b\u202e\x7f", "\xff\x9b", "\"\\,\r|"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		nested, _ := json.Marshal([]string{text})
		columns, row := []Column{{text, "STRING"}, {text, "LIST"}}, []any{text, string(nested)}
		for _, format := range TextFormats {
			out := render(t, format, true, columns, row)
			unsafe := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
			if !utf8.ValidString(out) || strings.ContainsFunc(out, unsafe) {
				t.Errorf("%s sends %q to a terminal", format, out)
			}
		}
		var object map[string]any
		valid := string([]rune(text))
		if err := json.Unmarshal([]byte(render(t, "jsonl", false, columns, row)), &object); err != nil || object[valid] != valid {
			t.Errorf("jsonl reads back as %q, %v", object, err)
		}
		records, err := csv.NewReader(strings.NewReader(render(t, "csv", false, columns, row))).ReadAll()
		if err != nil || records[1][0] != strings.ReplaceAll(text, "\r\n", "\n") {
			t.Errorf("csv reads back as %q, %v", records, err)
		}
	})
}
