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

func TestATrustedOriginMayActBehindAProxyThatRewritesHost(t *testing.T) {
	t.Parallel()
	const public = "http://ops.example:8080"
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	// Over plain HTTP a browser sends Origin, but no Sec-Fetch-Site.
	pause := func(h http.Handler, origin string) *httptest.ResponseRecorder {
		r := formRequest("http://backend:9000/api/pause", "projection=balances")
		r.Header.Set("Origin", origin)
		return serve(h, r)
	}
	trusting := func(h http.Handler) http.Handler {
		h, err := admin.TrustOrigins(h, "https://other.example", public)
		testapp.Must(t, err)
		return h
	}

	refused := pause(b.handler(), public)
	testapp.Equal(t, refused.Code, http.StatusForbidden)
	if body := refused.Body.String(); !strings.Contains(body, public) || !strings.Contains(body, "TrustOrigins") {
		t.Errorf("the refusal does not give the fix: %s", body)
	}
	for _, origin := range []string{"http://ops.example", "https://ops.example:8080", "null"} {
		testapp.Equal(t, pause(trusting(b.handler()), origin).Code, http.StatusForbidden)
	}
	testapp.Equal(t, pause(trusting(admin.Handler(b.Engine, readOnly)), public).Code, http.StatusForbidden)
	testapp.Equal(t, b.StatusOf("balances").State, gormproj.StateLive)

	testapp.Equal(t, pause(trusting(b.handler()), public).Code, http.StatusOK)
	testapp.Equal(t, b.StatusOf("balances").State, gormproj.StatePaused)
}

func TestTrustOriginsRefusesWhatIsNoOrigin(t *testing.T) {
	t.Parallel()
	for _, origin := range []string{"ops.example", "http://ops.example/admin", "*", "null"} {
		_, err := admin.TrustOrigins(http.NotFoundHandler(), origin)
		testapp.Mentions(t, err, origin)
	}
}
