package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/shard"
)

// Redaction rewrites events within one transaction.
type Redaction struct {
	log *Log
	tx  *database.Tx
	// onRewrite gets each event as it was, and as it is.
	onRewrite func(before, after *Event) error

	// inherited has the changes that have yet to reach the caused events.
	inherited []inheritance
	spans     Catalog
	notices   []Notice
}

// Redaction begins one. It ends with Finish.
func (l *Log) Redaction(tx *database.Tx, onRewrite func(before, after *Event) error) *Redaction {
	return &Redaction{log: l, tx: tx, onRewrite: onRewrite}
}

// Lock returns the event at a position for Rewrite, or nil if it has gone.
func (r *Redaction) Lock(ctx context.Context, position int64) (*Event, error) {
	if _, err := r.tx.ExecContext(ctx, "SELECT 1 FROM gormproj_events WHERE position = $1"+r.tx.DB.Syntax.Lock, position); err != nil {
		return nil, err
	}
	return At(ctx, r.tx, position)
}

// LockPage is Lock for the first of some sorted positions, and returns as PageAt does.
func (r *Redaction) LockPage(ctx context.Context, positions []int64) (page []Event, rest []int64, err error) {
	some := numbers(positions[:min(len(positions), positionsPerPage)])
	if _, err := r.tx.ExecContext(ctx, "SELECT 1 FROM gormproj_events WHERE position IN ("+some+") ORDER BY position"+r.tx.DB.Syntax.Lock); err != nil {
		return nil, nil, err
	}
	return PageAt(ctx, r.tx, positions)
}

// Edit is what a redaction makes of an event.
type Edit struct {
	// Content, unless its Name is empty, replaces the event's. Upcast is set if it is the same event in a newer form.
	Content  event.Encoded
	Upcast   bool
	Metadata string
}

// Changes reports whether the event is not like that already.
func (edit Edit) Changes(e *Event) bool { return edit.replaces(e) || edit.Metadata != e.Metadata }

func (edit Edit) replaces(e *Event) bool {
	return edit.Content.Name != "" && (edit.Content.Name != e.Name || edit.Content.Payload != e.Payload)
}

// Rewrite stores an edit, unless the event is like that already.
func (r *Redaction) Rewrite(ctx context.Context, before *Event, edit Edit) error {
	if !edit.Changes(before) {
		return nil
	}
	after := *before
	after.Metadata = edit.Metadata
	if edit.replaces(before) {
		after.Encoded = edit.Content
		if err := r.storeContent(ctx, before, &after); err != nil {
			return err
		}
	}
	after.Fingerprint = before.fingerprintAfter(&after.Entry)
	_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_events SET metadata = $1, tenant = $2, fingerprint = $3 WHERE position = $4",
		after.Metadata, tenantColumn(after.Tenant()), after.Fingerprint, after.Position)
	if err != nil {
		return err
	}
	if after.Metadata != before.Metadata {
		r.inherited = append(r.inherited, inheritanceOf(before.ID, before.Metadata, after.Metadata))
	}
	if !before.Kind.IsRow() { // relays leave rows out
		r.notices = append(r.notices, noticeOf(before, &after, edit.Upcast))
	}
	return r.onRewrite(before, &after)
}

// Restate marks a row's change as Restated, unless it has gone.
func (r *Redaction) Restate(ctx context.Context, position int64) error {
	e, err := r.Lock(ctx, position)
	if e == nil || e.Restated {
		return err
	}
	if _, err := r.tx.ExecContext(ctx, "UPDATE gormproj_events SET kind = $1 WHERE position = $2", int64(e.Kind+restatedBit), position); err != nil {
		return err
	}
	return r.onRewrite(e, e)
}

func (r *Redaction) storeContent(ctx context.Context, before, e *Event) error {
	// No other shard has the event, so it stays this one's whatever its aggregate id becomes.
	if e.Placement.Reach() == shard.OnlyHere && orNull(before.Aggregate) != orNull(e.Aggregate) {
		e.Placement = 0
	}
	r.spans = r.spans.with(e)
	_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_events SET name = $1, aggregate = $2, payload = $3, form = $4, placement = nullif(CAST($5 AS bigint), 0) WHERE position = $6",
		e.Name, e.Aggregate, e.Payload, e.Form, int64(e.Placement), e.Position)
	return err
}

// Finish rewrites the metadata that other events have inherited, and tells the log's readers. It locks the log's head, so commit promptly.
func (r *Redaction) Finish(ctx context.Context) error {
	if len(r.notices) == 0 {
		return nil
	}
	if _, err := lockHead(ctx, r.tx); err != nil { // so that no event moves from the outbox to the log meanwhile
		return err
	}
	for len(r.inherited) > 0 {
		some := r.inherited[:min(len(r.inherited), causesPerQuery)]
		r.inherited = r.inherited[len(some):]
		if err := r.passOn(ctx, some); err != nil {
			return fmt.Errorf("rewrite the metadata of caused events: %w", err)
		}
	}
	if err := r.catalogue(ctx); err != nil {
		return err
	}
	return r.log.Announce(ctx, r.tx, r.notices...)
}

func (r *Redaction) passOn(ctx context.Context, changed []inheritance) error {
	ids := make([]string, len(changed))
	for i := range changed {
		ids[i] = changed[i].cause
	}
	for _, inLog := range []bool{true, false} {
		rows, err := causedBy(ctx, r.tx, inLog, ids)
		for _, row := range rows {
			edited := row.metadata
			for _, change := range changed {
				edited = change.applyTo(edited)
			}
			if err == nil && edited != row.metadata {
				err = r.storeInherited(ctx, inLog, row.key, edited)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Redaction) storeInherited(ctx context.Context, inLog bool, key int64, metadata string) error {
	if !inLog {
		_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_outbox SET metadata = $1 WHERE seq = $2", metadata, key)
		return err
	}
	e, err := At(ctx, r.tx, key)
	if e == nil {
		return err
	}
	return r.Rewrite(ctx, e, Edit{Metadata: metadata})
}

// catalogue stores the rewritten events' spans. Those would mark all earlier events as catalogued, so it adds theirs too.
func (r *Redaction) catalogue(ctx context.Context) error {
	if len(r.spans) == 0 {
		return nil
	}
	newest, err := readSpans(ctx, r.tx, uncatalogued)
	if err != nil {
		return err
	}
	spans := slices.Concat(newest, r.spans)
	slices.SortFunc(spans, func(a, b Span) int { return strings.Compare(a.Name, b.Name) }) // as others lock them
	return addSpans(ctx, r.tx, spans)
}

// with adds an event.
func (c Catalog) with(e *Event) Catalog {
	own := Span{Name: e.Name, Form: e.Form, Published: e.Kind == Published, First: e.Position, Last: e.Position}
	i := slices.IndexFunc(c, func(s Span) bool { return s.Name == own.Name && s.Form == own.Form && s.Published == own.Published })
	if i < 0 {
		return append(c, own)
	}
	c[i].First, c[i].Last = min(c[i].First, e.Position), max(c[i].Last, e.Position)
	return c
}
