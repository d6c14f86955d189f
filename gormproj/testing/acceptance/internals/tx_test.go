package internals_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/projections/projections/gormproj/internal/database"
	"github.com/projections/projections/gormproj/internal/dialect/dialects"
	"github.com/projections/projections/gormproj/internal/hook"
	"github.com/projections/projections/gormproj/testing/dbtest"
	"github.com/projections/projections/gormproj/testing/testapp"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestACancelledTransactionDoesNotCommit(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d dbtest.Database) {
		root := d.Open(t)
		testapp.Must(t, root.Exec("CREATE TABLE gormproj_log_head (position integer)").Error)
		pool := hook.NewPool(hook.DatabaseOf(root.ConnPool))
		_, err := pool.Install(root)
		testapp.Must(t, err)
		kind, err := dialects.Of(root)
		testapp.Must(t, err)

		ctx, cancel := context.WithCancel(t.Context())
		err = database.Open(root, pool, kind, time.Minute, slog.Default()).Atomically(ctx, func(tx *database.Tx) error {
			defer cancel()
			_, err := tx.ExecContext(ctx, "INSERT INTO gormproj_log_head VALUES (1)")
			return err
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the cancellation", err)
		}
		var rows int64
		testapp.Must(t, root.Table("gormproj_log_head").Count(&rows).Error)
		testapp.Equal(t, rows, 0)
	})
}
