package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/icelite/icelite"
)

// Publication is the outcome of [Publish].
type Publication struct {
	// SnapshotID is the snapshot that put the branch's commits on main. It is the same however often they are
	// published, so it can be the key that sends a notification once.
	SnapshotID int64
	// Changed is set if this call moved main.
	Changed bool
	// Replayed is set if main had moved since the branch left it, so that the snapshot is not the branch's
	// head but its commits made again on main's.
	Replayed bool
	// Report is the audit of that snapshot. It is nil if the branch was published before this call.
	Report *Report
}

// candidate is a snapshot that main can move to, as long as main stays where it is.
type candidate struct {
	snapshot int64
	main     *int64
}

// publishAttempts bounds how often Publish starts over because main moved during its audit.
const publishAttempts = 10

// Publish audits what main would hold with a branch's commits and, if no check blocks, moves main to exactly
// that snapshot in one swap. If main moves meanwhile, it audits again. The branch is left as it is.
//
// With an [ErrBlocked], the Publication has the report and the snapshot that failed, and main is unchanged.
// An [icelite.ErrConflict] means that the commits cannot be replayed on what main has become.
func Publish(ctx context.Context, db *sql.DB, table, branch string, checks ...Check) (Publication, error) {
	if err := validate(branch, checks); err != nil {
		return Publication{}, err
	}
	if branch == "main" {
		return Publication{}, errors.New("main is what a branch is published to: name the branch that has the new commits")
	}
	quoted, err := icelite.QuoteTable(table)
	if err != nil {
		return Publication{}, err
	}
	for attempt := 1; ; attempt++ {
		var (
			c         candidate
			p         Publication
			published bool
		)
		err := db.QueryRowContext(ctx, "CALL prepare_publish(?, ?)", quoted, branch).Scan(&c.snapshot, &c.main, &published, &p.Replayed)
		if p.SnapshotID = c.snapshot; err != nil || published {
			return p, err
		}
		if p.Report, err = run(ctx, db, table, branch, checks, &c); err != nil {
			return Publication{}, err
		}
		if err := p.Report.Err(); err != nil {
			return p, err
		}
		err = db.QueryRowContext(ctx, "CALL publish_snapshot(?, ?, ?)", quoted, c.snapshot, c.main).Scan(&p.SnapshotID, &p.Changed)
		switch {
		case err == nil:
			return p, nil
		case !errors.Is(err, icelite.ErrConflict):
			return Publication{}, err
		case attempt == publishAttempts:
			return Publication{}, fmt.Errorf("main moved during each of %d audits, and nothing was published: %w", attempt, err)
		}
	}
}
