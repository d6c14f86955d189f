package bridge_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type standing struct {
	Projection, Standing string
	Models, Joined       []struct{ Key string }
}

// standings returns what each projection has done with each of the database's events, by the event's id.
func (w world) standings(app *testapp.App) map[string][]standing {
	w.Helper()
	app.MustSync()
	all := map[string][]standing{}
	for e, err := range app.Events(testapp.Context(w), gormproj.EventQuery{}) {
		testapp.Must(w, err)
		var out strings.Builder
		cli := admin.CLI{Engine: func() (*gormproj.Engine, error) { return app.Engine, nil }, Stdout: &out, Stderr: &out}
		if code := cli.Run(testapp.Context(w), []string{"events", "-id", e.ID, "-json"}); code != 0 {
			w.Fatal(&out)
		}
		var page struct{ Standings []standing }
		testapp.Must(w, json.Unmarshal([]byte(out.String()), &page))
		all[e.ID] = page.Standings
	}
	return all
}

// workOf lists what the standings say was applied. Each of the listed models must pass the test.
func (w world) workOf(byEvent map[string][]standing, isHere func(key string) bool) (work []string) {
	w.Helper()
	for id, standings := range byEvent {
		for _, s := range standings {
			if s.Standing != "applied" || s.Projection == "out" {
				continue
			}
			if len(s.Models)+len(s.Joined) == 0 {
				work = append(work, fmt.Sprintf("%s ran in %s", id, s.Projection))
			}
			for _, model := range s.Models {
				work = append(work, fmt.Sprintf("%s reached %s %s", id, s.Projection, model.Key))
				if !isHere(model.Key) {
					w.Errorf("%s lists another shard's model %s", s.Projection, model.Key)
				}
			}
		}
	}
	return work
}

func TestTheShardsStandingsAddUpToThoseOfOneDatabase(t *testing.T) {
	type Sign struct{ ID, Name string }
	type Roster struct {
		ID      string
		Holders int
	}
	for name, projections := range map[string][]gormproj.Projection{
		"a list of keys": {tallies(gormproj.Key[Transferred]("[Source, Target]"), count[Transferred](), count[Merged]())},
		"side effects": {branches(), holders(joinBranch()), tallies(count[Merged]()),
			gormproj.Effects("mail", gormproj.Key[Gifted]("Target"),
				gormproj.Listen(func(Merged) {}), gormproj.Listen(func(Gifted) {}), gormproj.Listen(func(Branch) {}))},
		"a chain that rekeys": {holders(), tallies(gormproj.Key[Holder]("Branch"), count[Holder]())},
		"a group":             {holders(), tallies(gormproj.Key[Holder]("Branch"), gormproj.Group(func(_ Holder, sign int64, t *Tally) { t.N += sign }))},
		"views": {branches(), holders(),
			gormproj.Entity[Sign]("signs", gormproj.From(func(b Branch, s *Sign) { s.Name = b.Name })),
			gormproj.Entity[Roster]("rosters", gormproj.From(func(Branch, *Roster) {}),
				gormproj.Collect("Branch", gormproj.Query{}, func(all []Holder, r *Roster) { r.Holders = len(all) }))},
	} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(w world) {
				source, shards := w.startWith(shardEvents, append(slices.Clip(projections), w.relay())...), w.shards(shardEvents, projections...)
				source.Append(traffic()[:60]...)
				whole := w.workOf(w.standings(source), func(string) bool { return true })
				var split []string
				for i, shard := range shards {
					split = append(split, w.workOf(w.standings(shard), func(key string) bool { return w.shardOf(key) == i })...)
				}
				testapp.Equal(w, slices.Sorted(slices.Values(split)), slices.Sorted(slices.Values(whole)))
			})
		})
	}
}

func TestAStandingFollowsAnotherShardsEventThroughAJoin(t *testing.T) {
	eachDatabase(t, func(w world) {
		source, shards := w.startWith(shardEvents, w.relay()), w.shards(shardEvents, branches(), holders(joinBranch()))
		source.Deliver(Renamed{"b-1", "north"})
		for i, shard := range shards {
			want := "[{branches other-shard [] []} {holders applied [] [{b-1}]}]"
			if w.shardOf("b-1") == i {
				want = "[{branches applied [{b-1}] []} {holders applied [] [{b-1}]}]"
			}
			for _, standings := range w.standings(shard) {
				testapp.Equal(w, fmt.Sprint(standings), want)
			}
		}
	})
}
