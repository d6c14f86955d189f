package admin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	change struct {
		Position int64
		ID       string
		Pending  bool
		Fields   []struct {
			Path          string
			Before, After json.RawMessage
		}
	}
	modelAnswer struct {
		Model        *balance
		History      []change
		Earlier      int
		HistoryError string
	}
	eventsAnswer struct {
		Events    []change
		Next      int64
		Standings []struct{ Projection, Standing string }
	}
)

func TestLookupsAreOffUntilTheAppAndItsAuthoriserAgree(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	for _, h := range []http.Handler{b.handler(), admin.EnableInspect(admin.Handler(b.Engine, readOnly))} {
		for _, name := range []string{"models", "stored", "model", "members", "events"} {
			wantFailure(t, h, http.MethodGet, name+"?projection=balances&key=a", http.StatusForbidden, "EnableInspect")
		}
	}
}

func TestAModelIsExplainedByItsEvents(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park, gormproj.Effects("idle", gormproj.Listen(func(paid) {})))
		h := admin.EnableInspect(b.handler())
		testapp.Must(t, b.Pause(testapp.Context(t), "idle"))
		b.Append(append(slices.Repeat([]any{paid{"a", 2, ""}}, 30), paid{"b", 1, "bad"})...)
		b.MustSync("balances")

		model := callAPI[modelAnswer](t, h, http.MethodGet, "model?projection=balances&key=a", http.StatusOK)
		last := model.History[len(model.History)-1]
		testapp.Equal(t, fmt.Sprintf("%v %d %s", model.Model, model.Earlier, last.Fields), "&{a 60} 5 [{Total 58 60}]")
		earlier := callAPI[modelAnswer](t, h, http.MethodGet, "model?projection=balances&key=a&before=6", http.StatusOK)
		testapp.Equal(t, fmt.Sprintf("%d %s", len(earlier.History), earlier.History[0].Fields), `5 [{ID null "a"} {Total null 2}]`)
		downstream := callAPI[modelAnswer](t, h, http.MethodGet, "model?projection=peaks&key=a", http.StatusOK)
		testapp.Equal(t, fmt.Sprint(downstream.HistoryError, downstream.Earlier+len(downstream.History)), "30")

		testapp.Equal(t, callAPI[eventsAnswer](t, h, http.MethodGet, "events?name=bank.Paid&limit=3&after=1", http.StatusOK).Next, 4)
		parked := callAPI[eventsAnswer](t, h, http.MethodGet, "events?aggregate=b", http.StatusOK).Events[0].ID
		for id, want := range map[string]string{parked: "[{balances parked} {idle waiting} {peaks parked}]", last.ID: "[{balances applied} {idle waiting} {peaks applied}]"} {
			testapp.Equal(t, fmt.Sprint(callAPI[eventsAnswer](t, h, http.MethodGet, "events?id="+id, http.StatusOK).Standings), want)
		}

		cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return b.Engine, nil }}
		wantCommand(t, cli, 0, "model balances a", "Total: 58 -> 60", "-before 6")
		wantCommand(t, cli, 0, "events -id "+parked, "parked balances", "waiting idle")
		wantCommand(t, cli, 3, "events -id none", "not found")
		wantCommand(t, cli, 0, "graph balances", "balances hears bank.Paid", "peaks listens to balances")
		wantCommand(t, cli, 0, "causes balances", "1 listener at web_fixtures_test.go:", "bad memo bad")
		wantCommand(t, cli, 4, "retry-all balances -key b", "Applied 0 of 1 letters. Failed again: 1.")
		b.fixed.Store(true)
		wantCommand(t, cli, 0, "retry-all balances", "Applied 1 of 1 letters. Failed again: 0.")
	})
}

func TestAHistoryMarksTheEventsThatTheStoredModelLacks(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"parked", 1, ""}, paid{"parked", 1, "bad"}, paid{"parked", 1, ""}, paid{"behind", 1, ""})
	b.fixed.Store(true)
	testapp.Must(t, b.Pause(testapp.Context(t), "balances"))
	b.Append(paid{"behind", 1, ""})
	for key, want := range map[string][]bool{"parked": {false, true, true}, "behind": {false, true}} {
		var pending []bool
		for _, c := range callAPI[modelAnswer](t, admin.EnableInspect(b.handler()), http.MethodGet, "model?projection=balances&key="+key, http.StatusOK).History {
			pending = append(pending, c.Pending)
		}
		testapp.Equal(t, pending, want)
	}
	wantCommand(t, admin.CLI{Engine: func() (*gormproj.Engine, error) { return b.Engine, nil }}, 0, "model balances behind", "not applied yet")
}

func TestARequestWithATenantSeesOnlyItsEvents(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	for _, tenant := range []string{"own", "other"} {
		testapp.Must(t, gormproj.Append(b.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)), paid{"a", 1, ""}, paid{tenant, 1, tenant}))
	}
	b.MustSync()
	operator := admin.EnableInspect(b.handler())
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		operator.ServeHTTP(w, r.WithContext(gormproj.WithTenant(r.Context(), "own")))
	})
	for _, route := range []string{"events", "events?aggregate=a", "model?projection=balances&key=a", "causes?projection=balances", "dead-letters?projection=balances"} {
		answer := string(callAPI[json.RawMessage](t, h, http.MethodGet, route, http.StatusOK))
		testapp.Equal(t, []bool{strings.Contains(answer, "own"), strings.Contains(answer, "other")}, []bool{true, false})
	}
	shared := callAPI[modelAnswer](t, h, http.MethodGet, "model?projection=balances&key=other", http.StatusOK)
	testapp.Equal(t, shared.HistoryError, `gormproj: projection "balances": the cause is not shown to a single tenant`)
	others := callAPI[eventsAnswer](t, operator, http.MethodGet, "events?aggregate=other", http.StatusOK).Events[0].ID
	wantFailure(t, h, http.MethodGet, "events?id="+others, http.StatusNotFound, "not found")
}

func TestRetryAllThatCannotBeginAnswersWithAnErrorCode(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	wantFailure(t, b.handler(), http.MethodPost, "retry-all?projection=mistyped", http.StatusNotFound, "not found")
}

func TestTwoRequestsShareAVerification(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(paid{"a", 1, ""}, paid{"a", 1, ""})
	b.holding.Store(true)
	h, codes := b.handler(), make(chan int, 2)
	joined := &noticing{Context: testapp.Context(t), waited: make(chan struct{})}
	verify := func(ctx context.Context) {
		codes <- serve(h, httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/verify?projection=balances", nil)).Code
	}
	go verify(testapp.Context(t))
	testapp.Receive(t, b.held)
	go verify(joined)
	testapp.Receive(t, joined.waited)
	close(b.release)
	testapp.Equal(t, []int{testapp.Receive(t, codes), testapp.Receive(t, codes)}, []int{http.StatusOK, http.StatusOK})
}

// noticing is a context that tells when someone first waits for it.
type noticing struct {
	context.Context
	once   sync.Once
	waited chan struct{}
}

func (n *noticing) Done() <-chan struct{} {
	n.once.Do(func() { close(n.waited) })
	return n.Context.Done()
}

func TestATenantsHistoryOfASharedModelCreditsItOnlyWithItsOwnChange(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	testapp.Must(t, gormproj.Append(b.DB.WithContext(gormproj.WithTenant(t.Context(), "other")), paid{"a", 7, ""}))
	testapp.Must(t, gormproj.Append(b.DB.WithContext(gormproj.WithTenant(t.Context(), "own")), paid{"a", 100, ""}))
	b.MustSync()
	cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return b.Engine, nil }}
	wantCommand(t, cli, 0, "model balances a -tenant own", "Total: 7 -> 107")
}
