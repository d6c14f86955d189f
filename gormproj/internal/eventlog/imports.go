package eventlog

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// withoutRepeats leaves out the imported entries that are stored already, or that come twice. It fails if
// one has the id of a different event. Until tx ends, no other transaction can import any of the ids.
func (w *Writer) withoutRepeats(ctx context.Context, tx dialect.Querier, entries []Entry) (unknown []Entry, err error) {
	if err := w.db.Dialect.LockIDs(ctx, tx, importLocks(entries)); err != nil {
		return nil, fmt.Errorf("lock the records' ids: %w", err)
	}
	known, err := sameIDs(ctx, w.db.Dialect, tx, entries)
	if err != nil {
		return nil, err
	}
	if err := w.addIngestedSince(ctx, tx, entries, known); err != nil {
		return nil, fmt.Errorf("above read committed and beside an ingester, an import needs a second connection: %w", err)
	}
	for _, e := range entries {
		id := e.scopedID()
		repeat, err := w.repeats(&e, known[id])
		if err != nil {
			return nil, err
		}
		if !repeat {
			unknown, known[id] = append(unknown, e), append(known[id], e)
		}
	}
	return unknown, nil
}

// addIngestedSince adds to known what tx's snapshot hides. An import of the same id
// since then has failed LockIDs, but an ingester usually writes no lock rows.
func (w *Writer) addIngestedSince(ctx context.Context, tx dialect.Querier, entries []Entry, known map[scopedID][]Entry) error {
	if w.db.Syntax.OnSnapshot == "" {
		return nil
	}
	var mayMiss bool
	err := dialect.One(ctx, tx, "SELECT "+w.db.Syntax.OnSnapshot+" AND EXISTS (SELECT 1 FROM gormproj_checkpoints WHERE stream_end IS NOT NULL)", nil, &mayMiss)
	if !mayMiss {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, connectionWait)
	defer cancel()
	return w.db.Atomically(ctx, func(current *database.Tx) error {
		found, err := sameIDs(ctx, w.db.Dialect, current, entries)
		for id, events := range found {
			known[id] = append(known[id], events...)
		}
		return err
	})
}

// repeats reports whether e is one of the events that have its id. It fails if it is not, and the id is not free.
func (w *Writer) repeats(e *Entry, sameID []Entry) (bool, error) {
	var clash error
	for i := range sameID {
		difference := w.difference(&sameID[i], e)
		if difference == "" {
			return true, nil
		}
		if !sameID[i].foreign() {
			clash = fmt.Errorf("record %q has the id of another event, %s: give it an id of its own", e.ID, difference)
		}
	}
	return false, clash
}

// difference says how a known event differs from an imported one, or returns "". It quotes no payload, which may be personal.
func (w *Writer) difference(known, imported *Entry) string {
	switch {
	case known.Micros != imported.Micros:
		return "whose time is " + time.UnixMicro(known.Micros).UTC().Format(time.RFC3339Nano)
	case known.Fingerprint != nil && w.wasRedactedTo(imported, known):
		return ""
	case known.Fingerprint != nil:
		return "which was different before it was redacted"
	case w.registry.Named(known.Name) != w.registry.Named(imported.Name):
		return "which is a " + known.Name
	case !w.samePayload(known, imported):
		return "whose payload differs"
	}
	if key, differs := differingMetadata(known, imported); differs {
		return fmt.Sprintf("whose metadata %q differs (what varies between runs belongs on the context, by WithMetadata)", key)
	}
	return ""
}

// wasRedactedTo also accepts the redacted form itself, as a copy of the log has that.
func (w *Writer) wasRedactedTo(imported, redacted *Entry) bool {
	original := *imported
	for _, original.Name = range w.registry.Named(imported.Name).Names() {
		if original.sameContent(redacted) {
			return true
		}
	}
	return w.registry.Named(redacted.Name) == w.registry.Named(imported.Name) && w.samePayload(redacted, imported)
}

// samePayload compares the events as listeners get them, as their type may have changed since the first was stored.
func (w *Writer) samePayload(known, imported *Entry) bool {
	if known.Name == imported.Name && known.Payload == imported.Payload {
		return true
	}
	one, another := Event{Entry: *known}, Event{Entry: *imported}
	one.Decode(w.registry)
	another.Decode(w.registry)
	return one.Err == nil && another.Err == nil && reflect.DeepEqual(one.Value, another.Value)
}

// differingMetadata finds one of the record's own keys that has another value in the known event.
func differingMetadata(known, imported *Entry) (key string, differs bool) {
	if len(imported.OwnKeys) == 0 || known.Metadata == imported.Metadata {
		return "", false
	}
	was, _ := event.DecodeMetadata(known.Metadata) // if it is damaged, every key differs
	is, _ := event.DecodeMetadata(imported.Metadata)
	for _, key := range imported.OwnKeys {
		if !reflect.DeepEqual(was[key], is[key]) {
			return key, true
		}
	}
	return "", false
}

// importLockOwner stands for a projection in the locks on imported ids.
const importLockOwner = "gormproj.imports"

// importLocks returns a lock for each id, in the order that every process uses.
func importLocks(entries []Entry) []dialect.LockKey {
	locks := make([]dialect.LockKey, len(entries))
	for i := range entries {
		locks[i] = dialect.LockKey{Projection: importLockOwner, Key: LockName(entries[i].Tenant(), entries[i].ID)}
	}
	slices.SortFunc(locks, func(a, b dialect.LockKey) int { return strings.Compare(a.Key, b.Key) })
	return slices.Compact(locks)
}
