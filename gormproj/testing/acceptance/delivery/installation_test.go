package delivery_test

import (
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func schemaOf(t *testing.T, d dbtest.Database) (name string) {
	t.Helper()
	testapp.Must(t, d.Open(t).Raw("SELECT current_schema()").Scan(&name).Error)
	return name
}

// followedBy returns d with the schema of next at the end of its search_path.
func followedBy(t *testing.T, d, next dbtest.Database) dbtest.Database {
	return d.With("search_path", schemaOf(t, d)+","+schemaOf(t, next))
}

func TestASecondSchemaDoesNotAdoptTheFirstOnesLog(t *testing.T) {
	t.Parallel()
	public, acme := dbtest.Postgres(t), dbtest.Postgres(t)
	first := testapp.Start(t, public.Open(t), defaults, journal())
	first.Deliver(note(1))
	both := followedBy(t, acme, public)
	for _, external := range []bool{false, true} {
		_, err := gormproj.New(both.Open(t), gormproj.Config{ExternalSchema: external})
		testapp.Mentions(t, err, schemaOf(t, public), schemaOf(t, acme), "search_path with only its own schema")
	}

	// Once it has tables of its own, it may see the other schema.
	testapp.Start(t, acme.Open(t), defaults, journal()).MustStop()
	second := testapp.Start(t, both.Open(t), defaults, journal())
	second.Append(note(2))
	wantTrail(second, "2")
	wantTrail(first, "1")
}

func TestAModelsTableInAnotherInstallationsSchemaIsRefused(t *testing.T) {
	t.Parallel()
	public, acme := dbtest.Postgres(t), dbtest.Postgres(t)
	documents := gormproj.JSON[trail]("journal", gormproj.On(func(e noted, m *trail) { m.add(e.N) }))
	testapp.Start(t, public.Open(t), defaults, journal()).MustStop()
	testapp.Start(t, public.Open(t), defaults, documents).MustStop()
	testapp.New(t, acme.Open(t), defaults)
	both := followedBy(t, acme, public)
	for _, projection := range []gormproj.Projection{journal(), documents} {
		for _, external := range []bool{false, true} {
			second := testapp.New(t, both.Open(t), gormproj.Config{ExternalSchema: external}, projection)
			testapp.Mentions(t, second.Start(testapp.Context(t)), "trails", schemaOf(t, public), "another app's log")
		}
	}
}

func TestTheAppsOwnMigrationsMayKeepTheLibraryInASchemaApart(t *testing.T) {
	t.Parallel()
	library, models := dbtest.Postgres(t), dbtest.Postgres(t)
	script, err := gormproj.SchemaSQL(library.Open(t))
	testapp.Must(t, err)
	testapp.Must(t, library.Open(t).Exec(script).Error)
	testapp.Must(t, models.Open(t).AutoMigrate(&trail{}))
	external := gormproj.Config{ExternalSchema: true}
	a := testapp.Start(t, followedBy(t, models, library).Open(t), external, journal())
	a.Append(note(1))
	wantTrail(a, "1")

	_, err = gormproj.New(followedBy(t, dbtest.Postgres(t), library).Open(t), external)
	testapp.Mentions(t, err, "belong to an app", schemaOf(t, models))
}

func TestASecondTablePrefixIsRefused(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		open := func(naming schema.NamingStrategy) *gorm.DB { return d.Open(t, &gorm.Config{NamingStrategy: naming}) }
		first := testapp.Start(t, open(schema.NamingStrategy{TablePrefix: "acme_"}), defaults, journal())
		first.Deliver(note(1))
		for _, prefix := range []string{"globex_", ""} {
			db := open(schema.NamingStrategy{TablePrefix: prefix})
			_, err := gormproj.New(db, defaults)
			testapp.Mentions(t, err, `"acme_"`, `"`+prefix+`"`, "tables of its own", "DELETE FROM gormproj_installation")
			testapp.Mentions(t, gormproj.Append(db, note(2)), "no engine")
		}
		testapp.New(t, open(schema.NamingStrategy{TablePrefix: "acme_", SingularTable: true}), defaults)

		first.MustStop()
		testapp.Must(t, first.DB.Exec("DELETE FROM gormproj_installation").Error)
		wantTrail(testapp.Start(t, open(schema.NamingStrategy{TablePrefix: "renamed_"}), defaults, journal()), "1")
	})
}
