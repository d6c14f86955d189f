package views_test

import (
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
)

func TestAViewFollowsItsCode(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		bodies := func(cs []Comment, r *TicketRow) {
			for _, c := range cs {
				r.Best += c.Body
			}
		}
		collect := func(q gormproj.Query) gormproj.Option { return gormproj.Collect("TicketID", q, bodies) }
		shouted := gormproj.From(func(t Ticket, r *TicketRow) { r.Subject = strings.ToUpper(t.Subject) })
		byBody := []gormproj.Sort{gormproj.Field("Body").Desc()}
		first := start(t, d, gormproj.Entity[TicketRow]("list", gormproj.On(func(TicketSaved, *TicketRow) {})))
		first.Deliver(comment(1, "t", "a"), comment(2, "t", "b"), comment(3, "t", "c"), TicketSaved{ID: "t", Subject: "help"})
		first.MustStop()
		for _, release := range []struct {
			opts          []gormproj.Option
			subject, best string
		}{
			{[]gormproj.Option{fromTicket}, "help", ""},
			{[]gormproj.Option{shouted}, "HELP", ""},
			{[]gormproj.Option{shouted, collect(gormproj.Query{Limit: 1})}, "HELP", "a"},
			{[]gormproj.Option{shouted, collect(gormproj.Query{Limit: 2})}, "HELP", "ab"},
			{[]gormproj.Option{shouted, collect(gormproj.Query{Limit: 2, OrderBy: byBody})}, "HELP", "cb"},
			{[]gormproj.Option{shouted, collect(gormproj.Query{Limit: 2, OrderBy: byBody, Where: gormproj.Field("Body").Ne("b")})}, "HELP", "ca"},
			{[]gormproj.Option{shouted, collect(gormproj.Query{Limit: 2, OrderBy: byBody, Where: gormproj.Field("Body").Ne("c")})}, "HELP", "ba"},
		} {
			app := start(t, d, gormproj.Entity[TicketRow]("list", release.opts...))
			app.MustSync()
			wantAll(t, app, TicketRow{ID: "t", Subject: release.subject, Best: release.best})
			app.MustStop()
		}
	})
}
