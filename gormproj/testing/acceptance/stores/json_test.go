package stores_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// personV1 and its successors are one model, as three releases of an app declare it.
type (
	personV1 struct {
		ID, Name, Fax string
		Age           int
	}
	personV2 struct {
		ID   string
		Name string `proj:"index"`
		Age  int    `proj:"index"`
		Fax  string
	}
	personV3 struct {
		ID, Name string
		Score    int     `proj:"index"`
		Email    *string `proj:"index"`
	}
	named struct {
		ID   string `proj:"aggregateId"`
		Name string
		Age  int
	}
)

func (personV1) TableName() string { return "people" }
func (personV2) TableName() string { return "people" }
func (personV3) TableName() string { return "people" }

var (
	peopleV1 = gormproj.JSON[personV1]("people", gormproj.ManualRebuild(), gormproj.On(func(e named, p *personV1) { p.Name, p.Age, p.Fax = e.Name, e.Age, "555" }))
	peopleV2 = gormproj.JSON[personV2]("people", gormproj.ManualRebuild(), gormproj.On(func(e named, p *personV2) { p.Name, p.Age = e.Name, e.Age }))
	peopleV3 = gormproj.JSON[personV3]("people", gormproj.ManualRebuild(), gormproj.On(func(_ named, p *personV3) { p.Score++ }))
)

func crowd(size int) (events []any) {
	for i := range size {
		events = append(events, named{fmt.Sprint(i), fmt.Sprint("name ", i), i})
	}
	return events
}

func wantCount[M any](t *testing.T, app *testapp.App, where gormproj.Predicate, want int64) {
	t.Helper()
	got, err := gormproj.NewRepository[M](app.Engine).Count(t.Context(), where)
	testapp.Must(t, err)
	testapp.Equal(t, got, want)
}

func TestDocumentsAreJSONThatSQLCanRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := start(t, d, peopleV1)
		app.Deliver(named{"k", "Zoë", 7})
		var text string
		testapp.Must(t, app.DB.Raw("SELECT _document ->> 'Name' FROM people WHERE _key = 'k'").Scan(&text).Error)
		testapp.Equal(t, text, "Zoë")
		if d.Name == "postgres" {
			testapp.Must(t, app.DB.Raw("SELECT pg_typeof(_document)::text FROM people").Scan(&text).Error)
			testapp.Equal(t, text, "jsonb")
		}
	})
}

func TestAddedIndexIsBackFilled(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		const size = 600 // more than one transaction back-fills
		old := start(t, d, peopleV1)
		old.Deliver(crowd(size)...)
		old.MustStop()

		app := start(t, d, peopleV2)
		wantCount[personV2](t, app, gormproj.Field("Name").HasPrefix("name "), size)
		wantCount[personV2](t, app, gormproj.Field("Age").Lt(10), 10)
		testapp.Want(app, "7", personV2{"7", "name 7", 7, "555"}) // a replay would lose the fax
		app.MustStop()

		// While the tag is gone, its column goes stale.
		old = start(t, d, peopleV1)
		old.Deliver(named{"7", "renamed", 7})
		old.MustStop()
		wantCount[personV2](t, start(t, d, peopleV2), gormproj.Field("Name").Eq("renamed"), 1)
	})
}

func TestOldDocumentsLoadAfterFieldsAreAddedAndDropped(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		old := start(t, d, peopleV2)
		old.Deliver(crowd(3)...)
		old.MustStop()

		app := start(t, d, peopleV3)
		testapp.Want(app, "1", personV3{ID: "1", Name: "name 1"})
		wantCount[personV3](t, app, gormproj.Field("Email").IsNull(), 3)
		app.Deliver(named{ID: "1"}, named{ID: "new"})
		testapp.Want(app, "1", personV3{ID: "1", Name: "name 1", Score: 1})
		wantCount[personV3](t, app, gormproj.Field("Score").Eq(0), 2)
	})
}

func TestQueriesOnPromotedColumnsUseTheirIndexes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		app := testapp.Start(t, openTapped(t, d), gormproj.Config{}, peopleV2)
		app.Deliver(crowd(2000)...)
		if d.Name == "postgres" { // with statistics, some builds of SQLite prefer to sort so small a table
			testapp.Must(t, app.DB.Exec("ANALYZE people").Error)
		}
		pool, err := app.DB.DB()
		testapp.Must(t, err)
		repo := gormproj.NewRepository[personV2](app.Engine)
		name, age := gormproj.Field("Name"), gormproj.Field("Age")
		for _, c := range []struct {
			index string
			query gormproj.Query
		}{
			{"idx_people_name", gormproj.Query{Where: name.Eq("name 7")}},
			{"idx_people_name", gormproj.Query{Where: name.HasPrefix("name 199")}},
			{"idx_people_name", gormproj.Query{Where: gormproj.And(name.In("name 1", "name 2"), gormproj.Field("Fax").Eq(""))}},
			{"idx_people_age", gormproj.Query{Where: gormproj.And(age.Ge(10), age.Lt(15))}},
			{"idx_people_age", gormproj.Query{OrderBy: by(age.Desc()), Limit: 5}},
		} {
			var last atomic.Pointer[statement]
			found, err := repo.Find(context.WithValue(t.Context(), tap{}, &last), c.query)
			testapp.Must(t, err)
			sent := last.Load()
			if plan := explain(t, pool, d, sent); len(found) == 0 || !strings.Contains(plan, c.index) {
				t.Errorf("%s\nfound %d rows; want some, through %s:\n%s", sent.sql, len(found), c.index, plan)
			}
		}
	})
}

func explain(t *testing.T, pool *sql.DB, d dbtest.Database, s *statement) string {
	t.Helper()
	var line string
	prefix, targets := "EXPLAIN ", []any{&line}
	if d.Name == "sqlite" {
		prefix, targets = "EXPLAIN QUERY PLAN ", []any{new(int), new(int), new(int), &line}
	}
	rows, err := pool.QueryContext(t.Context(), prefix+s.sql, s.args...)
	testapp.Must(t, err)
	defer func() { testapp.Must(t, rows.Close()) }()
	var plan []string
	for rows.Next() {
		testapp.Must(t, rows.Scan(targets...))
		plan = append(plan, line)
	}
	testapp.Must(t, rows.Err())
	return strings.Join(plan, "\n")
}

type statement struct {
	sql  string
	args []any
}

// tap notes the last SELECT that a real driver is given, in the place that the context has under this key.
type tap struct {
	driver driver.Driver
	dsn    string
}

func note(ctx context.Context, s statement) {
	if last, ok := ctx.Value(tap{}).(*atomic.Pointer[statement]); ok && strings.HasPrefix(s.sql, "SELECT") {
		last.Store(&s)
	}
}

func (tap) TraceQueryStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	note(ctx, statement{data.SQL, data.Args})
	return ctx
}

func (tap) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func (t tap) Driver() driver.Driver { return t.driver }

func (t tap) Connect(context.Context) (driver.Conn, error) {
	conn, err := t.driver.Open(t.dsn)
	return tappedConn{conn}, err
}

// tappedConn hides the driver's shortcuts, so that every query is prepared.
type tappedConn struct{ driver.Conn }

func (c tappedConn) Prepare(query string) (driver.Stmt, error) {
	prepared, err := c.Conn.Prepare(query)
	return tappedStmt{prepared, query}, err
}

// ExecContext stays, as only it takes several statements at once.
func (c tappedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.Conn.(driver.ExecerContext).ExecContext(ctx, query, args)
}

type tappedStmt struct {
	driver.Stmt
	query string
}

func (t tappedStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	s := statement{sql: t.query}
	for _, arg := range args {
		s.args = append(s.args, arg.Value)
	}
	note(ctx, s)
	return t.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
}

func openTapped(t *testing.T, d dbtest.Database) *gorm.DB {
	t.Helper()
	var pool *sql.DB
	var dialector gorm.Dialector
	if d.Name == "postgres" {
		config, err := pgx.ParseConfig(d.DSN)
		testapp.Must(t, err)
		config.Tracer = tap{}
		pool = stdlib.OpenDB(*config)
		dialector = postgres.New(postgres.Config{Conn: pool})
	} else {
		plain := d.SQLitePool(t)
		testapp.Must(t, plain.Close())
		pool = sql.OpenDB(tap{plain.Driver(), d.DriverDSN()})
		dialector = dbtest.SQLiteDialector(pool)
	}
	t.Cleanup(func() { testapp.Must(t, pool.Close()) })
	db, err := gorm.Open(dialector, &gorm.Config{Logger: logger.Discard})
	testapp.Must(t, err)
	return db
}
