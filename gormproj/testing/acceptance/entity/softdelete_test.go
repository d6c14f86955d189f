package entity_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// deletedFlag works as gorm.io/plugin/soft_delete does.
type deletedFlag uint

func (deletedFlag) QueryClauses(f *schema.Field) []clause.Interface {
	return []clause.Interface{clause.Where{Exprs: []clause.Expression{clause.Eq{Column: clause.Column{Table: clause.CurrentTable, Name: f.DBName}, Value: 0}}}}
}

type post struct {
	ID        string
	Likes     int
	Comments  []comment
	DeletedAt gorm.DeletedAt
}

type comment struct {
	PostID  string `gorm:"primaryKey"`
	Text    string `gorm:"primaryKey"`
	Deleted deletedFlag
}

const (
	like = iota
	hide
	restore
	addComments
	restoreComments
)

var postEdits = gormproj.On(func(e step, p *post) {
	switch e.N {
	case like:
		p.Likes++
	case hide:
		p.DeletedAt = gorm.DeletedAt{Time: noon, Valid: true}
	case restore:
		p.DeletedAt = gorm.DeletedAt{}
	case addComments:
		p.Comments = []comment{{p.ID, "kind", 0}, {p.ID, "rude", 1}}
	case restoreComments:
		p.Comments[1].Deleted = 0
	}
})

var postStores = map[string]func(string, ...gormproj.Option) gormproj.Definition{
	"entity": gormproj.Entity[post], "json": gormproj.JSON[post], "memory": gormproj.InMemory[post],
}

func TestASoftDeletedModelIsAbsentToEveryReadUntilItIsRestored(t *testing.T) {
	t.Parallel()
	for kind, define := range postStores {
		t.Run(kind, func(t *testing.T) {
			each(t, func(t *testing.T, db *gorm.DB) {
				app := testapp.Start(t, db, gormproj.Config{}, define(name, postEdits, gormproj.Lockable()))
				ctx, repo := testapp.Context(t), gormproj.NewRepository[post](app.Engine)
				app.Deliver(step{"a", like}, step{"a", hide}, step{"a", like}, step{"b", like}, step{"b", addComments})
				b := post{ID: "b", Likes: 1, Comments: []comment{{"b", "kind", 0}}}

				testapp.WantAbsent[post](app, "a")
				testapp.Want(app, "b", b)
				testapp.Equal(t, must(repo.Find(ctx, gormproj.Query{Limit: 1}))(t), []post{b})
				testapp.Equal(t, must(repo.Count(ctx, gormproj.Predicate{}))(t), 1)
				testapp.Equal(t, must(gormproj.Sum[int](ctx, repo, "Likes", gormproj.Predicate{}))(t), 1)
				testapp.Equal(t, must(gormproj.Max[int](ctx, repo, "Likes", gormproj.Predicate{}))(t), 1)
				testapp.Equal(t, must(repo.Latest(ctx, "b"))(t), b)
				wantError(t, errorOf(repo.Latest(ctx, "a")), gormproj.ErrNotFound)
				wantError(t, errorOf(repo.At(ctx, "a", time.Now().Add(time.Hour))), gormproj.ErrNotFound)
				wantError(t, errorOf(first(repo.Watch(ctx, "a"))), gormproj.ErrNotFound)
				testapp.Must(t, gormproj.Transact(db, func(tx *gorm.DB) error {
					model, exists, err := repo.Lock(tx, "a")
					testapp.Equal(t, []any{model, exists}, []any{post{ID: "a"}, false})
					return err
				}))
				if kind != "memory" {
					all := must(repo.In(db.Unscoped()).Find(ctx, gormproj.Query{}))(t)
					testapp.Equal(t, []int{len(all), all[0].Likes, len(all[1].Comments)}, []int{2, 2, 2})
				}
				testapp.Equal(t, must(app.Verify(ctx, name))(t).Differing, 0)

				rebuild(t, app)
				app.Deliver(step{"a", restore}, step{"b", restoreComments})
				testapp.Want(app, "a", post{ID: "a", Likes: 2})
				testapp.Equal(t, len(must(repo.Get(ctx, "b"))(t).Comments), 2)
				var deleted []bool
				for change, err := range repo.History(ctx, "a") {
					deleted = append(deleted, must(change, err)(t).Deleted)
				}
				testapp.Equal(t, deleted, []bool{false, true, true, false})
			})
		})
	}
}

func TestASoftDeletedModelIsAbsentDownstream(t *testing.T) {
	type (
		cited struct {
			ID   string `proj:"aggregateId"`
			Post string
		}
		citation struct {
			ID, Post      string
			Joined, Found bool
		}
		totals  struct{ Posts, Comments int64 }
		preview struct{ ID string }
	)
	projections := []gormproj.Projection{
		gormproj.Entity[post](name, postEdits, gormproj.PublishState(), gormproj.On(func(removed, *post) {}, gormproj.Delete())),
		gormproj.Entity[citation]("citations",
			gormproj.Lookup[post]("Post", func(e cited, p *post, c *citation) { c.Post, c.Found = e.Post, p != nil }),
			gormproj.Join[post]("Post", func(p *post, c *citation) { c.Joined = p != nil })),
		gormproj.JSON[totals]("totals", gormproj.Global(), gormproj.Group(func(p post, sign int64, s *totals) {
			s.Posts, s.Comments = s.Posts+sign, s.Comments+sign*int64(len(p.Comments))
		})),
		gormproj.Entity[preview]("previews", gormproj.On(func(post, *preview) {}, gormproj.Cascade())),
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, projections...)
		app.Deliver(step{"a", like}, step{"b", addComments}, step{"c", hide}, cited{"early", "a"}, step{"a", hide}, step{"a", like}, cited{"late", "a"})
		testapp.Want(app, "early", citation{"early", "a", false, true})
		testapp.Want(app, "late", citation{"late", "a", false, false})
		testapp.Want(app, "totals", totals{1, 1})
		testapp.WantAbsent[preview](app, "a")

		app.Deliver(step{"a", restore}, step{"b", restoreComments}, removed{"c"})
		testapp.Want(app, "late", citation{"late", "a", true, false})
		testapp.Want(app, "totals", totals{2, 2})
		testapp.Want(app, "a", preview{"a"})
		for _, downstream := range []string{"citations", "totals", "previews"} {
			testapp.Equal(t, must(app.Verify(testapp.Context(t), downstream))(t).Differing, 0)
		}
	})
}

func TestAListenerThatHasSeenSoftDeletedChildrenIsRebuilt(t *testing.T) {
	type summary struct {
		ID       string
		Comments int
	}
	projections := []gormproj.Projection{
		gormproj.Entity[post](name, postEdits, gormproj.PublishState()),
		gormproj.Entity[summary]("summaries", gormproj.On(func(p post, s *summary) { s.Comments = len(p.Comments) })),
	}
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, projections...)
		app.Deliver(step{"a", addComments})
		app.MustStop()
		asInFormat2 := `UPDATE gormproj_controls SET state = replace(replace(state, 'softDeleting', 'unknown'), '"authors"', '"others"')`
		right := must(gormproj.NewRepository[summary](app.Engine).Get(testapp.Context(t), "a"))(t)
		testapp.Must(t, errors.Join(db.Exec(asInFormat2).Error, db.Exec("UPDATE summaries SET comments = comments + 1").Error))

		app = testapp.Start(t, db, gormproj.Config{}, projections...)
		app.MustSync()
		testapp.Want(app, "a", right)
	})
}

// A plain nullable time stands for format 2, where soft-deleted models counted.
func TestATotalIsRebuiltOnlyIfItHasCountedSoftDeletedModels(t *testing.T) {
	type total struct{ Members, Visits int64 }
	type visited struct{}
	totals := func(members gormproj.Option) gormproj.Projection {
		return gormproj.JSON[total]("total", gormproj.Global(), members, gormproj.On(func(_ visited, s *total) { s.Visits++ }))
	}
	countThem := func(t *testing.T, db *gorm.DB, steps ...any) {
		type member struct {
			ID        string
			DeletedAt sql.NullTime
		}
		app := testapp.Start(t, db, gormproj.Config{},
			gormproj.Entity[member](name, gormproj.PublishState(), gormproj.On(func(e step, m *member) { m.DeletedAt.Valid = e.N == hide })),
			totals(gormproj.Group(func(_ member, sign int64, s *total) { s.Members += sign })))
		app.Deliver(steps...)
		app.MustStop()
	}
	type member struct {
		ID        string
		DeletedAt gorm.DeletedAt
	}
	leaveThemOut := func(t *testing.T, db *gorm.DB) *testapp.App {
		return testapp.Start(t, db, gormproj.Config{},
			gormproj.Entity[member](name, gormproj.PublishState(), gormproj.On(func(e step, m *member) { m.DeletedAt.Valid = e.N == hide })),
			totals(gormproj.Group(func(_ member, sign int64, s *total) { s.Members += sign })))
	}

	t.Run("some", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) {
			countThem(t, db, step{"a", hide}, step{"b", hide})
			leaveThemOut(t, db).MustStop()
			app := leaveThemOut(t, db)
			app.Deliver(step{"a", restore})
			testapp.Want(app, "total", total{Members: 1})
			testapp.WantAbsent[member](app, "b")
		})
	})
	t.Run("none", func(t *testing.T) {
		each(t, func(t *testing.T, db *gorm.DB) {
			countThem(t, db, step{"a", like}, step{"b", like}, visited{})
			// A rebuild would now lose the visit, as it does a published event.
			testapp.Must(t, db.Exec("UPDATE gormproj_events SET kind = 1 WHERE name LIKE '%visited'").Error)
			app := leaveThemOut(t, db)
			app.Deliver(step{"a", hide})
			app.MustStop()
			app = leaveThemOut(t, db)
			app.Deliver(step{"c", like})
			testapp.Want(app, "total", total{Members: 2, Visits: 1})
		})
	})
}

// lifecycle hides rows by SQL, which only a database could evaluate.
type lifecycle string

func (lifecycle) QueryClauses(f *schema.Field) []clause.Interface {
	return []clause.Interface{clause.Where{Exprs: []clause.Expression{gorm.Expr(f.DBName + " NOT LIKE 'deleted%'")}}}
}

func TestASoftDeleteThatCannotBeFollowedIsAnError(t *testing.T) {
	type (
		page struct {
			ID    string
			State lifecycle
		}
		draft struct {
			ID        string
			DeletedAt gorm.DeletedAt `json:"-"`
		}
	)
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Mentions(t, refusal(t, db, gormproj.Config{}, script(func(*page) {})), "page.State", "QueryClauses")

		app := testapp.Start(t, db, gormproj.Config{}, gormproj.JSON[draft](name, gormproj.On(func(e step, d *draft) { d.DeletedAt.Valid = e.N == hide })))
		app.Deliver(step{"a", like})
		app.Append(step{"a", hide})
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "DeletedAt", `json:"-"`)
	})
}
