package stores_test

import (
	"context"
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type accountFinders struct {
	FindAll                                func(context.Context) ([]account, error)
	FindAllOrderByActiveDescRateAsc        func(context.Context) ([]account, error)
	FindByOwnerNot                         func(context.Context, string) ([]account, error)
	FindByOwnerAndBalanceGreaterThan       func(context.Context, string, int64) ([]account, error)
	FindByBalanceGreaterThanEqual          func(context.Context, int) ([]account, error)
	FindByRateLessThan                     func(context.Context, float64) ([]account, error)
	FindByRateLessThanEqual                func(context.Context, float64) ([]account, error)
	FindByOpenedBetween                    func(context.Context, time.Time, time.Time) ([]account, error)
	FindByOwnerStartingWith                func(context.Context, string) ([]account, error)
	FindByNickname                         func(context.Context, *string) ([]account, error)
	FindByNicknameIsNull                   func(context.Context) ([]account, error)
	FindByBranchIsNotNull                  func(context.Context) ([]account, error)
	FindByOwnerIn                          func(context.Context, ...string) ([]account, error)
	FindByTierIn                           func(context.Context, []uint8) ([]account, error)
	FindByBalanceNotIn                     func(context.Context, []int64) ([]account, error)
	FindByActiveFalseOrActiveTrueAndTier   func(context.Context, uint8) ([]account, error)
	FindByAddressCity                      func(context.Context, string) (account, error)
	FindByActiveTrueOrderByBalanceDescRate func(context.Context) iter.Seq2[account, error]
	CountAll                               func(context.Context) (int64, error)
	CountByOwner                           func(context.Context, string) (int64, error)
	ExistsByOwner                          func(context.Context, string) (bool, error)
}

func TestFinders(t *testing.T) {
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		_, repo := bank(t, s, d)
		var f accountFinders
		testapp.Must(t, repo.Bind(&f))
		ctx := t.Context()
		testapp.Equal(t, spell(f.FindAll(ctx)), "abcde")
		testapp.Equal(t, spell(f.FindAllOrderByActiveDescRateAsc(ctx)), "caedb")
		testapp.Equal(t, spell(f.FindByOwnerNot(ctx, "ann")), "bcd")
		testapp.Equal(t, spell(f.FindByOwnerAndBalanceGreaterThan(ctx, "ann", 100)), "e")
		testapp.Equal(t, spell(f.FindByBalanceGreaterThanEqual(ctx, 100)), "ace")
		testapp.Equal(t, spell(f.FindByRateLessThan(ctx, 0.5)), "cd")
		testapp.Equal(t, spell(f.FindByRateLessThanEqual(ctx, 0.5)), "acd")
		testapp.Equal(t, spell(f.FindByOpenedBetween(ctx, day(2), day(4))), "bcd")
		testapp.Equal(t, spell(f.FindByOwnerStartingWith(ctx, "a")), "ade")
		testapp.Equal(t, spell(f.FindByNickname(ctx, new("y"))), "e")
		testapp.Equal(t, spell(f.FindByNickname(ctx, nil)), "bd")
		testapp.Equal(t, spell(f.FindByNicknameIsNull(ctx)), "bd")
		testapp.Equal(t, spell(f.FindByBranchIsNotNull(ctx)), "acd")
		testapp.Equal(t, spell(f.FindByOwnerIn(ctx, "bob", "Ann")), "bc")
		testapp.Equal(t, spell(f.FindByOwnerIn(ctx)), "")
		testapp.Equal(t, spell(f.FindByTierIn(ctx, []uint8{1, 3})), "ade")
		testapp.Equal(t, spell(f.FindByBalanceNotIn(ctx, []int64{100, 0})), "be")
		testapp.Equal(t, spell(f.FindByActiveFalseOrActiveTrueAndTier(ctx, 1)), "abde")
		testapp.Equal(t, spell(collect(f.FindByActiveTrueOrderByBalanceDescRate(ctx))), "eca")

		first, err := f.FindByAddressCity(ctx, "Oslo")
		testapp.Must(t, err)
		testapp.Equal(t, first, accounts()[0])
		if _, err := f.FindByAddressCity(ctx, "Bern"); !errors.Is(err, gormproj.ErrNotFound) {
			t.Errorf("got %v, want ErrNotFound", err)
		}
		total, err := f.CountAll(ctx)
		testapp.Must(t, err)
		testapp.Equal(t, total, 5)
		for name, want := range map[string]int64{"ann": 2, "eve": 0} {
			count, err := f.CountByOwner(ctx, name)
			testapp.Must(t, err)
			testapp.Equal(t, count, want)
			exists, err := f.ExistsByOwner(ctx, name)
			testapp.Must(t, err)
			testapp.Equal(t, exists, want > 0)
		}
	})
}

type misnamedFinders struct {
	FindByColour         func(context.Context, string) ([]account, error)
	FetchByOwner         func(context.Context, string) ([]account, error)
	FindByBalance        func(context.Context, string) ([]account, error)
	FindByBalanceBetween func(context.Context, int64) ([]account, error)
	FindByActiveTrue     func(context.Context, bool) ([]account, error)
	FindByOwnerIn        func(context.Context, string) ([]account, error)
	FindByRateTrue       func(context.Context) ([]account, error)
	FindAllOrderByTags   func(context.Context) ([]account, error)
	CountByTier          func(context.Context, uint8) ([]account, error)
}

func TestFinderMistakesAreAllReportedAtStartup(t *testing.T) {
	want := []string{
		`FindByColour: cannot read the name from "Colour"`,
		"FetchByOwner: the name must start with FindBy",
		"FindByBalance: field Balance: the value is a string",
		"FindByBalanceBetween: it lacks a parameter",
		"FindByActiveTrue: its name calls for 0 parameters",
		"FindByOwnerIn: its parameter for OwnerIn must be a slice",
		"FindByRateTrue: field Rate",
		"FindAllOrderByTags: field Tags",
		"CountByTier: it returns",
	}
	eachStore(t, func(t *testing.T, s store, d dbtest.Database) {
		projection := mirror[string, account](s, "accounts")
		app := testapp.New(t, d.Open(t), gormproj.Config{Events: gormproj.InferEvents(nil, []gormproj.Projection{projection})})
		repo := gormproj.NewRepository[account](app.Engine)
		testapp.Must(t, repo.Bind(&misnamedFinders{}))
		testapp.Must(t, app.Register(projection))
		testapp.Mentions(t, repo.Bind(&misnamedFinders{}), want...)
		testapp.Mentions(t, app.Start(testapp.Context(t)), want...)

		testapp.Mentions(t, repo.Bind(misnamedFinders{}), "pointer to a struct")
		testapp.Mentions(t, repo.Bind(&struct {
			FindByOwner func(string) ([]account, error)
			FindAll     func(context.Context) []account
		}{}), "FindByOwner: it must be an exported func whose first parameter is a context.Context", "FindAll: it must return")
	})
}

func TestRepositoryWithoutAProjectionFailsTheStart(t *testing.T) {
	t.Parallel()
	app := testapp.New(t, dbtest.SQLite(t).Open(t), gormproj.Config{})
	gormproj.NewRepository[account](app.Engine)
	testapp.Mentions(t, app.Start(testapp.Context(t)), "account")
}
