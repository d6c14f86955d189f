package apply

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// lookUp finds the models that the messages' lookups ask for. That comes before
// any work is withheld, as a dead letter keeps what its event would have seen.
func (p *Pipeline) lookUp(messages []fold.Message) error {
	for i := range messages {
		m := &messages[i]
		if !m.Route.LooksUp || m.Found != nil {
			continue
		}
		err := findAll(m, func(found *fold.Found) (err error) {
			found.Stale = p.Verdicts.IsParked(state.StageKey{Stage: found.Source.Name, Key: found.Key})
			found.Model, err = p.upstreamModel(found.Source, found.Key)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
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
		return fmt.Errorf("key %q is parked in %q, so its model is out of date: retry or discard its dead letters there first", found.Key, link.Source.Name)
	case found.Model != nil || link.Optional:
		return nil
	case found.Source == nil:
		return fmt.Errorf("%w: its reference to %q is nil", projection.ErrNotFound, link.Source.Name)
	}
	return fmt.Errorf("%w: %q had no model with the key %q at this event", projection.ErrNotFound, link.Source.Name, found.Key)
}

// restoreLookups gives a letter's message the models that the letter kept.
func (p *Pipeline) restoreLookups(m *fold.Message, kept []failure.LookedUp) error {
	return findAll(m, func(found *fold.Found) (err error) {
		i := slices.IndexFunc(kept, func(k failure.LookedUp) bool { return k.Source == found.Source.Name && k.Key == found.Key })
		if i < 0 {
			return fmt.Errorf("this dead letter has not kept the model %q of %q, as it was redacted or the code has changed: rebuild the projection, or discard the letter", found.Key, found.Source.Name)
		}
		if err := p.bind(p.stageOf(found.Source)); err != nil {
			return err
		}
		if kept[i].Model != nil {
			found.Model, err = found.Source.Shape.Decode(kept[i].Model)
		}
		if err != nil || !kept[i].Stale {
			return err
		}
		key := state.StageKey{Stage: found.Source.Name, Key: found.Key}
		earlier, err := p.liveLetters(state.Filter{Key: &key, Verdict: state.Parked, Through: m.Event.Position, Limit: 1})
		found.Stale = len(earlier) > 0
		return err
	})
}

func (p *Pipeline) liveLetters(f state.Filter) ([]state.Letter, error) {
	return p.projection.Records.Letters(p.session.Ctx, p.session.Tx, state.Live, f)
}

// refreshStaleLookups follows the redo of an upstream's parked letter. The
// letters that looked that key up from then on should have seen this work.
func (p *Pipeline) refreshStaleLookups(source *stage, redone state.Letter) error {
	isLookedUp := slices.ContainsFunc(p.stages, func(s *stage) bool { return s.Plan.LooksUp() && s != source })
	if redone.Verdict != state.Parked || source == p.own || !isLookedUp {
		return nil
	}
	later, err := p.liveLetters(state.Filter{Verdict: state.Parked, After: redone.Position - 1, Through: math.MaxInt64})
	if err != nil {
		return err
	}
	current, err := p.encodedModel(source, redone.Key)
	if err != nil {
		return err
	}
	for _, l := range later {
		input, err := failure.DecodeInput(l.Input)
		if err != nil {
			return err
		}
		refreshed := false
		for i, kept := range input.LookedUp {
			if kept.Stale && kept.Source == redone.Stage && kept.Key == redone.Key {
				input.LookedUp[i].Model, refreshed = current, true
			}
		}
		if refreshed {
			l.Input = input.Encode()
			p.letters = append(p.letters, l)
		}
	}
	return nil
}

func (p *Pipeline) encodedModel(s *stage, key string) ([]byte, error) {
	model, err := p.upstreamModel(s.Plan, key)
	if model == nil {
		return nil, err
	}
	return s.Plan.Shape.Encode(model)
}
