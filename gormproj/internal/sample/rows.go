package sample

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/plan"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// A sample may say little of the rows: a kill has left it far behind, or it has lost events since. Some rows are then compared with a replay.
const (
	checkedRows = 16
	checkTime   = 2 * time.Second
)

// ErrTooEarly means that the rows can be compared only once the live lane has followed a repair.
var ErrTooEarly = errors.New("its rows have yet to follow a repair")

// CompareRows follows Compare, for the live rows of an author that has ended and whose sample says too little. It finds
// no difference if the rows may differ from a replay for another reason, or if replaying their keys takes too long.
func (j *Judge) CompareRows(ctx context.Context, e Evidence, author state.Author) (d build.Difference, err error) {
	p := j.Projection
	spans, through := j.inDoubt(e, author)
	if len(spans) == 0 || !isReplayable(p.Plan) {
		return d, nil
	}
	brief, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	err = p.Env.DB.Snapshot(brief, p.Env.DB.DB, func(conn *sql.Conn) error {
		l, err := newLab(brief, p, conn)
		if err != nil {
			return err
		}
		s, err := p.Records.Read(brief, conn)
		if err != nil {
			return err
		}
		if plain, err := l.rowsFollowFromLog(s); !plain {
			return err
		}
		if err := j.checkFollowed(l, s); err != nil {
			return err
		}
		d, err = l.compareRows(s, spans, min(through, s.Applied(state.Live).End()))
		return err
	})
	if ctx.Err() == nil && brief.Err() != nil {
		return build.Difference{}, nil
	}
	if err != nil || d.Reason == "" {
		return d, err
	}
	if err := Renew(ctx, p); err != nil || p.Code.Impurity.Get() != "" { // impure code differs from itself
		return build.Difference{}, err
	}
	return d, nil
}

// inDoubt returns the spans for which an author's sample does not vouch, and how far they count.
func (j *Judge) inDoubt(e Evidence, author state.Author) (spans eventlog.Catalog, through int64) {
	record := e.Builds.Find(author.Build)
	if record == nil {
		return nil, 0
	}
	if j.FoundDamaged(author.Build) { // only later states of its tracked rows may be left
		return e.Catalog.Named(record.Declaration.Replayed()...).Permanent(0, math.MaxInt64), math.MaxInt64
	}
	spans = e.Unsampled(author.Build, author.Through)
	if 2*record.Sampled > author.Through {
		spans = slices.DeleteFunc(spans, func(s eventlog.Span) bool { return s.First <= record.Sampled })
	}
	return spans, author.Through
}

// isReplayable reports whether a replay in memory gives exactly the stored models. After a
// compaction it adds a group's members in another order, which shows in a sum of floats or in a list.
func isReplayable(p *plan.Plan) bool {
	if len(p.Chain.Compacted()) > 0 && slices.ContainsFunc(p.Chain, (*plan.Plan).DependsOnOrder) {
		return false
	}
	return p.Shape != nil && !p.Chain.Any(func(l *listener.Listener) bool { return l.Model != nil && (l.LiveOnly() || l.MayQuery()) })
}

// checkFollowed fails with ErrTooEarly while the rows are of a past that the log no longer has.
func (j *Judge) checkFollowed(l *lab, s *state.Snapshot) error {
	p, live := j.Projection, s.Lanes[state.Live]
	unserved, err := state.Repairs(l.ctx, l.q, slices.Collect(maps.Keys(live.Version.Upstreams)), live.Served, math.MaxInt64)
	if err != nil {
		return err
	}
	// A redaction removes a row's superseded states even if the lane has yet to come to the latest.
	if live.LastRemoval != j.removal && len(p.Plan.Chain.Compacted()) > 0 {
		if j.headAfterRemoval, err = eventlog.StoredHead(l.ctx, l.q); err != nil {
			return err
		}
		j.removal = live.LastRemoval
	}
	if len(unserved) > 0 || s.Applied(state.Live).Full() < j.headAfterRemoval {
		return ErrTooEarly
	}
	return nil
}

func (l *lab) compareRows(s *state.Snapshot, spans eventlog.Catalog, through int64) (d build.Difference, err error) {
	p, own := l.projection, l.stages[len(l.stages)-1]
	causes, err := l.someKeys(spans, through)
	if err == nil {
		err = l.dropKeysWithLetters(causes)
	}
	if err != nil {
		return d, err
	}
	modelKeys, replay := slices.Sorted(maps.Keys(causes)), read.NewReplay(tenant.With(l.ctx, tenant.Scope{}), p, s)
	for _, key := range modelKeys {
		replay.Add(own.Plan, key)
	}
	var found build.Difference
	_, err = l.protect(func() error { // a failure shows nothing, as a rebuild might not meet it
		if err := replay.Through(l.q, s.Applied(state.Live)); err != nil {
			return err
		}
		if replay.MetIrreversible() && len(p.Plan.Chain.Compacted()) > 0 { // as in isReplayable
			return nil
		}
		rows, err := p.Store(state.Live).Load(l.ctx, l.q, modelKeys)
		stored := map[string]any{}
		for _, row := range rows {
			stored[row.Key] = row.Model
		}
		for _, key := range modelKeys {
			theirs, _ := l.digests(own, key, stored[key])
			replayed, _ := l.digests(own, key, replay.Model(own.Plan, key))
			for i := 0; i < len(theirs) && err == nil; i++ {
				if theirs[i] != replayed[i] {
					found.Merge(l.describe(mismatch{Column: l.columns[own.first+1+i], event: causes[key]}, "now gives other results"))
				}
			}
		}
		return err
	})
	if err != nil {
		return d, err
	}
	return found, nil
}

// rowsFollowFromLog is false if they have not had a rebuild that they needed, or their upstreams have had failures or published events.
func (l *lab) rowsFollowFromLog(s *state.Snapshot) (bool, error) {
	for _, of := range l.projection.Upstreams {
		letters, err := of.Records.Letters(l.ctx, l.q, state.Live, state.Filter{Limit: 1})
		if err != nil || len(letters) > 0 {
			return false, err
		}
	}
	live := s.Lanes[state.Live]
	lacksRebuild := live.Owed != nil || live.Later != nil || live.Waived || live.Accepted
	return !lacksRebuild && !live.Impure && !live.Unrecorded && !live.LostEvents && s.Diverged == "", nil
}

// dropKeysWithLetters leaves out those that a failure or a published event may have touched. If there are many of these, that is all.
func (l *lab) dropKeysWithLetters(keys map[string]*event) error {
	const many = 1000
	letters, err := l.projection.Records.Letters(l.ctx, l.q, state.Live, state.Filter{Limit: many})
	for _, letter := range letters {
		unknown := len(letters) == many || letter.Keys == nil && letter.Key == ""
		maps.DeleteFunc(keys, func(key string, _ *event) bool {
			return unknown || key == letter.Key || slices.Contains(letter.Keys, key)
		})
	}
	return err
}

// someKeys returns a few that the spans' events reach, each with such an event.
func (l *lab) someKeys(spans eventlog.Catalog, through int64) (map[string]*event, error) {
	p := l.newPool(through)
	seeds, err := p.addSeeds(spans, windowEvents)
	causes := map[string]*event{}
	for _, seed := range seeds {
		for _, key := range p.keysOf[seed] {
			if key.Stage == l.projection.Name && len(causes) < checkedRows {
				causes[key.Key] = l.events[seed]
			}
		}
	}
	return causes, err
}

// CompareSoftDeletion finds an upstream with a soft-deleted model or child, which the author has taken to be present.
// It did so in format 2, and before the upstream had such a field.
func CompareSoftDeletion(ctx context.Context, p *projection.Projection, lane state.Lane, author state.Author) (d build.Difference, err error) {
	for _, stage := range p.Plan.Chain {
		if !slices.Contains(p.Version().SoftDeleting, stage.Name) || slices.Contains(author.Version.SoftDeleting, stage.Name) {
			continue
		}
		err = p.Stores(lane).Models[stage].Pages(ctx, p.Env.DB, func(rows []store.Row) error {
			if slices.ContainsFunc(rows, func(row store.Row) bool { return stage.Shape.HasSoftDeleted(row.Model) }) {
				d.Add(state.Continues, "the soft-deleted models and children of %q now count as absent", stage.Title)
			}
			return nil
		})
		if err != nil {
			return d, err
		}
	}
	return d, nil
}
