package reading_test

import (
	"context"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestWaitIsForOneProjectionAlone(t *testing.T) {
	type Copy struct{ ID string }
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		p := running(t, d, s.pages(gormproj.PublishState()), gormproj.Entity[Copy]("copies", gormproj.Listen(func(Page, *Copy) error { return errBang })))
		p.Append(Noted{"a", "1"})
		wantError(t, p.Sync(p.ctx, "pages"), gormproj.ErrHalted)
		wantError(t, gormproj.NewRepository[Copy](p.Engine).Wait(p.ctx), errBang)

		p.Append(Noted{"a", "2"})
		testapp.Must(t, p.pages.Wait(p.ctx))
		testapp.Want(p.App, "a", Page{"a", "12"})

		testapp.Must(t, p.Pause(p.ctx, "pages"))
		p.Append(Noted{"a", "!"})
		wantError(t, p.pages.Wait(p.ctx), gormproj.ErrPaused)
		testapp.Must(t, p.Resume(p.ctx, "pages"))
		wantError(t, p.pages.Wait(p.ctx), gormproj.ErrHalted)
	})
}

func TestWaitFollowsAnotherProcessOrEndsWithItsContext(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		g := newGate()
		running(t, d, entity.pages(g.before("1")))
		p := idle(t, d, entity.pages())
		p.Append(Noted{"a", "1"})
		ctx, cancel := context.WithCancel(p.ctx)
		waited := inBackground(func() error { return p.pages.Wait(ctx) })
		testapp.Receive(t, g.reached)
		cancel()
		wantError(t, testapp.Receive(t, waited), context.Canceled)

		close(g.opened)
		testapp.Must(t, p.pages.Wait(p.ctx))
		testapp.Want(p.App, "a", Page{"a", "1"})
	})
}
