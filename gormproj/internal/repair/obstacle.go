package repair

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// publishedError refuses a rebuild that would lose what published events did. At a cutover it counts as the store's refusal.
type publishedError struct{ reason, cure string }

func (e publishedError) Error() string { return e.reason + ": " + e.cure }

func (publishedError) Unwrap() []error { return []error{errors.ErrUnsupported, dialect.ErrRefused} }

// CheckPublished fails if replaying the live lane, or one key of it, would lose what published events did in listeners that are not live-only.
func CheckPublished(ctx context.Context, q dialect.Querier, p *projection.Projection, s *state.Snapshot, key *string) error {
	stages := p.Plan.Chain
	for _, of := range p.WithUpstreams() {
		if !p.Plan.HasRows() || s.Revision == 0 || of != p && !stages.KeepsHistoryOf(of.Plan) {
			continue
		}
		f := state.Filter{Verdict: state.Override, Limit: 1}
		if key != nil && (of == p || !stages.Rekeys()) {
			f.Key = &state.StageKey{Stage: of.Name, Key: *key}
		}
		overrides, err := of.Records.Letters(ctx, q, state.Live, f)
		if err != nil {
			return err
		}
		if len(overrides) == 0 && !s.Lanes[state.Live].Unrecorded {
			continue
		}
		catalog, err := eventlog.ReadCatalog(ctx, q)
		if err != nil {
			return err
		}
		for _, span := range catalog.Named(of.Plan.ReplayedNames()...) {
			if !span.Published {
				continue
			}
			cure := "if that may go, mark their listeners IgnoreOnRebuild"
			if len(catalog.Named(span.Name).Permanent(0, math.MaxInt64)) > 0 {
				cure = "as such events are appended too, and IgnoreOnRebuild would leave out both, start afresh under another name and table"
			}
			return publishedError{fmt.Sprintf("a rebuild would lose what the published events %s did to the models of %q", span.Name, of.Title), cure}
		}
	}
	return nil
}

// lostPublished is CheckPublished, with the refusal apart from other errors.
func lostPublished(c *projection.Change, key *string) (*publishedError, error) {
	err := CheckPublished(c.Ctx, c.Tx, c.Projection, c.Snapshot, key)
	if refused, ok := errors.AsType[publishedError](err); ok {
		return &refused, nil
	}
	return nil, err
}

// reasonOfLoss is lostPublished, without the cure.
func reasonOfLoss(c *projection.Change, key *string) (string, error) {
	lost, err := lostPublished(c, key)
	if lost == nil {
		return "", err
	}
	return lost.reason, nil
}

const (
	inPlaceOnly = "its listeners write through *gorm.DB, so it can only be rebuilt in place"
	manualOnly  = "it has ManualRebuild"
)

// NeedsReset reports whether the projection has effects that can be undone, and that other code's states have caused.
func NeedsReset(p *projection.Projection, s *state.Snapshot) bool {
	live := s.Lanes[state.Live]
	return p.Plan.Kind == plan.Effects && p.Plan.Reset != nil && live != nil && live.Changed != nil && s.Applied(state.Live).End() > 0
}

// refusalOfOwed says why the rebuild that the live lane owes does not start by itself, or returns "". manual is set if the app has asked for that.
func refusalOfOwed(c *projection.Change) (refusal string, manual bool, err error) {
	p, live := c.Projection, c.Lanes[state.Live]
	switch asked := live.Owed != nil && live.Owed.Asked; {
	case live.OwedRemoval() != 0:
		refusal, err = refusalOfRemoval(c)
		return refusal, false, err
	case NeedsReset(p, c.Snapshot):
		return "only a rebuild in place would redo its effects", false, nil
	case asked && p.Plan.WritesModelsDirectly():
		return inPlaceOnly, false, nil
	case asked && p.InMemory(): // it loses published events at every start
		return "", false, nil
	case asked:
		refusal, err = reasonOfLoss(c, nil)
		return refusal, false, err
	case c.Applied(state.Live).End() == 0 && !p.Plan.WritesModelsDirectly():
		return "", false, nil
	case p.Plan.ManualRebuild:
		return manualOnly, true, nil
	}
	if refusal, manual, err = outdatedUpstream(c); refusal != "" || err != nil {
		return refusal, manual, err
	}
	if refusal, err = Of(p, state.Live).obstacle(c, nil); refusal != "" || err != nil {
		return refusal, false, err
	}
	refusal, err = doubtAboutCode(c)
	return refusal, false, err
}

// refusalOfRemoval says why Rebuild would refuse the rebuild that a removal needs, with the cure.
func refusalOfRemoval(c *projection.Change) (string, error) {
	p, request := c.Projection, owedRequest(c)
	refusal := Check(p, request)
	switch {
	case refusal != nil || !request.inPlace(p.Plan):
	case c.Paused:
		refusal = errPausedInPlace
	default:
		var err error
		if refusal, err = refusalInPlace(c); refusal == nil && err == nil {
			refusal, err = publishedEffects(c)
		}
		if err != nil {
			return "", err
		}
	}
	if refusal != nil {
		return refusal.Error(), nil
	}
	if p.InMemory() {
		return "", nil
	}
	lost, err := lostPublished(c, nil)
	if lost == nil {
		return "", err
	}
	return lost.Error(), nil
}

// publishedEffects refuses a reset that would undo what published events have caused, as no replay could repeat that.
func publishedEffects(c *projection.Change) (refusal, err error) {
	if c.Projection.Plan.Kind != plan.Effects {
		return nil, nil
	}
	catalog, err := eventlog.ReadCatalog(c.Ctx, c.Tx)
	for _, span := range catalog.Named(c.Projection.Plan.Chain.Names()...) {
		if span.Published && c.Projection.Plan.RepeatsEffectsOf(c.Projection.Env.Registry.Named(span.Name)) {
			return fmt.Errorf("OnReset would undo what the published events %s have caused: if that may go, call Rebuild", span.Name), nil
		}
	}
	return nil, err
}

// outdatedUpstream finds an upstream whose rows other code has made. A replay of it would not agree with them.
func outdatedUpstream(c *projection.Change) (refusal string, manual bool, err error) {
	for _, upstream := range c.Projection.Upstreams {
		theirs, err := upstream.Records.Read(c.Ctx, c.Tx)
		if err != nil {
			return "", false, err
		}
		switch live := theirs.Lanes[state.Live]; {
		case live == nil || theirs.AwaitsRebuild():
		case live.Changed != nil:
			return fmt.Sprintf("its upstream %q is outdated", upstream.Title), live.Changed.Manual, nil
		case live.Accepted:
			return fmt.Sprintf("its upstream %q has kept rows that other code has made", upstream.Title), upstream.Plan.ManualRebuild, nil
		}
	}
	return "", false, nil
}

// doubtAboutCode says why this process's code should not replace the rows unasked.
func doubtAboutCode(c *projection.Change) (string, error) {
	p, live := c.Projection, c.Lanes[state.Live]
	switch {
	case p.Plan.Lockable:
		return "it is Lockable, so commands are decided on its rows", nil
	case p.Code.Impurity.Get() != "":
		return "its code is not pure (" + p.Code.Impurity.Get() + ")", nil
	case live.Impure:
		return "the code that has made the rows is not pure, so a replay may give other values", nil
	case (live.SentSQL || p.Code.SentSQL.Load()) && p.Plan.Chain.Any((*listener.Listener).MayQuery):
		return "a listener that takes the model has sent SQL, which may get other answers now", nil
	case live.Changed != nil && !c.MayRegain(p.Code.ID):
		return "this build has already regained the rows once, and two may be alternating", nil
	}
	unclaimed := p.Unclaimed(live.Names)
	if len(unclaimed) == 0 {
		return "", nil
	}
	catalog, err := eventlog.ReadCatalog(c.Ctx, c.Tx)
	if stored := catalog.Named(unclaimed...); len(stored) > 0 {
		return fmt.Sprintf("this build has no type or ObsoleteEvent for the stored event %s", stored[0].Name), nil
	}
	return "", err
}

// obstacle says what a replay that nobody asked for would lose, in all of the lane or in one key.
func (l Lane) obstacle(c *projection.Change, key *string) (string, error) {
	stages := l.p.Plan.Chain
	switch {
	case l.name != state.Live:
		return "", nil
	case l.p.Plan.WritesModelsDirectly():
		return inPlaceOnly, nil
	case stages.Any(func(of *listener.Listener) bool { return of.Model != nil && of.LiveOnly() }):
		return "a rebuild would lose what live-only listeners did to the models", nil
	case c.Lanes[state.Live].Unrecorded:
		return "a rebuild might lose what published events did to the models before the upgrade", nil
	case c.Lanes[state.Live].LostEvents:
		return "a rebuild might lose what events did that have since been deleted from the log", nil
	}
	looksUp := slices.ContainsFunc(stages, (*plan.Plan).LooksUp)
	for _, of := range l.p.WithUpstreams() {
		f := state.Filter{Verdict: state.Override, Limit: 1}
		if key != nil && !looksUp {
			f.Key = &state.StageKey{Stage: of.Name, Key: *key}
		}
		overrides, err := of.Records.Letters(c.Ctx, c.Tx, state.Live, f)
		if err != nil {
			return "", err
		}
		// An override is enough for joins and totals, if its own model has no upstream whose repair it would undo.
		if len(overrides) > 0 && (looksUp || len(of.Upstreams) > 0 || of == l.p) {
			return fmt.Sprintf("a rebuild would lose what published events did to the models of %q", of.Title), nil
		}
	}
	return reasonOfLoss(c, key)
}
