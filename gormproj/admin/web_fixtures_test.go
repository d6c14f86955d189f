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
	"github.com/projections/projections/gormproj/internal/rig"
)

type webPaid struct {
	Account string `proj:"aggregateId"`
	Amount  int64
	Memo    string // a payment with one fails until the bank is fixed
}

type webBalance struct {
	ID    string
	Total int64
}

type webPeak struct {
	ID   string
	Most int64
}

// webBank has the chain "balances" → "peaks".
type webBank struct {
	*rig.App
	fixed atomic.Bool
	// While holding is set, a replay signals held at the second event, and waits for release.
	holding       atomic.Bool
	held, release chan struct{}
}

func webStart(t *testing.T, db *gorm.DB, policy gormproj.Policy, others ...gormproj.Projection) *webBank {
	t.Helper()
	b := &webBank{held: make(chan struct{}, 1), release: make(chan struct{})}
	balances := gormproj.Entity[webBalance]("balances", gormproj.OnError(policy), gormproj.PublishState(), gormproj.Listen(b.pay))
	peaks := gormproj.JSON[webPeak]("peaks", gormproj.On(func(b webBalance, p *webPeak) { p.Most = max(p.Most, b.Total) }))
	b.App = rig.Start(t, db, gormproj.Config{Events: []gormproj.EventType{gormproj.Event[webPaid]("bank.Paid")}}, append(others, balances, peaks)...)
	return b
}

func (b *webBank) pay(ctx context.Context, e webPaid, d gormproj.Delivery, balance *webBalance) error {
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
	balance.Total += e.Amount
	return nil
}

func (b *webBank) handler() http.Handler { return admin.Handler(b.Engine, webAnyone) }

func webAnyone(*http.Request, admin.Access) bool { return true }

func webReader(_ *http.Request, access admin.Access) bool { return access == admin.Read }

func webServe(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

// webCall checks a route's status code, and decodes its answer.
func webCall[T any](t *testing.T, h http.Handler, method, route string, code int) (answer T) {
	t.Helper()
	w := webServe(h, httptest.NewRequestWithContext(rig.Context(t), method, "/admin/api/"+route, nil))
	if w.Code != code {
		t.Fatalf("%s %s: got %d, want %d: %.500s", method, route, w.Code, code, w.Body)
	}
	rig.Must(t, json.Unmarshal(w.Body.Bytes(), &answer))
	return answer
}

func webPost(t *testing.T, h http.Handler, route string) {
	t.Helper()
	webCall[struct{}](t, h, http.MethodPost, route, http.StatusOK)
}

func webFails(t *testing.T, h http.Handler, method, route string, code int, mentions ...string) {
	t.Helper()
	rig.Mentions(t, fmt.Errorf("%s", webCall[struct{ Error string }](t, h, method, route, code).Error), mentions...)
}

type webLetters struct {
	Letters []struct {
		ID, Key, Error, Stack string
		Position              int64
		Payload               webPaid
	}
	Next int64
}
