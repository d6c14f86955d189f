package deploy_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// keepSamples returns a way to put the stored samples back, as if a kill had come before their renewal.
func keepSamples(t *testing.T, d dbtest.Database) (restore func()) {
	t.Helper()
	db := d.Open(t)
	testapp.Must(t, db.Exec("CREATE TABLE kept AS SELECT * FROM gormproj_builds").Error)
	return func() {
		testapp.Must(t, db.Exec(`UPDATE gormproj_builds SET sample = kept.sample, sampled = kept.sampled FROM kept
			WHERE kept.projection = gormproj_builds.projection AND kept.build = gormproj_builds.build`).Error)
	}
}

// redactCharges takes a cent off each, so that rows which have not followed differ from a replay.
func (p *process) redactCharges() error {
	_, err := p.RedactEvents(testapp.Context(p.t), gormproj.EventQuery{Names: []string{"charged"}}, func(r *gormproj.Record) error {
		e, _ := r.Event.(Charged)
		r.Event = Charged{e.Account, e.Cents - 1, e.Shop}
		return nil
	})
	return err
}

type successor struct {
	listener         gormproj.Option
	factor, rebuilds int
}

var successors = map[string]successor{"alike": {refactored, 1, 0}, "other": {double, 2, 1}}

func TestAnEngineThatIsNotStartedRenewsTheSampleThatItHasRedacted(t *testing.T) {
	queries := gormproj.Listen(func(context.Context, Refunded, *Account) {}) // so that the rows prove nothing
	eachOf(t, successors, func(t *testing.T, d dbtest.Database, next successor) {
		release(t, d, charged(101, 6), accounts(charge, queries))
		testapp.Must(t, idle(t, d, events, accounts(charge, queries)).redactCharges())
		p := start(t, d, accounts(next.listener, queries))
		p.wantTotal("a", next.factor*105)
		p.wantRebuilds(next.rebuilds)
	})
}

func TestRowsDecideOnceASampleIsRedacted(t *testing.T) {
	eachOf(t, successors, func(t *testing.T, d dbtest.Database, next successor) {
		release(t, d, charged(101, 6), accounts(charge))
		restore := keepSamples(t, d)
		old := start(t, d, accounts(charge))
		testapp.Must(t, old.Rebuild(testapp.Context(t), "accounts")) // a repair that the rows have followed is no obstacle
		testapp.Must(t, old.redactCharges())
		old.MustStop()
		restore()
		p := start(t, d, accounts(next.listener))
		p.wantTotal("a", next.factor*105)
		p.wantRebuilds(next.rebuilds)
		p.wantLive("accounts")
	})
}

func TestRowsFollowARedactionBeforeTheyAreJudged(t *testing.T) {
	eachOf(t, successors, func(t *testing.T, d dbtest.Database, next successor) {
		release(t, d, charged(101, 6), accounts(charge))
		testapp.Mentions(t, idle(t, d, events).redactCharges(), "no process runs it")
		p := start(t, d, accounts(next.listener))
		p.wantTotal("a", next.factor*105)
		p.wantRebuilds(0) // the new code has replayed the only key
		p.wantLive("accounts")
	})
}

type (
	Part struct {
		ID, Bin, Price int
		Note           string
	}
	Priced struct{ ID, Price int }
	Bin    struct{ ID, Total int }
)

const parts = 12

var (
	trackParts = gormproj.Track[Part]("parts")
	byBin      = gormproj.Key[Part]("Bin")
	priced     = gormproj.Entity[Priced]("prices", gormproj.From(func(p Part, r *Priced) { r.Price = p.Price }))
	bins       = gormproj.Entity[Bin]("bins", byBin, gormproj.Group(func(p Part, sign int64, b *Bin) { b.Total += int(sign) * p.Price }))
)

// partSuccessors multiply the prices by their key.
var partSuccessors = map[int][]gormproj.Projection{
	1: {
		trackParts,
		gormproj.Entity[Priced]("prices", gormproj.From(func(p Part, r *Priced) { r.Price += p.Price })),
		gormproj.Entity[Bin]("bins", byBin, gormproj.Group(func(p Part, sign int64, b *Bin) { b.Total += p.Price * int(sign) })),
	},
	2: {
		trackParts,
		gormproj.Entity[Priced]("prices", gormproj.From(func(p Part, r *Priced) { r.Price = 2 * p.Price })),
		gormproj.Entity[Bin]("bins", byBin, gormproj.Group(func(p Part, sign int64, b *Bin) { b.Total += 2 * int(sign) * p.Price })),
	},
}

// releaseParts leaves a sample of the parts' first states.
func releaseParts(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) {
	t.Helper()
	db := d.Open(t)
	testapp.Must(t, db.AutoMigrate(&Part{}))
	for id := 1; id <= parts; id++ {
		testapp.Must(t, db.Create(&Part{id, 1, 10, "secret"}).Error)
	}
	release(t, d, manyCharges(), projections...) // so that the later changes do not double the log
}

// compactParts changes every part, the last first, and leaves the samples as they were.
func compactParts(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) {
	t.Helper()
	restore := keepSamples(t, d)
	cfg := gormproj.Config{Events: events, Logger: slog.New(slog.DiscardHandler), PollInterval: 20 * time.Millisecond, PublishGrace: 10 * time.Millisecond}
	app := testapp.Start(t, d.Open(t), cfg, projections...)
	for id := parts; id > 0; id-- {
		testapp.Must(t, app.DB.Exec("UPDATE parts SET note = '' WHERE id = ?", id).Error)
	}
	app.MustSync()
	testapp.Until(t, "the log is compacted", func() bool {
		var left int64
		testapp.Must(t, app.DB.Table("gormproj_events").Where("payload LIKE '%secret%'").Count(&left).Error)
		return left == 0
	})
	app.MustStop()
	restore()
}

func TestRowsDecideOnceASamplesStatesAreGone(t *testing.T) {
	type change struct {
		remove func(*testing.T, dbtest.Database, ...gormproj.Projection)
		factor int
	}
	redactParts := func(t *testing.T, d dbtest.Database, projections ...gormproj.Projection) {
		t.Helper()
		p := idle(t, d, events, projections...)
		testapp.Must(t, p.DB.Exec("UPDATE parts SET note = ''").Error)
		_, err := p.RedactEvents(testapp.Context(t), gormproj.EventQuery{Names: []string{"parts"}}, func(*gormproj.Record) error { return nil })
		testapp.Must(t, err)
	}
	changes := map[string]change{}
	for factor := range partSuccessors {
		changes[fmt.Sprint("compacted, times ", factor)] = change{compactParts, factor}
		changes[fmt.Sprint("redacted, times ", factor)] = change{redactParts, factor}
	}
	eachOf(t, changes, func(t *testing.T, d dbtest.Database, c change) {
		releaseParts(t, d, trackParts, priced, bins)
		c.remove(t, d, trackParts, priced, bins)
		p := start(t, d, partSuccessors[c.factor]...)
		p.MustSync()
		testapp.Want(p.App, 1, Priced{1, c.factor * 10})
		testapp.Want(p.App, 1, Bin{1, c.factor * 10 * parts})
		if c.factor == 1 {
			p.wantRebuilds(0)
		}
	})
}

func TestATotalThatShowsItsMembersOrderIsNotRebuiltAfterACompaction(t *testing.T) {
	last := gormproj.Group(func(p Part, _ int64, b *Bin) { b.Total = p.ID })
	alike := gormproj.Group(func(p Part, _ int64, b *Bin) { b.Total = -(-p.ID) })
	each(t, func(t *testing.T, d dbtest.Database) {
		releaseParts(t, d, trackParts, gormproj.Entity[Bin]("bins", byBin, last))
		compactParts(t, d, trackParts, gormproj.Entity[Bin]("bins", byBin, last))
		start(t, d, trackParts, gormproj.Entity[Bin]("bins", byBin, alike)).wantRebuilds(0)
	})
}

func TestRowsThatWereAcceptedAreNotTakenForAChange(t *testing.T) {
	type Copy struct{ ID, Copies int }
	upstream, byTotal := accounts(charge, gormproj.PublishState()), gormproj.Key[Account]("Total")
	count := gormproj.Entity[Copy]("copies", gormproj.ManualRebuild(), byTotal, gormproj.On(func(_ Account, c *Copy) { c.Copies++ }))
	alike := gormproj.Entity[Copy]("copies", byTotal, gormproj.On(func(_ Account, c *Copy) { c.Copies -= -1 }))
	each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, upstream, count)
		old.Deliver(charged(100, 5)...)
		testapp.Must(t, old.DB.Exec("UPDATE copies SET copies = 7").Error)
		testapp.Mentions(t, old.RebuildKey(testapp.Context(t), "accounts", "a"), "it is outdated")
		testapp.Must(t, old.Resume(testapp.Context(t), "copies"))
		old.MustStop()
		testapp.Must(t, old.DB.Exec("UPDATE gormproj_builds SET sample = '', sampled = 0").Error) // as after a kill
		p := start(t, d, upstream, alike)
		p.wantRebuilds(0)
		testapp.Want(p.App, 105, Copy{105, 7})
	})
}
