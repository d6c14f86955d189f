package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/failure"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/state"
)

// Request asks for a rebuild.
type Request struct {
	// Quiet leaves the dead letters as they are, and so runs no listener without a model.
	Quiet bool

	// Cause is empty if it is asked for by a call.
	Cause           string
	owed, repairing bool
}

// inPlace reports whether the request cannot be met beside live delivery, and must empty the live models first.
func (r Request) inPlace(p *plan.Plan) bool {
	if r.Quiet {
		return p.WritesModelsDirectly()
	}
	return p.InPlace()
}

// isMetBy reports whether a rebuild that is under way will do all that the request asks.
func (r Request) isMetBy(lane *state.LaneState) bool {
	return lane.Key == nil && lane.Owed == nil && !lane.Repairing && !lane.WasOwed && (r.Quiet || !lane.Quiet)
}

// Check tells why the projection's code rules out the request.
func Check(p *projection.Projection, r Request) error {
	switch {
	case p.Bridges():
		return fmt.Errorf("%w: it has no models, and only carries events", errors.ErrUnsupported)
	case !p.Reachable():
		return p.NeverStarted()
	case p.Plan.Reset != nil:
		return nil
	case p.Plan.Kind == plan.Effects && !r.Quiet:
		return wouldRepeatEffects(p.Plan)
	case r.inPlace(p.Plan):
		return errors.New("its listeners take the model and a *gorm.DB, and a replay would repeat their writes: add gormproj.OnReset to undo them first, or mark the listeners IgnoreOnRebuild")
	}
	return nil
}

func wouldRepeatEffects(p *plan.Plan) error {
	err := fmt.Errorf("%w: a rebuild would repeat its effects: add gormproj.OnReset to undo them first or, to keep a copy of some models outside, use a Mirror", errors.ErrUnsupported)
	if len(p.Chain.Upstreams()) == 0 {
		return err
	}
	return fmt.Errorf("%w. A Rebuild of an upstream renews its copies of that one's models, and repeats nothing", err)
}

// Refusal is Check, and also tells whether the request would lose what published events did.
func Refusal(ctx context.Context, q dialect.Querier, p *projection.Projection, s *state.Snapshot, r Request) error {
	if err := Check(p, r); err != nil {
		return err
	}
	return CheckPublished(ctx, q, p, s, nil)
}

var errPausedInPlace = fmt.Errorf("%w, and is rebuilt in place: resume it first", projection.ErrPaused)

// StartOrJoin starts a rebuild, or joins the one under way, and returns its ID.
func StartOrJoin(ctx context.Context, p *projection.Projection, r Request) (id int64, err error) {
	if err := prepareReplay(ctx, p, r); err != nil {
		return 0, err
	}
	if err := p.Control.Retry(ctx, func() error { return BecomeAuthor(ctx, p) }); err != nil {
		return 0, err
	}
	err = p.Control.Exclusive(ctx, func(c *projection.Change) error {
		if err := CheckPublished(ctx, c.Tx, p, c.Snapshot, nil); err != nil {
			return err
		}
		clamped, err := c.ClampToHead()
		if err != nil {
			return err
		}
		underWay := c.Lanes[state.Rebuild]
		_, halted := c.Stopped(state.Rebuild, state.Halted)
		switch {
		case p.Runs(c.Snapshot, state.Rebuild) && !halted && !clamped && r.isMetBy(underWay):
			id = underWay.ID
			return projection.ErrUnchanged
		case c.Paused && r.inPlace(p.Plan):
			return errPausedInPlace
		case underWay != nil: // one lane must serve both requests
			id, err = Start(c, Request{Quiet: r.Quiet && underWay.Quiet})
		default:
			id, err = Start(c, r)
		}
		return err
	})
	return id, err
}

// BecomeAuthor comes before this build takes a part in a lane. It migrates the table, and renews the sample by which other builds know whether to help.
func BecomeAuthor(ctx context.Context, p *projection.Projection) error {
	if err := p.MigrateTable(ctx); err != nil {
		return err
	}
	return sample.Renew(ctx, p)
}

// prepareReplay comes before a replay that someone has asked for. It checks the request, readies the
// table, keeps a gap that has just been filled from refusing the replay, and serves the repairs so far.
func prepareReplay(ctx context.Context, p *projection.Projection, r Request) error {
	if err := Check(p, r); err != nil {
		return err
	}
	return p.Control.Retry(ctx, func() error {
		if err := cmp.Or(p.Env.Log.ReviewGaps(ctx), p.Env.Log.Refresh(ctx)); err != nil {
			return err
		}
		s, err := p.View.Read(ctx)
		if err != nil {
			return err
		}
		if err := p.PrepareTable(ctx, p.Extent(s)); err != nil {
			return err
		}
		if err := sample.Recognise(ctx, p.Env.DB, p); err != nil {
			return err
		}
		return Serve(ctx, p)
	})
}

// Start starts a rebuild within a change that holds the checkpoints, and returns its ID.
func Start(c *projection.Change, r Request) (int64, error) {
	p := c.Projection
	if err := Check(p, r); err != nil {
		return 0, err
	}
	lane := NewLane(c, r)
	c.Announce("rebuild started", "version", p.Plan.Version, "in_place", r.inPlace(p.Plan), "cause", cmp.Or(r.Cause, "it was asked for"))
	if r.inPlace(p.Plan) {
		return lane.ID, resetInPlace(c, lane)
	}
	c.Lanes[state.Rebuild] = lane
	return lane.ID, c.RestartReplay(state.Rebuild)
}

// NewLane returns a replay's, which has yet to be given its checkpoint. It stops at the events that the live lane has heard, and that this process has no type for.
func NewLane(c *projection.Change, r Request) *state.LaneState {
	p := c.Projection
	lane := &state.LaneState{
		ID: c.Revision, Version: p.Version(), Authors: p.Authors(), Names: p.Plan.Chain.Names(),
		Quiet: r.Quiet, Repairing: r.repairing, WasOwed: r.owed, Cause: r.Cause, Removal: c.Lanes[state.Live].OwedRemoval(), Began: time.Now().UnixMicro(),
	}
	lane.AddNames(p.Unclaimed(c.Lanes[state.Live].Names))
	return lane
}

// refusalInPlace says why the projection's records rule out a rebuild in place for now.
func refusalInPlace(c *projection.Change) (refusal, err error) {
	pending, err := c.Letters(state.Live, state.Filter{Pending: true, Limit: 1})
	if len(pending) > 0 && c.Projection.Plan.Any(func(l *listener.Listener) bool { return l.SkipFrom <= listener.Repeated }) {
		refusal = errors.New("it has dead letters, and live-only or side-effect listeners that a rebuild would not run for them: retry or discard them first")
	}
	return refusal, err
}

// resetInPlace empties the projection, and sends its live lane back to the beginning of the log.
func resetInPlace(c *projection.Change, lane *state.LaneState) error {
	p := c.Projection
	lane.Repairing = false
	if err := eventlog.CheckComplete(c.Ctx, c.Tx); err != nil {
		return err
	}
	if refusal, err := refusalInPlace(c); refusal != nil || err != nil {
		return cmp.Or(err, refusal)
	}
	if err := failure.Protect(func() error { return p.Plan.Reset(c.Ctx, c.Tx.Gorm(c.Ctx, nil)) }); err != nil {
		return fmt.Errorf("OnReset: %w", err)
	}
	if err := Rebuilt(c, lane); err != nil {
		return err
	}
	missed, err := firstUnserved(c, math.MaxInt64)
	if err != nil {
		return err
	}
	oweClearing(c, missed)
	lane.Quiet, lane.WasOwed = false, false
	c.NoteReplaced(lane)
	lane.Replayed = append(c.Applied(state.Live), c.Lanes[state.Live].Replayed...)
	c.Lanes[state.Live] = lane
	c.NoteRebuilt(lane)
	if err := c.EndReplay(state.Rebuild); err != nil {
		return err
	}
	return c.RestartLive(state.Filter{Pending: true})
}

// Rebuilt tells the downstreams that the lane's models replace the live ones. Unless it is
// Repairing, they have done without late work and overrides. For a removal, they have done without the overrides.
func Rebuilt(c *projection.Change, lane *state.LaneState) error {
	r := state.Repair{Kind: state.Rebuilt, Asked: !lane.Repairing, For: cmp.Or(lane.Removal, c.Lanes[state.Live].OwedRemoval())}
	if r.Asked {
		if err := c.RemoveLetters(state.Live, state.Filter{Verdict: state.Late}); err != nil {
			return err
		}
	}
	if r.Asked || lane.Removal != 0 {
		overrides, err := c.Letters(state.Live, state.Filter{Verdict: state.Override, Limit: 1})
		if len(overrides) > 0 {
			r.Position, err = c.Applied(state.Live).End(), c.RemoveLetters(state.Live, state.Filter{Verdict: state.Override})
		}
		if err != nil {
			return err
		}
	}
	if r.For != 0 {
		if err := state.ForgetKeys(c.Ctx, c.Tx, c.Projection.Name); err != nil {
			return err
		}
	}
	if c.Projection.Plan.Publish {
		c.RecordRepair(r)
	}
	return nil
}

// AwaitRebuild returns when the rebuild's models have become the live ones.
func AwaitRebuild(ctx context.Context, p *projection.Projection, id int64) error {
	return projection.Until(ctx, p, nil, func(s *state.Snapshot) (bool, error) {
		lane := s.Lanes[state.Rebuild]
		switch {
		case s.Rebuilt >= id:
			replayed := s.Lanes[state.Live].Replayed.End() // which is 0 unless it was rebuilt in place
			if s.Applied(state.Live).Full() >= replayed {
				return true, nil
			}
			return projection.Reached(ctx, p, s, replayed)
		case lane == nil:
			return false, errors.New("the rebuild was abandoned")
		case !p.Runs(s, state.Rebuild):
			return false, fmt.Errorf("a rebuild by other code, at version %d, has replaced this one", lane.Version.Own)
		}
		return false, projection.Halted(ctx, p, s, state.Rebuild)
	})
}

// Abandon gives up a replay, unless a later request has taken its lane.
func Abandon(ctx context.Context, p *projection.Projection, lane state.Lane, id int64) error {
	return p.Control.Exclusive(ctx, func(c *projection.Change) error {
		replay := c.Lanes[lane]
		if replay == nil || replay.ID != id {
			return projection.ErrUnchanged
		}
		if lane != state.Rebuild {
			return c.EndReplay(lane)
		}
		if c.Lanes[state.Live].Version.Older(replay.Version) {
			return projection.ErrUnchanged // a new version has no other way forward, so its lane stays to show why it stopped
		}
		c.Announce("rebuild abandoned")
		return c.EndReplay(lane)
	})
}
