package format_test

import (
	"testing"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

// The types of testdata/oldapp, and one that came later.
type (
	Sold struct {
		Item string `proj:"aggregateId"`
	}
	Returned Sold
	Stock    struct {
		ID   string
		Sold int64
	}
	Shelf Stock
	Sale  struct {
		Tenant string `gorm:"primaryKey" proj:"tenant"`
		ID     string `gorm:"primaryKey"`
	}
)

var shop = gormproj.Config{Events: []gormproj.EventType{gormproj.Event[Sold]("Sold"), gormproj.Event[Returned]("Returned")}}

func stocks(more ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[Stock]("stocks", append(more, gormproj.PublishState(), gormproj.On(func(_ Sold, s *Stock) { s.Sold++ }))...)
}

func shelves(options ...gormproj.Option) gormproj.Projection {
	return gormproj.Entity[Shelf]("shelves", options...)
}

func groupedShelves(version int) gormproj.Projection {
	return shelves(gormproj.Version(version), gormproj.Key[Stock]("ID"),
		gormproj.Group(func(s Stock, sign int64, shelf *Shelf) { shelf.Sold += sign * s.Sold }))
}

// What an old process says when it starts, and when it is running.
const (
	refusedAtStart = "the library's tables are at format 2, which needs a release that knows format 2 or later; this one knows 1: upgrade gormproj"
	refusedToWrite = "this process is at format 1, and the database now uses Lockable, joins or tenants, which need format 2: upgrade gormproj"
)

func TestBesideAProcessAtFormat1(t *testing.T) {
	t.Parallel()
	app := buildOldApp(t)
	for name, test := range map[string]func(*testing.T, dbtest.Database){
		"both work while no new feature is in use": app.worksBesideNew,
		"Lockable shuts it out":                    app.isShutOutBy(stocks(gormproj.Lockable())),
		"Group shuts it out":                       app.isShutOutBy(stocks(), groupedShelves(2)),
		"Join shuts it out": app.isShutOutBy(stocks(), shelves(gormproj.Version(2),
			gormproj.On(func(Sold, *Shelf) {}), gormproj.Join[Stock]("ID", func(s Stock, shelf *Shelf) { shelf.Sold = s.Sold }))),
		"Lookup shuts it out": app.isShutOutBy(stocks(), shelves(gormproj.Version(2),
			gormproj.Lookup[Stock]("Item", func(_ Sold, s Stock, shelf *Shelf) { shelf.Sold = s.Sold }))),
		"a tenanted model shuts it out":         app.isShutOutBy(stocks(), gormproj.Entity[Sale]("sales", gormproj.On(func(Returned, *Sale) {}))),
		"an erasure waits until it has gone":    app.holdsUpAnErasure,
		"it leaves alone what gained a Group":   app.leavesAGroupAlone,
		"it works again if the fence is lifted": app.comesBack,
	} {
		t.Run(name, func(t *testing.T) { dbtest.Each(t, test) })
	}
	t.Run("its listener's refused append blames no event", func(t *testing.T) { app.blamesNoEvent(t, dbtest.Postgres(t)) })
	t.Run("its open transaction holds up the upgrade, but no command", func(t *testing.T) { app.holdsUpTheUpgrade(t, dbtest.Postgres(t)) })
}

func (app oldApp) worksBesideNew(t *testing.T, d dbtest.Database) {
	old := app.run(t, d, "new", "start", "sell a", "sync stocks")
	today := testapp.Start(t, d.Open(t), shop, stocks())
	today.Deliver(Sold{"a"})
	old.must("sell a", "pause stocks", "resume stocks", "rebuild stocks")
	app.run(t, d, "new", "start", "sell a")
	today.MustSync("stocks")
	testapp.Want(today, "a", Stock{"a", 4})
}

func (app oldApp) isShutOutBy(projections ...gormproj.Projection) func(*testing.T, dbtest.Database) {
	return func(t *testing.T, d dbtest.Database) {
		running, starting := app.run(t, d, "new", "start", "sell a", "sync shelves"), app.run(t, d, "new")
		today := testapp.Start(t, d.Open(t), shop, projections...)

		for _, command := range []string{"sell a", "pause stocks", "rebuild stocks"} {
			testapp.Mentions(t, running.try(command), refusedToWrite)
		}
		testapp.Mentions(t, starting.try("start"), refusedToWrite)
		testapp.Mentions(t, app.run(t, d).try("new"), refusedAtStart)

		today.Deliver(Sold{"a"})
		testapp.Want(today, "a", Stock{"a", 2})

		// The running process may take a replay, but must leave its cutover to this one. On
		// SQLite it takes the trigger's error for the table's, and halts the rebuild instead.
		if d.Name == "postgres" {
			testapp.Must(t, today.Rebuild(testapp.Context(t), "stocks"))
			testapp.Want(today, "a", Stock{"a", 2})
		}
	}
}

func (app oldApp) holdsUpAnErasure(t *testing.T, d dbtest.Database) {
	ctx := testapp.Context(t)
	old := app.run(t, d, "new", "start")
	today := testapp.Start(t, d.Open(t), shop, stocks())
	_, err := today.EraseTenant(ctx, "acme")
	testapp.Mentions(t, err, "a process at format 1 is running", "upgrade or stop it first")
	old.must("sell a", "stop")

	_, err = today.EraseTenant(ctx, "acme")
	testapp.Must(t, err)
	testapp.Mentions(t, old.try("sell a"), refusedToWrite)
	testapp.Mentions(t, old.try("start"), refusedToWrite)
	testapp.Mentions(t, app.run(t, d).try("new"), refusedAtStart)
}

// The projection keeps its Version and its upstream, which is all that format 1 compares.
func (app oldApp) leavesAGroupAlone(t *testing.T, d dbtest.Database) {
	app.run(t, d, "new", "start", "sell a", "sync shelves")
	today := testapp.Start(t, d.Open(t), shop, stocks(), groupedShelves(1))
	today.MustSync()
	today.MustStop()

	// Only the old process runs meanwhile. Had it applied one of these to the shelves, that would never be counted.
	const sales = 10
	for range sales {
		today.Append(Sold{"a"})
		testapp.Must(t, gormproj.NewRepository[Stock](today.Engine).Wait(testapp.Context(t)))
	}
	testapp.Must(t, today.Start(testapp.Context(t)))
	today.MustSync()
	testapp.Want(today, "a", Shelf{"a", 1 + sales})
}

func (app oldApp) comesBack(t *testing.T, d dbtest.Database) {
	old := app.run(t, d, "new", "start")
	today := testapp.New(t, d.Open(t), shop, stocks(gormproj.Lockable()))
	testapp.Mentions(t, old.try("sell a"), refusedToWrite)

	testapp.Must(t, today.DB.Exec("UPDATE gormproj_migrations SET oldest = 1").Error)
	old.must("sell a")
	app.run(t, d, "new", "start", "sell a", "sync stocks")
	testapp.Want(today, "a", Stock{"a", 2})
}

func (app oldApp) blamesNoEvent(t *testing.T, d dbtest.Database) {
	old := app.run(t, d, "new", "start")
	today := testapp.New(t, d.Open(t), shop, stocks(gormproj.Lockable()), gormproj.Effects("resales", gormproj.OnError(gormproj.Skip),
		gormproj.Listen(func(e Returned, tx *gorm.DB) error { return gormproj.Append(tx, Sold(e)) }, gormproj.IgnoreOnRebuild())))
	today.Append(Returned{"a"})
	testapp.Until(t, "the old listener is refused", func() bool { return old.logged(refusedToWrite) })

	testapp.Must(t, today.Start(testapp.Context(t)))
	today.MustSync("resales")
	today.MustSync("stocks")
	testapp.Want(today, "a", Stock{"a", 1})
}

func (app oldApp) holdsUpTheUpgrade(t *testing.T, d dbtest.Database) {
	slow := app.run(t, d, "new", "start", "begin-selling a")
	quick := app.run(t, d, "new")
	db, upgrading, upgraded := d.Open(t), d.Open(t), make(chan error, 1)
	go func() {
		_, err := gormproj.New(upgrading, shop)
		upgraded <- err
	}()
	testapp.Until(t, "the upgrade waits for the outbox", func() (waits bool) {
		testapp.Must(t, db.Raw("SELECT count(*) > 0 FROM pg_locks WHERE relation = 'gormproj_outbox'::regclass AND NOT granted").Scan(&waits).Error)
		return waits
	})
	quick.must("sell a")
	slow.must("commit")
	testapp.Must(t, testapp.Receive(t, upgraded))

	today := testapp.Start(t, db, shop, stocks())
	today.MustSync("stocks")
	testapp.Want(today, "a", Stock{"a", 2})
}
