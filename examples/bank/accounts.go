package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

var (
	ErrNoAccount         = errors.New("no such account")
	ErrAccountExists     = errors.New("the account already exists")
	ErrBadAmount         = errors.New("the amount must be positive")
	ErrSameAccount       = errors.New("a transfer needs two accounts")
	ErrInsufficientFunds = errors.New("insufficient funds")
	ErrNotEmpty          = errors.New("the account still holds money")
)

// Account is the command side: an ordinary GORM entity with just enough state
// to decide whether a command is allowed.
type Account struct {
	ID      AccountID `gorm:"primaryKey"`
	Balance Money
	// DailyLimit is the most that may be withdrawn in a day, or 0 for no limit.
	DailyLimit Money `gorm:"not null;default:0"`
}

// Clock tells the time.
type Clock func() time.Time

// Accounts carries out commands. Each one changes an Account and appends an
// event in the same transaction, so both happen or neither does.
type Accounts struct {
	db          *gorm.DB
	now         Clock
	withdrawals *gormproj.Repository[DailyWithdrawal]
}

func NewAccounts(db *gorm.DB, now Clock, withdrawals *gormproj.Repository[DailyWithdrawal]) (*Accounts, error) {
	return &Accounts{db: db, now: now, withdrawals: withdrawals}, db.AutoMigrate(&Account{})
}

func (a *Accounts) Open(ctx context.Context, id AccountID, owner string) error {
	return a.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		created := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&Account{ID: id})
		if created.RowsAffected == 0 {
			return fmt.Errorf("open %s: %w", id, cmp.Or(created.Error, ErrAccountExists))
		}
		return gormproj.Append(tx, AccountOpened{Account: id, Owner: owner})
	})
}

func (a *Accounts) Deposit(ctx context.Context, id AccountID, amount Money) error {
	return a.move(ctx, MoneyDeposited{Account: id, Amount: amount, Date: a.now()}, amount, id)
}

func (a *Accounts) Withdraw(ctx context.Context, id AccountID, amount Money) error {
	err := a.move(ctx, MoneyWithdrawn{Account: id, Amount: amount, Date: a.now()}, amount, id)
	if errors.Is(err, ErrInsufficientFunds) || errors.Is(err, ErrOverLimit) {
		// The transaction has rolled back, so Publish makes one of its own.
		return errors.Join(err, gormproj.Publish(a.db.WithContext(ctx), WithdrawalDeclined{Account: id, Amount: amount}))
	}
	return err
}

func (a *Accounts) Transfer(ctx context.Context, source, target AccountID, amount Money) error {
	if source == target {
		return ErrSameAccount
	}
	return a.move(ctx, MoneyTransferred{Source: source, Target: target, Amount: amount}, amount, source, target)
}

func (a *Accounts) Close(ctx context.Context, id AccountID) error {
	return a.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		account, err := lock(tx, id)
		if err != nil {
			return err
		}
		if account.Balance != 0 {
			return fmt.Errorf("%s: %w", id, ErrNotEmpty)
		}
		if err := tx.Delete(&account).Error; err != nil {
			return err
		}
		return gormproj.Append(tx, AccountClosed{Account: id})
	})
}

// move applies a movement to the accounts that it touches, and appends it.
func (a *Accounts) move(ctx context.Context, event Movement, amount Money, ids ...AccountID) error {
	if amount <= 0 {
		return ErrBadAmount
	}
	slices.Sort(ids) // opposite transfers lock in the same order, and cannot deadlock
	return gormproj.Transact(a.db.WithContext(ctx), func(tx *gorm.DB) error {
		for _, id := range ids {
			account, err := lock(tx, id)
			if err != nil {
				return err
			}
			account.Balance += event.Change(id)
			if account.Balance < 0 {
				return fmt.Errorf("%s: %w", id, ErrInsufficientFunds)
			}
			if withdrawal, ok := event.(MoneyWithdrawn); ok {
				if err := a.checkLimit(tx, account, withdrawal); err != nil {
					return err
				}
			}
			if err := tx.Save(&account).Error; err != nil {
				return err
			}
		}
		return gormproj.Append(tx, event)
	})
}

func lock(tx *gorm.DB, id AccountID) (Account, error) {
	var account Account
	err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&account, "id = ?", id).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = fmt.Errorf("%s: %w", id, ErrNoAccount)
	}
	return account, err
}
