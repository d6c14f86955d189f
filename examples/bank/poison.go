package main

import (
	"context"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj"
)

// Activity counts an account's movements.
type Activity struct {
	Account   AccountID `gorm:"primaryKey"`
	Movements int
}

// Activities parks an account whose event fails: its later events wait as dead
// letters, in order, while other accounts go on.
type Activities struct{ poisons *Poisons }

func NewActivities(poisons *Poisons) Activities { return Activities{poisons: poisons} }

func (a Activities) Define() gormproj.Definition {
	return gormproj.Entity[Activity]("activity",
		gormproj.OnError(gormproj.Park),
		gormproj.Key[MoneyTransferred]("[Source, Target]"),
		gormproj.On(func(_ Movement, m *Activity) { m.Movements++ }),

		// This stands in for a bug, and the cure for deploying its fix. A real
		// listener that takes the model must not depend on another table.
		gormproj.Listen(func(ctx context.Context, e AccountPoisoned, _ *Activity) error {
			return a.poisons.check(ctx, e)
		}),
	)
}

// Poison is a fault that has yet to be cured. It is a row, so that every process
// sees the cure: a retry from the command line runs the listener there.
type Poison struct {
	ID      int64
	Account AccountID
}

// Poisons poisons accounts and cures them.
type Poisons struct{ db *gorm.DB }

func NewPoisons(db *gorm.DB) (*Poisons, error) { return &Poisons{db: db}, db.AutoMigrate(&Poison{}) }

func (p *Poisons) Poison(ctx context.Context, id AccountID) error {
	return p.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if _, err := lock(tx, id); err != nil {
			return err
		}
		poison := Poison{Account: id}
		if err := tx.Create(&poison).Error; err != nil {
			return err
		}
		return gormproj.Append(tx, AccountPoisoned{Account: id, Poison: poison.ID})
	})
}

// Cure lets a retry succeed. The account stays parked until then.
func (p *Poisons) Cure(ctx context.Context, id AccountID) error {
	return p.db.WithContext(ctx).Delete(&Poison{}, "account = ?", id).Error
}

func (p *Poisons) check(ctx context.Context, e AccountPoisoned) error {
	var uncured int64
	err := p.db.WithContext(ctx).Model(&Poison{}).Where("id = ?", e.Poison).Count(&uncured).Error
	if uncured > 0 {
		return fmt.Errorf("the account is poisoned: POST /accounts/%s/cure, then retry", e.Account)
	}
	return err
}
