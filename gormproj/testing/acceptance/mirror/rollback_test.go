package mirror_test

import (
	"context"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// shouting is a later Version of the index's mirror, which writes other documents for the same rows.
func shouting(x *index[Doc]) gormproj.Projection {
	return gormproj.Mirror("index", func(ctx context.Context, put, deleted []Doc) error {
		for i := range put {
			put[i].Text = strings.ToUpper(put[i].Text)
		}
		return x.write(ctx, put, deleted)
	}, gormproj.Version(2), gormproj.OnReset(x.reset))
}

func TestARollbackOfItsVersionSendsEverything(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		x := docIndex(t)
		app := start(t, d, docs(s), x.mirror())
		app.Deliver(Saved{"a", "one"})
		app.MustStop()
		app = start(t, d, docs(s), shouting(x))
		app.MustSync()
		app.MustStop()
		x.want(Doc{"a", "ONE"})

		start(t, d, docs(s), x.mirror()).MustSync()
		x.want(Doc{"a", "one"})
		testapp.Equal(t, x.resets.Load(), 2)
	})
}

func TestARollbackBeforeTheCutoverUndoesWhatTheLaterVersionSent(t *testing.T) {
	// While holding is set, no replay gets past its first event.
	docs := func(holding bool) gormproj.Projection {
		return upstream[Doc]("entity", gormproj.Listen(func(ctx context.Context, e Saved, d *Doc) error {
			if d.Text = e.Text; holding && e.ID == "first" {
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		}))
	}
	for name, owed := range map[string]bool{"a new event": false, "a key that was owed": true} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				x := docIndex(t)
				app := start(t, d, docs(false), x.mirror())
				app.Deliver(Saved{"first", "one"})
				if owed {
					x.fail()
					app.Append(Saved{"b", "one"})
					testapp.Until(t, "the key is owed", func() bool { return app.StatusOf("index").Unsent == 1 && app.StatusOf("docs").Lag == 0 })
				}
				app.MustStop()
				x.heal()

				app = start(t, d, docs(true), shouting(x))
				if !owed {
					app.Append(Saved{"b", "one"})
				}
				testapp.Until(t, "the later Version has sent a row", func() bool {
					x.mu.Lock()
					defer x.mu.Unlock()
					return x.rows[Doc{ID: "b"}].Text == "ONE"
				})
				app.MustStop()

				start(t, d, docs(false), x.mirror()).MustSync()
				x.want(Doc{"first", "one"}, Doc{"b", "one"})
			})
		})
	}
}
