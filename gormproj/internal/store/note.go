package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect"
)

// Note stores one value for a projection that has no models, such as the last event that an ingester read.
// It is kept as JSON in gormproj_copies, so DropCopies deletes it.
type Note[T any] struct{ Projection string }

func (n Note[T]) owner() string { return ownerPrefix(n.Projection) + quoted("note") }

// Load returns nil if no value has been saved.
func (n Note[T]) Load(ctx context.Context, q dialect.Querier) (*T, error) {
	var data []byte
	err := dialect.One(ctx, q, "SELECT model FROM gormproj_copies WHERE owner = $1 AND key = ''", []any{n.owner()}, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	value := new(T)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return nil, fmt.Errorf("read the checkpoint's note: %w", err)
	}
	return value, nil
}

// Save replaces the value.
func (n Note[T]) Save(ctx context.Context, tx *database.Tx, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := tx.DB.Dialect.Upsert(ctx, tx, copiesTable, []any{n.owner(), "", data}); err != nil {
		return fmt.Errorf("write the checkpoint's note: %w", err)
	}
	return nil
}
