package chain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/state"
)

// ErrNotFound means that there is no such model, letter or projection.
var ErrNotFound = errors.New("not found")

// lookUp finds the models that the message's lookups ask for.
func (e *Evaluator) lookUp(m *fold.Message) error {
	return findAll(m, func(found *fold.Found) (err error) {
		found.Stale = e.Verdicts.Parked.Has(state.StageKey{Stage: found.Source.Name, Key: found.Key})
		found.Model, err = e.upstream(e.stageOf(found.Source), found.Key)
		return err
	})
}

// restoreLookups gives a letter's message the models that the letter kept.
func restoreLookups(m *fold.Message, kept []failure.LookedUp) error {
	return findAll(m, func(found *fold.Found) (err error) {
		i := slices.IndexFunc(kept, func(k failure.LookedUp) bool { return k.Source == found.Source.Name && k.Key == found.Key })
		if i < 0 {
			return fmt.Errorf("this dead letter has not kept the model %q of %q, as it was redacted or the code has changed: rebuild the projection, or discard the letter", found.Key, found.Source.Name)
		}
		if found.Stale = kept[i].Stale; kept[i].Model != nil {
			found.Model, err = found.Source.Shape.Decode(kept[i].Model)
		}
		return err
	})
}

// findAll sets the message's Found. It calls find for each reference that gives a key.
func findAll(m *fold.Message, find func(*fold.Found) error) error {
	m.Found = make([]fold.Found, len(m.Route.Steps))
	for i, step := range m.Route.Steps {
		if step.Link == nil {
			continue
		}
		found := &m.Found[i]
		key, refers, err := step.Link.Key(m.Value, m.Route.Tenant(m.Value, m.Event), nil)
		if refers {
			found.Source, found.Key = step.Link.Source, key
			if err := find(found); err != nil {
				return err
			}
		}
		found.Err = cmp.Or(err, checkFound(step.Link, found))
	}
	return nil
}

// checkFound returns why the listener cannot run.
func checkFound(link *plan.Link, found *fold.Found) error {
	switch {
	case found.Stale:
		return fmt.Errorf("key %q is parked in %q, so its model is out of date: retry or discard its dead letters there first", found.Key, link.Source.Title)
	case found.Model != nil || link.Optional:
		return nil
	case found.Source == nil:
		return fmt.Errorf("%w: its reference to %q is nil", ErrNotFound, link.Source.Title)
	}
	return fmt.Errorf("%w: %q had no model with the key %q at this event", ErrNotFound, link.Source.Title, found.Key)
}
