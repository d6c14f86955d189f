package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/projections/projections/gormproj/internal/dialect"
)

// lockRows updates a row for each key. Unlike an advisory lock, that gives
// a serialisation failure above read committed, and has room for any number of keys.
const lockRows = `INSERT INTO gormproj_locks (projection, key) %s ON CONFLICT (projection, key) DO UPDATE SET turn = gormproj_locks.turn + 1`

// rulesLock is the key of the advisory lock on one projection's rules, in one installation. A shared row lock
// would not do: it overtakes a writer that waits, and makes a multixact whenever two transactions hold it.
const rulesLock = `'gormproj_lock_rules'::regclass::oid::integer, hashtext(%s)`

// LockKey inserts the rules' row again. That always conflicts and so writes
// nothing, but it fails if the version that it conflicts with is newer than the snapshot.
func (locks) LockKey(ctx context.Context, tx dialect.Querier, key dialect.LockKey, query string, args []any, dest ...any) error {
	projection := dialect.Params(len(args)+1, 1)
	locks := `WITH shared AS (SELECT pg_advisory_xact_lock_shared(` + fmt.Sprintf(rulesLock, projection) + `)),
		unchanged AS (INSERT INTO gormproj_lock_rules SELECT r.* FROM gormproj_lock_rules r, shared WHERE projection = ` + projection + ` ON CONFLICT DO NOTHING),
		locked AS (` + fmt.Sprintf(lockRows, "SELECT "+dialect.Params(len(args)+1, 2)+" FROM shared") + `) `
	return dialect.One(ctx, tx, locks+query, append(slices.Clip(args), key.Projection, key.Key), dest...)
}

// allIDs names the advisory lock that whoever locks some ids shares.
const allIDs = "hashtext('gormproj ids'), 'gormproj_locks'::regclass::oid::integer"

func (locks) LockIDs(ctx context.Context, tx dialect.Querier, keys []dialect.LockKey) error {
	rows, args := keyRows(nil, keys)
	_, err := tx.ExecContext(ctx, fmt.Sprintf(lockRows, rows+" WHERE (SELECT true FROM pg_advisory_xact_lock_shared("+allIDs+"))"), args...)
	return err
}

func (locks) LockRules(ctx context.Context, tx dialect.Querier, projection string) error {
	_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock("+fmt.Sprintf(rulesLock, "$1")+")", projection)
	return err
}

func (locks) TryLockAllIDs(ctx context.Context, tx dialect.Querier) (locked bool, err error) {
	err = dialect.One(ctx, tx, "SELECT pg_try_advisory_xact_lock("+allIDs+")", nil, &locked)
	return locked, err
}

// lockingFirst makes an outbox insert, which must end in a WHERE clause, take the locks before it numbers its rows.
func lockingFirst(insert string, args []any, keys []dialect.LockKey) (string, []any) {
	rows, args := keyRows(args, keys)
	return "WITH locked AS (" + fmt.Sprintf(lockRows, rows) + " RETURNING 1) " + insert + " AND (SELECT count(*) FROM locked) > 0", args
}

// keyRows returns a query for the keys, and args with its parameter added.
func keyRows(args []any, keys []dialect.LockKey) (string, []any) {
	if len(keys) == 1 { // as in most commands, which JSON would slow
		return "SELECT " + dialect.Params(len(args)+1, 2), append(slices.Clip(args), keys[0].Projection, keys[0].Key)
	}
	pairs := make([][2]string, len(keys))
	for i, key := range keys {
		pairs[i] = [2]string{key.Projection, key.Key}
	}
	encoded, _ := json.Marshal(pairs) //nolint:errchkjson // strings always encode
	rows := "SELECT pair->>0, pair->>1 FROM json_array_elements(" + dialect.Params(len(args)+1, 1) + "::text::json) pair"
	return rows, append(slices.Clip(args), string(encoded))
}

// UnawareTransactions uses only columns that every role may read.
func (locks) UnawareTransactions(ctx context.Context, q dialect.Querier) ([]string, error) {
	return dialect.All[string](ctx, q, `SELECT DISTINCT l.virtualtransaction FROM pg_locks l, pg_database d WHERE d.datname = current_database() AND (
			l.database = d.oid AND l.relation = 'gormproj_outbox'::regclass AND l.mode = 'RowExclusiveLock'
			OR l.locktype = 'virtualxid' AND l.pid IN (
				SELECT pid FROM pg_stat_activity WHERE datid = d.oid AND usesysid IS NOT NULL AND backend_xmin IS NOT NULL))`)
}

func (locks) Contended(err error) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && (coded.SQLState() == "40001" || coded.SQLState() == "40P01")
}
