package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Setup is what a database needs, with the driver and the settings that the app chose.
type Setup struct {
	Syntax *Syntax
	// RetryBegin is set if the app's transactions would fail, and not wait, while the engine writes.
	RetryBegin func(ctx context.Context, begin func() error) error
	// Warning, if any, is about a setting that the app should change.
	Warning string
}

// release is the first two numbers of a database's version.
type release [2]int

var (
	oldestPostgres = release{13, 0}
	oldestSQLite   = release{3, 43} // the first with octet_length
)

// after reports whether r is newer than version, such as "3.41.2" or "13beta1". It is false
// for a version that cannot be read, as refusing that might lock out a database that works.
func (r release) after(version string) bool {
	var actual release
	numbers, _ := fmt.Sscanf(version, "%d.%d", &actual[0], &actual[1])
	return numbers > 0 && slices.Compare(actual[:], r[:]) < 0
}

func (postgres) Inspect(ctx context.Context, q Querier) (Setup, error) {
	var version string
	if err := One(ctx, q, "SELECT current_setting('server_version')", nil, &version); err != nil {
		return Setup{}, fmt.Errorf("read the database's version: %w", err)
	}
	if oldestPostgres.after(version) {
		number, _, _ := strings.Cut(version, " ")
		return Setup{}, fmt.Errorf("the server is PostgreSQL %s, and the library needs %d or later: upgrade it", number, oldestPostgres[0])
	}
	return Setup{Syntax: postgres{}.Syntax()}, nil
}

func (sqlite) Inspect(ctx context.Context, q Querier) (Setup, error) {
	var version string
	var timesSort bool
	second := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	err := One(ctx, q, "SELECT sqlite_version(), $1 <= $2", []any{second, second.Add(time.Second / 2)}, &version, &timesSort)
	if err != nil {
		return Setup{}, fmt.Errorf("read the database's version: %w", err)
	}
	if oldestSQLite.after(version) {
		return Setup{}, fmt.Errorf("the driver has SQLite %s, and the library needs %d.%d or later: upgrade the driver, or the system's SQLite if it links that",
			version, oldestSQLite[0], oldestSQLite[1])
	}
	var busyMillis int64
	if err := One(ctx, q, "PRAGMA busy_timeout", nil, &busyMillis); err != nil {
		return Setup{}, fmt.Errorf("read the busy timeout: %w", err)
	}

	setup := Setup{Syntax: new(*sqlite{}.Syntax())}
	if !timesSort {
		// The driver writes RFC 3339, in which "00Z" comes after "00.5Z". Its spelling stays
		// in the rows, as the app's own queries must find them.
		setup.Syntax.OrderedTime = func(expression string) string { return "rtrim(" + expression + ", 'Z')" }
	}
	if busyMillis == 0 {
		setup.RetryBegin = func(ctx context.Context, begin func() error) error { return retryBusy(ctx, defaultBusyTimeout, begin) }
		setup.Warning = "SQLite has no busy timeout, so a write outside an immediate transaction fails while the engine writes: " +
			"add _pragma=busy_timeout(5000) to the DSN, or _busy_timeout=5000 for mattn/go-sqlite3"
	}
	return setup, nil
}
