package erasure_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Directory has everyone's names under one key of its own.
type Directory struct {
	ID, Names string
	Visits    int
}

func directory(visits ...gormproj.ListenerOption) gormproj.Projection {
	return gormproj.Entity[Directory]("directory", gormproj.Key[Registered]("Name"), gormproj.Key[Visited]("ID"),
		gormproj.On(func(e Registered, d *Directory) { d.Names += e.Name }),
		gormproj.On(func(_ Visited, d *Directory) { d.Visits++ }, visits...))
}

func (p process) wantOwed(name string, parts ...string) {
	p.t.Helper()
	testapp.Mentions(p.t, errors.New(p.StatusOf(name).Erasure), parts...)
}

func TestARebuildThatWouldLoseOtherKeysPublishedEventsStaysOwed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, directory(), people())
		p.Append(ann)
		testapp.Must(t, gormproj.Publish(p.DB, Visited{ID: "bob"}))
		p.MustSync()
		for range 2 {
			testapp.Mentions(t, p.redact("ann"), `"directory"`, "published events Visited", "IgnoreOnRebuild")
		}
		p.wantOwed("directory", "published events Visited")
		testapp.Mentions(t, p.Resume(p.ctx, "directory"), "cannot be accepted")
		p.wantTraces("directories")
		p.Deliver(bob)
		p.MustStop()

		p = start(t, d, directory(gormproj.IgnoreOnRebuild()), people())
		p.owesNothing()
		p.wantTraces()
		testapp.Equal(t, all[Directory](p), []Directory{{"Bob", "Bob", 0}, {"gone", "gone", 0}})
	})
}

func TestASharedProjectionThatCannotBeRebuiltIsReturned(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, directory())
		p.appendAs("acme", "", ann)
		testapp.Must(t, gormproj.Publish(p.DB, Visited{ID: "bob"}))
		p.MustSync()
		stale, err := p.EraseTenant(p.ctx, "acme")
		testapp.Must(t, err)
		testapp.Equal(t, stale, []string{"directory"})

		var out strings.Builder
		code := admin.CLI{Engine: func() (*gormproj.Engine, error) { return p.Engine, nil }, Stdout: &out}.Run(p.ctx, []string{"erase-tenant", "acme", "-yes"})
		testapp.Equal(t, code, 4)
		testapp.Mentions(t, errors.New(out.String()), "directory: a tenant was erased", "IgnoreOnRebuild")
	})
}

func TestAPausedProjectionIsRebuiltInPlaceOnceItIsResumed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		testapp.Must(t, d.Open(t).AutoMigrate(&Mail{}))
		var resets atomic.Int64
		p := start(t, d, people(gormproj.PublishState()), gormproj.Effects("mails",
			gormproj.Listen(func(e Person, tx *gorm.DB) error { return tx.Create(&Mail{e.Name}).Error }),
			gormproj.OnReset(func(_ context.Context, tx *gorm.DB) error { resets.Add(1); return tx.Exec("DELETE FROM mails").Error })))
		p.Deliver(ann)
		testapp.Must(t, p.Pause(p.ctx, "mails"))
		testapp.Mentions(t, p.redact("ann"), `"mails"`, "resume it")
		p.wantOwed("mails", "paused")
		testapp.Must(t, p.Resume(p.ctx, "mails"))
		p.owesNothing()
		p.MustSync()
		var mails []Mail
		testapp.Must(t, p.DB.Find(&mails).Error)
		testapp.Equal(t, mails, []Mail{{"gone"}})
		testapp.Equal(t, resets.Load(), 1)
	})
}

func TestATableThatRefusesAnErasureHoldsUpNoOtherTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[FormerCard]("cards", gormproj.On(func(e Registered, c *FormerCard) { c.Name = e.Name })))
		p.appendAs("acme", "", ann)
		p.MustSync()
		exec := func(statement string) { testapp.Must(t, p.DB.Exec(statement).Error) }
		exec("CREATE TABLE notes (tenant text, card text, FOREIGN KEY (tenant, card) REFERENCES former_cards (tenant, id) ON DELETE CASCADE)")
		exec("INSERT INTO notes VALUES ('acme', 'ann')")
		_, err := p.EraseTenant(p.ctx, "acme")
		testapp.Mentions(t, err, `"cards"`, "notes")
		p.appendAs("globex", "", bob)
		p.MustSync()

		exec("DELETE FROM notes")
		p.erase("acme")
		testapp.Equal(t, all[FormerCard](p), []FormerCard{{"globex", "bob", "Bob"}})
	})
}

// Shorter has lost Person's column for the name.
type Shorter struct {
	ID     string
	Visits int
}

func (Shorter) TableName() string { return "people" }

func TestWhatFormerCodeHasLeftIsEmptied(t *testing.T) {
	type Parcel struct{ ID, Customer string }
	type Moved Person
	parcels := func(opts ...gormproj.Option) gormproj.Projection {
		return gormproj.Entity[Parcel]("parcels", append(opts, gormproj.On(func(e Ordered, p *Parcel) { p.Customer = e.Customer }))...)
	}
	rename := gormproj.On(func(e Registered, p *Moved) { p.Name = e.Name })
	t.Parallel()
	for name, deploy := range map[string][2][]gormproj.Projection{
		"a column":    {{people()}, {gormproj.Entity[Shorter]("people", gormproj.Version(2), gormproj.On(func(Visited, *Shorter) {}))}},
		"a table":     {{people()}, {gormproj.Entity[Moved]("people", rename)}},
		"unasked":     {{people()}, {gormproj.Entity[Moved]("people", rename, gormproj.ManualRebuild())}},
		"into memory": {{people()}, {gormproj.InMemory[Moved]("people", rename)}},
		"a join": {
			{people(gormproj.PublishState()), parcels(gormproj.Join[Person]("Customer", func(Person, *Parcel) {}))},
			{people(gormproj.PublishState()), parcels(gormproj.Version(2))},
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				former := start(t, d, deploy[0]...)
				former.Deliver(ann, bob, Ordered{ID: "p1", Customer: "ann"})
				former.MustStop()
				p := start(t, d, deploy[1]...)
				testapp.Must(t, p.redact("ann"))
				p.wantTraces()
				p.MustStop()

				former = start(t, d, deploy[0]...) // a rollback heals
				former.MustSync()
				testapp.Equal(t, all[Person](former), []Person{{"ann", "gone", 0}, {"bob", "Bob", 0}})
			})
		})
	}
}

func TestATableOfTheAppsUnderAFormerNameIsLeftAlone(t *testing.T) {
	type Moved Person
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		former := start(t, d, people())
		former.Deliver(ann)
		former.MustStop()
		p := start(t, d, gormproj.Entity[Moved]("people", gormproj.On(func(e Registered, p *Moved) { p.Name = e.Name })))
		p.MustSync()
		for _, statement := range []string{"DROP TABLE people", "CREATE TABLE people (id text, role text)", "INSERT INTO people VALUES ('eve', 'staff')"} {
			testapp.Must(t, p.DB.Exec(statement).Error)
		}
		testapp.Must(t, p.redact("ann"))
		var roles []string
		testapp.Must(t, p.DB.Table("people").Pluck("role", &roles).Error)
		testapp.Equal(t, roles, []string{"staff"})
	})
}

func TestAnErasureLeavesOtherTenantsPendingEventsLive(t *testing.T) {
	type Seen struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		Visits int
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.InMemory[Seen]("seen", gormproj.On(func(_ Visited, s *Seen) { s.Visits++ }, gormproj.IgnoreOnReplay())))
		visit := func(tenant string) {
			testapp.Must(t, gormproj.Publish(p.DB.WithContext(gormproj.WithTenant(p.ctx, tenant)), Visited{ID: "home"}))
		}
		visit("acme")
		visit("globex")
		p.MustSync()
		testapp.Must(t, p.Pause(p.ctx, "seen"))
		visit("globex")
		p.erase("acme")
		testapp.Must(t, p.Resume(p.ctx, "seen"))
		p.MustSync()
		testapp.Equal(t, all[Seen](p), []Seen{{"globex", "home", 2}})
	})
}

func TestARebuildInPlaceThatHaltsIsAnError(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		var down atomic.Bool
		p := start(t, d, gormproj.Effects("index",
			gormproj.Listen(func(Registered) error { return map[bool]error{true: errors.New("the index is down")}[down.Load()] }),
			gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil })))
		p.Deliver(ann, bob)
		down.Store(true)
		testapp.Mentions(t, p.redact("ann"), `"index"`, "has been emptied", "the index is down")
	})
}

func TestATenantThatIsSpelledOtherwiseIsRefused(t *testing.T) {
	type Numbered struct {
		Tenant int    `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Entity[Numbered]("numbered", gormproj.On(func(Registered, *Numbered) {})))
		p.appendAs("7", "", ann)
		p.MustSync()
		_, err := p.EraseTenant(p.ctx, "07")
		testapp.Mentions(t, err, `spell it "7"`)
		start(t, d).erase("7") // so that the projection must find the name by its hash
		p.wantTraces()
		testapp.Equal(t, len(all[Numbered](p)), 0)
	})
}
