package sample

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/listener"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/read"
	"github.com/projections/projections/gormproj/internal/state"
	"github.com/projections/projections/gormproj/internal/store"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// A process that is killed may leave rows of which its sample says nothing yet. Some of those are then compared with a replay.
const (
	checkedRows = 16
	checkTime   = 2 * time.Second
)

// CompareRows is Compare for the live rows of an author that has ended, where its sample lags far behind them. It finds no
// difference if the rows may differ from a replay for another reason, or if replaying their keys takes too long.
func CompareRows(ctx context.Context, p *projection.Projection, e Evidence, author state.Author) (d build.Difference, err error) {
	spans := e.Unsampled(author.Build, author.Through)
	if len(spans) == 0 || p.Plan.Shape == nil || p.Plan.Chain.Any(func(l *listener.Listener) bool { return l.Model != nil && (l.LiveOnly() || l.MayQuery()) }) {
		return d, nil
	}
	if sampled := e.Builds.Find(author.Build).Sampled; 2*sampled > author.Through {
		spans = slices.DeleteFunc(spans, func(s eventlog.Span) bool { return s.First <= sampled })
	}
	if len(spans) == 0 {
		return d, nil
	}
	if err := Renew(ctx, p); err != nil || p.Code.Impurity.Get() != "" {
		return d, err
	}
	brief, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	err = p.Env.DB.Snapshot(brief, p.Env.DB.DB, func(conn *sql.Conn) error {
		l, err := newLab(brief, p, conn)
		if err == nil {
			d, err = l.compareRows(spans, author.Through)
		}
		return err
	})
	if ctx.Err() == nil && brief.Err() != nil {
		return build.Difference{}, nil
	}
	return d, err
}

func (l *lab) compareRows(spans eventlog.Catalog, through int64) (d build.Difference, err error) {
	p, own := l.projection, l.stages[len(l.stages)-1]
	s, err := p.Records.Read(l.ctx, l.q)
	if err != nil {
		return d, err
	}
	if plain, err := l.rowsFollowFromLog(s); !plain {
		return d, err
	}
	causes, err := l.recentKeys(spans, through)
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

// rowsFollowFromLog is false if the chain has had repairs, or its upstreams failures or published events.
func (l *lab) rowsFollowFromLog(s *state.Snapshot) (bool, error) {
	live := s.Lanes[state.Live]
	names := []string{l.projection.Name}
	for _, of := range l.projection.Upstreams {
		letters, err := of.Records.Letters(l.ctx, l.q, state.Live, state.Filter{Limit: 1})
		if err != nil || len(letters) > 0 {
			return false, err
		}
		names = append(names, of.Name)
	}
	repairs, err := state.Repairs(l.ctx, l.q, names, 0, math.MaxInt64)
	return err == nil && len(repairs) == 0 && !live.Accepted && !live.Unrecorded && !live.LostEvents && s.Diverged == "", err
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

// recentKeys returns some keys that the spans' latest events reach, each with such an event.
func (l *lab) recentKeys(spans eventlog.Catalog, through int64) (map[string]*event, error) {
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
