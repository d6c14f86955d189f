package main

import "github.com/projections/projections/gormproj"

// Turnover is the money that entered and left the bank in one year.
type Turnover struct {
	Year     int `gorm:"primaryKey;autoIncrement:false"`
	Postings int64
	Credits  Money
	Debits   Money
}

func (t Turnover) NetFlow() Money { return t.Credits - t.Debits }

// Turnovers groups by something other than the account. In a key expression,
// a getter such as time.Time's Year is read like a field.
type Turnovers struct{}

func NewTurnovers() Turnovers { return Turnovers{} }

func (Turnovers) Define() gormproj.Definition {
	return gormproj.Entity[Turnover]("turnover-by-year",
		gormproj.Key[MoneyDeposited]("Date.Year"),
		gormproj.On(func(e MoneyDeposited, t *Turnover) {
			t.Postings++
			t.Credits += e.Amount
		}),

		gormproj.Key[MoneyWithdrawn]("Date.Year"),
		gormproj.On(func(e MoneyWithdrawn, t *Turnover) {
			t.Postings++
			t.Debits += e.Amount
		}),
	)
}
