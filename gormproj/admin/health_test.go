package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

func wantHealth(t *testing.T, e *gormproj.Engine, code int, state string) {
	t.Helper()
	w := serve(admin.Health(e), httptest.NewRequest(http.MethodGet, "/healthz", nil))
	rig.Equal(t, fmt.Sprint(w.Code, " ", w.Body), fmt.Sprintf("%d {\"state\":%q}\n", code, state))
}

func TestHealthTellsOnlyTheWorstState(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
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

		rig.Must(t, b.Pause(t.Context(), "slow"))
		wantHealth(t, b.Engine, http.StatusOK, "paused")

		b.Append(paid{"a", 1, "a secret"})
		rig.Mentions(t, b.Sync(rig.Context(t), "balances"), "a secret")
		wantHealth(t, b.Engine, http.StatusServiceUnavailable, "halted")

		other := rig.New(t, d.Open(t), gormproj.Config{})
		wantHealth(t, other.Engine, http.StatusOK, "live") // the halted one is not its own

		pool, err := other.DB.DB()
		rig.Must(t, err)
		rig.Must(t, pool.Close())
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

	next := rig.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}},
		gormproj.Entity[balance]("balances", gormproj.Version(2), gormproj.On(func(paid, *balance) { panic("a bug") })))
	rig.Mentions(t, next.Sync(rig.Context(t)), "a bug")
	wantHealth(t, next.Engine, http.StatusServiceUnavailable, "halted")
}
