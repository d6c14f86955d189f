package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func wantHealth(t *testing.T, e *gormproj.Engine, code int, state string) {
	t.Helper()
	w := serve(admin.Health(e), httptest.NewRequest(http.MethodGet, "/healthz", nil))
	testapp.Equal(t, fmt.Sprint(w.Code, " ", w.Body), fmt.Sprintf("%d {\"state\":%q}\n", code, state))
}

func TestHealthTellsOnlyTheWorstState(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		release := make(chan struct{})
		b := startBank(t, d.Open(t), gormproj.Halt, gormproj.Effects("slow", gormproj.Listen(func(ctx context.Context, _ paid) {
			select {
			case <-release:
			case <-ctx.Done():
			}
		})))
		wantHealth(t, b.Engine, http.StatusOK, "live")

		b.Append(paid{"a", 1, ""})
		wantHealth(t, b.Engine, http.StatusOK, "catching-up")
		close(release)

		testapp.Must(t, b.Pause(t.Context(), "slow"))
		wantHealth(t, b.Engine, http.StatusOK, "paused")

		b.Append(paid{"a", 1, "a secret"})
		testapp.Mentions(t, b.Sync(testapp.Context(t), "balances"), "a secret")
		wantHealth(t, b.Engine, http.StatusServiceUnavailable, "halted")

		other := testapp.New(t, d.Open(t), gormproj.Config{})
		wantHealth(t, other.Engine, http.StatusOK, "live") // the halted one is not its own

		pool, err := other.DB.DB()
		testapp.Must(t, err)
		testapp.Must(t, pool.Close())
		wantHealth(t, other.Engine, http.StatusServiceUnavailable, "unavailable")
	})
}

func TestHealthFailsOnADeployThatCannotFinish(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	old := startBank(t, d.Open(t), gormproj.Halt)
	old.Deliver(paid{"a", 1, ""})
	old.MustStop()
	wantHealth(t, old.Engine, http.StatusServiceUnavailable, "stopped")

	next := testapp.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}},
		gormproj.Entity[balance]("balances", gormproj.Version(2), gormproj.On(func(paid, *balance) { panic("a bug") })))
	testapp.Mentions(t, next.Sync(testapp.Context(t)), "a bug")
	wantHealth(t, next.Engine, http.StatusServiceUnavailable, "halted")
}
