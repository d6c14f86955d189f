package gormproj

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/internal/schema"
)

// SchemaSQL returns the SQL that creates the library's tables in db's dialect, for use with Config.ExternalSchema.
// [UpgradeSQL] is for tables that an earlier release made, and [Engine.ModelsSQL] gives those of the models.
func SchemaSQL(db *gorm.DB) (string, error) { return UpgradeSQL(db, 0) }

// UpgradeSQL returns the SQL that takes the library's tables from a format to this release's, in db's dialect.
// It is empty if that is this release's. A database's format is the greatest in its table gormproj_migrations.
func UpgradeSQL(db *gorm.DB, from int) (string, error) {
	d, err := dialects.Of(db)
	if err != nil {
		return "", fmt.Errorf("gormproj: %w", err)
	}
	script, err := schema.Script(d, from)
	if err != nil {
		return "", fmt.Errorf("gormproj: %w", err)
	}
	return script, nil
}

// ModelsSQL returns the SQL that creates the registered projections' tables and indexes.
// It runs none of it, and gives the same whichever of them exist. After a model changes, compare its output with the last one.
func (e *Engine) ModelsSQL(ctx context.Context) (string, error) { return e.core().ModelsSQL(ctx) }
