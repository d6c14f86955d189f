// Package format_test opens what released versions have stored.
//
// The dumps in testdata never change, nor does the meaning of the app that made them.
package format_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
)

func TestMain(m *testing.M) {
	if os.Getenv(fatalStatement) != "" {
		upgradeUntilKilled()
	}
	dbtest.Main(m)
}

// current is this release's format.
const current = 3

type Deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int64
}

var config = gormproj.Config{BatchSize: 1, Events: []gormproj.EventType{
	gormproj.Event[Deposited]("bank.Deposited"),
	gormproj.Event[Listed]("market.Listed"), gormproj.Event[Ordered]("market.Ordered"), gormproj.Event[Cancelled]("market.Cancelled"),
	gormproj.Event[Enrolled]("club.Enrolled"), gormproj.Event[Paid]("club.Paid"), gormproj.Event[Visited]("club.Visited"),
}}

// Account has children, and is being rebuilt in the dumps.
type Account struct {
	ID      string
	Balance int64
	Opened  time.Time
	Lines   []Line
}

type Line struct {
	AccountID string `gorm:"primaryKey"`
	Number    int    `gorm:"primaryKey;autoIncrement:false"`
	Amount    int64
}

// Trail is a partitioned document, with a parked key in the dumps.
type Trail struct {
	ID      string
	Tenant  string `proj:"index"`
	Amounts []int64
}

// Total is downstream of Trail, and so has copies of it.
type Total struct {
	ID          string
	States, Sum int64
}

const poisoned = 5 // the position at which the code that wrote the dumps failed

// code is the app's projections. With only a base, it is the code that opens the dumps.
type code struct {
	base    int64 // the position after which the bank's events begin, and from which the others here count
	old     bool  // accounts has Version 1, and counts double
	broken  bool  // trails fails at the poisoned position
	barrier int64 // where the rebuild of accounts fails
	// folded gathers the positions that accounts folds.
	folded func(position int64)
}

func (c code) projections() []gormproj.Projection {
	version, factor := 2, int64(1)
	if c.old {
		version, factor = 1, 2
	}
	return []gormproj.Projection{
		gormproj.Entity[Account]("accounts", gormproj.Shared(), gormproj.Version(version), gormproj.Listen(func(_ context.Context, e Deposited, a *Account, d gormproj.Delivery) error {
			if d.Position-c.base == c.barrier {
				return errors.New("at the barrier")
			} else if c.folded != nil {
				c.folded(d.Position - c.base)
			}
			if a.Opened.IsZero() {
				a.Opened = d.Time
			}
			a.Balance, a.Lines = a.Balance+factor*e.Amount, append(a.Lines, Line{Number: len(a.Lines) + 1, Amount: e.Amount})
			return nil
		})),
		gormproj.JSON[Trail]("trails", gormproj.Shared(), gormproj.Partitions(2), gormproj.OnError(gormproj.Park), gormproj.PublishState(),
			gormproj.Listen(func(e Deposited, t *Trail, d gormproj.Delivery, md gormproj.Metadata) error {
				if c.broken && d.Position-c.base == poisoned {
					return errors.New("poisoned")
				}
				t.Tenant, t.Amounts = fmt.Sprint(md["tenant"]), append(t.Amounts, e.Amount)
				return nil
			})),
		gormproj.Entity[Total]("totals", gormproj.Shared(), gormproj.Global(), gormproj.On(func(t Trail, total *Total) {
			total.States, total.Sum = total.States+1, total.Sum+t.Amounts[len(t.Amounts)-1]
		})),
	}
}

var (
	owners = []string{"a-1", "žluť", `o'b"%`}
	epoch  = time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC)
)

// nth is the event at a position.
func nth(position int) Deposited { return Deposited{owners[(position-1)%3], int64(position)} }
