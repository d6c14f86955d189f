package forms

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
	"github.com/projections/projections/gormproj/internal/event"
)

// record is a form that has been accepted.
type record struct {
	event.Form
	// lacks has what inventory.lacking returned then.
	lacks []string
}

func readRecords(ctx context.Context, q dialect.Querier) (map[int64]record, error) {
	byID := map[int64]record{}
	var form event.Form
	var encoded, lacks []byte
	err := dialect.Each(ctx, q, "SELECT id, name, layout, lacks FROM gormproj_forms", nil, []any{&form.ID, &form.Name, &encoded, &lacks}, func() error {
		r := record{Form: form}
		err := errors.Join(json.Unmarshal(encoded, &r.Layout), json.Unmarshal(lacks, &r.lacks))
		byID[r.ID] = r
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the events' forms: %w", err)
	}
	return byID, nil
}

func writeRecords(ctx context.Context, db *database.DB, records []record) error {
	const insert = "INSERT INTO gormproj_forms VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.ID, b.ID) }) // so that two processes cannot deadlock
	return db.Atomically(ctx, func(tx *database.Tx) error {
		for _, r := range records {
			lacks, err := json.Marshal(r.lacks)
			if err == nil {
				_, err = tx.ExecContext(ctx, insert, r.ID, r.Name, r.Aggregate, r.Layout.String(), string(lacks))
			}
			if err != nil {
				return fmt.Errorf("record the events' forms: %w", err)
			}
		}
		return nil
	})
}
