package sqlite

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

func (sqlite) SchemaSteps(from int) []string {
	if from != 2 {
		return nil
	}
	return []string{
		"DROP TRIGGER IF EXISTS gormproj_outbox_fence",
		"DROP TRIGGER IF EXISTS gormproj_projections_fence",
		"ALTER TABLE gormproj_outbox DROP COLUMN format",
	}
}

// RecordDeletions keeps the body on one line, for migration tools that end a statement where a line ends in a semicolon.
func (sqlite) RecordDeletions() []string {
	return []string{`CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events WHEN OLD.kind <> 1
  BEGIN INSERT OR IGNORE INTO gormproj_gaps VALUES (OLD.position, OLD.position, 1); END`}
}

// Refuse breaks a constraint that has the message as its name, as only a trigger can raise an error.
func (sqlite) Refuse(condition, message string) []string {
	return []string{
		fmt.Sprintf(`CREATE TEMP TABLE IF NOT EXISTS gormproj_refusal (refused CONSTRAINT "%s" CHECK (NOT refused))`, message),
		"INSERT INTO gormproj_refusal SELECT " + condition,
		"DROP TABLE gormproj_refusal",
	}
}

func (s sqlite) Locate(ctx context.Context, q dialect.Querier, table string) (found, current string, err error) {
	const main = "main"
	columns, err := s.Columns(ctx, q, table)
	if len(columns) == 0 {
		return "", main, err
	}
	return main, main, nil
}
