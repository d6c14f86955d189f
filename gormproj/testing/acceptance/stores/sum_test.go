package stores_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func outcome[T any](value T, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

var everything gormproj.Predicate

func TestSumMinAndMax(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		ctx := t.Context()
		for _, c := range []struct{ got, want string }{
			{outcome(gormproj.Sum[int64](ctx, repo, balance, everything)), "445"},
			{outcome(gormproj.Sum[int](ctx, repo, balance, owner.Eq("ann"))), "350"},
			{outcome(gormproj.Sum[float64](ctx, repo, balance, active.Eq(false))), "-5"},
			{outcome(gormproj.Sum[uint8](ctx, repo, tier, everything)), "9"},
			{outcome(gormproj.Sum[float64](ctx, repo, rate, everything)), "4.1"},
			{outcome(gormproj.Sum[int64](ctx, repo, balance, owner.Eq("nobody"))), "0"},
			{outcome(gormproj.Min[int64](ctx, repo, balance, everything)), "-5"},
			{outcome(gormproj.Max[int64](ctx, repo, balance, city.Eq("Oslo"))), "100"},
			{outcome(gormproj.Max[string](ctx, repo, city, everything)), "Åre"},
			{outcome(gormproj.Min[string](ctx, repo, nickname, owner.Eq("ann"))), "x"},
			{outcome(gormproj.Min[sql.NullString](ctx, repo, branch, id.In("a", "b"))), "{north true}"},
		} {
			testapp.Equal(t, c.got, c.want)
		}
		latest, err := gormproj.Max[time.Time](ctx, repo, opened, everything)
		testapp.Must(t, err)
		testapp.Equal(t, latest, day(5))

		_, err = gormproj.Max[string](ctx, repo, nickname, id.Eq("b"))
		testapp.Equal(t, errors.Is(err, gormproj.ErrNotFound), true)
		_, err = gormproj.Max[int](ctx, repo, balance, everything)
		testapp.Mentions(t, err, "Balance", "int64, not int")
		_, err = gormproj.Sum[int](ctx, repo, owner, everything)
		testapp.Mentions(t, err, "Owner", "no sum")
		_, err = gormproj.Sum[int](ctx, repo, rate, owner.Eq("nobody"))
		testapp.Mentions(t, err, "Rate", "no int")
		_, err = gormproj.Sum[int8](ctx, repo, balance, everything)
		testapp.Mentions(t, err, "445", "int8")
	})
}

func TestSumsAreExactInAnyOrder(t *testing.T) {
	type posting struct {
		ID     string
		Cents  *int64 `proj:"index"`
		Weight float64
		Amount decimal.Decimal `gorm:"type:decimal(12,2)"`
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		app := start(t, d, mirror[string, posting](s, "postings"))
		for _, p := range []posting{
			{"a", new(int64(math.MaxInt64)), 1e100, decimal.New(10, -2)},
			{"b", new(int64(math.MaxInt64)), 1, decimal.New(20, -2)},
			{"c", new(int64(math.MinInt64)), -1e100, decimal.New(-1, -2)},
			{"d", nil, 0, decimal.New(1, 9)},
		} {
			app.Deliver(put[string, posting]{p.ID, p})
		}
		ctx, repo := t.Context(), gormproj.NewRepository[posting](app.Engine)
		testapp.Equal(t, outcome(gormproj.Sum[int64](ctx, repo, "Cents", everything)), "9223372036854775806")
		testapp.Equal(t, outcome(gormproj.Sum[uint64](ctx, repo, "Cents", id.Ne("c"))), "18446744073709551614")
		testapp.Equal(t, outcome(gormproj.Sum[float64](ctx, repo, "Weight", everything)), "1")
		testapp.Equal(t, outcome(gormproj.Sum[decimal.Decimal](ctx, repo, "Amount", everything)), "1000000000.29")
		_, err := gormproj.Sum[int64](ctx, repo, "Cents", id.Ne("c"))
		testapp.Mentions(t, err, "18446744073709551614", "does not fit")
	})
}
