package testkit_test

// docs/testing.md quotes this file.

import (
	"context"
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

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int
}

type Closed struct {
	Account string `proj:"aggregateId"`
}

type Balance struct {
	ID    string `gorm:"primaryKey"`
	Total int
}

var ErrNegative = errors.New("negative deposit")

var balances = gormproj.Entity[Balance]("balances",
	gormproj.Listen(func(e Deposited, b *Balance) error {
		b.Total += e.Amount
		if e.Amount < 0 {
			return ErrNegative
		}
		return nil
	}),
	gormproj.On(func(Closed, *Balance) {}, gormproj.Delete()),
)

func TestBalance(t *testing.T) {
	t.Parallel()
	testkit.For[Balance](t, balances).
		Given(Deposited{Account: "a-1", Amount: 100}).
		When(Deposited{Account: "a-1", Amount: 20}).
		Then("a-1", Balance{ID: "a-1", Total: 120}).
		When(Closed{Account: "a-1"}).
		ThenAbsent("a-1")
}

func TestNegativeDeposit(t *testing.T) {
	testkit.For[Balance](t, balances).
		Given(Deposited{Account: "a-1", Amount: 100}).
		When(Deposited{Account: "a-1", Amount: -1}).
		ThenError(ErrNegative).
		Then("a-1", Balance{ID: "a-1", Total: 100})
}

func TestBalanceOnPostgres(t *testing.T) {
	db := testkit.Postgres(t, postgres.Open, os.Getenv("GORMPROJ_TEST_DSN"))
	testkit.For[Balance](t, balances).On(db).
		When(Deposited{Account: "a-1", Amount: 20}).
		Then("a-1", Balance{ID: "a-1", Total: 20})
}

type Visit struct {
	ID    string `gorm:"primaryKey"`
	Time  time.Time
	Clerk string
}

var visits = gormproj.Entity[Visit]("visits",
	gormproj.Listen(func(_ Deposited, v *Visit, d gormproj.Delivery, md gormproj.Metadata) {
		v.Time = d.Time
		v.Clerk, _ = md["clerk"].(string)
	}),
)

func TestLastVisit(t *testing.T) {
	noon := time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)
	testkit.For[Visit](t, visits).
		At(noon).WithMetadata(gormproj.Metadata{"clerk": "Ada"}).
		When(Deposited{Account: "a-1", Amount: 20}).
		Then("a-1", Visit{ID: "a-1", Time: noon, Clerk: "Ada"})
}

type Audited struct{ Account string }

func NewAuditor(repo *gormproj.Repository[Balance], report func(Balance)) gormproj.Projection {
	return gormproj.Effects("auditor", gormproj.Listen(func(ctx context.Context, e Audited) error {
		balance, err := repo.Get(ctx, e.Account)
		if err == nil {
			report(balance)
		}
		return err
	}))
}

func TestAuditor(t *testing.T) {
	var reports []Balance
	testkit.For[struct{}](t, balances).
		Inject(func(e *gormproj.Engine) gormproj.Projection {
			return NewAuditor(gormproj.NewRepository[Balance](e), func(b Balance) { reports = append(reports, b) })
		}).
		Given(Deposited{Account: "a-1", Amount: 100}).
		When(Audited{Account: "a-1"})

	if want := []Balance{{ID: "a-1", Total: 100}}; !slices.Equal(reports, want) {
		t.Errorf("reports = %v, want %v", reports, want)
	}
}

type Withdrawn struct {
	Account string `proj:"aggregateId"`
	Amount  int
}

var ErrOverdrawn = errors.New("overdrawn")

var lockableBalances = gormproj.Entity[Balance]("balances", gormproj.Lockable(),
	gormproj.On(func(e Deposited, b *Balance) { b.Total += e.Amount }),
	gormproj.On(func(e Withdrawn, b *Balance) { b.Total -= e.Amount }),
)

func Withdraw(tx *gorm.DB, funds *gormproj.Repository[Balance], account string, amount int) error {
	balance, _, err := funds.Lock(tx, account)
	if err != nil {
		return err
	}
	if balance.Total < amount {
		return ErrOverdrawn
	}
	return gormproj.Append(tx, Withdrawn{Account: account, Amount: amount})
}

func TestWithdraw(t *testing.T) {
	s := testkit.For[Balance](t, lockableBalances).Given(Deposited{Account: "a-1", Amount: 100})
	withdraw := func(tx *gorm.DB) error { return Withdraw(tx, testkit.Repository[Balance](s), "a-1", 60) }

	s.WhenDo(withdraw).ThenEvents(Withdrawn{Account: "a-1", Amount: 60})
	s.WhenDo(withdraw).ThenError(ErrOverdrawn).Then("a-1", Balance{ID: "a-1", Total: 40})
}
