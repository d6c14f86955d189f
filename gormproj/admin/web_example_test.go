package admin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
)

func ExampleHandler() {
	var engine *gormproj.Engine                              // from gormproj.New, or from fx
	roleOf := func(*http.Request) string { return "viewer" } // from your own login

	mux := http.NewServeMux()
	mux.Handle("/admin/", admin.Handler(engine, func(r *http.Request, access admin.Access) bool {
		role := roleOf(r)
		return role == "operator" || role == "viewer" && access == admin.Read
	}))
	mux.Handle("GET /healthz", admin.Health(engine))

	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/admin/api/pause?projection=balances", nil))
	fmt.Println(w.Code, w.Body)
	// Output: 403 {"error":"the app's authoriser lets you read, but not act"}
}

func ExampleTrustOrigins() {
	var engine *gormproj.Engine
	viewer := func(_ *http.Request, access admin.Access) bool { return access == admin.Read }

	dashboard, err := admin.TrustOrigins(admin.Handler(engine, viewer), "http://ops.example:8080")
	if err != nil {
		panic(err)
	}

	// The origin is accepted, so the authoriser decides.
	r, w := httptest.NewRequest(http.MethodPost, "http://backend/api/pause?projection=balances", nil), httptest.NewRecorder()
	r.Header.Set("Origin", "http://ops.example:8080")
	dashboard.ServeHTTP(w, r)
	fmt.Println(w.Code, w.Body)
	// Output: 403 {"error":"the app's authoriser lets you read, but not act"}
}
