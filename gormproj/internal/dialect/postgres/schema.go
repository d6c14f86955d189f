package postgres

import (
	"context"
	"fmt"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// widenOutboxKey keeps a sequence that was restarted from failing an insert.
const widenOutboxKey = "ALTER TABLE gormproj_outbox DROP CONSTRAINT gormproj_outbox_pkey, ADD PRIMARY KEY (seq, id)"

func (postgres) SchemaSteps(from int) []string {
	if from == 0 {
		return []string{
			widenOutboxKey,
			// A vacuum that truncates the table would block the app's inserts.
			"ALTER TABLE gormproj_outbox SET (vacuum_truncate = false)",
			// This lets a projection that wants few event names filter within the index. With the name as the
			// first column, a planner without statistics would sort the whole log for each page.
			"CREATE INDEX gormproj_events_name ON gormproj_events (position, name)",
		}
	}
	steps := []string{widenOutboxKey, "ALTER TABLE gormproj_dead_letters ALTER COLUMN seq DROP IDENTITY"}
	if from == 2 {
		steps = append(steps,
			"DROP FUNCTION IF EXISTS gormproj_outbox_fence, gormproj_projections_fence CASCADE",
			"ALTER TABLE gormproj_outbox DROP COLUMN format")
	}
	return steps
}

// RecordDeletions names no schema, and relies on no search_path, so a dump works in any schema. The body is on one line, as in Refuse.
func (postgres) RecordDeletions() []string {
	return []string{
		`CREATE OR REPLACE FUNCTION gormproj_record_gaps() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN EXECUTE 'INSERT INTO ' || quote_ident(TG_TABLE_SCHEMA) || '.gormproj_gaps SELECT position, position, 1 FROM ' || ` +
			`CASE TG_OP WHEN 'DELETE' THEN 'deleted' ELSE TG_RELID::regclass::text END || ' WHERE kind <> 1 ON CONFLICT DO NOTHING'; RETURN NULL; END $$`,
		`CREATE TRIGGER gormproj_events_deleted AFTER DELETE ON gormproj_events REFERENCING OLD TABLE AS deleted
  FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps()`,
		`CREATE TRIGGER gormproj_events_truncated BEFORE TRUNCATE ON gormproj_events
  FOR EACH STATEMENT EXECUTE FUNCTION gormproj_record_gaps()`,
	}
}

// Refuse keeps the block on one line, for migration tools that end a statement where a line ends in a semicolon.
func (postgres) Refuse(condition, message string) []string {
	return []string{fmt.Sprintf("DO $$ BEGIN IF %s THEN RAISE '%s'; END IF; END $$", condition, message)}
}

func (postgres) Locate(ctx context.Context, q dialect.Querier, table string) (found, current string, err error) {
	err = dialect.One(ctx, q, `SELECT coalesce((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1)), ''),
		coalesce(current_schema(), '')`, []any{dialect.Quote(table)}, &found, &current)
	return found, current, err
}
