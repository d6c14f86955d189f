package track_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestARedactionReachesAViewInMemoryThatCompactionHasPassed(t *testing.T) {
	each(t, func(d desk) {
		ctx := testapp.Context(d)
		d.seed(3)
		d.exec("UPDATE tickets SET subject = 'secret' WHERE id = 1")
		app := d.start(quick, append(tables(), ticketList(gormproj.InMemory[TicketRow]))...)
		app.MustSync()
		secrets := func() int64 {
			n, err := gormproj.NewRepository[TicketRow](app.Engine).Count(ctx, gormproj.Field("Subject").Eq("secret"))
			testapp.Must(d, err)
			return n
		}
		testapp.Must(d, app.Pause(ctx, "list"))
		d.exec("UPDATE tickets SET subject = 'erased' WHERE id = 1")
		d.awaitLogged("tickets", 3)
		testapp.Equal(d, secrets(), 1)

		_, err := app.RedactEvents(ctx, gormproj.EventQuery{Names: []string{"tickets"}, Aggregate: 1}, func(*gormproj.Record) error { return nil })
		testapp.Must(d, err)
		testapp.Equal(d, secrets(), 0)
		testapp.Must(d, app.Resume(ctx, "list"))
		equalsSQL[TicketRow](d, app, listSQL)
	})
}
