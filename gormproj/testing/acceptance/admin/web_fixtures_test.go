package admin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type peak struct {
	ID   string
	Most int64
}

// bank has the chain "balances" → "peaks".
type bank struct {
	*testapp.App
	fixed atomic.Bool
	// While holding is set, a replay signals held at the second event, and waits for release.
	holding       atomic.Bool
	held, release chan struct{}
}

func startBank(t *testing.T, db *gorm.DB, policy gormproj.Policy, others ...gormproj.Projection) *bank {
	t.Helper()
	b := &bank{held: make(chan struct{}, 1), release: make(chan struct{})}
	balances := gormproj.Entity[balance]("balances", gormproj.OnError(policy), gormproj.PublishState(), gormproj.Listen(b.pay))
	peaks := gormproj.JSON[peak]("peaks", gormproj.On(func(b balance, p *peak) { p.Most = max(p.Most, b.Total) }))
	b.App = testapp.Start(t, db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[paid]("bank.Paid")}}, append(others, balances, peaks)...)
	return b
}

func (b *bank) pay(ctx context.Context, e paid, d gormproj.Delivery, model *balance) error {
	if e.Memo != "" && !b.fixed.Load() {
		panic(fmt.Errorf("bad memo %.100s: %w", e.Memo, gormproj.ErrNotFound))
	}
	if b.holding.Load() && d.Replay && d.Position == 2 {
		select {
		case b.held <- struct{}{}:
		default:
		}
		select {
		case <-b.release:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	model.Total += e.Amount
	return nil
}

func (b *bank) handler() http.Handler { return admin.Handler(b.Engine, anyone) }

func anyone(*http.Request, admin.Access) bool { return true }

func readOnly(_ *http.Request, access admin.Access) bool { return access == admin.Read }

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// callAPI checks a route's status code, and decodes its answer.
func callAPI[T any](t *testing.T, h http.Handler, method, route string, code int) (answer T) {
	t.Helper()
	w := serve(h, httptest.NewRequestWithContext(testapp.Context(t), method, "/admin/api/"+route, nil))
	if w.Code != code {
		t.Fatalf("%s %s: got %d, want %d: %.500s", method, route, w.Code, code, w.Body)
	}
	testapp.Must(t, json.Unmarshal(w.Body.Bytes(), &answer))
	return answer
}

func mustPost(t *testing.T, h http.Handler, route string) {
	t.Helper()
	callAPI[struct{}](t, h, http.MethodPost, route, http.StatusOK)
}

func wantFailure(t *testing.T, h http.Handler, method, route string, code int, mentions ...string) {
	t.Helper()
	testapp.Mentions(t, fmt.Errorf("%s", callAPI[struct{ Error string }](t, h, method, route, code).Error), mentions...)
}
