package reading_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// readsOf returns the error of every read that In allows.
func readsOf(ctx context.Context, pages *gormproj.Repository[Page]) []error {
	return []error{
		errorOf(pages.Get(ctx, "a")), errorOf(pages.Find(ctx, gormproj.Query{})), errorOf(pages.Page(ctx, gormproj.Query{})),
		firstError(pages.All(ctx, gormproj.Query{})), errorOf(pages.Count(ctx, gormproj.Predicate{})),
	}
}

func (p process) wantVisible(pages *gormproj.Repository[Page], want ...Page) {
	p.t.Helper()
	found, err := pages.Find(p.ctx, gormproj.Query{})
	testapp.Must(p.t, err)
	testapp.Equal(p.t, found, want)
	testapp.Equal(p.t, collect(p.t, pages.All(p.ctx, gormproj.Query{})), want)
	count, err := pages.Count(p.ctx, gormproj.Predicate{})
	testapp.Must(p.t, err)
	testapp.Equal(p.t, int(count), len(want))
	page, err := pages.Get(p.ctx, want[0].ID)
	testapp.Must(p.t, err)
	testapp.Equal(p.t, page, want[0])
}

func TestInReadsInTheAppsTransaction(t *testing.T) {
	t.Parallel()
	for kind, row := range map[string]string{"entity": "pages WHERE id = 'a'", "json": "pages_json WHERE _key = 'a'"} {
		t.Run(kind, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				code := stores[kind].pages()
				running(t, d, code).Deliver(Noted{"a", "1"}, Noted{"b", "2"})
				p := idleOn(t, withOneConnection(t, d), gormproj.Config{Events: events}, code)
				tx := p.begin(sql.LevelDefault)
				exec(t, tx, "DELETE FROM "+row)
				p.wantVisible(p.pages.In(tx), Page{"b", "2"})
				wantError(t, errorOf(p.pages.In(tx).Get(p.ctx, "a")), gormproj.ErrNotFound)
				testapp.Must(t, tx.Rollback().Error)
				p.wantVisible(p.pages, Page{"a", "1"}, Page{"b", "2"})
			})
		})
	}
}

func TestInReadsFromAnotherDatabaseThatHasNoEngine(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, entity.pages())
		p.Deliver(Noted{"a", "primary"})
		replica := map[string]func(testing.TB) dbtest.Database{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres}[d.Name](t).Open(t)
		testapp.Must(t, replica.AutoMigrate(&Page{}))
		testapp.Must(t, replica.Create(&Page{"a", "replica"}).Error)
		p.wantVisible(p.pages.In(replica), Page{"a", "replica"})
	})
}

func TestInObeysRowLevelSecurity(t *testing.T) {
	p := running(t, onPostgres(t), entity.pages())
	p.Deliver(Noted{"a", "secret"}, Noted{"b", "public"})
	var schema string
	testapp.Must(t, p.DB.Raw("SELECT current_schema()").Scan(&schema).Error)
	tx, role := p.begin(sql.LevelDefault), schema+"_reader" // the rollback drops the role
	exec(t, tx, "CREATE ROLE "+role, "GRANT USAGE ON SCHEMA "+schema+" TO "+role, "GRANT SELECT ON pages TO "+role,
		"ALTER TABLE pages ENABLE ROW LEVEL SECURITY", "CREATE POLICY public_pages ON pages USING (text = 'public')", "SET LOCAL ROLE "+role)
	p.wantVisible(p.pages.In(tx), Page{"b", "public"})
	wantError(t, errorOf(p.pages.In(tx).Get(p.ctx, "a")), gormproj.ErrNotFound)
}

func TestInRefusesWhatCouldNotGoThroughItsHandle(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := running(t, d, memory.pages())
		for _, err := range readsOf(p.ctx, p.pages.In(p.DB)) {
			wantError(t, err, errors.ErrUnsupported)
		}

		p = running(t, d, entity.pages())
		for _, err := range readsOf(p.ctx, p.pages.In(nil)) {
			testapp.Mentions(t, err, "nil *gorm.DB")
		}
		p.pages = p.pages.In(p.DB)
		for _, err := range []error{
			firstError(p.pages.History(p.ctx, "a")), errorOf(p.pages.At(p.ctx, "a", day(1))), errorOf(p.pages.Latest(p.ctx, "a")), p.tryLock("a"),
			p.pages.Wait(p.ctx), firstError(p.pages.Watch(p.ctx, "a")), firstError(p.pages.WatchQuery(p.ctx, gormproj.Query{Limit: 1})),
		} {
			wantError(t, err, errors.ErrUnsupported)
		}
	})
}
