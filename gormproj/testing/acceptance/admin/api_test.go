package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAPIStatusTellsTheFlowAndWhatTheViewerCanDo(t *testing.T) {
	t.Parallel()
	type projection struct {
		Name                     string
		Registered               bool
		Events, Sources, Actions []string
	}
	type status struct {
		MayAct      bool
		Projections []projection
	}
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park, gormproj.Effects("mail", gormproj.Listen(func(paid) {})))
		none, paid := []string{}, []string{"bank.Paid"}
		testapp.Equal(t, callAPI[status](t, b.handler(), http.MethodGet, "status", http.StatusOK), status{true, []projection{
			{"balances", true, paid, none, actionRoutes},
			{"mail", true, paid, none, []string{"pause", "resume", "retry", "retry-all", "discard"}},
			{"peaks", true, none, []string{"balances"}, actionRoutes},
		}})
		wantFailure(t, b.handler(), http.MethodPost, "verify?projection=mail", http.StatusConflict, "unsupported")

		read := callAPI[status](t, admin.Handler(b.Engine, readOnly), http.MethodGet, "status", http.StatusOK)
		testapp.Equal(t, status{read.MayAct, read.Projections[:1]}, status{false, []projection{{"balances", true, paid, none, none}}})

		elsewhere := admin.Handler(testapp.New(t, d.Open(t), gormproj.Config{}).Engine, anyone)
		testapp.Equal(t, callAPI[status](t, elsewhere, http.MethodGet, "status", http.StatusOK).Projections[0],
			projection{"balances", false, none, none, []string{"pause", "resume"}})
	})
}

func TestAPITakesAnyName(t *testing.T) {
	t.Parallel()
	const name = "../api/a b?c#d&é%2F/"
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park, gormproj.Effects(name, gormproj.Listen(func(paid) {})))
	mustPost(t, b.handler(), "pause?projection="+url.QueryEscape(name))
	testapp.Equal(t, b.StatusOf(name).State, gormproj.StatePaused)
	mustPost(t, b.handler(), "resume?projection="+url.QueryEscape(name))
	testapp.Equal(t, b.StatusOf(name).State, gormproj.StateLive)
}

func TestAPIRetriesAndDiscards(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park)
		h := b.handler()
		b.Deliver(paid{"a", 1, "first"}, paid{"b", 2, "second"}, paid{"b", 4, ""})
		letters := callAPI[lettersPage](t, h, http.MethodGet, "dead-letters?projection=balances", http.StatusOK).Letters
		testapp.Equal(t, letters[0].Payload, paid{"a", 1, "first"})

		// The listener's error wraps ErrNotFound, but the letter was found.
		wantFailure(t, h, http.MethodPost, "retry?projection=balances&id="+letters[0].ID, http.StatusConflict, "bad memo first")
		mustPost(t, h, "discard?projection=balances&id="+letters[1].ID)
		b.fixed.Store(true)
		mustPost(t, h, "retry?projection=balances&id="+letters[0].ID)
		testapp.Want(b.App, "a", balance{"a", 1})
		testapp.Want(b.App, "b", balance{"b", 4})
	})
}

func TestAPIPagesLettersByNumberAndBySize(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park)
		small, large := paid{"a", 1, "x"}, paid{"a", 1, strings.Repeat("x", 1<<20)}
		b.Deliver(small, small, small, small, large, small, small, small)
		var pages [][]int64
		for after, more := int64(0), true; more; more = after != 0 {
			page := callAPI[lettersPage](t, b.handler(), http.MethodGet, fmt.Sprint("dead-letters?projection=balances&limit=3&after=", after), http.StatusOK)
			var positions []int64
			for _, l := range page.Letters {
				positions = append(positions, l.Position)
			}
			pages, after = append(pages, positions), page.Next
		}
		testapp.Equal(t, pages, [][]int64{{1, 2, 3}, {4, 5}, {6, 7, 8}})
	})
}

func TestAPIVerifiesAndRebuilds(t *testing.T) {
	t.Parallel()
	type difference struct{ Live, Replayed balance }
	type verification struct {
		Checked, Differing int
		Differences        []difference
	}
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park)
		b.Deliver(paid{"a", 1, ""}, paid{"b", 2, ""})
		testapp.Must(t, b.DB.Save(&balance{"a", 9}).Error)
		testapp.Equal(t, callAPI[verification](t, b.handler(), http.MethodPost, "verify?projection=balances", http.StatusOK),
			verification{2, 1, []difference{{balance{"a", 9}, balance{"a", 1}}}})
		mustPost(t, b.handler(), "rebuild?projection=balances")
		testapp.Want(b.App, "a", balance{"a", 1})
	})
}

func TestAPIRebuildOutlastsItsRequestAndVerifyDoesNot(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park)
		b.Deliver(paid{"a", 1, ""}, paid{"b", 2, ""})
		testapp.Must(t, b.DB.Save(&balance{"a", 9}).Error)
		b.holding.Store(true)
		for _, action := range []string{"verify", "rebuild"} {
			ctx, leave := context.WithCancel(t.Context())
			code := make(chan int, 1)
			go func() {
				code <- serve(b.handler(), httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/"+action+"?projection=balances", nil)).Code
			}()
			testapp.Receive(t, b.held)
			leave()
			testapp.Equal(t, testapp.Receive(t, code), http.StatusServiceUnavailable)
		}
		close(b.release)
		testapp.Until(t, "the engine has finished the rebuild", func() bool { return b.StatusOf("balances").Rebuild == nil })
		testapp.Want(b.App, "a", balance{"a", 1})
	})
}
