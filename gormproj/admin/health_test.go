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

func webHealth(t *testing.T, e *gormproj.Engine, code int, state string) {
	t.Helper()
	w := webServe(admin.Health(e), httptest.NewRequest(http.MethodGet, "/healthz", nil))
	rig.Equal(t, fmt.Sprint(w.Code, " ", w.Body), fmt.Sprintf("%d {\"state\":%q}\n", code, state))
}

func TestHealthTellsOnlyTheWorstState(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		release := make(chan struct{})
		b := webStart(t, d.Open(t), gormproj.Halt, gormproj.Effects("slow", gormproj.Listen(func(ctx context.Context, _ webPaid) {
			select {
			case <-release:
			case <-ctx.Done():
			}
		})))
		webHealth(t, b.Engine, http.StatusOK, "live")

		b.Append(webPaid{"a", 1, ""})
		webHealth(t, b.Engine, http.StatusOK, "catching-up")
		close(release)

		rig.Must(t, b.Pause(t.Context(), "slow"))
		webHealth(t, b.Engine, http.StatusOK, "paused")

		b.Append(webPaid{"a", 1, "a secret"})
		rig.Mentions(t, b.Sync(rig.Context(t), "balances"), "a secret")
		webHealth(t, b.Engine, http.StatusServiceUnavailable, "halted")

		other := rig.New(t, d.Open(t), gormproj.Config{})
		webHealth(t, other.Engine, http.StatusOK, "live") // the halted one is not its own

		pool, err := other.DB.DB()
		rig.Must(t, err)
		rig.Must(t, pool.Close())
		webHealth(t, other.Engine, http.StatusServiceUnavailable, "unavailable")
	})
}

func TestHealthFailsOnADeployThatCannotFinish(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	old := webStart(t, d.Open(t), gormproj.Halt)
	old.Deliver(webPaid{"a", 1, ""})
	old.MustStop()
	webHealth(t, old.Engine, http.StatusServiceUnavailable, "stopped")

	next := rig.Start(t, d.Open(t), gormproj.Config{Events: []gormproj.EventType{gormproj.Event[webPaid]("bank.Paid")}},
		gormproj.Entity[webBalance]("balances", gormproj.Version(2), gormproj.On(func(webPaid, *webBalance) { panic("a bug") })))
	rig.Mentions(t, next.Sync(rig.Context(t)), "a bug")
	webHealth(t, next.Engine, http.StatusServiceUnavailable, "halted")
}
