package fxmodule_test

import (
	"testing"

	"go.uber.org/fx"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

func TestAViewOfATrackedTableHasARepository(t *testing.T) {
	type (
		Person struct{ ID, Name string }
		Badge  struct{ ID, Text string }
	)
	newPeople := func(db *gorm.DB) (gormproj.Definition, error) {
		return gormproj.Track[Person]("people"), db.AutoMigrate(&Person{})
	}
	view := gormproj.Entity[Badge]("badges", gormproj.From(func(p Person, b *Badge) { b.Text = "Hello, " + p.Name }))
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		var badges *gormproj.Repository[Badge]
		engine := start(t, fx.NopLogger, fx.Supply(db), fxmodule.Module, // an app of views needs no events
			fxmodule.Projections(view, newPeople), fxmodule.Repository[Badge](), fx.Populate(&badges))
		must(t, db.Create(&Person{"p-1", "Ada"}).Error)
		must(t, engine.Sync(t.Context()))

		got, err := badges.Get(t.Context(), "p-1")
		if want := (Badge{"p-1", "Hello, Ada"}); err != nil || got != want {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
