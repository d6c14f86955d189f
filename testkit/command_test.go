package testkit_test

import (
	"errors"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

func appending(events ...any) func(*gorm.DB) error {
	return func(tx *gorm.DB) error { return gormproj.Append(tx, events...) }
}

func TestACommandDecidesOnALockedModelInEveryStore(t *testing.T) {
	for name, store := range stores[Balance]() {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *gorm.DB) {
				s := testkit.For[Balance](t, store("balances", gormproj.Lockable(),
					gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
					gormproj.On(func(e Withdrawn, b *Balance) { b.Total -= e.Amount }),
				)).On(db)
				withdraw := func(tx *gorm.DB) error { return Withdraw(tx, testkit.Repository[Balance](s), "a", 2) }
				s.Given(Deposited{"a", 3}).
					WhenDo(withdraw).ThenEvents(Withdrawn{"a", 2}).Then("a", Balance{"a", 1}).
					WhenDo(withdraw).ThenError(ErrOverdrawn).ThenEvents().
					When(Audited{"a"}, Deposited{"a", 1}). // a new event type restarts the engine
					WhenDo(withdraw).Then("a", Balance{"a", 0}).ThenEvents(&Withdrawn{"a", 2})
			})
		})
	}
}

func TestThenEventsHasOnlyWhatTheCommandCommitted(t *testing.T) {
	t.Parallel()
	audit := gormproj.Effects("audit", gormproj.Listen(func(e Deposited, tx *gorm.DB) error {
		return gormproj.Append(tx, Audited{e.Account})
	}, gormproj.IgnoreOnRebuild()))
	testkit.For[Balance](t, balances, audit).Events(gormproj.Event[Audited]("audited")).
		WhenDo(func(tx *gorm.DB) error {
			return errors.Join(gormproj.Append(tx, Deposited{"a", 1}, Audited{"b"}), gormproj.Publish(tx, Audited{"c"}))
		}).
		ThenEvents(Deposited{"a", 1}, Audited{"b"}).
		WhenDo(func(tx *gorm.DB) error { return errors.Join(gormproj.Append(tx, Closed{"a"}), ErrOverdrawn) }).
		ThenError(ErrOverdrawn).ThenEvents().Then("a", Balance{"a", 1}).
		WhenDo(appending(Deposited{"a", -1})).ThenError(ErrNegative).ThenEvents(Deposited{"a", -1})
}

func TestACommandHasTheScenariosTimeAndMetadata(t *testing.T) {
	t.Parallel()
	noon := time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)
	testkit.For[Visit](t, visits).At(noon).WithMetadata(gormproj.Metadata{"clerk": "Ada"}).
		WhenDo(appending(Deposited{"a", 1})).
		Then("a", Visit{"a", noon, "Ada"})
}

func TestRepositoryReachesAnyModelOnceGivenIsApplied(t *testing.T) {
	t.Parallel()
	s := testkit.For[Visit](t, visits, balances).Given(Deposited{"a", 1})
	got, err := testkit.Repository[Balance](s).Get(t.Context(), "a")
	if err != nil || got != (Balance{"a", 1}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
