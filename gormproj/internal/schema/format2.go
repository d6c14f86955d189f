package schema

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// format2 only adds to format 1, so processes at both can share a database until Fence is called.
func format2(d dialect.Dialect) []string {
	// The tables are locked in the order in which a starting process locks them, and the outbox, which commands need, last.
	return slices.Concat(d.CreateVeto(oldControl), []string{
		`ALTER TABLE gormproj_processes ADD COLUMN version text NOT NULL DEFAULT ''`,
		`ALTER TABLE gormproj_processes ADD COLUMN stall text NOT NULL DEFAULT ''`,
		`CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
)`,
		`CREATE TABLE gormproj_lockables (
  projection {text} PRIMARY KEY,
  version bigint NOT NULL,
  rules text NOT NULL,
  stamp bigint NOT NULL,
  unaware text
)`,
		`CREATE TABLE gormproj_locks (
  projection {text} NOT NULL,
  key {text} NOT NULL,
  turn bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (projection, key)
){clustered}`,
		`CREATE TABLE gormproj_erasures (
  tenant_hash {text} PRIMARY KEY,
  names text NOT NULL,
  finished bigint NOT NULL
)`,
		// Format 1 did not record what it pruned, so the existing log is assumed to be complete.
		`INSERT INTO gormproj_counts SELECT 0, position, NULL FROM gormproj_head WHERE passed_us > 0 AND position > 0`,
		`ALTER TABLE gormproj_outbox ADD COLUMN format smallint`,
	}, d.CreateVeto(oldAppends))
}
