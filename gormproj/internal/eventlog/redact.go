package eventlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/event"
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

// Rewrite gives an event another content and metadata, unless it has those. An empty Name in content keeps the event's own.
func (r *Redaction) Rewrite(ctx context.Context, before *Event, content event.Encoded, metadata string) error {
	after := *before
	after.Metadata = metadata
	replaced := content.Name != "" && (content.Name != before.Name || content.Payload != before.Payload)
	if !replaced && metadata == before.Metadata {
		return nil
	}
	if replaced {
		after.Encoded = content
		if err := r.storeContent(ctx, &after); err != nil {
			return err
		}
	}
	after.Fingerprint = before.fingerprintAfter(&after.Entry)
	_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_events SET metadata = $1, tenant = $2, fingerprint = $3 WHERE position = $4",
		after.Metadata, tenantColumn(after.Tenant()), after.Fingerprint, after.Position)
	if err != nil {
		return err
	}
	if metadata != before.Metadata {
		r.inherited = append(r.inherited, inheritanceOf(before.ID, before.Metadata, metadata))
	}
	r.notices = append(r.notices, noticeOf(before, &after))
	return r.onRewrite(before, &after)
}

func (r *Redaction) storeContent(ctx context.Context, e *Event) error {
	r.spans = r.spans.with(e)
	_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_events SET name = $1, aggregate = $2, payload = $3, form = $4 WHERE position = $5",
		e.Name, e.Aggregate, e.Payload, e.Form, e.Position)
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
		const changesPerQuery = 50
		changes := r.inherited[:min(len(r.inherited), changesPerQuery)]
		r.inherited = r.inherited[len(changes):]
		if err := r.passOn(ctx, changes); err != nil {
			return fmt.Errorf("rewrite the metadata of caused events: %w", err)
		}
	}
	if err := r.catalogue(ctx); err != nil {
		return err
	}
	return r.log.Announce(ctx, r.tx, r.notices...)
}

func (r *Redaction) passOn(ctx context.Context, changes []inheritance) error {
	err := heirs(ctx, r.tx, "gormproj_events", "position", changes, func(position int64, metadata string) error {
		e, err := At(ctx, r.tx, position)
		if e == nil {
			return err
		}
		return r.Rewrite(ctx, e, event.Encoded{}, metadata)
	})
	if err != nil {
		return err
	}
	return heirs(ctx, r.tx, "gormproj_outbox", "seq", changes, func(seq int64, metadata string) error {
		_, err := r.tx.ExecContext(ctx, "UPDATE gormproj_outbox SET metadata = $1 WHERE seq = $2", metadata, seq)
		return err
	})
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
