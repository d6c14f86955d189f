package mirror_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestANewMirrorSendsEachLatestStateOnceAndThenWhatChanges(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		former := start(t, d, docs(s))
		former.Deliver(Saved{"a", "draft"}, Saved{"b", "draft"}, Saved{"gone", "draft"}, Saved{"a", "one"}, Removed{"gone"}, Saved{"b", "one"})
		former.MustStop()

		x, stepwise := docIndex(t), config
		stepwise.BatchSize = 1 // so that the mirror passes through the drafts
		app := testapp.Start(t, d.Open(t), stepwise, docs(s), x.mirror())
		app.MustSync()
		put, _ := x.forget()
		testapp.Equal(t, spelled(put), []string{"{a one}", "{b one}"})

		app.Deliver(Saved{"a", "one"}, Removed{"never"})
		x.wantSent(nil)
		app.Deliver(Removed{"a"}, Saved{"a", "two"}, Saved{"b", "two"}, Removed{"b"})
		x.want(Doc{"a", "two"})
		x.forget()
		status := app.StatusOf("index")
		testapp.Equal(t, []any{status.State, status.Store, status.Upstreams, status.Unsent}, []any{gormproj.StateLive, "mirror", []string{"docs"}, int64(0)})
		app.MustStop()

		start(t, d, docs(s), x.mirror()).Deliver(Saved{"a", "two"}, Saved{"c", "one"})
		x.wantSent([]Doc{{"c", "one"}})
		testapp.Equal(t, x.resets.Load(), 0)
	})
}

func TestManyRowsAreSentInBoundedBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 1,400 rows for a batch to outgrow the bound")
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		app := testapp.New(t, d.Open(t), config, docs("memory"), x.mirror())
		events, all := numbered(1400, "one")
		app.Append(events...)
		testapp.Must(t, app.Start(testapp.Context(t)))
		app.MustSync()
		x.wantSent(all)
	})
}

func TestADeletedModelHasItsWholeKeyAndNoMore(t *testing.T) {
	type (
		Place struct {
			Book string
			Page int64
		}
		Written struct {
			At   Place `proj:"aggregateId"`
			Text string
		}
		Torn struct {
			At Place `proj:"aggregateId"`
		}
		Page struct {
			Tenant string `gorm:"primaryKey" proj:"tenant"`
			Book   string `gorm:"primaryKey"`
			Page   int64  `gorm:"primaryKey"`
			Text   string
		}
	)
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := newIndex(t, func(p Page) Page { p.Text = ""; return p })
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, x.mirror(), gormproj.Entity[Page]("pages", gormproj.PublishState(),
			gormproj.On(func(e Written, p *Page) { p.Text = e.Text }), gormproj.On(func(Torn, *Page) {}, gormproj.Delete())))
		odd := Place{`a/b, "é"`, -7}
		appendAs(t, app, "ac/me", Written{odd, "one"}, Written{Place{}, "two"})
		appendAs(t, app, "globex", Written{odd, "three"})
		app.MustSync()
		x.wantSent([]Page{{"ac/me", odd.Book, -7, "one"}, {"ac/me", "", 0, "two"}, {"globex", odd.Book, -7, "three"}})
		appendAs(t, app, "ac/me", Torn{odd}, Torn{})
		app.MustSync()
		x.wantSent(nil, Page{"ac/me", odd.Book, -7, ""}, Page{Tenant: "ac/me"})
	})
}

func TestASoftDeletedRowIsDeleted(t *testing.T) {
	type Draft struct {
		ID, Text  string
		DeletedAt gorm.DeletedAt
	}
	d := onSQLite(t)
	x := newIndex(t, func(d Draft) Draft { return Draft{ID: d.ID} })
	app := start(t, d, x.mirror(), upstream[Draft]("entity", gormproj.On(func(e Saved, d *Draft) { d.Text, d.DeletedAt = e.Text, gorm.DeletedAt{} })))
	app.Deliver(Saved{"a", "one"}, Saved{"b", "one"})
	x.forget()
	app.Deliver(Removed{"a"}, Removed{"b"})
	x.wantSent(nil, Draft{ID: "a"}, Draft{ID: "b"})
	app.Deliver(Saved{"a", "back"})
	x.wantSent([]Draft{{ID: "a", Text: "back"}})
	testapp.Must(t, app.Rebuild(testapp.Context(t), "index"))
	x.want(Draft{ID: "a", Text: "back"})
}

func TestAMirrorOfAViewGetsOnlyWhatShowsThere(t *testing.T) {
	type Headline struct{ ID, Word string }
	d := onSQLite(t)
	x := newIndex(t, func(h Headline) Headline { return Headline{ID: h.ID} })
	app := start(t, d, docs("entity"), x.mirror(), gormproj.JSON[Headline]("headlines", gormproj.PublishState(),
		gormproj.From(func(d Doc, h *Headline) { h.Word, _, _ = strings.Cut(d.Text, " ") }),
		gormproj.DeleteWhen(func(h Headline) bool { return h.Word == "hidden" })))
	app.Deliver(Saved{"a", "one two"}, Saved{"b", "one"}, Saved{"c", marker})
	x.wantSent([]Headline{{"a", "one"}, {"b", "one"}, {"c", marker}})
	app.Deliver(Saved{"a", "one three"})
	x.wantSent(nil)
	app.Deliver(Saved{"a", "hidden"}, Removed{"b"})
	x.wantSent(nil, Headline{ID: "a"}, Headline{ID: "b"})
	app.Deliver(Saved{"a", "shown"})
	testapp.Must(t, redact(t, app, "c"))
	x.wantSent([]Headline{{"a", "shown"}, {"c", "gone"}})
	wantNoTrace(t, app)
}

func TestARowThatChangesDuringItsWriteIsSentAgain(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		app := start(t, d, docs("entity"), x.mirror())
		held, release := x.holdNext()
		app.Append(Saved{"a", "one"}, Saved{"b", "one"})
		testapp.Receive(t, held)
		app.Append(Saved{"a", "two"}, Removed{"b"}, Saved{"c", "one"})
		testapp.Until(t, "the changes are owed", func() bool { s := app.StatusOf("index"); return s.Unsent == 3 && s.Lag == 0 })
		testapp.Equal(t, app.StatusOf("index").State, gormproj.StateCatchingUp)
		release()
		app.MustSync()
		x.want(Doc{"a", "two"}, Doc{"c", "one"})
	})
}

func TestSyncEndsUnderSteadyTraffic(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		app := start(t, d, docs("entity"), x.mirror())
		writes := 0
		x.onWrite(func(ctx context.Context, _ []Doc) error { // each write ends with another change owed
			writes++
			return changeMeanwhile(ctx, app, Saved{"busy", strconv.Itoa(writes)})
		})
		for _, text := range []string{"one", "two"} {
			app.Deliver(Saved{"a", text}, Saved{"z", text})
			testapp.Equal(t, x.has(Doc{"a", text}) && x.has(Doc{"z", text}), true)
		}
	})
}

// changeMeanwhile is for a write. It appends an event, and returns when the mirror owes what that changes.
func changeMeanwhile(ctx context.Context, app *testapp.App, event any) error {
	appended := make(chan error)
	go func() { appended <- gormproj.Append(app.DB, event) }() // as the write itself may not
	if err := <-appended; err != nil {
		return err
	}
	for {
		if all, err := app.Status(ctx); err != nil || all[len(all)-1].Lag == 0 {
			return err
		}
	}
}

func TestACommitWaitsForASynchronousMirror(t *testing.T) {
	d := onSQLite(t)
	x, patient := docIndex(t), config
	patient.SynchronousTimeout = time.Minute
	app := testapp.Start(t, d.Open(t), patient, docs("entity"), x.mirror(gormproj.Synchronous()))
	for _, text := range []string{"one", "two", "three"} {
		app.Append(Saved{"a", text})
		x.wantSent([]Doc{{"a", text}})
	}
	app.Append(Removed{"a"})
	x.want()
}
