package reading_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

type (
	SeatID struct {
		Row    string
		Number int
	}
	// Booked and Freed have the fields of their id in different orders.
	Booked struct {
		Seat SeatID `proj:"aggregateId"`
	}
	Freed struct {
		Number int    `gorm:"primaryKey"`
		Row    string `gorm:"primaryKey"`
	}
	Seat struct {
		Row    string `gorm:"primaryKey"`
		Number int    `gorm:"primaryKey;autoIncrement:false"`
		Trail  string
	}
)

// locked returns the model as Lock does.
func locked[M any](p process, key any) (model M) {
	p.t.Helper()
	var err error
	testapp.Until(p.t, "older transactions have ended", func() bool {
		err = gormproj.Transact(p.DB.WithContext(p.ctx), func(tx *gorm.DB) (err error) {
			model, _, err = gormproj.NewRepository[M](p.Engine).Lock(tx, key)
			return err
		})
		return !whileRulesAreNew(err)
	})
	testapp.Must(p.t, err)
	return model
}

// wantEveryRead starts a process that has not applied all of the key's events, and checks the model before and after.
func wantEveryRead[M any](p process, key any, want M) {
	p.t.Helper()
	repository := gormproj.NewRepository[M](p.Engine)
	check := func(got M, err error) {
		p.t.Helper()
		testapp.Must(p.t, err)
		testapp.Equal(p.t, got, want)
	}
	check(repository.Latest(p.ctx, key))
	check(locked[M](p, key), nil)
	check(repository.At(p.ctx, key, time.Now().Add(time.Hour)))
	changes := collect(p.t, repository.History(p.ctx, key))
	check(changes[len(changes)-1].Model, nil)
	testapp.Must(p.t, p.Start(p.ctx))
	p.MustSync()
	check(repository.Get(p.ctx, key))
	check(repository.Latest(p.ctx, key))
	check(follow(p.t, repository.Watch(p.ctx, key)).next())
}

// behind returns a process that has applied the first events, and stopped before the others.
func behind(t *testing.T, d dbtest.Database, projection gormproj.Definition, first, others []any) process {
	t.Helper()
	app := testapp.Start(t, d.Open(t), gormproj.Config{}, projection)
	app.Deliver(first...)
	app.MustStop()
	app.Append(others...)
	return process{App: app, t: t, ctx: testapp.Context(t)}
}

func TestACompositeKeyIsFoundWhateverTheOrderOfItsFields(t *testing.T) {
	t.Parallel()
	for kind, s := range map[string]store{"entity": gormproj.Entity[Seat], "json": gormproj.JSON[Seat], "memory": gormproj.InMemory[Seat]} {
		t.Run(kind, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, d dbtest.Database) {
				id, mirrored := SeatID{"1", 2}, SeatID{"2", 1}
				round := []any{Booked{id}, Booked{mirrored}, Freed{2, "1"}, Freed{1, "2"}}
				p := behind(t, d, s("seats", gormproj.Lockable(),
					gormproj.On(func(_ Booked, s *Seat) { s.Trail += "b" }), gormproj.On(func(_ Freed, s *Seat) { s.Trail += "f" })), round, round)
				wantEveryRead(p, id, Seat{"1", 2, "bfbf"})
				testapp.Must(t, p.RebuildKey(p.ctx, "seats", id))
				testapp.Want(p.App, id, Seat{"1", 2, "bfbf"})
				p.wantEvents(gormproj.EventQuery{Aggregate: id, Limit: 2}, Booked{id}, Freed{2, "1"})
			})
		})
	}
}

type (
	Folder struct {
		ID     string
		Sheets []Sheet
		Size   int
		Label  string `gorm:"-"`
	}
	Sheet struct {
		FolderID string `gorm:"primaryKey"`
		Note     string `gorm:"primaryKey"`
	}
)

func (f *Folder) BeforeSave(*gorm.DB) error {
	f.Size = len(f.Sheets)
	return nil
}

func (f *Folder) AfterFind(*gorm.DB) error {
	f.Label = fmt.Sprint(f.Size, " sheets")
	return nil
}

func TestModelsComeWithTheirChildrenAndHooksAsFromGet(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		folders := gormproj.Entity[Folder]("folders", gormproj.Lockable(), gormproj.On(func(e Noted, f *Folder) { f.Sheets = append(f.Sheets, Sheet{Note: e.Note}) }))
		p := behind(t, d, folders, []any{Noted{"a", "1"}}, []any{Noted{"a", "2"}})
		wantEveryRead(p, "a", Folder{"a", []Sheet{{"a", "1"}, {"a", "2"}}, 2, "2 sheets"})

		// Each change is a copy.
		changes := collect(t, gormproj.NewRepository[Folder](p.Engine).History(p.ctx, "a"))
		changes[1].Model.Sheets[0].Note = "edited"
		testapp.Equal(t, changes[0].Model, Folder{"a", []Sheet{{"a", "1"}}, 1, "1 sheets"})
	})
}

func TestAKeyThatCannotBeFoldedAloneIsUnsupported(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d dbtest.Database) {
		p := idle(t, d, entity.pages(gormproj.Listen(func(Noted, *gorm.DB) {})))
		for _, err := range []error{
			firstError(p.pages.History(p.ctx, "a")), errorOf(p.pages.At(p.ctx, "a", day(1))), errorOf(p.pages.Latest(p.ctx, "a")), p.tryLock("a"),
		} {
			wantError(t, err, errors.ErrUnsupported)
			testapp.Mentions(t, err, "*gorm.DB")
		}
	})
}
