package gormproj

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/internal/engine"
	"github.com/projections/projections/gormproj/internal/lockable"
	"github.com/projections/projections/gormproj/internal/plan"
)

// Latest returns the model as it will be once delivery has caught up: the stored one, with the
// events that are still on their way folded into it. It waits for no worker and writes nothing.
// If there is none, the error wraps [ErrNotFound]. If the key is parked, or a listener fails, that is an error.
//
// A read-only column is zero, as it is to a listener. The model may be out of date as soon as Latest returns. To decide on it, use [Repository.Lock].
//
// While the stored rows are unusable, as while other code has them, each call replays its key. An event that has no position yet gets
// a provisional Delivery.Position, so do not decide on that.
func (r *Repository[M]) Latest(ctx context.Context, key any) (M, error) {
	return modelOf[M](r.reader.Latest(ctx, key))
}

// Lock is [Repository.Latest] within the transaction tx, whose own events count. Until tx ends, no
// other transaction commits an event for the key, even one that only calls [Append]. An absent
// model is returned as [Init] would make it, and is locked all the same.
//
// The projection must be [Lockable]. Run the transaction with [Transact], and take several locks in a fixed order.
// Rolling back to a savepoint, as a nested transaction that fails does, gives up the locks taken since.
// A model that is soft-deleted, or that a plugin's conditions hide, counts as absent. If you also lock rows of your own, lock them first.
func (r *Repository[M]) Lock(tx *gorm.DB, key any) (model M, exists bool, err error) {
	locked, exists, err := r.reader.Lock(tx, key)
	model, err = modelOf[M](locked, err)
	return model, exists, err
}

// Lockable allows [Repository.Lock]. [Append] then locks the keys of the events that
// the projection hears, and fails if it cannot find them. Every process that appends such
// events must register the projection: once one has, the others' appends of them are refused.
//
// On PostgreSQL a lock is a row in gormproj_locks, which stays, under a hash of the key. For a [Global] model all writers share one.
// Above read committed, even a command that only appends can get a serialisation failure, so use [Transact].
//
// It is refused beside [Skip], on a downstream, and for a model with a read-only column. So is listening for an ingester's events,
// which arrive without a lock: decide in their source instead. An ingester in another process stalls at such an event.
func Lockable() Option { return Option{func(d *plan.Definition) { d.Lockable = true }} }

// Transact is db.Transaction, run again after a deadlock, a serialisation failure or a busy
// database, until db's context ends. So command may run more than once. It is never repeated
// after a commit whose outcome is unknown. Inside a transaction, Transact is an error.
//
// [Append] accepts its transaction on any handle, even one from db.Connection or one derived before [New].
func Transact(db *gorm.DB, command func(tx *gorm.DB) error, opts ...*sql.TxOptions) error {
	if _, inTransaction := db.Statement.ConnPool.(gorm.TxCommitter); inTransaction {
		return errors.New("gormproj: Transact was given a transaction, which it could not run again: call it on the outermost one")
	}
	d, err := dialects.Of(db)
	if err != nil {
		return fmt.Errorf("gormproj: %w", err)
	}
	db = engine.WithHook(db)
	delays := database.Backoff()
	for {
		err := db.Transaction(command, opts...)
		if !d.Contended(err) && !errors.Is(err, lockable.ErrOldSnapshot) {
			return err
		}
		if stopped := database.Pause(db.Statement.Context, delays.NextBackOff()); stopped != nil {
			return errors.Join(stopped, err)
		}
	}
}
