package engine

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/schema"
)

// addIndexIfQuick makes sure of an index on a short log. On a long one it leaves that to the running engine.
func (e *Engine) addIndexIfQuick(ctx context.Context, index dialect.Index) {
	if e.config.ExternalSchema {
		if present, err := e.env.DB.Dialect.HasIndex(ctx, e.env.DB, index.Name); err == nil && !present {
			e.config.Logger.Warn("the log lacks an index, so reading a part of it takes time by its whole length", "sql", index.Create(""))
		}
		return
	}
	// AddIndex meets any error again, and reports it.
	if present, _ := schema.AddIndexIfQuick(ctx, e.env.DB, index); !present && !slices.Contains(e.missingIndexes, index) {
		e.missingIndexes = append(e.missingIndexes, index)
	}
}

func (e *Engine) addIndexes(ctx context.Context, indexes []dialect.Index) {
	for _, index := range indexes {
		schema.AddIndex(ctx, e.env.DB, index, e.config.Logger)
	}
}
