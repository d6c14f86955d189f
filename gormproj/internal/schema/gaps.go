package schema

import "github.com/projections/projections/gormproj/internal/dialect"

// gapsTable returns the statements that create gormproj_gaps, and the triggers that fill it.
func gapsTable(d dialect.Dialect) []string {
	return append([]string{`CREATE TABLE gormproj_gaps (
  first_position bigint NOT NULL,
  last_position bigint NOT NULL,
  missing bigint NOT NULL,
  PRIMARY KEY (last_position, first_position)
){clustered}`}, d.RecordDeletions()...)
}

// askForRecount adds an empty range, which has the log counted once: no trigger has recorded the deletions before the upgrade.
const askForRecount = `INSERT INTO gormproj_gaps VALUES (1, 0, 0)`
