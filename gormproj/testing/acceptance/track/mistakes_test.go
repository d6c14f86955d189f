package track_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// sealedAgent encrypts its name in hooks.
type sealedAgent Agent

func (*sealedAgent) BeforeSave(*gorm.DB) error { return nil }
func (*sealedAgent) AfterFind(*gorm.DB) error  { return nil }

func TestMistakesInTheCodeAreRefusedWithTheFix(t *testing.T) {
	type Pinged struct {
		ID int64 `proj:"aggregateId"`
	}
	published := ticketList(gormproj.Entity[TicketRow], gormproj.PublishState())
	for want, projections := range map[string][]gormproj.Projection{
		"add gormproj.KeepHistory() to that Track": append(tables(), edits()),
		`latest rows of its upstream "agents"`:     append(tables(), published, gormproj.Entity[Edits]("edits", gormproj.On(func(TicketRow, *Edits) {}))),
		"so its rows depend on history": append(tables(),
			gormproj.Entity[Edits]("edits", gormproj.Lookup[Agent]("ID", func(Pinged, Agent, *Edits) {}))),
		"it takes just KeepHistory":     {gormproj.Track[Agent]("agents", gormproj.Version(2))},
		"which are for Track":           append(tables(), ticketList(gormproj.Entity[TicketRow], gormproj.KeepHistory())),
		"names no column that has gone": tables(gormproj.DroppedColumn("id")),
		"so it may decrypt":             {gormproj.Track[sealedAgent]("agents")},
		"already belongs to projection": append(tables(), gormproj.Entity[Ticket]("own", gormproj.On(func(Pinged, *Ticket) {}))),
	} {
		t.Run(want, func(t *testing.T) {
			engine, err := gormproj.New(onSQLite(t).db, gormproj.Config{Events: gormproj.InferEvents(nil, projections)})
			testapp.Must(t, err)
			testapp.Mentions(t, engine.Register(projections...), want)
		})
	}
}

type Thing struct{ ID, Size int64 }

func TestATableThatCannotBeFollowedIsRefused(t *testing.T) {
	for _, c := range []struct{ database, create, want string }{
		{"", "SELECT 1", "does not exist"},
		{"", "CREATE TABLE things (id bigint PRIMARY KEY)", "lacks the columns size"},
		{"", "CREATE TABLE things (id bigint, size bigint, PRIMARY KEY (id, size))", "no primary key or plain unique index"},
		{"", "CREATE VIEW things AS SELECT 1 AS id, 2 AS size", "is a view"},
		{"", "CREATE TABLE things (id bigint UNIQUE, size bigint); INSERT INTO things VALUES (NULL, 1)", "a null in their key"},
		{"postgres", "CREATE TABLE things (id bigint PRIMARY KEY DEFERRABLE, size bigint)", "NOT DEFERRABLE"},
		{"postgres", "CREATE TABLE things (id bigint PRIMARY KEY, size bigint) PARTITION BY RANGE (id)", "has partitions"},
		{"postgres", "CREATE UNLOGGED TABLE things (id bigint PRIMARY KEY, size bigint)", "is unlogged"},
	} {
		t.Run(c.want, func(t *testing.T) {
			each(t, func(d desk) {
				if c.database != "" && d.isSQLite() {
					d.Skip("only PostgreSQL has such tables")
				}
				d.exec(c.create)
				app := testapp.New(d, d.db, gormproj.Config{}, gormproj.Track[Thing]("things"))
				testapp.Mentions(d, app.Start(testapp.Context(d)), "table things", c.want)
				testapp.Equal(d, d.triggers(), 0)
			})
		})
	}
}

func TestANameKeepsItsTableAndKey(t *testing.T) {
	each(t, func(d desk) {
		d.start(gormproj.Config{}, gormproj.Track[Agent]("people")).MustStop()
		app := testapp.New(d, d.db, gormproj.Config{}, gormproj.Track[Ticket]("people"))
		testapp.Mentions(d, app.Start(testapp.Context(d)), "table agents by (id)", "give it a new name")
	})
}
