package gormproj_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/projections/projections/gormproj"
)

type (
	TicketSaved struct {
		Ticket           string `proj:"aggregateId"`
		Subject, AgentID string
		Opened           time.Time
		Closed           bool
	}
	AgentHired struct {
		Agent string `proj:"aggregateId"`
		Name  string
	}

	Ticket struct {
		ID, Subject, AgentID string
		Opened               time.Time
		Closed               bool
	}
	Agent struct{ ID, Name string }
)

var (
	tickets = gormproj.Entity[Ticket]("tickets", gormproj.PublishState(),
		gormproj.On(func(e TicketSaved, t *Ticket) { *t = Ticket{e.Ticket, e.Subject, e.AgentID, e.Opened, e.Closed} }))
	agents = gormproj.Entity[Agent]("agents", gormproj.PublishState(),
		gormproj.On(func(e AgentHired, a *Agent) { a.Name = e.Name }))
)

func march(day int) time.Time { return time.Date(2025, 3, day, 0, 0, 0, 0, time.UTC) }

var helpdeskEvents = []any{
	AgentHired{"a-1", "Ada"},
	TicketSaved{"t-1", "No sound", "a-1", march(1), true},
	TicketSaved{"t-2", "No picture", "a-1", march(2), false},
	TicketSaved{"t-3", "No power", "a-1", march(3), false},
}

// The list has a row for each open ticket, with its agent's name.
func ExampleFrom() {
	type OpenTicket struct {
		ID, Subject, AgentID, Agent string
		Closed                      bool
	}

	list := gormproj.Entity[OpenTicket]("open-tickets",
		gormproj.From(func(t Ticket, r *OpenTicket) { r.Subject, r.AgentID, r.Closed = t.Subject, t.AgentID, t.Closed }),
		gormproj.Join[Agent]("AgentID", func(a Agent, r *OpenTicket) { r.Agent = a.Name }),
		gormproj.DeleteWhen(func(r OpenTicket) bool { return r.Closed }))

	db, engine, stop := start(tickets, agents, list)
	defer stop()
	ctx := context.Background()
	check(gormproj.Append(db, helpdeskEvents...))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[OpenTicket](engine).Find(ctx, gormproj.Query{}))
	// Output: [{t-2 No picture a-1 Ada false} {t-3 No power a-1 Ada false}] <nil>
}

// Each agent's desk shows their oldest open ticket.
func ExampleCollect() {
	type Desk struct{ ID, Agent, Oldest string }

	oldestOpen := gormproj.Query{
		Where:   gormproj.Field("Closed").Eq(false),
		OrderBy: []gormproj.Sort{gormproj.Field("Opened").Asc()},
		Limit:   1,
	}
	desks := gormproj.Entity[Desk]("desks",
		gormproj.From(func(a Agent, d *Desk) { d.Agent = a.Name }),
		gormproj.Collect("AgentID", oldestOpen, func(found []Ticket, d *Desk) {
			if len(found) > 0 {
				d.Oldest = found[0].Subject
			}
		}))

	db, engine, stop := start(tickets, agents, desks)
	defer stop()
	ctx := context.Background()
	check(gormproj.Append(db, helpdeskEvents...))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Desk](engine).Get(ctx, "a-1"))

	check(gormproj.Append(db, TicketSaved{"t-2", "No picture", "a-1", march(2), true}))
	check(engine.Sync(ctx))
	fmt.Println(gormproj.NewRepository[Desk](engine).Get(ctx, "a-1"))
	// Output:
	// {a-1 Ada No picture} <nil>
	// {a-1 Ada No power} <nil>
}

// Each agent's page lists their last five tickets.
func ExampleCollect_list() {
	type AgentPage struct {
		ID, Name string
		Recent   []Ticket
	}

	lastFive := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Opened").Desc()}, Limit: 5}
	pages := gormproj.JSON[AgentPage]("agent-pages",
		gormproj.From(func(a Agent, p *AgentPage) { p.Name = a.Name }),
		gormproj.Collect("AgentID", lastFive, func(found []Ticket, p *AgentPage) { p.Recent = found }))

	db, engine, stop := start(tickets, agents, pages)
	defer stop()
	ctx := context.Background()
	check(gormproj.Append(db, helpdeskEvents...))
	check(engine.Sync(ctx))
	page, err := gormproj.NewRepository[AgentPage](engine).Get(ctx, "a-1")
	check(err)
	for _, t := range page.Recent {
		fmt.Println(t.ID, t.Subject)
	}
	// Output:
	// t-3 No power
	// t-2 No picture
	// t-1 No sound
}

// searchIndex stands for the client of a search engine.
type searchIndex map[string]string

func (x searchIndex) Upsert(_ context.Context, documents []Ticket) error {
	for _, t := range documents {
		x[t.ID] = t.Subject
	}
	return nil
}

func (x searchIndex) Delete(_ context.Context, documents []Ticket) error {
	for _, t := range documents {
		delete(x, t.ID)
	}
	return nil
}

// The index follows the tickets, through a redaction too.
func ExampleMirror() {
	index := searchIndex{}

	search := gormproj.Mirror("search", func(ctx context.Context, put, deleted []Ticket) error {
		return errors.Join(index.Upsert(ctx, put), index.Delete(ctx, deleted))
	})

	db, engine, stop := start(tickets, agents, search)
	defer stop()
	ctx := context.Background()
	check(gormproj.Append(db, helpdeskEvents...))
	check(engine.Sync(ctx))
	_, err := engine.Redact(ctx, "t-1", func(r *gormproj.Record) error {
		r.Event = TicketSaved{Ticket: "t-1", Subject: "erased"}
		return nil
	})
	check(err)
	fmt.Println(index)
	// Output: map[t-1:erased t-2:No picture t-3:No power]
}
