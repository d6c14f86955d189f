package tasks_test

import (
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

func Example_makeARetriedCommandHappenOnce() {
	type Request struct{ ID string }
	db, remove := openDB()
	defer remove()
	check(db.AutoMigrate(&Request{}))
	engine, stop := start(db, balances)
	defer stop()

	deposit := func(requestID string) error {
		return db.Transaction(func(tx *gorm.DB) error {
			claim := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&Request{ID: requestID})
			if claim.Error != nil || claim.RowsAffected == 0 { // no row: it was done before
				return claim.Error
			}
			return gormproj.Append(tx, Deposited{Account: "a-1", Amount: 500})
		})
	}

	results := make(chan error)
	for _, id := range []string{"r-1", "r-1", "r-2"} {
		go func() { results <- deposit(id) }()
	}
	check(errors.Join(<-results, <-results, <-results))
	fmt.Println(gormproj.NewRepository[Balance](engine).Latest(ctx, "a-1"))
	// Output: {a-1 1000} <nil>
}

func Example_refuseAStaleEdit() {
	type Edited struct {
		Note string `proj:"aggregateId"`
		Text string
	}
	type Note struct {
		ID, Text string
		Revision int
	}
	errStale := errors.New("someone else has edited it")
	db, remove := openDB()
	defer remove()
	engine, stop := start(db, gormproj.Entity[Note]("notes", gormproj.Lockable(),
		gormproj.On(func(e Edited, n *Note) { n.Text, n.Revision = e.Text, n.Revision+1 })),
		gormproj.Event[Edited]("notes.Edited"))
	defer stop()
	notes := gormproj.NewRepository[Note](engine)

	edit := func(id string, seenRevision int, text string) error {
		return gormproj.Transact(db.WithContext(ctx), func(tx *gorm.DB) error {
			note, _, err := notes.Lock(tx, id)
			if err != nil {
				return err
			}
			if note.Revision != seenRevision {
				return errStale
			}
			return gormproj.Append(tx, Edited{Note: id, Text: text})
		})
	}

	fmt.Println(edit("n-1", 0, "first"))
	fmt.Println(edit("n-1", 0, "second"))
	fmt.Println(notes.Latest(ctx, "n-1"))
	// Output:
	// <nil>
	// someone else has edited it
	// {n-1 first 1} <nil>
}

func Example_actWhenADeadlinePasses() {
	type Held struct {
		Seat  string `proj:"aggregateId"`
		Until time.Time
	}
	type Expired struct {
		Seat string `proj:"aggregateId"`
	}
	type Hold struct {
		ID    string
		Until time.Time `gorm:"index"`
	}
	db, remove := openDB()
	defer remove()
	engine, stop := start(db, gormproj.Entity[Hold]("holds", gormproj.Lockable(),
		gormproj.On(func(e Held, h *Hold) { h.Until = e.Until }),
		gormproj.On(func(Expired, *Hold) {}, gormproj.Delete())),
		gormproj.Event[Held]("seats.Held"), gormproj.Event[Expired]("seats.Expired"))
	defer stop()
	holds := gormproj.NewRepository[Hold](engine)

	expire := func(now time.Time) error {
		due, err := holds.Find(ctx, gormproj.Query{Where: gormproj.Field("Until").Le(now)})
		for _, candidate := range due {
			err = errors.Join(err, gormproj.Transact(db.WithContext(ctx), func(tx *gorm.DB) error {
				hold, exists, err := holds.Lock(tx, candidate.ID)
				if err != nil || !exists || hold.Until.After(now) { // ended or extended meanwhile
					return err
				}
				return gormproj.Append(tx, Expired{Seat: hold.ID})
			}))
		}
		return err
	}

	noon := time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)
	check(gormproj.Append(db, Held{"late", noon}, Held{"extended", noon}))
	check(holds.Wait(ctx))
	check(engine.Pause(ctx, "holds")) // so the query finds both holds, each time
	check(gormproj.Append(db, Held{"extended", noon.Add(time.Hour)}))
	check(expire(noon))
	check(expire(noon))
	for entry, err := range engine.Events(ctx, gormproj.EventQuery{Names: []string{"seats.Expired"}}) {
		fmt.Println(entry.Event, err)
	}
	// Output: {late} <nil>
}
