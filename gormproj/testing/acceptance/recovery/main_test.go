// These tests cover a database that goes back or lacks events, and work that makes no progress.
package recovery_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func each(t *testing.T, test func(*testing.T, dbtest.Database)) {
	t.Parallel()
	dbtest.Sample(t, test)
}

var (
	defaults = gormproj.Config{}
	// impatient reports a stall after two seconds.
	impatient = gormproj.Config{TakeoverAfter: 6 * time.Second}
)

type deposited struct {
	Account string `proj:"aggregateId"`
	Amount  int
}

// deposits returns n deposits of 1 into the account "a".
func deposits(n int) (events []any) {
	for range n {
		events = append(events, deposited{"a", 1})
	}
	return events
}

type balance struct {
	ID    string `gorm:"primaryKey"`
	Total int
}

func balances(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[balance]("balances", append(opts, gormproj.On(func(e deposited, b *balance) { b.Total += e.Amount }))...)
}

// cached is a balance in memory.
type cached balance

func cache() gormproj.Definition {
	return gormproj.InMemory[cached]("cache", gormproj.On(func(e deposited, c *cached) { c.Total += e.Amount }))
}

// peak is downstream of balance.
type peak balance

func peaks(opts ...gormproj.Option) gormproj.Definition {
	return gormproj.Entity[peak]("peaks", append(opts, gormproj.On(func(b balance, p *peak) { p.Total = max(p.Total, b.Total) }))...)
}

func exec(t *testing.T, db *gorm.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		testapp.Must(t, db.Exec(statement).Error)
	}
}

func number(t *testing.T, db *gorm.DB, query string) (n int) {
	t.Helper()
	testapp.Must(t, db.Raw(query).Scan(&n).Error)
	return n
}

// backUp copies every table, and returns a function that puts the copies back in one transaction.
func backUp(t *testing.T, db *gorm.DB) (restore func()) {
	t.Helper()
	all, err := db.Migrator().GetTables()
	testapp.Must(t, err)
	var tables, statements []string
	for _, table := range all {
		if !strings.HasPrefix(table, "sqlite_") {
			tables = append(tables, table)
			exec(t, db, fmt.Sprintf("CREATE TABLE saved_%[1]s AS SELECT * FROM %[1]s", table))
			statements = append(statements, "DELETE FROM "+table, fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM saved_%[1]s", table))
		}
	}
	if db.Name() == "postgres" { // no statement sees half of it
		statements = append([]string{"LOCK TABLE " + strings.Join(tables, ", ") + " NOWAIT"}, statements...)
	}
	return func() {
		testapp.Until(t, "the tables are restored", func() bool {
			return db.Transaction(func(tx *gorm.DB) error {
				for _, statement := range statements {
					if err := tx.Exec(statement).Error; err != nil {
						return err
					}
				}
				return nil
			}) == nil
		})
	}
}

// awaitStall waits until the projection is stalled for a reason that mentions each of the parts.
func awaitStall(t *testing.T, app *testapp.App, name string, parts ...string) {
	t.Helper()
	var status gormproj.Status
	testapp.Until(t, name+" is stalled", func() bool {
		status = app.StatusOf(name)
		return status.State == "stalled" && strings.Contains(status.Error, parts[0])
	})
	testapp.Mentions(t, errors.New(status.Error), parts...)
}

func awaitLive(t *testing.T, app *testapp.App, name string) {
	t.Helper()
	testapp.Until(t, name+" is live", func() bool {
		status := app.StatusOf(name)
		return status.State == gormproj.StateLive && status.Error == ""
	})
}
