package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/projections/projections/testkit"
)

// eachDatabase gives a test an empty database, and the flags that select it.
func eachDatabase(t *testing.T, test func(t *testing.T, db *gorm.DB, flags []string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		db := testkit.SQLite(t)
		path, _, _ := strings.Cut(db.Dialector.(*sqlite.Dialector).DSN, "?")
		test(t, db, []string{"-sqlite", path})
	})
	t.Run("postgres", func(t *testing.T) {
		db := testkit.Postgres(t, postgres.Open, os.Getenv("GORMPROJ_TEST_DSN"))
		test(t, db, []string{"-dsn", db.Dialector.(*postgres.Dialector).DSN})
	})
}

// skipPostgresIfShort is for tests that run the command line many times, each of which starts an engine.
func skipPostgresIfShort(t *testing.T, db *gorm.DB) {
	t.Helper()
	if testing.Short() && db.Name() == "postgres" {
		t.Skip("with -short, this runs only on SQLite")
	}
}

func fixedClock() time.Time { return day(2024, 5, 1) }

// execute runs the command line, and returns what it printed.
func execute(t *testing.T, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	if code := run(t.Context(), args, fixedClock, &stdout, &stderr); code != 0 {
		return stdout.String(), fmt.Errorf("exit code %d: %s", code, &stderr)
	}
	return stdout.String(), nil
}

func wantOutput(t *testing.T, want string, args ...string) {
	t.Helper()
	got, err := execute(t, args...)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}

func TestStoryWithNoArguments(t *testing.T) {
	t.Parallel()
	wantOutput(t, testdata(t, "story.txt"))
}

func TestStoryTwiceOnOneDatabase(t *testing.T) {
	eachDatabase(t, func(t *testing.T, _ *gorm.DB, flags []string) {
		story := testdata(t, "story.txt")
		wantOutput(t, story, flags...)

		// The same read models, and no one is notified again.
		tables := story[strings.Index(story, "\nAccount summary"):strings.Index(story, "\nNotifications")]
		wantOutput(t, "The story has already run on this database.\n"+tables+"\nNotifications\n  To  Message\n", flags...)
	})
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"export":                       `unknown command "export"`,
		"import":                       "import takes one file",
		"import testdata/ledger.csv b": "open b",
		"-dsn a -sqlite b":             "not both",
		"import a -verbose":            "-verbose",
		"import a -dsn":                "needs an argument",
		"import a -traffic 1":          "only serve takes -traffic",
		"export -traffic 1":            `unknown command "export"`,
		"projections pause a -- -dsn":  "usage: pause NAME",
		"serve now":                    "serve takes only flags",
		"serve -traffic -1":            "from 0 to 1000",
		"projections pause":            "exit code 2: usage: pause NAME",
		"projections status":           "bank.db",
		"import missing.csv":           "missing.csv",
	} {
		if _, err := execute(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bank %s: got %v, want %q", args, err, want)
		}
	}
}
