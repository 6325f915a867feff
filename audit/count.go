package audit

import (
	"context"
	"fmt"
	"math/big"
	"strconv"
)

// Bound is one end of a range of row counts. Its zero value is open.
type Bound struct {
	amount  string
	percent bool
}

// Rows is a bound of n rows.
func Rows(n int64) Bound { return Bound{amount: strconv.FormatInt(n, 10)} }

// Percent is a bound of p percent of main's rows.
func Percent(p float64) Bound { return Bound{strconv.FormatFloat(p, 'f', -1, 64), true} }

func (b Bound) String() string {
	if b.percent {
		return b.amount + "%"
	}
	return b.amount
}

// RowCount requires the number of rows to lie from low to high, both included.
func RowCount(low, high Bound) Check { return countCheck("row_count", low, high, false) }

// RowCountChange requires the number of rows, less main's, to lie from low to high, both included.
// A loss is negative.
func RowCountChange(low, high Bound) Check { return countCheck("row_count_change", low, high, true) }

func countCheck(kind string, low, high Bound, change bool) Check {
	return newCheck(kind, nil, func(ctx context.Context, a *auditor) (verdict, error) {
		if low == (Bound{}) && high == (Bound{}) {
			return nil, errNo("min or max")
		}
		var onMain int64
		againstMain := change || low.percent || high.percent
		if id := a.report.MainSnapshotID; againstMain && id != nil {
			if err := a.tx.QueryRowContext(ctx, "SELECT count(*) FROM "+a.table+" VERSION AS OF ?", *id).Scan(&onMain); err != nil {
				return nil, err
			}
		}
		return func(_ context.Context, r *Result) error {
			n := a.report.Rows
			r.Passed, r.Message = true, count(n, "row")
			if againstMain {
				r.Message += fmt.Sprintf(", %+d on main's %d", n-onMain, onMain)
			}
			if change {
				n -= onMain
			}
			for i, b := range []Bound{low, high} {
				if b.amount == "" {
					continue
				}
				// Fractions keep a bound such as 7% of 100 exact.
				limit, ok := new(big.Rat).SetString(b.amount)
				if !ok {
					return fmt.Errorf("%s is not a number", b)
				}
				if b.percent {
					limit.Mul(limit, big.NewRat(onMain, 100))
				}
				if big.NewRat(n, 1).Cmp(limit) == 2*i-1 {
					r.Passed = false
					r.Message += fmt.Sprintf("; the %s is %s", [...]string{"minimum", "maximum"}[i], b)
				}
			}
			return nil
		}, nil
	})
}
