// Tables keeps a list of tickets with their agents' names, from tables that the app writes as it always has.
package main

import (
	"context"
	"fmt"
	"log"

	"go.uber.org/fx"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
)

// The app's own tables.
type (
	Agent  struct{ ID, Name string }
	Ticket struct{ ID, Subject, AgentID string }
)

type TicketRow struct{ ID, Subject, AgentID, Agent string }

var projections = fxmodule.Projections(
	gormproj.Track[Ticket]("tickets"),
	gormproj.Track[Agent]("agents"),
	gormproj.Entity[TicketRow]("ticket-list",
		gormproj.From(func(t Ticket, r *TicketRow) { r.Subject, r.AgentID = t.Subject, t.AgentID }),
		gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name })))

func main() {
	db, err := gorm.Open(sqlite.Open("tickets.db?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	check(db.AutoMigrate(&Agent{}, &Ticket{}))
	var engine *gormproj.Engine
	var list *gormproj.Repository[TicketRow]
	app := fx.New(fx.Supply(db), fxmodule.Module, projections, fxmodule.Repository[TicketRow](),
		fx.Populate(&engine, &list), fx.NopLogger)
	ctx := context.Background()
	check(app.Start(ctx))

	check(db.Save(&Agent{"a-1", "Ann"}).Error)
	check(db.Save(&Ticket{"t-1", "Printer jams", "a-1"}).Error)
	check(db.Exec("UPDATE agents SET name = 'Anna'").Error)
	check(engine.Sync(ctx))           // views follow by a moment
	fmt.Println(list.Get(ctx, "t-1")) // {t-1 Printer jams a-1 Anna} <nil>
	check(app.Stop(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
