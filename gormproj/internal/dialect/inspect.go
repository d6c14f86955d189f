package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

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

func (postgres) Inspect(ctx context.Context, q Querier) (*Syntax, error) {
	var version string
	if err := One(ctx, q, "SELECT current_setting('server_version')", nil, &version); err != nil {
		return nil, fmt.Errorf("read the database's version: %w", err)
	}
	if oldestPostgres.after(version) {
		number, _, _ := strings.Cut(version, " ")
		return nil, fmt.Errorf("the server is PostgreSQL %s, and the library needs %d or later: upgrade it", number, oldestPostgres[0])
	}
	return postgres{}.Syntax(), nil
}

func (sqlite) Inspect(ctx context.Context, q Querier) (*Syntax, error) {
	var version string
	var timesSort bool
	second := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	err := One(ctx, q, "SELECT sqlite_version(), $1 <= $2", []any{second, second.Add(time.Second / 2)}, &version, &timesSort)
	if err != nil {
		return nil, fmt.Errorf("read the database's version: %w", err)
	}
	if oldestSQLite.after(version) {
		return nil, fmt.Errorf("the driver has SQLite %s, and the library needs %d.%d or later: upgrade the driver, or the system's SQLite if it links that",
			version, oldestSQLite[0], oldestSQLite[1])
	}
	syntax := *sqlite{}.Syntax()
	if !timesSort {
		// The driver writes RFC 3339, in which "00Z" comes after "00.5Z". Its spelling stays
		// in the rows, as the app's own queries must find them.
		syntax.OrderedTime = func(expression string) string { return "rtrim(" + expression + ", 'Z')" }
	}
	return &syntax, nil
}
