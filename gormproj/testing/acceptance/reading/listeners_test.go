package reading_test

import (
	"context"
	"errors"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestLockFailsWhileEventsAreSkippedFromBeforeItWasLockable(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		before := running(t, d, entity.pages(gormproj.OnError(gormproj.Skip)))
		before.Deliver(Noted{"a", "1"}, Noted{"a", "!"})
		before.MustStop()
		p := idle(t, d, entity.pages(gormproj.Lockable()))
		testapp.Mentions(t, errorOf(p.pages.Latest(p.ctx, "a")), "skipped events")
		testapp.Must(t, p.Discard(p.ctx, "pages", p.firstLetter()))
		testapp.Must(t, p.canLock().tryLock("a"))
	})
}

func TestAListenerThatLatestRunsReadsOnItsConnectionAndCannotWrite(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var p process
		p = idleOn(t, withOneConnection(t, d), gormproj.Config{Events: events}, entity("pages", gormproj.Listen(func(ctx context.Context, e Noted, _ *Page) error {
			if e.Note == "append" {
				return gormproj.Append(p.DB.WithContext(ctx), Torn{"x"})
			}
			return errorOf(p.pages.Get(ctx, "absent"))
		})))
		testapp.Must(t, p.DB.AutoMigrate(&Page{}))
		p.Append(Noted{"a", "read"}, Noted{"b", "append"})
		err := errorOf(p.pages.Latest(p.ctx, "a"))
		testapp.Mentions(t, err, `"absent"`, "not found")
		testapp.Equal(t, errors.Is(err, gormproj.ErrNotFound), false)
		testapp.Mentions(t, errorOf(p.pages.Latest(p.ctx, "b")), "append")
		testapp.Equal(t, p.count("gormproj_outbox"), 2)
	})
}

func TestAModelWithAComputedColumnCannotBeLockable(t *testing.T) {
	type Room struct {
		ID   string
		Full bool `gorm:"->"`
	}
	err := idle(t, dbtest.SQLite(t)).Register(gormproj.Entity[Room]("rooms", gormproj.Lockable(), gormproj.On(func(Noted, *Room) {})))
	testapp.Mentions(t, err, "Lockable", "Full")
}
