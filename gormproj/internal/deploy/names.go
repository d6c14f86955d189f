package deploy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Register records this process's build. It fails if the projection has heard stored events that the build has no type for.
func Register(ctx context.Context, p *projection.Projection) error {
	if p.Bridges() {
		return nil
	}
	db := p.Env.DB
	builds, err := build.Read(ctx, db, p.Name)
	if err != nil {
		return err
	}
	heard, err := heardBy(ctx, p, builds)
	if err != nil {
		return err
	}
	unclaimed := slices.DeleteFunc(heard, func(name string) bool { return !p.Env.Registry.Lacks(name) || builds.Predates(p.Code.ID, name) })
	if err := checkNotStored(ctx, db, unclaimed); err != nil || builds.Find(p.Code.ID) != nil {
		return err
	}
	return db.Atomically(ctx, func(tx *database.Tx) error { return p.Code.Register(ctx, tx, p.Name) })
}

// Unclaimed returns the names that the projection has heard, and that this process may neither read nor pass over.
func Unclaimed(ctx context.Context, p *projection.Projection) ([]string, error) {
	builds, err := build.Read(ctx, p.Env.DB, p.Name)
	if err != nil {
		return nil, err
	}
	heard, err := heardBy(ctx, p, builds)
	if err != nil {
		return nil, err
	}
	return p.Unclaimed(ctx, p.Env.DB, heard)
}

// heardBy returns the names that the projection has listened to. Without stored lanes, those are the names of its last other build.
func heardBy(ctx context.Context, p *projection.Projection, builds build.Records) (names []string, err error) {
	s, err := projection.Unregistered(p.Env, p.Name).Records.Read(ctx, p.Env.DB)
	if err != nil {
		return nil, err
	}
	if s.Revision > 0 && !p.InMemory() {
		return slices.Concat(s.Lanes[state.Live].Names, s.NextLive().Names), nil
	}
	for _, r := range builds {
		if r.ID != p.Code.ID && p.InMemory() {
			names = slices.Collect(maps.Keys(r.Declaration.Heard))
		}
	}
	return names, nil
}

func checkNotStored(ctx context.Context, db *database.DB, names []string) error {
	if len(names) == 0 {
		return nil
	}
	waiting, err := eventlog.Unnumbered(ctx, db)
	if err != nil {
		return err
	}
	numbered, err := eventlog.ReadCatalog(ctx, db)
	problems := []error{err}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if len(slices.Concat(waiting, numbered).Named(name)) > 0 {
			problems = append(problems, fmt.Errorf("it has heard the stored event %q, which no type claims any more. If that was renamed, add gormproj.FormerName(%[1]q) to its type, "+
				"or gormproj.Upcast(%[1]q, ...) if its fields have changed too. If nothing is to read it again, add gormproj.ObsoleteEvent(%[1]q) to Config.Events", name))
		}
	}
	return errors.Join(problems...)
}

// passNames follows a rollback. It lets delivery pass over the events that only a later build had a type for, once that has gone.
func (r *round) passNames() (*step, error) {
	p, live := r.p, r.Lanes[state.Live]
	if !p.Runs(r.Snapshot, state.Live) || len(r.others(live, false)) > 0 || !slices.ContainsFunc(live.Names, p.Env.Registry.Lacks) {
		return nil, nil
	}
	kept, err := p.Unclaimed(r.ctx, p.Env.DB, live.Names)
	if err != nil {
		return nil, err
	}
	for _, upstream := range p.Upstreams {
		theirs, err := upstream.View.Read(r.ctx)
		if err != nil || theirs.Revision == 0 {
			return nil, err
		}
		if names := theirs.Lanes[state.Live].Names; slices.ContainsFunc(names, p.Env.Registry.Lacks) {
			kept = append(kept, names...)
			r.poll()
		}
	}
	passed := slices.DeleteFunc(slices.Clone(live.Names), func(name string) bool { return !p.Env.Registry.Lacks(name) || slices.Contains(kept, name) })
	if len(passed) == 0 {
		return nil, nil
	}
	return &step{change: func(c *projection.Change) error {
		lane := c.Lanes[state.Live]
		lane.Names = slices.DeleteFunc(lane.Names, func(name string) bool { return slices.Contains(passed, name) })
		c.AfterCommit(func() { p.Logger.Warn("passing over events that only a later build has a type for", "events", passed) })
		return nil
	}}, nil
}
