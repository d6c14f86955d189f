package entity_test

import (
	"bytes"
	"context"
	"log/slog"
	"regexp"
	"strconv"
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	card       struct{ ID string }
	tenantCard struct {
		ID     string `gorm:"primaryKey;size:20"`
		Tenant string `gorm:"primaryKey" proj:"tenant"`
	}
)

const cardID = "'c' || lpad(n::text, 6, '0')"

// linguistic returns a PostgreSQL that does not order text by its bytes.
func linguistic(t *testing.T) *gorm.DB {
	t.Helper()
	db := dbtest.Postgres(t).Open(t)
	var bytewise bool
	testapp.Must(t, db.Raw("SELECT 'Z'::text < 'a'").Scan(&bytewise).Error)
	if bytewise {
		t.Skip("the server orders text by its bytes")
	}
	return db
}

// wantCheapPage checks that the page after the first few thousand cards reads no more rows than it needs.
func wantCheapPage[M any](ctx context.Context, t *testing.T, app *testapp.App, table string, first M) {
	t.Helper()
	testapp.Must(t, app.DB.Exec("ANALYZE "+table).Error)
	tx := app.DB.Begin()
	defer tx.Rollback()
	rowsRead := func() (rows int) {
		testapp.Must(t, tx.Raw("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relid = CAST(? AS regclass)", table).Scan(&rows).Error)
		return rows
	}
	cards := gormproj.NewRepository[M](app.Engine).In(tx)
	cursor := must(cards.Page(ctx, gormproj.Query{Limit: 3000}))(t).Next
	before := rowsRead()
	testapp.Equal(t, must(cards.Page(ctx, gormproj.Query{Limit: 10, After: cursor}))(t).Items[0], first)
	if rows := rowsRead() - before; rows > 20 {
		t.Errorf("a page of 10 has read %d rows", rows)
	}
}

func TestAPageInKeyOrderReadsOnlyItsRows(t *testing.T) {
	t.Parallel()
	app := testapp.Start(t, linguistic(t), gormproj.Config{}, script[card]())
	testapp.Must(t, app.DB.Exec("INSERT INTO cards SELECT "+cardID+" FROM generate_series(1, 5000) n").Error)
	wantCheapPage(t.Context(), t, app, "cards", card{"c003001"})
}

func TestATenantsPageReadsOnlyItsRows(t *testing.T) {
	t.Parallel()
	app := testapp.Start(t, linguistic(t), gormproj.Config{}, script[tenantCard]())
	testapp.Must(t, app.DB.Exec("INSERT INTO tenant_cards SELECT "+cardID+", tenant FROM generate_series(1, 5000) n, unnest('{a,b,c}'::text[]) tenant").Error)
	wantCheapPage(gormproj.WithTenant(t.Context(), "b"), t, app, "tenant_cards", tenantCard{"c003001", "b"})
}

// loggedStatement starts and stops an app of cards, and returns the quoted statement that it logs for their index, if any.
func loggedStatement(t *testing.T, db *gorm.DB) (*testapp.App, string) {
	t.Helper()
	var log bytes.Buffer
	app := testapp.Start(t, db, gormproj.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}, script[card]())
	app.MustStop()
	return app, regexp.MustCompile(`"CREATE INDEX CONCURRENTLY .*"`).FindString(log.String())
}

func TestALargeTableIsNotIndexedAtStartAndTheLogHasTheStatement(t *testing.T) {
	t.Parallel()
	db := linguistic(t)
	loggedStatement(t, db)
	testapp.Must(t, db.Exec("DROP INDEX idx_cards_gormproj_order").Error) // as an earlier release has left it
	testapp.Must(t, db.Exec("INSERT INTO cards SELECT "+cardID+" FROM generate_series(1, 100001) n").Error)
	_, fix := loggedStatement(t, db)
	testapp.Must(t, db.Exec(must(strconv.Unquote(fix))(t)).Error)
	app, fix := loggedStatement(t, db)
	testapp.Equal(t, fix, "")
	wantCheapPage(t.Context(), t, app, "cards", card{"c003001"})
}

func TestAnIndexThatARenamedTableHasTakenAlongIsReported(t *testing.T) {
	t.Parallel()
	db := linguistic(t)
	loggedStatement(t, db)
	testapp.Must(t, db.Exec("ALTER TABLE cards RENAME TO former_cards").Error)
	_, fix := loggedStatement(t, db)
	testapp.Must(t, db.Exec("DROP INDEX idx_cards_gormproj_order").Error)
	testapp.Must(t, db.Exec(must(strconv.Unquote(fix))(t)).Error)
	_, fix = loggedStatement(t, db)
	testapp.Equal(t, fix, "")
}
