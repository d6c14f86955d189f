package erasure_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Family is keyed by the last word of a name, which no search for the name would find.
type Family struct {
	ID      string
	Members int
}

func surname(name string) string { return name[strings.LastIndex(name, " ")+1:] }

func TestSettledWorkFollowsItsKeyAndOtherKeysKeepTheirs(t *testing.T) {
	var fixed atomic.Bool
	count := func(f *Family) error {
		if !fixed.Load() {
			return errors.New("not yet")
		}
		f.Members++
		return nil
	}
	for name, opts := range map[string][]gormproj.Option{
		"an event's": {gormproj.KeyFunc(func(e Registered) string { return surname(e.Name) }), gormproj.Listen(func(_ Registered, f *Family) error { return count(f) })},
		"a state's":  {gormproj.KeyFunc(func(p Person) string { return surname(p.Name) }), gormproj.Listen(func(_ Person, f *Family) error { return count(f) })},
	} {
		for _, d := range []func(testing.TB) dbtest.Database{dbtest.SQLite, dbtest.Postgres} {
			t.Run(name, func(t *testing.T) {
				fixed.Store(false)
				p := start(t, d(t), people(gormproj.PublishState()), gormproj.Entity[Family]("families", append(opts, gormproj.OnError(gormproj.Skip), gormproj.PublishState())...))
				p.Deliver(Registered{"ann", "Ann " + marker, ""}, Registered{"amy", "Amy " + marker, ""}, Registered{"bob", "Bob Ann", ""}, Registered{"eve", "Eve Late", ""})
				letters := p.letters("families")
				fixed.Store(true)
				testapp.Must(t, errors.Join(p.Discard(p.ctx, "families", letters[0].ID), p.Retry(p.ctx, "families", letters[1].ID),
					p.Discard(p.ctx, "families", letters[2].ID), p.Retry(p.ctx, "families", letters[3].ID)))

				testapp.Must(t, errors.Join(p.redact("ann"), p.redact("amy")))
				p.wantTraces()
				testapp.Equal(t, all[Family](p), []Family{{"Late", 1}, {"gone", 1}})
				testapp.Must(t, p.Rebuild(p.ctx, "families"))
				testapp.Equal(t, all[Family](p), []Family{{"Late", 1}, {"gone", 1}})
			})
		}
	}
}

func TestAnotherTenantsErrorIsLeftAlone(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Claim]("claims", gormproj.OnError(gormproj.Park), gormproj.Key[Registered]("Name"),
			gormproj.Listen(func(e Registered, _ *Claim) error { return errors.New("no room for " + e.Name) })))
		p.appendAs("acme", "", ann)
		p.appendAs("globex", "", Registered{ID: "namesake", Name: marker})
		p.MustSync()
		before := p.letters("claims")[1]
		testapp.Must(t, p.redact("ann"))
		testapp.Equal(t, p.letters("claims")[0], before)
	})
}

func TestAnErrorThatQuotesWhatAnErasedTenantOnceLeftInASharedModelIsWiped(t *testing.T) {
	type Board struct{ ID, Last string }
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Board]("board", gormproj.Global(), gormproj.Shared(), gormproj.OnError(gormproj.Skip),
			gormproj.On(func(e Registered, b *Board) { b.Last = e.Name }),
			gormproj.Listen(func(_ Visited, b *Board) error { return errors.New("behind " + b.Last) })))
		p.appendAs("acme", "", ann)
		p.appendAs("globex", "", Visited{ID: "bob"}, bob)
		p.MustSync()
		p.erase("acme")
		p.wantTraces()
	})
}

func TestADiscardedEffectsErrorIsWiped(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people(countVisits(), gormproj.PublishState()), gormproj.Effects("mails", gormproj.OnError(gormproj.Skip),
			gormproj.Listen(func(of Person) error { return map[int]error{1: errors.New("cannot reach " + of.Name)}[of.Visits] })))
		p.Deliver(ann, Visited{ID: "ann"})
		testapp.Must(t, p.Discard(p.ctx, "mails", p.letters("mails")[0].ID))
		testapp.Must(t, p.redact("ann"))
		p.wantTraces()
	})
}

func TestAKeyThatWaitedBehindAnErasedTenantsLetterGoesOn(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people(gormproj.OnError(gormproj.Park), countVisits(),
			gormproj.Listen(func(e Visited, _ *Person) error { return map[bool]error{true: errors.New("rude")}[e.Rude] })))
		p.appendAs("acme", "", Visited{"bob", true})
		p.appendAs("globex", "", Visited{"bob", false})
		p.MustSync()
		p.erase("acme")
		p.MustSync()
		testapp.Equal(t, p.letters("people"), nil)
		testapp.Equal(t, all[Person](p), []Person{{ID: "bob", Visits: 1}})
	})
}

// Both faults were races between two processes, so each gets several rounds.
func TestNeitherAHaltNorAnOverrideBringsTheDataBack(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		projections := []gormproj.Projection{
			gormproj.Entity[Customer]("customers", gormproj.PublishState(),
				gormproj.On(func(e Registered, c *Customer) { c.Name = e.Name }),
				gormproj.On(func(_ Visited, c *Customer) { c.Visits++ }, gormproj.IgnoreOnRebuild())),
			gormproj.Entity[Family]("families", gormproj.Shared(), gormproj.Key[Customer]("Name"),
				gormproj.Group(func(_ Customer, sign int64, f *Family) { f.Members += int(sign) })),
			gormproj.Entity[Order]("orders", gormproj.Lookup[Customer]("Customer", func(_ Ordered, c Customer, _ *Order) {
				if c.Name == marker {
					panic("cannot serve " + c.Name)
				}
			})),
		}
		p, _ := start(t, d, projections...), start(t, d, projections...)
		for round := range 5 {
			name := fmt.Sprint("tenant", round)
			p.appendAs(name, "", ann, Ordered{ID: "o1", Customer: "ann"})
			testapp.Mentions(t, p.Sync(p.ctx), marker)
			testapp.Must(t, p.redact("ann"))
			p.MustSync()
			p.wantTraces()

			p.appendAs(marker, "", Registered{ID: "bob", Name: "of " + marker})
			testapp.Must(t, gormproj.Publish(p.DB.WithContext(gormproj.WithTenant(p.ctx, marker)), Visited{ID: "bob"}))
			p.MustSync()
			p.erase(marker)
			p.wantTraces()
		}
	})
}

func TestAnErrorThatQuotesTheDataUnderAnotherKeyIsWiped(t *testing.T) {
	type Parcel struct{ ID, Customer, Name string }
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people(gormproj.PublishState()), gormproj.Entity[Parcel]("parcels", gormproj.OnError(gormproj.Skip),
			gormproj.On(func(e Ordered, p *Parcel) { p.Customer = e.Customer }),
			gormproj.Listen(func(_ Visited, p *Parcel) error {
				return errors.New("nobody home at " + strings.ToUpper(p.Name) + " " + p.Name)
			}),
			gormproj.Join[Person]("Customer", func(c Person, p *Parcel) { p.Name = c.Name })))
		p.Deliver(ann, bob, Ordered{ID: "p1", Customer: "ann"}, Visited{ID: "p1"}, Ordered{ID: "p1", Customer: "bob"}, Visited{ID: "p1"})
		testapp.Must(t, p.redact("ann"))
		p.wantTraces()
		letters := p.letters("parcels")
		testapp.Equal(t, letters[0].Error, "redacted")
		testapp.Mentions(t, errors.New(letters[1].Error), "nobody home at BOB")
	})
}
