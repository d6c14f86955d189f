package admin_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// startTenants has one parked event of the tenant "own", and two of "other".
func startTenants(t *testing.T) *testapp.App {
	type wallet struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
	}
	app := testapp.Start(t, dbtest.SQLite(t).Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[wallet]("wallets",
		gormproj.OnError(gormproj.Park), gormproj.Listen(func(paid, *wallet) error { return errors.New("broken") })))
	for _, tenant := range []string{"own", "other", "other"} {
		testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)), paid{"a", 1, tenant}))
	}
	app.MustSync()
	return app
}

func scoped(h http.Handler, scope func(context.Context) context.Context) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.ServeHTTP(w, r.WithContext(scope(r.Context()))) })
}

func asOwn(ctx context.Context) context.Context { return gormproj.WithTenant(ctx, "own") }

func TestTheDashboardNeedsATenantOrAllButTheHealthCheckAndTheCommandLineDoNot(t *testing.T) {
	app := startTenants(t)
	h := admin.EnableInspect(admin.Handler(app.Engine, anyone))
	for route, method := range map[string]string{"status": http.MethodGet, "events?id=1": http.MethodGet, "pause?projection=wallets": http.MethodPost} {
		wantFailure(t, h, method, route, http.StatusForbidden, "gormproj.WithTenant", "gormproj.AllTenants")
	}
	codeOf := func(h http.Handler) int {
		return serve(h, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)).Code
	}
	testapp.Equal(t, []int{codeOf(h), codeOf(scoped(h, asOwn)), codeOf(admin.Health(app.Engine))}, []int{http.StatusForbidden, http.StatusOK, http.StatusOK})

	type counts struct{ Projections []struct{ Parked int } }
	for want, scope := range map[int]func(context.Context) context.Context{1: asOwn, 3: gormproj.AllTenants} {
		testapp.Equal(t, callAPI[counts](t, scoped(h, scope), http.MethodGet, "status", http.StatusOK).Projections[0].Parked, want)
	}

	cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return app.Engine, nil }}
	wantCommand(t, cli, 0, "dead-letters wallets", "own", "other")
	others := callAPI[eventsAnswer](t, scoped(h, gormproj.AllTenants), http.MethodGet, "events", http.StatusOK).Events[1].ID
	wantCommand(t, cli, 0, "events -id "+others, "other")
	wantCommand(t, cli, 3, "events -tenant own -id "+others, "not found")
}

func TestBrowserSaysHowToGiveATenantAndThenShowsOnlyItsCounts(t *testing.T) {
	var mended atomic.Bool
	tab := openTab(t, scoped(admin.Handler(startTenants(t).Engine, anyone), func(ctx context.Context) context.Context {
		if mended.Load() {
			return asOwn(ctx)
		}
		return ctx
	}), "/")
	tab.sees("#trouble", "gormproj.AllTenants")
	mended.Store(true)
	tab.sees("#list", "1 parked")
	tab.sees("#detail", "Lag")
	tab.until(`!/Throughput|Verify/.test(document.body.innerText)`)
	tab.press(".letters", "Retry all")
	tab.sees("dialog", "Retry 1 dead letter of wallets?")
	tab.press("dialog", "Retry all")
	tab.sees("#notices", "0 of 1 letter applied, and 1 failed again")
}

func TestALetterBehindAnotherTenantsHasNoCause(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	testapp.Must(t, gormproj.Append(b.DB.WithContext(gormproj.WithTenant(t.Context(), "other")), paid{"a", 1, "bad"}))
	testapp.Must(t, gormproj.Append(b.DB.WithContext(asOwn(t.Context())), paid{"a", 1, ""}))
	b.MustSync()
	causes, err := b.DeadLetterCauses(asOwn(t.Context()), "balances")
	testapp.Must(t, err)
	testapp.Equal(t, causes, nil)
}

func TestAnIDThatTwoTenantsHaveUsedLeadsToBoth(t *testing.T) {
	app := startTenants(t)
	for _, tenant := range []string{"own", "other"} {
		testapp.Must(t, gormproj.Import(app.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)), gormproj.Record{ID: "same", Time: day(1), Event: paid{"b", 1, ""}}))
	}
	wantCommand(t, commandLine(app), 0, "events -id same", "position 4", "at the positions [5]")
	testapp.Equal(t, get[struct{ SameID []int64 }](t, scoped(inspectable(app), asOwn), "events", "id", "same ").SameID, nil)
}
