package reading_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestTransactRunsOnceUnlessItMeetsContention(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d)
		runs := 0
		run := func(then func(tx *gorm.DB) error) error {
			return gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
				runs++
				testapp.Must(t, gormproj.Append(tx, Noted{"a", fmt.Sprint(runs)}))
				return then(tx)
			})
		}
		testapp.Must(t, run(func(*gorm.DB) error { return nil }))
		wantError(t, run(func(*gorm.DB) error { return errBang }), errBang)
		testapp.Mentions(t, run(func(tx *gorm.DB) error { return tx.Exec("SELECT * FROM absent").Error }), "absent")
		testapp.Mentions(t, run(func(tx *gorm.DB) error { return gormproj.Transact(tx, nil) }), "outermost")
		testapp.Equal(t, runs, 4)
		p.wantEvents(gormproj.EventQuery{}, Noted{"a", "1"})
	})
}

// onSnapshots returns a process whose transactions read before they lock.
func onSnapshots(t *testing.T, d dbtest.Database) process {
	if d.Name == "postgres" {
		d = d.With("default_transaction_isolation", "serializable")
	}
	d.DSN = strings.Replace(d.DSN, "_txlock=immediate", "_txlock=deferred", 1)
	return idle(t, d, entity.pages(gormproj.Lockable()))
}

func TestTransactRunsAgainAfterAConflictUntilItsContextEnds(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		rival := idle(t, d, entity.pages(gormproj.Lockable())).canLock()
		p := onSnapshots(t, d)
		ctx, cancel := context.WithCancel(p.ctx)
		defer cancel()
		runs := 0
		command := func(tx *gorm.DB) error {
			runs++
			testapp.Must(t, tx.Table("gormproj_log_head").Count(new(int64)).Error)
			if runs != 3 {
				testapp.Must(t, gormproj.Append(rival.DB, Noted{"a", "-"}))
			}
			err := p.appendNextLetter(tx)
			if runs == 5 {
				cancel()
			}
			return err
		}
		testapp.Must(t, gormproj.Transact(p.DB.WithContext(ctx), command))
		rival.wantLatest("a", "--c")
		wantError(t, gormproj.Transact(p.DB.WithContext(ctx), command), context.Canceled)
		rival.wantLatest("a", "--c--")
	})
}

func TestTransactRunsAgainAfterADeadlock(t *testing.T) {
	p := idle(t, onPostgres(t).With("deadlock_timeout", "20ms"), entity.pages(gormproj.Lockable())).canLock()
	var firstLocks sync.WaitGroup
	var runs atomic.Int64
	var group errgroup.Group
	firstLocks.Add(2)
	for first, second := range map[string]string{"a": "b", "b": "a"} {
		hasFirst := sync.OnceFunc(firstLocks.Done)
		group.Go(func() error {
			return gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
				runs.Add(1)
				_, _, err := p.pages.Lock(tx, first)
				hasFirst()
				if err != nil {
					return err
				}
				firstLocks.Wait()
				return gormproj.Append(tx, Noted{second, first})
			})
		})
	}
	testapp.Must(t, group.Wait())
	testapp.Equal(t, runs.Load() > 2, true)
	p.wantLatest("a", "b")
	p.wantLatest("b", "a")
}

func TestTransactDoesNotRepeatACommitWhoseOutcomeIsUnknown(t *testing.T) {
	p := idle(t, onPostgres(t))
	exec(t, p.DB, "CREATE TABLE orders (n int)",
		"CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(60); RETURN NULL; END'",
		"CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hang_up()")
	runs := 0
	err := gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) error {
		runs++
		exec(t, tx, "INSERT INTO orders VALUES (1)")
		return nil
	})
	testapp.Mentions(t, err)
	testapp.Equal(t, runs, 1)
}
