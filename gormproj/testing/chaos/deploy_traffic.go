//go:build linux

package main

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// There are few accounts, so that even in a brief run each row has events from several releases.
const deployedAccounts = 20

// traffic commits commands from the harness's own process, so that it can stand still for a comparison.
type traffic struct {
	// Mutex is held during each command.
	sync.Mutex
	// A command has one bill and so many ticks, and is followed by the gap.
	ticks     int
	gap       time.Duration
	committed chan struct{}
}

// run returns nil once ctx ends. The database has no faults, so any other error fails the run.
func (t *traffic) run(ctx context.Context, db *gorm.DB, random *rand.Rand) error {
	for pause(ctx, t.gap) == nil {
		if err := t.command(db, random); err != nil {
			return err
		}
		select {
		case t.committed <- struct{}{}:
		default: // nobody waits
		}
	}
	return nil
}

func (t *traffic) command(db *gorm.DB, random *rand.Rand) error {
	t.Lock()
	defer t.Unlock()
	bill := Bill{uuid.NewString()}
	batch := []any{Billed{Bill: bill.ID}}
	for range t.ticks {
		batch = append(batch, Ticked{Account: random.IntN(deployedAccounts), Amount: random.Int64N(1_000_000)})
	}
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&bill).Error; err != nil {
			return err
		}
		return gormproj.Append(tx, batch...)
	})
}

// await returns once another command has committed.
func (t *traffic) await(ctx context.Context) error {
	select {
	case <-t.committed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
