package deadletter

import (
	"context"
	"math"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Follow keeps the projection's copies of an upstream's dead letters in step with those, until ctx ends.
// Whoever retries a letter applies the stored copies too, so these need it only after a
// rebuild. Copies in memory are out of another process's reach, and need it after any change.
func Follow(ctx context.Context, p, upstream *projection.Projection) {
	var followed *changes
	delays := database.Backoff()
	for ctx.Err() == nil {
		ownRevised, upstreamRevised := p.View.Revised.Next(), upstream.View.Revised.Next()
		latest, err := changesOf(ctx, p, upstream)
		if err == nil && (followed == nil || latest != *followed) {
			err = retryCopies(ctx, p, upstream)
		}
		if err != nil {
			_ = database.Pause(ctx, delays.NextBackOff())
			continue
		}
		followed = &latest
		delays.Reset()
		select {
		case <-ownRevised:
		case <-upstreamRevised:
		case <-ctx.Done():
		}
	}
}

// changes differs whenever Follow may have work.
type changes struct{ own, upstream int64 }

func changesOf(ctx context.Context, p, upstream *projection.Projection) (changes, error) {
	own, err := p.View.Current(ctx)
	if err != nil {
		return changes{}, err
	}
	theirs, err := upstream.View.Current(ctx)
	if err != nil {
		return changes{}, err
	}
	if p.InMemory() && !upstream.InMemory() {
		return changes{own.Rebuilt, theirs.Revision}, nil
	}
	return changes{own.Rebuilt, theirs.Rebuilt}, nil
}

// FollowOnce applies the copies of the letters that the upstreams no longer hold.
func FollowOnce(ctx context.Context, p *projection.Projection) error {
	for _, upstream := range p.ReachableUpstreams() {
		if !upstream.Plan.Tolerant() {
			continue
		}
		if err := retryCopies(ctx, p, upstream); err != nil {
			return err
		}
	}
	return nil
}

// retryCopies applies the copies of letters that the upstream no longer holds. One that fails stays a dead letter.
func retryCopies(ctx context.Context, p, upstream *projection.Projection) error {
	if p.InMemory() { // wait for a transaction that may be about to copy a letter that has just gone
		if err := p.Control.Exclusive(ctx, func(*projection.Change) error { return projection.ErrUnchanged }); err != nil {
			return err
		}
	}
	snapshot, err := p.View.Current(ctx)
	if err != nil || !p.Runs(snapshot, state.Live) || snapshot.Lanes[state.Rebuild] != nil && !p.InMemory() {
		return err // the end of the rebuild brings another call
	}
	copies, err := List(ctx, p, state.Filter{Pending: true})
	if err != nil {
		return err
	}
	held, err := heldBy(ctx, upstream)
	if err != nil {
		return err
	}
	seenParked := map[state.StageKey]bool{} // one retry goes through all of a key's parked letters
	for _, l := range copies {
		if l.Stage != upstream.Name || seenParked[l.StageKey] {
			continue
		}
		seenParked[l.StageKey] = l.Verdict == state.Parked
		if !held[l.ID()] {
			_ = retryCopyOrWarn(ctx, p, l)
		}
	}
	return nil
}

// heldBy returns the IDs of the letters that are still to be retried or discarded.
func heldBy(ctx context.Context, p *projection.Projection) (map[string]bool, error) {
	letters, err := List(ctx, p, state.Filter{Pending: true})
	held := map[string]bool{}
	for _, l := range letters {
		held[l.ID()] = true
	}
	return held, err
}

// WithoutHeldCopies removes from the projection's letters those that wait for an upstream's retry.
func WithoutHeldCopies(ctx context.Context, p *projection.Projection, letters []state.Letter) ([]state.Letter, error) {
	held := map[string]map[string]bool{p.Name: nil} // by stage
	for _, upstream := range p.ReachableUpstreams() {
		if !slices.ContainsFunc(letters, func(l state.Letter) bool { return l.Stage == upstream.Name }) {
			continue
		}
		ids, err := heldBy(ctx, upstream)
		if err != nil {
			return nil, err
		}
		held[upstream.Name] = ids
	}
	return slices.DeleteFunc(letters, func(l state.Letter) bool {
		ids, known := held[l.Stage]
		return !known || ids[l.ID()]
	}), nil
}

func retryCopyOrWarn(ctx context.Context, p *projection.Projection, l state.Letter) error {
	err := RetryCopy(ctx, p, l)
	if err != nil && ctx.Err() == nil {
		p.Logger.Warn("cannot follow the upstream's dead letter", "letter", l.ID(), "error", err)
	}
	return err
}

// LateRetries returns the records of the skipped letters that p's upstreams retried when they
// stood at or after the position. Their models had that work out of order, and so must p's copies.
func LateRetries(ctx context.Context, q dialect.Querier, p *projection.Projection, position int64) ([]state.Letter, error) {
	var all []state.Letter
	for _, upstream := range p.ReachableUpstreams() {
		if upstream.Plan.Policy != plan.Skip {
			continue
		}
		records, err := upstream.Records.Letters(ctx, q, state.Retried, state.Filter{After: position - 1, Through: math.MaxInt64})
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}

// FollowLateRetries applies the copies of the letters that upstreams retried when they stood at the position.
func FollowLateRetries(ctx context.Context, p *projection.Projection, position int64) error {
	records, err := LateRetries(ctx, p.Env.DB, p, position)
	records = slices.DeleteFunc(records, func(record state.Letter) bool { return record.Position != position })
	if err != nil || len(records) == 0 {
		return err
	}
	late := &p.LateRetries
	if err := late.Lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer late.Lock.Release(1)
	for _, record := range records {
		copies, err := List(ctx, p, state.Filter{After: record.Skipped - 1, Through: record.Skipped, Pending: true})
		if err != nil {
			return err
		}
		for _, l := range copies {
			if l.Stage != record.Stage || late.Failed[l.ID()] {
				continue
			}
			if err := retryCopyOrWarn(ctx, p, l); err != nil && ctx.Err() == nil {
				late.Failed[l.ID()] = true
			}
		}
	}
	return context.Cause(ctx)
}
