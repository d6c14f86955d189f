package internals_test

import (
	"context"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestOneCallersCancellationDoesNotFailThoseWhoShareItsWork(t *testing.T) {
	type ticked struct{ At time.Time }
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, gormproj.Effects("clock", gormproj.Listen(func(ticked) {})))
		p := (*engine.Engine)(app.Engine).Find("clock")
		for name, call := range map[string]func(context.Context) error{
			"Recount": p.Env.Log.Recount,
			"Forward": func(ctx context.Context) error {
				_, err := p.Records.Forward(ctx, &state.Checkpoint{}, 0, p.Env.Log.Tip().Tip)
				return err
			},
		} {
			for range 100 {
				if err := callTwice(t.Context(), call); err != nil {
					t.Fatalf("%s: %v", name, err)
				}
			}
		}
	})
}

// callTwice cancels a call just as another begins, and returns the other's error.
func callTwice(ctx context.Context, call func(context.Context) error) error {
	var group errgroup.Group
	brief, cancel := context.WithCancel(ctx)
	defer cancel()
	group.Go(func() error {
		group.Go(func() error { cancel(); return call(ctx) })
		_ = call(brief) // it may end either way
		return nil
	})
	return group.Wait()
}
