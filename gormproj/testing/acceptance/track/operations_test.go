package track_test

import (
	"context"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARenamedTablesRowsHaveItsNewName(t *testing.T) {
	each(t, func(d desk) {
		d.exec("INSERT INTO agents VALUES (1, 'Ann')")
		old := d.start(gormproj.Config{}, gormproj.Track[Agent]("agents", gormproj.KeepHistory()))
		old.MustSync()
		old.MustStop()
		app := d.another(gormproj.Config{}, gormproj.Track[Agent]("staff", gormproj.KeepHistory(), gormproj.RenamedFrom("agents")))
		d.exec("UPDATE agents SET name = 'Anne'")
		var names []string
		for entry, err := range app.Events(testapp.Context(d), gormproj.EventQuery{Names: []string{"staff"}}) {
			testapp.Must(d, err)
			names = append(names, entry.Name)
		}
		for change, err := range gormproj.NewRepository[Agent](app.Engine).History(testapp.Context(d), 1) {
			testapp.Must(d, err)
			names = append(names, change.Name)
		}
		testapp.Equal(d, names, []string{"staff", "staff", "staff", "staff"})
	})
}

func TestATableThatIsTrackedAgainCorrectsViewsAndMirrorsAndRepeatsNoEffect(t *testing.T) {
	each(t, func(d desk) {
		d.seed(3)
		var y, sent diary
		all := append(helpdesk(), y.of(), gormproj.Mirror("search", func(_ context.Context, put, deleted []slimTicket) error {
			for _, t := range put {
				sent.note("put " + t.Subject)
			}
			for range deleted {
				sent.note("deleted")
			}
			return nil
		}))
		app := d.start(gormproj.Config{}, all...)
		app.MustSync()
		app.MustStop()
		sent.take()
		testapp.Must(d, app.Retire(testapp.Context(d), "tickets"))
		d.exec("DELETE FROM tickets WHERE id = 1", "UPDATE tickets SET subject = 'unseen' WHERE id = 2")

		app = d.another(gormproj.Config{}, all...)
		d.check(app)
		testapp.Equal(d, slices.Sorted(slices.Values(sent.take())), []string{"deleted", "put unseen"})
		d.exec("DELETE FROM tickets WHERE id = 2")
		app.MustSync()
		testapp.Equal(d, y.take(), []string{"2 unseen deleted"})
	})
}

func TestLockOnATrackedTableOrItsViewSaysToLockTheRows(t *testing.T) {
	each(t, func(d desk) {
		app := d.start(gormproj.Config{}, helpdesk()...)
		testapp.Must(d, gormproj.Transact(d.db, func(tx *gorm.DB) error {
			_, _, err := gormproj.NewRepository[Agent](app.Engine).Lock(tx, 1)
			testapp.Mentions(d, err, `"agents"`, "clause.Locking")
			_, _, err = gormproj.NewRepository[TicketRow](app.Engine).Lock(tx, 1)
			testapp.Mentions(d, err, `"list"`, "clause.Locking")
			return nil
		}))
	})
}
