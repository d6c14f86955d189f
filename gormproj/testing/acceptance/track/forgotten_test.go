package track_test

import (
	"context"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestAForgottenTrackIsOffered(t *testing.T) {
	d, from := onSQLite(t), gormproj.From(func(slimTicket, *TicketRow) {})
	view := func(opts ...gormproj.Option) gormproj.Projection { return gormproj.Entity[TicketRow]("list", opts...) }
	for label, wrong := range map[string]gormproj.Projection{
		"From":    view(gormproj.From(func(Agent, *TicketRow) {})),
		"Join":    view(from, gormproj.Join[Agent]("AgentID", func(Agent, *TicketRow) {})),
		"Collect": view(from, gormproj.Collect("ID", gormproj.Query{}, func([]Agent, *TicketRow) {})),
		"Group":   view(gormproj.Key[Agent]("ID"), gormproj.Group(func(Agent, int64, *TicketRow) {})),
		"Lookup":  view(gormproj.Lookup[Agent]("AgentID", func(slimTicket, Agent, *TicketRow) {})),
		"Mirror":  gormproj.Mirror("search", func(context.Context, []Agent, []Agent) error { return nil }),
	} {
		engine, err := gormproj.New(d.db, gormproj.Config{})
		testapp.Must(t, err)
		err = engine.Register(gormproj.Track[slimTicket]("tickets"), wrong)
		if err == nil {
			err = engine.Start(testapp.Context(t))
		}
		testapp.Mentions(t, err, label, "gormproj.Track[track_test.Agent]")
	}
}
