package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// ErrOverLimit refuses a withdrawal that would pass the account's daily limit.
var ErrOverLimit = errors.New("over the daily limit")

// AccountDay is a composite key. Days are those of UTC.
type AccountDay struct {
	Account AccountID
	Day     string
}

func dayOf(e MoneyWithdrawn) AccountDay {
	return AccountDay{Account: e.Account, Day: e.Date.UTC().Format(time.DateOnly)}
}

// DailyWithdrawal is what was withdrawn from an account on one day. Closing and reopening the account does not reset it.
type DailyWithdrawal struct {
	Account AccountID `gorm:"primaryKey"`
	Day     string    `gorm:"primaryKey"`
	Total   Money
}

// DailyWithdrawals is Lockable, so commands can decide on it and need keep no such totals of their own.
type DailyWithdrawals struct{}

func NewDailyWithdrawals() DailyWithdrawals { return DailyWithdrawals{} }

func (DailyWithdrawals) Define() gormproj.Definition {
	return gormproj.Entity[DailyWithdrawal]("daily-withdrawals",
		gormproj.Lockable(),
		gormproj.KeyFunc(dayOf),
		gormproj.On(func(e MoneyWithdrawn, d *DailyWithdrawal) { d.Total += e.Amount }),
	)
}

// SetLimit caps what may be withdrawn in a day, today included. A limit of 0 removes the cap.
func (a *Accounts) SetLimit(ctx context.Context, id AccountID, limit Money) error {
	if limit < 0 {
		return ErrBadAmount
	}
	return a.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		account, err := lock(tx, id)
		if err != nil {
			return err
		}
		if err := tx.Model(&account).Update("daily_limit", limit).Error; err != nil {
			return err
		}
		return gormproj.Append(tx, LimitSet{Account: id, Limit: limit})
	})
}

// checkLimit decides with Lock, where Get could miss the latest withdrawals. The total stays true until
// tx ends: even an import, which locks no account, has to wait with a posting for that day.
func (a *Accounts) checkLimit(tx *gorm.DB, account Account, e MoneyWithdrawn) error {
	if account.DailyLimit == 0 {
		return nil
	}
	today, _, err := a.withdrawals.Lock(tx, dayOf(e))
	if err != nil {
		return err
	}
	if left := account.DailyLimit - today.Total; e.Amount > left {
		return fmt.Errorf("%s: %w: %v is left for today", account.ID, ErrOverLimit, max(0, left))
	}
	return nil
}
