package admin_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var actionRoutes = []string{"pause", "resume", "rebuild", "verify", "rebuild-key", "retry", "retry-all", "discard"}

func TestHandlerRefuses(t *testing.T) {
	t.Parallel()
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	onlyAct := func(_ *http.Request, access admin.Access) bool { return access == admin.Act }

	t.Run("everything, unless reading is granted", func(t *testing.T) {
		for why, h := range map[string]http.Handler{"no authoriser": admin.Handler(b.Engine, nil), "not let you read": admin.Handler(b.Engine, onlyAct)} {
			for _, route := range []string{"", "status", "dead-letters?projection=balances", "unknown"} {
				wantFailure(t, h, http.MethodGet, route, http.StatusForbidden, why)
			}
			for _, action := range actionRoutes {
				wantFailure(t, h, http.MethodPost, action+"?projection=balances", http.StatusForbidden, why)
			}
		}
	})
	t.Run("a reader's actions, by any method", func(t *testing.T) {
		h := admin.Handler(b.Engine, readOnly)
		callAPI[lettersPage](t, h, http.MethodGet, "dead-letters?projection=balances", http.StatusOK)
		for _, action := range actionRoutes {
			wantFailure(t, h, http.MethodPost, action+"?projection=balances", http.StatusForbidden, "not act")
			for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPut} {
				wantFailure(t, h, method, action+"?projection=balances", http.StatusMethodNotAllowed, "POST")
			}
		}
	})
	t.Run("other origins", func(t *testing.T) {
		for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://other.example"}}} {
			r := httptest.NewRequest(http.MethodPost, "/api/pause?projection=balances", nil)
			r.Header = header
			testapp.Equal(t, serve(b.handler(), r).Code, http.StatusForbidden)
		}
	})
	t.Run("a long body", func(t *testing.T) {
		r := formRequest("/api/pause", "projection=balances&padding="+strings.Repeat("x", 8<<10))
		r.ContentLength = -1
		testapp.Equal(t, serve(b.handler(), r).Code, http.StatusRequestEntityTooLarge)
	})
	t.Run("bad parameters", func(t *testing.T) {
		for query, cause := range map[string]string{
			"": `"projection"`, "projection=%00": `"projection"`, "projection=%zz": "escape",
			"projection=balances&limit=101": `"limit"`, "projection=balances&limit=0": `"limit"`, "projection=balances&after=x": `"after"`,
		} {
			wantFailure(t, b.handler(), http.MethodGet, "dead-letters?"+query, http.StatusBadRequest, cause)
		}
		wantFailure(t, b.handler(), http.MethodPost, "retry?projection=balances", http.StatusBadRequest, `"id"`)

		answer := httptest.NewRecorder()
		b.handler().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/api/pause", strings.NewReader(`{"projection": "balances"}`)))
		testapp.Equal(t, []any{answer.Code, strings.Contains(answer.Body.String(), "no form")}, []any{http.StatusBadRequest, true})
	})
	t.Run("what does not exist", func(t *testing.T) {
		wantFailure(t, b.handler(), http.MethodGet, "statuses", http.StatusNotFound, "no such route")
		wantFailure(t, b.handler(), http.MethodGet, "dead-letters?projection=typo", http.StatusNotFound, "typo")
		wantFailure(t, b.handler(), http.MethodPost, "retry?projection=balances&id=typo", http.StatusNotFound, "typo")
		for _, action := range actionRoutes {
			wantFailure(t, b.handler(), http.MethodPost, action+"?projection=typo&id=1&key=a", http.StatusNotFound, "typo")
		}
	})
	testapp.Equal(t, b.StatusOf("balances").State, gormproj.StateLive)
}

func formRequest(target, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func TestHandlerMountsAnywhere(t *testing.T) {
	t.Parallel()
	h := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park).handler()
	for _, prefix := range []string{"", "/admin", "/api", "/api/ops", "/a/status"} {
		for _, mounted := range []http.Handler{h, http.StripPrefix(prefix, h), http.StripPrefix(prefix+"/", h)} {
			w := serve(mounted, httptest.NewRequest(http.MethodGet, prefix+"/", nil))
			testapp.Equal(t, w.Header().Get("Content-Type"), "text/html; charset=utf-8")
			testapp.Equal(t, serve(mounted, httptest.NewRequest(http.MethodGet, prefix+"/api/status", nil)).Code, http.StatusOK)
			testapp.Equal(t, serve(mounted, formRequest(prefix+"/api/resume", "projection=balances")).Code, http.StatusOK)
		}
	}
}

func TestHandlerSecuresEveryAnswer(t *testing.T) {
	t.Parallel()
	h := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park).handler()
	for _, target := range []string{"/", "/api/status", "/missing"} {
		header := serve(h, httptest.NewRequest(http.MethodGet, target, nil)).Header()
		testapp.Equal(t, header.Get("Cache-Control"), "no-store")
		testapp.Equal(t, header.Get("X-Content-Type-Options"), "nosniff")
		policy := header.Get("Content-Security-Policy")
		if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", target, policy)
		}
	}
}
