package main

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/icelite/icelite"
	"github.com/icelite/icelite/audit"
	"github.com/icelite/icelite/cmd/icelite/internal/output"
)

var (
	reportFormats    = []string{"text", "json", "junit"}
	reportExtensions = map[string]string{".json": "json", ".xml": "junit"}
)

// outcome is what audit or publish has to tell.
type outcome struct {
	table, branch string
	report        *audit.Report      // nil if the branch was published earlier
	publication   *audit.Publication // nil unless the branch is on main
}

func (o outcome) write(w io.Writer, format string) error {
	render := map[string]func(*bytes.Buffer) error{"text": o.text, "json": o.json, "junit": o.junit}[format]
	var b bytes.Buffer
	if err := render(&b); err != nil {
		return err
	}
	_, err := w.Write(b.Bytes())
	return err
}

func (o outcome) results() []audit.Result {
	if o.report == nil {
		return nil
	}
	return o.report.Results
}

func (o outcome) snapshot() *int64 {
	if o.report == nil {
		return &o.publication.SnapshotID
	}
	return o.report.Pin.SnapshotID
}

func status(r audit.Result) string {
	switch {
	case r.Passed:
		return "pass"
	case r.Warn:
		return "warn"
	}
	return "fail"
}

// sample formats a result's rows. It is safe for a terminal, and empty if there are none.
func sample(r audit.Result, format string) (string, error) {
	if len(r.Sample.Rows) == 0 {
		return "", nil
	}
	columns := make([]output.Column, len(r.Sample.Columns))
	for i, c := range r.Sample.Columns {
		columns[i] = output.Column(c)
	}
	var text strings.Builder
	w := output.Text(&text, format, columns, true)
	for _, row := range r.Sample.Rows {
		if err := w.Row(row); err != nil {
			return "", err
		}
	}
	err := w.End()
	return text.String(), err
}

func (o outcome) text(b *bytes.Buffer) error {
	line := func(format string, args ...any) { b.WriteString(output.Escape(fmt.Sprintf(format, args...)) + "\n") }
	if r := o.report; r != nil {
		line("%s, branch %s, %s: %s", r.Pin.Table, o.branch, snapshotName(r.Pin.SnapshotID), plural(r.Rows, "row"))
		counts := map[string]int{}
		for _, result := range r.Results {
			counts[status(result)]++
			line("%s  %s", strings.ToUpper(status(result)), strings.TrimSuffix(result.Name+": "+result.Message, ": "))
			rows, err := sample(result, "table")
			if err != nil {
				return err
			}
			for row := range strings.Lines(rows) {
				b.WriteString("      " + row)
			}
		}
		line("%d passed, %d warned, %d failed", counts["pass"], counts["warn"], counts["fail"])
	}
	switch p := o.publication; {
	case p == nil:
	case !p.Changed:
		line("already published as snapshot %d", p.SnapshotID)
	case p.Replayed:
		line("published snapshot %d, which replays the branch on main", p.SnapshotID)
	default:
		line("published snapshot %d", p.SnapshotID)
	}
	return nil
}

func (o outcome) json(b *bytes.Buffer) error {
	type check struct {
		Name    string          `json:"name"`
		Status  string          `json:"status"`
		Message string          `json:"message,omitempty"`
		Bad     int64           `json:"bad,omitempty"`
		Sample  json.RawMessage `json:"sample,omitempty"`
	}
	// Snapshot ids are strings, since a double cannot hold every int64.
	report := struct {
		Table     string        `json:"table"`
		Branch    string        `json:"branch"`
		Snapshot  *int64        `json:"snapshot-id,string"`
		Main      *int64        `json:"main-snapshot-id,string,omitempty"`
		Rows      *int64        `json:"rows,omitempty"`
		Passed    *bool         `json:"passed,omitempty"`
		Published bool          `json:"published"`
		Changed   bool          `json:"changed"`
		Replayed  bool          `json:"replayed"`
		Checks    []check       `json:"checks"`
		Read      []icelite.Pin `json:"read,omitempty"`
	}{Table: o.table, Branch: o.branch, Snapshot: o.snapshot(), Checks: []check{}}
	if r := o.report; r != nil {
		report.Main, report.Rows, report.Passed, report.Read = r.MainSnapshotID, &r.Rows, new(r.Err() == nil), r.Read
	}
	if p := o.publication; p != nil {
		report.Published, report.Changed, report.Replayed = true, p.Changed, p.Replayed
	}
	for _, r := range o.results() {
		rows, err := sample(r, "json")
		if err != nil {
			return err
		}
		report.Checks = append(report.Checks, check{r.Name, status(r), r.Message, r.Bad, json.RawMessage(rows)})
	}
	encoder := json.NewEncoder(b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// junit has no warnings, so one is a test that passes with its finding as output.
func (o outcome) junit(b *bytes.Buffer) error {
	type (
		property struct {
			Name  string `xml:"name,attr"`
			Value string `xml:"value,attr"`
		}
		failure struct {
			Message string `xml:"message,attr"`
			Sample  string `xml:",chardata"`
		}
		testcase struct {
			Name    string   `xml:"name,attr"`
			Class   string   `xml:"classname,attr"`
			Time    string   `xml:"time,attr"`
			Failure *failure `xml:"failure"`
			Out     string   `xml:"system-out,omitempty"`
		}
		testsuite struct {
			Name       string     `xml:"name,attr"`
			Tests      int        `xml:"tests,attr"`
			Failures   int        `xml:"failures,attr"`
			Properties []property `xml:"properties>property"`
			Cases      []testcase `xml:"testcase"`
		}
		testsuites struct {
			Suite testsuite `xml:"testsuite"`
		}
	)
	suite := testsuite{
		Name:       o.table + " at " + snapshotName(o.snapshot()),
		Tests:      len(o.results()),
		Properties: []property{{"table", o.table}, {"branch", o.branch}, {"published", strconv.FormatBool(o.publication != nil)}},
	}
	if id := o.snapshot(); id != nil {
		suite.Properties = append(suite.Properties, property{"snapshot-id", strconv.FormatInt(*id, 10)})
	}
	for _, r := range o.results() {
		rows, err := sample(r, "table")
		if err != nil {
			return err
		}
		c := testcase{Name: r.Name, Class: o.table, Time: fmt.Sprintf("%.3f", r.Elapsed.Seconds())}
		switch status(r) {
		case "warn":
			c.Out = "warning: " + r.Message + "\n" + rows
		case "fail":
			c.Failure = &failure{r.Message, rows}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(testsuites{suite}, "", "  ")
	b.WriteString(xml.Header + string(text) + "\n")
	return err
}
