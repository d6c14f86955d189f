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
	"github.com/projections/projections/gormproj/internal/tenant"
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

// renewal is when a sample was last renewed, with the number of the last repair then, the rounds of compaction, and the ID of the last rebuild.
type renewal struct {
	at                      time.Time
	repair, rounds, rebuilt int64
}

// renewer is one of the ways in which package sample renews one.
type renewer func(context.Context, *projection.Projection) error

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
func (s *Sampler) RenewDue(ctx context.Context) error {
	return s.renewEach(ctx, func(p *projection.Projection, now renewal) renewer {
		switch last := s.renewed[p]; {
		case !s.isDue(p, now):
			return nil
		case !last.at.IsZero() && time.Since(last.at) > afterEvents:
			return sample.Redraw
		}
		return sample.Renew
	})
}

// RenewUnfit is for an engine that stops. It renews the samples by which a successor could miss a common change.
func (s *Sampler) RenewUnfit(ctx context.Context) error {
	return s.renewEach(ctx, func(p *projection.Projection, now renewal) renewer {
		last := s.renewed[p]
		if s.lacksMuch(p, p.View.Applied()) || last.repair != now.repair || last.rounds != now.rounds || last.rebuilt != now.rebuilt {
			return sample.Renew
		}
		return nil
	})
}

// AddLatest follows RenewUnfit. If it is cut short, a successor can only miss a branch that none but the last minutes' events have taken.
func (s *Sampler) AddLatest(ctx context.Context) error {
	return s.renewEach(ctx, func(p *projection.Projection, _ renewal) renewer {
		if len(s.unsampled(p, s.head)) > 0 {
			return sample.Extend
		}
		return nil
	})
}

// renewEach leaves out the projections for which choose returns nil.
func (s *Sampler) renewEach(ctx context.Context, choose func(p *projection.Projection, now renewal) renewer) error {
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
		now := s.renewalNow(p, snapshot)
		if way := choose(p, now); way != nil {
			problems = append(problems, renew(ctx, p, way))
			if ctx.Err() != nil { // so it is still due
				return errors.Join(problems...)
			}
			s.renewed[p] = now
		}
		problems = append(problems, shareFindings(ctx, p, snapshot))
	}
	return errors.Join(problems...)
}

func (s *Sampler) renewalNow(p *projection.Projection, snapshot *state.Snapshot) renewal {
	now := renewal{at: time.Now(), repair: s.env.Log.Tip().Repair, rounds: roundsOf(p)}
	if p.Plan.Chain.Relational() { // a rebuild may bring the indexes of members that a sample is drawn by
		now.rebuilt = snapshot.Rebuilt
	}
	return now
}

// renew has a deadline, as one of the app's functions may hang.
func renew(ctx context.Context, p *projection.Projection, way renewer) error {
	ctx, cancel := context.WithTimeout(ctx, p.Env.TakeoverAfter)
	defer cancel()
	if err := way(ctx, p); err != nil {
		return fmt.Errorf("projection %q: %w", p.Title, err)
	}
	return nil
}

func (s *Sampler) unsampled(p *projection.Projection, through int64) eventlog.Catalog {
	return s.catalog.Named(p.Code.Declaration.Replayed()...).Permanent(p.Code.Sampled.Load(), through)
}

// lacksMuch reports whether the sample lacks some kind of event, or half of the log.
func (s *Sampler) lacksMuch(p *projection.Projection, applied int64) bool {
	return s.lacksName(p, applied) || len(s.unsampled(p, applied)) > 0 && applied >= 2*p.Code.Sampled.Load()
}

func (s *Sampler) lacksName(p *projection.Projection, applied int64) bool {
	return slices.ContainsFunc(s.unsampled(p, applied), func(span eventlog.Span) bool { return span.First > p.Code.Sampled.Load() })
}

func (s *Sampler) isDue(p *projection.Projection, now renewal) bool {
	last, applied := s.renewed[p], p.View.Applied()
	caughtUp := s.head-applied < eventlog.CatalogLag
	switch {
	case !caughtUp && time.Since(cmp.Or(last.at, s.began)) < behindCatchUp:
		return false
	case last.at.IsZero(): // which folds an earlier process's sample again
		return s.head > 0
	case last.repair != now.repair && time.Since(last.at) > afterRepair, last.rounds != now.rounds, last.rebuilt != now.rebuilt:
		return true
	case s.lacksName(p, applied), caughtUp && s.lacksMuch(p, applied):
		return true
	}
	return len(s.unsampled(p, applied)) > 0 && time.Since(last.at) > afterEvents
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

// MendSamples follows a removal. That has succeeded whatever becomes of this, and a successor can still go by the rows.
func MendSamples(ctx context.Context, all []*projection.Projection) {
	ctx = tenant.With(ctx, tenant.Scope{}) // a sample has any tenant's events
	for _, p := range all {
		if err := renew(ctx, p, sample.Mend); err != nil {
			p.Logger.Warn("cannot renew the sample of its code: if the next release changes that, raise its Version", "error", err)
		}
	}
}

// RenewIfWanted renews the build's sample if a new build waits for that.
func RenewIfWanted(ctx context.Context, p *projection.Projection, s *state.Snapshot) error {
	wanted := p.Code.Sampled.Load() < s.SampleWanted || p.Code.Redraws.Load() != s.RedrawsWanted
	if !wanted || !s.Lanes[state.Live].Admits(p.Code.ID) {
		return nil
	}
	if err := renew(ctx, p, sample.Renew); err != nil {
		return err
	}
	p.Code.Redraws.Store(s.RedrawsWanted)
	return nil
}
