//go:build linux

package main

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

const (
	accounts = 500
	// A transaction has up to maxTicks events on up to maxAccounts accounts, which all writers share.
	maxAccounts = 8
	maxTicks    = 400
	// It also has up to maxTeamEvents events of the joined chain.
	maxTeamEvents = 8
)

var errChangedMind = errors.New("rolled back on purpose")

// write commits batches at the role's rate. It need not know whether a commit succeeded, as the models are
// compared with the rows that it writes in the same transaction.
func write(ctx context.Context, db *gorm.DB, r role) {
	random := rand.New(rand.NewPCG(r.Seed, 0))
	for due := time.Now(); pause(ctx, time.Until(due)) == nil; {
		ticks := 1 + random.IntN(min(maxTicks, 1+int(r.Rate/5)))
		err := db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return command(tx, random, ticks) })
		if err == nil {
			due = due.Add(time.Duration(float64(ticks) / r.Rate * float64(time.Second)))
		} else if !errors.Is(err, errChangedMind) {
			slog.Warn("command failed", "error", err)
			_ = pause(ctx, 50*time.Millisecond)
		}
	}
}

func command(tx *gorm.DB, random *rand.Rand, ticks int) error {
	var sources []Source
	ids := random.Perm(accounts)[:1+random.IntN(maxAccounts)]
	if err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Order("id").Find(&sources, ids).Error; err != nil {
		return err
	}
	bill := Bill{uuid.NewString()}
	batch := []any{Billed{ids[0], bill.ID}}
	for range ticks {
		s := &sources[random.IntN(len(sources))]
		s.add(random.Int64N(1_000_000))
		batch = append(batch, Ticked{s.ID, s.Seq, s.Amount})
	}
	for range 1 + random.IntN(maxTeamEvents) {
		batch = append(batch, randomTeamEvent(random))
	}
	steps := []func() error{
		func() error { return gormproj.Append(tx, batch...) },
		func() error { return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&sources).Error },
		func() error { return tx.Create(&bill).Error },
		func() error { return meter(tx, random, tenantName(random.IntN(tenants))) },
	}
	for _, i := range random.Perm(len(steps)) {
		if err := steps[i](); err != nil {
			return err
		}
	}
	switch random.IntN(40) {
	case 0:
		return errChangedMind
	case 1:
		return pause(tx.Statement.Context, 100*time.Millisecond) // later appends commit first
	}
	return nil
}

// createSources makes the tables that are the app's own.
func createSources(db *gorm.DB) error {
	if err := db.AutoMigrate(&Source{}, &Bill{}, &Receipt{}); err != nil {
		return err
	}
	sources := make([]Source, accounts)
	for i := range sources {
		sources[i].ID = i
	}
	if err := db.Create(sources).Error; err != nil {
		return err
	}
	return createTenants(db)
}
