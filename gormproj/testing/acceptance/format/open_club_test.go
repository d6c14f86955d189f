package format_test

import (
	"errors"
	"fmt"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestOwedRepairsAreServed(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		ctx := gormproj.AllTenants(testapp.Context(t))
		app := testapp.New(t, db, config, club{}.projections()...)
		var cards []Card
		testapp.Must(t, db.Order("id").Find(&cards).Error)
		testapp.Equal(t, cards, []Card{{"m-1", "Ada", 1}, {"m-2", "Ben", 2}, {"m-3", "Secret Name", 3}})
		testapp.Mentions(t, errors.New(app.StatusOf("cards").Erasure), "redact")

		testapp.Must(t, app.Start(ctx))
		testapp.Must(t, gormproj.Import(db, enrolment)) // its fingerprint says that it is a repeat
		app.MustSync()
		wantAll(t, app, Card{"m-1", "Ada", 101}, Card{"m-2", "Ben", 2}, Card{"m-3", "anonymous", 3})
		wantAll(t, app, Roll{"roll", 7})
		testapp.Until(t, "the dump's erasure of a tenant has ended too", func() bool { return app.StatusOf("cards").Erasure == "" })

		letters, err := app.DeadLetters(ctx, "members", gormproj.DeadLetterQuery{})
		testapp.Must(t, err)
		testapp.Equal(t, len(letters), 1)
		testapp.Must(t, app.Retry(ctx, "members", letters[0].ID))
		app.MustSync()
		wantAll(t, app, Member{"m-1", "Ada", []int64{1, 100}}, Member{"m-2", "Ben", []int64{2, 300}}, Member{"m-3", "anonymous", []int64{3}})
		testapp.Want(app, "m-2", Card{"m-2", "Ben", 302})

		// The payment of 200 was discarded for good.
		testapp.Must(t, app.Rebuild(ctx, "members"))
		testapp.Want(app, "m-2", Member{"m-2", "Ben", []int64{300, 2}})
	})
}

func TestANewDownstreamGetsALatePaymentWhereItWasApplied(t *testing.T) {
	type Receipt struct{ ID, Payments string }
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		app := testapp.Start(t, db, config, members(false),
			gormproj.Entity[Receipt]("receipts", gormproj.From(func(m Member, r *Receipt) { r.Payments = fmt.Sprint(m.Payments) })))
		app.MustSync("receipts")
		wantAll(t, app, Receipt{"m-1", "[1 100]"}, Receipt{"m-2", "[2]"}, Receipt{"m-3", "[3]"})
	})
}

func TestRowsThatOtherCodeMadeStayOutdated(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		app := testapp.Start(t, db, config, club{}.projections()...)
		app.Deliver(Paid{"m-3", 4})
		wantOutdated(t, app, "scores", "the field points differs after club.Paid", "ManualRebuild")
		wantAll(t, app, Score{"m-1", 101}, Score{"m-2", 502}, Score{"m-3", 43})

		testapp.Must(t, app.Rebuild(testapp.Context(t), "scores"))
		wantAll(t, app, Score{"m-1", 1010}, Score{"m-2", 5020}, Score{"m-3", 70})
		testapp.Equal(t, app.StatusOf("scores").State, gormproj.StateLive)
	})
}

func wantOutdated(t *testing.T, app *testapp.App, name string, reason ...string) {
	t.Helper()
	status := app.StatusOf(name)
	testapp.Equal(t, []any{status.State, status.ManualRebuild}, []any{gormproj.StateOutdated, true})
	testapp.Mentions(t, errors.New(status.Error), reason...)
}

func TestErasuresAndPublishedEventsAreRemembered(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, format int) {
		ctx := gormproj.AllTenants(testapp.Context(t))
		testapp.Equal(t, count(t, db, "rooms WHERE tenant = 'umbrella'"), 1)
		app := testapp.Start(t, db, config, wholeApp(format)...)
		awaitErasure(t, db)
		app.MustSync()
		wantAll(t, app, Room{"acme", "gym", 1}, Room{"branch", "hall", 1}, Room{"branch", "pool", 1}, Room{"hooli", "gym", 1})
		wantOutdated(t, app, "crowds", `"rooms"`, "ManualRebuild")

		// Of hooli's one event, only an override and its name are left.
		testapp.Mentions(t, app.Rebuild(ctx, "rooms"), "published")
		_, err := app.EraseTenant(ctx, "hooli")
		testapp.Must(t, err)
		testapp.Equal(t, count(t, db, `gormproj_repairs WHERE kind = 'erased' AND detail LIKE '%club.Visited%'`), 2)
		testapp.Must(t, app.Rebuild(ctx, "crowds"))
		wantAll(t, app, Crowd{"acme", "crowds", 1}, Crowd{"branch", "crowds", 2})
		testapp.Equal(t, app.StatusOf("crowds").State, gormproj.StateLive)
	})
}

func TestAnIngesterCarriesOn(t *testing.T) {
	eachDump(t, 3, func(t *testing.T, db *gorm.DB, _ int) {
		js := branchStream(t, branchMessages)
		for _, name := range []string{"in", "in again"} { // the second starts over, and knows the events by their source
			app := testapp.New(t, db, config, append(visits(), branchIngester(name, js))...)
			if name == "in" {
				testapp.Equal(t, app.StatusOf(name).Position, 2)
			}
			testapp.Must(t, app.Start(testapp.Context(t)))
			app.MustSync()
			rooms, err := gormproj.NewRepository[Room](app.Engine).Find(gormproj.WithTenant(t.Context(), "branch"), gormproj.Query{})
			testapp.Must(t, err)
			testapp.Equal(t, rooms, []Room{{"branch", "hall", 2}, {"branch", "pool", 1}})
			app.MustStop()
		}
	})
}
