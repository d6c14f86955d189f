package eventlog

import (
	"context"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// Tail selects the committed events after a position, numbered or not.
type Tail struct {
	After      int64
	Names      []string
	Candidates *event.Candidates
	// Also is a query for one row of three integers. It is part of the same statement, and so
	// sees the same moment. Its parameters are AlsoArgs, numbered from $1.
	Also     string
	AlsoArgs []any
}

// Moment is what ReadTail saw beside the events.
type Moment struct {
	Head int64
	// Also is the row of Tail.Also.
	Also [3]int64
}

// ReadTail calls fn with each event, in the order in which they are or will be in the log. fn must not use q. It
// is one statement, as events move from the outbox to the log at any time. Those that are still in the
// outbox get rising positions beyond the head, which need not be their final ones.
func ReadTail(ctx context.Context, q dialect.Querier, t Tail, fn func(Event) error) (seen Moment, err error) {
	args := append(arguments(slices.Clone(t.AlsoArgs)), t.After)
	after := dialect.Params(len(args), 1)
	wanted := in(&args, "name", t.Names) + " AND " + amongCandidates(&args, t.Candidates)
	const fromAlso, fromLog, head = 0, 1, "(SELECT position FROM gormproj_log_head)"
	query := `SELECT 0, a.*, ` + head + `, '', '', '', '' FROM (` + t.Also + `) a
		UNION ALL SELECT 1, position, time_us, kind, 0, id, name, metadata, payload FROM gormproj_events
			WHERE position > ` + after + ` AND position <= ` + head + ` AND ` + wanted + `
		UNION ALL SELECT 2, seq, time_us, kind, 0, id, name, metadata, payload FROM gormproj_outbox WHERE ` + wanted + `
		ORDER BY 1, 2`
	var source, kind, storedHead, last int64
	var e Event
	err = dialect.Each(ctx, q, query, args, []any{&source, &e.Position, &e.Micros, &kind, &storedHead, &e.ID, &e.Name, &e.Metadata, &e.Payload}, func() error {
		e.Kind = Kind(kind) //nolint:gosec // a Kind was stored
		switch source {
		case fromAlso:
			seen, last = Moment{storedHead, [3]int64{e.Position, e.Micros, kind}}, storedHead
			return nil
		case fromLog:
			return fn(e)
		}
		last++
		e.Position = last
		return fn(e)
	})
	if err != nil {
		return seen, fmt.Errorf("read the events that have yet to be applied: %w", err)
	}
	return seen, nil
}
