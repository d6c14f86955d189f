package natsbridge

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/bridge"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/erasure"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// notice is the payload of a record that tells of a redaction or an erasure.
type notice struct {
	eventlog.Notice
	// Event is the redacted one, as it was when the notice was sent. It is nil if that has gone since.
	Event *record `json:"event,omitempty"`
}

// erases reports whether a log's entry is the notice of an erasure.
func erases(e *eventlog.Event) bool {
	var n struct{ Erased bool }
	return e.Kind == eventlog.Noticed && json.Unmarshal([]byte(e.Payload), &n) == nil && n.Erased
}

// withRedacted adds its event to each notice of a redaction. The log has that only once, as a later redaction may change
// it again. It returns fewer entries if they become large.
func withRedacted(ctx context.Context, tx *database.Tx, entries []eventlog.Event) ([]eventlog.Event, error) {
	added := 0
	for i := range entries {
		e := &entries[i]
		var n notice
		if e.Kind != eventlog.Noticed || json.Unmarshal([]byte(e.Payload), &n) != nil || n.Redacted == 0 {
			continue
		}
		if added > batchBytes {
			return entries[:i], nil
		}
		redacted, err := eventlog.At(ctx, tx, n.Redacted)
		if err != nil {
			return nil, err
		}
		if redacted == nil {
			continue
		}
		n.Event = new(recordOf(redacted, 0))
		payload, err := json.Marshal(n)
		if err != nil {
			return nil, bridge.Obstructed("event %s at position %d is not JSON: %w", redacted.Name, redacted.Position, err)
		}
		e.Name, e.Payload, e.Size, added = redacted.Name, string(payload), len(payload), added+len(payload)
	}
	return entries, nil
}

func (r *record) decodeNotice() error {
	r.notice = new(notice)
	if err := json.Unmarshal(r.Payload, r.notice); err != nil {
		return err
	}
	switch n := r.notice; {
	case n.Erased && len(n.Tenant) != len(eventlog.TenantHash("")), strings.ContainsRune(n.Tenant+strings.Join(n.Kept, ""), 0):
		return errors.New("it names no tenant's hash")
	case n.Event != nil && n.Event.Kind == r.Kind:
		return errors.New("it redacts a notice")
	case n.Event != nil:
		return n.Event.check(0)
	}
	return nil
}

// redaction is a notice that a receiver has yet to follow.
type redaction struct {
	eventlog.Notice
	event eventlog.Arrival
}

// redact follows the notices, but for those about this log's own events, which have come back to it.
func (r *receiver) redact(ctx context.Context, tx *database.Tx, redactions []redaction) error {
	if len(redactions) == 0 {
		return nil
	}
	own, err := eventlog.OwnSource(ctx, tx)
	if err != nil {
		return err
	}
	lanes, err := erasure.Lanes(ctx, r.env, tx)
	if err != nil {
		return err
	}
	hasTenants := slices.ContainsFunc(slices.Collect(maps.Values(lanes)), func(lane *state.LaneState) bool { return len(lane.Version.Tenanted) > 0 })
	_, err = erasure.Redact(ctx, r.env, tx, nil, func(events *eventlog.Redaction) error {
		for _, one := range redactions {
			if textOf(one.event.Source) == own {
				continue
			}
			if err := events.Follow(ctx, one.Notice, one.event, hasTenants); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// checkUpcasts fails if a message would give an event a newer form, in which a projection would no longer hear it.
func (r *receiver) checkUpcasts(ctx context.Context, tx *database.Tx, a arrival) error {
	var lanes map[string]*state.LaneState
	for _, e := range a.Events {
		if e.notice == nil || e.notice.Event == nil || e.notice.UpcastFrom == "" || !r.subset.hasName(e.notice.UpcastFrom) {
			continue
		}
		if lanes == nil {
			var err error
			if lanes, err = erasure.Lanes(ctx, r.env, tx); err != nil {
				return err
			}
		}
		was, is := e.notice.UpcastFrom, e.notice.Event.Name
		for _, title := range slices.Sorted(maps.Keys(lanes)) {
			if slices.Contains(lanes[title].Names, was) && !slices.Contains(lanes[title].Names, is) {
				return bridge.Obstructed("message %d in stream %q redacts an event %s, which its source now has as %s: deploy %q with that type and its Upcast", a.sequence, r.name, was, is, title)
			}
		}
	}
	return nil
}

// erasureIn returns the erasure that a message asks for. ok is false if it is any other message.
func (r *receiver) erasureIn(ctx context.Context, q dialect.Querier, a arrival) (t erasure.Tenant, ok bool, err error) {
	if !a.erases() {
		return t, false, nil
	}
	t, err = erasure.Relayed(ctx, r.env, q, a.last().notice.Notice, eventlog.Place{Log: *a.Source, Position: a.last().Position})
	if errors.Is(err, eventlog.ErrUnknownSource) {
		return t, false, bridge.Obstructed("message %d in stream %q: %w", a.sequence, r.name, err)
	}
	return t, err == nil, err
}

func (a arrival) erases() bool {
	return a.message != nil && a.last().notice != nil && a.last().notice.Erased
}

// Await also deletes most of an erased tenant's events, which takes many transactions.
func (r *receiver) Await(ctx context.Context, position int64) (bool, error) {
	due, err := r.inbox.Await(ctx, position)
	if !due || err != nil || len(r.arrived) == 0 {
		return due, err
	}
	t, erases, err := r.erasureIn(ctx, r.env.DB, r.arrived[0])
	switch {
	case erases:
		return t.Prepare(ctx, time.Second)
	case bridge.IsObstacle(err): // Carry reports it
		return true, nil
	}
	return err == nil, err
}

// erase finishes the erasure that a message asks for.
func (r *receiver) erase(ctx context.Context, tx *database.Tx, a arrival) error {
	t, erases, err := r.erasureIn(ctx, tx, a)
	if erases {
		_, err = t.Finish(ctx, tx)
	}
	return err
}

// wasErased reports whether the record's event may be missing from a log as its tenant was erased there.
func (r *record) wasErased(ctx context.Context, q dialect.Querier) (bool, error) {
	name := tenant.OfMetadata(string(r.Metadata))
	if name == "" {
		return false, nil
	}
	return eventlog.WasErased(ctx, q, eventlog.TenantHash(name))
}
