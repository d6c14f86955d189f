package main

import "github.com/projections/projections/gormproj"

// totalsName names the projection, and so is the key of its one model.
const totalsName = "bank-totals"

// BankTotals is the whole bank in one row.
type BankTotals struct {
	ID       string `gorm:"primaryKey"`
	Accounts int
	Holdings Money
}

// Totals is global: every event goes to the same model, whatever its key.
type Totals struct{}

func NewTotals() Totals { return Totals{} }

func (Totals) Define() gormproj.Definition {
	return gormproj.Entity[BankTotals](totalsName,
		gormproj.Global(),
		gormproj.On(func(_ AccountOpened, t *BankTotals) { t.Accounts++ }),
		gormproj.On(func(_ AccountClosed, t *BankTotals) { t.Accounts-- }),
		gormproj.On(func(e MoneyDeposited, t *BankTotals) { t.Holdings += e.Amount }),
		gormproj.On(func(e MoneyWithdrawn, t *BankTotals) { t.Holdings -= e.Amount }),
	)
}
