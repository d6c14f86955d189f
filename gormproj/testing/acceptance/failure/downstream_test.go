package failure_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// audience records the states that an effect is given.
type audience struct {
	mu     sync.Mutex
	states []string
}

func (a *audience) hear(account Account) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.states = append(a.states, account.Trail)
}

func (a *audience) want(t *testing.T, states string) {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	testapp.Equal(t, strings.Join(a.states, " "), states)
}

// eachAudience runs test with each kind of downstream whose rebuilds leave a listener out.
func eachAudience(t *testing.T, test func(*testing.T, dbtest.Database, *audience, gormproj.Definition)) {
	t.Parallel()
	for kind, define := range map[string]func(*audience) gormproj.Definition{
		"effects": func(a *audience) gormproj.Definition { return gormproj.Effects("audience", gormproj.Listen(a.hear)) },
		"live-only": func(a *audience) gormproj.Definition {
			return gormproj.Entity[History]("audience", gormproj.On(func(Account, *History) {}), gormproj.Listen(a.hear, gormproj.IgnoreOnRebuild()))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				a := &audience{}
				test(t, d, a, define(a))
			})
		})
	}
}

func TestParkedStatesReachAnEffectAfterTheUpstreamIsRebuilt(t *testing.T) {
	eachAudience(t, func(t *testing.T, d dbtest.Database, heard *audience, downstream gormproj.Definition) {
		bug := poisoned("2@a")
		app := start(t, d, entity.accounts(gormproj.Park, bug, gormproj.PublishState()), downstream)
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		rebuild(t, app, name) // the letters stay, and so does what they owe
		bug.heal()
		rebuild(t, app, name)
		app.Deliver(post("4", "a"))
		heard.want(t, "1 12 123 1234")
		wantLetters(t, app, "audience")
	})
}

func TestARebuildLeavesASkippedLetterThatAnEffectDownstreamIsOwed(t *testing.T) {
	eachAudience(t, func(t *testing.T, d dbtest.Database, heard *audience, downstream gormproj.Definition) {
		bug := poisoned("2@a")
		app := start(t, d, entity.accounts(gormproj.Skip, bug, gormproj.PublishState()), downstream)
		app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
		bug.heal()
		rebuild(t, app, name)
		retry(t, app, name, wantLetters(t, app, name, "2@a")[0])
		app.Deliver(post("4", "a"))
		heard.want(t, "1 13 132 1324")
	})
}

func TestALaggingDownstreamSeesOnlySavedStatesInTheirOrder(t *testing.T) {
	for _, lag := range []struct{ before, after int }{{1, 0}, {1, 1}, {2, 0}, {2, 1}, {3, 1}} {
		t.Run(fmt.Sprint(lag), func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				ctx, bug := testapp.Context(t), poisoned("2@a")
				app := start(t, d, entity.accounts(gormproj.Skip, bug, gormproj.PublishState()), histories(gormproj.Halt, poisoned()))
				for n := 1; n <= 3; n++ {
					app.Append(post(fmt.Sprint(n), "a"))
					if n == lag.before {
						app.MustSync()
						testapp.Must(t, app.Pause(ctx, "histories"))
					}
				}
				testapp.Until(t, "the upstream has caught up", func() bool { return app.StatusOf(name).Position == 3 })
				bug.heal()
				retry(t, app, name, wantLetters(t, app, name, "2@a")[0])
				want := "1;13;132;"
				if lag.after > 0 {
					app.Append(post("4", "a"))
					want += "1324;"
				}
				testapp.Must(t, app.Resume(ctx, "histories"))
				app.MustSync()
				testapp.Want(app, "a", History{"a", want})
				wantLetters(t, app, "histories")
			})
		})
	}
}

type Signed struct {
	Person        string `proj:"aggregateId"`
	Account, Name string
}

func TestRedactedDataLeavesTheUpstreamStateInAnotherAggregatesLetter(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		ctx, broken := testapp.Context(t), poisoned("1@a")
		upstream := entity.accounts(gormproj.Halt, poisoned(), gormproj.PublishState(),
			gormproj.Key[Signed]("Account"), gormproj.On(func(e Signed, a *Account) { a.Trail += e.Name }))
		downstream := gormproj.Entity[History]("histories", gormproj.OnError(gormproj.Park), gormproj.Listen(func(a Account, h *History) error {
			h.States += a.Trail + ";"
			if broken.check(a.Trail[len(a.Trail)-1:], a.ID) != nil {
				return errors.New("cannot take " + a.Trail)
			}
			return nil
		}))
		app := start(t, d, upstream, downstream)
		app.Deliver(Signed{"p", "a", "secret"}, post("1", "a"))
		_, err := app.Redact(ctx, "p", func(r *gormproj.Record) error {
			r.Event = Signed{"p", "a", "x"}
			return nil
		})
		testapp.Must(t, err)
		testapp.Must(t, app.RebuildKey(ctx, name, "a"))

		var input []byte
		var text string
		testapp.Must(t, app.DB.Raw("SELECT input, error FROM gormproj_dead_letters").Row().Scan(&input, &text))
		testapp.Equal(t, strings.Contains(string(input)+text, "secret"), false)
		broken.heal()
		retry(t, app, "histories", wantLetters(t, app, "histories", "2@a")[0])
		testapp.Want(app, "a", History{"a", "x;x1;"})
	})
}

func TestAModelThatAListenerWritesDirectlyIsOnlyRebuiltWhole(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		app := start(t, d, entity.accounts(gormproj.Halt, poisoned(),
			gormproj.Listen(func(tx *gorm.DB, _ Signed) error { return tx.Exec("UPDATE accounts SET trail = trail || '!'").Error }),
			gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })))
		app.Deliver(post("1", "a"), Signed{Person: "p"})
		testapp.Mentions(t, app.RebuildKey(ctx, name, "a"), "Rebuild")
		_, err := app.Verify(ctx, name)
		wantError(t, err, errors.ErrUnsupported)
		rebuild(t, app, name)
		wantTrails(t, app, trails{"a": "1!"})
	})
}

func TestGoexitIsAFailureLikeAPanic(t *testing.T) {
	t.Parallel()
	exit := func(e Posted) {
		if e.Note == "2" {
			runtime.Goexit()
		}
	}
	for place, opts := range map[string][]gormproj.Option{
		"fold":   {byAccount, gormproj.On(func(e Posted, _ *Account) { exit(e) })},
		"effect": {byAccount, gormproj.Listen(exit)},
		"key": {gormproj.KeyFunc(func(e Posted) []string {
			exit(e)
			return e.Accounts
		})},
	} {
		t.Run(place, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				app := start(t, d, entity(name, append(opts, gormproj.OnError(gormproj.Skip), gormproj.Listen(poisoned().fold))...))
				app.Deliver(post("1", "a"), post("2", "a"), post("3", "a"))
				wantTrails(t, app, trails{"a": "13"})
				letter := letters(t, app, name)[0]
				mentions(t, letter.Error+letter.Stack, "Goexit", "downstream_test.go")
				testapp.Equal(t, letter.Attempts, 3)
				testapp.Mentions(t, app.Retry(testapp.Context(t), name, letter.ID), "Goexit") // and the caller lives
			})
		})
	}
}
