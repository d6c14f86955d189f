// Package lockable makes every transaction that appends an event for a key of a lockable
// projection take that key's lock. What each such projection hears, and by which keys, is
// stored, so that a process whose code would take other locks is refused.
package lockable

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
)

// record is a row of gormproj_lock_rules. None is ever deleted, as Lock tells an outdated snapshot by the row's newer version.
type record struct {
	projection string
	version    int
	rules      map[string]string // as from Plan.LockRules; empty once Lockable has been taken off
	// stamp is a random number that changes with the rules.
	stamp int64
	// unaware lists the transactions that were open when the record was written. It is null until they have been listed.
	unaware sql.Null[string]
}

// retired is the version of a record that has no rules, and that find takes for absent.
const retired = -1

func readRecords(ctx context.Context, q dialect.Querier) (records []record, err error) {
	var r record
	var rules string
	err = dialect.Each(ctx, q, "SELECT projection, version, rules, stamp, unaware FROM gormproj_lock_rules", nil,
		[]any{&r.projection, &r.version, &rules, &r.stamp, &r.unaware}, func() error {
			r.rules = nil
			err := json.Unmarshal([]byte(rules), &r.rules)
			records = append(records, r)
			return err
		})
	if err != nil {
		return nil, fmt.Errorf("read the lockable projections: %w", err)
	}
	return records, nil
}

func find(records []record, projection string) *record {
	if i := slices.IndexFunc(records, func(r record) bool { return r.projection == projection && r.version != retired }); i >= 0 {
		return &records[i]
	}
	return nil
}

// Declare brings the stored records into line with the plans, where those are the newer code, and holds their rules. buildOf gives a plan's build.
func (h *Holder) Declare(ctx context.Context, plans []*plan.Plan, buildOf func(*plan.Plan) string) error {
	records, err := readRecords(ctx, h.db)
	problems := []error{err}
	for _, p := range plans {
		if err == nil && (p.Lockable || find(records, p.Name) != nil) {
			problems = append(problems, h.declare(ctx, p, find(records, p.Name), buildOf(p)))
		}
	}
	return errors.Join(problems...)
}

func (h *Holder) declare(ctx context.Context, p *plan.Plan, stored *record, build string) error {
	_, err := rulesAfter(cmp.Or(stored, &record{}), p) // first, as a process that is refused holds nothing
	if err == nil {
		err = h.db.Retry(ctx, func() error {
			if err := h.hold(ctx, p, build); err != nil {
				return err
			}
			if err := h.db.Atomically(ctx, func(tx *database.Tx) error { return update(ctx, tx, p) }); err != nil {
				return err
			}
			return listUnaware(ctx, h.db, p.Name)
		})
	}
	if err != nil {
		return fmt.Errorf("gormproj: projection %q: %w", p.Title, err)
	}
	return nil
}

// lockRecords reads the records, and keeps other processes from changing them until tx ends.
func lockRecords(ctx context.Context, tx *database.Tx) ([]record, error) {
	if err := tx.Open(); err != nil {
		return nil, err
	}
	if err := tx.DB.Dialect.LockSchema(ctx, tx); err != nil {
		return nil, err
	}
	return readRecords(ctx, tx)
}

func newRecord(p *plan.Plan, rules map[string]string) record {
	stamp := 1 + rand.Int64N(1<<48) //nolint:gosec // it need only differ
	return record{projection: p.Name, version: p.Version, rules: rules, stamp: stamp}
}

// update writes the plan's record.
func update(ctx context.Context, tx *database.Tx, p *plan.Plan) error {
	records, err := lockRecords(ctx, tx)
	if err != nil {
		return err
	}
	stored := cmp.Or(find(records, p.Name), &record{})
	rules, err := rulesAfter(stored, p)
	if err != nil {
		return err
	}
	if maps.Equal(rules, stored.rules) {
		_, err := tx.ExecContext(ctx, "UPDATE gormproj_lock_rules SET version = $1 WHERE projection = $2 AND version < $1", p.Version, p.Name)
		return err
	}
	// A record without rules keeps its version, so that a process at an older one does not bring its own back while the newer runs.
	return replace(ctx, tx, newRecord(p, rules))
}

// replace stores a record, once the transactions that have called Lock under the old one have ended.
func replace(ctx context.Context, tx *database.Tx, r record) error {
	if err := dialect.Exec(ctx, tx, "SELECT "+tx.DB.Watchdog); err != nil { // every Lock is about to wait for tx
		return err
	}
	if err := tx.DB.Dialect.LockRules(ctx, tx, r.projection); err != nil {
		return fmt.Errorf("wait for the transactions that have called Lock: %w", err)
	}
	if len(r.rules) == 0 {
		r.unaware.Valid = true
		if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_locks WHERE projection = $1", r.projection); err != nil {
			return err
		}
	}
	rules, err := json.Marshal(r.rules)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO gormproj_lock_rules (projection, version, rules, stamp, unaware) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (projection) DO UPDATE SET version = excluded.version, rules = excluded.rules, stamp = excluded.stamp, unaware = excluded.unaware`,
		r.projection, r.version, string(rules), r.stamp, r.unaware)
	return err
}

// rulesAfter returns the rules to store. Only a higher Version replaces them, as two
// processes at one Version share the stored models, and one would pass over events that the other counts.
func rulesAfter(stored *record, p *plan.Plan) (map[string]string, error) {
	switch {
	case p.Version > stored.version && !p.Lockable:
		return map[string]string{}, nil
	case p.Version > stored.version:
		return p.LockRules(), nil
	case p.Version < stored.version || !p.Lockable:
		return stored.rules, nil
	}
	if difference := firstDifference(stored.rules, p.LockRules()); difference != "" && len(stored.rules) > 0 {
		return nil, fmt.Errorf("the same Version has had other lock rules, as %s: raise its Version", difference)
	}
	return p.LockRules(), nil
}

// firstDifference returns "" if the rules are the same.
func firstDifference(stored, own map[string]string) string {
	for _, rules := range []map[string]string{stored, own} {
		for _, name := range slices.Sorted(maps.Keys(rules)) {
			if stored[name] != own[name] {
				return fmt.Sprintf("event %s is locked by %s there and by %s here", name, cmp.Or(stored[name], "nothing"), cmp.Or(own[name], "nothing"))
			}
		}
	}
	return ""
}

// unawareWait is how long Declare gives the transactions that are open to end, so that the first Lock need not fail.
const unawareWait = 5 * time.Second

func listUnaware(ctx context.Context, db *database.DB, projection string) error {
	records, err := readRecords(ctx, db)
	r := find(records, projection)
	if r == nil {
		return err
	}
	if !r.unaware.Valid {
		open, err := db.Dialect.UnawareTransactions(ctx, db)
		if err != nil {
			return err
		}
		r.unaware = sql.Null[string]{V: strings.Join(open, " "), Valid: true}
	}
	delays := database.Backoff()
	for deadline := time.Now().Add(unawareWait); time.Now().Before(deadline); {
		r.unaware.V, err = r.stillUnaware(ctx, db, db)
		if err != nil || r.unaware.V == "" {
			break
		}
		_ = database.Pause(ctx, delays.NextBackOff())
	}
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "UPDATE gormproj_lock_rules SET unaware = $1 WHERE stamp = $2 AND (unaware IS NULL OR unaware <> $1)", r.unaware.V, r.stamp)
	return err
}

// stillUnaware returns those of the record's unaware transactions that are still open.
func (r *record) stillUnaware(ctx context.Context, db *database.DB, q dialect.Querier) (string, error) {
	if r.unaware.V == "" {
		return "", nil
	}
	open, err := db.Dialect.UnawareTransactions(ctx, q)
	listed := strings.Fields(r.unaware.V)
	return strings.Join(slices.DeleteFunc(open, func(id string) bool { return !slices.Contains(listed, id) }), " "), err
}

// Retire removes a projection's rules and locks, and reports whether it had a record.
func Retire(ctx context.Context, tx *database.Tx, projection string) (found bool, err error) {
	records, err := readRecords(ctx, tx)
	if find(records, projection) == nil {
		return false, err
	}
	return true, replace(ctx, tx, record{projection: projection, version: retired, rules: map[string]string{}})
}

// RefuseUnlocked fails if a lockable projection, in any process, hears one of the entries, which are about to enter the log without locks.
func RefuseUnlocked(ctx context.Context, tx *database.Tx, entries []eventlog.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	records, err := readRecords(ctx, tx)
	for _, r := range records {
		if i := slices.IndexFunc(entries, func(e eventlog.Entry) bool { return r.rules[e.Name] != "" }); i >= 0 {
			return fmt.Errorf("the lockable projection %q hears %s, which an ingester would add without a lock: take Lockable off, and raise its Version", r.projection, entries[i].Name)
		}
	}
	return err
}
