// Package dialects is the only code that asks which database the app has.
// To support another, implement dialect.Dialect in a new package and add it here.
package dialects

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/dialect/postgres"
	"github.com/projections/projections/gormproj/internal/dialect/sqlite"
)

// Of returns the dialect of db.
func Of(db *gorm.DB) (dialect.Dialect, error) {
	switch name := db.Name(); name {
	case "postgres":
		return postgres.New(), nil
	case "sqlite":
		return sqlite.New(), nil
	default:
		return nil, fmt.Errorf("the GORM dialect %q is not supported: use postgres or sqlite", name)
	}
}
