package format_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

var dump = flag.Bool("dump", false, "add dumps of a new format to testdata; needs sqlite3 and pg_dump")

// The dumps have events up to applied in the models, up to logged in the
// log, and up to committed in the outbox. Their rebuild stands at rebuilt.
const rebuilt, applied, logged, committed = 4, 9, 12, 15

// aroundBank says how many positions a format's dumps have before the bank's events, and how many entries wait after those.
func aroundBank(format int) (before, after int64) {
	switch format {
	case 1:
		return 0, 0
	case 2:
		return 9, 3
	}
	return 111, 6
}

func TestTodaysFormatHasADump(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		var format int
		testapp.Must(t, testapp.New(t, d.Open(t), config).DB.Raw("SELECT max(format) FROM gormproj_migrations").Scan(&format).Error)
		path := fmt.Sprintf("testdata/%s-%d.sql", d.Name, format)
		if _, err := os.Stat(path); err != nil && *dump {
			fill(t, d, format)
			testapp.Must(t, os.WriteFile(path, []byte(dumpOf(t, d)), 0o644))
		} else if err != nil {
			t.Fatalf("%v: run this test with -dump", err)
		}
	})
}

func fill(t *testing.T, d dbtest.Database, format int) {
	config := config
	config.Now = func() time.Time { return epoch }
	takeInDesk(t, d, config)
	fillVisits(t, d, config)
	fillDesk(t, d, config)
	fillClub(t, d, config)

	// The market comes before the bank, as its erasure would restart the bank's rebuild.
	trader := testapp.Start(t, d.Open(t), config, append(dumper.projections(), visits()...)...) // an erasure needs every tenanted projection
	appendTrades(t, trader, appliedTrades)
	trader.MustSync()
	_, err := trader.EraseTenant(t.Context(), erasedTenant)
	testapp.Must(t, err)
	trader.MustStop()
	appendTrades(t, trader, loggedTrades)

	base, _ := aroundBank(format)
	app := testapp.Start(t, d.Open(t), config, code{base: base, old: true, broken: true}.projections()...)
	app.MustSync()
	testapp.Equal(t, app.StatusOf("accounts").Position, base)
	tx := app.DB.WithContext(gormproj.WithMetadata(t.Context(), gormproj.Metadata{"tenant": "acme"}))
	deposit := func(from, to int) {
		for position := from; position <= to; position++ {
			testapp.Must(t, gormproj.Append(tx, nth(position)))
		}
	}
	testapp.Must(t, gormproj.Import(tx, gormproj.Record{ID: "imported-1", Time: epoch, Event: nth(1)}))
	deposit(2, applied)
	app.MustSync()
	app.MustStop()

	config.Attempts = 1000
	upgrade := testapp.Start(t, d.Open(t), config, code{base: base, broken: true, barrier: rebuilt + 1}.projections()...)
	testapp.Until(t, "the rebuild is half done", func() bool { return upgrade.StatusOf("accounts").Rebuild.Position == base+rebuilt })
	upgrade.MustStop()

	deposit(applied+1, logged)
	interruptErasure(t, d, config) // its New numbers them
	deposit(logged+1, committed)
	appendTrades(t, trader, waitingTrades)
	write(t, trader.DB, waitingWrites...)
}

// dumpOf returns plain SQL that loads into any schema.
func dumpOf(t *testing.T, d dbtest.Database) string {
	if d.Name == "sqlite" {
		path, _, _ := strings.Cut(d.DSN, "?")
		sql, err := exec.Command("sqlite3", path, ".dump").Output()
		testapp.Must(t, err)
		return string(sql)
	}
	var schema string
	testapp.Must(t, d.Open(t).Raw("SELECT current_schema()").Scan(&schema).Error)
	sql, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--schema", schema, os.Getenv("GORMPROJ_TEST_DSN")).Output()
	testapp.Must(t, err)
	noise := regexp.MustCompile(`(?m)^(--|\\|SET |CREATE SCHEMA|SELECT pg_catalog.set_config|$).*\n`)
	anywhere := strings.NewReplacer(schema+".", "", "SET search_path TO '"+schema+"', 'pg_temp'", "SET search_path FROM CURRENT")
	return anywhere.Replace(noise.ReplaceAllString(string(sql), ""))
}
