// Views is a plain GORM helpdesk that gets a live list and live totals from its own tables, with no events.
package main

import (
	"context"
	"fmt"
	"log"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// The app's own tables.
type (
	Agent struct {
		ID   uint
		Name string
	}
	Ticket struct {
		gorm.Model
		Subject string
		AgentID uint
	}
	Comment struct {
		gorm.Model
		TicketID uint
		Body     string
	}
)

// The views, which are tables too. Only the engine writes them.
type (
	TicketRow struct {
		ID, AgentID                 uint
		Subject, Agent, LastComment string
	}
	Workload struct {
		Agent   string `gorm:"primaryKey"`
		Tickets int64
	}
)

func register(engine *gormproj.Engine) error {
	latest := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("ID").Desc()}, Limit: 1}
	return engine.Register(
		gormproj.Track[Ticket]("tickets"),
		gormproj.Track[Agent]("agents"),
		gormproj.Track[Comment]("comments"),
		gormproj.Entity[TicketRow]("ticket-list",
			gormproj.From(func(t Ticket, r *TicketRow) { r.Subject, r.AgentID = t.Subject, t.AgentID }),
			gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name }),
			gormproj.Collect("TicketID", latest, func(comments []Comment, r *TicketRow) {
				for _, c := range comments {
					r.LastComment = c.Body
				}
			}),
			gormproj.PublishState()),
		gormproj.Entity[Workload]("workloads",
			gormproj.Key[TicketRow](`Agent == "" ? "nobody" : Agent`),
			gormproj.Group(func(_ TicketRow, sign int64, w *Workload) { w.Tickets += sign })),
	)
}

func main() {
	ctx := context.Background()
	db, err := gorm.Open(sqlite.Open("helpdesk.db?_journal_mode=WAL&_txlock=immediate"))
	check(err)
	check(db.AutoMigrate(&Agent{}, &Ticket{}, &Comment{}))
	check(db.Save([]Agent{{1, "Ann"}, {2, "Bob"}}).Error) // the first start takes in the rows that are there

	engine, err := gormproj.New(db, gormproj.Config{})
	check(err)
	check(register(engine))
	check(engine.Start(ctx))

	tickets := []Ticket{{Subject: "Printer jams", AgentID: 1}, {Subject: "VPN is down", AgentID: 2}, {Subject: "Lost badge"}}
	check(db.Create(&tickets).Error)
	check(db.Create(&Comment{TicketID: tickets[0].ID, Body: "Which floor?"}).Error)
	show(ctx, engine, db, "After writes with GORM:")

	check(db.Exec("UPDATE agents SET name = 'Anna' WHERE id = 1").Error)
	check(db.Exec("UPDATE tickets SET agent_id = 1 WHERE agent_id = 0").Error)
	check(db.Exec("INSERT INTO comments (ticket_id, body) VALUES (?, 'The third.')", tickets[0].ID).Error)
	check(db.Delete(&tickets[1]).Error)
	show(ctx, engine, db, "After raw SQL, and a soft delete:")

	check(engine.Stop(ctx))
}

func show(ctx context.Context, engine *gormproj.Engine, db *gorm.DB, title string) {
	check(engine.Sync(ctx)) // views follow the tables by a moment
	var rows []TicketRow
	var workloads []Workload
	check(db.Order("id").Find(&rows).Error)
	check(db.Order("agent").Find(&workloads).Error)

	fmt.Println(title)
	for _, r := range rows {
		fmt.Printf("  #%d %-12s  %-4s  %q\n", r.ID, r.Subject, r.Agent, r.LastComment)
	}
	fmt.Println("  workloads:", workloads)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
