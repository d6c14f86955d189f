package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// Tail selects the committed events after a position, numbered or not.
type Tail struct {
	After      int64
	Names      []string
	Candidates *event.Candidates
	// Also is a query for one row of integers, which go into AlsoInto. It is part of the same
	// statement, and so sees the same moment. Its parameters are AlsoArgs, numbered from $1.
	Also     string
	AlsoArgs []any
	AlsoInto []*int64
}

// ReadTail calls fn with each event, in the order in which they are or will be in the log, and returns the head. fn must not
// use q. It is one statement, as events move from the outbox to the log at any time. Those that are still in the
// outbox get rising positions beyond the head, which need not be their final ones.
func ReadTail(ctx context.Context, q dialect.Querier, t Tail, fn func(Event) error) (head int64, err error) {
	args := append(arguments(slices.Clone(t.AlsoArgs)), t.After)
	after := dialect.Params(len(args), 1)
	wanted := in(&args, "name", t.Names) + " AND " + amongCandidates(&args, t.Candidates)
	const fromAlso, fromLog = 0, 1
	columns := ", time_us, id, name, metadata, payload" + strings.Repeat(", 0", len(t.AlsoInto))
	query := `SELECT 0, ` + HeadSQL + `, 0, 0, '', '', '', '', a.* FROM (` + t.Also + `) a
		UNION ALL SELECT 1, position, ` + kindAndPlacement + columns + ` FROM gormproj_events
			WHERE position > ` + after + ` AND position <= ` + HeadSQL + ` AND ` + wanted + `
		UNION ALL SELECT 2, seq, kind` + columns + ` FROM gormproj_outbox WHERE ` + wanted + `
		ORDER BY 1, 2`
	var source, kind, last int64
	var e Event
	targets, also := []any{&source, &e.Position, &kind, &e.Micros, &e.ID, &e.Name, &e.Metadata, &e.Payload}, make([]int64, len(t.AlsoInto))
	for i := range also {
		targets = append(targets, &also[i])
	}
	err = dialect.Each(ctx, q, query, args, targets, func() error {
		e.setKindAndPlacement(kind)
		switch source {
		case fromAlso:
			head, last = e.Position, e.Position
			for i, into := range t.AlsoInto {
				*into = also[i]
			}
			return nil
		case fromLog:
			return fn(e)
		}
		last++
		e.Position = last
		return fn(e)
	})
	if err != nil {
		return head, fmt.Errorf("read the events that have yet to be applied: %w", err)
	}
	return head, nil
}

// HeadSQL is an expression for the log's last position.
const HeadSQL = "(SELECT position FROM gormproj_log_head)"
