package session

import (
	"github.com/icelite/icelite/internal/fault"
	"github.com/icelite/icelite/internal/syntax"
)

func (r *run) write(stmt *syntax.Statement) (*Result, error) {
	return nil, fault.Unsupported("this statement", "%.40q is no query", stmt.Text())
}
