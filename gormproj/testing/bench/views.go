package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/projections/projections/gormproj"
)

const viewEvents, viewAgents, viewLimit = 200_000, 1000, 3

// viewCatchUp catches up on a log in which agents join, and then get tickets with four comments
// each. A hundred tickets are open at a time. One event in a thousand renames an agent.
func viewCatchUp(d *database) {
	const open, commentsEach = 100, 4
	random, ticketEvents := rand.New(rand.NewPCG(1, 2)), 0
	d.appendAll(viewEvents, true, func(i int) any {
		switch {
		case i < viewAgents:
			return agentSaved(i, 0)
		case i%1000 == 0:
			return agentSaved(random.IntN(viewAgents), i)
		}
		round, step := ticketEvents/open/(1+commentsEach), ticketEvents/open%(1+commentsEach)
		ticket := round*open + ticketEvents%open
		ticketEvents++
		if step > 0 {
			return commentAdded(i, ticket)
		}
		return ticketSaved(ticket, random.IntN(viewAgents))
	})
	var want []TicketRow
	script := func() time.Duration {
		tables := []any{&Agent{}, &Ticket{}, &Comment{}, &TicketRow{}}
		check(d.AutoMigrate(tables...))
		took := timed(d.viewInMaps)
		want = d.ticketRows()
		check(d.Migrator().DropTable(tables...))
		return took
	}
	ours := func() time.Duration {
		return d.timeFirstRun(func(*gormproj.Engine) {
			if !slices.Equal(d.ticketRows(), want) {
				log.Panic("the view differs from the script's")
			}
		}, helpdesk(viewLimit)...)
	}
	t := medians(script, ours)
	d.compareRates("From, Join and Collect, to a script", viewEvents, t[1], t[0])
}

// viewInMaps reads the log once, and writes each table once.
func (d *database) viewInMaps() {
	rows, err := d.Raw("SELECT type, payload FROM hand_events ORDER BY position").Rows()
	check(err)
	defer rows.Close()
	agents, byTicket := map[string]Agent{}, map[string][]Comment{}
	var all []Ticket
	var comments []Comment
	for rows.Next() {
		var kind string
		var payload []byte
		check(rows.Scan(&kind, &payload))
		switch kind {
		case "AgentSaved":
			e := decode[AgentSaved](payload)
			agents[e.ID] = Agent(e)
		case "TicketSaved":
			all = append(all, Ticket(decode[TicketSaved](payload)))
		default:
			c := Comment(decode[CommentAdded](payload))
			comments, byTicket[c.TicketID] = append(comments, c), append(byTicket[c.TicketID], c)
		}
	}
	view := make([]TicketRow, len(all))
	for i, t := range all {
		own := byTicket[t.ID]
		view[i] = TicketRow{ID: t.ID, Subject: t.Subject, AgentID: t.AgentID, Agent: agents[t.AgentID].Name, Comments: min(len(own), viewLimit)}
		if len(own) > 0 {
			view[i].Comment = slices.MaxFunc(own, func(a, b Comment) int { return cmp.Compare(a.Number, b.Number) }).Body
		}
	}
	check(errors.Join(rows.Err(), d.Create(slices.Collect(maps.Values(agents))).Error, d.Create(all).Error, d.Create(comments).Error, d.Create(view).Error))
}

// appendThread logs one ticket, and comments with the numbers from 1 on.
func (d *database) appendThread(comments int) {
	d.appendAll(1+comments, false, func(i int) any {
		if i == 0 {
			return ticketSaved(0, 0)
		}
		return commentAdded(i, 0)
	})
}

// loseFirstMember times the removal of the latest comment, from its commit until Sync returns, in a long thread and in a short one.
func loseFirstMember(long *database) {
	const limit, removals = 5, 101
	short := newDatabase(long.kind)
	defer short.remove()
	many := sized(1_000_000)
	var contenders []func() time.Duration
	for _, thread := range []struct {
		*database
		comments int
	}{{long, many}, {short, 1000}} {
		thread.appendThread(thread.comments)
		took, peak := thread.catchUpInChild("helpdesk", 0)
		if thread.database == long {
			long.note(fmt.Sprintf("Collect of %d members of one model", many), "%.1f s, peak memory %d MiB", took.Seconds(), peak>>10)
		}
		engine := thread.engine(helpdesk(limit)...)
		catchUpTime(engine)
		thread.finishSetup()
		defer func() {
			check(engine.Stop(ctx))
			thread.expectComments(limit, thread.comments)
		}()
		contenders = append(contenders, func() time.Duration {
			check(gormproj.Append(thread.DB, CommentRemoved{commentAdded(thread.comments, 0).ID}))
			thread.comments--
			return timed(func() { check(engine.Sync(ctx)) })
		})
	}
	t := mediansOf(removals, contenders...)
	long.compareTimes(fmt.Sprintf("losing the first of %d members, to of 1000", many), t[0], t[1])
}

// collectAll catches up on one model's members, without a limit.
func collectAll(long *database) {
	short := newDatabase(long.kind)
	defer short.remove()
	catchUp := func(d *database, comments int) func() time.Duration {
		d.appendThread(comments)
		return func() time.Duration {
			return d.timeFirstRun(func(*gormproj.Engine) { d.expectComments(comments, comments) }, helpdesk(0)...)
		}
	}
	t := medians(catchUp(long, 20_000), catchUp(short, 2000))
	long.compareTimes("Collect of all 20,000 members, to of 2,000", t[0], t[1])
}

// mirrorDocuments counts what a new mirror sends. Each model's events are spread over the whole log.
func mirrorDocuments(d *database) {
	const eventsEach = 20
	models := sized(100_000)
	d.appendAll(models*eventsEach, false, func(i int) any { return ticketSaved(i%models, i/models) })
	var sent atomic.Int64
	took := d.timeFirstRun(func(*gormproj.Engine) {}, mirroredTickets(&sent)...)
	d.note(fmt.Sprintf("new Mirror of %d models with %d events each", models, eventsEach), "%d documents, in %.1f s", sent.Load(), took.Seconds())
}

// viewsAtScale catches up on many tickets with one comment each, in a process of its own.
func viewsAtScale(d *database) {
	models := sized(1_000_000)
	d.appendAll(viewAgents+2*models, false, func(i int) any {
		switch n := i - viewAgents; {
		case n < 0:
			return agentSaved(i, 0)
		case n%2 == 0:
			return ticketSaved(n/2, n/2%viewAgents)
		default:
			return commentAdded(n/2, n/2)
		}
	})
	took, peak := d.catchUpInChild("helpdesk", 0)
	expectCount("complete rows", d.countRows("ticket_rows WHERE agent <> '' AND comments = 1"), models)
	d.note(fmt.Sprintf("From, Join and Collect of %d models", models), "%.1f s, peak memory %d MiB", took.Seconds(), peak>>10)
	d.resetProjections(d.engine())

	took, peak = d.catchUpInChild("mirror", 0)
	expectCount("mirrored rows", d.countRows("gormproj_copies WHERE owner LIKE '%mirrored%'"), models)
	d.note(fmt.Sprintf("Mirror of %d models", models), "%.1f s, peak memory %d MiB", took.Seconds(), peak>>10)
}
