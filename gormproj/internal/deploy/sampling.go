package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/sample"
	"github.com/projections/projections/gormproj/internal/state"
)

// A sample is renewed at once if it lacks some kind of event or most of the log, and otherwise at these intervals.
const (
	SampleInterval = time.Second
	afterRepair    = 10 * time.Second
	afterEvents    = 5 * time.Minute
	// behindCatchUp is how long a renewal that is due may wait for a catch-up, as the rows come first.
	behindCatchUp = 10 * time.Second
)

// Sampler keeps the samples of an engine's builds up to date, so that its successors can compare themselves with them.
// It is not safe for concurrent use.
type Sampler struct {
	env         *projection.Env
	projections []*projection.Projection
	began       time.Time
	renewed     map[*projection.Projection]renewal
	// catalog was read when the log stood at head.
	catalog eventlog.Catalog
	head    int64
}

// renewal is when a sample was last renewed, with the number of the last repair then, and the rounds of compaction.
type renewal struct {
	at             time.Time
	repair, rounds int64
}

// roundsOf counts those that may have removed some of the projection's sample.
func roundsOf(p *projection.Projection) (rounds int64) {
	for _, table := range p.Tables {
		rounds += table.Tracking.Compacted.Load()
	}
	return rounds
}

// NewSampler takes all of an engine's projections.
func NewSampler(env *projection.Env, all []*projection.Projection) *Sampler {
	sampled := slices.DeleteFunc(slices.Clone(all), func(p *projection.Projection) bool { return !p.HasAuthors() || len(p.Code.Declaration.Stages) == 0 })
	return &Sampler{env: env, projections: sampled, began: time.Now(), renewed: map[*projection.Projection]renewal{}}
}

// RenewDue is called every SampleInterval. It sends nothing while the log stands still.
func (s *Sampler) RenewDue(ctx context.Context) error { return s.renewIf(ctx, s.isDue) }

// RenewLagging is for an engine that stops.
func (s *Sampler) RenewLagging(ctx context.Context) error {
	return s.renewIf(ctx, func(p *projection.Projection) bool {
		return len(s.unsampled(p, s.head)) > 0 || s.renewed[p].repair != s.env.Log.Tip().Repair || s.renewed[p].rounds != roundsOf(p)
	})
}

func (s *Sampler) renewIf(ctx context.Context, due func(*projection.Projection) bool) error {
	if head := s.env.Log.Head(); head != s.head {
		if err := s.env.Log.UpdateCatalog(ctx, eventlog.CatalogLag); err != nil {
			return err
		}
		catalog, err := eventlog.ReadCatalog(ctx, s.env.DB)
		if err != nil {
			return err
		}
		s.catalog, s.head = catalog, head
	}
	var problems []error
	for _, p := range s.projections {
		snapshot, err := p.View.Current(ctx)
		if err != nil || !snapshot.Lanes[state.Live].Admits(p.Code.ID) && !snapshot.NextLive().Admits(p.Code.ID) {
			problems = append(problems, err)
			continue
		}
		if due(p) {
			s.renewed[p] = renewal{time.Now(), s.env.Log.Tip().Repair, roundsOf(p)}
			problems = append(problems, renew(ctx, p))
		}
		problems = append(problems, shareFindings(ctx, p, snapshot))
	}
	return errors.Join(problems...)
}

// renew has a deadline, as one of the app's functions may hang.
func renew(ctx context.Context, p *projection.Projection) error {
	ctx, cancel := context.WithTimeout(ctx, p.Env.TakeoverAfter)
	defer cancel()
	if err := sample.Renew(ctx, p); err != nil {
		return fmt.Errorf("projection %q: %w", p.Title, err)
	}
	return nil
}

func (s *Sampler) unsampled(p *projection.Projection, through int64) eventlog.Catalog {
	return s.catalog.Named(p.Code.Declaration.Replayed()...).Permanent(p.Code.Sampled.Load(), through)
}

func (s *Sampler) isDue(p *projection.Projection) bool {
	last, sampled, applied := s.renewed[p], p.Code.Sampled.Load(), p.View.Applied()
	unsampled := s.unsampled(p, applied)
	caughtUp := s.head-applied < eventlog.CatalogLag
	switch {
	case !caughtUp && time.Since(cmp.Or(last.at, s.began)) < behindCatchUp:
		return false
	case last.at.IsZero(): // which folds an earlier process's sample again
		return s.head > 0
	case last.repair != s.env.Log.Tip().Repair && time.Since(last.at) > afterRepair, last.rounds != roundsOf(p):
		return true
	case slices.ContainsFunc(unsampled, func(span eventlog.Span) bool { return span.First > sampled }):
		return true
	}
	return len(unsampled) > 0 && (caughtUp && applied >= 2*sampled || time.Since(last.at) > afterEvents)
}

// shareFindings stores what this process has learnt of its code, for Status and for its successors.
func shareFindings(ctx context.Context, p *projection.Projection, s *state.Snapshot) error {
	impurity, sentSQL := p.Code.Impurity.Get(), p.Code.SentSQL.Load()
	lacks := func(live *state.LaneState) bool {
		return live.Admits(p.Code.ID) && (sentSQL && !live.SentSQL || impurity != "" && (!live.Impure || live.Author(p.Code.ID).Impurity == ""))
	}
	if !lacks(s.Lanes[state.Live]) {
		return nil
	}
	return p.Control.Amend(ctx, func(c *projection.Change) error {
		live := c.Lanes[state.Live]
		if !lacks(live) {
			return projection.ErrUnchanged
		}
		live.SentSQL, live.Impure, live.Author(p.Code.ID).Impurity = live.SentSQL || sentSQL, live.Impure || impurity != "", impurity
		return nil
	})
}

// RenewIfWanted renews the build's sample if a new build waits for that.
func RenewIfWanted(ctx context.Context, p *projection.Projection, s *state.Snapshot) error {
	wanted := p.Code.Sampled.Load() < s.SampleWanted || p.Code.Redraws.Load() != s.RedrawsWanted
	if !wanted || !s.Lanes[state.Live].Admits(p.Code.ID) {
		return nil
	}
	if err := renew(ctx, p); err != nil {
		return err
	}
	p.Code.Redraws.Store(s.RedrawsWanted)
	return nil
}
