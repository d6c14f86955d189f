//go:build !race

package views_test

import (
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
)

// The race detector would spend a minute on its events.
func TestTooManyMembersFailUntilSomeLeave(t *testing.T) {
	t.Parallel()
	const most = 100_000
	app := start(t, dbtest.SQLite(t), gormproj.InMemory[Count]("counts", gormproj.From(func(Ticket, *Count) {}),
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, c *Count) { c.N = int64(len(cs)) })))
	app.Append(append([]any{TicketSaved{ID: "t"}}, comments("t", 0, most+2)...)...)
	wantHalt(t, app, "counts", 1+most, "more than 100000 members", "Limit", "Group")
	app.Deliver(CommentRemoved{0}, CommentRemoved{1})
	wantAll(t, app, Count{"t", most})
}
