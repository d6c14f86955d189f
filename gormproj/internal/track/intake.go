package track

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/state"
)

// errOvertaken means that another goroutine or process has taken the step.
var errOvertaken = errors.New("the step was taken elsewhere")

// pace sizes a step, so that the app's writers never wait long for the lock that it holds.
type pace struct {
	rows int
	// quickest stands for what any step takes, in round trips and its commit.
	quickest time.Duration
}

const (
	stepTime             = 25 * time.Millisecond
	fewestRows, mostRows = 1, 16_000
)

func newPace() pace { return pace{rows: 64} }

func (p *pace) adjust(took time.Duration) {
	fitting := int(int64(p.rows) * int64(stepTime) / int64(max(took, time.Microsecond)))
	// A slow or distant database takes as long for few rows, so the steps shrink only so far, and grow back.
	const usualRows = 256
	switch forRows := took - p.quickest; {
	case forRows < 4*stepTime:
		fitting = max(fitting, usualRows)
	case forRows < 8*stepTime:
		fitting = max(fitting, min(p.rows, usualRows))
	}
	p.quickest = min(cmp.Or(p.quickest, took), took)
	p.rows = max(fewestRows, min(fitting, 2*p.rows, mostRows))
}

func (v *view) logged() eventlog.Table { return v.p.Env.Log.Table(*v.table.Installed, v.table.Key) }

// reading runs fn with the triggers' settings. It takes no write lock.
func reading(ctx context.Context, db *database.DB, fn func(*database.Tx) error) error {
	return db.Atomically(ctx, func(tx *database.Tx) error {
		if err := cmp.Or(dialect.Exec(ctx, tx, db.Syntax.Impatient, db.Syntax.Untimed), db.Dialect.PrepareRows(ctx, tx)); err != nil {
			return err
		}
		if err := limitSilence(ctx, tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

// claim locks the record, unless the intake has moved on since the view was taken.
func (v *view) claim(ctx context.Context, tx *database.Tx) (*state.Track, error) {
	record, err := state.LockTrack(ctx, tx, v.p.Name)
	if err != nil {
		return nil, err
	}
	now, was := record.Intake, v.record.Intake
	if now == nil || now.ID != was.ID || now.Swept != was.Swept || !bytes.Equal(now.After, was.After) {
		return nil, errOvertaken
	}
	return record, nil
}

// advance runs one step of the intake, and stores what that leaves in the record. log returns as Table.TakeIn does.
func (v *view) advance(ctx context.Context, log func(*database.Tx) (logged, head int64, err error), then func(*state.Track)) (took time.Duration, err error) {
	db := v.p.Env.DB
	var began time.Time
	err = reading(ctx, db, func(tx *database.Tx) error {
		record, err := v.claim(ctx, tx)
		if err != nil {
			return err
		}
		began = time.Now()
		logged, head, err := log(tx)
		if err != nil {
			return fmt.Errorf("take in the rows of table %s: %w", v.p.Plan.Capture.Table, err)
		}
		record.Intake.Logged += logged
		if logged > 0 {
			record.TakenIn = head
		}
		then(record)
		return state.WriteTrack(ctx, tx, v.p.Name, record)
	})
	return time.Since(began), err
}

// drain empties the outbox of what was logged before the intake began, which may not be the rows' present states.
func (v *view) drain(ctx context.Context) error {
	_, err := v.p.Env.Log.Drain(ctx)
	return err
}

// mostVanished bounds the memory of a sweep.
const mostVanished = 200_000

// sweep logs the deletions of the rows that only the log has.
func (v *view) sweep(ctx context.Context, pace *pace) error {
	if err := v.drain(ctx); err != nil {
		return err
	}
	total, vanished, err := v.findVanished(ctx)
	complete := len(vanished) < mostVanished
	for done := false; !done && err == nil; {
		some := vanished[:min(len(vanished), pace.rows)]
		vanished = vanished[len(some):]
		done = len(vanished) == 0
		var took time.Duration
		took, err = v.advance(ctx, func(tx *database.Tx) (logged, head int64, err error) {
			if len(some) == 0 {
				return 0, 0, nil
			}
			return v.logged().LogDeletions(ctx, tx, some)
		}, func(record *state.Track) { record.Intake.Swept, record.Intake.Total = done && complete, total })
		pace.adjust(took)
	}
	*pace = newPace()
	return err
}

func (v *view) findVanished(ctx context.Context) (total int64, vanished []int64, err error) {
	db, c := v.p.Env.DB, v.p.Plan.Capture
	err = reading(ctx, db, func(tx *database.Tx) (err error) {
		if !db.Dialect.OneWriter() { // which spares other processes the same work
			_, err = v.claim(ctx, tx)
		}
		if err == nil {
			err = checkKeys(ctx, tx, v.logged(), c.Table)
		}
		if err == nil {
			total, err = v.logged().Count(ctx, tx)
		}
		if err == nil {
			vanished, err = v.logged().Vanished(ctx, tx, mostVanished)
		}
		return err
	})
	return total, vanished, err
}

func checkKeys(ctx context.Context, tx *database.Tx, table eventlog.Table, name string) error {
	has, err := table.HasNullKey(ctx, tx)
	if has {
		return obstacle("table %s has rows with a null in their key: give them a key, or delete them", name)
	}
	return err
}

// takeIn logs those of the next rows that differ.
func (v *view) takeIn(ctx context.Context, pace *pace) error {
	if err := v.drain(ctx); err != nil {
		return err
	}
	table, intake, rows := v.logged(), v.record.Intake, pace.rows
	var next eventlog.Range
	differs, began := true, time.Now()
	err := reading(ctx, v.p.Env.DB, func(tx *database.Tx) (err error) {
		next, err = table.Next(ctx, tx, string(intake.After), rows)
		if err == nil && intake.Logged < intake.Rows/2 { // few differ, and looking needs no lock
			differs, err = table.Differs(ctx, tx, next)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read table %s: %w", v.p.Plan.Capture.Table, err)
	}
	looking, logged := time.Since(began), int64(0)
	took, err := v.advance(ctx, func(tx *database.Tx) (int64, int64, error) {
		if !differs {
			return 0, 0, nil
		}
		if intake.Cause == "" {
			return table.TakeIn(ctx, tx, next, eventlog.Existing)
		}
		return table.TakeIn(ctx, tx, next, eventlog.TakenIn)
	}, func(record *state.Track) {
		logged, record.Intake.After, record.Intake.Rows = record.Intake.Logged, []byte(next.Through), intake.Rows+int64(rows)
		if next.Through == "" {
			record.Intake = nil
		}
	})
	if err != nil {
		return err
	}
	if !differs {
		// That is about what logging them would take, should the next rows differ. Being a guess, it never makes the steps tiny.
		took = min(4*looking, 3*stepTime)
	}
	pace.adjust(took)
	if next.Through == "" {
		v.p.Logger.InfoContext(ctx, "table taken in", "logged", logged)
	}
	return nil
}
