package erasure_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// Person has no tenant.
type Person struct {
	ID, Name string
	Visits   int
}

func people(opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[Person]("people", append(opts, gormproj.On(func(e Registered, p *Person) { p.Name = e.Name }))...)
}

func countVisits(opts ...gormproj.ListenerOption) gormproj.Option {
	return gormproj.On(func(_ Visited, p *Person) { p.Visits++ }, opts...)
}

var ann, bob = Registered{"ann", marker, ""}, Registered{"bob", "Bob", ""}

func engineFor[E any](t *testing.T, d dbtest.Database, opts ...gormproj.EventOption) process {
	events := gormproj.Config{Events: []gormproj.EventType{gormproj.Event[E]("Registered", opts...)}}
	return process{testapp.New(t, d.Open(t), events), t, testapp.Context(t)}
}

func (p process) payloads() (payloads []string) {
	testapp.Must(p.t, p.DB.Table("gormproj_events").Order("position").Pluck("payload", &payloads).Error)
	return payloads
}

func TestAFieldThatTheCallerLacksIsRefusedUnlessItIsDropped(t *testing.T) {
	type older struct {
		ID   string `proj:"aggregateId"`
		Name string
	}
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		newer := start(t, d)
		newer.Deliver(Registered{"ann", "Ann", marker}, bob)
		stored := newer.payloads()

		testapp.Mentions(t, engineFor[older](t, d).redact("ann"), `"Email"`, `DroppedField("Email")`)
		testapp.Equal(t, newer.payloads(), stored)
		testapp.Must(t, engineFor[older](t, d, gormproj.DroppedField("Email")).redact("ann"))
		testapp.Equal(t, newer.payloads(), []string{`{"ID":"ann","Name":"Ann"}`, stored[1]})
	})
}

func TestAnEventThatIsLeftAloneIsNotRewrittenOrReplayed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, people(countVisits(gormproj.IgnoreOnRebuild())))
		p.Deliver(bob, Visited{ID: "bob"})
		const spaced = `{"ID": "bob", "Name": "Bob"}`
		testapp.Must(t, p.DB.Exec("UPDATE gormproj_events SET payload = ? WHERE position = 1", spaced).Error)
		count, err := p.Redact(p.ctx, "bob", blank)
		testapp.Must(t, err)
		testapp.Equal(t, count, 2)
		testapp.Equal(t, p.payloads()[0], spaced)
		testapp.Want(p.App, "bob", Person{"bob", "Bob", 1})
	})
}

func TestEventsFromBeforeTheirTypeHadAnAggregateIDAreRedacted(t *testing.T) {
	type anonymous struct{ ID, Name, Email string }
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		engineFor[anonymous](t, d).Append(anonymous(ann))
		p := start(t, d, people())
		p.MustSync()
		testapp.Must(t, p.redact("ann"))
		p.wantTraces()
		testapp.Want(p.App, "ann", Person{ID: "ann", Name: "gone"})
	})
}

func TestOtherKeysKeepWhatNoReplayWouldGive(t *testing.T) {
	for name, opts := range map[string][]gormproj.ListenerOption{"live-only": {gormproj.IgnoreOnRebuild()}, "published": nil} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				p := start(t, d, people(countVisits(opts...), gormproj.PublishState(), gormproj.ManualRebuild()))
				p.Append(ann, bob)
				testapp.Must(t, gormproj.Publish(p.DB, Visited{ID: "ann"}, Visited{ID: "bob"}))
				p.MustSync()
				testapp.Must(t, start(t, d).redact("ann")) // from a process without the projection
				p.wantTraces()
				testapp.Equal(t, all[Person](p), []Person{{"ann", "gone", 0}, {"bob", "Bob", 1}})
			})
		})
	}
}

func TestCausedEventsLoseOnlyWhatTheyInherited(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := start(t, d, gormproj.Effects("welcome",
			gormproj.Listen(func(ctx context.Context, e Registered, tx *gorm.DB) error {
				own := tx.WithContext(gormproj.WithMetadata(ctx, gormproj.Metadata{"by": "robot"}))
				return errors.Join(gormproj.Append(tx, Welcomed{e.ID}), gormproj.Append(own, Visited{ID: "robot"}))
			}, gormproj.IgnoreOnRebuild()),
			gormproj.Listen(func(_ Welcomed, tx *gorm.DB) error { return gormproj.Append(tx, Ordered{ID: "gift"}) }, gormproj.IgnoreOnRebuild())))
		p.appendAs("", marker, ann)
		p.MustSync()
		p.MustSync()
		testapp.Must(t, p.redact("ann"))
		got := map[string]any{}
		for e, err := range p.Events(p.ctx, gormproj.EventQuery{}) {
			testapp.Must(t, err)
			got[e.Name] = e.Metadata["by"]
		}
		testapp.Equal(t, got, map[string]any{"Registered": nil, "Welcomed": nil, "Ordered": nil, "Visited": "robot"})
	})
}

func TestAListenerThatHoldsARemovedEventAppendsNothingOfIt(t *testing.T) {
	t.Parallel()
	for name, tenant := range map[string]string{"Redact": "acme", "EraseTenant": marker} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				holds, removed := make(chan struct{}), make(chan struct{})
				var first sync.Once
				p := start(t, d, gormproj.Effects("welcome", gormproj.Listen(func(e Registered, tx *gorm.DB) error {
					first.Do(func() { close(holds); <-removed })
					return gormproj.Append(tx, Welcomed{"someone"})
				}, gormproj.IgnoreOnRebuild())))
				p.appendAs(tenant, marker, Registered{ID: "c1"})
				testapp.Receive(t, holds)
				done, operator := make(chan error, 1), start(t, d)
				go func() { done <- removals[name].remove(p.ctx, operator.Engine) }()
				testapp.Until(t, "the log has changed", func() bool { return p.traces() == nil })
				close(removed)
				testapp.Must(t, testapp.Receive(t, done))
				p.MustSync()
				p.wantTraces()
			})
		})
	}
}

// Signed is Registered in a later form, without the email.
type Signed struct {
	ID   string `proj:"aggregateId"`
	Name string
}

var upcasting = gormproj.Config{Events: []gormproj.EventType{
	gormproj.Event[Signed]("Signed", gormproj.Upcast("Registered", func(e Registered) Signed { return Signed{e.ID, e.Name} })),
}}

func TestTextThatAnUpcastLeavesOutGoes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		start(t, d).Deliver(Registered{"ann", "Ann", marker}, bob)
		p := process{testapp.New(t, d.Open(t), upcasting), t, testapp.Context(t)}
		testapp.Must(t, errors.Join(p.redact("ann"), p.redact("bob")))
		testapp.Equal(t, p.payloads(), []string{`{"ID":"ann","Name":"Ann"}`, `{"ID":"bob","Name":"Bob","Email":""}`})
	})
}

func TestAnEditOfTheIDIsRefused(t *testing.T) {
	p := start(t, dbtest.SQLite(t))
	p.Deliver(ann)
	_, err := p.Redact(p.ctx, "ann", func(r *gormproj.Record) error { r.ID = "gone"; return nil })
	testapp.Mentions(t, err, "ID, which must stay")
}
