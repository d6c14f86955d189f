package recovery_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type report struct {
	ID                string `gorm:"primaryKey"`
	Deposits, Balance int
}

// reports is at the same Version with or without its upstream.
func reports(withUpstream bool) []gormproj.Projection {
	opts := []gormproj.Option{gormproj.On(func(_ deposited, r *report) { r.Deposits++ })}
	if withUpstream {
		opts = append(opts, gormproj.On(func(b balance, r *report) { r.Balance = b.Total }))
	}
	return []gormproj.Projection{balances(gormproj.PublishState()), gormproj.Entity[report]("reports", opts...)}
}

func TestADeployThatAddsAnUpstreamConvergesThoughAnOldProcessRestarts(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.Start(t, d.Open(t), impatient, reports(false)...)
		old.Deliver(deposited{"a", 5})
		current := testapp.Start(t, d.Open(t), impatient, reports(true)...)
		old.MustStop()
		current.MustSync()

		old = testapp.Start(t, d.Open(t), impatient, reports(false)...)
		old.MustSync()
		testapp.Want(old, "a", report{"a", 1, 5}) // it has waited
		old.MustStop()

		current.Deliver(deposited{"a", 2})
		testapp.Want(current, "a", report{"a", 2, 7})
	})
}

func TestAProcessThatStandsByTakesOverFromAVersionThatIsGone(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		old := testapp.Start(t, d.Open(t), impatient, balances())
		next := testapp.Start(t, d.Open(t), impatient, balances(gormproj.Version(2)))
		next.Deliver(deposits(1)...)
		next.MustStop()
		old.Append(deposits(1)...)
		testapp.Until(t, "the rows are the old version's again", func() bool { return old.StatusOf("balances").Version == 1 })
		awaitLive(t, old, "balances")
	})
}
