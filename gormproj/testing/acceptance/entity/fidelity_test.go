package entity_test

import (
	"context"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// prefixed has the database add a prefix, which Scan removes.
type prefixed string

func (p prefixed) GormValue(context.Context, *gorm.DB) clause.Expr {
	return gorm.Expr("'x:' || ?", string(p))
}

func (p *prefixed) Scan(value any) error {
	*p = prefixed(strings.TrimPrefix(value.(string), "x:"))
	return nil
}

func TestAQueryComparesWhatGormValueWrites(t *testing.T) {
	type tagged struct {
		ID  string
		Tag prefixed
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(m *tagged) { m.Tag = prefixed(m.ID) }))
		app.Deliver(step{"a", 0}, step{"b", 0}, step{"c", 0})
		ctx, repo := testapp.Context(t), gormproj.NewRepository[tagged](app.Engine)
		const tag gormproj.Field = "Tag"
		testapp.Equal(t, must(repo.Count(ctx, tag.In("c", "a")))(t), 2)
		testapp.Equal(t, must(repo.Count(ctx, tag.Gt("a")))(t), 2)
		query := gormproj.Query{OrderBy: []gormproj.Sort{tag.Asc()}, Limit: 2}
		query.After = must(repo.Page(ctx, query))(t).Next
		testapp.Equal(t, must(repo.Find(ctx, query))(t), []tagged{{"c", "c"}})
	})
}

func TestATriggerThatChangesAStoredFieldFailsTheEvent(t *testing.T) {
	type counter struct {
		ID      string
		N       int
		Doubled int `gorm:"->"`
	}
	triggers := map[string]string{
		"sqlite": `CREATE TRIGGER cap AFTER INSERT ON counters BEGIN UPDATE counters SET n = min(n, 9), doubled = 2 * n WHERE id = NEW.id; END`,
		"postgres": `CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.doubled = 2 * NEW.n; NEW.n = least(NEW.n, 9); RETURN NEW; END';
			CREATE TRIGGER cap BEFORE INSERT ON counters FOR EACH ROW EXECUTE FUNCTION cap()`,
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.AutoMigrate(&counter{}))
		testapp.Must(t, db.Exec(triggers[db.Name()]).Error)
		app := testapp.Start(t, db, gormproj.Config{}, script(func(c *counter) { c.N = 4 }, func(c *counter) { c.N = 10 }))
		app.Deliver(step{"a", 0})
		testapp.Want(app, "a", counter{"a", 4, 8})
		app.Append(step{"b", 1})
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "trigger", "field N", `gorm:"->"`)
	})
}
