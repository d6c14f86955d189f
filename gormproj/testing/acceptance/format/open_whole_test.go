package format_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// wholeApp is the code that opens the dump of format 2, or of a later one.
func wholeApp(format int) []gormproj.Projection {
	base, _ := aroundBank(format)
	all := slices.Concat(code{base: base}.projections(), opener.projections())
	if format < 3 {
		return all
	}
	return slices.Concat(all, desk{send: discardRows}.projections(), club{}.projections(), visits())
}

// lastRebuild is what the dashboard's API says of a projection's.
type lastRebuild struct {
	Name, Rebuilt string
	LastRebuild   struct{ Cause string }
}

func lastRebuilds(t *testing.T, app *testapp.App) map[string]lastRebuild {
	t.Helper()
	response := httptest.NewRecorder()
	admin.Handler(app.Engine, func(*http.Request, admin.Access) bool { return true }).
		ServeHTTP(response, httptest.NewRequestWithContext(gormproj.AllTenants(t.Context()), http.MethodGet, "/api/status", nil))
	var status struct{ Projections []lastRebuild }
	testapp.Must(t, json.Unmarshal(response.Body.Bytes(), &status))
	byName := map[string]lastRebuild{}
	for _, p := range status.Projections {
		byName[p.Name] = p
	}
	return byName
}

// rebuiltSince returns the names of the projections that have been rebuilt since, or are being rebuilt.
func rebuiltSince(t *testing.T, app *testapp.App, before map[string]lastRebuild) (names []string) {
	t.Helper()
	statuses, err := app.Status(testapp.Context(t))
	testapp.Must(t, err)
	after := lastRebuilds(t, app)
	for _, s := range statuses {
		if s.Rebuild != nil || after[s.Name].Rebuilt != before[s.Name].Rebuilt {
			names = append(names, s.Name)
		}
	}
	return names
}

// awaitErasure waits until the one that the dumps have under way is finished.
func awaitErasure(t *testing.T, db *gorm.DB) {
	t.Helper()
	testapp.Until(t, "the interrupted erasure is finished", func() bool {
		return count(t, db, "rooms WHERE tenant = 'umbrella'")+count(t, db, "crowds WHERE tenant = 'umbrella'") == 0
	})
}

// This executable is not the one that made the dumps, so each projection compares itself with a stored declaration and sample.
func TestAnotherExecutableRebuildsOnlyWhatWasOwed(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, format int) {
		app := testapp.New(t, db, config, wholeApp(format)...)
		before := lastRebuilds(t, app)
		testapp.Equal(t, before["fees"].LastRebuild.Cause, "the listener at club_test.go:89 now gives other results: the field cents differs after club.Paid")
		testapp.Equal(t, before["demand"].LastRebuild.Cause, "a tenant was erased whose events it had applied")
		testapp.Equal(t, app.StatusOf("accounts").Rebuild.Cause, "its Version is now 2, not 1")

		testapp.Must(t, app.Start(testapp.Context(t)))
		awaitErasure(t, db)
		app.MustSync()
		testapp.Equal(t, rebuiltSince(t, app, before), []string{"accounts", "roll"})

		statuses, err := app.Status(testapp.Context(t))
		testapp.Must(t, err)
		notLive := map[string]gormproj.State{}
		for _, s := range statuses {
			if s.State != gormproj.StateLive || s.Error+s.Change+s.Erasure != "" {
				notLive[s.Name] = s.State
			}
		}
		testapp.Equal(t, notLive, map[string]gormproj.State{"crowds": "outdated", "scores": "outdated", "in": "stopped"})
	})
}

func TestAStoredSampleStillShowsOtherCode(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		app := testapp.Start(t, db, config, gormproj.Entity[Fee]("fees", gormproj.Shared(), gormproj.On(func(e Paid, f *Fee) { f.Cents += 7 * e.Amount })))
		app.MustSync()
		wantAll(t, app, Fee{"m-1", 707}, Fee{"m-2", 3514}, Fee{"m-3", 21})
		testapp.Mentions(t, errors.New(lastRebuilds(t, app)["fees"].LastRebuild.Cause), "cents")
	})
}
