package schema

import "github.com/projections/projections/gormproj/internal/dialect"

// format2 only adds, so processes at format 1 can go on beside those at format 2.
func format2(dialect.Dialect) []string {
	return []string{
		`ALTER TABLE gormproj_processes ADD COLUMN version text NOT NULL DEFAULT ''`,
		`ALTER TABLE gormproj_processes ADD COLUMN stall text NOT NULL DEFAULT ''`,
		`CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
)`,
		// Format 1 kept no record of what it pruned, so the log is taken as it is.
		`INSERT INTO gormproj_counts SELECT 0, position, NULL FROM gormproj_head WHERE passed_us > 0 AND position > 0`,
	}
}
