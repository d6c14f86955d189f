package views_test

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Own is a tenant's model of any of the projections.
type Own[Tag any] struct {
	Tenant         string `gorm:"primaryKey" proj:"tenant"`
	ID             string `gorm:"primaryKey"`
	Text, Ref, All string
}

func (Own[Tag]) TableName() string { return "own_" + strings.ToLower(reflect.TypeFor[Tag]().Name()) }

// tenantsDesk hides a ticket whose agent is absent, and collects its comments by their text.
func tenantsDesk(s store) []gormproj.Projection {
	byText := gormproj.Query{OrderBy: []gormproj.Sort{gormproj.Field("Text").Asc()}}
	return []gormproj.Projection{
		gormproj.Entity[Agent]("agents", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(e AgentSaved, a *Agent) { a.Name = e.Name })),
		gormproj.Entity[Own[Ticket]]("tickets", gormproj.PublishState(), gormproj.On(func(e TicketSaved, t *Own[Ticket]) { t.Ref = e.AgentID })),
		gormproj.Entity[Own[Comment]]("comments", gormproj.PublishState(), gormproj.KeyFunc(func(e CommentSaved) string { return fmt.Sprint(e.ID) }),
			gormproj.On(func(e CommentSaved, c *Own[Comment]) { c.Text, c.Ref = e.Body, *e.TicketID })),
		define[Own[TicketRow]](s, "list",
			gormproj.From(func(t Own[Ticket], r *Own[TicketRow]) { r.Ref = t.Ref }),
			gormproj.Join[Agent]("Ref", func(a Agent, r *Own[TicketRow]) { r.Text = a.Name }),
			gormproj.Collect("Ref", byText, func(cs []Own[Comment], r *Own[TicketRow]) { r.All = fmt.Sprint(len(cs)) }),
			gormproj.DeleteWhen(func(r Own[TicketRow]) bool { return r.Text == "" })),
	}
}

// wantNoCopyWith also looks in hexadecimal, in which a collection's index has its members' order.
func wantNoCopyWith(t *testing.T, app *testapp.App, text string) {
	t.Helper()
	var copies []struct {
		Owner, Key string
		Model      []byte
	}
	testapp.Must(t, app.DB.Table("gormproj_copies").Find(&copies).Error)
	for _, c := range copies {
		if row := c.Key + string(c.Model); strings.Contains(row, text) || strings.Contains(row, hex.EncodeToString([]byte(text))) {
			t.Fatalf("%s keeps %q under %s", c.Owner, text, c.Key)
		}
	}
}

func TestViewsKeepTenantsApartAndForgetWhatIsRemoved(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		const gone, stays, many = "initech", "acme", 150
		app, ctx := testapp.Start(t, d.Open(t), gormproj.Config{}, tenantsDesk(s)...), testapp.Context(t)
		appendAs := func(tenant string, events ...any) {
			testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(ctx, tenant)), events...))
		}
		var secrets []any
		for i := range many {
			secrets = append(secrets, comment(int64(i), "t", fmt.Sprint("secret ", i)))
		}
		appendAs(gone, append(comments("t", 0, 70), TicketSaved{"t", "", "ann"}, TicketSaved{"hidden", "", "bob"}, comment(99, "orphan", ""))...)
		appendAs(stays, append(secrets, TicketSaved{"t", "", "ann"}, TicketSaved{"hidden", "", "bob"})...)
		app.Deliver(AgentSaved{"ann", "Ann"})
		wantAll(t, app, Own[TicketRow]{stays, "t", "Ann", "ann", "150"}, Own[TicketRow]{gone, "t", "Ann", "ann", "70"})

		_, err := app.EraseTenant(ctx, gone)
		testapp.Must(t, err)
		wantNoCopyWith(t, app, gone)
		_, err = app.RedactEvents(gormproj.WithTenant(ctx, stays), gormproj.EventQuery{}, func(r *gormproj.Record) error {
			if e, ok := r.Event.(CommentSaved); ok {
				r.Event = comment(e.ID, "t", "")
			}
			return nil
		})
		testapp.Must(t, err)
		wantNoCopyWith(t, app, "secret")

		app.Deliver(AgentSaved{"bob", "Bob"})
		wantAll(t, app, Own[TicketRow]{stays, "hidden", "Bob", "bob", "0"}, Own[TicketRow]{stays, "t", "Ann", "ann", "150"})
	})
}

func TestARedactionWipesAnErrorThatMayQuoteAMember(t *testing.T) {
	t.Parallel()
	ctx := testapp.Context(t)
	app := start(t, dbtest.SQLite(t), gormproj.Entity[Count]("counts", gormproj.OnError(gormproj.Park), gormproj.From(func(Ticket, *Count) {}),
		gormproj.Collect("TicketID", gormproj.Query{}, func(cs []Comment, _ *Count) {
			if len(cs) > 1 {
				panic(fmt.Sprintf("after %x", cs[0].Body)) // which no search for the text would find
			}
		})))
	app.Deliver(TicketSaved{ID: "t"}, comment(1, "t", "secret"), comment(2, "t", ""))
	_, err := app.Redact(ctx, 1, func(r *gormproj.Record) error { r.Event = comment(1, "t", ""); return nil })
	testapp.Must(t, err)
	letters, err := app.DeadLetters(ctx, "counts", gormproj.DeadLetterQuery{})
	testapp.Must(t, err)
	testapp.Equal(t, strings.Contains(letters[0].Error, fmt.Sprintf("%x", "secret")), false)
}
