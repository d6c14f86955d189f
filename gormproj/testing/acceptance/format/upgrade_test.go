package format_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// layout lists the library's columns, indexes and triggers, but for those of tracked tables.
func layout(t *testing.T, db *gorm.DB) (parts []string) {
	t.Helper()
	query := `SELECT m.name || ' ' || c.name || ' ' || lower(c.type) || ' ' || c."notnull" || c.pk || coalesce(c.dflt_value, '')
			FROM sqlite_schema m, pragma_table_info(m.name) c WHERE m.type = 'table' AND m.name LIKE 'gormproj%'
		UNION SELECT sql FROM sqlite_schema WHERE type <> 'table' AND name LIKE 'gormproj%' ORDER BY 1`
	if db.Name() == "postgres" {
		query = `SELECT concat_ws(' ', table_name, column_name, data_type, collation_name, is_nullable, is_identity, column_default) COLLATE "C"
				FROM information_schema.columns WHERE table_schema = current_schema() AND table_name LIKE 'gormproj%'
			UNION SELECT regexp_replace(indexdef, 'INDEX \w+ ON \w+\.', 'INDEX ON ') FROM pg_indexes WHERE schemaname = current_schema() AND tablename LIKE 'gormproj%'
			UNION SELECT tgname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid WHERE relnamespace = current_schema()::regnamespace AND NOT tgisinternal
			UNION SELECT proname FROM pg_proc WHERE pronamespace = current_schema()::regnamespace ORDER BY 1`
	}
	testapp.Must(t, db.Raw(query).Scan(&parts).Error)
	return slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(part, "gormproj_track_") })
}

func TestAnUpgradedDatabaseIsLikeANewOne(t *testing.T) {
	eachDump(t, 1, func(t *testing.T, db *gorm.DB, _ int) {
		fresh := dbtest.SQLite(t)
		if db.Name() == "postgres" {
			fresh = dbtest.Postgres(t)
		}
		testapp.Equal(t, layout(t, testapp.New(t, db, config).DB), layout(t, testapp.New(t, fresh.Open(t), config).DB))
		var marked int64
		testapp.Must(t, db.Table("gormproj_controls").Where("state LIKE '%format%'").Count(&marked).Error)
		testapp.Equal(t, marked, 0)
	})
}

// tenantsByMetadata has each way in which an event can name its tenant, or seem to.
var tenantsByMetadata = map[string]string{
	`{"tenant-id":"plain"}`:                                    "plain",
	`{"a":1,"tenant-id":"Общество"}`:                           "Общество",
	`{"tenant-id":"` + strings.Repeat("я", 600) + `"}`:         strings.Repeat("я", 600),
	`{"tenant-id":"a\u0026\"b\u2028"}`:                         "a&\"b\u2028",
	`{"tenant-id":"nul\u0000"}`:                                "nul\x00",
	`{"tenant-id":42}`:                                         "42",
	`{ "tenant-id" : "spaced" }`:                               "spaced",
	`{"a":{"tenant-id":"plain"},"tenant-id":"outer"}`:          "outer",
	`{"a\"tenant-id":"plain","b":"\u0000","tenant-id":"late"}`: "late",
	`{"a":{"tenant-id":"plain"}}`:                              "",
	`{"a":["tenant-id"]}`:                                      "",
	`{"tenant-id":""}`:                                         "",
	`{"tenant-id":null}`:                                       "",
}

func addTenantsEvents(t *testing.T, db *gorm.DB) {
	for metadata := range tenantsByMetadata {
		testapp.Must(t, db.Exec(`INSERT INTO gormproj_outbox (id, name, kind, time_us, trace, metadata, payload`+formatColumn(db, ", format")+`)
			VALUES (?, 'other', 0, 0, '', ?, '{}'`+formatColumn(db, ", 2")+`)`, fmt.Sprintf("%.200x", metadata), metadata).Error)
	}
}

// formatColumn returns text if the outbox has the column that format 2 requires.
func formatColumn(db *gorm.DB, text string) string {
	if db.Exec("SELECT format FROM gormproj_outbox").Error != nil {
		return ""
	}
	return text
}

func wantTenantsEvents(t *testing.T, db *gorm.DB) {
	app := testapp.New(t, db, config)
	for metadata, tenant := range tenantsByMetadata {
		if tenant == "" {
			continue
		}
		var ids []string
		for entry := range app.Events(gormproj.WithTenant(testapp.Context(t), tenant), gormproj.EventQuery{}) { //nolint:errcheck // their type is unknown
			ids = append(ids, entry.ID)
		}
		testapp.Equal(t, ids, []string{fmt.Sprintf("%.200x", metadata)})
	}
}

func TestTheUpgradeFindsEveryEventsTenant(t *testing.T) {
	test := func(t *testing.T, d dbtest.Database, format int) {
		db := load(t, d, format)
		addTenantsEvents(t, db)
		wantTenantsEvents(t, db)
	}
	eachFormat(t, 1, 2, test)
	for _, encoding := range []string{"SQL_ASCII", "LATIN1"} {
		t.Run(encoding, func(t *testing.T) { test(t, dbtest.PostgresIn(t, encoding), 2) })
	}
}

func TestAnUpgradeThatIsKilledLosesNothing(t *testing.T) {
	eachFormat(t, 1, 2, func(t *testing.T, d dbtest.Database, format int) {
		killBefore := func(d dbtest.Database, statement string) {
			t.Helper()
			child := exec.CommandContext(testapp.Context(t), os.Args[0])
			child.Env = append(os.Environ(), fatalStatement+"="+statement, "FORMAT_DATABASE="+d.Name, "FORMAT_DSN="+d.DSN)
			output, err := child.CombinedOutput()
			testapp.Mentions(t, errors.Join(err, errors.New(string(output))), "killed")
		}
		db := load(t, d, format)
		before := contents(t, db)
		for _, statement := range []string{"DELETE FROM gormproj_outbox", "INSERT INTO gormproj_migrations"} {
			killBefore(d, statement)
			testapp.Equal(t, contents(t, db), before)
		}
		carriesOn(t, d.Open(t), format)

		// This step follows the commit.
		d = dbtest.SQLite(t)
		addTenantsEvents(t, load(t, d, format))
		killBefore(d, "SET tenant = $1")
		wantTenantsEvents(t, d.Open(t))
	})
}

// fatalStatement is set in the environment of a child process, which dies on coming to a statement with that text.
const fatalStatement = "FORMAT_FATAL_STATEMENT"

func upgradeUntilKilled() {
	d := dbtest.Database{Name: os.Getenv("FORMAT_DATABASE"), DSN: os.Getenv("FORMAT_DSN")}
	dialector := postgres.New(postgres.Config{Conn: sql.OpenDB(fatalConnector{stdlib.GetDefaultDriver(), d.DSN})})
	if d.Name == "sqlite" {
		dialector = dbtest.SQLiteDialector(sql.OpenDB(fatalConnector{d.SQLitePool(new(testing.T)).Driver(), d.DriverDSN()}))
	}
	db, err := gorm.Open(dialector)
	if err == nil {
		_, err = gormproj.New(db, config)
	}
	log.Fatal("the upgrade has ended: ", err)
}

// fatalConnector opens the real database.
type fatalConnector struct {
	driver driver.Driver
	dsn    string
}

func (c fatalConnector) Driver() driver.Driver { return c.driver }

func (c fatalConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.driver.Open(c.dsn)
	return fatalConn{conn}, err
}

// fatalConn has only the basic methods, so every statement is prepared.
type fatalConn struct{ driver.Conn }

func (c fatalConn) Prepare(query string) (driver.Stmt, error) {
	if !strings.Contains(query, os.Getenv(fatalStatement)) {
		return c.Conn.Prepare(query)
	}
	self, err := os.FindProcess(os.Getpid())
	log.Fatal(errors.Join(err, self.Kill()))
	return nil, nil
}

func TestARunningProcessStopsOnANewerFormat(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		ctx := testapp.Context(t)
		appender, operator := testapp.New(t, d.Open(t), shop), testapp.New(t, d.Open(t), shop)
		logged, watched := make(logLines, 100), shop
		watched.Logger = slog.New(slog.NewTextHandler(logged, &slog.HandlerOptions{Level: slog.LevelError}))
		running := testapp.Start(t, d.Open(t), watched, stocks())
		running.Deliver(Sold{"a"})

		testapp.Must(t, apply(d.Open(t), "INSERT INTO gormproj_migrations VALUES (4, 4); ALTER TABLE gormproj_outbox RENAME TO gormproj_later"))
		reason := []string{"format 4", "upgrade gormproj"}
		testapp.Mentions(t, errors.New(testapp.Receive(t, logged)), append(reason, "stopped")...)
		_, statusErr := running.Status(ctx)
		_, getErr := gormproj.NewRepository[Stock](running.Engine).Get(ctx, "a")
		for _, err := range []error{statusErr, getErr, running.Sync(ctx), running.Rebuild(ctx, "stocks"), gormproj.Append(running.DB, Sold{"a"})} {
			testapp.Mentions(t, err, reason...)
		}
		testapp.Until(t, "the others say why they fail", func() bool {
			return strings.Contains(fmt.Sprint(gormproj.Append(appender.DB, Sold{"a"})), "format 4") && strings.Contains(fmt.Sprint(operator.Sync(ctx)), "format 4")
		})
		running.MustStop()
		testapp.Mentions(t, running.Start(ctx), reason...)
	})
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}
