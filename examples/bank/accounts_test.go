package main

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"gorm.io/gorm"
)

func wantSummaries(t *testing.T, b bank, want ...AccountSummary) {
	t.Helper()
	var got []AccountSummary
	err := errors.Join(b.Engine.Sync(t.Context()), b.DB.Order("id").Find(&got).Error)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("summaries = %v, %v; want %v", got, err, want)
	}
}

func TestRefusedCommandsLeaveNoTrace(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		ctx := t.Context()
		must(t, withBank(ctx, db, fixedClock, func(b bank) error {
			a := b.Accounts
			if err := errors.Join(a.Open(ctx, ada, "Ada"), a.Open(ctx, ben, "Ben"), a.Deposit(ctx, ada, 10)); err != nil {
				return err
			}
			for i, c := range []struct{ got, want error }{
				{a.Deposit(ctx, "nobody", 1), ErrNoAccount},
				{a.Deposit(ctx, ada, 0), ErrBadAmount},
				{a.Withdraw(ctx, ada, -1), ErrBadAmount},
				{a.Withdraw(ctx, ada, 11), ErrInsufficientFunds},
				{a.Transfer(ctx, ada, ada, 1), ErrSameAccount},
				{a.Transfer(ctx, ada, "nobody", 1), ErrNoAccount},
				{a.Transfer(ctx, ben, ada, 1), ErrInsufficientFunds},
				{a.Open(ctx, ada, "Eve"), ErrAccountExists},
				{a.Close(ctx, ada), ErrNotEmpty},
			} {
				if !errors.Is(c.got, c.want) {
					t.Errorf("command %d: got %v, want %v", i, c.got, c.want)
				}
			}
			wantSummaries(t, b, AccountSummary{ada, "Ada", 10}, AccountSummary{ben, "Ben", 0})
			return nil
		}))
	})
}

func TestOppositeTransfersAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		ctx := t.Context()
		must(t, withBank(ctx, db, fixedClock, func(b bank) error {
			a := b.Accounts
			errs := []error{a.Open(ctx, ada, "Ada"), a.Open(ctx, ben, "Ben"), a.Deposit(ctx, ada, 100), a.Deposit(ctx, ben, 100)}
			for range 10 {
				var wg sync.WaitGroup
				var there, back error
				wg.Go(func() { there = a.Transfer(ctx, ada, ben, 3) })
				wg.Go(func() { back = a.Transfer(ctx, ben, ada, 1) })
				wg.Wait()
				errs = append(errs, there, back)
			}
			wantSummaries(t, b, AccountSummary{ada, "Ada", 80}, AccountSummary{ben, "Ben", 120})
			return errors.Join(errs...)
		}))
	})
}
