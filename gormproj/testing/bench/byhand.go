package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// HandEvent is a row of the log that a team would keep without the library.
type HandEvent struct {
	Position                int64 `gorm:"primaryKey"`
	Type, Payload, Metadata string
}

// HandSummary is that team's model.
type HandSummary struct {
	ID                 string `gorm:"primaryKey"`
	Owner              string
	Balance, Movements int64
}

// HandCheckpoint is its checkpoint.
type HandCheckpoint struct {
	Name     string `gorm:"primaryKey"`
	Position int64
}

type handModels map[string]*HandSummary

func (m handModels) add(account string, amount int64) *HandSummary {
	s := m[account]
	if s == nil {
		s = &HandSummary{ID: account}
		m[account] = s
	}
	s.Balance += amount
	s.Movements++
	return s
}

func (m handModels) save(tx *gorm.DB) error {
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(slices.Collect(maps.Values(m))).Error
}

func decode[E any](payload []byte) (event E) {
	check(json.Unmarshal(payload, &event))
	return event
}

// byHand times a hand-written projection from an empty table, and checks it.
func (d *database) byHand(want totals, project func()) func() time.Duration {
	return func() time.Duration {
		check(d.Migrator().DropTable(&HandSummary{}))
		check(d.AutoMigrate(&HandSummary{}))
		defer d.expect("hand_summaries", want)
		return timed(project)
	}
}

// floor reads the log once and writes each model once. It has no checkpoint, and cannot resume.
func (d *database) floor(w workload, want totals) func() time.Duration {
	return d.byHand(want, func() {
		rows, err := d.Raw("SELECT position, type, payload FROM hand_events ORDER BY position").Rows()
		check(err)
		defer rows.Close()
		models := handModels{}
		for rows.Next() {
			var position int64
			var kind string
			var payload []byte
			check(rows.Scan(&position, &kind, &payload))
			if w.fanOut {
				e := decode[Transferred](payload)
				models.add(e.Source, e.Amount)
				models.add(e.Target, e.Amount)
			} else {
				e := decode[Moved](payload)
				models.add(e.Account, e.Amount).Owner = e.Owner
			}
		}
		check(errors.Join(rows.Err(), models.save(d.DB)))
	})
}

// batches loads, folds, saves and checkpoints a page of events in each transaction.
func (d *database) batches(size int, want totals) func() time.Duration {
	return d.byHand(want, func() {
		for done := (HandCheckpoint{Name: "summary"}); ; {
			var page []HandEvent
			if check(d.Where("position > ?", done.Position).Order("position").Limit(size).Find(&page).Error); len(page) == 0 {
				return
			}
			done.Position = page[len(page)-1].Position
			moves, accounts := make([]Moved, len(page)), map[string]bool{}
			for i, row := range page {
				moves[i] = decode[Moved]([]byte(row.Payload))
				accounts[moves[i].Account] = true
			}
			check(d.Transaction(func(tx *gorm.DB) error {
				var found []*HandSummary
				check(tx.Where("id IN ?", slices.Collect(maps.Keys(accounts))).Find(&found).Error)
				models := handModels{}
				for _, s := range found {
					models[s.ID] = s
				}
				for _, e := range moves {
					models.add(e.Account, e.Amount).Owner = e.Owner
				}
				return errors.Join(models.save(tx), tx.Save(&done).Error)
			}))
		}
	})
}
