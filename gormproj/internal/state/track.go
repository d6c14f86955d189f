package state

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/layout"
)

// TrackedStore is the Version.Store of a tracked table.
const TrackedStore = "table"

// Track is what all processes must agree on about a tracked table. It is stored as JSON.
type Track struct {
	// Identity has the table, its key and its tenant, which never change.
	Identity dialect.Capture `json:"identity"`
	// History is set once any build has had KeepHistory.
	History bool `json:"history,omitempty"`
	// Layouts are those of each struct that it has been tracked with.
	Layouts []*layout.Layout `json:"layouts"`
	// Stamp is the table's, from when the last intake began. It is empty before the first.
	Stamp string `json:"stamp,omitempty"`
	// Intake is nil unless one is under way.
	Intake *Intake `json:"intake,omitempty"`
	// TakenIn is the position of the last row that an intake has logged.
	TakenIn    int64      `json:"takenIn,omitempty"`
	Compaction Compaction `json:"compaction,omitzero"`
	// Retiring is set once its triggers have gone for good.
	Retiring bool `json:"retiring,omitempty"`

	// Wanted, if set, is why gormproj_reconciles asks for another intake. It is not part of the JSON.
	Wanted string `json:"-"`
}

// Intake is one pass over the table, which logs the rows that differ from the log. A reconcile is any but the first.
type Intake struct {
	// ID tells it from the next.
	ID int64 `json:"id"`
	// Cause is empty for the first.
	Cause string `json:"cause,omitempty"`
	// Swept is set once the deletions have been logged, which come first. Total is the table's size then.
	Swept bool  `json:"swept,omitempty"`
	Total int64 `json:"total,omitempty"`
	// After is the image of the last key that has been compared, Rows about how many that is, and Logged how many differed.
	After  []byte `json:"after,omitempty"`
	Rows   int64  `json:"rows,omitempty"`
	Logged int64  `json:"logged,omitempty"`
}

// Unsettled reports whether an intake is under way, or known to be due.
func (t *Track) Unsettled() bool { return t.Stamp == "" || t.Intake != nil || t.Wanted != "" }

// Compaction goes in rounds. Each removes the changes that others up to its StatesGoal have superseded, and the deletions up to where the round before it went.
type Compaction struct {
	Round int64 `json:"round,omitempty"`
	// Passed is where all readers stood at the time PassedAt, when the round began. It is the next one's goal.
	Passed   int64 `json:"passed,omitempty"`
	PassedAt int64 `json:"passedAt,omitempty"`
	// States and Deletions are how far each has come towards its goal.
	States        int64 `json:"states,omitempty"`
	StatesGoal    int64 `json:"statesGoal,omitempty"`
	Deletions     int64 `json:"deletions,omitempty"`
	DeletionsGoal int64 `json:"deletionsGoal,omitempty"`
	// Held are the positions that were kept for a dead letter.
	Held []int64 `json:"held,omitempty"`
	// Purges counts the transactions that have removed deletions. Purged is the furthest of those, and PurgedIn the latest round.
	Purges   int64 `json:"purges,omitempty"`
	Purged   int64 `json:"purged,omitempty"`
	PurgedIn int64 `json:"purgedIn,omitempty"`
}

// Finished returns the number of the last round that has ended.
func (c Compaction) Finished() int64 {
	if c.States < c.StatesGoal || c.Deletions < c.DeletionsGoal {
		return c.Round - 1
	}
	return c.Round
}

// Reading is for a reader of the log that has no stored checkpoint, and so does not hold compaction back.
type Reading struct {
	// began is the last round that had ended before it began. It cannot have seen the states that went in that.
	began, purges int64
	// reached is a position that it had passed before it last looked.
	reached int64
}

// BeginReading must come before the reader's first event.
func (c Compaction) BeginReading() *Reading { return &Reading{began: c.Finished(), purges: c.Purges} }

// Overtaken reports whether the reader may have had a row's state, and then missed its deletion. position is from before now was read.
func (r *Reading) Overtaken(now Compaction, position int64) bool {
	if now.Purges != r.purges && now.PurgedIn > r.began+1 && now.Purged > r.reached {
		return true
	}
	r.purges, r.reached = now.Purges, position
	return false
}

// ErrTrackLocked means that another transaction is changing the Track.
var ErrTrackLocked = errors.New("another process is at work on the table")

// ReadTrack returns nil if the projection is no tracked table, or has never started.
func ReadTrack(ctx context.Context, q dialect.Querier, name string) (*Track, error) {
	return readTrack(ctx, q, name, "")
}

func readTrack(ctx context.Context, q dialect.Querier, name, lock string) (*Track, error) {
	var stored []byte
	t := &Track{}
	err := dialect.One(ctx, q, "SELECT state, coalesce((SELECT cause FROM gormproj_reconciles WHERE name = $1 LIMIT 1), '') FROM gormproj_tracks WHERE projection = $2"+lock,
		[]any{event.RowName(name), name}, &stored, &t.Wanted)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the tracked table's record: %w", err)
	}
	return t, json.Unmarshal(stored, t)
}

// LockTrack is ReadTrack for one that exists, and that tx may then change. It does not wait for another transaction.
func LockTrack(ctx context.Context, tx *database.Tx, name string) (*Track, error) {
	return lockTrack(ctx, tx, name, tx.DB.Syntax.TryLock)
}

// AwaitTrack is LockTrack, but waits.
func AwaitTrack(ctx context.Context, tx *database.Tx, name string) (*Track, error) {
	return lockTrack(ctx, tx, name, tx.DB.Syntax.Lock)
}

func lockTrack(ctx context.Context, tx *database.Tx, name, lock string) (*Track, error) {
	if err := tx.Open(); err != nil {
		return nil, err
	}
	t, err := readTrack(ctx, tx, name, lock)
	if t == nil && err == nil {
		return nil, ErrTrackLocked
	}
	return t, err
}

// WriteTrack stores one that is locked, or new.
func WriteTrack(ctx context.Context, tx *database.Tx, name string, t *Track) error {
	stored, err := json.Marshal(t)
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO gormproj_tracks VALUES ($1, $2) ON CONFLICT (projection) DO UPDATE SET state = excluded.state", name, string(stored))
	}
	return err
}

// EraseTrack deletes one.
func EraseTrack(ctx context.Context, tx *database.Tx, name string) error {
	return cmp.Or(deleteRows(ctx, tx, name, "gormproj_tracks WHERE projection"), ClearWanted(ctx, tx, name))
}

// Tracks returns all, by name, without Wanted.
func Tracks(ctx context.Context, q dialect.Querier) (map[string]*Track, error) {
	return readByName[Track](ctx, q, "SELECT projection, state FROM gormproj_tracks")
}

// WantIntake sets a Track's Wanted.
func WantIntake(ctx context.Context, q dialect.Querier, name, cause string) error {
	_, err := q.ExecContext(ctx, "INSERT INTO gormproj_reconciles VALUES ($1, $2)", event.RowName(name), cause)
	return err
}

// WantIntakes does so for all that meet the test.
func WantIntakes(ctx context.Context, tx *database.Tx, cause string, test func(*Track) bool) error {
	all, err := Tracks(ctx, tx)
	for name, t := range all {
		if err == nil && test(t) {
			err = WantIntake(ctx, tx, name, cause)
		}
	}
	return err
}

// ClearWanted is for the transaction that begins an intake.
func ClearWanted(ctx context.Context, tx *database.Tx, name string) error {
	return deleteRows(ctx, tx, event.RowName(name), "gormproj_reconciles WHERE name")
}

// CollapseWanted leaves one request for an intake where there are more, as a trigger that fails adds one with each write.
func CollapseWanted(ctx context.Context, db *database.DB, name string) error {
	var cause string
	err := dialect.One(ctx, db, "SELECT cause FROM gormproj_reconciles WHERE name = $1 LIMIT 1 OFFSET 1", []any{event.RowName(name)}, &cause)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return db.Atomically(ctx, func(tx *database.Tx) error {
		return cmp.Or(ClearWanted(ctx, tx, name), WantIntake(ctx, tx, name, cause))
	})
}
