package track

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/projection"
	"github.com/projections/projections/gormproj/internal/state"
)

// CheckTenantGone fails if a tracked table has a row of the tenant's, which would soon be logged again.
func CheckTenantGone(ctx context.Context, env *projection.Env, tenant string) error {
	all, err := state.Tracks(ctx, env.DB)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := checkTenantGone(ctx, env, all[name].Identity, tenant); err != nil {
			return err
		}
	}
	return nil
}

func checkTenantGone(ctx context.Context, env *projection.Env, c dialect.Capture, tenant string) error {
	if c.Tenant == "" {
		return nil
	}
	var has bool
	err := reading(ctx, env.DB, func(tx *database.Tx) (err error) {
		has, err = env.Log.Table(c, c.Key).HasTenant(ctx, tx, tenant)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("look for its rows in the tracked table %s: %w", c.Table, err)
	case has:
		return fmt.Errorf("the tracked table %s still has some of its rows: delete those first, soft-deleted ones too", c.Table)
	}
	return nil
}
