package main

import "github.com/projections/projections/gormproj"

// Payer is what an account has sent to others. It is stored as one JSON
// document, so it may hold a map, and gain a field with no migration.
type Payer struct {
	Account AccountID `gorm:"primaryKey"`
	Sent    Money     `proj:"index"` // also a column, for the database to sort by
	Payees  map[AccountID]Money
}

// Payees differs from an entity projection in one word: JSON.
type Payees struct{}

func NewPayees() Payees { return Payees{} }

func (Payees) Define() gormproj.Definition {
	return gormproj.JSON[Payer]("payees",
		gormproj.Init(func() Payer { return Payer{Payees: map[AccountID]Money{}} }),
		gormproj.On(func(e MoneyTransferred, p *Payer) {
			p.Sent += e.Amount
			p.Payees[e.Target] += e.Amount
		}),
	)
}
