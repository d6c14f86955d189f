package erasure_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func cards() gormproj.Projection {
	return gormproj.Entity[FormerCard]("cards", gormproj.On(func(e Registered, c *FormerCard) { c.Name += e.Name }))
}

func syncAll(processes ...process) {
	for _, p := range processes {
		p.MustSync()
	}
}

func TestARemovalTouchesOnlyItsSourcesEarlierEvents(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		east, west, onward := newStream(t), newStream(t), newStream(t)
		source, other := start(t, d, east.relay()), start(t, another(t, d), west.relay())
		reader := start(t, another(t, d), east.ingester("east"), west.ingester("west"), onward.relay(), cards())
		last := start(t, another(t, d), onward.ingester("in"), cards())
		want := func(cards ...FormerCard) {
			t.Helper()
			syncAll(source, other, reader, reader, last)
			testapp.Equal(t, all[FormerCard](reader), cards)
			testapp.Equal(t, all[FormerCard](last), cards)
		}
		importAs := func(p process, name string) {
			record := gormproj.Record{ID: "1", Time: time.Unix(1, 0), Event: Registered{ID: "ann", Name: name}}
			testapp.Must(t, gormproj.Import(p.DB.WithContext(gormproj.WithTenant(p.ctx, "acme")), record))
			syncAll(p, reader)
		}
		importAs(source, marker)
		importAs(other, " west")
		testapp.Must(t, source.redact("ann"))
		want(FormerCard{"acme", "ann", "gone west"})

		source.erase("acme")
		source.appendAs("acme", "", Registered{ID: "ann", Name: " afresh"})
		want(FormerCard{"acme", "ann", " west afresh"})
	})
}

func TestARemovalReachesEverySubsetAndASecondIngesterOfTheStream(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		s := newStream(t)
		source := start(t, d, s.relay())
		source.appendAs("acme", marker, ann, Visited{ID: "ann"})
		source.appendAs(marker, "", bob, Visited{ID: "bob"})
		source.MustSync()
		testapp.Must(t, source.redact("ann"))
		source.erase(marker)
		source.MustSync()
		for _, opt := range []natsbridge.Option{natsbridge.Shard(0, 2), natsbridge.Shard(1, 2), natsbridge.Only("Registered")} {
			database := another(t, d)
			reader := start(t, database, s.ingester("in", opt), cards())
			reader.MustSync()
			reader.wantTraces()
			start(t, database, s.ingester("again", natsbridge.Only("Visited"))).MustSync()
			reader.wantTraces()
		}
	})
}

func TestARelayedRedactionKeepsWhatTheReaderHasRedactedItselfAndTheTenantThatItNeeds(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		s := newStream(t)
		source, reader := start(t, d, s.relay()), start(t, another(t, d), s.ingester("in"), cards())
		contacts := gormproj.Metadata{"contacts": []any{map[string]any{"street": marker, "phone": marker}}}
		testapp.Must(t, gormproj.Append(source.DB.WithContext(gormproj.WithMetadata(gormproj.WithTenant(source.ctx, "acme"), contacts)), bob))
		syncAll(source, reader)
		for i, field := range []string{"street", "phone"} {
			_, err := []process{reader, source}[i].Redact(source.ctx, "bob", func(r *gormproj.Record) error {
				delete(r.Metadata["contacts"].([]any)[0].(map[string]any), field)
				delete(r.Metadata, "tenant-id")
				return nil
			})
			testapp.Must(t, err)
		}
		syncAll(source, reader)
		reader.wantTraces()
		testapp.Equal(t, all[FormerCard](reader), []FormerCard{{"acme", "bob", "Bob"}})
	})
}

func TestAReaderThatLacksAnUpcastSaysSo(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		s, database := newStream(t), another(t, d)
		source, reader := start(t, d, s.relay()), start(t, database, s.ingester("in"), people())
		source.Append(Registered{"ann", "Ann", marker})
		syncAll(source, reader)
		testapp.Must(t, process{testapp.New(t, d.Open(t), upcasting), t, source.ctx}.redact("ann"))
		source.MustSync()
		testapp.Mentions(t, reader.Sync(reader.ctx), `deploy "people" with that type and its Upcast`)
		reader.MustStop()

		reader.App = testapp.Start(t, database.Open(t), upcasting, s.ingester("in"),
			gormproj.Entity[Person]("people", gormproj.On(func(e Signed, p *Person) { p.Name = e.Name })))
		testapp.Until(t, "the ingester has gone on", func() bool { return reader.Sync(reader.ctx) == nil })
		reader.wantTraces()
		testapp.Equal(t, all[Person](reader), []Person{{ID: "ann", Name: "Ann"}})
	})
}

func TestWhatAReadersListenersAppendedGoesWithTheTenant(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		s := newStream(t)
		source := start(t, d, s.relay())
		reader := start(t, another(t, d), s.ingester("in"), cards(),
			gormproj.Effects("welcome", gormproj.Listen(func(e Registered, tx *gorm.DB) error { return gormproj.Append(tx, Welcomed{e.Name}) }, gormproj.IgnoreOnRebuild())))
		source.appendAs("acme", marker, ann)
		source.appendAs("globex", "", bob)
		syncAll(source, reader, reader)
		source.erase("acme")
		syncAll(source, reader)
		reader.wantTraces()
		testapp.Equal(t, len(reader.payloads()), 2)
		testapp.Must(t, reader.Rebuild(reader.ctx, "cards")) // which would notice a gap
	})
}

func TestAnEventWhoseAggregateIDIsRedactedStaysInItsShard(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		const pseudonym = "someone"
		elsewhere, err := natsbridge.ShardOf(pseudonym, 64)
		testapp.Must(t, err)
		own, err := natsbridge.ShardOf(marker, 64)
		testapp.Must(t, err)
		testapp.Equal(t, own == elsewhere, false)
		s := newStream(t)
		source, reader := start(t, d, s.relay()), start(t, another(t, d), s.ingester("in", natsbridge.Shard(own, 64)), people())
		source.Append(Registered{ID: marker, Name: "Ann"})
		syncAll(source, reader)
		_, err = source.Redact(source.ctx, marker, func(r *gormproj.Record) error { r.Event = Registered{ID: pseudonym}; return nil })
		testapp.Must(t, err)
		syncAll(source, reader)
		reader.wantTraces()
		testapp.Equal(t, all[Person](reader), []Person{{ID: pseudonym}})
	})
}

func TestLogsThatFeedEachOtherSettle(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		there, back := newStream(t), newStream(t)
		one, two := start(t, d, there.relay(), back.ingester("in"), cards()), start(t, another(t, d), back.relay(), there.ingester("in"), cards())
		one.appendAs("acme", "", ann)
		one.appendAs(marker, "", bob)
		syncAll(one, two, two, one)
		testapp.Must(t, one.redact("ann"))
		one.erase(marker)
		syncAll(one, two, two, one, one)
		settled := one.payloads()
		syncAll(one, two, two, one)
		testapp.Equal(t, one.payloads(), settled)
		one.wantTraces()
		two.wantTraces()
	})
}

func TestARelayGoesOnPastErasedEvents(t *testing.T) {
	t.Parallel()
	for name, sent := range map[string]bool{"before it started": false, "whose acknowledgement was lost": true} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				s, operator := newStream(t), start(t, d)
				operator.appendAs("globex", "", bob)
				operator.appendAs("acme", "", ann)
				if sent {
					source := start(t, d, s.relay())
					source.MustSync()
					source.MustStop()
					testapp.Must(t, operator.DB.Exec("UPDATE gormproj_checkpoints SET position = 0, mark = 0").Error)
				}
				operator.MustSync()
				operator.erase("acme")
				source, reader := start(t, d, s.relay()), start(t, another(t, d), s.ingester("in"), cards())
				syncAll(source, reader)
				testapp.Equal(t, all[FormerCard](reader), []FormerCard{{"globex", "bob", "Bob"}})
			})
		})
	}
}

func TestEventsOfUnknownSourceAreErasedOnlyBesideOneIngester(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		s, database := newStream(t), another(t, d)
		source, reader := start(t, d, s.relay()), start(t, database, s.ingester("in"), cards())
		second := start(t, database, newStream(t).ingester("second"))
		source.appendAs("acme", "", ann)
		syncAll(source, reader)
		testapp.Must(t, reader.DB.Exec("UPDATE gormproj_events SET source = NULL, via_position = NULL").Error) // as the upgrade leaves it
		source.erase("acme")
		source.MustSync()
		testapp.Mentions(t, reader.Sync(reader.ctx), "from before format 3", "call EraseTenant here")

		second.MustStop()
		testapp.Must(t, reader.Retire(reader.ctx, "second"))
		testapp.Until(t, "the ingester has gone on", func() bool { return reader.Sync(reader.ctx) == nil })
		reader.wantTraces()
	})
}
