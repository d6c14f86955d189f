package format_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// wantAll checks every tenant's models.
func wantAll[M any](t *testing.T, app *testapp.App, want ...M) {
	t.Helper()
	got, err := gormproj.NewRepository[M](app.Engine).Find(gormproj.AllTenants(t.Context()), gormproj.Query{})
	testapp.Must(t, err)
	testapp.Equal(t, got, want)
}

func TestJoinsAndTenantsCarryOn(t *testing.T) {
	eachDump(t, 2, func(t *testing.T, db *gorm.DB, format int) {
		app := testapp.Start(t, db, config, opener.projections()...)
		app.MustSync("orders", "revenues", "quotas", "demand")
		wantAll(t, app,
			Order{"acme", "o-1", "tea", "Green tea", 10, dumper},
			Order{"acme", "o-4", "tea", "Green tea", 50, opener},
			Order{"globex", "o-1", "tea", "Green tea", 40, dumper},
			Order{"globex", "o-2", "tea", "Green tea", 120, opener})
		totalledBy := dumper
		if format == 2 { // which did not note whether a tally can be undone, so the first retraction makes its total afresh
			totalledBy = opener
		}
		wantAll(t, app, Revenue{"acme", "tea", 2, 60, totalledBy}, Revenue{"globex", "tea", 2, 160, totalledBy})
		wantAll(t, app, Quota{"acme", "jam", 3, dumper}, Quota{"acme", "tea", 8, dumper}, Quota{"globex", "tea", 10, dumper})
		wantAll(t, app, Demand{"demand", map[int]int64{2: 121, 3: 21}[format]}) // format 2 left its rebuild to the caller of EraseTenant
	})
}

func TestErasingATenantAgainRebuildsWhatAnEarlierReleaseLeft(t *testing.T) {
	eachDump(t, 2, func(t *testing.T, db *gorm.DB, format int) {
		app := testapp.Start(t, db, config, wholeApp(format)...)
		// The rebuild checks the log for gaps, and the erased event must not count as one.
		stale, err := app.EraseTenant(testapp.Context(t), erasedTenant)
		testapp.Must(t, err)
		testapp.Equal(t, stale, nil)
		app.MustSync("demand")
		wantAll(t, app, Demand{"demand", 21})
	})
}

func TestLocksCarryOn(t *testing.T) {
	eachDump(t, 2, func(t *testing.T, db *gorm.DB, _ int) {
		acme := db.WithContext(gormproj.WithTenant(testapp.Context(t), "acme"))
		app := testapp.New(t, db, config)
		testapp.Mentions(t, gormproj.Append(acme, Ordered{"o-5", "tea", 1}), `the lockable projection "quotas"`)

		testapp.Must(t, app.Register(opener.projections()...))
		testapp.Must(t, gormproj.Transact(acme, func(tx *gorm.DB) error {
			quota, _, err := gormproj.NewRepository[Quota](app.Engine).Lock(tx, "tea")
			testapp.Must(t, err)
			testapp.Equal(t, quota, Quota{"acme", "tea", 8, dumper})
			return gormproj.Append(tx, Ordered{"o-5", "tea", 1})
		}))

		var inTheClear int64
		testapp.Must(t, db.Table("gormproj_locks").Where("key LIKE '%tea%'").Count(&inTheClear).Error)
		testapp.Equal(t, inTheClear, 0)
	})
}
