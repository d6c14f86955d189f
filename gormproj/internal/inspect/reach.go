package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/workset"
)

// Nothing records which models an event has reached. Its own keys follow from the event, and those further
// down a chain from the states that it gave the upstreams' models, which a replay of those keys gives again.

// replayBudget bounds all those replays together.
const replayBudget = 3 * time.Second

// reach is where an event has gone in one projection.
type reach struct {
	projection *projection.Projection
	plan       *plan.Plan
	event      *eventlog.Event
	// everyShard is set if it stands for a downstream's copy, which has other shards' models too.
	everyShard bool

	chain.Trace
	keys []string
	// refilled are those of them that only a relation has asked for.
	refilled []string
	// mirrored is set if a mirror's upstream has changed.
	mirrored bool
	// partial is set if there may be other keys. Those that a join has reached are never known.
	partial bool

	// states are those that it has published, or else statesUnknown is set.
	states                  []fold.State
	replayed, statesUnknown bool
}

// tracer follows one decoded event down the chains.
type tracer struct {
	all     []*projection.Projection
	event   *eventlog.Event
	reached map[tracedCopy]*reach
}

type tracedCopy struct {
	of         *plan.Plan
	everyShard bool
}

// reachOf takes the registered projections, and a decoded event.
func reachOf(ctx context.Context, all []*projection.Projection, e *eventlog.Event) map[*plan.Plan]*reach {
	ctx, cancel := context.WithTimeout(ctx, replayBudget)
	defer cancel()
	t, reached := tracer{all, e, map[tracedCopy]*reach{}}, map[*plan.Plan]*reach{}
	for _, p := range all {
		reached[p.Plan] = t.reachIn(ctx, tracedCopy{of: p.Plan})
	}
	// These replays only shorten a list, so they get the time that is left.
	for _, p := range all {
		if r := reached[p.Plan]; p.Plan.IsView() {
			r.replay(ctx)
			r.dropUntouched()
		}
	}
	return reached
}

func (t tracer) reachIn(ctx context.Context, in tracedCopy) *reach {
	if known := t.reached[in]; known != nil {
		return known
	}
	of := in.of
	p := t.all[slices.IndexFunc(t.all, func(p *projection.Projection) bool { return p.Plan == of })]
	r := &reach{projection: p, plan: of, event: t.event, everyShard: in.everyShard}
	t.reached[in] = r
	if of.Reach[t.event.Type] == nil {
		return r
	}
	var published []fold.State
	for _, upstream := range of.Chain.Upstreams() {
		if of.States[upstream] == nil && of.TallyOf(upstream) == nil && !of.RefillsFrom(upstream) && of.Mirrored != upstream {
			continue
		}
		from := t.reachIn(ctx, tracedCopy{upstream, in.everyShard || t.event.Placement != 0 && of.Chain.KeepsAllKeys(upstream)})
		from.replay(ctx)
		published = append(published, from.states...)
		r.partial = r.partial || from.partial || from.statesUnknown || len(from.Joined) > 0
		r.mirrored = r.mirrored || of.Mirrored == upstream && slices.ContainsFunc(from.states, fold.State.Changes)
	}
	r.route(published)
	return r
}

// route finds the keys of the event, and of the states that it has given the upstreams' models.
func (r *reach) route(published []fold.State) {
	event := *r.event
	if r.everyShard {
		event.Placement = 0
	}
	r.Trace = traceOf(r.projection, event, published)
	r.add(heardKeys(r.Trace))
	heard := len(r.keys)
	r.add(slices.Concat(r.Made, r.Tallied, r.Collecting))
	r.refilled = slices.Clone(r.keys[heard:])
}

func traceOf(p *projection.Projection, e eventlog.Event, published []fold.State) chain.Trace {
	return chain.TraceOf(p.Plan, workset.New(p, state.Live), e, published)
}

// heardKeys returns those of the models that listeners get.
func heardKeys(t chain.Trace) (modelKeys []string) {
	for _, m := range t.Heard {
		if m.Route.Folds {
			modelKeys = append(modelKeys, m.Keys()...)
		}
	}
	return modelKeys
}

// add keeps the first keys.
func (r *reach) add(modelKeys []string) {
	for _, key := range modelKeys {
		switch {
		case slices.Contains(r.keys, key):
		case len(r.keys) == mostLinks:
			r.partial = true
		default:
			r.keys = append(r.keys, key)
		}
	}
}

// related reports whether a relation or a mirror had work.
func (r *reach) related() bool { return len(r.refilled)+len(r.Joined) > 0 || r.mirrored }

// dropUntouched removes the keys whose refill came to nothing, as they have no model, or their collection did not take the member.
func (r *reach) dropUntouched() {
	untouched := func(key string) bool {
		return !r.statesUnknown && slices.Contains(r.refilled, key) && !slices.ContainsFunc(r.states, func(s fold.State) bool { return s.Key == key })
	}
	r.keys = slices.DeleteFunc(r.keys, untouched)
	r.refilled = slices.DeleteFunc(slices.Clone(r.refilled), untouched)
}

// replay finds the states that the event gave the keys, unless it has.
func (r *reach) replay(ctx context.Context) {
	if r.replayed || len(r.keys) == 0 {
		return
	}
	p := r.projection
	r.replayed = true
	compacted, err := compactedPast(ctx, p, r.event.Position-1)
	liveOnly := r.event.Kind == eventlog.Published || r.plan.Chain.Any((*listener.Listener).FoldsLiveOnly)
	impossible := err != nil || read.CheckFoldable(r.plan) != nil
	r.statesUnknown = impossible || compacted || liveOnly
	if impossible || compacted && !p.Tracks() {
		return
	}
	replay := read.NewKey(ctx, p, p.Env.DB.DB, r.keys[0])
	replay.EveryShard = r.everyShard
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
