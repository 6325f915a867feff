package session

import (
	"context"
	"errors"
)

// transaction keeps what it first saw of each table.
type transaction struct {
	tables   map[string]*loaded
	readOnly bool
}

var errNoTransaction = errors.New("no transaction is open")

// InTransaction reports whether a transaction is open.
func (s *Session) InTransaction() bool { return s.tx != nil }

// Begin starts a transaction.
func (s *Session) Begin(readOnly bool) error {
	if s.tx != nil {
		return errors.New("a transaction is already open")
	}
	s.tx = &transaction{tables: map[string]*loaded{}, readOnly: readOnly}
	return nil
}

// Commit ends the transaction.
func (s *Session) Commit(context.Context) error { return s.Rollback() }

// Rollback ends the transaction and keeps nothing of it.
func (s *Session) Rollback() error {
	if s.tx == nil {
		return errNoTransaction
	}
	s.tx = nil
	return nil
}
