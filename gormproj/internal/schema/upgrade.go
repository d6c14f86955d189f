package schema

import (
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// Formats 1 and 2 keep their heartbeats in gormproj_processes.
const (
	olderHeartbeats = "FROM gormproj_processes WHERE expires_us > "
	olderRuns       = "a process of an earlier release of gormproj is running: stop every such process, and then upgrade"
)

// upgrade returns the statements that lead from format 1 or 2 to the current one.
//
// An older process reads the format only when it starts. So that every write of one that
// still runs fails, each of them names a table or a column that is renamed here.
func upgrade(d dialect.Dialect, from int) []string {
	ofFormat := []string{
		`ALTER TABLE gormproj_lockables RENAME TO gormproj_lock_rules`,
		// These have their keys in the clear, and matter only to the transactions of older processes.
		`DELETE FROM gormproj_locks`,
		`ALTER TABLE gormproj_erasures DROP COLUMN finished`,
		`ALTER TABLE gormproj_erasures ADD COLUMN renewed_us bigint NOT NULL DEFAULT 0`,
		unmarkStates(),
	}
	if from == 1 {
		ofFormat = fromFormat1
	}
	return slices.Concat(
		d.Refuse("EXISTS (SELECT 1 "+olderHeartbeats+d.Syntax().Now+")", olderRuns),
		d.SchemaSteps(from),
		[]string{
			`ALTER TABLE gormproj_outbox RENAME COLUMN trace TO traceparent`,
			`ALTER TABLE gormproj_events RENAME COLUMN trace TO traceparent`,
			`ALTER TABLE gormproj_head RENAME TO gormproj_log_head`,
			`ALTER TABLE gormproj_projections RENAME TO gormproj_controls`,
			`ALTER TABLE gormproj_processes RENAME TO gormproj_heartbeats`,
		},
		ofFormat,
		emptyOutbox,
		[]string{
			installationTable,
			`ALTER TABLE gormproj_log_head ADD COLUMN source text NOT NULL DEFAULT ''`,
			`UPDATE gormproj_log_head SET source = {random}`,
			`ALTER TABLE gormproj_outbox ADD COLUMN tenant {text}`,
			`ALTER TABLE gormproj_events ADD COLUMN tenant {text}`,
			`ALTER TABLE gormproj_events ADD COLUMN source {text}`,
			`ALTER TABLE gormproj_events ADD COLUMN fingerprint {text}`,
			`ALTER TABLE gormproj_events ADD COLUMN placement bigint`,
			`ALTER TABLE gormproj_events ADD COLUMN via {text}`,
			`ALTER TABLE gormproj_events ADD COLUMN via_position bigint`,
			`ALTER TABLE gormproj_outbox ADD COLUMN form bigint`,
			`ALTER TABLE gormproj_events ADD COLUMN form bigint`,
			repairsTable,
			prunedTable,
			`ALTER TABLE gormproj_log_head ADD COLUMN repair bigint NOT NULL DEFAULT 0`,
			`ALTER TABLE gormproj_log_head ADD COLUMN relayed boolean NOT NULL DEFAULT false`,
			`UPDATE gormproj_log_head SET relayed = EXISTS (SELECT 1 FROM gormproj_controls WHERE state LIKE '%"route":"to %')`,
			`ALTER TABLE gormproj_dead_letters ADD COLUMN due bigint NOT NULL DEFAULT 0`,
			// The lane retried had skipped work that was applied late, at the position of the retry. An id begins with the event's.
			`DELETE FROM gormproj_dead_letters AS r WHERE lane = 'retried'
  AND EXISTS (SELECT 1 FROM gormproj_dead_letters WHERE projection = r.projection AND lane = 'live' AND id = r.id)`,
			`UPDATE gormproj_dead_letters SET lane = 'live', verdict = 'late', due = position,
  position = CAST(substr(id, 1, ` + d.Syntax().Find("id", "'-'") + ` - 1) AS bigint) WHERE lane = 'retried'`,
			shardRulesTable,
			// A sharded ingester took only the events of its own aggregates. The empty name stands for those that it left out.
			`INSERT INTO gormproj_shard_rules SELECT name, false FROM (SELECT name FROM gormproj_events WHERE aggregate IS NOT NULL UNION SELECT '') names
  WHERE EXISTS (SELECT 1 FROM gormproj_controls WHERE state LIKE '%"route":"from %, shard % of %')`,
			`DROP INDEX gormproj_dead_letters_key`,
			`DROP INDEX gormproj_events_id`,
			`DROP INDEX IF EXISTS gormproj_events_tenant`,
			`DROP INDEX IF EXISTS gormproj_events_unkeyed`,
			copyTenants(d.Syntax()),
			// A process at format 1 may have pruned since the last count, so that range is assumed to be complete.
			`INSERT INTO gormproj_counts SELECT counted, passed, NULL
  FROM gormproj_log_head, (SELECT coalesce(max(through_position), 0) AS counted FROM gormproj_counts) c WHERE passed > counted`,
		},
		deployTables, trackTables, gapsTable(d), []string{askForRecount},
		indexesSinceFormat3(d))
}

var fromFormat1 = slices.Concat(tablesSinceFormat2, []string{
	`ALTER TABLE gormproj_heartbeats ADD COLUMN version text NOT NULL DEFAULT ''`,
	`ALTER TABLE gormproj_heartbeats ADD COLUMN stall text NOT NULL DEFAULT ''`,
	// Format 1 did not record what it pruned, so the existing log is assumed to be complete.
	`INSERT INTO gormproj_counts SELECT 0, position, NULL FROM gormproj_log_head WHERE passed_us > 0 AND position > 0`,
})

// emptyOutbox numbers the waiting events as their own release would have, which left out an id that the log had.
var emptyOutbox = []string{
	`INSERT INTO gormproj_events (position, id, name, aggregate, kind, time_us, traceparent, metadata, payload)
  SELECT (SELECT position FROM gormproj_log_head) + row_number() OVER (ORDER BY seq), id, name, aggregate, kind, time_us, traceparent, metadata, payload
  FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY seq) AS nth FROM gormproj_outbox) o
  WHERE nth = 1 AND (SELECT 1 FROM gormproj_events e WHERE e.id = o.id) IS NULL`,
	`DELETE FROM gormproj_outbox`,
	`UPDATE gormproj_log_head SET position = (SELECT max(position) FROM gormproj_events)
  WHERE position < (SELECT max(position) FROM gormproj_events)`,
}

// unmarkStates removes from the projections' states what format 2 added to keep format 1 away from them.
func unmarkStates() string {
	state := `replace(state, '{"format":2,', '{')`
	for _, store := range []string{"entity", "json", "memory", "effects"} {
		state = fmt.Sprintf("replace(%s,\n  '\"store\":\"%[2]s, format 2\"', '\"store\":\"%[2]s\"')", state, store)
	}
	return "UPDATE gormproj_controls SET state = " + state
}

// copyTenants fills the log's tenant column where the metadata has a short string without escapes, before any nested
// object. Databases differ in how they read other JSON, so there it leaves an empty string for Log.ResolveTenants.
// It does without octet_length, which a migration tool's SQLite may lack.
func copyTenants(s *dialect.Syntax) string {
	opening := tenant.QuotedKey + `:"`
	return fmt.Sprintf(`UPDATE gormproj_events SET tenant = (
  SELECT CASE WHEN at > 0 AND %s = 0 AND %s = 0 AND length(value) <= 128 THEN value ELSE '' END
  FROM (SELECT at, substr(rest, 1, %s - 1) AS value, substr(metadata, 2, at) AS prefix
    FROM (SELECT at, substr(metadata, at + %d) || '"' AS rest FROM (SELECT %s AS at) a) b) c)
  WHERE %s > 0`,
		s.Find("prefix", "'{'"), s.Find("prefix || value", s.Backslash), s.Find("rest", `'"'`),
		len(opening), s.Find("metadata", "'"+opening+"'"), s.Find("metadata", "'"+tenant.QuotedKey+"'"))
}
