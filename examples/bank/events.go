package main

import (
	"time"

	"github.com/projections/projections/gormproj"
)

// AccountID names an account.
type AccountID string

// DistrictID names a district.
type DistrictID string

// Events are plain structs. The field tagged proj:"aggregateId" says which
// read model an event belongs to, unless a projection declares another key.
type (
	AccountOpened struct {
		Account AccountID `proj:"aggregateId"`
		Owner   string
	}

	MoneyDeposited struct {
		Account AccountID `proj:"aggregateId"`
		Amount  Money
		Date    time.Time
	}

	MoneyWithdrawn struct {
		Account AccountID `proj:"aggregateId"`
		Amount  Money
		Date    time.Time
	}

	MoneyTransferred struct {
		Source AccountID `proj:"aggregateId"`
		Target AccountID
		Amount Money
	}

	LimitSet struct {
		Account AccountID `proj:"aggregateId"`
		Limit   Money
	}

	AccountClosed struct {
		Account AccountID `proj:"aggregateId"`
	}

	// AccountAssigned says which district an account is in from now on.
	AccountAssigned struct {
		Account  AccountID `proj:"aggregateId"`
		District DistrictID
	}

	// DistrictDescribed says what a district is called, and which region it is in, from now on.
	DistrictDescribed struct {
		District     DistrictID `proj:"aggregateId"`
		Name, Region string
	}

	// WithdrawalDeclined changes nothing, so it is published and not kept.
	WithdrawalDeclined struct {
		Account AccountID `proj:"aggregateId"`
		Amount  Money
	}

	// AccountPoisoned makes a listener fail until the poison is cured, in poison.go.
	AccountPoisoned struct {
		Account AccountID `proj:"aggregateId"`
		Poison  int64
	}
)

// events gives each type the name that it is stored under, so that the Go type
// is free to be renamed.
var events = []gormproj.EventType{
	gormproj.Event[AccountOpened]("bank.AccountOpened"),
	gormproj.Event[MoneyDeposited]("bank.MoneyDeposited"),
	gormproj.Event[MoneyWithdrawn]("bank.MoneyWithdrawn"),
	gormproj.Event[MoneyTransferred]("bank.MoneyTransferred"),
	gormproj.Event[LimitSet]("bank.LimitSet"),
	gormproj.Event[AccountClosed]("bank.AccountClosed"),
	gormproj.Event[AccountAssigned]("bank.AccountAssigned"),
	gormproj.Event[DistrictDescribed]("bank.DistrictDescribed"),
	gormproj.Event[WithdrawalDeclined]("bank.WithdrawalDeclined"),
	gormproj.Event[AccountPoisoned]("bank.AccountPoisoned"),
}

// Movement is any event that moves money. One listener on it gets them all.
type Movement interface {
	// Change is what the event adds to the balance of an account that it touches.
	Change(AccountID) Money
}

func (e MoneyDeposited) Change(AccountID) Money { return e.Amount }

func (e MoneyWithdrawn) Change(AccountID) Money { return -e.Amount }

func (e MoneyTransferred) Change(account AccountID) Money {
	if account == e.Source {
		return -e.Amount
	}
	return e.Amount
}
