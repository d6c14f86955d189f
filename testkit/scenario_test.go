package testkit_test

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

func onPostgres(t *testing.T) *gorm.DB {
	return testkit.Postgres(t, postgres.Open, os.Getenv("GORMPROJ_TEST_DSN"))
}

func eachDatabase(t *testing.T, test func(*testing.T, *gorm.DB)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, testkit.SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, onPostgres(t)) })
}

func TestGivenIsAReplayAndWhenIsLive(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		var replays []bool
		var live, mailed []int
		testkit.For[Balance](t,
			gormproj.Entity[Balance]("balances",
				gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
				gormproj.Listen(func(_ Deposited, d gormproj.Delivery) { replays = append(replays, d.Replay) }),
				gormproj.Listen(func(e Deposited) { live = append(live, e.Amount) }, gormproj.IgnoreOnReplay()),
			),
			gormproj.Effects("mail", gormproj.Listen(func(e Deposited) { mailed = append(mailed, e.Amount) })),
		).On(db).
			Given(Deposited{"a", 1}).Given(&Deposited{"a", 2}).
			When(Deposited{"a", 4}).
			Then("a", Balance{"a", 7})

		// The replay check has run too, and must have added to none of these.
		if !slices.Equal(replays, []bool{true, true, false}) || !slices.Equal(live, []int{4}) || !slices.Equal(mailed, []int{4}) {
			t.Errorf("replay flags %v, live-only listener saw %v, effects saw %v", replays, live, mailed)
		}
	})
}

type Credit interface{ Value() int }

type Interest struct {
	Account string `proj:"aggregateId"`
}

func (e Deposited) Value() int { return e.Amount }
func (Interest) Value() int    { return 1 }

var credits = gormproj.Entity[Balance]("credits", gormproj.On(func(e Credit, b *Balance) { b.Total += e.Value() }))

func TestEventTypesMayFirstAppearInAnyStep(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		listenedTo := 0
		counter := gormproj.Effects("counter", gormproj.Listen(func(any) { listenedTo++ }, gormproj.IgnoreOnReplay()))
		testkit.For[Balance](t, credits, counter).On(db).
			ThenAbsent("a").
			When(Deposited{"a", 10}).Then("a", Balance{"a", 10}).
			When(Interest{"a"}, Audited{"a"}).Then("a", Balance{"a", 11})
		if listenedTo != 3 {
			t.Errorf("heard %d events live, want 3", listenedTo)
		}
	})
}

func TestThenNeedsNoWhen(t *testing.T) {
	t.Parallel()
	testkit.For[Balance](t, balances).Given(Deposited{"a", 1}).Then("a", Balance{"a", 1})
	testkit.For[Balance](t, balances).Given(Deposited{"a", -1}).ThenError(ErrNegative).ThenAbsent("a")
}

func TestAPanicIsAHalt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		testkit.For[struct{}](t, gormproj.Effects("e", gormproj.Listen(func(Closed) { panic("oops") }))).On(db).
			When(Closed{"a"}).ThenError(gormproj.ErrHalted)
	})
}

func TestAScenarioGoesOnAfterExpectedDeadLetters(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		downstream := gormproj.InMemory[Visit]("visits", gormproj.On(func(Balance, *Visit) {}))
		testkit.For[Balance](t, parking, downstream).On(db).
			Given(Deposited{"a", 1}).
			When(Deposited{"a", -1}, Deposited{"b", 0}).
			ThenError(ErrNegative).ThenError(errors.New("zero deposit")).
			When(Deposited{"a", 2}, Deposited{"c", 4}, Audited{"a"}). // the first only waits, and the last restarts the engine
			Then("a", Balance{"a", 1}).Then("c", Balance{"c", 4})
	})
}

func TestAnEventThatIsNotSentIsNoMissingUpstream(t *testing.T) {
	t.Parallel()
	type (
		transferred struct{ ID, Target string }
		listed      struct {
			SKU string `gorm:"primaryKey"`
		}
		delisted listed
	)
	testkit.For[struct{}](t, gormproj.Effects("e", gormproj.Listen(func(transferred) {}), gormproj.Listen(func(Closed) {}))).
		When(Closed{"a"})
	catalogue := gormproj.Effects("e", gormproj.Listen(func(listed) {}), gormproj.Listen(func(delisted) {}))
	testkit.For[struct{}](t, catalogue).When(listed{"a"})
	testkit.For[struct{}](t, catalogue).Events(gormproj.Event[listed]("l"), gormproj.Event[delisted]("d")).When(Closed{"a"})
}

func TestEventsKeepTheirGivenNames(t *testing.T) {
	t.Parallel()
	var name string
	testkit.For[struct{}](t, gormproj.Effects("e", gormproj.Listen(func(_ Closed, d gormproj.Delivery) { name = d.Name }))).
		Events(gormproj.Event[Closed]("bank.closed")).
		When(Closed{"a"})
	if name != "bank.closed" {
		t.Errorf("name = %q", name)
	}
}

func TestTimeAndMetadataApplyToWhatFollows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		precise := time.Date(2024, 5, 1, 12, 0, 0, 123456789, time.FixedZone("", 3600))
		testkit.For[Visit](t, visits).On(db).
			Given(Deposited{Account: "a"}).
			At(precise).WithMetadata(gormproj.Metadata{"clerk": "Ada"}).
			Given(Deposited{Account: "b"}).
			WithMetadata(nil).
			When(Deposited{Account: "c"}).
			Then("a", Visit{ID: "a", Time: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}).
			Then("b", Visit{ID: "b", Time: precise, Clerk: "Ada"}).
			Then("c", Visit{ID: "c", Time: precise})
	})
}

func TestTheReplayCheckSparesWhatMayDiffer(t *testing.T) {
	add := func(e Deposited, b *Balance) { b.Total += e.Amount }
	t.Run("live-only event", func(t *testing.T) {
		t.Parallel()
		testkit.For[Balance](t, balances).WhenPublished(Deposited{"a", 1}).Then("a", Balance{"a", 1})
	})
	t.Run("live-only listener", func(t *testing.T) {
		t.Parallel()
		testkit.For[Balance](t, gormproj.Entity[Balance]("b", gormproj.On(add, gormproj.IgnoreOnRebuild()))).
			Given(Deposited{"a", 1}).When(Deposited{"a", 2}).Then("a", Balance{"a", 2})
	})
	t.Run("listener that takes the transaction", func(t *testing.T) {
		t.Parallel()
		runs := 0
		testkit.For[Balance](t, gormproj.Entity[Balance]("b", gormproj.Listen(func(e Deposited, b *Balance, _ *gorm.DB) {
			runs++
			add(e, b)
		}))).When(Deposited{"a", 2}).Then("a", Balance{"a", 2})
		if runs != 1 {
			t.Errorf("the listener ran %d times", runs)
		}
	})
}

func TestPostgresGivesEachTestASchemaAndDropsIt(t *testing.T) {
	t.Parallel()
	observer := onPostgres(t)
	var schema string
	t.Run("owner", func(t *testing.T) {
		db := onPostgres(t)
		testkit.For[Balance](t, balances).On(db).When(Deposited{"a", 1})
		if !db.Migrator().HasTable(&Balance{}) || observer.Migrator().HasTable(&Balance{}) {
			t.Error("the table should be in this test's schema alone")
		}
		db.Raw("SELECT current_schema()").Scan(&schema)
	})
	var left int64
	err := observer.Table("pg_namespace").Where("nspname = ?", schema).Count(&left).Error
	if err != nil || schema == "" || left != 0 {
		t.Errorf("schema %q: %d left, error %v", schema, left, err)
	}
}
