// Package eventlog stores and reads events.
//
// A command inserts its events into an outbox table, in its own transaction. After that has committed, they
// are moved to the log and given consecutive positions. A reader therefore never misses an event whose
// transaction committed late. The head is the log's last position.
package eventlog

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/internal/shard"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Kind says how an event entered the log. The values are stored.
type Kind int8

// The kinds of event.
const (
	Appended  Kind = 0
	Published Kind = 1                   // delivered live, never replayed, and pruned later
	Imported  Kind = 2                   // copied from elsewhere, and never delivered as live
	Noticed   Kind = 3                   // no event, but a Notice
	Changed   Kind = dialect.ChangedKind // a row of a tracked table, from its trigger
	TakenIn   Kind = 5                   // such a row as a reconcile found it, and never delivered as live
	Existing  Kind = 6                   // the same from the first intake, which is older than every projection
)

// IsRow reports whether the entry is a tracked table's.
func (k Kind) IsRow() bool { return k >= Changed }

// IsHistory reports whether the entry is never delivered as live.
func (k Kind) IsHistory() bool { return k == Imported || k == TakenIn || k == Existing }

// Entry is an event as it is stored.
type Entry struct {
	event.Encoded
	ID       string
	Kind     Kind
	Micros   int64
	Trace    string
	Metadata string
	// Source identifies the log in which the event began. It is "" for this one, and nil if a release that did not record it wrote the event or its message.
	Source *string
	// Fingerprint is set once the event has been redacted: see fingerprintAfter.
	Fingerprint *string
	// Placement is set if an ingester took the event for one shard.
	Placement shard.Placement
	// OwnKeys are the keys of the Metadata that an imported record has itself, and not from the context. They are not stored.
	OwnKeys []string
}

// Tenant returns the event's tenant, or "".
func (e *Entry) Tenant() string { return tenant.OfMetadata(e.Metadata) }

// Writer puts events into the outbox. It is safe for concurrent use.
type Writer struct {
	db       *database.DB
	registry *event.Registry
	process  string
	// committed is called once the events' transaction has committed.
	committed func(ctx context.Context)
	sequence  sequenceWatch
}

// NewWriter returns a Writer that calls committed once a transaction with events has committed.
func NewWriter(ctx context.Context, log *Log, registry *event.Registry, process string, committed func(context.Context)) (*Writer, error) {
	w := &Writer{db: log.db, registry: registry, process: process, committed: committed}
	return w, w.sequence.begin(ctx, log)
}

// Checker says whether a process may append events, given what the database records of lockable projections.
type Checker interface {
	// KeysOf returns the keys that must be locked first.
	KeysOf(entries []Entry) ([]dialect.LockKey, error)
	// Check refuses the entries, or returns the value for Guard.Stamps under which they are
	// allowed. Unless reread is set, it may go by what it has read before.
	Check(ctx context.Context, tx dialect.Querier, entries []Entry, reread bool) (stamps []int64, err error)
}

// insertRows is the most events that one statement inserts.
const insertRows = 100

// Write stores entries in tx's transaction, or in one of their own if it has none. cause, unless nil, is the event whose metadata they have inherited.
func (w *Writer) Write(tx *gorm.DB, entries []Entry, cause *event.Cause, checker Checker) error {
	if len(entries) == 0 || tx.DryRun {
		return nil
	}
	ctx := tx.Statement.Context
	appendInfo := &hook.Append{Requeue: w.requeue, Committed: w.committed}
	return w.db.Hook.Within(tx, func(hooked gorm.ConnPool) error {
		return w.insert(appendInfo.Context(ctx), hooked, appendInfo, entries, cause, checker)
	})
}

func (w *Writer) insert(ctx context.Context, tx gorm.ConnPool, appendInfo *hook.Append, entries []Entry, cause *event.Cause, checker Checker) error {
	if err := w.db.CheckFormat(ctx, tx); err != nil {
		return err
	}
	if err := w.inheritAsStored(ctx, tx, cause, entries); err != nil {
		return err
	}
	if entries[0].Kind == Imported {
		unknown, err := w.withoutRepeats(ctx, tx, entries)
		if err != nil || len(unknown) == 0 {
			return err
		}
		entries = unknown
	}
	locks, err := checker.KeysOf(entries)
	if err != nil {
		return err
	}
	// The first statement is guarded on behalf of all the entries. It stores nothing if the check went by old records.
	first := entries[:min(len(entries), insertRows)]
	for stored, reread := false, false; !stored; reread = true {
		stamps, err := checker.Check(ctx, tx, entries, reread)
		if err != nil {
			return err
		}
		stored, err = w.enqueue(ctx, tx, appendInfo, first, dialect.Guard{Keys: locks, Stamps: stamps})
		if err != nil {
			return err
		}
	}
	// Once some are inserted, ignore cancellation. A caller that committed anyway would store only some of the events.
	for chunk := range slices.Chunk(entries[len(first):], insertRows) {
		if _, err := w.enqueue(context.WithoutCancel(ctx), tx, appendInfo, chunk, dialect.Guard{}); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) enqueue(ctx context.Context, tx gorm.ConnPool, appendInfo *hook.Append, entries []Entry, guard dialect.Guard) (stored bool, err error) {
	args := make([]any, 0, len(entries)*dialect.EventWidth+2)
	for _, e := range entries {
		args = append(args, e.ID, e.Name, e.Aggregate, int64(e.Kind), e.Micros, e.Trace, e.Metadata, e.Payload, tenantColumn(e.Tenant()), e.Form)
	}
	drawnBefore := w.sequence.highest.Load()
	rows, stored, err := w.db.Dialect.Enqueue(ctx, w.db.Reusing(tx), args, guard)
	appendInfo.Rows = append(appendInfo.Rows, rows...)
	if err != nil {
		return false, fmt.Errorf("write to the outbox: %w", err)
	}
	return stored, w.sequence.check(ctx, tx, drawnBefore, rows)
}

func (w *Writer) requeue(ctx context.Context, tx gorm.ConnPool, rows []int64) error {
	if err := w.db.Dialect.Requeue(ctx, tx, rows); err != nil {
		return fmt.Errorf("gormproj: put events in commit order: %w", err)
	}
	return nil
}
