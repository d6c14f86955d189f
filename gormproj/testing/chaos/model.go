//go:build linux

package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Ticked is the Seq-th event of its account.
type Ticked struct {
	Account     int `proj:"aggregateId"`
	Seq, Amount int64
}

// Billed comes once in each of the writers' transactions.
type Billed struct {
	Account int `proj:"aggregateId"`
	Bill    string
}

// Probed makes the process that applies it report that, and hold its checkpoint's lock for probeHold.
type Probed struct{ ID int }

// Chain is a fold whose value changes if any event is lost, repeated or reordered.
type Chain struct {
	Seq, Digest, Amount int64
	// Flaw describes the first event that came out of order.
	Flaw string
}

func (c *Chain) add(amount int64) {
	c.Seq, c.Digest, c.Amount = c.Seq+1, (c.Digest*1_000_003+amount)%(1<<31-1), amount
}

// apply adds an event, and notes the first that is out of order. Only a stored note counts, as the
// engine also folds samples of the log, which leave events out.
func (c *Chain) apply(projection string, e Ticked) {
	if e.Seq != c.Seq+1 && c.Flaw == "" {
		what := "lost or overtaken"
		if e.Seq <= c.Seq {
			what = "repeated or late"
		}
		c.Flaw = fmt.Sprintf("%s, account %d: event %d came after %d: an event is %s", projection, e.Account, e.Seq, c.Seq, what)
	}
	c.add(e.Amount)
}

// Source is the writers' own record of an account, committed with its events.
type Source struct {
	ID int `gorm:"primaryKey;autoIncrement:false"`
	Chain
}

// The read models that must each end equal to the sources.
type (
	Witness Source // never rebuilt, so damage to it stays
	Tally   Source // rebuilt
	Mirror  Source // JSON, downstream of Tally
)

// Bill is the writers' own record of a Billed.
type Bill struct {
	ID string
}

// Receipt is written by a live-only listener. It has no key, so that a second one can be stored and seen.
type Receipt struct {
	Bill string `gorm:"index"`
}

// Billing gives the receipts' projection something to rebuild.
type Billing struct {
	ID    int `gorm:"primaryKey;autoIncrement:false"`
	Bills int64
}

var (
	events = []gormproj.EventType{
		gormproj.Event[Ticked]("Ticked"), gormproj.Event[Billed]("Billed"), gormproj.Event[Probed]("Probed"),
		gormproj.Event[Metered]("Metered"), gormproj.Event[Visited]("Visited"),
		gormproj.Event[TeamPlaced]("TeamPlaced"), gormproj.Event[TeamClosed]("TeamClosed"),
		gormproj.Event[MemberAssigned]("MemberAssigned"), gormproj.Event[MemberPaid]("MemberPaid"), gormproj.Event[MemberLeft]("MemberLeft"),
	}
	rebuildable = []string{"tally", "mirror", "billing", "rebuilt-teams", "rebuilt-members", "rebuilt-regions", "rebuilt-meters"}
)

// probeHold leaves the harness time to signal the holder of the probe's checkpoint.
const probeHold = 250 * time.Millisecond

func projections(partitions int) []gormproj.Projection {
	split := gormproj.Partitions(partitions)
	plain := []gormproj.Projection{
		gormproj.Entity[Witness]("witness", split, gormproj.Shared(),
			gormproj.On(func(e Ticked, m *Witness) { m.apply("witness", e) })),
		gormproj.Entity[Tally]("tally", split, gormproj.Shared(), gormproj.PublishState(),
			gormproj.On(func(e Ticked, m *Tally) { m.apply("tally", e) })),
		gormproj.JSON[Mirror]("mirror", gormproj.Shared(),
			gormproj.On(func(t Tally, m *Mirror) { m.apply("mirror", Ticked{t.ID, t.Seq, t.Amount}) })),
		gormproj.Entity[Billing]("billing", split, gormproj.Shared(),
			gormproj.On(func(_ Billed, m *Billing) { m.Bills++ }),
			gormproj.Listen(func(e Billed, tx *gorm.DB) error { return tx.Create(&Receipt{e.Bill}).Error }, gormproj.IgnoreOnRebuild())),
		gormproj.Effects("probe",
			gormproj.Listen(func(ctx context.Context, e Probed) {
				sendReport(report{Probe: e.ID})
				_ = pause(ctx, probeHold)
			})),
	}
	return slices.Concat(plain, tenantedProjections(split),
		joinedChain[Team, Member, Region](""), joinedChain[RebuiltTeam, RebuiltMember, RebuiltRegion]("rebuilt-"))
}
