package database

import "context"

// Notify tells other processes that the log has reached head or, with 0, that something else has changed. It is a
// statement of its own, as a full notification queue would fail a transaction. If it fails, their next poll finds out.
func (db *DB) Notify(ctx context.Context, head int64) {
	err := db.Dialect.Notify(ctx, db, head)
	if ctx.Err() != nil {
		return
	}
	failedBefore := db.notifyFails.Swap(err != nil)
	if err != nil && !failedBefore {
		db.Logger.WarnContext(ctx, "cannot notify other processes, which now find changes only every PollInterval", "error", err)
	}
}

// NotifyAfterCommit calls DB.Notify once the transaction has committed and given up its connection.
func (t *Tx) NotifyAfterCommit() { t.notifies = true }
