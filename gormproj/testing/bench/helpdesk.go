package main

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/projections/projections/gormproj"
)

type (
	AgentSaved struct {
		ID   string `proj:"aggregateId"`
		Name string
	}
	TicketSaved struct {
		ID               string `proj:"aggregateId"`
		Subject, AgentID string
	}
	CommentAdded struct {
		ID             string `proj:"aggregateId"`
		TicketID, Body string
		Number         int64
	}
	CommentRemoved struct {
		ID string `proj:"aggregateId"`
	}
)

type (
	Agent   struct{ ID, Name string }
	Ticket  struct{ ID, Subject, AgentID string }
	Comment struct {
		ID, TicketID, Body string
		Number             int64
	}
	// TicketRow has the number of the comments that it has collected, and the body of the first.
	TicketRow struct {
		ID, Subject, AgentID, Agent, Comment string
		Comments                             int
	}
)

func agentSaved(n, rename int) AgentSaved {
	return AgentSaved{fmt.Sprintf("agent-%04d", n), fmt.Sprintf("Agent %d-%d", n, rename)}
}

func ticketID(n int) string { return fmt.Sprintf("ticket-%07d", n) }

func ticketSaved(n, agent int) TicketSaved {
	return TicketSaved{ticketID(n), fmt.Sprint("Subject ", n), agentSaved(agent, 0).ID}
}

func commentAdded(n, ticket int) CommentAdded {
	return CommentAdded{fmt.Sprintf("comment-%07d", n), ticketID(ticket), fmt.Sprint("Body ", n), int64(n)}
}

func tickets() gormproj.Projection {
	return gormproj.Entity[Ticket]("tickets", gormproj.PublishState(), gormproj.On(func(e TicketSaved, t *Ticket) { *t = Ticket(e) }))
}

// helpdesk has a view of the tickets, with their agents and their latest comments: all of them, if limit is 0.
func helpdesk(limit int) []gormproj.Projection {
	latest := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Number").Desc()}, Limit: limit}
	return []gormproj.Projection{
		tickets(),
		gormproj.Entity[Agent]("agents", gormproj.PublishState(), gormproj.On(func(e AgentSaved, a *Agent) { a.Name = e.Name })),
		gormproj.Entity[Comment]("comments", gormproj.PublishState(),
			gormproj.On(func(e CommentAdded, c *Comment) { *c = Comment(e) }),
			gormproj.On(func(CommentRemoved, *Comment) {}, gormproj.Delete())),
		gormproj.Entity[TicketRow]("ticket_rows",
			gormproj.From(func(t Ticket, r *TicketRow) { r.Subject, r.AgentID = t.Subject, t.AgentID }),
			gormproj.Join[Agent]("AgentID", func(a Agent, r *TicketRow) { r.Agent = a.Name }),
			gormproj.Collect("TicketID", latest, func(cs []Comment, r *TicketRow) {
				r.Comments = len(cs)
				if len(cs) > 0 {
					r.Comment = cs[0].Body
				}
			})),
	}
}

// mirroredTickets counts the documents that it sends.
func mirroredTickets(sent *atomic.Int64) []gormproj.Projection {
	return []gormproj.Projection{tickets(), gormproj.Mirror("search", func(_ context.Context, put, deleted []Ticket) error {
		sent.Add(int64(len(put) + len(deleted)))
		return nil
	})}
}

func (d *database) ticketRows() (all []TicketRow) {
	check(d.Order("id").Find(&all).Error)
	return all
}

// expectComments checks the view of the only ticket.
func (d *database) expectComments(count, latest int) {
	if got := d.ticketRows(); len(got) != 1 || got[0].Comments != count || got[0].Comment != commentAdded(latest, 0).Body {
		log.Panicf("the view has %+v, want %d comments up to number %d", got, count, latest)
	}
}
