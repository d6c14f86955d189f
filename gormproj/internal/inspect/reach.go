package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/shard"
)

// Nothing records which models an event has reached. Its own keys follow from the event, and those further
// down a chain from the states that it gave the upstreams' models, which a replay of those keys gives again.

// replayBudget bounds all those replays together.
const replayBudget = 3 * time.Second

// reach is where an event has gone in one projection.
type reach struct {
	plan  *plan.Plan
	event *eventlog.Event
	// routes are those of the listeners that were offered the event, or a state that it caused.
	routes []*plan.Route
	keys   []string
	// refilled are those of them that only a relation has asked for.
	refilled []string
	// mirrored is set if a mirror's upstream has changed.
	mirrored bool
	// joined are the upstreams' states that have changed what a join takes. Which models joined them then is not known.
	joined []joinedState
	// partial is set if there may be other keys.
	partial bool

	// states are those that it has published, or else statesUnknown is set.
	states                  []fold.State
	replayed, statesUnknown bool
}

type joinedState struct {
	join *plan.Join
	key  string
}

// reachOf takes the registered projections, upstreams first, and a decoded event.
func reachOf(ctx context.Context, all []*projection.Projection, e *eventlog.Event) map[*plan.Plan]*reach {
	ctx, cancel := context.WithTimeout(ctx, replayBudget)
	defer cancel()
	reached := map[*plan.Plan]*reach{}
	for _, p := range all {
		r := &reach{plan: p.Plan, event: e}
		reached[p.Plan] = r
		if p.Plan.Reach[e.Type] == nil {
			continue
		}
		if route := p.Plan.Events[e.Type]; route != nil {
			r.offer(route, e.Value)
		}
		for _, upstream := range p.Plan.Chain.Upstreams() {
			r.follow(reached[upstream])
		}
		feeds := slices.ContainsFunc(all, func(other *projection.Projection) bool {
			return other != p && slices.Contains(other.Plan.Chain, p.Plan)
		})
		if feeds {
			r.replay(ctx, p)
		}
	}
	// These replays only shorten a list, so they get the time that is left.
	for _, p := range all {
		if r := reached[p.Plan]; p.Plan.IsView() && len(r.keys) > 0 {
			r.replay(ctx, p)
			r.dropUntouched()
		}
	}
	return reached
}

// add keeps the first keys that are this shard's.
func (r *reach) add(modelKeys ...string) {
	placement := r.event.Placement
	divided := placement != 0 && placement.Reach() != shard.OnlyHere && !r.plan.Chain.KeepsAllKeys(r.plan)
	for _, key := range modelKeys {
		switch {
		case slices.Contains(r.keys, key) || divided && !placement.Shard().Has(r.plan.WithoutTenant(key)):
		case len(r.keys) == mostLinks:
			r.partial = true
		default:
			r.keys = append(r.keys, key)
		}
	}
}

func (r *reach) offer(route *plan.Route, value any) {
	r.routes = append(r.routes, route)
	if route.Folds {
		r.add(keysOf(route, value, r.event)...)
	}
}

// follow takes the event on from an upstream, as the chain's relations do.
func (r *reach) follow(from *reach) {
	of, upstream := r.plan, from.plan
	if of.States[upstream] == nil && of.TallyOf(upstream) == nil && !of.RefillsFrom(upstream) && of.Mirrored != upstream {
		return
	}
	r.partial = r.partial || from.partial || from.statesUnknown || len(from.joined) > 0
	for _, s := range from.states {
		if route := of.States[upstream]; route != nil {
			r.offer(route, s.Value)
		}
		if s.Deleted {
			s.Value = nil
		}
		if !deep.Equal(s.Former, s.Value) {
			r.followChange(upstream, s)
		}
	}
}

func (r *reach) followChange(upstream *plan.Plan, s fold.State) {
	of := r.plan
	var related []string
	if of.IsFrom(upstream) {
		related = append(related, s.Key)
	}
	for _, model := range []any{s.Former, s.Value} {
		related = slices.Concat(related, groupsOf(of, upstream, model, r.event), ownersOf(of, upstream, model, r.event))
	}
	for _, join := range of.Joins {
		if join.Source == upstream && !deep.Equal(join.View(s.Former), join.View(s.Value)) {
			r.joined = append(r.joined, joinedState{join, s.Key})
		}
	}
	known := len(r.keys)
	r.add(related...)
	r.refilled, r.mirrored = append(r.refilled, r.keys[known:]...), r.mirrored || of.Mirrored == upstream
}

// related reports whether a relation or a mirror had work.
func (r *reach) related() bool { return len(r.refilled)+len(r.joined) > 0 || r.mirrored }

// dropUntouched removes the keys whose refill came to nothing, as they have no model, or their collection did not take the member.
func (r *reach) dropUntouched() {
	untouched := func(key string) bool {
		return !r.statesUnknown && slices.Contains(r.refilled, key) && !slices.ContainsFunc(r.states, func(s fold.State) bool { return s.Key == key })
	}
	r.keys = slices.DeleteFunc(r.keys, untouched)
	r.refilled = slices.DeleteFunc(slices.Clone(r.refilled), untouched)
}

// replay finds the states that the event gave the keys, unless it has.
func (r *reach) replay(ctx context.Context, p *projection.Projection) {
	if r.replayed || len(r.keys) == 0 {
		return
	}
	r.replayed = true
	compacted, err := compactedPast(ctx, p, r.event.Position-1)
	liveOnly := r.event.Kind == eventlog.Published || r.plan.Chain.Any((*listener.Listener).FoldsLiveOnly)
	impossible := err != nil || read.CheckFoldable(r.plan) != nil
	r.statesUnknown = impossible || compacted || liveOnly
	if impossible || compacted && !p.Tracks() {
		return
	}
	replay := read.NewKey(ctx, p, p.Env.DB.DB, r.keys[0])
	for _, key := range r.keys[1:] {
		replay.Add(r.plan, key)
	}
	latest := map[string]any{}
	replay.OnState = func(s fold.State) (bool, error) {
		s.Former, latest[s.Key] = latest[s.Key], s.Value
		if s.Deleted {
			delete(latest, s.Key)
		}
		if s.Event.Position == r.event.Position {
			r.states = append(r.states, s)
		}
		return true, nil
	}
	if err := replay.History(r.event.Position); err != nil {
		r.statesUnknown = true
	}
}
