package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// installation says where an app's models are. The library's tables hold the checkpoints of one set of
// models, so an app that has its models elsewhere must not use them. The first app's is stored.
type installation struct {
	// modelsSchema is where GORM creates tables. It is empty if the library's are there, so that the schema can be renamed.
	modelsSchema string
	tablePrefix  string
}

func (i installation) String() string {
	if i.modelsSchema == "" {
		return fmt.Sprintf("beside them, with the TablePrefix %q", i.tablePrefix)
	}
	return fmt.Sprintf("in the schema %q, with the TablePrefix %q", i.modelsSchema, i.tablePrefix)
}

const ownTables = "another app needs tables of its own: give it another SQLite file, or on PostgreSQL a search_path with only its own schema"

// installationOf returns the app's, and the schema in which it finds the library's tables.
func installationOf(ctx context.Context, db *database.DB) (i installation, librarySchema string, err error) {
	librarySchema, i.modelsSchema, err = db.Dialect.Locate(ctx, db, "gormproj_migrations")
	if i.modelsSchema == librarySchema {
		i.modelsSchema = ""
	}
	// This works for a naming strategy of the app's own, too.
	name := db.Gorm(ctx).NamingStrategy.TableName("Model")
	i.tablePrefix = name[:max(0, strings.LastIndex(strings.ToLower(name), "model"))]
	return i, librarySchema, err
}

// checkCreatedHere fails unless the library's tables are where this app would have created them.
func checkCreatedHere(ctx context.Context, db *database.DB) error {
	own, librarySchema, err := installationOf(ctx, db)
	if err != nil || own.modelsSchema == "" {
		return err
	}
	return fmt.Errorf("the search_path finds the library's tables in the schema %q, but would put the models in %q: if this is the same app, put %[1]q first; %[3]s",
		librarySchema, own.modelsSchema, ownTables)
}

// checkInstallation fails if the library's tables are another app's. If they are nobody's, they become this app's.
func checkInstallation(ctx context.Context, db *database.DB, external bool) error {
	own, librarySchema, err := installationOf(ctx, db)
	if err != nil {
		return err
	}
	stored, err := storedInstallation(ctx, db)
	if errors.Is(err, sql.ErrNoRows) {
		stored, err = claim(ctx, db, own, external)
	}
	if err != nil || stored == own {
		return err
	}
	return fmt.Errorf("the library's tables in the schema %q belong to an app that has its models %s, and this one has them %s: %s. "+
		"If this is the same app, restore its settings or, once it has moved its models, run \"DELETE FROM gormproj_installation\"", librarySchema, stored, own, ownTables)
}

func storedInstallation(ctx context.Context, db *database.DB) (i installation, err error) {
	err = dialect.One(ctx, db, "SELECT models_schema, table_prefix FROM gormproj_installation", nil, &i.modelsSchema, &i.tablePrefix)
	return i, err
}

// claim stores own unless another process is quicker, and returns what is stored.
func claim(ctx context.Context, db *database.DB, own installation, external bool) (installation, error) {
	if !external { // the app's own migrations may keep the library in a schema apart
		if err := checkCreatedHere(ctx, db); err != nil {
			return own, err
		}
	}
	_, err := db.ExecContext(ctx, "INSERT INTO gormproj_installation (id, models_schema, table_prefix) VALUES (1, $1, $2) ON CONFLICT DO NOTHING", own.modelsSchema, own.tablePrefix)
	if err != nil {
		return own, fmt.Errorf("record where the models are: %w", err)
	}
	return storedInstallation(ctx, db)
}

// CheckModelsTable fails if the search_path leads the name of a model's table to another installation's schema.
func CheckModelsTable(ctx context.Context, db *database.DB, table string) error {
	if strings.Contains(table, ".") { // the app has said where
		return nil
	}
	found, current, err := db.Dialect.Locate(ctx, db, table)
	if err != nil || found == "" || found == current {
		return err
	}
	librarySchema, _, err := db.Dialect.Locate(ctx, db, "gormproj_migrations")
	if err != nil || found == librarySchema {
		return err
	}
	other, _, err := db.Dialect.Locate(ctx, db, found+".gormproj_migrations")
	if err != nil || other == "" {
		return err
	}
	return fmt.Errorf("the search_path finds its table %s in the schema %q, which has another app's log: create the table in %q, or take %[2]q off the search_path", table, found, current)
}
