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

// ReadTail calls fn with each event, in the order in which they are or will be in the log. fn must not use q. It
// is one statement, as events move from the outbox to the log at any time. Those that are still in the
// outbox get rising positions beyond the head, which need not be their final ones.
func ReadTail(ctx context.Context, q dialect.Querier, t Tail, fn func(Event) error) (also [3]int64, err error) {
	args := append(arguments(slices.Clone(t.AlsoArgs)), t.After)
	after := dialect.Params(len(args), 1)
	wanted := in(&args, "name", t.Names) + " AND " + amongCandidates(&args, t.Candidates)
	const fromAlso, fromLog, head = 0, 1, "(SELECT position FROM gormproj_head)"
	query := `SELECT 0, a.*, ` + head + `, '', '', '', '' FROM (` + t.Also + `) a
		UNION ALL SELECT 1, position, time_us, kind, 0, id, name, metadata, payload FROM gormproj_events
			WHERE position > ` + after + ` AND position <= ` + head + ` AND ` + wanted + `
		UNION ALL SELECT 2, seq, time_us, kind, 0, id, name, metadata, payload FROM gormproj_outbox o
			WHERE ` + wanted + ` AND (kind <> 2 OR (SELECT 1 FROM gormproj_events e WHERE e.id = o.id) IS NULL)
		ORDER BY 1, 2`
	var source, kind, storedHead, last int64
	var e Event
	imported := map[string]bool{} // numbering drops an import whose id came before
	err = dialect.Each(ctx, q, query, args, []any{&source, &e.Position, &e.Micros, &kind, &storedHead, &e.ID, &e.Name, &e.Metadata, &e.Payload}, func() error {
		e.Kind = Kind(kind) //nolint:gosec // a Kind was stored
		switch {
		case source == fromAlso:
			also, last = [3]int64{e.Position, e.Micros, kind}, storedHead
			return nil
		case source == fromLog:
			return fn(e)
		case imported[e.ID]:
			return nil
		case e.Kind == Imported:
			imported[e.ID] = true
		}
		last++
		e.Position = last
		return fn(e)
	})
	if err != nil {
		return also, fmt.Errorf("read the events that have yet to be applied: %w", err)
	}
	return also, nil
}
