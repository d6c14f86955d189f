package eventlog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Erasure deletes one tenant's events. Until it has finished, its row in gormproj_erasures has the
// names of those that have gone, so that another process can take over. The row has only a hash of the tenant.
type Erasure struct {
	log *Log
	// Hash is the tenant's.
	Hash string
	// tenant is the value of the events' column. It is nil if there are none.
	tenant any
	// relayed is nil unless the erasure follows another log's, and so concerns only the events that came from there.
	relayed *relayedErasure
}

type relayedErasure struct {
	notice Place
	kept   []string
}

// Erased is what an Erasure has done.
type Erased struct {
	// Names are those of the deleted events.
	Names []string
	// Partly is set if the tenant has other events left.
	Partly bool
}

// erasureLease is how long an erasure may make no progress before a running engine finishes it.
const erasureLease = 5 * time.Second

// AbandonedErasuresSQL is a query for the hashes of the tenants whose erasure nobody is working on.
func AbandonedErasuresSQL(s *dialect.Syntax) string {
	return fmt.Sprintf("SELECT tenant_hash FROM gormproj_erasures WHERE renewed_us > 0 AND renewed_us + %d < %s", erasureLease.Microseconds(), s.Now)
}

// Erasing reports whether some tenant's events are being deleted.
func Erasing(ctx context.Context, q dialect.Querier) (found bool, err error) {
	err = dialect.One(ctx, q, "SELECT EXISTS (SELECT 1 FROM gormproj_erasures WHERE renewed_us > 0)", nil, &found)
	return found, err
}

// WasErased reports whether any events of the tenant with the hash may have been.
func WasErased(ctx context.Context, q dialect.Querier, hash string) (found bool, err error) {
	err = dialect.One(ctx, q, `SELECT EXISTS (SELECT 1 FROM gormproj_repairs WHERE kind = 'erased' AND tenant = $1)
		OR EXISTS (SELECT 1 FROM gormproj_erasures WHERE substr(tenant_hash, 1, 64) = $1)`, []any{hash}, &found)
	return found, err
}

// BeginErasure records that all of a tenant's events are to go.
func (l *Log) BeginErasure(ctx context.Context, name string) (*Erasure, error) {
	e := &Erasure{log: l, Hash: TenantHash(name), tenant: tenantColumn(name)}
	_, err := l.db.ExecContext(ctx, `INSERT INTO gormproj_erasures VALUES ($1, '[]', `+l.db.Syntax.Now+`)
		ON CONFLICT (tenant_hash) DO UPDATE SET renewed_us = excluded.renewed_us`, e.Hash)
	return e, err
}

// AbandonedErasure returns one that its caller has left unfinished, or nil.
func (l *Log) AbandonedErasure(ctx context.Context) (*Erasure, error) {
	e := &Erasure{log: l}
	err := dialect.One(ctx, l.db, AbandonedErasuresSQL(l.db.Syntax)+" LIMIT 1", nil, &e.Hash)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		e.tenant, err = tenantColumnOf(ctx, l.db, e.Hash)
	}
	return e, err
}

// ErrUnknownSource means that a relayed erasure cannot tell whether some events are its source's.
var ErrUnknownSource = errors.New("a source has erased a tenant who has events here from before format 3, which may be another ingester's: " +
	"call EraseTenant here or, to keep them, set their column source in gormproj_events to any text")

// RelayedErasure returns the erasure that another log's notice asks for. It concerns the events that came before that notice.
func (l *Log) RelayedErasure(ctx context.Context, q dialect.Querier, n Notice, at Place) (e *Erasure, err error) {
	e = &Erasure{log: l, Hash: n.Tenant, relayed: &relayedErasure{at, n.Kept}}
	if e.tenant, err = tenantColumnOf(ctx, q, n.Tenant); err != nil {
		return nil, err
	}
	var unsure bool
	err = dialect.One(ctx, q, `SELECT (SELECT count(*) FROM gormproj_checkpoints WHERE stream_end IS NOT NULL) > 1
		AND EXISTS (SELECT 1 FROM gormproj_events WHERE tenant = $1 AND source IS NULL)`, []any{e.tenant}, &unsure)
	if unsure {
		return nil, ErrUnknownSource
	}
	return e, err
}

// row is the key of its row.
func (e *Erasure) row() string {
	if e.relayed == nil {
		return e.Hash
	}
	return e.Hash + " " + e.relayed.notice.Log
}

// condition selects its events. One whose source is unknown has come through the only ingester.
func (e *Erasure) condition(args *arguments) string {
	own := in(args, "tenant", []any{e.tenant})
	if e.relayed == nil {
		return own
	}
	notice := e.relayed.notice
	*args = append(*args, notice.Log, notice.Position)
	log, position := dialect.Params(len(*args)-1, 1), dialect.Params(len(*args), 1)
	return fmt.Sprintf("%s AND coalesce(via, source, %s) = %[2]s AND coalesce(via_position, 0) < %s AND NOT %s",
		own, log, position, in(args, "coalesce(source, "+log+")", e.relayed.kept))
}

// errErased means that another process has finished the erasure.
var errErased = errors.New("erased")

// DeleteGradually deletes the events up to the position, in many short transactions. If the deadline is set, it stops soon after that.
func (e *Erasure) DeleteGradually(ctx context.Context, through int64, deadline time.Time) (done bool, err error) {
	db := e.log.db
	if err := e.log.count(ctx, db); err != nil {
		return false, err
	}
	for after := int64(0); after < through && err == nil; {
		if after > 0 && !deadline.IsZero() && time.Now().After(deadline) {
			return false, nil
		}
		err = db.Atomically(ctx, func(tx *database.Tx) (err error) {
			after, err = e.deletePage(ctx, tx, after, through)
			return err
		})
	}
	if errors.Is(err, errErased) {
		return true, nil
	}
	return err == nil, err
}

// Finish deletes the events that are left, and tells the log's readers. It locks the
// log's head, so commit promptly. It returns nil if another process has finished the erasure.
func (e *Erasure) Finish(ctx context.Context, tx *database.Tx) (*Erased, error) {
	if _, err := e.addNames(ctx, tx, nil); errors.Is(err, errErased) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	head, err := e.deleteAll(ctx, tx)
	if err != nil {
		return nil, err
	}
	kept, err := e.sourcesLeft(ctx, tx, head.source)
	if err != nil {
		return nil, err
	}
	pruned, err := e.takePruned(ctx, tx, len(kept) == 0)
	if err != nil {
		return nil, err
	}
	names, err := e.addNames(ctx, tx, pruned)
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM gormproj_erasures WHERE tenant_hash = $1", e.row()); err != nil {
		return nil, err
	}
	if e.relayed == nil || len(names) > 0 { // or else two logs that feed each other would never stop
		err = e.log.Announce(ctx, tx, Notice{Tenant: e.Hash, Erased: true, Kept: kept})
	}
	return &Erased{names, len(kept) > 0}, err
}

// deleteAll holds up the numbering of events only for those that have come meanwhile.
func (e *Erasure) deleteAll(ctx context.Context, tx *database.Tx) (head headRow, err error) {
	after := int64(0)
	deleteThrough := func(position int64) error {
		err := e.log.count(ctx, tx)
		for after < position && err == nil {
			after, err = e.deletePage(ctx, tx, after, position)
		}
		return err
	}
	if head.position, err = StoredHead(ctx, tx); err != nil {
		return head, err
	}
	if err := deleteThrough(head.position); err != nil {
		return head, err
	}
	if err := e.deleteLocks(ctx, tx); err != nil {
		return head, err
	}
	if head, err = lockHead(ctx, tx); err != nil {
		return head, err
	}
	if err := deleteThrough(head.position); err != nil || e.relayed != nil {
		return head, err
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM gormproj_outbox WHERE tenant = $1", e.tenant)
	return head, err
}

// deleteLocks waits for the transactions that hold them. No event that came by a relay has taken any.
func (e *Erasure) deleteLocks(ctx context.Context, tx *database.Tx) error {
	if e.relayed != nil {
		return nil
	}
	prefix := e.Hash[:lockHashLength]
	_, err := tx.ExecContext(ctx, `DELETE FROM gormproj_locks WHERE key > $1 AND key < $2
		AND projection IN (SELECT projection FROM gormproj_lock_rules UNION ALL SELECT $3)`, prefix, prefix+"~", importLockOwner)
	return err
}

// takePruned returns the names of the tenant's published events that have been pruned, whose source is not known, if all are to go.
func (e *Erasure) takePruned(ctx context.Context, tx *database.Tx, all bool) (names []string, err error) {
	if !all {
		return nil, nil
	}
	names, err = dialect.All[string](ctx, tx, "SELECT name FROM gormproj_pruned WHERE tenant = $1", e.tenant)
	if err == nil && len(names) > 0 {
		_, err = tx.ExecContext(ctx, "DELETE FROM gormproj_pruned WHERE tenant = $1", e.tenant)
	}
	return names, err
}

// sourcesLeft returns those of the tenant's events, as a relay names them.
func (e *Erasure) sourcesLeft(ctx context.Context, tx *database.Tx, own string) ([]string, error) {
	return dialect.All[string](ctx, tx, "SELECT DISTINCT coalesce(nullif(source, ''), $1) FROM gormproj_events WHERE tenant = $2", own, e.tenant)
}

// addNames adds to those in the erasure's row, which it locks and renews, and returns all.
func (e *Erasure) addNames(ctx context.Context, tx *database.Tx, more []string) (names []string, err error) {
	lock := "UPDATE gormproj_erasures SET renewed_us = " + tx.DB.Syntax.Now + " WHERE tenant_hash = $1"
	if e.relayed != nil { // the ingester's checkpoint says that it is owed
		lock = "INSERT INTO gormproj_erasures VALUES ($1, '[]', 0) ON CONFLICT (tenant_hash) DO UPDATE SET renewed_us = 0"
	}
	found, err := dialect.Changes(ctx, tx, lock, e.row())
	if !found {
		return nil, cmp.Or(err, errErased)
	}
	var stored []byte
	if err := dialect.One(ctx, tx, "SELECT names FROM gormproj_erasures WHERE tenant_hash = $1", []any{e.row()}, &stored); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(stored, &names); err != nil {
		return nil, err
	}
	known := len(names)
	names = slices.Compact(slices.Sorted(slices.Values(append(names, more...))))
	if len(names) == known {
		return names, nil
	}
	stored, _ = json.Marshal(names) //nolint:errchkjson // strings always encode
	_, err = tx.ExecContext(ctx, "UPDATE gormproj_erasures SET names = $1 WHERE tenant_hash = $2", string(stored), e.row())
	return names, err
}

// deletePage removes the first events in the range (after, through], and returns how far it has come.
func (e *Erasure) deletePage(ctx context.Context, tx *database.Tx, after, through int64) (reached int64, err error) {
	var row caused
	var page []caused
	args := arguments{after, through}
	query := fmt.Sprintf("SELECT position, id, name FROM gormproj_events WHERE position + 0 > $1 AND position + 0 <= $2 AND %s ORDER BY position + 0 LIMIT %d", e.condition(&args), pageRows)
	err = dialect.Each(ctx, tx, query, args, []any{&row.key, &row.id, &row.name}, func() error { page = append(page, row); return nil })
	if err != nil || len(page) == 0 {
		return through, err
	}
	for reached = row.key; len(page) > 0 && err == nil; {
		if err = e.delete(ctx, tx, page); err == nil {
			page, err = e.ownConsequences(ctx, tx, page)
		}
	}
	return reached, err
}

func (e *Erasure) delete(ctx context.Context, tx *database.Tx, events []caused) error {
	positions, names := make([]int64, len(events)), make([]string, len(events))
	for i := range events {
		positions[i], names[i] = events[i].key, events[i].name
	}
	if _, err := e.addNames(ctx, tx, names); err != nil {
		return err
	}
	return Remove(ctx, tx, positions)
}

// ownConsequences is for a relayed erasure. It finds the tenant's events that this log's listeners have
// appended for the deleted ones. It removes those that are in the outbox, and returns the others.
func (e *Erasure) ownConsequences(ctx context.Context, tx *database.Tx, deleted []caused) (inLog []caused, err error) {
	if e.relayed == nil {
		return nil, nil
	}
	var anyOwn bool
	err = dialect.One(ctx, tx, "SELECT EXISTS (SELECT 1 FROM gormproj_outbox) OR "+anyCausedSQL(tx.DB.Syntax), nil, &anyOwn)
	if !anyOwn {
		return nil, err
	}
	// So that none moves from the outbox to the log meanwhile, or lies beyond the counts.
	if _, err := lockHead(ctx, tx); err != nil {
		return nil, err
	}
	if err := e.log.count(ctx, tx); err != nil {
		return nil, err
	}
	ids := make([]string, len(deleted))
	for i := range deleted {
		ids[i] = deleted[i].id
	}
	isAnothers := func(row caused) bool {
		return TenantHash(tenant.OfMetadata(row.metadata)) != e.Hash || !slices.Contains(ids, causeIn(membersOf(row.metadata)))
	}
	waiting, err := causedBy(ctx, tx, false, ids)
	for _, row := range slices.DeleteFunc(waiting, isAnothers) {
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM gormproj_outbox WHERE seq = $1", row.key)
		}
	}
	if err == nil {
		inLog, err = causedBy(ctx, tx, true, ids)
	}
	return slices.DeleteFunc(inLog, isAnothers), err
}
