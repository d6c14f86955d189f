package main

import "github.com/projections/projections/gormproj"

// Peak is the most that an account has ever held.
type Peak struct {
	Account AccountID `gorm:"primaryKey"`
	Balance Money
}

// Peaks listens for a read model instead of an event, so it need not work out
// balances again. It gets every state of a statement, under the statement's key.
type Peaks struct{}

func NewPeaks() Peaks { return Peaks{} }

func (Peaks) Define() gormproj.Definition {
	return gormproj.Entity[Peak]("peaks",
		gormproj.On(func(s Statement, p *Peak) {
			p.Balance = max(p.Balance, s.Lines[len(s.Lines)-1].Balance)
		}),
		gormproj.PublishState(),
	)
}

const recordName = "bank-record"

// BankRecord is the highest peak of all.
type BankRecord struct {
	ID      string `gorm:"primaryKey"`
	Account AccountID
	Balance Money
}

// Records is the chain's second step: statement, then peak, then record.
type Records struct{}

func NewRecords() Records { return Records{} }

func (Records) Define() gormproj.Definition {
	return gormproj.Entity[BankRecord](recordName,
		gormproj.Global(),
		gormproj.On(func(p Peak, r *BankRecord) {
			if p.Balance > r.Balance {
				r.Account, r.Balance = p.Account, p.Balance
			}
		}),
	)
}
