package schema

import "github.com/projections/projections/gormproj/internal/dialect"

// eventColumns ends the definitions of the outbox and the log. The payload comes last so that the database
// can read the other columns without reading it.
const eventColumns = `
  id {text} NOT NULL,
  name {text} NOT NULL,
  aggregate {text},
  kind smallint NOT NULL,
  time_us bigint NOT NULL,
  trace text NOT NULL,
  metadata text NOT NULL,
  payload text NOT NULL
)`

func format1(d dialect.Dialect) []string {
	return append([]string{
		"CREATE TABLE gormproj_outbox (\n  seq {serial}," + eventColumns,
		"CREATE TABLE gormproj_events (\n  position {position}," + eventColumns,
		`CREATE UNIQUE INDEX gormproj_events_id ON gormproj_events (id)`,
		`CREATE INDEX gormproj_events_aggregate ON gormproj_events (aggregate) WHERE aggregate IS NOT NULL`,
		`CREATE INDEX gormproj_events_published ON gormproj_events (position) WHERE kind = 1`,
		`CREATE TABLE gormproj_head (
  id integer PRIMARY KEY CHECK (id = 1),
  position bigint NOT NULL,
  passed bigint NOT NULL,
  passed_us bigint NOT NULL
)`,
		`INSERT INTO gormproj_head VALUES (1, 0, 0, 0)`,
		`CREATE TABLE gormproj_projections (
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
		`CREATE TABLE gormproj_processes (
  process {text} NOT NULL,
  projection {text} NOT NULL,
  position bigint NOT NULL,
  expires_us bigint NOT NULL,
  PRIMARY KEY (process, projection)
){clustered}`,
		`CREATE TABLE gormproj_dead_letters (
  seq {serial},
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
  UNIQUE (projection, lane, id)
)`,
		`CREATE INDEX gormproj_dead_letters_position ON gormproj_dead_letters (position)`,
		`CREATE INDEX gormproj_dead_letters_key ON gormproj_dead_letters (projection, lane, verdict, stage, key, seq)`,
		`CREATE TABLE gormproj_copies (
  owner {text} NOT NULL,
  key {text} NOT NULL,
  model {bytes} NOT NULL,
  PRIMARY KEY (owner, key)
){clustered}`,
	}, d.Tuning()...)
}
