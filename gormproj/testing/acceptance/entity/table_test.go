package entity_test

import (
	"errors"
	"fmt"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type note struct {
	ID         string
	Head, Body string
}

var notes = script(func(n *note) { n.Head += "h" }, func(n *note) { n.Body += "b" })

func TestTheAppsNamingStrategyIsHonoured(t *testing.T) {
	t.Parallel()
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t, &gorm.Config{NamingStrategy: schema.NamingStrategy{TablePrefix: "App_", SingularTable: true, NoLowerCase: true}})
		app := testapp.Start(t, db, gormproj.Config{}, notes)
		app.Deliver(step{"a", 0})
		rebuild(t, app)
		testapp.Want(app, "a", note{ID: "a", Head: "h"})
		var heads []string
		testapp.Must(t, db.Raw(`SELECT n."Head" FROM "App_note" n`).Scan(&heads).Error)
		testapp.Equal(t, heads, []string{"h"})
	})
}

type reserved struct{ ID, Select string }

func (reserved) TableName() string { return "order" }

func TestTableNameIsHonoured(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(r *reserved) { r.Select = "x" }))
		app.Deliver(step{"a", 0})
		rebuild(t, app)
		wantRow(t, app, "a", reserved{"a", "x"})
		testapp.Equal(t, count(t, db, "order"), 1)
	})
}

func TestTheTableIsMigratedAtStart(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, notes)
		app.Deliver(step{"a", 0})
		app.MustStop()
		type note struct {
			ID, Head string
			Stars    int `gorm:"index"`
		}
		app = testapp.Start(t, db, gormproj.Config{}, script(func(n *note) { n.Head, n.Stars = "h", n.Stars+1 }))
		app.Deliver(step{"a", 0})
		wantRow(t, app, "a", note{"a", "h", 2})
		testapp.Equal(t, db.Migrator().HasIndex(&note{}, "Stars"), true)
	})
}

func installLibrarySchema(t *testing.T, db *gorm.DB) {
	t.Helper()
	ddl, err := gormproj.SchemaSQL(db)
	testapp.Must(t, err)
	testapp.Must(t, db.Exec(ddl).Error)
}

// catalog lists the schema's objects in a form that changes when one is altered or made anew.
func catalog(t *testing.T, db *gorm.DB) (objects []string) {
	t.Helper()
	query := "SELECT 'version ' || schema_version FROM pragma_schema_version"
	if db.Name() == "postgres" {
		query = "SELECT concat_ws(' ', relname, oid, relnatts) FROM pg_class WHERE relnamespace = current_schema()::regnamespace ORDER BY 1"
	}
	testapp.Must(t, db.Raw(query).Scan(&objects).Error)
	return objects
}

func TestExternalSchemaRunsOnTheAppsTableWithoutDDL(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		installLibrarySchema(t, db)
		testapp.Must(t, db.Exec("CREATE TABLE notes (body varchar(20) NOT NULL, owner text DEFAULT 'app', head text, id varchar(20) PRIMARY KEY)").Error)
		before := catalog(t, db)
		app := testapp.Start(t, db, gormproj.Config{ExternalSchema: true}, notes)
		app.Deliver(step{"a", 0}, step{"a", 1})
		rebuild(t, app)
		wantRow(t, app, "a", note{"a", "h", "b"})
		var owners []string
		testapp.Must(t, db.Table("notes").Pluck("owner", &owners).Error)
		testapp.Equal(t, owners, []string{"app"})
		testapp.Equal(t, catalog(t, db), before)
	})
}

func TestExternalSchemaIsChecked(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		cfg := gormproj.Config{ExternalSchema: true}
		_, err := gormproj.New(db, cfg)
		testapp.Mentions(t, err, "SchemaSQL")
		installLibrarySchema(t, db)
		for _, c := range []struct{ ddl, want string }{
			{"SELECT 1", "does not exist"},
			{"CREATE TABLE notes (id text, head text)", "body"},
			{"ALTER TABLE notes ADD COLUMN body text", "primary key"},
		} {
			testapp.Must(t, db.Exec(c.ddl).Error)
			before := catalog(t, db)
			testapp.Mentions(t, refusal(t, db, cfg, notes), "notes", c.want)
			testapp.Equal(t, catalog(t, db), before)
		}
	})
}

func TestARecreatedModelIsFreshAndDeletesAreReal(t *testing.T) {
	t.Parallel()
	type draft struct {
		ID         string
		Head, Body string
		DeletedAt  gorm.DeletedAt
	}
	for _, size := range []int{1, 100} {
		t.Run(fmt.Sprint("batch of ", size), func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				app := testapp.Start(t, db, gormproj.Config{BatchSize: size},
					script(func(d *draft) { d.Head += "h" }, func(d *draft) { d.Body += "b" }))
				app.Deliver(step{"stored", 0}, step{"apart", 0}, step{"gone", 0})
				app.Deliver(removed{"apart"}, removed{"gone"}, removed{"never"})
				testapp.Equal(t, count(t, db, "drafts"), 1)
				app.Deliver(step{"apart", 1}, removed{"stored"}, step{"stored", 1}, step{"new", 0}, removed{"new"}, step{"new", 1})
				check := func() {
					for _, id := range []string{"apart", "stored", "new"} {
						wantRow(t, app, id, draft{ID: id, Body: "b"})
					}
					testapp.WantAbsent[draft](app, "gone")
					testapp.Equal(t, count(t, db, "drafts"), 3)
				}
				check()
				rebuild(t, app)
				check()
			})
		})
	}
}

func TestRebuildRepairsChangedMissingAndStrayRows(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, notes)
		rebuild(t, app)
		app.Deliver(step{"a", 0}, step{"b", 1})
		testapp.Must(t, db.Save(&note{"a", "edited", "edited"}).Error)
		testapp.Must(t, db.Delete(&note{ID: "b"}).Error)
		testapp.Must(t, db.Create(&note{ID: "stray"}).Error)
		rebuild(t, app)
		app.Deliver(step{"a", 0})
		var rows []note
		testapp.Must(t, db.Order("id").Find(&rows).Error)
		testapp.Equal(t, rows, []note{{"a", "hh", ""}, {"b", "", "b"}})
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), "unknown"), "unknown")
	})
}

func TestGetReturnsACopyAndRefusesAKeyOfAnotherType(t *testing.T) {
	type list struct {
		ID    string
		Items []int `gorm:"serializer:json"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(l *list) { l.Items = append(l.Items, 1) }))
		app.Deliver(step{"1", 0})
		lists := gormproj.NewRepository[list](app.Engine)
		got, err := lists.Get(testapp.Context(t), "1")
		testapp.Must(t, err)
		got.Items[0] = 9
		app.Deliver(step{"1", 0})
		testapp.Want(app, "1", list{"1", []int{1, 1}})
		testapp.WantAbsent[list](app, "")
		for _, key := range []any{nil, 1.5, struct{ Other bool }{}} {
			if _, err := lists.Get(testapp.Context(t), key); err == nil || errors.Is(err, gormproj.ErrNotFound) {
				t.Errorf("Get(%#v) = %v; want an error about the key", key, err)
			}
		}
	})
}
