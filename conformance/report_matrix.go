package conformance

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/icelite/icelite/conformance/matrix"
)

// featureRow is the cases that test one feature, with a cell for each reader.
type featureRow struct {
	Name  string
	Cells []cell
	Cases [][]Result // by case, then by reader
}

// cell sums up some results by the worst of them.
type cell struct {
	Verdict   Verdict
	Count, Of int
}

func (c cell) String() string {
	switch {
	case c.Verdict == NotRun:
		return string(NotRun)
	case c.Count == c.Of:
		return fmt.Sprintf("%s %d", c.Verdict, c.Count)
	}
	return fmt.Sprintf("%s %d/%d", c.Verdict, c.Count, c.Of)
}

// shown is the verdict for someone who chooses a reader, to whom an allowed refusal is still a refusal.
func (r Result) shown() Verdict {
	if r.Declined {
		return Refused
	}
	return r.Verdict
}

// byCase returns each case's results, by reader.
func (r Report) byCase() [][]Result {
	if len(r) == 0 {
		return nil
	}
	cases := make([][]Result, len(r[0].Results))
	for _, run := range r {
		for i, result := range run.Results {
			cases[i] = append(cases[i], result)
		}
	}
	return cases
}

func (r Report) byFeature() []featureRow {
	groups := map[string][][]Result{}
	for _, results := range r.byCase() {
		feature := results[0].Case.Features[0]
		groups[feature] = append(groups[feature], results)
	}
	var rows []featureRow
	for _, feature := range slices.Sorted(maps.Keys(groups)) {
		row := featureRow{Name: feature, Cases: groups[feature]}
		for reader := range r {
			counts := map[Verdict]int{}
			for _, results := range row.Cases {
				counts[results[reader].shown()]++
			}
			order := append(failures(), Pass, NotRun)
			worst := order[slices.IndexFunc(order, func(v Verdict) bool { return counts[v] > 0 })]
			row.Cells = append(row.Cells, cell{worst, counts[worst], len(row.Cases)})
		}
		rows = append(rows, row)
	}
	return rows
}

// SpecURL links to the section of the specification that gives the case's answer, or is empty.
func (c *Case) SpecURL() string {
	if c.Section == "" {
		return ""
	}
	return "https://iceberg.apache.org/spec/#" + c.Section
}

//go:embed report.html
var reportPage string

// WriteHTML writes a matrix of feature by reader as one page that loads nothing and runs no script.
func (r Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"printable": printable,
		"json":      jsonText,
		"class":     func(v Verdict) string { return strings.ReplaceAll(string(v), " ", "-") },
		"shown":     Result.shown,
		"count":     (*Run).count,
		"lines":     func(text string) []string { return strings.Split(printable(text), "\n") },
		"mark":      func(line string) string { return map[string]string{"-": "want", "+": "got"}[fmt.Sprintf("%.1s", line)] },
	}).Parse(reportPage)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Runs": r, "Features": r.byFeature(), "Cases": len(r.byCase()), "Verdicts": slices.Concat([]Verdict{Pass}, failures(), []Verdict{NotRun}),
	})
}

// markdownText keeps text from being read as Markdown or HTML.
func markdownText(text string) string {
	var out strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\\`*_[]<>|&~$!:@#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// WriteMarkdown writes the totals, the matrix of feature by reader, and the cases that gave wrong rows.
func (r Report) WriteMarkdown(w io.Writer) error {
	var out strings.Builder
	row := func(cells ...string) { out.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	header := func(cells ...string) {
		row(cells...)
		out.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
	}

	fmt.Fprintf(&out, "# Conformance matrix\n\nWritten by `icelite conformance run` from %d cases.\n\n", len(r.byCase()))
	header("Reader", "Version", "Pass", "Wrong rows", "Crashed", "Timed out", "Refused", "Not run")
	names := []string{"Feature"}
	for _, run := range r {
		names = append(names, markdownText(run.Reader.Name))
		cells := []string{markdownText(run.Reader.Name), markdownText(run.Reader.Version)}
		for _, verdict := range slices.Concat([]Verdict{Pass}, failures(), []Verdict{NotRun}) {
			cells = append(cells, fmt.Sprint(run.count(verdict)))
		}
		row(cells...)
	}

	out.WriteString("\n## By feature\n\nA cell has the worst verdict among the feature's cases, and how many got it. " +
		"A refusal that a case allows is a pass above and a refusal here.\n\n")
	header(names...)
	for _, feature := range r.byFeature() {
		cells := []string{"`" + feature.Name + "`"}
		for _, c := range feature.Cells {
			if c.Verdict == WrongRows {
				cells = append(cells, "**"+c.String()+"**")
			} else {
				cells = append(cells, c.String())
			}
		}
		row(cells...)
	}

	if slices.ContainsFunc(r, func(run *Run) bool { return run.count(WrongRows) > 0 }) {
		out.WriteString("\n## Wrong rows\n\n")
		header("Case", "What it tests", "Basis", "Wrong in")
	}
	for _, results := range r.byCase() {
		var wrong []string
		for i, result := range results {
			if result.Verdict == WrongRows {
				wrong = append(wrong, names[i+1])
			}
		}
		if c := results[0].Case; wrong != nil {
			basis := string(c.Basis)
			if c.Basis == Spec {
				basis = "[spec](" + c.SpecURL() + ")"
			}
			row("`"+c.Name+"`", markdownText(c.Title), basis, strings.Join(wrong, ", "))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteRecord writes the results in the form that package matrix embeds.
func (r Report) WriteRecord(w io.Writer) error {
	var readers []matrix.Reader
	for _, run := range r {
		readers = append(readers, matrix.Reader{Name: run.Reader.Name, Version: run.Reader.Version})
	}
	statuses := map[Verdict]matrix.Status{
		Pass: matrix.Safe, WrongRows: matrix.WrongRows, Refused: matrix.Refuses, Crashed: matrix.Refuses, TimedOut: matrix.Refuses, NotRun: matrix.Untested,
	}
	var lines []string
	for _, results := range r.byCase() {
		c := matrix.Case{Name: results[0].Case.Name, Features: results[0].Case.Features}
		for _, result := range results {
			c.Results = append(c.Results, statuses[result.shown()])
		}
		lines = append(lines, jsonText(c))
	}
	_, err := fmt.Fprintf(w, "{\"readers\":%s,\n\"cases\":[\n%s\n]}\n", jsonText(readers), strings.Join(lines, ",\n"))
	return err
}
