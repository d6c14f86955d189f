// Package schema creates and upgrades the library's own tables. A format is a numbered version of those
// tables, and a release runs on exactly one.
package schema

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// statements lead from an older format to the current one. An empty database has format 0.
func statements(d dialect.Dialect, from int) []string {
	steps := create(d)
	if from > 0 {
		steps = upgrade(d, from)
	}
	// A release refuses to start if oldest is beyond its own format.
	steps = append(steps, fmt.Sprintf("INSERT INTO gormproj_migrations (format, oldest) VALUES (%[1]d, %[1]d)", database.Format))
	for i := range steps {
		steps[i] = d.DDL(steps[i])
	}
	return steps
}

// Script returns the SQL that leads from a format to the current one.
func Script(d dialect.Dialect, from int) (string, error) {
	switch {
	case from < 0 || from > database.Format:
		return "", fmt.Errorf("there is no format %d: this release has format %d", from, database.Format)
	case from == database.Format:
		return "", nil
	}
	return "-- Run this in one transaction.\n\n" + strings.Join(statements(d, from), ";\n\n") + ";\n", nil
}

// Ensure creates or upgrades the tables, unless external says that the app manages them, and checks that they are
// this app's. ctx bounds the waits for other transactions, but not the upgrade, which takes time by the log's length.
// beforeUpgrade may refuse the tables of an older format, which then stay as they are.
func Ensure(ctx context.Context, db *database.DB, external bool, beforeUpgrade func(context.Context) error) error {
	return db.Retry(ctx, func() error {
		// An attempt may follow one that has outlasted ctx.
		unbounded := context.WithoutCancel(ctx)
		format, err := storedFormat(ctx, db.Dialect, db)
		if err == nil && 0 < format && format < database.Format {
			err = beforeUpgrade(unbounded)
		}
		switch {
		case err != nil:
			return err
		case format < database.Format && external:
			return needsScript(format)
		case format < database.Format:
			if err := migrate(unbounded, db, format); err != nil {
				return fmt.Errorf("migrate to format %d: %w", database.Format, err)
			}
		}
		if err := db.Dialect.CheckPool(unbounded, db.DB); err != nil {
			return err
		}
		db.WatchFormat()
		return checkInstallation(unbounded, db, external)
	})
}

// needsScript tells an app that manages the tables what to apply.
func needsScript(format int) error {
	if format == 0 {
		return errors.New("the library's tables do not exist: with ExternalSchema, apply the SQL from gormproj.SchemaSQL or the sql command in your own migrations")
	}
	return fmt.Errorf("the library's tables are at format %[1]d and this release needs %[2]d: with ExternalSchema, apply the SQL from gormproj.UpgradeSQL(db, %[1]d) in your own migrations", format, database.Format)
}

// storedFormat is database.StoredFormat, or 0 if there are no tables yet.
func storedFormat(ctx context.Context, d dialect.Dialect, q dialect.Querier) (int, error) {
	columns, err := d.Columns(ctx, q, "gormproj_migrations")
	if len(columns) == 0 {
		return 0, err
	}
	return database.StoredFormat(ctx, q)
}

// migrate is one transaction, so a process that is killed leaves the tables as they were.
func migrate(ctx context.Context, db *database.DB, from int) error {
	failure := tryMigration(ctx, db, from)
	if failure == nil {
		return nil
	}
	reached, err := storedFormat(ctx, db.Dialect, db)
	if reached == database.Format { // another process has won the race
		return nil
	}
	return errors.Join(failure, err)
}

func tryMigration(ctx context.Context, db *database.DB, from int) error {
	if from > 0 {
		if err := checkCreatedHere(ctx, db); err != nil {
			return err
		}
		if err := awaitOlderProcesses(ctx, db); err != nil {
			return err
		}
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := db.Dialect.LockSchema(ctx, tx); err != nil {
		return err
	}
	settings := []string{"SELECT " + db.Watchdog, db.Syntax.Impatient, db.Syntax.Untimed}
	if err := dialect.Exec(ctx, tx, append(settings, statements(db.Dialect, from)...)...); err != nil {
		return err
	}
	return tx.Commit()
}

// awaitOlderProcesses lets the heartbeats of processes that were killed expire. It fails if one is renewed.
func awaitOlderProcesses(ctx context.Context, db *database.DB) error {
	const longestLease = 10 * time.Second
	var first int64
	for {
		var latest, now int64
		err := dialect.One(ctx, db, "SELECT coalesce(max(expires_us), 0), "+db.Syntax.Now+" "+olderHeartbeats+db.Syntax.Now, nil, &latest, &now)
		switch {
		case err != nil || latest == 0:
			return err
		case first != 0 && latest > first, latest-now > longestLease.Microseconds():
			return errors.New(olderRuns)
		}
		first = latest
		if err := database.Pause(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}
