package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
)

var ctx = context.Background()

// database is an empty SQLite file or PostgreSQL schema.
type database struct {
	*gorm.DB
	kind, dsn string
	remove    func()
}

func kinds() []string {
	if os.Getenv("GORMPROJ_TEST_DSN") == "" {
		log.Print("GORMPROJ_TEST_DSN is not set: PostgreSQL is SKIPPED.")
		return []string{"sqlite"}
	}
	return []string{"postgres", "sqlite"}
}

func newDatabase(kind string) *database {
	if kind == "sqlite" {
		dir := must(os.MkdirTemp("", "gormproj-bench"))
		d := openDatabase(kind, filepath.Join(dir, "bench.db")+"?_journal_mode=WAL&_txlock=immediate&_busy_timeout=60000")
		d.remove = func() { d.close(); check(os.RemoveAll(dir)) }
		return d
	}
	schema, dsn, separator := "bench_"+strings.ToLower(rand.Text()), os.Getenv("GORMPROJ_TEST_DSN"), " "
	if strings.Contains(dsn, "://") {
		separator = "?"
		if strings.Contains(dsn, "?") {
			separator = "&"
		}
	}
	d := openDatabase(kind, dsn+separator+"search_path="+schema)
	d.exec("CREATE SCHEMA " + schema)
	d.remove = func() { d.exec("DROP SCHEMA " + schema + " CASCADE"); d.close() }
	return d
}

func openDatabase(kind, dsn string) *database {
	dialector := sqlite.Open(dsn)
	if kind == "postgres" {
		dialector = postgres.Open(dsn)
	}
	db := must(gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, CreateBatchSize: 2000}))
	must(db.DB()).SetMaxIdleConns(32)
	return &database{DB: db, kind: kind, dsn: dsn}
}

func (d *database) close()          { check(must(d.DB.DB()).Close()) }
func (d *database) exec(sql string) { check(d.Exec(sql).Error) }

// finishSetup does the database maintenance left over from the set-up, so that it is not measured.
func (d *database) finishSetup() {
	if d.kind == "postgres" {
		var tables []string
		check(d.Raw("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()").Scan(&tables).Error)
		d.exec("VACUUM ANALYZE " + strings.Join(tables, ", "))
	} else {
		d.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
}

func (d *database) engine(projections ...gormproj.Projection) *gormproj.Engine {
	return d.engineWith(gormproj.Config{}, projections...)
}

func (d *database) engineWith(config gormproj.Config, projections ...gormproj.Projection) *gormproj.Engine {
	config.Events = events
	config.Logger = cmp.Or(config.Logger, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	engine := must(gormproj.New(d.DB, config))
	check(engine.Register(projections...))
	return engine
}
