package bridge_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func (w world) serves(h http.Handler, method, target string, code int, says string) {
	w.Helper()
	got := httptest.NewRecorder()
	h.ServeHTTP(got, httptest.NewRequestWithContext(testapp.Context(w), method, target, nil))
	if got.Code != code || !strings.Contains(got.Body.String(), says) {
		w.Errorf("%s %s: %d %s; want %d and %q", method, target, got.Code, got.Body, code, says)
	}
}

func (w world) commands(app *testapp.App, line string, code int, says string) {
	w.Helper()
	var out strings.Builder
	cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return app.Engine, nil }, Stdout: &out, Stderr: &out}
	if got := cli.Run(testapp.Context(w), strings.Fields(line)); got != code || !strings.Contains(out.String(), says) {
		w.Errorf("%s: %d %s; want %d and %q", line, got, &out, code, says)
	}
}

func TestOperatorsCanInspectAndControlBothBridges(t *testing.T) {
	eachDatabase(t, func(w world) {
		for _, c := range []struct {
			name, store string
			definition  gormproj.Definition
		}{{"out", "relay", w.relay()}, {"in", "ingester", w.ingester()}} {
			d := w.database()
			app, tool, outsider := w.start(d, c.definition), testapp.New(w, d.Open(w), config, c.definition), testapp.New(w, d.Open(w), config)
			app.Deliver(Audited{})

			api, of := admin.Handler(app.Engine, func(*http.Request, admin.Access) bool { return true }), "?projection="+c.name
			w.serves(api, "GET", "/api/status", 200, `"state":"live","store":"`+c.store)
			w.serves(api, "GET", "/api/dead-letters"+of, 200, `"letters":[]`)
			w.serves(api, "POST", "/api/rebuild"+of, 409, "no models")
			w.serves(api, "POST", "/api/verify"+of, 409, "model")
			w.serves(api, "POST", "/api/retry"+of+"&id=x", 404, "not found")
			w.serves(api, "POST", "/api/pause"+of, 200, "")
			w.serves(admin.Health(outsider.Engine), "GET", "/", 200, "paused")

			w.commands(tool, "status", 4, "paused")
			w.commands(tool, "resume "+c.name, 0, "live")
			w.commands(tool, "rebuild "+c.name, 1, "no models")
			w.commands(tool, "rebuild "+c.name+" -key k", 1, "model")
			w.commands(tool, "verify "+c.name, 1, "model")
			w.commands(outsider, "retire "+c.name, 1, "still runs it")

			if c.store == "ingester" {
				w.publish([]byte("hello"))
				w.halted(app, c.name, "malformed")
				w.serves(admin.Health(app.Engine), "GET", "/", 503, "halted")
				w.commands(tool, "status", 4, "malformed")
			}
			app.MustStop()
			w.commands(outsider, "retire "+c.name, 0, "Retired")
		}
	})
}
