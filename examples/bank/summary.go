package main

import "github.com/projections/projections/gormproj"

// AccountSummary is a read model: an ordinary GORM entity that only its
// projection writes.
type AccountSummary struct {
	ID      AccountID `gorm:"primaryKey"`
	Owner   string
	Balance Money
}

// Summaries keeps one AccountSummary for each open account. For every event the
// engine loads or creates the summary, runs the listeners, and saves it.
type Summaries struct{}

func NewSummaries() Summaries { return Summaries{} }

func (Summaries) Define() gormproj.Definition {
	return gormproj.Entity[AccountSummary]("account-summary",
		gormproj.On(func(e AccountOpened, s *AccountSummary) { s.Owner = e.Owner }),
		gormproj.On(func(e MoneyDeposited, s *AccountSummary) { s.Balance += e.Amount }),
		gormproj.On(func(e MoneyWithdrawn, s *AccountSummary) { s.Balance -= e.Amount }),

		// A list of keys fans out: the listener runs once for each account.
		gormproj.Key[MoneyTransferred]("[Source, Target]"),
		gormproj.On(func(e MoneyTransferred, s *AccountSummary) { s.Balance += e.Change(s.ID) }),

		gormproj.On(func(AccountClosed, *AccountSummary) {}, gormproj.Delete()),
	)
}
