package admin

import (
	"context"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/internal/inspect"
)

// rebuildKey takes the key as a person types it.
func rebuildKey(ctx context.Context, engine *gormproj.Engine, name, text string) error {
	models, lacking := inspect.ModelsOf(core(engine), name)
	if lacking != nil {
		return engine.RebuildKey(ctx, name, text) // which says why not
	}
	stored, err := models.ParseKey(ctx, text)
	if err != nil {
		return err
	}
	ctx, key := models.AppKey(ctx, stored)
	return engine.RebuildKey(ctx, name, key)
}
