package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/icelite/icelite/cmd/icelite/internal/output"
)

func logCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:     "log DSN [TABLE]",
		Short:   "Draw a table's snapshots, branches and tags",
		Long:    "Draw a table's snapshots, newest first, with its branches and tags. TABLE may be left out if the DSN has only one.",
		Example: "  icelite log ./warehouse shop.orders",
		Args:    arguments("DSN", "[TABLE]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withDatabase(args[0], func(db *sql.DB) (err error) {
				tables := args[1:]
				if len(tables) == 0 {
					if tables, err = allTables(cmd.Context(), db); err != nil {
						return err
					}
				}
				if len(tables) != 1 {
					return usagef("TABLE is missing, and the DSN has %s", plural(len(tables), "table"))
				}
				commits, err := readCommits(cmd.Context(), db, tables[0])
				if err != nil {
					return err
				}
				if len(commits) == 0 {
					say(cmd.ErrOrStderr(), "%s has no snapshot yet", tables[0])
				}
				return drawGraph(cmd.OutOrStdout(), commits, limit)
			})
		},
	}
	cmd.Flags().UintVarP(&limit, "max-count", "n", 0, "draw only the newest `n` snapshots")
	return cmd
}

// commit is a snapshot in the graph.
type commit struct {
	id     int64
	parent sql.NullInt64
	at     time.Time
	refs   []string
	about  string
}

func readCommits(ctx context.Context, db *sql.DB, table string) ([]*commit, error) {
	snapshots, err := metadataTable(table, "snapshots")
	if err != nil {
		return nil, err
	}
	refs, _ := metadataTable(table, "refs") // the same name has just passed
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // it wrote nothing

	var (
		c                  commit
		name, kind         string
		operation, summary sql.NullString
		commits            []*commit
		labels             = map[int64][]string{}
	)
	err = forEach(ctx, tx, "SELECT snapshot_id, name, type FROM "+refs+" ORDER BY name <> 'main', type, name", []any{&c.id, &name, &kind}, func() {
		if strings.EqualFold(kind, "tag") {
			name = "tag: " + name
		}
		labels[c.id] = append(labels[c.id], name)
	})
	if err != nil {
		return nil, err
	}
	err = forEach(ctx, tx, "SELECT snapshot_id, parent_id, committed_at, operation, summary FROM "+snapshots,
		[]any{&c.id, &c.parent, &c.at, &operation, &summary}, func() {
			commits = append(commits, &commit{c.id, c.parent, c.at, labels[c.id], describe(operation.String, summary.String)})
		})
	return commits, err
}

// describe puts an operation and the telling parts of its summary in a few words.
func describe(operation, summary string) string {
	var values map[string]string
	_ = json.Unmarshal([]byte(summary), &values) // a summary is optional
	var notes []string
	for _, note := range [][2]string{
		{"added-records", "+%s rows"},
		{"deleted-records", "-%s rows"},
		{"added-position-deletes", "+%s position deletes"},
		{"added-equality-deletes", "+%s equality deletes"},
		{"wap.id", "wap.id %s"},
		{"source-snapshot-id", "picked from %s"},
	} {
		if value := values[note[0]]; value != "" && value != "0" {
			text := fmt.Sprintf(note[1], value)
			if value == "1" {
				text = strings.TrimSuffix(text, "s")
			}
			notes = append(notes, text)
		}
	}
	return strings.TrimSpace(operation + " " + strings.Join(notes, ", "))
}

// childrenFirst orders commits by time, newest first, but never a parent before its child: writers' clocks differ.
func childrenFirst(commits []*commit, byID map[int64]*commit) []*commit {
	oldest := slices.Clone(commits)
	slices.SortStableFunc(oldest, func(a, b *commit) int { return a.at.Compare(b.at) })
	var ordered []*commit
	placed := map[*commit]bool{}
	for _, c := range oldest {
		start := len(ordered)
		for ; c != nil && !placed[c]; c = c.parentIn(byID) {
			placed[c], ordered = true, append(ordered, c)
		}
		slices.Reverse(ordered[start:])
	}
	slices.Reverse(ordered)
	return ordered
}

// parentIn returns nil for a first snapshot, and for one whose parent has expired.
func (c *commit) parentIn(byID map[int64]*commit) *commit {
	if !c.parent.Valid {
		return nil
	}
	return byID[c.parent.Int64]
}

// drawGraph draws as git log --graph does. Each lane holds the commit that its line leads down to.
func drawGraph(out io.Writer, commits []*commit, limit uint) error {
	byID := map[int64]*commit{}
	for _, c := range commits {
		byID[c.id] = c
	}
	w := bufio.NewWriter(out) // it keeps its first error for Flush
	line := func(text string) { _, _ = w.WriteString(strings.TrimRight(text, " ") + "\n") }
	var lanes []*commit
	if commits = childrenFirst(commits, byID); limit > 0 {
		commits = commits[:min(limit, uint(len(commits)))]
	}
	for i, c := range commits {
		at := slices.Index(lanes, c)
		if at < 0 {
			at, lanes = len(lanes), append(lanes, c)
		}
		for other := len(lanes) - 1; other > at; other-- {
			if lanes[other] != c {
				continue
			}
			// The lane crosses those between, and the lanes to its right close up.
			crossing := strings.Repeat("|_", other-at-1) + "|/" + strings.Repeat(" /", len(lanes)-other-1)
			if other > at+1 {
				line(strings.Repeat("| ", at+1) + crossing[2:])
				line(strings.Repeat("| ", at) + "|/" + strings.Repeat("| ", len(lanes)-at-2))
			} else {
				line(strings.Repeat("| ", at) + crossing)
			}
			lanes = slices.Delete(lanes, other, other+1)
		}
		line(strings.Repeat("| ", at) + "* " + strings.Repeat("| ", len(lanes)-at-1) + output.Escape(c.label(byID)))
		if lanes[at] = c.parentIn(byID); lanes[at] == nil {
			lanes = slices.Delete(lanes, at, at+1)
			// A line ends here: what follows in its place is no parent of it.
			if i < len(commits)-1 {
				line(strings.Repeat("| ", at) + strings.Repeat(" /", len(lanes)-at))
			}
		}
	}
	return w.Flush()
}

func (c *commit) label(byID map[int64]*commit) string {
	text := fmt.Sprintf("%-19d  %s  ", c.id, c.at.Format(time.RFC3339))
	if len(c.refs) > 0 {
		text += "(" + strings.Join(c.refs, ", ") + ") "
	}
	text += c.about
	if c.parent.Valid && c.parentIn(byID) == nil {
		text += " [its parent has expired]"
	}
	return text
}
