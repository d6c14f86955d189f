package entity_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestModelsSQLMakesWhatTheEngineWouldHaveMade(t *testing.T) {
	type (
		label struct {
			Tenant string `gorm:"primaryKey" proj:"tenant"`
			ID     string `gorm:"primaryKey"`
			Text   string `gorm:"index;default:'it''s ?';comment:shown to customers"`
			Stars  int    `gorm:"check:stars < 6;unique"`
		}
		draft struct {
			ID    string
			Title string `proj:"index"`
		}
		visit struct{ ID string }
		other struct {
			ID string `proj:"aggregateId"`
		}
	)
	projections := []gormproj.Projection{
		gormproj.Entity[cart]("carts", gormproj.Shared(), gormproj.On(func(e step, c *cart) { c.Lines = []line{{ID: "l", Quantity: 2}} })),
		gormproj.Entity[label]("labels", gormproj.On(func(other, *label) {})),
		gormproj.JSON[draft]("drafts", gormproj.Shared(), gormproj.On(func(step, *draft) {})),
		gormproj.InMemory[visit]("visits", gormproj.Shared(), gormproj.On(func(step, *visit) {})),
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		installLibrarySchema(t, db)
		before := catalog(t, db)
		app := testapp.New(t, db, gormproj.Config{ExternalSchema: true}, projections...)
		script, err := app.ModelsSQL(t.Context())
		testapp.Must(t, err)
		testapp.Equal(t, catalog(t, db), before)
		testapp.Mentions(t, app.Start(t.Context()), "ModelsSQL")
		pool, err := db.DB()
		testapp.Must(t, err)
		_, err = pool.ExecContext(t.Context(), script)
		testapp.Must(t, err)

		made := catalog(t, db)
		app = testapp.Start(t, db, gormproj.Config{}, projections...)
		app.Deliver(step{"a", 0})
		testapp.Want(app, "a", cart{ID: "a", Lines: []line{{ID: "l", CartID: "a", Quantity: 2}}})
		testapp.Equal(t, catalog(t, db), made)
		again, err := app.ModelsSQL(t.Context())
		testapp.Must(t, err)
		testapp.Equal(t, again, script)
	})
}

func TestAnIntegerIDMayBePartOfACompositeKey(t *testing.T) {
	type (
		invoice struct {
			Tenant string `gorm:"primaryKey" proj:"tenant"`
			ID     uint   `gorm:"primaryKey"`
			Total  int    `gorm:"index"`
		}
		billed struct {
			Invoice uint `proj:"aggregateId"`
			Amount  int
		}
	)
	invoices := gormproj.Entity[invoice](name, gormproj.On(func(e billed, i *invoice) { i.Total += e.Amount }))
	t.Parallel()
	for by, cfg := range map[string]gormproj.Config{"Start": {}, "ModelsSQL": {ExternalSchema: true}} {
		t.Run(by, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				installLibrarySchema(t, db)
				ctx, app := testapp.Context(t), testapp.New(t, db, cfg, invoices)
				if cfg.ExternalSchema {
					testapp.Must(t, errorOf(must(db.DB())(t).ExecContext(ctx, must(app.ModelsSQL(ctx))(t))))
				}
				testapp.Must(t, app.Start(ctx))
				testapp.Must(t, gormproj.Append(db.WithContext(gormproj.WithTenant(ctx, "acme")), billed{1, 5}))
				testapp.Must(t, gormproj.Append(db.WithContext(gormproj.WithTenant(ctx, "globex")), billed{1, 7}))
				app.MustSync()
				var rows []invoice
				testapp.Must(t, db.Order("tenant").Find(&rows).Error)
				testapp.Equal(t, rows, []invoice{{"acme", 1, 5}, {"globex", 1, 7}})

				made := catalog(t, db)
				testapp.Start(t, db, cfg, invoices)
				testapp.Equal(t, catalog(t, db), made)
			})
		})
	}
}
