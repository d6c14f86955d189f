package views_test

import (
	"context"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	Numbered struct{ ID int64 }
	Unique   struct {
		ID   string
		Slug string `gorm:"uniqueIndex"`
	}
	Owned struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
	}
	Computed struct {
		ID   string
		Size int64 `gorm:"->"`
	}
	Slugged struct{ ID, Slug string }
)

func (*Slugged) BeforeCreate(*gorm.DB) error { return nil }

func TestAMistakeIsAStartupErrorThatNamesThePlaceAndTheFix(t *testing.T) {
	t.Parallel()
	from := gormproj.From(func(Ticket, *Count) {})
	view := func(opts ...gormproj.Option) gormproj.Projection { return gormproj.Entity[Count]("wrong", opts...) }
	collect := func(reference string, q gormproj.Query) gormproj.Projection {
		return view(from, gormproj.Collect(reference, q, func([]Comment, *Count) {}))
	}
	mirror := func(opts ...gormproj.Option) gormproj.Projection {
		return gormproj.Mirror("wrong", func(context.Context, []Ticket, []Ticket) error { return nil }, opts...)
	}
	db := dbtest.SQLite(t).Open(t)
	for mention, wrong := range map[string]gormproj.Projection{
		"move the listener to the upstream": view(from, gormproj.On(func(TicketSaved, *Count) {})),
		"move the Group":                    view(from, gormproj.Global(), gormproj.Group(func(Agent, int64, *Count) {})),
		"remove Key, KeyFunc":               view(from, gormproj.Key[Ticket]("AgentID")),
		"use Join for the other upstream":   view(from, gormproj.From(func(Agent, *Count) {})),
		"remove Partitions":                 view(from, gormproj.Partitions(2)),
		"remove Lockable":                   view(from, gormproj.Lockable()),
		"is given nil":                      view(gormproj.From[Ticket, Count](nil)),
		"the projection's model is":         view(gormproj.From(func(Ticket, *Trail) {})),
		"which is no projection's model":    view(gormproj.From(func(Trail, *Count) {})),
		"which is a cycle":                  view(gormproj.From(func(Count, *Count) {})),
		"make that a plain index":           gormproj.Entity[Unique]("wrong", gormproj.From(func(Ticket, *Unique) {})),
		"move that work to BeforeSave":      gormproj.Entity[Slugged]("wrong", gormproj.From(func(Ticket, *Slugged) {})),
		"but the keys differ":               gormproj.Entity[Numbered]("wrong", gormproj.From(func(Ticket, *Numbered) {})),
		"give both a field tagged":          gormproj.Entity[Owned]("wrong", gormproj.From(func(Ticket, *Owned) {})),
		"has no model: remove it":           gormproj.Effects("wrong", from),

		"with From or Group":          view(gormproj.Collect("TicketID", gormproj.Query{}, func([]Comment, *Count) {})),
		"Ticket":                      collect("Ticket", gormproj.Query{}),
		"does not fit string":         collect("Votes", gormproj.Query{}),
		`has no stored field "Score"`: collect("TicketID", gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Score").Asc()}}),
		"the value is a string":       collect("TicketID", gormproj.Query{Where: gormproj.Field("Votes").Gt("1")}),
		"is negative":                 collect("TicketID", gormproj.Query{Limit: -1}),
		"pass at most 100000":         collect("TicketID", gormproj.Query{Limit: 100_001}),
		"After, which is for pages":   collect("TicketID", gormproj.Query{After: "x"}),
		"that the database computes":  view(from, gormproj.Collect("ID", gormproj.Query{Where: gormproj.Field("Size").Gt(1)}, func([]Computed, *Count) {})),

		"shape the rows with From":  mirror(gormproj.On(func(TicketSaved, *Count) {})),
		"always tried again":        mirror(gormproj.OnError(gormproj.Skip)),
		"pass a function":           gormproj.Mirror[Ticket]("wrong", nil),
		"register its projection":   gormproj.Mirror("wrong", func(context.Context, []Trail, []Trail) error { return nil }),
		"Computed.Size as zero, as": gormproj.Mirror("wrong", func(context.Context, []Computed, []Computed) error { return nil }),
	} {
		projections := helpdesk(wrong, gormproj.Entity[Computed]("computed", gormproj.On(func(TicketSaved, *Computed) {}), gormproj.PublishState()))
		engine, err := gormproj.New(db, gormproj.Config{Events: gormproj.InferEvents(nil, projections)})
		testapp.Must(t, err)
		testapp.Mentions(t, engine.Register(projections...), `projection "wrong"`, "mistakes_test.go:", mention)
	}
}
