package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/event"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// eventLookup selects events. A field that is empty selects all.
type eventLookup struct{ aggregate, name, id string }

type eventsPage struct {
	Events []eventView `json:"events"`
	// Next is the "after" of the next page, if there is one.
	Next int64 `json:"next,omitempty"`
	// Standings are given for an event that was looked up by its id.
	Standings []standingView `json:"standings,omitempty"`
}

type eventView struct {
	Position int64           `json:"position"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Time     time.Time       `json:"time"`
	Payload  json.RawMessage `json:"payload"`
	Metadata json.RawMessage `json:"metadata"`
}

// standingView is where one projection stands against an event.
type standingView struct {
	Projection string `json:"projection"`
	// Standing is "applied", "waiting", "parked", "skipped", "discarded", "predates" or "ignores".
	Standing string `json:"standing"`
}

// viewOfEvent shows the decoded event, unless it is given the payload as stored.
func viewOfEvent(e *eventlog.Event, payload string) eventView {
	view := eventView{e.Position, e.ID, e.Name, time.UnixMicro(e.Micros).UTC(), storedJSON(payload), storedJSON(cmp.Or(e.Metadata, "{}"))}
	view.Name, _ = event.TableOf(e.Name)
	if payload == "" || e.Kind.IsRow() && e.Problem() == nil {
		view.Payload = modelJSON(e.Value)
	}
	return view
}

// storedJSON quotes text that is not JSON.
func storedJSON(text string) json.RawMessage {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return modelJSON(text)
}

func readEvents(ctx context.Context, e *gormproj.Engine, lookup eventLookup, after int64, limit int) (eventsPage, error) {
	if lookup.id != "" {
		return readEvent(ctx, e, lookup.id)
	}
	q := engine.EventQuery{After: after}
	if lookup.aggregate != "" {
		q.Aggregate = engine.StoredAggregate(lookup.aggregate)
	}
	if lookup.name != "" {
		q.Names = []string{lookup.name}
	}
	page, size := eventsPage{Events: []eventView{}}, 0
	err := core(e).Events(ctx, q, func(stored *eventlog.Event, payload string) bool {
		if len(page.Events) == limit || size >= listBytes {
			page.Next = page.Events[len(page.Events)-1].Position
			return false
		}
		page.Events, size = append(page.Events, viewOfEvent(stored, payload)), size+stored.Size
		return true
	})
	return page, err
}

func readEvent(ctx context.Context, e *gormproj.Engine, id string) (page eventsPage, err error) {
	stored, err := core(e).EventByID(ctx, id)
	if err != nil {
		return page, err
	}
	payload := stored.Payload
	if stored.Kind.IsRow() {
		stored.Decode(core(e).Registry())
	}
	page.Events = []eventView{viewOfEvent(stored, payload)}
	all, err := core(e).All(ctx)
	if err != nil {
		return page, err
	}
	for _, p := range all {
		standing, err := standingOf(ctx, p, stored)
		if err != nil {
			return page, err
		}
		if standing != "" {
			page.Standings = append(page.Standings, standingView{p.Title, standing})
		}
	}
	return page, nil
}

// standingOf returns "" for a projection that does not read the log, or has not been started.
func standingOf(ctx context.Context, p *projection.Projection, e *eventlog.Event) (string, error) {
	s, err := p.View.Read(ctx)
	if err != nil || s.Revision == 0 {
		return "", err
	}
	letters, err := p.Records.Letters(ctx, p.Env.DB, state.Live, state.Filter{After: e.Position - 1, Through: e.Position, Limit: 1})
	live := s.Lanes[state.Live]
	kind := plan.Kind(live.Version.Store)
	switch {
	case err != nil || kind == plan.Ingester || kind == plan.Tracked:
		return "", err
	case len(letters) > 0:
		return string(letters[0].Verdict), nil
	case !slices.Contains(live.Names, e.Name) && (kind != plan.Relay || e.Kind.IsRow() || p.Plan != nil && !p.Plan.Bridge.Takes(e.Name)):
		return "ignores", nil
	case kind == plan.Effects && e.Position <= s.History && s.Rebuilt == 0:
		return "predates", nil
	case s.Applied(state.Live).Full() < e.Position:
		return "waiting", nil
	}
	return "applied", nil
}
