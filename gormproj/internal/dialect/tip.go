package dialect

import (
	"context"
	"fmt"
)

// Tip is the end of the log, as one database server had it. A failover or a restore can
// lose commits and reuse their positions, so a position alone does not identify it.
type Tip struct {
	Position int64
	// ID is that of the event at Position, or empty if there is none.
	ID string
	// Server changes when the database restarts, or another server takes its place.
	Server string
}

// Args are the parameters of the conditions that Syntax.HasTip and Syntax.KeepsTip return.
func (t Tip) Args() []any { return []any{t.Position, t.ID, t.Server} }

// HasTip is a SQL condition: the log still leads to the tip. Its parameters are the first two
// of Tip.Args, numbered from first. An absent event passes, as it may have been pruned.
func (*Syntax) HasTip(first int) string {
	return fmt.Sprintf(`((SELECT position FROM gormproj_head) >= $%[1]d
		AND NOT EXISTS (SELECT 1 FROM gormproj_events WHERE position = $%[1]d AND id <> $%[2]d))`, first, first+1)
}

// KeepsTip is HasTip on the same server. Its parameters are Tip.Args, numbered from first.
func (s *Syntax) KeepsTip(first int) string {
	return fmt.Sprintf("(%s AND %s = $%d)", s.HasTip(first), s.Server, first+2)
}

// Observation is what one statement saw of the log.
type Observation struct {
	Tip Tip
	// Continues is set if the log still leads to the tip that was known before.
	Continues bool
	// Waiting is set if the outbox may hold events that had committed before the statement.
	Waiting bool
}

// ScanTargets returns pointers to the fields, in the order of the columns that Observe selects.
func (o *Observation) ScanTargets() []any {
	return []any{&o.Continues, &o.Tip.Position, &o.Tip.ID, &o.Tip.Server, &o.Waiting}
}

// Observe reads the end of the log, and compares it with the known tip.
func (s *Syntax) Observe(ctx context.Context, q Querier, known Tip) (Observation, error) {
	var o Observation
	err := One(ctx, q, `SELECT `+s.HasTip(1)+`, h.position,
		coalesce((SELECT id FROM gormproj_events e WHERE e.position = h.position), ''), `+s.Server+`,
		EXISTS (SELECT 1 FROM gormproj_outbox) FROM gormproj_head h`, known.Args()[:2], o.ScanTargets()...)
	return o, err
}
