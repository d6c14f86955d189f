package schema

import (
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/eventlog"
)

// create returns the statements that make the tables in an empty database.
func create(d dialect.Dialect) []string {
	return slices.Concat([]string{
		`CREATE TABLE gormproj_migrations (
  format integer PRIMARY KEY,
  oldest integer NOT NULL
)`,
		installationTable,
		shardRulesTable,
		repairsTable,
		prunedTable,
		// The payload comes last so that the database can read the other columns without reading it.
		`CREATE TABLE gormproj_outbox (
  seq {serial},
  id {text} NOT NULL,
  name {text} NOT NULL,
  aggregate {text},
  tenant {text},
  form bigint,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
)`,
		`CREATE TABLE gormproj_events (
  position {position},
  id {text} NOT NULL,
  name {text} NOT NULL,
  aggregate {text},
  tenant {text},
  source {text},
  fingerprint {text},
  placement bigint,
  via {text},
  via_position bigint,
  form bigint,
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  traceparent text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
)`,
		`CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL`,
		`CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1`,
		`CREATE TABLE gormproj_log_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL,
  source text NOT NULL DEFAULT '',
  repair bigint NOT NULL DEFAULT 0,
  relayed boolean NOT NULL DEFAULT false
)`,
		`INSERT INTO gormproj_log_head VALUES (1, 0, 0, 0, {random}, 0, false)`,
		`CREATE TABLE gormproj_controls (
  name {text} PRIMARY KEY,
  revision bigint NOT NULL,
  state text NOT NULL
)`,
		`CREATE TABLE gormproj_checkpoints (
  projection {text} NOT NULL,
  lane {text} NOT NULL,
  part integer NOT NULL,
  position bigint NOT NULL,
  stamp bigint NOT NULL,
  revision bigint NOT NULL,
  stopped text NOT NULL,
  reason text NOT NULL,
  mark bigint NOT NULL,
  stream_end bigint,
  PRIMARY KEY (projection, lane, part)
){clustered}`,
		`CREATE TABLE gormproj_heartbeats (
  process {text} NOT NULL,
  projection {text} NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL,
  version text NOT NULL DEFAULT '',
  stall text NOT NULL DEFAULT '',
  PRIMARY KEY (process, projection)
){clustered}`,
		`CREATE TABLE gormproj_dead_letters (
  seq {position},
  projection {text} NOT NULL,
  lane {text} NOT NULL,
  id {text} NOT NULL,
  position bigint NOT NULL,
  stage {text} NOT NULL,
  key {text} NOT NULL,
  verdict text NOT NULL,
  attempts integer NOT NULL,
  failed_us bigint NOT NULL,
  error text NOT NULL,
  stack text NOT NULL,
  work text NOT NULL,
  input {bytes},
  due bigint NOT NULL DEFAULT 0,
  UNIQUE (projection, lane, id)
)`,
		`CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position)`,
		`CREATE TABLE gormproj_copies (
  owner {text} NOT NULL,
  key {text} NOT NULL,
  model {bytes} NOT NULL,
  PRIMARY KEY (owner, key)
){clustered}`,
	}, tablesSinceFormat2, deployTables, trackTables, indexesSinceFormat3(d), gapsTable(d), d.SchemaSteps(0))
}

var tablesSinceFormat2 = []string{
	`CREATE TABLE gormproj_counts (
  after_position bigint NOT NULL PRIMARY KEY,
  through_position bigint NOT NULL,
  events bigint
)`,
	`CREATE TABLE gormproj_lock_rules (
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
  renewed_us bigint NOT NULL DEFAULT 0
)`,
}

const installationTable = `CREATE TABLE gormproj_installation (
  id integer PRIMARY KEY CHECK (id = 1),
  models_schema text NOT NULL,
  table_prefix text NOT NULL
)`

const shardRulesTable = `CREATE TABLE gormproj_shard_rules (
  name {text} PRIMARY KEY,
  everywhere boolean NOT NULL
)`

const repairsTable = `CREATE TABLE gormproj_repairs (
  seq bigint NOT NULL PRIMARY KEY,
  projection {text} NOT NULL,
  kind text NOT NULL,
  tenant {text} NOT NULL,
  detail text NOT NULL
)`

const prunedTable = `CREATE TABLE gormproj_pruned (
  tenant {text} NOT NULL,
  name {text} NOT NULL,
  PRIMARY KEY (tenant, name)
){clustered}`

var deployTables = []string{
	`CREATE TABLE gormproj_forms (
  id bigint NOT NULL PRIMARY KEY,
  name {text} NOT NULL,
  aggregate text NOT NULL,
  layout text NOT NULL,
  lacks text NOT NULL
)`,
	`CREATE TABLE gormproj_catalog (
  name {text} NOT NULL,
  form bigint NOT NULL,
  published boolean NOT NULL,
  first_position bigint NOT NULL,
  last_position bigint NOT NULL,
  PRIMARY KEY (name, form, published)
){clustered}`,
	`CREATE TABLE gormproj_builds (
  projection {text} NOT NULL,
  build {text} NOT NULL,
  first_us bigint NOT NULL,
  sampled bigint NOT NULL,
  declaration text NOT NULL,
  sample text NOT NULL,
  PRIMARY KEY (projection, build)
)`,
	`CREATE TABLE gormproj_renames (
  title {text} PRIMARY KEY,
  projection {text} NOT NULL,
  since_us bigint NOT NULL
)`,
}

var trackTables = []string{
	`CREATE TABLE gormproj_tracks (
  projection {text} PRIMARY KEY,
  state text NOT NULL
)`,
	// The app's transactions insert into this, so it has no key that they could wait for.
	`CREATE TABLE gormproj_reconciles (
  name {text} NOT NULL,
  cause text NOT NULL
)`,
}

// Two of these are on an expression, by which a query keeps the planner from walking the primary key instead.
func indexesSinceFormat3(d dialect.Dialect) []string {
	cause, hasCause := eventlog.CauseSQL(d.Syntax(), "metadata")
	return []string{
		`CREATE INDEX gormproj_outbox_imported ON gormproj_outbox ((id || '')) WHERE kind = 2`,
		`CREATE INDEX gormproj_events_id ON gormproj_events (id)`,
		`CREATE INDEX gormproj_events_of_tenant ON gormproj_events (tenant, (position + 0)) WHERE tenant IS NOT NULL`,
		`CREATE INDEX gormproj_events_without_aggregate ON gormproj_events (name) WHERE aggregate IS NULL`,
		`CREATE INDEX gormproj_events_cause ON gormproj_events ((` + cause + `)) WHERE ` + hasCause,
		// If it began with the projection, PostgreSQL would take it to find a letter by id, for as long as it has no statistics.
		`CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (verdict, projection, lane, stage, key, seq)`,
	}
}
