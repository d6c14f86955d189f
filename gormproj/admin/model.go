package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/deadletter"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/keys"
)

type modelView struct {
	// Model is the stored one, or null.
	Model json.RawMessage `json:"model"`
	// History has the latest changes, oldest first. Earlier counts those before them.
	History []changeView `json:"history"`
	Earlier int          `json:"earlier"`
	// HistoryError says why the history is missing or ends early.
	HistoryError string `json:"historyError,omitempty"`
}

type changeView struct {
	eventView
	Created bool `json:"created,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Pending is set if the stored model lacks the change, as the event is parked or has yet to be reached.
	Pending bool        `json:"pending,omitempty"`
	Fields  []fieldView `json:"fields"`
}

// fieldView is one field that an event has changed. A value is null where there was or is none.
type fieldView struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

const historyPage = 25

// readModel returns a model with its latest changes or, unless before is 0, with those before that position.
func readModel(ctx context.Context, e *gormproj.Engine, name, text string, before int64) (view modelView, err error) {
	p := core(e).Find(name).Plan
	if p == nil || p.Shape == nil {
		return view, fmt.Errorf("projection %q: %w: this process has no models by that name", name, gormproj.ErrNotFound)
	}
	ctx, key, err := parseKey(ctx, p, text)
	if err != nil {
		return view, err
	}
	reader := engine.Reader{Engine: core(e), Model: p.Model, Unrestricted: true}
	stored, err := reader.Get(ctx, key)
	if err != nil && !errors.Is(err, gormproj.ErrNotFound) {
		return view, err
	}
	view = modelView{Model: modelJSON(stored), History: []changeView{}}
	var latest []fold.State
	err = reader.History(ctx, key, func(s fold.State) (bool, error) {
		if before > 0 && s.Event.Position >= before {
			return false, nil
		}
		s.Event = new(*s.Event)
		latest = append(latest, s)
		if len(latest) > historyPage {
			latest, view.Earlier = latest[1:], view.Earlier+1
		}
		return true, nil
	})
	if err != nil {
		view.HistoryError = err.Error()
	}
	if len(latest) == 0 {
		return view, nil
	}
	applied, err := appliedThrough(ctx, core(e).Find(name), latest[0].Key)
	view.addHistory(latest, applied)
	return view, err
}

// appliedThrough returns the position up to which the stored model has the key's events.
func appliedThrough(ctx context.Context, p *projection.Projection, key string) (int64, error) {
	s, err := p.View.Read(ctx)
	if err != nil || p.Tracks() { // a table is ahead of the log
		return eventlog.ToHead, err
	}
	parked, err := deadletter.List(ctx, p, state.Filter{Key: &state.StageKey{Stage: p.Name, Key: key}, Verdict: state.Parked, Limit: 1})
	if len(parked) > 0 {
		return parked[0].Position - 1, err
	}
	return s.Applied(state.Live).At(keys.Hash(key)), err
}

// addHistory adds as many of the last states as fit in an answer.
func (v *modelView) addHistory(states []fold.State, applied int64) {
	size := 0
	for _, s := range slices.Backward(states) {
		if size >= listBytes {
			v.Earlier++
			continue
		}
		change := changeView{eventView: viewOfEvent(s.Event, ""), Created: s.Former == nil, Deleted: s.Deleted, Pending: s.Event.Position > applied}
		change.Fields = differences([]fieldView{}, "", modelJSON(s.Former), modelJSON(s.Value))
		v.History, size = append(v.History, change), size+len(modelJSON(change))
	}
	slices.Reverse(v.History)
}

// differences appends the parts in which two JSON values differ. It goes into objects and arrays.
func differences(found []fieldView, path string, before, after json.RawMessage) []fieldView {
	if bytes.Equal(before, after) {
		return found
	}
	old, oldNames := partsOf(before)
	current, names := partsOf(after)
	if current == nil || old == nil && path != "" {
		return append(found, fieldView{path, before, after})
	}
	for _, name := range append(names, slices.DeleteFunc(oldNames, func(name string) bool { return current[name] != nil })...) {
		found = differences(found, strings.TrimPrefix(path+name, "."), old[name], current[name])
	}
	return found
}

// partsOf returns an object's members or an array's elements, with their names in order. It returns nil for any other value.
func partsOf(value json.RawMessage) (parts map[string]json.RawMessage, names []string) {
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	if json.Unmarshal(value, &members) != nil && json.Unmarshal(value, &elements) != nil || members == nil && elements == nil {
		return nil, nil
	}
	parts = map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		parts["."+name], names = members[name], append(names, "."+name)
	}
	for i, element := range elements {
		name := fmt.Sprintf("[%d]", i)
		parts[name], names = element, append(names, name)
	}
	return parts, names
}
