package engine

import (
	"context"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/schema"
)

// addIndexIfQuick makes sure of an index on a short log. Otherwise it leaves that to the running engine.
func (e *Engine) addIndexIfQuick(ctx context.Context, index dialect.Index) {
	present := false
	if !e.config.ExternalSchema {
		present, _ = schema.AddIndexIfQuick(ctx, e.env.DB, index) // AddIndex meets any error again, and reports it
	}
	if !present && !slices.Contains(e.missingIndexes, index) {
		e.missingIndexes = append(e.missingIndexes, index)
	}
}

// addIndexes builds those that are missing or, under ExternalSchema, logs their SQL.
func (e *Engine) addIndexes(ctx context.Context, indexes []dialect.Index) {
	for _, index := range indexes {
		if !e.config.ExternalSchema {
			schema.AddIndex(ctx, e.env.DB, index, e.config.Logger)
			continue
		}
		if present, err := e.env.DB.Dialect.HasIndex(ctx, e.env.DB, index.Name); err == nil && !present {
			e.config.Logger.Warn("the log lacks an index, so reading a part of it takes time by its whole length", "sql", index.Create(""))
		}
	}
}
