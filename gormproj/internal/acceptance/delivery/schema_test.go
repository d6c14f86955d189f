package delivery_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/dbtest"
	"github.com/projections/projections/gormproj/internal/rig"
)

func TestANewerFormatIsUsedOnlyIfItAllowsThisOne(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db := rig.New(t, d.Open(t), defaults).DB
		rig.Must(t, db.Exec("INSERT INTO gormproj_migrations (format, oldest) VALUES (998, 1)").Error)
		rig.Must(t, db.Exec("ALTER TABLE gormproj_events ADD COLUMN novelty text").Error)
		a := rig.Start(t, d.Open(t), defaults, journal())
		a.Append(note(1))
		wantTrail(a, "1")
		a.MustStop()
		rig.Must(t, db.Exec("INSERT INTO gormproj_migrations (format, oldest) VALUES (999, 999)").Error)
		for _, external := range []bool{false, true} {
			_, err := gormproj.New(d.Open(t), gormproj.Config{ExternalSchema: external})
			rig.Mentions(t, err, "999", "upgrade")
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
		rig.Must(t, group.Wait())
		wantTrail(rig.Start(t, dbs[0], cfg, journal()), "1 1 1")
	})
}

func TestAnExternalSchemaIsCheckedAndNeverCreated(t *testing.T) {
	each(t, func(t *testing.T, d dbtest.Database) {
		db, cfg := d.Open(t), gormproj.Config{ExternalSchema: true}
		tables := func() int {
			names, err := db.Migrator().GetTables()
			rig.Must(t, err)
			return len(names)
		}
		_, err := gormproj.New(db, cfg)
		rig.Mentions(t, err, "SchemaSQL")
		rig.Equal(t, tables(), 0)

		script, err := gormproj.SchemaSQL(db)
		rig.Must(t, err)
		rig.Must(t, db.Exec(script).Error)
		before := tables()
		rig.Mentions(t, rig.New(t, db, cfg, journal()).Start(rig.Context(t)), "trails")
		rig.Equal(t, tables(), before)

		rig.Must(t, db.Exec("CREATE TABLE trails (id text PRIMARY KEY)").Error)
		rig.Mentions(t, rig.New(t, db, cfg, journal()).Start(rig.Context(t)), "seen")
		rig.Must(t, db.Exec("ALTER TABLE trails ADD COLUMN seen text").Error)
		a := rig.Start(t, db, cfg, journal())
		a.Append(note(1))
		wantTrail(a, "1")
		rig.Equal(t, tables(), before+1)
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
	rig.Mentions(t, err, "mysql", "postgres", "sqlite")
	_, err = gormproj.SchemaSQL(db)
	rig.Mentions(t, err, "mysql")
}
