package rebuild_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// catalog lists the tables, indexes and views, with what would change if one were made anew.
func catalog(t *testing.T, db *gorm.DB) (objects []string) {
	t.Helper()
	query := "SELECT name || ' ' || rootpage FROM sqlite_master ORDER BY 1"
	if db.Name() == "postgres" {
		query = "SELECT concat_ws(' ', relname, oid, relacl) FROM pg_class WHERE relnamespace = current_schema()::regnamespace ORDER BY 1"
	}
	testapp.Must(t, db.Raw(query).Scan(&objects).Error)
	return objects
}

func TestRebuildTwiceBesideALiveProcessKeepsIndexesViewsAndGrants(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		live := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		live.Deliver(deposits(0, 16)...)
		exec(t, live.DB, "CREATE INDEX by_balance ON accounts (balance)", "CREATE INDEX by_amount ON lines (amount)",
			"CREATE VIEW total AS SELECT sum(balance) AS amount FROM accounts")
		if d.Name == "postgres" {
			exec(t, live.DB, "GRANT SELECT ON accounts TO PUBLIC")
		}
		before := catalog(t, live.DB)
		tool := testapp.New(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		stop := traffic(t, live, 16)
		rebuild(t, tool)
		rebuild(t, tool)
		n := stop()
		testapp.Equal(t, rows(t, live), cleanFold(n, 1))
		testapp.Equal(t, catalog(t, live.DB), before)
		testapp.Equal(t, scalar[int](t, live.DB, "SELECT amount FROM total"), n*(n+1)/2)
	})
}

func TestForeignKeysNeverCascade(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(entity))
		app.Deliver(Deposited{"a", 1})
		exec(t, app.DB, "CREATE TABLE notes (account text REFERENCES accounts (id) ON DELETE CASCADE)", "INSERT INTO notes VALUES ('a')")
		c.factor.Store(2)
		rebuild(t, app)
		exec(t, app.DB, "INSERT INTO accounts (id, owner, balance) VALUES ('stale', '', 0)", "INSERT INTO notes VALUES ('stale')")
		c.factor.Store(3)
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "notes")
		testapp.Mentions(t, app.RebuildKey(testapp.Context(t), accounts, "stale"), "notes")
		testapp.Equal(t, scalar[int](t, app.DB, "SELECT count(*) FROM notes"), 2)
		testapp.Want(app, "a", account("a", 2))
	})
}

func TestForeignKeysIntoChildrenNeverCascade(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, times(1).define(entity))
		app.Deliver(Deposited{"a", 1})
		exec(t, app.DB, "CREATE TABLE notes (account text, line bigint, FOREIGN KEY (account, line) REFERENCES lines (account_id, number) ON DELETE CASCADE)",
			"INSERT INTO notes VALUES ('a', 1)")
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "notes", "refer to accounts")
		testapp.Equal(t, scalar[int](t, app.DB, "SELECT count(*) FROM notes"), 1)
	})
}

func TestForeignKeysIntoAUniqueColumnNeverCascadeAnUpdate(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(entity))
		app.Deliver(Deposited{"a", 1})
		exec(t, app.DB, "CREATE UNIQUE INDEX one_balance ON accounts (balance)",
			"CREATE TABLE notes (balance bigint REFERENCES accounts (balance) ON UPDATE CASCADE)", "INSERT INTO notes VALUES (1)")
		rebuild(t, app)
		c.factor.Store(2)
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "notes")
		testapp.Mentions(t, app.RebuildKey(testapp.Context(t), accounts, "a"), "notes")
		testapp.Equal(t, scalar[int](t, app.DB, "SELECT balance FROM notes"), 1)
	})
}

func TestUniqueValuesMaySwapButNotCollide(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		c := times(1)
		app := testapp.Start(t, d.Open(t), gormproj.Config{}, c.define(entity))
		app.Deliver(Deposited{"a", 1}, Deposited{"b", -1})
		exec(t, app.DB, "CREATE UNIQUE INDEX one_balance ON accounts (balance)")
		swapped := []Account{account("a", -1), account("b", 1)}
		c.factor.Store(-1)
		rebuild(t, app)
		testapp.Equal(t, rows(t, app), swapped)
		c.factor.Store(0)
		testapp.Mentions(t, app.Rebuild(testapp.Context(t), accounts), "cannot replace")
		testapp.Equal(t, rows(t, app), swapped)
	})
}
