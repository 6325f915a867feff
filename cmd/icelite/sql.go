package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/icelite/icelite/cmd/icelite/internal/output"
	"github.com/icelite/icelite/driver"
)

var formats = slices.Concat(output.TextFormats, output.BinaryFormats)

func sqlCommand() *cobra.Command {
	var (
		r    runner
		path string
	)
	cmd := &cobra.Command{
		Use:   "sql DSN [SQL]",
		Short: "Run SQL: a statement, a script on standard input, or a shell",
		Long: `Run SQL on the tables of a DSN: a warehouse folder, a table's folder or metadata file, or a catalog's URL.

Without SQL, it runs the script on standard input and stops at the first error, or on a terminal starts a shell.
Rows go to standard output, and all else to standard error.`,
		Example: `  icelite sql ./warehouse "SELECT * FROM shop.orders FOR VERSION AS OF 'audit' LIMIT 5"
  icelite sql ./warehouse -o orders.parquet "SELECT * FROM shop.orders"
  icelite sql --format jsonl './warehouse?as_of=2026-12-01' < report.sql`,
		Args: arguments("DSN", "[SQL]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if named := strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), "."); !cmd.Flags().Changed("format") && slices.Contains(formats, named) {
				r.format = named
			}
			if err := choose("--format", &r.format, formats); err != nil {
				return err
			}
			interactive := len(args) == 1 && isTerminal(cmd.InOrStdin())
			if r.binary() && (interactive || (path == "" && isTerminal(cmd.OutOrStdout()))) {
				return usagef("%s is not for a terminal: give the SQL, and --output FILE", r.format)
			}
			if interactive && (path != "" || !isTerminal(cmd.OutOrStdout())) {
				return usagef("the shell writes to a terminal: to keep a result, give its SQL as an argument")
			}
			return withDatabase(args[0], func(db *sql.DB) (err error) {
				if r.conn, err = db.Conn(cmd.Context()); err != nil {
					return err
				}
				defer func() { _ = r.conn.Close() }() // it only goes back to the pool
				r.messages = cmd.ErrOrStderr()
				return writeOutput(cmd.OutOrStdout(), path, func(w io.Writer) error {
					switch r.out = w; {
					case interactive:
						return runShell(cmd.Context(), &r, db)
					case len(args) == 2:
						return r.script(cmd.Context(), strings.NewReader(args[1]))
					}
					return r.script(cmd.Context(), cmd.InOrStdin())
				})
			})
		},
	}
	choiceFlag(cmd, &r.format, "format", formats)
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to this `file`, whole or not at all; its extension can name the format")
	cmd.Flags().BoolVar(&r.provenance, "provenance", false, "say which snapshot and schema of each table was read")
	return cmd
}

// script runs statements in turn on the one connection, so that SET and BEGIN last to the script's end.
func (r *runner) script(ctx context.Context, in io.Reader) error {
	data, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return err
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	text := string(data)
	statements, rest := driver.Statements(text + "\n;")
	if rest != "" {
		return fmt.Errorf("line %d: the statement never ends: a quote or comment is left open, and nothing was run",
			1+strings.Count(text[:len(text)+len("\n;")-len(rest)], "\n"))
	}
	offset := 0
	for _, statement := range statements {
		statement = strings.TrimSpace(statement)
		start := offset + max(0, strings.Index(text[offset:], statement))
		if _, err := r.run(ctx, statement); err != nil && len(statements) > 1 {
			return fmt.Errorf("statement at line %d: %w", 1+strings.Count(text[:start], "\n"), err)
		} else if err != nil {
			return err
		}
		offset = min(start+len(statement), len(text))
	}
	if r.abandonTransaction(ctx) {
		return errors.New("the SQL ended inside a transaction, so nothing since BEGIN was committed: end it with COMMIT")
	}
	return nil
}
