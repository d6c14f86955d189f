package format_test

import (
	"iter"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAWatchIsToldOfANewerFormat(t *testing.T) {
	t.Parallel()
	inMemory := gormproj.InMemory[Stock]("stocks", gormproj.On(func(_ Sold, s *Stock) { s.Sold++ }))
	for name, projection := range map[string]gormproj.Projection{"stored": stocks(), "in memory": inMemory} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
				ctx, app := testapp.Context(t), testapp.Start(t, d.Open(t), shop, projection)
				app.Deliver(Sold{"a"})
				repository := gormproj.NewRepository[Stock](app.Engine)
				ofKey, ofQuery := errorsOf(t, repository.Watch(ctx, "a")), errorsOf(t, repository.WatchQuery(ctx, gormproj.Query{Limit: 1}))
				testapp.Must(t, ofKey())
				testapp.Must(t, ofQuery())

				testapp.Must(t, apply(d.Open(t), "INSERT INTO gormproj_migrations VALUES (4, 4)"))
				testapp.Mentions(t, ofKey(), "format 4", "upgrade gormproj")
				testapp.Mentions(t, ofQuery(), "format 4", "upgrade gormproj")
			})
		})
	}
}

// errorsOf returns a function that waits for the watch's next result, and gives its error.
func errorsOf[T any](t *testing.T, watch iter.Seq2[T, error]) func() error {
	next, stop := iter.Pull2(watch)
	t.Cleanup(stop)
	return func() error {
		_, err, _ := next()
		return err
	}
}
