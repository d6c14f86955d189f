package lockable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
	// trusted has a trust for the stamp of each record under which Lock is safe.
	trusted sync.Map
}

type trust struct {
	// since is a time on the database's clock by which the record's unaware transactions had ended.
	since int64
}

// ErrOldSnapshot is cured by running the transaction again.
var ErrOldSnapshot = errors.New("its lock rules are new, and this transaction's snapshot may lack events that were appended without a lock: try again")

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
				return nil, fmt.Errorf("event %s, for the lockable projection %q: %w", entry.Name, p.Title, err)
			}
			for _, key := range found {
				locks = append(locks, dialect.LockKey{Projection: p.Name, Key: key})
			}
		}
	}
	slices.SortFunc(locks, func(a, b dialect.LockKey) int {
		return cmp.Or(strings.Compare(a.Projection, b.Projection), strings.Compare(a.Key, b.Key))
	})
	locks = slices.Compact(locks)
	for i, lock := range locks { // only now, as an app that calls Lock twice takes its keys in their own order too
		locks[i] = LockOf(l.plans[slices.IndexFunc(l.plans, func(p *plan.Plan) bool { return p.Name == lock.Projection })], lock.Key)
	}
	return locks, nil
}

// LockOf returns the lock on a projection's encoded key.
func LockOf(p *plan.Plan, key string) dialect.LockKey {
	return dialect.LockKey{Projection: p.Name, Key: eventlog.LockName(p.TenantOfKey(key), key)}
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
func (l *Locker) Check(ctx context.Context, tx dialect.Querier, entries []eventlog.Entry, reread bool) (stamps []int64, err error) {
	records := *l.stored.Load()
	if reread || l.refusal(records, entries) != nil { // a refusal must not rest on old records
		fresh, err := readRecords(ctx, tx)
		if err != nil {
			return nil, err
		}
		l.stored.Store(&fresh)
		records = fresh
	}
	stamps = make([]int64, len(records))
	for i, r := range records {
		stamps[i] = r.stamp
	}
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

// StampQuery is SQL for the stamp of the projection named $1, or 0. The stamp
// is negated unless the record says that its unaware transactions have ended.
const StampQuery = "coalesce((SELECT CASE WHEN unaware = '' THEN stamp ELSE -stamp END FROM gormproj_lock_rules WHERE projection = $1), 0)"

// Confirm takes two results of StampQuery: one that Trust has accepted, and one from after
// the wait for the lock. It fails if the rules were replaced in between.
func (l *Locker) Confirm(ctx context.Context, tx dialect.Querier, projection string, trusted, current int64) error {
	if current == trusted || current == -trusted {
		return nil
	}
	return cmp.Or(l.Trust(ctx, tx, projection, current), ErrOldSnapshot)
}

// Trust takes the result of StampQuery. It fails unless every transaction takes the locks that this process relies on,
// and tx sees the events of those that did not.
func (l *Locker) Trust(ctx context.Context, tx dialect.Querier, projection string, stamp int64) error {
	t, err := l.trustRecord(ctx, tx, projection, max(stamp, -stamp))
	if err != nil || stamp > 0 {
		return err
	}
	var sees int64
	if err := dialect.One(ctx, tx, "SELECT "+l.db.Syntax.Sees, nil, &sees); err != nil {
		return err
	}
	if sees < t.since {
		return ErrOldSnapshot
	}
	return nil
}

func (l *Locker) trustRecord(ctx context.Context, tx dialect.Querier, projection string, stamp int64) (*trust, error) {
	if t, known := l.trusted.Load(stamp); known {
		return t.(*trust), nil
	}
	records, err := readRecords(ctx, tx)
	if err != nil {
		return nil, err
	}
	r := find(records, projection)
	if r == nil || r.stamp != stamp || len(r.rules) == 0 {
		return nil, errors.New("its lock rules have been removed or replaced, or this transaction is older than they are: try again, from a process with the newest code")
	}
	if difference := firstDifference(r.rules, l.rules[projection]); difference != "" {
		return nil, fmt.Errorf("version %d of it has other lock rules, as %s: decide in a process at that version", r.version, difference)
	}
	open, err := r.stillUnaware(ctx, l.db, tx)
	if err != nil {
		return nil, err
	}
	if open != "" || !r.unaware.Valid {
		return nil, fmt.Errorf("its lock rules are new, and transactions that began before them may still append without a lock: try again once those have ended (%s)",
			cmp.Or(open, "the process that stored the rules has yet to list them, as any process does when it registers the projection"))
	}
	t := &trust{}
	if err := dialect.One(ctx, tx, "SELECT "+l.db.Syntax.Now, nil, &t.since); err != nil {
		return nil, err
	}
	l.trusted.LoadOrStore(stamp, t)
	return t, nil
}
