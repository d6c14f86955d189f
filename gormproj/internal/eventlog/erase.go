package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Erasure deletes one tenant's events. Its row in gormproj_erasures keeps their names, so that
// a later call knows which projections have heard them. The row has only a hash of the tenant's name.
type Erasure struct {
	log    *Log
	hash   string
	cursor Cursor
}

// Erasure returns one for the tenant.
func (l *Log) Erasure(name string) *Erasure {
	return &Erasure{log: l, hash: TenantHash(name), cursor: Cursor{Tenant: name}}
}

// DeleteGradually deletes the events up to the position, in many short transactions.
func (e *Erasure) DeleteGradually(ctx context.Context, through int64) error {
	db := e.log.db
	if err := e.log.count(ctx, db); err != nil {
		return err
	}
	cursor := e.cursor
	return cursor.Each(ctx, db, 0, through, func(page []Event) (bool, error) {
		return true, db.Atomically(ctx, func(tx *database.Tx) error { return e.delete(ctx, tx, page) })
	})
}

// Finish deletes all the events that are left, and returns the names of all that have ever been erased.
func (e *Erasure) Finish(ctx context.Context, tx *database.Tx) (names []string, err error) {
	if _, err := e.addNames(ctx, tx, nil); err != nil {
		return nil, err
	}
	head, err := StoredHead(ctx, tx)
	if err != nil {
		return nil, err
	}
	if err := e.log.count(ctx, tx); err != nil {
		return nil, err
	}
	cursor := e.cursor
	if err := cursor.Each(ctx, tx, 0, head, func(page []Event) (bool, error) { return true, e.delete(ctx, tx, page) }); err != nil {
		return nil, err
	}
	if err := eraseImportLocks(ctx, tx, cursor.Tenant); err != nil {
		return nil, err
	}
	return e.addNames(ctx, tx, nil)
}

// addNames adds those of the events to the erasure's row, which it locks, and returns all.
func (e *Erasure) addNames(ctx context.Context, tx *database.Tx, events []Event) (names []string, err error) {
	_, err = tx.ExecContext(ctx, `INSERT INTO gormproj_erasures (tenant_hash, names) VALUES ($1, '[]')
		ON CONFLICT (tenant_hash) DO UPDATE SET names = gormproj_erasures.names`, e.hash)
	if err != nil {
		return nil, err
	}
	var stored []byte
	if err := dialect.One(ctx, tx, "SELECT names FROM gormproj_erasures WHERE tenant_hash = $1", []any{e.hash}, &stored); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(stored, &names); err != nil {
		return nil, err
	}
	known := len(names)
	for i := range events {
		if !slices.Contains(names, events[i].Name) {
			names = append(names, events[i].Name)
		}
	}
	if len(names) == known {
		return names, nil
	}
	stored, _ = json.Marshal(names) //nolint:errchkjson // strings always encode
	_, err = tx.ExecContext(ctx, "UPDATE gormproj_erasures SET names = $1 WHERE tenant_hash = $2", string(stored), e.hash)
	return names, err
}

// delete removes events and their dead letters. It takes them off the counts, so that they leave no gap.
func (e *Erasure) delete(ctx context.Context, tx *database.Tx, events []Event) error {
	if _, err := e.addNames(ctx, tx, events); err != nil {
		return err
	}
	positions := dialect.List(len(events), func(i int) string { return strconv.FormatInt(events[i].Position, 10) })
	return dialect.Exec(ctx, tx,
		fmt.Sprintf(`UPDATE gormproj_counts AS r SET events = events - (SELECT count(*) FROM gormproj_events e WHERE e.position IN (%s)
				AND e.kind <> 1 AND e.position + 0 > r.after_position AND e.position + 0 <= r.through_position)
			WHERE through_position >= %d AND after_position < %d`, positions, events[0].Position, events[len(events)-1].Position),
		"DELETE FROM gormproj_dead_letters WHERE verdict <> 'override' AND position IN ("+positions+")",
		"DELETE FROM gormproj_events WHERE position IN ("+positions+")",
		"DELETE FROM gormproj_gaps WHERE last_position IN ("+positions+") AND NOT "+isRange)
}
