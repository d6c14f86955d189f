package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/build"
	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/eventlog"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// Register records this process's build. It fails if the projection has heard stored events that the build has no type for.
func Register(ctx context.Context, p *projection.Projection) error {
	if !p.Folds() {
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
	// An earlier build must be able to start again. It stops at such events, and rebuilds nothing without them.
	unclaimed := slices.DeleteFunc(p.Unclaimed(heard), func(name string) bool { return builds.Predates(p.Code.ID, name) })
	if err := checkNotStored(ctx, db, unclaimed); err != nil || builds.Find(p.Code.ID) != nil {
		return err
	}
	return db.Atomically(ctx, func(tx *database.Tx) error { return p.Code.Register(ctx, tx, p.Name) })
}

// Heard returns the names that the projection has listened to.
func Heard(ctx context.Context, p *projection.Projection) ([]string, error) {
	builds, err := build.Read(ctx, p.Env.DB, p.Name)
	if err != nil {
		return nil, err
	}
	return heardBy(ctx, p, builds)
}

// heardBy goes by the lanes or, for a projection in memory, by its last other build.
func heardBy(ctx context.Context, p *projection.Projection, builds build.Records) (names []string, err error) {
	if !p.InMemory() {
		s, err := p.Records.Read(ctx, p.Env.DB)
		if err != nil || s.Revision == 0 {
			return nil, err
		}
		return slices.Concat(s.Lanes[state.Live].Names, s.NextLive().Names), nil
	}
	for _, r := range builds {
		if r.ID != p.Code.ID {
			names = r.Declaration.Heard
		}
	}
	return slices.Clone(names), nil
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
