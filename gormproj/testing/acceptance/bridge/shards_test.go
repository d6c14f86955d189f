package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/natsbridge"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	// Transferred belongs to its source, Merged to several accounts, and Gifted to none.
	Transferred struct {
		Source string `proj:"aggregateId"`
		Target string
	}
	Merged struct {
		Accounts []string `proj:"aggregateId"`
	}
	Gifted   struct{ Source, Target string }
	Received struct {
		Target string `proj:"aggregateId"`
	}
	Moved struct {
		Account string `proj:"aggregateId"`
		Branch  string
	}
	Renamed struct {
		Branch string `proj:"aggregateId"`
		Name   string
	}

	Tally struct {
		ID string
		N  int64
	}
	Branch struct{ ID, Name string }
	Holder struct{ ID, Branch, BranchName string }
)

var shardEvents = slices.Concat(config.Events, []gormproj.EventType{
	gormproj.Event[Transferred]("bank.Transferred"), gormproj.Event[Merged]("bank.Merged"), gormproj.Event[Gifted]("bank.Gifted"),
	gormproj.Event[Moved]("bank.Moved"), gormproj.Event[Renamed]("bank.Renamed"),
})

const shardCount = 2

// traffic has events of every type, for accounts and branches in both shards.
func traffic() (events []any) {
	for i := range 24 {
		a, b, branch := fmt.Sprint("a-", i%7), fmt.Sprint("a-", i%5), fmt.Sprint("b-", i%4)
		events = append(events, Deposited{Account: a, Amount: 1}, Transferred{a, b}, Merged{[]string{a, b}}, Gifted{a, b},
			Moved{a, branch}, Renamed{fmt.Sprint("b-", i%3), fmt.Sprint("name ", i%6)})
	}
	return events
}

func count[E any]() gormproj.Option {
	return gormproj.On(func(_ E, t *Tally) { t.N++ })
}

func tallies(opts ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[Tally]("tallies", opts...)
}

func branches() gormproj.Projection {
	return gormproj.Entity[Branch]("branches", gormproj.PublishState(), gormproj.On(func(e Renamed, b *Branch) { b.Name = e.Name }))
}

func holders(opts ...gormproj.Option) gormproj.Projection {
	opts = append(opts, gormproj.PublishState(), gormproj.On(func(e Moved, h *Holder) { h.Branch = e.Branch }))
	return gormproj.Entity[Holder]("holders", opts...)
}

func joinBranch() gormproj.Option {
	return gormproj.Join[Branch]("Branch", func(b Branch, h *Holder) { h.BranchName = b.Name })
}

func (w world) startWith(events []gormproj.EventType, projections ...gormproj.Projection) *testapp.App {
	w.Helper()
	return testapp.Start(w, w.database().Open(w), gormproj.Config{Events: events}, projections...)
}

func (w world) shards(events []gormproj.EventType, projections ...gormproj.Projection) (shards []*testapp.App) {
	w.Helper()
	for i := range shardCount {
		shards = append(shards, w.startWith(events, append(slices.Clip(projections), w.ingester(natsbridge.Shard(i, shardCount)))...))
	}
	return shards
}

func (w world) shardOf(key any) int {
	w.Helper()
	shard, err := natsbridge.ShardOf(key, shardCount)
	testapp.Must(w, err)
	return shard
}

func all[M any](ctx context.Context, w world, app *testapp.App) []M {
	w.Helper()
	models, err := gormproj.NewRepository[M](app.Engine).Find(ctx, gormproj.Query{})
	testapp.Must(w, err)
	return append([]M{}, models...)
}

// wantSplit checks that each shard has exactly those of the source's models whose keys are its own, and that replays agree.
func wantSplit[M any](w world, name string, source *testapp.App, shards []*testapp.App, keyOf func(M) any) {
	w.Helper()
	ctx := gormproj.AllTenants(testapp.Context(w))
	source.MustSync()
	whole := all[M](ctx, w, source)
	if len(whole) == 0 {
		w.Fatal("the source has no models")
	}
	for i, shard := range shards {
		shard.MustSync()
		own := slices.DeleteFunc(slices.Clone(whole), func(m M) bool { return w.shardOf(keyOf(m)) != i })
		testapp.Equal(w, all[M](ctx, w, shard), own)
		testapp.Must(w, shard.Rebuild(ctx, name))
		testapp.Equal(w, all[M](ctx, w, shard), own)
	}
}

func tallyKey(t Tally) any { return t.ID }

func TestAModelIsWholeInTheShardOfItsKeyAndAbsentElsewhere(t *testing.T) {
	both := gormproj.Key[Transferred]("[Source, Target]")
	for name, projections := range map[string][]gormproj.Projection{
		"another key":         {tallies(gormproj.KeyFunc(func(e Transferred) string { return e.Target }), count[Transferred](), count[Deposited]())},
		"a list of keys":      {tallies(both, count[Transferred](), count[Deposited](), gormproj.Partitions(3))},
		"a list of ids":       {tallies(count[Merged](), count[Deposited]())},
		"no id":               {tallies(gormproj.Key[Gifted]("[Source, Target]"), count[Gifted](), count[Deposited]())},
		"global":              {tallies(gormproj.Global(), count[Deposited]())},
		"in memory":           {gormproj.InMemory[Tally]("tallies", both, count[Transferred]())},
		"a chain":             {holders(gormproj.Key[Transferred]("Target"), gormproj.On(func(Transferred, *Holder) {})), tallies(count[Holder]())},
		"a chain that rekeys": {holders(), tallies(gormproj.Key[Holder]("Branch"), count[Holder]())},
		"a lookup": {branches(), tallies(gormproj.Lookup[Branch]("Branch", func(_ Moved, b *Branch, t *Tally) {
			if b != nil {
				t.N += int64(b.Name[len(b.Name)-1])
			}
		}))},
		"a group of a join": {branches(), holders(joinBranch()),
			tallies(gormproj.Key[Holder]("BranchName"), gormproj.Group(func(_ Holder, sign int64, t *Tally) { t.N += sign }))},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				source, shards := w.startWith(shardEvents, append(slices.Clip(projections), w.relay())...), w.shards(shardEvents, projections...)
				source.Append(traffic()...)
				wantSplit(w, "tallies", source, shards, tallyKey)
			})
		})
	}
}

func TestAJoinReachesAcrossShardsWhoseLogsStaySplit(t *testing.T) {
	eachDatabase(t, func(w world) {
		byID := tallies(gormproj.Key[Deposited]("Account"), count[Deposited]())
		source, shards := w.startWith(shardEvents, w.relay(), branches(), holders(joinBranch()), byID), w.shards(shardEvents, branches(), holders(joinBranch()), byID)
		source.Append(traffic()...)
		wantSplit(w, "holders", source, shards, func(h Holder) any { return h.ID })
		wantSplit(w, "branches", source, shards, func(b Branch) any { return b.ID })

		logged := map[string]int{}
		for _, shard := range shards {
			for e, err := range shard.Events(testapp.Context(w), gormproj.EventQuery{Names: []string{"bank.Deposited", "bank.Moved", "bank.Renamed"}}) {
				testapp.Must(w, err)
				logged[fmt.Sprintf("%T", e.Event)]++
			}
		}
		testapp.Equal(w, logged, map[string]int{"bridge_test.Deposited": 24, "bridge_test.Moved": 24, "bridge_test.Renamed": 24 * shardCount})
	})
}

func TestATenantsModelIsInTheShardOfItsOwnKey(t *testing.T) {
	type Tenanted struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
		N      int
	}
	projection := gormproj.Entity[Tenanted]("tenanted", gormproj.Key[Transferred]("[Source, Target]"), gormproj.On(func(_ Transferred, m *Tenanted) { m.N++ }))
	eachDatabase(t, func(w world) {
		source, shards := w.startWith(shardEvents, w.relay(), projection), w.shards(shardEvents, projection)
		for _, tenant := range []string{"acme", "globex"} {
			testapp.Must(w, gormproj.Append(source.DB.WithContext(gormproj.WithTenant(w.Context(), tenant)), traffic()...))
		}
		wantSplit(w, "tenanted", source, shards, func(m Tenanted) any { return m.ID })
	})
}

func TestACompositeKeysShardFollowsTheModelsOrderOfFields(t *testing.T) {
	type (
		Paired struct {
			Right string `gorm:"primaryKey"`
			Left  string `gorm:"primaryKey"`
		}
		Pair struct {
			Left  string `gorm:"primaryKey"`
			Right string `gorm:"primaryKey"`
		}
	)
	events := []gormproj.EventType{gormproj.Event[Paired]("paired")}
	pairs := gormproj.Entity[Pair]("pairs", gormproj.On(func(Paired, *Pair) {}))
	eachDatabase(t, func(w world) {
		source, shards := w.startWith(events, w.relay(), pairs), w.shards(events, pairs)
		for i := range 8 {
			source.Append(Paired{fmt.Sprint(i), "x"})
		}
		wantSplit(w, "pairs", source, shards, func(p Pair) any { return p })
	})
}

var upcastEvents = []gormproj.EventType{
	gormproj.Event[Received]("bank.Received", gormproj.Upcast("bank.Transferred", func(e Transferred) Received { return Received{e.Target} })),
}

func TestAnUpcastMayMoveAnEventToAnotherShard(t *testing.T) {
	eachDatabase(t, func(w world) {
		d, received := w.database(), tallies(count[Received]())
		testapp.New(w, d.Open(w), gormproj.Config{Events: shardEvents}).Append(traffic()...)
		source := testapp.Start(w, d.Open(w), gormproj.Config{Events: upcastEvents}, w.relay(), received)
		wantSplit(w, "tallies", source, w.shards(upcastEvents, received), tallyKey)
	})
}

func TestAnEventThatMovesAfterTheSplitHaltsItsProjection(t *testing.T) {
	renamed := []gormproj.EventType{gormproj.Event[Received]("bank.Received", gormproj.FormerName("bank.Transferred"))}
	eachDatabase(t, func(w world) {
		source, d := w.startWith(shardEvents, w.relay()), w.database()
		source.Deliver(traffic()...)
		w.start(d, w.ingester(natsbridge.Shard(0, shardCount))).MustSync()
		for _, events := range [][]gormproj.EventType{upcastEvents, renamed} {
			reader := testapp.Start(w, d.Open(w), gormproj.Config{Events: events}, tallies(count[Received]()))
			testapp.Mentions(w, reader.Sync(testapp.Context(w), "tallies"), "bank.Transferred", "only its shard", "new databases")
			reader.MustStop()
		}
	})
}

func TestAnIngesterServesTheProjectionsOfAnotherProcess(t *testing.T) {
	eachDatabase(t, func(w world) {
		projection := gormproj.InMemory[Tally]("tallies", gormproj.Key[Transferred]("[Source, Target]"), count[Transferred]())
		source := w.startWith(shardEvents, w.relay(), projection)
		source.Deliver(Deposited{Account: "a-1"})
		var ingesters, shards []*testapp.App
		for i := range shardCount {
			d := w.database()
			ingesters = append(ingesters, w.start(d, w.ingester(natsbridge.Shard(i, shardCount)))) // which has no type for a transfer
			ingesters[i].MustSync()
			shards = append(shards, testapp.Start(w, d.Open(w), gormproj.Config{Events: shardEvents}, projection))
		}
		source.Deliver(traffic()...)
		for _, ingester := range ingesters {
			ingester.MustSync()
		}
		wantSplit(w, "tallies", source, shards, tallyKey)
	})
}

func TestAProjectionThatNeedsEventsOfOtherShardsIsRefusedOnceTheyAreSplit(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, d := w.startWith(shardEvents, w.relay()), w.database()
		source.Deliver(traffic()...)
		w.start(d, w.ingester(natsbridge.Shard(0, shardCount))).MustSync()
		start := func(projections ...gormproj.Projection) error {
			return testapp.New(w, d.Open(w), gormproj.Config{Events: shardEvents}, projections...).Start(testapp.Context(w))
		}
		testapp.Mentions(w, start(tallies(gormproj.Key[Transferred]("[Source, Target]"), count[Transferred]())), `"tallies"`, "bank.Transferred", "without Shard")
		testapp.Mentions(w, start(tallies(count[Merged]())), `"tallies"`, "bank.Merged")
		testapp.Mentions(w, start(tallies(gormproj.Global(), count[Deposited]())), `"tallies"`, "bank.Deposited")
		testapp.Mentions(w, start(branches(), holders(joinBranch())), `"holders"`, "bank.Renamed")
		testapp.Must(w, start(holders(), tallies(count[Holder](), gormproj.Key[Gifted]("Target"), count[Gifted]())))
	})
}

func TestASideEffectRunsInOneShard(t *testing.T) {
	eachDatabase(t, func(w world) {
		effects := func(seen *witness[string]) []gormproj.Projection {
			note := func(where string) func(any, gormproj.Delivery) {
				return func(_ any, d gormproj.Delivery) { seen.add(where + " " + d.EventID) }
			}
			beside, alone := note("beside a model"), note("alone")
			return []gormproj.Projection{
				branches(), holders(joinBranch()),
				tallies(gormproj.Key[Transferred]("[Target, Source]"), gormproj.Key[Gifted]("[Source, Target]"), gormproj.Partitions(2),
					count[Transferred](), count[Merged](), count[Gifted](),
					gormproj.Listen(func(e Transferred, d gormproj.Delivery) { beside(e, d) }),
					gormproj.Listen(func(e Gifted, d gormproj.Delivery) { beside(e, d) })),
				gormproj.Effects("mail", gormproj.Key[Gifted]("Target"), gormproj.Listen(alone),
					gormproj.Listen(func(b Branch, d gormproj.Delivery) { seen.add(b.ID + " " + d.EventID) }),
					gormproj.Listen(func(h Holder, d gormproj.Delivery) { seen.add(h.ID + " " + d.EventID) })),
			}
		}
		var once, sharded witness[string]
		source, shards := w.startWith(shardEvents, append(effects(&once), w.relay())...), w.shards(shardEvents, effects(&sharded)...)
		source.Deliver(traffic()...)
		for _, shard := range shards {
			shard.MustSync()
		}
		testapp.Equal(w, slices.Sorted(slices.Values(sharded.all())), slices.Sorted(slices.Values(once.all())))
	})
}

func TestEveryShardKeepsItsOwnEventsAndModelsThatNoAggregateFeeds(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, shards := w.startWith(shardEvents, w.relay()), w.shards(shardEvents, tallies(gormproj.Key[Audited]("By"), count[Audited]()), accounts())
		source.Deliver(Audited{"ann"})
		for _, shard := range shards {
			shard.Deliver(Deposited{Account: "local"})
			testapp.Want(shard, "ann", Tally{"ann", 1})
			testapp.Want(shard, "local", Account{ID: "local", Count: 1})
		}
	})
}

func TestLatestAndHistoryKnowOnlyTheShardsOwnModels(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, shards := w.startWith(shardEvents, w.relay()), w.shards(shardEvents, tallies(count[Merged]()))
		source.Deliver(Merged{[]string{"a-1", "a-2"}})
		for i, shard := range shards {
			ctx, repository := testapp.Context(w), gormproj.NewRepository[Tally](shard.Engine)
			testapp.Must(w, shard.Pause(ctx, "tallies"))
			source.Deliver(Merged{[]string{"a-1", "a-2"}})
			shard.MustSync("in")
			for _, key := range []string{"a-1", "a-2"} {
				latest, err := repository.Latest(ctx, key)
				changes := 0
				for _, err := range repository.History(ctx, key) {
					testapp.Must(w, err)
					changes++
				}
				want := 0
				if w.shardOf(key) == i {
					want = 2 + i
				}
				testapp.Equal(w, []any{errors.Is(err, gormproj.ErrNotFound), int(latest.N), changes}, []any{want == 0, want, want})
			}
		}
	})
}

func TestAParkedModelOfAnotherShardHoldsNothingElseBack(t *testing.T) {
	eachDatabase(t, func(w world) {
		var fixed witness[bool]
		fragile := gormproj.Entity[Branch]("branches", gormproj.PublishState(), gormproj.OnError(gormproj.Park), gormproj.Listen(func(e Renamed, b *Branch) error {
			if b.Name = e.Name; e.Name == "bad" && len(fixed.all()) == 0 {
				return errors.New("a bad name")
			}
			return nil
		}))
		source, shards := w.startWith(shardEvents, w.relay()), w.shards(shardEvents, fragile, holders(joinBranch()))
		source.Deliver(Renamed{"b-1", "good"}, Renamed{"b-1", "bad"}, Moved{"a-1", "b-1"}, Moved{"a-2", "b-1"})
		ctx := testapp.Context(w)
		for _, key := range []string{"a-1", "a-2"} {
			shard := shards[w.shardOf(key)]
			shard.MustSync()
			testapp.Want(shard, key, Holder{key, "b-1", "good"})
		}
		fixed.add(true)
		for _, key := range []string{"a-1", "a-2"} {
			shard := shards[w.shardOf(key)]
			for _, name := range []string{"branches", "holders"} {
				_, err := shard.RetryAll(ctx, name, gormproj.DeadLetterQuery{}, nil)
				testapp.Must(w, err)
			}
			shard.MustSync()
			testapp.Want(shard, key, Holder{key, "b-1", "bad"})
		}
	})
}
