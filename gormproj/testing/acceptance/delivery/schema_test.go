package delivery_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestANewerFormatIsRefused(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := testapp.New(t, d.Open(t), defaults).DB
		testapp.Must(t, db.Exec("INSERT INTO gormproj_migrations (format, oldest) VALUES (999, 1)").Error)
		for _, external := range []bool{false, true} {
			_, err := gormproj.New(d.Open(t), gormproj.Config{ExternalSchema: external})
			testapp.Mentions(t, err, "999", "upgrade")
		}
	})
}

func TestProcessesMigrateTogether(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		var group errgroup.Group
		cfg := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[noted]("noted")}}
		dbs := []*gorm.DB{d.Open(t), d.Open(t), d.Open(t)}
		for _, db := range dbs {
			group.Go(func() error {
				e, err := gormproj.New(db, cfg)
				if err != nil {
					return err
				}
				return errors.Join(e.Register(journal()), e.Start(t.Context()), gormproj.Append(db, note(1)), e.Stop(t.Context()))
			})
		}
		testapp.Must(t, group.Wait())
		wantTrail(testapp.Start(t, dbs[0], cfg, journal()), "1 1 1")
	})
}

func TestAnExternalSchemaIsCheckedAndNeverCreated(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db, cfg := d.Open(t), gormproj.Config{ExternalSchema: true}
		tables := func() int {
			names, err := db.Migrator().GetTables()
			testapp.Must(t, err)
			return len(names)
		}
		_, err := gormproj.New(db, cfg)
		testapp.Mentions(t, err, "SchemaSQL")
		testapp.Equal(t, tables(), 0)

		script, err := gormproj.SchemaSQL(db)
		testapp.Must(t, err)
		testapp.Must(t, db.Exec(script).Error)
		before := tables()
		testapp.Mentions(t, testapp.New(t, db, cfg, journal()).Start(testapp.Context(t)), "trails")
		testapp.Equal(t, tables(), before)

		testapp.Must(t, db.Exec("CREATE TABLE trails (id text PRIMARY KEY)").Error)
		testapp.Mentions(t, testapp.New(t, db, cfg, journal()).Start(testapp.Context(t)), "seen")
		testapp.Must(t, db.Exec("ALTER TABLE trails ADD COLUMN seen text").Error)
		a := testapp.Start(t, db, cfg, journal())
		a.Append(note(1))
		wantTrail(a, "1")
		testapp.Equal(t, tables(), before+1)
	})
}

type renamed struct{ gorm.Dialector }

func (renamed) Name() string { return "mysql" }

func TestAnotherDialectIsRefusedByName(t *testing.T) {
	t.Parallel()
	d := dbtest.SQLite(t)
	db := d.Open(t)
	db.Dialector = renamed{db.Dialector}
	_, err := gormproj.New(db, defaults)
	testapp.Mentions(t, err, "mysql", "postgres", "sqlite")
	_, err = gormproj.SchemaSQL(db)
	testapp.Mentions(t, err, "mysql")
}
