package main

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/apache/iceberg-go"
)

type filter struct {
	Op     string
	Args   []*filter
	Column []string
	Type   string
	Values []any
}

var operations = map[string]iceberg.Operation{
	"is-null": iceberg.OpIsNull, "not-null": iceberg.OpNotNull, "is-nan": iceberg.OpIsNan,
	"eq": iceberg.OpEQ, "not-eq": iceberg.OpNEQ, "lt": iceberg.OpLT, "lt-eq": iceberg.OpLTEQ, "gt": iceberg.OpGT, "gt-eq": iceberg.OpGTEQ,
	"in": iceberg.OpIn, "not-in": iceberg.OpNotIn, "starts-with": iceberg.OpStartsWith, "not-starts-with": iceberg.OpNotStartsWith,
}

func (f *filter) expression() (iceberg.BooleanExpression, error) {
	if len(f.Args) > 0 {
		var args []iceberg.BooleanExpression
		for _, arg := range f.Args {
			e, err := arg.expression()
			if err != nil {
				return nil, err
			}
			args = append(args, e)
		}
		if f.Op == "or" {
			return iceberg.NewOr(args[0], args[1], args[2:]...), nil
		}
		return iceberg.NewAnd(args[0], args[1], args[2:]...), nil
	}

	column := iceberg.Reference(strings.Join(f.Column, "."))
	if len(f.Values) == 0 {
		return iceberg.UnaryPredicate(operations[f.Op], column), nil
	}
	var literals []iceberg.Literal
	for _, value := range f.Values {
		// Binding converts a string to the column's type, but would take hex for the bytes themselves.
		literal := iceberg.NewLiteral(fmt.Sprint(value))
		if f.Type == "binary" || strings.HasPrefix(f.Type, "fixed") {
			raw, err := hex.DecodeString(fmt.Sprint(value))
			if err != nil {
				return nil, err
			}
			literal = iceberg.NewLiteral(raw)
		}
		literals = append(literals, literal)
	}
	var predicate iceberg.BooleanExpression
	if f.Op == "in" || f.Op == "not-in" {
		predicate = iceberg.SetPredicate(operations[f.Op], column, literals)
	} else {
		predicate = iceberg.LiteralPredicate(operations[f.Op], column, literals[0])
	}
	if strings.HasPrefix(f.Op, "not-") { // Iceberg's negated predicates may be true of a null, and the protocol's are not
		predicate = iceberg.NewAnd(iceberg.NotNull(column), predicate)
	}
	return predicate, nil
}
