package reading_test

import (
	"database/sql"
	"errors"
	"log/slog"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

const unkeyedIndex = "gormproj_events_unkeyed"

// indexes counts the usable ones of that name.
func (p process) indexes() (count int) {
	p.t.Helper()
	query := "SELECT count(*) FROM pg_index WHERE indexrelid = to_regclass(?) AND indisvalid"
	if p.DB.Name() == "sqlite" {
		query = "SELECT count(*) FROM sqlite_schema WHERE name = ?"
	}
	testapp.Must(p.t, p.DB.Raw(query, unkeyedIndex).Scan(&count).Error)
	return count
}

// withLongLog returns an idle process on a log that lacks the index, and whose head is too far for New to build it.
func withLongLog(t *testing.T, d dbtest.Database) process {
	t.Helper()
	p := idle(t, d)
	p.Append(Noted{"a", "1"})
	p.number()
	exec(t, p.DB, "DROP INDEX "+unkeyedIndex, "UPDATE gormproj_events SET position = 200000", "UPDATE gormproj_head SET position = 200000")
	p = process{App: testapp.New(t, d.Open(t), gormproj.Config{Events: events}), t: t, ctx: p.ctx}
	testapp.Equal(t, p.indexes(), 0)
	return p
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestNewAddsTheIndexToAShortLogUnlessTheSchemaIsExternal(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		db := d.Open(t)
		script, err := gormproj.SchemaSQL(db)
		testapp.Must(t, err)
		exec(t, db, script, "DROP INDEX "+unkeyedIndex)

		log := make(logLines, 100)
		external := process{App: testapp.Start(t, db, gormproj.Config{ExternalSchema: true, Logger: slog.New(slog.NewTextHandler(log, nil))}), t: t}
		testapp.Mentions(t, errors.New(testapp.Receive(t, log)), "CREATE INDEX IF NOT EXISTS "+unkeyedIndex)
		testapp.Equal(t, external.indexes(), 0)
		testapp.Equal(t, idle(t, d).indexes(), 1)
	})
}

func TestTheRunningEngineAddsTheIndexToALongLog(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := withLongLog(t, d)
		p.wantEvents(gormproj.EventQuery{Aggregate: "a"}, Noted{"a", "1"})
		testapp.Must(t, p.Start(p.ctx))
		testapp.Until(t, "the index is there", func() bool { return p.indexes() == 1 })
	})
}

func TestABuildOfTheIndexBlocksNoWriterAndIsRedoneAfterAStop(t *testing.T) {
	p := withLongLog(t, onPostgres(t))
	holdsUpTheBuild := p.begin(sql.LevelDefault)
	exec(t, holdsUpTheBuild, "LOCK gormproj_events IN ROW EXCLUSIVE MODE")
	testapp.Must(t, p.Start(p.ctx))
	p.awaitWaiters(holdsUpTheBuild, 1)
	p.Append(Noted{"a", "2"})
	p.wantEvents(gormproj.EventQuery{Aggregate: "a"}, Noted{"a", "1"}, Noted{"a", "2"})
	p.MustStop()
	testapp.Must(t, holdsUpTheBuild.Rollback().Error)

	testapp.Must(t, p.Start(p.ctx))
	testapp.Until(t, "the index is there", func() bool { return p.indexes() == 1 })
}
