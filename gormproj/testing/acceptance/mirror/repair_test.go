package mirror_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// picky refuses the text "bad" until it is fixed. Its listener takes a context, which keeps the engine from sampling it.
func picky(s store, fixed *atomic.Bool, opts ...gormproj.Option) gormproj.Projection {
	return upstream[Doc](s, append(opts, gormproj.Listen(func(_ context.Context, e Saved, d *Doc) error {
		if e.Text == "bad" && !fixed.Load() {
			return errors.New("a bad text")
		}
		d.Text = e.Text
		return nil
	}))...)
}

func TestRetryAndDiscardSendWhatTheyFree(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var fixed atomic.Bool
		ctx, x := testapp.Context(t), docIndex(t)
		app := start(t, d, picky(s, &fixed, gormproj.OnError(gormproj.Park)), x.mirror())
		app.Deliver(Saved{"a", "one"}, Saved{"b", "one"}, Saved{"other", "one"}, Saved{"a", "bad"}, Saved{"b", "bad"}, Removed{"b"})
		x.wantSent([]Doc{{"a", "one"}, {"b", "one"}, {"other", "one"}})
		first := func(key string) string {
			letters, err := app.DeadLetters(ctx, "docs", gormproj.DeadLetterQuery{Key: key})
			testapp.Must(t, err)
			return letters[0].ID
		}

		testapp.Must(t, app.Discard(ctx, "docs", first("b")))
		app.MustSync()
		x.wantSent(nil, Doc{ID: "b"})
		fixed.Store(true)
		testapp.Must(t, app.Retry(ctx, "docs", first("a")))
		app.MustSync()
		x.wantSent([]Doc{{"a", "bad"}})
		testapp.Equal(t, x.resets.Load(), 0)
	})
}

func TestARebuildUpstreamSendsWhatDiffers(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		var fixed atomic.Bool
		ctx, x := testapp.Context(t), docIndex(t)
		app := start(t, d, x.mirror(), upstream[Doc](s, gormproj.Listen(func(_ context.Context, e Saved, d *Doc) {
			if d.Text = e.Text; fixed.Load() {
				d.Text = strings.ReplaceAll(e.Text, "typo", "fixed")
			}
		})))
		app.Deliver(Saved{"a", "typo"}, Saved{"b", "typo"}, Saved{"other", "one"})
		x.forget()

		fixed.Store(true)
		testapp.Must(t, app.RebuildKey(ctx, "docs", "a"))
		app.MustSync()
		x.wantSent([]Doc{{"a", "fixed"}})
		testapp.Must(t, app.RebuildKey(ctx, "docs", "other"))
		testapp.Must(t, app.Rebuild(ctx, "docs"))
		app.MustSync()
		x.wantSent([]Doc{{"b", "fixed"}})
		testapp.Equal(t, x.resets.Load(), 0)
	})
}

func TestADeployUpstreamSendsWhatDiffers(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		x := docIndex(t)
		app := start(t, d, docs(s), x.mirror())
		app.Deliver(Saved{"a", "one"}, Saved{"b", "SPAM"}, Saved{"other", "ONE"})
		app.MustStop()
		x.forget()

		shout := gormproj.On(func(e Saved, d *Doc) { d.Text = strings.ToUpper(e.Text) })
		app = start(t, d, upstream[Doc](s, shout), x.mirror())
		app.MustSync()
		app.MustStop()
		x.wantSent([]Doc{{"a", "ONE"}})

		noSpam := gormproj.DeleteWhen(func(d Doc) bool { return d.Text == "SPAM" })
		start(t, d, upstream[Doc](s, shout, noSpam, gormproj.Version(2)), x.mirror()).MustSync()
		x.wantSent(nil, Doc{ID: "b"})
		testapp.Equal(t, x.resets.Load(), 0)
	})
}

func TestItsOwnRebuildOrAHigherVersionResetsAndSendsEverything(t *testing.T) {
	eachStore(t, func(t *testing.T, d dbtest.Database, s store) {
		ctx, x, all := testapp.Context(t), docIndex(t), []Doc{{"a", "one"}, {"b", "one"}}
		wantResent := func(resets int64) {
			t.Helper()
			x.wantSent(all)
			x.want(all...)
			testapp.Equal(t, x.resets.Load(), resets)
		}
		app := start(t, d, docs(s), x.mirror())
		app.Deliver(Saved{"a", "one"}, Saved{"b", "one"})
		wantResent(0)
		testapp.Must(t, app.Rebuild(ctx, "index"))
		wantResent(1)
		app.MustStop()

		idle := testapp.New(t, d.Open(t), config, docs(s), x.mirror())
		testapp.Must(t, idle.Rebuild(ctx, "index"))
		wantResent(2)

		app = start(t, d, docs(s, gormproj.Version(2)), x.mirror(gormproj.Version(2))) // the upstream's alone would send nothing
		app.MustSync()
		wantResent(3)
	})
}

func TestARebuildWithoutOnResetSendsEverythingAndWhatWasOwed(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), gormproj.Mirror("index", x.write))
	app.Deliver(Saved{"a", "one"}, Saved{"b", "one"})
	x.forget()
	x.fail()
	app.Append(Removed{"b"})
	testapp.Until(t, "the deletion is owed", func() bool { return app.StatusOf("index").Unsent == 1 })
	app.MustStop()
	x.heal()
	testapp.Must(t, app.Rebuild(testapp.Context(t), "index"))
	x.wantSent([]Doc{{"a", "one"}}, Doc{ID: "b"})
}

func TestAnOnResetThatFailsIsTriedAgain(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), gormproj.Mirror("index", x.write, gormproj.OnReset(func(ctx context.Context, tx *gorm.DB) error {
		err := x.reset(ctx, tx)
		switch x.resets.Load() {
		case 1:
			return errDown
		case 2:
			panic(errDown)
		}
		return err
	})))
	app.Deliver(Saved{"a", "one"})
	testapp.Must(t, app.Rebuild(testapp.Context(t), "index"))
	x.want(Doc{"a", "one"})
	testapp.Equal(t, x.resets.Load(), 3)
}

func TestANewTypeOfKeyStallsUntilARebuild(t *testing.T) {
	type Sized struct {
		ID   int64
		Text string
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, docs("entity"), docIndex(t).mirror())
		app.Deliver(Saved{"a", "one"}, Saved{"b", "three"})
		app.MustStop()

		x := newIndex(t, func(s Sized) Sized { return Sized{ID: s.ID} })
		app = testapp.Start(t, d.Open(t), impatient, x.mirror(), gormproj.Entity[Sized]("docs", gormproj.PublishState(),
			gormproj.Key[Saved]("len(Text)"), gormproj.On(func(e Saved, s *Sized) { s.Text = e.Text })))
		awaitStall(t, app, "former row", "Rebuild")
		testapp.Must(t, app.Rebuild(testapp.Context(t), "index"))
		x.want(Sized{3, "one"}, Sized{5, "three"})
		testapp.Equal(t, x.resets.Load() > 0, true)
		testapp.Until(t, "it is live", func() bool { return app.StatusOf("index").State == gormproj.StateLive })
	})
}

func TestAnEffectsProjectionBecomesAMirror(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, docs("entity"), gormproj.Effects("index", gormproj.Listen(func(Doc) {})))
		app.Deliver(Saved{"a", "one"}, Saved{"b", "one"})
		app.MustStop()
		app.Append(Saved{"b", "two"})

		x := docIndex(t)
		app = start(t, d, docs("entity"), x.mirror())
		app.MustSync()
		x.wantSent([]Doc{{"a", "one"}, {"b", "two"}})
		app.Deliver(Removed{"a"})
		x.want(Doc{"b", "two"})
		testapp.Equal(t, app.StatusOf("index").Store, "mirror")
	})
}

func TestRetireLeavesNothingOfAMirror(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		x := docIndex(t)
		app := start(t, d, docs("entity"), x.mirror())
		app.Deliver(Saved{"a", "one"})
		x.fail()
		app.Append(Saved{"b", "one"})
		testapp.Until(t, "a row is owed", func() bool { return app.StatusOf("index").Unsent == 1 })
		app.MustStop()

		app = start(t, d, docs("entity"))
		testapp.Equal(t, app.StatusOf("index").Unsent, 1)
		testapp.Must(t, app.Retire(testapp.Context(t), "index"))
		var copies int64
		testapp.Must(t, app.DB.Table("gormproj_copies").Count(&copies).Error)
		testapp.Equal(t, copies, 0)
	})
}

func TestARenamedMirrorCarriesOn(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), x.mirror())
	app.Deliver(Saved{"a", "one"}, Saved{"b", "one"})
	x.forget()
	x.fail()
	app.Append(Removed{"b"})
	testapp.Until(t, "the deletion is owed", func() bool { return app.StatusOf("index").Unsent == 1 })
	app.MustStop()
	x.heal()
	start(t, d, docs("entity"), gormproj.Mirror("search", x.write, gormproj.RenamedFrom("index"))).MustSync()
	x.wantSent(nil, Doc{ID: "b"})
}

// Measured is the Doc of a later build.
type Measured struct {
	ID, Text string
	Size     int
}

var measured = upstream[Measured]("json", gormproj.Version(2), gormproj.On(func(e Saved, m *Measured) { m.Text, m.Size = e.Text, len(e.Text) }))

func measuredIndex(t *testing.T) *index[Measured] {
	return newIndex(t, func(m Measured) Measured { return Measured{ID: m.ID} })
}

func TestANewBuildTakesOverBesideAnOldOne(t *testing.T) {
	d := onSQLite(t)
	former := docIndex(t)
	old := start(t, d, docs("json"), former.mirror())
	old.Deliver(Saved{"a", "one"})
	former.forget()

	x := measuredIndex(t)
	app := start(t, d, measured, x.mirror())
	app.MustSync()
	old.Append(Saved{"b", "three"})
	app.MustSync()
	x.want(Measured{"a", "one", 3}, Measured{"b", "three", 5})
	former.wantSent(nil)
}

func TestAHigherVersionResetsEvenIfAnUpstreamsRebuildBringsItIn(t *testing.T) {
	d := onSQLite(t)
	x := docIndex(t)
	app := start(t, d, docs("entity"), x.mirror())
	app.Deliver(Saved{"a", "one"})
	app.MustStop()
	x.forget()

	app = testapp.New(t, d.Open(t), config, docs("entity"), x.mirror(gormproj.Version(2)))
	testapp.Must(t, app.Rebuild(testapp.Context(t), "docs"))
	testapp.Must(t, app.Start(testapp.Context(t)))
	app.MustSync()
	testapp.Equal(t, x.resets.Load(), 1)
	x.wantSent([]Doc{{"a", "one"}})
}

func TestTheOnlyRowOfAGlobalModelOutlastsARename(t *testing.T) {
	type Total struct{ N int }
	d := onSQLite(t)
	x := newIndex(t, func(Total) Total { return Total{} })
	total := func(name string, opts ...gormproj.Option) gormproj.Projection {
		return gormproj.JSON[Total](name, append(opts, gormproj.Global(), gormproj.PublishState(), gormproj.On(func(_ Saved, m *Total) { m.N++ }))...)
	}
	for _, upstream := range []gormproj.Projection{total("total"), total("sum", gormproj.RenamedFrom("total"))} {
		app := start(t, d, upstream, x.mirror())
		app.Deliver(Saved{ID: "a"})
		app.MustStop()
	}
	testapp.Equal(t, x.rows, map[Total]Total{{}: {2}})
}
