package main

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gorm.io/gorm"
)

// calendar is a clock that a test moves, a day at a time, from noon on 1 May 2024.
type calendar struct{ days atomic.Int64 }

func (c *calendar) now() time.Time {
	return fixedClock().Add(12*time.Hour).AddDate(0, 0, int(c.days.Load()))
}

func TestWithdrawalsNeverPassTheDailyLimit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *gorm.DB, _ []string) {
		ctx := t.Context()
		var clock calendar
		must(t, withBank(ctx, db, clock.now, func(b bank) error {
			// The stored totals stay empty, so a decision on them would allow everything.
			must(t, b.Engine.Pause(ctx, "daily-withdrawals"))
			for _, command := range []string{"open owner=Ada", "deposit amount=1000", "withdraw amount=5", "limit amount=100"} {
				call(t, routes(b), "POST /accounts/A-1/"+command, 204, "")
			}
			var paid atomic.Int64
			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					switch err := b.Accounts.Withdraw(ctx, ada, 30_00); {
					case err == nil:
						paid.Add(1)
					case !errors.Is(err, ErrOverLimit):
						t.Error(err)
					}
				})
			}
			group.Wait()
			if paid.Load() != 3 {
				t.Errorf("%d withdrawals of 30.00 were paid with 95.00 left, want 3", paid.Load())
			}
			call(t, routes(b), "POST /accounts/A-1/withdraw amount=5.01", 409, "5.00 is left for today")
			call(t, routes(b), "POST /accounts/A-1/withdraw amount=5", 204, "")

			must(t, b.Engine.Resume(ctx, "daily-withdrawals"))
			clock.days.Add(1)
			call(t, routes(b), "POST /accounts/A-1/withdraw amount=100", 204, "")
			call(t, routes(b), "POST /accounts/A-1/limit amount=50", 204, "")
			call(t, routes(b), "POST /accounts/A-1/withdraw amount=1", 409, " 0.00 is left for today")
			call(t, routes(b), "POST /accounts/A-1/limit amount=0", 204, "")
			call(t, routes(b), "POST /accounts/A-1/withdraw amount=300", 204, "")
			call(t, routes(b), "POST /accounts/B-2/limit amount=1", 404, "no such account")
			wantSummaries(t, b, AccountSummary{ada, "Ada", 500_00})
			return nil
		}))
	})
}
