package testkit_test

import (
	"errors"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/testkit"
)

type (
	Agent struct {
		ID   int64
		Name string
	}
	Ticket struct {
		gorm.Model
		AgentID int64
	}
	TicketRow struct {
		ID      uint
		AgentID int64
		Agent   string
	}
	AgentRenamed struct{ Agent int64 }
)

func TestTrackedTablesAreCreatedAndTakeRows(t *testing.T) {
	list := gormproj.Entity[TicketRow]("list",
		gormproj.From(func(t Ticket, r *TicketRow) { r.AgentID = t.AgentID }),
		gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name }))
	eachDatabase(t, func(t *testing.T, db *gorm.DB) {
		testkit.For[TicketRow](t, gormproj.Track[Agent]("agents"), gormproj.Track[Ticket]("tickets"), list).On(db).
			Events(gormproj.Event[AgentRenamed]("AgentRenamed")).
			Given(Agent{1, "Ann"}, &Ticket{AgentID: 1}).
			Then(1, TicketRow{1, 1, "Ann"}).
			When(Agent{2, "Bob"}, Ticket{Model: gorm.Model{ID: 1}, AgentID: 2}).
			Then(1, TicketRow{1, 2, "Bob"}).
			WhenDo(func(tx *gorm.DB) error {
				return errors.Join(tx.Exec("UPDATE agents SET name = 'Bea' WHERE id = 2").Error, gormproj.Append(tx, AgentRenamed{2}))
			}).
			ThenEvents(AgentRenamed{2}).
			Then(1, TicketRow{1, 2, "Bea"}).
			WhenDo(func(tx *gorm.DB) error { return tx.Delete(&Ticket{}, 1).Error }).
			ThenEvents().
			ThenAbsent(1)
	})
}
