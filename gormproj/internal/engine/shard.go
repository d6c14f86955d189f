package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/shard"
)

// requestEvents has sharded ingesters, in any process and at any later time, take every event that the
// projections need from other shards. It refuses a projection for which that comes too late.
func requestEvents(ctx context.Context, env *projection.Env, projections []*projection.Projection) error {
	needs := make([][]string, len(projections))
	var names []string
	for i, p := range projections {
		needed, wanted := p.Plan.Chain.NamesForEveryShard()
		needs[i], names = needed, slices.Concat(names, needed, wanted)
	}
	var everywhere shard.Rules
	err := env.DB.Retry(ctx, func() (err error) {
		everywhere, err = shard.Request(ctx, env.DB, names, func(name string) bool { return env.Registry.Named(name).HasAggregateID() })
		return err
	})
	if err != nil {
		return fmt.Errorf("gormproj: %w", err)
	}
	var problems []error
	for i, p := range projections {
		split := slices.DeleteFunc(needs[i], func(name string) bool { return everywhere[name] })
		if len(split) > 0 {
			problems = append(problems, projectionError(p.Title, fmt.Errorf("its models may need any event %s, but this database has taken only those of its shard's aggregates: "+
				"fill new databases, starting the projection no later than their ingesters, or run it in a reader without Shard", strings.Join(split, " or "))))
		}
	}
	return errors.Join(problems...)
}
