package entity_test

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"strconv"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/plugin/dbresolver"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type ticket struct {
	ID     string
	Org    string `proj:"index"`
	Points int
	Seen   map[string]bool `gorm:"serializer:json"`
	Notes  []ticketNote
}

type ticketNote struct {
	TicketID string `gorm:"primaryKey"`
	Org      string `gorm:"primaryKey"`
}

// tickets has edits that file a ticket under acme, and under globex.
func tickets(define func(string, ...gormproj.Option) gormproj.Definition) gormproj.Definition {
	return define(name, gormproj.Lockable(), gormproj.On(func(e step, m *ticket) {
		m.Org, m.Points = []string{"acme", "globex"}[e.N], int(e.ID[0]-'a')+1
		m.Notes = []ticketNote{{Org: "acme"}, {Org: "globex"}}
	}))
}

func startTickets(t *testing.T, db *gorm.DB, define func(string, ...gormproj.Option) gormproj.Definition) (*testapp.App, *gormproj.Repository[ticket]) {
	t.Helper()
	app := testapp.Start(t, db, gormproj.Config{}, tickets(define))
	app.Deliver(step{"a", 1}, step{"b", 0}, step{"c", 0}, step{"d", 1})
	return app, gormproj.NewRepository[ticket](app.Engine)
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v; want %v", err, want)
	}
}

func first[T any](values iter.Seq2[T, error]) (value T, err error) {
	for value, err = range values {
		break
	}
	return value, err
}

// wantOnlyAcme checks every read of stored models.
func wantOnlyAcme(ctx context.Context, t *testing.T, repo *gormproj.Repository[ticket]) {
	t.Helper()
	var ids []string
	for model, err := range repo.All(ctx, gormproj.Query{}) {
		ids = append(ids, must(model, err)(t).ID)
	}
	testapp.Equal(t, ids, []string{"b", "c"})
	testapp.Equal(t, must(repo.Get(ctx, "b"))(t).Points, 2)
	wantError(t, errorOf(repo.Get(ctx, "a")), gormproj.ErrNotFound)

	some := gormproj.Or(gormproj.Field("ID").In("a", "b"), gormproj.Field("Points").Gt(2))
	page := must(repo.Page(ctx, gormproj.Query{Where: some, Limit: 1}))(t)
	rest := must(repo.Find(ctx, gormproj.Query{Where: some, After: page.Next}))(t)
	testapp.Equal(t, []any{page.Items[0].ID, rest[0].ID, len(rest)}, []any{"b", "c", 1})
	testapp.Equal(t, must(repo.Count(ctx, some))(t), 2)
	testapp.Equal(t, must(gormproj.Sum[int](ctx, repo, "Points", some))(t), 5)
	testapp.Equal(t, must(gormproj.Min[int](ctx, repo, "Points", some))(t), 2)
	testapp.Equal(t, must(gormproj.Max[int](ctx, repo, "Points", some))(t), 3)
	var finders struct {
		ExistsByOrg func(context.Context, string) (bool, error)
	}
	testapp.Must(t, repo.Bind(&finders))
	testapp.Equal(t, must(finders.ExistsByOrg(ctx, "globex"))(t), false)
}

type orgKey struct{}

// keepToOrg registers the callback of a typical tenant plugin.
func keepToOrg(t *testing.T, db *gorm.DB) {
	t.Helper()
	testapp.Must(t, db.Callback().Query().Before("gorm:query").Register("org", func(db *gorm.DB) {
		org, s := db.Statement.Context.Value(orgKey{}), db.Statement
		if org != nil && s.Schema != nil && s.Schema.LookUpField("Org") != nil {
			s.AddClause(clause.Where{Exprs: []clause.Expression{clause.Eq{Column: clause.Column{Table: clause.CurrentTable, Name: "org"}, Value: org}}})
		}
	}))
}

func eachTable(t *testing.T, test func(*testing.T, *gorm.DB, func(string, ...gormproj.Option) gormproj.Definition)) {
	t.Helper()
	t.Parallel()
	for kind, define := range map[string]func(string, ...gormproj.Option) gormproj.Definition{"entity": gormproj.Entity[ticket], "json": gormproj.JSON[ticket]} {
		t.Run(kind, func(t *testing.T) { each(t, func(t *testing.T, db *gorm.DB) { test(t, db, define) }) })
	}
}

func TestInObeysTheHandlesConditions(t *testing.T) {
	eachTable(t, func(t *testing.T, db *gorm.DB, define func(string, ...gormproj.Option) gormproj.Definition) {
		_, repo := startTickets(t, db, define)
		ctx := testapp.Context(t)
		ofAcme := func(db *gorm.DB) *gorm.DB { return db.Where("org = ?", "acme") }
		wantOnlyAcme(ctx, t, repo.In(ofAcme(db)))
		wantOnlyAcme(ctx, t, repo.In(db.Scopes(ofAcme)))
		wantOnlyAcme(ctx, t, repo.In(db.Where("org = ?", "initech").Or("org IN (?)", db.Raw("SELECT CAST(? AS text)", "acme"))))
		wantOnlyAcme(ctx, t, repo.In(db.Joins("JOIN (SELECT 'acme' AS name) AS allowed ON name = org")))
		wantOnlyAcme(ctx, t, repo.In(ofAcme(db).Omit(clause.Associations)))
		tx := ofAcme(db).Begin()
		defer tx.Rollback()
		wantOnlyAcme(ctx, t, repo.In(tx))
		testapp.Equal(t, must(repo.Count(ctx, gormproj.Predicate{}))(t), 4)
	})
}

func TestInObeysTheHandlesTableAndJoins(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		_, repo := startTickets(t, db, gormproj.Entity[ticket])
		testapp.Must(t, db.Exec("CREATE TABLE archive AS SELECT * FROM tickets WHERE org = 'acme'").Error)
		wantOnlyAcme(testapp.Context(t), t, repo.In(db.Table("archive")))
		wantOnlyAcme(testapp.Context(t), t, repo.In(db.Joins("JOIN archive ON archive.id = tickets.id AND archive.points > ?", 0)))

		testapp.Must(t, db.Exec("CREATE TABLE older AS SELECT id, points, seen FROM tickets").Error)
		testapp.Mentions(t, errorOf(repo.In(db.Table("older")).Get(testapp.Context(t), "b")), "org")
	})
}

func TestInRefusesAHandleThatShapesTheResult(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		_, repo := startTickets(t, db, gormproj.Entity[ticket])
		for cause, handle := range map[string]*gorm.DB{
			"Limit": db.Limit(1), "Order": db.Order("points"), "Select": db.Select("id"), "Omit": db.Omit("org"),
			"Group": db.Group("org"), "Preload": db.Preload("Notes", "org = ?", "acme"),
		} {
			_, err := repo.In(handle).Find(testapp.Context(t), gormproj.Query{})
			wantError(t, err, errors.ErrUnsupported)
			testapp.Mentions(t, err, cause)
		}
	})
}

func TestEveryReadObeysAPluginsConditions(t *testing.T) {
	eachTable(t, func(t *testing.T, db *gorm.DB, define func(string, ...gormproj.Option) gormproj.Definition) {
		keepToOrg(t, db)
		app, repo := startTickets(t, db, define)
		ctx := testapp.Context(t)
		acme := context.WithValue(ctx, orgKey{}, "acme")
		wantOnlyAcme(acme, t, repo)
		wantOnlyAcme(acme, t, repo.In(db))
		wantOnlyAcme(ctx, t, repo.In(db.WithContext(acme)))
		testapp.Equal(t, must(repo.Count(ctx, gormproj.Predicate{}))(t), 4)
		wantError(t, errorOf(first(repo.Watch(acme, "a"))), gormproj.ErrNotFound)
		testapp.Equal(t, must(first(repo.Watch(acme, "b")))(t).Points, 2)

		app.MustStop()
		app.Append(step{"c", 1}, step{"e", 0})
		for key, visible := range map[string]bool{"a": false, "b": true, "c": false, "e": true} {
			_, latest := repo.Latest(acme, key)
			_, at := repo.At(acme, key, time.Now().Add(time.Hour))
			testapp.Equal(t, []bool{latest == nil, at == nil}, []bool{visible, visible})
			testapp.Equal(t, errors.Is(latest, gormproj.ErrNotFound), !visible)
			for _, handle := range []*gorm.DB{db.WithContext(acme), db.Where("org = ?", "acme")} {
				testapp.Must(t, gormproj.Transact(handle, func(tx *gorm.DB) error {
					model, exists, err := repo.Lock(tx, key)
					testapp.Equal(t, []bool{exists, model.Org != ""}, []bool{visible, visible})
					return err
				}))
			}
		}
		var history []string
		for change, err := range repo.History(acme, "c") {
			history = append(history, must(change, err)(t).Model.Org)
		}
		testapp.Equal(t, history, []string{"acme"})
	})
}

func TestAScopeOrAPluginMayQueryForItsConditions(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.Exec("CREATE TABLE barred AS SELECT 'globex' AS org").Error)
		withoutBarred := func(db *gorm.DB) *gorm.DB {
			var barred []string
			_ = db.AddError(db.Session(&gorm.Session{NewDB: true}).Table("barred").Pluck("org", &barred).Error)
			for _, org := range barred {
				db = db.Where("org <> ?", org)
			}
			return db.Session(&gorm.Session{})
		}
		testapp.Must(t, db.Callback().Query().Before("gorm:query").Register("barred", func(db *gorm.DB) {
			if !db.DryRun && db.Statement.Context.Value(orgKey{}) != nil && db.Statement.Table != "barred" {
				withoutBarred(db)
			}
		}))
		_, repo := startTickets(t, db, gormproj.Entity[ticket])
		wantOnlyAcme(testapp.Context(t), t, repo.In(db.Scopes(withoutBarred)))
		wantOnlyAcme(testapp.Context(t), t, repo.In(db.Raw("SELECT * FROM tickets WHERE org = ?", "acme")))
		acme := context.WithValue(testapp.Context(t), orgKey{}, "acme")
		wantOnlyAcme(acme, t, repo)
		testapp.Equal(t, must(repo.Latest(acme, "b"))(t).Notes, []ticketNote{{"b", "acme"}})
	})
}

func TestLockTestsAConditionAsGetDoes(t *testing.T) {
	type folder struct {
		ID, Parent string
		Org        int64  `gorm:"type:bigint"`
		Code       string `gorm:"type:varchar(9)"`
		Quota      string `gorm:"type:decimal(9,1)"`
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.Entity[folder](name, gormproj.Lockable(),
			gormproj.On(func(e step, f *folder) {
				f.Parent, f.Org, f.Code, f.Quota = "root", int64(e.N), strconv.Itoa(e.N), "1.5"
			})))
		app.Deliver(step{"root", 1}, step{"leaf", 2})
		repo := gormproj.NewRepository[folder](app.Engine)
		conditions := map[string]bool{
			"parent IN (SELECT id FROM folders WHERE org = 1)":     true,
			"parent NOT IN (SELECT id FROM folders WHERE org = 1)": false,
			"quota > 2":  false,
			"org = '2'":  true,
			"org <> '2'": false,
		}
		if db.Name() == "sqlite" {
			conditions["code = 2"] = true
		}
		for condition, visible := range conditions {
			testapp.Must(t, gormproj.Transact(db.Where(condition), func(tx *gorm.DB) error {
				_, exists, err := repo.Lock(tx, "leaf")
				found := errorOf(repo.In(tx).Get(testapp.Context(t), "leaf")) == nil
				testapp.Equal(t, []any{condition, found, exists}, []any{condition, visible, visible})
				return err
			}))
		}
	})
}

func TestAPluginsConditionsReachChildren(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		keepToOrg(t, db)
		_, repo := startTickets(t, db, gormproj.Entity[ticket])
		acme := context.WithValue(testapp.Context(t), orgKey{}, "acme")
		var want ticket
		testapp.Must(t, db.WithContext(acme).Preload("Notes").Take(&want, "id = ?", "b").Error)
		testapp.Equal(t, want.Notes, []ticketNote{{"b", "acme"}})
		testapp.Equal(t, must(repo.Get(acme, "b"))(t), want)
		testapp.Equal(t, must(repo.Latest(acme, "b"))(t), want)
	})
}

func TestAPluginSeesTheFieldsOfADocumentThatGORMCannotParse(t *testing.T) {
	type board struct {
		ID    string
		Org   string `proj:"index"`
		Votes map[string]int
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		keepToOrg(t, db)
		app := testapp.Start(t, db, gormproj.Config{}, gormproj.JSON[board](name, gormproj.On(func(e step, b *board) { b.Org = e.ID })))
		app.Deliver(step{"acme", 0}, step{"globex", 0})
		acme := context.WithValue(testapp.Context(t), orgKey{}, "acme")
		testapp.Equal(t, must(gormproj.NewRepository[board](app.Engine).Find(acme, gormproj.Query{}))(t), []board{{ID: "acme", Org: "acme"}})
	})
}

// poll has a method by which a plugin knows it. GORM cannot parse it.
type poll struct {
	ID    string
	Org   string `proj:"index"`
	Votes map[string]int
}

func (poll) OrgColumn() string { return "org" }

func TestAPluginSeesTheMethodsOfADocumentThatGORMCannotParse(t *testing.T) {
	type publicPoll poll
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.Callback().Query().Before("gorm:query").Register("org", func(db *gorm.DB) {
			if db.Statement.Schema == nil {
				return
			}
			if owned, ok := reflect.New(db.Statement.Schema.ModelType).Interface().(interface{ OrgColumn() string }); ok {
				db.Where(owned.OrgColumn()+" = ?", "acme")
			}
		}))
		app := testapp.Start(t, db, gormproj.Config{},
			gormproj.JSON[poll](name, gormproj.On(func(e step, p *poll) { p.Org = e.ID })),
			gormproj.JSON[publicPoll]("public", gormproj.On(func(e step, p *publicPoll) { p.Org = e.ID })))
		app.Deliver(step{"acme", 0}, step{"globex", 0})
		ctx := testapp.Context(t)
		testapp.Equal(t, must(gormproj.NewRepository[poll](app.Engine).Find(ctx, gormproj.Query{}))(t), []poll{{ID: "acme", Org: "acme"}})
		testapp.Equal(t, must(gormproj.NewRepository[publicPoll](app.Engine).Count(ctx, gormproj.Predicate{}))(t), 2)
	})
}

func TestModelsInMemoryRefuseAPluginsConditions(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		keepToOrg(t, db)
		_, repo := startTickets(t, db, gormproj.InMemory[ticket])
		ctx := testapp.Context(t)
		testapp.Equal(t, must(repo.Count(ctx, gormproj.Predicate{}))(t), 4)
		acme := context.WithValue(ctx, orgKey{}, "acme")
		wantError(t, errorOf(repo.Get(acme, "a")), errors.ErrUnsupported)
		wantError(t, errorOf(repo.Latest(acme, "a")), errors.ErrUnsupported)
	})
}

func TestAPluginThatAddsNoConditionHidesNothing(t *testing.T) {
	t.Parallel()
	for kind, define := range postStores {
		t.Run(kind, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				db.QueryFields = true
				testapp.Must(t, db.Callback().Query().Before("gorm:query").Register("trace", func(db *gorm.DB) {
					selection := db.Statement.Clauses["SELECT"]
					selection.BeforeExpression = gorm.Expr("/* traceparent=1 */")
					db.Statement.Clauses["SELECT"] = selection
				}))
				app := testapp.Start(t, db, gormproj.Config{}, define(name, postEdits))
				app.Deliver(step{"a", hide}, step{"b", like})
				ctx, repo := testapp.Context(t), gormproj.NewRepository[post](app.Engine)
				testapp.Equal(t, must(repo.Find(ctx, gormproj.Query{}))(t), []post{{ID: "b", Likes: 1}})
				testapp.Equal(t, must(repo.Latest(ctx, "b"))(t), post{ID: "b", Likes: 1})
			})
		})
	}
}

func TestInReadsWhereDBResolverWould(t *testing.T) {
	t.Parallel()
	db, replica := dbtest.SQLite(t).Open(t), dbtest.SQLite(t).Open(t)
	testapp.Must(t, replica.AutoMigrate(&ticket{}, &ticketNote{}))
	testapp.Must(t, db.Use(dbresolver.Register(dbresolver.Config{Replicas: []gorm.Dialector{dbtest.SQLiteDialector(must(replica.DB())(t))}})))
	_, repo := startTickets(t, db, gormproj.Entity[ticket])
	var counts []int64
	for _, through := range []*gormproj.Repository[ticket]{repo, repo.In(db.Clauses(dbresolver.Write)), repo.In(db)} {
		counts = append(counts, must(through.Count(testapp.Context(t), gormproj.Predicate{}))(t))
	}
	testapp.Equal(t, counts, []int64{4, 4, 0})
}
