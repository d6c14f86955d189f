package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Span chooses a page of events: the first that follow After if that is set, or else the last that precede Before, or the latest.
type Span struct{ After, Before int64 }

// History is a page of a model's changes.
type History struct {
	// Changes are oldest first. Earlier counts those before them, and Later those after.
	Changes []Change `json:"history"`
	Earlier int      `json:"earlier"`
	Later   int      `json:"later"`
	// Error says why the history is missing or ends early.
	Error string `json:"historyError,omitempty"`
}

// Change is what one event did to a model.
type Change struct {
	Event
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Pending is set if the stored model lacks the change, as the event is parked or has yet to be reached.
	Pending bool          `json:"pending,omitempty"`
	Fields  []FieldChange `json:"fields"`
}

const historyPage = 25

func (h *History) empty() bool { return len(h.Changes)+h.Earlier+h.Later == 0 }

func (m Models) history(ctx context.Context, k keyState, page Span) History {
	h := History{Changes: []Change{}}
	var states []fold.State
	reader := engine.Reader{Engine: m.engine, Model: m.p.Plan.Model, Unrestricted: true}
	keysContext, key := m.AppKey(ctx, k.key)
	err := reader.History(keysContext, key, func(s fold.State) (bool, error) {
		states = h.keep(states, s, page)
		return true, nil
	})
	if err != nil {
		h.Error = err.Error()
	}
	if _, why, unsupported := strings.Cut(h.Error, errors.ErrUnsupported.Error()+": "); unsupported && errors.Is(err, errors.ErrUnsupported) {
		h.Error = why // which is no fault, and should not read like one
	}
	// What does not fit is left for the next page, which lies in the direction of paging.
	each, left := slices.Backward(states), &h.Earlier
	if page.After > 0 {
		each, left = slices.All(states), &h.Later
	}
	size := 0
	for _, s := range each {
		if size >= ListBytes {
			*left++
			continue
		}
		change := Change{eventOf(s.Event, ""), s.Former == nil, s.Deleted, s.Event.Position > k.applied, changesBetween(s.Former, s.Value)}
		change.Hidden = tenant.ScopeOf(ctx).Confined() && s.Event.Tenant() == ""
		h.Changes, size = append(h.Changes, change), size+len(JSON(change))
	}
	if page.After == 0 {
		slices.Reverse(h.Changes)
	}
	return h
}

// keep adds a state to those that are on the page so far, or counts it. Several states of one event become one, as pages are cut by position.
func (h *History) keep(states []fold.State, s fold.State, page Span) []fold.State {
	position, last := s.Event.Position, len(states)-1
	if last >= 0 && states[last].Event.Position == position {
		states[last].Value, states[last].Deleted = s.Value, s.Deleted
		return states
	}
	switch {
	case position <= page.After:
		h.Earlier++
		return states
	case page.After > 0 && len(states) == historyPage, page.After == 0 && page.Before > 0 && position >= page.Before:
		h.Later++
		return states
	case len(states) == historyPage:
		states, h.Earlier = states[1:], h.Earlier+1
	}
	s.Event = new(*s.Event)
	return append(states, s)
}
