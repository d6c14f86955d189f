package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// inDatabase keeps the records in the library's tables. Its locks last as long as a transaction.
type inDatabase struct {
	*Forwarder
	db   *database.DB
	name string
}

// InDatabase returns the named projection's stored records.
func InDatabase(db *database.DB, f *Forwarder, name string) Records { return inDatabase{f, db, name} }

func (r inDatabase) NeedWriteLock() bool { return r.db.Dialect.OneWriter() }

// Read uses one statement, so that the state and the checkpoints belong together.
func (r inDatabase) Read(ctx context.Context, q dialect.Querier) (*Snapshot, error) {
	s := &Snapshot{}
	var c Checkpoint
	var state string
	err := dialect.Each(ctx, q, `SELECT p.revision, p.state, lane, part, position, stamp, stopped, reason, mark, stream_end
		FROM gormproj_controls p JOIN gormproj_checkpoints ON projection = name WHERE name = $1 ORDER BY lane, part`,
		[]any{r.name}, []any{&s.Revision, &state, &c.Lane, &c.Part, &c.Position, &c.Stamp, &c.Stopped, &c.Reason, &c.Mark, &c.End},
		func() error { s.Checkpoints = append(s.Checkpoints, c); return nil })
	if err == nil && s.Revision > 0 {
		err = json.Unmarshal([]byte(state), &s.Control)
	}
	if live := s.Lanes[Live]; s.Tables == nil && live != nil && live.Version.Table != "" { // before format 3, only this was recorded
		s.Tables = []Table{{Name: live.Version.Table}}
	}
	if err != nil {
		return nil, fmt.Errorf("read the projection's state: %w", err)
	}
	return s, nil
}

func (r inDatabase) Lock(ctx context.Context, tx *database.Tx) (*Snapshot, error) {
	// The upsert locks the row whether or not it was there.
	err := dialect.Exec(ctx, tx, "SELECT "+r.db.Watchdog)
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO gormproj_controls (name, revision, state) VALUES ($1, 0, '{}')
			ON CONFLICT (name) DO UPDATE SET revision = gormproj_controls.revision`, r.name)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the projection's state: %w", err)
	}
	return r.Read(ctx, tx)
}

func (r inDatabase) LockCheckpoints(ctx context.Context, tx *database.Tx, s *Snapshot) error {
	if _, err := tx.ExecContext(ctx, "SELECT 1 FROM gormproj_checkpoints WHERE projection = $1 ORDER BY lane, part"+r.db.Syntax.Lock, r.name); err != nil {
		return fmt.Errorf("lock the checkpoints: %w", err)
	}
	fresh, err := r.Read(ctx, tx)
	if err == nil {
		s.Checkpoints, s.Locked = fresh.Checkpoints, true
	}
	return err
}

func (r inDatabase) LockPartition(ctx context.Context, tx *database.Tx, s *Snapshot, part int) error {
	_, err := tx.ExecContext(ctx, "UPDATE gormproj_checkpoints SET stamp = $1 WHERE projection = $2 AND lane = 'live' AND part = $3", newStamp(), r.name, part)
	if err != nil {
		return fmt.Errorf("lock a checkpoint: %w", err)
	}
	fresh, err := r.Read(ctx, tx)
	if err == nil {
		s.Checkpoints = fresh.Checkpoints
	}
	return err
}

var checkpoints = func() dialect.Table {
	columns := []dialect.Column{
		{Name: "projection", Type: "text"}, {Name: "lane", Type: "text"}, {Name: "part", Type: "integer"}, {Name: "position", Type: "bigint"},
		{Name: "stamp", Type: "bigint"}, {Name: "revision", Type: "bigint"}, {Name: "stopped", Type: "text"}, {Name: "reason", Type: "text"},
		{Name: "mark", Type: "bigint"}, {Name: "stream_end", Type: "bigint"},
	}
	return dialect.Table{Name: "gormproj_checkpoints", Columns: columns, Key: columns[:3]}
}()

func (r inDatabase) Write(ctx context.Context, tx *database.Tx, s *Snapshot) error {
	revise(s)
	state, err := json.Marshal(s.Control)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE gormproj_controls SET revision = $1, state = $2 WHERE name = $3", s.Revision, string(state), r.name)
	if err != nil || !s.Locked {
		return err
	}
	var values []any
	for _, c := range s.Checkpoints {
		end, _ := c.End.Value() // an int64 always converts
		values = append(values, r.name, string(c.Lane), int64(c.Part), c.Position, c.Stamp, c.Revision, string(c.Stopped), Text(c.Reason), c.Mark, end)
	}
	if err := r.db.Dialect.Upsert(ctx, tx, checkpoints, values); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM gormproj_checkpoints WHERE projection = $1 AND revision <> $2", r.name, s.Revision)
	return err
}

func (r inDatabase) Claim(ctx context.Context, tx *database.Tx, lane Lane, part int, tip dialect.Tip) (Checkpoint, bool, error) {
	c := Checkpoint{Lane: lane, Part: part, tip: tip}
	if err := tx.Lock(); err != nil {
		return c, false, err
	}
	var revision int64
	var keepsTip bool
	err := dialect.One(ctx, tx, `SELECT `+r.db.Syntax.KeepsTip(1)+`, position, stamp, stopped, reason, mark, stream_end, revision,
		(SELECT revision FROM gormproj_controls WHERE name = $4), `+r.db.Watchdog+`
		FROM gormproj_checkpoints WHERE projection = $4 AND lane = $5 AND part = $6`+r.db.Syntax.TryLock,
		append(tip.Args(), r.name, string(lane), part),
		&keepsTip, &c.Position, &c.Stamp, &c.Stopped, &c.Reason, &c.Mark, &c.End, &c.Revision, &revision, new(string))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return c, false, nil
	case err != nil:
		return c, false, err
	case !keepsTip:
		return c, false, eventlog.ErrRewound
	}
	// The locked row can be newer than the statement's snapshot, so both revisions count.
	c.Revision = max(c.Revision, revision)
	return c, true, nil
}

func (r inDatabase) Advance(ctx context.Context, tx *database.Tx, c *Checkpoint) error {
	stamp := newStamp()
	// Where Claim takes no lock, the database may have gone back since.
	result, err := tx.ExecContext(ctx, `UPDATE gormproj_checkpoints SET position = $1, stamp = $2, stopped = $3, reason = $4, mark = $5, stream_end = $6
		WHERE projection = $7 AND lane = $8 AND part = $9 AND stamp = $10 AND `+r.db.Syntax.HasTip(11)+`
		AND (stream_end IS NOT NULL OR $1 <= (SELECT h.position FROM gormproj_log_head h))`,
		c.Position, stamp, string(c.Stopped), Text(c.Reason), c.Mark, c.End, r.name, string(c.Lane), c.Part, c.Stamp, c.tip.Position, c.tip.ID)
	if err != nil {
		return fmt.Errorf("advance the checkpoint: %w", err)
	}
	if rows, err := result.RowsAffected(); err != nil || rows != 1 {
		return errors.Join(ErrOvertaken, err)
	}
	c.Stamp = stamp
	return nil
}

// Erase deletes all the records of a stored projection.
func Erase(ctx context.Context, tx *database.Tx, name string) error {
	if err := EraseProgress(ctx, tx, name); err != nil {
		return err
	}
	return deleteRows(ctx, tx, name, "gormproj_heartbeats WHERE projection", "gormproj_builds WHERE projection", "gormproj_renames WHERE projection")
}

// EraseProgress deletes those that describe its models, so that its next start is like a first one.
func EraseProgress(ctx context.Context, tx *database.Tx, name string) error {
	return deleteRows(ctx, tx, name, "gormproj_controls WHERE name", "gormproj_checkpoints WHERE projection", "gormproj_dead_letters WHERE projection")
}

func deleteRows(ctx context.Context, tx *database.Tx, name string, selections ...string) error {
	for _, rows := range selections {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+rows+" = $1", name); err != nil {
			return err
		}
	}
	return nil
}

// Controls returns those of all stored projections, by name.
func Controls(ctx context.Context, q dialect.Querier) (map[string]*Control, error) {
	return readByName[Control](ctx, q, "SELECT name, state FROM gormproj_controls")
}

// readByName runs a query for names and their records as JSON.
func readByName[T any](ctx context.Context, q dialect.Querier, query string) (map[string]*T, error) {
	var name string
	var stored []byte
	all := map[string]*T{}
	err := dialect.Each(ctx, q, query, nil, []any{&name, &stored}, func() error {
		all[name] = new(T)
		return json.Unmarshal(stored, all[name])
	})
	return all, err
}
