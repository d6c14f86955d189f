package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/fold"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// LoadParked tells the Pipeline which of its lane's keys are parked.
func (p *Pipeline) LoadParked(ctx context.Context, tx *database.Tx) error {
	counts, err := p.projection.Records.CountByKey(ctx, tx, p.lane, state.Parked)
	p.Verdicts.SetParked(counts)
	return err
}

// LoadDeadLetters gives the Pipeline the verdicts that bind it in a range of positions: its upstreams'
// and, in a replay, those of the projection's own live lane. It returns the range's end, which it lowers
// if one projection has more than about most letters there.
func (p *Pipeline) LoadDeadLetters(ctx context.Context, tx *database.Tx, replaying bool, after, through int64, most int) (int64, error) {
	var letters []state.Letter
	var err error
	if replaying { // first, as a letter that outlasts the replay comes before the upstream's
		letters, through, err = lettersIn(ctx, tx, p.projection, after, through, most)
		if err != nil {
			return 0, err
		}
		for _, l := range letters {
			p.Verdicts.Review(l, p.Replay())
		}
	}
	for _, upstream := range p.projection.ReachableUpstreams() {
		letters, through, err = lettersIn(ctx, tx, upstream, after, through, most)
		if err != nil {
			return 0, err
		}
		for _, l := range letters {
			if l.Stage == upstream.Name {
				p.Verdicts.Accept(l)
			}
		}
	}
	return through, nil
}

// Replay says how the Pipeline treats the live lane's dead letters, when it replays.
func (p *Pipeline) Replay() failure.Replay {
	return failure.Replay{Plan: p.own.Plan, Quiet: p.scope.Quiet, InPlace: p.scope.live}
}

// lettersIn returns a projection's live letters in a range, and the range's end, which is lower if there are too many.
func lettersIn(ctx context.Context, tx *database.Tx, of *projection.Projection, after, through int64, most int) ([]state.Letter, int64, error) {
	letters, err := of.Records.Letters(ctx, tx, state.Live, state.Filter{After: after, Through: through, Limit: most})
	if len(letters) < most {
		return letters, through, err
	}
	through = letters[most-1].Position // which may have more letters than were read
	letters, err = of.Records.Letters(ctx, tx, state.Live, state.Filter{After: after, Through: through})
	return letters, through, err
}

// Redo folds a dead letter's work, which must then be saved. e is the event at its position.
func (p *Pipeline) Redo(session Session, l state.Letter, e *eventlog.Event) error {
	p.Isolated = true
	p.beginBatch(session)
	return p.guard(func() error {
		s, m, err := p.messageOf(l, e)
		if err != nil {
			return err
		}
		p.Verdicts.Unpark(l.StageKey)
		if err := p.queueLetter(s, m, l); err != nil {
			return err
		}
		if err := p.foldStages(); err != nil {
			return err
		}
		return p.refreshStaleLookups(s, l)
	})
}

// queueLetter queues a letter's message for the letter's keys or, if it has none, for those that are found now.
func (p *Pipeline) queueLetter(s *stage, m fold.Message, l state.Letter) error {
	if l.Keys == nil || m.Event.Err != nil {
		return p.route(s, m)
	}
	for _, key := range l.Keys {
		m.Targets = append(m.Targets, fold.Target{Key: key, Mode: l.Mode})
	}
	s.inbox = append(s.inbox, m)
	return nil
}

// messageOf makes a letter's message again, without its targets.
func (p *Pipeline) messageOf(l state.Letter, e *eventlog.Event) (*stage, fold.Message, error) {
	s, source := p.stageNamed(l.Stage), p.stageNamed(l.Source)
	m := fold.Message{Event: e, Value: e.Value, Lead: l.Lead, Mode: l.Mode}
	switch {
	case s != nil && l.Source == "":
		m.Route = s.Plan.Events[e.Type]
	case s != nil && source != nil:
		m.Value, m.Route = nil, s.Plan.StateRoute(source.Plan, plan.Role(l.Role))
		m.Origin = &fold.Origin{Source: source.Plan, StoredPath: l.Path, Deleted: l.Deleted}
	}
	if m.Route == nil {
		return nil, m, fmt.Errorf("this process has no listener for event %s in %q: retry from one that has, or discard the letter", e.Name, l.Stage)
	}
	err := p.restoreInput(&m, l)
	return s, m, err
}

// restoreInput gives a letter's message the upstreams' models that the letter kept.
func (p *Pipeline) restoreInput(m *fold.Message, l state.Letter) error {
	input, err := failure.DecodeInput(l.Input)
	if err != nil {
		return err
	}
	if m.Origin != nil && m.Route.Role != plan.Refill {
		if input.State == nil {
			return errors.New("the upstream's state in this dead letter was redacted: rebuild the projection, or discard the letter")
		}
		if err := p.bind(p.stageOf(m.Origin.Source)); err != nil {
			return err
		}
		m.Value, err = m.Origin.Source.Shape.Decode(input.State)
	}
	if err != nil || !m.Route.LooksUp || m.Event.Err != nil {
		return err
	}
	return p.restoreLookups(m, input.LookedUp)
}

func (p *Pipeline) stageNamed(name string) *stage {
	for _, s := range p.stages {
		if s.Plan.Name == name {
			return s
		}
	}
	return nil
}
