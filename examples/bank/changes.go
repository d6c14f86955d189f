package main

import (
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/projections/projections/gormproj"
)

// ListEntry is what the latest imported list said about an account or a district.
//
// A list says how things stand, so unlike a posting its row has no id by which Import could know a repeat.
// An id made from the row's content would not do: a district could move, but never move back.
type ListEntry struct {
	Subject string `gorm:"primaryKey"`
	Content string
}

// listEvent is a row of a list.
type listEvent interface{ subject() string }

func (e AccountAssigned) subject() string { return "account " + string(e.Account) }

func (e DistrictDescribed) subject() string { return "district " + string(e.District) }

// replaceIfDifferent affects no row if the entry is already there as it is.
var replaceIfDifferent = clause.OnConflict{
	Columns:   []clause.Column{{Name: "subject"}},
	DoUpdates: clause.AssignmentColumns([]string{"content"}),
	Where:     clause.Where{Exprs: []clause.Expression{gorm.Expr("list_entries.content <> excluded.content")}},
}

// appendChanges appends those of a list's rows that are new or changed, and returns their number.
func appendChanges[E listEvent](tx *gorm.DB, rows []E) (int, error) {
	var changes []any
	for _, row := range rows {
		content, err := json.Marshal(row)
		if err != nil {
			return 0, err
		}
		saved := tx.Clauses(replaceIfDifferent).Create(&ListEntry{Subject: row.subject(), Content: string(content)})
		if saved.Error != nil {
			return 0, saved.Error
		}
		if saved.RowsAffected > 0 {
			changes = append(changes, row)
		}
	}
	if len(changes) == 0 {
		return 0, nil
	}
	return len(changes), gormproj.Append(tx, changes...)
}
