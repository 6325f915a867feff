package bridge

import (
	"context"
	"fmt"
	"strings"
)

// stored is a temporary table that a statement fills before it runs.
type stored struct {
	name, query string
	keys        []string
}

// Store returns the name of a table that holds a query's rows, with an index on the given columns.
// It lives in SQLite's temporary database, so it spills to disk.
func (s *Statement) Store(query string, keys []string) string {
	s.conn.storedTables++
	name := fmt.Sprint("icelite_s", s.conn.storedTables)
	s.stored = append(s.stored, stored{name, query, keys})
	return name
}

func (s *Statement) fillStored() error {
	for _, t := range s.stored {
		if err := s.conn.db.Exec(s.work.ctx, "CREATE TEMP TABLE "+t.name+" AS "+t.query); err != nil {
			return err
		}
		if err := s.conn.db.Exec(s.work.ctx, fmt.Sprintf("CREATE INDEX temp.%s_keys ON %[1]s(%s)", t.name, strings.Join(t.keys, ", "))); err != nil {
			return err
		}
	}
	// The tables that those queries read need not be opened again.
	for _, slot := range s.tables {
		s.conn.tables.held[slot].named = false
	}
	return nil
}

// dropStored drops the statement's tables. SQLite refuses while another statement runs, so the rest wait for that one.
func (s *Statement) dropStored() {
	c := s.conn
	c.stale, s.stored = append(c.stale, s.stored...), nil
	for len(c.stale) > 0 && c.db.Exec(context.WithoutCancel(s.work.ctx), "DROP TABLE IF EXISTS temp."+c.stale[0].name) == nil {
		c.stale = c.stale[1:]
	}
}
