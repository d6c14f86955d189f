package views_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// oracle gives the list by SQL over the upstreams' tables.
func oracle(t *testing.T, app *testapp.App) []TicketRow {
	t.Helper()
	const ranked = `SELECT ticket_id, text FROM (SELECT ticket_id, %s AS text,
		row_number() OVER (PARTITION BY ticket_id ORDER BY %s, id) AS n FROM comments WHERE ticket_id IS NOT NULL AND %s) c WHERE n <= %d ORDER BY n`
	lists := func(query string) map[string]string {
		var members []struct{ TicketID, Text string }
		testapp.Must(t, app.DB.Raw(query).Scan(&members).Error)
		byTicket := map[string]string{}
		for _, m := range members {
			byTicket[m.TicketID] += m.Text + ";"
		}
		return byTicket
	}
	best := lists(fmt.Sprintf(ranked, "body", "votes DESC NULLS LAST", "NOT hidden", 3))
	thread := lists(fmt.Sprintf(ranked, "CAST(id AS text)", "votes NULLS FIRST", "true", math.MaxInt32))
	rows := []TicketRow{}
	testapp.Must(t, app.DB.Raw(`SELECT t.id, t.subject, t.agent_id, a.name AS agent FROM tickets t JOIN agents a ON a.id = t.agent_id WHERE a.name <> '' ORDER BY t.id`).Scan(&rows).Error)
	for i := range rows {
		rows[i].Best, rows[i].Thread = best[rows[i].ID], thread[rows[i].ID]
	}
	return rows
}

// randomEvent gives ticket t0 enough comments for several pages of its index, with ties and nulls in their order.
func randomEvent(random *rand.Rand) any {
	agent, ticket, id := fmt.Sprint("a", random.IntN(3)), fmt.Sprint("t", max(0, random.IntN(12)-6)), random.Int64N(400)-50
	switch n := random.IntN(100); {
	case n < 4:
		return AgentSaved{agent, []string{"", "Ann", "Bob", "Cy"}[random.IntN(4)]}
	case n < 5:
		return AgentRemoved{agent}
	case n < 13:
		return TicketSaved{ticket, fmt.Sprint("subject ", random.IntN(3)), agent}
	case n < 14:
		return TicketRemoved{ticket}
	case n < 30:
		return CommentRemoved{id}
	}
	e := CommentSaved{ID: id, Body: fmt.Sprint("body ", random.IntN(1000)), Hidden: random.IntN(5) == 0}
	if random.IntN(10) > 0 {
		e.TicketID = &ticket
	}
	if random.IntN(4) > 0 {
		e.Votes = new(random.Int64N(9) - 4)
	}
	return e
}

func TestAViewEqualsItsSQL(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		byAgent := define[Count](s, "counts", gormproj.Key[TicketRow]("Agent"),
			gormproj.Group(func(r TicketRow, sign int64, c *Count) { c.N += sign * int64(len(r.Thread)+len(r.Best)) }))
		app := start(t, d, ticketList(s, collectThread, withoutAgent), byAgent)
		random, list := rand.New(rand.NewPCG(1, uint64(len(s)))), gormproj.NewRepository[TicketRow](app.Engine)
		for _, size := range []int{20, 500, 1, 1, 1, 5, 100, 1, 30} {
			events := make([]any, size)
			for i := range events {
				events[i] = randomEvent(random)
			}
			app.Append(events...)
			latest, err := list.Latest(testapp.Context(t), "t0")
			app.MustSync()
			want := oracle(t, app)
			wantAll(t, app, want...)
			if len(want) > 0 && want[0].ID == "t0" {
				testapp.Must(t, err)
				testapp.Equal(t, latest, want[0])
			} else {
				testapp.Equal(t, errors.Is(err, gormproj.ErrNotFound), true)
			}
		}
		wantNoDrift(t, app, "list", "counts")
	})
}
