package lockable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Locker takes the locks of one process's lockable projections. It is safe for concurrent use.
type Locker struct {
	db       *database.DB
	registry *event.Registry
	plans    []*plan.Plan
	rules    map[string]map[string]string // by projection

	// stored is what the process last read of the records.
	stored atomic.Pointer[[]record]
	// trusted maps the stamps of the records under which Lock is safe to the events that they name.
	trusted sync.Map
}

// NewLocker returns the Locker for those of the plans that are lockable.
func NewLocker(db *database.DB, registry *event.Registry, plans []*plan.Plan) *Locker {
	l := &Locker{db: db, registry: registry, rules: map[string]map[string]string{}}
	for _, p := range plans {
		if p.Lockable {
			l.plans, l.rules[p.Name] = append(l.plans, p), p.LockRules()
		}
	}
	l.stored.Store(new([]record))
	return l
}

// KeysOf returns the keys that appending the entries must lock, in the order that every process uses.
func (l *Locker) KeysOf(entries []eventlog.Entry) ([]dialect.LockKey, error) {
	var locks []dialect.LockKey
	for _, p := range l.plans {
		for _, entry := range entries {
			if l.rules[p.Name][entry.Name] == "" {
				continue
			}
			found, err := l.keysIn(p, entry)
			if err != nil {
				return nil, fmt.Errorf("event %s, for the lockable projection %q: %w", entry.Name, p.Name, err)
			}
			for _, key := range found {
				locks = append(locks, dialect.LockKey{Projection: p.Name, Key: key})
			}
		}
	}
	slices.SortFunc(locks, func(a, b dialect.LockKey) int {
		return cmp.Or(strings.Compare(a.Projection, b.Projection), strings.Compare(a.Key, b.Key))
	})
	return slices.Compact(locks), nil
}

// keysIn decodes the entry, so that its keys are exactly those that delivery will find.
func (l *Locker) keysIn(p *plan.Plan, entry eventlog.Entry) ([]string, error) {
	e := eventlog.Event{Entry: entry}
	e.Decode(l.registry)
	if e.Err != nil {
		return nil, e.Err
	}
	return p.Events[e.Type].Keys(e.Value, &e, nil)
}

// Check implements eventlog.Checker.
func (l *Locker) Check(ctx context.Context, tx dialect.Querier, entries []eventlog.Entry, reread bool) (stamps sql.Null[int64], err error) {
	if l.db.Format < 2 {
		return stamps, nil
	}
	records := *l.stored.Load()
	if reread || l.refusal(records, entries) != nil { // a refusal must not rest on old records
		fresh, err := readRecords(ctx, tx)
		if err != nil {
			return stamps, err
		}
		l.stored.Store(&fresh)
		records = fresh
	}
	for _, r := range records {
		stamps.V += r.stamp
	}
	stamps.Valid = true
	return stamps, l.refusal(records, entries)
}

func (l *Locker) refusal(records []record, entries []eventlog.Entry) error {
	for _, r := range records {
		for _, e := range entries {
			if rule := r.rules[e.Name]; rule != "" && rule != l.rules[r.projection][e.Name] {
				return fmt.Errorf("the lockable projection %q locks event %s by %s, which this process would not: register that projection here, as it is at version %d",
					r.projection, e.Name, rule, r.version)
			}
		}
	}
	return nil
}

// StampQuery is SQL for the stamp of the projection named $1, or 0. It keeps that record from being replaced until the transaction ends.
func (l *Locker) StampQuery() string {
	return "coalesce((SELECT stamp FROM gormproj_lockables WHERE projection = $1" + l.db.Syntax.KeepKey + "), 0)"
}

// Trust fails unless every transaction takes the locks that this process relies on, under the
// record with the stamp. It returns the names of the events that any process locks for the projection.
func (l *Locker) Trust(ctx context.Context, tx dialect.Querier, projection string, stamp int64) ([]string, error) {
	if names, known := l.trusted.Load(stamp); known {
		return names.([]string), nil
	}
	records, err := readRecords(ctx, tx)
	if err != nil {
		return nil, err
	}
	r := find(records, projection)
	if r == nil || r.stamp != stamp {
		return nil, errors.New("its lock rules have been removed or replaced, or this transaction is older than they are: try again, from a process with the newest code")
	}
	for name, rule := range l.rules[projection] {
		if r.rules[name] != rule {
			return nil, fmt.Errorf("version %d of it locks event %s otherwise than this process does: decide in a process at that version", r.version, name)
		}
	}
	open, err := r.stillUnaware(ctx, l.db, tx)
	if err != nil {
		return nil, err
	}
	if open != "" || !r.unaware.Valid {
		return nil, fmt.Errorf("its lock rules are new, and transactions that began before them may still append without a lock: try again once those have ended (%s)",
			cmp.Or(open, "the process that stored the rules has yet to list them, as any process does when it registers the projection"))
	}
	names := slices.Sorted(maps.Keys(r.rules))
	l.trusted.Store(stamp, names)
	return names, nil
}
