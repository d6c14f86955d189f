package tasks_test

import (
	"fmt"

	"github.com/projections/projections/gormproj"
)

func Example_eraseARow() {
	type Customer struct {
		ID    uint
		Email string
	}
	db, remove := openDB()
	defer remove()
	check(db.AutoMigrate(&Customer{}))
	engine, stop := start(db, gormproj.Track[Customer]("customers"))
	defer stop()
	customer := Customer{Email: "ada@example.com"}
	check(db.Create(&customer).Error)
	check(engine.Sync(ctx))

	check(db.Model(&customer).Update("Email", "erased").Error)
	row := gormproj.EventQuery{Names: []string{"customers"}, Aggregate: customer.ID}
	_, err := engine.RedactEvents(ctx, row, func(*gormproj.Record) error { return nil })

	check(err)
	for entry, err := range engine.Events(ctx, gormproj.EventQuery{}) {
		fmt.Println(entry.Event, err)
	}
	// Output: {1 erased} <nil>
}
