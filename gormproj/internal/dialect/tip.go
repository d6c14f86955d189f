package dialect

import (
	"context"
	"fmt"
)

// Tip identifies the last event in the log. A failover or a restore can lose commits and then reuse their
// positions, so a position alone is not enough.
type Tip struct {
	Position int64
	// ID is that of the event at Position, or empty if there is none.
	ID string
	// Server changes when the database restarts, or another server takes its place.
	Server string
}

// Args are the parameters of the conditions that Syntax.HasTip and Syntax.KeepsTip return.
func (t Tip) Args() []any { return []any{t.Position, t.ID, t.Server} }

// HasTip returns a SQL condition that holds if the log has reached the tip's position, and has no other
// event there. A missing event passes, as it may have been pruned. The parameters are the first two of
// Tip.Args, numbered from first.
func (*Syntax) HasTip(first int) string {
	return fmt.Sprintf(`((SELECT position FROM gormproj_log_head) >= $%[1]d
		AND NOT EXISTS (SELECT 1 FROM gormproj_events WHERE position = $%[1]d AND id <> $%[2]d))`, first, first+1)
}

// KeepsTip is like HasTip, but also requires that the server has not changed. The parameters are Tip.Args,
// numbered from first.
func (s *Syntax) KeepsTip(first int) string {
	return fmt.Sprintf("(%s AND %s = $%d)", s.HasTip(first), s.Server, first+2)
}

// Observation is the state of the log, as one statement read it.
type Observation struct {
	Tip Tip
	// Continues is set if the previously known tip is still part of the log: see HasTip.
	Continues bool
	// Waiting is set if the outbox may hold events that had committed before the statement.
	Waiting bool
	// Repair is the number of the last repair.
	Repair int64
}

// ScanTargets returns pointers to the fields, in the order of the columns that Observe selects.
func (o *Observation) ScanTargets() []any {
	return []any{&o.Continues, &o.Tip.Position, &o.Tip.ID, &o.Tip.Server, &o.Waiting, &o.Repair}
}

// Observe reads the end of the log, and compares it with the known tip.
func (s *Syntax) Observe(ctx context.Context, q Querier, known Tip) (Observation, error) {
	var o Observation
	err := One(ctx, q, `SELECT `+s.HasTip(1)+`, h.position,
		coalesce((SELECT id FROM gormproj_events e WHERE e.position = h.position), ''), `+s.Server+`,
		EXISTS (SELECT 1 FROM gormproj_outbox), h.repair FROM gormproj_log_head h`, known.Args()[:2], o.ScanTargets()...)
	return o, err
}
