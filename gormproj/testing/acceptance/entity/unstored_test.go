package entity_test

import (
	"testing"

	"gorm.io/datatypes"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAFieldThatWouldSilentlyNotBeStoredIsRefused(t *testing.T) {
	type (
		Mean struct {
			Value float64
			sum   float64
		}
		stamps struct{ Author string }
		Place  struct{ City string }
		part   struct {
			LeakyID string `gorm:"primaryKey"`
			weight  int
		}
		leaky struct {
			ID    string
			count int
			Mean
			stamps
			Home    Place `gorm:"embedded"`
			Work    Place `gorm:"embedded"`
			Parts   []part
			AsJSON  []Mean `gorm:"serializer:json"`
			AsGob   Mean   `gorm:"serializer:gob;type:bytes"`
			Wrapped datatypes.JSONType[Mean]
		}
	)
	each(t, func(t *testing.T, db *gorm.DB) {
		err := refusal(t, db, gormproj.Config{}, script(func(l *leaky) { l.count, l.sum, l.stamps, l.Parts = 1, 1, stamps{}, []part{{weight: 1}} }))
		testapp.Mentions(t, err, `gorm:"-"`, "leaky.count", "leaky.Mean.sum", "leaky.stamps", "leaky.Work.City", "part.weight",
			"leaky.AsJSON.sum", "leaky.AsGob.sum", "leaky.Wrapped.sum")
	})
}

func TestAFieldThatIsLeftOutOnPurposeIsAccepted(t *testing.T) {
	type tidy struct {
		gorm.Model
		ID      string
		scratch int `gorm:"-"`
		_       int
		Extra   map[string]any `gorm:"serializer:json"`
		Total   int
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(m *tidy) { m.scratch++; m.Total += m.scratch }))
		app.Deliver(step{"a", 0}, step{"a", 0})
		testapp.Equal(t, must(gormproj.NewRepository[tidy](app.Engine).Get(testapp.Context(t), "a"))(t).Total, 2)
	})
}

func TestModelsInMemoryKeepEveryFieldOrAreNotCopiedAsJSON(t *testing.T) {
	type (
		mean struct {
			ID    string
			sum   int `json:"-"`
			Total int
		}
		mirror struct{ ID string }
	)
	means := gormproj.InMemory[mean](name, gormproj.PublishState(), gormproj.On(func(_ step, m *mean) { m.sum += 10; m.Total = m.sum }))
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, means)
		app.Deliver(step{"a", 0})
		app.Deliver(step{"a", 0})
		testapp.Equal(t, must(gormproj.NewRepository[mean](app.Engine).Get(testapp.Context(t), "a"))(t).Total, 20)
		app.MustStop()

		app = testapp.Start(t, db, gormproj.Config{}, means, gormproj.Entity[mirror]("mirrors", gormproj.On(func(mean, *mirror) {})))
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "field sum", `json:"-"`)
	})
}
