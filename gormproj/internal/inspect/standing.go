package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/chain"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/tenant"
	"github.com/projections/projections/keys"
)

// Standing is what one projection has done with an event.
type Standing struct {
	Projection string `json:"projection"`
	// Standing is one of the constants below, or a dead letter's verdict: "parked", "skipped" or "discarded".
	Standing string `json:"standing"`
	// Models are those that it has reached, or would. Joined has the upstreams' models through which it has reached all that joined them.
	Models []Ref       `json:"models,omitempty"`
	Joined []JoinedRef `json:"joined,omitempty"`
	// Partial is set if there may be others.
	Partial bool `json:"partial,omitempty"`
}

// JoinedRef is a model, and the one of its Sets that has those which join it now.
type JoinedRef struct {
	Ref
	Set int `json:"set"`
}

// The standings.
const (
	applied    = "applied"     // a listener, a fill or a tally has run; or a relay has sent it
	waiting    = "waiting"     // it has yet to come that far
	ignores    = "ignores"     // nothing in its chain listens to it
	predates   = "predates"    // it began after the event, and leaves that alone
	notLive    = "not-live"    // its listeners are live-only, and the event was imported or older than the projection
	liveOnly   = "live-only"   // its listeners are live-only, and it is no longer known whether their work was done or kept
	noKey      = "no-key"      // its listeners take a model, and the event has no key here
	otherShard = "other-shard" // its listeners' work on the event falls to another shard
	unreached  = "unreached"   // what the event has done upstream has changed none of its models
	passed     = "passed"      // it has come that far, and no more can be told
	logged     = "logged"      // the event is a change of this tracked table
)

// EventAt returns the event with the id or, if that is empty, at the position, and what each projection has done with it.
func EventAt(ctx context.Context, e *engine.Engine, id string, position int64) (page EventsPage, err error) {
	if err := e.CheckScope(ctx); err != nil {
		return page, err
	}
	stored, sameID, err := findEvent(ctx, e, id, position)
	if err != nil {
		return page, err
	}
	payload := stored.Payload
	stored.Decode(e.Registry())
	page.Events, page.SameID = []Event{eventOf(stored, payload)}, sameID
	all, err := e.All(ctx)
	if err != nil {
		return page, err
	}
	reached := reachOf(ctx, e.Projections(), stored)
	for _, p := range all {
		s := Standing{Projection: p.Title}
		if s.Standing, err = standingOf(ctx, p, stored, reached[p.Plan]); err != nil {
			return page, err
		}
		if s.Standing != "" {
			s.addModels(ctx, e, reached[p.Plan])
			page.Standings = append(page.Standings, s)
		}
	}
	return page, nil
}

// findEvent also returns the positions of some later events with the id.
func findEvent(ctx context.Context, e *engine.Engine, id string, position int64) (_ *eventlog.Event, sameID []int64, err error) {
	only, err := tenant.ScopeOf(ctx).OneIfConfined()
	if err == nil {
		_, err = e.Drain(ctx)
	}
	wanted, found := fmt.Sprint("at position ", position), []int64{position}
	if id != "" && err == nil {
		wanted = fmt.Sprintf("%.100q", id)
		found, err = eventlog.PositionsOf(ctx, e.DB(), only, state.Text(id))
	}
	switch trimmed := strings.TrimSpace(id); {
	case err != nil:
		return nil, nil, err
	case len(found) == 0 && trimmed != id:
		return findEvent(ctx, e, trimmed, position)
	case len(found) > 0:
		stored, err := eventlog.At(ctx, e.DB(), found[0])
		if err != nil || stored != nil && stored.Kind != eventlog.Noticed && (only == "" || stored.Tenant() == only) {
			return stored, found[1:min(len(found), 1+mostLinks)], err
		}
	}
	return nil, nil, fmt.Errorf("event %s: %w", wanted, projection.ErrNotFound)
}

func (s *Standing) addModels(ctx context.Context, e *engine.Engine, r *reach) {
	if r == nil || slices.Contains([]string{ignores, predates, notLive}, s.Standing) {
		return
	}
	s.Partial = r.partial && r.plan.Shape != nil
	for _, key := range r.keys {
		if !hidden(ctx, r.plan, key) {
			s.Models = append(s.Models, refTo(ctx, r.plan, key))
		}
	}
	for _, j := range r.Joined {
		sets := Models{e, e.Find(j.Join.Source.Title)}.memberSets()
		ref := JoinedRef{refTo(ctx, j.Join.Source, j.Key), slices.IndexFunc(sets, func(set MemberSet) bool { return set.index == j.Join.Index })}
		if !hidden(ctx, j.Join.Source, j.Key) && !slices.Contains(s.Joined, ref) {
			s.Joined = append(s.Joined, ref)
		}
	}
}

// standingOf returns "" for a projection that does not read the log, or has not been started. r is nil unless it is registered.
func standingOf(ctx context.Context, p *projection.Projection, e *eventlog.Event, r *reach) (string, error) {
	s, err := p.View.Read(ctx)
	if err != nil || s.Revision == 0 {
		return "", err
	}
	live := s.Lanes[state.Live]
	kind := plan.Kind(live.Version.Store)
	switch {
	case kind == plan.Tracked && r != nil && len(r.Heard) > 0:
		return logged, nil
	case kind == plan.Tracked || kind == plan.Ingester:
		return "", nil
	}
	for _, verdict := range []state.Verdict{state.Parked, state.Skipped, state.Discarded} {
		letters, err := p.Records.Letters(ctx, p.Env.DB, state.Live, state.Filter{After: e.Position - 1, Through: e.Position, Verdict: verdict, Limit: 1})
		if len(letters) > 0 || err != nil {
			return string(verdict), err
		}
	}
	switch {
	case kind == plan.Relay && e.Kind.IsRow(), kind != plan.Relay && !slices.Contains(live.Names, e.Name):
		return ignores, nil
	case !hasPassed(s, e, r):
		return waiting, nil
	case kind == plan.Relay:
		return applied, nil
	case r == nil || r.plan.Reach[e.Type] == nil || e.Problem() != nil || mayHaveMissed(s, e, r.plan):
		return passed, nil
	}
	return r.outcome(s), nil
}

// mayHaveMissed reports whether the listener was added after the event had committed, and no rebuild has made up for that.
func mayHaveMissed(s *state.Snapshot, e *eventlog.Event, of *plan.Plan) bool {
	live := s.Lanes[state.Live]
	added := live.Added[e.Name]
	return added >= e.Position && added > s.History && (!of.HasRows() || live.Changed != nil || live.Accepted)
}

// hasPassed asks only the partitions of the event's keys, if those are known.
func hasPassed(s *state.Snapshot, e *eventlog.Event, r *reach) bool {
	cuts := s.Applied(state.Live)
	if r == nil || r.partial || len(r.keys) == 0 {
		return cuts.Full() >= e.Position
	}
	return !slices.ContainsFunc(r.keys, func(key string) bool { return !cuts.Covers(e.Position, keys.Hash(key)) })
}

// outcome is the standing of a projection that has passed the event without a dead letter.
func (r *reach) outcome(s *state.Snapshot) string {
	first := chain.Scope{Live: &s.Control} // as the event was delivered, before any rebuild in place
	mode, delivered := first.Delivers(r.event)
	now := chain.Scope{Live: &s.Control, LaneState: *s.Lanes[state.Live]}
	if !delivered || now.Mutes(r.plan, r.event) {
		return predates
	}
	var offered, ran, surely bool
	for _, m := range r.Heard {
		for _, step := range m.Route.Steps {
			offered = offered || mode < step.SkipFrom
			if mode < step.SkipFrom && (step.Model == nil && m.Lead || step.Model != nil && len(m.Targets) > 0) {
				// The record of a downtime is not kept, nor whether the event came before the last rebuild.
				inDoubt := step.SkipFrom == listener.Backlog || step.FoldsLiveOnly() && s.RebuildBegan > r.event.Micros
				ran, surely = true, surely || !inDoubt
			}
		}
	}
	switch {
	case surely || r.related():
		return applied
	case ran:
		return liveOnly
	case r.partial:
		return passed
	case offered && r.Elsewhere:
		return otherShard
	case offered:
		return noKey
	case len(r.Heard) > 0:
		return notLive
	}
	return unreached
}
