package entity_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type hookCall struct {
	ID   int
	Hook string
}

// audited writes each of its hooks' names through the hook's transaction.
type audited struct {
	ID            string
	Count, Double int
	Found         bool `gorm:"-"`
}

func record(tx *gorm.DB, hook string) error { return tx.Create(&hookCall{Hook: hook}).Error }

func (a *audited) BeforeSave(tx *gorm.DB) error {
	a.Double = 2 * a.Count
	return record(tx, "BeforeSave")
}

func (a *audited) AfterSave(tx *gorm.DB) error {
	if a.Count < 0 {
		return errors.New("negative count")
	}
	return record(tx, "AfterSave")
}

func (a *audited) AfterFind(*gorm.DB) error {
	a.Found = true
	return nil
}

func (*audited) BeforeCreate(tx *gorm.DB) error { return record(tx, "BeforeCreate") }
func (*audited) AfterCreate(tx *gorm.DB) error  { return record(tx, "AfterCreate") }
func (*audited) BeforeUpdate(tx *gorm.DB) error { return record(tx, "BeforeUpdate") }
func (*audited) AfterUpdate(tx *gorm.DB) error  { return record(tx, "AfterUpdate") }
func (*audited) BeforeDelete(tx *gorm.DB) error { return record(tx, "BeforeDelete") }
func (*audited) AfterDelete(tx *gorm.DB) error  { return record(tx, "AfterDelete") }

func startAudited(t *testing.T, db *gorm.DB) *testapp.App {
	t.Helper()
	testapp.Must(t, db.AutoMigrate(&hookCall{}))
	return testapp.Start(t, db, gormproj.Config{}, script(func(a *audited) { a.Count++ }, func(a *audited) { a.Count = -1 }))
}

func hookCalls(t *testing.T, db *gorm.DB) (hooks []string) {
	t.Helper()
	testapp.Must(t, db.Model(&hookCall{}).Order("id").Pluck("hook", &hooks).Error)
	return hooks
}

func TestHooksRunForEachEventAndKnowCreateFromUpdate(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := startAudited(t, db)
		app.Deliver(step{"a", 0}, step{"a", 0}, removed{"a"}, removed{"never"}, step{"a", 0})
		testapp.Equal(t, hookCalls(t, db), []string{
			"BeforeSave", "BeforeCreate", "AfterCreate", "AfterSave",
			"BeforeSave", "BeforeUpdate", "AfterUpdate", "AfterSave",
			"BeforeDelete", "AfterDelete",
			"BeforeSave", "BeforeCreate", "AfterCreate", "AfterSave",
		})
		wantRow(t, app, "a", audited{"a", 1, 2, true})
		rebuild(t, app)
		wantRow(t, app, "a", audited{"a", 1, 2, true})
	})
}

func TestAFailingHookUndoesItsEvent(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := startAudited(t, db)
		app.Append(step{"a", 0}, step{"a", 1})
		testapp.Mentions(t, app.Sync(testapp.Context(t)), "negative count")
		wantRow(t, app, "a", audited{"a", 1, 2, true})
		testapp.Equal(t, hookCalls(t, db), []string{"BeforeSave", "BeforeCreate", "AfterCreate", "AfterSave"})
	})
}

type slugged struct{ ID, Slug string }

func (s *slugged) BeforeSave(tx *gorm.DB) error {
	tx.Statement.SetColumn("Slug", "slug-"+s.ID)
	return nil
}

func TestAHookMaySetAColumnThroughTheStatement(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		app := testapp.Start(t, db, gormproj.Config{}, script(func(*slugged) {}))
		app.Deliver(step{"a", 0})
		wantRow(t, app, "a", slugged{"a", "slug-a"})
	})
}

type rate struct{ ID, Factor int }

// priced reads a rate in the way that Via names.
type priced struct {
	ID, Via string
	Total   int
}

func (p *priced) read(tx *gorm.DB, via string) {
	var r rate
	switch {
	case p.Via != via:
		return
	case via == "Raw":
		tx.WithContext(context.Background()).Raw("SELECT factor FROM rates").Scan(&r.Factor)
	default:
		tx.First(&r)
	}
	p.Total = 100 * r.Factor
}

func (p *priced) BeforeSave(tx *gorm.DB) error   { p.read(tx, "BeforeSave"); return nil }
func (p *priced) BeforeCreate(tx *gorm.DB) error { p.read(tx, "Raw"); return nil }
func (p *priced) AfterFind(tx *gorm.DB) error    { p.read(tx, "AfterFind"); return nil }
func (p *priced) AfterSave(tx *gorm.DB) error    { p.read(tx, "AfterSave"); return nil }

func TestAHookThatCouldComputeTheModelFromAQueryFailsEverywhere(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.AutoMigrate(&rate{}))
		testapp.Must(t, db.Create(&rate{1, 2}).Error)
		app := testapp.New(t, db, gormproj.Config{Attempts: 1}, gormproj.Entity[priced](name, gormproj.OnError(gormproj.Park),
			gormproj.On(func(e step, p *priced) { p.Via = e.ID })))
		ctx, failing := testapp.Context(t), []string{"AfterFind", "BeforeSave", "Raw"}
		for _, via := range append(failing, "AfterSave") {
			app.Append(step{via, 0}, step{via, 0})
		}
		testapp.Must(t, app.Start(ctx))
		app.MustSync()
		for _, via := range failing {
			letters := must(app.DeadLetters(ctx, name, gormproj.DeadLetterQuery{}))(t)
			i := slices.IndexFunc(letters, func(l gormproj.DeadLetter) bool { return l.Key == via })
			if i < 0 {
				t.Fatalf("the read in %s was accepted", via)
			}
			testapp.Mentions(t, errors.New(letters[i].Error), "rebuild", "Lookup")
			testapp.Mentions(t, errorOf(gormproj.NewRepository[priced](app.Engine).At(ctx, via, time.Now().Add(time.Hour))), "rebuild", "Lookup")
		}
		testapp.Want(app, "AfterSave", priced{"AfterSave", "AfterSave", 0})
	})
}

// lease removes the app's rates as it ends.
type lease struct{ ID string }

func (*lease) BeforeDelete(tx *gorm.DB) error {
	var rates []rate
	if err := tx.Find(&rates).Error; err != nil || len(rates) == 0 {
		return err
	}
	return tx.Delete(&rates).Error
}

func TestBeforeDeleteMayQuery(t *testing.T) {
	each(t, func(t *testing.T, db *gorm.DB) {
		testapp.Must(t, db.AutoMigrate(&rate{}))
		testapp.Must(t, db.Create(&rate{1, 2}).Error)
		app := testapp.Start(t, db, gormproj.Config{Attempts: 1}, script(func(*lease) {}))
		app.Deliver(step{"a", 0}, removed{"a"})
		testapp.Equal(t, count(t, db, "rates"), 0)
		rebuild(t, app)
		testapp.WantAbsent[lease](app, "a")
	})
}
