package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type projectionOverview struct {
	Name          string
	Actions, Owed []string
	Verify        *struct{ Abandoned bool }
}

func overviewOf(t *testing.T, h http.Handler, name string) projectionOverview {
	t.Helper()
	all := get[struct{ Projections []projectionOverview }](t, h, "status").Projections
	return all[slices.IndexFunc(all, func(p projectionOverview) bool { return p.Name == name })]
}

func TestARepairThatADownstreamHasYetToFollowIsShown(t *testing.T) {
	d := dbtest.SQLite(t)
	app, _ := startRegions(t, d.Open(t))
	app.MustStop()
	upstreamOnly := testapp.New(t, d.Open(t), gormproj.Config{}, regionProjections()[:1]...)
	testapp.Must(t, upstreamOnly.RebuildKey(testapp.Context(t), "districts", 1))
	testapp.Equal(t, overviewOf(t, inspectable(upstreamOnly), "regions").Owed, []string{`the work that follows from a repair of "districts"`})
	wantCommand(t, commandLine(upstreamOnly), 4, "status regions", `regions: it owes the work that follows from a repair of "districts"`)

	next := testapp.Start(t, d.Open(t), gormproj.Config{}, regionProjections()...)
	next.MustSync()
	testapp.Equal(t, overviewOf(t, inspectable(next), "regions").Owed, []string(nil))
}

func TestAVerificationIsAbandonedOnlyOnceItsProcessHasGone(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for heartbeats")
	}
	t.Parallel()
	d := dbtest.Postgres(t)
	verifier := startBank(t, d.Open(t), gormproj.Park)
	verifier.Deliver(paid{"a", 1, ""}, paid{"a", 1, ""})
	verifier.MustStop()
	watcher := startBank(t, d.Open(t), gormproj.Park)
	verifier.holding.Store(true)
	ended := make(chan error)
	go func() {
		_, err := verifier.Verify(testapp.Context(t), "balances")
		ended <- err
	}()
	testapp.Receive(t, verifier.held)

	beats := map[int64]bool{}
	testapp.Until(t, "it has outlasted its first heartbeats", func() bool {
		var expires int64
		testapp.Must(t, watcher.DB.Raw("SELECT coalesce(max(expires_us), 0) FROM gormproj_heartbeats WHERE process LIKE '% verify'").Scan(&expires).Error)
		beats[expires] = true
		return len(beats) > 2
	})
	testapp.Equal(t, overviewOf(t, watcher.handler(), "balances").Verify.Abandoned, false)

	// Without its pool it can neither end its lane nor renew its heartbeat, as if it had been killed.
	pool, err := verifier.DB.DB()
	testapp.Must(t, err)
	testapp.Must(t, pool.Close())
	close(verifier.release)
	testapp.Mentions(t, testapp.Receive(t, ended), "closed")
	testapp.Until(t, "it is abandoned", func() bool { return overviewOf(t, watcher.handler(), "balances").Verify.Abandoned })
	mustPost(t, watcher.handler(), "verify?projection=balances")
	testapp.Equal(t, overviewOf(t, watcher.handler(), "balances").Verify == nil, true)
}

func TestRetryAllOfACauseFinishesAfterAnInterruption(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var fixed atomic.Bool
		first, interrupt := context.WithCancel(testapp.Context(t))
		defer interrupt()
		app := testapp.Start(t, d.Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[balance]("balances", gormproj.OnError(gormproj.Park),
			gormproj.Listen(func(ctx context.Context, e paid, b *balance) error {
				if b.Total += e.Amount; e.Memo != "" && !fixed.Load() {
					return fmt.Errorf("bad %s", e.Memo)
				}
				if b.Total == 3 {
					interrupt()
				}
				return ctx.Err()
			})))
		app.Deliver(slices.Concat([]any{paid{"a", 1, "card"}}, slices.Repeat([]any{paid{"a", 1, ""}}, 5), []any{paid{"b", 10, "card"}, paid{"c", 10, "pin"}, paid{"c", 10, ""}})...)
		h := inspectable(app)
		type (
			counts struct{ Letters, Total int }
			causes struct{ Causes []gormproj.DeadLetterCause }
		)
		card := get[causes](t, h, "causes", "projection", "balances").Causes[0].Cause
		testapp.Equal(t, get[counts](t, h, "retriable", "projection", "balances", "cause", card), counts{7, 2})

		fixed.Store(true)
		_, err := app.RetryAll(first, "balances", gormproj.DeadLetterQuery{Cause: card}, nil)
		testapp.Mentions(t, err, "canceled")
		left := get[causes](t, h, "causes", "projection", "balances").Causes
		unfinished := left[slices.IndexFunc(left, func(c gormproj.DeadLetterCause) bool { return strings.Contains(c.Cause, "has not finished") })]
		testapp.Equal(t, get[lettersPage](t, h, "dead-letters", "projection", "balances", "cause", unfinished.Cause).Letters[0].Position, 3)
		testapp.Equal(t, []int{len(left), unfinished.Letters}, []int{3, 1})

		var reported []gormproj.RetryProgress
		_, err = app.RetryAll(testapp.Context(t), "balances", gormproj.DeadLetterQuery{Cause: card}, func(p gormproj.RetryProgress) { reported = append(reported, p) })
		testapp.Must(t, err)
		testapp.Equal(t, fmt.Sprint(reported), "[{2 0 0} {2 1 0} {2 2 0}]")
		testapp.Want(app, "a", balance{"a", 6})
		wantCommand(t, commandLine(app), 0, "retry-all balances", "Applied 2 of 2 letters")
	})
}
