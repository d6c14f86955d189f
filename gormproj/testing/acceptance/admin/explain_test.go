package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestATotalIsTracedToItsMembersAndWhatTheyJoin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app, h := startRegions(t, d.Open(t))
		app.Deliver(assigned{"a2", 2})

		north := get[explanation](t, h, "model", "projection", "regions", "key", "north")
		testapp.Equal(t, fmt.Sprintf("%s %v %d %t %v", north.Model, north.Sets, north.Earlier, north.Compared, north.Drift), `{"ID":"north","Accounts":23,"Balance":298} [{totals accounts }] 24 true <nil>`)
		members := get[tableAnswer](t, h, "members", "projection", "regions", "key", "north", "offset", 7, "limit", 3)
		testapp.Equal(t, fmt.Sprintf("%d %v %s", members.Total, members.labels(), members.Models[0].Values["Balance"]), "23 [a9 a10 a11] 9")

		testapp.Equal(t, get[explanation](t, h, "stored", "projection", "accounts", "key", "a2").Links,
			[]ref{{"joins", "districts", "2"}, {"is counted in", "regions", "south"}, {"is collected by", "podiums", "2"}})
		testapp.Equal(t, get[tableAnswer](t, h, "members", "projection", "districts", "key", 2).labels(), []string{"a2", "a25"})
		testapp.Equal(t, get[explanation](t, h, "stored", "projection", "podiums", "key", 2).Links, []ref{{"is made from", "districts", "2"}})
		testapp.Equal(t, get[tableAnswer](t, h, "members", "projection", "podiums", "key", 2).labels(), []string{"a25", "a2"})

		testapp.Equal(t, get[tableAnswer](t, h, "members", "projection", "regions", "key", "west").Total, 0)
		wantFailure(t, h, http.MethodGet, "members?projection=regions&key=north&set=1", http.StatusBadRequest, "1 sets")
	})
}

func TestAHistoryIsPagedBothWays(t *testing.T) {
	b := startBank(t, dbtest.SQLite(t).Open(t), gormproj.Park)
	b.Deliver(slices.Repeat([]any{paid{"a", 1, ""}, paid{"b", 1, ""}}, 60)...)
	for query, want := range map[string]string{"": "35 71-119 0", "before=71": "10 21-69 25", "before=21": "0 1-19 50", "after=19": "10 21-69 25", "after=99": "50 101-119 0"} {
		page := callAPI[explanation](t, inspectable(b.App), http.MethodGet, "model?projection=balances&key=a&"+query, http.StatusOK)
		testapp.Equal(t, fmt.Sprintf("%d %d-%d %d", page.Earlier, page.History[0].Position, page.History[len(page.History)-1].Position, page.Later), want)
	}
}

func TestARowThatDiffersFromItsHistoryIsPointedOut(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app, h := startRegions(t, d.Open(t))
		for _, edit := range []string{"UPDATE accounts SET balance = 99 WHERE id = 'a1'", "DELETE FROM accounts WHERE id = 'a2'", "INSERT INTO accounts VALUES ('stray', NULL, '', 0)"} {
			testapp.Must(t, app.DB.Exec(edit).Error)
		}
		driftOf := func(key string) string {
			if found := get[explanation](t, h, "model", "projection", "accounts", "key", key); found.Drift != nil {
				return fmt.Sprintf("%s", found.Drift.Fields[0])
			}
			return ""
		}
		testapp.Equal(t, driftOf("a1"), "{Balance 99 1}")
		testapp.Equal(t, []bool{driftOf("a2") != "", driftOf("stray") != "", driftOf("a3") != "", driftOf("none") != ""}, []bool{true, true, false, false})
		wantCommand(t, commandLine(app), 0, "model accounts a1", "Balance is 99, but its history gives 1", "edited by hand")
		mustPost(t, h, "rebuild-key?projection=accounts&key=a1")
		testapp.Equal(t, driftOf("a1"), "")
	})
}

func TestARowThatOnlyLacksHeldBackEventsDoesNotDiffer(t *testing.T) {
	for name, policy := range map[string]gormproj.Policy{"park": gormproj.Park, "skip": gormproj.Skip} {
		t.Run(name, func(t *testing.T) {
			b := startBank(t, dbtest.SQLite(t).Open(t), policy)
			b.Deliver(paid{"failed", 1, ""}, paid{"failed", 2, "bad"}, paid{"failed", 4, ""}, paid{"behind", 1, ""})
			testapp.Must(t, b.Pause(testapp.Context(t), "balances"))
			b.Append(paid{"behind", 1, ""})
			for _, query := range []string{"balances&key=failed", "balances&key=behind", "peaks&key=failed", "peaks&key=behind"} {
				found := callAPI[explanation](t, inspectable(b.App), http.MethodGet, "model?projection="+query, http.StatusOK)
				testapp.Equal(t, fmt.Sprint(query, " ", found.Compared, found.Drift), query+" true <nil>")
			}
			verdict := map[gormproj.Policy]string{gormproj.Park: "parked", gormproj.Skip: "skipped"}[policy]
			testapp.Equal(t, reachOf(t, inspectable(b.App), 2)["balances"], verdict+" failed")
		})
	}
}

func TestEachPartitionAnswersForItsOwnKeys(t *testing.T) {
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{Attempts: 1}, gormproj.Entity[balance]("balances", gormproj.Partitions(4),
		gormproj.On(func(e paid, b *balance) {
			if b.Total += e.Amount; e.Memo != "" {
				panic(e.Memo)
			}
		})))
	h := inspectable(app)
	app.Append(paid{"a", 1, ""}, paid{"a", 1, "bad"}, paid{"b", 1, ""})
	testapp.Until(t, "one partition has halted, and another gone on", func() bool {
		return app.StatusOf("balances").State == gormproj.StateHalted && reachOf(t, h, 3)["balances"] == "applied b"
	})
	testapp.Equal(t, reachOf(t, h, 2)["balances"], "waiting a")
	for _, key := range []string{"a", "b"} {
		found := get[explanation](t, h, "model", "projection", "balances", "key", key)
		testapp.Equal(t, []bool{found.Compared, found.Drift == nil, found.History[0].Pending}, []bool{true, true, false})
	}
}

func TestAnEventLeadsToTheModelsThatItReached(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app, h := startRegions(t, d.Open(t))
		app.Deliver(transferred{"a25", "a1", 1}, assigned{"a24", 2}, paid{"a3", 0, ""}, described{2, "east"})
		for position, want := range map[int64]map[string]string{
			53: {"accounts": "applied a25 a1", "regions": "applied south north", "podiums": "unreached"},
			54: {"accounts": "applied a24", "regions": "applied north south", "podiums": "applied 1 2"},
			55: {"accounts": "applied a3", "regions": "unreached", "podiums": "unreached"},
			56: {"districts": "applied 2", "accounts": "applied via districts 2", "regions": "passed …", "podiums": "passed …"},
		} {
			testapp.Equal(t, reachOf(t, h, position), want)
		}
	})
}

func TestAStandingSaysWhatReallyHappened(t *testing.T) {
	type memo balance
	db, ignore := dbtest.SQLite(t).Open(t), func(paid) {}
	earlier := testapp.Start(t, db, gormproj.Config{}, gormproj.Effects("elsewhere", gormproj.Listen(ignore)))
	earlier.Deliver(paid{"a", 1, "m"})
	app := testapp.Start(t, db, gormproj.Config{},
		gormproj.Effects("all", gormproj.Listen(ignore)),
		gormproj.Effects("live", gormproj.Listen(ignore, gormproj.IgnoreOnRebuild())),
		gormproj.Effects("fresh", gormproj.Listen(ignore, gormproj.IgnoreOnReplay())),
		gormproj.Entity[memo]("memos", gormproj.Key[paid](`Memo == "" ? nil : Memo`), gormproj.On(func(paid, *memo) {})))
	testapp.Must(t, gormproj.Import(app.DB, gormproj.Record{ID: "old", Time: time.Now(), Event: paid{"a", 1, "m"}}))
	app.Deliver(paid{"a", 1, ""})
	earlier.MustSync()
	for position, want := range map[int64]map[string]string{
		1: {"elsewhere": "passed", "all": "predates", "live": "predates", "fresh": "predates", "memos": "applied m"},
		2: {"elsewhere": "passed", "all": "applied", "live": "not-live", "fresh": "not-live", "memos": "applied m"},
		3: {"elsewhere": "passed", "all": "applied", "live": "applied", "fresh": "live-only", "memos": "no-key"},
	} {
		testapp.Equal(t, reachOf(t, inspectable(app), position), want)
	}
}

func TestTheLogIsPagedBothWaysAndSaysWhatItSearched(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		app, h := startRegions(t, d.Open(t))
		app.Append(slices.Repeat([]any{paid{"a1", 1, ""}}, 1000)...)
		testapp.Must(t, gormproj.Publish(app.DB, paid{"a2", 1, ""}))
		app.Deliver(transferred{"a1", "a2", 1})
		type page struct {
			eventsAnswer
			Previous  int64
			Aggregate string
			Models    []ref
		}
		for query, want := range map[string]string{
			"before=9999&limit=2":                     "1052 [1052 1054] 0",
			"before=1,052&limit=2":                    "1050 [1050 1051] 1051",
			"before=3":                                "0 [1 2] 2",
			"after=2&limit=2":                         "3 [3 4] 4",
			"aggregate=a2+&before=9999":               "0 [5 6] 0",
			"aggregate=a2&before=9999&published=true": "0 [5 6 1053] 0",
			"position=+1,053":                         "0 [1053] 0",
		} {
			found := callAPI[page](t, h, http.MethodGet, "events?"+query, http.StatusOK)
			testapp.Equal(t, fmt.Sprint(query, ": ", found.Previous, found.positions(), found.Next), query+": "+want)
		}
		found := get[page](t, h, "events", "aggregate", "a2 ")
		testapp.Equal(t, fmt.Sprint(found.Aggregate, found.Models), "a2[{ accounts a2}]")
		wantFailure(t, h, http.MethodGet, "events?position=9999", http.StatusNotFound, "position 9999")
	})
}

func TestATenantSeesOnlyItsModelsMembersAndLinks(t *testing.T) {
	type (
		wallet struct {
			ID       string `gorm:"primaryKey"`
			Tenant   string `gorm:"primaryKey" proj:"tenant"`
			District int64
		}
		census struct {
			ID      string
			Wallets int64
		}
	)
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{},
			gormproj.Entity[district]("districts", gormproj.Shared(), gormproj.PublishState(), gormproj.On(func(e described, d *district) { d.Region = e.Region })),
			gormproj.Entity[wallet]("wallets", gormproj.PublishState(),
				gormproj.On(func(e assigned, w *wallet) { w.District = e.District }), gormproj.Join[district]("District", func(district, *wallet) {})),
			gormproj.Entity[census]("census", gormproj.Shared(), gormproj.Global(), gormproj.Group(func(_ wallet, sign int64, c *census) { c.Wallets += sign })))
		app.Append(described{1, "north"})
		for _, tenant := range []string{"own", "other"} {
			testapp.Must(t, gormproj.Append(app.DB.WithContext(gormproj.WithTenant(t.Context(), tenant)), assigned{"w", 1}, assigned{tenant + "-w", 1}))
		}
		app.MustSync()
		own, all := scoped(inspectable(app), asOwn), scoped(inspectable(app), gormproj.AllTenants)

		testapp.Equal(t, pageBothWays(t, own, "projection", "wallets"), []string{"own-w", "w"})
		testapp.Equal(t, pageBothWays(t, all, "projection", "wallets"), []string{"other, other-w", "own, own-w", "other, w", "own, w"})
		for _, owner := range []string{"districts&key=1", "census&key=census"} {
			members := callAPI[tableAnswer](t, own, http.MethodGet, "members?projection="+owner, http.StatusOK)
			testapp.Equal(t, fmt.Sprint(members.Total, members.labels()), "2 [w own-w]")
			testapp.Equal(t, callAPI[tableAnswer](t, all, http.MethodGet, "members?projection="+owner, http.StatusOK).Total, 4)
		}
		for typed, want := range map[string]string{"w": `["own","w"]`, `["own","w"]`: `["own","w"]`, `["other","w"]`: `["own","[\"other\",\"w\"]"]`, "other,w": `["own","other,w"]`} {
			testapp.Equal(t, get[explanation](t, own, "model", "projection", "wallets", "key", typed).Key, want)
		}
		for _, query := range []string{"model?projection=census&key=census", "events?aggregate=w", "events?before=99", "events?position=2"} {
			testapp.Equal(t, strings.Contains(fmt.Sprint(callAPI[any](t, own, http.MethodGet, query, http.StatusOK)), "other"), false)
		}
		wantFailure(t, own, http.MethodGet, "events?position=4", http.StatusNotFound, "not found")
		wantFailure(t, all, http.MethodGet, "model?projection=wallets&key=w", http.StatusBadRequest, "per tenant", "Tenant,ID")

		testapp.Must(t, app.DB.Exec("UPDATE wallets SET district = 7").Error)
		mustPost(t, own, "rebuild-key?projection=wallets&key=w")
		testapp.Equal(t, get[explanation](t, own, "model", "projection", "wallets", "key", "w").Drift == nil, true)
		testapp.Equal(t, get[explanation](t, all, "model", "projection", "wallets", "key", "other,w").Drift == nil, false)
		testapp.Equal(t, slices.Contains(overviewOf(t, own, "wallets").Actions, "verify"), false)
	})
}

func TestModelsCanBeBrowsedDuringARebuildInPlace(t *testing.T) {
	replaying, release := make(chan struct{}, 1), make(chan struct{})
	app := testapp.Start(t, dbtest.Postgres(t).Open(t), gormproj.Config{BatchSize: 1}, gormproj.Entity[balance]("balances",
		gormproj.OnReset(func(context.Context, *gorm.DB) error { return nil }),
		gormproj.Listen(func(ctx context.Context, _ *gorm.DB, e paid, d gormproj.Delivery, b *balance) {
			if b.Total += e.Amount; d.Replay && d.Position == 2 {
				replaying <- struct{}{}
				select {
				case <-release:
				case <-ctx.Done():
				}
			}
		})))
	app.Deliver(paid{"a", 1, ""}, paid{"b", 1, ""})
	h, rebuilt := inspectable(app), make(chan error)
	go func() { rebuilt <- app.Rebuild(testapp.Context(t), "balances") }()
	testapp.Receive(t, replaying)

	testapp.Equal(t, slices.Contains(get[tableAnswer](t, h, "models", "projection", "balances").labels(), "b"), false)
	testapp.Equal(t, reachOf(t, h, 2)["balances"], "waiting b")
	found := get[explanation](t, h, "model", "projection", "balances", "key", "b")
	testapp.Equal(t, []bool{found.Compared, strings.Contains(found.HistoryError, "*gorm.DB")}, []bool{false, true})
	testapp.Equal(t, overviewOf(t, h, "balances").Actions, []string{"pause", "resume", "rebuild", "retry", "retry-all", "discard"})
	close(release)
	testapp.Must(t, testapp.Receive(t, rebuilt))
	testapp.Equal(t, get[tableAnswer](t, h, "models", "projection", "balances").labels(), []string{"a", "b"})
}

func TestADifferenceInAChainWithDeadLettersIsNotBlamedOnAnEdit(t *testing.T) {
	dbtest.Sample(t, func(t *testing.T, d dbtest.Database) {
		b := startBank(t, d.Open(t), gormproj.Park)
		b.Deliver(paid{"a", 1, ""})
		testapp.Must(t, b.DB.Exec("DELETE FROM peaks_json").Error)
		wantCommand(t, commandLine(b.App), 0, "model peaks a", "edited by hand")
		b.Deliver(paid{"b", 1, "bad"})
		wantCommand(t, commandLine(b.App), 0, "model peaks a", "Its chain has dead letters")
	})
}
