package main

import (
	"context"

	"github.com/projections/projections/gormproj"
)

// Listing says who owns an account.
type Listing struct {
	Account AccountID `gorm:"primaryKey"`
	Owner   string
	Closed  bool
}

// Listings needs no implementation: fxmodule.Finders derives each query from
// its field's name, and checks it at startup.
type Listings struct {
	FindByClosedFalseOrderByOwner func(context.Context) ([]Listing, error)
}

// Directory has no table. Each process replays the log into memory when it starts.
type Directory struct{}

func NewDirectory() Directory { return Directory{} }

func (Directory) Define() gormproj.Definition {
	return gormproj.InMemory[Listing]("directory",
		gormproj.On(func(e AccountOpened, l *Listing) { l.Owner, l.Closed = e.Owner, false }),
		gormproj.On(func(_ AccountClosed, l *Listing) { l.Closed = true }),
	)
}
